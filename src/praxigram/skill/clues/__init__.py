"""Which features show skill, and which show that a step is hard."""

from praxigram.skill.clues.find import Clues, find_clues, leading
from praxigram.skill.groups import CHANCE

__all__ = ["CHANCE", "Clues", "find_clues", "leading"]
