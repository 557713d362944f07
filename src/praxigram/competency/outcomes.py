"""From the rows of the scores table to one outcome for each run."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl
from polars import col

from praxigram.errors import InputError
from praxigram.study import RUN_KEYS, Omission, Study
from praxigram.study.columns import is_id_name, plain_name
from praxigram.study.ordering import natural_order
from praxigram.study.result import run_names
from praxigram.suites import Suite
from praxigram.suites.early_ends import died_early
from praxigram.wording import counted

_ROW = "__run__"
_NO_MEASURES = (*RUN_KEYS, "trial", "timestep", "score", "episode", "simulated")
_FEWEST_TO_SEE_A_TOTAL = 5
_FEW_RUNS = 3


@dataclass(frozen=True)
class Outcomes:
    """The usable runs of a benchmark, in order of operator, task and run.

    Attributes
    ----------
    finals
        run, operator, task (spelled as in the data), steps (the run's number of timesteps; null
        where the table has none), score, and the last value of each further measure.
    curves
        run, operator, task, timestep, score and the measures, in time order. None if no run has
        several timesteps. A score may be missing, but not a run's last.
    measures
        The further columns of numbers that some run has, such as cumulative_api_calls.
    notes
        Sentences on how rows were combined.
    """

    finals: pl.DataFrame
    curves: pl.DataFrame | None
    measures: tuple[str, ...]
    omissions: tuple[Omission, ...]
    notes: tuple[str, ...]


def outcomes_of(study: Study, suite: Suite | None) -> Outcomes:
    """Take each run's final score: its last timestep, or the mean of its episodes.

    A `final_score` in the runs table, such as a last evaluation, takes the place of that.
    A run is left out if it ends without a score, or died early in an open-ended task.
    """
    scores = study.table("scores")
    measures = tuple(
        column.name
        for column in scores
        if column.dtype.is_numeric()
        and column.count()
        and plain_name(column.name) not in (*_NO_MEASURES, "steps")
        and not is_id_name(column.name)
    )
    timed = "timestep" in scores.columns and scores["timestep"].count() > 0
    rows = scores.select(
        pl.Series(_ROW, study.run_rows("scores")),
        col("timestep") if timed else pl.lit(None, pl.Float64).alias("timestep"),
        col("score", *measures).cast(pl.Float64).fill_nan(None),
    )
    if "episode" not in map(plain_name, scores.columns):
        _refuse_running_totals(rows)
        rows, notes = _last_of_repeats(rows)
    else:
        notes = []
    steps = _mean_of_episodes(rows, measures)
    if steps.height < rows.height:
        notes.append("Rows of one run are its episodes: they were averaged, and count as one run.")

    runs = _with_keys(_finals(study, steps, measures), study)
    runs = runs.with_columns(reason=_fault(runs, suite))
    finals = runs.filter(col("reason").is_null())
    omissions = tuple(
        Omission("run", group["reason"][0], run_names(group))
        for group in runs.drop_nulls("reason").partition_by("reason")
    )
    if finals.is_empty():
        causes = "".join(f" {omission}." for omission in omissions)
        raise InputError(f"No run has a usable score.{causes} Give runs that finished.")
    curves = None
    if (finals["steps"] > 1).any():
        curves = finals.select(_ROW, *RUN_KEYS).join(steps, on=_ROW, maintain_order="left_right")
        curves = curves.drop(_ROW).drop_nulls("timestep")
    finals = finals.select(*RUN_KEYS, "steps", "score", *measures)
    return Outcomes(finals, curves, measures, omissions, tuple(notes))


def few_runs(runs: pl.Series) -> Iterator[str]:
    """A caution, given each operator's number of runs of each task."""
    if runs.is_empty():
        return
    if (runs == 1).all():
        yield (
            "Each operator has one run of each task, so there are no intervals, and no difference "
            "can be told from chance."
        )
    elif 2 * (runs == 1).sum() > len(runs):
        yield (
            "Most tasks were run only once by an operator, and a score that rests mostly on such "
            "tasks gets no interval. Five or more runs of each would help."
        )
    elif 2 * (runs <= _FEW_RUNS).sum() >= len(runs):
        yield (
            f"Most tasks have {_FEW_RUNS} runs or fewer by an operator, so more runs could change "
            "a lead, and any interval is too narrow. Five or more of each would help."
        )


