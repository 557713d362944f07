"""A simulated control panel: its paint, its relief and its hotspots."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from praxigram.numerics.arrays import Floats
from praxigram.numerics.seeds import check_seed

Image = NDArray[np.uint8]
Field = NDArray[np.float32]

MAP_WIDTH, MAP_HEIGHT = 800, 600
PIXELS_PER_METRE = 1600.0
MARGIN = 320
"""Pixels of bench around the panel."""
HOTSPOTS = 6

_BENCH_HEIGHT = -0.02
_STEP_HEIGHT = 0.018
_STEP_ROWS = 105
_SYMBOLS = list("ABCDEFGHKLMNPRSTUVWXYZ0123456789")


@dataclass(frozen=True)
class Panel:
    """The panel on its bench, seen from straight above.

    Attributes
    ----------
    paint, relief
        Colour (blue, green, red) and height in metres over the panel's face, `MARGIN` pixels
        larger than the map on each side.
    hotspots
        (6, 3): x and y in pixels of the map, and height in metres.
    """

    paint: Image
    relief: Field
    hotspots: Floats


def panel_map(seed: int = 0) -> Image:
    """Return the map of a simulated panel: 800 x 600 pixels for 50 x 37.5 cm, in BGR."""
    return build_panel(seed).paint[MARGIN:-MARGIN, MARGIN:-MARGIN].copy()


def mottle(rng: np.random.Generator, width: int, height: int, grain: int) -> Field:
    """Return smooth noise of about unit spread, in blotches `grain` pixels across."""
    coarse = rng.standard_normal((height // grain + 2, width // grain + 2), dtype=np.float32)
    return np.asarray(cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC))


@lru_cache(maxsize=2)
def build_panel(seed: int) -> Panel:
    """Build the panel that a seed stands for."""
    check_seed(seed, name="The panel's seed")
    rng = np.random.default_rng(seed)
    face = np.full((MAP_HEIGHT, MAP_WIDTH, 3), (168, 164, 156), np.uint8)
    heights = np.zeros((MAP_HEIGHT, MAP_WIDTH), np.float32)
    face[:_STEP_ROWS] = (120, 104, 88)
    heights[:_STEP_ROWS] = np.linspace(1.5, 1, _STEP_ROWS)[:, None] * _STEP_HEIGHT
    _print_labels(face, rng)
    # A blank cover and two plates in the colours of skin, to mislead a colour model.
    face[505:590, 20:230] = (186, 184, 180)
    face[515:585, 590:770] = (120, 155, 205)
    face[265:325, 15:110] = (52, 72, 112)
    for x in range(80, MAP_WIDTH, 160):
        _add_knob(face, heights, rng, (x + int(rng.integers(-25, 26)), 52), 30, 0.04)
    hotspots = np.empty((HOTSPOTS, 3))
    for number in range(HOTSPOTS):
        dx, dy = rng.integers(-30, 31, 2)
        centre = (int(190 + 210 * (number % 3) + dx), int(215 + 180 * (number // 3) + dy))
        height = rng.uniform(0.003, 0.008)
        _add_knob(face, heights, rng, centre, int(rng.integers(22, 31)), height)
        hotspots[number] = (*centre, height)
    relief = np.pad(heights, MARGIN, constant_values=_BENCH_HEIGHT)
    # Bevelled edges let the search along each ray settle in a few steps.
    return Panel(_on_bench(face, rng), np.asarray(cv2.GaussianBlur(relief, (0, 0), 2.5)), hotspots)


def _colour(rng: np.random.Generator, low: int, high: int) -> list[int]:
    return [int(value) for value in rng.integers(low, high, 3)]


def _print_labels(face: Image, rng: np.random.Generator) -> None:
    for top in range(4, MAP_HEIGHT - 30, 42):
        for left in range(4, MAP_WIDTH - 60, 72):
            x, y = left + int(rng.integers(16)), top + int(rng.integers(14))
            kind = rng.random()
            ink = _colour(rng, 10, 70)
            if kind < 0.4:
                plate = _colour(rng, 190, 250)
                if kind < 0.2:
                    plate, ink = ink, plate
                cv2.rectangle(face, (x, y), (x + int(rng.integers(44, 62)), y + 26), plate, -1)
            if kind < 0.75:
                text = "".join(rng.choice(_SYMBOLS, 3))
                size = rng.uniform(0.5, 0.75)
                font = cv2.FONT_HERSHEY_SIMPLEX
                cv2.putText(face, text, (x + 3, y + 20), font, size, ink, 2, cv2.LINE_AA)
            elif kind < 0.87:
                corners = (rng.integers(0, 34, (4, 2)) + np.array([x, y])).astype(np.int32)
                cv2.fillPoly(face, [corners], _colour(rng, 0, 230), cv2.LINE_AA)


def _add_knob(
    face: Image,
    heights: Field,
    rng: np.random.Generator,
    centre: tuple[int, int],
    radius: int,
    height: float,
) -> None:
    cv2.circle(heights, centre, radius, (height,), -1)
    cv2.circle(face, centre, radius + 4, (35, 35, 38), -1, cv2.LINE_AA)
    cv2.circle(face, centre, radius - 2, _colour(rng, 40, 240), -1, cv2.LINE_AA)
    angle = rng.uniform(0, 2 * np.pi)
    end = (round(centre[0] + radius * np.cos(angle)), round(centre[1] + radius * np.sin(angle)))
    cv2.line(face, centre, end, (245, 245, 245), 3, cv2.LINE_AA)


def _on_bench(face: Image, rng: np.random.Generator) -> Image:
    width, height = MAP_WIDTH + 2 * MARGIN, MAP_HEIGHT + 2 * MARGIN
    paint = np.full((height, width, 3), (84, 92, 80), np.float32)
    paint[MARGIN:-MARGIN, MARGIN:-MARGIN] = face
    wear = 1 + 0.03 * mottle(rng, width, height, 40) + 0.02 * mottle(rng, width, height, 5)
    soft = cv2.GaussianBlur(paint * wear[..., None], (0, 0), 0.7)
    return np.asarray(np.clip(soft, 0, 255), np.uint8)
