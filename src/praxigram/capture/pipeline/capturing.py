"""From recordings to a study and its tables."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl

from praxigram.capture.frames import Image
from praxigram.capture.hand.weights import Weights, load_weights
from praxigram.capture.hotspots import correct, read_corrections, read_names
from praxigram.capture.pipeline import tables
from praxigram.capture.pipeline.files import (
    image_key,
    kept,
    key_of,
    png,
    read_map,
    saved_map,
    work_folder,
)
from praxigram.capture.pipeline.following import Followed, Run, follow, read_ahead
from praxigram.capture.pipeline.overlay import make_overlays
from praxigram.capture.pipeline.touching import MOST_SNAPSHOTS
from praxigram.capture.registration import stitch_map
from praxigram.capture.result import CaptureResult, capture_findings
from praxigram.capture.sources import Recording, find_recordings, other_files
from praxigram.errors import InputError
from praxigram.numerics.parallel import parallel_each, worker_count
from praxigram.numerics.progress import stage
from praxigram.study import Omission, Study
from praxigram.wording import quoted

_FINDERS = ("model", "skin")


def capture_study(
    paths: str | Path | Sequence[str | Path],
    *,
    surface_map: str | Path | None = None,
    names: str | Path | None = None,
    corrections: str | Path | None = None,
    hand: str = "model",
    models: str | Path | None = None,
    fixed: bool = False,
    overlay: bool = False,
    work: str | Path | None = None,
    jobs: int | None = None,
) -> CaptureResult:
    """Find the hotspots, steps and signals in recordings of work at one machine.

    The method is that of Chen, Nakamura and Kondo (arXiv:2003.03025), section 4.2, with
    MediaPipe's networks for the hands.

    Parameters
    ----------
    paths
        Videos, RealSense `.bag` files, or folders of them. Each recording becomes a run. One that
        cannot be read is an omission, unless none can.
    surface_map
        A photograph of the machine's surface. By default the first recording is stitched into one.
    names
        A table that names the hotspots: name, and x and y or hotspot.
    corrections
        A table that rejects, accepts or renames single touches, as the report saves it.
    hand
        "model" follows both hands with the networks, and "skin" one hand by its colour.
    models
        A folder with the networks' weights. By default they are fetched once, with a notice.
    fixed
        Whether the camera stands still. That is recognised anyway, unless the scene is very bare.
    overlay
        Whether to make videos that show what was found. They need `work`.
    work
        A folder that keeps each finished recording, so that the next call does not read it again.
    jobs
        How many recordings to read at once; by default one per core. It never changes the result.
    """
    if overlay and work is None:
        raise InputError("Overlay videos need a folder to be kept in. Give one as work.")
    if hand not in _FINDERS:
        raise InputError(
            f"There is no way to find hands called {quoted(hand)}. Choose model or skin."
        )
    worker_count(jobs)  # A bad value is refused before the map is stitched.
    wanted = [] if names is None else read_names(Path(names))
    said = [] if corrections is None else read_corrections(Path(corrections))
    recordings = find_recordings(paths)
    weights = None if hand == "skin" else load_weights(None if models is None else Path(models))
    options = {Path(file).name for file in (surface_map, names, corrections) if file}
    others = tuple(n for n in other_files(paths, recordings) if Path(n).name not in options)
    with work_folder(None if work is None else Path(work)) as folder:
        if surface_map is None:
            image, origin = _stitched(recordings, folder, fixed)
        else:
            image, origin = read_map(Path(surface_map)), f"taken from {Path(surface_map).name}"
        runs, unread = _follow_all(recordings, image, weights, fixed, folder, jobs)
        touches, unmatched = correct(tables.touch_table(runs), said)
        touches, hotspots, unnamed = tables.with_hotspots(touches, wanted, image.shape[1])
        overlays = make_overlays(runs, touches, hotspots, image, folder, jobs) if overlay else {}
    summary = tables.recording_table(runs, touches)
    study = Study(
        runs=tables.run_table(runs),
        steps=tables.step_table(touches, hotspots),
        signals=tables.signal_table(runs, touches),
        files=[file for r, _ in runs for file in r.files if file.parent != r.depth_folder],
        omissions=[Omission("file", "part of no recording", others, "no_recording")]
        if others
        else [],
        notes=[f"The map is {origin}."],
    )
    return CaptureResult(
        settings={"map": origin, "hand": hand, "fixed": fixed, "overlay": overlay},
        facts=tuple(capture_findings(summary, touches, hotspots, by_skin=weights is None)),
        omissions=(*unread, *unmatched, *unnamed),
        study=study,
        source=study,
        hotspots=hotspots,
        recordings=summary,
        touches=touches.drop("jpeg"),
        hands=tables.hand_table(runs),
        snapshots=touches.drop_nulls("jpeg").head(MOST_SNAPSHOTS),
        surface_map=saved_map(image),
        overlays=overlays,
    )


def _stitched(recordings: Sequence[Recording], folder: Path, fixed: bool) -> tuple[Image, str]:
    """The map from the first recording that gives one, and where it is from."""

    def stitch(recording: Recording, path: Path) -> None:
        path.write_bytes(png(stitch_map(read_ahead(recording.frames()), fixed=fixed)))

    errors = []
    for recording in recordings:
        try:
            with stage("Stitching the map"):
                path = kept(
                    folder / f"{key_of(recording.files, fixed)}.png", partial(stitch, recording)
                )
        except InputError as error:
            errors.append(error)
        else:
            return read_map(path), f"stitched from {recording.name}"
    raise errors[0]


def _follow_all(
    recordings: Sequence[Recording],
    image: Image,
    weights: Weights | None,
    fixed: bool,
    folder: Path,
    jobs: int | None,
) -> tuple[list[Run], list[Omission]]:
    method, ahead = (image_key(image), weights is None, fixed), worker_count(jobs) > 1
    rank = pl.col("confidence").rank("ordinal", descending=True)
    shown = pl.when(rank <= max(1, MOST_SNAPSHOTS // len(recordings))).then("jpeg")
    outcomes: dict[str, Followed | InputError] = {}
    waiting: list[tuple[Recording, Path]] = []

    def note(recording: Recording, followed: Followed) -> None:
        outcomes[recording.name] = replace(followed, touches=followed.touches.with_columns(shown))

    for recording in recordings:
        try:
            path = folder / f"{key_of(recording.files, method, recording.settings)}.zip"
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
            return follow(item[0], image, weights, fixed=fixed, ahead=ahead)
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
