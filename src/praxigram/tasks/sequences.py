"""The runs of each task, as sequences of numbered steps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from polars import col

from praxigram.errors import InputError
from praxigram.numerics.arrays import Floats, Ints
from praxigram.skill.hotspots import name_hotspots
from praxigram.skill.units import accidental, brief_touches, in_step_order, labelled
from praxigram.study import RUN_KEYS, Omission, Study
from praxigram.study.ordering import natural_order
from praxigram.study.schema import UNLABELLED, UNNAMED_TASK
from praxigram.wording import quoted

MOST_STEP_NAMES = 2_000

_NUMBERS = ("start", "end", "x", "y")


@dataclass(frozen=True)
class TaskRuns:
    """The runs of one task.

    Attributes
    ----------
    steps
        The names of its steps, in natural order.
    runs
        run, operator and task of each, in natural order, so that row order changes nothing.
    codes
        The steps performed, as positions in `steps`: run after run, each in time order.
    bounds
        (runs + 1,): where each run begins in `codes`, and lastly their number.
    seconds, waits
        Beside `codes`: how long the step took, and the pause before it. NaN where unknown.
    rows
        (runs,): each run's row of the study's table of runs.
    """

    task: str
    steps: tuple[str, ...]
    runs: pl.DataFrame
    codes: Ints
    bounds: Ints
    seconds: Floats
    waits: Floats
    rows: Ints

    @classmethod
    def of(cls, sequences: Sequence[Sequence[str]], task: str = UNNAMED_TASK) -> "TaskRuns":
        """Untimed runs, from the names of their steps.

        >>> [list(map(int, run)) for run in TaskRuns.of(["ba", "abc"])]
        [[1, 0], [0, 1, 2]]
        """
        rows = [(str(run), task, step) for run, steps in enumerate(sequences) for step in steps]
        steps = pl.DataFrame(rows, ["run", "task", "step"], orient="row")
        return runs_by_task(Study(steps=steps))[0][0]

    @property
    def run_of_step(self) -> Ints:
        """Beside `codes`: the run that each step belongs to."""
        return np.repeat(np.arange(len(self)), np.diff(self.bounds))

    def only(self, chosen: Ints) -> "TaskRuns":
        """The runs at these positions, with only the steps that they have.

        >>> TaskRuns.of(["ab", "cb"]).only(np.array([1])).steps
        ('b', 'c')
        """
        firsts = self.bounds[chosen]
        at, bounds = _spans(firsts, self.bounds[chosen + 1] - firsts)
        used, codes = np.unique(self.codes[at], return_inverse=True)
        names = tuple(self.steps[code] for code in used.tolist())
        times = self.seconds[at], self.waits[at]
        return TaskRuns(
            self.task, names, self.runs[chosen], codes, bounds, *times, self.rows[chosen]
        )

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __getitem__(self, run: int) -> Ints:
        return self.codes[self.bounds[run] : self.bounds[run + 1]]

    def __iter__(self) -> Iterator[Ints]:
        return (self[run] for run in range(len(self)))


def ordered_steps(study: Study) -> pl.DataFrame:
    """The steps table with each run in time order, or in row order where it has no times.

    It gains row (its place in the study's table), run_row (the row of `study.runs`), seconds and
    wait, and has start, end, x and y even if they are empty.
    """
    steps = study.table("steps")
    steps = steps.select(
        *RUN_KEYS,
        col("step") if "step" in steps.columns else pl.lit(None, pl.String).alias("step"),
        *(col(n) if n in steps.columns else pl.lit(None, pl.Float64).alias(n) for n in _NUMBERS),
        pl.selectors.by_name("confidence", require_all=False),
        row=pl.int_range(pl.len()),
        run_row=study.run_rows("steps"),
    )
    steps = in_step_order(steps)
    free = col("end").cum_max().shift().over("run_row") if steps["end"].count() else col("end")
    return steps.with_columns(seconds=col("end") - col("start"), wait=(col("start") - free).clip(0))


def runs_by_task(study: Study) -> tuple[list[TaskRuns], pl.DataFrame, tuple[Omission, ...]]:
    """Each task's runs, the steps behind them, and the steps that were left out."""
    steps, omissions = meant_steps(study)
    return *split_tasks(name_hotspots(steps)), omissions


def meant_steps(study: Study) -> tuple[pl.DataFrame, tuple[Omission, ...]]:
    """The ordered steps that are labelled and no brushes, and the record of the brushes."""
    steps = labelled(ordered_steps(study))
    brief = accidental(steps)
    if not brief.any():
        return steps, ()
    return steps.filter(~brief), (brief_touches(steps.filter(brief)),)


def unlabelled_places(study: Study) -> dict[int, list[int]]:
    """By row of `study.runs`: where among its steps, brushes apart, the unlabelled ones are."""
    if UNLABELLED not in study.table("steps").get_column("step", default=pl.Series([""])):
        return {}
    steps = ordered_steps(study)
    steps = steps.filter(~accidental(steps)).with_columns(at=pl.int_range(pl.len()).over("run_row"))
    return dict(steps.filter(step=UNLABELLED).group_by("run_row").agg("at").rows())


def split_tasks(steps: pl.DataFrame) -> tuple[list[TaskRuns], pl.DataFrame]:
    """Each task's runs, from named steps in order; and those steps, each with a task."""
    steps = steps.with_columns(col("task").fill_null(UNNAMED_TASK))
    if steps.is_empty():
        raise InputError("The steps table has no rows. Give at least one run.")
    runs = steps.group_by("run_row", maintain_order=True).agg(col(RUN_KEYS).first(), pl.len())
    runs = runs.with_columns(first=col("len").cum_sum() - col("len"))
    ranks = (natural_order(runs[key]) for key in ("operator", "run"))
    runs = runs.sort("task", *ranks, "operator", "run")
    names = steps["step"].unique().sort()
    names = names.gather(np.argsort(natural_order(names).to_numpy(), kind="stable"))
    rows, bounds = _spans(*(runs[name].to_numpy().astype(np.int64) for name in ("first", "len")))
    codes = steps["step"].cast(pl.Enum(names)).to_physical().to_numpy().astype(np.int64)[rows]
    seconds, waits = (steps[name].to_numpy()[rows] for name in ("seconds", "wait"))
    in_study = runs["run_row"].to_numpy().astype(np.int64)
    every = TaskRuns(
        UNNAMED_TASK, tuple(names), runs.select(RUN_KEYS), codes, bounds, seconds, waits, in_study
    )
    sizes = runs["task"].rle().struct.unnest()
    tasks = [
        replace(every.only(np.arange(end - size, end)), task=task)
        for (size, task), end in zip(sizes.rows(), sizes["len"].cum_sum(), strict=True)
    ]
    for task in tasks:
        if len(task.steps) > MOST_STEP_NAMES:
            raise InputError(
                f"The task {quoted(task.task)} has {len(task.steps):,} different steps, and at "
                f"most {MOST_STEP_NAMES:,} can be modelled. Give each kind of step one name in "
                "all runs."
            )
    return tasks, steps


def _spans(firsts: Ints, sizes: Ints) -> tuple[Ints, Ints]:
    """The rows of some runs, one run after another, and where each run begins among them."""
    bounds = np.concatenate([[0], np.cumsum(sizes)])
    return np.arange(bounds[-1]) + np.repeat(firsts - bounds[:-1], sizes), bounds
