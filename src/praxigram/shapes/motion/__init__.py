"""A simulator of a driven group, learned from its tracks and tested on held-out ones."""

from praxigram.shapes.motion.dynamics import Dynamics, State
from praxigram.shapes.motion.validation import Motion, learn_motion

__all__ = ["Dynamics", "Motion", "State", "learn_motion"]
