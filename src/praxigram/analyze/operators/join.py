"""Join the results by operator."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl
from polars import col

from praxigram.analyze.operators.advice import practice_of, strengths_of
from praxigram.analyze.operators.findings import findings_of
from praxigram.analyze.operators.gaps import behaviour_tasks, gaps_of
from praxigram.analyze.operators.mistakes import mistakes_of
from praxigram.analyze.operators.overview import further_columns, named_operators
from praxigram.analyze.operators.result import OperatorsResult
from praxigram.analyze.operators.sources import Sources
from praxigram.analyze.operators.trends import main_measure, progress_of, trend_words, trends_of
from praxigram.analyze.operators.verdicts import judged
from praxigram.errors import InputError
from praxigram.study import Result, Study
from praxigram.study.measure import Measure
from praxigram.study.ordering import by_name
from praxigram.suites import Suite, suite_of

_NO_RUNS = pl.DataFrame(schema={"operator": pl.String, "trial": pl.Float64, "value": pl.Float64})


def join_operators(
    study: Study, results: Sequence[Result], *, suite: Suite | str | Path | None = None
) -> OperatorsResult:
    """Gather what the results say of each operator, and find what each should practise next.

    An operator is advised only where they are behind the others who did the same tasks, by more
    than noise and by enough to matter. docs/operators.md gives the rules.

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
    sources = Sources.among(results)
    standing = sources.benchmark.standing if sources.benchmark else None
    members = behaviour_tasks(standing, suite_of(study, suite) if standing else None)
    mistakes, slips = mistakes_of(study, sources)
    comparisons = judged([*gaps_of(study, sources, members), *slips])
    practice = practice_of(comparisons, mistakes, scaled=standing is not None, members=members)
    trends, main = trends_of(sources), main_measure(sources)

    operators = by_name(named_operators(study, sources), "operator")
    for columns in (
        practice.group_by("operator").agg(weakness=col("what").first(), weaknesses=pl.len()),
        strengths_of(comparisons).select("operator", "strength", "strengths"),
        *([trend_words(trends)] if trends.height else []),
        *further_columns(sources),
    ):
        if not set(columns.columns[1:]) & set(operators.columns):
            operators = operators.join(columns, on="operator", how="left", maintain_order="left")
    operators, order = _ordered(
        operators.with_columns(col("weaknesses", "strengths").cast(pl.Int64).fill_null(0)),
        sources,
        main,
    )
    practice = operators.select("operator").join(
        practice, on="operator", maintain_order="left_right"
    )
    return OperatorsResult(
        settings={},
        facts=findings_of(operators, practice, comparisons, main[0] if main else None),
        omissions=(),
        operators=operators,
        practice=practice,
        comparisons=comparisons,
        mistakes=mistakes,
        trends=trends,
        progress=progress_of(main[1] if main else _NO_RUNS),
        main=main[0].title if main else "",
        order=order,
    )


def _ordered(
    operators: pl.DataFrame, sources: Sources, main: tuple[Measure, pl.DataFrame] | None
) -> tuple[pl.DataFrame, str]:
    """A benchmark's best first. Of a class, those who need the instructor."""
    if sources.benchmark and operators["benchmarked"].all():
        best = sources.benchmark.operators
        place = col("operator").replace_strict(best, range(len(best)), default=len(best))
        return operators.sort(place, maintain_order=True), "The best come first."
    keys, by = [-col("weaknesses"), col("runs") == 0], "name"
    if main:
        trait, runs = main
        means = runs.group_by("operator").agg(col("value").sort().mean())
        mean = col("operator").replace_strict(means["operator"], means["value"], default=None)
        keys.append(-mean if trait.better == "higher" else mean)
        by = f"{trait.title}, from the best"
    order = (
        f"Those with the most to practise come first, and otherwise the order is by {by}."
        if operators["weakness"].count()
        else f"The order is by {by}."
    )
    return operators.sort(keys, nulls_last=True, maintain_order=True), order
