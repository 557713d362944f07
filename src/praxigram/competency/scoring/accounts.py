"""What a benchmark shows beside its scores: errors, costs, and its tasks' kinds and difficulty."""

from collections.abc import Iterator, Sequence
from itertools import product

import polars as pl
from polars import col

from praxigram.competency.outcomes import Outcomes, with_ties
from praxigram.estimates import fit_runs
from praxigram.study import RUN_KEYS, Finding, Omission, Priority, Study
from praxigram.study.columns import plain_name
from praxigram.study.endings import TIMEOUT
from praxigram.study.schema import CATEGORY_NAMES, CLUSTER

_MOST_CATEGORIES = 200


def categories_of(study: Study) -> tuple[pl.DataFrame | None, tuple[Omission, ...]]:
    """task and category, from the first column that sorts the tasks into kinds, if any does."""
    omissions = []
    for name, kinds in _labels_of_tasks(study, CATEGORY_NAMES):
        count = kinds["label"].n_unique()
        if count < 2:
            continue
        if kinds["task"].is_duplicated().any():
            reason = "from the competencies, as one task's name has several of its values"
            omissions.append(Omission("column", reason, (name,), "category_varies"))
        elif count > _MOST_CATEGORIES:
            reason = f"from the competencies, as it has over {_MOST_CATEGORIES} values"
            omissions.append(Omission("column", reason, (name,), "too_many_categories"))
        else:
            return kinds.sort("label", "task").rename({"label": "category"}), tuple(omissions)
    return None, tuple(omissions)


def with_clusters(runs: pl.DataFrame, study: Study) -> pl.DataFrame:
    """The runs with a number for the `cluster` of their task, if the study has that column.

    A task without one is alone. A column that varies within a task is about something else.
    """
    for _, labels in _labels_of_tasks(study, (CLUSTER,)):
        if labels["task"].is_unique().all() and 1 < labels["label"].n_unique() < labels.height:
            runs = runs.join(
                labels, left_on="logged_as", right_on="task", how="left", maintain_order="left"
            )
            unit = pl.struct("label", pl.when(col("label").is_null()).then("task"))
            return runs.with_columns(cluster=unit.rank("dense")).drop("label")
    return runs


def _labels_of_tasks(study: Study, names: Sequence[str]) -> Iterator[tuple[str, pl.DataFrame]]:
    """Each column of one of these names, with its distinct pairs of task and label."""
    tables = [study.table(name) for name in ("scores", "runs", "references") if study.has(name)]
    for name, table in product(names, tables):
        for own in table.columns:
            if plain_name(own) == name:
                labels = table.select("task", label=col(own).cast(pl.String))
                yield own, labels.drop_nulls().unique()


def errors_of(outcomes: Outcomes, scored: pl.DataFrame) -> pl.DataFrame:
    """operator, runs, errors, timeouts, error_rate, and the mean score with and without them.

    `scored` has the normalised runs. The table is empty if no run broke off.
    """
    finished = scored.select("run", "operator", "clipped", task="logged_as")
    finished = finished.join(outcomes.failed, on=RUN_KEYS, how="anti")
    failed = outcomes.failed.select(*RUN_KEYS, "status", clipped=0.0)
    broke, score = col("status").is_not_null(), col("clipped").sort()
    table = (
        pl.concat([finished, failed], how="diagonal")
        .group_by("operator", "task")
        .agg(
            runs=pl.len(),
            errors=(col("status") != TIMEOUT).sum(),
            timeouts=(col("status") == TIMEOUT).sum(),
            score_if_failed=score.mean(),
            score_if_dropped=col("clipped").filter(~broke).sort().mean(),
        )
        .group_by("operator")
        .agg(col("runs", "errors", "timeouts").sum(), col("^score_if_.*$").sort().mean())
        .with_columns(error_rate=(col("errors") + col("timeouts")) / col("runs"))
        .sort("operator")
    )
    return (
        with_ties(table, "score_if_failed", "score_if_dropped") if failed.height else table.clear()
    )


