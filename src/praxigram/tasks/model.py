"""Task models, as they are saved and as `learn_task` returns them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, Self

import polars as pl
from pydantic import Field, model_validator

from praxigram.readers.models import read_model
from praxigram.study import Finding, Result
from praxigram.study.options import Checked
from praxigram.tasks.manual import Manual
from praxigram.tasks.order import Order
from praxigram.tasks.outcomes.model import Outcomes
from praxigram.tasks.states import States
from praxigram.tasks.steps import Routine, Step
from praxigram.wording import quoted

Basis = Literal["outcomes", "typical", "standard", "careless"]


class Habit(Checked):
    """How one operator was seen to work, where the recordings could tell."""

    searches: bool | None = None
    checks: bool | None = None


class Tolerance(Checked):
    """How far a run may stray before it is flagged, and what that rests on.

    Attributes
    ----------
    surprise
        Departures pass until their surprises add up to more than this. At 0, none passes.
    skips, repeats
        Whether that holds for a step that is never done, and for one that is done too often.
    basis
        Which runs were taken for good: those with good "outcomes", or the "typical" ones.
        Those that break no rule are the good ones where the task has "standard" ways, from which
        some runs slip, or where many runs are "careless".
    runs, flagged
        How many good runs were held out in turn, and how many of them were flagged.
    doubted, doubted_flagged
        The same for the runs that were taken for faulty, although no outcome or manual says so.
    """

    surprise: float = Field(default=0, ge=0)
    skips: bool = False
    repeats: bool = False
    basis: Basis = "typical"
    runs: int = Field(default=0, ge=0)
    flagged: int = Field(default=0, ge=0)
    doubted: int = Field(default=0, ge=0)
    doubted_flagged: int = Field(default=0, ge=0)

    @property
    def false_alarms(self) -> float:
        """The share of new good runs that can be expected to get a mistake."""
        return (self.flagged + 1) / (self.runs + 1)

    @property
    def most_false_alarms(self) -> float:
        """The same, if the doubted runs were good too."""
        every = (self.flagged + self.doubted_flagged + 1) / (self.runs + self.doubted + 1)
        return max(every, self.false_alarms)


class TaskModel(Checked):
    """How one task is done.

    Attributes
    ----------
    runs
        How many runs it was learned from.
    free_play
        Whether it is a stream of inputs with no procedure, so that only a user's edits make rules.
    unsolved
        Whether all those runs failed, so that it only shows what was tried.
    failed_steps
        The steps that were seen in failed runs alone, and so are not among `steps`.
    order
        Which step must come before which.
    states
        The hidden Markov model.
    routine
        What people tend to do next.
    manual, tolerance
        How it should be done, if that was given, and how far a run may stray.
    """

    runs: int = Field(ge=1)
    free_play: bool = False
    unsolved: bool = False
    steps: dict[str, Step] = Field(min_length=1)
    failed_steps: tuple[str, ...] = ()
    order: Order
    states: States
    routine: Routine
    manual: Manual | None = None
    tolerance: Tolerance | None = None

    @property
    def enforces_order(self) -> bool:
        """Whether any of its edges is a rule."""
        return any(edge.enforced for edge in self.order.edges)

    @property
    def allows_anything(self) -> bool:
        """Whether it is free play or unsolved, and the user has added no rule."""
        needs = any(step.essential for step in self.steps.values())
        return (self.free_play or self.unsolved) and not needs and not self.enforces_order

    @model_validator(mode="after")
    def _knows_its_steps(self) -> Self:
        named = {*self.order.named(), *(self.manual.steps if self.manual else ())}
        if unknown := sorted(named - set(self.steps)):
            raise ValueError(
                f"the order names {quoted(unknown[0])}, which is not among the steps. Correct its "
                "spelling or, if you deleted it, put it back with essential set to false"
            )
        return self


class TaskBook(Checked):
    """What `task.json` holds: the model of every task, and the habits of known operators.

    `source` is the table that the steps came from, which `check` then prefers. `outcomes` has the
    runs that are known to have failed or succeeded, from which the risk of others is judged.
    """

    format: Literal["praxigram-tasks"] = "praxigram-tasks"
    version: Literal[1, 2] = 2
    simulated: bool = False
    source: Literal["steps", "events"] = "steps"
    tasks: dict[str, TaskModel] = Field(min_length=1)
    operators: dict[str, Habit] = Field(default_factory=dict)
    outcomes: Outcomes | None = None


def load_tasks(model: TaskBook | str | Path) -> TaskBook:
    """Open a `task.json`. A model that is open already is given back."""
    if isinstance(model, TaskBook):
        return model
    return read_model(Path(model), TaskBook, made_by="task", file_name="task.json")


class Failures(NamedTuple):
    """What the failed runs show. docs/outcomes.md describes the columns.

    Attributes
    ----------
    patterns
        The patterns of steps that go with failure, the clearest first.
    runs
        Each failed run, against the nearest success of its task.
    operators
        How often each operator's failures differ from it in each way.
    """

    patterns: pl.DataFrame
    runs: pl.DataFrame
    operators: pl.DataFrame


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class TaskResult(Result):
    """How each task is done. Every table begins with the column task.

    Attributes
    ----------
    model
        What `task.json` holds.
    edges
        before, after: which step must come before which, with START and END.
    prototypes
        run, operator, rank: the runs to learn from, and their sequence of steps.
    states, transitions
        The hidden Markov model.
    variants
        The ways in which the task is done, the commonest first.
    steps
        step, runs, share, essential, hard, seconds, confidence (in `hard`, from 0 to 1), and
        doubtful (hard, but with little confidence).
    mistakes
        kind, step, reason, runs, what: what most often goes wrong in the recordings themselves.
        `step` is the one at fault, and `what` is the mistake in a word, such as "skipped".
    operator_mistakes
        operator, kind, step, reason, runs, of_runs, what: the same for each operator, the commonest
        first. `of_runs` is how many of their runs of the task were checked, and `seen_in` lists up
        to three that have the mistake.
    responses
        alert, step, count, share, usual_share, seconds, alerts: the first input after each alert,
        if the steps are labelled events.
    branches
        kind ("choice" or "loop"), steps, runs, share: where the runs leave the main path.
    manual_conflicts
        kind, step, other, runs, of_runs: the habits that contradict the manual, if there is one.
    manual_scores
        recall, precision, f: the prototypes against the manual, if one was given.
    sampling
        The size of the sample, if only a sample of the runs was learned from.
    failures
        What goes with failure, if the runs have outcomes.
    """

    name = "tasks"
    title = "Task models"

    model: TaskBook
    edges: pl.DataFrame
    prototypes: pl.DataFrame
    states: pl.DataFrame
    transitions: pl.DataFrame
    variants: pl.DataFrame
    steps: pl.DataFrame
    mistakes: pl.DataFrame
    operator_mistakes: pl.DataFrame
    responses: pl.DataFrame | None
    branches: pl.DataFrame
    manual_conflicts: pl.DataFrame | None
    manual_scores: pl.DataFrame | None
    sampling: Finding | None
    failures: Failures | None = None

    def tables(self) -> dict[str, pl.DataFrame]:
        """The tables to save, by file name without its ending."""
        tables = {
            "edges": self.edges,
            "prototypes": self.prototypes,
            "states": self.states,
            "transitions": self.transitions,
            "variants": self.variants,
            "task_steps": self.steps,
            "common_mistakes": self.mistakes,
            "operator_mistakes": self.operator_mistakes.with_columns(
                pl.col("seen_in").list.join("; ")
            ),
            "alert_responses": self.responses,
            "branches": self.branches.with_columns(pl.col("steps").list.join("; ")),
            "manual_conflicts": self.manual_conflicts,
            "manual_scores": self.manual_scores,
        }
        if self.failures:
            names = ("failure_patterns", "failed_runs", "operator_failures")
            tables |= zip(names, self.failures, strict=True)
        joined = pl.col(pl.List(pl.String)).list.join(" > ")
        return {name: t.with_columns(joined) for name, t in tables.items() if t is not None}

    def documents(self) -> dict[str, str]:
        """The model, as JSON."""
        return {"task.json": self.model.model_dump_json(indent=1) + "\n"}
