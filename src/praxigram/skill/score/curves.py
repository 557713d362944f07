"""A learning curve for each operator, and for each task that an operator repeated."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from praxigram.numerics.learning_curve import fit_learning_curve

CONFOUNDED = "trial and task confounded"

_KEYS = {"operator": pl.String, "task": pl.String}
_CURVES = pl.Schema(
    _KEYS
    | {"trials": pl.Int64, "status": pl.String}
    | dict.fromkeys(("first", "last", "plateau", "plateau_trial"), pl.Float64)
)
_POINTS = pl.Schema(_KEYS | dict.fromkeys(("trial", "skill", "fitted"), pl.Float64))


def learning_curves(runs: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Give `Scores.curves` and `Scores.curve_points` for these scored runs."""
    known = runs.drop_nulls(["operator", "trial", "skill"]).sort("operator", "task", "trial")
    confounded = _confounded(known)
    curves: list[tuple[object, ...]] = []
    points: list[tuple[object, ...]] = []
    for operator, task, trial_list, skill_list in _series(known):
        trials, skill = np.array(trial_list, dtype=float), np.array(skill_list)
        if task is None and confounded:
            curves.append((operator, None, len(set(trial_list)), CONFOUNDED, *[None] * 4))
            continue
        curve = fit_learning_curve(trials, skill)
        ends = (curve.fitted[0], curve.fitted[-1], curve.plateau, curve.plateau_trial)
        curves.append((operator, task, len(curve.trials), curve.status, *ends))
        place = np.searchsorted(curve.trials, trials)
        means = np.bincount(place, skill) / np.bincount(place)
        rows = zip(curve.trials, means, curve.fitted, strict=True)
        points += [(operator, task, *row) for row in rows]
    return (
        pl.DataFrame(curves, _CURVES, orient="row").sort("operator", "task"),
        pl.DataFrame(points, _POINTS, orient="row").sort("operator", "task", "trial"),
    )


def _series(runs: pl.DataFrame) -> Iterator[tuple[str, str | None, list[float], list[float]]]:
    whole = runs.group_by("operator").agg(pl.lit(None).alias("task"), "trial", "skill")
    yield from whole.iter_rows()
    if runs["task"].n_unique() > 1:
        by_task = runs.drop_nulls("task").group_by("operator", "task").agg("trial", "skill")
        yield from by_task.filter(pl.col("trial").list.n_unique() > 1).iter_rows()


def _confounded(runs: pl.DataFrame) -> bool:
    """Whether tasks explain most of the trial, so that centring each task removes the learning."""
    trial = pl.col("trial")
    within, total = (
        (trial - mean).pow(2).sum() for mean in (trial.mean().over("task"), trial.mean())
    )
    return bool(runs.select(within < total / 2).item())
