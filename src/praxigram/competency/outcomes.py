"""From the rows of the scores table to one outcome for each run."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import polars as pl
from polars import col

from praxigram.errors import InputError
from praxigram.stats.arrays import without_rounding_error
from praxigram.study import RUN_KEYS, Finding, Omission, Priority, Study
from praxigram.study.columns import is_id_name, plain_name
from praxigram.study.endings import ERROR, score_faults, unknown_statuses
from praxigram.study.kinds import agents_of
from praxigram.study.ordering import natural_order
from praxigram.study.result import run_names
from praxigram.suites import Suite
from praxigram.suites.early_ends import died_early

Errors = Literal["fail", "drop"]

FEWEST_SAMPLED_TASKS = 5
"""Fewer tasks are a chosen suite by default. As a sample, they would allow nearly any rate."""

BROKE_OFF = ("broke_off", "blank_score")
"""The codes of the omissions of runs that may count as failures instead."""

_ROW = "__run__"
_STATUS, _BLANK, _BROKEN = "__status__", "__blank__", "__broken__"
_NO_MEASURES = (*RUN_KEYS, "trial", "timestep", "score", "episode", "simulated", "cluster")
_FEWEST_TO_SEE_A_TOTAL = 5
_FEW_RUNS = 3
_FAULTS = {
    "broke_off": "its status is an error or a timeout",
    "blank_score": "the final score is blank",
    "died_early": "it died early in a task that runs to a step limit",
}
_AUTOCORRELATIONS = np.linspace(0, 0.9, 19)
# The least quantile, in tenths, at which the calibration benchmark's short series keep their level.
_POSTERIOR_QUANTILE = 0.8


@dataclass(frozen=True)
class Outcomes:
    """The usable runs of a benchmark, in order of operator, task and run.

    Attributes
    ----------
    finals
        run, operator, task (spelled as in the data), steps (the run's number of timesteps; null
        where the table has none), score, and the last value of each further measure.
    curves
        run, operator, task, timestep, score and the measures, in time order. None if no run has
        several timesteps. A score may be missing, but not a run's last.
    measures
        The further columns of numbers that some run has, such as cumulative_api_calls.
    failed
        run, operator, task, status ("error" or "timeout") and stated (false for a run whose score
        is only blank). Among pass/fail scores they are in `finals` too, as 0, unless dropped.
    costs
        run, operator, task and cost, of every run that has one.
    notes
        How rows were combined.
    autocorrelation
        That of successive trials of a task. It is 0 for seeds and for agents, and else errs high.
    """

    finals: pl.DataFrame
    curves: pl.DataFrame | None
    measures: tuple[str, ...]
    omissions: tuple[Omission, ...]
    notes: tuple[Finding, ...]
    failed: pl.DataFrame = field(default_factory=pl.DataFrame)
    costs: pl.DataFrame = field(default_factory=pl.DataFrame)
    autocorrelation: float = 0.0


def outcomes_of(study: Study, suite: Suite | None, errors: Errors = "fail") -> Outcomes:
    """Take each run's final score: its last timestep, or the mean of its episodes.

    A `final_score` in the runs table, such as a last evaluation, takes the place of that.
    A run is left out if it broke off, ends without a score, or died early in an open-ended task.
    Where scores are pass/fail, the first two are failures, unless `errors` is "drop".
    """
    scores = study.table("scores")
    measures = tuple(
        column.name
        for column in scores
        if column.dtype.is_numeric()
        and column.count()
        and plain_name(column.name) not in (*_NO_MEASURES, "steps")
        and not is_id_name(column.name)
    )
    timed = "timestep" in scores.columns and scores["timestep"].count() > 0
    rows = scores.select(
        pl.Series(_ROW, study.run_rows("scores")),
        col("timestep") if timed else pl.lit(None, pl.Float64).alias("timestep"),
        col("score", *measures).cast(pl.Float64).fill_nan(None),
    )
    broken = score_faults(study)
    given = rows["score"].filter(broken.is_null()).drop_nulls()
    pass_fail = len(given) > 0 and given.is_in([0.0, 1.0]).all() and "final_score" not in study.runs
    as_zero = pass_fail and errors == "fail" and not (suite and suite.better == "lower")
    endings = _endings(rows.with_columns(status=broken))
    rows = rows.with_columns(score=pl.when(broken.is_null()).then("score"))
    if as_zero:
        whole = col("timestep").is_null() | broken.is_not_null()
        rows = rows.with_columns(pl.when(whole).then(col("score").fill_null(0)).otherwise("score"))
    if "episode" not in map(plain_name, scores.columns):
        _refuse_running_totals(rows)
        rows, notes = _last_of_repeats(rows)
    else:
        notes = []
    steps = _mean_of_episodes(rows, measures)
    if steps.height < rows.height:
        notes.append(Finding("performance.episodes", priority=Priority.LIMIT))

    if unknown := unknown_statuses(study):
        notes.append(Finding("performance.statuses", {"words": unknown}, priority=Priority.LIMIT))

    runs = _finals(study, steps, measures).join(endings, on=_ROW, maintain_order="left")
    runs = _with_keys(runs, study)
    stated = col(_STATUS).is_not_null()
    failed = runs.filter(stated | (col(_BLANK) & (pl.lit(as_zero) | col("score").is_null())))
    failed = failed.select(*RUN_KEYS, status=col(_STATUS).fill_null(ERROR), stated=stated)
    if as_zero:
        runs = runs.with_columns(col("score").fill_null(0), pl.lit(None, pl.String).alias(_STATUS))
        if failed.height:
            values = {"runs": failed.height}
            notes.append(Finding("performance.failures", values, priority=Priority.LIMIT))
    elif lost := broken.count() - endings.drop_nulls(_STATUS)[_BROKEN].sum():
        notes.append(Finding("performance.broken_rows", {"rows": lost}, priority=Priority.LIMIT))
    runs = runs.with_columns(fault=_fault(runs, suite))
    finals = with_ties(runs.filter(col("fault").is_null()), "score")
    omissions = tuple(
        Omission("run", _FAULTS[code], run_names(group), code)
        for (code,), group in runs.drop_nulls("fault").partition_by("fault", as_dict=True).items()
    )
    if finals.is_empty():
        causes = "".join(f" {omission}." for omission in omissions)
        raise InputError(f"No run has a usable score.{causes} Give runs that finished.")
    curves = None
    if (finals["steps"] > 1).any():
        curves = finals.select(_ROW, *RUN_KEYS).join(steps, on=_ROW, maintain_order="left_right")
        curves = curves.drop(_ROW).drop_nulls("timestep")
    alike = 0.0
    if "trial" in study.runs.columns:
        trials = natural_order(study.runs["trial"]).gather(finals[_ROW])
        agents = agents_of(study)
        numbered = finals.select("operator", "task", "score", trial=trials).drop_nulls("trial")
        alike = _autocorrelation(numbered.filter(~col("operator").is_in(agents)))
    finals = finals.select(*RUN_KEYS, "steps", "score", *measures)
    costs = _costs(runs, study)
    return Outcomes(finals, curves, measures, omissions, tuple(notes), failed, costs, alike)


def with_ties(table: pl.DataFrame, *columns: str) -> pl.DataFrame:
    """Make equal the figures of these columns that differ only by rounding error."""
    cleaned = without_rounding_error(table.select(columns).cast(pl.Float64).to_numpy(order="c"))
    return table.with_columns(
        pl.Series(name, own, nan_to_null=True) for name, own in zip(columns, cleaned.T, strict=True)
    )


def run_findings(outcomes: Outcomes, runs: pl.Series) -> Iterator[Finding]:
    """How much the runs can show, given each operator's number of them on each task."""
    once, few = (runs == 1).sum(), (runs <= _FEW_RUNS).sum()
    if 0 < once == len(runs):
        yield Finding("performance.single_runs", priority=Priority.LIMIT)
    elif 2 * once > len(runs):
        yield Finding("performance.mostly_single_runs", priority=Priority.LIMIT)
    elif 2 * few >= len(runs) > 0:
        yield Finding("performance.few_runs", {"most": _FEW_RUNS}, priority=Priority.LIMIT)
    if outcomes.autocorrelation:
        values = {"correlation": outcomes.autocorrelation}
        yield Finding("performance.autocorrelated", values, priority=Priority.LIMIT)
    yield from outcomes.notes


