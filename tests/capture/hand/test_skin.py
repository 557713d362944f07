from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest

from praxigram.capture.frames import Camera, Frame
from praxigram.capture.hand.anatomy import INDEX
from praxigram.capture.hand.skin import SkinFinder
from praxigram.capture.pipeline.touching import on_map
from praxigram.capture.touches import FingerPath, find_stays
from praxigram.simulation.video import Scene

CAMERA = Camera(320, 240, 300.8, 300.8, 159.5, 119.5)
SKIN = (100, 140, 190)


@cache
def rendered(skin):
    scene = Scene([5, 0], seed=70 + skin, skin=skin, size=(320, 240), fps=8)
    return scene.truth, [Frame(index, *parts) for index, parts in enumerate(scene.frames())]


def follow(frames, camera=CAMERA, lesson=24):
    finder = SkinFinder(camera)
    finder.learn(frames[:lesson])
    return [finder.find(frame) for frame in frames]


def tips(hands):
    return np.array([hand.tip if hand else (np.nan, np.nan) for hand in hands])


def assert_touches_match(truth, hands):
    places = on_map(tips(hands), truth.homographies)
    heights = np.array([hand.heights[INDEX] if hand else np.nan for hand in hands])
    times = truth.frames["time"].to_numpy()
    path = FingerPath(times, places, heights, np.zeros_like(places), np.ones(len(hands), bool))
    found = find_stays(path, scale=1600, measured=np.isfinite(heights))
    assert len(found) == len(truth.touches)
    assert not found["inferred"].any()
    for columns, tolerance in ((["x", "y"], 8), (["start", "end"], 0.2)):
        assert (
            np.abs(found[columns].to_numpy() - truth.touches[columns].to_numpy()).max() < tolerance
        )


@pytest.mark.parametrize("skin", [0, 2, 4])
def test_touches_are_found_and_hovering_is_not(skin):
    truth, frames = rendered(skin)
    assert_touches_match(truth, follow(frames))


def test_the_hand_is_kept_when_the_light_turns_dim_and_orange():
    truth, frames = rendered(4)
    switch = truth.touches["start"][0]
    frames = [
        replace(frame, colour=(frame.colour * [0.35, 0.45, 0.6]).astype(np.uint8))
        if frame.time > switch
        else frame
        for frame in frames
    ]
    assert_touches_match(truth, follow(frames, lesson=int(8 * switch)))


@pytest.mark.parametrize("skin", [0, 4])
def test_without_depth_the_fingertip_is_followed_and_has_no_height(skin):
    truth, frames = rendered(skin)
    hands = follow([replace(frame, depth=None) for frame in frames])
    miss = np.hypot(*(tips(hands) - truth.frames["tip_x", "tip_y"].to_numpy()).T)
    assert np.mean(miss[truth.frames["tip_x"].is_finite().to_numpy()] < 6) > 0.85
    assert all(np.isnan(hand.heights).all() for hand in hands if hand)


def drawn(index, x, *, gap=0.0, colour=SKIN):
    """Draw a finger that ends at (x, 100), `gap` above a skin-coloured button at (200, 100)."""
    image = np.full((240, 320, 3), 150, np.uint8)
    height = np.zeros((240, 320), np.float32)
    cv2.circle(image, (200, 100), 14, SKIN, -1)
    cv2.circle(height, (200, 100), 14, 0.007, -1)
    # A tall, skin-coloured part of the machine reaches in from the edge, like an arm.
    image[:70, 20:60], height[:70, 20:60] = SKIN, 0.05
    if x is not None:
        for y in range(96, 240):
            half = 4 if y < 140 else 22
            image[y, x - half : x + half + 1] = colour
            height[y, x - half : x + half + 1] = 0.019 + gap + 0.0005 * max(y - 104, 0)
    return Frame(index, index / 5, image, 0.5 - height)


