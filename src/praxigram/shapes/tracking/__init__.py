"""From the tracks of individuals to the outline and motion of their group."""

from praxigram.shapes.tracking.group import group_frames

__all__ = ["group_frames"]
