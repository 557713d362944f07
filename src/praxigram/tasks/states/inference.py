"""Where in the model a run is, and how likely it is."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from praxigram.tasks.states.model import States


class Tracker:
    """Follows one run as it goes, by the forward algorithm.

    Attributes
    ----------
    state
        The likeliest state of the last known step, or None before the first.

    Examples
    --------
    >>> from praxigram.tasks.sequences import TaskRuns
    >>> from praxigram.tasks.states import learn_states
    >>> tracker = Tracker(learn_states(TaskRuns.of(["abac"] * 5), [0]))
    >>> for step in "ab?a":
    ...     tracker.observe(step)
    >>> tracker.state, next(iter(tracker.next_steps()))
    (2, 'c')
    """

    def __init__(self, states: States) -> None:
        self._markov = states.markov
        self._steps = list(self._markov.columns)
        self._ahead = self._markov.start
        self._belief = self._markov.start
        self.state: int | None = None

    def observe(self, step: str) -> None:
        """Take in the next step. One that the model does not know leaves the place as it was."""
        markov = self._markov
        if (column := markov.columns.get(step)) is None:
            return
        belief = self._ahead * markov.showing(column)
        self._belief = belief / belief.sum()
        self._ahead = markov.advanced(self._belief)
        self.state = int((belief * (markov.emits == column)).argmax())

    def next_steps(self) -> dict[str, float]:
        """The chance of each step, likeliest first. What they lack of 1 is the chance of ending."""
        markov = self._markov
        begun = self.state is not None
        ahead = markov.advanced(self._belief * markov.goes_on) if begun else markov.start
        chances = np.bincount(markov.emits, ahead)
        order = np.argsort(-chances, kind="stable")
        return dict(
            zip([self._steps[n] for n in order.tolist()], chances[order].tolist(), strict=True)
        )


def log_likelihood(states: States, steps: Iterable[str]) -> float:
    """The natural logarithm of the chance that a run begins with these steps, over all paths."""
    markov = states.markov
    ahead, total = markov.start, 0.0
    for step in steps:
        belief = ahead * markov.showing(markov.column(step))
        chance = belief.sum()
        total += math.log(chance)
        ahead = markov.advanced(belief / chance)
    return total


def align(states: States, steps: Sequence[str]) -> list[int]:
    """The state of each step on the likeliest path (Viterbi).

    A stray or unknown step gets the state that the run was probably in, whose own step differs.
    """
    if not steps:
        return []
    markov = states.markov
    moves = np.log(markov.transition)
    best, worst = moves.max(axis=1), moves.min(axis=1)
    came_from = np.zeros((len(steps), len(moves)), np.int16)
    scores = np.log(markov.start * markov.showing(markov.column(steps[0])))
    for time in range(1, len(steps)):
        # A state whose best move loses to another's worst lies on no best path.
        live = np.flatnonzero(scores + best >= (scores + worst).max())
        options = scores[live, None] + moves[live]
        came_from[time] = live[options.argmax(axis=0)]
        scores = options.max(axis=0) + np.log(markov.showing(markov.column(steps[time])))
    path = [int(scores.argmax())]
    for sources in came_from[:0:-1]:
        path.append(int(sources[path[-1]]))
    return path[::-1]
