"""The verdict on each step of one run, from that step and earlier ones alone."""

from copy import copy
from typing import Self

import numpy as np

from praxigram.numerics.arrays import Bools
from praxigram.study.schema import UNLABELLED
from praxigram.tasks.following import remarks
from praxigram.tasks.following.patterns import Alignment
from praxigram.tasks.following.remarks import FINE, Check
from praxigram.tasks.following.surprise import Surprise
from praxigram.tasks.following.tables import CompiledModel, Progress, compiled
from praxigram.tasks.model import TaskModel, Tolerance

_USUAL_STUTTER = 0.2

SHARES = (0.7, 0.6)
"""The share of runs that must keep an order for it to count: after one slip, and after more."""

# After this many steps within the rules, a run has recovered.
_WATCHED_STEPS = 10
_STRICT = Tolerance()


class Judge:
    """Judges a run as it goes. The first judge of a model prepares it, and further ones are cheap.

    Parameters
    ----------
    tolerant
        Whether departures pass while the run is within the model's tolerance.
    held_out
        If the run is one of the model's own, how many of those it stands for.

    Attributes
    ----------
    disobeyed
        Whether the run has gone against a manual, or an edit of the user's.
    """

    def __init__(self, model: TaskModel, *, tolerant: bool = True, held_out: float = 0) -> None:
        self._tables = tables = compiled(model)
        self._tolerance = (tolerant and model.tolerance) or _STRICT
        self._progress = Progress(tables)
        self._alignment = Alignment(tables.patterns) if tables.patterns else None
        self._habits = Habits(tables, self._progress)
        self._surprise = Surprise(tables, held_out)
        self._scored = bool(held_out or self._tolerance.surprise)
        self.disobeyed = False
        self._times: dict[int, int] = {}
        self._last = len(tables.names)
        self._leaps: list[int] = []
        self._pointed_out: set[int] = set()
        # What each step without a label may have been, and the turns that were put down to those.
        self._blanks: list[Bools] = []
        self._assumed: list[int] = []
        # The rest of each order of the manual that the run has followed to the letter.
        self._rests = [(order, 0) for order in tables.orders]

    def _fork(self) -> Self:
        """A copy on which to try a step."""
        other = copy(self)
        other._progress, other._surprise = self._progress.fork(), self._surprise.fork()
        other._habits = self._habits.fork(other._progress)
        other._alignment = copy(self._alignment)
        other._times, other._pointed_out = dict(self._times), set(self._pointed_out)
        other._leaps, other._blanks = list(self._leaps), list(self._blanks)
        other._assumed = list(self._assumed)
        return other

    @property
    def done(self) -> tuple[str, ...]:
        """The model's steps that were done, in the order of their first occurrence."""
        return tuple(self._tables.names[step] for step in self._times)

    @property
    def remaining(self) -> tuple[str, ...]:
        """The needed steps that are still to come, without those that were passed over."""
        progress = self._progress
        return self._named(
            self._to_come(progress.open | progress.unchosen() & (progress.overtakers == 0))
        )

    @property
    def missing(self) -> tuple[str, ...]:
        """If the run ended now: the needed steps that it lacks, or lacks a turn of."""
        progress, tables = self._progress, self._tables
        owed = progress.needed | progress.unchosen()
        owed[list(self._pointed_out)] = True
        owed &= ~progress.done
        owed[[step for step in self._pointed_out if self._lacks_turn(step)]] = True
        owed = self._to_come(owed)
        owed[[step for step in self._assumed if not tables.patterned[step]]] = False
        for blank in self._blanks:
            owed[tables.usual_order[(owed & blank)[tables.usual_order]][:1]] = False
        if self._tolerance.skips and self.final_surprise <= self._tolerance.surprise:
            owed &= tables.insisted | tables.requires[:, progress.done].any(axis=1)
        return self._named(owed)

    @property
    def finished(self) -> bool:
        """Whether the run has begun and no step remains. Free play never finishes."""
        return bool(self._times) and not self._tables.free_play and not self.remaining

    @property
    def final_surprise(self) -> float:
        """How far the run is from the recorded ones, if it ends now."""
        return self._surprise.at_end()

    def unprecedented(self) -> set[str]:
        """For a held-out run that is over: the kinds of departure that the others do not allow."""
        return self._surprise.unprecedented()

    def turns(self, step: str) -> int:
        """How often the run's pattern of repeats has this step of the model, if it is in one."""
        return (
            self._alignment.pattern.steps.count(self._tables.number[step]) if self._alignment else 0
        )

    def lacks_turn(self, step: str) -> bool:
        """Whether a step has been done less often than its pattern has called for so far."""
        return self._lacks_turn(self._tables.number[step])

    def tried(self, step: str) -> Check:
        """The verdict that a step would get now. Nothing changes."""
        return Judge.observe(self._fork(), step)

    def observe(self, step: str, *, seconds: float | None = None) -> Check:
        """Take the next step, which lasted `seconds`. An unknown step changes nothing."""
        tables = self._tables
        code = tables.number.get(step)
        if code is None:
            if step == UNLABELLED:
                return self._blank()
            if tables.allows_new_steps:
                return remarks.unseen(step)
            return (remarks.only_in_failures if step in tables.failed_steps else remarks.unknown)(
                step
            )
        self._times[code] = times = self._times.get(code, 0) + 1
        binding = tables.binds and times == 1 and self._progress.breaks_binding_rule(code)
        self.disobeyed |= binding
        check = self._first_time(code) if times == 1 else FINE
        if self._alignment and tables.patterned[code]:
            in_pattern = self._in_pattern(code, self._alignment)
            check = check if check.skipped or in_pattern is FINE else in_pattern
            if self._scored and times > 1 and check.mistake:
                self._surprise.break_pattern()
        elif times > tables.most_times[code]:
            check = remarks.repeated(step)
        elif self._alignment and times == 1:
            beside = self._beside_pattern(code, self._alignment)
            check = check if check.mistake else beside
        self._last = code
        if self._scored:
            self._surprise.take(code, times)
        self._rests = [(way, at + 1) for way, at in self._rests if way[at : at + 1] == (code,)]
        departs = check.mistake and not self._rests
        if departs and (binding or not self._tolerates(check)):
            return check
        pace = remarks.pace(step, tables.steps[step], seconds)
        return remarks.unusual(step, check) if departs and check.what and pace is FINE else pace

    def _tolerates(self, check: Check) -> bool:
        tolerance = self._tolerance
        if check.kind == "repeat" and not tolerance.repeats:
            return False
        return bool(tolerance.surprise) and self._surprise.total <= tolerance.surprise

    def _blank(self) -> Check:
        """A step without a label may be any whose turn has come."""
        progress = self._progress
        due = (progress.open | progress.unchosen()) & (progress.waiting <= len(self._blanks))
        self._blanks.append(due | self._tables.patterned)
        return remarks.unlabelled()

    def _unexplained(self, skipped: list[int]) -> list[int]:
        """Those of the skipped steps that no step without a label can have been."""
        left = []
        for step in skipped:
            fitting = [at for at, blank in enumerate(self._blanks) if blank[step]]
            if fitting:
                del self._blanks[fitting[0]]
                self._assumed.append(step)
                self._surprise.excuse(step)
            elif step not in self._assumed or self._tables.patterned[step]:
                left.append(step)
        return left

    def _lacks_turn(self, step: int) -> bool:
        if not self._alignment or not self._tables.patterned[step]:
            return False
        called = self._alignment.behind().count(step)
        return self._times.get(step, 0) + self._assumed.count(step) < called

    def _to_come(self, steps: Bools) -> Bools:
        """These steps and the turns that are owed, unless a right order is complete."""
        if any(at == len(way) for way, at in self._rests):
            return np.zeros_like(steps)
        steps = steps.copy()
        if self._alignment:
            steps[self._alignment.owed()] = True
        return steps

    def _named(self, steps: Bools) -> tuple[str, ...]:
        order = self._tables.usual_order
        return tuple(self._tables.names[step] for step in order[steps[order]].tolist())

    def _first_time(self, step: int) -> Check:
        tables = self._tables
        check = self._by_rules(step)
        by_rule = check.mistake
        if not (by_rule or tables.patterned[step] or tables.free_play):
            check = self._habits.judge(step)
        self._habits.note(step, check, by_rule=by_rule)
        return check

    def _by_rules(self, step: int) -> Check:
        tables, progress = self._tables, self._progress
        overtaken = progress.overtakers[step] > 0
        skipped = [s for s in progress.take(step).tolist() if s not in self._pointed_out]
        if skipped:
            self._leaps.append(step)
            return self._skipping(step, sorted(skipped, key=lambda s: tables.first_open[s]))
        if not overtaken:
            return FINE
        first = next(other for other in self._times if tables.overtaken[step, other])
        # Going back to the start of what one step leapt over shows that step to be the slip.
        if progress.overtakers[step] == 1 and first in self._leaps:
            self._leaps.remove(first)
            progress.withdraw(first)
            self._pointed_out -= set(np.flatnonzero(progress.open).tolist())
        # A repeated step that seems late may be its second turn, on time. The pattern will tell.
        if tables.patterned[step]:
            return FINE
        return remarks.late(tables.names[step], tables.names[first])

    def _skipping(self, step: int, skipped: list[int]) -> Check:
        if not (skipped := self._unexplained(skipped)):
            return FINE
        self._pointed_out.update(skipped)
        remark = remarks.early if self._tables.aside[step] else remarks.skipping
        return remark(self._tables.names[step], [self._tables.names[s] for s in skipped])

    def _in_pattern(self, step: int, alignment: Alignment) -> Check:
        tables, ahead = self._tables, alignment.ahead()
        name, stutter = tables.names[step], step == self._last
        if stutter and step not in alignment.due() and tables.again[step, step] >= _USUAL_STUTTER:
            return FINE
        if alignment.advance(step):
            passed = self._open_until(alignment, alignment.done - 1)
            self._progress.pass_over(passed)
            return self._skipping(step, passed) if passed else FINE
        if not ahead:
            return remarks.repeated(name) if self._times[step] > tables.most_times[step] else FINE
        if stutter and ahead[1:2] == (step,):
            if not self._unexplained([ahead[0]]):
                return FINE
            self._pointed_out.add(ahead[0])
            return remarks.twice_without(name, tables.names[ahead[0]])
        if stutter:
            return remarks.repeated(name)
        if step in ahead[1:]:
            return self._skipping(step, list(ahead[: ahead.index(step, 1)]))
        return remarks.out_of_turn(name, tables.names[ahead[0]])

    def _beside_pattern(self, step: int, alignment: Alignment) -> Check:
        earliest, _ = alignment.pattern.windows.get(step, (0, 0))
        skipped = list(alignment.pattern.steps[alignment.done : earliest])
        return FINE if alignment.reach(step) or not skipped else self._skipping(step, skipped)

    def _open_until(self, alignment: Alignment, done: int) -> list[int]:
        """The open steps that belong before more than `done` steps of the pattern are."""
        windows = alignment.pattern.windows.items()
        return [s for s, (_, latest) in windows if latest <= done and self._progress.open[s]]


