"""Tell from a file's content which part of a DWR export it is."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from praxigram.readers.tabular import header_names, peek
from praxigram.readers.tabular.documents import is_json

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
