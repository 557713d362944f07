"""The file in which a session writes itself down."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Self

from starlette.exceptions import HTTPException

from praxigram._version import __version__
from praxigram.readers.guidance import FORMAT, VERSION, Header, Line, Record


class Journal:
    """A file that is only added to. What `add` has returned from outlives the process."""

    def __init__(self, path: Path, header: Header | None = None) -> None:
        self._path, self._unwritten = path, header

    @classmethod
    def new(cls, folder: Path, session: str, operator: str, task: str) -> Self:
        """A journal whose file is made with its first line."""
        header = Header(
            format=FORMAT,
            version=VERSION,
            praxigram=__version__,
            session=session,
            operator=operator,
            task=task,
        )
        return cls(folder / f"{session}.jsonl", header)

    @classmethod
    def reopen(cls, record: Record) -> Self:
        """Go on with a journal, without the line that a killed server left half written."""
        whole = record.path.read_bytes().rstrip()
        with record.path.open("r+b") as file:
            file.seek(whole.rindex(b"\n") if record.torn else len(whole))
            file.write(b"\n")
            file.truncate()
        return cls(record.path)

    def add(self, line: Line) -> None:
        """Add all of a line or none of it."""
        parts = [self._unwritten, line] if self._unwritten else [line]
        # In ASCII, so that no cut can fall inside a character.
        text = "".join(
            part.model_dump_json(exclude_defaults=True, ensure_ascii=True) + "\n" for part in parts
        )
        size = None
        try:
            with self._path.open("xb" if self._unwritten else "r+b") as file:
                size = file.seek(0, os.SEEK_END)
                file.write(text.encode())
        except OSError as error:
            if size is not None:
                with suppress(OSError):
                    os.truncate(self._path, size) if size else self._path.unlink()
            raise HTTPException(
                507, f"That could not be recorded: {error.strerror}. Check the study folder."
            ) from None
        self._unwritten = None
