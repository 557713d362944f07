"""The record of how each file was read, and the columns of it that nothing uses."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import polars as pl

from praxigram.study import Omission, Study
from praxigram.study.columns import plain_name
from praxigram.study.schema import CATEGORY_NAMES, CLUSTER, OF_RUNS, SCHEMAS

if TYPE_CHECKING:
    from praxigram.readers.study_file.drafts import Draft

SAMPLE_ROWS = 200
"""How many of the first rows an account keeps, to show examples from."""

UNUSED = ""
"""What becomes of a column that is not read."""

NOT_UNDERSTOOD = "nothing"
"""What reads the files that are not understood."""

# Further columns of runs that some analysis looks for by name.
_SOUGHT = {
    *("simulated", "log_format", "kind", "operator_kind", "operator_type", "tracker", "gaze_space"),
    *("final_score", "attempt", "pilot", "student", "player", "started", "outcome"),
    *CATEGORY_NAMES,
    CLUSTER,
}


@dataclass(frozen=True)
class Account:
    """How some files of one layout were read, or why they could not be.

    Attributes
    ----------
    files
        What messages call each file or sheet.
    how
        What decided it: "study.toml, line 1", "the boris format" or "its columns".
    table
        The native table that their rows became, if they became one.
    columns
        Each column of theirs, with the column that it became, or `UNUSED`.
    added
        The columns that came from elsewhere, each with where from: "the path".
    about_runs
        The further columns that became columns of `runs`.
    sample
        Their first rows, as the first file has them.
    draft
        A source of a study file that reads them.
    """

    files: tuple[str, ...]
    how: str
    table: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    added: Mapping[str, str] = field(default_factory=dict)
    about_runs: tuple[str, ...] = ()
    sample: pl.DataFrame = field(default_factory=pl.DataFrame)
    draft: "Draft | None" = None

    def unused(self, study: Study | None, measured: set[tuple[str, str]]) -> list[str]:
        """Its columns that no analysis uses unasked. `measured` has the tables' columns in use."""
        return [
            own
            for own, name in self.columns.items()
            if name == UNUSED
            or (study and (self.table, name) not in measured and self._is_spare(name, study))
        ]

    def _is_spare(self, name: str, study: Study) -> bool:
        if self.table is None or name in self.about_runs or name not in study.tables[self.table]:
            return False
        if any(column.name == name for column in SCHEMAS[self.table].columns):
            return False
        table = study.table(self.table)
        if self.table == "landmarks":
            return table.select("specimen", name).n_unique() > table["specimen"].n_unique()
        if name in study.meanings or plain_name(name) in _SOUGHT:
            return False
        if self.table == "runs" and not any(map(study.has, OF_RUNS)):
            return False  # The analyses of a sheet say themselves which columns they pass over.
        is_measure = self.table == "scores" or (self.table == "runs" and not study.has("events"))
        return not (is_measure and table[name].dtype.is_numeric())


def unused_columns(
    accounts: Sequence[Account], study: Study, measured: set[tuple[str, str]]
) -> Iterator[Omission]:
    """One omission for each table or format, with the columns of it that nothing uses."""
    found: dict[str, dict[str, None]] = {}
    for account in accounts:
        reason = (
            f"in the {account.table}, but used by no analysis"
            if account.table
            else f"not read in {account.how}"
        )
        found.setdefault(reason, {}).update(dict.fromkeys(account.unused(study, measured)))
    for reason, names in found.items():
        if names:
            yield Omission("column", reason, tuple(names), "unused_column")
