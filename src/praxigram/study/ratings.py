"""Runs that several raters graded, in a row or a column for each rater."""

import re
from collections.abc import Iterable

import polars as pl
from polars import col

from praxigram.study.columns import plain_name
from praxigram.study.origin import FILE, LINE
from praxigram.study.schema import RUN_KEYS
from praxigram.study.values import as_text

RATED, RATER = "__rated__", "__rater__"
"""The columns of a table of ratings that number the runs and name the raters."""

_GRADES = ("grade", "score")
_WORDS = "rater|judge|assessor|examiner|grader|coder|observer|reviewer|annotator|evaluator"
_NAMES_RATERS = re.compile(f"({_WORDS})(_?(id|name|no|number))?")
_ONE_RATERS = re.compile(rf"(?:(.+)_)?((?:{_WORDS})(?:_?\d+|_[^\W_]+))(?:_(.+))?")


def merge_ratings(frame: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame | None]:
    """Make one row of those that give the same run as different raters saw it.

    Rows are of one run if they have the same id. Where the ids only number the rows, they are if
    they have the same operator, task and trial.

    Returns
    -------
    The table, with the raters' mean of each number and all that they said in each text. And the
    ratings, if there are any: `RATED`, `RATER`, and every other column that is no key.

    Examples
    --------
    >>> rows = pl.DataFrame({"run": [*"aab"], "Judge": [*"xyx"], "grade": [3, 4, 5]})
    >>> merge_ratings(rows)[0].rows()
    [('a', 'x; y', 3.5), ('b', 'x', 5.0)]
    """
    rater = next((n for n in frame.columns if _NAMES_RATERS.fullmatch(plain_name(n))), None)
    if rater is None or frame[rater].dtype.is_nested() or frame[rater].has_nulls():
        return frame, None
    keys = [key for key in (*RUN_KEYS, "trial", "timestep") if key in frame.columns]
    row_numbers = pl.int_range(1, frame.height + 1, eager=True).cast(pl.String)
    if "run" in keys and "operator" in keys and (frame["run"] == row_numbers).all():
        keys.remove("run")
    if frame.n_unique(keys) == frame.height or frame.n_unique([*keys, rater]) < frame.height:
        return frame, None
    rest = [name for name in frame.columns if name not in (*keys, "run", FILE, LINE)]
    frame = frame.with_columns(pl.struct(keys).rank("dense").alias(RATED))
    differ = frame.select((col(rest).drop_nulls().n_unique().over(RATED) > 1).any()).row(0)
    varying = {name for name, differs in zip(rest, differ, strict=True) if differs}

    def merged(name: str) -> pl.Expr:
        cells, kind = col(name).drop_nulls(), frame[name].dtype
        if name not in varying or kind.is_nested():
            return cells.first()
        if name != rater and (kind.is_numeric() or kind == pl.Boolean):
            return cells.sort().mean()
        return cells.cast(pl.String).unique(maintain_order=True).str.join("; ")

    columns = [name for name in frame.columns if name != RATED]
    runs = frame.group_by(RATED, maintain_order=True).agg(map(merged, columns)).drop(RATED)
    graded = [name for name in rest if name != rater and (name in varying or name in _GRADES)]
    return runs, frame.select(RATED, as_text(frame[rater]).alias(RATER), *graded)


def raters_columns(columns: Iterable[str]) -> dict[str, list[str]]:
    """The columns that each hold one rater's grades, by what they grade.

    >>> raters_columns(["Rater1", "Rater2", "tone_judge_a", "tone_judge_b", "coder_id"])
    {'grade': ['Rater1', 'Rater2'], 'tone': ['tone_judge_a', 'tone_judge_b']}
    """
    found: dict[str, list[str]] = {}
    for name in columns:
        plain = plain_name(name)
        if not _NAMES_RATERS.fullmatch(plain) and (match := _ONE_RATERS.fullmatch(plain)):
            graded = "_".join(filter(None, (match[1], match[3]))) or "grade"
            found.setdefault(graded, []).append(name)
    return {graded: names for graded, names in found.items() if len(names) > 1}
