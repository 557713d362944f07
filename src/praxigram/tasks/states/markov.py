"""Probabilities from counts, smoothed so that no run is impossible."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, diags_array, eye_array

from praxigram.numerics.arrays import Floats, Ints

STRAY = 0.002
"""The chance that a state shows a step other than its own."""
_UNSEEN_COUNT = 0.25
_LEAST_UNSEEN = 0.02
# How the chance of an unseen move is shared. The rest is spread over all states.
_SKIP, _STAY = 0.5, 0.3


@dataclass(frozen=True, eq=False)
class Markov:
    """A hidden Markov model, kept sparse so that a step costs one pass over the transitions.

    Attributes
    ----------
    columns
        Each step's column of `emission`. One further column stands for every unknown step.
    emits
        (states,): the column of each state's own step.
    start
        (states,): the chance of beginning in each state.
    arrivals, floor
        The chance of moving from i to j is `arrivals[j, i] + floor[i]`, if the run goes on.
    goes_on
        (states,): the chance that it does.
    """

    columns: Mapping[str, int]
    emits: Ints
    start: Floats
    arrivals: csr_array
    floor: Floats
    goes_on: Floats

    @property
    def transition(self) -> Floats:
        """(states, states): the chance of each move, from row to column."""
        return np.asarray(self.arrivals.T.toarray(order="C") + self.floor[:, None])

    @property
    def emission(self) -> Floats:
        """(states, steps + 1): the chance that each state shows each step."""
        return np.column_stack([self.showing(n) for n in range(len(self.columns) + 1)])

    def column(self, step: str) -> int:
        """The column of `emission` for a step, known or not."""
        return self.columns.get(step, len(self.columns))

    def showing(self, column: int) -> Floats:
        """(states,): one column of `emission`."""
        return np.where(self.emits == column, 1 - STRAY, STRAY / len(self.columns))

    def advanced(self, belief: Floats) -> Floats:
        """(states,): the chance of each state, one move after `belief`."""
        return np.asarray(self.arrivals @ belief + self.floor @ belief)


def smoothed(
    steps: Sequence[str], moves: csr_array, *, starts: Ints, ends: Ints, visits: Ints
) -> Markov:
    """The model of states that show `steps`, given how often each move and so on was seen."""
    size = len(steps)
    columns = {step: column for column, step in enumerate(dict.fromkeys(steps))}
    onward = np.maximum(visits - ends, 1)
    seen = diags_array(1 / onward) @ moves
    unseen = _unseen(onward)
    # To skip a step is to make the move that would have followed the usual one.
    skips = diags_array((visits > ends).astype(float)) @ seen[seen.argmax(axis=1)]
    guesses = _SKIP * skips + _STAY * eye_array(size)
    chances = diags_array(1 - unseen) @ seen + diags_array(unseen) @ guesses
    floor = (1 - chances.sum(axis=1)) / size
    usual, doubt = starts / starts.sum(), _unseen(starts.sum(keepdims=True))
    start = (1 - doubt) * usual + doubt * _SKIP * (seen.T @ usual)
    return Markov(
        columns,
        np.array([columns[step] for step in steps]),
        start + (1 - start.sum()) / size,
        csr_array(chances.T),
        floor,
        1 - ends / visits,
    )


def _unseen(counts: Ints) -> Floats:
    return np.maximum(_UNSEEN_COUNT / (counts + _UNSEEN_COUNT), _LEAST_UNSEEN)
