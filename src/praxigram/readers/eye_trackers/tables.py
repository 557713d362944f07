"""From recordings to the native tables."""

from collections import Counter
from collections.abc import Sequence

import polars as pl

from praxigram.readers.eye_trackers.intervals import intervals
from praxigram.readers.eye_trackers.recording import SECOND, Recording, View
from praxigram.readers.eye_trackers.samples import sample_rows
from praxigram.readers.merge import merge
from praxigram.readers.protocol import Reading
from praxigram.study.omission import Omission
from praxigram.wording import listed, quoted

_SPACES = {"screen": "on the screen", "scene": "in the scene camera's picture"}
_RUNS = dict.fromkeys(("run", "operator", "gaze_space"), pl.String)
_STEPS = {"step": pl.String, "start": pl.Int64, "end": pl.Int64}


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
