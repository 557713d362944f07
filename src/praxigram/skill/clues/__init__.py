"""Which features show skill, and which show that a step is hard."""

from praxigram.skill.clues.find import find_clues
from praxigram.skill.clues.result import Clues

__all__ = ["Clues", "find_clues"]
