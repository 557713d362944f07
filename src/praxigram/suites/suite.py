"""The content of a suite file."""

from functools import cached_property
from typing import Literal, Self

from pydantic import Field, model_validator

from praxigram.study.options import Checked
from praxigram.wording import quoted


class Task(Checked):
    """One task of a benchmark.

    Attributes
    ----------
    kind
        A finite task ends when its target is reached, and is normalised linearly. An open-ended
        one runs to its step limit, and is normalised logarithmically.
    target, baseline
        The scores that count as 1 and as 0. Runs of a baseline operator take the place of
        `baseline`. Where lower is better, the target lies below the baseline.
    agents
        The size of the team, for rates against the number of agents.
    agents_vary
        Agents can be lost during a run, so the task is left out of those rates.
    aliases
        Its other names in logs.
    """

    kind: Literal["finite", "open"] = "finite"
    target: float | None = None
    baseline: float | None = None
    agents: int | None = Field(None, ge=1, le=10**9)
    agents_vary: bool = False
    aliases: tuple[str, ...] = ()


class Behaviour(Checked):
    """A competency, and the tasks that test it."""

    name: str = ""
    tasks: tuple[str, ...] = Field(min_length=1)


class Suite(Checked):
    """A benchmark.

    Attributes
    ----------
    baseline_operators
        The names under which the idle or random operator appears in the data.
    better
        Which way the scores improve. With "higher", a target below its baseline is a fault.
    tasks
        By name. A suite that only says that lower is better needs none.
    behaviours
        By their short codes, in the order of the tables.
    """

    name: str
    baseline_operators: tuple[str, ...] = ()
    better: Literal["higher", "lower"] = "higher"
    tasks: dict[str, Task] = Field(default_factory=dict)
    behaviours: dict[str, Behaviour] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not self.tasks and self.better == "higher":
            raise ValueError("tasks is missing")
        for name, task in self.tasks.items():
            for spelling in (name, *task.aliases):
                if self.name_of(spelling) != name:
                    raise ValueError(f"{quoted(spelling)} names two tasks")
        for code, behaviour in self.behaviours.items():
            if unknown := [task for task in behaviour.tasks if task not in self.tasks]:
                raise ValueError(
                    f"the behaviour {code} lists {quoted(unknown[0])}, which is no task"
                )
            if len(set(behaviour.tasks)) < len(behaviour.tasks):
                raise ValueError(f"the behaviour {code} lists a task twice")
        return self

    @cached_property
    def _names(self) -> dict[str, str]:
        return {
            _plain(spelling): name
            for name, task in self.tasks.items()
            for spelling in (name, *task.aliases)
        }

    def name_of(self, spelling: str) -> str | None:
        """The suite's name for a task, given any of its names in any letter case."""
        return self._names.get(_plain(spelling))

    def task(self, spelling: str) -> Task | None:
        """The task of this name or alias, if the suite has it."""
        name = self.name_of(spelling)
        return None if name is None else self.tasks[name]

    def is_baseline(self, operator: str) -> bool:
        """Whether this is the idle or random operator."""
        return _plain(operator) in map(_plain, self.baseline_operators)


def _plain(name: str) -> str:
    return name.casefold().replace("-", "_").replace(" ", "_")
