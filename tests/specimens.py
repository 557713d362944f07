"""Simulated landmarks with a planted change of shape."""

import numpy as np
import polars as pl
from scipy.stats import special_ortho_group


def landmark_table(points, **columns):
    """A tidy table of shapes (n, landmarks, dimensions), with per-specimen columns."""
    count, marks, dimensions = points.shape
    return pl.DataFrame(
        {
            "specimen": np.repeat(np.arange(count), marks),
            "landmark": np.tile(np.arange(marks), count),
            **dict(zip("xyz", points.reshape(-1, dimensions).T, strict=False)),
            **{name: np.repeat(values, marks) for name, values in columns.items()},
        }
    )


def scattered(points, seed=0):
    """The same shapes in other places, sizes and rotations."""
    rng = np.random.default_rng(seed)
    count, _, dimensions = points.shape
    turns = special_ortho_group.rvs(dimensions, size=count, random_state=rng)
    sizes, places = rng.uniform(1, 9, (count, 1, 1)), rng.normal(0, 50, (count, 1, dimensions))
    return points @ turns * sizes + places


def growing(count=40, dimensions=2, seed=0):
    """Shapes of 7 landmarks, of which the first moves with age, and their ages."""
    rng = np.random.default_rng(seed)
    age = rng.uniform(10, 90, count)
    points = rng.normal(size=(7, dimensions)) + rng.normal(0, 0.02, (count, 7, dimensions))
    points[:, 0, 1] += age / 200
    return points, age
