"""Touches from the paths of the fingertips, each with the evidence for it and a confidence.

With depth, the evidence is the gap under the finger. Without it, a finger that rests on something
is stiller than one in the air, and a touch may leave a change behind.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray
from polars import col

from praxigram.capture.result import CONFIDENT
from praxigram.numerics.arrays import Bools, Floats

Indices = NDArray[np.intp]

# In metres. A finger 2 cm up is hovering, so both heights lie well below that.
DOWN = 0.010
UP = 0.015
STILL = 0.008
_CLEAR_OF_IT = 0.02
# In seconds.
LONGEST_DROPOUT = 0.25
SHORTEST_LIFT = 0.08
SHORTEST_TOUCH = 0.1
SHORTEST_DWELL = 0.2
_TREMOR_WINDOW = 0.3
_REACH_TIME = 1.0

_EVEN_TREMOR = 0.00025
"""Metres. Between rendered touches and hovers, on seeds below 100."""
_SLIGHT_CHANGE, _PLAIN_CHANGE = 0.1, 0.3
"""Shares of a spot from which a change counts at all, and in full. In the real clips of the
benchmark, an object that was taken or put down changed 0.3 or more."""

STAYS = pl.Schema(
    dict.fromkeys(("start", "end", "x", "y", "height", "tremor", "seen"), pl.Float64)
    | {"reaches": pl.Int64, "inferred": pl.Boolean}
)


@dataclass(frozen=True)
class FingerPath:
    """One fingertip through a recording, NaN where unknown.

    Attributes
    ----------
    time
        (n,) seconds, rising, not necessarily evenly.
    place
        (n, 2) in pixels of the map.
    height
        (n,) metres between the fingertip and the surface.
    slip
        (n, 2) metres that it has moved over the surface since the frame before.
    seen
        (n,) False where the hand was only carried over from another frame.
    """

    time: Floats
    place: Floats
    height: Floats
    slip: Floats
    seen: Bools


def find_stays(path: FingerPath, *, scale: float, measured: Bools) -> pl.DataFrame:
    """Find when and where a fingertip stays put, on the surface or at an unknown height.

    Parameters
    ----------
    scale
        Pixels of the map to a metre.
    measured
        (n,) whether the height of any finger of this hand is known. Nothing is inferred there.

    Returns
    -------
    polars.DataFrame
        start, end, x, y; the median `height`; the `tremor` in metres; the share of frames `seen`;
        how many of the two `reaches`, there and away, were seen; and whether it is `inferred`,
        for lack of a height. What is unknown is null.
    """
    placed = np.isfinite(path.place).all(axis=1)
    time, tip, height = path.time[placed], path.place[placed], path.height[placed]
    slip, seen = path.slip[placed], path.seen[placed]
    # Slow video has long gaps between all its frames, and those are no dropouts.
    dropout = max(LONGEST_DROPOUT, 1.5 * float(np.median(np.diff(time)))) if len(time) > 1 else 0
    kinds = [
        (
            False,
            SHORTEST_TOUCH,
            _contacts(np.flatnonzero(np.isfinite(height)), time, height, dropout),
        ),
        (True, SHORTEST_DWELL, _unmeasured(time, measured[placed], dropout)),
    ]
    rows = [
        (
            *time[stay[[0, -1]]],
            *np.median(tip[stay], axis=0),
            np.median(height[stay]),
            _tremor(time[stay[0] : stay[-1] + 1], slip[stay[0] : stay[-1] + 1]),
            seen[stay].mean(),
            _reaches(stay, time, tip, _CLEAR_OF_IT * scale),
            inferred,
        )
        for inferred, shortest, spells in kinds
        for spell in spells
        for stay in _stays(spell, time, tip, STILL * scale, shortest)
    ]
    return pl.DataFrame(rows, schema=STAYS, orient="row").fill_nan(None).sort("start")


def confidence() -> pl.Expr:
    """From 0 to 1, for stays with a column `change`. It ranks touches, and is no probability.

    The evidence is added up as log odds, with weights set by judgement: a measured contact, a
    finger as still as the surface, or a plain change is each enough, and a pause alone is not.
    """
    gap = ((DOWN - col("height")) / 0.002).clip(upper_bound=3)
    stillness = (3 * (_EVEN_TREMOR / col("tremor")).log(2)).clip(-2, 2).fill_null(-2)
    changed = (col("change").fill_null(0) - _SLIGHT_CHANGE) / (_PLAIN_CHANGE - _SLIGHT_CHANGE)
    change = 3.5 * changed.clip(0, 1)
    # A hand that lies there from the start, or to the end, may be resting or holding on.
    inferred = stillness + change - 2.5 * (2 - col("reaches"))
    odds = pl.when("inferred").then(inferred).otherwise(gap) - 2 * (1 - col("seen"))
    return (1 / (1 + (-odds).exp())).round(2)


def one_at_a_time(stays: pl.DataFrame) -> pl.DataFrame:
    """Of the fingers of one `hand` that stay together, keep a sure one: the index, if it is.

    Stays are together if they share half of the shorter one's time.
    """
    sure, index = col("confidence") >= CONFIDENT, col("finger") == "index"
    ranked = stays.sort(sure, index, "confidence", descending=True, maintain_order=True)
    start, end, hand = (ranked[name].to_numpy() for name in ("start", "end", "hand"))
    left = np.ones(ranked.height, np.bool_)
    for row in range(ranked.height):
        if left[row]:
            shared = np.minimum(end, end[row]) - np.maximum(start, start[row])
            together = 2 * shared >= np.minimum(end - start, end[row] - start[row])
            left[row + 1 :] &= ~(together & (hand == hand[row]))[row + 1 :]
    return ranked.filter(left).sort("start", "hand")


def _tremor(time: Floats, slip: Floats) -> float:
    """The root mean square distance from the mean place, in the stiller of a stay's windows."""
    frames = max(3, round(_TREMOR_WINDOW / float(np.median(np.diff(time)))))
    if len(time) <= frames:
        return np.nan
    windows = np.lib.stride_tricks.sliding_window_view(slip[1:], frames, axis=0)
    places = np.pad(windows.cumsum(axis=2), ((0, 0), (0, 0), (1, 0)))
    spreads = np.sqrt(places.var(axis=2).sum(axis=1))
    spreads = spreads[np.isfinite(spreads)]
    return float(np.quantile(spreads, 0.25)) if len(spreads) else np.nan


