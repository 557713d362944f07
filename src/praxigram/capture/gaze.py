"""Putting an eye tracker's samples on the map of the surface."""

from pathlib import Path
from tokenize import TokenError

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from praxigram.capture.sources import Recording
from praxigram.capture.sources.settings import FARTHEST, fit_calibration, project
from praxigram.errors import InputError
from praxigram.numerics.arrays import Floats
from praxigram.readers import eye_trackers
from praxigram.readers.eye_trackers import pupil_core
from praxigram.readers.eye_trackers.recording import SECOND
from praxigram.readers.protocol import ReadOptions
from praxigram.readers.tabular import read_table
from praxigram.study.columns import match_columns
from praxigram.study.schema import SCHEMAS
from praxigram.wording import counted, listed, percent, quoted

_COLUMNS = ("time", "gaze_x", "gaze_y")
_REACH = 0.75  # of the usual step between frames: over half, to allow for an uneven clock
_LONGEST_REACH = 0.1  # seconds, beyond which the head may have turned
_LARGEST_SHARE = 2.0  # gaze that mostly stays below this is a share of the picture
_MOST_OUTSIDE = 0.25  # glasses seldom look past the edge of their own camera's picture


def map_gaze(
    recording: Recording, times: ArrayLike, homographies: ArrayLike
) -> pl.DataFrame | None:
    """Map a recording's gaze onto the surface.

    With calibration points in the camera file, the tracker is taken to be fixed, and one
    homography serves throughout. Otherwise gaze is in the video's picture, and each sample goes
    through the homography of the nearest frame.

    Parameters
    ----------
    times
        (n,) rising times of the frames, in seconds.
    homographies
        (n, 3, 3), from each frame to the map, and NaN where a frame is not registered.

    Returns
    -------
    DataFrame or None
        One row for each sample: `time` on the video's clock, and `gaze_x` and `gaze_y` in pixels
        of the map, null where unknown. None if there is no gaze, or if it cannot be used, in
        which case `recording.problems` says why.
    """
    frames = np.asarray(times, dtype=np.float64)
    if not recording.gaze_files or not len(frames):
        return None
    settings = recording.settings
    try:
        clock, points, space = _samples(recording)
        _check_overlap(clock, frames)
        if settings.calibration:
            mapped = project(fit_calibration(settings.calibration), points)
        else:
            pixels = _in_frame(points, space, recording)
            views = np.asarray(homographies, dtype=np.float64)
            mapped = _through_frames(clock, pixels, frames, _facing(views, recording))
    except InputError as error:
        recording.note(f"Gaze is left out. {error}")
        return None
    return pl.DataFrame([clock, *mapped.T], _COLUMNS, orient="col", nan_to_null=True)


def _samples(recording: Recording) -> tuple[Floats, Floats, str]:
    """The times on the video's clock, the tracker's positions, and what those refer to."""
    reader = _export if eye_trackers.claim(recording.gaze_files) else _plain_table
    samples, space, video_start = reader(recording)
    stated = recording.settings.gaze_offset
    offset = -video_start if stated is None else stated
    if stated is None and round(offset, 3):
        recording.note(f"Gaze: its times were shifted by {offset:+.3f} s, onto the video's clock.")
    samples = samples.sort("time", maintain_order=True)
    points = samples.select("gaze_x", "gaze_y").to_numpy(writable=True)
    points[~(np.abs(points) <= FARTHEST).all(axis=1)] = np.nan
    if np.isnan(points).all():
        raise InputError(f"{recording.gaze_files[0].name} has no usable sample. Check the export.")
    return samples["time"].to_numpy() + offset, points, space


def _export(recording: Recording) -> tuple[pl.DataFrame, str, float]:
    """A tracker's samples, their space, and the time on their clock of the video's first frame."""
    files = recording.gaze_files
    reading, found = eye_trackers.read_recordings(files, ReadOptions(paths=files))
    if len(found) != 1:
        raise InputError(
            f"The export beside {recording.path.name} holds {len(found):,} recordings of gaze. "
            "Export the one that belongs to this video, and no other."
        )
    for omission in reading.omissions:
        if omission.kind != "file":
            recording.note(f"Gaze: {omission}.")
    for note in reading.notes:
        recording.note(f"Gaze: {note}")
    tracker, own = found[0]
    samples, video_start = reading.tables["signals"], 0.0
    if "surface" in samples.columns and samples["surface"].count():
        # One calibration fits one surface.
        surface = pl.col("surface")
        on_it = (surface == surface.drop_nulls().mode().min()).fill_null(True)
        samples = samples.with_columns(pl.when(on_it).then(pl.col(_COLUMNS[1:])))
    if tracker == pupil_core.NAME and recording.clock_file:
        video_start = _first_time(recording.clock_file) - (own.start or 0) / SECOND
    elif own.video_zero is not None:
        video_start = (own.video_zero - (own.start or 0)) / SECOND + recording.first_stamp
    return samples, reading.tables["runs"]["gaze_space"][0], video_start


