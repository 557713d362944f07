"""What a guide says to whom, and the running estimates of skill and habit behind it.

The server sends a `View` as JSON, field for field.
"""

import math
from dataclasses import dataclass
from typing import Literal, get_args

from praxigram.tasks.model import Habit
from praxigram.tasks.steps import Step, Timing

Level = Literal["novice", "intermediate", "expert"]
Moment = Literal["before", "during", "both"]

_LEAST_PATIENCE = 3.0
_UNTIMED_PATIENCE = 30.0
_PATIENT_DEVIATIONS = 2.5
_PATIENT_FACTORS = (2.0, 6.0)

_DIFFICULTY_HINTS = {
    "know-how": "Beginners find this step hard. It gets easy once you know how.",
    "skill-required": "This step takes care, even with practice.",
}

LEVELS: tuple[Level, ...] = get_args(Level)

# A model of few runs may show next to no spread, which would make every time extreme.
_LEAST_SPREAD = 0.15
# No one step counts for more than this many deviations, so an interruption does little harm.
_MOST_DEVIATIONS = 2.0
# No person is this many times quicker than usual: the steps are being skimmed or sent in bulk.
_IMPLAUSIBLY_QUICK = 6.0

# Haste makes up for no mistake: one of these costs as much as two very quick steps earn.
_MOST_MERIT = 1.0
_MISTAKE_COST = 2.0
_DETOUR_COST = 1.0
_DECAY = 0.9
_PRIOR_STEPS = 2.0
_LEVEL_BOUNDS = (-0.15, 0.35)
_MARGIN = 0.25
STEPS_BETWEEN_CHANGES = 3
_LEANING_BOUND = 0.6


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
        The steps to offer, each with its probability. None of them would be a mistake. The
        likeliest is first, unless a skip is to be made up for or the run is on the main path.
    remaining, skipped
        The essential steps not yet done, and the steps that were passed over and are still undone.
    mistake, mistakes
        What was wrong with the latest step, and the last few mistakes of the run.
    timing
        When this operator is given details: "before" a step, "during" it, or "both".
    risk
        The chance that the run ends in failure, if the model saw runs of both outcomes.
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
    risk: float | None = None


def timeout(*usual: Timing | None) -> float:
    """After how many seconds something that should take the sum of these times is overdue.

    >>> timeout(Timing(typical=4, spread=0.1, count=9)), timeout(None)
    (8.0, 30.0)
    """
    least, most = _PATIENT_FACTORS
    known = [
        timing.typical * max(least, min(math.exp(_PATIENT_DEVIATIONS * timing.spread), most))
        for timing in usual
        if timing
    ]
    unknown = _UNTIMED_PATIENCE if len(known) < len(usual) else 0
    return max(_LEAST_PATIENCE, sum(known) + unknown)


def advise(
    name: str,
    step: Step,
    moment: Literal["before", "during"],
    *,
    level: Level,
    timing: Moment,
    prompt: bool,
) -> Advice | None:
    """The advice on a step that is next or under way, or None if it would only distract."""
    # An expert has the know-how, so only the other hard steps are still hard for them.
    hard = step.hard and not (level == "expert" and step.difficulty == "know-how")
    needed = level == "novice" or hard
    if prompt or (needed and timing in (moment, "both")):
        return Advice(name, moment, "full", hard, prompt, step.text, step.picture, _hints(step))
    if level == "expert" and not hard:
        return None
    return Advice(name, moment, "brief", hard)


def _hints(step: Step) -> tuple[str, ...]:
    hints = []
    if step.hard:
        hints.append(_DIFFICULTY_HINTS.get(step.difficulty or "", "Take care: this step is hard."))
    if not step.essential:
        hints.append("This step is optional.")
    if step.seconds and (typical := step.seconds.typical) >= 0.5:
        time = f"{typical:.0f} s" if typical < 120 else f"{typical / 60:.0f} min"
        hints.append(f"It usually takes about {time}.")
    return tuple(hints)


