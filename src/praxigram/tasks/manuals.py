"""Score each task's prototypes against the user's manual."""

from pathlib import Path

import polars as pl

from praxigram.errors import InputError
from praxigram.readers.manual import read_manual
from praxigram.study import Omission
from praxigram.study.values import as_polars, as_text
from praxigram.tasks.prototypes import score_against_manual
from praxigram.tasks.sequences import UNNAMED_TASK
from praxigram.wording import listed, quoted


def manual_scores(
    prototypes: pl.DataFrame, manual: pl.DataFrame | str | Path
) -> tuple[pl.DataFrame, tuple[Omission, ...]]:
    """task, recall, precision and f for the tasks that the manual covers, and the others."""
    tasks = prototypes["task"].unique(maintain_order=True).to_list()
    if not tasks:
        raise InputError(
            "The runs are free play, with no procedure to score against a manual. Leave the "
            "manual out, or give the inputs as a steps table."
        )
    orders = _orders(manual, tasks)
    if tasks == [UNNAMED_TASK] and len(orders) == 1:
        orders = {UNNAMED_TASK: next(iter(orders.values()))}
    covered = [task for task in tasks if task in orders]
    if not covered:
        raise InputError(
            f"The manual covers {listed(map(quoted, orders))}, but the runs are of "
            f"{listed(map(quoted, tasks))}. Name the tasks alike in both."
        )
    rows = []
    for task in covered:
        sequences = prototypes.filter(pl.col("task") == task)["steps"].to_list()
        score = score_against_manual(sequences, orders[task])
        rows.append((task, score.recall, score.precision, score.f))
    left = {
        "the manual lacks it, so its prototypes are not scored": set(tasks) - set(orders),
        "it is in the manual, but has no runs": set(orders) - set(tasks),
    }
    return (
        pl.DataFrame(rows, ["task", "recall", "precision", "f"], orient="row"),
        tuple(Omission("task", why, tuple(sorted(names))) for why, names in left.items() if names),
    )


def _orders(manual: pl.DataFrame | str | Path, tasks: list[str]) -> dict[str, list[list[str]]]:
    table = read_manual(manual) if isinstance(manual, str | Path) else as_polars(manual, "manual")
    if not {"task", "variant", "step"} <= set(table.columns):
        raise InputError("The manual must have the columns task, variant and step.")
    table = pl.DataFrame([as_text(table[name]) for name in ("task", "variant", "step")])
    if table["task"].has_nulls() and len(tasks) > 1:
        raise InputError(
            f"The manual names no task, but the runs are of {listed(map(quoted, tasks))}. "
            "Add a task column to it."
        )
    orders: dict[str, list[list[str]]] = {}
    variants = table.group_by("task", "variant", maintain_order=True).agg("step")
    for task, _, steps in variants.iter_rows():
        orders.setdefault(task or tasks[0], []).append(steps)
    return orders
