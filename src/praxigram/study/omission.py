"""The record of something left out."""

from dataclasses import dataclass
from typing import Literal

from praxigram.study.finding import VIEWS

NOT_DATA = "not_data"
"""The code for a README or a licence, which nobody expects to be read."""


@dataclass(frozen=True)
class Omission:
    """Things of one kind that were left out for one reason.

    Attributes
    ----------
    kind
        What they are.
    reason
        Why, as a phrase that reads after a colon: "shorter than 20 s".
    items
        Every one of them, named so that the user can find it: "steps.csv, line 12".
    code
        The reason as a short name that programs may match on: "too_short".
    """

    kind: Literal["file", "row", "column", "value", "run", "task", "operator", "metric", "analysis"]
    reason: str
    items: tuple[str, ...]
    code: str = "other"

    def __str__(self) -> str:
        return VIEWS["omission"](self)
