"""From a recording's streams to one row for each moment."""

import numpy as np
import polars as pl

from praxigram.readers.eye_trackers.recording import SECOND, Recording, View
from praxigram.study.omission import Omission
from praxigram.wording import counted, percent

_STAMP = pl.col("stamp")
_POSITION = pl.col("x", "y")
_HEAD = ("head_vx", "head_vy")
_CLOCK_RESET = SECOND // 2
_SHORTEST_STRETCH = 10
_GAP_STEPS, _GAP_BOUNDS = 3, (SECOND // 40, SECOND // 4)


def sample_rows(
    recording: Recording, view: View, omissions: list[Omission]
) -> tuple[pl.DataFrame, list[str]]:
    """Rows of `stamp`, `x`, `y` and any head velocity, in rising time, and remarks on them."""
    gaze, remarks = _in_order(pl.concat(recording.gaze[view]), omissions)
    if view.space == "surface" and View("scene") in recording.gaze:
        gaze = _checked_by(gaze, _in_order(pl.concat(recording.gaze[View("scene")]), [])[0])
    if recording.blinks:
        gaze = _without_blinks(gaze, pl.concat(recording.blinks))
    share = percent(gaze["x"].null_count() / gaze.height)
    remarks.insert(
        0, f"{share} of {counted(gaze.height, 'gaze sample')} are unusable, and are left empty"
    )
    if recording.head:
        head = pl.concat(recording.head).filter(pl.col(name).is_finite() for name in _HEAD)
        if head.height:
            gaze = _with_head(gaze, head.group_by("stamp").first().sort("stamp"))
    return gaze, remarks


def _in_order(gaze: pl.DataFrame, omissions: list[Omission]) -> tuple[pl.DataFrame, list[str]]:
    """Sort the samples, and keep one of those that share a stamp: the first that is usable."""
    remarks = []
    if backwards := int((gaze["stamp"].diff() < 0).sum()):
        remarks.append(f"time goes backwards {counted(backwards, 'time')}, so samples were sorted")
    stretch = (_STAMP.diff() < -_CLOCK_RESET).fill_null(False).cum_sum()
    gaze = gaze.with_columns(stretch=stretch)
    gaze = gaze.with_columns(pl.when(pl.len().over("stretch") >= _SHORTEST_STRETCH).then("stretch"))
    gaze = gaze.sort(_STAMP, pl.col("x").is_null(), maintain_order=True)
    repeat = (_STAMP.diff() == 0).fill_null(False)
    if (
        places := gaze.filter(repeat)
        .select(pl.format("{} {}", "file", "line"))
        .to_series()
        .to_list()
    ):
        reason = "its timestamp repeats that of another gaze sample"
        omissions.append(Omission("row", reason, tuple(places), "repeated_timestamp"))
    gaze = gaze.filter(~repeat)
    # After a clock is set back, sorting shuffles two stretches of gaze into each other.
    seam = (pl.col("stretch") != pl.col("stretch").shift()).fill_null(False)
    mixed = seam | seam.shift(-1, fill_value=False)
    if count := gaze.select(mixed.sum()).item():
        remarks.append(f"the clock was set back, and {counted(count, 'sample')} overlap in time")
    return gaze.select("stamp", pl.when(~mixed).then(_POSITION)), remarks


def _checked_by(surface: pl.DataFrame, scene: pl.DataFrame) -> pl.DataFrame:
    """Give surface gaze the scene's verdict on each sample, and a row where it was not mapped."""
    verdicts = scene.select("stamp", usable=pl.col("x").is_not_null())
    both = surface.join(verdicts, on="stamp", how="full", coalesce=True).sort("stamp")
    return both.select("stamp", pl.when(pl.col("usable").fill_null(True)).then(_POSITION))


def _without_blinks(gaze: pl.DataFrame, blinks: pl.DataFrame) -> pl.DataFrame:
    ends = blinks.drop_nulls("until").sort("stamp").select("stamp", pl.col("until").cum_max())
    is_open = (pl.col("until") <= _STAMP).fill_null(True)
    return gaze.join_asof(ends, on="stamp").select("stamp", pl.when(is_open).then(_POSITION))


def _with_head(gaze: pl.DataFrame, head: pl.DataFrame) -> pl.DataFrame:
    """Interpolate the gyroscope at the gaze samples. Where there are none, it keeps its rows."""
    origin = head["stamp"][0]
    at, ticks = ((frame["stamp"] - origin).to_numpy() for frame in (gaze, head))
    covered = _is_covered(gaze["stamp"], head["stamp"])
    gaze = gaze.with_columns(
        pl.Series(name, np.interp(at, ticks, head[name].to_numpy())).set(~covered, None)
        for name in _HEAD
    )
    alone = head.filter(~_is_covered(head["stamp"], gaze["stamp"]))
    return pl.concat([gaze, alone], how="diagonal").sort("stamp")


def _is_covered(stamps: pl.Series, others: pl.Series) -> pl.Series:
    """Which stamps fall on one of the others, or between two that no gap parts."""
    at, ticks = stamps.to_numpy(), others.to_numpy()
    usual = float(np.median(np.diff(ticks))) if len(ticks) > 1 else 0.0
    before, after = np.searchsorted(ticks, at, "right") - 1, np.searchsorted(ticks, at, "left")
    inside = (before >= 0) & (after < len(ticks))
    span = ticks.take(after, mode="clip") - ticks.take(before, mode="clip")
    return pl.Series(inside & (span <= np.clip(_GAP_STEPS * usual, *_GAP_BOUNDS)))
