from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import islice
from threading import Barrier

import cv2
import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from praxigram.capture.frames import Camera, Frame
from praxigram.capture.hand.fingertips import measure_hands
from praxigram.capture.hand.networks import Crop, Networks, Sighting, crop_around
from praxigram.capture.hand.paths import right_hands
from praxigram.capture.hand.tracking import HandTracker
from praxigram.capture.hand.weights import load_weights
from praxigram.capture.sources import find_recordings

CAMERA = Camera(640, 360, 600, 600, 320, 180)


@pytest.fixture(scope="module")
def networks():
    return Networks(load_weights(), threads=2)


@pytest.fixture(scope="module")
def clip(data):
    def images(name, start, stop):
        recording = find_recordings(data / f"video/hands_at_table/{name}.mp4")[0]
        return [frame.colour for frame in islice(recording.frames(), start, stop)]

    return images


@pytest.fixture(scope="module")
def mediapipe(data):
    """The landmarks that MediaPipe's own pipeline gives for a frame's first hand."""
    table = pl.read_csv(data / "video/hands_at_table/mediapipe_landmarks.csv.gz")
    return lambda name, frame: table.filter(clip=name, frame=frame, hand=0)["x", "y"].to_numpy()


def follow(networks, images, pool=None):
    frames = (Frame(n, n / 15, image, None) for n, image in enumerate(images))
    return [measure_hands(moment) for moment in HandTracker(networks, CAMERA, pool).follow(frames)]


class Blinded:
    """The networks, which see nothing in some of the images."""

    def __init__(self, networks, images):
        self._networks, self._hidden = networks, images

    def _sees(self, image):
        return not any(
            np.array_equal(image[::20, ::20, 1], each[::20, ::20, 1]) for each in self._hidden
        )

    def palms(self, image, *more):
        return self._networks.palms(image, *more) if self._sees(image) else []

    def landmarks(self, image, crop):
        found = self._networks.landmarks(image, crop)
        return found if self._sees(image) else replace(found, presence=0.0)


@pytest.mark.parametrize(("name", "frame"), [("blocks", 12), ("coffee", 0)])
def test_detection_and_the_next_crop_agree_with_mediapipe(networks, clip, mediapipe, name, frame):
    first, second = clip(name, frame, frame + 2)
    (_, crop), *_ = networks.palms(first, Crop(np.array([320, 180]), 640), 0.3)
    assert np.abs(networks.landmarks(first, crop).landmarks - mediapipe(name, frame)).max() < 2
    following = networks.landmarks(second, crop_around(mediapipe(name, frame)))
    assert np.abs(following.landmarks - mediapipe(name, frame + 1)).max() < 0.5


def test_a_hand_is_carried_both_ways_through_frames_that_the_networks_miss(networks, clip):
    images = clip("coffee", 0, 14)
    blind = [0, 1, 8, 9]
    plain, carried = (
        follow(networks, images),
        follow(Blinded(networks, [images[n] for n in blind]), images),
    )
    assert [[hand.seen for hand in hands] for hands in carried] == [
        [n not in blind] * 2 for n in range(14)
    ]
    for ours, theirs in zip(carried, plain, strict=True):
        places = [
            sorted(hand.landmarks.mean(axis=0).tolist() for hand in each) for each in (ours, theirs)
        ]
        assert np.abs(np.subtract(*places)).max() < 15


def test_colour_alone_starts_no_hand(networks, clip):
    images = clip("blocks", 20, 28)
    assert follow(Blinded(networks, images), images) == [[]] * 8


def test_a_hand_that_is_gone_is_not_carried_on(networks, clip):
    images = clip("blocks", 22, 28)
    bare = np.tile(images[0][240:, :160], (3, 4, 1))
    assert [bool(hands) for hands in follow(networks, [*images, bare, bare])] == [True] * 6 + [
        False
    ] * 2


def test_what_has_the_hands_colour_and_lies_still_is_not_carried_for_long(networks, clip):
    images = clip("blocks", 38, 45)
    frozen = [images[-1] // 2 * 2] * 12
    hands = follow(Blinded(networks, frozen[:1]), images + frozen)
    assert [bool(each) for each in hands] == [True] * 10 + [False] * 9


@pytest.mark.parametrize("scale", [0.1, 0.25])
def test_a_tiny_hand_of_another_colour_is_a_mistake(networks, clip, mediapipe, scale):
    ghost = (mediapipe("blocks", 26) - mediapipe("blocks", 26)[9]) * scale + (80, 300)

    class Haunted:
        """The networks, which are also sure of a hand on the bare mat."""

        def palms(self, image, *more):
            return [*networks.palms(image, *more), (0.9, crop_around(ghost))]

        def landmarks(self, image, crop):
            if np.hypot(*(crop.centre - ghost[9])) < 40:
                return Sighting(ghost, 0.99, 1.0)
            return networks.landmarks(image, crop)

    images = clip("blocks", 38, 46)
    assert [len(hands) for hands in follow(Haunted(), images)] == [1] * 8


def test_a_blue_hand_is_found(networks, clip, mediapipe):
    hands = follow(networks, [image[..., ::-1].copy() for image in clip("coffee", 40, 52)])
    wanted = mediapipe("coffee", 51).mean(axis=0)
    assert min(np.hypot(*(hand.landmarks.mean(axis=0) - wanted)) for hand in hands[-1]) < 10


def test_two_hands_go_through_the_networks_at_once_with_the_same_result(networks, clip):
    images, meeting = clip("coffee", 0, 10), Barrier(2, timeout=60)

    class Meeting:
        """The networks, in which neither hand of the last frame can finish alone."""

        palms = networks.palms

        def landmarks(self, image, crop):
            if np.array_equal(image, images[-1]):
                meeting.wait()
            return networks.landmarks(image, crop)

    with ThreadPoolExecutor(2) as pool:
        found = follow(Meeting(), images, pool), follow(networks, images)
    np.testing.assert_equal(*([[hand.landmarks for hand in hands] for hands in f] for f in found))


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_hand_is_followed_by_a_camera_that_is_turned_and_sways(
    networks, clip, mediapipe, degrees
):
    views = []
    for n in range(10):
        view = cv2.getRotationMatrix2D((480, 200), degrees + 12 * np.sin(n / 2), 1.3)
        view[:, 2] += (-160 + 60 * np.sin(n / 2), 30 * np.cos(n / 2))
        views.append(view)
    images = clip("coffee", 50, 60)
    turned = [cv2.warpAffine(i, view, (640, 360)) for i, view in zip(images, views, strict=True)]
    for n, (hands, view) in enumerate(zip(follow(networks, turned), views, strict=True)):
        wanted = view @ (*mediapipe("coffee", 50 + n).mean(axis=0), 1)
        assert min(np.hypot(*(hand.landmarks.mean(axis=0) - wanted)) for hand in hands) < 20


@given(st.integers(0, 1000))
def test_sides_outlast_wrong_frames_and_follow_a_swap_of_tracks(seed):
    rng = np.random.default_rng(seed)
    frames = np.repeat(np.arange(200), 2)
    tracks = rng.permuted(np.tile([4, 9], (200, 1)), axis=1).ravel()
    truth = (tracks == 4) == (frames < 100)
    evidence = np.where(truth == (rng.random(400) < 0.8), 1, -1) / 30
    found = right_hands(frames, tracks, evidence)
    assert (found[::2] != found[1::2]).all()
    assert (found == truth)[np.abs(frames - 100) > 12].all()
