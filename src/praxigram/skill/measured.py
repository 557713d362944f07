"""Every feature that can be measured, and a study's operational units with their values."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import polars as pl

from praxigram.study import RUN_KEYS, Finding, Measure, Measures, Omission, Study
from praxigram.wording import uncapitalised

Channel = Literal["time", "steps", "gaze", "hand", "head"]
Axis = Literal["x", "y"] | None
Period = Literal["unit", "before", "gazing", "approach", "operating"]
"""A whole unit, or a part of it. "before" is the gazing and the approach together."""

FEWEST_WEARERS = 3
"""With fewer people, the effect of a kind of eye tracker cannot be told from their own."""


@dataclass(frozen=True)
class Feature:
    """One feature, which is a column of `Measured.runs` and mostly of `Measured.units` too.

    Attributes
    ----------
    name
        The column: its quantity, then its period and axis where it has them. So "duration",
        "duration_gazing", "gaze_hotspot_distance_operating", "head_variance_approach_x".
    quantity
        The name without period and axis, such as "gaze_hotspot_variance".
    title
        The same in plain words, with period and axis.
    channels
        What it is measured from.
    signed
        Whether it can be negative, so that a share of its mean means nothing.
    """

    name: str
    quantity: str
    title: str
    channels: tuple[Channel, ...]
    period: Period = "unit"
    axis: Axis = None
    signed: bool = False


PERIODS: dict[Period, str] = {
    "unit": "",
    "before": " before the touch",
    "gazing": " while gazing",
    "approach": " in the approach",
    "operating": " while operating",
}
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
_UNITLESS = ("correlation", "smoothness")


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
# One feature for each aspect of the work: title, meaning, and the words for high and low.
_PLAIN = {
    "duration_before": (
        "Pause",
        "The mean time from one touch to the next.",
        "pauses long between steps",
        "moves straight on",
    ),
    "duration_operating": (
        "Working time",
        "The mean length of a touch.",
        "works slowly",
        "works quickly",
    ),
    "duration": ("Step time", "The mean time for a step.", "works slowly", "works quickly"),
    "step_count": ("Steps", "The number of steps.", "takes many steps", "takes few steps"),
    "gaze_hotspot_distance_operating": (
        "Gaze distance",
        "How far the gaze lies from the spot being worked on.",
        "looks away from the work",
        "watches the work",
    ),
    "gaze_velocity": ("Gaze speed", "How fast the gaze moves.", "restless gaze", "steady gaze"),
    "gaze_variance": (
        "Gaze spread",
        "The variance of the gaze's position.",
        "looks around widely",
        "keeps the gaze close",
    ),
    "hand_speed": ("Hand speed", "How fast the hand moves.", "quick hand", "slow hand"),
    "hand_path": (
        "Hand travel",
        "How far the hand moves in a step.",
        "moves the hand far",
        "moves the hand little",
    ),
    "head_velocity": (
        "Head speed",
        "How fast the head turns.",
        "moves the head much",
        "keeps the head still",
    ),
}


@dataclass(frozen=True)
class Measured:
    """Units and runs, with every feature that the recordings allow. A gap is null, never 0.

    Attributes
    ----------
    units
        In time order within each run: run, operator, task, run_row (its row of `runs`), unit
        (from 1), step, x and y (the hotspot), begin (the end of the previous touch), approach (when
        the hand set out), start and end (of the touch), difficulty (as rated), and the features.
    runs
        Those with at least one unit: run, operator, task, trial and grade (numbers, or null),
        tracker (the kind of eye tracker, or null) and the features.
        A feature of units is the mean over the run's units; total_duration,
        step_count and repeat_count belong to the run alone.
    features
        Those that some run has.
    facts
        What the recordings allow, and any fault of the input that cost most of the signals.
    study
        What was measured. Without it, `runs` is all that is known of the runs.
    """

    units: pl.DataFrame
    runs: pl.DataFrame
    features: tuple[Feature, ...]
    omissions: tuple[Omission, ...] = ()
    facts: tuple[Finding, ...] = ()
    study: Study | None = None

    @property
    def standard(self) -> Literal["grade", "trial"] | None:
        """The column of `runs` that stands for skill: the grade if it varies, else the trial."""
        if self.runs["grade"].drop_nulls().n_unique() > 1:
            return "grade"
        return "trial" if self.runs["trial"].drop_nulls().n_unique() > 1 else None

    @cached_property
    def no_measures(self) -> Measures:
        """Just the runs: they know their count of practice, and take any measure that is added."""
        study = self.study or Study(runs=self.runs.select(*RUN_KEYS, "trial"))
        return Measures(study, self.runs.select(RUN_KEYS), ())


def log_of(name: str) -> pl.Expr:
    """A feature's logarithm, after adding a tenth of its mean so that a zero is not extreme.

    A pause gets a tenth of the mean step as well: between steps of a minute, one second is no
    different from three.
    """
    value = pl.col(name).clip(0)
    usual = value.mean()
    if name in ("duration_before", "duration_gazing"):
        usual += pl.col("duration_operating").mean().fill_null(0)
    return pl.when(value.mean() > 0).then((value + usual / 10).log()).alias(name)


def unit_columns(measured: Measured, features: Iterable[str]) -> pl.DataFrame:
    """operator, task, step, unit, run_row, and these columns, which are null if not measured."""
    units = measured.units
    values = {
        name: (pl.col(name) if name in units else pl.lit(None)).cast(pl.Float64)
        for name in features
    }
    return units.select("operator", "task", "step", "unit", "run_row", **values)


def feature_measures(measured: Measured, study: Study) -> Measures:
    """Each run's features as `Measures`, with all that was left out in measuring them."""
    runs = measured.runs
    runs = runs.drop(name for name in ("trial", "grade") if not runs[name].count())
    described = (as_measure(feature, runs[feature.name]) for feature in measured.features)
    return Measures.of(study, runs, described, basis="skill features", omissions=measured.omissions)


def as_measure(feature: Feature, values: pl.Series) -> Measure:
    """What a feature means, in a study whose runs have these values of it."""
    words = uncapitalised(feature.title)
    title, meaning, high, low = _PLAIN.get(
        feature.name, (feature.title, "", f"high {words}", f"low {words}")
    )
    unit, channels = unit_of(feature.quantity), set(feature.channels)
    return Measure(
        feature.name,
        meaning,
        high,
        low,
        title=title,
        unit="" if feature.quantity.endswith(_UNITLESS) else unit.replace("seconds", "s"),
        role="cost" if channels <= {"time", "steps"} else "style",
        # Steps that are logged back to back have no pause, and 0 has no logarithm.
        ratio=feature.name in _PLAIN and not (values <= 0).any(),
        by_tracker=bool(channels & {"gaze", "head"}),
    )
