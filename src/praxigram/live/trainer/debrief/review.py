"""What is said of one alert."""

from dataclasses import dataclass, field
from typing import Any, Literal

from praxigram.metrics import MetricSettings
from praxigram.simulation.uav.engine import Event

WINDOW: float = MetricSettings.model_fields["response_window"].default

Verdict = Literal["answered", "partly answered", "unanswered", "no need", "no time"]

_DONE = {
    "move waypoint": "moving a waypoint",
    "add waypoint": "adding a waypoint",
    "delete waypoint": "deleting a waypoint",
    "replace path": "replacing its path",
    "undo": "undoing an edit",
}
_INPUTS = {
    "select UAV": "selecting a UAV",
    "set UAV speed": "changing a UAV's speed",
    "set simulation speed": "changing the simulation speed",
    "set mode": "changing the mode",
    "abort": "aborting",
}


@dataclass(kw_only=True)
class Review:
    """One alert and its sequel.

    Attributes
    ----------
    situation
        What it meant for the fleet at that moment.
    needed
        Whether it called for an edit.
    answers
        The first edit of each UAV that dealt with it.
    aim
        What such an edit does, with a place for the UAV's name.
    left
        The UAVs that it put at risk and that no edit helped.
    sequel
        The refuelling, detection or losses that it led to.
    nearest
        The UAV best placed to take a new search area.
    """

    alert: Event
    situation: str
    needed: bool
    answers: list[Event]
    aim: str
    result: str
    left: list[str] = field(default_factory=list)
    sequel: list[Event] = field(default_factory=list)
    nearest: str | None = None
    next_input: Event | None = None
    cut_short: bool = False

    @property
    def verdict(self) -> Verdict:
        """How it was met."""
        if self.answers:
            return "partly answered" if self.left else "answered"
        if not self.needed:
            return "no need"
        return "no time" if self.cut_short else "unanswered"

    @property
    def delay(self) -> float | None:
        """Seconds of play until the first answer."""
        return self._after(self.answers[0]) if self.answers else None

    def shown(self) -> dict[str, Any]:
        """As JSON."""
        return {
            "time": self.alert.time,
            "label": self.alert.label,
            "uav": self.alert.uav,
            "situation": self.situation,
            "verdict": self.verdict,
            "delay": self.delay,
            "response": self._response(),
            "result": self.result,
            "lost": [event.uav for event in self.sequel if event.kind == "loss"],
        }

    def _response(self) -> str:
        said = [
            f"After {self._after(each):.1f} s you {self.aim.format(each.uav)} "
            f"by {_DONE[each.label]}."
            for each in self.answers
        ]
        if said:
            return " ".join([*said, *(f"No edit took {name} clear." for name in self.left)])
        if (then := self.next_input) is None:
            return (
                "No input followed."
                if self.cut_short
                else f"No input followed within {WINDOW:g} s."
            )
        what = _INPUTS.get(then.label) or f"editing {then.uav}'s route"
        effect = "did not deal with it" if self.needed else "merely followed it"
        return f"Your next input, {what} {self._after(then):.1f} s later, {effect}."

    def _after(self, event: Event) -> float:
        return round(event.time - self.alert.time, 2)
