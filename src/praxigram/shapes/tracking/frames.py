"""A study's tracks as the frames of one group, from which every model of tracks starts."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np
import polars as pl

from praxigram.errors import InputError
from praxigram.numerics.arrays import Bools, Floats, Ints
from praxigram.shapes.tracking import trajectory
from praxigram.shapes.tracking.jumps import FOUND, without_jumps
from praxigram.shapes.tracking.outline import trace_outlines
from praxigram.shapes.tracking.roles import Roles, assign_roles
from praxigram.shapes.tracking.trajectory import (
    VELOCITY_SECONDS,
    Placed,
    Samples,
    Trajectory,
    follow,
    unusable,
)
from praxigram.study import RUN_KEYS, Finding, Omission, Priority, Study
from praxigram.wording import counted, quoted

# Past this share, rows that put one individual in two places are recordings mixed together.
_MOST_CLASHES = 0.25
_REASONS = {
    "repeated": "it repeats an individual and time, and was merged with the first such row",
    "few_members": "too few of the group are in view",
    "no_driver": "the driver is not in view",
    "few_members_throughout": "too few of the group are in view throughout",
    "no_driver_throughout": "the driver is not in view throughout",
    "no_members": "it has no members",
    "too_short": "it is too brief to give a velocity",
    "wild_fix": "the individual cannot have been there; outliers.csv has its place",
}
# With more gaps than this in z, the frames that they would cost are worth more than the heights.
_MOST_WITHOUT_HEIGHT = 0.1


@dataclass(frozen=True)
class Tracked:
    """Everyone's cleaned places in one run, at the times `clock`. Its frames are the `ticks`."""

    clock: Floats
    ticks: Ints
    members: Placed
    drivers: Placed | None


@dataclass(frozen=True)
class Frames:
    """The n usable frames of a study's tracks, run after run in time order.

    Lengths are in the tracks' own unit, and times in seconds, or in frames if the rate is unknown.

    Attributes
    ----------
    runs
        run, operator, task and trial (null if unknown) of each run.
    run
        (n,): each frame's row of `runs`.
    stretch
        (n,): numbers the unbroken stretches. It changes at each new run and after each gap, and
        nothing may be differenced across it.
    time
        (n,).
    centre, velocity
        (n, 2): the members' mean position, and its backward difference over about 0.2 s.
    facing
        (n,): the angle in the field of the outline's x axis. That points from the driver to the
        centre or, without a driver, the way that the group moves.
    outline
        (n, points, 2): the convex hull about the centre, at equal steps anticlockwise from where
        that axis crosses it. Size is kept.
    area
        (n,): that of the hull.
    driver
        (n, 2): its position in the field, or None without one.
    time_unit
        "s" or "frame".
    climb
        (n,): the velocity along z, or None without heights. All else is seen from above.
    length_unit
        "m" if the tracks came in degrees, and otherwise unknown.
    outliers
        The wild fixes and jumps, as in `outliers.csv`.
    tracked, ids
        The individuals of each run, and the id of each one's number.
    members, driver_role
        The roles, where the tracks have them.
    notes
        How the tracks were understood, for the findings.
    remarks
        Routine preparation, for the report's account of the method.
    """

    runs: pl.DataFrame
    run: Ints
    stretch: Ints
    time: Floats
    centre: Floats
    velocity: Floats
    facing: Floats
    outline: Floats
    area: Floats
    driver: Floats | None
    time_unit: str = "s"
    members: str | None = None
    driver_role: str | None = None
    omissions: tuple[Omission, ...] = ()
    notes: tuple[Finding, ...] = ()
    remarks: tuple[Finding, ...] = ()
    climb: Floats | None = None
    length_unit: str | None = None
    outliers: pl.DataFrame = field(default_factory=pl.DataFrame)
    tracked: tuple[Tracked, ...] = ()
    ids: pl.Series = field(default_factory=pl.Series)

    @property
    def speed(self) -> Floats:
        """(n,): that of the centre, in three dimensions if the tracks have them."""
        level: Floats = np.hypot(*self.velocity.T)
        return level if self.climb is None else np.hypot(level, self.climb)


