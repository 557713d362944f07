"""What DWR's logs leave out: each mission's targets, tank sizes and station fuel."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

import polars as pl

from praxigram.errors import InputError
from praxigram.readers.batches import LogFile, read_each
from praxigram.readers.dwr.export import Export
from praxigram.readers.dwr.records import flatten
from praxigram.readers.protocol import ReadOptions
from praxigram.readers.tabular import read_json_documents
from praxigram.wording import counted, listed, quoted

T = TypeVar("T")
_BATCH = 64


@dataclass(frozen=True)
class _Environment:
    """A mission's fuel, in litres: each UAV's capacity, and what all the stations hold."""

    capacities: Mapping[str, float]
    stations: float


@dataclass(frozen=True)
class _TestMission:
    old_id: str
    environment: _Environment
    fuel_aboard: float
    targets: int


@dataclass(frozen=True)
class _MissionFile(Generic[T]):
    path: Path
    id: str
    content: T


# From the mission files at github.com/vrodriguezf/dwr, commit 5f3cfcab.
_FLEET = _Environment({"1": 250, "2": 220, "3": 300}, 2800)
_TEST_MISSIONS = {
    "testMission01": _TestMission("1", _Environment({"1": 250}, 3000), 130, 1),
    "testMission02": _TestMission("0", _Environment({"1": 250}, 1000), 54.8, 1),
    "testMission03": _TestMission("3", _FLEET, 570, 4),
    "testMission04": _TestMission("4", _FLEET, 570, 4),
}
_PUBLISHED = _TEST_MISSIONS | {mission.old_id: mission for mission in _TEST_MISSIONS.values()}
_SCHEMA = pl.Schema(
    {
        "run": pl.String(),
        "targets": pl.Int64(),
        "stations": pl.Float64(),
        "uav": pl.List(pl.String),
        "capacity": pl.List(pl.Float64),
    }
)


def match_missions(
    export: Export, paths: Sequence[Path], options: ReadOptions
) -> tuple[pl.DataFrame, list[str]]:
    """Find each run's `targets`, fuel in `stations`, and lists of `uav` and `capacity`.

    The user's mission files come first. The published totals of a test mission stand in for
    them unless the run starts with other fuel aboard, which shows it to be another mission.
    """
    found = read_each(
        _load, {path: str(path) for path in paths}, options, [], batch=_BATCH
    ).values()
    environments = [file for files, _ in found for file in files]
    goals = [file for _, files in found for file in files]
    opening = export.drones.filter(pl.col("snapshot") == pl.col("snapshot").first().over("run"))
    aboard = opening.drop_nulls("fuel").group_by("run").agg(aboard=pl.col("fuel").sum())
    runs = export.simulations.join(aboard, on="run", how="left")
    keys = ["folder", "task", "environment", "goals", "aboard"]

    rows, borrowed, unknown = [], set(), set()
    for *key, ids in runs.group_by(keys).agg("run").sort(keys).rows():
        folder, task, environment_id, goals_id, fuel = key
        environment = _find(environments, environment_id, folder)
        targets = _find(goals, goals_id, folder)
        if environment is None and (published := _published(environment_id, fuel)):
            environment = published.environment
            borrowed.add(task)
        if targets is None and (published := _published(goals_id, fuel)):
            targets = published.targets
            borrowed.add(task)
        if task is not None and (environment is None or targets is None):
            unknown.add(task)
        fuel_facts = (
            (environment.stations, [*environment.capacities], [*environment.capacities.values()])
            if environment
            else (None, None, None)
        )
        rows += [(run, targets, *fuel_facts) for run in ids]
    notes = _notes(runs["task"].null_count(), borrowed, unknown)
    return pl.DataFrame(rows, schema=_SCHEMA, orient="row"), notes


def _notes(unnamed: int, borrowed: set[str], unknown: set[str]) -> list[str]:
    notes = []
    if unnamed:
        notes.append(
            f"DWR logged no mission for {counted(unnamed, 'run')}. Their targets and station "
            "fuel are unknown, so they have no Score or Consumption."
        )
    if borrowed:
        notes.append(
            f"Files are missing for DWR mission {listed(map(quoted, sorted(borrowed)))}, so the "
            "published totals of DWR's test missions stand in. Add the files if yours differ."
        )
    if unknown:
        notes.append(
            f"Files are missing for DWR mission {listed(map(quoted, sorted(unknown)))}. Score "
            "needs the mission's targets.json, and Consumption its environment.json."
        )
    return notes


def _published(mission: str | None, aboard: float | None) -> _TestMission | None:
    published = _PUBLISHED.get(mission or "")
    if published and (aboard is None or math.isclose(aboard, published.fuel_aboard)):
        return published
    return None


def _find(files: Sequence[_MissionFile[T]], mission: str | None, folder: str) -> T | None:
    """Find a mission's file by id or folder name; of several, the one nearest to the export."""
    if mission is None:
        return None
    old_id = _TEST_MISSIONS[mission].old_id if mission in _TEST_MISSIONS else None
    matches = (
        [file for file in files if file.id == mission]
        or [file for file in files if file.path.parent.name == mission]
        or [file for file in files if file.id == old_id]
    )
    if not matches:
        return None
    home = Path(folder).absolute()
    shared = [len({home, *home.parents} & {*file.path.absolute().parents}) for file in matches]
    first, *others = (f for f, depth in zip(matches, shared, strict=True) if depth == max(shared))
    for other in others:
        if other.content != first.content:
            raise InputError(
                f"{first.path} and {other.path} both describe DWR mission {quoted(mission)}, "
                "and they disagree. Keep only the one that was flown."
            )
    return first.content


def _load(file: LogFile[str]) -> tuple[list[_MissionFile[_Environment]], list[_MissionFile[int]]]:
    path, environments, goals = Path(file.about), [], []
    for document in read_json_documents(file.path):
        fields = flatten(document) if isinstance(document, dict) else {}
        mission = _id(fields.get("id"))
        if "uavs" in fields:
            environments.append(_MissionFile(path, mission, _environment(path, fields)))
        if isinstance(targets := fields.get("targets"), list):
            goals.append(_MissionFile(path, mission, len(targets)))
    return environments, goals


def _environment(path: Path, fields: Mapping[str, object]) -> _Environment:
    def entries(name: str) -> list[dict[str, object]]:
        items = fields.get(name, [])
        if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
            raise InputError(f"{path}: {name} must be a list of objects. Correct the file.")
        return [flatten(item) for item in items]

    def litres(entry: Mapping[str, object], name: str) -> float:
        try:
            amount = float(str(entry.get(name)))
        except ValueError:
            amount = math.nan
        if not 0 <= amount < math.inf:
            raise InputError(f"{path}: a {name} is not a number of litres. Correct the file.")
        return amount

    return _Environment(
        {_id(uav.get("uavs_id")): litres(uav, "max_fuel") for uav in entries("uavs")},
        math.fsum(litres(station, "fuel_capacity") for station in entries("refueling_stations")),
    )


def _id(value: object) -> str:
    return str(value).removesuffix(".0")
