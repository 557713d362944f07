"""Which measures tell the better operators apart, by a label or by an outcome."""

import math
import re
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl
from polars import col

from praxigram.estimates import fit_runs
from praxigram.profiles.features import Features, owner_numbers
from praxigram.profiles.outside_label import read_label
from praxigram.stats.arrays import (
    Floats,
    Ints,
    codes,
    group_means,
    mid_ranks,
    without_rounding_error,
)
from praxigram.stats.association import variance_explained
from praxigram.stats.inference import LEVEL, Estimate, adjust
from praxigram.study import Finding, Measure, Priority
from praxigram.study.bookkeeping import is_result_name
from praxigram.study.columns import plain_name
from praxigram.study.measures import without_tiny

_OUTCOME = re.compile(r"league|rank|rating|grade|level|class|label|outcome|expert|passed|tier")
# With fewer, no order of the operators is rare enough to reach the level.
_FEWEST = 6
_MOST_NAMED = 4


@dataclass(frozen=True, eq=False)
class Markers:
    """How each measure goes with a label or an outcome.

    Attributes
    ----------
    unit
        What was compared: operators, or else runs.
    table
        measure, title, strength, low, high, p, p_adjusted and clear, the strongest first. For
        numbers the strength is Spearman's correlation, with its 95% interval. For categories it is
        the share of the variance of the measure's ranks that lies between them, and highest_in
        names the category in which the measure is highest.
    """

    column: str
    unit: Literal["operator", "run"]
    table: pl.DataFrame
    facts: tuple[Finding, ...]
    omissions = ()

    def tables(self) -> dict[str, pl.DataFrame]:
        """The table to save."""
        return {"markers": self.table.drop("title").insert_column(1, self._versus)}

    @property
    def _versus(self) -> pl.Series:
        return pl.Series("versus", [self.column] * self.table.height, pl.String)


def outcome_among(measures: tuple[Measure, ...]) -> Measure | None:
    """The measure that says how well a run went, by its meaning or else by its name."""
    known = (one for one in measures if one.overall or (one.role == "outcome" and one.direction))
    # A column called score may be one item of a questionnaire, beside the real result.
    unrivalled = sum(is_result_name(one.name) for one in measures) == 1
    named = (
        one
        for one in measures
        for name in [plain_name(one.name)]
        if not one.meaning and (_OUTCOME.search(name) or (name == "score" and unrivalled))
    )
    return next(known, None) or next(named, None)


def find_markers(features: Features, label: str | None) -> Markers | None:
    """Relate each measure to the label, or else to the outcome among the measures, if any."""
    target = Measure(label, better="higher" if label == "grade" else "neither") if label else None
    target = target or outcome_among(features.measures)
    others = [at for at, one in enumerate(features.measures) if target and one.name != target.name]
    if target is None or not others:
        return None
    runs, values = features.runs, features.values[:, others]
    if label:
        judged = without_tiny(read_label(runs[label]), runs)[0]
    else:
        judged = pl.Series(features.values[:, features.names.index(target.name)]).fill_nan(None)
    owners = owner_numbers(runs)
    by_operator = runs["operator"].count() > 0
    if judged.dtype.is_numeric():
        both = np.column_stack([judged.cast(pl.Float64).to_numpy(), values])
        levels = _levels(runs, both, relative=features.measures[0].relative)
        table = pl.DataFrame(_correlation(levels[:, 0], column) for column in levels.T[1:])
        count = int(np.isfinite(levels[:, 0]).sum())
    else:
        table = pl.DataFrame(
            (_between_categories(judged, column, owners) for column in values.T),
            schema_overrides={"highest_in": pl.String},
        )
        count = len(np.unique(owners[judged.is_not_null().to_numpy()]))
    adjusted = adjust(table["p"].to_numpy())
    table = (
        table.select(
            measure=pl.Series([features.measures[at].name for at in others]),
            title=pl.Series([features.measures[at].title for at in others]),
            **{name: name for name in table.columns},
            p_adjusted=pl.Series(adjusted),
            clear=pl.Series(adjusted < LEVEL),
        )
        .fill_nan(None)
        .sort(col("strength").abs(), descending=True, nulls_last=True, maintain_order=True)
    )
    if not table["p"].count():
        return None
    unit: Literal["operator", "run"] = "operator" if by_operator else "run"
    return Markers(target.name, unit, table, (_finding(table, target, unit, count),))


def _levels(runs: pl.DataFrame, values: Floats, *, relative: bool) -> Floats:
    """(operators, columns): each operator's level, allowing for tasks. NaN if they have none."""
    owners, known = owner_numbers(runs), ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        levels = group_means(np.nan_to_num(values), owners) / group_means(known * 1.0, owners)
    if relative or len(levels) == runs.height or runs["task"].n_unique() == 1:
        return levels
    keys = runs.select("task", operator=pl.Series(owners))
    for column, own in zip(values.T, levels.T, strict=True):
        if fitted := fit_runs(keys, pl.Series(column)):
            own[fitted.operators.to_numpy()] = fitted.model.levels().value
    return levels


def _correlation(x: Floats, y: Floats) -> dict[str, float]:
    """Spearman's, with Bonett and Wright's (2000) interval on Fisher's scale."""
    both = np.isfinite(x) & np.isfinite(y)
    ranks = np.array([mid_ranks(without_rounding_error(one[both])) for one in (x, y)])
    if both.sum() < _FEWEST or not np.ptp(ranks, axis=1).all():
        return dict.fromkeys(("strength", "low", "high", "p"), math.nan)
    r, n = float(np.corrcoef(ranks)[0, 1]), int(both.sum())
    z = math.atanh(np.clip(r, -1 + 1e-12, 1 - 1e-12))
    found = Estimate.of(z, math.sqrt((1 + r**2 / 2) / (n - 3)), math.inf)
    return {"strength": r, "low": math.tanh(found.low), "high": math.tanh(found.high)} | {
        "p": float(found.p)
    }


def _between_categories(label: pl.Series, values: Floats, owners: Ints) -> dict[str, object]:
    """Kruskal and Wallis's comparison, allowing for operators with several runs."""
    both = label.is_not_null().to_numpy() & ~np.isnan(values)
    link, top = None, None
    if both.any():
        given, ranks = label.filter(both), mid_ranks(without_rounding_error(values[both]))
        category = codes(given.rank("dense").to_numpy())
        link = variance_explained(ranks, category, codes(owners[both]))
        top = given[int(np.argmax(category == group_means(ranks, category).argmax()))]
    strength, p = link or (math.nan, math.nan)
    return {"strength": strength, "low": math.nan, "high": math.nan, "p": p, "highest_in": top}


def _finding(table: pl.DataFrame, target: Measure, unit: str, count: int) -> Finding:
    clear = table.filter("clear")
    values = {"unit": unit, "count": count, "measures": table.height}
    if clear.is_empty():
        return Finding("profiles.no_markers", values, subject=target.title)
    named = clear.head(_MOST_NAMED)
    values |= {"more": clear.height - named.height}
    if "highest_in" in table.columns:
        values |= {"markers": named.select("title", "strength", "highest_in")}
        return Finding(
            "profiles.category_markers", values, subject=target.title, priority=Priority.ANSWER
        )
    values |= {"markers": named.select("title", "strength"), "direction": target.direction}
    return Finding("profiles.markers", values, subject=target.title, priority=Priority.ANSWER)
