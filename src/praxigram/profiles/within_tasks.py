"""Runs set against the other runs of their own task, so that profiles are not just the tasks."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
import polars as pl
from polars import col
from pydantic import Field

from praxigram.errors import InputError
from praxigram.profiles.features import (
    MOST_GAPS,
    Features,
    columns_left_out,
    owner_numbers,
    with_any_measure,
)
from praxigram.stats.arrays import Floats, Ints, codes, group_means
from praxigram.study import Measure, Measures, Omission
from praxigram.study.measures import MEASURES
from praxigram.study.options import Checked
from praxigram.study.result import run_names
from praxigram.study.schema import SAME_TASK
from praxigram.wording import listed, quoted

Basis = Literal["scores", "skill features", "recordings"]
Unit = Literal["ratio", "deviation"]
Number = Annotated[float, Field(ge=-1e250, le=1e250)]
Positive = Annotated[float, Field(ge=1e-250, le=1e250)]


FEWEST_IN_A_TASK = 4
"""With fewer runs, standard scores pile up at two values, and noise would look like two kinds."""

ASPECTS: dict[str, tuple[tuple[str, ...], ...]] = {
    "scores": (
        ("score",),
        ("tokens", "cost", "input_tokens", "output_tokens", "api_calls"),
        ("length", "time", "duration"),
    ),
    "skill features": (
        ("duration_operating", "duration"),
        ("duration_before",),
        ("gaze_hotspot_distance_operating",),
        ("gaze_velocity",),
        ("hand_path", "right_path", "left_path"),
        ("coordination",),
        ("head_velocity",),
    ),
    "recordings": (
        ("gaze_velocity",),
        ("gaze_variance",),
        ("hand_speed", "right_speed", "left_speed"),
        ("right_path", "left_path"),
        ("right_sparc", "left_sparc"),
        ("coordination",),
        ("head_velocity",),
    ),
}
"""By basis: measures that say much the same. By default, the first of each that serves is taken."""

# Whole numbers fall into clusters by themselves, so the count serves only where little else does.
_LAST_RESORT = ("step_count",)
# A length that is nearly always the step limit says too little to weigh as much as the score.
_FEWEST_DIFFERING = 0.1
_ROUNDS, _SETTLED, _ROUNDING = 20, 1e-3, 1e-9


class Yardstick(Checked):
    """How one measure is compared within tasks: (value - offset) / span.

    Attributes
    ----------
    unit
        For "ratio", the value is the measure's logarithm to base 2, and the span is 1.
    by_tracker
        Whether a key of `tasks` is the task and then, in brackets, the eye tracker.
    tasks
        The offset and the span in each task.
    """

    unit: Unit
    by_tracker: bool = False
    tasks: dict[str, tuple[Number, Positive]] = Field(min_length=1)

    def apply(self, runs: pl.DataFrame, name: str) -> pl.Series:
        """The column `name` relative to each run's task. Null where the task is unknown."""
        key, keys = _task_key(runs, by_tracker=self.by_tracker), list(self.tasks)
        offset, span = (
            key.replace_strict(keys, numbers, default=None, return_dtype=pl.Float64)
            for numbers in np.array(list(self.tasks.values())).T
        )
        return runs.select(((_value(name, self.unit) - offset) / span).alias(name)).to_series()


def can_compare(measures: Measures, fewest_runs: int) -> bool:
    """Whether there are two measures, and enough runs that have them and share a task."""
    chosen = _usual_measures(measures)[0]
    if len(chosen) < 2:
        return False
    runs = measures.runs.filter(map(_usable, chosen))
    shared = pl.len().over(_task_key(runs, by_tracker=False)) >= FEWEST_IN_A_TASK
    return runs.filter(shared).height >= fewest_runs


def compare_runs(
    measures: Measures, *, named: bool = False, label: str | None = None
) -> tuple[Features, list[Yardstick]]:
    """Learn what is usual for each task, and compare every run with it.

    Unless the measures were `named`, one is taken for each of the `ASPECTS`.
    """
    chosen, passed_over = (list(measures), {}) if named else _usual_measures(measures)
    chosen = [measure for measure in chosen if measure.name != label]
    if len(chosen) < 2 and not named:
        raise _too_few(measures, chosen, passed_over)
    runs, gaps = _without_idle(measures.runs, chosen)
    yardsticks = []
    for measure in chosen:
        if (yardstick := _fit_yardstick(runs, measure)) is None:
            raise InputError(
                f"Profiles from {measures.basis} compare each run with others of its task, and no "
                f"task has {FEWEST_IN_A_TASK} runs that differ in {quoted(measure.name)}. "
                "Add runs, or choose other measures with --columns."
            )
        yardsticks.append(yardstick)
    reason = f"its task has under {FEWEST_IN_A_TASK} runs to compare, or they are all the same"
    earlier = (*measures.omissions, *columns_left_out(passed_over), *gaps)
    return _relative(runs, chosen, yardsticks, (reason, "small_task"), earlier), yardsticks


