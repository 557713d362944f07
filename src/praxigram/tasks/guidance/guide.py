"""A task model that guides any number of operators, and recorded runs to replay to it."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from praxigram.errors import InputError
from praxigram.skill.hotspots import name_hotspots
from praxigram.study import Study
from praxigram.study.result import run_names
from praxigram.tasks.checking import match_tasks
from praxigram.tasks.events import as_steps, labelled_events, uses_events
from praxigram.tasks.guidance.advice import LEVELS, Level
from praxigram.tasks.guidance.session import Session
from praxigram.tasks.model import Habit, TaskBook, load_tasks
from praxigram.tasks.outcomes.risk import RiskModel
from praxigram.tasks.sequences import TaskRuns, meant_steps, split_tasks
from praxigram.tasks.steps import Step
from praxigram.wording import listed, quoted

# The recordings do not say how long the operator looked before their first step.
_LEAD_IN = 1.5


class Guide:
    """Starts sessions of guidance. It has no clock: every time is passed in.

    Parameters
    ----------
    model
        What `learn_task` gave as `.model`, or the path of a `task.json`.

    Attributes
    ----------
    steps
        Each task's steps, with whatever has been attached to them.
    """

    def __init__(self, model: TaskBook | str | Path) -> None:
        self.model = load_tasks(model)
        self.steps = {name: dict(task.steps) for name, task in self.model.tasks.items()}
        self._risks = RiskModel(self.model.outcomes) if self.model.outcomes else None

    def start(
        self,
        operator: str,
        task: str | None = None,
        *,
        level: Level | None = None,
        searches: bool | None = None,
        checks: bool | None = None,
        at: float | None = None,
    ) -> Session:
        """Start to guide an operator.

        Parameters
        ----------
        task
            May be left out if the model has only one.
        level
            Fixes the level of guidance, which otherwise follows the estimate of skill.
        searches, checks
            Whether they search before steps, and check during them. What is not stated comes from
            the model, if it knows the operator, or else from their times.
        at
            The time in seconds, from which hesitation over the first step is counted.
        """
        if level is not None and level not in LEVELS:
            raise InputError(f"There is no level {quoted(level)}. Use {listed(LEVELS, last='or')}.")
        task = self.task_named(task)
        risks = self._risks if self._risks and self._risks.knows(task) else None
        model, steps = self.model.tasks[task], self.steps[task]
        session = Session(operator, task, model, steps, at=at, risks=risks)
        known = self.model.operators.get(operator, Habit())
        session.describe(searches=known.searches, checks=known.checks)
        session.describe(level=level, searches=searches, checks=checks)
        return session

    def task_named(self, task: str | None) -> str:
        """The name of a task of the model; for None, of its only one."""
        if task is None and len(self.steps) == 1:
            return next(iter(self.steps))
        if task is not None and task in self.steps:
            return task
        problem = "several tasks" if task is None else f"no task {quoted(task)}"
        choices = listed(map(quoted, self.steps), last="or")
        raise InputError(f"The model has {problem}. Choose {choices}.")

    def step(self, task: str | None, name: str) -> Step:
        """A step of the model, with whatever has been attached to it."""
        steps = self.steps[self.task_named(task)]
        if name not in steps:
            choices = listed(map(quoted, steps), last="or")
            raise InputError(f"The task has no step {quoted(name)}. Choose {choices}.")
        return steps[name]

    def attach(
        self, task: str | None, step: str, *, text: str | None = None, picture: str | None = None
    ) -> None:
        """Give a step words or a picture, in running sessions too. "" takes one away.

        The model itself is left as it is.
        """
        old = self.step(task, step)
        update = {
            "text": old.text if text is None else text,
            "picture": old.picture if picture is None else picture or None,
        }
        self.steps[self.task_named(task)][step] = old.model_copy(update=update)


class Performed(NamedTuple):
    """A step, with seconds from the start of the run where they are known."""

    step: str
    start: float | None
    end: float | None


def recorded_runs(study: Study, book: TaskBook) -> list[TaskRuns]:
    """A study's runs, under the model's tasks, matched as `check_runs` matches them."""
    if uses_events(study, book.source):
        steps = as_steps(labelled_events(study))
    else:
        steps = meant_steps(study)[0]
    steps = match_tasks(steps, book, remedy="in a column called task")
    if (lacking := steps.filter(steps["model"].is_null())).height:
        raise InputError(
            f"The run {run_names(lacking.head(1))[0]} cannot be replayed, since it names no task "
            f"of the model. Choose {listed(map(quoted, book.tasks), last='or')}."
        )
    return split_tasks(name_hotspots(steps.with_columns(task="model")))[0]


def performed_steps(runs: TaskRuns, index: int) -> list[Performed]:
    """One run's steps, with the recorded durations and pauses. Overlapping steps come in turn."""
    span = slice(runs.bounds[index], runs.bounds[index + 1])
    lengths, waits = runs.seconds[span], runs.waits[span]
    if np.isnan(lengths).all() and not np.isnan(waits).all():  # events, which are instants
        lengths = np.zeros_like(lengths)
    rows = zip(runs[index], lengths.tolist(), waits.tolist(), strict=True)
    performed, clock = [], 0.0
    for code, seconds, wait in rows:
        if math.isnan(seconds):
            performed.append(Performed(runs.steps[code], None, None))
            continue
        start = clock + (_LEAD_IN if math.isnan(wait) else wait)
        clock = start + seconds
        performed.append(Performed(runs.steps[code], start, clock))
    return performed
