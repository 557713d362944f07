"""Check recorded runs against a task model."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from polars import col
from scipy.spatial import KDTree

from praxigram.errors import InputError
from praxigram.skill.units import SHORTEST_TOUCH
from praxigram.study import RUN_KEYS, Omission, Result, Study
from praxigram.study.result import run_names
from praxigram.tasks.following import Check, Follower
from praxigram.tasks.following.remarks import FINE, pace
from praxigram.tasks.model import TaskBook, TaskModel, load_tasks
from praxigram.tasks.sequences import UNNAMED_TASK, TaskRuns, is_brush, ordered_steps
from praxigram.tasks.steps import Timing
from praxigram.wording import counted, listed, percent, quoted

EXPECTED = ("expected_1", "expected_2", "expected_3")

_VERDICT = {"mistake": pl.Boolean, "kind": pl.String, "reason": pl.String}
_MISTAKES = {"kind": pl.String, "step": pl.String, "reason": pl.String, "runs": pl.Int64}
_MOST_SAMPLED_STEPS = 20_000
_FAR = Check(True, "unknown", "This touch is near none of the task's hotspots.")


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class CheckResult(Result):
    """Runs, checked step by step.

    Attributes
    ----------
    checks
        One row per step, in the input's order: run, step, expected_1 to expected_3, mistake, kind,
        reason, operator, task, start, and position (in its run's order of time, from 1).
    runs
        run, operator, task, steps, mistakes, slow, and missing: the needed steps left undone.
    mistakes
        task, kind, step, reason, runs: each mistake, the commonest first. A swap counts once.
    """

    name = "checks"
    title = "Checks"

    checks: pl.DataFrame
    runs: pl.DataFrame
    mistakes: pl.DataFrame

    def tables(self) -> dict[str, pl.DataFrame]:
        """The tables to save, by file name without its ending."""
        runs = self.runs.with_columns(col("missing").list.join("; "))
        return {"checks": self.checks, "checked_runs": runs, "mistakes": self.mistakes}

    def figures(self) -> dict[str, Any]:
        """How many runs, steps and mistakes there are."""
        totals = self.runs.select(col("steps", "mistakes").sum()).row(0, named=True)
        return {"runs": self.runs.height, **totals}


class _Followed(NamedTuple):
    expected: list[tuple[str | None, ...]]
    checks: list[Check]
    distinct: set[int]
    missing: tuple[str, ...]


def check_runs(study: Study, model: TaskBook | str | Path) -> CheckResult:
    """Say of every step what was expected before it, and whether it is a mistake.

    Parameters
    ----------
    study
        A study with a `steps` table.
    model
        The model from `learn_task`, or the path of its `task.json`.

    Raises
    ------
    InputError
        If the model has the task of none of the runs.
    """
    book = load_tasks(model)
    steps = ordered_steps(study).with_columns(first=col("row").min().over("run_row"))
    steps = steps.sort("first", maintain_order=True).with_columns(model=_model_names(book))
    omissions = _unchecked(steps, book)
    parts = [
        _check_task(part, book.tasks.get(part["model"][0]))
        for part in steps.with_row_index("place").partition_by("model")
    ]
    rows = pl.concat(parts).sort("place")
    runs = (
        rows.filter(col("model").is_not_null())
        .group_by("run_row", maintain_order=True)
        .agg(
            col(RUN_KEYS).first(),
            steps=pl.len(),
            mistakes=col("mistake").sum(),
            slow=(col("kind") == "slow").sum(),
            missing=col("missing").last(),
        )
        .drop("run_row")
    )
    mistakes = (
        rows.filter("distinct")
        .group_by(col("model").alias("task"), "kind", "step", "reason")
        .agg(runs=col("run_row").n_unique())
        .sort(-col("runs").cast(pl.Int64), "task", "kind", "step", "reason")
    )
    checks = rows.with_columns(position=pl.int_range(1, pl.len() + 1).over("run_row")).sort("row")
    return CheckResult(
        settings={},
        findings=_findings(runs, rows, mistakes, book),
        omissions=omissions,
        checks=checks.select(
            "run", "step", *EXPECTED, *_VERDICT, "operator", "task", "start", "position"
        ),
        runs=runs,
        mistakes=mistakes,
    )


def common_mistakes(model: TaskModel, runs: TaskRuns) -> pl.DataFrame:
    """Each mistake (kind, step, reason) with the runs that make it, the commonest first.

    Beyond 20,000 steps, evenly spaced runs are checked, and the counts are scaled up to estimates.
    """
    wanted = max(1, min(len(runs), len(runs) * _MOST_SAMPLED_STEPS // len(runs.codes)))
    sample = Counter(tuple(runs[n * len(runs) // wanted].tolist()) for n in range(wanted))
    tally: Counter[tuple[str, str, str]] = Counter()
    for codes, count in sample.items():
        follower = Follower(model)
        steps = [runs.steps[code] for code in codes]
        checks = [follower.observe(step) for step in steps]
        made = {
            (str(checks[at].kind), steps[at], str(checks[at].reason))
            for at in _distinct_mistakes(steps, checks)
        }
        tally.update(dict.fromkeys(made, count))
    ranked = sorted(tally, key=lambda mistake: (-tally[mistake], mistake))
    rows = [(*mistake, round(tally[mistake] * len(runs) / wanted)) for mistake in ranked]
    return pl.DataFrame(rows, _MISTAKES, orient="row")


def _distinct_mistakes(steps: Sequence[str | None], checks: Sequence[Check]) -> set[int]:
    """The places of a run's mistakes, with one for a step that was passed over and then done.

    If it alone was passed over, it was late and not skipped. Otherwise the leap is the mistake.
    """
    places = {at for at, check in enumerate(checks) if check.mistake}
    leaps: dict[str | None, int] = {}
    for at in sorted(places):
        if checks[at].late and (leap := leaps.get(steps[at])) is not None:
            places.discard(leap if len(checks[leap].skipped) == 1 else at)
        leaps |= dict.fromkeys(checks[at].skipped, at)
    return places


def _model_names(book: TaskBook) -> pl.Expr:
    """The task of the model that serves each row, if any."""
    names = list(book.tasks)
    if names == [UNNAMED_TASK]:
        return pl.lit(UNNAMED_TASK)
    task = col("task").fill_null(names[0] if len(names) == 1 else UNNAMED_TASK)
    return pl.when(task.is_in(names)).then(task)


def _unchecked(steps: pl.DataFrame, book: TaskBook) -> tuple[Omission, ...]:
    if steps.is_empty():
        raise InputError("The steps table has no rows. Give at least one run.")
    runs = steps.filter(col("model").is_null()).unique("run_row", keep="first", maintain_order=True)
    if not steps["model"].count():
        given = listed(map(quoted, runs["task"].drop_nulls().unique().sort()), most=3)
        raise InputError(
            f"The model is of {listed(map(quoted, book.tasks), most=5)}, and the runs "
            f"{f'are of {given}' if given else 'name no task'}. "
            "Name one of the model's tasks in a column called task, or use another model."
        )
    return (Omission("run", "the model lacks its task", run_names(runs)),) if runs.height else ()


def _check_task(steps: pl.DataFrame, model: TaskModel | None) -> pl.DataFrame:
    schema = dict.fromkeys(EXPECTED, pl.String) | _VERDICT | {"distinct": pl.Boolean}
    if model is None:
        row = (
            None,
            None,
            None,
            False,
            None,
            "Not checked: the model lacks this run's task.",
            False,
        )
        verdicts = pl.DataFrame([row] * steps.height, schema, orient="row")
        return steps.hstack(verdicts).with_columns(missing=pl.lit(None, pl.List(pl.String)))
    steps = _name_touches(steps, model)
    quick = [name for name, step in model.steps.items() if _is_quick(step.seconds)]
    brush = is_brush(steps) & ~steps["step"].is_in(quick).fill_null(False)
    if 2 * len(quick) >= len(model.steps):
        brush = brush & False
    names, brushes, seconds = (s.to_list() for s in (steps["step"], brush, steps["seconds"]))
    followed: dict[tuple[tuple[str | None, bool], ...], _Followed] = {}
    rows: list[tuple[Any, ...]] = []
    missing = []
    sizes = steps["run_row"].rle().struct.field("len")
    for size in sizes:
        span = slice(len(rows), len(rows) + size)
        way = tuple(zip(names[span], brushes[span], strict=True))
        run = followed[way] = followed.get(way) or _follow(model, way)
        missing.append(list(run.missing))
        for at, (expected, found) in enumerate(
            zip(run.expected, run.checks, strict=True), len(rows)
        ):
            timed = not (found.mistake or brushes[at])
            check = pace(names[at], model.steps[names[at]], seconds[at]) if timed else found
            distinct = at - span.start in run.distinct
            rows.append((*expected, check.mistake, check.kind, check.reason, distinct))
    of_run = np.repeat(np.arange(len(sizes)), sizes.to_numpy())
    last = steps["run_row"].is_last_distinct()
    at_end = pl.select(pl.when(last).then(pl.Series(of_run))).to_series()
    lists = pl.Series("missing", missing, pl.List(pl.String)).gather(at_end)
    return steps.hstack(pl.DataFrame(rows, schema, orient="row")).with_columns(lists)


def _is_quick(timing: Timing | None) -> bool:
    return timing is not None and timing.typical < SHORTEST_TOUCH


def _follow(model: TaskModel, way: Sequence[tuple[str | None, bool]]) -> _Followed:
    follower, expected, checks = Follower(model), [], []
    for step, brush in way:
        names = [name for name, _ in follower.expected(len(EXPECTED))]
        expected.append((*names, None, None, None)[: len(EXPECTED)])
        checks.append(FINE if brush else _FAR if step is None else follower.observe(step))
    distinct = _distinct_mistakes([step for step, _ in way], checks)
    return _Followed(expected, checks, distinct, follower.missing)


def _name_touches(steps: pl.DataFrame, model: TaskModel) -> pl.DataFrame:
    """Name each unnamed touch by the nearest hotspot, if within half of the hotspots' usual gap."""
    spots = {n: (s.x, s.y) for n, s in model.steps.items() if s.x is not None and s.y is not None}
    unnamed = steps.select(col("step").is_null() & col("x").is_finite() & col("y").is_finite())
    rows = unnamed.to_series().arg_true()
    if not spots or rows.is_empty():
        return steps
    places = np.unique(list(spots.values()), axis=0)
    reach = np.median(KDTree(places).query(places, k=[2])[0]) / 2
    distance, nearest = KDTree(list(spots.values())).query(steps[rows].select("x", "y").to_numpy())
    near = (distance <= reach) & np.isfinite(distance)
    names = pl.Series(list(spots)).gather(np.asarray(nearest)[near])
    return steps.with_columns(steps["step"].clone().scatter(rows.filter(near), names))


def _findings(
    runs: pl.DataFrame, rows: pl.DataFrame, mistakes: pl.DataFrame, book: TaskBook
) -> tuple[str, ...]:
    checked = f"{counted(runs.height, 'run')} of {counted(int(runs['steps'].sum()), 'step')} in all"
    kinds = Counter(rows["kind"].drop_nulls())
    words = {"order": "skipped or out of order", "repeat": "repeated", "unknown": "unknown"}
    if faulty := int((runs["mistakes"] > 0).sum()):
        split = listed(f"{kinds[kind]:,} {words[kind]}" for kind in words if kinds[kind])
        findings = [
            f"In {checked}, {counted(int(runs['mistakes'].sum()), 'step')} went wrong: {split}.",
            f"{counted(faulty, 'run')} ({percent(faulty / runs.height)}) had a mistake.",
        ]
    else:
        findings = [f"In {checked}, no step was a mistake."]
    if short := int((runs["missing"].list.len() > 0).sum()):
        findings.append(f"{counted(short, 'run')} ended with an essential step left undone.")
    if mistakes.height and (worst := mistakes.row(0, named=True))["runs"] > 1:
        findings.append(f"The commonest mistake, in {worst['runs']:,} runs: {worst['reason']}")
    if kinds["slow"]:
        findings.append(
            f"{counted(kinds['slow'], 'step')} took unusually long, which is no mistake."
        )
    used = rows["model"].drop_nulls().unique().sort()
    if free := [t for t in used if not any(edge.enforced for edge in book.tasks[t].order.edges)]:
        findings.append(f"The model has no rule of order for {listed(map(quoted, free), most=3)}.")
    if book.simulated:
        findings.append("The model was learned from simulated runs.")
    return tuple(findings)
