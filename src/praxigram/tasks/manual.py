"""A task's manual: its right orders or its rules, which win over what the runs do."""

from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Self, TypeAlias

import numpy as np
import polars as pl
from pydantic import Field, model_validator

from praxigram.errors import InputError
from praxigram.numerics.arrays import Bools
from praxigram.readers.manual import manual_of_lines, read_manual
from praxigram.study import Omission
from praxigram.study.options import Checked, checked
from praxigram.study.schema import UNNAMED_TASK
from praxigram.study.spellings import plain_word
from praxigram.study.values import as_polars, as_text
from praxigram.tasks.order.model import (
    Order,
    Pair,
    adjacency_matrix,
    find_cycle,
    transitive_closure,
    transitive_reduction,
)
from praxigram.tasks.sequences import MOST_STEP_NAMES
from praxigram.tasks.steps import LONGEST_TRACE, MOST_TRACES, Step
from praxigram.wording import listed, quoted

Source: TypeAlias = pl.DataFrame | str | Path | Sequence[str] | Sequence[Pair]
_Steps = Annotated[tuple[str, ...], Field(min_length=1, max_length=LONGEST_TRACE)]
_CONFLICTS = {"kind": str, "step": str, "other": str, "runs": int, "of_runs": int}


class Manual(Checked):
    """How a task should be done.

    Attributes
    ----------
    orders
        Each right way in full.
    rules
        Or else pairs of steps, of which the second needs the first.
    """

    orders: tuple[_Steps, ...] = Field(default=(), max_length=MOST_TRACES)
    rules: tuple[Pair, ...] = ()

    @model_validator(mode="after")
    def _can_be_followed(self) -> Self:
        if bool(self.orders) == bool(self.rules):
            raise ValueError("it must have either right orders or rules")
        if len(self.steps) > MOST_STEP_NAMES:
            raise ValueError(f"it has over {MOST_STEP_NAMES:,} different steps")
        if cycle := find_cycle(self.rules):
            shown = " before ".join(map(quoted, cycle[:12]))
            raise ValueError(f"its rules form a cycle, {shown}. Delete one")
        return self

    @property
    def steps(self) -> tuple[str, ...]:
        """The steps that it names."""
        return tuple(dict.fromkeys(step for steps in self.orders + self.rules for step in steps))

    def requirements(self, place: dict[str, int]) -> Bools:
        """(steps, steps): whether a run that has the second must have the first before it."""
        if self.rules:
            return transitive_closure(adjacency_matrix(self.rules, place))
        ahead = self._ahead(place)
        having = ahead.diagonal()
        return np.asarray((ahead == having) & (having > 0) & ~np.eye(len(place), dtype=np.bool_))

    def _ahead(self, place: dict[str, int]) -> np.ndarray:
        """In how many orders one step first comes before another, or at all on the diagonal."""
        ahead = np.zeros((len(place), len(place)), np.int64)
        for order in self.orders:
            firsts = [place[step] for step in dict.fromkeys(order)]
            ahead[np.ix_(firsts, firsts)] += np.tri(len(firsts), dtype=np.int64).T
        return ahead

    def imposed(self, learned: Mapping[Pair, bool]) -> dict[Pair, bool]:
        """The edges, each with whether it is enforced, once the manual has had its say.

        It alone orders the steps that it names. A learned edge of another step stays, unless it
        would order those any further.
        """
        names = list(dict.fromkeys([*self.steps, *(step for pair in learned for step in pair)]))
        place, own = {step: row for row, step in enumerate(names)}, len(self.steps)
        closed = self.requirements(place)
        # One side of a choice is required by nothing, but still has its place.
        opposed = self._ahead(place).T > 0
        for order in self.orders:
            for before, after in pairwise(dict.fromkeys(order)):
                _link(closed, place[before], place[after], opposed)
        pairs = np.argwhere(transitive_reduction(closed)).tolist()
        edges = {(names[a], names[b]): True for a, b in pairs}
        opposed[:own, :own] = ~closed[:own, :own]
        for (before, after), enforced in learned.items():
            a, b = place[before], place[after]
            if max(a, b) >= own and _link(closed, a, b, opposed):
                edges[before, after] = enforced
        return edges

    def described(self, steps: Mapping[str, Step]) -> dict[str, Step]:
        """The steps, with those that no run has, and essential where the manual makes them so."""
        every = dict(steps) | {s: Step(essential=False) for s in self.steps if s not in steps}
        if self.orders:
            essential = np.array([all(name in way for way in self.orders) for name in every])
        else:
            essential = np.array([step.essential for step in every.values()])
            required = self.requirements({name: row for row, name in enumerate(every)})
            essential |= required[:, essential].any(axis=1)
        return {
            name: step.model_copy(update={"essential": flag})
            for (name, step), flag in zip(every.items(), essential.tolist(), strict=True)
        }

    def conflicts(self, order: Order, steps: Mapping[str, Step], runs: int) -> pl.DataFrame:
        """The habits of at least half of the runs that contradict the manual, the commonest first.

        Returns
        -------
        polars.DataFrame
            kind, step, other, runs and of_runs. The kind is "order" if runs do `step` before
            `other`, "skipped" if they do without it, or "extra" if the manual lacks it.
        """
        named = set(self.steps)
        rows: list[tuple[str, str, str | None, int, int]] = [
            ("order", edge.after, edge.before, edge.broken, edge.kept + edge.broken)
            for edge in order.edges
            if edge.enforced and named >= set(edge.pair)
        ]
        for name, step in steps.items():
            if name in named and step.essential:
                rows.append(("skipped", name, None, runs - step.runs, runs))
            elif name not in named and self.orders:
                rows.append(("extra", name, None, step.runs, runs))
        habits = [row for row in rows if 2 * row[3] >= row[4] > 0]
        habits.sort(key=lambda row: (row[0] == "extra", -row[3]))
        return pl.DataFrame(habits, _CONFLICTS, orient="row")


