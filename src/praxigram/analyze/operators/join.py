"""Join the results by operator."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from polars import col

from praxigram.analyze import kinds
from praxigram.analyze.competency import class_overall
from praxigram.analyze.operators import advice
from praxigram.analyze.operators.comparisons import (
    as_observed,
    behaviour_tasks,
    gaps_of,
    judged,
    with_practice,
)
from praxigram.analyze.operators.mistakes import mistakes_of
from praxigram.analyze.operators.sources import Placed, Sources
from praxigram.competency.classes import ClassStanding
from praxigram.competency.scoring.result import Standing
from praxigram.errors import InputError
from praxigram.estimates import standing_of
from praxigram.estimates.fitting import practised
from praxigram.estimates.standing import STANDING, who_is_ahead
from praxigram.stats.trends import CHANGED, DECLINING, IMPROVED, MOVED, NO_CHANGE
from praxigram.study import RUN_KEYS, Finding, Measure, Result, Study
from praxigram.study.measure import SKILL
from praxigram.study.ordering import by_name
from praxigram.suites import Suite, suite_of

_WATCHED = ("events", "steps", "signals")
_TESTED = ("runs", "p_corrected")
_TRENDS = pl.Schema(
    dict.fromkeys(("operator", "measure"), pl.String)
    | dict.fromkeys(("first", "last"), pl.Float64)
    | {"status": pl.String}
)
_NO_RUNS = pl.DataFrame(schema={"operator": pl.String, "trial": pl.Float64, "value": pl.Float64})


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class OperatorsResult(Result):
    """What all the analyses say of each operator, and what each should practise next.

    Attributes
    ----------
    operators
        In order of rank: operator, runs, excluded (if any run was), benchmarked (an agent, or known
        only by scores), weakness and strength (the clearest), weaknesses (their rows in
        `practice`), strengths (how many are clear), and what the results allow of rank,
        versus_class, trend, trend_in, standard, trials_to_meet, trials_needed, profile, skill,
        habits, iqm, overall, competency_CODE and mean_MEASURE.
    practice
        operator, rank (1 to 3), what, why, evidence ("strong" or "moderate"), kind, own, others,
        runs, p_adjusted, action (what to do differently), seen_in (up to three runs that show
        it) and reliability. An operator without a clear weakness has no row.
    evidence
        operator, rank, run, task and value: those runs, the worst first.
    comparisons
        All that was compared with the others on the same tasks: operator, kind, name, title, runs,
        own, others, lead (in standard deviations of runs; positive is better) with its 95% interval
        low to high, p, p_adjusted, and verdict: "behind", "caught up", "ahead", "unclear" or
        "untested". For the kind "mistake", the name is a row number of `mistakes`.
    weaknesses, strengths
        The comparisons behind `practice`, and the one behind each operator's `strength`.
    mistakes
        operator, task, step, what, reason, runs, of_runs, and the same counts for everyone else,
        others and of_others.
    trends
        operator, measure, first, last, status: the learning curves that could be judged.
    progress
        operator, trial, own, others: the means of the `main` measure.
    main
        The title of the measure that `progress` follows, or "".
    ranked_by
        The code of what the rank is by: "overall", "iqm", "success_rate", "average", "wins",
        "skill" or "merit". Empty if
        there is none, and the order is by name.
    """

    name = "operators"
    title = "Operators"

    operators: pl.DataFrame
    practice: pl.DataFrame
    evidence: pl.DataFrame
    comparisons: pl.DataFrame
    weaknesses: pl.DataFrame
    strengths: pl.DataFrame
    mistakes: pl.DataFrame
    trends: pl.DataFrame
    progress: pl.DataFrame
    main: str
    ranked_by: str

    def tables(self) -> dict[str, pl.DataFrame]:
        """The tables to save, by file name without its ending."""
        return {"operators": self.operators, "practice": self.practice}

    def figures(self) -> dict[str, Any]:
        """How many operators there are, and how many have a clear weakness."""
        return {
            "operators": self.operators.height,
            "with_weakness": self.operators["weakness"].count(),
        }


def join_operators(
    study: Study, results: Sequence[Result], *, suite: Suite | str | Path | None = None
) -> OperatorsResult:
    """Gather what the results say of each operator, and find what each should practise next.

    An operator is advised where they miss a standard, and where they are behind the others who did
    the same tasks, by more than noise and by enough to matter. docs/methods/model.md has the rules.

    Parameters
    ----------
    results
        Any results of this study, in any number.
    suite
        The suite that the competency scores were given, if any.

    Raises
    ------
    InputError
        If no run names its operator.
    """
    if not study.runs["operator"].count():
        raise InputError("No run names its operator. Add a column named operator.")
    sources = Sources.among(study, results)
    standing = sources.benchmark.standing if sources.benchmark else None
    members = behaviour_tasks(standing, suite_of(study, suite) if standing else None)
    mistakes, slips = mistakes_of(study, sources)
    compared = [*gaps_of(study, sources, members), *slips]
    comparisons = judged([gaps for gaps, _ in compared])
    ranked_by, ranks, ahead = _ranking(sources, suite)
    strengths, trends, main = advice.strengths_of(comparisons), _trends(sources), _main(sources)
    lost = advice.lost_fleets(study)
    shortfalls, missed = advice.shortfalls_of(sources.standard)
    weaknesses = advice.weaknesses_of(
        comparisons,
        mistakes,
        members,
        losses=_losses(study, lost),
        trailing=_trailing(ranks, ranked_by),
        shortfalls=shortfalls,
    )
    observed = [as_observed(lost.with_columns(name=pl.lit("fleet"), value=None), "fleet")]
    if main:
        runs = main[1].lazy().drop_nulls("value").with_columns(name=pl.lit(ranked_by))
        observed.append(as_observed(runs, "overall", sign=main[0].direction))
    evidence = advice.runs_that_show(
        study, weaknesses, [*observed, *(one for _, one in compared)], missed
    )
    drags = sources.skill.scores.drags if sources.skill else None
    practice = advice.practice_of(
        weaknesses,
        evidence,
        sources.measures,
        drags=drags,
        scaled=standing is not None,
        ids_suffice=study.runs.select("operator", "run").is_unique().all(),
    )
    strongest = pl.Series(
        [str(advice.item(one)) for one in strengths.rows(named=True)], dtype=pl.String
    )

    operators = by_name(_named_operators(study, sources), "operator")
    for columns in (
        practice.group_by("operator").agg(weakness=col("what").first(), weaknesses=pl.len()),
        strengths.select("operator", strongest.alias("strength"), "strengths"),
        *([ranks.drop(_TESTED, strict=False)] if ranked_by else []),
        *([_trend_words(trends)] if trends.height else []),
        *_further_columns(sources),
    ):
        if not set(columns.columns[1:]) & set(operators.columns):
            operators = operators.join(columns, on="operator", how="left", maintain_order="left")
    operators = operators.with_columns(col("weaknesses", "strengths").cast(pl.Int64).fill_null(0))
    order = [col("rank")] * bool(ranked_by) + [col("runs") == 0]
    operators = operators.sort(order, nulls_last=True, maintain_order=True)
    listed = operators.select("operator")
    return OperatorsResult(
        facts=(*ahead, *advice.advice_findings(operators, weaknesses, comparisons, drags)),
        operators=operators,
        practice=listed.join(practice, on="operator", maintain_order="left_right"),
        evidence=evidence,
        comparisons=comparisons,
        weaknesses=weaknesses,
        strengths=strengths,
        mistakes=mistakes,
        trends=trends,
        progress=_progress(main[1] if main else _NO_RUNS),
        main=main[0].title if main else "",
        ranked_by=ranked_by,
    )


def _ranking(
    sources: Sources, suite: Suite | str | Path | None
) -> tuple[str, pl.DataFrame, tuple[Finding, ...]]:
    """What operators are ranked by, their ranks, and a finding if no result has told them yet.

    The ranking is always that of another result, if one has any.
    """
    columns = ("operator", "rank", "versus_class", *_TESTED)
    for result in sources.competencies[:1]:
        if isinstance(result.standing, ClassStanding):
            return "overall", result.standing.aggregates.select(columns), ()
        if result.standing and result.standing.comparable:
            statistic = result.standing.statistic
            leading = result.standing.aggregates.filter(statistic=statistic)
            rank = col("value").rank("min", descending=True).cast(pl.Int64)
            return _column_of(result.standing), leading.select("operator", rank=rank), ()
        if not result.standing:
            places = range(1, len(result.operators) + 1)
            return "wins", pl.DataFrame({"operator": result.operators, "rank": places}), ()
    if sources.skill and sources.skill.scores.operators.height:
        return "skill", sources.skill.scores.standing.select(columns), ()
    shortlists = (one.shortlist for one in sources.placed if kinds.PROFILES.holds(one))
    by, standing = "", None
    if shortlist := next(filter(None, shortlists), None):
        by, standing = "overall" if shortlist.by == "overall" else "merit", shortlist.standing
    elif sources.metrics:
        overall = class_overall(sources.study, metrics=sources.metrics, suite=suite)
        if overall and overall.fitted:
            by, standing = "overall", standing_of(overall.fitted)
    if standing is None or standing.height < 2:
        return "", pl.DataFrame(), ()
    return by, standing.select(columns), (who_is_ahead(standing, by),)


def _losses(study: Study, lost: pl.DataFrame) -> pl.DataFrame:
    flown = study.runs.group_by("operator").agg(runs=pl.len())
    return flown.join(lost.group_by("operator").agg(own=pl.len()), on="operator")


def _trailing(ranks: pl.DataFrame, ranked_by: str) -> pl.DataFrame:
    if "versus_class" not in ranks.columns:
        ranks = STANDING.to_frame()
    below = ranks.filter(versus_class="below")
    return below.select("operator", "runs", name=pl.lit(ranked_by), p_adjusted="p_corrected")


def _trends(sources: Sources) -> pl.DataFrame:
    """Those of the learning curves, with the skill score's own if they do not follow it."""
    tables, followed = [pl.DataFrame(schema=_TRENDS)], list[Measure]()
    if learning := sources.learning:
        followed = list(learning.followed)
        titles = {measure.name: measure.title for measure in followed}
        tables.append(learning.operators.with_columns(col("measure").replace(titles)))
    if sources.skill and SKILL not in followed:
        whole = sources.skill.scores.curves.filter(col("task").is_null())
        tables.append(whole.with_columns(measure=pl.lit(SKILL.title)))
    trends = pl.concat(table.select(_TRENDS.names()).cast(_TRENDS) for table in tables)
    return trends.filter(col("status").is_in([*CHANGED, NO_CHANGE]))


