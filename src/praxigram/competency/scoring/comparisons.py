"""Operators compared in pairs, each pair on the tasks that both ran."""

import math
from collections.abc import Sequence
from functools import cache
from itertools import combinations, compress, pairwise

import numpy as np
import polars as pl
from polars import col

from praxigram.competency.scoring.samples import (
    ENDS,
    Behaviours,
    Draws,
    Samples,
    frame,
    members_of,
    triples,
)
from praxigram.numerics import bootstrap
from praxigram.numerics.bootstrap import small_sample
from praxigram.numerics.progress import stage
from praxigram.stats.inference import LEVEL, adjust

MOST_IN_ALL_PAIRS = 20
MOST_IN_PAIRS = 200

Pair = tuple[str, str]


def candidate_pairs(ranked: Sequence[str]) -> list[Pair]:
    """Every pair. Among many: the best with each, and each with the next."""
    if len(ranked) <= MOST_IN_ALL_PAIRS:
        return list(combinations(ranked, 2))
    rest = ranked[1:MOST_IN_PAIRS]
    return [*((ranked[0], other) for other in rest), *pairwise(rest)]


def pairs_of(ranked: Sequence[str], samples: Samples) -> list[Pair]:
    """Those of the `candidate_pairs` that share a task."""
    pairs = candidate_pairs(ranked)
    return [(a, b) for a, b in pairs if not samples.tasks[a].keys().isdisjoint(samples.tasks[b])]


def improvements(samples: Samples, pairs: Sequence[Pair], draws: Draws) -> pl.DataFrame:
    """The chance that a run of one operator beats a run of another, for both orders."""
    rows, level = [], level_for(len(samples.tasks), len(pairs))
    with stage("Comparing runs", len(pairs)) as advance:
        for one, other in pairs:
            tasks = samples.shared_tasks(one, other)
            sides = samples.strata(one, tasks), samples.strata(other, tasks)
            found = bootstrap.probability_of_improvement(*sides, draws, level=level)
            [(chance, low, high)] = triples(found)
            rows.append((one, other, chance, low, high, len(tasks)))
            rows.append((other, one, 1 - chance, 1 - high, 1 - low, len(tasks)))
            advance()
    table = frame(rows, operator=str, versus=str, probability=float, **ENDS, tasks=int)
    return table.sort("operator", "versus")


def differences(
    normalised: Samples,
    clipped: Samples,
    behaviours: Behaviours,
    pairs: Sequence[Pair],
    draws: Draws,
) -> pl.DataFrame:
    """Each pair's difference in IQM and in each competency, and whether the data supports it.

    The interval and the p value come from one estimate. Percentile intervals change no p value.
    """

    @cache
    def moments(operator: str, tasks: tuple[str, ...]) -> list[small_sample.Moments]:
        scores = normalised.strata(operator, tasks)
        weights = bootstrap.equal_weights(members_of(behaviours, tasks))
        iqm = small_sample.iqms(scores, scores.values[:, None], draws)
        return [iqm, small_sample.averages(clipped.strata(operator, tasks), weights)]

    members_in = cache(lambda tasks: members_of(behaviours, tasks))
    rows, level = [], level_for(len(normalised.tasks), len(pairs))
    with stage("Comparing competencies", len(pairs)) as advance:
        for one, other in pairs:
            tasks = normalised.shared_tasks(one, other)
            members = members_in(tasks)
            kinds = (
                ("iqm", [None], [len(tasks)], normalised, None, np.ptp(normalised.bounds)),
                ("competency", behaviours, members.sum(axis=1).tolist(), clipped, members, 1),
            )
            for kind, own, rival in zip(
                kinds, moments(one, tasks), moments(other, tasks), strict=True
            ):
                statistic, codes, counts, samples, inside, widest = kind
                found = (own - rival).estimate()
                ends = (found.value + np.outer([-1, 1], found.margin(level))).clip(-widest, widest)
                if draws["interval"] == "percentile":
                    sides = samples.strata(one, tasks), samples.strata(other, tasks)
                    ends = bootstrap.percentile_differences(*sides, inside, draws)
                figures = zip(codes, found.value, *ends, counts, found.p, strict=True)
                rows += [(one, other, statistic, *row) for row in compress(figures, counts)]
            advance()
    names: dict[str, type] = dict.fromkeys(("operator", "versus", "statistic", "behaviour"), str)
    table = frame(rows, **names, difference=float, **ENDS, tasks=int, p=float)
    # Among many the data chose the pairs, so the correction is for all that it could have chosen.
    possible = math.comb(len(normalised.tasks), 2) * (1 + len(behaviours))
    return with_verdicts(table, possible if len(normalised.tasks) > MOST_IN_ALL_PAIRS else 0)


def with_verdicts(differences: pl.DataFrame, tests: int) -> pl.DataFrame:
    """Adjust the p of each difference, among at least so many `tests`, and judge it."""
    adjusted = adjust(differences["p"].to_numpy(), control="fwer", tests=tests)
    p = pl.Series(adjusted, nan_to_null=True)
    return differences.with_columns(p=p, supported=(p < LEVEL).fill_null(False), p_uncorrected="p")


def wins_of(differences: pl.DataFrame) -> pl.DataFrame:
    """Each `winner` of any of these differences, with its `losers`."""
    ahead = col("difference") > 0
    return differences.group_by(
        winner=pl.when(ahead).then("operator").otherwise("versus"), maintain_order=True
    ).agg(losers=pl.when(ahead).then("versus").otherwise("operator"))


def level_for(operators: int, pairs: int) -> float:
    """The level at which 95% of the listed intervals hold, though the scores chose their pairs.

    A leader among many is partly a lucky one. This is Benjamini and Yekutieli's (2005) rule for
    the false coverage rate.
    """
    return LEVEL * (pairs / math.comb(operators, 2) if operators > MOST_IN_ALL_PAIRS else 1)
