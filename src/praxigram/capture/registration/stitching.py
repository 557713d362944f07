"""Building the map of a surface from a recording of it."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from praxigram.capture.frames import Depth, Frame, Image
from praxigram.capture.registration.geometry import (
    Homography,
    inverse,
    outline,
    project,
)
from praxigram.capture.registration.images import shrink, to_grey
from praxigram.capture.registration.mosaic import blend, clear_of_hand
from praxigram.capture.registration.stillness import is_still
from praxigram.capture.registration.views import View, in_original_pixels, match, refine
from praxigram.errors import InputError

_MAX_KEYS = 24
_KEY_SIDE = 960
_MATCH_SIDE = 426
_CORNERS = 200
_DEPTH_STRIDE = 4


@dataclass(frozen=True)
class _Key:
    sharpness: float
    colour: Image
    depth: Depth | None


def stitch_map(frames: Iterable[Frame]) -> Image:
    """Build a map of the surface that a recording shows, without the hand that moves over it.

    Up to 24 sharp frames, evenly spread over the recording, are registered to the most central
    of them, and each pixel of the map is their median. Frames of anything else are left out.

    Parameters
    ----------
    frames
        Read once, in order. Only the key frames are held in memory.

    Returns
    -------
    numpy.ndarray
        (height, width, 3) in blue, green and red. It is at the scale of the frames, or of frames
        shrunk to 960 pixels, and at most three frames wide and three high.

    Raises
    ------
    InputError
        If there are no frames.
    """
    keys = _pick_keys(frames)
    if not keys:
        raise InputError(
            "There are no frames to stitch a map from. Check that the recording plays, or give a "
            "photograph of the surface as the map."
        )
    colours = [key.colour for key in keys]
    clear = [clear_of_hand(key.depth, key.colour.shape) for key in keys]
    views = [View(to_grey(colour), longest=_MATCH_SIDE) for colour in colours]
    placed = _centred(views, _largest_group(views))
    return blend([colours[i] for i in placed], [clear[i] for i in placed], list(placed.values()))


def _pick_keys(frames: Iterable[Frame]) -> list[_Key]:
    """Keep the sharpest frame of each stretch, doubling the stretches when there are too many."""
    keys: list[_Key] = []
    stretch = 1
    for count, frame in enumerate(frames):
        if count // stretch == _MAX_KEYS:
            pairs = zip(keys[::2], keys[1::2], strict=True)
            keys = [max(pair, key=lambda key: key.sharpness) for pair in pairs]
            stretch *= 2
        sharpness = _sharpness(frame.colour)
        if count // stretch == len(keys):
            keys.append(_key(frame, sharpness))
        elif sharpness > keys[-1].sharpness:
            keys[-1] = _key(frame, sharpness)
    return keys


def _key(frame: Frame, sharpness: float) -> _Key:
    """Keep no more of a frame than the map needs, however large the video is."""
    depth = None if frame.depth is None else frame.depth[::_DEPTH_STRIDE, ::_DEPTH_STRIDE].copy()
    return _Key(sharpness, shrink(frame.colour, _KEY_SIDE)[0], depth)


def _sharpness(colour: Image) -> float:
    """Return the energy of fine detail, at half size so that sensor noise counts for little."""
    grey = to_grey(colour)
    small, _ = shrink(grey, max(max(grey.shape) // 2, 1))
    return float(cv2.norm(cv2.Laplacian(small, cv2.CV_16S)))


def _largest_group(views: list[View]) -> dict[int, Homography]:
    """Place the largest set of views that overlap, in the pixels of one of them."""
    left = sorted(range(len(views)), key=lambda i: abs(i - len(views) // 2))
    groups = []
    while left:
        group = {left[0]: np.eye(3)}
        queue = [left.pop(0)]
        while queue:
            known = queue.pop(0)
            for other in tuple(left):
                found = _align(views[other], views[known])
                if found is not None:
                    group[other] = group[known] @ found
                    left.remove(other)
                    queue.append(other)
        groups.append(group)
    # Among lone views, as when the recording starts in the dark, take the one with most to see.
    return max(groups, key=lambda group: (len(group), views[min(group)].grey.std()))


def _align(view: View, other: View, guess: Homography | None = None) -> Homography | None:
    if is_still(other.even, view.even):
        return np.eye(3)
    if guess is None:
        guess = match(view, other)
    return None if guess is None else refine(view, other, guess, corners=_CORNERS)


def _centred(views: list[View], group: dict[int, Homography]) -> dict[int, Homography]:
    """Place the key frames on the most central one, which comes first: it distorts them least."""
    centres = np.array(
        [project(to, outline(views[i].grey.shape).mean(axis=0)[None])[0] for i, to in group.items()]
    )
    offsets = np.linalg.norm(centres - np.median(centres, axis=0), axis=1)
    middle = list(group)[int(offsets.argmin())]
    placed = {middle: np.eye(3)}
    for index in sorted(group.keys() - {middle}):
        chained = inverse(group[middle]) @ group[index]
        direct = _align(views[index], views[middle], chained)
        best = chained if direct is None else direct
        placed[index] = in_original_pixels(best, views[index], views[middle])
    return placed
