"""One row for each moment of a recording, from streams that each keep their own times."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl

from praxigram.readers.eye_trackers.recording import SECOND, Recording, View, mean_of_eyes
from praxigram.study.omission import Omission
from praxigram.wording import counted

_STAMP = pl.col("stamp")
_POSITION = pl.col("x", "y")
_VELOCITY = ("head_vx", "head_vy")
_CLOCK_RESET = SECOND // 2
_SHORTEST_STRETCH = 10
_GAP_STEPS, _GAP_BOUNDS = 3, (SECOND // 40, SECOND // 4)
# Pixels are given only for gaze on the picture; shares of a side, for any gaze.
_IS_ON_SURFACE = (
    pl.when(pl.col("x").median() > 10)
    .then(pl.col("x").is_not_null())
    .otherwise(pl.all_horizontal(_POSITION.is_between(0, 1)).fill_null(False))
)


def looks(recording: Recording) -> Counter[View]:
    """For each surface with any gaze mapped, the samples that fall on it."""
    mapped = {v: pl.concat(parts) for v, parts in recording.gaze.items() if v.space == "surface"}
    return Counter(
        {
            view: gaze.select(_IS_ON_SURFACE.sum()).item()
            for view, gaze in mapped.items()
            if gaze["x"].count()
        }
    )


def gaze_rows(
    recording: Recording, views: Sequence[View], omissions: list[Omission]
) -> tuple[pl.DataFrame, list[str]]:
    """The samples of gaze in rising time, and remarks on them.

    Each has `stamp`, `x`, `y` and, as far as the export has them, `surface`, `pupil`, `aoi` and
    `section`.

    `views` is the screen or the scene, or else the surfaces, the most looked at first.
    """
    gaze, remarks = _in_order(pl.concat(recording.gaze[views[0]]), omissions)
    if views[0].space == "surface":
        gaze = _on_surfaces(gaze, recording, views, omissions)
    if recording.pupils:
        gaze = _with_pupil(gaze, recording)
    if recording.events:
        gaze = _without_blinks(gaze, pl.concat(recording.events, how="diagonal"))
    if recording.areas:
        areas = pl.concat(recording.areas).drop_nulls().unique("stamp", keep="first")
        gaze = gaze.join(areas, on="stamp", how="left", maintain_order="left")
    if len(starts := sorted({start for _, start, _ in recording.sections})) > 1:
        gaze = _in_sections(gaze, starts) if View("scene") not in recording.gaze else gaze
    return gaze, remarks


def _in_sections(gaze: pl.DataFrame, starts: list[int]) -> pl.DataFrame:
    """Number the sections of an export that holds nothing of the time between them."""
    numbers = pl.Series("section", starts).search_sorted(gaze["stamp"], side="right")
    return gaze.with_columns(section=numbers.clip(1).cast(pl.String))


def with_head(gaze: pl.DataFrame, recording: Recording) -> pl.DataFrame:
    """Interpolate the head's motion at the gaze samples. In their gaps it keeps its own rows."""
    if not recording.head:
        return gaze
    head = pl.concat(recording.head, how="diagonal")
    head = _rising(head.filter(pl.col(name).is_finite() for name in _VELOCITY))
    if not head.height:
        return gaze
    alone = head.filter(~_is_covered(head["stamp"], gaze["stamp"]))
    gaze = gaze.with_columns(_interpolated(head, gaze["stamp"]))
    return pl.concat([gaze, alone], how="diagonal").sort("stamp")


def _in_order(gaze: pl.DataFrame, omissions: list[Omission]) -> tuple[pl.DataFrame, list[str]]:
    """Sort the samples, and keep one of those that share a stamp: the first that is usable."""
    remarks: list[str] = []
    if (gaze["stamp"].diff() > 0).all():
        return gaze.select("stamp", _POSITION), remarks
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


