"""The figures of each operator on its own."""

import math

import numpy as np
import polars as pl
from polars import col

from praxigram.competency.scoring.normalise import linear_score
from praxigram.competency.scoring.samples import (
    Behaviours,
    Draws,
    Samples,
    frame,
    members_of,
    strata_of,
    triples,
)
from praxigram.numerics import bootstrap
from praxigram.numerics.arrays import Floats

_THRESHOLDS = 50
_CHECKPOINTS = 30
_WEAK_TASKS = 3
# A band is only drawn, and costs one interval for each of its points.
_BAND_RESAMPLES = 2000
_ENDS: dict[str, type] = {"low": float, "high": float}


def competencies(clipped: Samples, behaviours: Behaviours, draws: Draws) -> pl.DataFrame:
    """For each operator and behaviour, the mean of the means of the tasks that it ran."""
    rows = []
    for operator, scores in clipped.items():
        members = members_of(behaviours, list(scores))
        found = bootstrap.task_averages(strata_of(scores, scores), members, **draws)
        for code, triple, ran in zip(behaviours, triples(found), members.sum(axis=1), strict=True):
            rows.append((operator, code, *triple, int(ran), len(behaviours[code])))
    table = frame(rows, operator=str, behaviour=str, score=float, **_ENDS, tasks_run=int, tasks=int)
    return table.with_columns(col("score", "low", "high").clip(0, 1))


def aggregates(normalised: Samples, draws: Draws) -> pl.DataFrame:
    """Each operator's IQM, mean, median and optimality gap."""
    rows = [
        (operator, statistic, *triple, len(scores))
        for operator, scores in normalised.items()
        for statistic, triple in zip(
            bootstrap.AGGREGATES,
            triples(bootstrap.aggregates(strata_of(scores, scores), **draws)),
            strict=True,
        )
    ]
    return frame(rows, operator=str, statistic=str, value=float, **_ENDS, tasks=int)


def profiles(normalised: Samples, draws: Draws) -> pl.DataFrame:
    """The share of each operator's runs above each of some round thresholds."""
    levels = _thresholds(np.concatenate([s for own in normalised.values() for s in own.values()]))
    rows = []
    for operator, scores in normalised.items():
        found = bootstrap.performance_profile(strata_of(scores, scores), levels, **_fewer(draws))
        rows += [(operator, at, *t) for at, t in zip(levels.tolist(), triples(found), strict=True)]
    return frame(rows, operator=str, threshold=float, share=float, **_ENDS)


def curves(steps: pl.DataFrame | None, runs: pl.DataFrame, draws: Draws) -> pl.DataFrame:
    """Each operator's IQM as its runs go on. A run that has ended keeps its last score.

    Open-ended tasks stay out: their score starts at the target and falls.
    """
    rows = []
    if steps is not None:
        finite = runs.filter(col("kind") == "finite").drop("score").with_row_index("row")
        steps = steps.select("run", "operator", "timestep", "score", logged_as="task")
        steps = steps.drop_nulls("score").join(finite, on=["run", "operator", "logged_as"])
        steps = steps.with_columns(score=linear_score()).sort("operator", "task", "row", "timestep")
        for own in steps.partition_by("operator"):
            rows += _curve(own, draws)
    return frame(rows, operator=str, timestep=float, iqm=float, **_ENDS)


def task_scores(runs: pl.DataFrame) -> pl.DataFrame:
    """For each operator and task, the number of runs and their means."""
    means = col("score", "baseline", "target", "normalised", "clipped").sort().mean()
    cells = runs.group_by("operator", "task", "kind").agg(pl.len().alias("runs"), means)
    return cells.sort("operator", "task")


def weakest(competency: pl.DataFrame, tasks: pl.DataFrame, behaviours: Behaviours) -> pl.DataFrame:
    """Each operator's lowest competency, and its worst tasks there. Ties go to the first."""
    lowest = (
        competency.drop_nulls("score")
        .group_by("operator", maintain_order=True)
        .agg(col("behaviour", "score").get(col("score").arg_min()))
    )
    pairs = [(code, task) for code, own in behaviours.items() for task in own]
    behind = lowest.join(frame(pairs, behaviour=str, task=str), on="behaviour").join(
        tasks.select("operator", "task", "clipped"), on=["operator", "task"]
    )
    worst = (
        behind.filter(col("clipped") <= col("score") + 1e-12)
        .sort("clipped", "task")
        .group_by("operator")
        .agg(tasks=pl.struct("task", "clipped").head(_WEAK_TASKS))
    )
    return lowest.join(worst, on="operator", maintain_order="left")


def _curve(steps: pl.DataFrame, draws: Draws) -> list[tuple[str | float, ...]]:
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
    found = triples(bootstrap.curve_iqm(values, sizes, **_fewer(draws)))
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
