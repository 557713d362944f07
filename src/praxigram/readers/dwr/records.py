"""Take typed fields from one exported collection, whether it is a table or JSON."""

from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from praxigram.errors import InputError
from praxigram.readers.dwr.recognition import field_key
from praxigram.readers.tabular import peek, read_json_documents, read_table
from praxigram.readers.tabular.documents import is_json
from praxigram.study.omission import Omission

_WRAPPERS = {"$oid", "$date", "$numberint", "$numberlong", "$numberdouble", "$numberdecimal"}
_DEEPEST_FIELD = 6  # cause.params.controlMode.id.$numberInt has five parts


@dataclass(frozen=True)
class Records:
    """The wanted fields of one file.

    Attributes
    ----------
    frame
        One row per record and one column per field; a field that was not exported is all null.
    exported
        The columns that the file has.
    place
        Names a row so that the user can find it.
    omissions
        Rows that could not be taken from the file.
    """

    frame: pl.DataFrame
    exported: frozenset[str]
    place: Callable[[int], str]
    omissions: tuple[Omission, ...] = ()


def load_records(
    path: Path, *, texts: Mapping[str, str], numbers: Mapping[str, str], spare: Mapping[str, str]
) -> Records:
    """Read the fields that the mappings give as column name to dotted field name.

    `spare` fields are numbers too, but one that cannot be read is left out instead of refused.
    """
    numbers = {**numbers, **spare}
    records = (_from_json if is_json(peek(path)) else _from_table)(path, texts, numbers, spare)
    text = pl.col(*texts).str.strip_chars(' \t"')
    frame = records.frame.with_columns(
        pl.when(~text.is_in(["", "null"])).then(text),
        pl.when(pl.col(*numbers).is_finite()).then(pl.col(*numbers)) if numbers else pl.col([]),
    )
    return Records(frame, records.exported, records.place, records.omissions)


def bare_id(text: pl.Expr) -> pl.Expr:
    """Take an id out of ``ObjectID(...)``; null for what cannot be an id."""
    return text.str.to_lowercase().str.extract(r"""^(?:objectid\(["']?)?([\w-]+)["']?\)?$""")


def flatten(document: Mapping[str, object]) -> dict[str, object]:
    """Give a document's values lower-case dotted names, without MongoDB's type wrappers.

    >>> flatten({"_id": {"$oid": "5a"}, "cause": {"params": {"inputId": {"$numberInt": "4"}}}})
    {'_id': '5a', 'cause.params.inputid': '4'}
    """
    flat: dict[str, object] = {}

    def visit(node: Mapping[str, object], prefix: str, depth: int) -> None:
        for key, value in node.items():
            key = key.lower()
            name = prefix if key in _WRAPPERS else f"{prefix}.{key}" if prefix else key
            if not isinstance(value, dict):
                flat[name] = value
            elif depth < _DEEPEST_FIELD:
                visit(value, name, depth + 1)

    visit(document, "", 1)
    return flat


def _from_table(
    path: Path, texts: Mapping[str, str], numbers: Mapping[str, str], spare: Container[str]
) -> Records:
    table = read_table(path)
    headers = {field_key(header): header for header in table.frame.columns}
    columns, exported, omissions = {}, set(), list(table.omissions)
    for name, field in {**texts, **numbers}.items():
        dtype = pl.Float64 if name in numbers else pl.String
        values = pl.repeat(None, table.frame.height, eager=True)
        if header := headers.get(field_key(field)) or headers.get(field.lstrip("_")):
            exported.add(name)
            with _spared(name in spare, field, omissions):
                values = table.numbers(header) if name in numbers else table.texts(header)
        columns[name] = values.cast(dtype)
    return Records(pl.DataFrame(columns), frozenset(exported), table.place, tuple(omissions))


def _from_json(
    path: Path, texts: Mapping[str, str], numbers: Mapping[str, str], spare: Container[str]
) -> Records:
    def place(row: int) -> str:
        return f"{path.name}, document {row + 1}"

    documents = [flatten(d) if isinstance(d, dict) else {} for d in read_json_documents(path)]
    columns, exported = {}, set()
    omissions: list[Omission] = []
    for name, field in {**texts, **numbers}.items():
        key = field.lower()
        cells = [None if (v := document.get(key)) is None else str(v) for document in documents]
        try:
            values = pl.Series(cells, dtype=pl.String)
        except UnicodeError as error:
            raise InputError(
                f"{path.name}: a {field} holds half of a Unicode character. Export it again."
            ) from error
        if values.count():
            exported.add(name)
        columns[name] = pl.repeat(None, len(values), dtype=pl.Float64, eager=True)
        with _spared(name in spare, field, omissions):
            columns[name] = _as_numbers(values, field, place) if name in numbers else values
    return Records(pl.DataFrame(columns), frozenset(exported), place, tuple(omissions))


@contextmanager
def _spared(spare: bool, field: str, omissions: list[Omission]) -> Iterator[None]:
    """Turn the refusal of a spare field into an omission."""
    try:
        yield
    except InputError as error:
        if not spare:
            raise
        omissions.append(Omission("column", str(error).rstrip("."), (field,), "unreadable"))


def _as_numbers(texts: pl.Series, field: str, place: Callable[[int], str]) -> pl.Series:
    numbers = texts.cast(pl.Float64, strict=False)
    wrong = (numbers.is_null() & (texts != "")).arg_true()
    if len(wrong):
        raise InputError(
            f"{place(wrong[0])}: {field} is not a number. Correct or remove that document."
        )
    return numbers
