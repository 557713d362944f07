"""Operators compared in pairs, each pair on the tasks that both ran."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise

import polars as pl

from praxigram.competency.scoring import evidence
from praxigram.competency.scoring.samples import (
    Behaviours,
    Draws,
    Samples,
    frame,
    members_of,
    repeated,
    shared_tasks,
    strata_of,
    triples,
)
from praxigram.numerics import bootstrap
from praxigram.numerics.progress import stage

MOST_IN_ALL_PAIRS = 20
MOST_IN_PAIRS = 200

Pair = tuple[str, str]
_ENDS: dict[str, type] = {"low": float, "high": float}


def pairs_of(ranked: Sequence[str], samples: Samples) -> list[Pair]:
    """Every pair with a shared task. Among many: the best with each, and each with the next."""
    pairs = (
        list(combinations(ranked, 2))
        if len(ranked) <= MOST_IN_ALL_PAIRS
        else _thinned(ranked[:MOST_IN_PAIRS])
    )
    return [(one, other) for one, other in pairs if samples[one].keys() & samples[other].keys()]


def improvements(samples: Samples, pairs: Sequence[Pair], draws: Draws) -> pl.DataFrame:
    """The chance that a run of one operator beats a run of another, for both orders."""
    rows = []
    with stage("Comparing runs", len(pairs)) as advance:
        for one, other in pairs:
            tasks = shared_tasks(samples[one], samples[other])
            sides = strata_of(samples[one], tasks), strata_of(samples[other], tasks)
            found = bootstrap.probability_of_improvement(*sides, **draws)
            [(chance, low, high)] = triples(found, repeated(*sides))
            rows.append((one, other, chance, low, high, len(tasks)))
            rows.append((other, one, 1 - chance, 1 - high, 1 - low, len(tasks)))
            advance()
    table = frame(rows, operator=str, versus=str, probability=float, **_ENDS, tasks=int)
    return table.sort("operator", "versus")


def differences(
    normalised: Samples,
    clipped: Samples,
    behaviours: Behaviours,
    pairs: Sequence[Pair],
    draws: Draws,
) -> pl.DataFrame:
    """Each pair's difference in IQM and in each competency, and whether the data supports it."""
    rows = []
    with stage("Comparing competencies", len(pairs)) as advance:
        for pair in pairs:
            rows.append((*pair, "iqm", None, *_in_iqm(normalised, pair, draws)))
            found = _in_behaviours(clipped, pair, behaviours, draws)
            rows += [(*pair, "competency", *row) for row in found]
            advance()
    names: dict[str, type] = dict.fromkeys(("operator", "versus", "statistic", "behaviour"), str)
    table = frame(rows, **names, difference=float, **_ENDS, tasks=int, p=float)
    family = table["p"].count()
    if len(normalised) > MOST_IN_ALL_PAIRS:
        # The data chose these pairs, so the correction is for all that it could have chosen.
        family = math.comb(len(normalised), 2) * (1 + len(behaviours))
    return evidence.with_verdicts(table, family)


def _thinned(ranked: Sequence[str]) -> list[Pair]:
    return [(ranked[0], other) for other in ranked[1:]] + list(pairwise(ranked[1:]))


def _in_iqm(samples: Samples, pair: Pair, draws: Draws) -> tuple[float, ...]:
    first, second = (samples[name] for name in pair)
    tasks = shared_tasks(first, second)
    sides = strata_of(first, tasks), strata_of(second, tasks)
    found = list(triples(bootstrap.differences(*sides, "aggregates", **draws), repeated(*sides)))
    difference, low, high = found[bootstrap.AGGREGATES.index("iqm")]
    noises = (evidence.noise_of_iqm([side[task] for task in tasks]) for side in (first, second))
    return difference, low, high, len(tasks), evidence.p_value(difference, *noises)


def _in_behaviours(
    samples: Samples, pair: Pair, behaviours: Behaviours, draws: Draws
) -> Iterator[tuple[str | float, ...]]:
    first, second = (samples[name] for name in pair)
    tasks = shared_tasks(first, second)
    members = members_of(behaviours, tasks)
    sides = strata_of(first, tasks), strata_of(second, tasks)
    found = triples(
        bootstrap.differences(*sides, members, **draws), repeated(*sides, members=members)
    )
    for code, inside, (difference, low, high) in zip(behaviours, members, found, strict=True):
        if own := [task for task, member in zip(tasks, inside, strict=True) if member]:
            noises = (evidence.noise_of_average([side[t] for t in own]) for side in (first, second))
            yield code, difference, low, high, len(own), evidence.p_value(difference, *noises)
