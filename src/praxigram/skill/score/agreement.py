"""How well the score follows the trial or grade of people who had no part in fitting it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from praxigram.numerics.parallel import parallel_map
from praxigram.skill.groups import FEWEST_PEOPLE, centred, correlation_interval, ratio
from praxigram.skill.score.model import fit_score
from praxigram.skill.score.standardising import Design
from praxigram.skill.score.weights import Standard, task_ranks
from praxigram.stats.arrays import Floats, group_sums
from praxigram.stats.inference import Estimate, jackknife
from praxigram.study import Finding, Priority

_MOST_ALONE, _FOLDS = 10, 5


class Interval(NamedTuple):
    """An estimate and its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Agreement:
    """Rank correlations with the trial or grade, within tasks, on people left out of the fit.

    Attributes
    ----------
    duration, gain
        The correlation for shortness of the run alone, and the score's less that. None without
        times.
    within_people
        Whether runs were compared only with the same person's.
    """

    score: Interval
    duration: Interval | None
    gain: Interval | None
    people: int
    runs: int
    within_people: bool


def left_out_scores(
    design: Design, standard: Standard | None, *, seed: int, jobs: int | None
) -> Floats:
    """Score each person's runs by a fit to the others: one at a time, or a fifth if many."""
    people = int(design.person.max()) + 1
    if people < FEWEST_PEOPLE:
        return np.full(len(design.person), np.nan)
    folds = people if people <= _MOST_ALONE else _FOLDS
    fold = (np.random.default_rng(seed).permutation(people) % folds)[design.person]

    def without(number: int) -> Floats:
        return fit_score(design, standard, fold != number, tested=False).skill

    scores = np.array(list(parallel_map(without, range(folds), jobs=jobs)))
    return scores[fold, np.arange(len(fold))]


def agreement_of(
    left_out: Floats, duration: Floats, standard: Standard, design: Design
) -> Agreement | None:
    """Correlate ranks within tasks, with intervals by the jackknife over people.

    Gives None if fewer than three people have runs to compare.
    """
    columns = [standard.values, left_out]
    if not np.isnan(duration).all():
        columns.append(-duration)
    known = ~np.isnan(columns).any(axis=0)
    ranks = np.column_stack(
        [task_ranks(np.where(known, column, np.nan), design.task) - 0.5 for column in columns]
    )
    ranks = np.nan_to_num(centred(ranks, design.person) if standard.within_people else ranks)
    products = (ranks[:, :, None] * ranks[:, None]).reshape(len(ranks), -1)
    sums = group_sums(products, design.person).reshape(-1, len(columns), len(columns))
    compared = sums[:, 0, 0] > 1e-12
    people, runs = int(compared.sum()), int((known & compared[design.person]).sum())
    if people < FEWEST_PEOPLE:
        return None
    # The first matrix is of everyone, and each of the others lacks one person.
    totals = sums.sum(axis=0) - np.vstack([0 * sums[:1], sums[compared]])
    spreads = np.sqrt(np.abs(totals.diagonal(axis1=1, axis2=2)))
    matrices = ratio(totals, spreads[:, :, None] * spreads[:, None], 0)
    df = max(runs - len(set(design.task[known])) - (people - 1) * standard.within_people, 1)

    def interval(estimates: Floats) -> Interval:
        ends = correlation_interval(estimates, np.array(people), np.array(float(df)))
        return Interval(float(estimates[0]), *map(float, ends))

    score, rival, gain = matrices[:, 0, 1], None, None
    if len(columns) > 2:
        # Where slower work is the better, duration is as strong a rival, read the other way round.
        sign = -1 if matrices[0, 0, 2] < 0 else 1
        time, between = sign * matrices[:, 0, 2], sign * matrices[0, 1, 2]
        rival, gain = interval(time), _difference(score, time, between, df)
        if rival.low < 0:  # The direction is in doubt, and choosing it has flattered duration.
            gain = gain._replace(high=max(gain.high, _difference(score, -time, -between, df).high))
    return Agreement(interval(score), rival, gain, people, runs, standard.within_people)


def _difference(first: Floats, second: Floats, between: float, df: int) -> Interval:
    """Of two correlations with one variable, from their jackknife replicates.

    The error is at least that of independent runs (Pearson and Filon, 1898).
    """
    found = jackknife(first[0] - second[0], (first - second)[1:])
    a, b = (estimates[0] * df / (df + 1) for estimates in (first, second))
    rest = 1 - a**2 - b**2
    covariance = between * rest - a * b * (rest - between**2) / 2
    least = max((1 - a**2) ** 2 + (1 - b**2) ** 2 - 2 * covariance, 0) / df
    found = Estimate.of(found.value, np.maximum(found.error, np.sqrt(least)), found.df)
    return Interval(*map(float, found.columns().values()))


def agreement_finding(standard: Standard, agreement: Agreement | None) -> Finding:
    """How the score does on people left out, beside duration."""
    if agreement is None:
        return Finding("skill.unchecked", priority=Priority.LIMIT)
    score, duration, gain = agreement.score, agreement.duration, agreement.gain
    verdict = None
    if gain is not None:
        unclear = "unclear" if gain.value > 0 else "no_better"
        verdict = "better" if gain.low > 0 else "worse" if gain.high < 0 else unclear
    values = {"standard": standard.name, **score._asdict(), "clear": score.low > 0}
    values |= {"duration": duration and duration.value, "versus_duration": verdict}
    return Finding("skill.agreement", values, priority=Priority.LIMIT)
