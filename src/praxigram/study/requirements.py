"""Limits on measures, as a standard or a shortlist states them."""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from praxigram.errors import InputError
from praxigram.study.columns import plain_name
from praxigram.study.measure import Measure
from praxigram.study.measures import Measures
from praxigram.wording import listed, quoted

_COMPARISONS: dict[str, Callable[[pl.Expr, float], pl.Expr]] = {
    ">=": operator.ge,
    "<=": operator.le,
    ">": operator.gt,
    "<": operator.lt,
}
_REQUIREMENT = re.compile(
    r"([^<>]+)([<>]=?)\s*([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d\d?)?)", re.I
)


@dataclass(frozen=True)
class Requirement:
    """A limit on one measure, in every task or in one."""

    measure: Measure
    sign: str
    limit: float
    task: str | None = None

    def __str__(self) -> str:
        where = "" if self.task is None else f"{self.task}: "
        return f"{where}{self.measure.name}{self.sign}{self.limit:.12g}"

    @property
    def direction(self) -> int:
        """1 if the higher values meet it, and -1 if the lower do."""
        return 1 if self.sign.startswith(">") else -1

    def met_by(self, values: pl.Expr) -> pl.Expr:
        """Whether values meet it. Null where they are."""
        # The mean of three runs of 0.7 falls short of 0.7 in the last digit.
        close = values.is_close(self.limit, rel_tol=1e-12)
        return _COMPARISONS[self.sign](
            pl.when(close).then(self.limit).otherwise(values), self.limit
        )


def split_requirement(text: str) -> tuple[str, str, float]:
    """What a requirement is on, its sign and its limit.

    >>> split_requirement("landing: time ≤ 7,5")
    ('landing: time', '<=', 7.5)
    """
    spelled = text.replace("≥", ">=").replace("≤", "<=").replace("−", "-").strip()
    if not (match := _REQUIREMENT.fullmatch(spelled)):
        raise InputError(
            f"The requirement {quoted(text)} is not a measure, then >=, >, <= or <, then a "
            'number. Write it in quotes, as in --require "score>=0.5".'
        )
    if re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", match[3]):
        raise InputError(
            f"In the requirement {quoted(text)} the comma could mark thousands or decimals. "
            "Leave it out, or write a decimal point."
        )
    return match[1].strip(), match[2], float(match[3].replace(",", "."))


def parse_requirement(text: str, measures: Measures) -> Requirement:
    """Read "score>=0.5", or "landing: score>=0.5" for the runs of one task."""
    subject, sign, limit = split_requirement(text)
    task, _, name = subject.rpartition(":")
    if not task or plain_name(subject) in map(plain_name, measures.runs.columns):
        return Requirement(named_measure(subject, measures), sign, limit)
    tasks = measures.runs["task"].drop_nulls().unique().sort().to_list()
    alike = [own for own in tasks if own.casefold() == task.strip().casefold()]
    if not alike:
        choices = f"The tasks are {listed(map(quoted, tasks))}." if tasks else "No run has a task."
        raise InputError(f"The requirement {quoted(text)} names no task of the runs. {choices}")
    task = task.strip() if task.strip() in alike else alike[0]
    return Requirement(named_measure(name.strip(), measures), sign, limit, task)


def named_measure(name: str, measures: Measures) -> Measure:
    """The measure that a user names, which may be any column of numbers that has a value."""
    column = measures.find(name)
    if column in ("run", "operator", "task"):
        raise InputError(f"{quoted(name)} is an id, not a measure. Choose a column of numbers.")
    chosen = measures.choose([column])
    if not chosen.runs[column].count():
        raise InputError(f"No run has a value of {quoted(column)}. Choose another measure.")
    return chosen[column]
