"""Compiled templates, kept in the user's cache folder. They hold none of a user's data."""

from contextlib import suppress
from pathlib import Path

from jinja2.bccache import Bucket, FileSystemBytecodeCache

from praxigram._version import __version__
from praxigram.files import user_cache


class TemplateCache(FileSystemBytecodeCache):
    """Jinja's cache, which is passed over where it cannot be read or written."""

    def __init__(self) -> None:
        super().__init__(str(user_cache() / f"templates-{__version__}"))

    def load_bytecode(self, bucket: Bucket) -> None:
        """Fill the bucket, if its template was compiled before."""
        with suppress(OSError):
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        """Keep the bucket's template for the next time."""
        with suppress(OSError):
            Path(self.directory).mkdir(parents=True, exist_ok=True)
            super().dump_bytecode(bucket)