def _trend_words(trends: pl.DataFrame) -> pl.DataFrame:
    """operator, trend, and trend_in: the measures that clearly change."""
    status = col("status")
    up, down = status.is_in(IMPROVED).any(), (status == DECLINING).any()
    cases = {
        "mixed": up & down,
        "improving": up,
        DECLINING: down,
        "changing": status.is_in(MOVED).any(),
    }
    words = (pl.when(applies).then(pl.lit(word)) for word, applies in cases.items())
    return trends.group_by("operator").agg(
        trend=pl.coalesce(*words, pl.lit(NO_CHANGE)),
        trend_in=col("measure").filter(status != NO_CHANGE).str.join("; ").replace("", None),
    )


def _main(sources: Sources) -> tuple[Measure, pl.DataFrame] | None:
    """The skill score, else Score, else the first measure with a better end, and its runs."""
    if sources.skill and (runs := sources.skill.scores.runs)["skill"].count():
        return SKILL, with_practice(sources.study, runs.select(*RUN_KEYS, value="skill"))
    if (measures := sources.measures) is None or sources.own_suite():
        return None
    ranked = [one for one in measures if one.judged and measures.runs[one.name].count()]
    main = min(ranked, key=lambda measure: measure.name != "score", default=None)
    if main is None:
        return None
    return main, practised(measures).with_columns(value=measures.runs[main.name])


