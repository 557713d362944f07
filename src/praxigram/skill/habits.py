"""Who searches before acting, who checks while acting, and who is quick or slow."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl

from praxigram.estimates import fit_runs
from praxigram.estimates.fitting import practised
from praxigram.skill.groups import numbered, two_way_effects
from praxigram.skill.measured import FEWEST_WEARERS, Measured, log_of, unit_columns
from praxigram.stats.design import Design, halves
from praxigram.stats.inference import LEVEL, adjust
from praxigram.stats.mixed import Ratios, fit_mixed
from praxigram.study import Finding, Priority

MARKED = 1.1
"""The multiple of the class's level from which a difference is worth calling a habit."""
QUANTITIES = ("duration", "gaze_hotspot_distance", "gaze_velocity", "head_velocity")
"""What people are compared on. Not the gaze's variance, which mostly tells trackers apart."""
PERIODS = ("before", "gazing", "approach", "operating")

_FEATURES = {f"{q}_{period}": (q, period) for q in QUANTITIES for period in PERIODS}
_GRADES = ("searching", "checking", "slowness")
_JUDGED = pl.any_horizontal(pl.col(f"{grade}_low").is_not_null() for grade in _GRADES)
_FEWEST = 3
# Searching and checking are claimed on one side only, and the pace on both.
_FAMILIES = 2


@dataclass(frozen=True)
class Habits:
    """Each operator against the class, on the same steps and with the same practice.

    Attributes
    ----------
    operators
        operator, runs; searches and checks (true or false, or null where the data cannot tell);
        pace ("quick", "usual", "slow" or null); searching, checking and slowness (multiples of
        the class's level, each with a 95% interval in `_low` and `_high`); and a description.
    periods
        operator, quantity, period, ratio (to the class's level).
    facts
        Who has a habit, or why that cannot be told.
    """

    operators: pl.DataFrame
    periods: pl.DataFrame
    facts: tuple[Finding, ...]

    def tables(self) -> dict[str, pl.DataFrame]:
        """The tables, by the names of their files."""
        return {"habits": self.operators, "habits_by_period": self.periods}


def find_habits(measured: Measured) -> Habits:
    """Compare the operators, allowing for task, step and trial.

    A habit needs three operators to compare, three runs of the person, a level at least 1.1 times
    the class's, and a lead over the class that is clear after allowing for the number of people.
    """
    runs = _against_class(measured)
    operators = runs.group_by("operator").agg(runs=pl.len()).sort("operator")
    for name, value in _grades().items():
        graded = _graded(runs, runs.select(value).to_series(), name)
        operators = operators.join(graded, on="operator", how="left", maintain_order="left")
    quick = (pl.col("slowness") <= 1 / MARKED) & pl.col("slowness_clear")
    operators = operators.select(
        "operator",
        "runs",
        searches=_has("searching"),
        checks=_has("checking"),
        pace=pl.when(_has("slowness"))
        .then(pl.lit("slow"))
        .when(quick)
        .then(pl.lit("quick"))
        .when(pl.col("slowness_low").is_not_null())
        .then(pl.lit("usual")),
        **{name: name for g in _GRADES for name in (g, f"{g}_low", f"{g}_high")},
    )
    watched = set(runs.filter(_gaze("before").is_not_null())["operator"])
    rows = operators.select("operator", _JUDGED, "searches", "checks", "pace").rows()
    words = [_described(*verdicts, operator in watched) for operator, *verdicts in rows]
    operators = operators.with_columns(description=pl.Series(words, dtype=pl.String))
    return Habits(operators, _periods(runs), (_finding(operators, bool(watched)),))


def _against_class(measured: Measured) -> pl.DataFrame:
    """Each run's log ratios to what the class shows on the same steps at that stage of practice."""
    units = unit_columns(measured, _FEATURES).drop_nulls("operator")
    effects = []
    for name, (_, period) in _FEATURES.items():
        # What precedes a run's first step depends on when the recording was started.
        seen = pl.col(name).is_not_null() & ((pl.col("unit") > 1) | (period == "operating"))
        shared = pl.col("operator").filter(seen).n_unique().over("task", "step") > 1
        frame = units.with_columns(pl.when(seen & shared).then(name).alias(name))
        frame = frame.with_columns(log_of(name))
        effects.append(two_way_effects(frame, name, ["task", "step"], ["run_row"])[1])
    of_units = units.with_columns(effects)
    runs = of_units.group_by("run_row", maintain_order=True).agg(pl.col(*_FEATURES).max())
    keys = practised(measured.no_measures).with_columns(measured.runs["tracker"])
    runs = runs.hstack(keys[runs["run_row"]])
    runs = runs.with_columns(_past_practice(runs, name) for name in _FEATURES)
    return runs.with_columns(_centred(runs, name) for name in _FEATURES)


