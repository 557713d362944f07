"""What difficulty and habits share: stages of practice, and means that allow for one another."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from praxigram.numerics.arrays import Floats
from praxigram.skill.measured import Measured

_SWEEPS = 30
_MOST_EARLY = 2
_BORROWED = 3
_PAUSES = ("duration_before", "duration_gazing")


def staged_units(measured: Measured, columns: Sequence[str]) -> pl.DataFrame:
    """The units with these columns (null if not measured), and their place in practice.

    `attempt` counts a person's trials of one task from 1, and `stage` is "early", "middle" or
    "late". Both are null unless that person did that task in at least two trials. `person` is
    the operator's number, or the run's where no operator is named.
    """
    own = ("operator", "task")
    attempt, attempts = pl.col("attempt"), pl.col("attempt").max().over(own)
    third = (attempts // 3).clip(1)
    runs = (
        measured.runs.select(*own, "trial")
        .with_row_index("run_row")
        .with_columns(attempt=pl.col("trial").cast(pl.Float64).rank("dense").over(own))
        .with_columns(attempt=pl.when(attempts > 1).then(attempt))
        .with_columns(
            stage=pl.when(attempt <= third.clip(1, _MOST_EARLY))
            .then(pl.lit("early"))
            .when(attempt > attempts - third)
            .then(pl.lit("late"))
            .when(attempt.is_not_null())
            .then(pl.lit("middle")),
            person=pl.when(pl.col("operator").is_null())
            .then(pl.col("run_row"))
            .otherwise(pl.col("run_row").min().over("operator")),
        )
    )
    units = measured.units
    values = [
        (pl.col(name) if name in units else pl.lit(None)).cast(pl.Float64).alias(name)
        for name in columns
    ]
    return units.select(*own, "step", "unit", "run_row", *values).hstack(
        runs.select("trial", "attempt", "stage", "person")[units["run_row"]]
    )


def logged(name: str) -> pl.Expr:
    """A column's logarithm, after adding a tenth of its mean so that a zero is not extreme.

    A pause gets a tenth of the mean step as well: between steps of a minute, one second is no
    different from three.
    """
    value = pl.col(name).clip(0)
    usual = value.mean()
    if name in _PAUSES:
        usual += pl.col("duration_operating").mean().fill_null(0)
    return pl.when(value.mean() > 0).then((value + usual / 10).log()).alias(name)


def effects(frame: pl.DataFrame, value: str, *factors: Sequence[str]) -> list[pl.Series]:
    """Fit `value` as a sum of one effect per factor, by least squares (backfitting).

    Each factor is a list of columns. Gives each factor's effect on each row, null where the value
    is. What the data cannot share out between two factors goes to the earlier one.

    >>> frame = pl.DataFrame({"v": [1.0, 3, 3, 5], "step": [*"abab"], "who": [*"xxyy"]})
    >>> [effect.to_list() for effect in effects(frame, "v", ["step"], ["who"])]
    [[2.0, 4.0, 2.0, 4.0], [-1.0, -1.0, 1.0, 1.0]]
    """
    known = frame[value].is_not_null().to_numpy()
    rows = frame.filter(known).with_row_index("_row")
    left = rows[value].to_numpy().astype(float)
    groups = [rows.select(pl.col("_row").min().over(f)).to_series().to_numpy() for f in factors]
    sizes = [np.bincount(group)[group] for group in groups]
    found = np.zeros((len(factors), rows.height))
    for _ in range(_SWEEPS):
        for effect, group, size in zip(found, groups, sizes, strict=True):
            change = np.bincount(group, left)[group] / size
            effect += change
            left -= change
    whole: Floats = np.full((len(factors), frame.height), np.nan)
    whole[:, known] = found
    return [pl.Series(value, effect, nan_to_null=True) for effect in whole]


def means(frame: pl.DataFrame, by: Sequence[str], *, pool: Sequence[str]) -> pl.DataFrame:
    """The `mean` of the column "value" in each group, its `count`, `error` and `freedom`.

    A few values can agree by luck, so each group's variance borrows up to three degrees of
    freedom from the groups that share its `pool` columns.
    """
    own = pl.col("count").cast(pl.Float64) - 1
    squares = pl.col("variance").fill_null(0) * own
    shared = own.sum().over(pool)
    borrowed = (shared - own).clip(0, _BORROWED)
    freedom = own + borrowed
    variance = (squares + borrowed * squares.sum().over(pool) / shared) / freedom
    value = pl.col("value").sort()
    return (
        frame.drop_nulls("value")
        .group_by(by, maintain_order=True)
        .agg(mean=value.mean(), variance=value.var(), count=pl.len())
        .with_columns(
            error=pl.when(freedom > 0).then((variance / pl.col("count")).sqrt().clip(1e-6)),
            freedom=freedom,
        )
        .drop("variance")
    )