def group_frames(
    study: Study,
    *,
    driver: str | None = None,
    members: str | None = None,
    fps: float | None = None,
    points: int = 20,
    keep_outliers: bool = False,
) -> Frames:
    """Find the outline and motion of a group in each frame of a study's tracks.

    Wild fixes are set aside, and an individual's gaps of up to five samples or 0.5 s are bridged by
    a straight line. Frames with too few members, or without the driver, are left out and recorded.

    Parameters
    ----------
    driver
        The role, or else the id, of what drives the group. Of several, the nearest counts.
    members
        The role that makes up the group; by default the most numerous. Letter case is ignored.
    fps
        Frames per second, for tracks that count frames. Without it, speeds are per frame.
    points
        The number of points on each outline.
    keep_outliers
        Whether to take every position as logged.
    """
    if fps is not None and not 0 < fps < math.inf:
        raise InputError(f"The frame rate (fps) cannot be {quoted(fps)}. Give a number above 0.")
    if points < 3:
        raise InputError(f"An outline cannot have {counted(points, 'point')}. Give 3 or more.")
    tracks = study.table("tracks")
    if tracks.is_empty():
        raise InputError("The tracks table has no rows. Give one for each individual and time.")
    roles = assign_roles(tracks, driver=driver, members=members)
    time, unit, notes = _times(tracks, fps)
    log = _Log(unit, "m" if study.projected else None)
    traced = dict(_trace_runs(study, roles, time, points, log, check=not keep_outliers))
    if not traced:
        causes = "; ".join(_REASONS[code] for code in log.runs)
        raise InputError(
            f"No run of the tracks can be used: {causes}. A shape needs two or more individuals, "
            "followed together over several frames."
        )
    courses, tracked, outlines, areas = zip(*traced.values(), strict=True)
    firsts = np.cumsum([0, *(course.stretch[-1] + 1 for course in courses)])
    runs, outliers = study.runs[list(traced)], _outliers(study, log)
    return Frames(
        runs=runs.select(*RUN_KEYS, trial="trial" if "trial" in runs.columns else None),
        run=np.repeat(np.arange(len(courses)), [len(area) for area in areas]),
        stretch=np.concatenate([c.stretch + n for c, n in zip(courses, firsts, strict=False)]),
        time=_joined([course.time for course in courses]),
        centre=_joined([course.centre for course in courses]),
        velocity=_joined([course.velocity for course in courses]),
        facing=_joined([course.facing for course in courses]),
        outline=_joined(list(outlines)),
        area=_joined(list(areas)),
        driver=None if driver is None else _joined([course.driver for course in courses]),
        time_unit=unit,
        members=roles.members,
        driver_role=roles.driver,
        omissions=log.omissions(),
        notes=(*_outlier_findings(outliers, log), *log.on_heights(), *roles.notes, *notes),
        remarks=tuple(log.remarks()),
        climb=_joined([course.climb for course in courses]) if log.height_shares else None,
        length_unit=log.length_unit,
        outliers=outliers,
        tracked=tracked,
        ids=log.ids,
    )


def _outliers(study: Study, log: "_Log") -> pl.DataFrame:
    found, tracks = pl.concat([pl.DataFrame(schema=FOUND), *log.outliers]), study.table("tracks")
    rows = tracks[found["row"]]
    place = pl.selectors.by_name("x", "y", "z", "latitude", "longitude", require_all=False)
    action = {"wild_fix": "set aside", "jump": "track broken"}
    return pl.DataFrame(
        [
            *rows.select(*(key for key in RUN_KEYS if tracks[key].count()), "id"),
            *found.select("time", "reason", action=pl.col("reason").replace(action)),
            found["distance"],
            *study.track_origins(found["row"]),
            *rows.select(place),
        ]
    ).sort("run", "time", maintain_order=True)


def _outlier_findings(outliers: pl.DataFrame, log: "_Log") -> Iterator[Finding]:
    worst = outliers.sort("distance", descending=True, maintain_order=True)
    for (reason,), rows in worst.group_by("reason", maintain_order=True):
        values = {
            "count": rows.height,
            "positions": log.positions,
            "worst": rows.row(0, named=True) | {"time_unit": log.unit},
            "length_unit": log.length_unit,
        }
        if reason == "jump":
            yield Finding("shape.jumps", values, priority=Priority.LIMIT)
        else:
            yield Finding("shape.wild_fixes", values, priority=Priority.LIMIT)


