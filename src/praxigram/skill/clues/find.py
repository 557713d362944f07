"""Measure every feature against skill and difficulty, and rank them as clues."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import polars as pl

from praxigram.skill.clues import variation
from praxigram.skill.clues.correlation import Correlations, p_values, with_difficulty, with_skill
from praxigram.skill.clues.variation import Design, is_confounded, numbers, read_design, varies
from praxigram.skill.groups import CHANCE, FEWEST_PEOPLE
from praxigram.skill.measured import Measured
from praxigram.stats.arrays import Bools, Floats
from praxigram.stats.inference import LEVEL
from praxigram.study import Finding, Omission, Priority
from praxigram.study.result import run_names

LARGE_SHARE = 0.1
LARGE_GAP = 0.8
MONOTONE = 0.5

_DECIMALS = 10
_MOST_NAMED = 3
_FIRST = ("feature", "trend", "intra", "inter", "skill_correlation", "difficulty_correlation")
_NUMBERS = (
    *_FIRST[1:],
    *("skill_low", "skill_high", "skill_operators"),
    *("difficulty_low", "difficulty_high", "difficulty_operators"),
    *("difference", "gap", "spread", "p_value"),
)
_LABELS = ("quantity", "period", "axis", "title")


@dataclass(frozen=True)
class Clues:
    """The features, ranked as clues to skill.

    Attributes
    ----------
    features
        One row per feature, the best clue first. docs/methods/skill.md has the definitions.
    standard
        What stood for skill.
    repeated
        Whether operators repeat tasks. If not, an operator's trials are compared across tasks.
    confounded
        Whether a change over the trials may as well be a difference between the tasks.
    by_trial, by_task_and_trial
        The mean of each feature at each trial, over all tasks and in each.
    facts
        What shows skill and difficulty, and how far to trust that.
    """

    features: pl.DataFrame
    standard: Literal["grade", "trial"] | None
    repeated: bool
    confounded: bool
    by_trial: pl.DataFrame
    by_task_and_trial: pl.DataFrame
    facts: tuple[Finding, ...] = ()
    omissions: tuple[Omission, ...] = ()

    @property
    def misleading(self) -> bool:
        """Whether skill is the trial, and the trial cannot be told from the task."""
        return self.confounded and self.standard == "trial"

    def tables(self) -> dict[str, pl.DataFrame]:
        """The tables, by the names of their files."""
        return {"features": self.features}


def leading(features: pl.DataFrame, column: str) -> pl.DataFrame:
    """The best feature of each quantity, best first: by rank, or by the size of a column.

    A quantity's periods and axes are near-copies, which would crowd out all else.
    """
    order = pl.col("rank") if column == "rank" else -pl.col(column).abs()
    ordered = features.drop_nulls(column).sort(order, maintain_order=True)
    return ordered.unique("quantity", keep="first", maintain_order=True)


def find_clues(measured: Measured, *, seed: int = 0, jobs: int | None = None) -> Clues:
    """Find the features that show skill, and those that show difficulty.

    Parameters
    ----------
    measured
        Units and runs with their features. What they cannot support is null.
    seed
        Fixes the shuffles.
    jobs
        The number of workers, by default one per core. The result does not depend on it.

    References
    ----------
    Chen, Nakamura and Kondo, arXiv:2003.03025, equations 3 to 5 and section 5.1.
    """
    design = read_design(measured.runs, measured.standard)
    confounded, compared = is_confounded(design), varies(design.peers, design.level)
    names = [feature.name for feature in measured.features]
    columns = dict.fromkeys(_NUMBERS, np.full(len(names), np.nan))
    if measured.features and measured.runs.height:
        values = numbers(measured.runs, names)
        columns |= _variation(measured, values, design) | _difficulty(measured, design)
        if compared.any():
            columns |= _skill(measured, values[compared], design.only(compared), seed, jobs)
    features = _ranked(_table(measured, columns), trusted=design.graded or not confounded)
    dated = measured.runs.filter(pl.col("trial").cast(pl.Float64).is_finite())
    by_trial, by_task = (
        dated.group_by(keys).agg(pl.col(names).cast(pl.Float64).mean()).sort(keys)
        for keys in (["trial"], ["task", "trial"])
    )
    clues = Clues(features, measured.standard, design.repeated, confounded, by_trial, by_task)
    facts = (*_answers(clues), *_limits(clues, measured))
    return replace(clues, facts=facts, omissions=_omissions(measured, compared))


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
    found = with_skill(values, design)
    gap, spread = variation.gap_and_spread(values, design)
    # No change is claimed that the correlation's own interval leaves in doubt.
    least_p = np.where(found.low * found.high <= 0, LEVEL, 0)
    tests = {
        "difference": variation.difference(_unsigned(measured, values), design),
        "gap": gap,
        "spread": np.where(found.people >= FEWEST_PEOPLE, spread, np.nan),
        "p_value": np.maximum(p_values(values, design, seed=seed, jobs=jobs), least_p),
    }
    tests = {name: np.where(np.isnan(found.value), np.nan, test) for name, test in tests.items()}
    return _columns("skill", found) | tests


def _difficulty(measured: Measured, design: Design) -> dict[str, Floats]:
    units = measured.units.filter(pl.col("difficulty").cast(pl.Float64).is_finite())
    names = [feature.name for feature in measured.features]
    ratings = numbers(units, ["difficulty"])[:, 0]
    if len(np.unique(ratings)) < 2:
        return {}
    units = units.with_columns(pl.lit(None).alias(name) for name in names if name not in units)
    found = with_difficulty(
        numbers(units, names),
        ratings,
        design.person[units["run_row"].to_numpy()],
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
        return (
            Omission("analysis", reason, ("correlation of features with skill",), "not_comparable"),
        )
    if compared.all():
        return ()
    names = run_names(measured.runs.filter(~compared))
    reason = f"not in the correlations with skill, having no {standard} or none to compare it with"
    return (Omission("run", reason, names, "not_comparable"),)


def _answers(clues: Clues) -> Iterator[Finding]:
    """What shows skill, unless it may be the task instead, and what shows difficulty."""
    features = clues.features
    if features["p_value"].count() and not clues.misleading:
        real = features.filter(pl.col("p_value") <= CHANCE)
        values: dict[str, Any] = {
            "standard": clues.standard,
            "features": features["skill_correlation"].count(),
        }
        if real.is_empty():
            yield Finding("skill.no_clue", values, priority=Priority.ANSWER)
        else:
            # Duration needs no sensor, so it is what every other clue has to be weighed against.
            first = real.sort(pl.col("feature") != "duration", maintain_order=True)
            best = leading(reliable := real.filter("reliable"), "rank").head(_MOST_NAMED)
            values |= {"beyond_chance": real.height, "reliable": reliable.height}
            values |= {"best": best.select("title", value="skill_correlation")}
            values |= _estimate(first, "skill")
            yield Finding("skill.clues", values, priority=Priority.ANSWER)
    if (rated := leading(features, "difficulty_correlation")).height:
        values = {"features": features["difficulty_correlation"].count()}
        values |= _estimate(rated, "difficulty")
        yield Finding("skill.difficulty_clue", values, priority=Priority.ANSWER)


def _estimate(features: pl.DataFrame, against: str) -> dict[str, Any]:
    ends = {"value": f"{against}_correlation", "low": f"{against}_low", "high": f"{against}_high"}
    return features.select("title", **ends).row(0, named=True)


def _limits(clues: Clues, measured: Measured) -> Iterator[Finding]:
    """How far to trust the clues, or why there are none."""
    if clues.confounded:
        yield Finding("skill.confounded", priority=Priority.LIMIT)
    if clues.misleading:
        return
    if not clues.features["skill_correlation"].count():
        yield Finding("skill.not_comparable", {"standard": clues.standard}, priority=Priority.LIMIT)
        return
    if clues.standard == "trial":
        yield Finding("skill.trial_stands_in", priority=Priority.LIMIT)
    if measured.runs["operator"].null_count():
        yield Finding("skill.unnamed_runs", priority=Priority.LIMIT)
    if max(clues.features["skill_operators"]) < FEWEST_PEOPLE:
        yield Finding("skill.few_operators", {"fewest": FEWEST_PEOPLE}, priority=Priority.LIMIT)
