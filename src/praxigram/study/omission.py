"""The record of something left out."""

from dataclasses import dataclass
from typing import Literal

from praxigram.wording import counted, listed

NOT_DATA = "not data"
"""The reason for a README or a licence, which nobody expects to be read."""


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
    """

    kind: Literal["file", "row", "column", "value", "run", "task", "operator", "metric", "analysis"]
    reason: str
    items: tuple[str, ...]

    @property
    def amount(self) -> str:
        """How many there are, in words: "3 runs"."""
        return counted(len(self.items), self.kind, "analyses" if self.kind == "analysis" else None)

    def __str__(self) -> str:
        said, items = f"{self.amount} left out: {self.reason}", listed(self.items, most=3)
        if self.reason.startswith((f"{items} ", f"{items},")) and self.kind == "file":
            return said
        return f"{said}; see {items}" if "(" in items else f"{said} ({items})"
