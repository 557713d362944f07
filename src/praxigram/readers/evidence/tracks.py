"""Tables of positions that are tracks, although they lack the native columns.

A GPS collar or a tracker often writes a file for each animal, a date beside the time, or its own
words for the id.
"""

from collections.abc import Mapping
from typing import Any

import polars as pl

from praxigram.readers.native.recognition import Candidate
from praxigram.readers.tabular import Table
from praxigram.study.columns import plain_name
from praxigram.study.origin import FILE

_WHO = ("individual", "animal", "track", "collar", "tag", "device")
_IDS = tuple(f"{word}{ending}" for word in _WHO for ending in ("", "_id", "_name"))
_TIMES = ("timestamp", "datetime", "date_time", "utc_time", "time_utc", "gps_time")
_DATES = ("date", "utc_date", "date_utc", "gps_date")


def track_columns(stack: Table, first: Candidate, prefer: str | None) -> dict[str, Any] | None:
    """The columns of a source of tracks, or None if the table is native or holds no tracks.

    Much else has an x and a y, so those count only where tracks were asked for.
    """
    natives = first.natives("tracks")
    place = next((p for p in (["x", "y"], ["longitude", "latitude"]) if {*p} <= {*natives}), None)
    if place is None:
        return None
    plain = {plain_name(name): name for name in stack.frame.columns}
    columns: dict[str, Any] = {name: natives[name] for name in place}
    if who := natives.get("id") or _first(_IDS, plain):
        columns["id"] = who
    time, date = natives.get("time") or _first(_TIMES, plain), _first(_DATES, plain)
    dated = bool(time and date and _is_time_of_day(stack.texts(time)))
    if time:
        columns["time"] = [date, time] if dated else time
    elif "frame" in natives:
        columns["frame"] = natives["frame"]
    else:
        return None
    if not first.lacks("tracks"):
        return columns if dated else None
    if prefer == "tracks":
        return columns if who or len(stack.parts) > 1 or "latitude" in place else None
    has_several = len(stack.parts) > 1 or (who and stack.frame[who].n_unique() > 1)
    return columns if "latitude" in place and has_several else None


def are_together(tracks: pl.DataFrame) -> bool:
    """Whether most individuals were followed while another was, unlike one pilot after another."""
    time = pl.col("time")
    spans = tracks.group_by("id" if "id" in tracks.columns else FILE)
    ordered = spans.agg(start=time.min(), end=time.max()).sort("start")
    return 2 * (ordered["start"] < ordered["end"].cum_max().shift()).sum() >= ordered.height


def _first(words: tuple[str, ...], plain: Mapping[str, str]) -> str | None:
    return next((plain[word] for word in words if word in plain), None)


def _is_time_of_day(texts: pl.Series) -> bool:
    head = texts.drop_nulls().head(100)
    return 2 * head.str.contains(r"^(?:(?:1899-12-3[01]|1904-01-01)[T ])?\d\d?:\d\d").sum() > len(
        head
    )