def _progress(runs: pl.DataFrame) -> pl.DataFrame:
    peers = pl.len().over("trial") - 1
    return (
        runs.drop_nulls(["operator", "trial", "value"])
        .group_by("operator", "trial", maintain_order=True)
        .agg(own=col("value").sort().mean())
        .with_columns(
            others=pl.when(peers > 0).then((col("own").sum().over("trial") - col("own")) / peers)
        )
        .sort("trial", maintain_order=True)
    )


def _named_operators(study: Study, sources: Sources) -> pl.DataFrame:
    """operator, runs (without the excluded), excluded (if any was) and benchmarked."""
    scored, watched = (_runs_in(study, tables) for tables in (("scores",), _WATCHED))
    operators = (
        study.runs.select("operator", scored=scored, watched=watched)
        .drop_nulls("operator")
        .group_by("operator")
        .agg(runs=pl.len().cast(pl.Int64), benchmarked=col("scored").any() & ~col("watched").any())
    )
    kinds = {name: kind for result in sources.competencies for name, kind in result.kinds.items()}
    said = col("operator").replace_strict(kinds, default=None, return_dtype=pl.String)
    operators = operators.with_columns(benchmarked=(said == "agent").fill_null(col("benchmarked")))
    kept = [result.runs for result in (sources.performance,) if result]
    kept += [sources.metrics.table] if sources.metrics else []
    kept += [sources.skill.measured.runs] if sources.skill else []
    if not kept:
        return operators
    used = pl.concat(runs.select(RUN_KEYS) for runs in kept).unique()
    used = used.group_by("operator").agg(used=pl.len().cast(pl.Int64))
    runs = col("used").fill_null(0)
    operators = operators.join(used, on="operator", how="left").select(
        "operator", runs=runs, excluded=(col("runs") - runs).clip(0), benchmarked="benchmarked"
    )
    return operators if operators["excluded"].sum() else operators.drop("excluded")


