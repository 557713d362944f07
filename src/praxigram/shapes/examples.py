"""The training examples of a shape model, whether specimens or frames, and their covariates."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl

from praxigram.errors import InputError
from praxigram.numerics.arrays import Floats, Ints
from praxigram.shapes.procrustes import Mirror
from praxigram.stats.arrays import without_rounding_error
from praxigram.study import Finding, Omission
from praxigram.study.columns import plain_name
from praxigram.wording import listed, quoted

_FEWEST_GUESSED = 5
_INDIVIDUALS = {
    *("individual", "ind", "indiv", "indv", "animal", "organism", "specimen"),
    *("subject", "participant", "patient", "person", "operator"),
}
_REPLICATE = r"(?i)^(.+?)(?:[-_. ]?rep(?:licate)?|[-_. ]r)[-_. ]?\d{1,2}$"
_OCCASIONS = {
    *("age", "time", "date", "day", "days", "week", "weeks", "month", "months", "year", "years"),
    *("visit", "session", "stage", "trial", "replicate", "rep", "repeat", "side"),
}
_CODED_GROUPS = {"group", "species", "site", "sex", "population", "treatment", "condition"}

Kind = Literal["distance", "speed", "area", "heading", "column", "shape"]

_MOST_EXTRAS = 50
_PERIODS = {"deg": 360.0, "degrees": 360.0, "rad": 2 * np.pi, "radians": 2 * np.pi}


@dataclass(frozen=True)
class Traits:
    """The columns that have one value for each specimen.

    Attributes
    ----------
    table
        A row for each specimen.
    individual
        The column that says which specimens are of one individual, measured again.
    groupings
        The columns that sort the specimens into groups.
    """

    table: pl.DataFrame
    individual: str | None
    groupings: tuple[str, ...]


def specimen_traits(table: pl.DataFrame, columns: Sequence[str], specimens: pl.Series) -> Traits:
    """Gather those of a landmarks table's `columns` that never vary within a specimen."""
    values = pl.DataFrame([table[name] for name in ("specimen", *columns)])
    distinct = values.group_by("specimen").agg(pl.all().drop_nulls().unique())
    distinct = specimens.to_frame().join(distinct, "specimen", maintain_order="left")
    single = [distinct[name] for name in columns if distinct[name].list.len().max() == 1]
    traits = pl.DataFrame([column.list.first() for column in single])
    individual = _individual(traits)
    stems = specimens.str.extract(_REPLICATE).alias("individual")
    if not individual and "individual" not in traits and not stems.has_nulls() and _repeats(stems):
        traits, individual = pl.DataFrame([*traits, stems]), stems.name
    groupings = (one.name for one in traits if one.name != individual and _is_grouping(one))
    return Traits(traits, individual, tuple(groupings))


def _words(column: pl.Series) -> set[str]:
    return set(re.findall(r"[^\W_]+", plain_name(column.name))) - {
        "id",
        "name",
        "number",
        "no",
        "code",
    }


def _is_named(column: pl.Series, names: set[str]) -> bool:
    return bool(words := _words(column)) and words <= names


def _repeats(column: pl.Series) -> bool:
    known = column.drop_nulls()
    return 1 < known.n_unique() < len(known)


def _is_grouping(column: pl.Series) -> bool:
    return _repeats(column) and (_is_named(column, _CODED_GROUPS) or not column.dtype.is_numeric())


def _individual(traits: pl.DataFrame) -> str | None:
    """A column named as one, or else one whose every value comes once on each shared occasion.

    Failing those, it is one of whole numbers that all repeat, each within a single group.
    """
    repeated = [column for column in traits if _repeats(column)]
    if named := [
        one for one in repeated if _is_named(one, _INDIVIDUALS) or one.name.casefold() == "id"
    ]:
        return max(named, key=pl.Series.n_unique).name
    occasions = [
        one for one in repeated if _words(one) & _OCCASIONS and 2 * one.n_unique() <= len(one)
    ]
    likely = [
        one
        for one in repeated
        if not _words(one) & (_OCCASIONS | _CODED_GROUPS)
        and _FEWEST_GUESSED <= one.n_unique() <= len(one) / 1.5
    ]
    for column in likely:
        if any(pl.DataFrame([column, one]).is_unique().all() for one in occasions):
            return column.name
    for column in likely:
        within = (pl.DataFrame([column, one]).n_unique() for one in repeated if _is_grouping(one))
        if (
            column.dtype.is_integer()
            and column.is_duplicated().all()
            and column.n_unique() in within
        ):
            return column.name
    return None


