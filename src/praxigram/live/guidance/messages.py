"""What pages and sensors may send."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from praxigram.study.options import Checked
from praxigram.tasks.guidance import Level

Name = Annotated[str, Field(min_length=1, max_length=1000, coerce_numbers_to_str=True)]
Seconds = Annotated[float, Field(ge=-1e11, le=1e11)]

_FIELDS = {
    "started": {"step", "time"},
    "ended": {"step", "time"},
    "done": {"step", "start", "end"},
    "finish": set(),
    "restart": set(),
    "undo": set(),
}


class Opening(Checked):
    """Start or join the session of an operator at a task."""

    operator: Name
    task: Name | None = None
    level: Literal[Level, "adaptive"] | None = None
    searches: bool | None = None
    checks: bool | None = None


class Replay(Checked):
    """Play a recorded run, so many times faster than it went."""

    recording: int = Field(ge=0)
    speed: float = Field(default=1, ge=0.1, le=1000)


class Event(Checked):
    """Something that the operator did, perhaps in answer to one `revision` of the view."""

    event: Literal["started", "ended", "done", "finish", "restart", "undo"]
    revision: int | None = None
    step: Name = ""
    time: Seconds | None = None
    start: Seconds | None = None
    end: Seconds | None = None

    @model_validator(mode="after")
    def _has_its_own_fields(self) -> Self:
        fields, given = _FIELDS[self.event], set(self.model_dump(exclude_defaults=True))
        if "step" in fields - given:
            raise ValueError("step is missing")
        if stray := sorted(given - fields - {"event", "revision"}):
            raise ValueError(f"{self.event} takes no {stray[0]}")
        return self


class Wording(Checked):
    """An instructor's words for a step, and those that they are meant to replace."""

    text: str = Field(max_length=10_000)
    replaces: str | None = None
