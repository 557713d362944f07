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
    repeated,
    strata_of,
    triples,
)
from praxigram.numerics import bootstrap
from praxigram.numerics.arrays import Bools, Floats
from praxigram.numerics.bootstrap import Strata

_THRESHOLDS = 50
_CHECKPOINTS = 30
_WEAK_TASKS = 3
_SAME_WHEN_ROUNDED = 0.005
# A band is only drawn, and costs one interval for each of its points.
_BAND_RESAMPLES = 2000
_ENDS: dict[str, type] = {"low": float, "high": float}


def competencies(clipped: Samples, behaviours: Behaviours, draws: Draws) -> pl.DataFrame:
    """For each operator and behaviour, the mean of the means of the tasks that it ran."""
    rows = []
    for operator, scores in clipped.items():
        members = members_of(behaviours, list(scores))
        strata = strata_of(scores, scores)
        sound = repeated(strata, members=members)
        found = triples(bootstrap.task_averages(strata, members, **_for(sound, draws)), sound)
        for code, triple, ran in zip(behaviours, found, members.sum(axis=1), strict=True):
            rows.append((operator, code, *triple, int(ran), len(behaviours[code])))
    table = frame(rows, operator=str, behaviour=str, score=float, **_ENDS, tasks_run=int, tasks=int)
    return table.with_columns(col("score", "low", "high").clip(0, 1))


def aggregates(normalised: Samples, draws: Draws) -> pl.DataFrame:
    """Each operator's IQM, mean, median and optimality gap."""
    rows = []
    for operator, scores in normalised.items():
        strata = strata_of(scores, scores)
        sound = repeated(strata)
        found = triples(bootstrap.aggregates(strata, **_for(sound, draws)), sound)
        for statistic, triple in zip(bootstrap.AGGREGATES, found, strict=True):
            rows.append((operator, statistic, *triple, len(scores)))
    return frame(rows, operator=str, statistic=str, value=float, **_ENDS, tasks=int)


def profiles(normalised: Samples, draws: Draws) -> pl.DataFrame:
    """The share of each operator's runs above each of some round thresholds."""
    levels = _thresholds(np.concatenate([s for own in normalised.values() for s in own.values()]))
    rows = []
    for operator, scores in normalised.items():
        strata = strata_of(scores, scores)
        shares = bootstrap.performance_profile(strata, levels, **_fewer(draws))
        found = triples(shares, repeated(strata))
        rows += [(operator, at, *t) for at, t in zip(levels.tolist(), found, strict=True)]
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


def weakest(competency: pl.DataFrame, cells: pl.DataFrame, *, by: pl.Expr) -> pl.DataFrame:
    """Each operator's lowest behaviour, its worst tasks there, and the behaviours level with it.

    Those lie within the two intervals' joint margin. `cells` has operator, behaviour, task and
    clipped.
    """
    at = by.arg_min()
    margin = ((col("high") - col("score")).get(at) ** 2 + (col("score") - col("low")) ** 2).sqrt()
    reach = pl.max_horizontal(margin, _SAME_WHEN_ROUNDED)
    level = (by <= by.min() + reach) & (pl.int_range(pl.len()) != at)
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
    sound = repeated(Strata(values[:, 0], sizes))
    found = triples(bootstrap.curve_iqm(values, sizes, **_fewer(draws)), sound)
    return [(steps["operator"][0], at, *t) for at, t in zip(times.tolist(), found, strict=True)]


def _thresholds(scores: Floats) -> Floats:
    """Round steps that cover 0 to 1, and all but the most extreme scores."""
    low, high = np.quantile(scores, [0.05, 0.9])
    low, high = min(low, 0), max(high, 1)
    least = (high - low) / _THRESHOLDS
    power = 10.0 ** math.floor(math.log10(least))
    step = next(size * power for size in (1, 2, 2.5, 5, 10) if size * power >= least)
    return np.round(step * np.arange(math.floor(low / step), math.ceil(high / step) + 1), 10)


def _for(sound: Bools, draws: Draws) -> Draws:
    """No resamples to speak of, where no interval will be given."""
    return draws if sound.any() else {**draws, "resamples": min(draws["resamples"], 1)}


def _fewer(draws: Draws) -> Draws:
    return {**draws, "resamples": min(draws["resamples"], _BAND_RESAMPLES)}
