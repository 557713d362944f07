"""Skill from gaze, hands and head, after Chen, Nakamura and Kondo."""

from praxigram.skill.assess import SkillResult, assess_skill
from praxigram.skill.features.recordings import SignalsResult, summarize_signals

__all__ = ["SignalsResult", "SkillResult", "assess_skill", "summarize_signals"]
