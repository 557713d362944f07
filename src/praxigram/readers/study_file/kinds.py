"""The user's own names for events, and the native kind of each."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from unicodedata import normalize

import polars as pl
from polars import col
from rapidfuzz.distance import OSA

from praxigram.readers.protocol import Reading
from praxigram.readers.study_file.conditions import Condition
from praxigram.readers.study_file.language import Kinds, Place, StudyFile
from praxigram.readers.study_file.patterns import captures
from praxigram.study.columns import plain_name
from praxigram.study.spellings import plain_words
from praxigram.wording import listed, quoted

OTHER = "other"
NAME_COLUMNS = ("label", "kind_original", "kind")
"""The columns of events in which a name is looked for."""


def with_own_names(events: pl.DataFrame) -> pl.DataFrame:
    """Make the label of a kind that is no native one, and call that kind "other"."""
    if "kind" not in events.columns:
        return events.with_columns(kind=pl.lit(OTHER))
    kinds = events["kind"].unique().drop_nulls().to_frame()
    own = kinds.filter(~plain_words(col("kind")).is_in(list(Kinds.model_fields)))["kind"]
    if own.is_empty():
        return events
    kind = pl.when(col("kind").is_in(own.implode())).then(pl.lit(OTHER)).otherwise("kind")
    if "label" not in events.columns:
        return events.with_columns(kind=kind, label="kind")
    return events.with_columns(kind=kind, label=pl.coalesce("label", "kind"), kind_original="kind")


def event_names(events: pl.DataFrame) -> list[str]:
    """Every name that the events go by, the commonest first."""
    columns = (events[name].drop_nulls() for name in NAME_COLUMNS if name in events.columns)
    counts = (cells.alias("name").value_counts() for cells in columns)
    ranked = (one.sort("count", "name", descending=[True, False])["name"] for one in counts)
    return list(dict.fromkeys(name for names in ranked for name in names))


def slug(name: str) -> str:
    """An event's name as a part of a measure's.

    >>> slug("Fuel low!")
    'fuel_low'
    """
    return re.sub(r"[\W_]+", "_", plain_name(name)).strip("_")[:40] or "event"


def spelled(names: Sequence[str], known: Sequence[str]) -> list[str]:
    """The known names that some stated ones stand for. A `*` in one stands for any text.

    >>> spelled(["Alarm", "a"], ["ALARM", "Alarm.", "Alarm 2", "a", "A"])
    ['ALARM', 'Alarm.', 'a']
    """
    wild = (name for name in names if "*" in name and name not in known)
    found = {own for name in wild for own in captures(name, known, paths=False)}
    wanted = set(map(_folded, names))
    return [own for own in known if own in found or _folded(own) in wanted]


def _folded(name: str) -> str:
    """A word in any letter case, and without a full stop. The name of a key stays as it is."""
    return normalize("NFKC", name).casefold().removesuffix(".") if len(name) > 2 else name


def is_named(events: pl.DataFrame, names: Sequence[str]) -> pl.Expr:
    """Which events go by one of these names."""
    columns = [name for name in NAME_COLUMNS if name in events.columns]
    return pl.any_horizontal(col(columns).is_in(names)).fill_null(False)


def check_names(
    names: Sequence[str], known: Sequence[str], stated: Collection[str], place: Place
) -> list[str]:
    """Refuse a name that is a slip for one in the logs. Gives a note on those that never occur."""
    if not (absent := [name for name in names if not spelled([name], known)]):
        return []
    _refuse_slips(absent, names, known, place, "event is called")
    spare = [name for name in known if name not in stated and name not in Kinds.model_fields]
    others = f" The others are {listed(map(quoted, spare), most=6)}." if spare else ""
    return [f"{place}: no event is called {listed(map(quoted, absent), last='or')}.{others}"]


def check_values(condition: Condition, texts: pl.Series, place: Place) -> None:
    """Refuse a condition whose value is a slip for one that the column has."""
    words = [value for value in condition.values if value.lower() not in ("true", "false")]
    if words and not condition.numbers:
        known = texts.unique(maintain_order=True).drop_nulls().to_list()
        absent = [word for word in words if word not in known]
        _refuse_slips(absent, words, known, place, f"row has the {texts.name}")


def _refuse_slips(
    absent: Sequence[str], names: Sequence[str], known: Sequence[str], place: Place, noun: str
) -> None:
    """A name may well be absent, as a crash is from good runs.

    So it is a slip only beside one that is much like it, and does not just differ in a number.
    """
    for name in absent:
        others = (one for one in known if _without_digits(one) != _without_digits(name))
        slips = {one: OSA.distance(name.casefold(), one.casefold()) for one in others}
        near = min(slips, key=slips.__getitem__, default="")
        most = 0 if near in names else (len(name) > 2) + (len(name) > 7)
        if near and slips[near] <= most:
            raise place.error(f"no {noun} {quoted(name)}. Did you mean {quoted(near)}?")


def _without_digits(name: str) -> str:
    return "".join(letter for letter in name if not letter.isdigit())


def with_kinds(reading: Reading, file: StudyFile) -> Reading:
    """Give the events the kinds that the study file names."""
    stated = {name for _, names in file.says.events for name in names}
    if "events" not in reading.tables:
        if stated:
            note = f"{file.place / 'events'}: the input has no events for these names."
            return replace(reading, notes=(*reading.notes, note))
        return reading
    if not stated and not file.says.measures:
        return reading
    events = with_own_names(reading.tables["events"])
    known, notes, kind = event_names(events), list[str](), col("kind")
    for word, names in file.says.events:
        notes += check_names(names, known, stated, file.place / "events" / word)
        if names:
            kind = (
                pl.when(is_named(events, spelled(names, known))).then(pl.lit(word)).otherwise(kind)
            )
    events = events.with_columns(kind=kind)
    if stated and "label" in events.columns:
        left = events.filter(col("kind") == OTHER).select("label")
        said = spelled(file.says.events.other, known)
        if rest := [name for name in event_names(left) if name not in said]:
            notes.append(
                f"{file.place / 'events'} gives no kind to {listed(map(quoted, rest), most=6)}. "
                "Such events count in your own measures, and not as alerts or inputs."
            )
    tables = {**reading.tables, "events": events}
    return replace(reading, tables=tables, notes=(*reading.notes, *notes))
