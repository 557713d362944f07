"""Writing a file whole or not at all, telling files apart, and the user's cache."""

import os
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from platformdirs import user_cache_path


def user_cache() -> Path:
    """Praxigram's folder in the user's cache. It may not exist, or be writable."""
    return user_cache_path("praxigram", appauthor=False)


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Give a path to write to, whose file replaces `path` once the block has ended well.

    The draft has the same name, in a folder that only this user can open. It reaches the disk
    before it is renamed, so a crash leaves the old file or the new one.
    """
    with TemporaryDirectory(prefix=".unfinished-", dir=path.parent) as aside:
        yield (draft := Path(aside) / path.name)
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(path)


def as_on_disk(name: str) -> str:
    """A key that is equal for names that macOS or Windows would take for one."""
    # Windows compares in upper case, which joins a few letters that case folding keeps apart.
    return unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", name).upper().casefold())


class FileSet:
    """Some files, which are found under any spelling that their disk takes for theirs."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._by_name: dict[str, list[Path]] = {}
        for path in paths:
            self._by_name.setdefault(as_on_disk(path.name), []).append(path)

    def __bool__(self) -> bool:
        return bool(self._by_name)

    def __contains__(self, path: Path) -> bool:
        for own in self._by_name.get(as_on_disk(path.name), ()):
            with suppress(OSError):
                if own == path or own.samefile(path):
                    return True
        return False
