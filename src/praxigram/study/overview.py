"""Distributions and correlations of the measures of a set of runs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from praxigram.stats.arrays import without_rounding_error
from praxigram.study.finding import Finding, Priority
from praxigram.study.measure import Measure

REDUNDANT_ABOVE = 0.75
"""The absolute correlation above which two measures say much the same."""

_FEWEST_TO_CORRELATE = 3
_FEWEST_TO_TRUST = 10
_MOST_NAMED = 4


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
    facts
        What the redundancy check found.
    """

    distributions: pl.DataFrame
    correlations: pl.DataFrame
    facts: tuple[Finding, ...]


def overview(
    runs: pl.DataFrame, measures: Sequence[Measure], *, redundant_above: float = REDUNDANT_ABOVE
) -> Overview:
    """Describe the columns of `runs` that `measures` name, and check them for redundancy."""
    columns = [runs[measure.name].cast(pl.Float64) for measure in measures]
    correlations = _correlations(columns).with_columns(
        redundant=(pl.col("correlation").abs() > redundant_above).fill_null(False)
    )
    titles = {measure.name: measure.title for measure in measures}
    return Overview(
        distributions(columns), correlations, _redundancy(correlations, titles, redundant_above)
    )


def steady_mean(column: str) -> pl.Expr:
    """A group's mean, to twelve digits, since the last ones follow the order of summation."""
    return pl.selectors.by_name(column).mean().round_sig_figs(12)


def distributions(columns: list[pl.Series]) -> pl.DataFrame:
    """The `distributions` of an `Overview`, from columns of floats."""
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
    ends = np.array([column.min(), column.max()], float)
    if not np.ptp(without_rounding_error(ends)) > 0:
        return column * 0.0
    return (column - column.mean()) / column.std()


def _redundancy(
    correlations: pl.DataFrame, titles: dict[str, str], limit: float
) -> tuple[Finding, ...]:
    known = correlations.drop_nulls("correlation").filter(pl.col("runs") >= _FEWEST_TO_TRUST)
    if known.is_empty():
        return ()
    ranked = known.sort(pl.col("correlation").abs(), descending=True, maintain_order=True)
    pairs = ranked.select(pl.col("metric", "versus").replace(titles), "correlation")
    if redundant := int(ranked["redundant"].sum()):
        values = {
            "limit": limit,
            "count": redundant,
            "pairs": pairs.head(min(redundant, _MOST_NAMED)),
        }
        return (Finding("measures.redundant", values, priority=Priority.LIMIT),)
    values = {"limit": limit, "pairs": pairs.head(1)}
    return (Finding("measures.none_redundant", values, priority=Priority.LIMIT),)
