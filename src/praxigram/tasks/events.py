"""Labelled events as steps.

A step is an operator's input that has a label, at the instant of its time. Alerts are what the
system did, so they are no steps. An input that is repeated is a step each time.
"""

from typing import NamedTuple

import numpy as np
import polars as pl
from polars import col

from praxigram.errors import InputError
from praxigram.study import RUN_KEYS, Study
from praxigram.tasks.sequences import MOST_STEP_NAMES, UNNAMED_TASK

BASIS = "labelled events"
MOST_INPUTS = 200_000
"""About how many inputs are learned from, over all tasks. Beyond it, whole runs are sampled."""
LONGEST_RUN = 20_000

_FEWEST_RUNS = 5
_MOST_TASKS_UNASKED = 100
_INPUT = col("kind") != "alert"
_STEP = _INPUT & col("label").is_not_null()


class Sample(NamedTuple):
    """The events to learn from.

    Attributes
    ----------
    events
        As `labelled_events` gives them.
    runs
        The rows of `study.runs` that have a labelled input, whether or not they were drawn.
    cut
        Those that were drawn, and cut short at `LONGEST_RUN` inputs.
    """

    events: pl.DataFrame
    runs: pl.Series
    cut: pl.Series


def events_allow_tasks(study: Study) -> bool:
    """Whether a study without steps has labelled inputs that are worth a model, unasked.

    There must be at least two labels, which recur as names do and free text does not, and at most
    100 tasks.
    """
    if study.has("steps") or not _has_labels(study):
        return False
    labels = col("label").filter(_STEP)
    kinds, count = study.events.select(kinds=labels.n_unique(), count=labels.len()).row(0)
    few_tasks = study.runs["task"].n_unique() <= _MOST_TASKS_UNASKED
    return bool(2 <= kinds <= min(count / 2, MOST_STEP_NAMES)) and few_tasks


def uses_events(study: Study, source: str = "steps") -> bool:
    """Whether the steps are to come from the events, for a model that was learned from `source`."""
    if study.has("steps"):
        return source == "events" and _has_labels(study)
    return study.has("events")


def _has_labels(study: Study) -> bool:
    if not study.has("events") or "label" not in study.events.columns:
        return False
    return bool(study.events.select(_STEP.any()).item())


def labelled_events(study: Study) -> pl.DataFrame:
    """The labelled inputs and the alerts, with row (in the study's table) and run_row."""
    if not _has_labels(study):
        raise InputError(
            "The input has no steps, and none of its events is an input with a label. Say what "
            "the operator did in a column of the events called label, or add a steps table."
        )
    events = study.events.select(
        *RUN_KEYS,
        "time",
        "kind",
        "label",
        row=pl.int_range(pl.len()),
        run_row=study.run_rows("events"),
    )
    return events.filter(_STEP | ~_INPUT)


def unlabelled_inputs(study: Study) -> int:
    """How many inputs can be no step, for want of a label."""
    return int(study.events.select((_INPUT & ~_STEP).sum()).item())


def as_steps(events: pl.DataFrame) -> pl.DataFrame:
    """The inputs, as `ordered_steps` gives steps. Each waits from the last, and has no end."""
    unknown = pl.lit(None, pl.Float64)
    return _in_time(events.filter(_INPUT)).select(
        *RUN_KEYS,
        "row",
        "run_row",
        *(unknown.alias(name) for name in ("end", "x", "y", "seconds")),
        step="label",
        start="time",
        wait=pl.when(col("run_row").diff() == 0).then(col("time").diff()),
    )


def _in_time(events: pl.DataFrame) -> pl.DataFrame:
    return events.sort("run_row", "time", "row")


def sample_events(study: Study, seed: int) -> Sample:
    """All the labelled events or, past `MOST_INPUTS`, those of some runs of each task."""
    events = labelled_events(study)
    sizes = np.bincount(events.filter(_INPUT)["run_row"].to_numpy(), minlength=study.runs.height)
    runs = study.runs.select(*RUN_KEYS, size=sizes, run_row=pl.int_range(pl.len()))
    runs = runs.filter(col("size") > 0)
    drawn = runs
    if sizes.sum() > MOST_INPUTS:
        # Sorted first, so that the order of the rows changes nothing.
        drawn = runs.sort(RUN_KEYS)[np.random.default_rng(seed).permutation(runs.height)]
        fits = col("size").clip(0, LONGEST_RUN).cum_sum() <= MOST_INPUTS / runs["task"].n_unique()
        drawn = drawn.filter((fits | (pl.int_range(pl.len()) < _FEWEST_RUNS)).over("task"))
    events = _in_time(events.filter(col("run_row").is_in(drawn["run_row"].implode())))
    events = events.filter(_INPUT.cum_sum().over("run_row") <= LONGEST_RUN)
    return Sample(events, runs["run_row"], drawn.filter(col("size") > LONGEST_RUN)["run_row"])


def alert_responses(events: pl.DataFrame) -> pl.DataFrame:
    """What the first input after each alert is, from events in order of time.

    Returns
    -------
    polars.DataFrame
        task, alert, step (null where the run ended first), count, share (of these alerts),
        usual_share (the step's share of all the task's inputs) and seconds (the median wait).
    """
    events = events.with_columns(col("task").fill_null(UNNAMED_TASK))
    usual = events.filter(_INPUT).group_by("task", step="label").len()
    usual = usual.select("task", "step", usual_share=col("len") / col("len").sum().over("task"))
    following = pl.when(_INPUT).then(col("label", "time")).backward_fill().over("run_row")
    alerts = events.with_columns(following.name.prefix("next_")).filter(~_INPUT)
    return (
        alerts.group_by("task", alert=col("label").fill_null("alert"), step="next_label")
        .agg(count=pl.len().cast(pl.Int64), seconds=(col("next_time") - col("time")).median())
        .join(usual, on=["task", "step"], how="left")
        .sort("task", "alert", -col("count"), "step", nulls_last=True)
        .select(
            "task",
            "alert",
            "step",
            "count",
            (col("count") / col("count").sum().over("task", "alert")).alias("share"),
            "usual_share",
            col("seconds").round(3),
        )
    )
