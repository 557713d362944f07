"""One run, followed step by step: the forecast of its next step, and the verdict on each."""

import numpy as np

from praxigram.numerics.arrays import Bools, Floats
from praxigram.tasks.following import remarks
from praxigram.tasks.following.patterns import Alignment
from praxigram.tasks.following.remarks import FINE, Check
from praxigram.tasks.following.tables import CompiledModel, Progress, compiled
from praxigram.tasks.model import TaskModel

# The chance that is left for a step against the pattern, and for a repeat that is no mistake.
_UNLIKELY = 0.05
_USUAL_STUTTER = 0.2

WEIGHTS = {
    "rules waiting": -2.0,
    "rules waiting, after slips": 0.6,
    "habits waiting": -0.5,
    "passed over": -0.4,
    "just skipped": 0.8,
    "votes": 0.55,
    "step before last": 0.1,
}
"""The weight of each feature, as benchmarks/task_checks.py fits them."""

_WEIGHTS = np.array(list(WEIGHTS.values()))
# A recorded way loses half of its vote for each wrong guess, and wrong guesses fade.
_DECAY = 0.8
_RARE = 0.05

SHARES = (0.7, 0.6)
"""The share of runs that must keep an order for it to count: after one slip, and after more."""

# After this many steps within the rules, a run has recovered.
_WATCHED_STEPS = 10


class Follower:
    """Says what is expected next, and judges each step by that step and earlier ones alone.

    The first follower of a model prepares it, and further ones are cheap.
    """

    def __init__(self, model: TaskModel) -> None:
        self._tables = tables = compiled(model)
        self._progress = Progress(tables)
        self.forecast = Forecast(tables, self._progress)
        self._alignment = Alignment(tables.patterns) if tables.patterns else None
        self._times: dict[int, int] = {}
        self._last = len(tables.names)
        self._leaps: list[int] = []
        self._pointed_out: set[int] = set()
        self._habits = Habits(tables, self._progress)

    @property
    def done(self) -> tuple[str, ...]:
        """The model's steps that were done, in the order of their first occurrence."""
        return tuple(self._tables.names[step] for step in self._times)

    @property
    def remaining(self) -> tuple[str, ...]:
        """The needed steps that are still to come, without those that were passed over."""
        return self._with_turns_owed(self._progress.open.copy())

    @property
    def missing(self) -> tuple[str, ...]:
        """The needed steps that were never done, and any repeated step with a turn to come."""
        owed = self._progress.needed.copy()
        owed[list(self._pointed_out)] = True
        return self._with_turns_owed(owed & ~self._progress.done)

    @property
    def finished(self) -> bool:
        """Whether the run has begun and no step remains. Free play never finishes."""
        return bool(self._times) and not self._tables.free_play and not self.remaining

    def turns(self, step: str) -> int:
        """How often the run's pattern of repeats has this step of the model, if it is in one."""
        return (
            self._alignment.pattern.steps.count(self._tables.number[step]) if self._alignment else 0
        )

    def expected(self, count: int = 3) -> list[tuple[str, float]]:
        """The likeliest next steps with their chances, the likeliest first. There may be fewer."""
        chances = self._chances()
        best = np.argsort(-chances.round(12), kind="stable")[: max(count, 0)].tolist()
        return [(self._tables.names[s], float(chances[s])) for s in best if chances[s] > 0]

    def observe(self, step: str, *, seconds: float | None = None) -> Check:
        """Take the next step, which lasted `seconds`. An unknown step changes nothing."""
        code = self._tables.number.get(step)
        if code is None:
            return remarks.unseen(step) if self._tables.free_play else remarks.unknown(step)
        self._times[code] = times = self._times.get(code, 0) + 1
        check = self._first_time(code) if times == 1 else FINE
        if self._alignment and self._tables.patterned[code]:
            in_pattern = self._in_pattern(code, self._alignment)
            check = check if check.skipped or in_pattern is FINE else in_pattern
        elif times > self._tables.most_times[code]:
            check = remarks.repeated(step)
        elif self._alignment and times == 1:
            beside = self._beside_pattern(code, self._alignment)
            check = check if check.mistake else beside
        self._last = code
        return check if check.mistake else remarks.pace(step, self._tables.steps[step], seconds)

    def _chances(self) -> Floats:
        if self._tables.chain is not None:
            return np.asarray(self._tables.chain[self._last])
        again = self._tables.again[self._last] * self._progress.done
        chances: Floats = again + (1 - again.sum()) * self.forecast.chances()
        return self._with_pattern(chances, self._alignment) if self._alignment else chances

    def _with_turns_owed(self, steps: Bools) -> tuple[str, ...]:
        if self._alignment:
            steps[self._alignment.owed()] = True
        order = self._tables.usual_order
        return tuple(self._tables.names[step] for step in order[steps[order]])

    def _first_time(self, step: int) -> Check:
        check = self._by_rules(step)
        by_rule = check.mistake
        if not (by_rule or self._tables.patterned[step] or self._tables.free_play):
            check = self._habits.judge(step)
        self._habits.note(step, check, by_rule=by_rule)
        self.forecast.take(step)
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

    def _with_pattern(self, chances: Floats, alignment: Alignment) -> Floats:
        """Move the chance of the repeated steps to those that are due."""
        patterned, due = self._tables.patterned, alignment.due()
        if not due:
            return np.where(patterned, _UNLIKELY * chances, chances)
        share, others = chances[patterned].sum(), np.where(patterned, 0, chances)
        free = self._progress.open & ~patterned
        for step, (earliest, _) in alignment.pattern.windows.items():
            if earliest > alignment.done:
                others[step] *= _UNLIKELY
                free[step] = False
        if self._open_until(alignment, alignment.done):
            share = min(share, _UNLIKELY)
        elif not free.any():
            share = max(share, 1 - _UNLIKELY)
        result: Floats = others * (1 - share) / (others.sum() or 1)
        result[patterned] = _UNLIKELY * chances[patterned] * share
        result[list(due)] += (1 - _UNLIKELY) * share * np.array(list(due.values()))
        return result


