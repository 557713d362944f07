"""How much each feature counts: prior directions, moved by the trial or the grade."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import polars as pl
from scipy.optimize import nnls
from scipy.special import expit

from praxigram.skill.groups import centred, clustered_p, ratio
from praxigram.skill.measured import Feature, Measured
from praxigram.skill.score.standardising import Design
from praxigram.stats.arrays import Bools, Floats, Ints, group_sums, without_rounding_error
from praxigram.stats.inference import adjust

# Trials teach nothing unless at least this share of runs is off their task's commonest trial.
_LEAST_VARIED = 0.2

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


@dataclass(frozen=True)
class Standard:
    """What stands for skill.

    Attributes
    ----------
    values
        For each run, or NaN.
    within_people
        Whether a run is compared only with the same person's. A later trial means more skill
        than one's own earlier trial, but not than someone else's.
    """

    name: Literal["grade", "trial"]
    values: Floats
    within_people: bool


def standard_of(measured: Measured, design: Design) -> Standard | None:
    """The grade, or else the trial, if it varies within tasks."""
    names: tuple[Literal["grade", "trial"], ...] = ("grade", "trial")
    for name in names:
        values = measured.runs[name].cast(pl.Float64).to_numpy()
        varied = _varied_share(values, design.task)
        if name == "grade" and varied > 0:
            return Standard(name, values, within_people=False)
        if name == "trial" and varied >= _LEAST_VARIED:
            ranks = centred(task_ranks(values, design.task), design.task)
            within = np.nansum(centred(ranks, design.person) ** 2) >= np.nansum(ranks**2) / 2
            return Standard(name, values, bool(within))
    return None


def _varied_share(values: Floats, task: Ints) -> float:
    known = pl.DataFrame({"task": task, "value": values}).drop_nans()
    commonest = known.group_by("task", "value").len().group_by("task").agg(pl.col("len").max())
    return 1 - float(commonest["len"].sum()) / len(known) if len(known) else 0


def task_ranks(values: Floats, task: Ints) -> Floats:
    """Ranks within each task, between 0 and 1."""
    values, value = without_rounding_error(values), pl.col("value").fill_nan(None)
    ranks = ((value.rank() - 0.5) / value.count()).over("task")
    return pl.DataFrame({"task": task, "value": values}).select(ranks).to_series().to_numpy()


def contrast(standard: Standard, design: Design, train: Bools) -> Floats:
    """How far each training run's standard is from those it is compared with. NaN for the rest."""
    values = task_ranks(np.where(train, standard.values, np.nan), design.task)
    if standard.name == "trial":
        # Most is learned in the first trials.
        values = np.log(values + 0.1)
    values = centred(values, design.task)
    return centred(values, design.person) if standard.within_people else values


class Slopes(NamedTuple):
    """Each feature's slope on the scaled criterion.

    Attributes
    ----------
    variance, clustered
        Of the slope, for independent runs, and with each person as one observation. NaN if unknown.
    people
        How many have the feature.
    """

    value: Floats
    variance: Floats
    clustered: Floats
    people: Ints

    @property
    def p(self) -> float:
        """Of the clearest slope, allowing for the number of features. 1 without two people."""
        p = clustered_p(self.value, self.variance, self.clustered, self.people)
        return float(np.fmin.reduce(adjust(p, control="fwer"), initial=1))


def prior_loadings(features: Sequence[Feature]) -> Floats:
    """The expected change of each standardised feature for one standard deviation of skill."""
    return np.array([0 if one.axis else _PRIOR.get(one.quantity, 0) for one in features], float)


def learn_loadings(slopes: Slopes, prior: Floats) -> Floats:
    """The posterior mean of each loading, under a spike at 0 and a normal slab around the prior.

    Of a slope's two variances the larger counts, so that many runs by few people do not pass for
    much evidence.
    """
    slope, variance = slopes.value, np.maximum(slopes.variance, slopes.clustered)
    informed = ~np.isnan(variance)
    variance = np.where(informed, variance, 1)
    odds = np.where(prior != 0, _EXPECTED_ODDS, _OTHER_ODDS)
    slab = np.where(prior != 0, _EXPECTED_SPREAD, _OTHER_SPREAD) ** 2
    wide = slab + variance
    evidence = (slope**2 / variance - (slope - prior) ** 2 / wide - np.log(wide / variance)) / 2
    posterior = expit(np.log(odds) + evidence) * (slope * slab + prior * variance) / wide
    return np.where(informed, posterior, prior)


def regress(runs: Floats, target: Floats, person: Ints, *, within: bool) -> Slopes:
    """Regress standardised features, (runs, features), on the centred criterion, (runs,)."""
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
    people = (group_sums(known * 1.0, person, size) > 0).sum(axis=0)
    df = np.maximum(known.sum(axis=0) - (people if within else 1) - 1, 0)
    # Two imagined runs of ordinary spread keep a chance perfect fit from seeming certain.
    usual = ratio(((residuals**2).sum(axis=0) + 2) / (df + 2), squares)
    clustered = ratio((group_sums(x * residuals, person, size) ** 2).sum(axis=0), squares**2)
    return Slopes(slope, usual, clustered * people / np.maximum(people - 1, 1), people)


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
