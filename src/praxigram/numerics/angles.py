"""Turn angles into numbers that do not depend on where the circle was cut."""

import numpy as np

from praxigram.numerics.arrays import Floats

_ROUNDING = 1e-12


def circular_mean(angles: Floats) -> float:
    """The mean direction of angles (n,), in radians from -pi to pi.

    Angles that balance exactly have none. The first then stands in, since it turns with the rest.

    >>> round(circular_mean(np.array([0.3, 2 * np.pi - 0.1])), 6)
    0.1
    """
    mean = np.exp(1j * angles).mean()
    return float(np.angle(mean if abs(mean) > _ROUNDING else np.exp(1j * angles[0])))


def about(angles: Floats, mean: float | Floats) -> Floats:
    """The arc of the unit circle from `mean` to each angle: -pi to pi, anticlockwise positive.

    >>> about(np.array([0.3, 2 * np.pi - 0.1]), 0.1).round(6)
    array([ 0.2, -0.2])
    """
    arcs = angles - mean
    # Rounding must neither choose the side of an opposite angle nor make a steady one vary.
    arcs = arcs - 2 * np.pi * np.floor((arcs + np.pi + _ROUNDING) / (2 * np.pi))
    return np.where(np.abs(arcs) < _ROUNDING, 0.0, arcs)
