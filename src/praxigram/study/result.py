"""What every analysis returns."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import polars as pl

from praxigram.study.finding import VIEWS, Finding
from praxigram.study.omission import Omission
from praxigram.study.schema import RUN_KEYS
from praxigram.study.study import Study


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Result(ABC):
    """The frozen outcome of one analysis.

    Attributes
    ----------
    settings
        The options that it ran with, as plain JSON values.
    facts
        What it found, as data, in order of priority.
    omissions
        What it left out, and why.
    basis
        What another analysis supplied for it to run on, such as "skill features". Empty if it
        ran on the table that it was made for.
    source
        The study behind it, which the top-level functions record so that it can be saved alone.
    """

    name: ClassVar[str]
    title: ClassVar[str]

    settings: Mapping[str, Any] = field(default_factory=dict)
    facts: tuple[Finding, ...] = ()
    omissions: tuple[Omission, ...] = ()
    basis: str = ""
    source: Study | None = None

    def __post_init__(self) -> None:
        ordered = sorted(self.facts, key=lambda fact: fact.priority)
        object.__setattr__(self, "facts", tuple(ordered))

    @property
    def findings(self) -> tuple[str, ...]:
        """What it found, in plain sentences, the most important first."""
        return tuple(map(str, self.facts))

    @property
    def heading(self) -> str:
        """Its title, with its basis: "Profiles from skill features"."""
        return f"{self.title} from {self.basis}" if self.basis else self.title

    @property
    def basis_slug(self) -> str:
        """Its basis, as a folder or an anchor is named: "from-skill-features"."""
        return f"from-{self.basis.replace(' ', '-')}"

    @abstractmethod
    def tables(self) -> dict[str, pl.DataFrame]:
        """The tables to save, by file name without its ending. The main one comes first."""

    def figures(self) -> dict[str, Any]:
        """Its headline figures as plain JSON values, for scripts that read `results.json`."""
        return {}

    def charts(self) -> dict[str, dict[str, Any]]:
        """Vega-Lite charts by their titles, for a result that has no pages of its own."""
        return {}

    def documents(self) -> dict[str, str]:
        """Other texts to save, such as a model, by file name."""
        return {}

    def attachments(self) -> dict[str, bytes | Path]:
        """Binary files to save, by file name: their content, or a large file to copy."""
        return {}

    def __repr__(self) -> str:
        lines = [*self.findings, *map(str, self.omissions)]
        return "\n".join([type(self).__name__, *(f"- {line}" for line in lines)])

    def _repr_html_(self) -> str:
        return VIEWS["notebook"](self)


def run_names(runs: pl.DataFrame) -> tuple[str, ...]:
    """Name runs for a message or an omission: "3 (op-01, rescue)"."""
    run, *owners = RUN_KEYS
    whose = pl.concat_str(owners, separator=", ", ignore_nulls=True)
    name = pl.when(whose == "").then(run).otherwise(pl.format("{} ({})", run, whose))
    return tuple(runs.select(name).to_series())
