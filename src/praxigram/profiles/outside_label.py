"""How the profiles relate to a label that took no part in finding them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
import scipy
from polars import col

from praxigram.errors import InputError
from praxigram.profiles.features import owner_numbers
from praxigram.stats.arrays import Floats, Ints, codes, group_sums
from praxigram.stats.inference import LEVEL, Estimate, jackknife
from praxigram.study import Finding, Measures, Omission
from praxigram.study.columns import plain_name
from praxigram.study.ordering import natural_order
from praxigram.study.result import run_names
from praxigram.study.values import as_ordinal, as_text, without_huge
from praxigram.wording import quoted

_MOST_VALUES = 20
_BANDS = 8


class Association(NamedTuple):
    """A strength from 0 to 1, corrected for chance, and the p-value of there being none."""

    strength: float
    p_value: float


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
    runs = assignments.select("run", "operator", "task", "profile", "name", value=read_label(label))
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
        omissions=tuple(omissions) if lacking.height else (),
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
    found = [
        clustered_mean(values[profiles == profile], operators[profiles == profile])
        for profile in sizes["profile"]
    ]
    mean, error, df = np.array([(one.value, one.error, one.df) for one in found]).T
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


def variance_explained(values: Floats, profiles: Ints, operators: Ints) -> Association | None:
    """The share of variance between profiles, less what chance gives. None if it cannot be told.

    With one run for each operator this is Kelley's epsilon squared, tested by the usual F.
    Otherwise the runs are divided by a design effect (Rao and Scott, 1981). Profiles and operators
    are numbered from 0 without gaps.
    """
    centred = values - values.mean()
    total, moves = float(centred @ centred), int(profiles.max())
    if not moves or not np.ptp(values):
        return None
    likeness = _likeness(_between(centred, operators) / total, operators)
    freedom = (len(values) - 1) / _design_effect(likeness, profiles, operators)
    if freedom <= moves:
        return None
    share, chance = min(_between(centred, profiles) / total, 1.0), moves / freedom
    p_value = scipy.special.betaincc(moves / 2, (freedom - moves) / 2, share)
    return Association(max((share - chance) / (1 - chance), 0.0), float(p_value))


def cramers_v(categories: Ints, profiles: Ints, operators: Ints) -> Association | None:
    """Cramér's V with Bergsma's correction for bias. None if it cannot be told."""
    runs, moves = len(profiles), np.array([profiles.max(), categories.max()])
    if not moves.all():
        return None
    likeness = _likeness(_phi_squared(operators, categories) / moves[1], operators)
    freedom = (runs - 1) / _design_effect(likeness, profiles, operators)
    room = (moves - moves**2 / freedom).min()
    if room <= 0:
        return None
    phi_squared = _phi_squared(profiles, categories)
    strength = np.sqrt(np.clip((phi_squared - moves.prod() / freedom) / room, 0, 1))
    return Association(
        float(strength), float(scipy.special.chdtrc(moves.prod(), phi_squared * freedom))
    )


def clustered_mean(values: Floats, operators: Ints) -> Estimate:
    """A mean over runs, with its error by the jackknife over operators.

    One operator, or values that never differ, give no interval.
    """
    mean, who = values.mean(), codes(operators)
    if not who.any() or not np.ptp(values):
        return Estimate.of(mean, np.nan, np.nan)
    return jackknife(mean, group_sums(mean - values, who) / (len(values) - np.bincount(who)))


def _between(centred: Floats, groups: Ints) -> float:
    return float((np.bincount(groups, centred) ** 2 / np.bincount(groups)).sum())


def _cells(rows: Ints, columns: Ints) -> tuple[Ints, Ints, Floats]:
    width = columns.max() + 1
    cells, counts = np.unique(rows * width + columns, return_counts=True)
    return cells // width, cells % width, counts.astype(np.float64)


def _phi_squared(rows: Ints, columns: Ints) -> float:
    row, column, counts = _cells(rows, columns)
    return float((counts**2 / np.bincount(rows)[row] / np.bincount(columns)[column]).sum() - 1)


def _likeness(share: float, operators: Ints) -> float:
    """The label's correlation within operators, from the share of its variance between them.

    It is raised by one standard error (Fisher's), since too low a figure makes false claims.
    """
    runs, people = len(operators), int(operators.max()) + 1
    if people in (1, runs):
        return 0.0
    icc = float(np.clip(1 - (1 - share) * (runs - 1) / (runs - people), 0, 1))
    each = max(runs / people, 2)
    error = (1 - icc) * (1 + (each - 1) * icc) * (2 / (each * (each - 1) * (people - 1))) ** 0.5
    return float(min(icc + error, 1))


def _design_effect(likeness: float, profiles: Ints, operators: Ints) -> float:
    """How many times more the profiles differ by chance than they would with independent runs."""
    profile, _, counts = _cells(profiles, operators)
    together = (counts**2 / np.bincount(profiles)[profile]).sum()
    overall = (np.bincount(operators) ** 2).sum() / len(operators)
    return max(float(1 - likeness + likeness * (together - overall) / profiles.max()), 1.0)