@dataclass
class _Log:
    """What was bridged and left out, gathered run by run."""

    unit: str
    length_unit: str | None
    outliers: list[pl.DataFrame] = field(default_factory=list)
    height_shares: list[float] = field(default_factory=list)
    flattened: list[str] = field(default_factory=list)
    ids: pl.Series = field(default_factory=pl.Series)
    positions: int = 0
    rows: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    runs: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    places: int = 0
    bridged: int = 0
    openings: int = 0
    several_drivers: bool = False

    def leave_out(self, run: str, code: str, times: Floats) -> None:
        when = "frame {:.12g}" if self.unit == "frame" else "{:.12g} s"
        self.rows[code] += [f"run {run} at {when.format(time)}" for time in times.tolist()]

    def omissions(self) -> tuple[Omission, ...]:
        return (
            *(Omission("run", _REASONS[c], tuple(runs), c) for c, runs in self.runs.items()),
            *(Omission("row", _REASONS[c], tuple(r), c) for c, r in self.rows.items() if r),
        )

    def on_heights(self) -> Iterator[Finding]:
        if self.height_shares:
            share = np.mean(self.height_shares)
            yield Finding("shape.heights", {"share": share}, priority=Priority.LIMIT)
        if self.flattened:
            yield Finding("shape.heights_unused", {"runs": self.flattened}, priority=Priority.LIMIT)

    def remarks(self) -> Iterator[Finding]:
        if self.bridged:
            yield Finding("shape.bridged", {"share": self.bridged / self.places})
        if self.openings:
            yield Finding("shape.opening_frames", {"frames": self.openings})
        if self.several_drivers:
            yield Finding("shape.several_drivers")


def _times(tracks: pl.DataFrame, fps: float | None) -> tuple[Floats, str, list[Finding]]:
    """Each row's time, its unit, and what to say of it."""
    if "time" in tracks.columns and not tracks["time"].has_nulls():
        unused = [Finding("shape.fps_unused", priority=Priority.LIMIT)]
        return tracks["time"].to_numpy(), "s", unused if fps else []
    if fps is not None:
        time = tracks.select(pl.coalesce(pl.col("^time$"), pl.col("frame") / fps))
        return time.to_series().to_numpy(), "s", []
    if tracks["frame"].has_nulls():
        raise InputError(
            "Some rows of the tracks give only a time and others only a frame. "
            "Give the frame rate as the fps option (--fps)."
        )
    note = Finding("shape.per_frame", priority=Priority.HINT)
    return tracks["frame"].to_numpy(), "frame", [note]


def _trace_runs(
    study: Study, roles: Roles, time: Floats, points: int, log: _Log, *, check: bool
) -> Iterator[tuple[int, tuple[Trajectory, Tracked, Floats, Floats]]]:
    """Each usable run's row of the study's runs, with its course, places, outlines and areas."""
    tracks, runs = study.table("tracks"), study.runs
    log.ids = tracks["id"].unique().sort()
    ids = tracks["id"].cast(pl.Enum(log.ids))
    who = ids.to_physical().to_numpy().astype(np.int64)
    x, y = tracks["x"].to_numpy(), tracks["y"].to_numpy()
    # Polars gives some columns writable and some not, and each mixture would be compiled anew.
    time.flags.writeable = x.flags.writeable = y.flags.writeable = False
    names = runs["run"]
    if names.is_duplicated().any():
        names = runs.select(pl.concat_str(RUN_KEYS, separator=" / ", ignore_nulls=True)).to_series()

    z = tracks["z"].to_numpy() if study.meets(["tracks.z"]) else None

    def samples(rows: Ints, wanted: Bools, name: str, z: Floats | None = None) -> Samples:
        own = trajectory.in_order(rows[wanted[rows]], who, time, x, y)
        own = _without_repeats(own if z is None else _with_heights(own, z, name, log), name, log)
        return _checked(own, name, log) if check else own

    for run, rows in _rows_by_run(study.run_rows("tracks")):
        name = names[run]
        group = samples(rows, roles.member_rows, name, z)
        drivers = None if roles.driver_rows is None else samples(rows, roles.driver_rows, name)
        if followed := _follow_run(group, drivers, name, log):
            course, tracked = followed
            outline, area = np.empty((len(course.time), points, 2)), np.empty(len(course.time))
            level = np.ascontiguousarray(tracked.members.place[:, :2])
            trace_outlines(level, course.bounds, course.centre, course.facing, outline, area)
            yield run, (course, tracked, outline, area)


