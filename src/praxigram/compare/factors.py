"""Columns of the runs as factors: their levels, and which columns look like conditions."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import polars as pl
from polars import col

from praxigram.errors import InputError
from praxigram.stats.association import cramers_v
from praxigram.study import Measures
from praxigram.study.bookkeeping import ABOUT_THE_RUN, GROUP_WORDS, MOST_CONDITIONS
from praxigram.study.columns import is_id_name, plain_name
from praxigram.study.ordering import BASELINES, natural_order
from praxigram.study.values import as_text
from praxigram.wording import listed, quoted

MOST_LEVELS = 20

_FEWEST_PEOPLE = 5
# The further words can also name a measure, so they alone do not set a column of numbers aside.
_CONDITION_WORDS = GROUP_WORDS | {"cohort", "congruency", "congruent", "expertise", "intervention"}
_OUTCOME_WORDS = {
    *("answer", "comment", "comments", "correct", "error", "failed", "key", "keys", "note"),
    *("notes", "outcome", "pass", "passed", "profile", "reason", "response", "result", "status"),
    *("success", "verdict", "won"),
}
# Others are set against these, which come first in this order.
_FIRST_LEVELS = (
    *BASELINES,
    *("control", "placebo", "sham", "none", "no", "off"),
    *("false", "novice", "beginner", "easy", "low", "intermediate", "medium"),
)
# Cohen's large association, and a level at which a few columns seldom show one by chance.
_LEAST_CRAMERS_V, _LEVEL_OF_A_CONFOUND = 0.5, 0.01


@dataclass(frozen=True)
class Factor:
    """A column by which runs are compared.

    Attributes
    ----------
    levels
        Its values as text, in the order in which later ones are set against earlier ones.
    codes
        The place of each run's value among them, or null.
    """

    name: str
    levels: list[str]
    codes: pl.Series

    @classmethod
    def of(cls, measures: Measures, name: str) -> "Factor":
        """Spellings that differ only in letter case or outer spaces are one level.

        Raises
        ------
        InputError
            If the column does not divide the runs into 2 to 20 levels.
        """
        values, text = measures.runs[name], _text(measures.runs[name])
        table = pl.DataFrame({"key": text.str.to_lowercase(), "text": text})
        table = table.with_columns(place=_places(measures, values, table["key"])).drop_nulls("key")
        levels = table.group_by("key").agg(col("text").mode().min(), col("place").mean())
        levels = levels.sort("place", natural_order(levels["key"]), "key")
        if not 2 <= levels.height <= MOST_LEVELS:
            found = listed(map(quoted, levels["text"]), most=3) or "no value"
            raise InputError(
                f"The column {quoted(name)} holds {found}, and a comparison needs from 2 to "
                f"{MOST_LEVELS} levels. Choose a column that puts the runs into a few groups."
            )
        codes = text.str.to_lowercase().replace_strict(
            levels["key"], range(levels.height), default=None, return_dtype=pl.Int64
        )
        return cls(name, levels["text"].to_list(), codes)


def condition_columns(runs: pl.DataFrame) -> list[str]:
    """The columns that look like conditions, the likeliest first.

    Such a column has 2 to 6 values, each of at least two operators. It is named as a condition is;
    or it is text that is no outcome, and that operators each have one value of, or all values.

    Examples
    --------
    >>> runs = pl.DataFrame({"operator": list("abcd"), "site": list("xxyy"), "arm": [0, 1, 0, 1]})
    >>> condition_columns(runs.with_columns(result=pl.Series(["won", "won", "lost", "lost"])))
    ['arm', 'site']
    """
    found = [
        name
        for name in runs.columns
        if name not in (*ABOUT_THE_RUN, "tracker") and _is_a_condition(runs["operator"], runs[name])
    ]
    return sorted(found, key=lambda name: not _words(name) & _CONDITION_WORDS)


def goes_with(operator: pl.Series, factor: Factor, other: pl.Series) -> bool:
    """Whether another column tells much of the factor's level, with each operator counted once."""
    table = pl.DataFrame({"who": operator, "level": factor.codes, "other": _text(other)})
    table = table.drop_nulls().unique().select(col("level", "other").rank("dense") - 1)
    level, kind = (table[name].cast(pl.Int64).to_numpy() for name in ("level", "other"))
    sizes = table["level"].n_unique(), table["other"].n_unique()
    if min(sizes) < 2:
        return False
    if table.n_unique() == max(sizes):  # One of the two determines the other.
        return True
    link = cramers_v(kind, level, np.arange(table.height))
    return bool(link and link.strength >= _LEAST_CRAMERS_V and link.p_value < _LEVEL_OF_A_CONFOUND)


def people_columns(runs: pl.DataFrame, factors: list[str]) -> list[str]:
    """The columns that may name who did the runs, the likeliest first.

    Each has many names or codes that repeat. The likeliest keeps its runs together or in one level.
    """
    found = {}
    for name in runs.columns:
        values = runs[name].drop_nulls()
        if name in (*ABOUT_THE_RUN, *factors) or values.dtype.is_nested():
            continue
        counts = values.unique_counts()
        if not _FEWEST_PEOPLE <= len(counts) <= len(values) / 1.5:
            continue
        together = len(values.rle()) == len(counts)
        nested = any(
            runs.select(name, one).drop_nulls().n_unique() == len(counts) for one in factors
        )
        coded = values.dtype.is_integer() and (together or nested or counts.n_unique() == 1)
        if coded or values.dtype == pl.String or is_id_name(name):
            found[name] = (together or nested, len(counts))
    return sorted(found, key=found.__getitem__, reverse=True)


def _is_a_condition(operator: pl.Series, values: pl.Series) -> bool:
    words = _words(values.name)
    named = bool(words & _CONDITION_WORDS)
    if words & _OUTCOME_WORDS or values.dtype.is_nested():
        return False
    if not named and (values.dtype != pl.String or is_id_name(values.name)):
        return False
    table = pl.DataFrame({"who": operator, "level": _text(values).str.to_lowercase()}).drop_nulls()
    pairs = table.unique()
    sizes, people = pairs["level"].unique_counts(), pairs["who"].n_unique()
    if 2 * table.height <= len(values) or not 2 <= len(sizes) <= MOST_CONDITIONS:
        return False
    numbers = table["level"].str.replace(",", ".").cast(pl.Float64, strict=False).count()
    between, crossed = pairs.height == people, pairs.height >= 0.9 * people * len(sizes)
    return bool((sizes > 1).all() and (named or (not numbers and (between or crossed))))


def _words(name: str) -> set[str]:
    return set(plain_name(name).split("_"))


def _text(values: pl.Series) -> pl.Series:
    return as_text(values).str.strip_chars().replace("", None)


def _places(measures: Measures, values: pl.Series, keys: pl.Series) -> pl.Series:
    """Numbers that put the levels in order, where their spelling would not."""
    if values.dtype != pl.String:
        return values.rank("dense")
    if values.name == "trial":
        with suppress(InputError):
            return measures.practice
    first = {level: place for place, level in enumerate(_FIRST_LEVELS)}
    return keys.str.replace_all(r"[\s_-]", "").replace_strict(first, default=len(first))
