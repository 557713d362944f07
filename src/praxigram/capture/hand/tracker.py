"""Telling the hand from other patches of its colour, where there is no depth."""

import numpy as np

from praxigram.capture.hand.motion import Change
from praxigram.capture.hand.regions import Mask, Plane, entry, grown, pixels, regions, shrunk

SMALLEST_HAND = 0.001
"""As a share of the image."""
_MEMORY = 0.97


class Tracker:
    """Follows the patch of skin that moves, and learns which way its arm lies."""

    def __init__(self) -> None:
        # Fading sums over the moments at which a patch moved.
        self._sightings = self._at_edge = self._area = 0.0
        self._sleeve = np.zeros(2)

    def observe(self, skin: Mask, change: Change) -> None:
        """Learn from the patch that moves: its size, and where it meets a sleeve or the edge."""
        hand = _most_covered(_patches(skin), change.solid)
        if hand is None:
            return
        self._sightings = _MEMORY * self._sightings + 1
        self._at_edge = _MEMORY * self._at_edge + (entry(hand) is not None)
        self._area = _MEMORY * self._area + float(hand.sum())
        # What moves well away from the hand is its arm, or the arm's shadow.
        sleeve = pixels(change.anything & ~grown(hand, len(hand) // 8))
        self._sleeve = _MEMORY * self._sleeve + (sleeve - pixels(hand).mean(axis=0)).sum(axis=0)

    def choose(self, skin: Mask, moving: Mask | None, last: Mask | None) -> Mask | None:
        """Take the patch that moves, or else the one that lies where the hand just was."""
        patches = self._candidates(skin)
        hand = None if moving is None else _most_covered(patches, moving)
        if hand is None and last is not None:
            return _most_covered(patches, grown(last, 3))
        return hand

    def first_guess(self, skin: Mask) -> Mask | None:
        """Take the largest patch if it has the hand's size, for a start at which nothing moves."""
        patches = self._candidates(skin)
        if patches and patches[0].sum() * self._sightings > 0.5 * self._area:
            return patches[0]
        return None

    def arm_origin(self, hand: Mask) -> Plane:
        """Give where the arm enters the image or, for a sleeved arm, a point far along it."""
        origin = entry(hand)
        if origin is not None and self._at_edge >= 0.5 * self._sightings:
            return origin
        # Seen from the head, one's own arm comes from below.
        way = self._sleeve if self._sleeve.any() else np.array([0, 1])
        return np.asarray(pixels(hand).mean(axis=0) + len(hand) * way / np.hypot(*way), np.float32)

    def _candidates(self, skin: Mask) -> list[Mask]:
        bare_arm = self._at_edge > max(0.8 * self._sightings, 2)
        return [patch for patch in _patches(skin) if not bare_arm or entry(patch) is not None]


def _patches(skin: Mask) -> list[Mask]:
    return list(regions(shrunk(grown(skin, 1), 1), smallest=SMALLEST_HAND))


def _most_covered(patches: list[Mask], clue: Mask) -> Mask | None:
    best = max(patches, key=lambda patch: np.count_nonzero(patch & clue), default=None)
    return best if best is not None and np.mean(clue[best]) > 0.03 else None
