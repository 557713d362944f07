"""How well the score follows the trial or grade of people who had no part in fitting it."""

import numpy as np
from scipy.special import stdtrit

from praxigram.numerics.arrays import Floats
from praxigram.numerics.parallel import parallel_map
from praxigram.skill.groups import ratio
from praxigram.skill.score.design import Design, centred, group_sums
from praxigram.skill.score.model import fit_score
from praxigram.skill.score.result import Agreement, Interval
from praxigram.skill.score.standard import Standard, task_ranks

FEWEST_PEOPLE = 3
_MOST_ALONE, _FOLDS = 10, 5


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
        return fit_score(design, standard, fold != number).skill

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
    products = np.hstack([ranks**2, ranks[:, :1] * ranks])
    sums = group_sums(products, design.person, int(design.person.max()) + 1)
    compared = sums[:, 0] > 1e-12
    if compared.sum() < FEWEST_PEOPLE:
        return None
    # The first row is of everyone, and each of the others lacks one person.
    totals = sums.sum(axis=0) - np.vstack([np.zeros(sums.shape[1]), sums[compared]])
    squares, crossed = np.hsplit(totals, 2)
    score, *rest = ratio(crossed, np.sqrt(np.abs(squares[:, :1] * squares)), 0).T[1:]
    # Where slower work is the better, duration is as strong a rival, read the other way round.
    rest = [-rival if rival[0] < 0 else rival for rival in rest]
    return Agreement(
        score=_correlation_interval(score),
        duration=_correlation_interval(rest[0]) if rest else None,
        gain=_interval(score - rest[0]) if rest else None,
        people=int(compared.sum()),
        runs=int((known & compared[design.person]).sum()),
        within_people=standard.within_people,
    )


def _correlation_interval(estimates: Floats) -> Interval:
    fisher = _interval(np.arctanh(estimates.clip(-1 + 1e-9, 1 - 1e-9)))
    return Interval(*(float(np.tanh(end)) for end in fisher))


def _interval(estimates: Floats) -> Interval:
    value, others = float(estimates[0]), estimates[1:]
    reach = float(stdtrit(len(others) - 1, 0.975) * np.sqrt((len(others) - 1) * others.var()))
    return Interval(value, value - reach, value + reach)
