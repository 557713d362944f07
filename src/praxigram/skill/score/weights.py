"""How much each feature counts: prior directions, moved by the evidence."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.optimize import nnls
from scipy.special import expit

from praxigram.numerics.arrays import Floats, Ints
from praxigram.skill.groups import ratio
from praxigram.skill.measured import Feature
from praxigram.skill.score.design import centred, group_sums

# The directions are those of Chen, Nakamura and Kondo (arXiv:2003.03025, section 5), who rank
# duration first, then the head, then the gaze. The sizes, and the repeats, are our judgement.
_PRIOR = {
    "duration": -0.5,
    "head_variance": -0.35,
    "head_velocity": -0.35,
    "gaze_hotspot_distance": -0.3,
    "gaze_hotspot_variance": -0.3,
    "gaze_variance": -0.3,
    "repeat_share": -0.3,
}
# The odds that a feature follows skill at all, and the spread of its loading if it does.
_EXPECTED_ODDS, _EXPECTED_SPREAD = 9.0, 0.25
_OTHER_ODDS, _OTHER_SPREAD = 0.1, 0.4
_LEAST_LOADING, _LEAST_SHARE = 0.1, 0.3
_MOST_OF_A_KIND = 10
_RIDGE = 0.5


def prior_loadings(features: Sequence[Feature]) -> Floats:
    """The expected change of each standardised feature for one standard deviation of skill."""
    return np.array([0 if one.axis else _PRIOR.get(one.quantity, 0) for one in features], float)


def learn_loadings(
    runs: Floats, target: Floats, person: Ints, prior: Floats, *, within_people: bool
) -> Floats:
    """The posterior mean of each loading, under a spike at 0 and a normal slab around the prior.

    Parameters
    ----------
    runs, target
        Standardised features, shape (runs, features), and the centred standard, shape (runs,).
    """
    slope, variance = _slopes(runs, target, person, within_people)
    informed = ~np.isnan(variance)
    variance = np.where(informed, variance, 1)
    odds = np.where(prior != 0, _EXPECTED_ODDS, _OTHER_ODDS)
    slab = np.where(prior != 0, _EXPECTED_SPREAD, _OTHER_SPREAD) ** 2
    wide = slab + variance
    evidence = (slope**2 / variance - (slope - prior) ** 2 / wide - np.log(wide / variance)) / 2
    posterior = expit(np.log(odds) + evidence) * (slope * slab + prior * variance) / wide
    return np.where(informed, posterior, prior)


def _slopes(runs: Floats, target: Floats, person: Ints, within: bool) -> tuple[Floats, Floats]:
    """Each feature's slope on the scaled target, and its variance, which is NaN if unknown.

    The variance is the larger of the usual one and the one clustered by person, so that many runs
    by few people do not pass for much evidence.
    """
    known = ~np.isnan(runs + target[:, None])
    group = person if within else np.zeros_like(person)
    spread = np.sqrt(np.nansum(target**2) / max((~np.isnan(target)).sum(), 1))
    scaled = target / spread if spread > 1e-9 else np.zeros_like(target)
    x = np.nan_to_num(centred(np.where(known, scaled[:, None], np.nan), group))
    z = np.nan_to_num(centred(np.where(known, runs, np.nan), group))
    squares = (x**2).sum(axis=0)
    squares[squares < 1e-9] = 0
    slope = ratio((x * z).sum(axis=0), squares, 0)
    residuals = z - slope * x
    size = int(person.max()) + 1
    people = (group_sums(known.astype(np.float64), person, size) > 0).sum(axis=0)
    freedom = np.maximum(known.sum(axis=0) - (people if within else 1) - 1, 0)
    # Two imagined runs of ordinary spread keep a chance perfect fit from seeming certain.
    usual = ratio(((residuals**2).sum(axis=0) + 2) / (freedom + 2), squares)
    clustered = ratio((group_sums(x * residuals, person, size) ** 2).sum(axis=0), squares**2)
    return slope, np.maximum(usual, clustered * people / np.maximum(people - 1, 1))


def choose(loadings: Floats, features: Sequence[Feature]) -> Ints:
    """The features with the largest loadings, and only so many from any one set of channels."""
    sizes = np.abs(loadings)
    least = max(_LEAST_LOADING, _LEAST_SHARE * sizes.max(initial=0))
    taken: Counter[tuple[str, ...]] = Counter()
    chosen = []
    for column in np.argsort(-sizes.round(9), kind="stable"):
        kind = features[column].channels
        taken[kind] += 1
        if sizes[column] >= least and taken[kind] <= _MOST_OF_A_KIND:
            chosen.append(column)
    return np.array(chosen, dtype=np.int64)


def correlations(runs: Floats) -> Floats:
    """Correlations over the runs that each pair shares, made positive definite."""
    known, values = (~np.isnan(runs)).astype(np.float64), np.nan_to_num(runs)
    squares = (values**2).T @ known
    pairwise = ratio(values.T @ values, np.sqrt(squares * squares.T), 0)
    np.fill_diagonal(pairwise, 1)
    sizes, axes = np.linalg.eigh(pairwise)
    # Pairs measured on different runs can contradict each other, by about the lowest eigenvalue.
    floor = max(0.02, 2 / len(runs), -sizes[0])
    return np.asarray((axes * np.maximum(sizes, floor)) @ axes.T)


def weigh(loadings: Floats, correlation: Floats) -> Floats:
    """Ridge weights that keep the sign of each loading, so that near-duplicates share one vote."""
    signs = np.sign(loadings)
    ridged = correlation * np.outer(signs, signs) + _RIDGE * np.eye(len(signs))
    root = np.linalg.cholesky(ridged)
    sizes, _ = nnls(root.T, np.linalg.solve(root, np.abs(loadings)))
    return np.asarray(signs * sizes)
