"""From recordings to a study."""

import hashlib
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl

from praxigram.capture.frames import Image
from praxigram.capture.pipeline import tables
from praxigram.capture.pipeline.findings import findings
from praxigram.capture.pipeline.following import MOST_SNAPSHOTS, Followed, follow
from praxigram.capture.pipeline.names import Name, name_hotspots, read_names
from praxigram.capture.pipeline.overlay import write_overlay
from praxigram.capture.pipeline.pictures import png, read_map, saved_map
from praxigram.capture.pipeline.streams import map_with_progress, read_ahead
from praxigram.capture.pipeline.tables import Run
from praxigram.capture.pipeline.work import kept, key_of, work_folder
from praxigram.capture.registration import stitch_map
from praxigram.capture.result import CaptureResult
from praxigram.capture.sources import Recording, find_recordings, other_files
from praxigram.capture.touches import find_hotspots
from praxigram.errors import InputError
from praxigram.numerics.parallel import worker_count
from praxigram.numerics.progress import Advance, stage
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
    workers = worker_count(jobs)
    wanted = [] if names is None else read_names(Path(names))
    recordings = find_recordings(paths)
    options = {Path(file).name for file in (surface_map, names) if file}
    others = tuple(n for n in other_files(paths, recordings) if Path(n).name not in options)
    with work_folder(None if work is None else Path(work)) as folder:
        if surface_map is None:
            image, origin = _stitched(recordings, folder)
        else:
            image, origin = read_map(Path(surface_map)), f"taken from {Path(surface_map).name}"
        runs, unread = _follow_all(recordings, image, folder, workers)
        touches, hotspots, unnamed = _hotspots(tables.touch_table(runs), wanted, image.shape[1])
        overlays = _overlays(runs, hotspots, image, folder, workers) if overlay else {}
    steps, summary = tables.step_table(touches, hotspots), tables.recording_table(runs)
    snapshots = steps.select("run", "start", "step", touches["jpeg"]).drop_nulls("jpeg")
    study = Study(
        runs=tables.run_table(runs),
        steps=steps,
        signals=tables.signal_table(runs),
        files=[file for r, _ in runs for file in r.files if file.parent != r.depth_folder],
        omissions=[Omission("file", "part of no recording", others)] if others else [],
        notes=[f"The map is {origin}."],
    )
    return CaptureResult(
        settings={"map": origin, "overlay": overlay},
        findings=tuple(findings(summary, steps, hotspots)),
        omissions=(*unread, *unnamed),
        study=study,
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
    recordings: Sequence[Recording], image: Image, folder: Path, workers: int
) -> tuple[list[Run], list[Omission]]:
    map_key = _map_key(image)
    share = max(1, MOST_SNAPSHOTS // len(recordings))

    def one(recording: Recording, advance: Advance) -> Followed | InputError:
        try:
            key = key_of(recording.files, map_key, recording.settings)
            if (followed := Followed.read(path := folder / f"{key}.zip")) is None:
                followed = follow(recording, image, advance, ahead=workers > 1)
                path.unlink(missing_ok=True)
                kept(path, followed.write)
        except InputError as error:
            return error
        shown = pl.when(pl.int_range(pl.len()) < share).then("jpeg")
        return replace(followed, touches=followed.touches.with_columns(shown))

    steps = _frame_count(recordings)
    outcomes = map_with_progress(one, recordings, label="Following", steps=steps, jobs=workers)
    pairs = list(zip(recordings, outcomes, strict=True))
    runs = [(recording, found) for recording, found in pairs if isinstance(found, Followed)]
    failures = [(r, error) for r, error in pairs if isinstance(error, InputError)]
    if not runs:
        raise failures[0][1]
    return runs, [_unread(*failure) for failure in failures]


def _unread(recording: Recording, error: InputError) -> Omission:
    # A report is passed on, and its readers need not learn where the files lie.
    reason = str(error).replace(f"{recording.path.parent}{os.sep}", "")
    return Omission("run", reason, (recording.name,))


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


def _overlays(
    runs: Sequence[Run], hotspots: pl.DataFrame, image: Image, folder: Path, workers: int
) -> dict[str, Path]:
    drawn = _map_key(image), hotspots.select("hotspot", "x", "y").rows()

    def one(run: Run, advance: Advance) -> Path:
        path = folder / f"{key_of(run[0].files, drawn)}.mp4"
        return kept(path, lambda draft: write_overlay(draft, *run, hotspots, advance))

    steps = sum(followed.frames.height for _, followed in runs)
    paths = map_with_progress(one, runs, label="Drawing overlays", steps=steps, jobs=workers)
    for outdated in set(folder.glob(f"{'[0-9a-f]' * 32}.mp4")) - set(paths):
        outdated.unlink()
    # The number keeps apart names that differ only in what a file's name cannot hold.
    stems = (re.sub(r"\W+", "-", recording.name)[:40] for recording, _ in runs)
    numbered = enumerate(zip(stems, paths, strict=True), 1)
    return {f"overlays/{number}-{stem}.mp4": path for number, (stem, path) in numbered}


def _map_key(image: Image) -> tuple[object, ...]:
    return image.shape, hashlib.sha256(image.tobytes()).hexdigest()


def _frame_count(recordings: Sequence[Recording]) -> int | None:
    try:
        lengths = [recording.length or 0 for recording in recordings]
    except InputError:
        return None  # Following that recording meets the same error, and reports it.
    return sum(lengths) if all(lengths) else None
