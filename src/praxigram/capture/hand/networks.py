"""MediaPipe's palm detector and hand landmark network (Zhang et al., arXiv:2006.10214).

The anchors, the decoding and the crops are those of the graph `hand_landmark_tracking_cpu` in
mediapipe 0.10.21. Positions are pixels of the image, whose origin is the first pixel's centre.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from queue import SimpleQueue

import cv2
import numpy as np
from ai_edge_litert.interpreter import Interpreter
from scipy.special import expit

from praxigram.capture.frames import Image
from praxigram.capture.hand.weights import Weights
from praxigram.numerics.arrays import Floats

_PALM_SIDE, _LANDMARK_SIDE = 192, 224
_SUPPRESSION_IOU = 0.3
# The landmarks that fix the next crop: all but the outer joints, which swing widely.
_STEADY = [0, 1, 2, 3, 5, 6, 9, 10, 13, 14, 17, 18]
_STDERR = threading.Lock()


@dataclass(frozen=True)
class Crop:
    """A square of the image, turned clockwise by `angle` radians."""

    centre: Floats
    side: float
    angle: float = 0.0

    def scaled(self, factor: float) -> "Crop":
        """The same crop of the image at another size."""
        return Crop(self.centre * factor, self.side * factor, self.angle)

    def to_image(self, side: int) -> Floats:
        """The (2, 3) affine map to the image from the crop, drawn `side` pixels wide."""
        turn = _rotation(self.angle) * self.side / side
        return np.column_stack([turn, self.centre - turn @ (side / 2, side / 2)])


@dataclass(frozen=True)
class Sighting:
    """What the landmark network makes of one crop.

    Attributes
    ----------
    landmarks
        (21, 2): the wrist, and then four joints of each finger, outwards, from the thumb on.
    presence
        From 0 to 1: how sure it is that there is a hand.
    right
        From 0 to 1: how sure it is that this is a right hand, in an image that is not mirrored.
    """

    landmarks: Floats
    presence: float
    right: float


class Networks:
    """Both networks, with a copy for each of the `threads` that may use them at once."""

    def __init__(self, weights: Weights, threads: int = 1) -> None:
        self._palm, self._landmarks = (
            _copies(model, threads) for model in (weights.palm, weights.landmarks)
        )

    def palms(self, image: Image, window: Crop, least: float) -> list[tuple[float, Crop]]:
        """The score and the hand's crop for each palm in a window that scores over `least`."""
        to_image = window.to_image(_PALM_SIDE)
        offsets, logits = _run(self._palm, image, to_image, _PALM_SIDE, cv2.BORDER_CONSTANT)
        found = []
        for score, box in decode_palms(offsets.reshape(-1, 9, 2), logits, least):
            centre, wrist, knuckle = box[[0, 2, 4]] @ to_image[:, :2].T + to_image[:, 2]
            size = box[1] * window.side / _PALM_SIDE
            found.append((score, _widened(centre, size, _upright(wrist, knuckle), 2.6, 0.5)))
        return found

    def landmarks(self, image: Image, crop: Crop) -> Sighting:
        """Find the hand that fills a crop, fingers up."""
        to_image = crop.to_image(_LANDMARK_SIDE)
        outputs = _run(self._landmarks, image, to_image, _LANDMARK_SIDE, cv2.BORDER_REPLICATE)
        points = outputs[0].reshape(21, 3)[:, :2] @ to_image[:, :2].T + to_image[:, 2]
        # MediaPipe labels this output "Left", for the mirrored image of a selfie camera.
        return Sighting(points, float(outputs[1][0]), float(outputs[2][0]))


def decode_palms(offsets: Floats, logits: Floats, least: float) -> Iterator[tuple[float, Floats]]:
    """Yield each palm's score and (9, 2) centre, size and key points, best first.

    Overlapping detections are averaged by their scores: weighted non-maximum suppression.
    """
    scores = expit(logits)
    order = np.flatnonzero(scores > least)
    order = order[np.argsort(-scores[order], kind="stable")]
    boxes, scores = offsets[order] + _ANCHORS[order, None], scores[order]
    boxes[:, 1] = offsets[order, 1]
    while len(boxes):
        low, high = boxes[:, 0] - boxes[:, 1] / 2, boxes[:, 0] + boxes[:, 1] / 2
        shared = np.maximum(np.minimum(high, high[0]) - np.maximum(low, low[0]), 0).prod(axis=1)
        areas = boxes[:, 1].prod(axis=1)
        same = shared > _SUPPRESSION_IOU * (areas + areas[0] - shared)
        same[0] = True
        yield float(scores[0]), np.average(boxes[same], axis=0, weights=scores[same])
        boxes, scores = boxes[~same], scores[~same]


def crop_around(landmarks: Floats) -> Crop:
    """The crop in which to look for a hand that was last seen at these landmarks."""
    angle = _upright(landmarks[0], (landmarks[5] + 2 * landmarks[9] + landmarks[13]) / 4)
    turn = _rotation(angle)
    upright = landmarks[_STEADY] @ turn
    low, high = upright.min(axis=0), upright.max(axis=0)
    return _widened(turn @ (low + high) / 2, high - low, angle, 2.0, 0.1)


def _widened(centre: Floats, size: Floats, angle: float, scale: float, shift: float) -> Crop:
    """Shift a box towards the fingers by a share of its height, and enlarge it to a square."""
    towards = _rotation(angle) @ (0, -shift * size[1])
    return Crop(centre + towards, max(scale * float(size.max()), 1), angle)


def _upright(wrist: Floats, knuckle: Floats) -> float:
    x, y = knuckle - wrist
    return float(np.arctan2(x, -y))


def _rotation(angle: float) -> Floats:
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])


def _anchors(stride: int, per_cell: int) -> Floats:
    y, x = np.mgrid[stride / 2 : _PALM_SIDE : stride, stride / 2 : _PALM_SIDE : stride]
    return np.repeat(np.column_stack([x.ravel(), y.ravel()]), per_cell, axis=0)


_ANCHORS = np.vstack([_anchors(8, 2), _anchors(16, 6)])


def _copies(model: bytes, count: int) -> SimpleQueue[Interpreter]:
    idle: SimpleQueue[Interpreter] = SimpleQueue()
    with _quietly():
        for _ in range(count):
            network = Interpreter(model_content=model, num_threads=1)
            network.allocate_tensors()
            idle.put(network)
    return idle


def _run(
    idle: SimpleQueue[Interpreter], image: Image, to_image: Floats, side: int, border: int
) -> list[Floats]:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    crop = cv2.warpAffine(image, to_image, (side, side), flags=flags, borderMode=border)
    rgb = cv2.cvtColor(crop, cv2.COLOR_BGR2RGB) * np.float32(1 / 255)
    network = idle.get()
    try:
        network.set_tensor(network.get_input_details()[0]["index"], rgb[None])
        network.invoke()
        outputs = (network.get_tensor(output["index"]) for output in network.get_output_details())
        return [output.ravel().astype(np.float64) for output in outputs]
    finally:
        idle.put(network)


@contextmanager
def _quietly() -> Iterator[None]:
    """LiteRT announces its start on the process's standard error, and has no setting for that."""
    with _STDERR, open(os.devnull, "w") as nowhere:  # noqa: PTH123
        kept = os.dup(2)
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(kept, 2)
            os.close(kept)
