"""From the tracks of individuals to the outline and motion of their group."""

from praxigram.shapes.tracking.frames import group_frames

__all__ = ["group_frames"]
