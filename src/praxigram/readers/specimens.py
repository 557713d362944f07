"""Join tables of specimens, such as their species and sex, to the landmarks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from praxigram.errors import InputError
from praxigram.readers.accounts import SAMPLE_ROWS, Account
from praxigram.readers.native.recognition import Candidate, by_columns, by_name
from praxigram.readers.native.typed import mostly_numbers, typed
from praxigram.readers.protocol import Reading
from praxigram.study.columns import is_id_name, match_columns, plain_name
from praxigram.study.omission import Omission
from praxigram.study.schema import SCHEMAS
from praxigram.wording import listed, quoted

IMAGE = "__image__"
"""A reader's column of each specimen's photograph, which serves only to find its row."""

_KEYS = ("specimen", IMAGE, "individual")
_KEY_WORDS = {"specimen", "individual", "ind", "name", "image", "photo", "file"}


@dataclass(frozen=True)
class Sheet:
    """A table of specimens, whose column `own` has the values of the landmarks' column `key`."""

    item: Candidate
    own: str
    key: str

    @property
    def columns(self) -> dict[str, str]:
        """Its other columns, with their names among the landmarks."""
        table = self.item.table
        native = match_columns(
            [name for name in table.frame.columns if name != self.own],
            SCHEMAS["landmarks"],
            source=table.name,
        ).renames
        others = (name for name in table.frame.columns if name != self.own)
        return {name: f"specimen_{name}" if name in native else name for name in others}

    @property
    def account(self) -> Account:
        """How it was read."""
        table, columns = self.item.table, {self.own: "specimen", **self.columns}
        sample = table.frame.head(SAMPLE_ROWS)
        return Account((table.name,), "its specimens", "landmarks", columns, sample=sample)


def specimen_sheets(
    candidates: Sequence[Candidate], readings: Sequence[pl.DataFrame]
) -> tuple[list[Sheet], list[Candidate]]:
    """The tables that describe the specimens of some landmarks, and the other tables.

    `readings` are the landmarks that have been read already.
    """
    names = [(key, frame[key]) for frame in readings for key in _KEYS if key in frame.columns]
    names += [
        ("specimen", item.table.texts(item.natives("landmarks")["specimen"]))
        for item in candidates
        if not item.lacks("landmarks")
    ]
    if not names:
        return [], list(candidates)
    known = {
        key: _spelled(pl.concat(one.cast(pl.String) for k, one in names if k == key).unique())
        for key in dict(names)
    }
    sheets, rest = [], []
    for item in candidates:
        free = not (
            by_name(item, None) or by_columns(item, None) or len(item.lacks("landmarks")) < 2
        )
        if free and (sheet := _as_sheet(item, known)):
            sheets.append(sheet)
        else:
            rest.append(item)
    return sheets, rest


def _spelled(names: pl.Series) -> pl.Series:
    """Names without what differs between a digitiser and a spreadsheet: case, suffix and zeros."""
    plain = names.cast(pl.String).str.strip_chars().str.to_lowercase()
    return plain.str.replace(r"\.(jpe?g|tiff?|png|bmp)$", "").str.replace(r"^0*(\d+)(\.0)?$", "$1")


def _as_sheet(item: Candidate, known: dict[str, pl.Series]) -> Sheet | None:
    table, stated = item.table, item.natives("landmarks").get("specimen")
    fits = {}
    for own in [stated] if stated else table.frame.columns:
        texts = table.texts(own)
        # Numbers match by chance, so their column must be called as a key is.
        if (
            is_id_name(own)
            or own == stated
            or plain_name(own) in _KEY_WORDS
            or not mostly_numbers(texts)
        ):
            values = _spelled(texts).drop_nulls().unique()
            for key, names in known.items():
                shared = int(values.is_in(names.implode()).sum())
                if 2 * shared >= max(min(len(values), names.count()), 1):
                    fits[own, key] = shared
    if fits:
        return Sheet(item, *max(fits, key=fits.__getitem__))
    if item.source.direct and item.alone and (stated or item.lacks("runs")):
        examples = listed(map(quoted, known["specimen"].sort().head(3)))
        raise InputError(
            f"{table.name} has no column that names the specimens of the landmarks, such as "
            f"{examples}. Add one called specimen, and name them alike in both."
        )
    return None


def with_specimens(reading: Reading, sheets: Sequence[Sheet]) -> Reading:
    """Give each landmark the columns of its specimen, and list what finds no partner."""
    if (landmarks := reading.tables.get("landmarks")) is None:
        return reading
    omissions, notes = [*reading.omissions], [*reading.notes]
    for sheet in sheets:
        table = sheet.item.table
        ours, theirs = landmarks[sheet.key].cast(pl.String), table.texts(sheet.own)
        if _spelled(ours.unique()).n_unique() == ours.n_unique():
            ours, theirs = _spelled(ours), _spelled(theirs)
        _refuse_contradictions(sheet, theirs)
        first = (theirs.is_first_distinct() & theirs.is_not_null()).arg_true()
        rows = ours.replace_strict(theirs[first], first, default=None)
        for own, name in sheet.columns.items():
            cells = typed(table, own, None).gather(rows)
            earlier = [pl.col(name)] * (name in landmarks.columns)
            landmarks = landmarks.with_columns(pl.coalesce(cells, *earlier).alias(name))
        unused = (~theirs.is_in(ours.unique().implode()).fill_null(False)).arg_true()
        omissions += table.omissions
        if places := tuple(map(table.place, unused)):
            omissions.append(
                Omission("row", "its specimen has no landmarks", places, "unused_name")
            )
        note = f"{table.name} describes the specimens, by its column {quoted(sheet.own)}."
        if len(lacking := landmarks["specimen"].filter(rows.is_null()).unique(maintain_order=True)):
            note += f" It has no row for {listed(lacking, most=4)}."
        notes += [*table.notes, note]
    tables = {**reading.tables, "landmarks": landmarks.drop(IMAGE, strict=False)}
    return replace(reading, tables=tables, omissions=tuple(omissions), notes=tuple(notes))


def _refuse_contradictions(sheet: Sheet, keys: pl.Series) -> None:
    table = sheet.item.table
    rows = table.frame.with_columns(keys.alias(sheet.own))
    distinct = rows.select(pl.struct(pl.all()).is_first_distinct()).to_series() & keys.is_not_null()
    twins = distinct.arg_true().filter(keys.filter(distinct).is_duplicated())
    if len(twins):
        first, second = twins.filter(keys[twins] == keys[twins[0]])[:2]
        raise InputError(
            f"{table.place(first)} and {table.place(second)} give different values for the "
            f"specimen {quoted(table.texts(sheet.own)[first])}. Keep one of them."
        )
