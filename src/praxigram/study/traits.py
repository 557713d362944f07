"""What the known measures of a run mean, so that results can speak of them in plain words."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from praxigram.study.columns import plain_name

Direction = Literal["higher", "lower", "neither"]


@dataclass(frozen=True)
class Trait:
    """The meaning of one measure.

    Attributes
    ----------
    meaning
        One sentence that says what it measures.
    high, low
        What to say of runs that are high or low on it: "fast to react".
    better
        Which end is better. A style has none.
    """

    name: str
    meaning: str
    high: str
    low: str
    better: Direction = "neither"

    @property
    def title(self) -> str:
        """The name as a heading. The user's own spelling of a column is kept."""
        if self.name == "consumption" and self.high == KNOWN["consumption"].high:
            return "Consumption (fuel left)"  # Alone, a high value would read as much fuel used.
        return self.name.replace("_", " ").capitalize() if self.name in KNOWN else self.name


SEVEN_METRICS = (
    Trait(
        "agility",
        "How fast the simulation was running when the operator acted.",
        "works at high speed",
        "works at low speed",
        "higher",
    ),
    Trait(
        "consumption",
        "The share of all fuel that was left at the end. Higher means less was used.",
        "uses little fuel",
        "uses much fuel",
        "higher",
    ),
    Trait(
        "score",
        "Half for the share of targets found, half for the share of vehicles kept.",
        "scores well",
        "scores poorly",
        "higher",
    ),
    Trait(
        "attention",
        "How many inputs the operator made, approaching 1 for very many.",
        "busy at the controls",
        "makes few inputs",
        "higher",
    ),
    Trait(
        "aggressiveness",
        "How drastic the path edits were, from nudging a waypoint to replacing the path. "
        "A style: higher is not better.",
        "redraws whole paths",
        "edits paths lightly",
    ),
    Trait(
        "precision",
        "Editing paths just after alerts and leaving them alone otherwise. "
        "Doing nothing earns 0.5, so it ranks nobody by itself.",
        "rarely replans without cause",
        "replans without cause",
        "higher",
    ),
    Trait(
        "reflexes",
        "How soon after an alert the operator's inputs came. An unanswered alert counts as 0.",
        "fast to react",
        "slow to react",
        "higher",
    ),
)

OUTCOMES = (
    Trait(
        "hit_rate",
        "The share of system failures and radio calls answered rightly.",
        "misses little",
        "misses alerts",
        "higher",
    ),
    Trait(
        "false_alarms",
        "Responses per minute when nothing had failed.",
        "raises false alarms",
        "raises few false alarms",
        "lower",
    ),
    Trait(
        "response_time",
        "Mean seconds taken to respond.",
        "responds late",
        "responds promptly",
        "lower",
    ),
    Trait(
        "tracking_in_target",
        "The share of time with the cursor on target.",
        "tracks well",
        "tracks poorly",
        "higher",
    ),
    Trait(
        "tanks_in_tolerance",
        "The share of time with the tanks at their set level.",
        "keeps the tanks level",
        "lets the tanks drift",
        "higher",
    ),
)
"""Measures that a source scores itself, and that its reader puts in the runs table."""

COUNTS = ("duration", "interactions", "alerts", "alerts_answered")
"""The columns that the metrics table carries beside its measures."""

KNOWN = {trait.name: trait for trait in SEVEN_METRICS + OUTCOMES}


def unknown_trait(name: str) -> Trait:
    """A measure of which only the name is known."""
    return Trait(name, "", f"high {name}", f"low {name}")


def is_metrics_table(columns: Iterable[str]) -> bool:
    """Whether these are the columns of a table of the seven metrics.

    One or two of the names prove nothing, since any table may have a score or a precision.
    """
    plain = {plain_name(name) for name in columns}
    return sum(trait.name in plain for trait in SEVEN_METRICS) >= 4
