"""JSON: one document, one array of them, or one to a line."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from praxigram.errors import InputError
from praxigram.readers.tabular import layout, limits
from praxigram.readers.tabular.content import read_text
from praxigram.readers.tabular.table import Table
from praxigram.study.columns import literal_name
from praxigram.wording import quoted

# A comment or code fence above JSON is a fault to name, and must not make it pass for CSV.
_START = re.compile(r'\s*+(?:(?://|```)[^\n]*+\s*+)*+(\{\s*["}]|\[\s*[\[\]{])')
_SPACE = re.compile(r"\s*")
_BETWEEN = re.compile(r"[\s,]*")
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"'))


def is_json(head: str) -> bool:
    """Whether a text starts as JSON objects do."""
    return _START.match(head) is not None


def read_json_documents(path: Path, *, most: int | None = None) -> list[object]:
    """Read the items of one JSON array, one document, or the documents of JSON Lines."""
    return [document for _, document in _documents(read_text(path, most=most), path.name)]


def whole_characters(text: str) -> str:
    """JSON can spell half of a character, which no table can hold. Put ? for it."""
    return text.encode(errors="replace").decode()


def read_json_table(path: Path, name: str, text: str) -> Table:
    """Read JSON objects as rows. Nested objects give dotted column names."""
    lines: list[int] = []

    def objects() -> Iterator[dict[str, Any]]:
        for line, document in _documents(text, name):
            if not isinstance(document, dict):
                raise InputError(
                    f"{name}, line {line} is not a JSON object. Write each row as one object."
                )
            lines.append(line)
            yield document

    frame = json_frame(objects(), name, cells=limits.cell_limit(len(text)))
    if not frame.width:
        raise InputError(f"{name} is empty. Check that the export finished.")
    return Table(path, name, frame, pl.Series(lines, dtype=pl.UInt32))


def json_frame(
    objects: Iterable[dict[str, Any]], name: str, *, cells: int = limits.MAX_SHEET_CELLS
) -> pl.DataFrame:
    """Objects as rows, with at most so many cells. `name` is what messages call their file."""
    columns: dict[str, dict[int, Any]] = defaultdict(dict)
    row = -1
    for row, document in enumerate(objects):
        for key, value in _flatten(document):
            columns[key][row] = value
        limits.check_shape(name, row, len(columns), cells=cells)
    try:
        series = [_series(key, list(map(own.get, range(row + 1)))) for key, own in columns.items()]
    except UnicodeError as error:
        raise InputError(f"{name} holds half of a Unicode character. Export it again.") from error
    return layout.clean_cells(pl.DataFrame(series).rename(literal_name))


def first_keys(head: str) -> list[str]:
    """The flattened keys of the first object in the start of a JSON text."""
    try:
        document, _ = json.JSONDecoder().raw_decode(head, head.index("{"))
        return [key for key, _ in _flatten(document)]
    except (ValueError, RecursionError):
        return []


def _documents(text: str, name: str) -> Iterator[tuple[int, object]]:
    """Each document, with the line on which it starts."""
    _check_nesting(text, name)

    def distinct(pairs: list[tuple[str, object]]) -> dict[str, object]:
        document = dict(pairs)
        if len(document) < len(pairs):
            seen: dict[str, object] = {}
            for key, value in pairs:
                if seen.setdefault(key, value) != value:
                    raise ValueError(f"the key {quoted(key)} has two values")
        return document

    decoder = json.JSONDecoder(object_pairs_hook=distinct)
    position = _skip(_SPACE, text, 0)
    in_array, line, counted_to = False, 1, 0
    while position < len(text):
        line += text.count("\n", counted_to, position)
        counted_to = position
        if text[position] == ("]" if in_array else "["):
            in_array, position = not in_array, position + 1
        else:
            try:
                document, position = decoder.raw_decode(text, position)
            except json.JSONDecodeError as error:
                raise _invalid(name, error.lineno, error.msg.removesuffix(" at")) from error
            except ValueError as error:
                raise _invalid(name, line, str(error)) from error
            yield line, document
        position = _skip(_BETWEEN, text, position)
    if in_array:
        raise _invalid(name, line, "the array is not closed")


def _skip(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.match(text, position)
    return match.end() if match else position


def _invalid(name: str, line: int, cause: str) -> InputError:
    return InputError(
        f"{name}, line {line} is not valid JSON ({cause}). Correct it, or export the file again."
    )


def _check_nesting(text: str, name: str) -> None:
    unescaped = text.encode().replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(unescaped.translate(None, _NOT_STRUCTURE).replace(b'""', b""), np.uint8)
    quotes = marks == ord('"')
    brackets = marks[~(np.logical_xor.accumulate(quotes) | quotes)]
    opens = (brackets == ord("[")) | (brackets == ord("{"))
    depth = np.cumsum(opens.astype(np.int8) * 2 - 1, dtype=np.int32)
    if depth.max(initial=0) > limits.MAX_NESTING:
        raise InputError(
            f"{name} nests JSON more than {limits.MAX_NESTING} levels deep. Flatten it."
        )


def _flatten(document: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in document.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key.strip()}.")
        else:
            yield prefix + key.strip(), value


def _series(name: str, values: list[Any]) -> pl.Series:
    """A column of its values' one type. Mixed values and arrays become JSON text."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {bool}:
        return pl.Series(name, values, dtype=pl.Boolean)
    fits = int not in kinds or all(abs(value) < 2**63 for value in values if type(value) is int)
    if kinds and kinds <= {int, float} and fits:
        return pl.Series(name, values, dtype=pl.Int64 if kinds == {int} else pl.Float64)
    if kinds <= {str}:
        return pl.Series(name, values, dtype=pl.String)
    texts = [v if v is None or isinstance(v, str) else json.dumps(v) for v in values]
    return pl.Series(name, texts, dtype=pl.String)
