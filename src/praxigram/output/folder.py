"""Put new files in an output folder without harming what is there.

Everything is written aside first and then renamed into place, so an interruption or a full disk
leaves earlier results whole. A ledger records which files are Praxigram's. Only those, while
unchanged, are ever replaced; anything else in the way moves to `earlier/`.
"""

import hashlib
import shutil
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from pathlib import Path

import pydantic

from praxigram.errors import InputError
from praxigram.study.options import Checked

LEDGER = ".praxigram-files.json"
EARLIER = "earlier"


class _Entry(Checked):
    """A file that Praxigram wrote: its content, and the analyses and input behind it."""

    sha256: str
    made_by: tuple[str, ...]
    made_from: str


_Ledger = pydantic.TypeAdapter(dict[str, _Entry])


def publish(
    folder: Path,
    files: Mapping[str, bytes | Path],
    *,
    made_by: Sequence[str],
    inputs: Sequence[Path] = (),
) -> list[Path]:
    """Write `files`, by their relative paths, into `folder`. Each is bytes, or a file to copy.

    Earlier results stay only if they are an input now, or come from other analyses of the
    same input. The rest would pass for new ones, and move to `earlier/`.

    Returns
    -------
    The new places of the files that were moved.
    """
    protected = {path.resolve() for path in inputs}
    given = [name for name in files if (folder / name).resolve() in protected]
    if clashes := [
        folder / name for name in given if _digest(folder / name) != _digest(files[name])
    ]:
        raise InputError(f"{clashes[0]} is an input, and would be overwritten. Choose another -o.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # An input that already holds what would be written, such as a map, is left untouched.
        new = {name: data for name, data in files.items() if name not in given}
        return _publish(folder, new, tuple(made_by), protected)
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder}: {error.strerror or error}. Choose another folder with -o."
        ) from error


def _publish(
    folder: Path, files: Mapping[str, bytes | Path], made_by: tuple[str, ...], inputs: set[Path]
) -> list[Path]:
    made_from = _fingerprint(inputs)
    old = _read_ledger(folder)
    new = {
        name: _Entry(sha256=_digest(data), made_by=made_by, made_from=made_from)
        for name, data in files.items()
    }
    left = {name: entry for name, entry in old.items() if name not in new}
    in_use = {entry.made_by for name, entry in left.items() if (folder / name).resolve() in inputs}
    kept = {
        name: entry
        for name, entry in left.items()
        if entry.made_by in in_use
        or (inputs and entry.made_from == made_from and not set(entry.made_by) & set(made_by))
    }
    in_the_way = [name for name in new if _is_the_users(folder / name, new[name], old.get(name))]
    staged = {**files, LEDGER: _Ledger.dump_json(kept | new, indent=1)}

    with tempfile.TemporaryDirectory(prefix=".praxigram-", dir=folder) as staging:
        for number, (name, data) in enumerate(staged.items()):
            _write(Path(staging) / str(number), data)
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
        moved = [_set_aside(folder, name) for name in (*sorted(left.keys() - kept), *in_the_way)]
        for number, name in enumerate(staged):
            (Path(staging) / str(number)).replace(folder / name)
    return moved


def _write(path: Path, data: bytes | Path) -> None:
    if isinstance(data, Path):
        shutil.copyfile(data, path)
    else:
        path.write_bytes(data)


def _digest(data: bytes | Path) -> str:
    if isinstance(data, bytes):
        return hashlib.sha256(data).hexdigest()
    with data.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _fingerprint(inputs: Iterable[Path]) -> str:
    facts = sorted((p.name, p.stat().st_size, p.stat().st_mtime_ns) for p in inputs if p.exists())
    return hashlib.sha256(ascii(facts).encode()).hexdigest()


def _read_ledger(folder: Path) -> dict[str, _Entry]:
    """The recorded files that still lie inside the folder. A damaged ledger vouches for none."""
    try:
        entries = _Ledger.validate_json((folder / LEDGER).read_bytes())
    except (FileNotFoundError, pydantic.ValidationError):
        return {}
    return {
        name: entry
        for name, entry in entries.items()
        if (folder / name).is_file() and (folder / name).resolve().is_relative_to(folder.resolve())
    }


def _is_the_users(path: Path, new: _Entry, old: _Entry | None) -> bool:
    if not path.is_file():
        return path.exists()
    found = _digest(path)
    return found != new.sha256 and (old is None or found != old.sha256)


def _set_aside(folder: Path, name: str) -> Path:
    first = folder / EARLIER / name
    places = (first.with_stem(f"{first.stem}-{n}") if n > 1 else first for n in count(1))
    place = next(place for place in places if not place.exists())
    place.parent.mkdir(parents=True, exist_ok=True)
    return (folder / name).rename(place)
