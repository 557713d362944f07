"""How the profiles relate to a label that took no part in finding them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from polars import col

from praxigram.errors import InputError
from praxigram.profiles.features import owner_numbers
from praxigram.stats.arrays import Ints, codes
from praxigram.stats.association import Association, cramers_v, variance_explained
from praxigram.stats.inference import LEVEL, Estimate, clustered_mean
from praxigram.study import Finding, Measures, Omission
from praxigram.study.columns import plain_name
from praxigram.study.measures import without_tiny
from praxigram.study.ordering import natural_order
from praxigram.study.result import run_names
from praxigram.study.values import as_ordinal, as_text, without_huge
from praxigram.wording import quoted

_MOST_VALUES = 20
_BANDS = 8


@dataclass(frozen=True, kw_only=True, eq=False)
class OutsideLabel:
    """How the profiles relate to a column that took no part in finding them.

    Attributes
    ----------
    counts
        profile (null for the stray runs), name, value, runs, share (of the profile). Numbers with
        over 20 distinct values are counted in bands.
    values
        The values of `counts`, in their order.
    means
        profile, name, runs, mean, low, high (95%). None for categories.
    association
        The share of variance explained, or Cramér's V for categories. None if it cannot be told.
    unlabelled
        How many runs lack the label.
    """

    column: str
    counts: pl.DataFrame
    values: pl.Series
    means: pl.DataFrame | None
    association: Association | None
    unlabelled: int
    facts: tuple[Finding, ...]
    omissions: tuple[Omission, ...]

    def tables(self) -> dict[str, pl.DataFrame]:
        """The tables to save."""
        return {"label": self.counts} | ({} if self.means is None else {"label_means": self.means})


def label_column(
    measures: Measures, label: str | None, columns: Sequence[str] | None
) -> str | None:
    """The column to hold out: the one asked for, or else a grade that is not to be clustered."""
    runs, clustered = measures.runs, {plain_name(name) for name in columns or ()}
    if label is None:
        graded = "grade" in runs.columns and runs["grade"].count()
        return "grade" if graded and "grade" not in clustered else None
    column = measures.find(label)
    if plain_name(column) in clustered:
        raise InputError(
            f"{quoted(column)} is the label, and a label is never clustered. "
            "Leave it out of --columns."
        )
    if not read_label(runs[column]).count():
        raise InputError(f"No run has a value of {quoted(column)}. Choose another --label.")
    return column


def relate_label(
    assignments: pl.DataFrame, label: pl.Series, noun: str = "profile"
) -> OutsideLabel:
    """Compare the profiles with a label.

    Parameters
    ----------
    assignments
        run, operator, task, profile (null for a stray run) and name, row for row with `label`.
    noun
        What to call a profile.
    """
    value, tiny = without_tiny(read_label(label), assignments)
    runs = assignments.select("run", "operator", "task", "profile", "name", value=value)
    lacking = runs.filter(col("value").is_null())
    runs = runs.drop_nulls("value")
    counts, values = _counts(runs)
    profiled = runs.drop_nulls("profile")
    means, association = None, None
    if profiled.height:
        profiles, operators = _numbered(profiled["profile"]), owner_numbers(profiled)
        if profiled["value"].dtype.is_numeric():
            numbers = profiled["value"].cast(pl.Float64).to_numpy()
            means = _means(profiled, operators)
            association = variance_explained(numbers, profiles, operators)
        else:
            association = cramers_v(_numbered(profiled["value"]), profiles, operators)
    reason = f"not compared with {label.name}, which is missing"
    omissions = [Omission("run", reason, run_names(lacking), "missing_label")]
    return OutsideLabel(
        column=label.name,
        counts=counts,
        values=values,
        means=means,
        association=association,
        unlabelled=lacking.height,
        facts=(_finding(label.name, association, means, noun, lacking.height),),
        omissions=(*(omissions if lacking.height else ()), *tiny),
    )


def read_label(label: pl.Series) -> pl.Series:
    """Numbers if every value is one, and otherwise text. Tasks and operators are always text."""
    if not label.dtype.is_numeric():
        label = as_text(as_text(label).str.strip_chars())
    return label if label.name in ("operator", "task") else without_huge(as_ordinal(label))


def _numbered(values: pl.Series) -> Ints:
    return codes(values.rank("dense").to_numpy())


def _counts(runs: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series]:
    values = runs["value"]
    if values.dtype.is_numeric() and values.n_unique() > _MOST_VALUES:
        band = (values.rank("min").cast(pl.Int64) - 1) * _BANDS // len(values)
        ends = runs.group_by(order=band).agg(low=col("value").min(), high=col("value").max())
        names = {
            order: f"{low:.6g}" if low == high else f"{low:.6g} to {high:.6g}"
            for order, low, high in ends.iter_rows()
        }
        runs = runs.with_columns(order=band, value=band.replace_strict(names))
    else:
        runs = runs.with_columns(order=natural_order(values) if len(values) else values)
    counts = (
        runs.group_by("profile", "name", "order", "value")
        .len("runs")
        .with_columns(share=col("runs") / col("runs").sum().over("profile"))
        .sort("profile", "order", "value", nulls_last=True)
    )
    return counts.drop("order"), counts.sort("order", "value")["value"].unique(maintain_order=True)


def _means(profiled: pl.DataFrame, operators: Ints) -> pl.DataFrame:
    values, profiles = profiled["value"].cast(pl.Float64).to_numpy(), profiled["profile"].to_numpy()
    sizes = profiled.group_by("profile", "name").len("runs").sort("profile")
    members = (profiles == profile for profile in sizes["profile"])
    found = [clustered_mean(values[own], operators[own]) for own in members]
    mean, error, df = np.array([(one.value, one.error, one.df) for one in found]).T
    # Values that never differ say nothing of their spread.
    df[[not np.ptp(values[profiles == profile]) for profile in sizes["profile"]]] = np.nan
    # A few skewed values mostly understate their spread, so none counts as less than the pooled.
    pooled = np.nansum(df * (df + 1) * error**2) / max(np.nansum(df), 1)
    means = Estimate.of(mean, np.maximum(error, np.sqrt(pooled / (df + 1))), df)
    return sizes.hstack(pl.DataFrame(means.columns("mean")).fill_nan(None))


def _finding(
    name: str, link: Association | None, means: pl.DataFrame | None, noun: str, missing: int
) -> Finding:
    values = {"noun": noun, "missing": missing}
    if link is None:
        return Finding("profiles.label_untested", values, subject=name)
    if link.p_value >= LEVEL:
        return Finding("profiles.label_unlinked", values | {"p": link.p_value}, subject=name)
    values |= {"strength": link.strength, "p": link.p_value}
    if means is None:
        # Cohen's (1988) bounds for a medium and a large effect.
        size = "large" if link.strength >= 0.5 else "medium" if link.strength >= 0.3 else "small"
        return Finding("profiles.label_linked", values | {"size": size}, subject=name)
    lowest, *_, highest = means.sort("mean", "profile").select("profile", "mean").to_dicts()
    ends = {"lowest": lowest, "highest": highest}
    return Finding("profiles.label_explained", values | ends, subject=name)