class Habits:
    """Watches a run that has broken a rule of order."""

    def __init__(self, tables: CompiledModel, progress: Progress) -> None:
        self._tables, self._progress = tables, progress
        self._blamed = np.zeros(len(tables.names), np.bool_)
        self._flags = 0
        self._watching = 0
        self._left_several = False

    def fork(self, progress: Progress) -> Self:
        """A copy that watches another `progress`."""
        other = copy(self)
        other._progress, other._blamed = progress, self._blamed.copy()
        return other

    def judge(self, step: int) -> Check:
        """Whether a first occurrence that keeps the rules should be flagged all the same."""
        if not (self._watching or self._progress.slips):
            return FINE
        tables, progress = self._tables, self._progress
        left = progress.needed & ~progress.done & ~progress.open
        # Going on from a leap over several steps shows that it was more than one step done early.
        self._left_several |= bool(left.sum() > 1 and tables.precedes[left, step].any())
        lost = progress.slips > 1 or self._left_several
        # One slip is worth two flags at most.
        if not self._watching or tables.edited[step] or (self._flags > 1 and not lost):
            return FINE
        done = progress.done if lost else progress.done & ~self._blamed
        early = tables.ahead[:, step] * (progress.open & ~tables.edited)
        late = tables.ahead[step] * (done & ~tables.edited)
        if early.max() > SHARES[lost]:
            return remarks.against_habit(tables.names[early.argmax()], tables.names[step])
        if late.max() > SHARES[lost]:
            return remarks.against_habit(tables.names[step], tables.names[late.argmax()])
        return FINE

    def note(self, step: int, check: Check, *, by_rule: bool) -> None:
        """Take the verdict on a first occurrence, and whether it broke a rule."""
        self._blamed[step] = bool(check.skipped)
        self._flags += check.mistake
        self._watching = _WATCHED_STEPS if by_rule else max(self._watching - 1, 0)
