"""The file in which a session writes itself down."""

from pathlib import Path
from typing import Self

from starlette.exceptions import HTTPException

from praxigram._version import __version__
from praxigram.live.journal_file import JournalFile
from praxigram.readers.guidance import FORMAT, VERSION, Header, Line, Record
from praxigram.readers.journals import encode


class Journal:
    """The lines of one session. What `add` has returned from is on disk."""

    def __init__(self, file: JournalFile, header: Header | None = None) -> None:
        self._file, self._unwritten = file, header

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
        return cls(JournalFile(folder / f"{session}.jsonl"), header)

    @classmethod
    def reopen(cls, record: Record) -> Self:
        """Go on with a journal, without the line that a killed server left half written."""
        return cls(JournalFile.reopen(record.path, torn=record.torn))

    def add(self, line: Line) -> None:
        """Add all of a line or none of it."""
        parts = [self._unwritten, line] if self._unwritten else [line]
        try:
            self._file.append(b"".join(map(encode, parts)), sync=True)
        except OSError as error:
            raise HTTPException(
                507, f"That could not be recorded: {error.strerror}. Check the study folder."
            ) from None
        self._unwritten = None