@pytest.mark.parametrize("colour", [SKIN, (200, 120, 40)], ids=["bare", "blue glove"])
@pytest.mark.parametrize("gap", [0.0, 0.02])
def test_a_hand_that_comes_late_is_measured_against_the_button_under_it(gap, colour):
    path = [None] * 4 + [100, 125, 150, 175, 200, 200]
    hands = follow([drawn(n, x, gap=gap, colour=colour) for n, x in enumerate(path)], lesson=4)
    assert hands[:4] == [None] * 4
    assert hands[-1].tip == pytest.approx((200, 100), abs=3)
    assert hands[-1].heights[INDEX] == pytest.approx(gap, abs=0.003)


def test_a_tall_skin_coloured_part_is_no_hand_once_the_hand_has_left():
    path = [100, 125, 150, 175, 200, None, None, None]
    hands = follow([drawn(index, x) for index, x in enumerate(path)], lesson=5)
    assert [hand is not None for hand in hands] == [x is not None for x in path]


@pytest.mark.parametrize("depth", [None, 0.0, 0.5])
@pytest.mark.parametrize("size", [(33, 47), (481, 853)])
def test_blank_frames_have_no_hand(size, depth):
    image = np.zeros((*size, 3), np.uint8)
    depths = None if depth is None else np.full(size, depth, np.float32)
    frames = [Frame(index, index / 5, image, depths) for index in range(3)]
    assert follow(frames, Camera(*size[::-1], 500, 500, 20, 20)) == [None] * 3


@pytest.mark.parametrize("scene", ["bare arm", "red tool", "sleeve from above"])
def test_neither_a_red_tool_nor_an_elbow_is_the_fingertip(scene):
    blots = np.random.default_rng(0).integers(70, 190, (24, 32, 1)) * np.array([1.15, 1, 0.9])
    backdrop = cv2.resize(blots.astype(np.uint8), (320, 240), interpolation=cv2.INTER_NEAREST)
    frames, truth = [], []
    for n in range(30):
        x, y = round(200 + 50 * np.sin(n / 4)), round(150 + 15 * np.cos(n / 4))
        image = backdrop.copy()
        if scene == "sleeve from above":
            cv2.line(image, (160, -20), (160, 50), (20, 20, 20), 44)
            cv2.line(image, (160, 60), (x, y - 40), SKIN, 28)
            cv2.line(image, (x, y - 40), (x, y), SKIN, 9)
        else:
            if scene == "red tool":
                cv2.line(image, (x, y + 20), (x - 70, y - 50), (40, 40, 205), 11, cv2.LINE_AA)
            cv2.line(image, (x + 8, y + 40), (x + 25, 260), SKIN, 34)
            cv2.line(image, (x + 5, y + 30), (x, y), SKIN, 9)
        frames.append(Frame(n, n / 15, image, None))
        truth.append((x, y))
    assert np.hypot(*(tips(follow(frames, lesson=30)) - truth).T).max() < 12


def test_the_hand_is_followed_in_real_colour_video(data):
    video = cv2.VideoCapture(str(data / "video/hand_clip/pick_and_place.mp4"))
    images = (video.read()[1] for _ in range(149))
    frames = [Frame(n, n / 30, image, None) for n, image in enumerate(images) if n % 2 == 0]
    hands = follow(frames, Camera(852, 480, 700, 700, 426, 240), lesson=45)
    video.release()
    assert np.mean([hand is not None for hand in hands]) > 0.95
    assert max(hand.mask.mean() for hand in hands if hand) < 0.04
    # Model-labelled: the ends of the open fingers in frames 2 and 38, and the back of the hand
    # in frames 80 and 128, where it grips a tin and no finger points.
    assert np.hypot(*(tips(hands)[[1, 19]] - [(50, 235), (155, 275)]).T).max() < 25
    assert hands[40].mask[190 // 3, 210 // 3]
    assert hands[64].mask[370 // 3, 500 // 3]
