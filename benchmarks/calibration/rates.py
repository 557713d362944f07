"""Success rates, pass@k, pass^k and paired differences: `competency` on scores from 0 to 1.

Each task has a chance of success, drawn from a beta distribution about the design's rate. With
sampled tasks the truths are that distribution's moments, and with fixed ones those of the chances
drawn. Operators with equal rates are still good at different tasks, unless the tasks are fixed.
"""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from polars import col

from benchmarks.calibration.harness import Check, coverage, false_claim, power
from praxigram.competency import score_competency
from praxigram.stats import rates
from praxigram.stats.inference import LEVEL
from praxigram.study import Study

OPERATORS = 4


@dataclass(frozen=True)
class Design:
    """One kind of benchmark.

    Attributes
    ----------
    runs
        Of each operator on each task, or the fewest and the most.
    alike
        The correlation of two runs of one task.
    lead
        The share of its failures that the first operator turns into successes.
    partial
        Whether a run scores a fraction about its chance, and not 0 or 1.
    """

    tasks: int
    runs: int | tuple[int, int]
    rate: float
    reading: str = "sampled"
    alike: float = 0.5
    lead: float = 0.0
    categories: int = 1
    partial: bool = False

    def __str__(self):
        return ", ".join(f"{name} {value}" for name, value in vars(self).items())


def _beta(rng, mean, size, shape=None):
    return rng.beta(np.maximum(mean * size, 1e-9), np.maximum((1 - mean) * size, 1e-9), shape)


def simulate(design, rng, operators):
    """Each run's operator, task and score, and each operator's true rate and pass^2."""
    size, shape = 1 / design.alike - 1, (operators, design.tasks)
    chances = _beta(rng, design.rate, size, shape)
    # A task is equally hard for everyone half of the time.
    shared = (rng.random(design.tasks) < 0.5) | (design.reading == "fixed")
    chances = np.where(shared, chances[0], chances)
    lead = np.eye(operators)[0] * design.lead
    chances += lead[:, None] * (1 - chances)
    counts = rng.integers(np.min(design.runs), np.max(design.runs) + 1, shape)
    operator, task, _ = np.nonzero(np.arange(counts.max()) < counts[..., None])
    own = chances[operator, task]
    scores = _beta(rng, own, 4) if design.partial else rng.random(len(own)) < own
    if design.reading == "fixed":
        mean, square = chances.mean(axis=1), (chances**2).mean(axis=1)
    else:
        mean = design.rate + lead * (1 - design.rate)
        square = mean**2 + (1 - lead) ** 2 * design.alike * design.rate * (1 - design.rate)
    return operator, task, scores.astype(float), mean, square


def formulas(design, rng):
    """The intervals and the test alone, which are quick enough to run for many studies."""
    operator, task, scores, mean, square = simulate(design, rng, 2)
    cell, sampled = operator * design.tasks + task, design.reading == "sampled"
    runs = np.bincount(cell).astype(float)
    value = np.bincount(cell, scores) / runs
    with np.errstate(invalid="ignore"):
        variance = np.bincount(cell, (scores - value[cell]) ** 2) / (runs - 1) / runs
    rows = rates.TaskMeans(np.repeat([0, 1], design.tasks), value, variance, runs)
    found = rates.rates(rows, sampled=sampled)
    yield coverage(f"formula: rate, {design.reading}", found["low"], found["high"], mean)
    if runs.min() > 1 and not design.partial:
        twice = replace(rows, value=rates.all_of((value * runs).round(), runs, 2))
        found = rates.rates(twice, sampled=True)
        yield coverage(f"formula: pass^2, {design.reading}", found["low"], found["high"], square)
    value, variance, runs = (part.reshape(2, -1) for part in (value, variance, runs))
    gaps = value[0] - value[1], variance.sum(axis=0), 2 / (1 / runs).sum(axis=0)
    found = rates.paired(rates.TaskMeans(np.zeros(design.tasks, int), *gaps), sampled=sampled)
    truth = mean[0] - mean[1]
    yield coverage(f"formula: difference, {design.reading}", found["low"], found["high"], truth)
    yield (power if design.lead else false_claim)(
        f"formula: test, {design.reading}", found["p"] < LEVEL
    )


