"""Labelled events as steps, and free play, in which they follow no procedure.

A step is an operator's input that has a label, at the instant of its time. Alerts are what the
system did, so they are no steps. An input that is repeated is a step each time.
"""

from collections import Counter
from collections.abc import Iterable
from itertools import groupby, pairwise
from statistics import median
from typing import NamedTuple

import numpy as np
import polars as pl
from polars import col
from rapidfuzz.distance import Levenshtein

from praxigram.errors import InputError
from praxigram.study import RUN_KEYS, Study
from praxigram.tasks.sequences import MOST_STEP_NAMES, UNNAMED_TASK, TaskRuns
from praxigram.tasks.states import States
from praxigram.tasks.states.model import MOST_SUCCESSORS, State

BASIS = "labelled events"
MOST_INPUTS = 200_000
"""About how many inputs are learned from, over all tasks. Beyond it, whole runs are sampled."""
LONGEST_RUN = 20_000

_FEWEST_RUNS = 5
_MOST_TASKS_UNASKED = 100
_INPUT = col("kind") != "alert"
_STEP = _INPUT & col("label").is_not_null()

_SIMULATORS = ("dwr", "openmatb", "trainer")
_RECURRING = 1 / 3
_MILESTONE_RUNS, _MILESTONES = 0.7, 1 / 3
_ALIKE = 0.3
_FORESEEN = 0.9
_JUDGED_RUNS, _JUDGED_STEPS = 200, 2_000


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


def simulator_tasks(study: Study) -> set[str]:
    """The tasks whose runs are all logs of DWR, OpenMATB or the trainer, which have no procedure.

    A few short runs of theirs could pass for one.
    """
    if "log_format" not in study.runs.columns:
        return set()
    logged = col("log_format").cast(pl.String).is_in(_SIMULATORS).fill_null(False)
    tasks = study.runs.group_by(col("task").fill_null(UNNAMED_TASK)).agg(logs=logged.all())
    return set(tasks.filter("logs")["task"])


def is_free_play(runs: TaskRuns) -> bool:
    """Whether inputs recur, and the runs show none of the three signs of a procedure.

    The signs are milestones, runs that are alike, and a cycle. docs/methods/task-events.md has the
    limits.

    >>> is_free_play(TaskRuns.of(["abacbcab", "cbcbab", "bacacabcbc"]))
    True
    >>> is_free_play(TaskRuns.of(["sabababe", "sabe", "sabababababe"]))
    False
    """
    chosen = np.unique(np.linspace(0, len(runs) - 1, _JUDGED_RUNS).astype(int))
    whole = [runs[run][:_JUDGED_STEPS].tolist() for run in chosen]
    if 1 - sum(len(set(run)) for run in whole) / sum(map(len, whole)) < _RECURRING:
        return False
    ways = [[step for step, _ in groupby(run)] for run in whole]
    return len(runs.steps) == 1 or not (_has_milestones(ways) or _alike(ways) or _cycles(ways))


def _has_milestones(ways: list[list[int]]) -> bool:
    """Whether several of the usual steps are done at just one point of a run."""
    having = Counter(step for way in ways for step in set(way))
    once = Counter(step for way in ways for step, times in Counter(way).items() if times == 1)
    usual = sum(2 * count >= len(ways) for count in having.values())
    milestones = sum(count >= _MILESTONE_RUNS * len(ways) for count in once.values())
    return milestones >= max(2, _MILESTONES * usual)


def _alike(ways: list[list[int]]) -> bool:
    # Runs half the list apart, since neighbours are often by one operator.
    pairs = zip(ways, ways[len(ways) // 2 :], strict=False)
    return len(ways) > 1 and median(Levenshtein.normalized_distance(*p) for p in pairs) <= _ALIKE


def _cycles(ways: list[list[int]]) -> bool:
    """Whether each step all but settles the next. Two steps cannot help taking turns."""
    moves = Counter(move for way in ways for move in pairwise(way))
    best = {step: count for (step, _), count in reversed(moves.most_common())}
    turning = sum(count >= (1 - _FORESEEN) * moves.total() / 2 for count in best.values())
    return turning > 2 and sum(best.values()) >= _FORESEEN * moves.total()


def transition_counts(chains: Iterable[States]) -> pl.DataFrame:
    """step, next and count: how often one step follows another, the commonest first."""
    rows = [
        (state.step, chain.states[to].step, count)
        for chain in chains
        for state in chain.states
        for to, count in state.next.items()
    ]
    moves = pl.DataFrame(rows, {"step": str, "next": str, "count": int}, orient="row")
    return moves.group_by("step", "next").sum().sort(-col("count"), "step", "next")


def learn_chain(runs: TaskRuns, *, earlier: States | None = None) -> States:
    """A Markov chain with one state for each step, adding to an `earlier` one.

    >>> [(s.step, s.next) for s in learn_chain(TaskRuns.of(["aab", "ba"])).states]
    [('a', {0: 1, 1: 1}), ('b', {0: 1})]
    """
    old = earlier.states if earlier else ()
    done = pl.DataFrame({"run": runs.run_of_step, "step": pl.Series(runs.steps).gather(runs.codes)})
    done = done.with_columns(next=col("step").shift(-1).over("run"))
    totals = done.with_columns(first=col("run").is_first_distinct()).group_by("step")
    counts = {
        row.pop("step"): Counter(row)
        for row in totals.agg(
            runs=col("run").n_unique(),
            visits=pl.len(),
            starts=col("first").sum(),
            ends=col("next").null_count(),
        ).iter_rows(named=True)
    }
    moves: dict[str, Counter[str]] = {}
    seen = done.drop_nulls().group_by("step", "next").len().rows()
    for step, to, count in (*seen, *transition_counts([earlier] if earlier else []).rows()):
        moves.setdefault(step, Counter())[to] += count
    for state in old:
        totalled = state.model_dump(include={"runs", "visits", "starts", "ends"})
        counts.setdefault(state.step, Counter()).update(totalled)
    names = sorted(counts, key=lambda step: (-counts[step]["visits"], step))
    number = {step: place for place, step in enumerate(names)}

    def successors(step: str) -> dict[int, int]:
        ranked = sorted((-count, number[to]) for to, count in moves.get(step, {}).items())
        return dict(sorted((to, -count) for count, to in ranked[:MOST_SUCCESSORS]))

    states = ({"step": step, "next": successors(step), **counts[step]} for step in names)
    return States(states=tuple(map(State.model_validate, states)))
