"""Saved task models."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from praxigram.readers.models import read_model
from praxigram.study.options import Checked
from praxigram.tasks.order import Order
from praxigram.tasks.routine import Routine
from praxigram.tasks.states import States
from praxigram.tasks.steps import Step
from praxigram.wording import quoted


class Habit(Checked):
    """How one operator was seen to work, where the recordings could tell."""

    searches: bool | None = None
    checks: bool | None = None


class TaskModel(Checked):
    """How one task is done.

    Attributes
    ----------
    runs
        How many runs it was learned from.
    free_play
        Whether it is a stream of inputs with no procedure, so that only a user's edits make rules.
    order
        Which step must come before which.
    states
        The hidden Markov model.
    routine
        What people tend to do next.
    """

    runs: int = Field(ge=1)
    free_play: bool = False
    steps: dict[str, Step] = Field(min_length=1)
    order: Order
    states: States
    routine: Routine

    @property
    def enforces_order(self) -> bool:
        """Whether any of its edges is a rule."""
        return any(edge.enforced for edge in self.order.edges)

    @property
    def allows_anything(self) -> bool:
        """Whether it is free play to which the user has added no rule."""
        needs = any(step.essential for step in self.steps.values())
        return self.free_play and not needs and not self.enforces_order

    @model_validator(mode="after")
    def _knows_its_steps(self) -> Self:
        if unknown := sorted(self.order.named() - set(self.steps)):
            raise ValueError(
                f"the order names {quoted(unknown[0])}, which is not among the steps. Correct its "
                "spelling or, if you deleted it, put it back with essential set to false"
            )
        return self


class TaskBook(Checked):
    """What `task.json` holds: the model of every task, and the habits of known operators.

    `source` is the table that the steps came from, which `check` then prefers.
    """

    format: Literal["praxigram-tasks"] = "praxigram-tasks"
    version: Literal[1] = 1
    simulated: bool = False
    source: Literal["steps", "events"] = "steps"
    tasks: dict[str, TaskModel] = Field(min_length=1)
    operators: dict[str, Habit] = Field(default_factory=dict)


def load_tasks(model: TaskBook | str | Path) -> TaskBook:
    """Open a `task.json`. A model that is open already is given back."""
    if isinstance(model, TaskBook):
        return model
    return read_model(Path(model), TaskBook, made_by="task", file_name="task.json")
