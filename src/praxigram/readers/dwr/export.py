"""Gather the three collections of one or more DWR exports, checked and without repeats."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from praxigram.errors import InputError
from praxigram.readers.dwr import codes
from praxigram.readers.dwr.records import (
    Kind,
    Records,
    bare_id,
    field_key,
    load_records,
    unless_address,
)
from praxigram.readers.keywords import Keywords, unknown_keywords
from praxigram.study.omission import Omission
from praxigram.study.spellings import plain_words
from praxigram.wording import counted, listed

_SIMULATION_TEXTS = {
    "run": "_id",
    "created": "createdAt",
    "address": "clientIP",
    "name": "name",
    "plan": "missionPlan.id",
    "goals": "targetsDefinition.id",
    "incidents": "scenaryScheduler.id",
    "old_environment": "importedEnvironment.id",
    "old_plan": "importedMissionPlan.id",
    "old_goals": "importedTargetsDefinition.id",
    "old_incidents": "importedIncidentsScheduling.id",
}
_SNAPSHOT_TEXTS = {
    "snapshot": "_id",
    "run": "simulation",
    "uav": "cause.params.droneId",
    "mode_key": "cause.params.controlMode.key",
    "incident": "cause.params.incidentType",
    "activity": "cause.params.type",
}
_SNAPSHOT_NUMBERS = {
    "time": "elapsedRealTime",
    "speed": "simulationSpeed",
    "cause": "cause.id",
    "input": "cause.params.inputId",
    "mode": "cause.params.controlMode.id",
}
_KEYWORDS = (
    Keywords("incident", codes.ALERT_LABELS, codes.ALERT_BEGAN),
    Keywords("activity", codes.ACTIVITIES, codes.TASK_BEGAN),
    Keywords("mode_key", codes.MODE_KEYS, codes.MODE_SET & pl.col("mode").is_null()),
)
_DRONE_TEXTS = {"snapshot": "simulationSnapshot", "uav": "droneId"}
_DRONE_NUMBERS = {"status": "status", "fuel": "remainingFuel"}
# Only the tracks need these, so a fault in them must not cost the user the metrics.
_MISSION_TIME = {"mission_time": "elapsedSimulationTime"}
_POSITION = {"x": "position.x", "y": "position.y"}
_NO_DRONES = pl.DataFrame(
    schema=dict.fromkeys(_DRONE_TEXTS, pl.String)
    | dict.fromkeys(_DRONE_NUMBERS | _POSITION, pl.Float64)
)


@dataclass(frozen=True)
class Export:
    """DWR's collections under this package's column names.

    Attributes
    ----------
    simulations
        One row per run: `run`, `started`, `address`, `name`, `task`, the ids of its
        `environment` and `goals` files, and the `folder` that it was exported to.
    snapshots
        One row per event of a known run, in order of run, `time` (ms of play) and id.
    drones
        One row per UAV and snapshot: `run`, `snapshot`, `time`, `mission_time` (ms), `uav`,
        `status`, `fuel`, `x` and `y` (km).
    """

    simulations: pl.DataFrame
    snapshots: pl.DataFrame
    drones: pl.DataFrame
    omissions: tuple[Omission, ...]
    notes: tuple[str, ...]


@dataclass
class _Remarks:
    omissions: list[Omission] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def keep(
        self, frame: pl.DataFrame, usable: pl.Expr, records: Records, reason: str
    ) -> pl.DataFrame:
        """Keep the usable rows of a file, and record where the others are."""
        usable = usable.fill_null(False)
        self.omissions += records.omissions
        if rows := frame.select(usable.not_().arg_true()).to_series().to_list():
            self.omissions.append(
                Omission("row", reason, tuple(map(records.place, rows)), "unreadable")
            )
        return frame.filter(usable)


def uses(column: str) -> bool:
    """Whether a field of a collection is read."""
    read = (_SIMULATION_TEXTS, _SNAPSHOT_TEXTS, _SNAPSHOT_NUMBERS, _DRONE_TEXTS, _DRONE_NUMBERS)
    names = (name for fields in (*read, _MISSION_TIME, _POSITION) for name in fields.values())
    return field_key(column) in map(field_key, names)


def load_export(files: Mapping[Kind, Sequence[Path]]) -> Export:
    """Read every collection file and link snapshots to their runs and UAVs to their snapshots."""
    _check_complete(files)
    remarks = _Remarks()
    snapshots = pl.concat(_load_snapshots(path, remarks) for path in files["snapshots"])
    if snapshots.is_empty():
        raise InputError(
            f"{listed(path.name for path in files['snapshots'])}: no snapshot has a readable id, "
            "run, time and cause. Export simulationSnapshots again."
        )
    snapshots = _merge(snapshots, ["snapshot"], ["run", "time", "cause"], "snapshot", remarks)
    drones = pl.concat([_NO_DRONES, *(_load_drones(path, remarks) for path in files["drones"])])
    drones = _merge(drones, ["snapshot", "uav"], ["status"], "UAV record", remarks)
    simulations = _gather_simulations(files["simulations"], snapshots, remarks)

    if strays := _unmatched(drones, snapshots, "snapshot"):
        items = tuple(f"UAV records of snapshot {snapshot}" for snapshot in strays)
        remarks.omissions.append(
            Omission("row", "their snapshot is not in the export", items, "unknown_snapshot")
        )
    if strays := _unmatched(snapshots, simulations, "run"):
        reason = "in the snapshots but not in the simulations collection"
        remarks.omissions.append(Omission("run", reason, strays, "unknown_run"))
    snapshots = snapshots.join(simulations, on="run", how="semi").sort("run", "time", "snapshot")
    drones = snapshots.select("run", "snapshot", "time", "mission_time").join(drones, on="snapshot")
    drones = drones.sort("run", "time", "snapshot", "uav")
    return Export(simulations, snapshots, drones, tuple(remarks.omissions), tuple(remarks.notes))


def _check_complete(files: Mapping[Kind, Sequence[Path]]) -> None:
    if files["headless"]:
        raise InputError(
            f"{files['headless'][0].name} is a MongoDB export with no header line. "
            "Export it again without --noHeaderLine."
        )
    if not files["snapshots"]:
        given = listed(path.name for path in [*files["simulations"], *files["drones"]])
        raise InputError(
            f"{given or 'The input'}: DWR's simulationSnapshots collection, which holds what the "
            "operators did, is missing. Export simulations, simulationSnapshots and "
            "droneSnapshots to one folder, and give that folder."
        )


def _require(path: Path, fields: Sequence[str], purpose: str) -> None:
    if fields:
        raise InputError(
            f"{path.name} lacks {listed(fields)}, without which {purpose}. "
            f"Export it again as JSON, or with {listed(fields)} in --fields."
        )


def _short_id(text: pl.Expr) -> pl.Expr:
    """Spell the id of a mission or UAV alike whether it was stored as text or as a double."""
    return unless_address(text).str.replace(r"^(\d+)\.0+$", "$1")


def _gather_simulations(
    paths: Sequence[Path], snapshots: pl.DataFrame, remarks: _Remarks
) -> pl.DataFrame:
    if paths:
        frame = pl.concat(_load_simulations(path, remarks) for path in paths)
        frame = _merge(frame, ["run"], [], "run", remarks)
    else:
        remarks.notes.append(
            "DWR's simulations collection is missing, so no run has a known operator or mission."
        )
        unknown = (name for name in [*_SIMULATION_TEXTS, "folder"] if name != "run")
        frame = snapshots.select(pl.col("run").unique()).with_columns(
            pl.lit(None, pl.String).alias(name) for name in unknown
        )
    if frame.is_empty():
        raise InputError(
            f"{listed(path.name for path in paths)}: no run has a readable "
            "_id. Export the collections again."
        )
    task = pl.coalesce("plan", "old_plan", "old_environment", "goals", "old_goals", "^.*incidents$")
    return frame.select(
        "run",
        "address",
        "folder",
        started=_start_time(),
        name=unless_address(pl.col("name")).str.normalize().str.replace_all(r"\s+", " "),
        task=_short_id(task),
        environment=_short_id(pl.coalesce("old_environment", task)),
        goals=_short_id(pl.coalesce("goals", "old_goals", task)),
    )


def _start_time() -> pl.Expr:
    """When a run began, in ms since 1970 (UTC)."""
    created = pl.col("created")
    iso = created.str.replace("Z$", "+00:00").str.to_datetime(
        "%Y-%m-%dT%H:%M:%S%.f%z", time_zone="UTC", strict=False
    )
    milliseconds = created.str.extract(r"^(\d{11,14})(?:\.0+)?$").cast(pl.Int64)
    # An ObjectId begins with its time of creation, so a date that a spreadsheet has rewritten
    # in some local order need not be guessed at.
    seconds = pl.col("run").str.extract(r"^([0-9a-f]{8})[0-9a-f]{16}$").str.to_integer(base=16)
    return pl.coalesce(iso.dt.epoch("ms"), milliseconds, seconds * 1000)


def _load_simulations(path: Path, remarks: _Remarks) -> pl.DataFrame:
    records = load_records(path, texts=_SIMULATION_TEXTS, numbers={}, spare={})
    _require(path, [] if "run" in records.exported else ["_id"], "no event has a run")
    frame = records.frame.with_columns(bare_id(pl.col("run")), folder=pl.lit(str(path.parent)))
    return remarks.keep(frame, pl.col("run").is_not_null(), records, "its _id cannot be read")


def _load_snapshots(path: Path, remarks: _Remarks) -> pl.DataFrame:
    records = load_records(
        path, texts=_SNAPSHOT_TEXTS, numbers=_SNAPSHOT_NUMBERS, spare=_MISSION_TIME
    )
    _check_snapshot_fields(path, records)
    key = pl.col("mode_key").replace_strict(codes.MODE_KEYS, default=None)
    snapshot = bare_id(pl.col("snapshot"))
    if "snapshot" not in records.exported:
        # Rows are exported in the order they were written, which is all that the id would tell.
        row = pl.int_range(pl.len()).over("run").cast(pl.String).str.zfill(9)
        snapshot = pl.concat_str(bare_id(pl.col("run")), row, separator="-")
    frame = records.frame.with_columns(plain_words(pl.col("mode_key", "incident", "activity")))
    remarks.omissions += unknown_keywords(frame, _KEYWORDS, records.place)
    frame = frame.with_columns(
        pl.col("cause", "input").cast(pl.Int64, strict=False),
        snapshot=snapshot,
        run=bare_id(pl.col("run")),
        uav=_short_id(pl.col("uav")),
        mode=pl.coalesce(pl.col("mode").cast(pl.Int64, strict=False), key),
    ).with_columns(
        knows_mode=_logged("mode", codes.MODE_SET) & _logged("uav", codes.WAYPOINT_REACHED),
        knows_refuelling=_logged("activity", codes.TASK_BEGAN) & _logged("uav", codes.TASK_BEGAN),
    )
    usable = (
        pl.all_horizontal(pl.col("snapshot", "run").is_not_null())
        & (pl.col("time") >= 0)
        & (pl.col("cause").is_not_null() | (pl.col("time") == 0))
        & ~(codes.INPUT.fill_null(False) & pl.col("input").is_null())
    )
    return remarks.keep(frame, usable, records, "its id, run, time or cause cannot be read")


def _logged(column: str, rows: pl.Expr) -> pl.Expr:
    """Whether a file fills in this column for such rows, or has no need to."""
    return ~rows.any() | (rows & pl.col(column).is_not_null()).any()


def _check_snapshot_fields(path: Path, records: Records) -> None:
    played, acted = records.frame.select(
        played=(pl.col("time") > 0).any(), acted=codes.INPUT.any()
    ).row(0)
    needed = {"run": True, "time": True, "cause": played, "input": acted}
    fields = {**_SNAPSHOT_TEXTS, **_SNAPSHOT_NUMBERS}
    absent = [
        fields[name] for name, need in needed.items() if need and name not in records.exported
    ]
    _require(path, absent, "what the operators did cannot be told")


def _load_drones(path: Path, remarks: _Remarks) -> pl.DataFrame:
    records = load_records(path, texts=_DRONE_TEXTS, numbers=_DRONE_NUMBERS, spare=_POSITION)
    if absent := [field for name, field in _DRONE_TEXTS.items() if name not in records.exported]:
        remarks.omissions.append(
            Omission("file", f"it lacks {listed(absent)}", (path.name,), "missing_column")
        )
        return _NO_DRONES
    frame = records.frame.with_columns(bare_id(pl.col("snapshot")), _short_id(pl.col("uav")))
    usable = pl.all_horizontal(pl.col("snapshot", "uav").is_not_null())
    return remarks.keep(frame, usable, records, "its snapshot or UAV cannot be read")


def _merge(
    frame: pl.DataFrame, keys: list[str], fixed: list[str], noun: str, remarks: _Remarks
) -> pl.DataFrame:
    """Make one row of those that share an id, since overlapping exports may differ in fields."""
    if not frame.select(keys).is_duplicated().any():
        return frame
    for column in fixed:
        clashes = frame.drop_nulls(column).unique([*keys, column])
        clashes = clashes.filter(pl.struct(keys).is_duplicated())
        if clashes.height:
            raise InputError(
                f"DWR {noun} {clashes[keys[0]].min()!s} is in the input twice, with different "
                "contents. Remove the row or file that was edited."
            )
    flags = pl.selectors.boolean()
    merged = frame.group_by(keys, maintain_order=True).agg(
        flags.any(), (~flags - pl.selectors.by_name(keys)).first(ignore_nulls=True)
    )
    repeats = counted(frame.height - merged.height, f"repeated DWR {noun}")
    remarks.notes.append(f"Each id was read once, which merged {repeats}.")
    return merged


def _unmatched(frame: pl.DataFrame, other: pl.DataFrame, key: str) -> tuple[str, ...]:
    return tuple(frame.join(other, on=key, how="anti")[key].unique().sort())
