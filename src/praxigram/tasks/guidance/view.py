"""What a guide answers with. The server sends a View as JSON, field for field."""

from dataclasses import dataclass
from typing import Literal

Level = Literal["novice", "intermediate", "expert"]
Moment = Literal["before", "during", "both"]


@dataclass(frozen=True)
class Advice:
    """What to show now.

    Attributes
    ----------
    moment
        Whether the step is still to come, or under way.
    detail
        "brief" advice only names the step: it has no text, picture or hints.
    prompt
        Whether it is given because the operator hesitates.
    text, picture
        The instructor's.
    hints
        What the recordings say of the step.
    """

    step: str
    moment: Literal["before", "during"]
    detail: Literal["full", "brief"]
    hard: bool
    prompt: bool = False
    text: str = ""
    picture: str | None = None
    hints: tuple[str, ...] = ()


@dataclass(frozen=True)
class Mistake:
    """A step that should not have come here. `number` is its place in the run, from 1."""

    number: int
    step: str
    kind: str
    reason: str


@dataclass(frozen=True)
class Skill:
    """The running estimate of skill.

    Attributes
    ----------
    score
        Roughly, standard deviations above the typical recorded run.
    basis
        "assumed" until enough steps have been seen, then "estimated"; "stated" by the caller.
    """

    level: Level
    score: float
    basis: Literal["assumed", "estimated", "stated"]


@dataclass(frozen=True)
class View:
    """Where an operator is, and what to tell them.

    Attributes
    ----------
    count, recent
        How many steps the run has had, and the names of the last few, ending with `current`.
    current
        The step under way.
    expected
        The likeliest next steps, each with its probability.
    remaining, skipped
        The essential steps not yet done, and the steps that were passed over and are still undone.
    mistake, mistakes
        What was wrong with the latest step, and the last few mistakes of the run.
    timing
        When this operator is given details: "before" a step, "during" it, or "both".
    """

    operator: str
    task: str
    count: int
    recent: tuple[str, ...]
    current: str | None
    expected: tuple[tuple[str, float], ...]
    remaining: tuple[str, ...]
    finished: bool
    skipped: tuple[str, ...]
    mistake: Mistake | None
    mistakes: tuple[Mistake, ...]
    skill: Skill
    timing: Moment
    hesitating: bool
    advice: Advice | None
