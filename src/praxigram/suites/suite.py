"""The content of a suite file."""

from functools import cached_property
from typing import Literal, Self

from pydantic import Field, model_validator

from praxigram.study import RUN_KEYS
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


class Scale(Checked):
    """The values of a measure that count as 0 and as 1."""

    baseline: float
    target: float


class MeasureScale(Scale):
    """A metric, or a column of numbers with a value for each run.

    Attributes
    ----------
    better
        With "lower", the target lies below the baseline.
    tasks
        The tasks that have a scale of their own.
    """

    better: Literal["higher", "lower"] = "higher"
    tasks: dict[str, Scale] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _directed(self) -> Self:
        scales: list[Scale] = [self, *self.tasks.values()]
        for scale in scales:
            if scale.target == scale.baseline:
                raise ValueError("the target equals the baseline")
            if (scale.target < scale.baseline) != (self.better == "lower"):
                raise ValueError(
                    "the target is worse than the baseline. Swap them, or write better = "
                    + ('"higher"' if self.better == "lower" else '"lower"')
                )
        return self


class Behaviour(Checked):
    """A competency: the score on some tasks, or the mean of some measures.

    Attributes
    ----------
    meaning
        A sentence for the report.
    tasks
        The tasks that test it. With `measures`, none stands for all.
    fallback
        The measures to rest on if no run has any of `measures`.
    weight
        How much it counts in a class's overall score, if it rests on measures.
    """

    name: str = ""
    meaning: str = ""
    tasks: tuple[str, ...] = ()
    measures: tuple[str, ...] = ()
    fallback: tuple[str, ...] = ()
    weight: float = Field(1.0, gt=0, le=1e6)


class Suite(Checked):
    """A benchmark, or a way to score a class.

    Attributes
    ----------
    baseline_operators
        The names under which the idle or random operator appears in the data.
    better
        Which way the scores improve. With "higher", a target below its baseline is a fault.
    tasks
        By name. A suite that only says that lower is better needs none.
    measures
        By the name of the metric or column.
    behaviours
        By their short codes, in the order of the tables.
    note
        What a reader of the scores must know. The report shows it.
    """

    name: str
    baseline_operators: tuple[str, ...] = ()
    better: Literal["higher", "lower"] = "higher"
    tasks: dict[str, Task] = Field(default_factory=dict)
    measures: dict[str, MeasureScale] = Field(default_factory=dict)
    behaviours: dict[str, Behaviour] = Field(default_factory=dict)
    note: str = ""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not self.tasks and not self.measures and self.better == "higher":
            raise ValueError("tasks is missing, and so is measures")
        for name, task in self.tasks.items():
            for spelling in (name, *task.aliases):
                if self.name_of(spelling) != name:
                    raise ValueError(f"{quoted(spelling)} names two tasks")
        for code, behaviour in self.behaviours.items():
            self._check(code, behaviour)
        if taken := [name for name in self.measures if name in RUN_KEYS]:
            raise ValueError(f"{taken[0]} cannot be a measure")
        if self.measures and not self.tasks and not self.measured:
            raise ValueError("no behaviour lists the measures. Add one, with measures = [...]")
        return self

    def _check(self, code: str, behaviour: Behaviour) -> None:
        if not behaviour.tasks and not behaviour.measures:
            raise ValueError(f"the behaviour {code} needs at least 1 of tasks or measures")
        for kind, names in (("task", behaviour.tasks), ("measure", behaviour.measures)):
            if len(set(names)) < len(names):
                raise ValueError(f"the behaviour {code} lists a {kind} twice")
        if unknown := [
            n for n in (*behaviour.measures, *behaviour.fallback) if n not in self.measures
        ]:
            raise ValueError(
                f"the behaviour {code} lists {quoted(unknown[0])}, which has no baseline and "
                "target under measures"
            )
        # Tasks that only measures use have nothing to declare.
        if not behaviour.measures and (
            unknown := [t for t in behaviour.tasks if t not in self.tasks]
        ):
            raise ValueError(f"the behaviour {code} lists {quoted(unknown[0])}, which is no task")

    @property
    def by_tasks(self) -> dict[str, Behaviour]:
        """The behaviours that rest on the scores of tasks."""
        return {code: one for code, one in self.behaviours.items() if not one.measures}

    @property
    def measured(self) -> dict[str, Behaviour]:
        """The behaviours that rest on measures."""
        return {code: one for code, one in self.behaviours.items() if one.measures}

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

    def key_of(self, spelling: str) -> str:
        """What all the spellings of one task have in common, whether or not it is declared."""
        return _plain(self.name_of(spelling) or spelling)

    def task(self, spelling: str) -> Task | None:
        """The task of this name or alias, if the suite has it."""
        name = self.name_of(spelling)
        return None if name is None else self.tasks[name]

    def is_baseline(self, operator: str) -> bool:
        """Whether this is the idle or random operator."""
        return _plain(operator) in map(_plain, self.baseline_operators)


def _plain(name: str) -> str:
    return name.casefold().replace("-", "_").replace(" ", "_")
