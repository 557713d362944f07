"""Finding the hand and its fingertip in a frame."""

from praxigram.capture.hand.finder import Hand, HandFinder

__all__ = ["Hand", "HandFinder"]