def _reaches(stay: Indices, time: Floats, tip: Floats, distance: float) -> int:
    """Count the sides of a stay on which the fingertip is seen well away from it."""
    first, last = np.searchsorted(time, time[stay[[0, -1]]] + (-_REACH_TIME, _REACH_TIME))
    place = np.median(tip[stay], axis=0)
    sides = tip[first : stay[0]][::-1], tip[stay[-1] + 1 : last]
    away = (np.hypot(*(side - place).T) > distance for side in sides)
    # One stray position does not count, unless it is the last before the hand leaves the view.
    return sum(int(far.sum() >= 2 or far[-1:].any()) for far in away)


def _contacts(frames: Indices, time: Floats, height: Floats, dropout: float) -> Iterator[Indices]:
    """Yield the frames of each spell on the surface, by hysteresis on the height."""
    spell: list[int] = []
    lifted = 0.0
    for frame in frames:
        if spell and (time[frame] - time[spell[-1]] > dropout or lifted >= SHORTEST_LIFT):
            yield from _confirmed(spell, height)
            spell, lifted = [], 0.0
        if height[frame] < (UP if spell else DOWN):
            spell.append(int(frame))
            lifted = 0.0
        elif spell:
            lifted = time[frame] - time[spell[-1]]
    yield from _confirmed(spell, height)


def _confirmed(spell: list[int], height: Floats) -> Iterator[Indices]:
    """Yield a spell without its lift-off, unless only a stray low reading began it."""
    frames = np.array(spell, dtype=np.intp)
    down = np.flatnonzero(height[frames] < DOWN)
    if len(down) > len(frames) / 3:
        yield frames[: down[-1] + 1]


def _unmeasured(time: Floats, measured: Bools, dropout: float) -> list[Indices]:
    """Give the frames of each spell in which the hand is seen, well away from any known height."""
    known = np.concatenate([[-np.inf], time[measured], [np.inf]])
    after = np.searchsorted(known, time)
    frames = np.flatnonzero(np.minimum(known[after] - time, time - known[after - 1]) > dropout)
    return np.split(frames, np.flatnonzero(np.diff(time[frames]) > dropout) + 1)


def _stays(
    spell: Indices, time: Floats, tip: Floats, radius: float, shortest: float
) -> list[Indices]:
    """Give the parts of a spell in which the fingertip stays put for long enough."""
    stays: list[Indices] = []
    for rest in _rests(spell, tip, radius):
        # Stray positions and slow drift cut one stay into pieces, which are joined again.
        for back in range(len(stays) - 1, -1, -1):
            if time[rest[0]] - time[stays[back][-1]] > LONGEST_DROPOUT:
                break
            if np.hypot(*(tip[rest].mean(axis=0) - tip[stays[back]].mean(axis=0))) < 1.5 * radius:
                rest = np.concatenate([stays[back], rest])
                del stays[back:]
                break
        stays.append(rest)
    return [stay for stay in stays if time[stay[-1]] - time[stay[0]] >= shortest - 1e-3]


def _rests(spell: Indices, tip: Floats, radius: float) -> Iterator[Indices]:
    """Cut a spell wherever the fingertip leaves its mean position, and drop lone frames."""
    first, total = 0, np.zeros(2)
    for place, frame in enumerate(spell):
        if place > first and np.hypot(*(tip[frame] - total / (place - first))) > radius:
            if place - first > 1:
                yield spell[first:place]
            first, total = place, np.zeros(2)
        total += tip[frame]
    if len(spell) - first > 1:
        yield spell[first:]
