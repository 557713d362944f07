"""Every feature that can be measured, with its name and its title."""

from typing import Literal

from praxigram.skill.measured import Channel, Feature, Period

PERIODS: dict[Period, str] = {
    "unit": "",
    "before": " before the touch",
    "gazing": " while gazing",
    "approach": " in the approach",
    "operating": " while operating",
}
Axis = Literal["x", "y"] | None
AXES: dict[Axis, str] = {None: "", "x": ", along x", "y": ", along y"}

DISTANCES: dict[str, tuple[Channel, ...]] = {
    "gaze_hotspot": ("gaze",),
    "hand_hotspot": ("hand",),
    "gaze_hand": ("gaze", "hand"),
}
STATISTICS = {
    "distance": "{} distance",
    "velocity": "{} velocity",
    "variance": "{} variance",
    "frequency": "{} reversals per second",
}
# By quantity, or else by its last word.
_UNITS = {
    "duration": "seconds",
    "lead": "seconds",
    "distance": "length units",
    "path": "length units",
    "velocity": "length units a second",
    "speed": "length units a second",
    "variance": "length units squared",
    "frequency": "reversals a second",
    "correlation": "correlation",
    "smoothness": "0 for shaking, 1 for steady",
    "count": "steps",
    "head_velocity": "head-speed units",
    "head_variance": "head-speed units squared",
}


def column_name(quantity: str, period: Period, axis: Axis) -> str:
    """The column of a quantity in one period and along one axis.

    >>> column_name("head_variance", "approach", "x"), column_name("duration", "unit", None)
    ('head_variance_approach_x', 'duration')
    """
    return "_".join(part for part in (quantity, period, axis) if part and part != "unit")


def unit_of(quantity: str) -> str:
    """What a quantity is measured in. Lengths are the recording's own, such as pixels or cm.

    >>> unit_of("gaze_hand_velocity"), unit_of("head_velocity")
    ('length units a second', 'head-speed units')
    """
    return _UNITS.get(quantity) or _UNITS.get(quantity.rpartition("_")[2], "")


def _family(
    quantity: str,
    title: str,
    channels: tuple[Channel, ...],
    axes: tuple[Axis, ...] = tuple(AXES),
    *,
    signed: bool = False,
) -> list[Feature]:
    return [
        Feature(
            column_name(quantity, period, axis),
            quantity,
            title + when + AXES[axis],
            channels,
            period,
            axis,
            signed,
        )
        for period, when in PERIODS.items()
        for axis in axes
    ]


OF_UNITS = (
    Feature("duration", "duration", "Time per step", ("time",)),
    *_family("duration", "Time", ("time",), (None,))[1:],
    *(
        feature
        for pair, channels in DISTANCES.items()
        for statistic, title in STATISTICS.items()
        for feature in _family(
            f"{pair}_{statistic}", title.format(pair.replace("_", "–").capitalize()), channels
        )
    ),
    *_family("gaze_velocity", "Gaze velocity", ("gaze",)),
    *_family("gaze_variance", "Gaze variance", ("gaze",)),
    *_family("head_velocity", "Head velocity", ("head",)),
    *_family("head_variance", "Head variance", ("head",)),
    *_family(
        "gaze_head_correlation", "Gaze–head correlation", ("gaze", "head"), ("x", "y"), signed=True
    ),
    Feature("gaze_lead", "gaze_lead", "Gaze lead to the next hotspot", ("gaze",), signed=True),
    *_family("hand_path", "Hand path length", ("hand",), (None,)),
    *_family("hand_speed", "Hand speed", ("hand",)),
    *_family("hand_smoothness", "Hand smoothness", ("hand",), (None,)),
)
OF_RUNS = (
    Feature("total_duration", "total_duration", "Time from first touch to last", ("time",)),
    Feature("step_count", "step_count", "Number of steps", ("steps",)),
    Feature("repeat_count", "repeat_count", "Number of repeated steps", ("steps",)),
)
