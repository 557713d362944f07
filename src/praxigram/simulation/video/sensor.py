"""The flaws of a simulated RGB-D camera: uneven, changing light, noise and holes."""

import cv2
import numpy as np

from praxigram.simulation.video.panel import Field, Image, mottle

_SLACK = 96
"""Noise is drawn once, this many pixels too large, and cut at a new place for each frame."""
_COLOUR_NOISE = 2.5
_DEPTH_NOISE, _AT_DISTANCE = 0.0015, 0.55


class Sensor:
    """Spoils clean frames of one size."""

    def __init__(self, size: tuple[int, int], rng: np.random.Generator) -> None:
        self._size, self._rng = size, rng
        width, height = size[0] + _SLACK, size[1] + _SLACK
        self._speckle = rng.normal(0, _COLOUR_NOISE, (height, width, 3)).round().astype(np.int8)
        # Stereo depth errs in blotches as well as pixel by pixel, so averaging cannot remove it.
        ripple = mottle(rng, width, height, 1) + mottle(rng, width, height, 6)
        self._ripple = ripple * (_DEPTH_NOISE / _AT_DISTANCE**2 / float(ripple.std()))
        self._dropout = mottle(rng, width, height, 5)
        self._phases = rng.uniform(0, 2 * np.pi, 3)
        x, y = np.meshgrid(np.linspace(-1, 1, 16), np.linspace(-1, 1, 12))
        self._vignette, self._side = 1 - 0.08 * (x * x + y * y), x

    def _cut(self) -> tuple[slice, slice]:
        x, y = self._rng.integers(_SLACK, size=2)
        return slice(y, y + self._size[1]), slice(x, x + self._size[0])

    def colour(self, clean: Image, time: float) -> Image:
        """Add noise, and light that drifts in strength, direction and warmth."""
        level, side, warmth = np.sin(time * np.array([0.9, 0.5, 0.35]) + self._phases)
        gain = self._vignette * (0.95 + 0.14 * level + 0.08 * side * self._side)
        tinted = gain[..., None] * (1 + 0.04 * warmth * np.array([-1, 0, 1]))
        light = cv2.resize((tinted * 200).round().astype(np.uint8), self._size)
        lit = cv2.multiply(clean, light, scale=1 / 200)
        return np.asarray(cv2.add(lit, self._speckle[self._cut()], dtype=cv2.CV_8U))

    def depth(self, clean: Field) -> Field:
        """Add noise that grows with the square of distance, round to millimetres and make holes."""
        noisy = np.rint((clean + clean * clean * self._ripple[self._cut()]) * 1000) / 1000
        jump = cv2.morphologyEx(clean, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
        dropout = self._dropout[self._cut()]
        noisy[(dropout > 2.1) | ((jump > 0.008) & (dropout > -0.2))] = 0
        return np.asarray(noisy, np.float32)