def _on_surfaces(
    first: pl.DataFrame, recording: Recording, views: Sequence[View], omissions: list[Omission]
) -> pl.DataFrame:
    """Each sample on the first surface that it falls on, or else in the plane of the very first."""
    others = (_in_order(pl.concat(recording.gaze[view]), omissions)[0] for view in views[1:])
    planes = [
        rows.with_columns(surface=pl.when(_IS_ON_SURFACE).then(pl.lit(view.name)))
        for view, rows in zip(views, (first, *others), strict=True)
    ]
    off = pl.col("surface").is_null()
    planes[1:] = (rows.with_columns(pl.when(~off).then(_POSITION)) for rows in planes[1:])
    gaze = _rising(pl.concat(planes).sort(off, maintain_order=True))
    if View("scene") not in recording.gaze:
        return gaze
    # The scene gives its verdict on each sample, and a row where none was mapped.
    scene = _in_order(pl.concat(recording.gaze[View("scene")]), [])[0]
    verdicts = scene.select("stamp", usable=pl.col("x").is_not_null())
    both = gaze.join(verdicts, on="stamp", how="full", coalesce=True).sort("stamp")
    usable = pl.when(pl.col("usable").fill_null(True))
    return both.select("stamp", usable.then(pl.col("x", "y", "surface")))


def _with_pupil(gaze: pl.DataFrame, recording: Recording) -> pl.DataFrame:
    sizes = pl.DataFrame(
        {
            eye: _interpolated(_rising(pl.concat(parts)), gaze["stamp"])["size"]
            for eye, parts in recording.pupils.items()
        }
    )
    mean = mean_of_eyes(pl.nth(0), pl.nth(1)) if sizes.width > 1 else pl.nth(0)
    return gaze.with_columns(sizes.select(pupil=mean))


def _without_blinks(gaze: pl.DataFrame, events: pl.DataFrame) -> pl.DataFrame:
    """A tracker that gives each eye's blinks has emptied that eye's samples itself."""
    blinks = events.filter(kind="blink").drop_nulls("until")
    if "eye" in blinks.columns or not blinks.height:
        return gaze
    ends = blinks.sort("stamp").select("stamp", pl.col("until").cum_max())
    is_open = (pl.col("until") <= _STAMP).fill_null(True)
    seen = pl.when(is_open).then(pl.exclude("stamp", "until"))
    return gaze.join_asof(ends, on="stamp").select("stamp", seen)


def _rising(stream: pl.DataFrame) -> pl.DataFrame:
    """The first row at each stamp, in rising time."""
    if (stream["stamp"].diff() > 0).all():
        return stream
    return stream.unique("stamp", keep="first").sort("stamp")


def _interpolated(stream: pl.DataFrame, stamps: pl.Series) -> pl.DataFrame:
    """A stream's values at other stamps; null across a gap, and beside a value that is null."""
    values = stream.drop("stamp")
    if stream["stamp"].equals(stamps):
        return values
    at, ticks = ((own - stream["stamp"][0]).to_numpy() for own in (stamps, stream["stamp"]))
    covered = _is_covered(stamps, stream["stamp"])
    return pl.DataFrame(
        pl.Series(cells.name, np.interp(at, ticks, cells.to_numpy()), nan_to_null=True).set(
            ~covered, None
        )
        for cells in values
    )


def _is_covered(stamps: pl.Series, others: pl.Series) -> pl.Series:
    """Which stamps fall on one of the others, or between two that no gap parts."""
    at, ticks = stamps.to_numpy(), others.to_numpy()
    usual = float(np.median(np.diff(ticks))) if len(ticks) > 1 else 0.0
    before, after = np.searchsorted(ticks, at, "right") - 1, np.searchsorted(ticks, at, "left")
    inside = (before >= 0) & (after < len(ticks))
    span = ticks.take(after, mode="clip") - ticks.take(before, mode="clip")
    return pl.Series(inside & (span <= np.clip(_GAP_STEPS * usual, *_GAP_BOUNDS)))
