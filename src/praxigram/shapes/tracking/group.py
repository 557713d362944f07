"""`group_frames`: a study's tracks as the frames of one group."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import polars as pl

from praxigram.errors import InputError
from praxigram.numerics.arrays import Bools, Floats, Ints
from praxigram.shapes.frames import Frames
from praxigram.shapes.tracking import sampling
from praxigram.shapes.tracking.course import VELOCITY_SECONDS, Course, follow, unusable
from praxigram.shapes.tracking.outline import trace_outlines
from praxigram.shapes.tracking.roles import Cast, cast_roles
from praxigram.shapes.tracking.sampling import Placed, Samples
from praxigram.study import RUN_KEYS, Omission, Study
from praxigram.wording import counted, percent, quoted

# Past this share, rows that put one individual in two places are recordings mixed together.
_MOST_CLASHES = 0.25
_REPEATED = "it repeats an individual and time, and was merged with the first such row"


def group_frames(
    study: Study,
    *,
    driver: str | None = None,
    members: str | None = None,
    fps: float | None = None,
    points: int = 20,
) -> Frames:
    """Find the outline and motion of a group in each frame of a study's tracks.

    An individual's gaps of up to five samples or 0.5 s are bridged by a straight line. Frames
    with too few members, or without the driver, are left out and recorded.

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
    """
    if fps is not None and not 0 < fps < math.inf:
        raise InputError(f"The frame rate (fps) cannot be {quoted(fps)}. Give a number above 0.")
    if points < 3:
        raise InputError(f"An outline cannot have {counted(points, 'point')}. Give 3 or more.")
    tracks = study.table("tracks")
    if tracks.is_empty():
        raise InputError("The tracks table has no rows. Give one for each individual and time.")
    cast = cast_roles(tracks, driver=driver, members=members)
    time, unit, notes = _times(tracks, fps)
    log = _Log(unit)
    traced = dict(_trace_runs(study, cast, time, points, log))
    if not traced:
        causes = "; ".join(log.runs)
        raise InputError(
            f"No run of the tracks can be used: {causes}. A shape needs two or more individuals, "
            "followed together over several frames."
        )
    courses, outlines, areas = zip(*traced.values(), strict=True)
    firsts = np.cumsum([0, *(course.stretch[-1] + 1 for course in courses)])
    runs = study.runs[list(traced)]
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
        members=cast.members,
        driver_role=cast.driver,
        omissions=log.omissions(),
        notes=(*cast.notes, *notes),
        remarks=tuple(log.remarks()),
    )


@dataclass
class _Log:
    """What was bridged and left out, gathered run by run."""

    unit: str
    rows: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    runs: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    places: int = 0
    bridged: int = 0
    openings: int = 0
    several_drivers: bool = False

    def leave_out(self, run: str, reason: str, times: Floats) -> None:
        when = "frame {:.12g}" if self.unit == "frame" else "{:.12g} s"
        self.rows[reason] += [f"run {run} at {when.format(time)}" for time in times.tolist()]

    def omissions(self) -> tuple[Omission, ...]:
        return (
            *(Omission("run", why, tuple(runs)) for why, runs in self.runs.items()),
            *(Omission("row", why, tuple(rows)) for why, rows in self.rows.items() if rows),
        )

    def remarks(self) -> Iterator[str]:
        if self.bridged:
            yield (
                f"Short gaps were bridged by straight lines, which gave "
                f"{percent(self.bridged / self.places)} of the members' positions."
            )
        if self.openings:
            yield (
                "A velocity needs an earlier frame, so the first of each run and those just after "
                f"a gap serve only for that: {counted(self.openings, 'frame')} in all."
            )
        if self.several_drivers:
            yield "Where several drivers are in view, the one nearest the group counts."


def _times(tracks: pl.DataFrame, fps: float | None) -> tuple[Floats, str, list[str]]:
    """Each row's time, its unit, and what to say of it."""
    if "time" in tracks.columns and not tracks["time"].has_nulls():
        unused = ["The tracks give times in seconds, so the frame rate was not needed."]
        return tracks["time"].to_numpy(), "s", unused if fps else []
    if fps is not None:
        time = tracks.select(pl.coalesce(pl.col("^time$"), pl.col("frame") / fps))
        return time.to_series().to_numpy(), "s", []
    if tracks["frame"].has_nulls():
        raise InputError(
            "Some rows of the tracks give only a time and others only a frame. "
            "Give the frame rate as the fps option (--fps)."
        )
    note = "Speeds are per frame. For speeds per second, give the fps option (--fps)."
    return tracks["frame"].to_numpy(), "frame", [note]


