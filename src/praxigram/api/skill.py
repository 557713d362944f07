"""Skill, as the top level offers it."""

from praxigram import skill
from praxigram.api.wrapping import public

assess_skill = public(skill.assess_skill, "steps")
