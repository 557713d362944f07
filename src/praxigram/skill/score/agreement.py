"""How well the score follows the trial or grade of people who had no part in fitting it."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from praxigram.skill.groups import FEWEST_PEOPLE, centred, correlation_interval
from praxigram.skill.score.standardising import Design
from praxigram.skill.score.weights import Standard, task_ranks
from praxigram.stats.arrays import Bools, Floats, Ints, group_sums, ratio
from praxigram.stats.inference import Estimate, jackknife
from praxigram.study import Finding, Priority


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


def left_out_correlations(columns: Floats, person: Ints) -> tuple[Floats, Bools]:
    """Correlate centred columns, first with everyone and then without each person in turn.

    Also gives who counts as a person: those with some value other than 0 in the first column.
    """
    products = (columns[:, :, None] * columns[:, None]).reshape(len(columns), -1)
    sums = group_sums(products, person).reshape(-1, columns.shape[1], columns.shape[1])
    compared = sums[:, 0, 0] > 1e-12
    totals = sums.sum(axis=0) - np.vstack([0 * sums[:1], sums[compared]])
    spreads = np.sqrt(np.abs(totals.diagonal(axis1=1, axis2=2)))
    return ratio(totals, spreads[:, :, None] * spreads[:, None], 0), compared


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
    matrices, compared = left_out_correlations(ranks, design.person)
    people, runs = int(compared.sum()), int((known & compared[design.person]).sum())
    if people < FEWEST_PEOPLE:
        return None
    df = max(runs - len(set(design.task[known])) - (people - 1) * standard.within_people, 1)

    def interval(estimates: Floats) -> Interval:
        ends = correlation_interval(estimates, np.array(people), np.array(float(df)))
        return Interval(float(estimates[0]), *map(float, ends))

    score, rival, gain = matrices[:, 0, 1], None, None
    if len(columns) > 2:
        # Where slower work is the better, duration is as strong a rival, read the other way round.
        sign = -1 if matrices[0, 0, 2] < 0 else 1
        time, between = sign * matrices[:, 0, 2], sign * matrices[0, 1, 2]
        rival, gain = interval(time), _ends(difference(score, time, between, df))
        if rival.low < 0:  # The direction is in doubt, and choosing it has flattered duration.
            other = _ends(difference(score, -time, -between, df))
            gain = gain._replace(high=max(gain.high, other.high))
    return Agreement(interval(score), rival, gain, people, runs, standard.within_people)


def allowing_for_fit(held_out: Agreement, apparent: Agreement) -> Agreement:
    """Widen the interval of the lead to hold that of the final fit on its own runs.

    Fits to fewer people may choose other blends than the final one, whose lead is in question.
    """
    if not held_out.gain or not apparent.gain:
        return held_out
    ours, theirs = held_out.gain, apparent.gain
    gain = Interval(ours.value, min(ours.low, theirs.low), max(ours.high, theirs.high))
    return replace(held_out, gain=gain)


def difference(first: Floats, second: Floats, between: float, df: int) -> Estimate:
    """Of two correlations with one variable, from their jackknife replicates.

    The error is at least that of independent runs (Pearson and Filon, 1898).
    """
    found = jackknife(first[0] - second[0], (first - second)[1:])
    a, b = (estimates[0] * df / (df + 1) for estimates in (first, second))
    rest = 1 - a**2 - b**2
    covariance = between * rest - a * b * (rest - between**2) / 2
    least = max((1 - a**2) ** 2 + (1 - b**2) ** 2 - 2 * covariance, 0) / df
    return Estimate.of(found.value, np.maximum(found.error, np.sqrt(least)), found.df)


def _ends(found: Estimate) -> Interval:
    return Interval(*map(float, found.columns().values()))


def agreement_finding(standard: Standard, agreement: Agreement | None, *, learned: bool) -> Finding:
    """How the score does on people left out and, if it is `learned`, how duration does."""
    if agreement is None:
        return Finding("skill.unchecked", priority=Priority.LIMIT)
    score, duration, gain = agreement.score, agreement.duration, agreement.gain
    verdict = None
    if gain is not None and learned:
        unclear = "unclear" if gain.value > 0 else "no_better"
        verdict = "better" if gain.low > 0 else "worse" if gain.high < 0 else unclear
    values = {"standard": standard.name, **score._asdict(), "clear": score.low > 0}
    values |= {"against": score.high < 0, "learned": learned}
    values |= {"duration": duration and duration.value, "versus_duration": verdict}
    return Finding("skill.agreement", values, priority=Priority.LIMIT)
