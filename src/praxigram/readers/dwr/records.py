"""One exported DWR collection: which it is, and its typed fields, without network addresses."""

import re
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Literal

import polars as pl

from praxigram.errors import InputError
from praxigram.readers.tabular import header_names, peek, read_json_documents, read_table
from praxigram.readers.tabular.documents import is_json
from praxigram.study.omission import Omission

Kind = Literal["simulations", "snapshots", "drones", "mission", "headless"]

_FIRST_CELL_AN_ID = re.compile(r'\s*"?ObjectId\(', re.I)
_JSON_KEY = re.compile(r'"([^"\s]{1,40})"\s*:')
_MISSION_LIST = re.compile(
    r'"(uavs|refueling_stations|noflight_zones|areas|targets|flight_plan|incidents)"\s*:\s*\[', re.I
)
_MISSION_FIELDS = {
    "importedenvironment",
    "importedmissionplan",
    "importedtargetsdefinition",
    "importedincidentsscheduling",
    "missionplan",
    "scenaryscheduler",
    "targetsdefinition",
}

_WRAPPERS = {"$oid", "$date", "$numberint", "$numberlong", "$numberdouble", "$numberdecimal"}
_DEEPEST_FIELD = 6  # cause.params.controlMode.id.$numberInt has five parts

_IPV4 = r"\d{1,3}(?:\.\d{1,3}){3}"
_IPV6 = r"(?:(?:[0-9a-f]{1,4}:){3}|(?:[0-9a-f]{1,4}:){0,2}[0-9a-f]{0,4}::)[0-9a-f:.]*"
_ADDRESS = f"(?i){_IPV6}|{_IPV4}"


@lru_cache(maxsize=4096)
def field_key(name: str) -> str:
    """Spell a field's name so that letter case, spaces and punctuation do not matter.

    >>> field_key("Client IP"), field_key("cause.params.inputId"), field_key("_ID")
    ('clientip', 'causeparamsinputid', '_id')
    """
    return re.sub(r"\W|(?<=.)_", "", name.strip().lower())


def sort_files(files: Sequence[Path]) -> dict[Kind, list[Path]]:
    """Group files by the part of an export that each is, passing over all others."""
    kinds: dict[Kind, list[Path]] = {
        kind: [] for kind in ("simulations", "snapshots", "drones", "mission", "headless")
    }
    likely: list[tuple[Kind, Path]] = []
    for path in sorted(set(files)):
        head = peek(path)
        fields = _field_names(path, head)
        if kind := "headless" if _FIRST_CELL_AN_ID.match(head) else _collection(fields):
            kinds[kind].append(path)
        elif {"_id", "createdat"} <= fields:
            likely.append(("simulations", path))
        elif is_json(head) and _MISSION_LIST.search(head):
            likely.append(("mission", path))
    # Other programs write files like these too, so they count only beside DWR's own.
    if any(kinds.values()):
        for kind, path in likely:
            kinds[kind].append(path)
    return kinds


def _field_names(path: Path, head: str) -> set[str]:
    """Field names as `field_key` spells them, with each part of a dotted name on its own."""
    names = _JSON_KEY.findall(head) if is_json(head) else header_names(path)
    return {field_key(part) for name in names for part in name.split(".")}


def _collection(fields: set[str]) -> Kind | None:
    if "run" in fields:  # a table of the user's own, which may carry some of DWR's fields
        return None
    if "simulationsnapshot" in fields or {"_id", "droneid", "remainingfuel"} <= fields:
        return "drones"
    if fields & {"elapsedrealtime", "elapsedsimulationtime"}:
        return "snapshots"
    if {"_id", "simulation", "cause"} <= fields:
        return "snapshots"
    names_mission = any(field.removesuffix("id") in _MISSION_FIELDS for field in fields)
    signs = [names_mission, "clientip" in fields, bool(fields & {"_id", "createdat"})]
    only_addresses = fields - {"id", "name"} == {"clientip"}
    return "simulations" if sum(signs) > 1 or only_addresses else None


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


def mask_addresses(text: str) -> str:
    """Hide every IPv4 and IPv6 address in a message.

    >>> mask_addresses("line 3: '203.0.113.7', '2001:db8::7' or '::ffff:203.0.113.7' at 12:58:54")
    "line 3: '[address]', '[address]' or '[address]' at 12:58:54"
    """
    return re.sub(_ADDRESS, "[address]", text)


def unless_address(text: pl.Expr) -> pl.Expr:
    """Null for a cell that holds an address, as one does when a row's cells have slipped."""
    return pl.when(~text.str.contains(_ADDRESS)).then(text)
