"""Finding the hands and their fingertips in the frames of a recording."""

from praxigram.capture.hand.anatomy import Hand

__all__ = ["Hand"]
