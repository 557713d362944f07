"""One run, followed step by step: the forecast of its next step, and the verdict on each."""

from itertools import islice

import numpy as np

from praxigram.numerics.arrays import Floats
from praxigram.tasks.following.judge import Judge
from praxigram.tasks.following.patterns import Alignment
from praxigram.tasks.following.tables import CompiledModel, Progress
from praxigram.tasks.model import TaskModel

# The chance that is left for a step against the pattern, or against a manual.
_UNLIKELY = 0.05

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
# Forecasts are kept for up to this many first occurrences, and hold this many chances in all.
_LONGEST_SHARED, _MOST_SHARED = 30, 100_000


class Follower(Judge):
    """A judge that also says what is expected next."""

    def __init__(self, model: TaskModel) -> None:
        super().__init__(model)
        self._forecast = Forecast(self._tables, self._progress)
        self._taken = 0

    @property
    def forecast(self) -> "Forecast":
        """The forecast of first occurrences, brought up to date."""
        for step in islice(self._times, self._taken, None):
            self._forecast.take(step)
        self._taken = len(self._times)
        return self._forecast

    def expected(self, count: int = 3) -> list[tuple[str, float]]:
        """The likeliest next steps with their chances, the likeliest first. There may be fewer."""
        chances = self._chances()
        best = (-chances).round(12).argsort(kind="stable")[: max(count, 0)].tolist()
        return [(self._tables.names[s], float(chances[s])) for s in best if chances[s] > 0]

    def _chances(self) -> Floats:
        if self._tables.chain is not None:
            return np.asarray(self._tables.chain[self._last])
        again = self._tables.again[self._last] * self._progress.done
        chances: Floats = again + (1 - again.sum()) * self._new_chances()
        return self._with_pattern(chances, self._alignment) if self._alignment else chances

    def _new_chances(self) -> Floats:
        known = self._tables.forecasts
        # A pattern can pass steps over, so there the first occurrences do not settle the forecast.
        if self._alignment or len(self._times) > _LONGEST_SHARED:
            return self.forecast.chances()
        if (chances := known.get(firsts := tuple(self._times))) is None:
            chances = self.forecast.chances()
            if len(known) * len(chances) < _MOST_SHARED:
                known[firsts] = chances
        return chances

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
        if self._tables.has_manual:
            odds *= np.where(self._tables.binding[progress.open].any(axis=0), _UNLIKELY**2, 1)
        odds /= odds.sum() or 1
        if not progress.open.any():
            votes = self._votes()
            odds *= (votes[:-1].sum() + _RARE) / (votes.sum() + _RARE)
        return odds

    def _votes(self) -> Floats:
        weights = self._tables.weights * 0.5**self._misses
        return np.bincount(self._guesses, weights, len(self._after)).astype(np.float64)
