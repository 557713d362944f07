import cv2
import numpy as np
import pytest

from praxigram.capture.frames import Camera, Frame
from praxigram.capture.registration import Locator, locator, stitch_map
from praxigram.simulation.video import Scene, panel_map

CAMERA = Camera(320, 240, 300.0, 250.0, 159.5, 119.5)


@pytest.fixture(scope="module")
def surface(texture):
    return texture(0)


def crop(surface, time, x, y):
    return Frame(0, time, surface[y : y + 240, x : x + 320].copy(), None)


def shifted(x, y):
    return np.array([[1.0, 0, x], [0, 1, y], [0, 0, 1]])


@pytest.mark.parametrize(("x", "y", "elapsed"), [(6, -3, 1 / 30), (6, -3, 0.2), (-90, 20, 0.1)])
def test_head_velocity_is_the_arctangent_of_the_shift_over_the_true_time(surface, x, y, elapsed):
    head = Locator(None, CAMERA)
    assert np.isnan(head.locate(crop(surface, 0, 100, 100)).head_vx)
    pose = head.locate(crop(surface, elapsed, 100 + x, 100 + y))
    expected = np.degrees(np.arctan([x / 300, y / 250])) / elapsed
    assert pose.homography is None
    assert (pose.head_vx, pose.head_vy) == pytest.approx(expected, rel=0.01)


def test_a_masked_hand_that_fills_most_of_the_view_is_not_head_motion(surface, texture):
    head, mask = Locator(None, CAMERA), np.zeros((240, 320), bool)
    mask[:, :220] = True
    for step in range(2):
        frame = crop(surface, step / 10, 100 + 3 * step, 100)
        frame.colour[mask] = crop(texture(1), 0, 100 - 8 * step, 0).colour[mask]
        pose = head.locate(frame, mask)
    assert pose.head_vx == pytest.approx(10 * np.degrees(np.arctan(3 / 300)), rel=0.05)


def test_the_fixed_rim_of_a_lens_does_not_hide_head_motion(surface):
    head, rim = Locator(None, CAMERA), np.ones((240, 320), np.uint8)
    cv2.circle(rim, (160, 120), 120, 0, -1)
    for step in range(2):
        frame = crop(surface, step / 10, 100 + 3 * step, 100)
        frame.colour[rim > 0] = 0
        pose = head.locate(frame)
    assert pose.head_vx == pytest.approx(10 * np.degrees(np.arctan(3 / 300)), rel=0.1)


@pytest.mark.parametrize("scale", [0.5, 3])
def test_a_map_of_another_scale_is_followed(surface, corner_error, scale):
    resized = cv2.resize(surface, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    to_map = shifted((scale - 1) / 2, (scale - 1) / 2) @ np.diag([scale, scale, 1])
    head = Locator(resized, CAMERA)
    for step in range(12):
        pose = head.locate(crop(surface, step / 30, 20 * step, 100))
        assert corner_error(pose.homography, to_map @ shifted(20 * step, 100)) < scale


@pytest.mark.parametrize("time", [5.0, -1.0])
def test_after_a_jump_in_time_the_place_is_found_but_no_velocity_is_claimed(
    surface, corner_error, time
):
    head = Locator(surface, CAMERA)
    head.locate(crop(surface, 0, 0, 0))
    pose = head.locate(crop(surface, time, 10, 20))
    assert np.isnan([pose.head_vx, pose.head_vy]).all()
    assert corner_error(pose.homography, shifted(10, 20)) < 0.5


def test_looking_away_gives_no_guess_and_few_searches_until_the_map_is_back(
    surface, texture, corner_error, monkeypatch
):
    searches, match = [], locator.match
    monkeypatch.setattr(locator, "match", lambda *views: searches.append(1) or match(*views))
    head, room = Locator(surface, CAMERA), texture(1)
    assert head.locate(crop(surface, 0, 0, 0)).homography is not None
    away = [head.locate(crop(room, step / 20, 2 * step, 0)) for step in range(1, 60)]
    assert all(pose.homography is None for pose in away)
    assert all(pose.head_vx > 0 for pose in away[1:])
    assert len(searches) < 10
    back = [head.locate(crop(surface, step / 20, step, 50)) for step in range(60, 82)]
    assert corner_error(back[-1].homography, shifted(81, 50)) < 0.5


def test_a_camera_that_wanders_off_the_map_is_not_followed_for_ever(surface):
    head = Locator(surface[:240, :200], CAMERA)
    poses = [head.locate(crop(surface, step / 5, min(30 * step, 320), 0)) for step in range(16)]
    assert poses[0].homography is not None
    assert poses[-1].homography is None


def test_a_rendered_recording_matches_its_truth():
    scene = Scene([3], seed=11, size=(320, 240), fps=15, hovers=0)
    head = Locator(panel_map(), Camera(320, 240, *scene.camera))
    poses = [head.locate(Frame(0, time, colour, None)) for time, colour, _ in scene.frames()]
    hotspots = scene.truth.hotspots.select("x", "y").to_numpy()[None].astype(float)
    for pose, truth in zip(poses, scene.truth.homographies, strict=True):
        mapped = cv2.perspectiveTransform(hotspots, pose.homography @ np.linalg.inv(truth))
        assert np.linalg.norm(mapped - hotspots, axis=2).max() < 0.01 * panel_map().shape[1]
    for axis in ("head_vx", "head_vy"):
        ours = [getattr(pose, axis) for pose in poses[1:]]
        assert np.corrcoef(ours, scene.truth.frames[axis][1:])[0, 1] > 0.95


def test_a_real_fixed_camera_does_not_follow_the_operators_shirt(fixed_camera_clip, corner_error):
    head = Locator(stitch_map(fixed_camera_clip), Camera(852, 480, 700, 700, 426, 240))
    poses = [head.locate(frame) for frame in fixed_camera_clip]
    assert max(corner_error(pose.homography, np.eye(3), (852, 480)) for pose in poses) < 1
    assert {(pose.head_vx, pose.head_vy) for pose in poses[1:]} == {(0, 0)}
