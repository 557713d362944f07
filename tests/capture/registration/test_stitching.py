import weakref

import cv2
import numpy as np
import pytest

from praxigram.capture.frames import Frame
from praxigram.capture.registration import stitch_map
from praxigram.errors import InputError

HAND = (255, 0, 255)


def difference(stitched, surface):
    """Return each pixel's error against the part of the surface that fits best."""
    scores = cv2.matchTemplate(surface, stitched, cv2.TM_SQDIFF)
    y, x = np.unravel_index(scores.argmin(), scores.shape)
    height, width = stitched.shape[:2]
    return cv2.absdiff(stitched, surface[y : y + height, x : x + width]).max(axis=2)


def test_a_sweep_gives_the_surface_without_the_hand_or_a_glance_elsewhere(texture):
    surface, frames = texture(0, (480, 200)), []
    for step in range(12):
        colour = surface[20:170, 20 * step : 20 * step + 200].copy()
        cv2.circle(colour, (100, 25 + 50 * (step % 3)), 18, HAND, -1)
        frames.append(Frame(step, step / 30, colour, None))
    frames.insert(6, Frame(0, 0, texture(1, (200, 150)), None))
    stitched = stitch_map(iter(frames))
    assert stitched.shape[1] > 330
    assert np.quantile(difference(stitched, surface), 0.999) < 15


def test_depth_removes_a_hand_that_stays_in_one_place_most_of_the_time(texture):
    surface, frames = texture(0, (200, 150)), []
    for step in range(5):
        colour, depth = surface.copy(), np.tile(np.linspace(0.5, 0.7, 200, dtype="f4"), (150, 1))
        if step:
            colour[90:, 80:120] = HAND
            depth[90:, 80:120] -= 0.05
        frames.append(Frame(step, step / 30, colour, depth))
    assert difference(stitch_map(frames), surface).max() < 5


def test_a_long_recording_is_never_held_and_its_sharp_frames_are_used(texture):
    surface, alive = texture(0, (120, 100)), weakref.WeakValueDictionary()

    def frames():
        for step in range(400):
            alive[step] = colour = cv2.blur(surface, (5, 5)) if step % 4 else surface.copy()
            assert len(alive) < 30
            yield Frame(step, step / 30, colour, None)

    assert np.array_equal(stitch_map(frames()), surface)


def test_a_recording_with_nothing_to_match_gives_one_of_its_frames():
    frames = [Frame(step, step, np.full((60, 80, 3), 7, np.uint8), None) for step in range(3)]
    assert np.array_equal(stitch_map(frames), frames[0].colour)


def test_no_frames_is_a_clear_error():
    with pytest.raises(InputError, match="no frames"):
        stitch_map([])
