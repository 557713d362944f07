"""The result of learning tasks."""

from dataclasses import dataclass

import polars as pl

from praxigram.study import Result
from praxigram.tasks.model import TaskBook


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
        step, runs, share, essential, hard, seconds, and confidence (in `hard`, from 0 to 1).
    mistakes
        kind, step, reason, runs, what: what most often goes wrong in the recordings themselves.
        `step` is the one at fault, and `what` is the mistake in a word, such as "skipped".
    operator_mistakes
        operator, kind, step, reason, runs, of_runs, what: the same for each operator, the commonest
        first. `of_runs` is how many of their runs of the task were checked.
    responses
        alert, step, count, share, usual_share, seconds: the first input after each alert, if the
        steps are labelled events.
    manual_scores
        recall, precision, f: the prototypes against the manual, if one was given.
    sampling
        A sentence that says so, if only a sample of the runs was learned from.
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
    manual_scores: pl.DataFrame | None
    sampling: str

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
            "operator_mistakes": self.operator_mistakes,
            "alert_responses": self.responses,
            "manual_scores": self.manual_scores,
        }
        joined = pl.col(pl.List(pl.String)).list.join(" > ")
        return {name: t.with_columns(joined) for name, t in tables.items() if t is not None}

    def documents(self) -> dict[str, str]:
        """The model, as JSON."""
        return {"task.json": self.model.model_dump_json(indent=1) + "\n"}
