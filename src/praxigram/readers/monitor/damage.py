"""What becomes of a monitor file when several environments write to it at once."""

import re

import numpy as np

from praxigram.errors import InputError
from praxigram.numerics.arrays import Floats
from praxigram.study.omission import Omission

CAUSE = "as happens when several environments write to one monitor file"

_HEADER = re.compile(rb"r,l,t(,[a-z][a-z0-9_]*)*")
_OVERWRITTEN_HEADER = re.compile(rb"r(,l?(,t?)?)?[-\d.]+,[-\d.,]*")
_NUMBER = rb" *(?:[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|[-+]?inf|nan)? *"
_FIGURES = re.compile(rb"[-+\d.e,\0]+")
# Overwriting also swallows whole lines, so past this share the rest are no fair sample.
_MOST_GARBLED = 0.1
_FEWEST_EPISODES = 10

SUSPECT, SPLICED = 20, 1000
"""Two stray digits make a return about 100 times its size, and four make it 10,000 times."""


def whole_lines(name: str, omissions: list[Omission], lines: list[bytes]) -> list[bytes]:
    """The header and the rows that are each one episode, with True and False as 1 and 0."""
    if lines and _OVERWRITTEN_HEADER.fullmatch(lines[0]):
        raise _overwritten(name)
    if not lines or not _HEADER.fullmatch(lines[0]):
        return lines
    header, *rows = lines
    whole = re.compile(b",".join([_NUMBER] * 3 + [b"[^,]*"] * (header.count(b",") - 2)))
    garbled = {
        n for n, row in enumerate(rows) if not whole.fullmatch(row) and _FIGURES.fullmatch(row)
    }
    if rows and rows[-1].count(b",") < header.count(b","):
        garbled.discard(len(rows) - 1)  # It is cut short, which has another cause.
    if len(garbled) > max(1, _MOST_GARBLED * len(rows)):
        raise _overwritten(name)
    if places := tuple(f"{name}, episode {n + 1}" for n in sorted(garbled)):
        omissions.append(Omission("row", f"it is garbled, {CAUSE}", places, "garbled"))
    rows = [row for n, row in enumerate(rows) if n not in garbled]
    return [header, *(row.replace(b",True", b",1").replace(b",False", b",0") for row in rows)]


def splice_ratios(returns: Floats) -> Floats:
    """For a return that looks like an ordinary one after stray digits, how many times too large.

    It is 0 for the others. The ordinary returns are all but the largest hundredth.
    """
    ratios = np.zeros(len(returns))
    known = returns[np.isfinite(returns)]
    if len(known) < _FEWEST_EPISODES:
        return ratios
    ordinary = known[np.argsort(np.abs(known))[: -(len(known) // 100 + 1)]]
    low, high, size = ordinary.min(), ordinary.max(), np.abs(ordinary).max()
    for row in np.flatnonzero(returns / SUSPECT > size) if size else ():
        # A round jackpot leaves 0 when its first digits go, and is no splice.
        tails = returns[row] % 10.0 ** np.arange(1, 16)
        if ((tails > 0) & (tails >= low) & (tails <= high)).any():
            ratios[row] = float(returns[row]) / float(size)
    return ratios


def _overwritten(name: str) -> InputError:
    return InputError(
        f"{name} has lines written over one another, {CAUSE}. Give each its own file."
    )
