import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from praxigram.capture.registration import register
from praxigram.errors import InputError


def test_the_real_graffiti_pair_matches_its_published_homography(data, corner_error):
    folder = data / "video/graf"
    storage = cv2.FileStorage(str(folder / "H1to3p.xml"), cv2.FILE_STORAGE_READ)
    found = register(*(cv2.imread(str(folder / f"graf{n}.png")) for n in (1, 3)))
    assert corner_error(found, storage.getNode("H13").mat(), (800, 640)) < 3


@settings(max_examples=6, deadline=None, derandomize=True)
@given(turn=st.floats(-180, 180), zoom=st.floats(0.35, 1.1), gain=st.floats(0.3, 1))
def test_a_planted_view_is_found_at_any_turn_zoom_and_exposure(
    texture, corner_error, turn, zoom, gain
):
    surface = texture(0, (400, 400))
    truth = np.vstack([cv2.getRotationMatrix2D((160, 120), turn, zoom), [0, 0, 1]])
    truth[:2, 2] += 40, 80
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    frame = (gain * cv2.warpPerspective(surface, truth, (320, 240), flags=flags)).astype(np.uint8)
    assert corner_error(register(frame, surface), truth) < 0.5


def test_grey_and_colour_give_the_very_same_answer(texture):
    surface = texture(0, (240, 200))
    frame = surface[20:180, 30:200]
    grey = cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)
    assert register(frame, surface).tobytes() == register(grey, surface).tobytes()


def test_unrelated_and_mirrored_images_are_not_registered(texture):
    surface = texture(0, (320, 240))
    assert register(texture(1, (320, 240)), surface) is None
    assert register(surface[:, ::-1], surface) is None


def test_one_shared_sticker_does_not_make_two_surfaces_the_same(texture):
    surface, other = texture(0, (320, 240)), texture(1, (320, 240))
    other[80:150, 100:170] = surface[80:150, 100:170]
    assert register(other, surface) is None


@pytest.mark.parametrize("shape", [(120, 160), (8, 8, 3), (1, 5000), (0, 0, 3)])
def test_blank_and_tiny_images_are_not_registered(texture, shape):
    blank, surface = np.full(shape, 90, np.uint8), texture(0, (160, 120))
    assert register(blank, surface) is None
    assert register(surface, blank) is None


@pytest.mark.parametrize("image", [np.zeros((50, 50)), np.zeros((50, 50, 2), np.uint8), None])
def test_what_is_not_an_8_bit_image_is_refused(texture, image):
    with pytest.raises(InputError, match=r"The map is .* 8-bit"):
        register(texture(0, (160, 120)), image)