def _refuse_running_totals(rows: pl.DataFrame) -> None:
    """Untimed rows of a run are episodes, unless they only ever climb, as steps would."""
    runs = (
        rows.filter(col("timestep").is_null())
        .group_by(_ROW)
        .agg(pl.len(), least=col("score").diff().min(), most=col("score").diff().max())
        .filter(col("len") >= _FEWEST_TO_SEE_A_TOTAL, (col("least") != 0) | (col("most") != 0))
    )
    if runs.height and ((runs["least"] >= 0) | (runs["most"] <= 0)).all():
        raise InputError(
            "Each run has several scores that move only one way, like running totals, but no "
            "timestep. Say which column counts the steps with --column timestep=NAME, or add a "
            "column named episode if each row is a whole episode."
        )


def _last_of_repeats(rows: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
    """A run that was resumed logs some timesteps again. The later rows are the ones it kept.

    Where most timesteps repeat, the rows are episodes instead, and all stay.
    """
    last = pl.struct(_ROW, "timestep").is_last_distinct() | col("timestep").is_null()
    went_back = (col("timestep").diff() < 0).any().over(_ROW)
    resumed = went_back | (last.mean().over(_ROW) > 0.5)
    kept = rows.filter(last | ~resumed)
    if kept.height == rows.height:
        return rows, []
    again = counted(rows.height - kept.height, "timestep")
    return kept, [f"{again} came twice in one run, as after a restart. The later row counts."]


def _mean_of_episodes(rows: pl.DataFrame, measures: tuple[str, ...]) -> pl.DataFrame:
    """One row for each run and timestep, in that order."""
    keys = [_ROW, "timestep"]
    if rows.select(keys).n_unique() < rows.height:
        rows = rows.group_by(keys).agg(col("score", *measures).sort().mean().round_sig_figs(14))
    return rows.sort(keys, nulls_last=False)


def _finals(study: Study, steps: pl.DataFrame, measures: tuple[str, ...]) -> pl.DataFrame:
    finals = steps.group_by(_ROW, maintain_order=True).agg(
        col("timestep").count().replace(0, None).cast(pl.Int64).alias("steps"),
        col("score", *measures).last(),
        reach=col("timestep").max(),
    )
    if "final_score" not in study.runs.columns:
        return finals
    stated = study.run_numbers("final_score").gather(finals[_ROW])
    return finals.with_columns(score=pl.coalesce(stated, "score"))


def _with_keys(finals: pl.DataFrame, study: Study) -> pl.DataFrame:
    keys = study.runs.select(RUN_KEYS)[finals[_ROW]]
    order = [keys["operator"], keys["task"], natural_order(keys["run"]), keys["run"]]
    return keys.hstack(finals).sort(order)


def _fault(runs: pl.DataFrame, suite: Suite | None) -> pl.Series:
    """Why each run cannot be used, or null."""
    open_ended = {
        name: suite.name_of(name)
        for name in runs["task"].unique()
        if suite and (task := suite.task(name)) and task.kind == "open"
    }
    level = col("task").replace_strict(open_ended, default=None, return_dtype=pl.String)
    return (
        runs.with_columns(level=level)
        .select(
            pl.when(col("score").is_null())
            .then(pl.lit("the final score is blank"))
            .when(col("level").is_not_null() & died_early("reach", "level"))
            .then(pl.lit("it died early in a task that runs to a step limit"))
        )
        .to_series()
    )
