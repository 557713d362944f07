"""What the runs show, in plain words."""

from collections.abc import Iterator

import polars as pl
from polars import col

from praxigram.competency.outcomes import few_runs
from praxigram.competency.performance.runs import CALLS, INPUT_TOKENS, OUTPUT_TOKENS
from praxigram.suites import Suite
from praxigram.wording import counted, figure, listed, named

_MOST_NAMED = 4


def findings_of(runs: pl.DataFrame, summary: pl.DataFrame, suite: Suite | None) -> Iterator[str]:
    """Who scored best and how surely, who failed to beat the baseline, and who spent most."""
    scores = summary.filter(metric="score")
    if suite and suite.better == "lower":
        scores = scores.with_columns(mean=-col("mean"), min=-col("max"), max=-col("min"))
    yield from _leaders(scores)
    yield from _least_steady(summary.filter(metric="score"))
    yield _evidence(runs, scores)
    yield from few_runs(scores.filter(~col("operator").is_in(_idle(scores, suite)))["runs"])
    if suite:
        yield from _against_baseline(scores, suite)
    yield from _costs(summary)


def _leaders(scores: pl.DataFrame) -> Iterator[str]:
    contested = scores.filter(pl.len().over("task") > 1)
    if not (tasks := contested["task"].n_unique()):
        return
    best = (col("mean") == col("mean").max()).over("task")
    marked = contested.with_columns(best=best).filter(col("best").sum().over("task") == 1)
    leads = marked.with_columns(
        clear=(col("min") > col("max").filter(~col("best")).max().over("task"))
        & (col("runs").min().over("task") > 1)
    ).filter("best")
    where = counted(tasks, "task")
    if tasks < scores["task"].n_unique():
        where += " that several operators ran"
    if leads.is_empty():
        yield f"No operator has the best mean final score alone, on the {where}."
        return
    wins = leads.group_by("operator").len().sort("len", "operator", descending=[True, False])
    (first, most), *others = wins.rows()
    rest = [f"{operator} on {count:,}" for operator, count in others[: _MOST_NAMED - 1]]
    if remaining := sum(count for _, count in others[_MOST_NAMED - 1 :]):
        rest.append(f"others on {remaining:,}")
    share = f"{most:,} of the {where}" if most < tasks else f"each of the {where}"
    share = share if tasks > 1 else named(leads["task"][0])
    text = f"{first} has the best mean final score on {share}"
    text += f"; {listed(rest)}." if rest else "."
    if tied := tasks - leads.height:
        text += f" The lead is shared on {tied:,}."
    if (contested["runs"] > 1).any():
        clear = int(leads["clear"].sum())
        text += (
            f" On {counted(clear, 'task')}, each of the leader's runs beats all the others' runs."
            if clear
            else " No lead is clear: the leader's runs overlap a rival's, or are too few to tell."
        )
    yield text


def _least_steady(scores: pl.DataFrame) -> Iterator[str]:
    """With nobody to compare with, the spread of the runs is what there is to tell."""
    varied = scores.filter(col("min") < col("max"))
    if scores["operator"].n_unique() > 1 or varied.is_empty():
        return
    share = (col("max") - col("min")) / pl.max_horizontal(col("max").abs(), col("min").abs())
    row = varied.sort(-share, "task").row(0, named=True)
    text = (
        f"On {named(row['task'])}, {row['operator']} ends between {figure(row['min'])} and "
        f"{figure(row['max'])}, with a mean of {figure(row['mean'])}."
    )
    yield text + (" For its size, no task's score varies more." if scores.height > 1 else "")


def _evidence(runs: pl.DataFrame, scores: pl.DataFrame) -> str:
    operators, tasks = scores["operator"].n_unique(), scores["task"].n_unique()
    fewest, most = scores.select(fewest=col("runs").min(), most=col("runs").max()).row(0)
    each = counted(most, "run") if fewest == most else f"{fewest:,} to {most:,} runs"
    text = (
        f"The summary covers {counted(runs.height, 'run')} by {counted(operators, 'operator')} "
        f"on {counted(tasks, 'task')}. Each mean rests on {each}."
    )
    if gaps := operators * tasks - scores.height:
        text += f" Of the {operators * tasks:,} pairs of operator and task, {gaps:,} had no run."
    return text


def _idle(scores: pl.DataFrame, suite: Suite | None) -> list[str]:
    return [
        name for name in scores["operator"].unique().sort() if suite and suite.is_baseline(name)
    ]


def _against_baseline(scores: pl.DataFrame, suite: Suite) -> Iterator[str]:
    idle = _idle(scores, suite)
    is_idle = col("operator").is_in(idle)
    if not idle:
        return
    unbeaten = (
        scores.group_by("task")
        .agg(unbeaten=col("mean").filter(~is_idle).max() <= col("mean").filter(is_idle).max())
        .filter("unbeaten")["task"]
        .sort()
    )
    if len(unbeaten):
        where = listed(map(named, unbeaten), most=4)
        yield f"No operator’s mean beats {listed(idle, last='or')} on {where}."


def _costs(summary: pl.DataFrame) -> Iterator[str]:
    """Compare usage only on the tasks that every spender ran, since tasks differ in cost."""
    for what, metrics in (("tokens", [INPUT_TOKENS, OUTPUT_TOKENS]), ("API calls", [CALLS])):
        used = (
            summary.filter(col("metric").is_in(metrics))
            .filter(pl.len().over("task", "operator") == len(metrics))
            .group_by("task", "operator")
            .agg(col("mean").sum())
            .filter(col("mean").max().over("operator") > 0)
        )
        spenders = used["operator"].n_unique()
        shared = used.filter(pl.len().over("task") == spenders)
        means = shared.group_by("operator").agg(col("mean").sort().mean()).sort("mean", "operator")
        if means.height < 2:
            continue
        (thrifty, least), (lavish, most) = means.row(0), means.row(-1)
        if least < most:
            yield (
                f"Of the operators that use {what}, {thrifty} uses the fewest, {figure(least)} a "
                f"run, and {lavish} the most, {figure(most)}, on "
                f"{counted(shared['task'].n_unique(), 'task')} that they all ran."
            )
            return
