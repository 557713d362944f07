"""Small operations on images that matching, tracking and stitching share."""

import cv2
import numpy as np

from praxigram.capture.frames import Image
from praxigram.capture.registration.geometry import Homography, scaling
from praxigram.errors import InputError

# Wide enough to keep the coarse texture that Lucas-Kanade's pyramid needs.
_LIGHT_WINDOW = (31, 31)
# Grey levels of contrast below which a patch is mostly noise, and is not amplified further.
_NOISE_FLOOR = 4.0


def to_grey(image: Image, *, name: str = "frame") -> Image:
    """Return an 8-bit grey, BGR or BGRA image as grey."""
    image = np.asarray(image)
    if image.dtype != np.uint8 or image.ndim < 2 or image.shape[2:] not in {(), (1,), (3,), (4,)}:
        raise InputError(
            f"The {name} is an array of {image.dtype} with shape {image.shape}. Give an 8-bit "
            "image (uint8), grey (height, width) or colour (height, width, 3)."
        )
    if image.size == 0:
        return np.zeros((1, 1), np.uint8)
    if image.shape[2:] in {(), (1,)}:
        return np.ascontiguousarray(image.reshape(image.shape[:2]))
    return np.asarray(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), np.uint8)


def shrink(image: Image, longest: int) -> tuple[Image, Homography]:
    """Cap an image's longer side; also return the homography from old pixels to new."""
    height, width = image.shape[:2]
    scale = longest / max(height, width)
    if scale >= 1:
        return image, np.eye(3)
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    small = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    return np.asarray(small, np.uint8), scaling(size[0] / width, size[1] / height)


def warp(image: Image, homography: Homography, shape: tuple[int, ...]) -> Image:
    """Carry an image onto a canvas of `shape`, repeating its rim so that no false edge appears."""
    size = shape[1], shape[0]
    warped = cv2.warpPerspective(image, homography, size, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(warped, np.uint8)


def warp_mask(mask: Image, homography: Homography, shape: tuple[int, ...]) -> Image:
    """Carry a mask onto a canvas of `shape`, which is 0 wherever the mask does not reach."""
    size = shape[1], shape[0]
    return np.asarray(
        cv2.warpPerspective(mask, homography, size, flags=cv2.INTER_NEAREST), np.uint8
    )


def even_light(grey: Image) -> Image:
    """Level local brightness and contrast, which Lucas-Kanade assumes never change."""
    values = grey.astype(np.float32)
    detail = values - cv2.blur(values, _LIGHT_WINDOW)
    contrast = cv2.blur(np.abs(detail), _LIGHT_WINDOW) + _NOISE_FLOOR
    return np.asarray(np.clip(128 + 36 * detail / contrast, 0, 255), np.uint8)
