"""From the measures of runs to their learning curves."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl
from polars import col

from praxigram.errors import InputError
from praxigram.learning.classwide import class_curve
from praxigram.learning.findings import learning_findings
from praxigram.learning.individual import operator_changes
from praxigram.learning.panel import LEVEL, Panel
from praxigram.learning.result import LearningResult
from praxigram.learning.trials import count_trials
from praxigram.learning.verdicts import false_discovery_rate, with_status
from praxigram.numerics.arrays import Floats, Ints
from praxigram.numerics.parallel import parallel_map
from praxigram.study import RUN_KEYS, Omission
from praxigram.study.ordering import by_name
from praxigram.study.result import run_names
from praxigram.study.traits import Trait

MOST_TASKS = 2000
MOST_MEASURES = 500

_LARGEST = 1e100
_TEXT = dict.fromkeys(("status", "levelled"), pl.String)
_CHANGE = dict.fromkeys(("first", "last", "change", "low", "high", "p", "p_adjusted"), pl.Float64)
_MEASURES = pl.Schema(
    {"measure": pl.String, "operators": pl.Int64, "runs": pl.Int64}
    | {"first_trial": pl.Int64, "last_trial": pl.Int64, **_CHANGE, **_TEXT}
    | {"levelled_trial": pl.Int64, "better": pl.String}
)
_OPERATORS = pl.Schema(
    {"operator": pl.String, "measure": pl.String, "runs": pl.Int64, "trials": pl.Int64}
    | {**_CHANGE, **_TEXT, "better": pl.String}
)
_CURVES = pl.Schema(
    {"measure": pl.String, "trial": pl.Int64, "operators": pl.Int64, "runs": pl.Int64}
    | dict.fromkeys(("mean", "adjusted", "fitted", "low", "high"), pl.Float64)
)


def learn_curves(
    runs: pl.DataFrame,
    values: pl.DataFrame,
    traits: Sequence[Trait],
    *,
    omissions: Sequence[Omission] = (),
    jobs: int | None = None,
) -> LearningResult:
    """Follow measures over trials. `praxigram.fit_learning` gathers these from a study.

    Parameters
    ----------
    runs
        run, operator, task, trial and false_start of every run, measured or not.
    values
        For the same rows, a column of floats for each of the `traits`, with gaps.
    omissions
        What was left out on the way here.
    """
    placed = runs["operator"].is_not_null() & runs["trial"].is_not_null()
    left_out = [*omissions, *_unplaced(runs.filter(~placed))]
    runs, values = runs.filter(placed), values.filter(placed)
    runs = runs.with_columns(trial=count_trials(runs))
    # A fixed order of summation, so that the order of the input's rows changes nothing.
    order = runs.select(pl.arg_sort_by("operator", "trial", "task", "run")).to_series()
    runs, values = runs[order], values[order]
    values = values.select(
        pl.when(values[t.name].abs() < _LARGEST).then(values[t.name]) for t in traits
    )
    flat = [trait for trait in traits if values[trait.name].drop_nulls().n_unique() < 2]
    if flat:
        left_out.append(Omission("column", "it never varies", tuple(t.title for t in flat)))
    traits = tuple(trait for trait in traits if trait not in flat)
    _require_within_limits(runs, traits)

    operator, task = (
        runs[key].rank("dense").fill_null(0).cast(pl.Int64).to_numpy() for key in RUN_KEYS[1:]
    )
    trial, level = runs["trial"].to_numpy(), LEVEL / len(traits)
    fits = parallel_map(
        lambda column: _follow(operator, task, trial, column, level),
        [values[trait.name].to_numpy() for trait in traits],
        jobs=jobs,
    )
    wholes, curves, changes = (_stacked(tables, traits) for tables in zip(*fits, strict=True))
    names = runs["operator"].unique(maintain_order=True)
    changes = changes.with_columns(names.gather(changes["operator"] - 1))
    measures = _judged(wholes, _MEASURES, (col("p") * col("p").count()).clip(upper_bound=1))
    operators = _judged(changes, _OPERATORS, false_discovery_rate(col("p")))
    operators = operators.sort(
        col("operator").cast(pl.Enum(by_name(names.to_frame(), "operator")["operator"])),
        maintain_order=True,
    )
    curves = _laid_out(curves, _CURVES)
    return LearningResult(
        measures=measures,
        operators=operators,
        curves=curves,
        traits=traits,
        false_starts=int(runs["false_start"].sum()),
        settings={"columns": {trait.name: trait.better for trait in traits}, "level": LEVEL},
        facts=learning_findings(measures, operators, curves, traits),
        omissions=tuple(left_out),
    )


def _unplaced(runs: pl.DataFrame) -> Iterator[Omission]:
    if runs.height:
        yield Omission("run", "no operator or trial, so on no learning curve", run_names(runs))


def _require_within_limits(runs: pl.DataFrame, traits: Sequence[Trait]) -> None:
    if not traits:
        raise InputError(
            "No measure differs between runs, so there is no learning curve to fit. Give logs, "
            "scores, timed steps, or a runs table with a column of numbers."
        )
    if len(traits) > MOST_MEASURES:
        raise InputError(
            f"There are {len(traits):,} measures, and learning curves can follow at most "
            f"{MOST_MEASURES}. Choose some with --columns."
        )
    if (tasks := runs["task"].n_unique()) > MOST_TASKS:
        raise InputError(
            f"There are {tasks:,} tasks, and learning curves can allow for at most "
            f"{MOST_TASKS:,}. Give tasks of like difficulty one name."
        )


def _follow(
    operator: Ints, task: Ints, trial: Floats, values: Floats, level: float
) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """One measure's row for the class, its curve and its rows for the operators."""
    known = np.isfinite(values)
    panel, values = Panel(operator[known], task[known], trial[known]), values[known]
    lowest, unit = values.min(), np.ptp(values)
    standard = (values - lowest) / unit

    def restored(table: pl.DataFrame, *levels: str) -> pl.DataFrame:
        """In the measure's own units. No level lies beyond all that was seen."""
        changes = {name: col(name).round(12) * unit for name in ("change", "low", "high")}
        within = {name: col(name).round(12).clip(0, 1) * unit + lowest for name in levels}
        return table.with_columns(new for name, new in (changes | within).items() if name in table)

    row, curve = class_curve(panel, standard, level)
    return (
        restored(pl.DataFrame([row]), "first", "last"),
        restored(curve, "mean", "adjusted", "fitted", "low", "high"),
        restored(operator_changes(panel, standard), "first", "last"),
    )


def _stacked(tables: Sequence[pl.DataFrame], traits: Sequence[Trait]) -> pl.DataFrame:
    named = [
        table.with_columns(measure=pl.lit(trait.name), better=pl.lit(trait.better))
        for table, trait in zip(tables, traits, strict=True)
        if table.height
    ]
    return pl.concat(named, how="diagonal") if named else pl.DataFrame()


def _judged(table: pl.DataFrame, schema: pl.Schema, adjusted: pl.Expr) -> pl.DataFrame:
    table = _laid_out(table, pl.Schema([*schema.items(), ("obstacle", pl.String)]))
    return with_status(table.with_columns(p_adjusted=adjusted)).drop("obstacle")


def _laid_out(table: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    """The schema's columns, empty where the table lacks them, without the digits of rounding."""
    table = pl.concat([pl.DataFrame(schema=schema), table], how="diagonal_relaxed")
    table = table.select(schema.names()).cast(schema)
    return table.with_columns(col(pl.Float64).fill_nan(None).round_sig_figs(10))
