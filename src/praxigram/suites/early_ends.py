"""Tell runs that died from runs that finished."""

import polars as pl

_FULL_LENGTH = 0.9
_QUANTILE = 0.75


def died_early(length: str, task: str = "task") -> pl.Expr:
    """Whether a run of an open-ended task is clearly shorter than that task's other runs.

    Such tasks run to a step limit, and their score falls as they go, so a run that crashed would
    look the best. The limit is not logged. The upper quartile of the lengths stands for it, which
    holds even if most runs died.

    >>> runs = pl.DataFrame({"task": "fire", "steps": [100, 99, 100, 60, 1]})
    >>> runs.select(died_early("steps")).to_series().to_list()
    [False, False, False, True, True]
    """
    limit = pl.col(length).quantile(_QUANTILE, "higher").over(task)
    # One step short is no death: some loggers never write the last.
    return (pl.col(length) < _FULL_LENGTH * limit) & (pl.col(length) < limit - 1)
