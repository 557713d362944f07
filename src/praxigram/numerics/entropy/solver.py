"""Share the variance among blocks of columns so that the eigen-entropy is greatest.

With shares w, the eigenvalues are those of G = sum_b w_b G_b, where G_b is block b's Gram matrix
with a trace of 1. The entropy H = -tr(G ln G) is concave in w, so the greatest marginal entropy
c_b = -tr(G_b ln G) bounds it from above, wherever it is measured.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from praxigram.numerics.arrays import Floats, Ints

TOLERANCE = 1e-9
MOST_ITERATIONS = 200

_LEAST_SHARE = 1e-12
_LEAST_EIGENVALUE = 1e-32
_ROUNDING = 1e-14
_RIDGE = 1e-8
_LONGEST_FALL = 0.99
_STEP_LENGTHS = (1.0, 0.5, 0.25, 0.1, 0.01)


@dataclass(frozen=True)
class Point:
    """Some shares, and the spectrum that they give.

    Attributes
    ----------
    shares, marginals
        (blocks,): w and c.
    logs
        (rank,): the logarithms of the eigenvalues.
    loadings
        (rank, columns): the unweighted columns along the eigenvectors.
    """

    shares: Floats
    marginals: Floats
    logs: Floats
    loadings: Floats

    @property
    def entropy(self) -> float:
        """H, in nats."""
        return max(0.0, float(self.shares @ self.marginals))

    @property
    def gap(self) -> float:
        """The most by which any other shares can beat these, in nats."""
        return max(0.0, float(self.marginals.max()) - self.entropy)


def best_shares(blocks: list[Floats]) -> tuple[Point, int]:
    """The best shares of blocks (rank, columns) of unit norm, and the iterations that it took.

    The multiplicative step w <- w exp(c) never loses entropy and is exact for uncorrelated blocks,
    but crawls where blocks overlap. After the first, it is taken only if a Newton step fails.
    """
    factor = np.hstack(blocks)
    sizes = np.array([block.shape[1] for block in blocks])
    point = _measure(factor, sizes, np.ones(len(blocks)))
    iterations = 0
    while point.gap > TOLERANCE and iterations < MOST_ITERATIONS:
        faster = _newton_step(factor, sizes, point) if iterations else None
        point = faster or _measure(factor, sizes, point.shares * np.exp(point.marginals))
        iterations += 1
    return point, iterations


def _measure(factor: Floats, sizes: Ints, weights: Floats) -> Point:
    shares = np.maximum(weights / weights.sum(), _LEAST_SHARE)
    shares /= shares.sum()
    # Singular values keep the digits of the tiny eigenvalues, on which the bound depends.
    axes, lengths, _ = np.linalg.svd(factor * np.sqrt(shares).repeat(sizes), full_matrices=False)
    logs = np.log(np.maximum(lengths**2, _LEAST_EIGENVALUE))
    loadings = axes.T @ factor
    return Point(shares, _by_block(-logs @ loadings**2, sizes), logs, loadings)


def _by_block(values: Floats, sizes: Ints) -> Floats:
    return np.add.reduceat(values, sizes.cumsum() - sizes)


def _newton_step(factor: Floats, sizes: Ints, point: Point) -> Point | None:
    """A step that loses no entropy, damped so that a falling share nears 0 and does not pass it."""
    roots = np.sqrt(point.shares)
    gains = point.marginals - point.entropy
    damping = np.maximum(-gains, 0) + _RIDGE  # the ridge splits a share evenly among duplicates
    system = _curvature(point, sizes) * np.outer(roots, roots) + np.diag(damping)
    step = roots * _bounded_step(system, roots * gains, -_LONGEST_FALL * roots)
    for length in _STEP_LENGTHS:
        trial = _measure(factor, sizes, point.shares + length * step)
        if trial.entropy >= point.entropy - _ROUNDING:
            return trial
    return None


def _bounded_step(system: Floats, slope: Floats, least: Floats) -> Floats:
    """Maximise slope x - x system x / 2 over x >= least, as non-negative least squares."""
    if ((free := np.linalg.solve(system, slope)) >= least).all():
        return np.asarray(free)  # As a rule no bound binds, which spares loading SciPy's solvers.
    lower = np.linalg.cholesky(system)
    target = scipy.linalg.solve_triangular(lower, slope - system @ least, lower=True)
    return least + scipy.optimize.nnls(lower.T, target, maxiter=100 * len(least))[0]


def _curvature(point: Point, sizes: Ints) -> Floats:
    """Minus the Hessian of H in the shares, by the Daleckii-Krein formula.

    Its kernel, the divided differences of the logarithm, is smooth and so of low rank. Summing
    over that rank costs the cube of the size where the plain formula costs its fourth power.
    """
    halves = np.maximum(np.abs(point.logs[:, None] - point.logs) / 2, _RIDGE)
    strengths, terms = np.linalg.eigh(halves / np.sinh(halves))
    kept = strengths > _RIDGE * strengths[-1]
    loadings = point.loadings * np.exp(-point.logs / 4)[:, None]
    columns = np.zeros((sizes.sum(), sizes.sum()))
    for strength, term in zip(strengths[kept], terms.T[kept], strict=True):
        columns += strength * ((loadings.T * term) @ loadings) ** 2
    return _by_block(_by_block(columns, sizes).T, sizes)
