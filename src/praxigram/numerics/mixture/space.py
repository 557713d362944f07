"""The space in which a mixture is fitted: skewed columns transformed, and many reduced to few."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from praxigram.numerics.mixture.density import STRAY, Mixture
from praxigram.numerics.pca import principal_components
from praxigram.stats.arrays import Bools, Floats, Ints

MOST_DIMENSIONS = 20
"""Wider tables are reduced to this many principal components. A fit costs their square."""

# The curvatures that are tried, for a column whose bulk spans 1. At 32, the logarithm starts 3% of
# that span below the least value. A closer start would let that one value decide the likelihood.
_CURVATURES = np.array([0, *(sign * 2.0**power for sign in (1, -1) for power in range(-1, 6))])
_TAIL = 0.025
# In spans of the bulk. The largest of 4,000 log-normal values lies about 5 from the median.
_WILD = 6
# A cube this much wider than the middle 95% of a normal column holds 99.4% of it.
_BOX_MARGIN = 1.4
_IMPUTATION_ROUNDS = 8
_PILE = 0.9  # A group holds one value if this share of its points do.


@dataclass(frozen=True)
class Transform:
    """A started logarithm of each column (Tukey, 1977), and then perhaps a projection.

    With u = x - start, a column becomes stretch × log(1 + curvature × u) / curvature. On the far
    side of its start it goes on as a straight line, so every new value has an image.

    Attributes
    ----------
    start, curvature, stretch
        (d,). The curvature is above 0 for a long upper tail, below 0 for a lower one, and 0 for a
        column that stays as it is.
    mean, axes
        (d,) and (components, d), or None.
    """

    start: Floats
    curvature: Floats
    stretch: Floats
    mean: Floats | None = None
    axes: Floats | None = None

    @classmethod
    def identity(cls, d: int) -> "Transform":
        """The transform that changes nothing."""
        return cls(np.zeros(d), np.zeros(d), np.ones(d))

    def only(self, kept: Bools) -> "Transform":
        """The logarithms of just these columns."""
        return Transform(self.start * kept, self.curvature * kept, np.where(kept, self.stretch, 1))

    def straighten(self, points: Floats) -> tuple[Floats, Floats]:
        """Points (n, d) after the logarithms, and the slope of those at each cell."""
        shifted = points - self.start
        growth = np.maximum(self.curvature * shifted, 0)
        logged = np.log1p(growth) / np.where(self.curvature, self.curvature, 1)
        return self.stretch * np.where(growth > 0, logged, shifted), self.stretch / (1 + growth)

    def apply(self, points: Floats) -> Floats:
        """Points in the space of the mixture. Only a projection fills their gaps."""
        straight = self.straighten(points)[0]
        if self.axes is None or self.mean is None:
            return straight
        gaps = np.isnan(straight)
        centred = np.where(gaps, 0, straight - self.mean)
        for _ in range(_IMPUTATION_ROUNDS * gaps.any()):
            centred = np.where(gaps, centred @ self.axes.T @ self.axes, centred)
        return np.asarray(centred @ self.axes.T)


class Table:
    """Points (n, d) with NaN for gaps, and the weight of each, which is 1 if it is independent."""

    def __init__(self, points: Floats, weights: Floats | None = None) -> None:
        self.points = points
        self.weights = np.ones(len(points)) if weights is None else weights

    @cached_property
    def widths(self) -> Floats:
        """The interval that each cell stands for: the step to which its column is rounded.

        No group is taken to be thinner, or every level of a rating would pass for one. A pile of
        equal values is as wide as it would be at the column's usual density, up to a quarter of
        the column's span, so that a ceiling does not pass for one either.
        """
        widths = np.zeros(self.points.shape)
        for column, span, width in zip(self.points.T, _bulk(self.points)[1], widths.T, strict=True):
            known = ~np.isnan(column)
            levels, level, counts = np.unique(
                column[known], return_inverse=True, return_counts=True
            )
            if len(levels) > 1:
                step = np.median(np.diff(levels))
                width[known] = np.clip(
                    step * counts / np.median(counts), step, max(step, span / 4)
                )[level]
        return widths

    def dithered(self, labels: Ints, rng: np.random.Generator) -> "Table | None":
        """If these groups are just adjacent levels of a column, the table without its rounding.

        Columns that are computed from a count, as a rate is, repeat its levels, and the `widths`
        cannot hide those. So each point is moved by up to half a step along their regression line.
        """
        for column in self.points.T:
            known = ~np.isnan(column) & (labels != STRAY)
            levels, level = np.unique(column[known], return_inverse=True)
            counts = np.zeros((labels.max() + 1, len(levels)))
            np.add.at(counts, (labels[known], level), 1)
            if len(levels) < 3 or (counts.max(axis=1) < _PILE * counts.sum(axis=1)).any():
                continue
            held = np.unique(counts.argmax(axis=1))
            if len(held) > 2 and (np.diff(held) == 1).all():
                centred = np.nan_to_num(self.points - np.nanmean(self.points, axis=0))
                along = np.nan_to_num(column - np.nanmean(column))
                shift = np.median(np.diff(levels)) * (rng.random(len(column)) - 0.5)
                slopes = along @ centred / (along @ along)
                moved = Table(self.points + np.outer(shift, slopes), self.weights)
                moved.widths = self.widths
                return moved
        return None

    def unskewing(self, labels: Ints | None = None) -> Transform:
        """The logarithm that makes each column most nearly normal, by likelihood and BIC.

        With `labels`, normal within those groups. A column keeps the span of its middle 95%.
        """
        median, span = _bulk(self.points)
        tame = np.where(np.abs(self.points - median) <= _WILD * span, self.points, np.nan)
        low, high = np.fmin.reduce(tame), np.fmax.reduce(tame)
        labels = np.zeros(len(tame), np.int64) if labels is None else labels
        members = (labels == np.unique(labels[labels != STRAY])[:, None]) * self.weights
        known = ~np.isnan(tame)
        sizes, weights = members @ known + 1e-9, members.sum(axis=0)
        runs, scores = sizes.sum(axis=0), []
        for curvature in _CURVATURES:
            tried = Transform(low if curvature > 0 else high, curvature / span, 1 / span)
            values, slopes = tried.straighten(np.where(known, tame, tried.start))
            squares = weights @ (values**2 + (self.widths * slopes * known) ** 2 / 12)
            variance = (squares - ((members @ values) ** 2 / sizes).sum(axis=0)) / runs
            likelihood = weights @ (np.log(slopes) * known) - runs / 2 * np.log(
                variance.clip(1e-12)
            )
            scores.append(likelihood - (curvature != 0) * np.log(runs.clip(2)) / 2)
        best = _CURVATURES[np.argmax(scores, axis=0)]
        found = Transform(np.nan_to_num(np.where(best > 0, low, high)), best / span, 1 + 0 * span)
        stretch = span / _bulk(found.straighten(self.points)[0])[1]
        return replace(found, stretch=stretch).only(best != 0)

    def cloud(self, transform: Transform | None = None, guide: Mixture | None = None) -> "Cloud":
        """The points in the space of `transform`, projected if they are wide, and with no gaps.

        `guide` is a mixture in that space, by which gaps are filled. By default one normal is.
        """
        transform = transform or Transform.identity(self.points.shape[1])
        points, slopes = transform.straighten(self.points)
        gaps = np.isnan(points)
        noise = np.where(gaps, 0, (self.widths * slopes) ** 2 / 12)
        by_point = np.where(gaps, 0, np.log(slopes)).sum(axis=1)
        median, span = _bulk(points)
        # A wild value is a stray wherever it is put, and its square would swamp the sums.
        reach = 10 * _WILD * span.max()
        points = np.clip(points, median - reach, median + reach)
        if points.shape[1] > MOST_DIMENSIONS:
            tame = np.clip(points, median - _WILD * span, median + _WILD * span)
            transform, rest = _projection(transform, np.where(gaps, median, tame))
            assert transform.axes is not None
            left_out = points.shape[1] - len(transform.axes)
            by_point -= left_out / 2 * math.log(rest + noise.mean() + 1e-12 * span.mean() ** 2)
            noise = noise @ (transform.axes**2).T
            points = np.clip(transform.apply(self.points), -reach, reach)
        elif gaps.any():
            points, unsure = (guide or _one_normal(points, noise, median, span)).impute(points)
            # With the entropy of the filled cells, the score is a variational bound.
            by_point += np.log(np.where(gaps, 2 * math.pi * math.e * unsure, 1)).sum(axis=1) / 2
            noise += unsure
        cost = np.count_nonzero(transform.curvature) * math.log(self.weights.sum()) / 2
        offset = float(self.weights @ by_point) - cost
        return Cloud(points, noise, self.weights, transform, offset, float(gaps.mean()))


@dataclass(frozen=True, eq=False)
class Cloud:
    """Points (n, d) without gaps, ready for fitting.

    Attributes
    ----------
    noise
        (n, d): the variance with which each cell is known.
    offset
        What to add to a log likelihood here to make it one of the table: the log Jacobian of the
        transform, less the penalty for its parameters. So clouds of one table can be compared.
    missing
        The share of the table's cells that were gaps.
    """

    points: Floats
    noise: Floats
    weights: Floats
    transform: Transform
    offset: float
    missing: float

    @cached_property
    def origin(self) -> Floats:
        """The median of each column."""
        return np.asarray(np.median(self.points, axis=0))

    @cached_property
    def side(self) -> float:
        """The `box_side` of the points."""
        return box_side(self.points)

    @cached_property
    def standard(self) -> Floats:
        """The points from `origin`, in units of `side`, in which the fitting is done."""
        return (self.points - self.origin) / self.side

    @cached_property
    def moments(self) -> Floats:
        """(n, terms): 1, each standard coordinate, and the expected product of each pair.

        Both steps of expectation-maximisation are then one matrix product for all fits at once.
        """
        rows, columns = np.triu_indices(self.points.shape[1])
        products = self.standard[:, rows] * self.standard[:, columns]
        products[:, rows == columns] += self.noise / self.side**2 + 1e-10
        return np.column_stack([np.ones(len(products)), self.standard, products])


def box_side(points: Floats) -> float:
    """The side of a cube as wide as the bulk of the points, over which strays are spread."""
    return _BOX_MARGIN * math.sqrt(np.mean(_bulk(points)[1] ** 2))


def _bulk(points: Floats) -> tuple[Floats, Floats]:
    """Each column's median, and the span of its middle 95%: or else its range, or else 1."""
    ordered, last = np.sort(points, axis=0), np.maximum((~np.isnan(points)).sum(axis=0) - 1, 0)
    tail = np.ceil(_TAIL * last).astype(np.int64)
    places = np.array([0 * last, tail, last // 2, last - tail, last])
    least, low, median, high, most = np.nan_to_num(np.take_along_axis(ordered, places, axis=0))
    return median, np.where(high > low, high - low, np.where(most > least, most - least, 1))


def _projection(transform: Transform, points: Floats) -> tuple[Transform, float]:
    """Add the principal axes of these points, and give the mean variance along the others."""
    found = principal_components(points)
    kept = min(MOST_DIMENSIONS, int((found.variances > 1e-12 * found.variances[0]).sum()) or 1)
    rest = found.variances[kept:].sum() / (points.shape[1] - kept)
    return replace(transform, mean=found.mean, axes=found.axes[:kept]), float(rest)


def _one_normal(points: Floats, noise: Floats, median: Floats, span: Floats) -> Mixture:
    """One normal distribution, fitted to points with gaps by expectation-maximisation."""
    points = np.clip(points, median - _WILD * span, median + _WILD * span)
    filled, unsure = np.where(np.isnan(points), median, points), np.zeros(points.shape)
    for _ in range(_IMPUTATION_ROUNDS):
        centred = filled - filled.mean(axis=0)
        # One more point of no correlation keeps the matrix invertible.
        scatter = centred.T @ centred + np.diag((noise + unsure).sum(axis=0) + (span / 4) ** 2)
        centre, covariance = filled.mean(axis=0)[None], scatter[None] / len(points)
        normal = Mixture(np.ones(1), centre, covariance, None, -1e9, np.zeros(1, np.int64))
        filled, unsure = normal.impute(points)
    return normal
