"""From a label and the runs' profiles to tables and a finding."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from polars import col

from praxigram.errors import InputError
from praxigram.numerics.arrays import Ints
from praxigram.profiles.features import find_column
from praxigram.profiles.outside_label.association import (
    Association,
    cramers_v,
    mean_with_interval,
    variance_explained,
)
from praxigram.study import Omission
from praxigram.study.columns import plain_name
from praxigram.study.ordering import natural_order
from praxigram.study.result import run_names
from praxigram.study.values import as_ordinal, as_text
from praxigram.wording import counted, figure, percent, quoted

_MOST_VALUES = 20
_BANDS = 8
_LEVEL = 0.05
_LARGEST_VALUE = 1e100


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
    findings: tuple[str, ...]
    omissions: tuple[Omission, ...]

    def tables(self) -> dict[str, pl.DataFrame]:
        """The tables to save."""
        return {"label": self.counts} | ({} if self.means is None else {"label_means": self.means})


def label_column(
    runs: pl.DataFrame, label: str | None, columns: Sequence[str] | None
) -> str | None:
    """The column to hold out: the one asked for, or else a grade that is not to be clustered."""
    clustered = {plain_name(name) for name in columns or ()}
    if label is None:
        graded = "grade" in runs.columns and runs["grade"].count()
        return "grade" if graded and "grade" not in clustered else None
    column = find_column(runs, label)
    if plain_name(column) in clustered:
        raise InputError(
            f"{quoted(column)} is the label, and a label is never clustered. "
            "Leave it out of --columns."
        )
    if not _read(runs[column]).count():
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
    runs = assignments.select("run", "operator", "task", "profile", "name", value=_read(label))
    lacking = runs.filter(col("value").is_null())
    runs = runs.drop_nulls("value")
    counts, values = _counts(runs)
    profiled = runs.drop_nulls("profile")
    means, association = None, None
    if profiled.height:
        profiles, operators = _numbered(profiled["profile"]), _operators(profiled["operator"])
        if profiled["value"].dtype.is_numeric():
            numbers = profiled["value"].cast(pl.Float64).to_numpy()
            means = _means(profiled, operators)
            association = variance_explained(numbers, profiles, operators)
        else:
            association = cramers_v(_numbered(profiled["value"]), profiles, operators)
    finding = _finding(label.name, association, means, noun)
    omissions = []
    if lacking.height:
        finding += f" It is missing for {counted(lacking.height, 'run')}."
        reason = f"not compared with {label.name}, which is missing"
        omissions.append(Omission("run", reason, run_names(lacking)))
    return OutsideLabel(
        column=label.name,
        counts=counts,
        values=values,
        means=means,
        association=association,
        unlabelled=lacking.height,
        findings=(finding,),
        omissions=tuple(omissions),
    )


def _read(label: pl.Series) -> pl.Series:
    """Numbers if every value is one, and otherwise text. Tasks and operators are always text."""
    if not label.dtype.is_numeric():
        label = as_text(as_text(label).str.strip_chars())
    values = label if label.name in ("operator", "task") else as_ordinal(label)
    if values.dtype.is_float():
        return values.set((values.abs() > _LARGEST_VALUE).fill_null(False), None)
    return values


def _numbered(values: pl.Series) -> Ints:
    distinct = values.unique().sort()
    return values.replace_strict(distinct, np.arange(len(distinct))).to_numpy()


def _operators(operators: pl.Series) -> Ints:
    """Number the operators. A run without one stands alone."""
    known = operators.is_not_null().to_numpy()
    numbers: Ints = np.cumsum(~known) - 1
    if known.any():
        numbers[known] = _numbered(operators.drop_nulls()) + operators.null_count()
    return numbers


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
    rows = [
        mean_with_interval(values[profiles == profile], operators[profiles == profile])
        for profile in sizes["profile"]
    ]
    schema = dict.fromkeys(("mean", "low", "high"), pl.Float64)
    return sizes.hstack(pl.DataFrame(rows, schema, orient="row"))


def _finding(
    name: str, association: Association | None, means: pl.DataFrame | None, noun: str
) -> str:
    held_out = f"{name}, which was held out"
    if association is None:
        return f"The runs are too few or too alike to relate the {noun}s to {held_out}."
    strength = association.strength
    if association.p_value >= _LEVEL:
        return f"The data shows no link beyond chance between the {noun}s and {held_out}."
    if means is None:
        how = "strongly" if strength >= 0.5 else "moderately" if strength >= 0.3 else "weakly"
        return (
            f"The {noun}s are {how} linked to {held_out}: Cramér’s V is {strength:.2f}, where 0 "
            "is no link and 1 a perfect one."
        )
    lowest, *_, highest = means.sort("mean", "profile").iter_rows(named=True)
    like = highest["mean"] - lowest["mean"]
    return (
        f"The {noun}s explain {percent(strength)} of the variation in {held_out}. Its mean runs "
        f"from {figure(lowest['mean'], like=like)} in {noun} {lowest['profile']} "
        f"to {figure(highest['mean'], like=like)} in {noun} {highest['profile']}."
    )
