"""How well raters who graded the same runs agree."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from polars import col

from praxigram.errors import InputError
from praxigram.stats.arrays import Ints
from praxigram.stats.design import Design
from praxigram.stats.inference import Estimate, adjust
from praxigram.stats.mixed import TINY
from praxigram.stats.operators import FEWEST_OPERATORS
from praxigram.stats.reliability import Coefficient, Intraclass, nominal_alpha, runs_needed
from praxigram.study import Measures, Omission, Study
from praxigram.study.bookkeeping import kind_of
from praxigram.study.ordering import by_name
from praxigram.study.ratings import RATED, RATER, raters_columns
from praxigram.wording import listed, quoted

AGREEMENT = pl.Schema(
    {"measure": pl.String, "statistic": pl.String}
    | dict.fromkeys(("agreement", "low", "high"), pl.Float64)
    | dict.fromkeys(("consistency", "consistency_low", "consistency_high", "same"), pl.Float64)
    | dict.fromkeys(("raters_needed", "raters", "runs", "ratings"), pl.Int64)
)
RATERS = pl.Schema(
    {"measure": pl.String, "rater": pl.String, "runs": pl.Int64}
    | dict.fromkeys(("mean", "leniency", "low", "high", "p", "p_adjusted"), pl.Float64)
)

# A text with more distinct values is a comment, and no grade.
_MOST_CATEGORIES = 20


@dataclass(frozen=True)
class Agreement:
    """The tables `AGREEMENT` and `RATERS`, and the grades that could not be compared."""

    grades: pl.DataFrame
    raters: pl.DataFrame
    omissions: tuple[Omission, ...]


def has_ratings(study: Study) -> bool:
    """Whether the study has a row or a column for each of several raters."""
    return study.ratings is not None or bool(raters_columns(study.runs.columns))


def compare_raters(measures: Measures, columns: Sequence[str] | None = None) -> Agreement:
    """The agreement on each grade. `columns` are those of one grade, one for each rater."""
    rows, raters, lacking = [], [RATERS.to_frame()], []
    grades = dict(_ratings(measures, columns))
    for name, ratings in grades.items():
        ratings = ratings.drop_nulls("value").filter(pl.len().over(RATED) > 1)
        numeric = ratings["value"].dtype.is_numeric()
        distinct = ratings["value"].n_unique()
        if (
            ratings[RATED].n_unique() < FEWEST_OPERATORS
            or distinct < 2
            or (not numeric and distinct > _MOST_CATEGORIES)
        ):
            lacking.append(name)
            continue
        counts = {"raters": ratings[RATER].n_unique(), "runs": ratings[RATED].n_unique()}
        same = ratings.group_by(RATED).agg(col("value").n_unique() == 1)["value"].mean()
        figures = _of_numbers(ratings) if numeric else _of_categories(ratings)
        if figures is None:
            lacking.append(name)
            continue
        rows.append({"measure": name, **figures, **counts, "same": same, "ratings": len(ratings)})
        if numeric:
            own = _leniency(ratings, families=len(grades)).with_columns(measure=pl.lit(name))
            raters.append(own.select(RATERS.names()).cast(RATERS))
    reason = "too few runs have two raters' grades that can be compared"
    return Agreement(
        pl.DataFrame(rows, AGREEMENT, strict=False).fill_nan(None),
        pl.concat(raters).fill_nan(None),
        (Omission("column", reason, tuple(lacking), "too_few_ratings"),) if lacking else (),
    )


def _ratings(
    measures: Measures, columns: Sequence[str] | None
) -> Iterator[tuple[str, pl.DataFrame]]:
    """Each grade's name, with its `RATED`, `RATER` and value."""
    study = measures.study
    if (long := study.ratings) is not None and not columns:
        for name in long.drop(RATED, RATER).columns:
            if kind_of(long, name) in (None, "not_numbers"):
                yield name, long.select(RATED, RATER, value=_comparable(long[name]))
    wide = raters_columns(study.runs.columns)
    if columns:
        found = list(dict.fromkeys(map(Measures(study, study.runs, ()).find, columns)))
        if len(found) < 2:
            raise InputError("--raters needs two columns or more, each with one rater's grades.")
        wide = {"grade": found}
    for name, own in wide.items():
        values = [_comparable(study.runs[one]) for one in own if study.runs[one].count()]
        if len({one.dtype for one in values}) > 1:
            raise InputError(
                f"Of the raters' columns {listed(map(quoted, own))}, some hold numbers and some "
                "text. Write the grades alike."
            )
        if values:
            table = pl.DataFrame(values).with_row_index(RATED)
            yield name, table.unpivot(index=RATED, variable_name=RATER)


def _comparable(grades: pl.Series) -> pl.Series:
    if grades.dtype.is_numeric():
        return grades.cast(pl.Float64).fill_nan(None)
    if grades.dtype.is_nested():
        return grades.clear(len(grades)).is_null().cast(pl.String)
    return grades.cast(pl.String).str.strip_chars().str.to_lowercase()


def _codes(column: pl.Series) -> Ints:
    return (column.rank("dense").cast(pl.Int64) - 1).to_numpy()


def _of_numbers(ratings: pl.DataFrame) -> dict[str, Any] | None:
    design = Design(_codes(ratings[RATED]), _codes(ratings[RATER]))
    model = Intraclass(ratings["value"].to_numpy(), design)
    if not model.estimable:
        return None
    agreement = model.agreement()
    consistency = Coefficient(1.0) if model.steady else model.consistency()
    return _figures("icc", agreement) | {
        "consistency": consistency.value,
        "consistency_low": consistency.low,
        "consistency_high": consistency.high,
        "raters_needed": np.nan_to_num(runs_needed(agreement.value)).item() or None,
    }


def _of_categories(ratings: pl.DataFrame) -> dict[str, Any]:
    return _figures("alpha", nominal_alpha(_codes(ratings[RATED]), _codes(ratings["value"])))


def _figures(statistic: str, found: Coefficient) -> dict[str, Any]:
    return {"statistic": statistic, "agreement": found.value, "low": found.low, "high": found.high}


def _leniency(ratings: pl.DataFrame, families: int) -> pl.DataFrame:
    """Each rater's grades less the other raters' mean of the same runs, with a paired t test."""
    value = col("value")
    others = (value.sum().over(RATED) - value) / (pl.len().over(RATED) - 1)
    table = (
        ratings.with_columns(gap=value - others)
        .group_by(rater=RATER)
        .agg(
            runs=pl.len(),
            mean=value.sort().mean(),
            gap=col("gap").sort().mean(),
            error=col("gap").sort().std() / pl.len().sqrt(),
        )
    )
    table = by_name(table, "rater")
    gap, error, runs = (
        table[name].cast(pl.Float64).to_numpy() for name in ("gap", "error", "runs")
    )
    found = Estimate.of(gap, error, runs - 1).untested(~(error > TINY * np.abs(gap)))
    p_adjusted = adjust(found.p, control="fwer", families=families)
    return table.with_columns(**found.columns("leniency"), p=found.p, p_adjusted=p_adjusted)
