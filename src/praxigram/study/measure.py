"""What a measure of a run means, and the measures that Praxigram knows."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, replace
from typing import Literal

from praxigram.study.columns import plain_name

Direction = Literal["higher", "lower", "neither"]
Role = Literal["outcome", "cost", "style"]


@dataclass(frozen=True)
class Measure:
    """One quantity that each run may have a value of.

    Attributes
    ----------
    name
        Its column.
    meaning
        One sentence that says what it measures.
    high, low
        What to say of runs that are high or low on it: "fast to react".
    better
        Which end is better, if that is known.
    title
        Its name as a heading. By default, the name as it is spelled.
    unit
        Such as "s" or "tokens". Empty if it has none, or none is known.
    advice
        One sentence that tells an operator who is behind in it what to do differently.
    role
        An "outcome" says how well a run went, a "cost" what it took, and a "style" how it was
        done. By default nobody is ranked or advised on a style. None if that is not known.
    ratio
        Its values are above 0, and are best compared as multiples of each other.
    by_tracker
        It depends on the eye tracker, so only runs with the same one can be compared.
    overall
        It sums up the others, and so is the one that a study is asked about first.
    relative
        Its values have been set against those of the run's task.
    scale
        The values that count as 0 and as 1 in a competency, if the user has stated them.
    """

    name: str
    meaning: str = ""
    high: str = ""
    low: str = ""
    better: Direction = "neither"
    _: KW_ONLY
    title: str = ""
    unit: str = ""
    advice: str = ""
    role: Role | None = None
    ratio: bool = False
    by_tracker: bool = False
    overall: bool = False
    relative: bool = False
    scale: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        if self.better not in ("higher", "lower", "neither"):
            raise ValueError(f'better is {self.better!r}. Use "higher", "lower" or "neither".')
        for part, word in (("title", ""), ("high", "high "), ("low", "low ")):
            object.__setattr__(self, part, getattr(self, part) or word + self.name)

    @property
    def direction(self) -> int:
        """1 if higher is better, -1 if lower is, and otherwise 0."""
        return {"higher": 1, "lower": -1, "neither": 0}[self.better]

    @property
    def judged(self) -> bool:
        """Whether an operator can be good or bad at it: it has a better end, and is no style."""
        return bool(self.direction) and self.role != "style"


SEVEN_METRICS = (
    Measure(
        "agility",
        "How fast the simulation was running when the operator acted.",
        "works at high speed",
        "works at low speed",
        "higher",
        title="Agility",
        role="style",
    ),
    Measure(
        "consumption",
        "The share of all fuel that was left at the end. Higher means less was used.",
        "uses little fuel",
        "uses much fuel",
        "higher",
        title="Consumption (fuel left)",
        advice="Plan the shortest routes, and do not send two vehicles to one area.",
        role="style",  # Doing nothing uses the least.
    ),
    Measure(
        "score",
        "Half for the share of targets found, half for the share of vehicles kept.",
        "scores well",
        "scores poorly",
        "higher",
        title="Score",
        advice="Cover the unsearched areas first, and reroute a vehicle in danger at once.",
        role="outcome",
    ),
    Measure(
        "attention",
        "How many inputs the operator made, approaching 1 for very many.",
        "busy at the controls",
        "makes few inputs",
        "higher",
        title="Attention",
        role="style",
    ),
    Measure(
        "aggressiveness",
        "How drastic the path edits were, from nudging a waypoint to replacing the path. "
        "A style: higher is not better.",
        "redraws whole paths",
        "edits paths lightly",
        title="Aggressiveness",
        role="style",
    ),
    Measure(
        "precision",
        "Editing paths just after alerts and leaving them alone otherwise. "
        "Doing nothing earns 0.5, so it ranks nobody by itself.",
        "rarely replans without cause",
        "replans without cause",
        "higher",
        title="Precision",
        advice="Plan the routes at the start, and change one only when an alert calls for it.",
        role="style",  # Doing nothing earns more than most real runs do.
    ),
    Measure(
        "reflexes",
        "How soon after an alert the operator's inputs came. An unanswered alert counts as 0.",
        "fast to react",
        "slow to react",
        "higher",
        title="Reflexes",
        advice="Break off and act on each alert as soon as it appears.",
        role="outcome",
    ),
)

MISSION_MEASURES = (
    Measure(
        "share_found",
        "The share of the targets that were found.",
        "finds the targets",
        "misses targets",
        "higher",
        title="Targets found",
        advice="Send the nearest vehicle to sweep each search area as soon as it is reported.",
        role="outcome",
    ),
    Measure(
        "share_kept",
        "The share of the vehicles that were not lost.",
        "keeps the fleet",
        "loses vehicles",
        "higher",
        title="Vehicles kept",
        advice="Send a vehicle out of danger or to refuel before anything else.",
        role="outcome",
    ),
    Measure(
        "mission_success",
        "The share of targets found, times the share of vehicles kept. "
        "It is 0 if a target was missed and no route was ever changed.",
        "completes missions safely",
        "fails missions",
        "higher",
        title="Mission success",
        advice="Deal with a vehicle at risk first, and then sweep the open search areas.",
        role="outcome",
    ),
    Measure(
        "effective_responses",
        "The share of alerts whose response changed a route, times the share of vehicles kept.",
        "deals with alerts",
        "leaves alerts unresolved",
        "higher",
        title="Effective responses",
        advice="At each alert, slow the simulation and change the route of the vehicle at risk. "
        "Check the new route before speeding up.",
        role="outcome",
    ),
    Measure(
        "prompt_rerouting",
        "How soon the response to an alert began. One that changed no route counts as 0.",
        "replans promptly",
        "replans late or never",
        "higher",
        title="Prompt rerouting",
        advice="Break off at each alert, and change the route that it calls for.",
        role="outcome",
    ),
    Measure(
        "fuel_economy",
        "The share of fuel left, counted only as far as the mission succeeded.",
        "succeeds on little fuel",
        "gets little for the fuel",
        "higher",
        title="Fuel economy",
        advice="Complete the mission first. Then shorten the routes, and fly at cruising speed.",
        role="cost",
    ),
)
"""What came of a UAV mission. They stand beside the seven metrics, and are not profiled."""

OUTCOMES = (
    Measure(
        "hit_rate",
        "The share of system failures and radio calls answered rightly.",
        "misses little",
        "misses alerts",
        "higher",
        title="Hit rate",
        advice="Scan every gauge and light in a fixed round, and answer each call at once.",
        role="outcome",
    ),
    Measure(
        "false_alarms",
        "Responses per minute when nothing had failed.",
        "raises false alarms",
        "raises few false alarms",
        "lower",
        title="False alarms",
        advice="Check that a gauge has really failed before pressing its key.",
        unit="per minute",
        role="outcome",
    ),
    Measure(
        "response_time",
        "Mean seconds taken to respond.",
        "responds late",
        "responds promptly",
        "lower",
        title="Response time",
        advice="Keep a hand on the keys, and answer a failure before going back to other work.",
        unit="s",
        role="outcome",
    ),
    Measure(
        "tracking_in_target",
        "The share of time with the cursor on target.",
        "tracks well",
        "tracks poorly",
        "higher",
        title="Tracking in target",
        advice="Correct the cursor early, with small movements.",
        role="outcome",
    ),
    Measure(
        "tanks_in_tolerance",
        "The share of time with the tanks at their set level.",
        "keeps the tanks level",
        "lets the tanks drift",
        "higher",
        title="Tanks in tolerance",
        advice="Look at the tanks in every scan, and switch the pumps before a level drifts.",
        role="outcome",
    ),
)
"""Measures that a source scores itself, and that its reader puts in the runs table."""

SKILL = Measure(
    "skill",
    "The skill score, in standard deviations from the average run of the task.",
    "skilled",
    "unskilled",
    "higher",
    title="Skill",
    unit="SD",
    role="outcome",
    overall=True,
)

COUNTS = ("duration", "interactions", "alerts", "alerts_answered")
"""The columns that the metrics table carries beside its measures."""

KNOWN = {measure.name: measure for measure in SEVEN_METRICS + MISSION_MEASURES + OUTCOMES}


def is_metrics_table(columns: Iterable[str]) -> bool:
    """Whether these are the columns of a table of the seven metrics.

    One or two of the names prove nothing, since any table may have a score or a precision.
    """
    plain = {plain_name(name) for name in columns}
    return sum(measure.name in plain for measure in SEVEN_METRICS) >= 4


def measure_of(name: str, columns: Iterable[str]) -> Measure:
    """What a column means, in a table that has these `columns`."""
    known = KNOWN if is_metrics_table(columns) else {one.name: one for one in OUTCOMES}
    if (measure := known.get(plain_name(name))) is None:
        return Measure(name)
    # The user's own spelling of a column is kept.
    return measure if name == measure.name else replace(measure, name=name, title=name)
