"""Bases and extras to scale."""

import numpy as np
import polars as pl
from scipy.spatial import ConvexHull


def random_problem(seed):
    """Simulated columns that share a few factors. One problem in five has no noise at all."""
    rng = np.random.default_rng(seed)
    rows, width, extras = rng.choice([4, 10, 30, 200]), rng.integers(0, 12), rng.integers(1, 15)
    factors, columns = rng.integers(1, 8), width + extras
    values = rng.normal(size=(rows, factors)) @ rng.normal(size=(factors, columns))
    values += rng.normal(size=values.shape) * 10 ** rng.uniform(-4, 0.5, columns) * (seed % 5 > 0)
    return values[:, :width], values[:, width:] * 10 ** rng.uniform(-6, 6, extras)


def sheep_columns(path):
    """The real flock's outline (40 columns), and its speed, heading and distance from the dog."""
    shapes, extras = [], []
    for run in pl.read_csv(path).sort("run", "time", "id").partition_by("run"):
        sheep, dog = (
            run.filter(role=role).select("x", "y").to_numpy() @ [1, 1j] for role in ("sheep", "dog")
        )
        sheep = sheep.reshape(len(dog), -1)
        centre = sheep.mean(axis=1)
        away = (centre - dog)[2:]
        turn = np.abs(away) / away
        velocity = (centre[2:] - centre[:-2]) / 0.2 * turn
        shapes += map(_outline, (sheep - centre[:, None])[2:] * turn[:, None])
        extras.append(np.column_stack([np.abs(velocity), np.angle(velocity), np.abs(away)]))
    return np.array(shapes), np.vstack(extras)


def _outline(points):
    hull = points[ConvexHull(np.column_stack([points.real, points.imag])).vertices]
    hull = hull[np.argsort(np.angle(hull) % (2 * np.pi))]
    start = hull[-1] + (hull[0] - hull[-1]) * hull[-1].imag / (hull[-1] - hull[0]).imag
    ring = np.r_[start, hull, start]
    along = np.r_[0, np.abs(np.diff(ring)).cumsum()]
    return np.interp(np.arange(20) * along[-1] / 20, along, ring).view(float)
