"""The tables of a capture, from what was kept of its recordings."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from polars import col

from praxigram.capture.hand.anatomy import LANDMARKS
from praxigram.capture.hotspots import Name, find_hotspots, name_hotspots
from praxigram.capture.pipeline.following import Followed, Run
from praxigram.capture.pipeline.touching import on_map
from praxigram.capture.result import CONFIDENT
from praxigram.capture.sources import Recording
from praxigram.numerics.arrays import Floats
from praxigram.study import Omission
from praxigram.study.schema import HANDS

_SHORT_LOSS = 0.5
"""Seconds for which the working hand may be lost before the other takes its place."""


def touch_table(runs: Sequence[Run]) -> pl.DataFrame:
    """Every touch of every run, sure or doubtful."""
    return pl.concat(_of_run(found.touches, recording) for recording, found in runs).select(
        *("run", "hand", "finger"),
        col("start", "end").round(4),
        col("x", "y").round(1),
        *("confidence", "inferred"),
        (col("height", "tremor") * 1000).round(2).name.suffix("_mm"),
        col("change").round(2),
        "jpeg",
    )


def with_hotspots(
    touches: pl.DataFrame, names: list[Name], map_width: int
) -> tuple[pl.DataFrame, pl.DataFrame, list[Omission]]:
    """Corrected touches with `kept`, `hotspot` and `step`, the hotspots, and the unused names."""
    # To name a doubtful touch is to accept it.
    wanted = (col("confidence") >= CONFIDENT) | col("name").is_not_null()
    touches = touches.with_columns(kept=pl.coalesce("keep", wanted))
    numbers, hotspots = find_hotspots(touches.filter("kept"), map_width=map_width)
    column = pl.repeat(None, touches.height, dtype=pl.Int64, eager=True)
    touches = touches.with_columns(hotspot=column.scatter(touches["kept"].arg_true(), numbers))
    runs = touches.group_by("hotspot").agg(runs=col("run").n_unique())
    hotspots = hotspots.join(runs, on="hotspot", maintain_order="left")
    hotspots, unused = name_hotspots(hotspots, names, map_width=map_width)
    steps = hotspots.select("hotspot", step=pl.coalesce("name", pl.format("hotspot-{}", "hotspot")))
    touches = touches.join(steps, on="hotspot", how="left", maintain_order="left")
    columns = "hotspot", "name", col("x", "y").round(1), "touches", "runs"
    return touches, hotspots.select(columns), unused


def step_table(touches: pl.DataFrame, hotspots: pl.DataFrame) -> pl.DataFrame:
    """Each touch that was kept, as a step at its hotspot."""
    return (
        touches.rename({"x": "touch_x", "y": "touch_y"})
        .join(hotspots.select("hotspot", "x", "y"), on="hotspot", maintain_order="left")
        .select(
            "run",
            pl.coalesce("name", "step").alias("step"),
            *("start", "end", "x", "y", "touch_x", "touch_y", "inferred", "hand", "confidence"),
        )
    )


def signal_table(runs: Sequence[Run], touches: pl.DataFrame) -> pl.DataFrame:
    """Hands and head at each frame, and gaze at the tracker's own times."""
    return pl.concat(
        _of_run(_signals(followed, touches.filter("kept", run=recording.name)), recording)
        for recording, followed in runs
    )


def _signals(followed: Followed, touches: pl.DataFrame) -> pl.DataFrame:
    frames, hands = followed.frames, followed.hands
    rows = hands["frame"].to_numpy()
    tips = on_map(hands["tip"].to_numpy(), frames["homography"].to_numpy()[rows])
    paths = {side: np.full((frames.height, 2), np.nan) for side in HANDS}
    for side, path in paths.items():
        own = (hands["hand"] == side).to_numpy()
        path[rows[own]] = tips[own]
    if "hand" not in hands["hand"]:
        paths["hand"] = working_hand(
            frames["time"].to_numpy(), paths["left"], paths["right"], touches
        )
    places = {f"{side}_{axis}": paths[side][:, n] for side in HANDS for n, axis in enumerate("xy")}
    time = col("time").round(4)
    frames = frames.with_columns(**places).select(time, *places, "head_vx", "head_vy")
    gaze = followed.gaze.with_columns(time).unique("time", keep="first", maintain_order=True)
    both = gaze.join(frames, on="time", how="full", coalesce=True, maintain_order="right_left")
    return both.sort("time", maintain_order=True).with_columns(
        pl.exclude("time").fill_nan(None).round(2)
    )


