"""Skill from gaze, hands and head, after Chen, Nakamura and Kondo."""
