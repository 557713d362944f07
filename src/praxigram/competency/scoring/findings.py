"""What a benchmark's scores say."""

from collections.abc import Iterator, Mapping, Sequence

import polars as pl
from polars import col

from praxigram.competency.scoring.comparisons import MOST_IN_ALL_PAIRS, MOST_IN_PAIRS, wins_of
from praxigram.competency.scoring.result import RateStanding, Standing
from praxigram.study import Finding, Priority

_MOST_BEHAVIOURS = 6


def standing_findings(
    standing: Standing, operators: Sequence[str], kinds: Mapping[str, str]
) -> Iterator[Finding]:
    """Who leads, what the data supports, the weak spots, and which tasks they rest on."""
    if isinstance(standing, RateStanding):
        yield from _rates(standing, operators)
    elif standing.comparable:
        yield from _leaders(standing, operators, kinds)
    else:
        yield Finding("competency.no_ranking", priority=Priority.ANSWER)
    yield from _supported(standing.differences, standing.statistic)
    if len(standing.behaviours) > 1 and not isinstance(standing, RateStanding):
        yield from _weakest(standing)
    yield from _coverage(standing, operators)


def rank_findings(
    shown: pl.DataFrame, tested: pl.DataFrame, best: str, better: str
) -> Iterator[Finding]:
    """What scores without a scale tell. The best is clearly so only if it beats every rival.

    `shown` and `tested` hold the probabilities of improvement, the latter with small-sample
    intervals.
    """
    yield Finding("competency.no_scale", {"better": better}, priority=Priority.ANSWER)
    rivals = tested.filter(operator=best).sort("low", "probability", "versus")
    for rival, low in rivals.head(1)["versus", "low"].iter_rows():
        closest = shown.filter(operator=best, versus=rival).row(0, named=True)
        if low is None:
            yield Finding(
                "competency.ranks_untested", closest, subject=best, priority=Priority.ANSWER
            )
        elif low > 0.5:
            yield Finding("competency.ranks_best", closest, subject=best, priority=Priority.ANSWER)
        else:
            yield Finding("competency.ranks_first", closest, subject=best, priority=Priority.ANSWER)


def pair_findings(operators: int, pairs: int) -> Iterator[Finding]:
    """Why not every pair of operators is compared."""
    if operators > MOST_IN_PAIRS:
        values = {"operators": operators, "compared": MOST_IN_PAIRS}
        yield Finding("competency.best_only", values, priority=Priority.LIMIT)
    elif operators > MOST_IN_ALL_PAIRS:
        values = {"operators": operators, "pairs": pairs}
        yield Finding("competency.some_pairs", values, priority=Priority.LIMIT)
    elif apart := operators * (operators - 1) // 2 - pairs:
        yield Finding("competency.pairs_apart", {"pairs": apart}, priority=Priority.LIMIT)


def _leaders(
    standing: Standing, operators: Sequence[str], kinds: Mapping[str, str]
) -> Iterator[Finding]:
    iqms = standing.aggregates.filter(statistic="iqm").sort(-col("value"), "operator")
    kind = pl.Series([kinds.get(name) for name in iqms["operator"]], dtype=pl.String)
    iqms = iqms.select("operator", "value", "low", "high", "tasks", kind=kind)
    best, name = iqms.row(0, named=True), operators[0]
    if len(operators) == 1:
        yield Finding("competency.only_operator", best, subject=name, priority=Priority.ANSWER)
    elif len(level := iqms.filter(value=best["value"])["operator"]) > 1:
        values = best | {"operators": level}
        yield Finding("competency.shared_lead", values, priority=Priority.ANSWER)
    else:
        leads = standing.differences.filter(operator=name, statistic="iqm")
        leads = leads.drop_nulls("p")
        beaten, close = (leads.filter(supported=side)["versus"] for side in (True, False))
        values = best | {"beaten": beaten, "close": close}
        yield Finding("competency.leader", values, subject=name, priority=Priority.ANSWER)
    firsts = iqms.drop_nulls("kind").filter(col("kind").is_first_distinct())
    if firsts.height > 1:
        yield Finding("competency.best_of_kinds", {"best": firsts["operator", "kind", "value"]})


