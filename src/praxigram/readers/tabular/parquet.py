"""Parquet files."""

import io
from pathlib import Path
from typing import Any

import polars as pl

from praxigram.errors import InputError
from praxigram.readers.tabular import layout, limits
from praxigram.readers.tabular.table import Table
from praxigram.readers.tabular.varints import read_varint
from praxigram.study.columns import literal_name

MAGIC = b"PAR1"

_DAMAGE = (OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException)
_VALUE_BYTES = 16
# Numbers of the fields in the format's parquet.thrift.
_ROW_GROUPS, _CHUNKS, _DETAILS, _VALUES, _UNPACKED = 4, 1, 3, 5, 6


def read_parquet(path: Path, name: str, data: bytes) -> Table:
    """Read a Parquet file. Structs give dotted column names."""
    limit = limits.parquet_limit(len(data))
    try:
        limits.check_size(name, _stated_size(data), limit)
        scan = pl.scan_parquet(io.BytesIO(data))
        rows, width = scan.select(pl.len()).collect().item(), len(scan.collect_schema())
        limits.check_shape(name, rows, width, cells=min(limits.MAX_CELLS, limit // _VALUE_BYTES))
        frame = _unnest(scan.collect()).rename(literal_name)
        limits.check_shape(name, *frame.shape)
        # One long text may stand in every row, and is stored once.
        texts = pl.col(pl.String).str.len_bytes(), pl.col(pl.Categorical, pl.Enum).cat.len_bytes()
        size = sum(int(lengths.cast(pl.Int64).sum()) for lengths in frame.select(texts))
        limits.check_size(name, size, limit)
    except InputError:
        raise
    except (*_DAMAGE, LookupError, TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{name} is a damaged Parquet file. Export it again.") from error
    return layout.typed_table(path, name, frame)


def column_names(path: Path) -> list[str]:
    """The names that `read_parquet` would give; none if the file is damaged."""
    try:
        return _unnest(
            pl.DataFrame(schema=pl.scan_parquet(path, glob=False).collect_schema())
        ).columns
    except _DAMAGE:
        return []


def _unnest(frame: pl.DataFrame) -> pl.DataFrame:
    while nested := [name for name, kind in frame.schema.items() if kind == pl.Struct]:
        frame = frame.unnest(nested, separator=".")
    return frame


def _stated_size(data: bytes) -> int:
    """The bytes that the footer says the columns unpack to, which Polars does not tell."""
    length = int.from_bytes(data[-8:-4], "little")
    footer = _struct(io.BytesIO(data[-8 - length : -8]))
    chunks = (chunk[_DETAILS] for group in footer[_ROW_GROUPS] for chunk in group[_CHUNKS])
    return sum(max(chunk[_UNPACKED], _VALUE_BYTES * chunk[_VALUES]) for chunk in chunks)


def _struct(stream: io.BytesIO) -> dict[int, Any]:
    """A structure in Thrift's compact protocol, by field number."""
    fields, number = {}, 0
    while head := stream.read(1)[0]:
        step, kind = divmod(head, 16)
        number = number + step if step else read_varint(stream) // 2
        fields[number] = kind == 1 if kind < 3 else _value(stream, kind)
    return fields


def _value(stream: io.BytesIO, kind: int) -> Any:
    match kind:
        case 1 | 2 | 3:
            return stream.read(1)[0]
        case 4 | 5 | 6:
            return read_varint(stream) // 2  # The lowest bit is the sign, and sizes have none.
        case 7 | 8:
            return stream.read(8 if kind == 7 else read_varint(stream) % 2**32)
        case 9 | 10:
            count, inner = divmod(stream.read(1)[0], 16)
            count = count if count < 15 else read_varint(stream)
            if count > len(stream.getvalue()):
                raise ValueError("a list is longer than the footer")
            return [_value(stream, inner) for _ in range(count)]
        case 12:
            return _struct(stream)
    raise ValueError(f"there is no type {kind}")
