"""What an analysis found, as data."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from enum import IntEnum
from typing import Any

import numpy as np
import polars as pl

from praxigram.registry import Registry

VIEWS: Registry[Callable[[Any], str]] = Registry("view")
"""How findings, omissions and results are shown. `praxigram.report` registers these."""

TEMPLATES: Registry[str] = Registry("template")
"""The sentences that plug-ins bring, by their findings' codes. The report has the built-in ones."""


class Priority(IntEnum):
    """Where a finding stands among those of its result. Equal ones keep their order."""

    ALERT = 0
    """A fault of the input that undermines the rest."""
    ANSWER = 1
    """What the analysis was asked."""
    DETAIL = 2
    LIMIT = 3
    """How far to trust the answers."""
    HINT = 4
    """What to try next."""


@dataclass(frozen=True)
class Finding:
    """One thing that an analysis found. `str` gives its sentence, from the template of its code.

    Attributes
    ----------
    code
        What kind of finding it is: the analysis, a dot, and a name. Programs may match on it.
    values
        Its names and figures, unrounded. They are stored as plain JSON values: a series becomes a
        list, a frame a list of rows by column name, and NaN becomes None.
    subject
        The operator, task, step or measure that it is about, if it is about one.

    Examples
    --------
    >>> Finding("demo.best", {"scores": pl.Series([0.5, float("nan")])}, subject="ann").values
    {'scores': [0.5, None]}
    """

    code: str
    values: Mapping[str, Any] = field(default_factory=dict)
    _: KW_ONLY
    subject: str | None = None
    priority: Priority = Priority.DETAIL

    def __post_init__(self) -> None:
        object.__setattr__(self, "values", _plain(self.values))

    def __str__(self) -> str:
        return VIEWS["finding"](self)


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, pl.DataFrame):
        value = value.to_dicts()
    if isinstance(value, Mapping):
        return {str(name): _plain(item) for name, item in value.items()}
    if isinstance(value, set | frozenset):
        value = sorted(value)
    return [_plain(item) for item in value] if isinstance(value, Iterable) else str(value)
