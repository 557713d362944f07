"""Let an analysis take a path or a data frame in place of a Study."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, Protocol, TypeVar

import polars as pl

from praxigram.readers import read
from praxigram.study import Result, Study

Data = Study | str | Path | pl.DataFrame
Options = ParamSpec("Options")
Outcome = TypeVar("Outcome", covariant=True)


class _OnStudy(Protocol[Options, Outcome]):
    def __call__(self, study: Study, *args: Options.args, **options: Options.kwargs) -> Outcome: ...


class _Analyser(Protocol[Options, Outcome]):
    def __call__(self, study: Data, *args: Options.args, **options: Options.kwargs) -> Outcome: ...


def public(
    function: _OnStudy[Options, Outcome],
    table: str | None,
    factors: Callable[..., Sequence[str]] = lambda *_, **__: (),
) -> _Analyser[Options, Outcome]:
    """`table` is what a lone file or frame is taken for, as in the command of the same analysis.

    `factors` picks from the arguments the columns whose levels are to be read as runs of their own.
    """

    @wraps(function, assigned=("__name__", "__qualname__", "__doc__", "__annotations__"))
    def analyse(study: Data, *args: Options.args, **options: Options.kwargs) -> Any:
        if not isinstance(study, Study):
            study = read(study, prefer=table, factors=factors(*args, **options))
        outcome = function(study, *args, **options)
        return replace(outcome, source=study) if isinstance(outcome, Result) else outcome

    return analyse
