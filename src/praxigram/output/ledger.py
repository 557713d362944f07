"""Which files of an output folder are Praxigram's, and what becomes of each at the next write."""

import hashlib
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pydantic

from praxigram.files import FileSet
from praxigram.study.options import Checked

LEDGER = ".praxigram-files.json"
REPORT = "report.html"
RECORD = "results.json"

_TEMPLATE = "_template.csv"


class Entry(Checked):
    """A file that Praxigram wrote: its content, and the analyses and input behind it.

    `source` stands for the place of the input, and `made_from` for its state at the time.
    """

    sha256: str
    made_by: tuple[str, ...]
    made_from: str
    source: str = ""


_Entries = pydantic.TypeAdapter(dict[str, Entry])


@dataclass(frozen=True)
class Ledger:
    """A folder's recorded files, as a command that is about to write there sees them.

    Attributes
    ----------
    stamp
        The entry of that command's files, but for their content.
    inputs, models
        The real paths of its data, and of the other files that it read.
    """

    folder: Path
    entries: Mapping[str, Entry]
    stamp: Entry
    inputs: FileSet
    models: FileSet

    def is_input(self, name: str) -> bool:
        """Whether the command read the file of this name."""
        path = (self.folder / name).resolve()
        return path in self.inputs or path in self.models

    def is_filled_in(self, name: str) -> bool:
        """Whether this is a template that the user has edited, and so expects to find again."""
        if not name.endswith(_TEMPLATE) or not (self.folder / name).is_file():
            return False
        return name not in self.entries or digest(self.folder / name) != self.entries[name].sha256

    def kept(self, new: Iterable[str]) -> list[str]:
        """The earlier files that stay beside these new ones, as none can pass for new.

        They are inputs now, belong to the study that is the input, or come from other analyses
        of the same input. A report never stays, since it would be taken for this command's.
        """
        left = sorted(self.entries.keys() - {*new, RECORD})
        studies = {
            self.entries[n].made_by for n in left if (self.folder / n).resolve() in self.inputs
        }
        return [
            name
            for name in left
            if self.is_input(name)
            or self.is_filled_in(name)
            or (name != REPORT and (self.entries[name].made_by in studies or self._fits(name)))
        ]

    def in_the_way(self, name: str, sha256: str) -> bool:
        """Whether writing this file would destroy the user's work, or another input's results."""
        path, entry = self.folder / name, self.entries.get(name)
        if not path.is_file():
            return os.path.lexists(path)
        if (found := digest(path)) == sha256:
            return False
        return entry is None or found != entry.sha256 or entry.source not in ("", self.stamp.source)

    def text(self, kept: Iterable[str], digests: Mapping[str, str]) -> bytes:
        """The ledger to write beside the new files."""
        new = {name: self.stamp.model_copy(update={"sha256": d}) for name, d in digests.items()}
        return _Entries.dump_json({name: self.entries[name] for name in kept} | new, indent=1)

    def _fits(self, name: str) -> bool:
        entry = self.entries[name]
        same_input = bool(self.inputs) and entry.made_from == self.stamp.made_from
        return same_input and not set(entry.made_by) & set(self.stamp.made_by)


def open_ledger(
    folder: Path, *, made_by: Sequence[str], inputs: Iterable[Path], models: Iterable[Path]
) -> Ledger:
    """Read a folder's ledger. A missing or damaged one vouches for no file."""
    try:
        entries = _Entries.validate_json((folder / LEDGER).read_bytes())
    except (FileNotFoundError, pydantic.ValidationError):
        entries = {}
    inside = folder.resolve()
    present = {
        name: entry
        for name, entry in entries.items()
        if (folder / name).is_file() and (folder / name).resolve().is_relative_to(inside)
    }
    data = frozenset(path.resolve() for path in inputs)
    state = sorted((p.name, p.stat().st_size, p.stat().st_mtime_ns) for p in data if p.exists())
    place = os.path.commonprefix([path.parts for path in data])  # noqa: RUF071
    stamp = Entry(
        sha256="",
        made_by=tuple(made_by),
        made_from=digest(ascii(state).encode()),
        source=digest(ascii(place).encode()),
    )
    return Ledger(folder, present, stamp, FileSet(data), FileSet(path.resolve() for path in models))


def digest(data: bytes | Path) -> str:
    """The SHA-256 of some bytes, or of a file."""
    if isinstance(data, bytes):
        return hashlib.sha256(data).hexdigest()
    with data.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
