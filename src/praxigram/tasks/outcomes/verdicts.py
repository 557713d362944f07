"""Which runs failed, from a score, a grade or a status."""

from dataclasses import dataclass
from typing import Literal

import polars as pl
from polars import col

from praxigram.errors import InputError
from praxigram.skill.features.tables import run_grades
from praxigram.study import Omission, Study
from praxigram.study.columns import plain_name
from praxigram.study.endings import faults_of, says_failed
from praxigram.study.measure import Measure
from praxigram.study.requirements import Requirement, split_requirement
from praxigram.study.values import as_text

Rule = Literal["words", "standard", "full_marks", "two_values", "median"]


@dataclass(frozen=True)
class Verdicts:
    """Whether each run of a study failed.

    Attributes
    ----------
    failed
        Beside `study.runs`. Null where the outcome is unknown.
    column, rule
        What said so, and how it was read. None if no run has an outcome.
    omissions
        The columns that could not be read as an outcome.
    """

    failed: pl.Series
    column: str | None = None
    rule: Rule | None = None
    omissions: tuple[Omission, ...] = ()


def judge_runs(study: Study) -> Verdicts:
    """Read each run's outcome from its score, or else its grade, or else its status.

    A run that crashed or timed out has failed, whatever its score. docs/methods/task-outcomes.md
    has the rules for numbers.

    Examples
    --------
    >>> runs = pl.DataFrame({"run": [*"abcd"], "score": [1, 0, None, 1]})
    >>> judge_runs(Study(runs=runs)).failed.to_list()
    [False, True, None, False]
    """
    status = _last_logged(study, "status").cast(pl.String)
    crashed = faults_of(status.to_frame()).is_not_null()
    unread: list[Omission] = []
    for name in ("score", "grade"):
        values = _grades(study) if name == "grade" else _last_logged(study, name)
        if not values.count():
            continue
        if read := _read(values.alias(name), study):
            failed, rule = read
            if rule != "median" or values.drop_nulls().n_unique() > 1:
                return Verdicts(failed | crashed, name, rule, tuple(unread))
        else:
            reason = "it holds neither numbers nor words such as pass and fail, so it is no outcome"
            unread.append(Omission("column", reason, (name,), "unread_outcome"))
    failed = says_failed(status)
    # "ok" only says that a run ended, which is a success only beside runs that did not.
    if not failed.any():
        return Verdicts(failed.clear(len(failed)), omissions=tuple(unread))
    return Verdicts(failed, "status", "words", tuple(unread))


def _last_logged(study: Study, name: str) -> pl.Series:
    """A column of the runs, or else each run's last value of it among the scores."""
    own = (study.runs[column] for column in study.runs.columns if plain_name(column) == name)
    values = next(own, pl.Series(dtype=pl.Float64).clear(study.runs.height))
    if not study.meets([f"scores.{name}"]):
        return values.alias(name)
    scores = study.table("scores").with_columns(run_row=study.run_rows("scores"))
    if "timestep" in scores.columns:
        scores = scores.sort("timestep", maintain_order=True)
    last = scores.drop_nulls(name).unique("run_row", keep="last")
    logged = last[name].clear(len(values)).scatter(last["run_row"], last[name])
    return logged.fill_null(values) if logged.dtype == values.dtype else logged


def _grades(study: Study) -> pl.Series:
    try:
        return run_grades(study) if study.has("steps") else _last_logged(study, "grade")
    except InputError:  # they are words
        return _last_logged(study, "grade")


def _read(values: pl.Series, study: Study) -> tuple[pl.Series, Rule] | None:
    if values.dtype.is_nested():
        return None
    numbers = values.cast(pl.Float64, strict=False)
    if numbers.count() == values.count():
        return _by_number(numbers.fill_nan(None), study)
    failed = says_failed(as_text(values))
    return (failed, "words") if failed.count() == values.count() else None


def _by_number(values: pl.Series, study: Study) -> tuple[pl.Series, Rule]:
    meaning = study.meanings.get(values.name) or Measure(values.name)
    table = study.runs.select("task", value=values)
    value = col("value")
    stated = map(split_requirement, study.standard.require if study.standard else ())
    limits = [
        Requirement(meaning, sign, limit).met_by(value)
        for name, sign, limit in stated
        if plain_name(name) == values.name
    ]
    known = values.drop_nulls()
    shares = known.is_between(0, 1).all() and 2 * known.is_in([0.0, 1.0]).sum() > len(known)
    rule: Rule
    if meaning.better == "lower":
        value = 1 - value
    if limits:
        failed, rule = ~pl.all_horizontal(limits), "standard"
    elif shares:
        failed, rule = value < 1, "full_marks"
    elif known.n_unique() == 2:
        failed, rule = value < value.max(), "two_values"
    else:
        # Where most runs share the worst value, the median is that value.
        worst = (value == value.min().over("task")) & (value < value.max().over("task"))
        failed = (value < value.median().over("task")) | worst | (value == value.min())
        rule = "median"
    return table.select(failed).to_series(), rule
