"""From the paths that the user gave to the files to read."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from praxigram.errors import InputError
from praxigram.readers.folder_names import printable
from praxigram.readers.protocol import ReadOptions
from praxigram.readers.tabular import read_json_documents
from praxigram.study.omission import NOT_DATA, Omission

# Hidden files, the lock files of open workbooks, and what macOS adds to a zip archive.
_HIDDEN = (".", "~$", "__MACOSX")
_PAPERWORK = re.compile(r"(licen[cs]e|readme|copying|citation)(\.(txt|md|rst|cff))?", re.IGNORECASE)
_OWN = "a result of Praxigram's, not input"
_RESULTS = "results.json"
_EARLIER = "earlier"


@dataclass(frozen=True)
class Source:
    """One file of the input.

    Attributes
    ----------
    name
        What messages call it: its path within the folder that was given.
    label
        What it is called in ids that are made of it.
    direct
        The user named this very file, rather than a folder that holds it.
    """

    path: Path
    name: str
    label: str
    direct: bool


def find_sources(paths: Sequence[Path]) -> tuple[list[Source], list[Omission]]:
    """List each file once, in a fixed order, apart from paperwork and Praxigram's own results."""
    sources: dict[Path, Source] = {}
    own: set[Path] = set()
    options, namesakes = ReadOptions(paths=paths), Counter(path.name for path in set(paths))
    for path in paths:
        for real, source in _sources(path, options, has_namesake=namesakes[path.name] > 1):
            if source.direct or real not in sources:
                sources[real] = source
            if source.path.name == _RESULTS and not source.direct:
                own |= _own_results(source.path)
    kept, passed_over = [], []
    for real, source in sources.items():
        if not source.direct and real in own:
            passed_over.append(Omission("file", _OWN, (source.name,), "own_result"))
        elif not source.direct and _PAPERWORK.fullmatch(source.path.name):
            passed_over.append(Omission("file", "not data", (source.name,), NOT_DATA))
        else:
            kept.append(source)
    return kept, passed_over


def _sources(path: Path, options: ReadOptions, *, has_namesake: bool) -> list[tuple[Path, Source]]:
    try:
        if path.is_dir():
            return [
                (real, Source(file, options.name(file), options.label(file), direct=False))
                for file, real in _files(path)
            ]
        if path.is_file():
            name = printable(path.as_posix() if has_namesake else path.name)
            return [(path.resolve(), Source(path, name, name, direct=True))]
        cause = "is not a file or a folder" if path.exists() else "does not exist"
    except OSError as error:
        raise InputError(
            f"{error.filename or path} cannot be opened: {error.strerror}. "
            "Check its path and permissions."
        ) from error
    raise InputError(f"{path} {cause}. Check the path.")


def _files(root: Path) -> Iterator[tuple[Path, Path]]:
    """Each file below a folder, and its real path. Only links are resolved, since that is slow."""
    folders, seen = [(root, root.resolve())], set()
    while folders:
        folder, real = folders.pop()
        if real in seen:
            continue
        seen.add(real)
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
        below = []
        for entry in (entry for entry in entries if not entry.name.startswith(_HIDDEN)):
            path = folder / entry.name
            if not entry.is_symlink():
                if entry.is_file():
                    yield path, real / entry.name
                elif entry.is_dir():
                    below.append((path, real / entry.name))
            # A link to nothing is kept, to be reported like any file that cannot be opened.
            elif path.is_file() or _dangles(path):
                yield path, path.resolve()
            elif path.is_dir() and path.resolve() not in real.parents:
                below.append((path, path.resolve()))
        folders += reversed(below)


def _dangles(entry: Path) -> bool:
    return entry.is_symlink() and not os.path.lexists(entry.parent / entry.readlink())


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
    set_aside = [real for _, real in _files(earlier)] if earlier.is_dir() else []
    return {file.resolve() for file in (path, *(path.parent / name for name in names), *set_aside)}
