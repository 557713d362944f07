"""One task's share of a result, and what its steps are called in the diagrams."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from praxigram.tasks.model import TaskModel, TaskResult

_LONGEST_WORD = 16


@dataclass(frozen=True)
class TaskView:
    """One task of a result."""

    result: TaskResult
    name: str

    @property
    def model(self) -> TaskModel:
        return self.result.model.tasks[self.name]

    def rows(self, table: pl.DataFrame) -> pl.DataFrame:
        """This task's rows of one of the result's tables."""
        return table.filter(pl.col("task") == self.name)

    @cached_property
    def numbers(self) -> dict[str, int]:
        """Each step's number: the essential steps from the main path on, then the others."""
        steps = self.model.steps
        states = self.rows(self.result.states).sort("main", "runs", "state", descending=True)
        usual = states.filter(pl.col("main") | pl.col("step").is_first_distinct()).sort("state")
        ordered = dict.fromkeys([*self.model.states.main_path, *usual["step"], *steps])
        essential = [s for s in ordered if steps[s].essential]
        others = sorted((s for s in steps if not steps[s].essential), key=lambda s: -steps[s].runs)
        return {step: number for number, step in enumerate([*essential, *others], 1)}

    @cached_property
    def numbered(self) -> bool:
        """Whether names are so long that sequences are written in numbers."""
        return max(map(len, self.model.steps)) > _LONGEST_WORD

    @cached_property
    def doubtful(self) -> set[str]:
        """The steps that count as hard, though the runs leave it open."""
        return set(self.rows(self.result.steps).filter("doubtful")["step"])

    def label(self, step: str) -> str:
        """The step's name, after its number if numbers are used."""
        return f"{self.numbers[step]}. {step}" if self.numbered else step

    def sign(self, step: str) -> str:
        """What stands for the step in a sequence."""
        return str(self.numbers[step]) if self.numbered else step
