"""The features of operational units, from step times, gaze, hand and head."""

from praxigram.skill.features.tables import measure

__all__ = ["measure"]
