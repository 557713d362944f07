"""From the paths that the user gave to the files to read."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from praxigram.errors import InputError
from praxigram.readers.tabular import read_json_documents
from praxigram.study.omission import Omission

# Hidden files, the lock files of open workbooks, and what macOS adds to a zip archive.
_HIDDEN = (".", "~$", "__MACOSX")
_RESULTS = "results.json"
_EARLIER = "earlier"


@dataclass(frozen=True)
class Source:
    """One file of the input.

    Attributes
    ----------
    name
        What messages call it: its path within the folder that was given.
    direct
        The user named this very file, rather than a folder that holds it.
    """

    path: Path
    name: str
    direct: bool


def find_sources(paths: Sequence[Path]) -> tuple[list[Source], list[Omission]]:
    """List each file once, in a fixed order, and those that are Praxigram's own results."""
    sources: dict[Path, Source] = {}
    own: set[Path] = set()
    for path in paths:
        for source in _sources(path, paths):
            real = source.path.resolve()
            if source.direct or real not in sources:
                sources[real] = source
            if source.path.name == _RESULTS and not source.direct:
                own |= _own_results(source.path)
    results = {real: sources[real] for real in sources if real in own and not sources[real].direct}
    names = tuple(source.name for source in results.values())
    omissions = [Omission("file", "a result of Praxigram's, not input", names)] if names else []
    return [source for real, source in sources.items() if real not in results], omissions


def _sources(path: Path, given: Sequence[Path]) -> list[Source]:
    try:
        if path.is_dir():
            prefix = path if len(given) > 1 else Path()
            return [
                Source(file, _printable(prefix / file.relative_to(path)), direct=False)
                for file in _files(path)
            ]
        if path.is_file():
            has_namesake = any(other.name == path.name and other != path for other in given)
            return [Source(path, _printable(path if has_namesake else Path(path.name)), True)]
        cause = "is not a file or a folder" if path.exists() else "does not exist"
    except OSError as error:
        raise InputError(
            f"{error.filename or path} cannot be opened: {error.strerror}. "
            "Check its path and permissions."
        ) from error
    raise InputError(f"{path} {cause}. Check the path.")


def _files(root: Path) -> Iterator[Path]:
    folders, seen = [root], set()
    while folders:
        folder = folders.pop()
        if folder.resolve() in seen:
            continue
        seen.add(folder.resolve())
        entries = sorted(entry for entry in folder.iterdir() if not entry.name.startswith(_HIDDEN))
        # A link to nothing is kept, so that it is reported like any file that cannot be opened.
        yield from (entry for entry in entries if entry.is_file() or _dangles(entry))
        above = folder.resolve().parents
        folders += (e for e in reversed(entries) if e.is_dir() and e.resolve() not in above)


def _dangles(entry: Path) -> bool:
    return entry.is_symlink() and not os.path.lexists(entry.parent / entry.readlink())


def _printable(path: Path) -> str:
    return os.fsencode(path.as_posix()).decode(errors="replace")


def _own_results(path: Path) -> set[Path]:
    """If this is the record of one of Praxigram's commands, it and the files of its results."""
    try:
        documents = read_json_documents(path)
    except InputError:
        return set()
    match documents:
        case [{"praxigram": _, "files": list(files)}]:
            names = [name for name in files if isinstance(name, str) and name.isprintable()]
        case [{"praxigram": _}]:
            names = []
        case _:
            return set()
    earlier = path.parent / _EARLIER
    set_aside = _files(earlier) if earlier.is_dir() else ()
    return {file.resolve() for file in (path, *(path.parent / name for name in names), *set_aside)}
