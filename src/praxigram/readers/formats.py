"""The formats, in the order in which they are offered the files."""

from praxigram.readers import (
    crew,
    deeplabcut,
    dwr,
    eye_trackers,
    flights,
    marl_eval,
    monitor,
    npy,
    openmatb,
    tps,
)
from praxigram.readers.protocol import Format

# CREW is first because it goes by folders, which spares the others opening every chat and video.
LOG_FORMATS: dict[str, Format] = {
    "crew": crew,
    "trainer": flights,
    "monitor": monitor,
    "marl-eval": marl_eval,
    "dwr": dwr,
    "openmatb": openmatb,
    "eye-tracker": eye_trackers,
    "tps": tps,
    "deeplabcut": deeplabcut,
    "npy": npy,
}

NATIVE = "native"
"""The tidy tables, which come last and account for every file that no log format claims."""

FORMATS = (*LOG_FORMATS, NATIVE)
