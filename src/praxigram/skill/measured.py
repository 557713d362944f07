"""Every feature that can be measured, and a study's operational units with their values."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl

from praxigram.stats.arrays import Floats, group_sums, ratio
from praxigram.study import RUN_KEYS, Finding, Measure, Measures, Omission, Study
from praxigram.study.measure import Direction
from praxigram.study.schema import HANDS
from praxigram.wording import uncapitalised

Channel = Literal["time", "steps", "gaze", "hand", "head"]
Axis = Literal["x", "y"] | None
Period = Literal["unit", "before", "gazing", "approach", "operating"]
"""A whole unit, or a part of it. "before" is the gazing and the approach together."""

FEWEST_WEARERS = 3
"""With fewer people, the effect of a kind of eye tracker cannot be told from their own."""
# Of a unit whose samples all stand alone.
_LEAST_WEIGHT = 0.001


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
    "time": "seconds",
    "share": "share of the time",
    "sparc": "spectral arc length",
    "tremor": "length units",
    "coordination": "correlation",
    "head_velocity": "head-speed units",
    "head_variance": "head-speed units squared",
}
_UNITLESS = ("correlation", "smoothness", "share", "sparc", "coordination")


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
SEEN = "gaze_seen"
GAZE_SEEN = _family(SEEN, "Share of gaze seen", ("gaze",), (None,))
"""Columns of the units that are no features: they say how far those of the gaze can be trusted."""
TOTAL_DURATION = Feature("total_duration", "total_duration", "Total time", ("time",))
OF_RUNS = (
    TOTAL_DURATION,
    Feature("step_count", "step_count", "Number of steps", ("steps",)),
    Feature("repeat_count", "repeat_count", "Number of repeated steps", ("steps",)),
)
_SIDES = {"hand": "Hand", "left": "Left hand", "right": "Right hand"}
# Title, meaning, the words for high and low, and the better end.
MOTION_MEASURES: dict[str, tuple[str, str, str, str, Direction]] = {
    "path": (
        "path",
        "How far the {} moves in the run.",
        "moves the {} far",
        "moves the {} little",
        "lower",
    ),
    "speed": ("speed", "How fast the {} moves.", "quick {}", "slow {}", "neither"),
    "idle_time": (
        "idle time",
        "How long the {} is at rest.",
        "rests the {} long",
        "rests the {} briefly",
        "neither",
    ),
    "idle_share": (
        "idle share",
        "The share of the time that the {} is at rest.",
        "often rests the {}",
        "keeps the {} busy",
        "neither",
    ),
    "sparc": (
        "smoothness (SPARC)",
        "The spectral arc length of the {}'s speed. Nearer 0 is smoother.",
        "smooth {}",
        "jerky {}",
        "higher",
    ),
    "tremor": (
        "tremor",
        "The size of the {}'s movement at 4 to 12 Hz.",
        "shaky {}",
        "steady {}",
        "lower",
    ),
}
"""What is measured of each hand over a whole run."""
OF_HANDS = (
    *(
        Feature(name, name, f"{_SIDES[hand]} {words[0]}", ("hand",), signed=measure == "sparc")
        for hand in HANDS
        for measure, words in MOTION_MEASURES.items()
        for name in [f"{hand}_{measure}"]
    ),
    Feature("coordination", "coordination", "Coordination of the hands", ("hand",), signed=True),
)
TOTAL_PATH = Feature("hand_total_path", "hand_total_path", "Total hand path", ("hand",))
"""Beside steps, whose mean `hand_path` is."""

QUALITY = pl.Schema(
    dict.fromkeys(("start", "end", "length", "rate", "gaze_lost", "longest_gap"), pl.Float64)
    | dict.fromkeys(("longest_gap_start", "gaze_off_surface", "hand_lost"), pl.Float64)
    | {"withheld": pl.String}
)
MOTION = pl.Schema(
    {"hand": pl.String}
    | dict.fromkeys((*MOTION_MEASURES, "smoothness", "coordination", "lost", "rate"), pl.Float64)
    | {"axes": pl.Int64}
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
    "coordination": (
        "Coordination",
        "The correlation between the speeds of the two hands.",
        "moves the hands together",
        "moves the hands in turn",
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
        the hand set out), start and end (of the touch), difficulty (as rated), the features
        and `GAZE_SEEN`.
        It has no rows if the study has no steps.
    runs
        Those with a unit or, without steps, with signals: run, operator, task, trial and grade
        (numbers, or null), tracker (the kind of eye tracker, or null), the features and, if there
        is gaze, gaze_lost. A feature of units is given by `run_means`; total_duration, step_count,
        repeat_count and the hands' motion belong to the run alone.
    features
        Those that some run has.
    facts
        What the recordings allow, and any fault of the input that cost most of the signals.
    study
        What was measured. Without it, `runs` is all that is known of the runs.
    quality
        Row for row with `runs`, or empty without signals: run, operator, task; the start, end,
        length and rate of the samples judged; gaze_lost, longest_gap, longest_gap_start,
        gaze_off_surface and hand_lost; and the channels whose features are withheld.
    motion
        For each hand of each run: run, operator, task, hand, its `MOTION_MEASURES`, smoothness,
        coordination, lost (a share of the time), rate and axes.
    """

    units: pl.DataFrame
    runs: pl.DataFrame
    features: tuple[Feature, ...]
    omissions: tuple[Omission, ...] = ()
    facts: tuple[Finding, ...] = ()
    study: Study | None = None
    quality: pl.DataFrame = field(default_factory=QUALITY.to_frame)
    motion: pl.DataFrame = field(default_factory=MOTION.to_frame)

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


def run_means(
    units: pl.DataFrame, features: Sequence[Feature], values: Floats, runs: int
) -> Floats:
    """Each run's means of `values`, (units, features). A unit's gaze counts as far as it was seen.

    Otherwise a glimpse would count for as much as a whole step, and gaps would move the mean.
    """
    weights = (~np.isnan(values)).astype(np.float64)
    for at, feature in enumerate(features):
        seen = column_name(SEEN, feature.period, None)
        if "gaze" in feature.channels and seen in units:
            weights[:, at] *= units[seen].fill_null(0).clip(_LEAST_WEIGHT).to_numpy()
    run = units["run_row"].to_numpy().astype(np.int64)
    totals = group_sums(np.nan_to_num(values) * weights, run, runs)
    return ratio(totals, group_sums(weights, run, runs))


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
    hand, _, of_hand = feature.name.replace("_total_", "_").partition("_")
    better: Direction = "neither"
    if whole := feature in (*OF_HANDS, TOTAL_PATH) and of_hand in MOTION_MEASURES:
        _, *phrases, better = MOTION_MEASURES[of_hand]
        meaning, high, low = (phrase.format(_SIDES[hand].lower()) for phrase in phrases)
        title = feature.title
    unit, channels = unit_of(feature.quantity), set(feature.channels)
    return Measure(
        feature.name,
        meaning,
        high,
        low,
        better,
        title=title,
        unit="" if feature.quantity.endswith(_UNITLESS) else unit.replace("seconds", "s"),
        role="cost" if channels <= {"time", "steps"} else "style",
        # Steps that are logged back to back have no pause, and 0 has no logarithm.
        ratio=(whole or feature.name in _PLAIN) and not feature.signed and not (values <= 0).any(),
        by_tracker=bool(channels & {"gaze", "head"}),
    )