def _autocorrelation(runs: pl.DataFrame) -> float:
    """The AR(1) coefficient of trials, with a mean and a variance for each operator and task.

    A few trials cannot show that they are independent, so it is an upper quantile of the restricted
    likelihood. What all operators share at a trial, such as practice, is no evidence of it.
    """
    cell, score = ("operator", "task"), col("score")
    runs = runs.filter((col("trial").is_unique().all() & (pl.len() > 1)).over(cell))
    if runs.is_empty():
        return 0.0
    rivals = pl.len().over("task", "trial")
    x = score - score.mean()
    sums = (
        runs.sort(*cell, "trial")
        .with_columns(x.over(cell))
        .with_columns(
            score - pl.when(rivals > 1).then(score.mean().over("task", "trial")).otherwise(0),
            weight=pl.when(rivals > 1).then(1 - 1 / rivals).otherwise(1),
        )
        .group_by(cell, maintain_order=True)
        .agg(
            n=pl.len(),
            weight=col("weight").mean(),
            squares=(x**2).sum(),
            lagged=(x * x.shift()).sum(),
            end_squares=x.first() ** 2 + x.last() ** 2,
            ends=x.first() + x.last(),
        )
        .filter(col("n") > 2, col("squares") > 1e-20 * runs.select((score**2).max()).item())
    )
    n, weight, squares, lagged, end_squares, ends = sums.drop(cell).cast(pl.Float64).to_numpy().T
    rho = _AUTOCORRELATIONS[:, None]
    information = n - (n - 2) * rho
    residual = squares + rho**2 * (squares - end_squares) - 2 * rho * lagged
    residual -= (1 - rho) * (rho * ends) ** 2 / information
    likelihood = (np.log((1 + rho) / information) - (n - 1) * np.log(residual)) @ weight / 2
    posterior = np.exp(likelihood - likelihood.max()).cumsum()
    place = np.searchsorted(posterior, _POSTERIOR_QUANTILE * posterior[-1])
    return round(float(_AUTOCORRELATIONS[place]), 2)