def _first_time(path: Path) -> float:
    try:
        time = float(np.lib.format.open_memmap(path, mode="r")[0])
    except (OSError, ValueError, TypeError, IndexError, TokenError) as error:
        raise InputError(f"{path.name} is damaged. Copy it again, or remove it.") from error
    if not np.isfinite(time):
        raise InputError(f"{path.name} gives no time for the first frame. Remove it.")
    return time


def _plain_table(recording: Recording) -> tuple[pl.DataFrame, str, float]:
    """A table of time, gaze_x and gaze_y, which unlike a table of signals needs no run."""
    if len(recording.gaze_files) > 1:
        names = listed(path.name for path in recording.gaze_files)
        raise InputError(f"{names} all hold gaze. Keep only the one that belongs to this video.")
    table = read_table(recording.gaze_files[0])
    match = match_columns(table.frame.columns, SCHEMAS["signals"], source=table.name, chosen={})
    own = {native: name for name, native in match.renames.items()}
    if not own.keys() >= set(_COLUMNS):
        raise InputError(
            f"{table.name} needs the columns {listed(_COLUMNS)}. "
            f"It has {listed(map(quoted, table.frame.columns))}."
        )
    if "run" in own and table.frame[own["run"]].drop_nulls().n_unique() > 1:
        raise InputError(f"{table.name} holds several runs. Keep only this video's rows.")
    samples = pl.DataFrame({name: table.numbers(own[name]) for name in _COLUMNS})
    timed = samples["time"].is_finite().fill_null(False)
    for omission in table.omissions:
        recording.note(f"Gaze: {omission}.")
    if len(untimed := (~timed).arg_true()):
        recording.note(
            f"Gaze: {counted(len(untimed), 'row')} with no time left out, "
            f"from {table.place(untimed[0])}."
        )
    return samples.filter(timed), "scene", 0.0


def _check_overlap(clock: Floats, frames: Floats) -> None:
    if clock[0] > frames[-1] + _LONGEST_REACH or clock[-1] < frames[0] - _LONGEST_REACH:
        raise InputError(
            f"It runs from {clock[0]:,.2f} to {clock[-1]:,.2f} s, and the video from "
            f"{frames[0]:,.2f} to {frames[-1]:,.2f} s. In camera.toml, set gaze_offset to the "
            "seconds to add to the tracker's times."
        )


def _in_frame(points: Floats, space: str, recording: Recording) -> Floats:
    """Gaze in pixels of the video."""
    if space != "scene":
        raise InputError(
            f"It refers to a {space}, not to the video's picture. In camera.toml, tie four or "
            "more of its points to the map: calibration = [[gaze_x, gaze_y, map_x, map_y], ...]."
        )
    size = np.array([recording.camera.width, recording.camera.height], dtype=np.float64)
    known = points[~np.isnan(points[:, 0])]
    if recording.settings.gaze_size:
        return np.asarray(points * size / recording.settings.gaze_size)
    if np.median(np.abs(known).max(axis=1)) < _LARGEST_SHARE:
        return points * size
    outside = float(((known < 0) | (known > size)).any(axis=1).mean())
    if outside > _MOST_OUTSIDE:
        raise InputError(
            f"Of its samples, {percent(outside)} lie outside the video's {size[0]:g} × {size[1]:g} "
            "pixels. In camera.toml, give the scene camera's gaze_size = [width, height] or, "
            "for a fixed tracker, calibration points."
        )
    return points


def _facing(homographies: Floats, recording: Recording) -> Floats:
    """The same homographies, signed so that the picture's centre lies before the horizon."""
    weights = homographies[:, 2] @ [recording.camera.cx, recording.camera.cy, 1]
    return np.asarray(homographies * np.sign(weights)[:, None, None])


def _through_frames(clock: Floats, pixels: Floats, frames: Floats, views: Floats) -> Floats:
    nearest = np.searchsorted((frames[1:] + frames[:-1]) / 2, clock)
    step = np.median(np.diff(frames)) if len(frames) > 1 else np.inf
    mapped = project(views[nearest], pixels)
    mapped[np.abs(frames[nearest] - clock) > min(_REACH * step, _LONGEST_REACH)] = np.nan
    return mapped