def _past_practice(runs: pl.DataFrame, name: str) -> pl.Series:
    """A feature less its task's effect and the class's curve, both fitted within operators."""
    values = runs[name].to_numpy().copy()
    if len(rows := np.flatnonzero(~np.isnan(values))):
        keys = runs.select("operator", "task", pl.col("trial").fill_null(strategy="mean"))[rows]
        trial = keys["trial"].fill_null(0).to_numpy()
        design = Design(numbered(keys["operator"]), numbered(keys["task"]), trial)
        curve, rows = halves(design.elapsed, 0, design.elapsed.max()), rows[design.order]
        values[rows] = fit_mixed(values[rows], design.terms(*curve.T), ratios=Ratios()).residuals
    return pl.Series(name, values, nan_to_null=True)


def _centred(runs: pl.DataFrame, name: str) -> pl.Series:
    """A feature less the mean of its operators' means.

    Eye trackers differ in noise more than people do, so gaze is compared within each kind.
    """
    runs = runs if name.startswith("gaze") else runs.with_columns(tracker=pl.lit(""))
    levels = runs.group_by("tracker", "operator", maintain_order=True).agg(
        pl.col(name).sort().mean()
    )
    usual = levels.group_by("tracker").agg(
        usual=pl.when(pl.col(name).count() >= FEWEST_WEARERS).then(pl.col(name).sort().mean())
    )
    beside = runs.join(usual, on="tracker", how="left", nulls_equal=True, maintain_order="left")
    return (beside[name] - beside["usual"]).alias(name)


def _grades() -> dict[str, pl.Expr]:
    slowness = pl.col("duration_operating")
    # A slow person is slow in every period; a searcher is slow before acting in particular.
    pause = pl.coalesce("duration_gazing", "duration_before") - slowness
    return {
        "searching": pl.mean_horizontal(pause, _gaze("before")),
        "checking": _gaze("operating"),
        "slowness": slowness,
    }


def _gaze(period: str) -> pl.Expr:
    """How far the gaze strays from the hotspot, and how much it moves."""
    return pl.mean_horizontal(f"gaze_hotspot_distance_{period}", f"gaze_velocity_{period}")


def _graded(runs: pl.DataFrame, values: pl.Series, name: str) -> pl.DataFrame:
    """Each operator's lead over the class as a multiple, its interval, and whether it is clear."""
    ends = {"estimate": name, "low": f"{name}_low", "high": f"{name}_high"}
    schema = {"operator": pl.String, **dict.fromkeys(ends.values(), pl.Float64)}
    if (fitted := fit_runs(runs, values)) is None:
        return pl.DataFrame(schema=pl.Schema(schema | {f"{name}_clear": pl.Boolean}))
    design = fitted.model.design
    few = (design.runs < _FEWEST) | (np.bincount(design.component)[design.component] < _FEWEST)
    leads = fitted.model.leads().untested(few)
    figures = {ends[key]: np.exp(end).round(3) for key, end in leads.columns().items()}
    clear = adjust(leads.p, families=_FAMILIES) < LEVEL
    table = pl.DataFrame({"operator": fitted.operators, **figures, f"{name}_clear": clear})
    return table.fill_nan(None)


def _has(grade: str) -> pl.Expr:
    """True where the habit is shown, false where it is ruled out, and null between."""
    shown = (pl.col(grade) >= MARKED) & pl.col(f"{grade}_clear")
    return pl.when(shown).then(True).when(pl.col(f"{grade}_high") < MARKED).then(False)


def _periods(runs: pl.DataFrame) -> pl.DataFrame:
    levels = runs.group_by("operator").agg(pl.col(*_FEATURES).sort().mean()).sort("operator")
    return pl.concat(
        levels.select(
            "operator",
            quantity=pl.lit(quantity),
            period=pl.lit(period),
            ratio=pl.col(name).exp().round(3),
        ).drop_nulls("ratio")
        for name, (quantity, period) in _FEATURES.items()
    )


@cache
def _described(judged: bool, searches: bool, checks: bool, pace: str | None, gaze: bool) -> str:
    values = {"judged": judged, "searches": searches, "checks": checks, "pace": pace, "gaze": gaze}
    return str(Finding("skill.habit_description", values))


def _finding(operators: pl.DataFrame, gaze: bool) -> Finding:
    judged = operators.filter(_JUDGED)
    if judged.is_empty():
        return Finding("skill.no_habit_judged", priority=Priority.LIMIT)
    habits = {habit: judged.filter(habit)["operator"] for habit in ("searches", "checks")}
    values = {"operators": judged.height, "gaze": gaze, **habits}
    return Finding("skill.habits", values, priority=Priority.ANSWER)
