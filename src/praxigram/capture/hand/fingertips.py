"""From landmarks to fingertips: which of them show, how high they are, and whether they slip."""

import cv2
import numpy as np

from praxigram.capture.frames import Camera, Image
from praxigram.capture.hand.anatomy import (
    FINGER_RADIUS,
    INDEX,
    JOINTS,
    Hand,
    along,
    pixels_per_metre,
    sample,
    silhouette,
)
from praxigram.capture.hand.depth import HeightMap, locate_tip
from praxigram.capture.hand.segmentation import Mask, Plane, dilate, erode, pixels
from praxigram.capture.hand.tracking import Moment, Tracked
from praxigram.capture.registration.geometry import Homography, project, scaling, translation
from praxigram.numerics.arrays import Floats

# Metres a frame beyond which a fingertip is plainly moving, even if its landmark jitters.
_MOVING = 0.01
_PATCH = 25
"""Pixels across the patch of a fingertip that is aligned, which shows four finger radii."""
_ITERATIONS = 4
_FEATURELESS = 0.5
"""Squared grey levels a pixel. A patch with less slope in any direction cannot show a slip."""


def measure_hands(moment: Moment) -> list[Hand]:
    """The tracked hands of a frame, with their fingertips."""
    if not moment.hands:
        return []
    lens, shape = moment.lens, moment.colour.shape
    height_map = moment.height_map
    flesh = moment.skin > 0.5
    if height_map:
        flesh = dilate(erode(flesh & height_map.could_be_fingers() | height_map.clear(), 1), 1)
    hands = []
    for hand in moment.hands:
        tip = _leading_tip(hand, moment)
        pads, heights = hand.landmarks[JOINTS[:, -1]], np.full(len(JOINTS), np.nan)
        pads[~_shows(pads, moment)] = np.nan
        for finger in range(len(JOINTS)) if height_map else ():
            if height_map and (found := _in_depth(hand.landmarks, finger, flesh, height_map, lens)):
                pads[finger], heights[finger] = found
                tip = pads[finger] if finger == INDEX else tip
        hands.append(
            Hand(
                track=hand.track,
                mask=silhouette(hand.landmarks, shape, radius=2 * FINGER_RADIUS, arm=True),
                landmarks=moment.enlarged(hand.landmarks),
                tip=moment.enlarged(tip),
                pads=moment.enlarged(pads),
                heights=heights,
                scale=pixels_per_metre(hand.landmarks) * moment.step,
                right=hand.right,
                seen=moment.saw(hand),
            )
        )
    return hands


def _shows(points: Floats, moment: Moment) -> np.ndarray:
    # A fingertip is narrow, so its colour is mixed with what lies behind it.
    return sample(moment.skin, points) > 0.3


def _leading_tip(hand: Tracked, moment: Moment) -> Floats:
    """The networks also guess at fingers behind a cup or beyond the frame, so go by what shows."""
    # The last landmark is on the outline, and the finger's pad lies just short of it.
    index = along(hand.landmarks[JOINTS[INDEX, ::-1]], 4)[1:]
    others = np.vstack([along(hand.landmarks[[0, *joints]], 3) for joints in JOINTS])
    points = np.vstack([index, others[np.argsort(np.linalg.norm(others - index[0], axis=1))]])
    shown = points[sample(moment.skin, points) > 0.5]
    if not len(shown) and moment.saw(hand):
        # Before a surface of its own colour, the networks' word has to do.
        shown = points[np.isfinite(sample(moment.skin, points, np.nan))]
    return shown[0] if len(shown) else np.full(2, np.nan)


