"""Recognise native columns under the names that people give them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from praxigram.errors import InputError
from praxigram.study.schema import Column, Schema
from praxigram.wording import listed, quoted

_SECONDS = re.compile(r"\s*[(\[](s|secs?|seconds|(h+:)?m+:s+|h+:m+|h:min|min:s(ec)?)[)\]]$")
_CAMEL_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])")
_ID_WORDS = {"id", "uuid", "guid", "identifier"}
_ID_NAMES = {
    *("index", "idx", "no", "nr", "number", "seed", "unnamed_0"),
    *("row", "rowname", "rownames", "row_name", "row_names"),
    *("rownum", "row_num", "row_no", "row_nr", "row_number", "row_index"),
}
# Listed, because an ending alone would catch valid, grid and RAPID.
_JOINED_ID = re.compile(
    "(agent|case|class|device|episode|flight|game|group|match|mission|operator|participant|person"
    "|pilot|player|record|respondent|row|run|sample|session|simulation|student|subj|subject|task"
    "|team|trainee|trial|user)id"
)


@lru_cache(maxsize=2**14)
def plain_name(name: str) -> str:
    """Spell a column's name as the native ones are spelled.

    >>> plain_name(" Fuel Start "), plain_name("targetsDetected"), plain_name("Time (s)")
    ('fuel_start', 'targets_detected', 'time')
    """
    words = _SECONDS.sub("", _CAMEL_HUMP.sub("_", name.strip()).casefold())
    return re.sub(r"[\s_.:-]+", "_", words).strip("_")


def literal_name(name: str) -> str:
    """Pad a name that Polars would take for a pattern of names, so that it means itself."""
    return f"{name} " if name == "*" or (name.startswith("^") and name.endswith("$")) else name


def is_id_name(name: str) -> bool:
    """Whether a column's name says that it identifies its rows.

    >>> [is_id_name(name) for name in ("GameID", "id_student", "valid", "LeagueIndex")]
    [True, True, False, False]
    """
    plain = plain_name(name)
    words = plain.split("_")
    if plain in _ID_NAMES or _JOINED_ID.fullmatch(words[-1]):
        return True
    return words[0] in _ID_WORDS or words[-1] in _ID_WORDS


@dataclass(frozen=True)
class ColumnMatch:
    """Which of a table's columns are native ones.

    Attributes
    ----------
    renames
        Name as given to the name it takes. All native columns are here, and any column that
        must give up a native name because the user chose another for it.
    notes
        Clashes that were settled.
    """

    renames: Mapping[str, str]
    notes: tuple[str, ...]


def match_columns(
    names: Sequence[str], schema: Schema, *, source: str, chosen: Mapping[str, str] | None = None
) -> ColumnMatch:
    """Find the native columns among `names`, in any letter case and by their synonyms.

    The user's choice wins over an exact name, and an exact name over a synonym.

    Parameters
    ----------
    source
        What to call the table in notes and errors.
    chosen
        Native name to the name in this table. Entries that do not apply to it are ignored.

    Raises
    ------
    InputError
        If two columns have an equal claim to be the same native one.
    """
    renames = _chosen_columns(names, schema, chosen or {})
    free = {name: plain_name(name) for name in names if name not in renames}
    notes = []
    for column in schema.columns:
        rivals = [name for name, plain in free.items() if plain in (column.name, *column.synonyms)]
        if column.name in renames.values():
            renames |= {name: f"{name}_original" for name in rivals if free[name] == column.name}
        elif rivals:
            winner = _best_claim(rivals, column, source)
            renames[winner] = column.name
            if others := [quoted(name) for name in rivals if name != winner]:
                notes.append(
                    f"In {source}, {quoted(winner)} was taken as the {column.name}, "
                    f"not {listed(others, last='or')}."
                )
    return ColumnMatch(renames, tuple(notes))


def _chosen_columns(
    names: Sequence[str], schema: Schema, chosen: Mapping[str, str]
) -> dict[str, str]:
    native = {column.name for column in schema.columns}
    by_plain_name = {plain_name(name): name for name in names}
    renames = {}
    for target, given in chosen.items():
        found = given if given in names else by_plain_name.get(plain_name(given))
        if found is not None and plain_name(target) in native:
            renames[found] = plain_name(target)
    return renames


def _best_claim(rivals: list[str], column: Column, source: str) -> str:
    if column.name in rivals:
        return column.name
    best = [name for name in rivals if plain_name(name) == column.name] or rivals
    if len(best) > 1:
        raise InputError(
            f"{source}: the columns {listed(map(quoted, best))} could each be the {column.name}. "
            f"Say which, for example with --column {column.name}={best[0]}"
        )
    return best[0]
