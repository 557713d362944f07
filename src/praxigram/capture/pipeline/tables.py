"""The study's tables, from what was kept of each recording."""

from collections.abc import Sequence

import polars as pl

from praxigram.capture.pipeline.following import Followed
from praxigram.capture.sources import Recording

Run = tuple[Recording, Followed]


def touch_table(runs: Sequence[Run]) -> pl.DataFrame:
    """Every touch of every run."""
    return pl.concat(_of_run(followed.touches, recording) for recording, followed in runs)


def step_table(touches: pl.DataFrame, hotspots: pl.DataFrame) -> pl.DataFrame:
    """Each touch as a step at its hotspot. Both tables have the column `hotspot`."""
    places = hotspots.select("hotspot", "name", "x", "y")
    return (
        touches.rename({"x": "touch_x", "y": "touch_y"})
        .join(places, on="hotspot", maintain_order="left")
        .select(
            "run",
            pl.coalesce("name", pl.format("hotspot-{}", "hotspot")).alias("step"),
            pl.col("start", "end").round(4),
            "x",
            "y",
            pl.col("touch_x", "touch_y").round(1),
            "inferred",
        )
    )


def signal_table(runs: Sequence[Run]) -> pl.DataFrame:
    """Hand and head at each frame, and gaze at the tracker's own times."""
    return pl.concat(_of_run(_signals(followed), recording) for recording, followed in runs)


def _signals(followed: Followed) -> pl.DataFrame:
    time = pl.col("time").round(4)
    frames = followed.frames.select(time, "hand_x", "hand_y", "head_vx", "head_vy")
    gaze = followed.gaze.with_columns(time).unique("time", keep="first", maintain_order=True)
    both = gaze.join(frames, on="time", how="full", coalesce=True, maintain_order="right_left")
    return both.sort("time", maintain_order=True).with_columns(
        pl.exclude("time").fill_nan(None).round(2)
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


def recording_table(runs: Sequence[Run]) -> pl.DataFrame:
    """How well each recording was followed."""
    registered = pl.col("homography").arr.first().arr.first().is_not_nan()
    return pl.concat(
        followed.frames.select(
            run=pl.lit(recording.name),
            frames=pl.len(),
            seconds=_seconds(followed),
            registered=registered.mean(),
            depth=pl.col("depth").mean(),
            hand=pl.col("hand").mean(),
            still=((pl.col("head_vx") == 0) & (pl.col("head_vy") == 0)).mean(),
            touches=followed.touches.height,
            problems=pl.lit(" ".join(followed.problems["problem"])),
        )
        for recording, followed in runs
    )


def _seconds(followed: Followed) -> float:
    return round(float(followed.frames["time"][-1]), 4)


def _of_run(table: pl.DataFrame, recording: Recording) -> pl.DataFrame:
    return table.select(pl.lit(recording.name).alias("run"), pl.all())
