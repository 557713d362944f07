"""From recordings to a study and its tables."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl

from praxigram.capture.frames import Image
from praxigram.capture.pipeline.following import (
    MOST_SNAPSHOTS,
    Followed,
    Run,
    follow,
    image_key,
    kept,
    key_of,
    png,
    read_ahead,
    read_map,
    saved_map,
    work_folder,
)
from praxigram.capture.pipeline.overlay import make_overlays
from praxigram.capture.registration import stitch_map
from praxigram.capture.result import CaptureResult, capture_findings
from praxigram.capture.sources import Recording, find_recordings, other_files
from praxigram.capture.touches import Name, find_hotspots, name_hotspots, read_names
from praxigram.errors import InputError
from praxigram.numerics.parallel import parallel_each, worker_count
from praxigram.numerics.progress import stage
from praxigram.study import Omission, Study


def capture_study(
    paths: str | Path | Sequence[str | Path],
    *,
    surface_map: str | Path | None = None,
    names: str | Path | None = None,
    overlay: bool = False,
    work: str | Path | None = None,
    jobs: int | None = None,
) -> CaptureResult:
    """Find the hotspots, steps and signals in recordings of work at one machine.

    The method is that of Chen, Nakamura and Kondo (arXiv:2003.03025), section 4.2.

    Parameters
    ----------
    paths
        Videos, RealSense `.bag` files, or folders of them. Each recording becomes a run. One that
        cannot be read is an omission, unless none can.
    surface_map
        A photograph of the machine's surface. By default the first recording is stitched into one.
    names
        A table that names the hotspots: name, and x and y or hotspot.
    overlay
        Whether to make videos that show what was found. They need `work`.
    work
        A folder that keeps each finished recording, so that the next call does not read it again.
    jobs
        How many recordings to read at once; by default one per core. It never changes the result.
    """
    if overlay and work is None:
        raise InputError("Overlay videos need a folder to be kept in. Give one as work.")
    worker_count(jobs)  # A bad value is refused before the map is stitched.
    wanted = [] if names is None else read_names(Path(names))
    recordings = find_recordings(paths)
    options = {Path(file).name for file in (surface_map, names) if file}
    others = tuple(n for n in other_files(paths, recordings) if Path(n).name not in options)
    with work_folder(None if work is None else Path(work)) as folder:
        if surface_map is None:
            image, origin = _stitched(recordings, folder)
        else:
            image, origin = read_map(Path(surface_map)), f"taken from {Path(surface_map).name}"
        runs, unread = _follow_all(recordings, image, folder, jobs)
        touches, hotspots, unnamed = _hotspots(touch_table(runs), wanted, image.shape[1])
        overlays = make_overlays(runs, hotspots, image, folder, jobs) if overlay else {}
    steps, summary = step_table(touches, hotspots), recording_table(runs)
    snapshots = steps.select("run", "start", "step", touches["jpeg"]).drop_nulls("jpeg")
    study = Study(
        runs=run_table(runs),
        steps=steps,
        signals=signal_table(runs),
        files=[file for r, _ in runs for file in r.files if file.parent != r.depth_folder],
        omissions=[Omission("file", "part of no recording", others, "no_recording")]
        if others
        else [],
        notes=[f"The map is {origin}."],
    )
    return CaptureResult(
        settings={"map": origin, "overlay": overlay},
        facts=tuple(capture_findings(summary, steps, hotspots)),
        omissions=(*unread, *unnamed),
        study=study,
        source=study,
        hotspots=hotspots,
        recordings=summary,
        snapshots=snapshots.head(MOST_SNAPSHOTS),
        surface_map=saved_map(image),
        overlays=overlays,
    )


def _stitched(recordings: Sequence[Recording], folder: Path) -> tuple[Image, str]:
    """The map from the first recording that gives one, and where it is from."""

    def stitch(recording: Recording, path: Path) -> None:
        path.write_bytes(png(stitch_map(read_ahead(recording.frames()))))

    errors = []
    for recording in recordings:
        try:
            with stage("Stitching the map"):
                path = kept(folder / f"{key_of(recording.files)}.png", partial(stitch, recording))
        except InputError as error:
            errors.append(error)
        else:
            return read_map(path), f"stitched from {recording.name}"
    raise errors[0]


def _follow_all(
    recordings: Sequence[Recording], image: Image, folder: Path, jobs: int | None
) -> tuple[list[Run], list[Omission]]:
    map_key, ahead = image_key(image), worker_count(jobs) > 1
    shown = pl.when(pl.int_range(pl.len()) < max(1, MOST_SNAPSHOTS // len(recordings))).then("jpeg")
    outcomes: dict[str, Followed | InputError] = {}
    waiting: list[tuple[Recording, Path]] = []

    def note(recording: Recording, followed: Followed) -> None:
        outcomes[recording.name] = replace(followed, touches=followed.touches.with_columns(shown))

    for recording in recordings:
        try:
            path = folder / f"{key_of(recording.files, map_key, recording.settings)}.zip"
            if followed := Followed.read(path):
                note(recording, followed)
            else:
                # Opened here, a worker that lacks an extra cannot pass for a damaged recording.
                _ = recording.camera
                waiting.append((recording, path))
        except InputError as error:
            outcomes[recording.name] = error

    def one(item: tuple[Recording, Sequence[Path]]) -> Followed | InputError:
        try:
            return follow(item[0], image, ahead=ahead)
        except InputError as error:
            return error

    def keep(place: int, outcome: Followed | InputError) -> None:
        recording, path = waiting[place]
        if isinstance(outcome, InputError):
            outcomes[recording.name] = outcome
        else:
            path.unlink(missing_ok=True)
            kept(path, outcome.write)
            note(recording, outcome)

    # Naming every file has a cluster's workers check that they see the same.
    items = [(recording, recording.files) for recording, _ in waiting]
    lengths = [recording.length or 0 for recording, _ in waiting]
    steps = sum(lengths) if all(lengths) else 0
    parallel_each(one, items, keep, jobs=jobs, label="Following", steps=steps)
    return _runs_and_omissions([(r, outcomes[r.name]) for r in recordings])


def _runs_and_omissions(
    outcomes: Sequence[tuple[Recording, Followed | InputError]],
) -> tuple[list[Run], list[Omission]]:
    runs = [(recording, found) for recording, found in outcomes if isinstance(found, Followed)]
    failures = [(r, error) for r, error in outcomes if isinstance(error, InputError)]
    if not runs:
        raise failures[0][1]
    return runs, [_unread(*failure) for failure in failures]


def _unread(recording: Recording, error: InputError) -> Omission:
    # A report is passed on, and its readers need not learn where the files lie.
    reason, folder = str(error), recording.path.parent
    for prefix in folder.absolute(), folder:  # A cluster's workers have the absolute path.
        reason = reason.replace(f"{prefix}{os.sep}", "")
    return Omission("run", reason, (recording.name,), "unreadable")


def _hotspots(
    touches: pl.DataFrame, names: list[Name], map_width: int
) -> tuple[pl.DataFrame, pl.DataFrame, list[Omission]]:
    """The touches with their hotspots' numbers, the hotspots, and the names that fit none."""
    numbers, hotspots = find_hotspots(touches, map_width=map_width)
    touches = touches.with_columns(hotspot=numbers)
    runs = touches.group_by("hotspot").agg(runs=pl.col("run").n_unique())
    hotspots = hotspots.join(runs, on="hotspot", maintain_order="left")
    hotspots, unused = name_hotspots(hotspots, names, map_width=map_width)
    columns = "hotspot", "name", pl.col("x", "y").round(1), "touches", "runs"
    return touches, hotspots.select(columns), unused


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
