"""Profiles of how people go about manual work, by pace, gaze, hand and head."""

from dataclasses import replace
from typing import Unpack

import polars as pl

from praxigram.analyze.profiles.joining import FEWEST_RUNS, with_run_columns
from praxigram.profiles import ProfileOptions, ProfilesResult
from praxigram.profiles.within.compare import can_compare
from praxigram.profiles.within.find import profile_within_tasks
from praxigram.profiles.within.measures import TASK, MeasuredRuns
from praxigram.skill import SkillResult, summarize_signals
from praxigram.skill.features import measure
from praxigram.skill.measured import OF_UNITS, Feature, Measured
from praxigram.study import Measure, Study
from praxigram.wording import uncapitalised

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
_USUAL = (
    ("duration_operating", "duration"),
    ("duration_before",),
    ("gaze_hotspot_distance_operating",),
    ("gaze_velocity",),
    ("hand_path",),
    ("head_velocity",),
)
_OF_RECORDINGS = (("gaze_velocity",), ("gaze_variance",), ("hand_speed",), ("head_velocity",))
# Whole numbers fall into clusters by themselves, so the count serves only where little else does.
_LAST_RESORT = ("step_count",)
# There are measures to spare, so one lost track should not cost many runs.
_MOST_GAPS = 0.1


def profiles_from_skill(
    study: Study, skill: SkillResult, **options: Unpack[ProfileOptions]
) -> ProfilesResult:
    """Find the ways of working, comparing each run with the other runs of its task.

    `praxigram.find_profiles` describes the options.
    """
    return profile_within_tasks(_featured_runs(study, skill.measured), **options)


def skill_allows_profiles(skill: SkillResult) -> bool:
    """Whether enough runs have two of the features that profiles rest on."""
    return can_compare(_featured_runs(None, skill.measured), FEWEST_RUNS)


def measure_skill(study: Study, *, jobs: int | None = None) -> MeasuredRuns:
    """The runs of a study whose skill is not reported, with all that was left out."""
    measured = measure(study, jobs=jobs)
    runs = _featured_runs(study, measured)
    return replace(runs, omissions=measured.omissions)


def measure_recordings(study: Study) -> MeasuredRuns:
    """The movement in each whole recording, for signals in which no steps are marked."""
    summary = summarize_signals(study)
    runs = with_run_columns(summary.runs, study)
    # Gaze in pixels and gaze in degrees are as unlike as two trackers.
    units = [name for name in ("tracker", "gaze_space") if name in runs.columns]
    tracker = pl.concat_str(units, separator=", ", ignore_nulls=True).replace("", None)
    runs = runs.with_columns(pl.col("task").alias(TASK), tracker=tracker)
    measures = {f.name: _described(f, runs) for f in OF_UNITS if f.name in summary.runs.columns}
    return MeasuredRuns(
        "recordings", runs, measures, _OF_RECORDINGS, _MOST_GAPS, study.simulated, summary.omissions
    )


def _featured_runs(study: Study | None, measured: Measured) -> MeasuredRuns:
    runs = measured.runs.with_columns(pl.col("task").alias(TASK))
    runs = runs.drop(name for name in ("trial", "grade") if not runs[name].count())
    measures = {feature.name: _described(feature, runs) for feature in measured.features}
    enough = sum(any(name in measures for name in rivals) for rivals in _USUAL) >= 2
    return MeasuredRuns(
        "skill features",
        with_run_columns(runs, study) if study else runs,
        measures,
        _USUAL if enough else (*_USUAL, _LAST_RESORT),
        _MOST_GAPS,
        bool(study and study.simulated),
    )


def _described(feature: Feature, runs: pl.DataFrame) -> Measure:
    words = uncapitalised(feature.title)
    title, meaning, high, low = _PLAIN.get(
        feature.name, (feature.title, "", f"high {words}", f"low {words}")
    )
    # Steps that are logged back to back have no pause, and 0 has no logarithm.
    ratio = feature.name in _PLAIN and not (runs[feature.name] <= 0).any()
    return Measure(
        feature.name,
        meaning,
        high,
        low,
        title=title,
        ratio=ratio,
        by_tracker="gaze" in feature.channels or "head" in feature.channels,
    )