def error_findings(errors: pl.DataFrame, policy: str) -> Iterator[Finding]:
    """How many runs broke off, and any pair whose order depends on how they are counted."""
    if errors.is_empty():
        return
    rates = errors.filter(col("error_rate") > 0).sort(-col("error_rate"), "operator")
    broken = (errors["errors"] + errors["timeouts"]).sum()
    values = {"broken": broken, "runs": errors["runs"].sum(), "policy": policy}
    yield Finding("competency.errors", values | {"rates": rates["operator", "error_rate"]})
    # Any change of order shows between some two neighbours.
    figures = ("score_if_failed", "score_if_dropped")
    ranked = errors.drop_nulls().sort(*figures, "operator", descending=True)
    after = ranked.with_columns(
        versus=col("operator").shift(-1), gain=col(figures[1]).diff().shift(-1)
    )
    for row in after.filter(col("gain") > 0).head(1).iter_rows(named=True):
        pair = {"versus": row["versus"], "policy": policy}
        yield Finding(
            "competency.turns_on_errors", pair, subject=row["operator"], priority=Priority.ANSWER
        )


def costs_of(runs: pl.DataFrame, outcomes: Outcomes, *, comparable: bool) -> pl.DataFrame:
    """operator, runs, cost, total_cost, score, cost_per_success and frontier, cheapest first.

    Cost and score are means of the tasks' means, over the runs that have a cost. An operator is on
    the frontier unless another is as good and as cheap, and better or cheaper.
    """
    spent = outcomes.costs.rename({"task": "logged_as"})
    table = (
        runs.join(spent, on=["run", "operator", "logged_as"])
        .group_by("operator", "task")
        .agg(col("cost", "clipped").sort().mean(), runs=pl.len(), total=col("cost").sort().sum())
        .group_by("operator")
        .agg(
            col("runs").sum(),
            col("cost").sort().mean(),
            total_cost=col("total").sort().sum(),
            score=col("clipped").sort().mean(),
            tasks=pl.len(),
        )
    )
    table = with_ties(table, "cost", "score").sort("cost", -col("score"), "operator")
    best = col("score") == col("score").cum_max()
    cheapest = col("cost") == col("cost").min().over("score")
    return table.with_columns(
        cost_per_success=pl.when(col("score") > 0).then(col("cost") / col("score")),
        frontier=pl.when(pl.lit(comparable)).then(best & cheapest),
    )


def cost_findings(costs: pl.DataFrame, statistic: str) -> Iterator[Finding]:
    """Whose successes cost least, and who is on the frontier."""
    priced = costs.drop_nulls("cost_per_success").sort("cost_per_success", "operator")
    if priced.height and (costs["cost"] > 0).any() and not costs["frontier"].has_nulls():
        values = priced.row(0, named=True) | {
            "operators": costs.height,
            "frontier": costs.filter("frontier")["operator"],
            "pass_fail": statistic == "success_rate",
        }
        yield Finding("competency.cost", values, subject=priced["operator"][0])


def difficulty_of(task_scores: pl.DataFrame) -> pl.DataFrame:
    """task, operators, runs, score, difficulty and solved_by, hardest first.

    Difficulty is one less the score that an average operator would get. It is the task's level in
    the model of operators and tasks, with their roles exchanged. So a task is no easier for having
    been given to the best operators only. Where all did every task, that level is the plain mean.
    """
    cells, score = task_scores.sort("task", "operator"), col("clipped")
    level: pl.Expr = col("score")
    if cells.height < cells["operator"].n_unique() * cells["task"].n_unique():
        exchanged = cells.select(operator="task", task="operator")
        if fitted := fit_runs(exchanged, cells["clipped"]):
            level = col("task").replace_strict(fitted.operators, fitted.model.levels().value)
    table = cells.group_by("task", maintain_order=True).agg(
        operators=pl.len(),
        runs=col("runs").sum(),
        score=score.mean(),
        solved_by=pl.when(score.max() == 0)
        .then(pl.lit("nobody"))
        .when(score.min() == 1)
        .then(pl.lit("everybody"))
        .otherwise(pl.lit("some")),
    )
    table = table.insert_column(4, (1 - level).clip(0, 1).round(12).alias("difficulty"))
    return table.sort(-col("difficulty"), "task")


def difficulty_findings(difficulty: pl.DataFrame) -> Iterator[Finding]:
    """How many tasks tell no operators apart."""
    counts = {who: (difficulty["solved_by"] == who).sum() for who in ("nobody", "everybody")}
    if difficulty.height > 1 and any(counts.values()):
        yield Finding("competency.task_extremes", counts | {"tasks": difficulty.height})
