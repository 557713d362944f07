"""A column as evidence: what its cells are, and how it moves down the rows."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from praxigram.numerics.arrays import Floats, Ints
from praxigram.readers.evidence.words import TICK_WORDS
from praxigram.readers.study_file.cells import date_format, epoch_unit, header_unit
from praxigram.readers.study_file.fields import texts_of
from praxigram.readers.study_file.language import SECONDS
from praxigram.readers.tabular import Table, spelling
from praxigram.study.columns import plain_name
from praxigram.study.spellings import TRUTHS

HEAD_ROWS = 20_000
"""How many of the first rows are looked at."""

_RISING = 0.9
_STAMP = (
    r"^(?:(?<a>\d{1,4})[-/.](?<b>\d\d?)[-/.](?<c>\d{1,4})[T ,]+)?"
    r"(?<h>\d{1,4}):(?<m>\d\d)(?::(?<s>\d\d))?(?<f>[.,]\d+)?"
)
_DATE = r"^\d{1,4}[-/.]\d\d?[-/.]\d{1,4}(?:[T ]00:00:00(?:\.0+)?)?$"


class Column:
    """The first cells of a column, as whatever they turn out to be."""

    def __init__(self, table: Table, name: str) -> None:
        self.name, self._cells, self._table = name, table.frame[name].head(HEAD_ROWS), table
        self.plain = plain_name(re.sub(r"[(\[].*", "", name))
        self.words = set(self.plain.split("_"))

    @cached_property
    def texts(self) -> pl.Series:
        """Its cells as text."""
        return texts_of(self._table, self._cells)

    @cached_property
    def _filled(self) -> int:
        return max(1, int((~spelling.is_missing(self.texts)).sum()))

    @cached_property
    def numbers(self) -> Floats | None:
        """Its values if most are numbers, with NaN for the others."""
        if self._cells.dtype == pl.Boolean or self._cells.dtype.is_nested():
            return None
        values = self.texts.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
        values = values.set(~values.is_finite().fill_null(False) | (values.abs() > 1e100), None)
        return values.to_numpy() if 2 * values.count() > self._filled else None

    @cached_property
    def stamps(self) -> Floats | None:
        """Roughly the seconds of times with colons, with any date in any order."""
        if self.numbers is not None or not self.texts.head(50).str.contains(":").any():
            return None
        a, b, c, hours, minutes, seconds, rest = (
            pl.col(name).str.replace(",", ".").cast(pl.Float64, strict=False) for name in "abchmsf"
        )
        late = pl.when((b > 12).any()).then(31 * a + b).otherwise(31 * b + a) + 372 * c
        days = pl.when(a > 31).then(372 * a + 31 * b + c).otherwise(late).fill_null(0)
        short = seconds.is_null() & a.is_null()
        full = 3600 * hours + 60 * minutes + seconds.fill_null(0)
        clock = pl.when(short).then(60 * hours + minutes).otherwise(full)
        parts = self.texts.str.extract_groups(_STAMP).struct.unnest()
        values = parts.select(86_400 * days + clock + rest.fill_null(0)).to_series()
        return values.to_numpy() if 2 * values.count() > self._filled else None

    @cached_property
    def epoch(self) -> str | None:
        """The unit in which its numbers are Unix times, if they are."""
        return None if self.numbers is None else epoch_unit(pl.Series(self.numbers).fill_nan(None))

    @cached_property
    def times(self) -> Floats | None:
        """Its values, in seconds where the unit is known."""
        if self.numbers is None:
            return self.stamps
        return self.numbers * SECONDS[header_unit(self.name) or self.epoch or "s"]

    @property
    def is_stamp(self) -> bool:
        """Whether it holds dates or times of day, and not the time since some start."""
        return bool(self.epoch or (self.stamps is not None and np.nanmin(self.stamps) >= 3600))

    @property
    def is_tick(self) -> bool:
        """Whether its name is that of a simulator's or a camera's counter."""
        return bool(self.words & TICK_WORDS) or (self.plain == "step" and self.numbers is not None)

    @cached_property
    def codes(self) -> Ints:
        """The same number for the same value."""
        return self.texts.rank("dense").fill_null(0).to_numpy().astype(np.int64)

    @cached_property
    def kinds(self) -> int:
        """How many different values it has."""
        return self.texts.drop_nulls().n_unique()

    @property
    def is_date(self) -> bool:
        """Whether it holds dates without times."""
        return self.numbers is None and bool(
            self.texts.drop_nulls().head(20).str.contains(_DATE).all()
        )

    @property
    def is_text(self) -> bool:
        """Whether it holds words."""
        return bool(self.kinds) and self.times is None and not self.is_date

    @property
    def is_unique(self) -> bool:
        """Whether no value repeats."""
        return self.kinds == self.texts.count() > 1

    @property
    def alternates(self) -> bool:
        """Whether a few values keep coming back, as the names of events do."""
        changes = int(np.count_nonzero(np.diff(self.codes)))
        return self.kinds > 1 and 2 * self.kinds <= self.texts.count() and changes >= 2 * self.kinds

    @property
    def is_binary(self) -> bool:
        """Whether it says only yes or no."""
        words = self.texts.filter(~spelling.is_missing(self.texts)).str.to_lowercase()
        return len(words) > 0 and bool(words.replace(TRUTHS).is_in(["0", "1", "0.0", "1.0"]).all())


@dataclass(frozen=True, eq=False)
class Clock:
    """How a column moves down the rows of each run.

    Attributes
    ----------
    steps
        Its changes from one row to the next, without those of 0.
    stretch
        The mean number of its values in a row before it turns back, or the run ends.
    within
        The columns that were taken to tell runs apart, besides the file.
    """

    column: Column
    steps: Floats
    stretch: float
    within: tuple[str, ...]

    @property
    def rises(self) -> bool:
        """Whether nearly every step is up."""
        return len(self.steps) >= 2 and float(np.mean(self.steps > 0)) >= _RISING

    @property
    def is_ordered(self) -> bool:
        """Whether nearly every step goes the same way."""
        return self.rises or (len(self.steps) >= 2 and float(np.mean(self.steps < 0)) >= _RISING)

    @property
    def step(self) -> float:
        """The usual size of a step."""
        return float(np.median(np.abs(self.steps))) if len(self.steps) else 0.0

    @property
    def is_regular(self) -> bool:
        """Whether most steps are of about that size."""
        return bool(self.step and np.mean(np.abs(self.steps - self.step) < self.step / 4) >= 0.7)

    @property
    def counts(self) -> bool:
        """Whether it goes up in whole ones, as the number of a row or a session does."""
        return self.step == 1 and self.column.stamps is None and bool(np.all(self.steps % 1 == 0))

    @property
    def starts_at_zero(self) -> bool:
        """Whether it begins near 0, as the time since a start does."""
        assert self.column.times is not None
        low, high = np.nanmin(self.column.times), np.nanmax(self.column.times)
        return bool(0 <= low <= high * max(0.05, 2 / self.stretch))


def format_of(time: Column, date: Column | None) -> tuple[str | None, bool]:
    """The format of times whose date ends in the year, and whether the values leave no other."""
    if time.stamps is None:
        return None, True
    return date_format(date.texts + " " + time.texts if date else time.texts)
