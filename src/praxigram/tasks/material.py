"""What a study gives to learn from: its steps, or else its labelled events."""

from dataclasses import dataclass

import polars as pl

from praxigram.study import Omission, Study
from praxigram.study.result import run_names
from praxigram.tasks.events import (
    LONGEST_RUN,
    as_steps,
    sample_events,
    unlabelled_inputs,
    uses_events,
)
from praxigram.tasks.sequences import TaskRuns, runs_by_task, split_tasks


@dataclass(frozen=True)
class Material:
    """The runs to learn from.

    Attributes
    ----------
    steps
        The rows behind `tasks`.
    runs
        How many runs have a step. `tasks` holds fewer if they were sampled.
    events
        The inputs and alerts of those runs in order of time, if the steps come from them.
    unlabelled
        How many inputs are no step, for want of a label.
    """

    tasks: list[TaskRuns]
    steps: pl.DataFrame
    omissions: tuple[Omission, ...]
    runs: int
    events: pl.DataFrame | None = None
    unlabelled: int = 0

    @property
    def sampling(self) -> str:
        """A sentence on the sample, or nothing if all runs are learned from."""
        drawn = sum(map(len, self.tasks))
        sentence = f"The models rest on a random sample of {drawn:,} of the {self.runs:,} runs."
        return sentence if drawn < self.runs else ""


def gather(study: Study, source: str, seed: int) -> Material:
    """Each task's runs, for a model whose steps come from the table `source` if there are both."""
    if not uses_events(study, source):
        tasks, steps, omissions = runs_by_task(study)
        idle = idle_runs(study, steps["run_row"], "step")
        return Material(tasks, steps, (*omissions, *idle), sum(map(len, tasks)))
    events, runs, cut = sample_events(study, seed)
    omissions = idle_runs(study, runs, "labelled input")
    if len(cut):
        reason = f"only in part, after its first {LONGEST_RUN:,} inputs"
        omissions += (Omission("run", reason, run_names(study.runs[cut])),)
    tasks, steps = split_tasks(as_steps(events))
    return Material(tasks, steps, omissions, len(runs), events, unlabelled_inputs(study))


def idle_runs(study: Study, busy: pl.Series, lacking: str) -> tuple[Omission, ...]:
    """The omission of the runs whose row of `study.runs` is not among `busy`."""
    idle = study.runs.filter(~pl.int_range(pl.len()).is_in(busy.unique().implode()))
    return (Omission("run", f"it has no {lacking}", run_names(idle)),) if idle.height else ()
