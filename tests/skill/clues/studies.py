"""Small measured studies, built straight from feature values."""

import numpy as np
import polars as pl

from praxigram.skill.measured import Feature, Measured

KEYS = {"operator": pl.String, "task": pl.String, "trial": pl.Float64, "grade": pl.Float64}


def measured(features, *, signed=(), difficulty=None, **keys):
    """One unit for each run. `keys` are the runs' operator, task, trial and grade."""
    values = pl.DataFrame({name: np.array(v, float) for name, v in features.items()}).fill_nan(None)
    blank = [None] * values.height
    runs = values.with_columns(
        *(pl.Series(k, keys.get(k, blank), strict=False).cast(kind) for k, kind in KEYS.items()),
        run=pl.format("r{}", pl.int_range(pl.len())),
    )
    ratings = pl.Series(blank if difficulty is None else difficulty, dtype=pl.Float64)
    units = runs.with_columns(run_row=pl.int_range(pl.len()), difficulty=ratings)
    described = (Feature(name, name, name, ("time",), signed=name in signed) for name in features)
    return Measured(units, runs, tuple(described))


def grid(operators, tasks, trials):
    """Every operator does every task so many times."""
    operator, task, trial = np.indices((operators, tasks, trials)).reshape(3, -1)
    return {"operator": operator, "task": task, "trial": trial + 1}


def noise(rng, keys, count):
    """Features that differ by operator, by task and by chance, and not by skill."""
    operator, task = keys["operator"], keys["task"]
    habits = rng.normal(size=(operator.max() + 1, count))[operator]
    knacks = rng.normal(size=(operator.max() + 1, task.max() + 1, count))[operator, task]
    values = np.exp(0.2 * habits + 0.1 * knacks + 0.2 * rng.normal(size=habits.shape))
    return {f"noise{n}": column for n, column in enumerate(values.T)}
