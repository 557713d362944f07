"""Writing a file so that it appears whole or not at all, and where to keep what can be remade."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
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
