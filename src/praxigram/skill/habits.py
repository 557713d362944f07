"""Who searches before acting, who checks while acting, and who is quick or slow."""

from dataclasses import dataclass
from typing import Any

import polars as pl
from scipy.special import stdtrit

from praxigram.skill.effects import effects, logged, means, staged_units
from praxigram.skill.measured import FEWEST_WEARERS, Measured
from praxigram.study import Omission
from praxigram.wording import counted, listed

MARKED = 1.1
"""The multiple of the class's level from which a difference is worth calling a habit."""
QUANTITIES = ("duration", "gaze_hotspot_distance", "gaze_velocity", "head_velocity")
"""What people are compared on. Not the gaze's variance, which mostly tells trackers apart."""
PERIODS = ("before", "gazing", "approach", "operating")

_FEATURES = {f"{q}_{period}": (q, period) for q in QUANTITIES for period in PERIODS}
_GRADES = ("searching", "checking", "slowness")
_FEWEST = 3
_NOT_JUDGED = (
    "Habits cannot be told without three named operators who do the same timed steps, and three "
    "runs of each person described."
)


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
    findings, limits
        The answer in words, or why there is none.
    """

    operators: pl.DataFrame
    periods: pl.DataFrame
    findings: tuple[str, ...]
    omissions: tuple[Omission, ...] = ()
    limits: tuple[str, ...] = ()

    def tables(self) -> dict[str, pl.DataFrame]:
        """The tables, by the names of their files."""
        return {"habits": self.operators, "habits_by_period": self.periods}


def find_habits(measured: Measured) -> Habits:
    """Compare the operators, allowing for task, step and trial.

    A habit needs three operators to compare, three runs of the person, a level at least 1.1 times
    the class's, and a 95% interval over their runs that lies above the class's level.
    """
    units = staged_units(measured, list(_FEATURES)).drop_nulls("operator")
    runs = _against_class(units, measured.runs["tracker"])
    operators = runs.group_by("operator").agg(runs=pl.len()).sort("operator")
    for name, value in _grades().items():
        graded = _graded(runs.select("operator", value=value), name)
        operators = operators.join(graded, on="operator", how="left", maintain_order="left")
    quick = (pl.col("slowness") <= 1 / MARKED) & (pl.col("slowness_high") < 1)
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
    words = [_described(row, row["operator"] in watched) for row in operators.iter_rows(named=True)]
    operators = operators.with_columns(description=pl.Series(words, dtype=pl.String))
    findings = _findings(operators, bool(watched))
    return Habits(operators, _periods(runs), findings, (), () if findings else (_NOT_JUDGED,))


def _against_class(units: pl.DataFrame, trackers: pl.Series) -> pl.DataFrame:
    """Each run's mean log ratio to what the class shows on the same step, task and trial."""
    columns = []
    for name, (_, period) in _FEATURES.items():
        # What precedes a run's first step depends on when the recording was started.
        seen = pl.col(name).is_not_null() & ((pl.col("unit") > 1) | (period == "operating"))
        shared = pl.col("operator").filter(seen).n_unique().over("task", "step") > 1
        frame = units.with_columns(pl.when(seen & shared).then(name).alias(name))
        frame = frame.with_columns(logged(name))
        step, practice, _ = effects(frame, name, ["task", "step"], ["task", "trial"], ["operator"])
        columns.append(frame[name] - step - practice)
    runs = (
        units.with_columns(columns)
        .group_by("operator", "run_row", maintain_order=True)
        .agg(pl.col(*_FEATURES).sort().mean())
    )
    runs = runs.with_columns(tracker=trackers.gather(runs["run_row"]))
    return runs.with_columns(_centred(runs, name) for name in _FEATURES).drop("tracker")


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


def _graded(values: pl.DataFrame, name: str) -> pl.DataFrame:
    found = means(values.with_columns(pool=0), ["operator", "pool"], pool=["pool"])
    critical = pl.Series(stdtrit(found["freedom"].to_numpy(), 0.975), nan_to_null=True)
    reach = pl.when(pl.col("count") >= _FEWEST).then(pl.col("error") * critical)
    mean = pl.col("mean")
    ends = {name: mean, f"{name}_low": mean - reach, f"{name}_high": mean + reach}
    return found.select("operator", **{key: end.exp().round(3) for key, end in ends.items()})


def _has(grade: str) -> pl.Expr:
    """True where the habit is shown, false where it is ruled out, and null between."""
    shown = (pl.col(grade) >= MARKED) & (pl.col(f"{grade}_low") > 1)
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


def _described(row: dict[str, Any], watched: bool) -> str:
    if all(row[f"{grade}_low"] is None for grade in _GRADES):
        return "Too little to compare with others."
    shown = {
        "searches before acting" if watched else "pauses before acting": row["searches"],
        "checks while acting": row["checks"],
        "works quickly": row["pace"] == "quick",
        "works slowly": row["pace"] == "slow",
    }
    habits = listed(words for words, true in shown.items() if true)
    return f"{habits.capitalize()}." if habits else "Shows no marked habit."


def _findings(operators: pl.DataFrame, watched: bool) -> tuple[str, ...]:
    judged = operators.filter(pl.any_horizontal(pl.col(f"{g}_low").is_not_null() for g in _GRADES))
    if judged.is_empty():
        return ()
    before = "looking around" if watched else "pausing"
    habits = {"searches": f"{before} before a step", "checks": "looking away during a step"}
    parts = [
        f"{found.height:,} {'has' if found.height == 1 else 'have'} a habit of {words} "
        f"({listed(found['operator'], most=3)})"
        for habit, words in habits.items()
        if (found := judged.filter(habit)).height
    ]
    if not parts:
        return (f"No operator stands out from the class for {before} before a step.",)
    return (f"Of {counted(judged.height, 'operator')}, {', and '.join(parts)}.",)
