"""Skill from gaze, hands and head, after Chen, Nakamura and Kondo."""

from praxigram.skill.assess import assess_skill
from praxigram.skill.result import SkillResult

__all__ = ["SkillResult", "assess_skill"]
