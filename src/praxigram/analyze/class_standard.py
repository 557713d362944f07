"""The pass standard of a class in the trainer, for its pages and for the commands alike."""

import polars as pl
from polars import col

from praxigram.errors import InputError
from praxigram.metrics import MetricSettings
from praxigram.standards import StandardResult, judge_standard
from praxigram.study import Measure, Measures, Study
from praxigram.study.requirements import parse_requirement
from praxigram.study.standard import ClassStandard

FALSE_START_SECONDS = MetricSettings.model_fields["min_duration"].default

_FOUND = Measure(
    "percent_found",
    "The percentage of the mission's targets that were found.",
    "finds the targets",
    "misses targets",
    "higher",
    title="Targets found (%)",
    advice="Send a UAV through each search area as soon as it is reported.",
    role="outcome",
)
_LOST = Measure(
    "vehicles_lost",
    "The UAVs lost to a danger area or an empty tank.",
    "loses UAVs",
    "keeps the UAVs flying",
    "lower",
    title="UAVs lost",
    advice="Move routes clear of each danger area at once, and refuel at the first warning.",
    role="outcome",
)


def is_result(outcome: str, duration: float) -> bool:
    """Whether a run has ended, and was no false start: one aborted before it could count."""
    if outcome == "aborted":
        return bool(duration >= FALSE_START_SECONDS)
    return outcome in ("complete", "time limit", "fleet lost")


def judge_class(
    runs: pl.DataFrame, standard: ClassStandard, *, forecast: bool = True, seed: int = 0
) -> StandardResult:
    """Hold the trainer's runs that are results, in the missions set, to the standard."""
    runs = runs.filter(
        pl.Series(map(is_result, runs["outcome"], runs["duration"]), dtype=pl.Boolean)
    )
    if standard.tasks:
        runs = runs.filter(col("task").is_in(standard.tasks))
    if runs.is_empty():
        raise InputError("No run of the class's missions counts yet. Fly one to its end.")
    study = Study(
        runs=runs.select(
            "run",
            "operator",
            "task",
            "trial",
            percent_found=100 * col("targets_detected") / col("targets"),
            vehicles_lost=col("vehicles_lost").cast(pl.Float64),
        )
    )
    measures = Measures(study, study.runs, (_FOUND, _LOST))
    return judge_standard(
        measures,
        [parse_requirement(text, measures) for text in standard.require],
        last=standard.last,
        per_task=standard.per_task,
        tasks=standard.tasks,
        forecast=forecast,
        seed=seed,
    )
