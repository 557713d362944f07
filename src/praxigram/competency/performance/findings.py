"""Who leads on each task, and what else the runs show."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl
from polars import col

from praxigram.competency.outcomes import FEWEST_SAMPLED_TASKS, Outcomes, run_findings, with_ties
from praxigram.competency.performance.runs import COSTS
from praxigram.numerics.bootstrap import Strata, small_sample
from praxigram.stats.inference import LEVEL, adjust
from praxigram.study import Finding, Priority
from praxigram.suites import Suite


def leads_of(outcomes: Outcomes, summary: pl.DataFrame, sign: int) -> pl.DataFrame:
    """The `leads` of a `PerformanceResult`. `sign` is -1 where lower scores are better.

    A leader is tested against every rival, and the largest two-sided p is the task's. That allows
    for the data having picked the leader (Hung and Fithian, 2019).
    """
    least, span = col("score").min(), col("score").max() - col("score").min()
    scaled = ((col("score") - least) / span).fill_nan(0).over("task")
    runs = outcomes.finals.with_columns(scaled).sort("task", "operator", "score")
    cells = summary.filter(metric="score").with_row_index("cell")
    strata = Strata(runs["score"].to_numpy(), cells["runs"].to_numpy(), outcomes.autocorrelation)
    means = small_sample.task_means(strata)
    merit = sign * col("mean")
    cells = cells.with_columns(
        best=(merit == merit.max()).over("task"),
        leader=col("cell").get(merit.arg_max()).over("task"),
    )
    p = (means[cells["leader"].to_numpy()] - means).estimate().p
    tasks = (
        cells.with_columns(p=p)
        .filter(col("cell") != col("leader"))
        .group_by("task", maintain_order=True)
        .agg(col("p").nan_max(), shared=col("best").any())
    )
    adjusted = pl.Series(adjust(tasks["p"].to_numpy(), control="fwer"), nan_to_null=True)
    clear = (adjusted < LEVEL).fill_null(False)
    tasks = tasks.select("task", "shared", p=adjusted, clear=clear)
    return (
        cells.filter("best").select("task", "operator").join(tasks, "task", maintain_order="left")
    )


def findings_of(
    outcomes: Outcomes,
    summary: pl.DataFrame,
    leads: pl.DataFrame,
    suite: Suite | None,
    *,
    table_only: bool,
) -> Iterator[Finding]:
    """Who scored best and how surely, who failed to beat the baseline, and who spent most.

    `table_only` is whether the study has further operators, outside its scores table.
    """
    scores = summary.filter(metric="score")
    opening = [*_leaders(leads, scores), *_least_steady(scores), _covered(scores)]
    values = {**opening[0].values, "table_only": table_only}
    yield replace(opening[0], values=values, priority=Priority.ANSWER)
    yield from opening[1:]
    idle = [
        name for name in scores["operator"].unique().sort() if suite and suite.is_baseline(name)
    ]
    if suite and idle:
        yield from _against_baseline(scores, idle, -1 if suite.better == "lower" else 1)
    yield from _costs(summary)
    runs = scores.filter(~col("operator").is_in(idle))["runs"]
    # Rates are tested across their tasks, so few runs of each are no limit.
    rated = (
        outcomes.finals["score"].is_between(0, 1).all() and not suite and outcomes.curves is None
    )
    across = rated and scores["task"].n_unique() >= FEWEST_SAMPLED_TASKS
    yield from run_findings(outcomes, runs.clear() if across else runs)


def _leaders(leads: pl.DataFrame, scores: pl.DataFrame) -> Iterator[Finding]:
    if not (tasks := leads["task"].n_unique()):
        return
    where = {"tasks": tasks, "uncontested": scores["task"].n_unique() - tasks}
    if (alone := leads.filter(~col("shared"))).is_empty():
        yield Finding("performance.no_leader", where)
        return
    wins = alone.group_by("operator").len("wins").sort("wins", "operator", descending=[True, False])
    values = {
        "wins": wins["wins"][0],
        "task": alone["task"][0] if tasks == 1 else None,
        "others": wins[1:],
        "tied": tasks - alone.height,
        "tested": alone["p"].count(),
        "clear": alone.filter("clear")["task", "operator"],
    }
    yield Finding("performance.leaders", where | values, subject=wins["operator"][0])


def _least_steady(scores: pl.DataFrame) -> Iterator[Finding]:
    """With nobody to compare with, the spread of the runs is what there is to tell."""
    varied = scores.filter(col("min") < col("max"))
    if scores["operator"].n_unique() == 1 and varied.height:
        share = (col("max") - col("min")) / pl.max_horizontal(col("max").abs(), col("min").abs())
        row = varied.sort(-share, "task")["task", "min", "max", "mean"].row(0, named=True)
        values = row | {"tasks": scores.height}
        yield Finding("performance.least_steady", values, subject=scores["operator"][0])


def _covered(scores: pl.DataFrame) -> Finding:
    operators, tasks, runs = (
        scores["operator"].n_unique(),
        scores["task"].n_unique(),
        scores["runs"],
    )
    counts = {"runs": runs.sum(), "operators": operators, "tasks": tasks}
    each = {"fewest": runs.min(), "most": runs.max(), "gaps": operators * tasks - scores.height}
    return Finding("performance.covered", counts | each)


def _against_baseline(scores: pl.DataFrame, idle: list[str], sign: int) -> Iterator[Finding]:
    is_idle, merit = col("operator").is_in(idle), sign * col("mean")
    best = scores.group_by("task").agg(
        unbeaten=merit.filter(~is_idle).max() <= merit.filter(is_idle).max()
    )
    if len(tasks := best.filter("unbeaten")["task"].sort()):
        yield Finding("performance.baseline_unbeaten", {"baselines": idle, "tasks": tasks})


def _costs(summary: pl.DataFrame) -> Iterator[Finding]:
    """Compare usage only on the tasks that every spender ran, since tasks differ in cost."""
    for unit, metrics in COSTS.items():
        used = (
            summary.filter(col("metric").is_in(metrics))
            .filter(pl.len().over("task", "operator") == len(metrics))
            .group_by("task", "operator")
            .agg(col("mean").sum())
            .filter(col("mean").max().over("operator") > 0)
        )
        shared = used.filter(pl.len().over("task") == used["operator"].n_unique())
        means = shared.group_by("operator").agg(col("mean").sort().mean())
        means = with_ties(means, "mean").sort("mean", "operator")
        if means["mean"].n_unique() > 1:
            (thriftiest, least), (costliest, most) = means.row(0), means.row(-1)
            ends = {"thriftiest": thriftiest, "least": least, "costliest": costliest, "most": most}
            yield Finding(
                "performance.costs", ends | {"unit": unit, "tasks": shared["task"].n_unique()}
            )
            return
