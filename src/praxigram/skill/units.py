"""Cut runs into operational units: from the end of one touch to the end of the next."""

import polars as pl

from praxigram.errors import InputError
from praxigram.skill.hotspots import name_hotspots
from praxigram.study import RUN_KEYS, Omission, Study
from praxigram.study.result import run_names
from praxigram.study.schema import UNLABELLED

SHORTEST_TOUCH = 0.3
"""Seconds. A shorter touch is taken for an error of detection (Chen et al., section 5)."""

_NUMBERS = ("start", "end", "x", "y", "difficulty")
_START, _END = pl.col("start"), pl.col("end")
# Where a run gives only starts, or only ends, each step is an instant.
_INSTANTS = ((_START.count() == 0) | (_END.count() == 0)).over("run_row")
FINISH = pl.when(_INSTANTS).then(pl.coalesce(_END, _START)).otherwise(_END)
"""When a unit is over."""


def find_units(study: Study) -> tuple[pl.DataFrame, list[Omission]]:
    """The units that the steps alone give, and the touches left out.

    Returns
    -------
    units
        In time order within each run: run, operator, task, run_row (the row of `study.runs`), unit,
        step, x, y, begin, start, end and difficulty. A run's first unit has no `begin`.
    omissions
        The touches that were too short, and guided runs that are unfinished beside finished ones.
    """
    if "steps" in study.tables and not study.has("steps"):
        raise InputError(
            "The steps table has no usable row. Give each step a run, a name, a start and an end, "
            "or leave the table out to score whole runs. If it comes from `praxigram capture`, no "
            "touch was found in the video, and its report says what was seen."
        )
    steps = study.table("steps")
    steps = steps.with_columns(
        *(pl.lit(None, pl.Float64).alias(name) for name in _NUMBERS if name not in steps.columns),
        run_row=study.run_rows("steps"),
    )
    steps = labelled(steps)
    if not steps["start"].count() and not steps["end"].count():
        raise InputError(
            "The steps have no times, and skill needs them. Add the columns start and "
            "end, in seconds, to the steps table; start alone will do."
        )
    finished, omissions = without_unfinished(study, steps)
    steps, omissions = (finished, omissions) if finished.height else (steps, [])
    brushes = accidental(steps)
    brief, kept = steps.filter(brushes), steps.filter(~brushes)
    ordered = in_step_order(name_hotspots(kept), ties_by_end=True)
    return _as_units(ordered), omissions + ([brief_touches(brief)] if brief.height else [])


def without_unfinished(study: Study, steps: pl.DataFrame) -> tuple[pl.DataFrame, list[Omission]]:
    """The steps, which need run_row, without the guided runs that are under way or were left.

    Such a run would pass for a quick one, and would teach that the later steps are optional.
    """
    if not {"log_format", "outcome"} <= set(study.runs.columns):
        return steps, []
    source, outcome = (study.runs[name].cast(pl.String) for name in ("log_format", "outcome"))
    rows = ((source == "guidance") & (outcome == "unfinished")).arg_true()
    if rows.is_empty():
        return steps, []
    omission = Omission("run", "it is unfinished", run_names(study.runs[rows]), "unfinished")
    return steps.filter(~pl.col("run_row").is_in(rows.implode())), [omission]


def labelled(steps: pl.DataFrame) -> pl.DataFrame:
    """The steps without those that have neither a label nor a place."""
    return steps.filter(pl.col("step").ne_missing(UNLABELLED)) if "step" in steps.columns else steps


def in_step_order(steps: pl.DataFrame, *, ties_by_end: bool = False) -> pl.DataFrame:
    """Steps by run_row, each run in time order, or in row order where it has no times.

    They need the columns run_row, start and end. A step without times stays behind the row above
    it. Steps that start together keep their row order or, with `ties_by_end`, end in order.

    >>> steps = pl.DataFrame({"step": [*"abc"], "run_row": 0, "start": [5, None, 1], "end": None})
    >>> in_step_order(steps)["step"].to_list()
    ['c', 'a', 'b']
    """
    if not steps["start"].count() and not steps["end"].count():
        return steps.sort("run_row", maintain_order=True)
    moment = pl.coalesce(_START, _END).forward_fill().over("run_row")
    ties = [_END.fill_null(float("inf"))] if ties_by_end else []
    return steps.sort("run_row", moment, *ties, maintain_order=True)


def is_brush(steps: pl.DataFrame) -> pl.Series:
    """Which steps are detected touches too brief to be meant. They need start, end, x and y.

    A touch has a place. A step without one was logged, and an instant has no length to judge.
    """
    # Rounded, because 1.4 - 1.1 falls short of 0.3 in binary.
    brief = (_END - _START).round(6).is_between(0, SHORTEST_TOUCH, closed="none")
    placed = pl.col("x").is_not_null() & pl.col("y").is_not_null()
    if "confidence" in steps.columns:  # Capture has judged these touches, or a user has.
        placed &= pl.col("confidence").is_null()
    return steps.select((brief & placed).fill_null(False)).to_series()


def accidental(steps: pl.DataFrame) -> pl.Series:
    """The brushes, apart from those that are plainly how the work is done.

    That is so where most steps are that quick, as an agent's clicks are, and of a named step that
    most of a task's runs have and that is never any longer.
    """
    brush = is_brush(steps)
    if not 0 < brush.sum() < len(brush) / 2:
        return pl.repeat(False, len(brush), eager=True)
    if "step" not in steps.columns:
        return brush
    runs, same = pl.col("run_row").n_unique(), ("task", "step")
    usual = runs.over(same) > pl.max_horizontal(1, runs.over("task") / 2)
    routine = pl.col("step").is_not_null() & pl.col("brush").all().over(same) & usual
    return brush & ~steps.with_columns(brush=brush).select(routine).to_series()


def brief_touches(touches: pl.DataFrame) -> Omission:
    """The record of steps that are left out for lasting under `SHORTEST_TOUCH`."""
    steps = touches.get_column("step", default=pl.Series([None] * touches.height))
    items = tuple(
        f"run {run}, {step or 'touch'} at {start:.10g} s"
        for run, step, start in zip(run_names(touches), steps, touches["start"], strict=True)
    )
    return Omission("row", f"the touch lasts under {SHORTEST_TOUCH} s", items, "brief_touch")


def _as_units(ordered: pl.DataFrame) -> pl.DataFrame:
    free = pl.col("finish").cum_max().shift().over("run_row")
    return ordered.with_columns(finish=FINISH).select(
        *RUN_KEYS,
        "run_row",
        pl.int_range(1, pl.len() + 1).over("run_row").alias("unit"),
        "step",
        "x",
        "y",
        pl.when(free.is_not_null()).then(pl.min_horizontal(free, _START, _END)).alias("begin"),
        "start",
        "end",
        "difficulty",
    )
