"""What every kind of recording checks: its extra, the size of its frames, and its clock."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from praxigram.errors import InputError
from praxigram.numerics.arrays import Ints
from praxigram.wording import counted, how_to_install

SMALLEST_SIDE = 32
LARGEST_SIDE = 8192


@contextmanager
def needing(extra: str, path: Path) -> Iterator[None]:
    """Turn a failed import into a message that names the extra."""
    try:
        yield
    except ImportError as error:
        system = ", which has no build for macOS and on Linux needs libusb-1.0"
        raise InputError(
            f"{path} cannot be read without the extra `{extra}`"
            f"{system if extra == 'realsense' else ''} ({error}). "
            f"{how_to_install(extra)}"
        ) from error


def check_size(path: Path, width: int, height: int) -> None:
    """Refuse frames that are too small to register or too large to hold."""
    if min(width, height) < SMALLEST_SIDE or max(width, height) > LARGEST_SIDE:
        raise InputError(
            f"{path} has frames of {width} × {height} pixels. Scale it so that each side has "
            f"{SMALLEST_SIDE} to {LARGEST_SIDE:,}."
        )


def ticks(times: ArrayLike) -> Ints:
    """Each frame's number, had none been dropped, from two or more rising times.

    >>> ticks([0, 0.033, 0.067, 0.167, 0.2]).tolist()
    [0, 1, 2, 5, 6]
    """
    steps = np.diff(times)
    # Containers round times to milliseconds, so a mean is truer than any one step.
    usual = steps[steps < 1.5 * np.quantile(steps, 0.5, method="lower")].mean()
    return np.cumsum(np.r_[0, np.maximum(np.rint(steps / usual), 1)]).astype(np.int64)


def dropped_frames(times: Sequence[float]) -> list[str]:
    """A sentence on the gaps among rising times, if there are any."""
    if len(times) < 3:
        return []
    lost = np.diff(ticks(times)) - 1
    if not lost.any():
        return []
    return [
        f"About {counted(int(lost.sum()), 'frame')} dropped, the first after "
        f"{times[int(np.flatnonzero(lost)[0])]:.2f} s. The others keep their true times."
    ]
