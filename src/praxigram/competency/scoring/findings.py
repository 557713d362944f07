"""What the scores say, in plain words."""

from collections.abc import Iterator, Mapping, Sequence

import polars as pl
from polars import col

from praxigram.competency.outcomes import few_runs
from praxigram.competency.scoring.result import Standing
from praxigram.wording import counted, figure, listed

_MOST_NAMED = 6


def standing_findings(
    standing: Standing, operators: Sequence[str], kinds: Mapping[str, str]
) -> Iterator[str]:
    """Who leads, what the data supports, the weak spots, and how thin the evidence is."""
    yield _leader(standing, operators, kinds)
    yield from _best_of_each_kind(standing, operators, kinds)
    yield from _supported(standing.differences)
    if len(standing.behaviours) > 1:
        yield from _weakest(standing)
    yield from _coverage(standing, operators)
    yield from few_runs(standing.task_scores.filter(col("operator").is_in(operators))["runs"])


def raw_findings(
    improvement: pl.DataFrame, operators: Sequence[str], better: str, remedy: str
) -> Iterator[str]:
    """The little that scores without a scale tell."""
    yield (
        "No baselines or targets were given, so scores of different tasks cannot be averaged, and "
        f"only the probability of improvement is given. It takes {better} scores as better. "
        f"{remedy}"
    )
    ordered = improvement.filter(col("operator") == operators[0]).sort("probability", "versus")
    for best, rival, chance, low, high, _ in ordered.head(1).iter_rows():
        odds = with_interval(chance, low, high)
        if low is not None and low > 0.5:
            yield f"{best} ranks best within tasks. Its chance of beating {rival} is {odds}."
        else:
            yield (
                f"{best} ranks best within tasks on average, but is not clearly ahead of {rival}. "
                f"Its chance of beating that rival is {odds}, where 0.5 is even."
            )


def marked(operator: str, kinds: Mapping[str, str]) -> str:
    """An operator's name, with its kind if that is known."""
    return f"{operator} ({kinds[operator]})" if operator in kinds else operator


def with_interval(value: float, low: float | None, high: float | None) -> str:
    """A figure for a sentence, with its interval if it has one."""
    if low is None or high is None:
        return figure(value)
    if low == high:
        return f"{figure(value)} (the same in every resample, so its uncertainty is unknown)"
    ends = f"{figure(low, like=value)} to {figure(high, like=value)}"
    return f"{figure(value)} (95% interval {ends})"


def _best_of_each_kind(
    standing: Standing, operators: Sequence[str], kinds: Mapping[str, str]
) -> Iterator[str]:
    firsts = {kinds[name]: name for name in reversed(operators) if name in kinds}
    if len(firsts) > 1 and standing.comparable:
        iqm = dict(standing.aggregates.filter(statistic="iqm")["operator", "value"].rows())
        best = (
            f"{marked(name, kinds)} at {figure(iqm[name])}"
            for name in operators
            if name in firsts.values()
        )
        yield f"The highest IQMs of their kinds are those of {listed(best)}."


def _leader(standing: Standing, operators: Sequence[str], kinds: Mapping[str, str]) -> str:
    if not standing.comparable:
        return (
            "The operators share too few tasks for one ranking. Each one's aggregates rest on its "
            "own tasks; each pair is compared on the tasks that both ran."
        )
    best = standing.aggregates.filter(operator=operators[0], statistic="iqm").row(0, named=True)
    leader = marked(operators[0], kinds)
    score = (
        f"interquartile mean (IQM) over {counted(best['tasks'], 'task')}: "
        f"{with_interval(best['value'], best['low'], best['high'])}, "
        "where 0 is the baseline and 1 the target."
    )
    if len(operators) == 1:
        return f"{leader} has this {score}"
    level = standing.aggregates.filter(statistic="iqm", value=best["value"])["operator"]
    if len(level) > 1:
        return f"{listed(level)} share the highest {score}"
    leads = standing.differences.filter(operator=operators[0], statistic="iqm")
    if not leads["p"].count():
        return f"{leader} has the highest {score}"
    close = leads.filter(~col("supported"))["versus"]
    if close.is_empty():
        verdict = f"The data supports its lead over {listed(leads['versus'], most=4)}."
    else:
        verdict = (
            f"The data does not show that it is better than {listed(close, most=4, last='or')}"
        )
        beaten = leads.filter("supported")["versus"]
        verdict += f", but it beats {listed(beaten, most=4)}." if len(beaten) else "."
    return f"{leader} has the highest {score} {verdict}"


def _supported(differences: pl.DataFrame) -> Iterator[str]:
    """Who beats whom overall, and why an interval clear of 0 may not be enough."""
    wins = differences.filter("supported", statistic="iqm")
    beaten = wins_of(wins)
    if len(beaten) > 1:
        text = "; ".join(
            f"{who} beats {listed(them, most=4)}" for who, them in beaten[:_MOST_NAMED]
        )
        yield f"By IQM, {text}." + " differences.csv has the rest." * (len(beaten) > _MOST_NAMED)
    overall = differences.filter(statistic="iqm", supported=False).drop_nulls("p")
    if (near := overall.filter((col("low") > 0) | (col("high") < 0))).height:
        pairs = (f"{one} against {other}" for one, other in near["operator", "versus"].rows())
        yield (
            f"For {listed(pairs, most=3)}, the difference looks clear on its own, but could be "
            f"chance with so few runs and {differences['p'].count():,} comparisons."
        )


def wins_of(differences: pl.DataFrame) -> list[tuple[str, list[str]]]:
    """Each operator who is ahead in any of these differences, and of whom."""
    ahead = col("difference") > 0
    wins = differences.group_by(
        winner=pl.when(ahead).then("operator").otherwise("versus"), maintain_order=True
    ).agg(losers=pl.when(ahead).then("versus").otherwise("operator"))
    return [(winner, losers) for winner, losers in wins.iter_rows()]


def _weakest(standing: Standing) -> Iterator[str]:
    clear = col("level_with").list.len() == 0
    groups = standing.weakest.filter(clear).partition_by("behaviour")
    for group in sorted(groups, key=len, reverse=True)[:_MOST_NAMED]:
        who = (f"{name} ({score:.2f})" for name, score in group["operator", "score"].iter_rows())
        name = standing.behaviours[group["behaviour"][0]]
        yield f"{name} is the weakest behaviour of {listed(who, most=_MOST_NAMED)}."
    if len(tied := standing.weakest.filter(~clear)["operator"]):
        yield f"No one behaviour is clearly the weakest of {listed(tied, most=4, last='or')}."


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
