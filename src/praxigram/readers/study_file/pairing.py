"""Rows that answer others: the stop of a start, the response to an alert, and a withdrawal."""

from collections.abc import Sequence

import polars as pl
from polars import col

from praxigram.readers.study_file.language import Pair, Place
from praxigram.study.omission import Omission
from praxigram.study.origin import places
from praxigram.wording import did_you_mean, quoted

OPENS, PARTNER = "__opens__", "__partner__"
MARK, BY = "__mark__", "__by__"
"""The columns that say whether a row starts or stops a step, and what its partner agrees in."""
KEY, VOIDS = "__key__", "__voids__"
"""The columns of a row's own key, and of the key of the row that it withdraws."""
_LEVEL, _ROW = "__level__", "__row__"


def with_partners(rows: pl.DataFrame, within: Sequence[str], time: str) -> pl.DataFrame:
    """Add `PARTNER`, the time of the row that each is paired with, or null.

    A closing row takes the latest opening one that is still open in its group, as brackets pair.
    So each row is used once, and one that lacks its partner does not shift the later pairs.

    Parameters
    ----------
    rows
        In time order, with `OPENS` true for an opening row and false for a closing one.

    Examples
    --------
    >>> rows = pl.DataFrame({"run": 1, "time": [0, 21, 28], OPENS: [True, True, False]})
    >>> with_partners(rows, ["run"], "time")[PARTNER].to_list()
    [None, 28, 21]
    """
    opens = col(OPENS)
    depth = (2 * opens.cast(pl.Int32) - 1).cum_sum().over(within)
    # At one depth of nesting, opening and closing rows alternate.
    level = depth + (~opens).cast(pl.Int32)
    group = [*within, _LEVEL]
    later, earlier = (col(time).shift(by).over(group) for by in (-1, 1))
    partner = pl.when(opens).then(later).otherwise(earlier)
    return rows.with_columns(level.alias(_LEVEL)).with_columns(partner.alias(PARTNER)).drop(_LEVEL)


def check_marks(marks: pl.Series, pair: Pair, place: Place) -> None:
    """Refuse a pair whose word for a start, or for a stop, marks no row."""
    known = marks.unique(maintain_order=True).drop_nulls().to_list()
    for words in (pair.start, pair.stop):
        if known and not {w.lower() for w in words} & {w.lower() for w in known}:
            remedy = did_you_mean(words[0], known)
            raise place.error(f"no row is marked {quoted(words[0])}. {remedy}")


def paired_steps(
    frame: pl.DataFrame, pair: Pair, run: Sequence[str]
) -> tuple[pl.DataFrame, list[Omission]]:
    """Make one step of each start and its stop. Any other row is a step of an instant.

    The columns `run` tell the runs apart. Starts and stops without a partner are listed.
    """
    mark = col(MARK).str.to_lowercase()
    starts, stops = (mark.is_in([w.lower() for w in words]) for words in (pair.start, pair.stop))
    frame = frame.with_columns(pl.when(starts).then(True).when(stops).then(False).alias(OPENS))
    rows = frame.with_row_index(_ROW)
    timed = rows.drop_nulls([OPENS, "start"]).sort("start", maintain_order=True)
    timed = with_partners(timed, [*run, "step", *[BY] * (BY in frame)], "start")
    rows = rows.join(timed.select(_ROW, PARTNER), on=_ROW, how="left", maintain_order="left")
    alone = col(PARTNER).is_null()
    lone = {
        "no stop follows this start, so its step has no end": col(OPENS) & alone,
        # A log that records completions alone lacks nothing.
        "no start precedes this stop, so its step is an instant": (
            ~col(OPENS) & alone & col(OPENS).any()
        ),
    }
    omissions = [
        Omission("value", reason, places(found, ""), "unpaired_event")
        for reason, which in lone.items()
        if (found := rows.filter(which)).height
    ]
    steps = rows.filter(col(OPENS).fill_null(True) | alone)
    steps = steps.with_columns(end=pl.when(OPENS).then(PARTNER).otherwise("start"))
    return steps.drop(_ROW, OPENS, PARTNER), omissions


def without_withdrawn(frame: pl.DataFrame) -> tuple[pl.DataFrame, list[Omission]]:
    """Leave out the rows that repeat a `KEY`, those that another `VOIDS`, and those others."""
    if KEY not in frame.columns:
        return frame, []
    key, voids, omissions = col(KEY), col(VOIDS), []
    repeated = key.is_not_null() & ~key.is_first_distinct()
    faults = [("duplicate", "an earlier row has its key", repeated)]
    if VOIDS in frame.columns:
        withdrawn = voids.is_not_null() | key.is_in(voids.drop_nulls().implode())
        faults.append(("retracted", "withdrawn, or the withdrawal of another row", withdrawn))
    for code, reason, fault in faults:
        if (mask := frame.select(fault.fill_null(False)).to_series()).any():
            omissions.append(Omission("row", reason, places(frame.filter(mask), ""), code))
            frame = frame.filter(~mask)
    return frame.drop(KEY, VOIDS, strict=False), omissions
