"""From recordings to the native tables: a row of signals for each moment, and steps from events."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from praxigram.readers.eye_trackers.recording import SECOND, Recording, View
from praxigram.readers.merge import merge
from praxigram.readers.protocol import Reading
from praxigram.study.omission import Omission
from praxigram.wording import counted, listed, percent, quoted

_SPACES = {"screen": "on the screen", "scene": "in the scene camera's picture"}
_RUNS = dict.fromkeys(("run", "operator", "gaze_space"), pl.String)
_STEPS = {"step": pl.String, "start": pl.Int64, "end": pl.Int64}

_STAMP = pl.col("stamp")
_POSITION = pl.col("x", "y")
_HEAD = ("head_vx", "head_vy")
_CLOCK_RESET = SECOND // 2
_SHORTEST_STRETCH = 10
_GAP_STEPS, _GAP_BOUNDS = 3, (SECOND // 40, SECOND // 4)

_EDGE = "(?:interval)?(?P<edge>start|begin|end|stop)"
_PATTERNS = (
    re.compile(rf"(?P<step>.*[^ ._:-])[ ._:-]{{1,3}}{_EDGE}", re.IGNORECASE),
    re.compile(rf"{_EDGE}[ ._:-]{{1,3}}(?P<step>.+)", re.IGNORECASE),
)
_THE_TRACKERS_OWN = re.compile(r"recording|(eye tracker )?(calibration|validation)", re.IGNORECASE)


def to_tables(recordings: Sequence[tuple[str, Recording]]) -> Reading:
    """Make a run of each recording, which comes with its tracker's name."""
    # Counted over all recordings, so that runs which share surfaces get the same one.
    looks = Counter[View]()
    for _, recording in recordings:
        looks.update(_looks(recording))
    runs = _run_ids([recording for _, recording in recordings])
    return merge(
        [
            _reading(run, tracker, recording, _best_view(recording, looks))
            for run, (tracker, recording) in zip(runs, recordings, strict=True)
        ]
    )


def _run_ids(recordings: Sequence[Recording]) -> list[str]:
    uses = Counter(name for recording in recordings for name in set(recording.names))
    return [
        next((name for name in one.names if uses[name] == 1), f"{one.names[0]} ({number})")
        for number, one in enumerate(recordings, start=1)
    ]


def _looks(recording: Recording) -> dict[View, int]:
    """For each surface with any gaze mapped, the samples that fall on it."""
    looks = {}
    for view in (view for view in recording.gaze if view.space == "surface"):
        points = pl.concat(recording.gaze[view]).select("x", "y").drop_nulls()
        on_it = points.filter(pl.col("x").is_between(0, 1), pl.col("y").is_between(0, 1))
        if points.height:
            # Pixels are given only for gaze on the picture; shares of a side, for any gaze.
            in_pixels = points.select(pl.col("x").median() > 10).item()
            looks[view] = points.height if in_pixels else on_it.height
    return looks


def _best_view(recording: Recording, looks: Counter[View]) -> View:
    if mapped := _looks(recording):
        return max(mapped, key=looks.__getitem__)
    return min(recording.gaze, key=lambda view: view.space == "surface")


def _seconds(stamps: pl.Series, start: int) -> pl.Series:
    # Polars would multiply by a reciprocal, and 15 ms would then differ from a typed 0.015.
    return pl.Series(stamps.name, (stamps - start).to_numpy() / SECOND)


def _reading(run: str, tracker: str, recording: Recording, view: View) -> Reading:
    omissions: list[Omission] = []
    rows, remarks = sample_rows(recording, view, omissions)
    steps, unpaired = intervals(recording.marks)
    start = recording.start
    if start is None:
        start = min([rows["stamp"][0], *(begin for _, begin, _ in steps)])
        remarks.append("the files give no start, so time counts from the first sample or step")
    tables = {
        "runs": pl.DataFrame([(run, recording.operator, view.space)], _RUNS, orient="row"),
        "signals": rows.rename({"x": "gaze_x", "y": "gaze_y"}).select(
            pl.lit(run).alias("run"),
            _seconds(rows["stamp"], start).alias("time"),
            pl.exclude("stamp"),
        ),
    }
    if steps:
        marked = pl.DataFrame(steps, _STEPS, orient="row")
        times = [_seconds(marked[edge], start) for edge in ("start", "end")]
        tables["steps"] = marked.select(pl.lit(run).alias("run"), "step", *times)
    if unpaired:
        marks = tuple(f"{quoted(name)} in {run}" for name in unpaired)
        omissions.append(
            Omission(
                "value", "a start with no end, or an end with no start", marks, "unpaired_event"
            )
        )
    if others := [quoted(other.name) for other in _looks(recording) if other != view]:
        remarks.append(f"gaze on {listed(others)} is not used, because a run has one surface")
    where = _SPACES.get(view.space, f"on the surface {quoted(view.name)}")
    said = "; ".join([f"gaze is {where}", *remarks, *recording.notes])
    return Reading(tables, tuple(omissions), (f"Recording {quoted(run)} ({tracker}): {said}.",))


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


def intervals(marks: Iterable[tuple[int, str]]) -> tuple[list[tuple[str, int, int]], list[str]]:
    """Pair the marks into steps, each with its start and end. Gives the unpaired marks too.

    >>> intervals([(1, "cut.start"), (4, "Cut end"), (5, "start sew"), (6, "cough")])
    ([('cut', 1, 4)], ['start sew'])
    """
    edges = []
    for stamp, name in set(marks):
        match = next(filter(None, (pattern.fullmatch(name) for pattern in _PATTERNS)), None)
        if match and not _THE_TRACKERS_OWN.fullmatch(match["step"]):
            edges.append((stamp, match["edge"].lower() in ("start", "begin"), match["step"], name))
    steps, unpaired = [], []
    begun: dict[str, tuple[str, int, str]] = {}
    # At one stamp, ends sort before starts, so a step may follow itself without a pause.
    for stamp, starts, step, name in sorted(edges):
        earlier = begun.pop(step.casefold(), None)
        if starts:
            begun[step.casefold()] = (step, stamp, name)
            unpaired += [earlier[2]] if earlier else []
        elif earlier:
            steps.append((earlier[0], earlier[1], stamp))
        else:
            unpaired.append(name)
    return sorted(steps, key=lambda step: step[1]), unpaired + [name for *_, name in begun.values()]
