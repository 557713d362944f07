"""Put every run on one scale, where the baseline is 0 and the target is 1."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import polars as pl
from polars import col

from praxigram.competency.outcomes import with_ties
from praxigram.errors import InputError
from praxigram.study import Finding, Omission, Priority
from praxigram.suites import Suite, Task
from praxigram.wording import quoted

_FAULTS = {
    "no_scale": "no baseline or target is given",
    "no_target": "no target is given",
    "no_baseline": "no baseline is given, and no baseline operator has a usable run",
    "target_below_baseline": "the target is at or below the baseline",
    "target_above_baseline": "the target is at or above the baseline",
}
_WILDEST = 1e30  # Ratios of fourth powers, which degrees of freedom take, are still floats.
_UNNAMED = "unnamed-"
_MEAN_SCORE = col("score").sort().mean()


@dataclass(frozen=True)
class Normalised:
    """The runs of the tasks that can be scored.

    Attributes
    ----------
    runs
        run, operator, task (the suite's name), logged_as, kind, idle (of a baseline operator),
        score, baseline, baseline_from, target, normalised (linear, unclipped) and clipped (0 to 1,
        logarithmic for an open-ended task).
    """

    runs: pl.DataFrame
    omissions: tuple[Omission, ...]
    notes: tuple[Finding, ...]


def normalise(
    finals: pl.DataFrame, suite: Suite | None, references: pl.DataFrame | None, *, seeded: bool
) -> Normalised:
    """Compare each run with its baseline and its target.

    Parameters
    ----------
    finals
        run, operator, task and score. A run without a score has failed, and counts as 0.
    seeded
        Whether equal run ids mean equal seeds, so that runs can be paired with the baseline's.
    """
    runs = _named(finals, suite).remove(col("idle") & col("score").is_null())
    tasks = _yardsticks(runs, suite, references)
    sign = -1 if suite and suite.better == "lower" else 1
    tasks = with_ties(tasks, "baseline", "target").with_columns(fault=_fault(sign))
    omissions = tuple(
        Omission("task", _FAULTS[code], tuple(group["task"]), code)
        for (code,), group in tasks.drop_nulls("fault").partition_by("fault", as_dict=True).items()
    )
    runs = runs.join(tasks.filter(col("fault").is_null()), on="task", maintain_order="left")
    seeds = (
        runs.filter("idle", ~col("run").str.starts_with(_UNNAMED), pl.lit(seeded))
        .group_by("task", "run")
        .agg(same_seed=_MEAN_SCORE)
    )
    runs = runs.join(seeds, on=["task", "run"], how="left", maintain_order="left")
    runs = with_ties(runs, "score", "baseline", "target", "same_seed")
    paired = sign * (col("target") - col("same_seed")) > 0
    runs = runs.with_columns(
        baseline=pl.when(paired).then("same_seed").otherwise("baseline"),
        baseline_from=pl.when(paired).then(pl.lit("same seed")).otherwise("baseline_from"),
    )
    nothing = col("idle") | col("score").is_null()
    runs = runs.with_columns(normalised=pl.when(nothing).then(0.0).otherwise(linear_score()))
    runs = with_ties(runs, "normalised")
    within = col("normalised").clip(0, 1)
    runs = runs.with_columns(
        clipped=pl.when(col("kind") == "open").then((1 + within).log(2)).otherwise(within)
    )
    if (wild := runs.filter(~(col("normalised").abs() < _WILDEST).fill_null(False))).height:
        raise InputError(
            f"The scores of {quoted(wild['task'][0])} are out of all proportion to its baseline "
            "and target. Check that the three are in the same unit."
        )
    return Normalised(runs.drop("fault", "same_seed"), omissions, tuple(_notes(runs, seeded)))


def linear_score() -> pl.Expr:
    """How far the score lies from the baseline towards the target."""
    return (col("score") - col("baseline")) / (col("target") - col("baseline"))


def _named(finals: pl.DataFrame, suite: Suite | None) -> pl.DataFrame:
    names = {name: (suite and suite.name_of(name)) or name for name in finals["task"].unique()}
    idle = [name for name in finals["operator"].unique() if suite and suite.is_baseline(name)]
    return finals.select(
        "run",
        "operator",
        col("task").replace_strict(names),
        "score",
        logged_as="task",
        idle=col("operator").is_in(idle),
    )


def _yardsticks(
    runs: pl.DataFrame, suite: Suite | None, references: pl.DataFrame | None
) -> pl.DataFrame:
    """Each task's kind, target, and baseline for a run that has none of its own seed."""
    names = runs["task"].unique().sort()
    stated = _stated(references, names, suite)
    means = dict(runs.filter("idle").group_by("task").agg(_MEAN_SCORE).iter_rows())
    rows = []
    for name in names:
        task = (suite and suite.task(name)) or Task(agents=None)
        baseline, target = stated.get(name, (task.baseline, task.target))
        source = "task mean" if name in means else "references" if name in stated else "suite"
        rows.append((name, task.kind, source, means.get(name, baseline), target))
    schema = dict.fromkeys(["task", "kind", "baseline_from"], pl.String)
    return pl.DataFrame(
        rows, {**schema, "baseline": pl.Float64, "target": pl.Float64}, orient="row"
    )


def _stated(
    references: pl.DataFrame | None, tasks: Iterable[str], suite: Suite | None
) -> dict[str, tuple[float, float]]:
    """The references' baseline and target, by the name that each task has in the runs."""
    if references is None:
        return {}
    known = set(tasks)
    any_case = {name.casefold(): name for name in sorted(known)}
    stated: dict[str, tuple[float, float]] = {}
    for spelling, baseline, target in references.select("task", "baseline", "target").iter_rows():
        name = (suite and suite.name_of(spelling)) or spelling
        name = name if name in known else any_case.get(name.casefold(), name)
        if stated.setdefault(name, (baseline, target)) != (baseline, target):
            raise InputError(
                f"The references list {quoted(name)} twice, with different figures. Keep one row."
            )
    return stated


def _fault(sign: int) -> pl.Expr:
    """The code of why a task cannot be scored, or null."""
    no_target, no_baseline = col("target").is_null(), col("baseline").is_null()
    return (
        pl.when(no_target & no_baseline)
        .then(pl.lit("no_scale"))
        .when(no_target)
        .then(pl.lit("no_target"))
        .when(no_baseline)
        .then(pl.lit("no_baseline"))
        .when(sign * (col("target") - col("baseline")) <= 0)
        .then(pl.lit("target_below_baseline" if sign > 0 else "target_above_baseline"))
    )


def _notes(runs: pl.DataFrame, seeded: bool) -> Iterator[Finding]:
    if not seeded:
        if runs.filter("idle")["task"].is_duplicated().any():
            yield Finding("competency.no_seeds", priority=Priority.LIMIT)
        return
    unpaired = runs.filter(~col("idle"), baseline_from="task mean")["same_seed"]
    if reached := unpaired.count():
        yield Finding("competency.baseline_at_target", {"runs": reached}, priority=Priority.LIMIT)
    if absent := unpaired.null_count():
        yield Finding("competency.no_baseline_of_seed", {"runs": absent}, priority=Priority.LIMIT)
