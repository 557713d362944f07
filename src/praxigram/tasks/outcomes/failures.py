"""Runs beside the nearest success: the failed ones that were learned from, and checked ones."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl
from polars import col

from praxigram.skill.units import accidental
from praxigram.study import RUN_KEYS, Study
from praxigram.study.ordering import natural_order
from praxigram.tasks.outcomes.cases import Cases
from praxigram.tasks.outcomes.model import LONGEST_RECORD, Outcomes
from praxigram.tasks.outcomes.risk import RiskModel
from praxigram.tasks.outcomes.ways import Successes

NO_SUCCESS, SAME_STEPS = "no success", "same steps"
RISK = ("risk", "left_at", "left_step", "nearest_run", "nearest_operator")
"""The columns that `checked_runs.csv` gains."""

_NAMES = pl.List(pl.String)
BESIDE = pl.Schema(
    {"left_at": pl.Int64}
    | dict.fromkeys(("left_step", "kind", "step", "nearest_run", "nearest_operator"), pl.String)
    | {"steps": _NAMES, "nearest_steps": _NAMES}
)


@dataclass(frozen=True)
class Success:
    """A run that went well."""

    run: str
    operator: str | None
    steps: Sequence[str]


def difference(steps: Sequence[str], success: Sequence[str]) -> tuple[str, str | None]:
    """How a run differs from a success, in a word, and the first step that it concerns.

    >>> [difference(way, "abc") for way in ("ab", "ac", "axc", "abbc", "bac")]
    [('stopped early', 'c'), ('skipped', 'b'), ('replaced', 'x'), ('repeated', 'b'), ('order', 'b')]
    """
    steps, success = list(steps), list(success)
    if steps == success:
        return SAME_STEPS, None
    if not steps:
        return "no steps", None
    if steps == success[: len(steps)]:
        return "stopped early", success[len(steps)]
    more, fewer = Counter(steps) - Counter(success), Counter(success) - Counter(steps)
    extra = [step for step in more if step not in success]
    lacking = [step for step in fewer if step not in steps]
    if extra:
        return "replaced" if lacking else "extra", extra[0]
    if fewer:
        return "skipped", (lacking or list(fewer))[0]
    if more:
        return "repeated", next(iter(more))
    return "order", next(own for own, other in zip(steps, success, strict=True) if own != other)


def _beside(steps: Sequence[str], left_at: int | None, near: Success | None) -> tuple[object, ...]:
    """A row of `BESIDE`."""
    if near is None:
        return None, None, NO_SUCCESS, None, None, None, list(steps), None
    left_step = steps[left_at - 1] if left_at and left_at <= len(steps) else None
    found = difference(steps, near.steps)
    return left_at, left_step, *found, near.run, near.operator, list(steps), list(near.steps)


def failed_runs(cases: Cases) -> pl.DataFrame:
    """task, run, operator and the columns of `BESIDE`, for each failed run."""
    rows, ways = [], cases.spelled()[1]
    for task, own in cases.tasks.items():
        runs = list(zip(own, ways[task], strict=True))
        good = [(Success(c.run, c.operator, c.steps), way) for c, way in runs if not c.failed]
        successes, beside = Successes([way for _, way in good]), {}
        for case, way in runs:
            if case.failed and way not in beside:
                left_at, at = successes.departure(way)
                beside[way] = _beside(case.steps, left_at, None if at is None else good[at][0])
            if case.failed:
                rows.append((task, case.run, case.operator, *beside[way]))
    keys = ("task", "run", "operator")
    table = pl.DataFrame(rows, {**dict.fromkeys(keys, pl.String), **BESIDE}, orient="row")
    if table.is_empty():
        return table
    return table.sort("task", *(natural_order(table[key]) for key in keys[:0:-1]), *keys)


def operator_failures(failed: pl.DataFrame, cases: Cases) -> pl.DataFrame:
    """operator, kind, runs, of_failed, of_runs, step (the commonest) and step_runs."""
    done = Counter(case.operator for own in cases.tasks.values() for case in own)
    steps = failed.drop_nulls("operator").group_by("operator", "kind", "step").len("step_runs")
    kinds = steps.sort(-col("step_runs").cast(int), "step").group_by("operator", "kind")
    table = kinds.agg(col("step", "step_runs").first(), runs=col("step_runs").sum().cast(int))
    return table.sort("operator", -col("runs"), "kind").select(
        "operator",
        "kind",
        "runs",
        of_failed=col("runs").sum().over("operator"),
        of_runs=pl.Series([done[name] for name in table["operator"].sort()], dtype=pl.Int64),
        step="step",
        step_runs=pl.when(col("step").is_not_null()).then(col("step_runs").cast(int)),
    )


def run_risks(
    outcomes: Outcomes, study: Study, rows: pl.DataFrame, served: pl.Expr
) -> pl.DataFrame:
    """run, operator, task, risk and the columns of `BESIDE`, for the runs that can be judged.

    `rows` are the study's steps in order, each with the model's task that serves it. `served` gives
    that task for a run without steps. Nothing else of the study is read but its runs' names.
    """
    model = RiskModel(outcomes)
    placed = rows.with_columns(position=pl.int_range(1, pl.len() + 1).over("run_row"))
    done = placed.filter(~accidental(rows)).group_by("run_row")
    runs = study.runs.select(*RUN_KEYS, run_row=pl.int_range(pl.len())).join(
        done.agg(col("model").first(), col("step", "position").head(LONGEST_RECORD)),
        on="run_row",
        how="left",
        maintain_order="left",
    )
    # A task in which no run had a step has outcomes, and no other model.
    runs = runs.with_columns(model=pl.coalesce("model", served, "task")).drop("run_row")
    tasks: dict[str, list[dict[str, Any]]] = {}
    for run in runs.iter_rows(named=True):
        if model.knows(run["model"]):
            tasks.setdefault(run["model"], []).append(run | {"step": run["step"] or []})
    judged = []
    for task, own in tasks.items():
        ways = [model.way(run["step"]) for run in own]
        found = model.compare(task, ways, [(run["run"], run["operator"]) for run in own])
        for run, (risk, left_at, record) in zip(own, found, strict=True):
            near = Success(record.run, record.operator, model.steps(record)) if record else None
            _, *beside = _beside(run["step"], left_at, near)
            places = run["position"] or [0]
            position = left_at and [*places[: len(run["step"])], places[-1] + 1][left_at - 1]
            judged.append((*(run[key] for key in RUN_KEYS), round(risk, 4), position, *beside))
    schema = pl.Schema([*((key, pl.String) for key in RUN_KEYS), ("risk", float), *BESIDE.items()])
    return pl.DataFrame(judged, schema, orient="row")
