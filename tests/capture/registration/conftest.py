import cv2
import numpy as np
import pytest

from praxigram.capture.frames import Frame


@pytest.fixture(scope="session")
def texture():
    """Make a colour surface of random blobs at two scales."""

    def make(seed, size=(640, 480)):
        rng = np.random.default_rng(seed)
        layers = [
            cv2.resize(
                rng.uniform(0, 127, (size[1] // grain, size[0] // grain, 3)),
                size,
                interpolation=cv2.INTER_CUBIC,
            )
            for grain in (6, 20)
        ]
        return sum(layers).clip(0, 255).astype(np.uint8)

    return make


@pytest.fixture(scope="session")
def corner_error():
    """Measure the mean distance between where two homographies put an image's corners."""

    def measure(found, truth, size=(320, 240)):
        corners = np.array([[[0, 0], [1, 0], [1, 1], [0, 1]]], float) * size
        ours, true = (cv2.perspectiveTransform(corners, h) for h in (found, truth))
        return np.linalg.norm(ours - true, axis=2).mean()

    return measure


@pytest.fixture
def fixed_camera_clip(data):
    """Read every third frame of a real clip: a person moves a tin before a plain wall."""
    video = cv2.VideoCapture(str(data / "video/hand_clip/pick_and_place.mp4"))
    frames = []
    for index in range(149):
        _, colour = video.read()
        if index % 3 == 0:
            frames.append(Frame(index, index / 30, colour, None))
    video.release()
    return frames
