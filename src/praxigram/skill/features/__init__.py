"""The features of operational units and of whole runs, from step times, gaze, hands and head."""

from praxigram.skill.features.tables import measure

__all__ = ["measure"]
