"""From a study's signals to its eye movements, areas of interest and measures of gaze."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import polars as pl
from polars import col

from praxigram.errors import InputError
from praxigram.gaze import measures
from praxigram.gaze.detection import (
    FIXATION,
    KINDS,
    PURSUIT,
    PURSUIT_RULE,
    RESOLVED,
    SACCADE,
    Events,
    detect_events,
)
from praxigram.gaze.heat import HeatMaps
from praxigram.gaze.looks import Looks, find_looks, find_visits
from praxigram.gaze.measures import MEASURES, Value
from praxigram.gaze.recordings import Gaze, Recording, Recordings, has_gaze
from praxigram.gaze.result import GazeResult, findings
from praxigram.numerics.kernels import expect
from praxigram.numerics.parallel import worker_count
from praxigram.stats.arrays import Floats
from praxigram.study import RUN_KEYS, Measure, Measures, Omission, Study
from praxigram.study.columns import plain_name
from praxigram.study.result import run_names
from praxigram.wording import quoted

MOST_AREAS = 12
"""The areas that get measures of their own. Each further measure costs the others some power."""

# A camera on the head also moves sideways, and its lens bends the picture. What is left of a
# turn then looks like slow pursuit, so only a faster and longer one counts.
_WORN_PURSUIT = PURSUIT_RULE._replace(speed=5.0, extent=4.0, chain_speed=5.0)
_UNUSABLE = {
    "no_gaze": "it has no usable gaze",
    "clock_restarts": "its clock restarts, so give each stretch of samples as a run of its own",
}
_NUMBERS = ("start", "end", "x", "y")
_SCHEMAS: dict[str, dict[str, Any]] = {
    "events": {"kind": int, **dict.fromkeys((*_NUMBERS, "amplitude"), float)}
    | {"surface": int, "area": int},
    "areas": {"area": int, "dwell": float, "visits": int, "share": float, "first_look": float}
    | {"sure": bool},
    "transitions": {"from": int, "to": int},
    "quiet_eye": {"step_row": int, **dict.fromkeys((*_NUMBERS, "duration"), float)},
}


def analyze_gaze(
    study: Study, *, events: str = "detect", seed: int = 0, jobs: int | None = None
) -> GazeResult:
    """Find fixations, saccades, pursuit and blinks, and measure where and how each run looked.

    Areas of interest come from the `aoi` column of the signals, from the shapes in the study file,
    or else from several surfaces. The method is in docs/methods/gaze.md.

    Parameters
    ----------
    events
        "detect" finds the events in the samples. "tracker" takes those of `tracker_events`.
    seed, jobs
        Taken as by every analysis. Neither changes the result.

    Examples
    --------
    >>> import numpy as np
    >>> x = np.repeat([200.0, 700.0], [120, 80])
    >>> samples = {"run": "r", "time": np.arange(200) / 100, "gaze_x": x, "gaze_y": 300.0}
    >>> signals = pl.DataFrame(samples | {"aoi": np.where(x < 500, "map", "fuel")})
    >>> result = analyze_gaze(Study(signals=signals))
    >>> result.events["kind"].to_list()
    ['fixation', 'saccade', 'fixation']
    >>> result.areas.select("aoi", "dwell", "visits").rows()
    [('fuel', 0.8, 1), ('map', 1.2, 1)]
    """
    worker_count(jobs)
    _check(study, events)
    # Nothing says to which stretch of a restarted clock the tracker's own events belong.
    recordings = Recordings(study, whole_runs=events == "tracker")
    found = _Found(study, recordings, own_events=events == "tracker")
    expect(3 * study.table("signals").height if study.has("signals") else 0)
    for recording in recordings:
        found.add(recording)
    if not found.quality:
        reason = _UNUSABLE["clock_restarts" if recordings.unusable["clock_restarts"] else "no_gaze"]
        raise InputError(f"No run's gaze can be analysed: {reason}.")
    result = found.result({"events": events})
    return replace(result, facts=tuple(findings(result, recordings.zeros)))


def _check(study: Study, events: str) -> None:
    if events not in ("detect", "tracker"):
        raise InputError(f"The events cannot come from {quoted(events)}. Use detect or tracker.")
    if not has_gaze(study):
        raise InputError(
            "The input has no gaze. Give an eye tracker's export, or a table with the columns "
            "run, time, gaze_x and gaze_y."
        )
    if events == "tracker" and not study.has("tracker_events"):
        raise InputError(
            "The input has none of the tracker's own events. Give the whole export, or leave out "
            "--events to have them detected."
        )


class _Found:
    """The figures of the recordings so far, as arrays, and the tables that they make."""

    def __init__(self, study: Study, recordings: Recordings, *, own_events: bool) -> None:
        self._study, self._recordings = study, recordings
        self._keys = study.runs.select(RUN_KEYS)
        self._tasks = self._keys["task"].to_list()
        self._marked: dict[int, Events] | None = None
        self._two_eyed: list[int] = []
        if own_events:
            kind = col("kind").replace_strict(KINDS, range(len(KINDS)), return_dtype=pl.Int64)
            eyes = ["eye"] * ("eye" in study.table("tracker_events").columns)
            marked = _by_run(study, "tracker_events", kind, "end", *eyes)
            self._marked = {row: _of_one_eye(own) for row, own in marked.items()}
            self._two_eyed = [r for r in marked if len(marked[r]["end"]) > len(self._marked[r].end)]
        timed = study.meets(["steps.start"])
        self._steps = _by_run(study, "steps", pl.row_index("step_row")) if timed else {}
        self._parts: dict[str, list[dict[str, Any]]] = defaultdict(list)
        self._values: list[tuple[int, str, float, str | None]] = []
        self._heat = HeatMaps(recordings.surfaces)
        self.quality: list[dict[str, Any]] = []
        for row in chain(*recordings.unusable.values()):
            if events := (self._marked or {}).get(row):
                self._keep("events", row, _unplaced(events))

    def add(self, recording: Recording) -> None:
        """Analyse one more recording."""
        row, gaze, events = recording.row, recording.gaze, self._events_of(recording)
        quality: dict[str, Any] = measures.data_quality(recording, events)
        self.quality.append({"row": row} | quality)
        self._keep("events", row, _described(events, recording))
        values, lost = list[Value](), quality["gaze_lost"]
        fault = measures.fault_of(gaze, events, lost) if gaze else None
        if gaze:
            looks = find_looks(events, gaze)
            unmarked = self._marked is not None and not len(looks.start)
            blind = "no_tracker_events" if unmarked else fault
            values += measures.of_movements(gaze, looks, blind)
            values.append(measures.gaze_entropy(gaze, events.resolution, lost))
            if (steps := self._steps.get(row)) is not None:
                quiet = _quiet_eye(gaze, looks, steps["start"], sound=not blind)
                self._keep("quiet_eye", row, {"step_row": steps["step_row"]} | quiet)
                values.append(measures.quiet_eye(quiet["duration"], lost, blind))
            self._heat.add(self._tasks[row], recording.frame, gaze)
        if len(recording.pupil):
            values.append(measures.pupil_size(recording.pupil))
        if self._recordings.areas:
            visits = find_visits(recording)
            self._keep("areas", row, measures.by_area(recording, visits, lost))
            self._keep(
                "transitions", row, dict(zip(("from", "to"), visits.transitions, strict=True))
            )
            values += measures.of_visits(recording, visits, lost, fault)
        self._values += ((row, *value) for value in values)

    def _events_of(self, recording: Recording) -> Events:
        gaze, none = recording.gaze, Events(np.empty(0, np.int64), np.empty(0), np.empty(0))
        events = none
        if gaze:
            rule = {None: PURSUIT_RULE, "removed": _WORN_PURSUIT, "unknown": None}[gaze.head]
            if rule and gaze.scale_from == "assumed":
                rule = rule._replace(resolution=RESOLVED / gaze.doubt)
            events = detect_events(gaze.time, *gaze.degrees, pursuit=rule)
        if self._marked is None:
            return events
        return replace(self._marked.get(recording.row, none), resolution=events.resolution)

    def _keep(self, table: str, row: int, columns: dict[str, Any]) -> None:
        size = len(next(iter(columns.values())))
        self._parts[table].append({"row": np.full(size, row)} | columns)

    def _table(self, name: str) -> pl.DataFrame:
        schema, parts = {"row": int} | _SCHEMAS[name], self._parts[name]
        columns: dict[str, Any] = {
            n: np.concatenate([part[n] for part in parts]) if parts else [] for n in schema
        }
        return pl.DataFrame(columns).cast(pl.Schema(schema)).fill_nan(None)

    def _named(self, table: pl.DataFrame, *columns: pl.Expr | str) -> pl.DataFrame:
        """With the runs' keys in place of `row`, and without the dust of arithmetic."""
        own = table.select(*columns).with_columns(col(pl.Float64).round(6) + 0.0)
        return self._keys[table["row"]].hstack(own)

    def result(self, settings: Mapping[str, Any]) -> GazeResult:
        """The result, as yet without findings."""
        names, surfaces = self._recordings.areas, self._recordings.surfaces
        quality = pl.DataFrame(self.quality, infer_schema_length=None).fill_nan(None)
        quality = quality.with_columns(col("scale", "head").cast(pl.String))
        areas = self._areas(quality["row"])
        moves = self._table("transitions").group_by("row", "from", "to").len("count")
        found, withheld, omissions = self._measures(
            quality["row"], areas.join(quality["row", "gaze_lost"], on="row", maintain_order="left")
        )
        return GazeResult(
            events=self._named(
                self._table("events").sort("row", maintain_order=True),
                *(_name("kind", KINDS), "start", "end"),
                (col("end") - col("start")).alias("duration"),
                *("x", "y", "amplitude"),
                *[_name("surface", surfaces)] * bool(surfaces),
                *[_name("area", names).alias("aoi")] * bool(names),
            ),
            quality=self._named(quality, pl.exclude("row")),
            areas=self._named(areas, "aoi", "dwell", "visits", "share", "first_look"),
            transitions=self._named(
                moves.sort("row", "from", "to"),
                *(_name("from", names), _name("to", names), col("count").cast(pl.Int64)),
                (col("count") / col("count").sum().over("row", "from")).alias("probability"),
            ),
            quiet_eye=self._quiet_eye_table(),
            measures=found,
            withheld=withheld,
            heat_maps=self._heat.maps(),
            shapes=self._study.areas,
            settings=settings,
            omissions=omissions,
        )

    def _areas(self, rows: pl.Series) -> pl.DataFrame:
        """A run has a row for each area of its task, also for one that it never looked at."""
        names, seen = self._recordings.areas, self._table("areas")
        runs = pl.DataFrame({"row": rows, "task": self._keys["task"].gather(rows)})
        drawn = [
            (task, names.index(name))
            for name, shapes in self._study.areas.items()
            for shape in shapes
            for task in shape.task or runs["task"].unique()
        ]
        known = pl.concat(
            [
                seen.join(runs, on="row").select("task", "area"),
                pl.DataFrame(drawn, {"task": str, "area": int}, orient="row"),
            ]
        )
        every = runs.join(known.unique(), on="task", nulls_equal=True)
        return (
            every.join(seen, on=["row", "area"], how="left")
            .with_columns(col("dwell", "visits", "share").fill_null(0), aoi=_name("area", names))
            .sort("row", "aoi")
        )

    def _quiet_eye_table(self) -> pl.DataFrame:
        table = self._table("quiet_eye")
        if table.is_empty():
            return table.drop("row", "step_row")
        steps = self._study.table("steps")[table["step_row"]]
        x, y, step = (steps.get_column(n, default=pl.Series([None])) for n in ("x", "y", "step"))
        off = [col(n) - own.cast(pl.Float64) for n, own in (("x", x), ("y", y))]
        # Only gaze on the surface is in the coordinates of the steps.
        spaces = self._recordings.spaces.gather(table["row"])
        distance = pl.when(spaces.is_in(["", "surface"])).then((off[0] ** 2 + off[1] ** 2).sqrt())
        table = table.with_columns(
            step=pl.lit(step.cast(pl.String)), step_start=steps["start"], distance=distance
        )
        return self._named(table, "step", "step_start", *_NUMBERS, "duration", "distance")

    def _measures(
        self, rows: pl.Series, areas: pl.DataFrame
    ) -> tuple[Measures, pl.DataFrame, tuple[Omission, ...]]:
        """The measures that any run has, the values that are withheld, and all the omissions."""
        ranked = areas.group_by("aoi").agg(col("share").sum()).sort(-col("share"), "aoi")["aoi"]
        described, values = list(MEASURES), list(self._values)
        for area in sorted(ranked[:MOST_AREAS]):
            described += (pair := measures.area_measures(area))
            own = areas.filter(aoi=area).select("row", "share", "first_look", "sure", "gaze_lost")
            for row, share, first, sure, lost in own.iter_rows():
                partial = lost > measures.MOST_LOST_FOR_ANY
                values.append((row, pair[0].name, share, "gaze_lost" if partial else None))
                if first is not None:
                    values.append((row, pair[1].name, first, None if sure else "gaze_lost"))
        schema = {"row": int, "measure": str, "value": float, "code": str}
        long, described = _in_one_pupil_unit(pl.DataFrame(values, schema, orient="row"), described)
        given = long.filter(col("code").is_null()).pivot("measure", index="row", values="value")
        # A column of the user's own keeps its name.
        taken = set(map(plain_name, self._study.runs.columns))
        clashes = tuple(
            m.name for m in described if m.name in given and plain_name(m.name) in taken
        )
        kept = [m for m in described if m.name in given and m.name not in clashes]
        wide = rows.to_frame().join(given, on="row", how="left", maintain_order="left")
        table = self._keys[wide["row"]].hstack([wide[m.name] for m in kept])
        withheld = self._named(long.drop_nulls("code"), "measure", "code")
        omissions = list(self._omissions(withheld))
        if clashes:
            omissions.append(
                Omission("metric", "the runs have such a column", clashes, "name_taken")
            )
        if rest := tuple(ranked[MOST_AREAS:]):
            reason = f"only the {MOST_AREAS} most watched areas get measures, but aoi.csv has all"
            omissions.append(Omission("metric", reason, rest, "many_areas"))
        found = Measures.of(self._study, table, kept, basis="gaze")
        return found.choose(m.name for m in kept), withheld, tuple(omissions)

    def _omissions(self, withheld: pl.DataFrame) -> Iterator[Omission]:
        for code, rows in self._recordings.unusable.items():
            if rows:
                yield Omission("run", _UNUSABLE[code], run_names(self._keys[rows]), code)
        if names := run_names(self._keys[self._recordings.restarted]):
            reason = "the clock restarts, and only one stretch of samples is used"
            items = tuple(f"part of the signals of run {name}" for name in names)
            yield Omission("value", reason, items, "clock_restarts")
        if names := run_names(self._keys[self._two_eyed]):
            reason = "the tracker marked both eyes, and the one that fixated longer is used"
            items = tuple(f"the other eye's events of run {name}" for name in names)
            yield Omission("value", reason, items, "other_eye")
        yield from measures.withheld_omissions(withheld)


