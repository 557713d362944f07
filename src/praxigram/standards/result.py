"""From the measures of runs and a standard to who has met it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from polars import col

from praxigram.errors import InputError
from praxigram.standards.progress import FORECAST, LAPSED, MET, NOT_YET, PROGRESS, follow
from praxigram.stats.forecast import FEWEST_RUNS, HORIZON
from praxigram.study import RUN_KEYS, Finding, Measures, Omission, Priority, Result
from praxigram.study.ordering import by_name
from praxigram.study.requirements import Requirement
from praxigram.study.result import run_names

MOST_TASKS = 200
"""Of a standard that holds for each task, since each has a forecast of its own."""

_UNLIKELY = 0.2


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class StandardResult(Result):
    """Who meets a standard, how many trials that took, and how many the others still need.

    A trial here is one of an operator's own runs.

    Attributes
    ----------
    operators
        operator; status, which is "met", "lapsed" or "not yet"; trials_to_meet, up to the run that
        first completed it; trials; streak, the latest runs in a row that passed; trials_needed, the
        median forecast, with its 95% interval low to high; and the chance of meeting it within 50
        more. A forecast is null where it lies beyond those 50.
    by_task
        The same for each operator and task, if the standard holds for each task. `operators` then
        has the sums of the trials, and no forecast.
    shortfalls
        For each requirement that an operator's last runs missed: operator, task, measure,
        requirement, sign, limit, recent (the mean of those runs), and how many failed of the runs.
    runs
        run, operator, task, trial, passed, streak, recent, and value_MEASURE.
    curve
        trial, operators (who took it and had not met the standard before), met (at that trial), and
        share: who have met it by then, allowing for those who stopped (Kaplan and Meier).
    """

    name = "standard"
    title = "Standard"

    requirements: tuple[Requirement, ...]
    last: int
    operators: pl.DataFrame
    by_task: pl.DataFrame | None
    shortfalls: pl.DataFrame
    runs: pl.DataFrame
    curve: pl.DataFrame

    def tables(self) -> dict[str, pl.DataFrame]:
        """The tables to save, by file name without its ending."""
        by_task = {} if self.by_task is None else {"standard_by_task": self.by_task}
        return {
            "standard": self.operators,
            **by_task,
            "standard_by_trial": self.curve,
            "shortfalls": self.shortfalls,
        }

    def figures(self) -> dict[str, Any]:
        """How many operators have each status."""
        return {word: self.operators.filter(status=word).height for word in (MET, LAPSED, NOT_YET)}


def judge_standard(
    measures: Measures,
    requirements: Sequence[Requirement],
    *,
    last: int = 1,
    per_task: bool = False,
    tasks: Sequence[str] = (),
    forecast: bool = True,
    seed: int = 0,
) -> StandardResult:
    """Hold operators to a standard. `praxigram.check_standard` describes most of the options.

    A standard for each task also holds for `tasks` that nobody has tried yet.
    """
    used = measures.choose(need.measure.name for need in requirements)
    dated = used.practice.count() > 0
    placed = used.runs["operator"].is_not_null() & (used.practice.is_not_null() | (not dated))
    per_task = per_task or any(need.task is not None for need in requirements)
    keys = used.runs.select(*RUN_KEYS, trial=used.practice).with_row_index("row").filter(placed)
    keys = keys.sort("operator", "trial", "row")
    everyone = by_name(used.study.runs.select("operator").drop_nulls().unique(), "operator")
    if keys.is_empty():
        raise InputError(
            "A standard is met by operators, and no measured run names one. Add a column operator, "
            "or name yours with --column operator=NAME."
        )
    values = used.runs.select(used.names)
    parts, judged = {}, []
    for task, own in _scopes(keys, requirements, per_task, tasks).items():
        runs = keys if task is None else keys.filter(task=task)
        parts[task] = part = follow(
            runs,
            values[runs["row"]],
            own,
            operators=everyone["operator"],
            last=last,
            seed=seed,
            forecast=dated and forecast,
        )
        judged.append(part.runs.hstack(values[runs["row"]].select(pl.all().name.prefix("value_"))))

    def stacked(table: str) -> pl.DataFrame:
        rows = pl.concat(
            getattr(part, table).with_columns(task=pl.lit(task, pl.String))
            for task, part in parts.items()
        )
        rows = rows.select("operator", "task", pl.exclude("operator", "task"))
        return everyone.join(rows, on="operator", maintain_order="left_right")

    progress, shortfalls, runs = stacked("operators"), stacked("shortfalls"), pl.concat(judged)
    operators = _in_every_task(progress) if per_task else progress.drop("task")
    curve = _curve(operators)
    stated = {"requirements": list(map(_stated, requirements)), "last": last, "per_task": per_task}
    facts = [
        *_statuses(operators, curve, stated),
        *_forecasts(progress, dated=dated and forecast, per_task=per_task),
        *_obstacles(operators, shortfalls, requirements, last),
        *_order(keys, dated=dated, per_task=per_task),
    ]
    outside = keys.join(runs, on=RUN_KEYS, how="anti", nulls_equal=True, maintain_order="left")
    return StandardResult(
        requirements=tuple(requirements),
        last=last,
        operators=operators,
        by_task=progress if per_task else None,
        shortfalls=shortfalls,
        runs=runs,
        curve=curve,
        settings={"require": list(map(str, requirements)), "last": last}
        | {"per_task": per_task, "seed": seed},
        facts=tuple(facts),
        omissions=(*used.omissions, *_left_out(used, placed, outside, runs)),
    )


def _scopes(
    runs: pl.DataFrame, requirements: Sequence[Requirement], per_task: bool, due: Sequence[str]
) -> dict[str | None, list[Requirement]]:
    """The requirements on each task that has any, or on all runs together under None."""
    if not per_task:
        return {None: list(requirements)}
    tasks = runs["task"].drop_nulls().unique()
    if not 0 < len(tasks) <= MOST_TASKS:
        raise InputError(
            f"A standard for each task needs from 1 to {MOST_TASKS} tasks, and the runs have "
            f"{len(tasks):,}. Leave out --per-task, or name the column with --column task=NAME."
        )
    named = {need.task for need in requirements if need.task is not None}
    tasks = by_name(pl.Series("task", list({*tasks, *named, *due})).to_frame(), "task")["task"]
    scopes = {}
    for task in tasks:
        own = [need for need in requirements if need.task == task]
        # A task's own limit on a measure takes the place of the general one.
        replaced = {(need.measure.name, need.direction) for need in own}
        scopes[task] = own + [
            need
            for need in requirements
            if need.task is None and (need.measure.name, need.direction) not in replaced
        ]
    return {task: own for task, own in scopes.items() if own}


def _in_every_task(progress: pl.DataFrame) -> pl.DataFrame:
    once = col("trials_to_meet").is_not_null().all()
    status = pl.when((col("status") == MET).all()).then(pl.lit(MET)).when(once).then(pl.lit(LAPSED))
    table = progress.group_by("operator", maintain_order=True).agg(
        status=status.otherwise(pl.lit(NOT_YET)),
        trials_to_meet=pl.when(once).then(col("trials_to_meet").sum()),
        trials=col("trials").sum(),
        streak=col("streak").min(),
    )
    return pl.concat([PROGRESS.to_frame(), table], how="diagonal")


def _curve(operators: pl.DataFrame) -> pl.DataFrame:
    ends = operators.select(pl.coalesce("trials_to_meet", "trials")).to_series().to_numpy()
    size = ends.max() + 1
    met = np.bincount(operators["trials_to_meet"].drop_nulls().to_numpy(), minlength=size)[1:]
    trying = np.bincount(ends)[::-1].cumsum()[::-1][1:]
    share = 1 - np.cumprod(1 - met / trying)
    table = {"trial": np.arange(1, size), "operators": trying, "met": met, "share": share.round(12)}
    return pl.DataFrame(table)


def _stated(need: Requirement) -> dict[str, object]:
    return {
        "measure": need.measure.title,
        "sign": need.sign,
        "limit": need.limit,
        "task": need.task,
    }


def _statuses(
    operators: pl.DataFrame, curve: pl.DataFrame, stated: dict[str, Any]
) -> Iterator[Finding]:
    groups = {
        word.replace(" ", "_"): operators.filter(status=word)["operator"]
        for word in (MET, LAPSED, NOT_YET)
    }
    values = stated | groups | {"operators": operators.height}
    yield Finding("standard.status", values, priority=Priority.ANSWER)
    if len(taken := operators["trials_to_meet"].drop_nulls()):
        half = curve.filter(col("share") >= 1 / 2)["trial"].first() if len(taken) > 2 else None
        values = {"fewest": taken.min(), "most": taken.max(), "operators": len(taken), "half": half}
        yield Finding("standard.taken", values, priority=Priority.ANSWER)


def _forecasts(progress: pl.DataFrame, *, dated: bool, per_task: bool) -> Iterator[Finding]:
    waiting = progress.filter(col("status") != MET)
    if waiting.is_empty() or not dated:
        return
    if (forecast := waiting.drop_nulls("chance")).is_empty():
        yield Finding("standard.no_forecast", {"fewest": FEWEST_RUNS}, priority=Priority.LIMIT)
        return
    within = forecast.filter(col("chance") > 1 - _UNLIKELY)
    within = within.sort("trials_needed", "high", nulls_last=True, maintain_order=True)
    beyond = forecast.filter(col("chance") < _UNLIKELY).sort("chance", maintain_order=True)
    unsure = forecast.filter(col("chance").is_between(_UNLIKELY, 1 - _UNLIKELY))
    values = {
        "nearest": within.select("operator", "task", *FORECAST).head(2),
        "within": within["operator"].n_unique(),
        "usual": within["trials_needed"].quantile(0.5, "higher"),
        "beyond": beyond["operator"].unique(maintain_order=True),
        "unsure": unsure["operator"].unique(maintain_order=True),
        "horizon": HORIZON,
        "per_task": per_task,
    }
    yield Finding("standard.forecast", values, priority=Priority.ANSWER)


def _obstacles(
    operators: pl.DataFrame,
    shortfalls: pl.DataFrame,
    requirements: Sequence[Requirement],
    last: int,
) -> Iterator[Finding]:
    missed = shortfalls.group_by("task", "requirement", maintain_order=True).len()
    if missed.height > 1:
        task, text, count = missed.sort("len", descending=True, maintain_order=True).row(0)
        need = next(one for one in requirements if str(one) == text)
        values = {"requirement": _stated(need) | {"task": task}, "operators": count}
        yield Finding("standard.commonest", values)
    if (short := operators.filter(col("trials") < last)).height:
        values = {"operators": short["operator"], "last": last}
        yield Finding("standard.few_runs", values, priority=Priority.LIMIT)


def _order(keys: pl.DataFrame, *, dated: bool, per_task: bool) -> Iterator[Finding]:
    """Say so if the order of the rows had to decide which runs came last."""
    if keys.n_unique(["operator", "trial", *["task"] * per_task]) < keys.height:
        priority = Priority.LIMIT if dated else Priority.ALERT
        yield Finding("standard.row_order", {"dated": dated}, priority=priority)


def _left_out(
    measures: Measures, placed: pl.Series, outside: pl.DataFrame, judged: pl.DataFrame
) -> Iterator[Omission]:
    unmeasured = measures.study.runs.join(
        measures.runs, on=RUN_KEYS, how="anti", nulls_equal=True, maintain_order="left"
    )
    for runs, reason, code in (
        (unmeasured, "it could not be measured", "not_measured"),
        (measures.runs.filter(~placed), "it has no operator or trial", "no_operator_or_trial"),
        (outside, "no requirement is on its task", "no_requirement"),
        (judged.filter(col("passed").is_null()), "it lacks a required measure", "missing_value"),
    ):
        if runs.height:
            yield Omission("run", f"not held to the standard, as {reason}", run_names(runs), code)
