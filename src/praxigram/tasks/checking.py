"""Conformance checking: match recorded runs to the tasks of a model, and judge every step."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import scipy
from polars import col

from praxigram.errors import InputError
from praxigram.skill.units import SHORTEST_TOUCH, is_brush
from praxigram.study import RUN_KEYS, Finding, Omission, Priority, Result, Study
from praxigram.study.result import run_names
from praxigram.study.schema import UNNAMED_TASK
from praxigram.tasks.events import (
    BASIS,
    as_steps,
    idle_runs,
    labelled_events,
    lacks_kinds,
    unlabelled_inputs,
    uses_events,
)
from praxigram.tasks.findings import check_findings, model_limits
from praxigram.tasks.following import Check, Follower
from praxigram.tasks.following.remarks import FINE, pace
from praxigram.tasks.mistakes import MISTAKE, Slip, commonest, find_slips, slip_table
from praxigram.tasks.model import TaskBook, TaskModel, load_tasks
from praxigram.tasks.outcomes.failures import RISK, run_risks
from praxigram.tasks.outcomes.findings import risk_findings, with_outcomes_used
from praxigram.tasks.sequences import ordered_steps
from praxigram.tasks.steps import Timing
from praxigram.wording import listed, quoted

EXPECTED = ("expected_1", "expected_2", "expected_3")

_VERDICT = {"mistake": pl.Boolean, "kind": pl.String, "reason": pl.String}
_FAR = Check(True, "unknown", "A touch was near none of the task's hotspots.", what="unknown")
_UNCHECKED = "Not checked: the model lacks this run's task."

_MOST_LISTED = 50


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class CheckResult(Result):
    """Runs, checked step by step.

    Attributes
    ----------
    checks
        One row per step, in the input's order: run, step, expected_1 to expected_3, mistake, kind,
        reason, operator, task, start, and position (in its run's order of time, from 1).
    runs
        run, operator, task, steps, mistakes, slow, missing (the needed steps left undone),
        flagged (its rows of `checks` that are marked, of which one mistake may cause several) and
        unusual (its departures that the model tolerates).
        It has every run. The counts of mistakes are null for one that could not be checked.
        If the model saw outcomes, it also has risk, left_at, left_step, nearest_run and
        nearest_operator, as docs/outcomes.md describes them.
    risks
        The runs that have a risk, each with its steps and those of the nearest success.
    run_mistakes
        run, operator, task, kind, step, reason, what: each mistake of each run, once. `step` is the
        one at fault, and `what` is the mistake in a word, such as "skipped".
    mistakes
        task, kind, step, reason, runs, what: each different mistake, the commonest first.
    """

    name = "checks"
    title = "Checks"

    checks: pl.DataFrame
    runs: pl.DataFrame
    run_mistakes: pl.DataFrame
    mistakes: pl.DataFrame
    risks: pl.DataFrame | None = None

    def tables(self) -> dict[str, pl.DataFrame]:
        """The tables to save, by file name without its ending."""
        runs = self.runs.with_columns(col("missing").list.join("; "))
        return {
            "checks": self.checks,
            "checked_runs": runs,
            "run_mistakes": self.run_mistakes,
            "mistakes": self.mistakes,
        }

    def figures(self) -> dict[str, Any]:
        """How many runs, steps and mistakes there are."""
        totals = self.runs.select(col("steps", "mistakes").sum()).row(0, named=True)
        return {"runs": self.runs.height, **totals}


class _Followed(NamedTuple):
    expected: list[tuple[str | None, ...]]
    checks: list[Check]
    slips: list[Slip]
    missing: tuple[str, ...]


def check_runs(
    study: Study, model: TaskBook | str | Path, *, task: str | None = None
) -> CheckResult:
    """Say of every step what was expected before it, and whether it is a mistake.

    Parameters
    ----------
    study
        A study with a `steps` table, or with labelled inputs among its events.
    model
        The model from `learn_task`, or the path of its `task.json`.
    task
        The model's task for runs that name none of them. Otherwise a run that names no task is held
        to the one that its steps fit, if only one does.

    Raises
    ------
    InputError
        If the model has the task of none of the runs.
    """
    book = load_tasks(model)
    from_events = uses_events(study, book.source)
    steps = as_steps(labelled_events(study)) if from_events else ordered_steps(study)
    steps = match_tasks(
        steps.sort(col("row").min().over("run_row"), maintain_order=True), book, task
    )
    parts = steps.with_row_index("place").partition_by("model")
    checked = [_check_task(p, book.tasks[p["model"][0]]) for p in parts if p["model"].count()]
    unchecked = [
        part.with_columns(mistake=False, reason=pl.lit(_UNCHECKED))
        for part in parts
        if not part["model"].count()
    ]
    rows = pl.concat([*(rows for rows, _ in checked), *unchecked], how="diagonal").sort("place")
    made = pl.concat(made for _, made in checked).sort("place", maintain_order=True)
    runs = _tally(rows, made)
    common = commonest(made.with_columns(task="model"), "task")
    findings = [*check_findings(runs, made, common), *model_limits(rows, book)]
    omissions = [
        Omission("run", "it names no task of the model", run_names(lacking), "unknown_task")
        for lacking in (part.filter(col("run_row").is_first_distinct()) for part in unchecked)
    ]
    if from_events:
        values = {"unlabelled": unlabelled_inputs(study), "every": lacks_kinds(study.events)}
        findings.append(Finding("tasks.from_events", values, priority=Priority.LIMIT))
    omissions += idle_runs(study, steps["run_row"], "labelled input" if from_events else "step")
    checks = rows.with_columns(position=pl.int_range(1, pl.len() + 1).over("run_row")).sort("row")
    runs, risks = _with_unchecked(runs, rows, study), None
    if book.outcomes:
        risks = run_risks(book.outcomes, study, rows, _serving_task(book, task))
        runs = runs.join(
            risks.select(*RUN_KEYS, *RISK),
            RUN_KEYS,
            "left",
            nulls_equal=True,
            maintain_order="left",
        )
        omissions = with_outcomes_used(omissions)
        findings[:0] = risk_findings(risks, book.outcomes)
    return CheckResult(
        settings={} if task is None else {"task": task},
        facts=tuple(findings),
        omissions=tuple(omissions),
        basis=BASIS if from_events else "",
        checks=checks.select(
            "run", "step", *EXPECTED, *_VERDICT, "operator", "task", "start", "position"
        ),
        runs=runs,
        risks=risks,
        run_mistakes=made.select(*RUN_KEYS, *MISTAKE),
        mistakes=common,
    )


def _tally(rows: pl.DataFrame, made: pl.DataFrame) -> pl.DataFrame:
    counts = made.group_by("run_row").len("mistakes")
    return (
        rows.filter(col("model").is_not_null())
        .join(counts, on="run_row", how="left", maintain_order="left")
        .group_by("run_row", maintain_order=True)
        .agg(
            col(RUN_KEYS).first(),
            steps=pl.len(),
            mistakes=col("mistakes").first().fill_null(0),
            slow=(col("kind") == "slow").sum(),
            missing=col("missing").last(),
            flagged=col("mistake").sum(),
            unusual=(col("kind") == "unusual").sum(),
        )
        .drop("run_row")
    )


def _with_unchecked(runs: pl.DataFrame, rows: pl.DataFrame, study: Study) -> pl.DataFrame:
    """The checked runs, and then those that have no step, or no task of the model."""
    sizes = np.bincount(rows["run_row"].to_numpy(), minlength=study.runs.height)
    every = study.runs.select(*RUN_KEYS, steps=pl.Series(sizes).cast(runs["steps"].dtype))
    others = every.join(runs, on=RUN_KEYS, how="anti", nulls_equal=True, maintain_order="left")
    return pl.concat([runs, others], how="diagonal")


def _check_task(steps: pl.DataFrame, model: TaskModel) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The steps with their verdicts, and a row for each mistake of each run."""
    steps = name_touches(steps, model)
    quick = [name for name, step in model.steps.items() if _is_quick(step.seconds)]
    brush = is_brush(steps) & ~steps["step"].is_in(quick).fill_null(False)
    if 2 * len(quick) >= len(model.steps):
        brush = brush & False
    names, brushes, seconds = (s.to_list() for s in (steps["step"], brush, steps["seconds"]))
    followed: dict[tuple[tuple[str | None, bool], ...], _Followed] = {}
    rows: list[tuple[Any, ...]] = []
    missing, slips = [], []
    sizes = steps["run_row"].rle().struct.field("len")
    for size in sizes:
        span = slice(len(rows), len(rows) + size)
        way = tuple(zip(names[span], brushes[span], strict=True))
        run = followed[way] = followed.get(way) or _follow(model, way)
        missing.append(list(run.missing))
        slips.append(run.slips)
        for at, (expected, found) in enumerate(
            zip(run.expected, run.checks, strict=True), len(rows)
        ):
            timed = found.kind == "unusual" or not (found.reason or brushes[at])
            slow = pace(names[at], model.steps[names[at]], seconds[at]) if timed else FINE
            check = found if slow is FINE else slow
            rows.append((*expected, check.mistake, check.kind, check.reason))
    of_run = np.repeat(np.arange(len(sizes)), sizes.to_numpy())
    last = steps["run_row"].is_last_distinct()
    at_end = pl.select(pl.when(last).then(pl.Series(of_run))).to_series()
    lists = pl.Series("missing", missing, pl.List(pl.String)).gather(at_end)
    verdicts = pl.DataFrame(rows, dict.fromkeys(EXPECTED, pl.String) | _VERDICT, orient="row")
    made = slip_table(slips)
    whose = steps.filter(last).select(*RUN_KEYS, "run_row", "place", "model")[made["way"]]
    return steps.hstack(verdicts).with_columns(lists), whose.hstack(made)


def _is_quick(timing: Timing | None) -> bool:
    return timing is not None and timing.typical < SHORTEST_TOUCH


def _follow(model: TaskModel, way: Sequence[tuple[str | None, bool]]) -> _Followed:
    follower, expected, checks = Follower(model), [], []
    for step, brush in way:
        names = [name for name, _ in follower.expected(len(EXPECTED))]
        expected.append((*names, None, None, None)[: len(EXPECTED)])
        checks.append(FINE if brush else _FAR if step is None else follower.observe(step))
    meant = [at for at, (_, brush) in enumerate(way) if not brush]
    slips = find_slips([way[at][0] for at in meant], [checks[at] for at in meant], follower)
    return _Followed(expected, checks, slips, follower.missing)


def match_tasks(
    steps: pl.DataFrame,
    book: TaskBook,
    task: str | None = None,
    *,
    remedy: str = "with --task, or in a column called task",
) -> pl.DataFrame:
    """Add model (the task that serves each row, or null) and guessed (whether its steps chose it).

    Parameters
    ----------
    task
        Serves the runs that name none of the model's tasks.
    remedy
        Where an error tells the user to name the task.

    Raises
    ------
    InputError
        If no run is served.
    """
    names = list(book.tasks)
    choices = listed(map(quoted, names), most=_MOST_LISTED, last="or")
    if steps.is_empty():
        raise InputError("The steps table has no rows. Give at least one run.")
    if task is not None and task not in names:
        raise InputError(f"The model has no task {quoted(task)}. Choose {choices}.")
    steps = steps.with_columns(model=_serving_task(book, task))
    fits = _best_fits(steps.filter(col("model").is_null(), col("task").is_null()), book.tasks)
    sure = fits.filter(col("run_row").is_unique())
    steps = steps.join(sure, on="run_row", how="left", maintain_order="left").with_columns(
        model=pl.coalesce("model", "fit"), guessed=col("fit").is_not_null()
    )
    if steps["model"].count():
        return steps.drop("fit")
    if given := listed(map(quoted, steps["task"].drop_nulls().unique().sort()), most=3):
        problem = f"The model lacks the task of the runs, which are of {given}"
    elif fitting := listed(map(quoted, fits["fit"].unique().sort()), most=_MOST_LISTED):
        problem = f"The runs name no task, and their steps fit {fitting} alike"
    else:
        problem = "The runs name no task, and their steps fit none of the model's"
    raise InputError(f"{problem}. Name {choices} {remedy}.")


def _serving_task(book: TaskBook, task: str | None) -> pl.Expr:
    """The model's task for a run, going by names alone."""
    names = list(book.tasks)
    others = task or (UNNAMED_TASK if names == [UNNAMED_TASK] else None)
    own = col("task").fill_null(names[0] if len(names) == 1 else task or UNNAMED_TASK)
    return pl.when(own.is_in(names)).then(own).otherwise(pl.lit(others, pl.String))


def _best_fits(steps: pl.DataFrame, models: Mapping[str, TaskModel]) -> pl.DataFrame:
    """run_row and fit: the tasks that know most of a run's steps, and at least half of them.

    Among those, any that has the steps at their hotspots wins. Order and completeness count for
    nothing, or a run's mistakes could choose the task that excuses them.
    """
    scores = [pl.DataFrame(schema={"run_row": steps["run_row"].dtype, "fit": pl.String})]
    if steps.is_empty():
        return scores[0]
    for name, model in models.items():
        spots = _hotspots(model)
        xs, ys = ({step: at[axis] for step, at in spots.items()} for axis in (0, 1))
        x, y = (
            col("step").replace_strict(v, default=None, return_dtype=pl.Float64) for v in (xs, ys)
        )
        near = ((col("x") - x) ** 2 + (col("y") - y) ** 2).sqrt() <= _reach(spots)
        known = col("step").is_in(list(model.steps)).fill_null(False)
        scores.append(
            name_touches(steps, model)
            .group_by("run_row")
            .agg(known=known.mean(), placed=near.fill_null(False).mean() > 0.5)
            .with_columns(fit=pl.lit(name))
        )
    fits = pl.concat(scores, how="diagonal").filter(col("known") >= 0.5)
    for merit in ("known", "placed"):
        fits = fits.filter(col(merit) == col(merit).max().over("run_row"))
    return fits.select("run_row", "fit")


def name_touches(steps: pl.DataFrame, model: TaskModel) -> pl.DataFrame:
    """Name each unnamed touch by the nearest hotspot, if within half of the hotspots' usual gap."""
    spots = _hotspots(model)
    unnamed = steps.select(col("step").is_null() & col("x").is_finite() & col("y").is_finite())
    rows = unnamed.to_series().arg_true()
    if not spots or rows.is_empty():
        return steps
    distance, nearest = scipy.spatial.KDTree(list(spots.values())).query(
        steps[rows].select("x", "y").to_numpy()
    )
    near = (distance <= _reach(spots)) & np.isfinite(distance)
    names = pl.Series(list(spots)).gather(np.asarray(nearest)[near])
    return steps.with_columns(steps["step"].clone().scatter(rows.filter(near), names))


def _hotspots(model: TaskModel) -> dict[str, tuple[float, float]]:
    return {n: (s.x, s.y) for n, s in model.steps.items() if s.x is not None and s.y is not None}


def _reach(spots: Mapping[str, tuple[float, float]]) -> float:
    if not spots:
        return 0
    places = np.unique(list(spots.values()), axis=0)
    return float(np.median(scipy.spatial.KDTree(places).query(places, k=[2])[0]) / 2)
