"""The hidden Markov model: its saved counts, its smoothed probabilities, and inference."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Self

import numpy as np
import scipy
from pydantic import Field, model_validator

from praxigram.numerics.arrays import Floats, Ints
from praxigram.study.options import Checked
from praxigram.tasks.sequences import MOST_STEP_NAMES
from praxigram.tasks.steps import Timing

STRAY = 0.002
"""The chance that a state shows a step other than its own."""
_PSEUDOCOUNT = 0.25
_LEAST_UNSEEN = 0.02
# How the chance of an unseen move is shared. The rest is spread over all states.
_SKIP, _STAY = 0.5, 0.3

MOST_REPEATS = 256
"""How many states a model may have beyond one for each step."""
MOST_STATES = MOST_STEP_NAMES + MOST_REPEATS
MOST_SUCCESSORS = 50
"""How many of a state's transitions are saved, the commonest first."""

_Count = Annotated[int, Field(ge=0, le=10**15)]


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
    arrivals: "scipy.sparse.csr_array"
    floor: Floats
    goes_on: Floats

    @property
    def transition(self) -> Floats:
        """(states, states): the chance of each move, from row to column."""
        return np.asarray(self.arrivals.T.toarray(order="C") + self.floor[:, None])

    @property
    def emission(self) -> Floats:
        """(states, steps + 1): the chance that each state shows each step."""
        return np.column_stack([self.emission_column(n) for n in range(len(self.columns) + 1)])

    def column(self, step: str) -> int:
        """The column of `emission` for a step, known or not."""
        return self.columns.get(step, len(self.columns))

    def emission_column(self, column: int) -> Floats:
        """(states,): one column of `emission`."""
        return np.where(self.emits == column, 1 - STRAY, STRAY / len(self.columns))

    def predict(self, belief: Floats) -> Floats:
        """(states,): the chance of each state, one move after `belief`."""
        return np.asarray(self.arrivals @ belief + self.floor @ belief)


def smoothed(
    steps: Sequence[str], moves: "scipy.sparse.csr_array", *, starts: Ints, ends: Ints, visits: Ints
) -> Markov:
    """The model of states that show `steps`, given how often each move and so on was seen."""
    size = len(steps)
    columns = {step: column for column, step in enumerate(dict.fromkeys(steps))}
    onward = np.maximum(visits - ends, 1)
    seen = scipy.sparse.diags_array(1 / onward) @ moves
    unseen = _unseen(onward)
    # To skip a step is to make the move that would have followed the usual one.
    skips = scipy.sparse.diags_array((visits > ends).astype(float)) @ seen[seen.argmax(axis=1)]
    guesses = _SKIP * skips + _STAY * scipy.sparse.eye_array(size)
    chances = (
        scipy.sparse.diags_array(1 - unseen) @ seen + scipy.sparse.diags_array(unseen) @ guesses
    )
    floor = (1 - chances.sum(axis=1)) / size
    usual, doubt = starts / starts.sum(), _unseen(starts.sum(keepdims=True))
    start = (1 - doubt) * usual + doubt * _SKIP * (seen.T @ usual)
    return Markov(
        columns,
        np.array([columns[step] for step in steps]),
        start + (1 - start.sum()) / size,
        scipy.sparse.csr_array(chances.T),
        floor,
        1 - ends / np.maximum(visits, 1),
    )


def _unseen(counts: Ints) -> Floats:
    return np.maximum(_PSEUDOCOUNT / (counts + _PSEUDOCOUNT), _LEAST_UNSEEN)


class State(Checked):
    """One step at one place in the task.

    Attributes
    ----------
    runs, visits
        How many runs came here, and how many times in all. Only a manual has states with none.
    starts, ends
        How many runs began and ended here.
    next
        How often each state followed, by its number.
    seconds
        How long the step takes here.
    """

    step: str
    runs: _Count
    visits: _Count
    starts: _Count = 0
    ends: _Count = 0
    next: dict[int, _Count] = Field(default_factory=dict, max_length=MOST_SUCCESSORS)
    seconds: Timing | None = None

    @model_validator(mode="after")
    def _adds_up(self) -> Self:
        if max(self.runs, self.starts, self.ends + sum(self.next.values())) > self.visits:
            raise ValueError("visits must be at least runs, starts, and ends and next together")
        return self


class States(Checked):
    """The states of a task, numbered from 0 in the task's order.

    A transition to a higher number goes forward, and any other goes back. `main` has the states
    of the main path.
    """

    states: tuple[State, ...] = Field(min_length=1, max_length=MOST_STATES)
    main: tuple[int, ...] = ()

    @model_validator(mode="after")
    def _is_connected(self) -> Self:
        for number, state in enumerate(self.states):
            if missing := [to for to in state.next if not 0 <= to < len(self.states)]:
                raise ValueError(f"state {number} leads to state {missing[0]}, which is not there")
        if not all(0 <= number < len(self.states) for number in self.main):
            raise ValueError("the main path has a state that is not there")
        if len(self.states) - len({state.step for state in self.states}) > MOST_REPEATS:
            raise ValueError(f"at most {MOST_REPEATS} states may repeat another state's step")
        if max(state.runs for state in self.states) > self.runs or not self.runs:
            raise ValueError("a state has more runs than all the states have starts")
        return self

    @property
    def runs(self) -> int:
        """How many runs were aligned."""
        return sum(state.starts for state in self.states)

    @property
    def main_path(self) -> list[str]:
        """The steps of the main path."""
        return [self.states[number].step for number in self.main]

    @cached_property
    def markov(self) -> Markov:
        """The start, transition and emission probabilities."""
        size = len(self.states)
        moves = [(i, j, n) for i, state in enumerate(self.states) for j, n in state.next.items()]
        sources, targets, counts = np.array(moves, np.int64).reshape(-1, 3).T
        starts, ends, visits = np.array([(s.starts, s.ends, s.visits) for s in self.states]).T
        return smoothed(
            [state.step for state in self.states],
            scipy.sparse.csr_array((counts.astype(float), (sources, targets)), shape=(size, size)),
            starts=starts,
            ends=ends,
            visits=visits,
        )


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
        belief = self._ahead * markov.emission_column(column)
        self._belief = belief / belief.sum()
        self._ahead = markov.predict(self._belief)
        self.state = int((belief * (markov.emits == column)).argmax())

    def next_steps(self) -> dict[str, float]:
        """The chance of each step, likeliest first. What they lack of 1 is the chance of ending."""
        markov = self._markov
        begun = self.state is not None
        ahead = markov.predict(self._belief * markov.goes_on) if begun else markov.start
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
        belief = ahead * markov.emission_column(markov.column(step))
        chance = belief.sum()
        total += math.log(chance)
        ahead = markov.predict(belief / chance)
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
    scores = np.log(markov.start * markov.emission_column(markov.column(steps[0])))
    for time in range(1, len(steps)):
        # A state whose best move loses to another's worst lies on no best path.
        live = np.flatnonzero(scores + best >= (scores + worst).max())
        options = scores[live, None] + moves[live]
        came_from[time] = live[options.argmax(axis=0)]
        scores = options.max(axis=0) + np.log(markov.emission_column(markov.column(steps[time])))
    path = [int(scores.argmax())]
    for sources in came_from[:0:-1]:
        path.append(int(sources[path[-1]]))
    return path[::-1]