def _name(column: str, names: Any) -> pl.Expr:
    return col(column).replace_strict(dict(enumerate(names)), default=None, return_dtype=pl.String)


def _by_run(study: Study, table: str, *columns: pl.Expr | str) -> dict[int, dict[str, Any]]:
    """The start and these columns of a table's rows, as arrays in order of time for each run."""
    frame = study.table(table).select("start", *columns, row=study.run_rows(table))
    parts = frame.drop_nulls("start").sort("start").partition_by("row", as_dict=True)
    return {row: {one.name: one.to_numpy() for one in part} for (row,), part in parts.items()}


def _of_one_eye(marked: Mapping[str, Any]) -> Events:
    kind, start, end = marked["kind"], marked["start"], marked["end"]
    eye = np.unique(np.asarray(marked.get("eye", kind * 0), str), return_inverse=True)[1]
    own = eye == np.bincount(eye, (end - start) * (kind == FIXATION)).argmax()
    return Events(kind[own], start[own], end[own])


def _unplaced(events: Events) -> dict[str, Any]:
    """The columns of events of which only the kinds and the times are known."""
    count = len(events.kind)
    return (
        {"kind": events.kind, "start": events.start, "end": events.end}
        | dict.fromkeys(("x", "y", "amplitude"), np.full(count, np.nan))
        | dict.fromkeys(("surface", "area"), np.full(count, -1))
    )