def _endings(rows: pl.DataFrame) -> pl.DataFrame:
    """How each run ended: as its last timestep did, or as all its episodes did."""
    if not rows["status"].count() and not rows["score"].has_nulls():
        rows = rows.filter(col(_ROW).is_first_distinct())  # Any row then tells.
    last = col("timestep").eq_missing(col("timestep").max().over(_ROW))
    broken = col("status").is_not_null()
    ends = rows.with_columns(last=last, unbroken=last & ~broken).group_by(_ROW)
    return (
        ends.agg(
            col("status").drop_nulls().last().alias(_STATUS),
            (col("score").is_null() | ~col("last")).all().alias(_BLANK),
            broken.sum().alias(_BROKEN),
            col("unbroken").any(),
        )
        .with_columns(pl.when(~col("unbroken")).then(_STATUS))
        .drop("unbroken")
    )


def _costs(runs: pl.DataFrame, study: Study) -> pl.DataFrame:
    """Each run's cost, from the scores table or else the runs table."""
    cost = col("cost") if "cost" in runs.columns else pl.lit(None, pl.Float64)
    if "cost" in study.runs.columns and study.runs["cost"].dtype.is_numeric():
        cost = cost.fill_null(study.runs["cost"].cast(pl.Float64).gather(runs[_ROW]))
    return runs.select(*RUN_KEYS, cost=cost).drop_nulls("cost")


def _refuse_running_totals(rows: pl.DataFrame) -> None:
    """Untimed rows of a run are episodes, unless they only ever climb, as steps would."""
    runs = (
        rows.filter(col("timestep").is_null())
        .group_by(_ROW)
        .agg(pl.len(), least=col("score").diff().min(), most=col("score").diff().max())
        .filter(col("len") >= _FEWEST_TO_SEE_A_TOTAL, (col("least") != 0) | (col("most") != 0))
    )
    if runs.height and ((runs["least"] >= 0) | (runs["most"] <= 0)).all():
        raise InputError(
            "Each run has several scores that move only one way, like running totals, but no "
            "timestep. Say which column counts the steps with --column timestep=NAME, or add a "
            "column named episode if each row is a whole episode."
        )


def _last_of_repeats(rows: pl.DataFrame) -> tuple[pl.DataFrame, list[Finding]]:
    """A run that was resumed logs some timesteps again. The later rows are the ones it kept.

    Where most timesteps repeat, the rows are episodes instead, and all stay.
    """
    last = pl.struct(_ROW, "timestep").is_last_distinct() | col("timestep").is_null()
    went_back = (col("timestep").diff() < 0).any().over(_ROW)
    resumed = went_back | (last.mean().over(_ROW) > 0.5)
    kept = rows.filter(last | ~resumed)
    if kept.height == rows.height:
        return rows, []
    again = {"timesteps": rows.height - kept.height}
    return kept, [Finding("performance.restarts", again, priority=Priority.LIMIT)]


def _mean_of_episodes(rows: pl.DataFrame, measures: tuple[str, ...]) -> pl.DataFrame:
    """One row for each run and timestep, in that order."""
    keys = [_ROW, "timestep"]
    if rows.select(keys).n_unique() < rows.height:
        rows = rows.group_by(keys).agg(col("score", *measures).sort().mean().round_sig_figs(14))
    return rows.sort(keys, nulls_last=False)


def _finals(study: Study, steps: pl.DataFrame, measures: tuple[str, ...]) -> pl.DataFrame:
    finals = steps.group_by(_ROW, maintain_order=True).agg(
        col("timestep").count().replace(0, None).cast(pl.Int64).alias("steps"),
        col("score", *measures).last(),
        reach=col("timestep").max(),
    )
    if "final_score" not in study.runs.columns:
        return finals
    stated = study.run_numbers("final_score").gather(finals[_ROW])
    return finals.with_columns(score=pl.coalesce(stated, "score"))


def _with_keys(finals: pl.DataFrame, study: Study) -> pl.DataFrame:
    keys = study.runs.select(RUN_KEYS)[finals[_ROW]]
    order = [keys["operator"], keys["task"], natural_order(keys["run"]), keys["run"]]
    return keys.hstack(finals).sort(order)


def _fault(runs: pl.DataFrame, suite: Suite | None) -> pl.Series:
    """The code of why each run cannot be used, or null."""
    open_ended = {
        name: suite.name_of(name)
        for name in runs["task"].unique()
        if suite and (task := suite.task(name)) and task.kind == "open"
    }
    level = col("task").replace_strict(open_ended, default=None, return_dtype=pl.String)
    return (
        runs.with_columns(level=level)
        .select(
            pl.when(col(_STATUS).is_not_null())
            .then(pl.lit("broke_off"))
            .when(col("score").is_null())
            .then(pl.lit("blank_score"))
            .when(col("level").is_not_null() & died_early("reach", "level"))
            .then(pl.lit("died_early"))
        )
        .to_series()
    )