def _in_depth(
    landmarks: Floats, finger: int, flesh: Mask, height_map: HeightMap, lens: Camera
) -> tuple[Floats, float] | None:
    """Follow a finger to its true end, which a landmark misses by enough to land beside it."""
    radius = FINGER_RADIUS * pixels_per_metre(landmarks)
    root, tip = landmarks[JOINTS[finger, [1, 3]]]
    heading = (tip - root) / max(float(np.linalg.norm(tip - root)), 1e-6)
    lane = np.zeros(flesh.shape, np.uint8)
    start, stop = (
        point.round().astype(int).tolist() for point in (root, tip + 2 * radius * heading)
    )
    cv2.line(lane, start, stop, (1,), max(2, round(3 * radius)))
    _, parts = cv2.connectedComponents(lane & flesh)
    labels = sample(parts, along(np.array([root, tip]), 6)).astype(np.intp)
    if not labels.any():
        return None
    points = pixels(parts == labels[labels > 0][0])
    reach = (points - tip) @ heading
    end = points[reach > reach.max() - 1].mean(axis=0)
    # A finger that goes on past its lane, or out of the frame, shows no end to measure.
    if sample(flesh, end[None] + 2 * heading, outside=1)[0]:
        return None
    pad, height = locate_tip(flesh, end, height_map, lens)
    return pad.astype(np.float64), height


def slips(before: Image, now: Image, motion: Homography, last: Hand, hand: Hand) -> Floats:
    """How far each fingertip moved over the surface between two grey frames, as (5, 2) metres.

    Landmarks jitter by more than a hovering finger trembles, so the finger's own pixels are
    aligned. `motion` is that of the surface, from `before` to `now`. The answer is NaN for a finger
    that plainly moves, has a height, or trails the index finger and so is still whenever that is.
    """
    moved = np.full(hand.pads.shape, np.nan)
    back, pixel = np.linalg.inv(motion), 4 * FINGER_RADIUS * hand.scale / _PATCH
    rough = np.linalg.norm(hand.pads - project(motion, last.pads), axis=1) / hand.scale
    reach = np.linalg.norm(hand.landmarks[JOINTS[:, -1]] - hand.landmarks[0], axis=1)
    wanted = (rough < _MOVING) & np.isnan(hand.heights) & ~(reach < reach[INDEX])
    for finger in np.flatnonzero(wanted):
        corner = hand.pads[finger] - pixel * (_PATCH // 2)
        to_frame = translation(*corner) @ np.diag([pixel, pixel, 1])
        root = np.nan_to_num((hand.landmarks[JOINTS[finger, 1]] - corner) / pixel, nan=_PATCH // 2)
        inside = np.zeros((_PATCH, _PATCH), np.uint8)
        cv2.line(inside, (_PATCH // 2,) * 2, root.round().astype(int).tolist(), (1,), _PATCH // 2)
        old, new = _patch(before, back @ to_frame), _patch(now, to_frame)
        moved[finger] = _shift(old, new, inside > 0) * pixel / hand.scale
    return moved


def _shift(old: Plane, new: Plane, inside: Mask) -> Floats:
    """The translation of the marked pixels, by Lucas and Kanade's method with a change of light."""
    shift, flags = np.zeros(2), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    down, across = np.gradient(old, axis=0), np.gradient(old, axis=1)
    terms = np.column_stack([across[inside], down[inside], np.ones(inside.sum())])
    if np.linalg.eigvalsh(np.cov(terms[:, :2].T))[0] < _FEATURELESS:
        return np.full(2, np.nan)
    solver = np.linalg.pinv(terms)[:2]
    for _ in range(_ITERATIONS):
        undo = np.column_stack([np.eye(2), shift])
        undone = cv2.warpAffine(new, undo, new.shape, flags=flags, borderMode=cv2.BORDER_REPLICATE)
        shift += solver @ (old - undone)[inside]
    return shift


def _patch(grey: Image, to_frame: Homography) -> Plane:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    # Drawn large and then averaged, since a near finger covers many more pixels than the patch.
    fine, size = to_frame @ scaling(1 / 4, 1 / 4), (4 * _PATCH,) * 2
    large = cv2.warpPerspective(grey, fine, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    small = cv2.resize(large.astype(np.float32), (_PATCH, _PATCH), interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.GaussianBlur(small, (0, 0), 0.8), np.float32)
