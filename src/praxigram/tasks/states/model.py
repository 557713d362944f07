"""The saved form of the hidden Markov model: counts, from which its probabilities follow."""

from functools import cached_property
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator
from scipy.sparse import csr_array

from praxigram.study.options import Checked
from praxigram.tasks.sequences import MOST_STEP_NAMES
from praxigram.tasks.states.markov import Markov, smoothed
from praxigram.tasks.steps import Timing

MOST_REPEATS = 256
"""How many states a model may have beyond one for each step."""
MOST_STATES = MOST_STEP_NAMES + MOST_REPEATS
MOST_SUCCESSORS = 50
"""How many of a state's transitions are saved, the commonest first."""

_Count = Annotated[int, Field(ge=0, le=10**15)]


class State(Checked):
    """One step at one place in the task.

    Attributes
    ----------
    runs, visits
        How many runs came here, and how many times in all.
    starts, ends
        How many runs began and ended here.
    next
        How often each state followed, by its number.
    seconds
        How long the step takes here.
    """

    step: str
    runs: _Count = Field(ge=1)
    visits: _Count = Field(ge=1)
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

    A transition to a higher number goes forward, and any other goes back.
    """

    states: tuple[State, ...] = Field(min_length=1, max_length=MOST_STATES)

    @model_validator(mode="after")
    def _is_connected(self) -> Self:
        for number, state in enumerate(self.states):
            if missing := [to for to in state.next if not 0 <= to < len(self.states)]:
                raise ValueError(f"state {number} leads to state {missing[0]}, which is not there")
        if len(self.states) - len({state.step for state in self.states}) > MOST_REPEATS:
            raise ValueError(f"at most {MOST_REPEATS} states may repeat another state's step")
        if max(state.runs for state in self.states) > self.runs:
            raise ValueError("a state has more runs than all the states have starts")
        return self

    @property
    def runs(self) -> int:
        """How many runs were aligned."""
        return sum(state.starts for state in self.states)

    @cached_property
    def markov(self) -> Markov:
        """The start, transition and emission probabilities."""
        size = len(self.states)
        moves = [(i, j, n) for i, state in enumerate(self.states) for j, n in state.next.items()]
        sources, targets, counts = np.array(moves, np.int64).reshape(-1, 3).T
        starts, ends, visits = np.array([(s.starts, s.ends, s.visits) for s in self.states]).T
        return smoothed(
            [state.step for state in self.states],
            csr_array((counts.astype(float), (sources, targets)), shape=(size, size)),
            starts=starts,
            ends=ends,
            visits=visits,
        )
