"""The figures of each operator on its own."""

import math
from collections.abc import Sequence

import numpy as np
import polars as pl
from polars import col

from praxigram.competency.outcomes import Outcomes, with_ties
from praxigram.competency.scoring.normalise import linear_score
from praxigram.competency.scoring.samples import (
    ENDS,
    Behaviours,
    Draws,
    Samples,
    bounds_of,
    frame,
    members_of,
    triples,
)
from praxigram.numerics import bootstrap
from praxigram.numerics.bootstrap import Strata, small_sample
from praxigram.stats.arrays import Floats, without_rounding_error
from praxigram.stats.inference import LEVEL, adjust

_THRESHOLDS = 50
_CHECKPOINTS = 30
_WEAK_TASKS = 3
# A band is only drawn, and costs one interval for each of its points.
_BAND_RESAMPLES = 2000


def competencies(clipped: Samples, behaviours: Behaviours, draws: Draws) -> pl.DataFrame:
    """For each operator and behaviour, the mean of the means of the tasks that it ran."""
    rows = []
    for operator, scores in clipped.tasks.items():
        members = members_of(behaviours, list(scores))
        found = triples(bootstrap.task_averages(clipped.strata(operator), members, draws))
        for code, triple, ran in zip(behaviours, found, members.sum(axis=1), strict=True):
            rows.append((operator, code, *triple, int(ran), len(behaviours[code])))
    table = frame(rows, operator=str, behaviour=str, score=float, **ENDS, tasks_run=int, tasks=int)
    return with_ties(table, "score", *ENDS).with_columns(col("score", *ENDS).clip(0, 1))


def aggregates(normalised: Samples, draws: Draws) -> pl.DataFrame:
    """Each operator's IQM, mean, median and optimality gap."""
    rows = []
    for operator, scores in normalised.tasks.items():
        found = triples(bootstrap.aggregates(normalised.strata(operator), draws))
        for statistic, triple in zip(bootstrap.AGGREGATES, found, strict=True):
            rows.append((operator, statistic, *triple, len(scores)))
    table = frame(rows, operator=str, statistic=str, value=float, **ENDS, tasks=int)
    least, most = normalised.bounds
    gap, figures = col("statistic") == "optimality_gap", col("value", *ENDS)
    within = pl.when(gap).then(figures.clip(0, 1 - least)).otherwise(figures.clip(least, most))
    return with_ties(table, "value", *ENDS).with_columns(within)


def profiles(normalised: Samples, operators: Sequence[str], draws: Draws) -> pl.DataFrame:
    """The share of each operator's runs above each of some round thresholds."""
    strata = {name: normalised.strata(name) for name in sorted(operators)}
    levels = _thresholds(np.concatenate([own.values for own in strata.values()]))
    rows = []
    for operator, own in strata.items():
        found = triples(bootstrap.performance_profile(own, levels, _fewer(draws)))
        rows += [(operator, at, *t) for at, t in zip(levels.tolist(), found, strict=True)]
    return frame(rows, operator=str, threshold=float, share=float, **ENDS)


def plain_profiles(runs: pl.DataFrame, operators: Sequence[str]) -> pl.DataFrame:
    """The same shares for scores from 0 to 1, without intervals."""
    levels = _thresholds(np.array([0.0, 1.0]))
    weighted = runs.select("operator", "clipped", weight=1 / pl.len().over("operator", "task"))
    each = weighted.sort("clipped", "weight").partition_by("operator", as_dict=True)
    rows = []
    for name in sorted(operators):
        below = np.append(0, each[name,]["weight"].to_numpy().cumsum())
        # Rounded as the thresholds are, so that a score at one is not above it.
        places = np.searchsorted(each[name,]["clipped"].to_numpy().round(10), levels, "right")
        shares = (1 - below[places] / below[-1]).tolist()
        rows += [(name, *pair, None, None) for pair in zip(levels.tolist(), shares, strict=True)]
    return frame(rows, operator=str, threshold=float, share=float, **ENDS)


def plain_middles(runs: pl.DataFrame, task_scores: pl.DataFrame) -> pl.DataFrame:
    """Each operator's IQM and median, without intervals."""
    score, cut = col("normalised"), pl.len() // 4
    iqms = runs.group_by("operator").agg(iqm=score.sort().slice(cut, pl.len() - 2 * cut).mean())
    medians = task_scores.group_by("operator").agg(median=score.median(), tasks=pl.len())
    both = iqms.join(medians, on="operator").cast({"tasks": pl.Int64})
    return both.unpivot(["iqm", "median"], index=["operator", "tasks"], variable_name="statistic")


