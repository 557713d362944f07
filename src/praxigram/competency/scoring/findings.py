"""What the scores say, in plain words."""

from collections.abc import Iterator, Sequence

import polars as pl
from polars import col

from praxigram.competency.scoring.result import Standing
from praxigram.study import Omission
from praxigram.wording import counted, figure, listed

_FEW_RUNS = 3
_MOST_NAMED = 6


def standing_findings(standing: Standing, operators: Sequence[str]) -> Iterator[str]:
    """Who leads, what the data supports, the weak spots, and how thin the evidence is."""
    yield _leader(standing, operators)
    if standing.differences["p"].count():
        yield _supported(standing.differences)
    if len(standing.behaviours) > 1:
        yield from _weakest(standing)
    yield from _coverage(standing, operators)
    yield from few_runs(standing.task_scores.filter(col("operator").is_in(operators))["runs"])


def raw_findings(improvement: pl.DataFrame, operators: Sequence[str], remedy: str) -> Iterator[str]:
    """The little that scores without a scale tell."""
    yield (
        "No baselines or targets were given, so scores of different tasks cannot be averaged, and "
        f"only the probability of improvement is given. It takes higher scores as better. {remedy}"
    )
    ordered = improvement.filter(col("operator") == operators[0]).sort("probability", "versus")
    for row in ordered.head(1).iter_rows(named=True):
        chance = _with_interval(row["probability"], row["low"], row["high"])
        yield (
            f"{row['operator']} has the best mean rank within tasks. Its chance of beating its "
            f"closest rival, {row['versus']}, is {chance}."
        )


def few_runs(runs: pl.Series) -> Iterator[str]:
    """A caution, given each operator's number of runs of each task."""
    if (runs == 1).all():
        yield (
            "Each operator has one run of each task, so there are no intervals, and no difference "
            "can be told from chance."
        )
    elif (runs <= _FEW_RUNS).sum() * 2 >= len(runs):
        yield (
            f"Most tasks have {_FEW_RUNS} runs or fewer. With so few, the intervals are too "
            "narrow: they hold the truth less often than 95% of the time. Five to ten runs help."
        )


def left_out(omissions: Sequence[Omission]) -> Iterator[str]:
    """Name what could not be scored."""
    for omission in omissions:
        names = listed(omission.items, most=8 if omission.kind == "task" else 2)
        yield f"Left out {omission.amount}, as {omission.reason}: {names}."


def _with_interval(value: float, low: float | None, high: float | None) -> str:
    if low is None or high is None:
        return figure(value)
    if low == high:
        return f"{figure(value)} (the same in every resample, so its uncertainty is unknown)"
    ends = f"{figure(low, like=value)} to {figure(high, like=value)}"
    return f"{figure(value)} (95% interval {ends})"


def _leader(standing: Standing, operators: Sequence[str]) -> str:
    if not standing.comparable:
        return (
            "The operators share too few tasks for one ranking. Each one's aggregates rest on its "
            "own tasks; each pair is compared on the tasks that both ran."
        )
    best = standing.aggregates.filter(operator=operators[0], statistic="iqm").row(0, named=True)
    score = (
        f"interquartile mean (IQM) over {counted(best['tasks'], 'task')}: "
        f"{_with_interval(best['value'], best['low'], best['high'])}, "
        "where 0 is the baseline and 1 the target."
    )
    if len(operators) == 1:
        return f"{operators[0]} has this {score}"
    level = standing.aggregates.filter(statistic="iqm", value=best["value"])["operator"]
    if len(level) > 1:
        return f"{listed(level)} share the highest {score}"
    leads = standing.differences.filter(operator=operators[0], statistic="iqm")
    if not leads["p"].count():
        return f"{operators[0]} has the highest {score}"
    close = leads.filter(~col("supported"))["versus"]
    if close.is_empty():
        verdict = f"The data supports its lead over {listed(leads['versus'], most=4)}."
    else:
        verdict = f"The data does not show that it is better than {listed(close, last='or')}."
    return f"{operators[0]} has the highest {score} {verdict}"


def _supported(differences: pl.DataFrame) -> str:
    counts = [
        f"{rows['supported'].sum():,} of {counted(rows.height, 'difference')} in {name}"
        for name, statistic in (("IQM", "iqm"), ("competency", "competency"))
        if (rows := differences.filter(statistic=statistic)).height
    ]
    return (
        f"Allowing for the number of runs and of comparisons, the data supports {listed(counts)}."
    )


def _weakest(standing: Standing) -> Iterator[str]:
    groups = standing.weakest.partition_by("behaviour")
    for group in sorted(groups, key=len, reverse=True)[:_MOST_NAMED]:
        who = (f"{name} ({score:.2f})" for name, score in group["operator", "score"].iter_rows())
        name = standing.behaviours[group["behaviour"][0]]
        yield f"{name} is the weakest behaviour of {listed(who, most=_MOST_NAMED)}."


def _coverage(standing: Standing, operators: Sequence[str]) -> Iterator[str]:
    ranked = standing.competency.filter(col("operator").is_in(operators))
    if partial := ranked.filter(col("tasks_run").is_between(0, "tasks", closed="none")).height:
        yield (
            f"For {partial:,} of the {counted(ranked.height, 'competency score')}, only some of "
            "the behaviour's tasks were scored. Differences use the tasks that both operators ran."
        )
    if missing := ranked["score"].null_count():
        yield f"For want of runs, {missing:,} of the competency scores cannot be given."
    tasks = standing.task_scores.filter(col("operator").is_in(operators))["task"].n_unique()
    if standing.comparable and (shared := standing.aggregates["tasks"][0]) < tasks:
        yield f"The aggregates use the {shared:,} of {tasks:,} tasks that every operator ran."
