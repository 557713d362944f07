"""What each operator should practise next, and what they are strongest at."""

from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl
from polars import col

from praxigram.stats.inference import LEVEL
from praxigram.study import Finding, Measure, Measures, Priority
from praxigram.tasks.sequences import UNNAMED_TASK

MOST_ITEMS = 3

_STRONG = LEVEL / 10
_FEWEST_FOR_A_PART = 3
_MOST_NAMED = 3
_ITEM = ("operator", "kind", "name")
_PRACTICE = ("operator", "rank", "what", "why", "evidence", "kind", "own", "others", "runs")


def weaknesses_of(
    comparisons: pl.DataFrame, mistakes: pl.DataFrame, members: pl.DataFrame
) -> pl.DataFrame:
    """Each operator's clearest gaps, with rank, the `part` most at fault, and the `mistake` if any.

    `members` has name and task: the tasks of each competency.
    """
    behind = comparisons.filter(verdict="behind")
    # A task is no item of its own where a competency that it belongs to is one.
    covered = (
        behind.filter(kind="competency")
        .join(members, on="name")
        .select("operator", kind=pl.lit("task"), name="task")
    )
    made = mistakes.with_columns(col("task").replace(UNNAMED_TASK, None)).select(
        "operator",
        kind=pl.lit("mistake"),
        name=pl.int_range(pl.len()).cast(pl.String),
        mistake=pl.struct(pl.exclude("operator")),
    )
    return (
        behind.join(covered, on=_ITEM, how="anti")
        .sort("operator", "p_adjusted", "p", "title", "name")
        .with_columns(rank=pl.int_range(1, pl.len() + 1).over("operator"))
        .filter(col("rank") <= MOST_ITEMS)
        .join(_clearest(comparisons, members), on=_ITEM, how="left", maintain_order="left")
        .join(made, on=_ITEM, how="left", maintain_order="left")
    )


def strengths_of(comparisons: pl.DataFrame) -> pl.DataFrame:
    """operator, the kind and title of their clearest strength, and their clear `strengths`."""
    # Doing nothing earns a fair Precision, and one quick step says little of anyone.
    ahead = comparisons.filter(
        col("verdict") == "ahead",
        col("kind") != "step",
        (col("kind") != "measure") | (col("name") != "precision"),
        (col("kind") != "task") | (col("kind") != "competency").all(),
    )
    return (
        ahead.sort("p_adjusted", -col("lead"), "title")
        .group_by("operator", maintain_order=True)
        .agg(col("kind", "title").first(), strengths=pl.len())
    )


def item(gap: Mapping[str, Any], *, inside: bool = False) -> Finding:
    """What a comparison is about, to stand alone or `inside` a sentence."""
    values = {"kind": gap["kind"], "title": gap["title"], "mistake": gap.get("mistake")}
    return Finding("advice.item", values | {"inside": inside})


def practice_of(
    weaknesses: pl.DataFrame, measures: Measures | None, *, scaled: bool
) -> pl.DataFrame:
    """Give `OperatorsResult.practice`. `scaled` is whether the scores of tasks are normalised."""
    known = {one.name: one for one in measures or () if one.meaning}
    rows = weaknesses.rows(named=True)
    whys = (_why(gap, known.get(gap["name"]), scaled) for gap in rows)
    evidence = pl.when(col("p_adjusted") < _STRONG).then(pl.lit("strong"))
    return weaknesses.with_columns(
        what=pl.Series([str(item(gap)) for gap in rows], dtype=pl.String),
        why=pl.Series(list(map(str, whys)), dtype=pl.String),
        evidence=evidence.otherwise(pl.lit("moderate")),
    ).select(*_PRACTICE, "p_adjusted")


def advice_findings(
    operators: pl.DataFrame, weaknesses: pl.DataFrame, comparisons: pl.DataFrame
) -> Iterator[Finding]:
    """Who is behind at something, and at what most are. Nothing if nobody could be compared."""
    if comparisons.is_empty():
        return
    tested = comparisons.filter(col("verdict") != "untested")
    if tested.is_empty():
        yield Finding("advice.untested", priority=Priority.ANSWER)
        return
    counts = {"compared": tested["operator"].n_unique(), "everyone": operators.height}
    if weaknesses.is_empty():
        yield Finding("advice.nobody_behind", counts, priority=Priority.ANSWER)
        return
    firsts = weaknesses.filter(rank=1).sort("p_adjusted", "p", maintain_order=True)
    clearest = firsts.select("operator", "kind", "title", "mistake").head(_MOST_NAMED)
    values = counts | {"behind": firsts.height, "clearest": clearest}
    yield Finding("advice.behind", values, priority=Priority.ANSWER)
    shared = weaknesses.group_by("kind", "title", how=col("mistake").struct.field("what")).agg(
        col("operator").n_unique(), col("mistake").first()
    )
    top = shared.filter(col("operator") == col("operator").max(), col("operator") > 1)
    if top.height:
        values = {"things": top.sort("title", "kind", "how").select("kind", "title", "mistake")}
        values |= {"operators": top["operator"][0], "agents": operators["benchmarked"].all()}
        yield Finding("advice.commonest", values)


def _why(gap: Mapping[str, Any], measure: Measure | None, scaled: bool) -> Finding:
    if gap["kind"] == "mistake":
        return Finding("advice.why_mistake", gap["mistake"])
    values = {name: gap[name] for name in ("kind", "own", "others", "runs")} | {
        "clearest": gap["part"]
    }
    fault = None
    if measure and gap["kind"] == "measure":
        fault = measure.low if measure.direction > 0 else measure.high
    return Finding("advice.why", values | {"fault": fault, "scaled": scaled})


def _clearest(comparisons: pl.DataFrame, members: pl.DataFrame) -> pl.DataFrame:
    """The part of a competency (a task) or of pace (a step) that is most clearly behind."""
    short = comparisons.filter(col("high") < 0, col("runs") >= _FEWEST_FOR_A_PART)
    short = short.select("operator", "kind", "high", part="name")
    tasks = (
        short.filter(kind="task")
        .join(members.filter(pl.len().over("name") > 1), left_on="part", right_on="task")
        .with_columns(kind=pl.lit("competency"))
    )
    steps = short.filter(kind="step").with_columns(kind=pl.lit("pace"), name=pl.lit("pace"))
    return pl.concat([tasks, steps]).sort("high", "part").group_by(_ITEM).agg(col("part").first())
