"""Which of a model's tasks each run is held to, and which step each unnamed touch is."""

from collections.abc import Mapping

import numpy as np
import polars as pl
from polars import col
from scipy.spatial import KDTree

from praxigram.errors import InputError
from praxigram.tasks.model import TaskBook, TaskModel
from praxigram.tasks.sequences import UNNAMED_TASK
from praxigram.wording import listed, quoted

_MOST_LISTED = 50


def match_tasks(
    steps: pl.DataFrame,
    book: TaskBook,
    task: str | None = None,
    *,
    remedy: str = "with --task, or in a column called task",
) -> pl.DataFrame:
    """Add model (the task that serves each row, or null) and guessed (whether its steps chose it).

    Parameters
    ----------
    task
        Serves the runs that name none of the model's tasks.
    remedy
        Where an error tells the user to name the task.

    Raises
    ------
    InputError
        If no run is served.
    """
    names = list(book.tasks)
    choices = listed(map(quoted, names), most=_MOST_LISTED, last="or")
    if steps.is_empty():
        raise InputError("The steps table has no rows. Give at least one run.")
    if task is not None and task not in names:
        raise InputError(f"The model has no task {quoted(task)}. Choose {choices}.")
    others = task or (UNNAMED_TASK if names == [UNNAMED_TASK] else None)
    own = col("task").fill_null(names[0] if len(names) == 1 else task or UNNAMED_TASK)
    model = pl.when(own.is_in(names)).then(own).otherwise(pl.lit(others, pl.String))
    steps = steps.with_columns(model=model)
    fits = _best_fits(steps.filter(col("model").is_null(), col("task").is_null()), book.tasks)
    sure = fits.filter(col("run_row").is_unique())
    steps = steps.join(sure, on="run_row", how="left", maintain_order="left").with_columns(
        model=pl.coalesce("model", "fit"), guessed=col("fit").is_not_null()
    )
    if steps["model"].count():
        return steps.drop("fit")
    if given := listed(map(quoted, steps["task"].drop_nulls().unique().sort()), most=3):
        problem = f"The model lacks the task of the runs, which are of {given}"
    elif fitting := listed(map(quoted, fits["fit"].unique().sort()), most=_MOST_LISTED):
        problem = f"The runs name no task, and their steps fit {fitting} alike"
    else:
        problem = "The runs name no task, and their steps fit none of the model's"
    raise InputError(f"{problem}. Name {choices} {remedy}.")


def _best_fits(steps: pl.DataFrame, models: Mapping[str, TaskModel]) -> pl.DataFrame:
    """run_row and fit: the tasks that know most of a run's steps, and at least half of them.

    Among those, any that has the steps at their hotspots wins. Order and completeness count for
    nothing, or a run's mistakes could choose the task that excuses them.
    """
    scores = [pl.DataFrame(schema={"run_row": steps["run_row"].dtype, "fit": pl.String})]
    if steps.is_empty():
        return scores[0]
    for name, model in models.items():
        spots = _hotspots(model)
        xs, ys = ({step: at[axis] for step, at in spots.items()} for axis in (0, 1))
        x, y = (
            col("step").replace_strict(v, default=None, return_dtype=pl.Float64) for v in (xs, ys)
        )
        near = ((col("x") - x) ** 2 + (col("y") - y) ** 2).sqrt() <= _reach(spots)
        known = col("step").is_in(list(model.steps)).fill_null(False)
        scores.append(
            name_touches(steps, model)
            .group_by("run_row")
            .agg(known=known.mean(), placed=near.fill_null(False).mean() > 0.5)
            .with_columns(fit=pl.lit(name))
        )
    fits = pl.concat(scores, how="diagonal").filter(col("known") >= 0.5)
    for merit in ("known", "placed"):
        fits = fits.filter(col(merit) == col(merit).max().over("run_row"))
    return fits.select("run_row", "fit")


def name_touches(steps: pl.DataFrame, model: TaskModel) -> pl.DataFrame:
    """Name each unnamed touch by the nearest hotspot, if within half of the hotspots' usual gap."""
    spots = _hotspots(model)
    unnamed = steps.select(col("step").is_null() & col("x").is_finite() & col("y").is_finite())
    rows = unnamed.to_series().arg_true()
    if not spots or rows.is_empty():
        return steps
    distance, nearest = KDTree(list(spots.values())).query(steps[rows].select("x", "y").to_numpy())
    near = (distance <= _reach(spots)) & np.isfinite(distance)
    names = pl.Series(list(spots)).gather(np.asarray(nearest)[near])
    return steps.with_columns(steps["step"].clone().scatter(rows.filter(near), names))


def _hotspots(model: TaskModel) -> dict[str, tuple[float, float]]:
    return {n: (s.x, s.y) for n, s in model.steps.items() if s.x is not None and s.y is not None}


def _reach(spots: Mapping[str, tuple[float, float]]) -> float:
    if not spots:
        return 0
    places = np.unique(list(spots.values()), axis=0)
    return float(np.median(KDTree(places).query(places, k=[2])[0]) / 2)
