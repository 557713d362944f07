"""Putting an eye tracker's samples on the map of the surface."""

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from praxigram.capture.sources import Recording
from praxigram.capture.sources.settings import FARTHEST, fit_calibration, project
from praxigram.errors import InputError
from praxigram.numerics.arrays import Floats
from praxigram.readers import eye_trackers, read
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
        clock = clock + settings.gaze_offset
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
    """The times and positions as the tracker gives them, and what the positions refer to."""
    reader = _export if eye_trackers.claim(recording.gaze_files) else _plain_table
    samples, space = reader(recording)
    samples = samples.sort("time", maintain_order=True)
    points = samples.select("gaze_x", "gaze_y").to_numpy(writable=True)
    points[~(np.abs(points) <= FARTHEST).all(axis=1)] = np.nan
    if np.isnan(points).all():
        raise InputError(f"{recording.gaze_files[0].name} has no usable sample. Check the export.")
    return samples["time"].to_numpy(), points, space


def _export(recording: Recording) -> tuple[pl.DataFrame, str]:
    study = read(recording.gaze_files, format="eye-tracker")
    if study.runs.height > 1:
        raise InputError(
            f"The export beside {recording.path.name} holds {study.runs.height:,} recordings. "
            "Export only the one that belongs to this video."
        )
    for omission in study.omissions:
        if omission.kind != "file":
            recording.note(f"Gaze: {omission}.")
    for note in study.notes:
        recording.note(f"Gaze: {note}")
    return study.table("signals"), study.runs["gaze_space"][0]


def _plain_table(recording: Recording) -> tuple[pl.DataFrame, str]:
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
    return samples.filter(timed), "scene"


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
