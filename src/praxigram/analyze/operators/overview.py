"""One row for each operator, with the columns that the results allow."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from polars import col

from praxigram.analyze.operators.sources import Placed, Sources
from praxigram.study import RUN_KEYS, Study

_WATCHED = ("events", "steps", "signals")


def named_operators(study: Study, sources: Sources) -> pl.DataFrame:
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


def further_columns(sources: Sources) -> Iterator[pl.DataFrame]:
    """Tables of operator and what one result says of them."""
    for placed in sources.placed:
        if placed.model.verdict != "none":
            yield _main_profiles(placed)
    if sources.skill:
        skill = sources.skill
        yield skill.scores.operators.select("operator", "skill", skill_low="low", skill_high="high")
        judged = pl.any_horizontal(col("^.*_low$").is_not_null())
        yield skill.habits.operators.filter(judged).select("operator", habits="description")
    for standing in (result.standing for result in sources.competencies if result.standing):
        statistic = standing.aggregates["statistic"][0]
        name = "iqm" if statistic == "iqm" else "overall"
        ends = {name: "value", f"{name}_low": "low", f"{name}_high": "high"}
        yield standing.aggregates.filter(statistic=statistic).select("operator", **ends)
        for (code,), rows in standing.competency.partition_by("behaviour", as_dict=True).items():
            yield rows.select("operator", col("score").alias(f"competency_{code}"))
    for trait, runs in sources.measures():
        yield runs.group_by("operator").agg(col("value").sort().mean().alias(f"mean_{trait.name}"))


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
