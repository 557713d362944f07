"""What a run has done, passed over and still owes, by first occurrences."""

import numpy as np

from praxigram.numerics.arrays import Bools, Ints
from praxigram.tasks.following.tables import Tables


class Progress:
    """One run's standing against the rules of order.

    Attributes
    ----------
    needed
        The steps that it must have, given the method that it has taken.
    open
        Those that are neither done nor passed over.
    overtakers
        For each step, how many that belong after it are done.
    waiting, hindrance
        For each step, how many open steps must come first, and how strongly they usually do.
    slips
        How many steps have passed over an open one.
    """

    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self.done = np.zeros(len(tables.names), np.bool_)
        self.needed = tables.needed.copy()
        self.open = tables.needed.copy()
        self.overtakers = np.zeros(len(tables.names), np.int64)
        self.waiting = tables.first_open.copy()
        self.hindrance = tables.first_hindrance.copy()
        self.just_skipped = np.zeros_like(self.done)
        self.slips = 0

    def take(self, step: int) -> Ints:
        """Do a step for the first time. Gives the open steps that it passes over."""
        earlier = self._tables.precedes[:, step]
        self.done[step] = True
        self.needed &= ~self._tables.excuses[step]
        self.just_skipped = self.open & self.needed & earlier
        self.overtakers += self._tables.overtaken[:, step]
        self.slips += bool(self.just_skipped.any())
        self._reopen()
        return np.flatnonzero(self.just_skipped)

    def pass_over(self, steps: list[int]) -> None:
        """Stop waiting for these steps."""
        self.needed[steps] = False
        self._reopen()

    def withdraw(self, step: int) -> None:
        """Take this step to have come early, so that those it overtook are on time again."""
        self.overtakers -= self._tables.overtaken[:, step]
        self._reopen()

    def _reopen(self) -> None:
        now: Bools = self.needed & ~self.done & (self.overtakers == 0)
        for step in np.flatnonzero(now != self.open):
            sign = 1 if now[step] else -1
            self.waiting += sign * self._tables.precedes[step]
            self.hindrance += sign * self._tables.hindrance[step]
        self.open = now
