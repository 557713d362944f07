"""What the trainer's and the guide's journals share: a header, then numbered lines of JSON."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from praxigram.errors import InputError
from praxigram.readers.models import check_version
from praxigram.readers.tabular import read_text
from praxigram.readers.tabular.content import unix_lines

Name = Annotated[str, Field(min_length=1)]
Id = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,80}$")]

_NO_JSON = "not a whole line of JSON"


class Part(BaseModel):
    """A line, or a value in one."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Opening(Part):
    """What every header starts with."""

    format: str
    version: int
    praxigram: str


class Numbered(Part):
    """A later line. Its number, `line`, shows up a lost or repeated one."""

    line: int


Header = TypeVar("Header", bound=Opening)
Line = TypeVar("Line", bound=Numbered)


def encode(line: Part) -> bytes:
    """A line as it is stored: in ASCII, so that no cut can fall inside a character."""
    return line.model_dump_json(exclude_defaults=True, ensure_ascii=True).encode() + b"\n"


def read_lines(
    path: Path,
    header_type: type[Header],
    line_type: type[Line],
    *,
    name: str,
    version: int,
    follows: Callable[[Line | None, Line], bool],
) -> tuple[Header, list[Line], int | None]:
    """A journal's header, its other lines, and the number of the last if that was cut short.

    Parameters
    ----------
    name, version
        The format, and the latest version of it.
    follows
        Whether a line can come after another, or after the header, which is given as None.

    Raises
    ------
    InputError
        If it is too large, of a later version, or damaged anywhere but in its last line.
    """
    texts = unix_lines(read_text(path)).split("\n")
    rows = [(number, text) for number, text in enumerate(texts, 1) if text.strip()]
    header = _header(path, rows[0][1] if rows else "", header_type, name, version)
    lines: list[Line] = []
    for number, text in rows[1:]:
        try:
            line = line_type.model_validate_json(text)
        except ValidationError as error:
            if number == rows[-1][0] and _cause(error) == _NO_JSON:
                return header, lines, number
            raise _damaged(path, number, _cause(error)) from error
        if line.line != len(lines) + 2:
            raise _damaged(path, number, "a line is missing, repeated or out of order")
        if not follows(lines[-1] if lines else None, line):
            raise _damaged(path, number, "it does not follow from the line before")
        lines.append(line)
    return header, lines, None


def _header(path: Path, text: str, kind: type[Header], name: str, latest: int) -> Header:
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise _damaged(path, 1, _NO_JSON) from error
    match fields:
        case {"format": found, "version": int(version)} if found == name and version >= 1:
            check_version(path, version, latest)
        case _:
            raise _damaged(path, 1, "not the line that starts a journal")
    try:
        return kind.model_validate_json(text)
    except ValidationError as error:
        raise _damaged(path, 1, _cause(error)) from error


def _cause(error: ValidationError) -> str:
    problem = error.errors()[0]
    if problem["type"] == "json_invalid":
        return _NO_JSON
    return f"{'.'.join(map(str, problem['loc'])) or 'the line'}: {problem['msg']}"


def _damaged(path: Path, number: int, cause: str) -> InputError:
    return InputError(f"{path.name} is damaged at line {number} ({cause}). Restore it from a copy.")