def _further_columns(sources: Sources) -> Iterator[pl.DataFrame]:
    """Tables of operator and what one result says of them."""
    if sources.standard:
        columns = ("trials_to_meet", "trials_needed")
        yield sources.standard.operators.select(
            "operator", col("status").alias("standard"), *columns
        )
    for placed in sources.placed:
        if placed.model.verdict != "none":
            yield _main_profiles(placed)
    if sources.skill:
        skill = sources.skill
        yield skill.scores.operators.select("operator", "skill", skill_low="low", skill_high="high")
        judged = pl.any_horizontal(col("^.*_low$").is_not_null())
        yield skill.habits.operators.filter(judged).select("operator", habits="description")
    for standing in (result.standing for result in sources.competencies if result.standing):
        statistic, name = standing.statistic, _column_of(standing)
        ends = {name: "value", f"{name}_low": "low", f"{name}_high": "high"}
        yield standing.aggregates.filter(statistic=statistic).select("operator", **ends)
        for (code,), rows in standing.competency.partition_by("behaviour", as_dict=True).items():
            yield rows.select("operator", col("score").alias(f"competency_{code}"))
    if (measures := sources.measures) is not None and len(measures):
        means = pl.selectors.by_name(measures.names).sort().mean().name.prefix("mean_")
        yield measures.runs.group_by("operator").agg(means)


def _column_of(standing: Standing) -> str:
    """The column for the aggregate that leads."""
    if isinstance(standing, ClassStanding):
        return "overall"
    return "average" if standing.statistic == "mean" else standing.statistic


def profile_column(placed: Placed) -> str:
    """The column for the main profile in this result: "profile", or "profile_from_scores"."""
    return f"profile_from_{placed.basis.replace(' ', '_')}" if placed.basis else "profile"


def _main_profiles(placed: Placed) -> pl.DataFrame:
    """The profile of more of an operator's runs than any other, its name, and how many they are."""
    column = profile_column(placed)
    names = {one.profile: one.name for one in placed.model.profiles}
    return (
        placed.assignments.drop_nulls("profile")
        .group_by("operator", "profile")
        .len()
        .filter(col("len").rank("max", descending=True).over("operator") == 1)
        .select(
            "operator",
            col("profile").alias(column),
            col("profile").replace_strict(names, return_dtype=pl.String).alias(f"{column}_name"),
            col("len").alias(f"{column}_runs"),
        )
    )


def _runs_in(study: Study, tables: tuple[str, ...]) -> pl.Series:
    present = np.zeros(study.runs.height, bool)
    for table in filter(study.has, tables):
        present[study.run_rows(table)] = True
    return pl.Series(present)