@dataclass(frozen=True)
class Covariate:
    """A number that each example has.

    Attributes
    ----------
    kind
        What the tracks measure, a user's "column", or a change of "shape".
    period
        A full turn, if it is an angle.
    handed
        Whether a mirror changes its sign.
    per_run
        Whether it is the same throughout a run.
    """

    name: str
    values: Floats
    kind: Kind = "column"
    period: float | None = None
    handed: bool = False
    per_run: bool = False

    @cached_property
    def ranks(self) -> Floats:
        """Its standardised ranks. Values that differ only by rounding error tie."""
        ranks = pl.Series(without_rounding_error(self.values)).rank().to_numpy()
        return np.asarray((ranks - ranks.mean()) / (ranks.std() or 1))

    @property
    def varies(self) -> bool:
        """Whether its values differ by more than rounding."""
        return bool(self.ranks.any())


@dataclass(frozen=True)
class Clusters:
    """The examples that are resampled together: each one's number, and what a cluster is.

    Where the clusters are blocks of time, `runs` has each example's run.
    """

    numbers: Ints
    noun: str
    runs: Ints | None = None

    @property
    def count(self) -> int:
        """How many clusters there are."""
        return int(self.numbers.max()) + 1


@dataclass(frozen=True)
class Examples:
    """n aligned shapes, and what is known of each.

    Attributes
    ----------
    keys
        The columns that name each example.
    points
        (n, points, dimensions).
    extras
        The quantities that join the shape in the model.
    others
        Quantities that only help to describe the modes.
    reference, size
        For landmarks, the unit shape that they are aligned to, and their mean centroid size.
    traits
        For landmarks, what else is known of each specimen.
    away
        For a group with a driver, its speed straight away from it.
    outliers
        What the checks found, as in `outliers.csv`.
    outlying
        For landmarks, each row of `outliers` as it was given, aligned, or NaN if it has gaps.
    log_size
        For landmarks whose sizes differ, their logarithms, named as the column that gave them.
    """

    keys: pl.DataFrame
    labels: tuple[str, ...]
    points: Floats
    extras: tuple[Covariate, ...]
    clusters: Clusters
    mirror: Mirror | None
    others: tuple[Covariate, ...] = ()
    reference: Floats | None = None
    size: float = 1
    omissions: tuple[Omission, ...] = ()
    notes: tuple[Finding, ...] = ()
    traits: Traits | None = None
    away: Floats | None = None
    outliers: pl.DataFrame = field(default_factory=pl.DataFrame)
    outlying: Floats | None = None
    log_size: Covariate | None = None

    def values(self, name: str) -> Floats:
        """Those of one quantity, whether or not it is an extra."""
        return next(one.values for one in (*self.extras, *self.others) if one.name == name)


def column_covariate(name: str, values: Floats, *, per_run: bool = False) -> Covariate:
    """A user's column. It is an angle if its name ends in a unit of angle, as `tilt_deg` does."""
    period = _PERIODS.get(name.casefold().replace(" ", "_").rpartition("_")[2].strip("()"))
    return Covariate(name, values, period=period, per_run=per_run)


def check_numeric(column: pl.Series) -> None:
    """Refuse as an extra a column of names. One with a stray word is for `as_numbers` to report."""
    cells = column.drop_nulls().cast(pl.String).unique(maintain_order=True)
    if len(cells) and not cells.str.contains(r"^\s*[-+−]?[.,]?\d").any():
        raise InputError(
            f"Extras must be numbers, and the column {quoted(column.name)} holds names, such as "
            f"{quoted(cells[0])}. Leave it out of the extras. Groups of specimens are compared "
            "without being named."
        )


def chosen_names(asked: Iterable[str], numeric: Sequence[str], other: Sequence[str]) -> list[str]:
    """Find each name, in any letter case, among the `numeric` columns or else the `other` ones."""
    known = [*numeric, *other]
    folded = {name.casefold(): name for name in reversed(known)}
    names = []
    for name in map(str.strip, asked):
        if name.casefold() not in folded:
            choices = listed(map(quoted, dict.fromkeys(numeric)), most=12, last="or")
            raise InputError(f"There is no extra parameter {quoted(name)}. Use {choices}.")
        names.append(name if name in known else folded[name.casefold()])
    if len(set(names)) > _MOST_EXTRAS:
        raise InputError(f"A shape model takes at most {_MOST_EXTRAS} extras. Name fewer.")
    return list(dict.fromkeys(names))