def curves(outcomes: Outcomes, runs: pl.DataFrame, draws: Draws) -> pl.DataFrame:
    """Each operator's IQM as its runs go on. A run that has ended keeps its last score.

    Open-ended tasks stay out: their score starts at the target and falls.
    """
    if outcomes.curves is None:
        return frame([], operator=str, timestep=float, iqm=float, **ENDS)
    finite = runs.filter(col("kind") == "finite").drop("score").with_row_index("row")
    steps = outcomes.curves.select("run", "operator", "timestep", "score", logged_as="task")
    steps = steps.drop_nulls("score").join(finite, on=["run", "operator", "logged_as"])
    steps = steps.with_columns(score=linear_score()).sort("operator", "task", "row", "timestep")
    each = steps.partition_by("operator")
    rows = [row for own in each for row in _curve(own, outcomes.autocorrelation, draws)]
    table = frame(rows, operator=str, timestep=float, iqm=float, **ENDS)
    return table.with_columns(col(*ENDS).clip(*bounds_of(steps["score"])))


def task_scores(runs: pl.DataFrame) -> pl.DataFrame:
    """For each operator and task, the number of runs and their means."""
    means = col("score", "baseline", "target", "normalised", "clipped").sort().mean()
    cells = runs.group_by("operator", "task", "kind").agg(pl.len().alias("runs"), means)
    return with_ties(cells, "clipped").sort("operator", "task")


def level_with_lowest(
    competency: pl.DataFrame, clipped: Samples, behaviours: Behaviours
) -> pl.Series:
    """Whether each row's behaviour cannot be told from its operator's lowest.

    Behaviours share tasks, so each difference is a contrast of the tasks' means. An operator's
    largest p tests that one behaviour is weakest, and Holm's correction is over the operators.
    """
    p = np.zeros((competency.height // len(behaviours), len(behaviours)))
    scores = competency["score"].to_numpy().reshape(p.shape)
    for row, operator in enumerate(competency["operator"].unique(maintain_order=True)):
        if len(behaviours) > 1 and len(run := np.flatnonzero(~np.isnan(scores[row]))):
            weights = bootstrap.equal_weights(members_of(behaviours, list(clipped.tasks[operator])))
            lowest = np.nanargmin(scores[row])
            contrasts = small_sample.averages(
                clipped.strata(operator), weights[run] - weights[lowest]
            )
            p[row, run] = contrasts.estimate().p
            p[row, lowest] = 0
    largest = np.where(np.isfinite(scores).sum(axis=1) > 1, p.max(axis=1), np.nan)
    undecided = (adjust(largest, control="fwer") >= LEVEL).sum()
    return pl.Series(~(p * max(undecided, 1) < LEVEL).ravel())


def weakest(competency: pl.DataFrame, cells: pl.DataFrame) -> pl.DataFrame:
    """Each operator's lowest behaviour, its worst tasks there, and the behaviours level with it.

    Those are the rows in which `level` is true. `cells` has operator, behaviour, task and clipped.
    """
    at = col("score").arg_min()
    level = col("level") & (pl.int_range(pl.len()) != at)
    lowest = (
        competency.drop_nulls("score")
        .group_by("operator", maintain_order=True)
        .agg(col("behaviour", "score").get(at), level_with=col("behaviour").filter(level))
    )
    worst = (
        cells.join(lowest, on=["operator", "behaviour"], how="semi")
        .filter(col("clipped") <= col("clipped").mean().over("operator") + 1e-12)
        .sort("clipped", "task")
        .group_by("operator")
        .agg(tasks=pl.struct("task", "clipped").head(_WEAK_TASKS))
    )
    table = lowest.join(worst, on="operator", maintain_order="left")
    return table.select("operator", "behaviour", "score", "tasks", "level_with")


def _curve(
    steps: pl.DataFrame, autocorrelation: float, draws: Draws
) -> list[tuple[str | float, ...]]:
    runs = steps.group_by("row", "task", maintain_order=True).agg("timestep", "score")
    times = steps["timestep"].unique().sort().to_numpy()
    times = times[times >= runs["timestep"].list.first().to_numpy().max()]
    if len(times) < 2:
        return []
    times = times[np.unique(np.linspace(0, len(times) - 1, _CHECKPOINTS).round().astype(int))]
    values = np.array(
        [
            scores.to_numpy()[np.searchsorted(own.to_numpy(), times, "right") - 1]
            for own, scores in zip(runs["timestep"], runs["score"], strict=True)
        ]
    )
    sizes = runs["task"].unique_counts().to_numpy().astype(np.int64)
    strata = Strata(values[:, 0], sizes, autocorrelation)
    found = triples(bootstrap.curve_iqm(strata, without_rounding_error(values), _fewer(draws)))
    return [(steps["operator"][0], at, *t) for at, t in zip(times.tolist(), found, strict=True)]


def _thresholds(scores: Floats) -> Floats:
    """Round steps that cover 0 to 1, and all but the most extreme scores."""
    low, high = np.quantile(scores, [0.05, 0.9])
    low, high = min(low, 0), max(high, 1)
    least = (high - low) / _THRESHOLDS
    power = 10.0 ** math.floor(math.log10(least))
    step = next(size * power for size in (1, 2, 2.5, 5, 10) if size * power >= least)
    return np.round(step * np.arange(math.floor(low / step), math.ceil(high / step) + 1), 10)


def _fewer(draws: Draws) -> Draws:
    return {**draws, "resamples": min(draws["resamples"], _BAND_RESAMPLES)}
