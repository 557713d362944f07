"""Where each frame lies on the map of the machine, and how fast the head turns."""

from praxigram.capture.registration.locator import Locator, Pose
from praxigram.capture.registration.stitching import stitch_map
from praxigram.capture.registration.views import register

__all__ = ["Locator", "Pose", "register", "stitch_map"]
