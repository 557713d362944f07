"""Distributions and correlations of the measures of a set of runs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from praxigram.study.traits import Trait
from praxigram.wording import figure, listed

REDUNDANT_ABOVE = 0.75
"""The absolute correlation above which two measures say much the same."""

_FEWEST_TO_CORRELATE = 3
_FEWEST_TO_TRUST = 10


@dataclass(frozen=True)
class Overview:
    """Each measure alone, and each pair.

    Attributes
    ----------
    distributions
        metric, runs, mean, sd, min, q1, median, q3, max.
    correlations
        metric, versus, correlation (Pearson, over the runs that have both), runs, redundant.
        One row per pair; the correlation is missing where either measure is constant.
    findings
        What the redundancy check found.
    """

    distributions: pl.DataFrame
    correlations: pl.DataFrame
    findings: tuple[str, ...]


def overview(
    runs: pl.DataFrame, traits: Sequence[Trait], *, redundant_above: float = REDUNDANT_ABOVE
) -> Overview:
    """Describe the columns of `runs` that `traits` name, and check them for redundancy."""
    columns = [runs[trait.name].cast(pl.Float64) for trait in traits]
    correlations = _correlations(columns).with_columns(
        redundant=(pl.col("correlation").abs() > redundant_above).fill_null(False)
    )
    titles = {trait.name: trait.title for trait in traits}
    return Overview(
        _distributions(columns), correlations, _redundancy(correlations, titles, redundant_above)
    )


def steady_mean(column: str) -> pl.Expr:
    """A group's mean, to twelve digits, since the last ones follow the order of summation."""
    return pl.selectors.by_name(column).mean().round_sig_figs(12)


def _distributions(columns: list[pl.Series]) -> pl.DataFrame:
    rows = [
        (
            column.name,
            column.count(),
            column.mean(),
            column.std(),
            *(column.quantile(share, "linear") for share in (0, 0.25, 0.5, 0.75, 1)),
        )
        for column in columns
    ]
    numbers = dict.fromkeys(["mean", "sd", "min", "q1", "median", "q3", "max"], pl.Float64)
    return pl.DataFrame(rows, {"metric": pl.String, "runs": pl.Int64, **numbers}, orient="row")


def _correlations(columns: list[pl.Series]) -> pl.DataFrame:
    names = np.array([column.name for column in columns], dtype=str)
    values = np.array([_standardised(column) for column in columns] or np.empty((0, 0)))
    given = np.isfinite(values).astype(np.float64)
    values = np.nan_to_num(values)
    # Entry (a, b) of each sum runs over the rows that have both a and b.
    count = given @ given.T
    with np.errstate(divide="ignore", invalid="ignore"):
        total = values @ given.T
        spread = values**2 @ given.T - total**2 / count
        spread[(spread < 1e-9) | (count < _FEWEST_TO_CORRELATE)] = np.nan
        matrix = (values @ values.T - total * total.T / count) / np.sqrt(spread * spread.T)
    first, second = np.triu_indices(len(columns), 1)
    return pl.DataFrame(
        {
            "metric": names[first],
            "versus": names[second],
            "correlation": np.clip(matrix[first, second], -1, 1).round(12),
            "runs": count[first, second].astype(np.int64),
        }
    ).fill_nan(None)


def _standardised(column: pl.Series) -> pl.Series:
    """Centre and scale first, so that the sums lose no precision."""
    if column.min() == column.max():
        return column * 0.0
    return (column - column.mean()) / column.std()


def _redundancy(
    correlations: pl.DataFrame, titles: dict[str, str], threshold: float
) -> tuple[str, ...]:
    known = correlations.drop_nulls("correlation").filter(pl.col("runs") >= _FEWEST_TO_TRUST)
    if known.is_empty():
        return ()
    ranked = known.sort(pl.col("correlation").abs(), descending=True, maintain_order=True)
    pairs = [
        f"{titles[metric]} with {titles[versus]} ({figure(correlation, like=1)})"
        for metric, versus, correlation in ranked.select(
            "metric", "versus", "correlation"
        ).iter_rows()
    ]
    if redundant := int(ranked["redundant"].sum()):
        return (
            f"Some measures say much the same, with a correlation beyond {threshold:g}: "
            f"{listed(pairs[:redundant], most=4)}.",
        )
    return (
        f"No measure is redundant: the strongest correlation, {pairs[0]}, "
        f"is within the limit of {threshold:g}.",
    )