def _rates(standing: RateStanding, operators: Sequence[str]) -> Iterator[Finding]:
    """The best rate, whom it beats, how steadily it succeeds, and what the intervals mean."""
    statistic, name = standing.statistic, operators[0]
    main = standing.aggregates.filter(statistic=statistic).sort(-col("value"), "operator")
    best = main.row(0, named=True)
    leads = standing.differences.filter(operator=name, statistic=statistic)
    if len(operators) == 1:
        yield Finding("competency.only_rate", best, subject=name, priority=Priority.ANSWER)
    elif not standing.comparable:
        values = {"statistic": statistic, "rates": main.sort("operator")}
        yield Finding("competency.rates_apart", values, priority=Priority.ANSWER)
    elif len(level := main.filter(value=best["value"])["operator"]) > 1:
        values = best | {"operators": level}
        yield Finding("competency.shared_rate", values, priority=Priority.ANSWER)
    else:
        close = leads.filter(~col("supported"), col("p").is_not_null())
        values = best | {
            "beaten": leads.filter("supported", col("difference") > 0)["versus"],
            "close": close["versus"],
            "untested": leads.filter(col("p").is_null())["versus"],
        }
        yield Finding("competency.best_rate", values, subject=name, priority=Priority.ANSWER)
        wanting = close.filter(col("tasks_needed") > col("tasks"), pl.lit(standing.sampled))
        for row in wanting.head(1).iter_rows(named=True):
            yield Finding("competency.tasks_needed", row, subject=name)
    own = standing.aggregates.filter(col("statistic").str.starts_with("pass"), operator=name)
    if own.height > 2:
        once, always = own["value"].tail(2)
        tries = int(own["statistic"][-1].removeprefix("pass^"))
        yield Finding(
            "competency.repeats", {"k": tries, "once": once, "always": always}, subject=name
        )
    scored = standing.competency.filter(col("score").is_not_null(), operator=name)
    if scored["score"].n_unique() > 1:
        ends = scored.with_columns(col("behaviour").replace(dict(standing.behaviours)))
        ends = ends.sort("score", "behaviour")[[0, -1]]
        yield Finding("competency.category_range", {"ends": ends}, subject=name)
    if main["low"].has_nulls():
        names = main.filter(col("low").is_null())["operator"]
        yield Finding("competency.no_interval", {"operators": names}, priority=Priority.LIMIT)
    reading = {"sampled": standing.sampled, "clusters": standing.clusters}
    yield Finding("competency.tasks_read", reading, priority=Priority.LIMIT)


def _supported(differences: pl.DataFrame, statistic: str) -> Iterator[Finding]:
    """Who beats whom overall, and why an interval clear of 0 may not be enough."""
    overall = differences.filter(statistic=statistic).drop_nulls("p")
    if (wins := wins_of(overall.filter("supported"))).height > 1:
        yield Finding("competency.wins", {"wins": wins, "statistic": statistic})
    if (near := overall.filter(~col("supported"), (col("low") > 0) | (col("high") < 0))).height:
        values = {"pairs": near["operator", "versus"], "comparisons": differences["p"].count()}
        yield Finding("competency.could_be_chance", values)


def _weakest(standing: Standing) -> Iterator[Finding]:
    """A lowest score that has no interval is only described."""
    score = col("score")
    rows = standing.competency.filter(score.count().over("operator") > 1).select(
        "operator",
        "behaviour",
        tested=col("low").is_not_null(),
        tied=(score == score.min()).sum().over("operator") > 1,
    )
    lowest = standing.weakest.join(rows, on=["operator", "behaviour"], maintain_order="left")
    unclear = col("tied") | (col("tested") & (col("level_with").list.len() > 0))
    groups = lowest.filter(~unclear).partition_by("behaviour", "tested")
    for group in sorted(groups, key=len, reverse=True)[:_MOST_BEHAVIOURS]:
        code, values = group["behaviour"][0], {"operators": group["operator", "score"]}
        if group["tested"][0]:
            yield Finding("competency.weakest", values, subject=standing.behaviours[code])
        else:
            yield Finding("competency.lowest", values, subject=standing.behaviours[code])
    if len(level := lowest.filter(unclear)["operator"]):
        yield Finding("competency.no_weakest", {"operators": level})


def _coverage(standing: Standing, operators: Sequence[str]) -> Iterator[Finding]:
    ranked = standing.competency.filter(col("operator").is_in(operators))
    if partial := ranked.filter(col("tasks_run").is_between(0, "tasks", closed="none")).height:
        values = {"partial": partial, "scores": ranked.height}
        yield Finding("competency.partial_scores", values, priority=Priority.LIMIT)
    if missing := ranked["score"].null_count():
        yield Finding("competency.missing_scores", {"missing": missing}, priority=Priority.LIMIT)
    tasks = standing.task_scores.filter(col("operator").is_in(operators))["task"].n_unique()
    if isinstance(standing, RateStanding):
        if (
            standing.comparable
            and (standing.aggregates.filter(statistic=standing.statistic)["tasks"] < tasks).any()
        ):
            yield Finding("competency.own_tasks", {"tasks": tasks}, priority=Priority.LIMIT)
    elif standing.comparable and (shared := standing.aggregates["tasks"][0]) < tasks:
        values = {"shared": shared, "tasks": tasks}
        yield Finding("competency.shared_tasks", values, priority=Priority.LIMIT)
