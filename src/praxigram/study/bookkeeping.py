"""Which columns of a table of runs are no measures: ids, counters and clocks."""

from collections.abc import Iterable
from typing import Literal

import polars as pl
from polars import col

from praxigram.study.columns import is_id_name, plain_name
from praxigram.study.measure import COUNTS, is_metrics_table
from praxigram.study.omission import Omission
from praxigram.study.schema import RUN_KEYS, SCHEMAS

Kind = Literal["id", "counter", "clock", "trial", "not_numbers"]

ABOUT_THE_RUN = (*RUN_KEYS, "trial", "simulated", "log_format")
"""The native columns that say which run a row is."""

_INGREDIENTS = {*COUNTS, *SCHEMAS["runs"].names("number")}
_REASONS: dict[Kind, str] = {
    "id": "an id",
    "counter": "a counter",
    "clock": "a date or a time of day",
    "trial": "the trial",
    "not_numbers": "not numbers",
}
# With fewer steps of exactly one, a measure could count by chance.
_FEWEST_STEPS = 9
_CLOCK_WORDS = {"timestamp", "timestamps", "datetime", "date", "unixtime"}
_YEAR_WORDS = {"year", "yr", "cohort", "season"}
# Unix time from 2000 to 2040, in seconds. A study's runs lie within ten years of each other.
_EPOCH_RANGE, _LONGEST_STUDY = (9.4e8, 2.21e9), 3.2e8


def measure_columns(
    runs: pl.DataFrame, held_out: Iterable[str] = ()
) -> tuple[list[str], tuple[Omission, ...]]:
    """The columns that measure the runs, and why each other that is not held out does not.

    A column of numbers with a typo among them is a measure, and reading it will name the typo.

    Examples
    --------
    >>> runs = pl.DataFrame({"rownames": [1, 2], "seconds": [9.5, 8.1], "year": [2019, 2024]})
    >>> measure_columns(runs)[0]
    ['seconds']
    """
    silent = {*ABOUT_THE_RUN, *held_out, *(_INGREDIENTS if is_metrics_table(runs.columns) else ())}
    kinds = {name: kind_of(runs, name) for name in runs.columns if name not in silent}
    return [name for name, kind in kinds.items() if kind is None], tuple(
        Omission("column", _REASONS[kind], tuple(n for n in kinds if kinds[n] == kind), kind)
        for kind in dict.fromkeys(kinds.values())
        if kind
    )


def kind_of(runs: pl.DataFrame, name: str) -> Kind | None:
    """What a column is, if it is no measure."""
    column, plain = runs[name], plain_name(name)
    if plain == "attempt" and column.equals(runs.get_column("trial", default=pl.Series())):
        return "trial"
    if is_id_name(name):
        return "id"
    if column.dtype in (pl.Duration, pl.Boolean) or not column.count():
        return None
    if column.dtype == pl.String:
        numbers = column.str.strip_chars().cast(pl.Float64, strict=False).count()
        padded = column.str.contains(r"^0\d").any()
        return None if 2 * numbers > column.count() and not padded else "not_numbers"
    if not column.dtype.is_numeric():
        return "clock" if column.dtype.is_temporal() else "not_numbers"
    values = column.cast(pl.Float64).fill_nan(None).drop_nulls()
    if _is_clock(values, set(plain.split("_"))):
        return "clock"
    if not (values == values.round()).all():
        return None
    if _numbers_the_rows(values):
        return "id"
    return "counter" if plain == "timestep" or _counts_each_operators_runs(runs, name) else None


def _is_clock(values: pl.Series, words: set[str]) -> bool:
    if values.is_empty():
        return False
    low, high = values.to_numpy().min(), values.to_numpy().max()
    if words & _YEAR_WORDS and 1900 <= low <= high <= 2100:
        return True
    return bool(words & _CLOCK_WORDS) or any(
        _EPOCH_RANGE[0] < low / unit <= high / unit < _EPOCH_RANGE[1]
        and (high - low) / unit < _LONGEST_STUDY
        and (len(values) > _FEWEST_STEPS or "time" in words)
        for unit in (1, 1e3, 1e6, 1e9)
    )


def _numbers_the_rows(values: pl.Series) -> bool:
    """In any order, or in their own with a few rows taken out."""
    if len(values) <= _FEWEST_STEPS:
        return False
    steps = values.diff().drop_nulls()
    mostly_next = (steps > 0).all() and 3 * (steps == 1).sum() >= 2 * len(steps)
    return bool(mostly_next or (values.sort().diff() == 1).all())


def _counts_each_operators_runs(runs: pl.DataFrame, name: str) -> bool:
    """As a session's number does, within each operator or within each of their tasks."""
    if "operator" not in runs.columns or not runs["operator"].count():
        return False
    table = runs.select("operator", "task", value=runs[name].cast(pl.Float64)).drop_nulls("value")
    first = table.filter(col("operator") == col("operator").drop_nulls().first())
    for within in (["operator"], ["operator", "task"]):
        steps = col("value").sort().diff().over(within, mapping_strategy="explode").drop_nulls()
        # One operator's runs rule out most columns, and spare sorting everyone's.
        if first.select((steps == 1).all()).item():
            found = table.select(steps).to_series()
            if len(found) >= _FEWEST_STEPS and (found == 1).all():
                return True
    return False
