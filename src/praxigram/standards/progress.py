"""Each operator's progress towards a standard, in all their runs or in those of one task."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from polars import col

from praxigram.stats.design import MOST_TASKS, Design
from praxigram.stats.forecast import HORIZON, Limit, can_forecast, runs_to_meet
from praxigram.stats.inference import LEVEL
from praxigram.study import RUN_KEYS
from praxigram.study.requirements import Requirement

MET, LAPSED, NOT_YET = "met", "lapsed", "not yet"

FORECAST = ("trials_needed", "low", "high")
PROGRESS = pl.Schema(
    {"operator": pl.String, "status": pl.String}
    | dict.fromkeys(("trials_to_meet", "trials", "streak", *FORECAST), pl.Int64)
    | {"chance": pl.Float64}
)
SHORTFALLS = pl.Schema(
    dict.fromkeys(("operator", "task", "measure", "requirement", "sign"), pl.String)
    | {"limit": pl.Float64, "recent": pl.Float64, "failed": pl.Int64, "runs": pl.Int64}
)


@dataclass(frozen=True)
class Progress:
    """The tables `PROGRESS` and `SHORTFALLS`, and the runs with their verdicts.

    Attributes
    ----------
    runs
        run, operator, task, trial (the operator's count of runs), passed (null if a value that
        would decide it is missing), streak, and recent: whether it is among their last judged runs.
    """

    operators: pl.DataFrame
    shortfalls: pl.DataFrame
    runs: pl.DataFrame


def follow(
    runs: pl.DataFrame,
    values: pl.DataFrame,
    requirements: Sequence[Requirement],
    *,
    operators: pl.Series,
    last: int,
    seed: int,
    forecast: bool,
) -> Progress:
    """Judge runs that are sorted by operator and then by time. `values` has their measures."""
    met = values.select(
        need.met_by(col(need.measure.name)).alias(str(at)) for at, need in enumerate(requirements)
    )
    passed = col("passed")
    count = pl.int_range(1, pl.len() + 1).over("operator")
    runs = runs.select(
        *RUN_KEYS, trial=count, passed=met.select(pl.all_horizontal("*")).to_series()
    )
    passes = passed.fill_null(False).cast(pl.Int64).cum_sum()
    at_last_failure = pl.when(~passed).then(passes).forward_fill().fill_null(0)
    later = passed.is_not_null().cum_sum(reverse=True)
    runs = runs.with_columns(
        streak=(passes - at_last_failure).over("operator"),
        recent=passed.is_not_null() & (later.over("operator") <= last),
    )
    own = runs.group_by("operator").agg(
        trials_to_meet=col("trial").filter(col("streak") >= last).first(),
        trials=pl.len(),
        streak=col("streak").last(),
    )
    status = (
        pl.when(col("streak") >= last)
        .then(pl.lit(MET))
        .when(col("trials_to_meet").is_not_null())
        .then(pl.lit(LAPSED))
        .otherwise(pl.lit(NOT_YET))
    )
    table = operators.to_frame("operator").join(own, "operator", "left", maintain_order="left")
    table = table.with_columns(col("trials", "streak").fill_null(0)).with_columns(status=status)
    if forecast:
        future = _forecast(runs, values, met, requirements, last, seed)
        table = table.join(future, "operator", "left", maintain_order="left")
    table = pl.concat([PROGRESS.to_frame(), table], how="diagonal_relaxed").cast(PROGRESS)
    return Progress(table, _shortfalls(runs, values, met, requirements), runs)


def _forecast(
    runs: pl.DataFrame,
    values: pl.DataFrame,
    met: pl.DataFrame,
    requirements: Sequence[Requirement],
    last: int,
    seed: int,
) -> pl.DataFrame:
    """operator, trials_needed, low, high and chance, from the runs that have every measure."""
    tables = [PROGRESS.to_frame().select("operator", *FORECAST, "chance")]
    whole = met.select(pl.all_horizontal(pl.all().is_not_null())).to_series()
    streaks = runs.group_by("operator").agg(col("streak").last())
    runs, values, met = (table.filter(whole) for table in (runs, values, met))
    if runs.is_empty() or runs["task"].n_unique() > MOST_TASKS:
        return tables[0]
    operator, task = (
        runs[key].rank("dense").fill_null(0).cast(pl.Int64).to_numpy()
        for key in ("operator", "task")
    )
    design = Design(operator, task, runs["trial"].cast(pl.Float64).to_numpy())
    limits = [
        Limit(values[need.measure.name].to_numpy(), own.to_numpy(), need.limit, need.direction)
        for need, own in zip(requirements, met, strict=True)
    ]
    if not can_forecast(design, limits):
        return tables[0]
    streaks = streaks.join(runs, "operator", "semi").sort("operator")
    for who, draws in runs_to_meet(
        design, limits, streaks=streaks["streak"].to_numpy(), last=last, seed=seed
    ):
        draws.sort(axis=1)
        tail = int(LEVEL / 2 * (draws.shape[1] + 1)) - 1
        ends = draws[:, [(draws.shape[1] - 1) // 2, tail, -1 - tail]]
        found = pl.DataFrame(ends, FORECAST, orient="row").select(
            streaks["operator"].gather(who),
            *(pl.when(col(name) <= HORIZON).then(name).cast(pl.Int64) for name in FORECAST),
            chance=np.isfinite(draws).mean(axis=1),
        )
        tables.append(found)
    return pl.concat(tables)


def _shortfalls(
    runs: pl.DataFrame, values: pl.DataFrame, met: pl.DataFrame, requirements: Sequence[Requirement]
) -> pl.DataFrame:
    """The requirements that each operator missed in their recent runs."""
    tables = [SHORTFALLS.to_frame()]
    for need, own in zip(requirements, met, strict=True):
        recent = runs.select("operator", value=values[need.measure.name], met=own)
        missed = (
            recent.filter(runs["recent"])
            .drop_nulls("met")
            .group_by("operator", maintain_order=True)
            .agg(recent=col("value").sort().mean(), failed=(~col("met")).sum(), runs=pl.len())
            .filter(col("failed") > 0)
        )
        said = {"measure": need.measure.name, "requirement": str(need), "sign": need.sign}
        said_too = {"task": None, "limit": need.limit}
        missed = missed.with_columns(pl.lit(v).alias(k) for k, v in (said | said_too).items())
        tables.append(missed.select(SHORTFALLS.names()).cast(SHORTFALLS))
    return pl.concat(tables)
