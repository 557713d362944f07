"""What a landmarks table says of each specimen: its groups, and whose specimen it is."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

_FEWEST_GUESSED = 5
_INDIVIDUALS = {"individual", "animal", "subject", "participant", "patient", "person", "operator"}
_OCCASIONS = {
    *("age", "time", "date", "day", "days", "week", "weeks", "month", "months", "year", "years"),
    *("visit", "session", "stage", "trial", "replicate", "repeat", "side"),
}
_CODED_GROUPS = {"group", "species", "site", "sex", "population", "treatment", "condition"}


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
    groupings = (one.name for one in traits if one.name != individual and _is_grouping(one))
    return Traits(traits, individual, tuple(groupings))


def _words(column: pl.Series) -> set[str]:
    return set(re.findall(r"[^\W_]+", column.name.casefold())) - {"id", "name", "number", "code"}


def _is_named(column: pl.Series, names: set[str]) -> bool:
    return bool(words := _words(column)) and words <= names


def _repeats(column: pl.Series) -> bool:
    known = column.drop_nulls()
    return 1 < known.n_unique() < len(known)


def _is_grouping(column: pl.Series) -> bool:
    return _repeats(column) and (_is_named(column, _CODED_GROUPS) or not column.dtype.is_numeric())


def _individual(traits: pl.DataFrame) -> str | None:
    """A column named as one, or else one whose every value comes once on each shared occasion."""
    repeated = [column for column in traits if _repeats(column)]
    if named := [
        one for one in repeated if _is_named(one, _INDIVIDUALS) or one.name.casefold() == "id"
    ]:
        return max(named, key=pl.Series.n_unique).name
    occasions = [
        one for one in repeated if _words(one) & _OCCASIONS and 2 * one.n_unique() <= len(one)
    ]
    for column in repeated:
        if (
            not _words(column) & (_OCCASIONS | _CODED_GROUPS)
            and _FEWEST_GUESSED <= column.n_unique() <= len(column) / 1.5
            and any(pl.DataFrame([column, one]).is_unique().all() for one in occasions)
        ):
            return column.name
    return None
