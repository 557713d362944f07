"""Put new files in an output folder without harming what is there.

Everything is written aside first and then renamed into place. If that is interrupted or fails,
the renaming is undone, so the folder holds either all the old results or all the new.
"""

import json
import os
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any
from uuid import uuid4

from filelock import FileLock

from praxigram._version import __version__
from praxigram.errors import InputError
from praxigram.files import FileSet
from praxigram.output.ledger import LEDGER, RECORD, Ledger, digest, open_ledger
from praxigram.study.schema import SCHEMAS
from praxigram.suites import FILE_NAME

EARLIER = "earlier"

_LOCK = ".praxigram.lock"

# These make a folder a study, as `capture` and `demo` write one, so they never count as results.
_STUDY_FILES = {FILE_NAME, *(f"{table}.csv" for table in SCHEMAS)}


def publish(
    folder: Path,
    files: Mapping[str, bytes | Path],
    *,
    made_by: Sequence[str],
    summary: Mapping[str, Any] | None = None,
    inputs: Sequence[Path] = (),
    models: Sequence[Path] = (),
    pending: Collection[str] = (),
    written: Collection[str] = (),
) -> list[Path]:
    """Write `files`, by their relative paths, into `folder`. Each is bytes, or a file to copy.

    Files in the way, and earlier results that would pass for new ones, move to `earlier/`.

    Parameters
    ----------
    made_by
        The names of the analyses behind the files.
    summary
        What `results.json` says, besides which files are results.
    inputs, models
        The data that was read, and any other files. None is overwritten or moved.
    pending, written
        For results that come in two calls: the names that the second will write, and those that
        the first wrote. Old versions of the pending files go at once, so none passes for new.

    Returns
    -------
    The new places of the files that were moved.
    """
    with writing_to(folder):
        ledger = open_ledger(folder, made_by=made_by, inputs=inputs, models=models)
        files = {name: data for name, data in files.items() if not ledger.is_filled_in(name)}
        done = [name for name in written if not ledger.is_filled_in(name)]
        kept = ledger.kept([*files, *pending, *done])
        if summary is not None:
            files = {**files, RECORD: _record(summary, [*files, *done], kept)}
        return _publish(ledger, files, [*kept, *(n for n in done if n in ledger.entries)], pending)


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    """Make the folder, and wait until no other process or thread is writing results there."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.resolve() / _LOCK, is_singleton=True):
            yield
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder}: {error.strerror or error}. What was there is unchanged. "
            "Make room, or choose another folder with -o."
        ) from error


def _record(summary: Mapping[str, Any], files: Iterable[str], kept: Sequence[str]) -> bytes:
    """The text of `results.json`. Readers know it by its first key, and pass over its files."""
    results = sorted(name for name in (*files, *kept) if Path(name).name not in _STUDY_FILES)
    document = {"praxigram": __version__, "files": results, "kept": kept, **summary}
    return (json.dumps(document, indent=2, ensure_ascii=False) + "\n").encode(errors="replace")


def _publish(
    ledger: Ledger, files: Mapping[str, bytes | Path], kept: Sequence[str], pending: Collection[str]
) -> list[Path]:
    folder = ledger.folder
    digests = {name: digest(data) for name, data in files.items()}
    # An input that already holds what would be written, such as a map, is left untouched.
    inputs = [name for name in files if ledger.is_input(name)]
    clashes = [name for name in inputs if digest(folder / name) != digests[name]]
    if clashes := clashes or [name for name in pending if ledger.is_input(name)]:
        raise InputError(
            f"{folder / clashes[0]} is an input, and would be overwritten. Choose another -o."
        )
    new = {name: data for name, data in files.items() if name not in inputs}
    outdated = [n for n in pending if n in ledger.entries and not ledger.in_the_way(n, "")]
    stale = sorted(ledger.entries.keys() - {*files, *kept, *outdated})
    # Where letter case is ignored, a stale file may hold a new one's place until it is moved.
    leaving = FileSet(folder / name for name in stale)
    taken = [name for name in (*new, LEDGER) if folder / name not in leaving]
    in_the_way = [name for name in new if name in taken and ledger.in_the_way(name, digests[name])]
    aside = _places_aside(folder, [*stale, *in_the_way])
    new[LEDGER] = ledger.text(kept, digests)

    with _scratch(folder) as scratch:
        staged = {name: Path(scratch, str(number)) for number, name in enumerate(new)}
        for name, data in new.items():
            _write(staged[name], data)
        replaced = [name for name in taken if name not in aside and (folder / name).exists()]
        _rename_all(
            [
                *((folder / name, place) for name, place in aside.items()),
                *((folder / name, staged[name].with_suffix(".old")) for name in replaced),
                *((folder / name, Path(scratch, f"{n}.gone")) for n, name in enumerate(outdated)),
                *((staged[name], folder / name) for name in new),
            ]
        )
    for emptied in {(folder / name).parent for name in stale} - {folder}:
        with suppress(OSError):
            emptied.rmdir()
    return list(aside.values())


@contextmanager
def _scratch(folder: Path) -> Iterator[Path]:
    """Not one of `tempfile`'s: on Windows, files made there stay closed to others once moved."""
    (scratch := folder / f".praxigram-{uuid4().hex[:8]}").mkdir()
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _write(path: Path, data: bytes | Path) -> None:
    if isinstance(data, Path):
        shutil.copyfile(data, path)
    else:
        path.write_bytes(data)


def _places_aside(folder: Path, names: Collection[str]) -> dict[str, Path]:
    """A free place under `earlier/` for each file."""
    places: dict[str, Path] = {}
    taken: set[Path] = set()
    for name in names:
        first = folder / EARLIER / name
        tried = (first.with_stem(f"{first.stem}-{n}") if n > 1 else first for n in count(1))
        places[name] = next(place for place in tried if place not in taken and not place.exists())
        taken.add(places[name])
    return places


def _rename_all(moves: Sequence[tuple[Path, Path]]) -> None:
    """Make every move, or none. Each goes to a place that is free by then."""
    for parent in {target.parent for _, target in moves}:
        parent.mkdir(parents=True, exist_ok=True)
    begun = []
    try:
        for source, target in moves:
            begun.append((source, target))
            source.rename(target)
    except BaseException:
        for source, target in reversed(begun):
            if not os.path.lexists(source):
                target.rename(source)
        raise