def _described(events: Events, recording: Recording) -> dict[str, Any]:
    """With where each fixation and pursuit lay, and how far each saccade went."""
    gaze, start, end, columns = recording.gaze, events.start, events.end, _unplaced(events)
    steady, middle = (events.kind == FIXATION) | (events.kind == PURSUIT), (start + end) / 2
    area = recording.area[np.searchsorted(recording.seen.time[:-1], middle)]
    columns["area"] = np.where(steady, area, -1)
    if gaze:
        columns["x"], columns["y"] = np.where(steady, gaze.means(gaze.points, start, end), np.nan)
        surface = gaze.surface[np.searchsorted(gaze.time[:-1], middle)]
        columns["surface"] = np.where(steady, surface, -1)
        before, after = np.maximum(np.searchsorted(gaze.time, (start, end), "right") - 1, 0)
        known = (gaze.surface[before] == gaze.surface[after]) & (gaze.scale_from != "assumed")
        size = np.hypot(*(gaze.degrees[:, after] - gaze.degrees[:, before]))
        columns["amplitude"] = np.where(known & (events.kind == SACCADE), size, np.nan)
    return columns


def _quiet_eye(gaze: Gaze, looks: Looks, times: Floats, *, sound: bool) -> dict[str, Floats]:
    look, whole = looks.before(times, gaze)
    start, end = np.append(looks.start, np.nan)[look], np.append(looks.end, np.nan)[look]
    x, y = gaze.means(gaze.points, start, end)
    duration = np.where(whole & sound, end - start, np.nan)
    return {"start": start, "end": end, "x": x, "y": y, "duration": duration}


def _in_one_pupil_unit(
    values: pl.DataFrame, described: list[Measure]
) -> tuple[pl.DataFrame, list[Measure]]:
    """Sizes in a tracker's own unit count only if no run has millimetres."""
    pupil, plausible = col("measure") == "pupil_size", col("value").is_between(*measures.PUPIL_MM)
    if values.filter(pupil & plausible).height:
        code = pl.when(pupil & ~plausible).then(pl.lit("other_unit")).otherwise("code")
        return values.with_columns(code=code), described
    return values, [
        replace(one, unit="", by_tracker=True) if one.name == "pupil_size" else one
        for one in described
    ]
