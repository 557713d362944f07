"""Random data like some given data, but with no groups in it."""

from collections.abc import Callable

import numpy as np
import scipy

from praxigram.numerics.arrays import Floats, Ints
from praxigram.numerics.pca import principal_components

Draw = Callable[[np.random.Generator], Floats]


def single_peak(points: Floats, owners: Ints) -> Draw:
    """Keep each column's spread and skew and the rank correlations, but fill in every valley.

    The idea is that of Helgeson and Bair's unimodal null. `owners` (n,) numbers the operators
    from 0: runs of one operator resemble each other in the draws as much as in `points`.
    """
    n = len(points)
    ordered = np.sort(points, axis=0)
    levels = (np.arange(n) + 0.5) / n
    quantiles = [_without_valleys(column) for column in ordered.T]
    axes = _mixing(points, ordered)
    likeness = _likeness(points, owners)

    def draw(rng: np.random.Generator) -> Floats:
        shares = scipy.special.ndtr(_normal(rng, owners, len(axes), likeness) @ axes)
        columns = zip(shares.T, quantiles, strict=True)
        return np.column_stack([np.interp(share, levels, known) for share, known in columns])

    return draw


def even_box(points: Floats, owners: Ints) -> Draw:
    """Fill a box evenly, with the covariance of `points`, as the gap statistic does."""
    lengths = np.sqrt(12 * principal_components(points).variances)
    likeness = _likeness(points, owners)
    return lambda rng: scipy.special.ndtr(_normal(rng, owners, len(lengths), likeness)) * lengths


def _mixing(points: Floats, ordered: Floats) -> Floats:
    """The matrix that gives independent normal columns the rank correlations of `points`."""
    ranks = np.array(
        [
            np.searchsorted(known, column) + np.searchsorted(known, column, "right")
            for known, column in zip(ordered.T, points.T, strict=True)
        ]
    )
    ranks = ranks - ranks.mean(axis=1, keepdims=True)
    ranks /= np.maximum(np.linalg.norm(ranks, axis=1, keepdims=True), 1e-12)
    variances, axes = np.linalg.eigh(2 * np.sin(np.pi / 6 * (ranks @ ranks.T)))
    mixing = (axes * np.sqrt(variances.clip(0))).T
    return np.asarray(mixing / np.maximum(np.linalg.norm(mixing, axis=0), 1e-12))


def _without_valleys(ordered: Floats) -> Floats:
    """Sorted values whose spacings only shrink towards the densest quarter, and then only grow."""
    width = max(1, len(ordered) // 4)
    peak = int((ordered[width:] - ordered[:-width]).argmin()) + width // 2
    steps = np.diff(ordered)
    rising = scipy.optimize.isotonic_regression(steps[peak:]).x
    falling = (
        scipy.optimize.isotonic_regression(steps[:peak], increasing=False).x if peak else steps[:0]
    )
    return np.cumsum(np.concatenate([ordered[:1], falling, rising]))


def _likeness(points: Floats, owners: Ints) -> float:
    """The share of the variance that lies between operators rather than within them."""
    counts = np.bincount(owners)
    if not 1 < len(counts) < len(points):
        return 0.0
    means = np.column_stack([np.bincount(owners, column) for column in points.T]) / counts[:, None]
    within = np.square(points - means[owners]).sum() / (len(points) - len(counts))
    total = points.var(axis=0, ddof=1).sum()
    return float(np.clip(1 - within / total, 0, 1)) if total else 0.0


def _normal(rng: np.random.Generator, owners: Ints, columns: int, likeness: float) -> Floats:
    shared = rng.standard_normal((owners.max() + 1, columns))[owners]
    own = rng.standard_normal(shared.shape)
    return np.asarray(np.sqrt(likeness) * shared + np.sqrt(1 - likeness) * own)
