"""The panel as a pinhole camera sees it, with the parallax of its relief."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from praxigram.numerics.arrays import Floats
from praxigram.simulation.video.panel import MARGIN, PIXELS_PER_METRE, Field, Image, Panel


class Lens(NamedTuple):
    """Focal lengths and principal point, in pixels."""

    fx: float
    fy: float
    cx: float
    cy: float


@dataclass(frozen=True)
class View:
    """A camera at one moment. `turn` takes its axes (right, down, ahead) to the panel's."""

    lens: Lens
    size: tuple[int, int]
    position: Floats
    turn: Floats

    def project(self, points: Floats) -> Floats:
        """Return x and y in the frame and depth in metres, (n, 3), of points in space."""
        x, y, z = ((points - self.position) @ self.turn).T
        fx, fy, cx, cy = self.lens
        return np.column_stack([fx * x / z + cx, fy * y / z + cy, z])

    def homography(self) -> Floats:
        """Return the map from the frame to the panel's face.

        It is scaled so that the third coordinate of its result is one over the depth.
        """
        fx, fy, cx, cy = self.lens
        rays = self.turn @ np.linalg.inv(np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]]))
        x, y, z = self.position
        onto_face = np.array([[1, 0, -x / z], [0, 1, -y / z], [0, 0, -1 / z]])
        return np.asarray(np.diag([PIXELS_PER_METRE, PIXELS_PER_METRE, 1]) @ onto_face @ rays)


def draw_panel(panel: Panel, view: View) -> tuple[Image, Field]:
    """Return the colour and depth of the panel and its bench."""
    width, height = view.size
    # Rays are followed at half size, as the relief is smoother than the paint.
    columns = np.arange(0.5, width, 2, dtype=np.float32)
    rows = np.arange(0.5, height, 2, dtype=np.float32)[:, None]
    x, y, w = (a * columns + (b * rows + c) for a, b, c in view.homography().astype(np.float32))
    foot_x, foot_y = (float(value) * PIXELS_PER_METRE for value in view.position[:2])
    out_x, out_y = x / w - foot_x, y / w - foot_y
    reach = np.ones_like(w)
    for weight in (1.0, 0.7, 0.5):
        x, y = out_x * reach + (foot_x + MARGIN), out_y * reach + (foot_y + MARGIN)
        relief = cv2.remap(panel.relief, x, y, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
        reach += weight * (1 + relief / float(view.position[2]) - reach)
    x = cv2.resize(out_x * reach + (foot_x + MARGIN), view.size)
    y = cv2.resize(out_y * reach + (foot_y + MARGIN), view.size)
    colour = cv2.remap(panel.paint, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    return np.asarray(colour), np.asarray(cv2.resize(reach / w, view.size))
