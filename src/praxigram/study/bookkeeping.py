"""Which columns of a table of runs are no measures: ids, counters and clocks."""

from collections.abc import Container, Iterable
from typing import Literal

import polars as pl
from polars import col

from praxigram.study.columns import is_id_name, plain_name
from praxigram.study.measure import COUNTS, KNOWN, MISSION_MEASURES, is_metrics_table
from praxigram.study.omission import Omission
from praxigram.study.schema import ANGULAR_SCALE, RUN_KEYS, SCHEMAS

Kind = Literal["id", "counter", "clock", "trial", "group", "not_numbers"]

ABOUT_THE_RUN = (*RUN_KEYS, "trial", "simulated", "log_format", *ANGULAR_SCALE)
"""The native columns that say which run a row is, and how it was recorded."""

MOST_CONDITIONS = 6
"""A column with more values than this does not look like the conditions of a study."""

GROUP_WORDS = {"arm", "cond", "condition", "group", "treatment"}
"""Words for a column that says which condition a run was in."""

UNIX_TIMES = (9.4e8, 2.21e9)
"""The years 2000 and 2040, in seconds since 1970."""

_INGREDIENTS = {*COUNTS, *(one.name for one in MISSION_MEASURES), *SCHEMAS["runs"].names("number")}
# Praxigram's own records, whose columns started and outcome nobody meant as measures.
_JOURNALS = ("trainer", "guidance")
_REASONS: dict[Kind, str] = {
    "id": "an id",
    "counter": "a counter",
    "clock": "a date or a time of day",
    "trial": "the trial",
    "group": "the number of a group",
    "not_numbers": "not numbers",
}
# With fewer steps of exactly one, a measure could count by chance.
_FEWEST_STEPS = 9
_CLOCK_WORDS = {"timestamp", "timestamps", "datetime", "date", "unixtime"}
_MOMENT_WORDS = {"at", "onset", "start", "started", "end", "ended", "created", "saved", "epoch"}
_RESULT_WORDS = {
    *("score", "points", "result", "outcome", "performance", "accuracy", "success", "mark"),
    *("marks", "reward", "return"),
}
_OUTCOME_WORDS = {"grade", "score", "rank", "position", "place"}
_YEAR_WORDS = {"year", "yr", "cohort", "season"}
# A study's runs lie within ten years of each other.
_LONGEST_STUDY = 3.2e8


def is_result_name(name: str) -> bool:
    """Whether a column's name suggests that it says how well a run went.

    >>> is_result_name("Mission points"), is_result_name("wall_clock")
    (True, False)
    """
    return not _RESULT_WORDS.isdisjoint(plain_name(name).split("_"))


def measure_columns(
    runs: pl.DataFrame, held_out: Iterable[str] = (), *, stated: Container[str] = ()
) -> tuple[list[str], tuple[Omission, ...]]:
    """The columns that measure the runs, and why each other that is not held out does not.

    A column of numbers with a typo among them is a measure, and reading it will name the typo.
    So is one that the user has `stated` to be a measure, whatever it looks like.

    Examples
    --------
    >>> runs = pl.DataFrame({"rownames": [1, 2], "seconds": [9.5, 8.1], "year": [2019, 2024]})
    >>> measure_columns(runs)[0]
    ['seconds']
    """
    silent = {*ABOUT_THE_RUN, *held_out, *(_INGREDIENTS if is_metrics_table(runs.columns) else ())}
    silent |= {"status"} if runs.schema.get("status") == pl.String else set()
    if "log_format" in runs.columns and any(
        name in _JOURNALS for name in runs["log_format"].unique()
    ):
        silent |= {"started", "outcome"}
    kinds = {
        name: None if name in stated else kind_of(runs, name)
        for name in runs.columns
        if name not in silent
    }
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
    words = plain.split("_")
    if plain in KNOWN or _OUTCOME_WORDS & set(words):
        return None
    keys = [key for key in RUN_KEYS[1:] if key in runs.columns]
    keys += ["trial"] * ("trial" in runs.columns)
    table = runs.select(*keys, value=column.cast(pl.Float64).fill_nan(None)).drop_nulls("value")
    return _kind_of_numbers(table, words) if table.height else None


