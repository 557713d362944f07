"""Which step will be the next to be done for the first time: a conditional logit."""

import numpy as np

from praxigram.numerics.arrays import Floats
from praxigram.tasks.following.progress import Progress
from praxigram.tasks.following.tables import Tables

WEIGHTS = {
    "rules waiting": -2.0,
    "rules waiting, after slips": 0.6,
    "habits waiting": -0.5,
    "passed over": -0.4,
    "just skipped": 0.8,
    "votes": 0.55,
    "step before last": 0.1,
}
"""The weight of each clue, as benchmarks/task_checks.py fits them."""

_WEIGHTS = np.array(list(WEIGHTS.values()))
# A recorded way loses half of its vote for each wrong guess, and wrong guesses fade.
_MEMORY = 0.8
_RARE = 0.05


class Forecast:
    """Follows the run along every recorded way at once, each a ring of the steps not yet done."""

    def __init__(self, tables: Tables, progress: Progress) -> None:
        self._tables, self._progress = tables, progress
        self._after, self._before = tables.after.copy(), tables.before.copy()
        self._last = self._last_but_one = len(tables.names)
        self._guesses = self._after[self._last].copy()
        self._misses = np.zeros(len(tables.weights))
        self._alike = np.ones(len(tables.weights))

    def take(self, step: int) -> None:
        """Note a step's first occurrence."""
        self._misses = _MEMORY * self._misses + (self._guesses != step)
        ways = np.flatnonzero(self._tables.has[step])
        if len(ways):
            self._alike *= np.maximum(self._tables.has[step], _RARE)
        after, before = self._after[step, ways], self._before[step, ways]
        self._after[before, ways], self._before[after, ways] = after, before
        self._guesses[ways] = after
        self._last, self._last_but_one = step, self._last

    def clues(self) -> Floats:
        """Shape (clues, steps), in the order of `WEIGHTS`."""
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
        odds: Floats = np.exp(_WEIGHTS @ self.clues())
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
