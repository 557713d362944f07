"""The machine and its two tasks. Positions are centimetres on a surface of 60 by 40, y down."""

from typing import NamedTuple

Point = tuple[float, float]


class Hotspot(NamedTuple):
    """A place that is touched, with its class of difficulty and an expert's seconds on it."""

    place: Point
    kind: str
    seconds: float


HOTSPOTS = {
    "speed": Hotspot((44, 20), "easy", 1.0),
    "pattern": Hotspot((52, 12), "know-how", 1.5),
    "cloth": Hotspot((14, 33), "skill-required", 2.0),
    "tension": Hotspot((28, 6), "know-how", 1.2),
    # Held while the needle rises: the longest step, and an easy one.
    "needle": Hotspot((34, 17), "easy", 4.0),
    "start": Hotspot((22, 22), "know-how", 1.2),
    "lever": Hotspot((12, 14), "skill-required", 1.2),
    "cutter": Hotspot((5, 23), "know-how", 1.0),
    "reverse": Hotspot((33, 28), "easy", 0.8),
    "spool": Hotspot((42, 4), "easy", 1.0),
}
NEEDLESS = ("tension", "reverse", "spool", "needle")
"""What a learner touches by mistake, unless the task calls for it."""

WORKPIECE: Point = (16, 27)
"""Where the stitches appear, and so where people look to check."""

HAND_ENTRY: Point = (36, 44)
"""Where the hand comes into view."""

_SETTINGS = (("speed", "pattern"), ("pattern", "speed"))
_SEWING = ("start", "cloth", "start", "lever", "cloth", "lever", "start", "cloth", "start")
_FINISHING = ("needle", "lever", "cutter")

MANUAL: dict[str, tuple[tuple[str, ...], ...]] = {
    "sew a corner": tuple(settings + _SEWING for settings in _SETTINGS),
    "cut and reset": (
        *(settings + _FINISHING for settings in _SETTINGS),
        *(_FINISHING + settings for settings in _SETTINGS),
    ),
}
"""Each task's right orders."""
