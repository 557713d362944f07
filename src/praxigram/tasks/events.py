"""The runs to learn from: a study's steps, or else its labelled events.

Among events, a step is an operator's input that has a label, at the instant of its time. Alerts are
what the system did, so they are no steps. An input that is repeated is a step each time.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
from polars import col

from praxigram.errors import InputError
from praxigram.skill.units import without_unfinished
from praxigram.stats.arrays import Floats, Ints
from praxigram.stats.inference import LEVEL, permutation_p
from praxigram.study import RUN_KEYS, Finding, Omission, Priority, Study
from praxigram.study.result import run_names
from praxigram.study.schema import UNNAMED_TASK
from praxigram.tasks.sequences import MOST_STEP_NAMES, TaskRuns, runs_by_task, split_tasks

BASIS = "labelled events"
MOST_INPUTS = 200_000
"""About how many inputs are learned from, over all tasks. Beyond it, whole runs are sampled."""
LONGEST_RUN = 20_000

_FEWEST_RUNS = 5
_MOST_TASKS_UNASKED = 100
_FEWEST_RESPONSES = 5
# A response stands out from this many binomial standard errors above its usual share.
_LEAST_Z = 3.0
_SHIFTS = 199
_OTHER = col("kind") == "other"
# Where no event has a kind, any of them may be the operator's.
_INPUT = (col("kind") != "alert") & (~_OTHER | _OTHER.all())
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
    return events.filter(_STEP | (col("kind") == "alert"))


def unlabelled_inputs(study: Study) -> int:
    """How many inputs can be no step, for want of a label."""
    return int(study.events.select((_INPUT & ~_STEP).sum()).item())


def lacks_kinds(events: pl.DataFrame) -> bool:
    """Whether nothing says which events are inputs, so that all are steps."""
    return bool(events.select(_OTHER.all()).item())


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
        usual_share (the step's share of all the task's inputs), seconds (the median wait) and
        alerts (how many of this label the task has).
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
            alerts=col("count").sum().over("task", "alert"),
        )
    )


def clearest_response(events: pl.DataFrame, responses: pl.DataFrame, *, seed: int) -> pl.DataFrame:
    """The usual response to an alert that stands out most, if beyond chance: one row or none.

    Alerts come in bursts and inputs in streaks, so they are no independent trials. The test shifts
    each run's inputs circularly against its alerts, which keeps both. It compares with the largest
    z of any usual response, which allows for the choice (Westfall and Young's max-T).
    """
    usual = responses.drop_nulls("step").filter(pl.struct("task", "alert").is_first_distinct())
    usual = usual.filter(col("count") >= _FEWEST_RESPONSES, col("usual_share") < 1)
    z = _binomial_z(*(usual[name].to_numpy() for name in ("count", "alerts", "usual_share")))
    best = (
        usual.with_columns(z=z).filter(col("z") >= _LEAST_Z).sort("z", maintain_order=True).tail(1)
    )
    if best.is_empty():
        return best
    p = permutation_p(best["z"][0], _shifted_maxima(events, np.random.default_rng(seed)))
    return best.with_columns(p=float(p)).filter(col("p") < LEVEL)


def _binomial_z(count: Ints, trials: Ints, share: Floats) -> Floats:
    return (count - trials * share) / np.sqrt(np.maximum(trials * share * (1 - share), 1e-12))


def _shifted_maxima(events: pl.DataFrame, random: np.random.Generator) -> Floats:
    """(shifts,): the largest z, with each run's inputs shifted by a random number of places."""
    # Numbered by name, so that the order of the rows changes nothing.
    events = events.sort(RUN_KEYS, maintain_order=True).with_columns(
        run=col("run_row").rle_id().cast(pl.Int64),
        code=pl.struct("task", "label").rank("dense").cast(pl.Int64),
        place=_INPUT.cum_sum().over("run_row").cast(pl.Int64),
        size=_INPUT.sum().over("run_row").cast(pl.Int64),
    )
    inputs = events.filter(_INPUT).with_columns(share=pl.len().over("code") / pl.len().over("task"))
    alerts = events.filter(~_INPUT).with_columns(total=pl.len().over("code").cast(pl.Int64))
    alerts = alerts.filter(col("place") < col("size"))
    run, alert, place, size, total = alerts["run", "code", "place", "size", "total"].to_numpy().T
    step, share = inputs["code"].to_numpy(), inputs["share"].to_numpy()
    first, maxima = np.searchsorted(inputs["run"].to_numpy(), run), np.empty(_SHIFTS)
    for turn in range(_SHIFTS):
        row = first + (place + random.integers(2**40, size=run.max() + 1)[run]) % size
        pairs = alert * (step.max() + 1) + step[row]
        _, at, count = np.unique(pairs, return_index=True, return_counts=True)
        commonest = np.zeros(alert.max() + 1, np.int64)
        np.maximum.at(commonest, alert[at], count)
        z = _binomial_z(count, total[at], share[row[at]])
        maxima[turn] = z[count >= commonest[alert[at]].clip(_FEWEST_RESPONSES)].max(initial=0)
    return maxima


@dataclass(frozen=True)
class TrainingRuns:
    """The runs to learn from.

    Attributes
    ----------
    steps
        The rows behind `tasks`.
    runs
        How many runs have a step. `tasks` holds fewer if they were sampled.
    events
        The inputs and alerts of those runs in order of time, if the steps come from them.
    unlabelled
        How many inputs are no step, for want of a label.
    """

    tasks: list[TaskRuns]
    steps: pl.DataFrame
    omissions: tuple[Omission, ...]
    runs: int
    events: pl.DataFrame | None = None
    unlabelled: int = 0

    @property
    def sampling(self) -> Finding | None:
        """The size of the sample, unless all runs are learned from."""
        values = {"sampled": sum(map(len, self.tasks)), "runs": self.runs}
        finding = Finding("tasks.runs_sampled", values, priority=Priority.LIMIT)
        return finding if values["sampled"] < self.runs else None


def training_runs(study: Study, source: str, seed: int) -> TrainingRuns:
    """Each task's runs, for a model whose steps come from the table `source` if there are both."""
    if not uses_events(study, source):
        tasks, steps, omissions = runs_by_task(study)
        idle = idle_runs(study, steps["run_row"], "step")
        steps, unfinished = without_unfinished(study, steps)
        if unfinished:
            if steps.is_empty():
                raise InputError("No guided run has been finished yet. Finish one first.")
            tasks, steps = split_tasks(steps)
        return TrainingRuns(tasks, steps, (*omissions, *idle, *unfinished), sum(map(len, tasks)))
    events, runs, cut = sample_events(study, seed)
    omissions = idle_runs(study, runs, "labelled input")
    if len(cut):
        reason = f"only in part, after its first {LONGEST_RUN:,} inputs"
        omissions += (Omission("run", reason, run_names(study.runs[cut]), "truncated"),)
    tasks, steps = split_tasks(as_steps(events))
    return TrainingRuns(tasks, steps, omissions, len(runs), events, unlabelled_inputs(study))


def idle_runs(study: Study, busy: pl.Series, lacking: str) -> tuple[Omission, ...]:
    """The omission of the runs whose row of `study.runs` is not among `busy`."""
    idle = study.runs.filter(~pl.int_range(pl.len()).is_in(busy.unique().implode()))
    omission = Omission("run", f"it has no {lacking}", run_names(idle), "no_steps")
    return (omission,) if idle.height else ()
