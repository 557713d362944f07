"""The camera file: what a video cannot say about itself, and an eye tracker's calibration."""

import math
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Self

import numpy as np
from pydantic import ConfigDict, Field, ValidationError, model_validator

from praxigram.capture.frames import Camera
from praxigram.errors import InputError
from praxigram.numerics.arrays import Floats
from praxigram.readers.tabular import read_text
from praxigram.study.options import Checked
from praxigram.wording import listed, quoted

FARTHEST = 1e9
"""No coordinate of gaze or of a map is larger, in any unit."""

_FLATTEST = 0.01  # smallest singular value over largest, below which the fit is set by noise
_WORST_MISS = 0.2  # of the map points' mean distance from their centre

FILE_NAME = "camera.toml"
ASSUMED_VIEW = 70.0  # degrees across the longer side, near that of most webcams and phones
_LARGEST_FILE = 100_000  # bytes
_VIEWS = (5, 170)  # degrees; a focal length outside these is in some other unit

_Positive = Annotated[float, Field(gt=0)]
_Side = Annotated[float, Field(ge=1 / FARTHEST)]


def project(homographies: Floats, points: Floats) -> Floats:
    """Send (n, 2) points through one homography or n of them; NaN at and beyond the horizon.

    A homography's sign must be such that points on the near side have a positive weight.
    """
    moved = np.einsum("...ij,...j->...i", homographies, np.c_[points, np.ones(len(points))])
    return np.asarray(moved[:, :2] / np.where(moved[:, 2:] > 0, moved[:, 2:], np.nan))


def fit_calibration(pairs: Sequence[Sequence[float]]) -> Floats:
    """The homography that best fits rows of gaze x, gaze y, map x and map y.

    This is the normalised direct linear transform, whose singular values also show whether
    the points settle the answer.

    Raises
    ------
    InputError
        If the points are too few, lie on a line, or fit no view of one flat surface.
    """
    if len(pairs) < 4:
        raise InputError(f"calibration needs four or more points, and has {len(pairs)}")
    points = np.array(pairs, dtype=np.float64)
    if not (np.abs(points) <= FARTHEST).all():
        raise InputError(f"a calibration point lies beyond {FARTHEST:,.0f}. Correct its number")
    from_gaze, from_map = _centring(points[:, :2]), _centring(points[:, 2:])
    gaze, target = project(from_gaze, points[:, :2]), project(from_map, points[:, 2:])
    whole = np.c_[gaze, np.ones(len(gaze))]
    zeros = np.zeros_like(whole)
    system = np.block(
        [[whole, zeros, -target[:, :1] * whole], [zeros, whole, -target[:, 1:] * whole]]
    )
    squares, vectors = np.linalg.eigh(system.T @ system)
    fit = vectors[:, 0].reshape(3, 3)
    spread = np.linalg.svd(fit, compute_uv=False)
    if squares[1] <= _FLATTEST**2 * squares[-1] or spread[-1] < _FLATTEST * spread[0]:
        raise InputError(
            "the calibration points repeat or lie nearly on one line. Spread them out, such as "
            "to the surface's four corners"
        )
    fit = fit * np.sign(fit[2, 2])
    if not np.linalg.norm(project(fit, gaze) - target, axis=1).max() < _WORST_MISS:
        raise InputError(
            "the calibration points fit no view of a flat surface. Look for a mistyped number, "
            "or for two map points in each other's place"
        )
    return np.asarray(np.linalg.inv(from_map) @ fit @ from_gaze)


def _centring(points: Floats) -> Floats:
    """The map that puts points around the origin, at a mean distance of 1."""
    x, y = centre = points.mean(axis=0)
    size = max(np.hypot(*(points - centre).T).mean(), 1 / FARTHEST)
    return np.array([[1 / size, 0, -x / size], [0, 1 / size, -y / size], [0, 0, 1]])


class Settings(Checked):
    """The keys of `camera.toml`, which `docs/capture.md` explains."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    fx: _Positive | None = None
    fy: _Positive | None = None
    cx: float | None = None
    cy: float | None = None
    depth_unit: Annotated[float, Field(gt=0, le=0.1)] | None = None
    operator: str | None = None
    task: str | None = None
    trial: Annotated[int, Field(ge=0, le=10**9)] | None = None
    simulated: bool = False
    gaze_offset: Annotated[float, Field(ge=-(10**12), le=10**12)] | None = None
    gaze_size: tuple[_Side, _Side] | None = None
    calibration: tuple[tuple[float, float, float, float], ...] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.fx is None and (self.fy, self.cx, self.cy) != (None, None, None):
            raise ValueError("fx is missing. Give the focal length in pixels")
        if self.calibration is not None:
            fit_calibration(self.calibration)
        return self

    def camera(self, width: int, height: int, video: Path) -> Camera:
        """The camera of a video of this size, with an assumed field of view if none is stated."""
        side = max(width, height)
        fx = self.fx or side / 2 / math.tan(math.radians(ASSUMED_VIEW / 2))
        fy = self.fy or fx
        cx = (width - 1) / 2 if self.cx is None else self.cx
        cy = (height - 1) / 2 if self.cy is None else self.cy
        views = [math.degrees(2 * math.atan(side / 2 / focal)) for focal in (fx, fy)]
        central = abs(cx / width - 0.5) < 0.25 and abs(cy / height - 0.5) < 0.25
        if not central or min(views) < _VIEWS[0] or max(views) > _VIEWS[1]:
            raise InputError(
                f"{video.with_name(FILE_NAME)}: fx = {fx:g}, fy = {fy:g}, cx = {cx:g} and "
                f"cy = {cy:g} do not fit {video.name}, which is {width} × {height}. Give them in "
                "pixels of the upright video at that size."
            )
        return Camera(width, height, fx, fy, cx, cy)


def read_settings(path: Path) -> Settings:
    """Read a camera file, or raise an `InputError` that lists all that is wrong in it."""
    text = read_text(path, name=str(path), most=_LARGEST_FILE)
    try:
        keys = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path} is not valid TOML: {error}. Write one key to a line, with decimal points "
            'and quoted text: fx = 615.2, operator = "P1".'
        ) from error
    try:
        return Settings.model_validate({key.lower(): value for key, value in keys.items()})
    except ValidationError as error:
        faults = (_fault(e["loc"], e["type"], e["msg"]) for e in error.errors())
        raise InputError(f"{path}: {'. '.join(list(dict.fromkeys(faults))[:8])}.") from error


def _fault(place: tuple[int | str, ...], kind: str, message: str) -> str:
    if not place:
        return message.removeprefix("Value error, ")
    if kind == "extra_forbidden":
        keys = listed(Settings.model_fields, most=20, last="or")
        return f"there is no key {quoted(place[0])}. Use {keys}"
    advice = {
        "calibration": "write it as [[gaze_x, gaze_y, map_x, map_y], ...]",
        "gaze_size": "write it as [width, height]",
        "depth_unit": "give it in metres, such as 0.001 for millimetres",
    }
    return f"{place[0]} cannot be used: {advice.get(str(place[0]), message.lower())}"
