"""One simulated recording and the truth about it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import polars as pl

from praxigram.errors import InputError
from praxigram.numerics.arrays import Floats
from praxigram.numerics.seeds import check_seed
from praxigram.simulation.video import hand, motion
from praxigram.simulation.video.panel import (
    HOTSPOTS,
    PIXELS_PER_METRE,
    Field,
    Image,
    build_panel,
    mottle,
)
from praxigram.simulation.video.sensor import Sensor
from praxigram.simulation.video.view import Lens, View, draw_panel

_EXPOSURE = 1 / 80
_FOCAL_WIDTHS = 0.94
"""A field of view of 56 degrees across."""


@dataclass(frozen=True)
class Truth:
    """What happens in a simulated recording, in seconds and pixels of the map.

    Attributes
    ----------
    touches, hovers
        hotspot, start, end, x, y, and height (metres of air under the fingertip). The place is
        the middle of the finger's pad, 7 mm short of its end.
    hotspots
        hotspot, x, y, for all six, touched or not.
    frames
        time; hand_x, hand_y (under the fingertip) and tip_x, tip_y (its top, in pixels of the
        frame), all NaN while it is out of view; head_vx, head_vy (degrees a second since the
        frame before, right and down positive); gaze_x, gaze_y.
    homographies
        (frames, 3, 3), from the frame to the map. Exact for the panel's face, not for what
        stands out from it.
    """

    touches: pl.DataFrame
    hovers: pl.DataFrame
    hotspots: pl.DataFrame
    frames: pl.DataFrame
    homographies: Floats


class Scene:
    """A simulated operator touches hotspots on a panel, filmed from the head.

    Parameters
    ----------
    steps
        The hotspots touched, in order, each from 0 to 5.
    seed, panel
        `seed` decides the movement and the noise, and `panel` the machine (see `panel_map`).
    skin
        From 0 (very light) to 4 (very dark).
    size
        Width and height in pixels, both even.
    hovers
        How often the fingertip waits 2 to 4 cm above a hotspot without touching it.

    Attributes
    ----------
    camera
        fx, fy, cx and cy, in pixels.
    truth
        See `Truth`.
    """

    def __init__(
        self,
        steps: Sequence[int],
        *,
        seed: int = 0,
        skin: int = 2,
        panel: int = 0,
        size: tuple[int, int] = (640, 480),
        fps: int = 30,
        hovers: int = 1,
    ) -> None:
        _check(steps, skin, size, fps, hovers)
        check_seed(seed)
        self.size, self.fps = size, fps
        self._seed, self._skin, self._panel = seed, skin, build_panel(panel)
        focal = _FOCAL_WIDTHS * size[0]
        self.camera = Lens(focal, focal, (size[0] - 1) / 2, (size[1] - 1) / 2)
        rng = np.random.default_rng([seed, 0])
        stops = motion.plan_stops(steps, hovers, self._panel, rng)
        self._times = np.arange(int(stops[-1].end * fps) + 1, dtype=np.float64) / fps
        self._tips = motion.fingertip_path(stops, self._times, rng)
        positions, turns = motion.head_path(stops, self._times, rng)
        self._views = [
            View(self.camera, size, *pose) for pose in zip(positions, turns, strict=True)
        ]
        self._head = motion.head_velocity(turns, fps)
        tops = self._tips - np.array([0, 0, 0.01])
        self._seen = np.vstack(
            [view.project(top[None])[:, :2] for view, top in zip(self._views, tops, strict=True)]
        )
        x, y, _ = self._panel.hotspots.T
        homographies = np.array([view.homography() for view in self._views])
        self.truth = Truth(
            touches=self._stays(stops, "touch"),
            hovers=self._stays(stops, "hover"),
            hotspots=pl.DataFrame({"hotspot": range(HOTSPOTS), "x": x, "y": y}),
            frames=self._signals(motion.gaze_path(stops, self._times, rng)),
            homographies=homographies / homographies[:, 2:, 2:],
        )

    def frames(self) -> Iterator[tuple[float, Image, Field]]:
        """Yield the time, the BGR image and the depth in metres (0 in holes) of each frame."""
        rng = np.random.default_rng([self._seed, 1])
        sensor = Sensor(self.size, rng)
        grain = 1 + 0.03 * mottle(rng, *self.size, 7)
        hand_smears = np.gradient(self._seen, axis=0) * self.fps * _EXPOSURE
        head_smears = np.radians(np.nan_to_num(self._head)) * self.camera.fx * _EXPOSURE
        for index, view in enumerate(self._views):
            colour, depth = draw_panel(self._panel, view)
            joints = hand.pose_joints(self._tips[index])
            light = cv2.resize(
                cv2.convertScaleAbs(hand.daylight(joints, view), alpha=255), self.size
            )
            shaded = cv2.multiply(colour, cv2.cvtColor(light, cv2.COLOR_GRAY2BGR), scale=1 / 255)
            colour = np.asarray(cv2.filter2D(shaded, -1, hand.blur_kernel(head_smears[index])))
            layer = hand.draw_hand(joints, view)
            hand.paint_hand(colour, layer, self._skin, grain, hand_smears[index])
            time = float(self._times[index])
            yield time, sensor.colour(colour, time), sensor.depth(np.minimum(depth, layer.depth))

    def _stays(self, stops: Sequence[motion.Stop], kind: str) -> pl.DataFrame:
        rows = [
            (
                stop.hotspot,
                stop.start,
                stop.end,
                *(stop.place[:2] * PIXELS_PER_METRE),
                -stop.place[2] - self._panel.hotspots[stop.hotspot, 2],
            )
            for stop in stops
            if stop.kind == kind
        ]
        measures = dict.fromkeys(("start", "end", "x", "y", "height"), pl.Float64)
        return pl.DataFrame(rows, schema={"hotspot": pl.Int64, **measures}, orient="row")

    def _signals(self, gaze: Floats) -> pl.DataFrame:
        visible = ((self._seen >= 0) & (self._seen <= np.array(self.size) - 1)).all(axis=1)
        pairs = {
            "hand_": np.where(visible[:, None], self._tips[:, :2] * PIXELS_PER_METRE, np.nan),
            "tip_": np.where(visible[:, None], self._seen, np.nan),
            "head_v": self._head,
            "gaze_": gaze[:, :2] * PIXELS_PER_METRE,
        }
        columns = {
            name + axis: values[:, number]
            for name, values in pairs.items()
            for number, axis in enumerate("xy")
        }
        return pl.DataFrame({"time": self._times, **columns})


def _check(steps: Sequence[int], skin: int, size: tuple[int, int], fps: int, hovers: int) -> None:
    if len(steps) == 0 or any(step not in range(HOTSPOTS) for step in steps):
        raise InputError(f"Give one or more steps, each a hotspot from 0 to {HOTSPOTS - 1}.")
    if skin not in range(len(hand.SKINS)):
        raise InputError(f"There is no skin {skin}. Choose from 0 to {len(hand.SKINS) - 1}.")
    if any(side < 32 or side % 2 for side in size):
        raise InputError(f"The size is {size}. Give an even width and height of 32 or more.")
    if fps < 1 or hovers < 0:
        raise InputError("Give an fps of 1 or more, and 0 or more hovers.")