def compare_new_runs(measures: Measures, yardsticks: Sequence[Yardstick]) -> Features:
    """Compare runs with what a model says is usual for their tasks, measure by measure."""
    chosen = [
        replace(measure, ratio=yardstick.unit == "ratio")
        for measure, yardstick in zip(measures, yardsticks, strict=True)
    ]
    runs, gaps = _without_idle(measures.runs, chosen)
    why = "the model does not know what is usual for its task", "unknown_task"
    features = _relative(runs, chosen, yardsticks, why, (*measures.omissions, *gaps))
    if features.runs.is_empty():
        causes = "".join(f" {omission}." for omission in features.omissions)
        known = listed(map(quoted, yardsticks[0].tasks), most=4)
        raise InputError(
            f"No run can be placed.{causes} These profiles compare each run with earlier runs of "
            f"its task. Give runs of {known}, or find profiles afresh."
        )
    return features


def _usual_measures(measures: Measures) -> tuple[list[Measure], dict[str, str]]:
    """The measures to cluster by default, and the code of each that was passed over."""
    names, aspects = set(measures.names), list(ASPECTS[measures.basis])
    own = {name for rivals in aspects for name in rivals}
    aspects += [(name,) for name in MEASURES if name in names - own]
    if sum(not names.isdisjoint(rivals) for rivals in aspects) < 2:
        aspects.append(_LAST_RESORT)
    runs, chosen, gappy, passed_over = measures.runs, [], [], {}
    for rivals in aspects:
        present = [measures[name] for name in rivals if name in names]
        varying = [measure for measure in present if _varies(runs, measure)]
        gaps = {m: runs.select(1 - _usable(m).mean()).item() for m in varying}
        if whole := [measure for measure in varying if gaps[measure] <= MOST_GAPS]:
            chosen.append(whole[0])
        elif varying:
            gappy.append(min(varying, key=gaps.__getitem__))
        elif present:
            passed_over[present[0].name] = "constant_in_tasks"
    gappy.sort(key=lambda measure: -runs.select(_usable(measure).sum()).item())
    while len(chosen) < 2 and gappy:
        chosen.append(gappy.pop(0))
    return chosen, passed_over | {measure.name: "many_gaps" for measure in gappy}


def _task_key(runs: pl.DataFrame, *, by_tracker: bool) -> pl.Expr:
    """What the runs that are compared with each other share."""
    task = col(SAME_TASK if SAME_TASK in runs.columns else "task").fill_null("")
    if by_tracker and "tracker" in runs.columns:
        return pl.concat_str(task, pl.format("({})", "tracker"), separator=" ", ignore_nulls=True)
    return task


def _value(name: str, unit: Unit) -> pl.Expr:
    return col(name).log(2) if unit == "ratio" else col(name)


def _usable(measure: Measure) -> pl.Expr:
    value = col(measure.name)
    return (value.is_finite() & ((value > 0) | (not measure.ratio))).fill_null(False)


def _varies(runs: pl.DataFrame, measure: Measure) -> bool:
    value, key = col(measure.name), _task_key(runs, by_tracker=measure.by_tracker)
    middle = value.quantile(0.5, "lower").over(key)
    share = runs.filter(_usable(measure)).select((~value.is_close(middle)).mean()).item()
    return bool(share and share >= _FEWEST_DIFFERING)


def _too_few(measures: Measures, chosen: list[Measure], passed_over: dict[str, str]) -> InputError:
    found = f"only {chosen[0].name} differs" if chosen else "no measure differs"
    remedy = (
        "Use `praxigram competency` or `praxigram performance` to compare scores. For profiles, "
        "add a column of tokens, cost or steps"
        if measures.basis == "scores"
        else "Use `praxigram skill`. For profiles, record when each step starts and ends"
    )
    others = [m.name for m in measures if m.name not in passed_over and m not in chosen]
    choose = f", or name measures with --columns, such as {listed(others[:3], last='or')}"
    return InputError(
        f"Profiles need two measures of each run, and {found} between the runs of a task. "
        f"{remedy}{choose if others else ''}."
    )


def _without_idle(runs: pl.DataFrame, chosen: list[Measure]) -> tuple[pl.DataFrame, list[Omission]]:
    """A run that spent nothing did not try, and a ratio of 0 has no logarithm."""
    omissions = []
    for measure in (measure for measure in chosen if measure.ratio):
        idle = (runs[measure.name] <= 0).fill_null(False)
        if idle.any():
            reason = f"not profiled, because {measure.name} is not above 0, as for an idle run"
            omissions.append(Omission("run", reason, run_names(runs.filter(idle)), "idle"))
            runs = runs.filter(~idle)
    return runs, omissions


