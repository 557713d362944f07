"""The columns of an export, found by name whatever unit follows it."""

import re
from collections.abc import Collection, Iterable
from typing import Any

import polars as pl

from praxigram.errors import InputError
from praxigram.readers.batches import LogFile
from praxigram.readers.tabular import content, read_table
from praxigram.study.columns import plain_name
from praxigram.study.omission import Omission
from praxigram.wording import quoted

Units = dict[str, dict[str, str]]

_HEADER = re.compile(r"([^\[(]*)[\[(]?(.*)", re.DOTALL)
_WHOLE = r"^([1-9]\d{0,2}(?:[.,\s]\d{3})+|\d+)(?:[.,]0{1,2})?$"
_MICROSECOND = 1000
_LARGEST_STAMP = 4 * 10**18  # ns; the difference of two such stamps still fits in 64 bits


def by_name(headers: Iterable[str]) -> Units:
    """Each plain name, with the header that it has under each unit.

    >>> by_name(["Gaze point X [DACS px]", "Sensor"])
    {'gaze_point_x': {'DACS px': 'Gaze point X [DACS px]'}, 'sensor': {'': 'Sensor'}}
    """
    found: Units = {}
    for header in headers:
        name, unit = _HEADER.findall(header)[0]
        plain = plain_name(name.replace("3D", "3d"))  # Its capital would pass for a new word.
        found.setdefault(plain, {})[unit.strip("]) ")] = header
    return found


def text_lines(file: LogFile[Any]) -> pl.DataFrame:
    """Each `line` of a log that is no table, by its number and with its `text`."""
    data = content.as_utf8(content.read_bytes(file.path, file.name), file.name)
    if b"\n" not in data:
        data = data.replace(b"\r", b"\n") or b"\n"
    return pl.read_lines(data, name="text").with_row_index("line", offset=1)


class Sheet:
    """One table of an export.

    Given `needs`, columns with other plain names may be left unread, as may the headers `without`.
    """

    def __init__(
        self, file: LogFile[Any], needs: Collection[str] = (), without: Collection[str] = ()
    ) -> None:
        def is_wanted(header: str) -> bool:
            return header not in without and next(iter(by_name([header]))) in needs

        self.table = read_table(file.path, name=file.name, needs=is_wanted if needs else None)
        self.units = by_name(self.table.frame.columns)
        self._omissions = file.omissions
        self._omissions += self.table.omissions

    def __contains__(self, name: str) -> bool:
        return name in self.units

    def header(self, name: str) -> str:
        """The file's own spelling of a column that must be there."""
        if name not in self:
            raise InputError(
                f"{self.table.name} is an eye tracker's export without the column "
                f"{quoted(name.replace('_', ' '))}. Export it again with that column."
            )
        return next(iter(self.units[name].values()))

    def numbers(self, name: str) -> pl.Series:
        """A column of numbers that must be there."""
        return self.table.numbers(self.header(name))

    def any_numbers(self, **names: str) -> dict[str, pl.Series]:
        """Those of these columns that it has, as numbers, each under its keyword."""
        return {key: self.numbers(name) for key, name in names.items() if name in self}

    def texts(self, name: str) -> pl.Series:
        """A column of text, all null if it is not there."""
        if name in self:
            return self.table.texts(self.header(name))
        return pl.repeat(None, self.table.frame.height, dtype=pl.String, eager=True)

    def stamps(self, name: str, tick: int) -> pl.Series:
        """Times in units of `tick` nanoseconds as whole nanoseconds; null if there is none."""
        if tick <= _MICROSECOND:
            # These are whole, and a float holds today's nanoseconds only to the nearest 256.
            ticks = self._whole_numbers(name)
            exact = ticks.clip(-_LARGEST_STAMP // tick - 1, _LARGEST_STAMP // tick + 1) * tick
        else:
            exact = (self.numbers(name) * tick).round().cast(pl.Int64, strict=False)
        return exact.set(~exact.is_between(-_LARGEST_STAMP, _LARGEST_STAMP).fill_null(True), None)

    def rows(self, stamp: pl.Series, **columns: pl.Series) -> pl.DataFrame:
        """The rows that have a stamp, each with its `file` and `line`."""
        if lost := stamp.is_null().arg_true().to_list():
            self._omissions.append(
                Omission(
                    "row",
                    "it has no usable timestamp",
                    tuple(map(self.table.place, lost)),
                    "missing_value",
                )
            )
        frame = pl.DataFrame({"stamp": stamp, **columns, "line": self.table.lines})
        file = pl.lit(f"{self.table.name}, {self.table.unit}", pl.Categorical)
        return frame.with_columns(file=file).drop_nulls("stamp")

    def _whole_numbers(self, name: str) -> pl.Series:
        texts = self.texts(name)
        whole = texts.cast(pl.Int64, strict=False)
        if whole.null_count() == texts.null_count():
            return whole
        self._refuse_rounded(name)
        digits = texts.str.extract(_WHOLE).str.replace_all(r"\D", "")
        whole = whole.fill_null(digits.cast(pl.Int64, strict=False))
        if whole.null_count() == texts.null_count():
            return whole
        return whole.fill_null(self.numbers(name).cast(pl.Int64, strict=False))

    def _refuse_rounded(self, name: str) -> None:
        texts = self.texts(name)
        rounded = texts.str.contains(r"^\d[.,]?\d{0,9}[eE]\+?18$").fill_null(False)
        if 2 * rounded.sum() > texts.count():
            row = rounded.arg_true()[0]
            raise InputError(
                f"{self.table.place(row)}: the timestamp {quoted(texts[row])} was rounded, most "
                "likely by a spreadsheet. Give the file as it was exported."
            )
