"""The journals that `praxigram fly` keeps, one for each run."""

import re
from collections.abc import Sequence
from pathlib import Path

from praxigram.readers.flights.gathering import gather
from praxigram.readers.flights.lines import FORMAT
from praxigram.readers.flights.tables import flight_tables
from praxigram.readers.protocol import Reading, ReadOptions
from praxigram.readers.tabular import peek

_SUFFIXES = {".jsonl", ".ndjson", ".json", ".txt"}
# A later line gives away a journal whose first is damaged, which must not pass for a table.
_MARK = re.compile(rf'"format"\s*:\s*"{FORMAT}"|\{{"line":\d+,"tick":\d+,"time":')
_NOTE = (
    "The trainer's detections, refuellings, losses and ends are totalled in the runs table. "
    "Its journals hold each with its time."
)


def claim(files: Sequence[Path]) -> list[Path]:
    """Pick out the journals, sound or damaged."""
    return [
        path
        for path in files
        if _SUFFIXES.intersection(map(str.lower, path.suffixes)) and _MARK.search(peek(path))
    ]


def read(files: Sequence[Path], options: ReadOptions) -> Reading:
    """Make runs, events and tracks of the journals."""
    found = gather(files, options.name, jobs=options.jobs)
    unread = frozenset(files) - {flight.path for flight in found.flights}
    if not found.flights:
        return Reading({}, found.omissions, unread=unread)
    tables = flight_tables((flight.row, flight.events, flight.fixes) for flight in found.flights)
    return Reading(tables, found.omissions, (_NOTE, *found.notes), unread)
