"""What the search for clues gives, and the bars that a reliable clue must clear."""

from dataclasses import dataclass
from typing import Literal

import polars as pl

from praxigram.study import Omission

LARGE_SHARE = 0.1
LARGE_GAP = 0.8
MONOTONE = 0.5
CHANCE = 0.01
FEW_PEOPLE = 10


@dataclass(frozen=True)
class Clues:
    """The features, ranked as clues to skill.

    Attributes
    ----------
    features
        One row per feature, the best clue first. docs/methods/skill-clues.md defines the columns.
    standard
        What stood for skill.
    repeated
        Whether operators repeat tasks. If not, an operator's trials are compared across tasks.
    confounded
        Whether a change over the trials may as well be a difference between the tasks.
    findings, limits
        The answers in words, and how far to trust them.
    """

    features: pl.DataFrame
    standard: Literal["grade", "trial"] | None
    repeated: bool
    confounded: bool
    findings: tuple[str, ...]
    omissions: tuple[Omission, ...] = ()
    limits: tuple[str, ...] = ()

    @property
    def misleading(self) -> bool:
        """Whether skill is the trial, and the trial cannot be told from the task."""
        return self.confounded and self.standard == "trial"

    def tables(self) -> dict[str, pl.DataFrame]:
        """The tables, by the names of their files."""
        return {"features": self.features}


def leading(features: pl.DataFrame, column: str) -> pl.DataFrame:
    """The best feature of each quantity, best first: by rank, or by the size of a column.

    A quantity's periods and axes are near-copies, which would crowd out all else.
    """
    order = pl.col("rank") if column == "rank" else -pl.col(column).abs()
    ordered = features.drop_nulls(column).sort(order, maintain_order=True)
    return ordered.unique("quantity", keep="first", maintain_order=True)
