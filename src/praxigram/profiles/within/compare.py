"""From measured runs to the numbers to cluster, each relative to its task."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl
from polars import col

from praxigram.errors import InputError
from praxigram.profiles.features import Features, find_column, grouped_columns, owner_numbers
from praxigram.profiles.within.measures import MeasuredRuns
from praxigram.profiles.within.yardsticks import (
    FEWEST_IN_A_TASK,
    Yardstick,
    fit_yardstick,
    task_key,
)
from praxigram.study import Measure, Omission
from praxigram.study.result import run_names
from praxigram.wording import listed, percent, quoted

# A length that is nearly always the step limit says too little to weigh as much as the score.
_FEWEST_DIFFERING = 0.1


def usual_measures(measured: MeasuredRuns) -> tuple[list[Measure], dict[str, str]]:
    """The measures to cluster by default, and why each that was passed over was."""
    runs, chosen, gappy, passed_over = measured.runs, [], [], {}
    for rivals in measured.usual:
        present = [measured.measures[name] for name in rivals if name in measured.measures]
        varying = [measure for measure in present if _varies(runs, measure)]
        gaps = {m: runs.select(1 - _usable(m).mean()).item() for m in varying}
        if whole := [measure for measure in varying if gaps[measure] <= measured.most_gaps]:
            chosen.append(whole[0])
        elif varying:
            gappy.append(min(varying, key=gaps.__getitem__))
        elif present:
            passed_over[present[0].name] = "not profiled, because it hardly differs within a task"
    # With too few whole measures, it is better to lose some runs than all the profiles.
    gappy.sort(key=lambda measure: -runs.select(_usable(measure).sum()).item())
    while len(chosen) < 2 and gappy:
        chosen.append(gappy.pop(0))
    reason = (
        f"not profiled, so as to keep the runs that lack it (over {percent(measured.most_gaps)})"
    )
    return chosen, passed_over | {measure.name: reason for measure in gappy}


def can_compare(measured: MeasuredRuns, fewest_runs: int) -> bool:
    """Whether there are two measures, and enough runs that have them and share a task."""
    measures = usual_measures(measured)[0]
    if len(measures) < 2:
        return False
    runs = measured.runs.filter(map(_usable, measures))
    shared = pl.len().over(task_key(runs, by_tracker=False)) >= FEWEST_IN_A_TASK
    return runs.filter(shared).height >= fewest_runs


def compare_runs(
    measured: MeasuredRuns, columns: Sequence[str] | None, held_out: Sequence[str] = ()
) -> tuple[Features, list[Yardstick]]:
    """Learn what is usual for each task, and compare every run with it."""
    if columns is None:
        measures, passed_over = usual_measures(measured)
        measures = [measure for measure in measures if measure.name not in held_out]
        _require_two(measured, measures, passed_over)
    else:
        choices = measured.runs.select(list(measured.measures))
        names = dict.fromkeys(find_column(choices, name) for name in columns)
        measures, passed_over = [measured.measures[name] for name in names], {}
    runs, gaps = _complete(measured.runs, measures)
    owners, yardsticks = owner_numbers(runs), []
    for measure in measures:
        if (yardstick := fit_yardstick(runs, measure, owners)) is None:
            raise InputError(
                f"Profiles from {measured.basis} compare each run with others of its task, and no "
                f"task has {FEWEST_IN_A_TASK} complete runs that differ in {quoted(measure.name)}. "
                "Add runs, or choose other measures with --columns."
            )
        yardsticks.append(yardstick)
    reason = f"its task has under {FEWEST_IN_A_TASK} runs to compare, or all have the same {{}}"
    earlier = (*measured.omissions, *grouped_columns(passed_over), *gaps)
    return _relative(runs, measures, yardsticks, reason, earlier), yardsticks


def compare_new_runs(
    measured: MeasuredRuns, names: Sequence[str], yardsticks: Sequence[Yardstick]
) -> Features:
    """Compare runs with what a model says is usual for their tasks."""
    measures = [
        replace(measured.measures[name], ratio=yardstick.unit == "ratio")
        for name, yardstick in zip(names, yardsticks, strict=True)
    ]
    runs, gaps = _complete(measured.runs, measures)
    reason = "the model does not know the usual {} of its task"
    features = _relative(runs, measures, yardsticks, reason, (*measured.omissions, *gaps))
    if features.runs.is_empty():
        causes = "".join(f" {omission}." for omission in features.omissions)
        known = listed(map(quoted, yardsticks[0].tasks), most=4)
        raise InputError(
            f"No run can be placed.{causes} These profiles compare each run with earlier runs of "
            f"its task. Give complete runs of {known}, or find profiles afresh."
        )
    return features


def _usable(measure: Measure) -> pl.Expr:
    value = col(measure.name)
    return (value.is_finite() & ((value > 0) | (not measure.ratio))).fill_null(False)


def _varies(runs: pl.DataFrame, measure: Measure) -> bool:
    value, key = col(measure.name), task_key(runs, by_tracker=measure.by_tracker)
    middle = value.quantile(0.5, "lower").over(key)
    share = runs.filter(_usable(measure)).select((~value.is_close(middle)).mean()).item()
    return bool(share and share >= _FEWEST_DIFFERING)


def _require_two(measured: MeasuredRuns, measures: list[Measure], why: dict[str, str]) -> None:
    if len(measures) >= 2:
        return
    found = f"only {measures[0].name} differs" if measures else "no measure differs"
    remedy = (
        "Use `praxigram competency` or `praxigram performance` to compare scores. For profiles, "
        "add a column of tokens, cost or steps"
        if measured.basis == "scores"
        else "Use `praxigram skill`. For profiles, record when each step starts and ends"
    )
    others = [n for n in measured.measures if n not in why and measured.measures[n] not in measures]
    choose = f", or name measures with --columns, such as {listed(others[:3], last='or')}"
    raise InputError(
        f"Profiles need two measures of each run, and {found} between the runs of a task. "
        f"{remedy}{choose if others else ''}."
    )


def _complete(runs: pl.DataFrame, measures: list[Measure]) -> tuple[pl.DataFrame, list[Omission]]:
    omissions = []
    for measure in measures:
        lacking, runs = runs.filter(~_usable(measure)), runs.filter(_usable(measure))
        known = col(measure.name).is_finite().fill_null(False)
        for which, fault in ((~known, "is missing"), (known, "is not above 0, as for an idle run")):
            if names := run_names(lacking.filter(which)):
                reason = f"not profiled, because {measure.name} {fault}"
                omissions.append(Omission("run", reason, names))
    return runs, omissions


def _relative(
    runs: pl.DataFrame,
    measures: list[Measure],
    yardsticks: Sequence[Yardstick],
    reason: str,
    earlier: Sequence[Omission],
) -> Features:
    columns = [stick.apply(runs, m.name) for m, stick in zip(measures, yardsticks, strict=True)]
    omissions, kept = list(earlier), pl.repeat(True, runs.height, eager=True)
    for column, yardstick in zip(columns, yardsticks, strict=True):
        if (lost := kept & column.is_null()).any():
            why = reason.format(column.name) + " (with its eye tracker)" * yardstick.by_tracker
            omissions.append(
                Omission("run", f"not profiled, because {why}", run_names(runs.filter(lost)))
            )
            kept &= ~lost
    values = np.column_stack([column.filter(kept).to_numpy() for column in columns])
    return Features(
        runs.filter(kept),
        tuple(replace(m, relative=True) for m in measures),
        values,
        tuple(omissions),
    )