def rated(design, rng):
    """The intervals and verdicts of a whole benchmark, as `competency` gives them."""
    operator, task, scores, mean, square = simulate(design, rng, OPERATORS)
    table = {"operator": operator, "task": task, "category": task % design.categories}
    study = Study(scores=pl.DataFrame(table | {"score": scores}))
    result = score_competency(study, tasks=design.reading, resamples=10)

    main = result.standing.statistic
    truths = {main: mean} | (
        {} if design.partial else {"pass^2": square, "pass@2": 2 * mean - square}
    )
    for statistic, truth in truths.items():
        if (rows := result.aggregates.filter(statistic=statistic)).height:
            what = "rate" if statistic == main else statistic
            yield coverage(
                f"{what}, {design.reading}", rows["low"], rows["high"], truth[_who(rows)]
            )
    if design.categories > 1 and design.reading == "sampled":
        rows = result.competency
        yield coverage("category", rows["low"], rows["high"], mean[_who(rows)])

    rows = result.differences.filter(statistic=main)
    gaps = mean[_who(rows)] - mean[_who(rows, "versus")]
    yield coverage(f"difference, {design.reading}", rows["low"], rows["high"], gaps)
    involved = (col("operator") == "0") | (col("versus") == "0")
    ahead = (col("difference") > 0) == (col("operator") == "0")
    true = involved & ahead & (design.lead > 0)
    yield false_claim(
        f"beats, {design.reading}", result.differences.filter(~true)["supported"].any()
    )
    leads = result.standing.leads
    if not design.lead:
        yield false_claim(
            f"behind the rest, {design.reading}", (leads["p_corrected"] < LEVEL).any()
        )
    if design.lead:
        found = rows.filter(involved).select(col("supported") & true).to_series()
        yield power(f"beats, {design.reading}", found.to_numpy())


def clustered(design, rng):
    """Each of the design's tasks becomes a cluster of 1 to 15 variants with its chance."""
    size, shape = 1 / design.alike - 1, (2, design.tasks)
    cluster = np.repeat(np.arange(design.tasks), rng.integers(1, 16, design.tasks))
    chances = _beta(rng, design.rate, size, shape)
    chances[0] += design.lead * (1 - chances[0])
    scores = (rng.random((2, len(cluster))) < chances[:, cluster]).astype(float)
    lead, ones = design.lead * (1 - design.rate), np.ones(len(cluster))
    rows = rates.TaskMeans(0 * cluster, scores[1], np.nan * ones, ones, cluster)
    found = rates.rates(rows, sampled=True)
    yield coverage("formula: rate, clustered", found["low"], found["high"], design.rate)
    found = rates.paired(replace(rows, value=scores[0] - scores[1]), sampled=True)
    yield coverage("formula: difference, clustered", found["low"], found["high"], lead)
    yield (power if design.lead else false_claim)("formula: test, clustered", found["p"] < LEVEL)


def _who(rows, column="operator"):
    return rows[column].cast(int).to_numpy()


DESIGNS = [
    Design(100, 1, 0.01),
    Design(50, 4, 0.98),
    Design(30, 10, 0.05, alike=0.8),
    Design(8, 3, 0.5),
    Design(200, 1, 0.4, lead=0.3, categories=4),
    Design(50, (1, 5), 0.4, lead=0.4),
    Design(500, 2, 0.5, categories=5),
    Design(20, 2, 0.9, partial=True),
    Design(1, 40, 0.03, "fixed"),
    Design(20, 5, 0.97, "fixed"),
    Design(4, 3, 0.5, "fixed"),
    Design(50, 4, 0.5, "fixed", alike=0.2),
    Design(50, (1, 5), 0.4, "fixed", lead=0.4),
]

GRID = [
    Design(tasks, runs, rate, reading, lead=lead)
    for reading in ("sampled", "fixed")
    for tasks, runs in ((5, 2), (20, 1), (20, 5), (200, 1), (100, 4))
    for rate, lead in ((0.02, 0), (0.1, 0.05), (0.5, 0), (0.9, 0.8), (0.99, 0))
]

CLUSTERED = [
    Design(clusters, 1, rate, alike=alike, lead=lead)
    for clusters in (6, 20, 100)
    for rate, alike, lead in ((0.03, 0.3, 0), (0.5, 0.05, 0), (0.5, 0.6, 0), (0.7, 0.5, 0.5))
]

CHECKS = [
    Check(formulas, [*DESIGNS, *GRID], 5),
    Check(rated, DESIGNS, 0.5),
    Check(clustered, CLUSTERED, 5),
]