def _link(closed: Bools, before: int, after: int, opposed: Bools) -> bool:
    """Add an edge to a closed graph, unless it makes a cycle or implies an `opposed` pair."""
    implied = np.ix_(
        [before, *np.flatnonzero(closed[:, before])], [after, *np.flatnonzero(closed[after])]
    )
    if closed[after, before] or opposed[implied].any():
        return False
    closed[implied] = True
    return True


def load_manuals(
    source: Source, steps: Mapping[str, Collection[str]]
) -> tuple[dict[str, Manual], tuple[Omission, ...]]:
    """The manual of each task that it covers, and the tasks that only one side has.

    `steps` has the recorded steps of each task. They are matched whatever their letter case.
    """
    tasks = list(steps)
    if not tasks:
        raise InputError(
            "The runs are free play, with no procedure to hold to a manual. Leave the manual out, "
            "or give the inputs as a steps table."
        )
    table = _table(source, {step for own in steps.values() for step in own})
    if table["task"].has_nulls() and len(tasks) > 1:
        raise InputError(
            f"The manual names no task, but the runs are of {listed(map(quoted, tasks))}. Add a "
            "task column to it or, in a plain list, a line “# TASK” above each task's steps."
        )
    parts = {part["task"][0] or tasks[0]: part for part in table.partition_by("task")}
    if tasks == [UNNAMED_TASK] and len(parts) == 1:
        parts = {UNNAMED_TASK: table}
    manuals = {task: _manual(task, parts[task], steps[task]) for task in tasks if task in parts}
    if not manuals:
        raise InputError(
            f"The manual covers {listed(map(quoted, parts))}, but the runs are of "
            f"{listed(map(quoted, tasks))}. Name the tasks alike in both."
        )
    left = [
        ("not_in_manual", "the manual lacks it, so it is held to its runs alone", tasks, parts),
        ("no_runs", "it is in the manual, but has no runs", parts, tasks),
    ]
    omissions = (Omission("task", why, tuple(sorted({*a} - {*b})), c) for c, why, a, b in left)
    return manuals, tuple(omission for omission in omissions if omission.items)


def _table(source: Source, recorded: Collection[str]) -> pl.DataFrame:
    if isinstance(source, str | Path):
        return read_manual(source, recorded)
    if isinstance(source, Sequence):
        lines = [item if isinstance(item, str) else " -> ".join(map(str, item)) for item in source]
        return manual_of_lines(lines, "The manual", recorded)
    table = as_polars(source, "manual")
    names = ("variant", "step") if "step" in table.columns else ("before", "after")
    for name, value in (("task", None), ("variant", "1")):
        if name not in table.columns:
            table = table.with_columns(pl.lit(value, pl.String).alias(name))
    if not set(names) <= set(table.columns) or table.is_empty():
        raise InputError("The manual must have rows, and a column step, or before and after.")
    table = pl.DataFrame([as_text(table[name]) for name in ("task", *names)])
    if table.select(pl.any_horizontal(pl.exclude("task", "variant").is_null()).any()).item():
        raise InputError("The manual has a row with an empty step. Name it, or remove the row.")
    return table


def _manual(task: str, table: pl.DataFrame, recorded: Collection[str]) -> Manual:
    spellings = {plain_word(step): step for step in recorded}

    def spelled(steps: Sequence[str]) -> list[str]:
        return [s if s in recorded else spellings.get(plain_word(s), s) for s in steps]

    if "step" in table.columns:
        variants = table.group_by("variant", maintain_order=True).agg("step")["step"].to_list()
        parts = {"orders": list(map(spelled, variants))}
    else:
        parts = {"rules": list(map(spelled, table.select("before", "after").rows()))}
    manual = checked(Manual, parts, source=f"The manual of {quoted(task)}")
    if not any(step in recorded for step in manual.steps):
        raise InputError(
            f"No run of {quoted(task)} has any step of its manual. The manual has "
            f"{listed(map(quoted, manual.steps), most=4)}, and the runs have "
            f"{listed(map(quoted, recorded), most=4)}. Name the steps alike in both."
        )
    return manual