def _kind_of_numbers(table: pl.DataFrame, words: list[str]) -> Kind | None:
    values = table["value"]
    if _is_clock(table, words):
        return "clock"
    whole = (values == values.round()).all()
    if whole and (_numbers_the_rows(table) or _numbers_the_blocks(values)):
        return "id"
    if (
        whole
        and words[-1] in GROUP_WORDS
        and len(words) < 3
        and values.n_unique() <= MOST_CONDITIONS
    ):
        return "group"
    counts = whole and (words == ["timestep"] or _counts_each_operators_runs(table))
    return "counter" if counts or _follows_the_trial(table) else None


def _is_clock(table: pl.DataFrame, words: list[str]) -> bool:
    low, high = table["value"].to_numpy().min(), table["value"].to_numpy().max()
    if words[-1] in _CLOCK_WORDS or (_YEAR_WORDS & set(words) and 1900 <= low <= high <= 2100):
        return True
    unix = any(
        UNIX_TIMES[0] < low / unit <= high / unit < UNIX_TIMES[1]
        and (high - low) / unit < _LONGEST_STUDY
        for unit in (1, 1e3, 1e6, 1e9)
    )
    named = bool((_CLOCK_WORDS | _MOMENT_WORDS) & set(words))
    if unix and (named or words == ["time"]):
        return True
    return (unix or named) and _always_later(table)


def _always_later(table: pl.DataFrame) -> bool:
    """Whether the values rise from each of an operator's runs to the next."""
    if "trial" in table.columns and table["trial"].dtype.is_numeric():
        table = table.sort("trial", "value")
    steps = col("value").diff()
    found = table.select(
        steps.over("operator") if "operator" in table.columns else steps
    ).to_series()
    return found.count() >= _FEWEST_STEPS and bool((found > 0).all())


def _numbers_the_rows(table: pl.DataFrame) -> bool:
    """In any order; or in their own, with some rows taken out."""
    values = table["value"]
    steps = values.diff().drop_nulls()
    if len(steps) and (steps > 0).all() and "operator" in table.columns:
        # A table that was sorted by a measure would not also keep each operator's runs together.
        spells = table["operator"].rle()
        together = len(spells) == table["operator"].n_unique() > 1
        if together and len(values) >= len(spells) + _FEWEST_STEPS // 2:
            return True
    if len(steps) < _FEWEST_STEPS:
        return False
    mostly_next = (steps > 0).all() and 3 * (steps == 1).sum() >= 2 * len(steps)
    return bool(mostly_next or (values.sort().diff() == 1).all())


def _numbers_the_blocks(values: pl.Series) -> bool:
    """As a subject's number does: each value has one block of rows, and most blocks are full."""
    blocks = values.rle().struct.field("len")
    full = (blocks == blocks.max()).sum()
    together = _FEWEST_STEPS < len(blocks) == values.n_unique() <= len(values) / 2
    return bool(together and 2 * full > len(blocks))


def _follows_the_trial(table: pl.DataFrame) -> bool:
    """As a block, a day or a week does, which is the same for everyone at a trial."""
    if "trial" not in table.columns or "operator" not in table.columns:
        return False
    placed = table.drop_nulls("trial")
    first = placed.filter(col("trial") == col("trial").first())
    if first["value"].n_unique() > 1 or placed["value"].n_unique() < 2:
        return False
    trials = placed["trial"].n_unique()
    repeats = placed.n_unique(["operator", "trial"]) - trials
    return repeats >= _FEWEST_STEPS and placed.n_unique(["trial", "value"]) == trials


def _counts_each_operators_runs(table: pl.DataFrame) -> bool:
    """As a session's number does, within each operator or within each of their tasks."""
    if "operator" not in table.columns or not table["operator"].count():
        return False
    first = table.filter(col("operator") == col("operator").drop_nulls().first())
    for within in (["operator"], ["operator", "task"]):
        steps = col("value").sort().diff().over(within, mapping_strategy="explode").drop_nulls()
        # One operator's runs rule out most columns, and spare sorting everyone's.
        if first.select((steps == 1).all()).item():
            found = table.select(steps).to_series()
            if len(found) >= _FEWEST_STEPS and (found == 1).all():
                return True
    return False