class Forecast:
    """Follows the run along every recorded way at once, each a ring of the steps not yet done."""

    def __init__(self, tables: CompiledModel, progress: Progress) -> None:
        self._tables, self._progress = tables, progress
        self._after, self._before = tables.after.copy(), tables.before.copy()
        self._last = self._last_but_one = len(tables.names)
        self._guesses = self._after[self._last].copy()
        self._misses = np.zeros(len(tables.weights))
        self._alike = np.ones(len(tables.weights))

    def take(self, step: int) -> None:
        """Note a step's first occurrence."""
        self._misses = _DECAY * self._misses + (self._guesses != step)
        ways = np.flatnonzero(self._tables.has[step])
        if len(ways):
            self._alike *= np.maximum(self._tables.has[step], _RARE)
        after, before = self._after[step, ways], self._before[step, ways]
        self._after[before, ways], self._before[after, ways] = after, before
        self._guesses[ways] = after
        self._last, self._last_but_one = step, self._last

    def features(self) -> Floats:
        """Shape (features, steps), in the order of `WEIGHTS`."""
        progress, votes = self._progress, self._votes()[:-1]
        waiting = np.log1p(progress.waiting)
        return np.array(
            [
                waiting,
                waiting * min(progress.slips, 2),
                np.log1p(progress.hindrance),
                np.log1p(progress.overtakers),
                progress.just_skipped,
                np.log(votes / (votes.sum() or 1) + _RARE),
                np.log1p(self._tables.follows[self._last_but_one]),
            ]
        )

    def chances(self) -> Floats:
        """Each step's chance. They sum to less than 1 where the run may well be over."""
        progress = self._progress
        odds: Floats = np.exp(_WEIGHTS @ self.features())
        # An optional step is as likely as it is common in the ways that have all the steps so far.
        alike = self._alike * self._tables.weights
        common = (self._tables.has @ alike + self._tables.share) / (alike.sum() + 1)
        odds *= np.where(progress.needed, 1, common)
        odds[progress.done] = 0
        odds /= odds.sum() or 1
        if not progress.open.any():
            votes = self._votes()
            odds *= (votes[:-1].sum() + _RARE) / (votes.sum() + _RARE)
        return odds

    def _votes(self) -> Floats:
        weights = self._tables.weights * 0.5**self._misses
        return np.bincount(self._guesses, weights, len(self._after)).astype(np.float64)


class Habits:
    """Watches a run that has broken a rule of order."""

    def __init__(self, tables: CompiledModel, progress: Progress) -> None:
        self._tables, self._progress = tables, progress
        self._blamed = np.zeros(len(tables.names), np.bool_)
        self._flags = 0
        self._watching = 0
        self._left_several = False

    def judge(self, step: int) -> Check:
        """Whether a first occurrence that keeps the rules should be flagged all the same."""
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
