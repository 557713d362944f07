"""What a file format must provide."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import polars as pl

from praxigram.study.columns import plain_name
from praxigram.study.omission import Omission


@dataclass(frozen=True)
class ReadOptions:
    """What the user said about the input.

    Attributes
    ----------
    columns
        Native column name to the name that it has in the files: ``{"operator": "Pilot"}``.
    prefer
        The table that the command wants, for a file whose name does not say which it is.
    paths
        The files and folders that were given.
    """

    columns: Mapping[str, str] = field(default_factory=dict)
    prefer: str | None = None
    paths: Sequence[Path] = ()

    @property
    def score(self) -> str | None:
        """The column or metric that the user chose as the score."""
        return next((v for key, v in self.columns.items() if plain_name(key) == "score"), None)

    def name(self, path: Path) -> str:
        """A file in messages: its path within the input, or as given if there are several."""
        text = path.as_posix()
        if len(self.paths) == 1:
            folder = path.parent if path == self.paths[0] else self.paths[0]
            text = text.removeprefix(f"{folder.as_posix()}/")
        return os.fsencode(text).decode(errors="replace")


@dataclass(frozen=True)
class Reading:
    """Native tables taken from files, before the Study checks them.

    Attributes
    ----------
    tables
        Table name to rows.
    omissions
        Files and rows that the reader left out.
    notes
        Sentences on how the files were understood, for the report.
    unread
        Claimed files that hold no data, and so are not part of the study.
    """

    tables: Mapping[str, pl.DataFrame]
    omissions: tuple[Omission, ...] = ()
    notes: tuple[str, ...] = ()
    unread: frozenset[Path] = frozenset()


class Format(Protocol):
    """A file format. Each is a module with these two functions, listed in `readers.formats`."""

    def claim(self, files: Sequence[Path]) -> list[Path]:
        """Pick out the files of this format, cheaply and by content. Never raises."""

    def read(self, files: Sequence[Path], options: ReadOptions) -> Reading:
        """Turn the claimed files into native tables, or raise `InputError`."""
