"""From video of hands at a machine to a study: hotspots, steps and signals."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from praxigram.capture.result import CaptureResult
from praxigram.errors import InputError
from praxigram.wording import how_to_install

if TYPE_CHECKING:
    from praxigram.capture.pipeline import capture_study
    from praxigram.capture.registration import register

__all__ = ["CaptureResult", "capture_study", "register"]

# Imported on first use, since they need the extra `video`.
_MODULES = {"capture_study": "pipeline", "register": "registration"}
_OF_THE_EXTRA = ("ai_edge_litert", "av", "cv2", "platformdirs")


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'praxigram.capture' has no attribute {name!r}")
    try:
        return getattr(import_module(f"praxigram.capture.{_MODULES[name]}"), name)
    except ImportError as error:
        if (error.name or "").partition(".")[0] not in _OF_THE_EXTRA:
            raise
        raise InputError(
            f"Reading video needs the extra `video`. {how_to_install('video')}"
        ) from error
