"""How far a run has strayed from the recorded ones: the sum of the surprises of its departures."""

import math
from copy import copy
from typing import Self

import numpy as np

from praxigram.numerics.arrays import Floats
from praxigram.tasks.following.tables import CompiledModel, most_times

# A rule of order needs this many runs (order/evidence.py).
_FEWEST_KEEPING = 3


class Surprise:
    """Adds up the surprise of each step that is passed over, and of each repeat too many.

    A thing that a share p of the recorded runs do has a surprise of log(1 / 2p), and none if most
    of them do it. A step that is passed over again and again counts once, at its highest.
    `held_out` of the recorded runs are this one, and are left out of the shares.
    """

    def __init__(self, tables: CompiledModel, held_out: float) -> None:
        self._tables, self._held_out = tables, held_out
        self._undone = np.ones(len(tables.names), np.bool_)
        self._passed = np.zeros(len(tables.names))
        self._repeats: dict[int, float] = {}
        self._patterns = 0.0
        self._alone: frozenset[str] = frozenset()

    def fork(self) -> Self:
        """A copy that goes its own way."""
        other = copy(self)
        other._undone, other._passed = self._undone.copy(), self._passed.copy()
        other._repeats = dict(self._repeats)
        return other

    @property
    def total(self) -> float:
        """The surprise so far."""
        return float(self._passed.sum()) + sum(self._repeats.values()) + self._patterns

    def take(self, step: int, times: int) -> None:
        """Note that a step is done for the `times`-th time."""
        tables, own = self._tables, self._held_out
        if times == 1:
            self._undone[step] = False
            np.maximum(self._passed, self._passing(step), out=self._passed)
            if own and tables.having[step] < 1.5 * own:
                self._alone |= {"unknown"}
            kept, broken = tables.first[:, step], tables.first[step]
            if own and (~self._undone & (broken >= _FEWEST_KEEPING) & (kept < 1.5 * own)).any():
                self._alone |= {"order"}
        elif not tables.patterned[step]:
            self._repeat(step, times)

    def _repeat(self, step: int, times: int) -> None:
        tables = self._tables
        counts, most = tables.steps[tables.names[step]].runs_by_count, tables.most_times[step]
        if self._held_out and (own := min((n for n in counts if n >= times), default=0)):
            counts = {
                count: runs for count, runs in (counts | {own: counts[own] - 1}).items() if runs
            }
            most = most_times(counts)
        if times > most:
            reached = sum(runs for count, runs in counts.items() if count >= times)
            self._repeats[step] = math.log(max((sum(counts.values()) + 1) / (2 * reached + 1), 1))
            self._alone |= {"repeated"}

    def excuse(self, step: int) -> None:
        """Take a step to have been done on time after all."""
        self._undone[step], self._passed[step] = False, 0

    def break_pattern(self) -> None:
        """Note a slip among regular repeats, which counts as one that no recorded run makes."""
        self._patterns += math.log(self._tables.having[-1] + 1)

    def at_end(self) -> float:
        """The total if the run ends now, passing over all that it has not done."""
        return self.total + float((self._passing(-1) - self._passed).clip(0).sum())

    def unprecedented(self) -> set[str]:
        """The kinds of departure that the other runs would not allow, for a run that is over."""
        having = self._tables.having
        skips = (self._undone & (having[-1] - having[:-1] < 1.5 * self._held_out)).any()
        return {*self._alone, *["skipped"] * bool(skips)}

    def _passing(self, step: int) -> Floats:
        """The surprise of doing `step`, or of ending, without each of the steps not yet done."""
        having = self._tables.having
        others = having[step] - self._held_out
        without = np.maximum(others - (having[:-1] if step < 0 else self._tables.first[:, step]), 0)
        passing: Floats = np.log(np.maximum((others + 1) / (2 * without + 1), 1)) * self._undone
        return passing
