"""Orders that are only habits. They count just after a mistake, when a run may be going astray."""

import numpy as np

from praxigram.tasks.following import remarks
from praxigram.tasks.following.progress import Progress
from praxigram.tasks.following.remarks import FINE, Check
from praxigram.tasks.following.tables import Tables

SHARES = (0.7, 0.6)
"""The share of runs that must keep an order for it to count: after one slip, and after more."""

# After this many steps within the rules, a run has recovered.
_WATCHED_STEPS = 10


class Habits:
    """Watches a run that has broken a rule of order."""

    def __init__(self, tables: Tables, progress: Progress) -> None:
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
