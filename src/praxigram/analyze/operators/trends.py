"""How each operator changes with practice."""

import polars as pl
from polars import col

from praxigram.analyze.operators.sources import Sources, with_trials
from praxigram.stats.trends import CHANGED, DECLINING, IMPROVED, NO_CHANGE
from praxigram.study.measure import Measure

_TRENDS = pl.Schema(
    dict.fromkeys(("operator", "measure"), pl.String)
    | dict.fromkeys(("first", "last"), pl.Float64)
    | {"status": pl.String}
)
_SKILL = Measure("Skill", "", "", "", "higher")


def trends_of(sources: Sources) -> pl.DataFrame:
    """Give `OperatorsResult.trends`."""
    tables = [pl.DataFrame(schema=_TRENDS)]
    if sources.skill:
        whole = sources.skill.scores.curves.filter(col("task").is_null())
        tables.append(whole.with_columns(measure=pl.lit(_SKILL.title)))
    if learning := sources.learning:
        titles = {trait.name: trait.title for trait in learning.followed}
        tables.append(learning.operators.with_columns(col("measure").replace(titles)))
    trends = pl.concat(table.select(_TRENDS.names()).cast(_TRENDS) for table in tables)
    return trends.filter(col("status").is_in([*CHANGED, NO_CHANGE]))


def trend_words(trends: pl.DataFrame) -> pl.DataFrame:
    """operator and trend: "improving", "declining", "mixed" or "no clear change"."""
    up, down = col("status").is_in(IMPROVED).any(), (col("status") == DECLINING).any()
    word = pl.when(up & down).then(pl.lit("mixed")).when(up).then(pl.lit("improving"))
    return trends.group_by("operator").agg(
        trend=word.when(down).then(pl.lit(DECLINING)).otherwise(pl.lit(NO_CHANGE))
    )


def main_measure(sources: Sources) -> tuple[Measure, pl.DataFrame] | None:
    """The skill score, else Score, else the first measure with a better end, and its runs."""
    if sources.skill and sources.skill.scores.runs["skill"].count():
        runs = with_trials(sources.skill.scores.runs)
        return _SKILL, runs.select("operator", "trial", value="skill")
    ranked = [
        (trait, runs)
        for trait, runs in sources.measures()
        if trait.better != "neither" and runs["value"].count() and not sources.own_suite()
    ]
    return min(ranked, key=lambda measure: measure[0].name != "score", default=None)


def progress_of(runs: pl.DataFrame) -> pl.DataFrame:
    """Give `OperatorsResult.progress`, from operator, trial and value."""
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
