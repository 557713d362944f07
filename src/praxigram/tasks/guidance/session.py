"""One operator at one task."""

import math
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import islice
from typing import Literal

from praxigram.errors import InputError
from praxigram.skill.units import SHORTEST_TOUCH
from praxigram.tasks.following import Check, Follower
from praxigram.tasks.guidance.advice import (
    Advice,
    HabitEstimate,
    Level,
    Mistake,
    Moment,
    SkillEstimate,
    View,
    advise,
    time_z_score,
    timeout,
)
from praxigram.tasks.model import Habit, TaskModel
from praxigram.tasks.outcomes.model import LONGEST_RECORD
from praxigram.tasks.outcomes.risk import RiskModel
from praxigram.tasks.steps import Step
from praxigram.wording import quoted

MOST_STEPS = 100_000
_MOST_UNDER_WAY = 16
_RECENT_STEPS = 12
_RECENT_MISTAKES = 5
_OFFERED, _TRIED = 3, 8
_UNKNOWN_STEP = Step()


@dataclass(frozen=True)
class _Begun:
    """A step that has begun, and how slow the pause before it was."""

    start: float | None
    slow_pause: float | None
    mistake: bool


class Session:
    """Follows one operator through runs of one task. `Guide.start` makes it.

    Times are seconds on any one clock, and may all be left out. Each report gives the new `View`.
    """

    def __init__(
        self,
        operator: str,
        task: str,
        model: TaskModel,
        steps: Mapping[str, Step],
        *,
        at: float | None,
        risks: RiskModel | None = None,
    ) -> None:
        self.operator, self.task = operator, task
        self._model, self._steps = model, steps
        self._risk = lru_cache(2)(partial(risks.so_far, task)) if risks else None
        self._skill, self._habit = SkillEstimate(), HabitEstimate(Habit())
        self._hears_starts = False
        self.restart(at=at)

    def describe(
        self,
        *,
        level: Level | Literal["adaptive"] | None = None,
        searches: bool | None = None,
        checks: bool | None = None,
    ) -> None:
        """State what is known of the operator, which then need not be estimated.

        None leaves a thing as it is, and the level "adaptive" follows the estimate again.
        """
        if level is not None:
            self._skill.stated = None if level == "adaptive" else level
        stated = Habit(searches=searches, checks=checks).model_dump(exclude_none=True)
        self._habit.known = self._habit.known.model_copy(update=stated)

    def restart(self, *, at: float | None = None) -> View:
        """Begin another run, keeping what has been learned of the operator."""
        _check_times(at)
        self._skill.begin_run()
        self._follower = Follower(self._model)
        self._count = 0
        self._way: tuple[str, ...] = ()
        self._recent: deque[str] = deque(maxlen=_RECENT_STEPS)
        self._mistakes: deque[Mistake] = deque(maxlen=_RECENT_MISTAKES)
        self._skipped: dict[str, None] = {}
        self._main = iter(self._model.states.main_path)
        self._look_ahead(next(self._main, None))
        self._under_way: dict[str, _Begun] = {}
        self._last_end: float | None = None
        self._since = at
        self._stopped = False
        return self.view(at)

    def started(self, step: str, *, at: float | None = None) -> View:
        """A step has begun. It is checked at once, while a mistake can still be put right."""
        _check_times(at)
        self._begin(step, at)
        self._hears_starts = True
        return self.view(at)

    def ended(self, step: str, *, at: float | None = None) -> View:
        """A step has ended. If its start went unreported, this is the same as `done`."""
        if step not in self._under_way:
            return self.done(step, end=at)
        _check_times(self._under_way[step].start, at)
        self._end(step, at)
        return self.view(at)

    def done(self, step: str, *, start: float | None = None, end: float | None = None) -> View:
        """A whole step was done. If it is under way, this is its end.

        A sensor's touch of under 0.3 s is no step, unless the step is usually that quick.
        """
        _check_times(start, end)
        if step in self._under_way:
            return self.ended(step, at=end)
        seconds, usual = round(_between(start, end) or 0, 6), self._step(step).seconds
        if 0 < seconds < SHORTEST_TOUCH and usual and usual.typical > 2 * SHORTEST_TOUCH:
            return self.view(end)
        self._begin(step, start)
        self._end(step, end)
        self._hears_starts = False
        return self.view(end)

    def finish(self) -> View:
        """The operator has stopped, so any essential step that is left has been skipped."""
        self._stopped = True
        self._under_way.clear()
        self._skipped.update(dict.fromkeys(self._follower.missing))
        return self.view()

    @property
    def hesitates_at(self) -> float | None:
        """When a prompt is due if nothing more happens, or None if none will be."""
        if self._since is None:
            return None
        if (current := self._current) is not None:
            return self._since + timeout(self._step(current).seconds)
        if self._finished or not self._expected:
            return None
        # Without starts, a pause cannot be told from the step that follows it.
        steps = [self._step(name) for name, _ in self._expected]
        if self._hears_starts:
            return self._since + max(timeout(step.wait or step.seconds) for step in steps)
        return self._since + max(timeout(step.wait or step.seconds, step.seconds) for step in steps)

    def view(self, now: float | None = None) -> View:
        """What to show at this time. Looking changes nothing."""
        due = self.hesitates_at
        hesitating = now is not None and due is not None and now >= due
        latest = self._mistakes[-1] if self._mistakes else None
        return View(
            operator=self.operator,
            task=self.task,
            count=self._count,
            recent=tuple(self._recent),
            current=self._current,
            expected=() if self._stopped else self._expected,
            remaining=self._remaining,
            finished=self._finished,
            skipped=tuple(self._skipped),
            mistake=latest if latest and latest.number == self._count else None,
            mistakes=tuple(self._mistakes),
            skill=self._skill.skill,
            timing=self._timing,
            hesitating=hesitating,
            advice=self._advice(hesitating),
            risk=self._risk(self._way, finished=self._finished) if self._risk else None,
        )

    @property
    def _current(self) -> str | None:
        # Only the latest step counts, so that an end which a sensor missed holds nothing up.
        return self._recent[-1] if self._recent and self._recent[-1] in self._under_way else None

    @property
    def _finished(self) -> bool:
        return self._stopped or (self._complete and self._current is None)

    @property
    def _timing(self) -> Moment:
        # Where only whole steps are reported, there is no "during".
        return self._habit.timing if self._hears_starts else "before"

    def _look_ahead(self, lead: str | None) -> None:
        """Offer the likeliest steps that would be no mistake, after the `lead` if there is one."""
        follower, self._lead = self._follower, lead
        self._remaining = follower.remaining
        self._complete = follower.finished and (lead is None or lead in self._skipped)
        chances = dict(follower.expected(len(self._steps)))
        tried = dict.fromkeys(
            [*filter(None, [lead]), *islice(chances, _TRIED), *self._remaining[:1]]
        )
        sound = (step for step in tried if not self._is_mistake(step, follower.tried(step)))
        self._expected = tuple((step, chances.get(step, 0.0)) for step in islice(sound, _OFFERED))

    def _is_mistake(self, step: str, check: Check) -> bool:
        """Making up for a skip is none, and nor is what only follows from an earlier mistake."""
        return bool(check.what) and step not in self._skipped

    def _note_skips(self, step: str, skipped: Sequence[str]) -> None:
        follower, coming = self._follower, {step}
        if step in self._skipped:
            # The operator has gone back, so what is again still to come is no longer skipped.
            coming.update(follower.remaining)
        owed = (name for name in self._skipped if name not in coming or follower.lacks_turn(name))
        self._skipped = dict.fromkeys([*owed, *(name for name in skipped if name != step)])

    def _step(self, name: str) -> Step:
        return self._steps.get(name, _UNKNOWN_STEP)

    def _advice(self, prompt: bool) -> Advice | None:
        level, timing, current = self._skill.skill.level, self._timing, self._current
        if current is not None and current in self._steps:
            step = self._steps[current]
            return advise(current, step, "during", level=level, timing=timing, prompt=prompt)
        if self._finished or not self._expected:
            return None
        name = self._expected[0][0]
        return advise(name, self._step(name), "before", level=level, timing=timing, prompt=prompt)

    def _begin(self, step: str, start: float | None) -> None:
        if self._count >= MOST_STEPS:
            raise InputError(f"A run may have {MOST_STEPS:,} steps. Restart to begin another.")
        check = self._follower.observe(step)
        mistake, made_up = self._is_mistake(step, check), step in self._skipped
        self._count += 1
        self._way = (*self._way, step)[:LONGEST_RECORD]
        self._note_skips(step, check.skipped if mistake else ())
        if step != self._lead or mistake:
            self._main = iter(())
        # A skip is to be made up for at once. If the operator goes on instead, so does the advice.
        mending = made_up or (mistake and bool(check.skipped))
        self._look_ahead(next(iter(self._skipped) if mending else self._main, None))
        if mistake:
            self._mistakes.append(Mistake(self._count, step, check.kind or "", check.reason or ""))
        pause = None if self._current is not None else _between(self._last_end, start)
        self._recent.append(step)
        self._under_way[step] = _Begun(start, time_z_score(pause, self._step(step).wait), mistake)
        if len(self._under_way) > _MOST_UNDER_WAY:
            del self._under_way[next(name for name in self._under_way if name != step)]
        self._since, self._stopped = start, False

    def _end(self, name: str, end: float | None) -> None:
        begun, step = self._under_way.pop(name), self._step(name)
        slow_step = time_z_score(_between(begun.start, end), step.seconds)
        if begun.start is None:
            slow = time_z_score(_between(self._last_end, end), step.wait, step.seconds)
        else:
            known = [part for part in (begun.slow_pause, slow_step) if part is not None]
            slow = sum(known) / len(known) if known else None
        essential = step.essential or self._model.free_play
        self._skill.add(
            slow,
            mistake=begun.mistake,
            essential=essential,
            last=self._complete,
            tapped=begun.start is None,
        )
        self._habit.add(begun.slow_pause, slow_step)
        self._last_end = end
        if self._current is None:
            self._since = begun.start if end is None else end


def _between(first: float | None, second: float | None) -> float | None:
    return None if first is None or second is None or second < first else second - first


def _check_times(*times: float | None) -> None:
    known = [time for time in times if time is not None]
    for time in known:
        if not math.isfinite(time):
            raise InputError(f"The time {quoted(time)} is not a number of seconds. Leave it out.")
    if known != sorted(known):
        raise InputError(
            f"The step ends at {known[1]:.10g} s, before its start at {known[0]:.10g} s. "
            "Give all times on one clock."
        )