def _relative(
    runs: pl.DataFrame,
    chosen: list[Measure],
    yardsticks: Sequence[Yardstick],
    why: tuple[str, str],
    earlier: Sequence[Omission],
) -> Features:
    """`why` is the reason and the code for a value whose task has no yardstick."""
    columns = [stick.apply(runs, m.name) for m, stick in zip(chosen, yardsticks, strict=True)]
    lost = [runs[column.name].is_not_null() & column.is_null() for column in columns]
    placed = pl.select(pl.any_horizontal(column.is_not_null() for column in columns)).to_series()
    dropped = pl.select(pl.any_horizontal(lost)).to_series() & ~placed
    omissions, (reason, code) = list(earlier), why
    if dropped.any():
        names = run_names(runs.filter(dropped))
        omissions.append(Omission("run", f"not profiled, because {reason}", names, code))
    for column, yardstick, gaps in zip(columns, yardsticks, lost, strict=True):
        if names := run_names(runs.filter(gaps & placed)):
            cause = reason + " (with its eye tracker)" * yardstick.by_tracker
            omissions.append(
                Omission("value", f"{column.name} not used, because {cause}", names, code)
            )
    relative = [replace(measure, relative=True) for measure in chosen]
    kept = [column.filter(~dropped) for column in columns]
    return with_any_measure(runs.filter(~dropped), relative, kept, omissions)


def _fit_yardstick(runs: pl.DataFrame, measure: Measure) -> Yardstick | None:
    """Learn what is usual in each task that has enough runs. None if no task has.

    A deviation also needs the task's runs to differ.
    """
    by_tracker = measure.by_tracker and "tracker" in runs.columns and runs["tracker"].count() > 0
    unit: Unit = "ratio" if measure.ratio else "deviation"
    value = col("value")
    reach = (value.max() - value.min()).over("key")
    differs = reach > _ROUNDING * value.abs().max().over("key")
    table = runs.filter(_usable(measure)).select(
        "operator", key=_task_key(runs, by_tracker=by_tracker), value=_value(measure.name, unit)
    )
    table = table.with_columns(differs=differs, two=value.n_unique().over("key") == 2).filter(
        pl.len().over("key") >= FEWEST_IN_A_TASK, col("differs") | (unit == "ratio")
    )
    if table.is_empty():
        return None
    offsets, spans = _task_scales(
        table["value"].to_numpy(),
        codes(table["key"].rank("dense").to_numpy()),
        owner_numbers(table),
        spread=unit == "deviation",
    )
    ends = {"low": value.min(), "high": value.max()}
    tasks = table.group_by("key").agg(col("differs", "two").first(), **ends).sort("key")
    low, high = tasks["low"].to_numpy(), tasks["high"].to_numpy()
    if unit == "deviation":
        # Standard scores of a pass and a failure would reveal the task by its pass rate.
        two = tasks["two"].to_numpy()
        offsets = np.where(two, (low + high) / 2, offsets)
        spans = np.where(two, (high - low) / 2, spans)
    offsets = np.where(tasks["differs"].to_numpy(), offsets, low)
    usual = zip(offsets.tolist(), spans.tolist(), strict=True)
    return Yardstick(
        unit=unit, by_tracker=by_tracker, tasks=dict(zip(tasks["key"], usual, strict=True))
    )


def _task_scales(
    values: Floats, task: Ints, operator: Ints, *, spread: bool
) -> tuple[Floats, Floats]:
    """Each task's offset and span in value = offset + span × (the operator's level + noise).

    Plain means would call a task cheap because only the thrifty operators did it. So the levels
    come from the model of operators and tasks. With `spread`, the spans are then set to the
    variance that each task's operators predict, and the model is fitted again until they settle.
    """
    # SciPy's optimisers are slow to import, and a table of runs does not need them.
    from praxigram.stats.design import MOST_TASKS
    from praxigram.stats.mixed import Terms, fit_mixed

    def moments(numbers: Floats) -> tuple[Floats, Floats]:
        means = group_means(numbers, task)
        return means, group_means((numbers - means[task]) ** 2, task)

    means, variances = moments(values)
    offsets, spans = means, np.sqrt(variances) if spread else np.ones(len(means))
    cell_runs = np.unique(task * len(values) + operator, return_counts=True)[1]
    crossed = len(cell_runs) == len(means) * (operator.max() + 1)
    nested = len(cell_runs) == operator.max() + 1
    if nested or (crossed and not np.ptp(cell_runs)) or len(means) > MOST_TASKS:
        return offsets, spans
    terms, ratios = Terms(operator, task, np.empty((len(values), 0))), None
    for _ in range(_ROUNDS if spread else 1):
        relative = (values - offsets[task]) / spans[task]
        if not relative.any():
            break
        fit = fit_mixed(relative, terms, ratios=ratios)
        ratios, noise = fit.ratios, fit.residualize(relative)
        levels = fit.residuals - noise
        expected, between = moments(levels - levels.mean())
        if spread:
            rest = max(float(noise.var()), _ROUNDING)
            total = levels.var() + rest
            expected, spans = expected / total**0.5, np.sqrt(variances * total / (between + rest))
        before, offsets = offsets, means - spans * expected
        if np.abs((offsets - before) / spans).max() < _SETTLED:
            break
    return offsets, spans
