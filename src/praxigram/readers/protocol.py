"""What a file format is given, and what it gives back."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import polars as pl

from praxigram.readers.folder_names import printable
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
    jobs
        How many logs may be read at once. None means one for each core.
    factors
        Columns of trials or events, each of whose levels is to make a run of its own.
    """

    columns: Mapping[str, str] = field(default_factory=dict)
    prefer: str | None = None
    paths: Sequence[Path] = ()
    jobs: int | None = None
    factors: Sequence[str] = ()

    @property
    def score(self) -> str | None:
        """The column or metric that the user chose as the score."""
        return next((v for key, v in self.columns.items() if plain_name(key) == "score"), None)

    def label(self, path: Path) -> str:
        """A file in ids: its path within the input, or as given if there are several."""
        text = path.as_posix()
        if len(self.paths) == 1:
            folder = path.parent if path == self.paths[0] else self.paths[0]
            text = text.removeprefix(f"{folder.as_posix()}/")
        return printable(text)

    def name(self, path: Path) -> str:
        """A file in messages: its label, without the folders above an input."""
        if len(self.paths) > 1:
            for given in (path, *path.parents):
                if given in self._shortened:
                    return printable(path.relative_to(given.parent).as_posix())
        return self.label(path)

    @cached_property
    def _shortened(self) -> set[Path]:
        """The inputs with absolute paths that their last part tells apart."""
        uses = Counter(path.name for path in set(self.paths))
        return {p for p in self.paths if p.is_absolute() and p.name and uses[p.name] == 1}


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
    untabulated
        Claimed files that are no tables, and so have no columns to list as unused.
    """

    tables: Mapping[str, pl.DataFrame]
    omissions: tuple[Omission, ...] = ()
    notes: tuple[str, ...] = ()
    unread: frozenset[Path] = frozenset()
    untabulated: frozenset[Path] = frozenset()
