"""The hands of a whole recording as arrays, and which of them is the left and which the right."""

from array import array

import numpy as np
import polars as pl

from praxigram.capture.hand.anatomy import FINGERS, LANDMARKS, Hand
from praxigram.numerics.arrays import Floats, Ints

_SHAPES: dict[str, tuple[int, ...]] = {
    "scale": (),
    "right": (),
    "seen": (),
    "tip": (2,),
    "landmarks": (LANDMARKS, 2),
    "pads": (len(FINGERS), 2),
    "heights": (len(FINGERS),),
    "slips": (len(FINGERS), 2),
}

_CHANGE_OF_SIDE = 1.0
"""The seconds of sure evidence for which a hand that is being followed changes its side."""


class HandLog:
    """Collects about 300 bytes for each hand in each frame."""

    def __init__(self) -> None:
        self._keys = array("q")
        self._values = {name: array("f") for name in _SHAPES}

    def add(self, frame: int, hand: Hand, slips: Floats) -> None:
        """Note a hand. Frames must come in order."""
        self._keys.extend((frame, hand.track))
        for name, values in self._values.items():
            values.extend(np.ravel(slips if name == "slips" else getattr(hand, name)).tolist())

    def table(self, times: Floats, *, sided: bool) -> pl.DataFrame:
        """frame, hand (left or right or, unless `sided`, just "hand"), and a `Hand`'s numbers."""
        frames, tracks = np.array(self._keys, np.int64).reshape(-1, 2).T
        columns = {
            name: np.frombuffer(self._values[name], np.float32).reshape(-1, *shape)
            for name, shape in _SHAPES.items()
        }
        sides = np.full(len(frames), "hand")
        if sided:
            pace = float(np.median(np.diff(times))) if len(times) > 1 else 1.0
            evidence = (2 * columns["right"] - 1) * columns["seen"] * pace
            sides = np.where(right_hands(frames, tracks, evidence), "right", "left")
        table = pl.DataFrame(
            {"frame": frames, "hand": pl.Series(sides, dtype=pl.String), **columns}
        )
        return table.drop("right").with_columns(pl.col("seen") > 0)


def right_hands(frames: Ints, tracks: Ints, evidence: Floats) -> np.ndarray:
    """Tell for each sighting whether it is of the right hand, by the Viterbi algorithm.

    The networks often mistake the side in single frames. Two hands in one frame are of opposite
    sides, and a track keeps its side unless the `evidence`, positive for right, is lastingly
    against it, as when two hands have crossed and their tracks have swapped.

    >>> frames, tracks = np.array([0, 0, 1, 1]), np.array([7, 8, 8, 7])
    >>> right_hands(frames, tracks, np.array([0.2, 0.1, -0.3, -0.1])).tolist()
    [True, False, False, True]
    """
    starts = np.flatnonzero(np.diff(frames, prepend=-1))
    second = np.diff(frames, prepend=-1) == 0
    # The state of a frame is whether its first hand is the right one.
    scores, came_from = np.zeros(2), np.zeros((len(starts), 2), np.intp)
    before: list[int] = []
    for number, rows in enumerate(
        np.split(np.arange(len(frames)), starts[1:]) if len(starts) else ()
    ):
        now, costs = tracks[rows].tolist(), np.zeros((2, 2))
        for track in set(now) & set(before):
            reordered = now.index(track) != before.index(track)
            costs = _CHANGE_OF_SIDE * (np.eye(2) if reordered else 1 - np.eye(2))
        options = scores[:, None] - costs
        lean = evidence[rows[0]] - evidence[rows[1:]].sum()
        came_from[number], scores = (
            options.argmax(axis=0),
            options.max(axis=0) + np.array([0, lean]),
        )
        before = now
    states, state = np.zeros(len(starts), np.bool_), int(scores.argmax())
    for number in reversed(range(len(starts))):
        states[number], state = state, came_from[number, state]
    return np.asarray(states[np.cumsum(~second) - 1] ^ second)
