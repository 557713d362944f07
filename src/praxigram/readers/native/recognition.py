"""Which native table a file is: by its name, then by the command, then by its columns."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

from praxigram.errors import InputError
from praxigram.readers.tabular import Table
from praxigram.readers.walk import Source
from praxigram.study.columns import ColumnMatch, match_columns, plain_name
from praxigram.study.measure import is_metrics_table
from praxigram.study.schema import RUN_KEYS, SCHEMAS, Column, Schema

# The most particular first: a table of tracks has all that one of steps or signals needs.
_BY_COLUMNS = ("events", "tracks", "landmarks", "references", "signals", "steps", "scores")
_SIGNALS = set(SCHEMAS["signals"].names("number")) - {"time"}
_THING = {"tracks": ("id",), "landmarks": ("specimen",)}
_SAMPLE = 100_000

PEOPLE = ("pilot", "student", "player")
"""Too loose to be synonyms: these name the operator only where nothing else does."""


@dataclass(frozen=True, eq=False)
class Candidate:
    """A file's table, or one sheet's, that may be a native one.

    Attributes
    ----------
    stem
        The file's name without its suffixes.
    chosen
        The user's names for native columns.
    alone
        The file holds no other table.
    role
        The table that it is, where that has been settled by other means than its name.
    """

    table: Table
    source: Source
    stem: str
    chosen: Mapping[str, str]
    alone: bool
    role: str | None = None

    def match(self, schema: Schema) -> ColumnMatch:
        """Its native columns, were it this table."""
        return match_columns(
            self.table.frame.columns, schema, source=self.table.name, chosen=self.chosen
        )

    def natives(self, name: str) -> dict[str, str]:
        """Native name to its own, were it this table. A clash is left for `match` to report."""
        return dict(_natives(tuple(self.table.frame.columns), name, tuple(self.chosen.items())))

    def lacks(self, name: str) -> list[str]:
        """The required columns of this table that it does not have."""
        return SCHEMAS[name].missing(set(self.natives(name)))

    def noting(self, note: str) -> "Candidate":
        """The same, with one more note on how it was understood."""
        return replace(self, table=replace(self.table, notes=(*self.table.notes, note)))

    @property
    def holds_metrics(self) -> bool:
        """Whether it holds the seven metrics, and so is about runs."""
        return is_metrics_table(self.table.frame.columns)


def table_named(name: str) -> str | None:
    """The table that a file or sheet of this name is.

    >>> table_named("Events"), table_named("week 1")
    ('events', None)
    """
    # A file called trials more often has a row for each run.
    return plain if (plain := plain_name(name)) in SCHEMAS and plain != "trials" else None


def by_name(candidate: Candidate, prefer: str | None) -> str | None:
    """The table that the name of its sheet or file says it is."""
    if candidate.role:
        return candidate.role
    name = table_named(candidate.table.sheet or "") or table_named(candidate.stem)
    if name is None:
        return None
    # People call any table of marks "scores", and `profile` takes any table of numbers.
    if name == "scores" and prefer == "runs" and candidate.lacks(name):
        return None
    if candidate.alone or table_named(candidate.table.sheet or ""):
        return name
    return (
        name if not candidate.lacks(name) and by_columns(candidate, name) in (name, None) else None
    )


def by_columns(candidate: Candidate, prefer: str | None) -> str | None:
    """The table, other than runs, whose required columns it has."""
    if prefer in _BY_COLUMNS and _fits(candidate, prefer, insist=True):
        return prefer
    fitting = (name for name in _BY_COLUMNS if _fits(candidate, name, insist=False))
    name = next(fitting, None)
    if prefer == "runs" and name != "events":
        return name if name and name != "scores" and _repeats(candidate, name) else None
    return name


def nearly(candidate: Candidate, prefer: str | None) -> str | None:
    """The table that it plainly is, although one required column is missing."""
    wanted = [prefer] if prefer in _BY_COLUMNS else []
    for name in (*wanted, "events", "tracks", "landmarks", "references"):
        if len(candidate.lacks(name)) != 1 or candidate.holds_metrics:
            continue
        if name == "references":
            if prefer != "runs" and "baseline" in candidate.natives(name):
                return name
        elif _repeats(candidate, name):
            return name
    return None


def model_column(candidate: Candidate) -> str | None:
    """Its column called model, if that as the operator is all it needs to be scores."""
    own = {plain_name(name): name for name in candidate.table.frame.columns}
    taken = "model" in map(plain_name, candidate.chosen.values())
    if taken or own.keys() & PEOPLE or candidate.holds_metrics:
        return None
    return own.get("model") if candidate.lacks("scores") == ["operator"] else None


@lru_cache(maxsize=1024)  # Many files have one header, and each is asked many times.
def _natives(
    names: tuple[str, ...], table: str, chosen: tuple[tuple[str, str], ...]
) -> dict[str, str]:
    natives: dict[str, str] = {}
    for column in SCHEMAS[table].columns:
        try:
            schema = Schema(table, (column,))
            renames = match_columns(names, schema, source=table, chosen=dict(chosen)).renames
        except InputError:
            renames = {next(n for n in names if plain_name(n) in _spellings(column)): column.name}
        natives |= {new: old for old, new in renames.items() if new == column.name}
    return natives


def _spellings(column: Column) -> tuple[str, ...]:
    return (column.name, *column.synonyms)


def _fits(candidate: Candidate, name: str, *, insist: bool) -> bool:
    if candidate.lacks(name):
        return False
    natives = candidate.natives(name)
    if name == "scores":
        return insist or not candidate.holds_metrics
    if name == "signals":
        return not _SIGNALS.isdisjoint(natives)
    if name == "steps":
        return insist or "step" in natives or ("time" not in natives and _repeats(candidate, name))
    return True


def _repeats(candidate: Candidate, name: str) -> bool:
    """Whether it may hold several rows about one thing, which a table of runs does not."""
    natives = candidate.natives(name)
    thing = _THING.get(name, RUN_KEYS)
    if thing[0] not in natives:
        return name in ("events", "scores")
    rows = candidate.table.frame.head(_SAMPLE)
    return rows.select(natives[key] for key in thing if key in natives).n_unique() < (
        0.9 * rows.n_unique()
    )