def _trace_runs(
    study: Study, cast: Cast, time: Floats, points: int, log: _Log
) -> Iterator[tuple[int, tuple[Course, Floats, Floats]]]:
    """Each usable run's row of the study's runs, with its course, outlines and areas."""
    tracks, runs = study.table("tracks"), study.runs
    ids = tracks["id"].cast(pl.Enum(tracks["id"].unique().sort()))
    who = ids.to_physical().to_numpy().astype(np.int64)
    x, y = tracks["x"].to_numpy(), tracks["y"].to_numpy()
    # Polars gives some columns writable and some not, and each mixture would be compiled anew.
    time.flags.writeable = x.flags.writeable = y.flags.writeable = False
    names = runs["run"]
    if names.is_duplicated().any():
        names = runs.select(pl.concat_str(RUN_KEYS, separator=" / ", ignore_nulls=True)).to_series()

    def samples(rows: Ints, wanted: Bools, name: str) -> Samples:
        return _without_repeats(sampling.in_order(rows[wanted[rows]], who, time, x, y), name, log)

    for run, rows in _rows_by_run(study.run_rows("tracks")):
        name = names[run]
        group = samples(rows, cast.member_rows, name)
        drivers = None if cast.driver_rows is None else samples(rows, cast.driver_rows, name)
        if followed := _follow_run(group, drivers, name, log):
            course, placed = followed
            outline, area = np.empty((len(course.time), points, 2)), np.empty(len(course.time))
            trace_outlines(placed.place, course.bounds, course.centre, course.facing, outline, area)
            yield run, (course, outline, area)


def _rows_by_run(run: Ints) -> Iterator[tuple[int, Ints]]:
    order = np.argsort(run, kind="stable")
    for number, (start, end) in enumerate(pairwise([0, *np.bincount(run).cumsum()])):
        if end > start:
            yield number, order[start:end]


def _without_repeats(samples: Samples, run: str, log: _Log) -> Samples:
    merged, times, clashes = sampling.merge_repeats(samples)
    if clashes > max(1, _MOST_CLASHES * len(merged.time)):
        raise InputError(
            f"In run {quoted(run)} of the tracks, one id is in two places at once "
            f"{counted(clashes, 'time')}. Give each recording its own value in a run column and "
            "each individual its own id, and write the times in full."
        )
    log.leave_out(run, _REPEATED, times)
    return merged


def _follow_run(
    group: Samples, drivers: Samples | None, run: str, log: _Log
) -> tuple[Course, Placed] | None:
    if not len(group.time):
        log.runs["it has no members"].append(run)
        return None
    seconds = log.unit == "s"
    step, limit = group.step(), sampling.BRIDGED_SECONDS * seconds
    clock = sampling.common_clock(group, step)
    members = sampling.place_on(clock, group, step, limit)
    driver = None if drivers is None else sampling.place_on(clock, drivers, drivers.step(), limit)
    faults = unusable(members, driver)
    usable = ~np.any(list(faults.values()), axis=0)
    if not usable.any():
        log.runs[f"{max(faults, key=lambda why: faults[why].sum())} throughout"].append(run)
        return None
    course = follow(clock, members, driver, usable, VELOCITY_SECONDS * seconds)
    if not len(course.time):
        log.runs["it is too brief to give a velocity"].append(run)
        return None
    for reason, ticks in faults.items():
        log.leave_out(run, reason, clock[ticks])
    log.places += len(members.who)
    log.openings += int(usable.sum()) - len(course.time)
    log.bridged += members.bridged
    log.several_drivers |= driver is not None and bool(np.diff(driver.bounds).max() > 1)
    return course, members


def _joined(parts: list[Floats]) -> Floats:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)
