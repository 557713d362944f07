"""Recorded runs, in the form in which a sensor would have reported them."""

import math
from typing import NamedTuple

import numpy as np

from praxigram.errors import InputError
from praxigram.skill.hotspots import name_hotspots
from praxigram.study import Study
from praxigram.study.result import run_names
from praxigram.tasks.events import as_steps, labelled_events, uses_events
from praxigram.tasks.matching import match_tasks
from praxigram.tasks.model import TaskBook
from praxigram.tasks.sequences import TaskRuns, meant_steps, split_tasks
from praxigram.wording import listed, quoted

# The recordings do not say how long the operator looked before their first step.
_LEAD_IN = 1.5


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
