"""The hidden Markov model of a task: its states, and the ways through them."""

from praxigram.tasks.states.learning import learn_states
from praxigram.tasks.states.model import Markov, State, States, Tracker, align, log_likelihood
from praxigram.tasks.states.tables import state_table, transition_table, variant_table

__all__ = [
    "Markov",
    "State",
    "States",
    "Tracker",
    "align",
    "learn_states",
    "log_likelihood",
    "state_table",
    "transition_table",
    "variant_table",
]
