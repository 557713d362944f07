"""Whether one group would do as well as a mixture, once it is allowed an awkward shape.

A mixture beats one normal distribution on any skewed or bounded data. So it must beat three
rivals, each with one peak. The margins are log Bayes factors, approximated by ICL.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy

from praxigram.numerics.mixture.fitting import Fit
from praxigram.numerics.mixture.search import DECISIVE, refine
from praxigram.numerics.mixture.space import Cloud, Table, Transform
from praxigram.numerics.scaling import central_range
from praxigram.stats.arrays import Floats

_ICA_ROUNDS = 30
# Times the logarithm of the runs, for each step of a one-peaked density. On simulated cohorts of 30
# to 150 runs, BIC's half let bounded data pass for groups, and a quarter missed many groups that
# differ in only one column.
_STEP_PENALTY = 1 / 3


class Margins(NamedTuple):
    """By how many nats a mixture beats each kind of single group.

    Attributes
    ----------
    elliptical
        One normal or Student group, after the logarithms of skewed columns.
    sources
        One group that is a linear mix of independent, skewed sources.
    copula
        One group with an elliptical copula, whose columns have any shapes with one peak.
    """

    elliptical: float
    sources: float
    copula: float

    @property
    def decisive(self) -> bool:
        """Whether the evidence for several groups is very strong against every rival."""
        return min(self) >= DECISIVE


def margins(table: Table, one: Fit, fits: Sequence[Fit]) -> Margins:
    """Set the first of `fits` against single groups, of which `one` is the elliptical one.

    The others, which are coarser, also get their chance on the normal scores.
    """
    plain = table.cloud()
    # Cells are drawn from the intervals that they stand for, so that no two are tied. The draws are
    # a way to integrate, and the verdict must not depend on the user's seed.
    rng = np.random.default_rng(0)
    points = _dequantised(plain, rng)
    by_sources = _of_sources(points, table.weights) + plain.offset

    offset = 0.0
    if plain.transform.axes is not None:
        points = table.points + table.widths * (rng.random(table.points.shape) - 0.5)
    elif np.isnan(table.points).any():
        # Its gaps are filled along the curves of skewed columns.
        points, offset = _dequantised(fits[0].cloud, rng), fits[0].cloud.offset
    columns, log_jacobians = zip(*map(normal_scores, points.T), strict=True)
    scores = _exact(Table(np.column_stack(columns), table.weights))
    single = refine(scores, one.memberships[None]).icl
    copula = fits[0].icl - (single + offset + table.weights.mean() * sum(log_jacobians))
    # The rival's free margins can outweigh groups that show only in how the columns go together.
    # On the normal scores, the mixture has those margins too.
    for fit in fits:
        if copula < DECISIVE:
            copula = max(copula, refine(scores, fit.memberships[None]).icl - single)
    return Margins(fits[0].icl - one.icl, fits[0].icl - by_sources, float(copula))


def _dequantised(cloud: Cloud, rng: np.random.Generator) -> Floats:
    return cloud.points + np.sqrt(12 * cloud.noise) * (rng.random(cloud.points.shape) - 0.5)


def normal_scores(values: Floats) -> tuple[Floats, float]:
    """Distinct values through the distribution function of their likeliest one-peaked density.

    A sample with one peak becomes normal, whatever its skew and tails, while a valley stays a
    valley. The density is Grenander's: the spacings between sorted values only shrink towards the
    densest quarter, and then only grow. NaN stays NaN.

    Also gives the log Jacobian, less a penalty for each step in the density.
    """
    from scipy.optimize import isotonic_regression  # Slow to import.

    ordered = np.sort(values[~np.isnan(values)])
    if (n := len(ordered)) < 2:
        return values * 0, 0.0
    steps, width = np.diff(ordered), max(1, n // 4)
    peak = int((ordered[width:] - ordered[:-width]).argmin()) + width // 2
    falling = isotonic_regression(steps[:peak], increasing=False).x if peak else steps[:0]
    steps = np.concatenate([falling, isotonic_regression(steps[peak:]).x]).clip(1e-300)
    quantiles = np.cumsum(np.concatenate([ordered[:1], steps]))
    scores = scipy.special.ndtri(np.interp(values, quantiles, (np.arange(n) + 0.5) / n))
    log_normal = -(np.nansum(scores**2) + n * math.log(2 * math.pi)) / 2
    penalty = len(np.unique(steps)) * _STEP_PENALTY * math.log(n)
    return scores, float(-n * np.log(n * steps).mean() - log_normal - penalty)


def _of_sources(points: Floats, weights: Floats) -> float:
    """The ICL of one group in the independent components, by FastICA on skewness."""
    (n, d), total = points.shape, weights.sum()
    white, lengths, _ = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    if n <= 2 * d or lengths[-1] < 1e-9 * lengths[0]:
        return -math.inf
    white *= math.sqrt(n)
    turn = np.linalg.eigh((white * (white**2).sum(axis=1, keepdims=True)).T @ white)[1]
    for _ in range(_ICA_ROUNDS):
        # A little of the last step holds still the directions that have no skew.
        left, _, right = np.linalg.svd(white.T @ (white @ turn) ** 2 / n + 0.1 * turn)
        turn = left @ right
    scaling = central_range(white @ turn)
    sources = Table(scaling.apply(white @ turn), weights)
    fit = refine(_exact(sources, sources.unskewing()), np.ones((1, 1, n)))
    log_jacobian = -total * np.log(lengths / math.sqrt(n) * scaling.span).sum()
    return float(fit.icl + log_jacobian - d * (d - 1) * math.log(total) / 2)


def _exact(table: Table, transform: Transform | None = None) -> Cloud:
    table.widths = np.zeros(table.points.shape)
    return table.cloud(transform)