def working_hand(times: Floats, left: Floats, right: Floats, touches: pl.DataFrame) -> Floats:
    """The path of the hand that makes the next touch or, with none to come, that moves more.

    The other stands in while that one is out of view. The frame at which they change is left
    empty, since the jump between them is no movement.
    """
    paths = np.stack([left, right])
    travel = np.nansum(np.linalg.norm(np.diff(paths, axis=1), axis=2), axis=1)
    touches = touches.sort("end")
    sides = (touches["hand"] == "right").to_list()
    wanted = np.array([*sides, sides[-1] if sides else travel.argmax()], np.intp)
    chosen = wanted[np.searchsorted(touches["end"].to_numpy(), times.round(4))]
    frames, shown = np.arange(len(times)), np.isfinite(paths[..., 0])
    last_shown = np.maximum.accumulate(np.where(shown, times, -np.inf), axis=1)
    gone = times - last_shown[chosen, frames] > _SHORT_LOSS
    chosen = np.where(gone & shown[1 - chosen, frames], 1 - chosen, chosen)
    path = paths[chosen, frames]
    path[1:][(chosen[1:] != chosen[:-1]) & np.isfinite(path[:-1, 0])] = np.nan
    return np.asarray(path)


def hand_table(runs: Sequence[Run]) -> pl.DataFrame:
    """Each hand in each frame, in pixels of the video, whether or not that is on the map."""
    points = {"tip_{}": col("tip")}
    points |= {f"{{}}{number}": col("landmarks").arr.get(number) for number in range(LANDMARKS)}
    return pl.concat(
        _of_run(followed.hands, recording).select(
            "run",
            followed.frames["time"].round(4).gather(followed.hands["frame"]),
            *("frame", "hand", "seen"),
            *(
                point.arr.get(n).fill_nan(None).round(1).alias(name.format(axis))
                for name, point in points.items()
                for n, axis in enumerate("xy")
            ),
        )
        for recording, followed in runs
    )


def run_table(runs: Sequence[Run]) -> pl.DataFrame:
    """One row per recording, without the columns that no recording states."""
    rows = []
    for recording, followed in runs:
        stated = recording.settings
        names = recording.name, stated.operator, stated.task, stated.trial
        rows.append((*names, _seconds(followed), stated.simulated or None))
    columns = ["run", "operator", "task", "trial", "duration", "simulated"]
    table = pl.DataFrame(rows, columns, orient="row", infer_schema_length=None)
    return table.select(column for column in table if column.count())


def recording_table(runs: Sequence[Run], touches: pl.DataFrame) -> pl.DataFrame:
    """How well each recording was followed."""
    registered = col("homography").arr.first().arr.first().is_not_nan()
    rows = []
    for recording, followed in runs:
        hands, own = followed.hands, touches.filter(run=recording.name)
        with_any = hands["frame"].n_unique()
        row = followed.frames.select(
            run=pl.lit(recording.name),
            frames=pl.len(),
            seconds=_seconds(followed),
            registered=registered.mean(),
            depth=col("depth").mean(),
            hand=with_any / pl.len(),
            both_hands=(hands.height - with_any) / pl.len(),
            carried=(~hands["seen"]).sum() / max(hands.height, 1),
            fixed=col("fixed").first(),
            touches=own["kept"].sum(),
            doubtful=own.filter(~col("kept"), col("keep").is_null()).height,
            problems=pl.lit(" ".join(followed.problems["problem"])),
        )
        rows.append(row)
    return pl.concat(rows)


def _seconds(followed: Followed) -> float:
    return round(float(followed.frames["time"][-1]), 4)


def _of_run(table: pl.DataFrame, recording: Recording) -> pl.DataFrame:
    return table.select(pl.lit(recording.name).alias("run"), pl.all())
