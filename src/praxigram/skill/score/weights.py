"""What stands for skill, and the weights with which the features follow it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import polars as pl
import scipy
from scipy.special import expit

from praxigram.skill.groups import Groups, centred
from praxigram.skill.measured import Feature, Measured
from praxigram.skill.score.standardising import Design
from praxigram.stats.arrays import Bools, Floats, Ints, group_sums, ratio, without_rounding_error

# Trials teach nothing unless at least this share of runs is off their task's commonest trial.
_LEAST_VARIED = 0.2

# The directions for duration, head and gaze are those of Chen, Nakamura and Kondo
# (arXiv:2003.03025, section 5), who rank them in that order. The rest is our judgement.
_PRIOR = {
    "total_duration": -0.6,
    "head_variance": -0.35,
    "head_velocity": -0.35,
    "gaze_hotspot_distance": -0.3,
    "gaze_hotspot_variance": -0.3,
    "gaze_variance": -0.3,
    **dict.fromkeys(("hand_total_path", "left_path", "right_path"), -0.3),
}
# The odds that a feature follows skill at all, and the spread of its loading if it does.
_EXPECTED_ODDS, _EXPECTED_SPREAD = 9.0, 0.25
_OTHER_ODDS, _OTHER_SPREAD = 0.1, 0.4
_LEAST_LOADING, _LEAST_SHARE = 0.1, 0.3
_MOST_OF_A_KIND = 10
_RIDGE = 0.5
# The standard errors by which a feature must go with pace, apart from practice. It was settled
# on simulated studies with seeds below 100.
_TIED_TO_PACE = 1.8
# Less noisy than total duration, the best first: a pause holds none of the work's own time.
_PACES = ("duration_before", "duration")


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


def criterion(standard: Standard, task: Ints, known: Bools) -> Floats:
    """How far these runs' standard is from their task's, in ranks. NaN for the rest."""
    values = task_ranks(np.where(known, standard.values, np.nan), task)
    # Most is learned in the first trials.
    return centred(np.log(values + 0.1) if standard.name == "trial" else values, task)


def learn_weights(design: Design, standard: Standard, train: Bools) -> Floats:
    """The weight of every feature, for a sum with a variance of 1, or all 0 if none has any."""
    runs, person = design.runs[train], design.person[train]
    target = criterion(standard, design.task, train)[train]
    group = person if standard.within_people else np.zeros_like(person)
    slopes = regress(runs, centred(target, group), person, group)
    loadings = learn_loadings(slopes, prior_loadings(design.features))
    loadings *= ~np.isnan(runs).all(axis=0)
    if standard.name == "trial":
        loadings *= _tied_to_pace(design, standard, train, loadings)
    weights, columns = np.zeros(len(loadings)), choose(loadings, design.features)
    if len(columns):
        correlation = correlations(runs[:, columns])
        found = weigh(loadings[columns], correlation)
        weights[columns] = found / np.sqrt(found @ correlation @ found)
    return weights


def _tied_to_pace(design: Design, standard: Standard, train: Bools, loadings: Floats) -> Bools:
    """The features that a trial may vouch for: duration, and signals that go with pace.

    Tiredness and a slipping sensor follow the trial too. A sign of skill is also better in the
    runs that are quicker than usual for their operator and their trial. Counts and times of steps
    are so by arithmetic, and prove nothing by it.
    """
    person = design.person[train]
    occasion = Groups(design.task[train], np.nan_to_num(standard.values[train])).codes
    left = centred(centred(design.runs[train], person), occasion)
    varying = {
        one.name: at for at, one in enumerate(design.features) if not np.isnan(left[:, at]).all()
    }
    pace = next((varying[name] for name in _PACES if name in varying), 0)
    slopes = regress(left, -left[:, pace], person, person)
    error = np.sqrt(np.maximum(slopes.variance, slopes.clustered))
    tied = slopes.value * np.sign(loadings) > _TIED_TO_PACE * error
    tied &= [not {"time", "steps"} & set(one.channels) for one in design.features]
    tied[0] = loadings[0] < 0
    return np.asarray(tied)


class Slopes(NamedTuple):
    """Each feature's slope on the scaled criterion.

    Attributes
    ----------
    variance, clustered
        Of the slope, for independent runs, and with each person as one observation. NaN if unknown.
    """

    value: Floats
    variance: Floats
    clustered: Floats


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


def regress(runs: Floats, target: Floats, person: Ints, group: Ints) -> Slopes:
    """Regress features, (runs, features), on a centred target, (runs,), within groups."""
    known = ~np.isnan(runs + target[:, None])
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
    groups = (group_sums(known * 1.0, group) > 0).sum(axis=0)
    df = np.maximum(known.sum(axis=0) - groups - 1, 0)
    # Two imagined runs of ordinary spread keep a chance perfect fit from seeming certain.
    usual = ratio(((residuals**2).sum(axis=0) + 2) / (df + 2), squares)
    clustered = ratio((group_sums(x * residuals, person, size) ** 2).sum(axis=0), squares**2)
    return Slopes(slope, usual, clustered * people / np.maximum(people - 1, 1))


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
    sizes, _ = scipy.optimize.nnls(root.T, np.linalg.solve(root, np.abs(loadings)))
    return np.asarray(signs * sizes)