def time_z_score(seconds: float | None, *usual: Timing | None) -> float | None:
    """By how many deviations a time exceeds the sum of the usual ones, or None if unknown.

    >>> round(time_z_score(3.9, Timing(typical=1.9, spread=0.5, count=9)), 2)
    1.39
    """
    known = [timing for timing in usual if timing]
    if seconds is None or len(known) < len(usual):
        return None
    whole = known[0].model_copy(update={"typical": sum(timing.typical for timing in known)})
    excess = whole.excess(seconds)
    if excess < -math.log(_IMPLAUSIBLY_QUICK):
        return None
    deviations = excess / max(_LEAST_SPREAD, *(timing.spread for timing in known))
    return max(-_MOST_DEVIATIONS, min(deviations, _MOST_DEVIATIONS))


class _MovingAverage:
    """An exponentially weighted mean, shrunk towards 0 while there are few values."""

    def __init__(self) -> None:
        self._total = self._weight = 0.0
        self.count = 0

    def add(self, value: float) -> None:
        self._total = _DECAY * self._total + value
        self._weight = _DECAY * self._weight + 1
        self.count += 1

    @property
    def value(self) -> float:
        return self._total / (self._weight + _PRIOR_STEPS)


class SkillEstimate:
    """Takes everyone for a novice until their steps show otherwise.

    Of the behaviours that Chen, Nakamura and Kondo (arXiv:2003.03025) measured, durations
    followed skill most closely, and they are what any sensor of steps can give. Unessential steps
    count against a run there too.
    """

    def __init__(self, stated: Level | None = None) -> None:
        self.stated = stated
        self._merit = _MovingAverage()
        self._rank = 0
        self._changed_at = self._timed = 0
        self._informed = self._completed = self._practised = False

    def begin_run(self) -> None:
        """Note that another run begins."""
        self._practised = self._completed

    def add(
        self,
        slow: float | None,
        *,
        mistake: bool,
        essential: bool,
        last: bool,
        tapped: bool = False,
    ) -> None:
        """Count a step, which may be a run's `last`. Without a time, a right one is typical.

        It was `tapped` if only its end is known, so that its time is just that between two reports.
        """
        merit = min(-(slow or 0), _MOST_MERIT) - (0 if essential else _DETOUR_COST)
        self._merit.add(-_MISTAKE_COST if mistake else merit)
        # Anyone can follow detailed advice for a few steps: without times, it takes a whole run.
        self._timed += slow is not None
        self._completed |= last
        self._informed |= last or self._timed >= STEPS_BETWEEN_CHANGES
        if not self._informed or self._merit.count - self._changed_at < STEPS_BETWEEN_CHANGES:
            return
        # A level is kept until the score is well under what it took to reach it.
        earned = sum(self._merit.value > bound for bound in _LEVEL_BOUNDS)
        kept = sum(self._merit.value > bound - _MARGIN for bound in _LEVEL_BOUNDS)
        # Quick taps on what is offered show no knowledge of the task, so that takes a second run.
        best = len(LEVELS) - 1 - (tapped and not self._practised)
        rank = max(min(earned, best), min(self._rank, kept))
        if rank != self._rank:
            self._rank, self._changed_at = rank, self._merit.count

    @property
    def skill(self) -> Skill:
        score = round(self._merit.value, 2)
        if self.stated:
            return Skill(self.stated, score, "stated")
        return Skill(LEVELS[self._rank], score, "estimated" if self._informed else "assumed")


class HabitEstimate:
    """Whether an operator loses their time before steps, searching, or during them, checking."""

    def __init__(self, known: Habit) -> None:
        self.known = known
        self._leaning = _MovingAverage()
        self._seen = Habit()

    def add(self, slow_pause: float | None, slow_step: float | None) -> None:
        """Count a step. Taking the difference leaves out the operator's general pace."""
        if slow_pause is None or slow_step is None:
            return
        self._leaning.add(slow_pause - slow_step)
        leaning = self._leaning.value
        if self._leaning.count >= STEPS_BETWEEN_CHANGES and abs(leaning) > _LEANING_BOUND:
            self._seen = Habit(searches=leaning > 0, checks=leaning < 0)

    @property
    def timing(self) -> Moment:
        searches = self._seen.searches if self.known.searches is None else self.known.searches
        checks = self._seen.checks if self.known.checks is None else self.known.checks
        if searches:
            return "both" if checks else "before"
        # Those who do not search need nothing beforehand (the paper's participants 2 and 5).
        return "during" if checks or searches is False else "both"