def _rows_by_run(run: Ints) -> Iterator[tuple[int, Ints]]:
    order = np.argsort(run, kind="stable")
    for number, (start, end) in enumerate(pairwise([0, *np.bincount(run).cumsum()])):
        if end > start:
            yield number, order[start:end]


def _with_heights(samples: Samples, z: Floats, run: str, log: _Log) -> Samples:
    heights = z[samples.row]
    located = heights[samples.located()]
    if np.isnan(located).sum() > _MOST_WITHOUT_HEIGHT * len(located):
        log.flattened.append(run)
        return samples
    if not len(located) or np.nanmin(located) == np.nanmax(located):
        return samples
    return replace(samples, place=np.column_stack([samples.place, heights]))


def _checked(samples: Samples, run: str, log: _Log) -> Samples:
    log.positions += len(samples.located())
    in_metres = (log.length_unit, log.unit) == ("m", "s")
    samples, found = without_jumps(samples, in_metres=in_metres)
    if found is not None:
        log.outliers.append(found)
        log.leave_out(run, "wild_fix", found.filter(reason="wild_fix")["time"].to_numpy())
    return samples


def _height_share(members: Placed) -> float:
    """The share of the members' variance about their centre that lies along z."""
    counts = np.diff(members.bounds)
    starts, counts = members.bounds[:-1][counts > 0], counts[counts > 0]
    centres = np.add.reduceat(members.place, starts) / counts[:, None]
    spread = ((members.place - np.repeat(centres, counts, axis=0)) ** 2).sum(axis=0)
    return float(spread[2] / (spread.sum() or 1))


def _without_repeats(samples: Samples, run: str, log: _Log) -> Samples:
    merged, times, clashes = trajectory.merge_repeats(samples)
    if clashes > max(1, _MOST_CLASHES * len(merged.time)):
        raise InputError(
            f"In run {quoted(run)} of the tracks, one id is in two places at once "
            f"{counted(clashes, 'time')}. Give each recording its own value in a run column and "
            "each individual its own id, and write the times in full."
        )
    log.leave_out(run, "repeated", times)
    return merged


def _follow_run(
    group: Samples, drivers: Samples | None, run: str, log: _Log
) -> tuple[Trajectory, Tracked] | None:
    if not len(group.time):
        log.runs["no_members"].append(run)
        return None
    seconds = log.unit == "s"
    step, limit = group.step(), trajectory.BRIDGED_SECONDS * seconds
    clock = trajectory.common_clock(group, step)
    members = trajectory.place_on(clock, group, step, limit)
    driver = None if drivers is None else trajectory.place_on(clock, drivers, drivers.step(), limit)
    faults = unusable(members, driver)
    usable = ~np.any(list(faults.values()), axis=0)
    if not usable.any():
        log.runs[f"{max(faults, key=lambda why: faults[why].sum())}_throughout"].append(run)
        return None
    course = follow(clock, members, driver, usable, VELOCITY_SECONDS * seconds)
    if not len(course.time):
        log.runs["too_short"].append(run)
        return None
    for code, ticks in faults.items():
        log.leave_out(run, code, clock[ticks])
    if members.place.shape[1] == 3:
        log.height_shares.append(_height_share(members))
    log.places += len(members.who)
    log.openings += int(usable.sum()) - len(course.time)
    log.bridged += members.bridged
    log.several_drivers |= driver is not None and bool(np.diff(driver.bounds).max() > 1)
    return course, Tracked(clock, np.searchsorted(clock, course.time), members, driver)


def _joined(parts: list[Floats]) -> Floats:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)
