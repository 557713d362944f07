"""Choose the columns and the runs to cluster."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches

import numpy as np
import polars as pl

from praxigram.errors import InputError
from praxigram.numerics.arrays import Floats, Ints
from praxigram.study import RUN_KEYS, Omission, Study
from praxigram.study.columns import is_id_name, plain_name
from praxigram.study.measure import COUNTS, KNOWN, OUTCOMES, Measure, is_metrics_table
from praxigram.study.result import run_names
from praxigram.study.schema import SCHEMAS
from praxigram.wording import listed, quoted

MOST_COLUMNS = 500

# A column with more gaps than this is left out in place of its runs.
_MOST_GAPS = 1 / 3
_FEWEST_TO_SEE_COUNTING = 10
_LARGEST_VALUE = 1e100

_ABOUT_THE_RUN = (*RUN_KEYS, "trial", "simulated", "log_format")
_INGREDIENTS = {*COUNTS, *SCHEMAS["runs"].names("number")}


@dataclass(frozen=True)
class Features:
    """The numbers to cluster.

    Attributes
    ----------
    runs
        The rows of the study's runs table that have every chosen column.
    values
        (runs, traits), in the columns' own units.
    """

    runs: pl.DataFrame
    traits: tuple[Measure, ...]
    values: Floats
    omissions: tuple[Omission, ...]


def choose_features(
    study: Study,
    columns: Sequence[str] | None,
    described: Sequence[Measure] = (),
    held_out: Sequence[str] = (),
) -> Features:
    """Take the named columns, or else every column of numbers that measures the run."""
    runs = study.runs
    if columns is None:
        names, passed_over = _measures(runs.drop(set(held_out)))
    else:
        names, passed_over = list(dict.fromkeys(_named(runs, name) for name in columns)), {}
    if len(names) > MOST_COLUMNS:
        raise InputError(
            f"The table has {len(names):,} columns of numbers, and at most {MOST_COLUMNS} can be "
            "clustered. Choose some with --columns."
        )
    numbers = [finite_numbers(study, name) for name in names]
    passed_over |= _too_empty(numbers, chosen=columns is not None)
    numbers = [column for column in numbers if column.name not in passed_over]

    complete, gaps = _complete(runs, numbers)
    numbers = [column.filter(complete) for column in numbers]
    if complete.sum() > 1:
        passed_over |= {c.name: "the same in every run" for c in numbers if c.min() == c.max()}
    numbers = [column for column in numbers if column.name not in passed_over]
    omissions = grouped_columns(passed_over)
    if not numbers:
        causes = "".join(f"{omission}. " for omission in omissions)
        raise InputError(
            f"No column of numbers is left to cluster. {causes}"
            "Give a table with one row per run and measures that differ between runs."
        )
    return Features(
        runs.filter(complete),
        tuple(trait_of(column.name, runs.columns, described) for column in numbers),
        np.column_stack([column.to_numpy() for column in numbers]),
        (*omissions, *gaps),
    )


def complete_runs(study: Study, columns: Sequence[str]) -> Features:
    """Take exactly these columns, from the runs that have them all."""
    runs = study.runs
    numbers = [finite_numbers(study, find_column(runs, name)) for name in columns]
    complete, gaps = _complete(runs, numbers)
    if not complete.any():
        causes = "".join(f" {omission}." for omission in gaps)
        raise InputError(f"No run has all of the model's measures.{causes} Give complete runs.")
    return Features(
        runs.filter(complete),
        tuple(trait_of(column.name, runs.columns, ()) for column in numbers),
        np.column_stack([column.filter(complete).to_numpy() for column in numbers]),
        tuple(gaps),
    )


def find_column(runs: pl.DataFrame, name: str) -> str:
    """The column that a user means by `name`, in any letter case."""
    matches = [column for column in runs.columns if plain_name(column) == plain_name(name)]
    if name not in runs.columns and not matches:
        others = [column for column in runs.columns if column not in _ABOUT_THE_RUN]
        raise InputError(f"The runs have no column {quoted(name)}. {_choices(name, others)}")
    return name if name in runs.columns else matches[0]


def is_the_trial(runs: pl.DataFrame, name: str) -> bool:
    """Whether this is the column called attempt that the trial was taken from."""
    return plain_name(name) == "attempt" and runs[name].equals(
        runs.get_column("trial", default=pl.Series())
    )


def _choices(name: str, columns: list[str]) -> str:
    plain, wanted = {plain_name(column): column for column in columns}, plain_name(name)
    near = [other for other in plain if wanted and wanted in other][:3]
    if near := near or get_close_matches(wanted, plain, cutoff=0.75):
        return f"Did you mean {listed((quoted(plain[other]) for other in near), last='or')}?"
    return f"Choose from {listed(map(quoted, columns), most=30)}." if columns else "Add one."


def owner_numbers(runs: pl.DataFrame) -> Ints:
    """Number the operators. A run without one gets a number of its own, below 0."""
    number = pl.col("operator").rank("dense").cast(pl.Int64)
    return runs.select(number.fill_null(-1 - pl.int_range(pl.len()))).to_series().to_numpy()


def _named(runs: pl.DataFrame, name: str) -> str:
    if name in RUN_KEYS or is_id_name(name):
        raise InputError(
            f"{quoted(name)} is named as an id, and ids are never clustered. "
            "Leave it out of --columns, or rename it if it is a measure."
        )
    return find_column(runs, name)


def _measures(runs: pl.DataFrame) -> tuple[list[str], dict[str, str]]:
    """The columns to cluster by default, and why each other column is not."""
    skipped = {*_ABOUT_THE_RUN, *(_INGREDIENTS if is_metrics_table(runs.columns) else ())}
    reasons = {
        column.name: "the trial" if is_the_trial(runs, column.name) else _why_no_measure(column)
        for column in runs
        if column.name not in skipped
    }
    return (
        [name for name, reason in reasons.items() if reason is None],
        {name: reason for name, reason in reasons.items() if reason},
    )


def _why_no_measure(column: pl.Series) -> str | None:
    if is_id_name(column.name) or _counts_the_rows(column):
        return "an id"
    if column.name == "grade":
        return "a judgement of the run, not a measure of it"
    if column.dtype.is_numeric() or not column.count():
        return None
    if column.dtype == pl.String:
        # Mostly numbers: a measure with a typo, which reading it as numbers will point out.
        numbers = column.str.strip_chars().cast(pl.Float64, strict=False).count()
        padded = column.str.contains(r"^0\d").any()
        if numbers > column.count() / 2 and not padded:
            return None
    return "not numbers"


def _counts_the_rows(column: pl.Series) -> bool:
    long_enough = column.dtype.is_numeric() and column.count() >= _FEWEST_TO_SEE_COUNTING
    return long_enough and bool((column.drop_nulls().cast(pl.Float64).sort().diff() == 1).all())


def finite_numbers(study: Study, name: str) -> pl.Series:
    """A column of the runs as floats, with infinite values missing."""
    column = study.run_numbers(name)
    return column.set((column.abs() > _LARGEST_VALUE).fill_null(False), None)


def _too_empty(numbers: list[pl.Series], *, chosen: bool) -> dict[str, str]:
    reasons = {column.name: "missing for every run" for column in numbers if not column.count()}
    gappy = [c.name for c in numbers if c.count() and c.null_count() > _MOST_GAPS * len(c)]
    if not chosen and len(numbers) - len(reasons) - len(gappy) >= 2:
        reasons |= dict.fromkeys(gappy, "missing for over a third of the runs")
    return reasons


def _complete(runs: pl.DataFrame, numbers: list[pl.Series]) -> tuple[pl.Series, list[Omission]]:
    """Which runs have every column, and the others, each under the first that it lacks."""
    omissions = []
    complete = pl.repeat(True, runs.height, eager=True)
    for column in numbers:
        lacking = complete & column.is_null()
        if lacking.any():
            reason = f"not profiled, because {column.name} is missing"
            omissions.append(Omission("run", reason, run_names(runs.filter(lacking))))
            complete &= ~lacking
    return complete, omissions


def grouped_columns(reasons: dict[str, str]) -> list[Omission]:
    """The columns that were passed over, under each reason."""
    return [
        Omission("column", reason, tuple(name for name, why in reasons.items() if why == reason))
        for reason in dict.fromkeys(reasons.values())
    ]


def trait_of(name: str, columns: Sequence[str], described: Sequence[Measure]) -> Measure:
    """What a column means, in a table that has these `columns`."""
    known = KNOWN if is_metrics_table(columns) else {trait.name: trait for trait in OUTCOMES}
    trait = {**known, **{plain_name(trait.name): trait for trait in described}}.get(
        plain_name(name)
    )
    return (
        replace(trait, name=name, title=trait.title if name == trait.name else name)
        if trait
        else Measure(name)
    )
