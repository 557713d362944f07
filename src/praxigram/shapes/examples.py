"""The training examples of a shape model, whether specimens or frames."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from praxigram.errors import InputError
from praxigram.numerics.arrays import Floats, Ints
from praxigram.shapes.mirror import Mirror
from praxigram.shapes.traits import Traits
from praxigram.study import Omission
from praxigram.wording import listed, quoted

_MOST_EXTRAS = 50
_LARGEST = 1e100
_PERIODS = {"deg": 360.0, "degrees": 360.0, "rad": 2 * np.pi, "radians": 2 * np.pi}


@dataclass(frozen=True)
class Quantity:
    """A number that each example has.

    Attributes
    ----------
    less, more
        Words for a low and a high value: "a slower group".
    period
        A full turn, if it is an angle.
    handed
        Whether a mirror changes its sign.
    per_run
        Whether it is the same throughout a run.
    """

    name: str
    values: Floats
    less: str
    more: str
    period: float | None = None
    handed: bool = False
    per_run: bool = False

    @property
    def varies(self) -> bool:
        """Whether its values differ by more than rounding."""
        return bool(np.ptp(self.values) > 1e-12 * np.abs(self.values).max())


@dataclass(frozen=True)
class Batches:
    """The examples that are resampled together: each one's number, and what a batch is."""

    numbers: Ints
    noun: str
    of_time: bool = False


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
    """

    keys: pl.DataFrame
    labels: tuple[str, ...]
    points: Floats
    extras: tuple[Quantity, ...]
    batches: Batches
    mirror: Mirror | None
    others: tuple[Quantity, ...] = ()
    reference: Floats | None = None
    size: float = 1
    omissions: tuple[Omission, ...] = ()
    notes: tuple[str, ...] = ()
    traits: Traits | None = None
    away: Floats | None = None

    def values(self, name: str) -> Floats:
        """Those of one quantity, whether or not it is an extra."""
        return next(one.values for one in (*self.extras, *self.others) if one.name == name)


def column_quantity(name: str, values: Floats, *, per_run: bool = False) -> Quantity:
    """A user's column. It is an angle if its name ends in a unit of angle, as `tilt_deg` does."""
    if np.abs(values).max() > _LARGEST:
        raise InputError(f"The column {quoted(name)} has a value beyond {_LARGEST:g}. Correct it.")
    period = _PERIODS.get(name.casefold().replace(" ", "_").rpartition("_")[2].strip("()"))
    return Quantity(name, values, f"lower {name}", f"higher {name}", period, per_run=per_run)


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
