"""Measure every feature against skill and difficulty, and rank them."""

from dataclasses import replace

import numpy as np
import polars as pl

from praxigram.numerics.arrays import Bools, Floats
from praxigram.skill.clues import variation
from praxigram.skill.clues.chance import p_values
from praxigram.skill.clues.correlation import (
    FEWEST_PEOPLE,
    Correlations,
    with_difficulty,
    with_skill,
)
from praxigram.skill.clues.design import Design, is_confounded, numbers, read_design, varies
from praxigram.skill.clues.findings import findings_of, limits_of
from praxigram.skill.clues.result import CHANCE, LARGE_GAP, LARGE_SHARE, MONOTONE, Clues
from praxigram.skill.measured import Measured
from praxigram.study import Omission
from praxigram.study.result import run_names

_DECIMALS = 10
_FIRST = ("feature", "trend", "intra", "inter", "skill_correlation", "difficulty_correlation")
_NUMBERS = (
    *_FIRST[1:],
    *("skill_low", "skill_high", "skill_operators"),
    *("difficulty_low", "difficulty_high", "difficulty_operators"),
    *("difference", "gap", "spread", "p_value"),
)
_LABELS = ("quantity", "period", "axis", "title")


def find_clues(measured: Measured, *, seed: int = 0, jobs: int | None = None) -> Clues:
    """Find the features that show skill, and those that show difficulty.

    Parameters
    ----------
    measured
        Units and runs with their features. What they cannot support is null.
    seed
        Fixes the resamples and the shuffles.
    jobs
        The number of workers, by default one per core. The result does not depend on it.

    References
    ----------
    Chen, Nakamura and Kondo, arXiv:2003.03025, equations 3 to 5 and section 5.1.
    """
    design = read_design(measured.runs, measured.standard)
    confounded, compared = is_confounded(design), varies(design.peers, design.level)
    columns = dict.fromkeys(_NUMBERS, np.full(len(measured.features), np.nan))
    if measured.features and measured.runs.height:
        values = _rounded(numbers(measured.runs, [feature.name for feature in measured.features]))
        columns |= _variation(measured, values, design) | _difficulty(measured, design, seed)
        if compared.any():
            columns |= _skill(measured, values[compared], design.only(compared), seed, jobs)
    features = _ranked(_table(measured, columns), trusted=design.graded or not confounded)
    omissions = _omissions(measured, compared)
    clues = Clues(features, measured.standard, design.repeated, confounded, (), omissions)
    return replace(clues, findings=findings_of(clues), limits=limits_of(clues, measured))


def _rounded(values: Floats) -> Floats:
    """Keep 36 bits of each value, so that rounding error in a constant is not ranked."""
    fraction, exponent = np.frexp(values)
    return np.asarray(np.ldexp(np.round(fraction * 2.0**36), exponent - 36))


def _unsigned(measured: Measured, values: Floats) -> Floats:
    """Blank the features for which a share of the mean means nothing."""
    return np.where([feature.signed for feature in measured.features], np.nan, values)


def _variation(measured: Measured, values: Floats, design: Design) -> dict[str, Floats]:
    values = _unsigned(measured, values)
    columns = {"trend": variation.trend(values, design)}
    if (named := measured.runs["operator"].is_not_null().to_numpy()).any():
        columns["intra"] = variation.intra(values[named], design.only(named))
        columns["inter"] = variation.inter(values[named], design.only(named))
    return columns


def _skill(
    measured: Measured, values: Floats, design: Design, seed: int, jobs: int | None
) -> dict[str, Floats]:
    found = with_skill(values, design, np.random.default_rng(seed))
    gap, spread = variation.gap_and_spread(values, design)
    tests = {
        "difference": variation.difference(_unsigned(measured, values), design),
        "gap": gap,
        "spread": np.where(found.people >= FEWEST_PEOPLE, spread, np.nan),
        "p_value": p_values(values, design, seed=seed, jobs=jobs),
    }
    tests = {name: np.where(np.isnan(found.value), np.nan, test) for name, test in tests.items()}
    return _columns("skill", found) | tests


def _difficulty(measured: Measured, design: Design, seed: int) -> dict[str, Floats]:
    units = measured.units.filter(pl.col("difficulty").cast(pl.Float64).is_finite())
    names = [feature.name for feature in measured.features]
    if units["difficulty"].n_unique() < 2:
        return {}
    units = units.with_columns(pl.lit(None).alias(name) for name in names if name not in units)
    found = with_difficulty(
        _rounded(numbers(units, names)),
        numbers(units, ["difficulty"])[:, 0],
        design.person[units["run_row"].to_numpy()],
        np.random.default_rng(seed),
    )
    return _columns("difficulty", found)


def _columns(against: str, found: Correlations) -> dict[str, Floats]:
    return {
        f"{against}_correlation": found.value,
        f"{against}_low": found.low,
        f"{against}_high": found.high,
        f"{against}_operators": found.people,
    }


def _table(measured: Measured, columns: dict[str, Floats]) -> pl.DataFrame:
    labels = pl.DataFrame(
        [(f.name, f.quantity, f.period, f.axis, f.title) for f in measured.features],
        dict.fromkeys(("feature", *_LABELS), pl.String),
        orient="row",
    )
    # Adding zero turns -0.0 into 0.0.
    rounded = {name: values.round(_DECIMALS) + 0.0 for name, values in columns.items()}
    table = labels.hstack(pl.DataFrame(rounded, nan_to_null=True))
    return table.with_columns(pl.col("^.*_operators$").fill_null(0).cast(pl.Int64))


def _ranked(table: pl.DataFrame, *, trusted: bool) -> pl.DataFrame:
    """Apply the three tests, and sort by verdict, by tests passed, then by correlation."""
    correlation, gap = pl.col("skill_correlation"), pl.col("gap")
    tests = {
        "large_difference": pl.coalesce(
            pl.col("difference") * correlation.sign() >= LARGE_SHARE,
            gap * correlation.sign() >= LARGE_GAP,
        ),
        "monotone": correlation.abs() >= MONOTONE,
        "similar_operators": pl.col("spread") < gap.abs(),
    }
    passed, beyond_chance = pl.sum_horizontal(*tests), pl.col("p_value") <= CHANCE
    reliable = ((passed == len(tests)) & beyond_chance & trusted).fill_null(False)
    table = table.with_columns(**tests).with_columns(reliable=reliable)
    order = ["reliable", beyond_chance, passed, correlation.abs()]
    table = table.sort(order, descending=True, nulls_last=True, maintain_order=True)
    rank = pl.when(correlation.is_not_null()).then(pl.int_range(1, pl.len() + 1)).alias("rank")
    return table.select(*_FIRST, rank, "reliable", *tests, *_NUMBERS[len(_FIRST) - 1 :], *_LABELS)


def _omissions(measured: Measured, compared: Bools) -> tuple[Omission, ...]:
    standard = measured.standard
    if standard is None or not compared.any():
        reason = f"needs runs that can be compared and differ in {standard or 'trial or grade'}"
        return (Omission("analysis", reason, ("correlation of features with skill",)),)
    if compared.all():
        return ()
    names = run_names(measured.runs.filter(~compared))
    reason = f"not in the correlations with skill, having no {standard} or none to compare it with"
    return (Omission("run", reason, names),)
