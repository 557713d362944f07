"""What is said of one alert."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from praxigram.live.trainer.debrief.story import clock
from praxigram.metrics import MetricSettings
from praxigram.simulation.uav.engine import Event
from praxigram.wording import counted

WINDOW: float = MetricSettings.model_fields["response_window"].default

Verdict = Literal[
    "answered", "partly answered", "tried", "made worse", "unanswered", "no need", "no time"
]

_DONE = {
    "move waypoint": "moving a waypoint",
    "add waypoint": "adding a waypoint",
    "delete waypoint": "deleting a waypoint",
    "replace path": "replacing its path",
    "undo": "undoing an edit",
}


@dataclass(kw_only=True)
class Review:
    """One alert, the whole response to it, and its sequel.

    Attributes
    ----------
    situation
        What it meant for the fleet at that moment.
    needed
        Whether it called for an edit.
    until
        The place in the story's events at which it was over.
    answers
        The first edit of each UAV that did what it called for.
    aim
        What such an edit does, with a place for the UAV's name.
    at_risk
        The UAVs that it put at risk.
    attempts
        Every edit of those UAVs while it lasted.
    left
        Those of them that were still at risk after the last edit.
    led_in
        For each UAV that was lost to it through an edit, that edit.
    sequel
        The refuelling, detection or losses that followed it.
    lost
        The UAVs that were lost to it, and not to something else meanwhile.
    nearest
        The UAV best placed to take a new search area.
    inputs
        The response: all inputs from the alert until it was dealt with, or given up.
    next_input
        The first input after the alert, even if that came when it was over.
    cut_short
        Whether it was over so soon that an answer may have been on its way.
    """

    alert: Event
    situation: str
    needed: bool
    until: int
    answers: list[Event]
    aim: str
    result: str
    at_risk: list[str] = field(default_factory=list)
    attempts: list[Event] = field(default_factory=list)
    left: list[str] = field(default_factory=list)
    led_in: list[Event] = field(default_factory=list)
    sequel: list[Event] = field(default_factory=list)
    lost: list[str | None] = field(default_factory=list)
    nearest: str | None = None
    inputs: list[Event] = field(default_factory=list)
    next_input: Event | None = None
    cut_short: bool = False

    @property
    def verdict(self) -> Verdict:
        """How it was met."""
        if any(edit.uav not in self.at_risk for edit in self.led_in):
            return "made worse"
        failed = {*self.left, *self.lost}
        if any(answer.uav not in failed for answer in self.answers):
            return "partly answered" if failed else "answered"
        if not self.needed:
            return "no need"
        if self.cut_short:
            return "no time"
        return "tried" if self.attempts else "unanswered"

    @property
    def delay(self) -> float | None:
        """Seconds of play until the first answer."""
        return self.after(self.answers[0]) if self.answers else None

    @property
    def slowed(self) -> list[Event]:
        """The inputs of the response that were given at a lower simulation speed than the alert."""
        return [each for each in self.inputs if each.speed < self.alert.speed]

    def after(self, event: Event) -> float:
        """Seconds of play from the alert to an event."""
        return round(event.time - self.alert.time, 2)

    def edits_of(self, name: str | None) -> list[Event]:
        """The attempts that concern one UAV."""
        return [edit for edit in self.attempts if edit.uav == name]

    def shown(self) -> dict[str, Any]:
        """As JSON."""
        return {
            "time": self.alert.time,
            "label": self.alert.label,
            "uav": self.alert.uav,
            "situation": self.situation,
            "verdict": self.verdict,
            "delay": self.delay,
            "response": " ".join(self._response()),
            "result": self.result,
            "lost": [event.uav for event in self.sequel if event.kind == "loss"],
        }

    def _response(self) -> Iterator[str]:
        if not (self.needed or self.answers):
            yield "It called for no edit."
        elif not self.inputs:
            yield self._silence()
        else:
            yield from self._doings()
        for edit in self.led_in:
            yield f"Your edit at {clock(edit.time)} led {edit.uav} into it."

    def _silence(self) -> str:
        if self.next_input is None:
            return "No input followed."
        if self.after(self.next_input) > WINDOW:
            return f"No input followed within {WINDOW:g} s."
        return f"Your next input, after {self.after(self.next_input):.1f} s, came too late."

    def _doings(self) -> Iterator[str]:
        if slowed := self.slowed:
            yield (
                f"After {self.after(slowed[0]):.1f} s you lowered the simulation speed from "
                f"{self.alert.speed}, going down to {min(each.speed for each in slowed)}."
            )
        for each in self.answers:
            yield (
                f"After {self.after(each):.1f} s you {self.aim.format(each.uav)} "
                f"by {_DONE[each.label]}."
            )
        helped = {answer.uav for answer in self.answers}
        for name in self.left:
            if name in helped:
                yield f"A later edit put {name} at risk again."
            elif edits := self.edits_of(name):
                yield (
                    f"You edited {name}'s route {times(len(edits))}, starting after "
                    f"{self.after(edits[0]):.1f} s, but it was still at risk."
                )
            else:
                yield f"You did not edit {name}'s route."
        if not (self.answers or self.left):
            yield (
                f"You gave {counted(len(self.inputs), 'input')}, starting after "
                f"{self.after(self.inputs[0]):.1f} s, but no edit {self.aim.format('a UAV')}."
            )


def times(count: int) -> str:
    """How often, in words.

    >>> times(1), times(3)
    ('once', '3 times')
    """
    return {1: "once", 2: "twice"}.get(count, f"{count} times")
