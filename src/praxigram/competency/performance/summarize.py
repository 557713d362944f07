"""Summarise a benchmark's runs."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl
from polars import col

from praxigram.competency.outcomes import Outcomes, outcomes_of, with_ties
from praxigram.competency.performance.findings import findings_of, leads_of
from praxigram.competency.performance.result import PerformanceResult
from praxigram.competency.performance.runs import (
    COSTS,
    USAGE,
    mean_curves,
    rate_of,
    run_table,
    usage_columns,
)
from praxigram.study import RUN_KEYS, Omission, Study
from praxigram.study.result import run_names
from praxigram.suites import Suite, suite_of
from praxigram.wording import listed

_ROUNDING = 1e-14


def summarize_performance(
    study: Study, *, suite: Suite | str | Path | None = None
) -> PerformanceResult:
    """Summarise each operator's final scores, curves, run lengths and usage on each task.

    Parameters
    ----------
    study
        It needs a scores table. Curves and run lengths need its timestep, and rates also one of
        cumulative_api_calls, cumulative_input_tokens and cumulative_output_tokens. What cannot
        be given is among the result's omissions.
    suite
        A suite, a shipped one's name or a TOML file. It gives the team sizes, the open-ended
        tasks and which way scores improve. By default, crew-wildfire for CREW's level names.

    Examples
    --------
    >>> scores = pl.DataFrame({"operator": "a", "task": "t", "run": ["1", "2"], "score": [1, 3]})
    >>> summarize_performance(Study(scores=scores)).tables()["final_score_stats"].rows()
    [('t', '2.00±1.41')]
    """
    chosen = suite_of(study, suite)
    outcomes = outcomes_of(study, chosen)
    usage = usage_columns(outcomes)
    runs = run_table(outcomes, usage, chosen)
    metrics = [name for name in runs.columns if name not in (*RUN_KEYS, "agents")]
    rates = [rate_of(name) for name in usage if rate_of(name) in metrics]
    summary = _described(runs, ["task", "operator"], metrics)
    curves, thinned = mean_curves(_steps(outcomes, usage), ["score", *usage])
    better = chosen.better if chosen else "higher"
    leads = leads_of(outcomes, summary, -1 if better == "lower" else 1)
    outside = ~study.runs["operator"].is_in(study.table("scores")["operator"].unique().implode())
    return PerformanceResult(
        settings={"suite": chosen and chosen.name, "better": better},
        facts=tuple(findings_of(outcomes, summary, leads, chosen, table_only=outside.any())),
        omissions=(
            *outcomes.omissions,
            *_not_given(runs, list(usage), priced=outcomes.costs.height > 0),
        ),
        runs=runs,
        summary=summary,
        leads=leads,
        costs=_costs(runs),
        rates=_described(runs, ["operator"], rates, ddof=0),
        by_agents=_described(runs.drop_nulls("agents"), ["agents", "operator"], rates),
        curves=curves,
        usage=tuple(usage),
        thinned=tuple(thinned),
        notes=outcomes.notes,
        outcomes=outcomes,
    )


def _costs(runs: pl.DataFrame) -> pl.DataFrame:
    """The score against each kind of cost, on the runs that have both."""
    figures = [
        getattr(col(name).sort(), figure)().alias(f"{prefix}_{figure}")
        for prefix, name in (("cost", "spent"), ("score", "score"))
        for figure in ("mean", "min", "max")
    ]
    parts = []
    for cost, metrics in COSTS.items():
        given = [col(name) for name in metrics if name in runs.columns] or [
            pl.lit(None, pl.Float64)
        ]
        spent = pl.sum_horizontal(given, ignore_nulls=False)
        parts.append(runs.select("task", "operator", "score", cost=pl.lit(cost), spent=spent))
    groups = (
        pl.concat(parts)
        .drop_nulls("spent")
        .group_by("task", "cost", "operator", maintain_order=True)
    )
    return groups.agg(pl.len().alias("runs"), *figures)


def _steps(outcomes: Outcomes, usage: dict[str, str]) -> pl.DataFrame:
    steps = outcomes.curves
    if steps is None:
        steps = outcomes.finals.clear().with_columns(timestep=0.0)
    return steps.select(*RUN_KEYS, "timestep", "score", **usage)


def _described(
    runs: pl.DataFrame, keys: list[str], metrics: Sequence[str], *, ddof: int = 1
) -> pl.DataFrame:
    """The count, mean, standard deviation and range of each metric, in each group of runs."""
    parts = [runs.select(*keys, metric=pl.lit(name), value=col(name)) for name in metrics]
    nothing = runs.clear().select(*keys, metric="task", value="score")
    # Sorted values are summed in one order, whatever the order of the input.
    value = col("value").sort()
    # Scores that cancel leave a mean of rounding error, which is no lead over a mean of 0.
    cancelled = col("mean").abs() < _ROUNDING * pl.max_horizontal(-col("min"), "max")
    described = (
        pl.concat([nothing, *parts])
        .drop_nulls("value")
        .group_by(*keys, "metric")
        .agg(runs=pl.len(), mean=value.mean(), sd=value.std(ddof), min=value.min(), max=value.max())
        .with_columns(mean=pl.when(cancelled).then(0.0).otherwise(col("mean").clip("min", "max")))
    )
    return with_ties(described, "mean", "min", "max").sort(*keys, "metric")


def _not_given(runs: pl.DataFrame, usage: list[str], *, priced: bool) -> Iterator[Omission]:
    timed = "run_length" in runs.columns
    if not timed:
        lacking = ("curves", "run lengths", *(["rates"] if usage else []))
        yield Omission(
            "analysis", "no run has scores at several timesteps", lacking, "no_timesteps"
        )
    elif (untimed := runs.filter(col("run_length").is_null())).height:
        reason = "no timestep, so it counts only in final values"
        yield Omission("run", reason, run_names(untimed), "no_timesteps")
    if not usage:
        reason = f"the scores have no column {listed(USAGE, last='or')}"
        lacking = ("rates", "score against tokens" if priced else "score against cost")
        yield Omission("analysis", reason, lacking, "no_usage")
        return
    if absent := tuple(name for name in USAGE if name not in usage):
        yield Omission("metric", "the scores have no such column", absent, "no_usage")
    if (blank := runs.filter(pl.any_horizontal(col(usage).is_null()))).height:
        reason = "a run's last usage is blank; its score counts"
        yield Omission("value", reason, run_names(blank), "blank_usage")
    teamless = runs.filter(col("agents").is_null())["task"].unique().sort()
    if timed and not runs["agents"].count():
        reason = "no suite gives these tasks a fixed number of agents"
        yield Omission("analysis", reason, ("rates against the number of agents",), "no_fixed_team")
    elif timed and len(teamless):
        reason = "only from the charts of usage by team size, as it has no fixed team"
        yield Omission("task", reason, tuple(teamless), "no_fixed_team")
