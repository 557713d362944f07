"""Principal components."""

from dataclasses import dataclass

import numpy as np

from praxigram.numerics.arrays import Floats


@dataclass(frozen=True)
class Components:
    """The principal axes of some points, the longest first.

    Attributes
    ----------
    axes
        (components, d), of unit length, each with its largest entry positive.
    variances
        (components,), with the divisor n - 1.
    """

    mean: Floats
    axes: Floats
    variances: Floats

    def project(self, points: Floats) -> Floats:
        """The coordinates of points (n, d) along the axes."""
        return (points - self.mean) @ self.axes.T


def principal_components(points: Floats) -> Components:
    """Find the min(n, d) principal axes of points (n, d).

    >>> principal_components(np.array([[0.0, 0], [3, 4], [6, 8]])).axes[0].round(3)
    array([0.6, 0.8])
    """
    mean = points.mean(axis=0)
    _, lengths, axes = np.linalg.svd(points - mean, full_matrices=False)
    signs = np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)])
    return Components(mean, axes * signs[:, None], lengths**2 / max(len(points) - 1, 1))
