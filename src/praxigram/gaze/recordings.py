"""Each run's gaze as clean samples: on one clock, in degrees, and free of the head's turning."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from praxigram.errors import InputError
from praxigram.gaze.detection import MAX_FILLED_GAP, stretches
from praxigram.numerics.sampling import ALL_TIME, Clock, Loss, distinct_rows, usual_step
from praxigram.stats.arrays import Bools, Floats, Ints, sorted_quantiles
from praxigram.study import Study
from praxigram.study.schema import ANGULAR_SCALE
from praxigram.wording import did_you_mean, quoted

ELSEWHERE = -1
"""The area of gaze that is in none."""

MARGIN = 0.15
"""Seconds beside a gap, in which a saccade or a visit cannot be seen whole."""

ASSUMED_SPREAD = 25.0
"""With no scale given, the degrees that the middle 90% of a study's gaze spans, corner to corner.

That is usual for a desktop screen, and for the eye within the head.
"""

_ASSUMED_DOUBT = 1.5
_FEWEST_SAMPLES = 3
_FIXED_SPACES = ("surface", "screen")
_POOLED = 500  # Samples of each run that decide the extent of its frame.
# The reflex that steadies the eye is looked for over lags shorter than a fixation, in which the
# head turns by so many degrees. Half of them must agree on its gain to within a third.
_LAG, _TURN, _FEWEST_LAGS, _AGREEMENT = 0.05, 0.25, 10, 1 / 3


@dataclass(frozen=True)
class Timeline:
    """The times at which something was seen, strictly rising."""

    time: Floats

    @cached_property
    def step(self) -> float:
        """The usual seconds between samples."""
        return usual_step(self.time)

    @cached_property
    def bounds(self) -> Ints:
        """The first sample of each stretch without a gap, and then the number of samples."""
        return stretches(self.time, self.step)

    @cached_property
    def held(self) -> Floats:
        """The seconds that each sample stands for: until the next, unless a gap follows."""
        held = np.append(np.diff(self.time), 0)
        held[self.bounds[1:] - 1] = self.step
        return held

    @cached_property
    def _clear(self) -> tuple[Floats, Floats]:
        return self.time[self.bounds[:-1]] + MARGIN, self.time[self.bounds[1:] - 1] - MARGIN

    @property
    def exposure(self) -> float:
        """The seconds that lie clear of any gap."""
        return float(np.maximum(self._clear[1] - self._clear[0], 0).sum())

    def is_clear(self, times: Floats) -> Bools:
        """Whether each of these moments is part of the `exposure`."""
        at = self.stretch_of(times)
        return (times >= self._clear[0][at]) & (times < self._clear[1][at])

    def stretch_of(self, times: Floats) -> Ints:
        """The stretch that each moment lies in, or else follows."""
        opens = self.time[self.bounds[1:-1]] - max(self.step, MAX_FILLED_GAP / 2)
        return np.searchsorted(opens, times, "right")

    def means(self, values: Floats, start: Floats, end: Floats) -> Floats:
        """The mean of each row of `values` in each span, or NaN where it holds no sample."""
        first, stop = np.searchsorted(self.time, (start, end))
        sums = np.cumsum(values, axis=1)
        before = np.where(first > 0, sums[:, first - 1], 0)
        return np.asarray(
            (sums[:, stop - 1] - before) / np.where(stop > first, stop - first, np.nan)
        )


@dataclass(frozen=True)
class Gaze(Timeline):
    """The samples that have a position.

    Attributes
    ----------
    points, degrees
        Shape (2, samples): as recorded, and as directions in which the eye is still in a fixation.
    surface, off_surface
        The place in `Recordings.surfaces` of the one that each sample is measured on, or -1, and
        whether the sample lies beyond its edge.
    scale, scale_from
        Degrees to a unit of x and of y, and whether that is "given", from the "head" or "assumed".
    head
        "removed" if the head's turning was, "unknown" if it is still in the gaze, or else None.
    """

    points: Floats
    degrees: Floats
    surface: Ints
    off_surface: Bools
    scale: Floats
    scale_from: str
    head: str | None

    @property
    def doubt(self) -> float:
        """How many times larger than they seem its angles may well be."""
        return _ASSUMED_DOUBT if self.scale_from == "assumed" else 1.0


@dataclass(frozen=True)
class Recording:
    """One run's gaze.

    Attributes
    ----------
    row
        Its place in the study's runs.
    clock, loss
        The times of its rows, seen or not, and how much of them the gaze misses.
    seen, area
        The samples that have a position or an area, and their places in `Recordings.areas`.
    frame
        The same for runs whose gaze is in the same coordinates.
    """

    row: int
    clock: Clock
    loss: Loss
    seen: Timeline
    area: Ints
    gaze: Gaze | None
    pupil: Floats
    frame: tuple[str, bool]


def has_gaze(study: Study) -> bool:
    """Whether any sample says where the eye looked."""
    return study.meets(["signals.gaze_x", "signals.gaze_y"]) or study.meets(["signals.aoi"])


def has_areas(study: Study) -> bool:
    """Whether the study names or draws areas of interest."""
    return bool(study.areas) or study.meets(["signals.aoi"])


class Recordings:
    """A study's gaze, run by run.

    Attributes
    ----------
    areas, surfaces
        Their names.
    spaces
        What each run of the study says that its gaze refers to, or "".
    unusable, restarted
        By code, the rows of the runs that give no recording; and those of the runs that give only
        a part, since their clock restarts. With `whole_runs`, those are unusable too.
    zeros
        How many positions were exactly (0, 0), which trackers write for one that they lost.
    """

    def __init__(self, study: Study, *, whole_runs: bool = False) -> None:
        self._signals, runs, rows = study.table("signals"), study.runs, study.run_rows("signals")
        self._time = self._signals["time"].to_numpy()
        x, y = self._numbers("gaze_x"), self._numbers("gaze_y")
        zeros = (x == 0) & (y == 0)
        self.zeros, self._placed = int(zeros.sum()), ~np.isnan(x + y) & ~zeros
        self._x, self._y, self._pupil = x, y, self._numbers("pupil")
        self.surfaces, self._surface = self._coded("surface")
        self._main_surface = np.bincount(self._surface[self._surface >= 0], minlength=1).argmax()
        self.areas, self._area = self._areas(study)
        self._seen = self._placed | (self._area != ELSEWHERE)
        if not self._placed.any():  # Hand-coded areas: an empty cell is a look elsewhere.
            self._seen = np.isin(rows, rows[self._seen])
        self._heads = [
            [self._numbers(name) for name in names]
            for names in (("head_yaw", "head_pitch"), ("head_vx", "head_vy"))
        ]
        self._scales = _given_scales(study)
        spaces = runs.get_column("gaze_space", default=pl.Series([""] * runs.height))
        self.spaces = spaces.cast(pl.String).str.strip_chars().str.to_lowercase().fill_null("")
        self.unusable: dict[str, list[int]] = {"no_gaze": [], "clock_restarts": []}
        self.restarted: list[int] = []
        self._sections = study.section_codes()
        self._rows = dict(self._usable_rows(study, whole_runs))
        self._frames, self._assumed = self._find_frames()

    def __iter__(self) -> Iterator[Recording]:
        for run, rows in self._rows.items():
            seen, pupil = rows[self._seen[rows]], self._pupil[rows]
            clock = Clock(self._time[rows], self._sections[rows])
            yield Recording(
                run,
                clock,
                clock.loss(self._seen[rows]),
                Timeline(self._time[seen]),
                self._area[seen],
                self._gaze(run, rows),
                pupil[(pupil > 0) & self._seen[rows]],
                self._frames.get(run, ("", False)),
            )

    def _numbers(self, name: str) -> Floats:
        if name not in self._signals.columns:
            return np.broadcast_to(np.nan, self._signals.height)
        return self._signals[name].to_numpy()

    def _coded(self, name: str) -> tuple[list[str], Ints]:
        if name not in self._signals.columns:
            return [], np.full(self._signals.height, ELSEWHERE)
        names = self._signals[name].drop_nulls().unique().sort().to_list()
        codes = self._signals[name].cast(pl.Enum(names)).to_physical().cast(pl.Int64)
        return names, codes.fill_null(ELSEWHERE).to_numpy(writable=True)

    def _areas(self, study: Study) -> tuple[list[str], Ints]:
        """A shape wins over the `aoi` column, and an earlier shape over a later one."""
        if not has_areas(study) and len(self.surfaces) > 1:
            return self.surfaces, self._surface
        names, codes = self._coded("aoi")
        names += [name for name in study.areas if name not in names]
        tasks = study.runs["task"].drop_nulls().unique().to_list()
        for name, shapes in reversed(list(study.areas.items())):
            for shape in shapes:
                inside = shape.contains(self._x, self._y) & self._placed
                if shape.task:
                    for task in shape.task:
                        _require(name, "task", task, tasks)
                    inside &= self._signals["task"].is_in(shape.task).fill_null(False).to_numpy()
                if shape.surface is not None:
                    _require(name, "surface", shape.surface, self.surfaces)
                    inside &= self._surface == self.surfaces.index(shape.surface)
                codes[inside] = names.index(name)
        return names, codes

    def _usable_rows(self, study: Study, whole_runs: bool) -> Iterator[tuple[int, Ints]]:
        """Each run's rows on one clock, in order of time."""
        run_rows = study.run_rows("signals")
        edges = np.bincount(run_rows, minlength=study.runs.height).cumsum()[:-1]
        spans = _step_spans(study)
        for run, every in enumerate(np.split(np.argsort(run_rows, kind="stable"), edges)):
            span = spans.get(run, ALL_TIME)
            kept, restarts = distinct_rows(self._time[every], self._seen[every], span)
            usable = self._seen[every[kept]].sum() >= _FEWEST_SAMPLES
            if restarts and (whole_runs or not usable):
                self.unusable["clock_restarts"].append(run)
            elif not usable:
                self.unusable["no_gaze"].append(run)
            else:
                self.restarted += [run] * restarts
                yield run, every[kept]

    def _find_frames(self) -> tuple[dict[int, tuple[str, bool]], dict[tuple[str, bool], float]]:
        """Runs share a frame if they share a space, and all or none are in shares of a picture."""
        frames, pooled = {}, dict[tuple[str, bool], list[Floats]]()
        for run, rows in self._rows.items():
            if len(placed := rows[self._placed[rows]]):
                if (on := self._surface[placed] != ELSEWHERE).any():
                    placed = placed[on]
                some = placed[np.linspace(0, len(placed) - 1, _POOLED).astype(np.int64)]
                points = np.array([self._x[some], self._y[some]])
                frames[run] = self.spaces[run], bool((np.abs(points) < 2).mean() > 0.75)
                pooled.setdefault(frames[run], []).append(points)
        assumed = {}
        for frame, parts in pooled.items():
            low, high = sorted_quantiles(np.hstack(parts), (0.05, 0.95))
            assumed[frame] = ASSUMED_SPREAD / (float(np.hypot(*(high - low))) or 1.0)
        return frames, assumed

    def _gaze(self, run: int, rows: Ints) -> Gaze | None:
        placed = rows[self._placed[rows]]
        if len(placed) < _FEWEST_SAMPLES:
            return None
        time, space, given = self._time[placed], self.spaces[run], self._scales[run]
        points = np.array([self._x[placed], self._y[placed]])
        scale, source = given, "given"
        if np.isnan(given).any():
            scale, source = np.full(2, self._assumed[self._frames[run]]), "assumed"
        head = None if space in _FIXED_SPACES else self._head_angles(rows, time)
        gain = None if head is None else _reflex_gain(Timeline(time), points, head)
        if gain is not None and source == "assumed":
            scale, source = 1 / np.abs(gain), "head"
        degrees = points * scale[:, None]
        state = "unknown" if space == "scene" else None
        if head is not None and (gain is not None or state):
            degrees -= head * (-1 if gain is None else np.sign(gain)[:, None])
            state = "removed"
        surface = self._surface[placed]
        off = (surface == ELSEWHERE) & (surface.max() != ELSEWHERE)
        if off.any():  # Such a sample is measured on the main surface.
            surface[off] = self._main_surface
        # Where surfaces lie is not known. Set apart, a change of surface is at least a saccade.
        degrees[0] += 2 * ASSUMED_SPREAD * (surface - surface[0])
        return Gaze(time, points, degrees, surface, off, scale, source, state)

    def _head_angles(self, rows: Ints, times: Floats) -> Floats | None:
        """Yaw and pitch at these times, from the head's pose or else from its speed."""
        for is_speed, (across, up) in enumerate(self._heads):
            known = rows[~np.isnan(across[rows])]
            if len(known) < _FEWEST_SAMPLES:
                continue
            time, values = self._time[known], np.array([across[known], np.nan_to_num(up[known])])
            if Timeline(time).held.sum() < (times[-1] - times[0]) / 2:
                continue
            if is_speed:
                turns = (values[:, 1:] + values[:, :-1]) / 2 * np.diff(time)
                values = np.pad(turns.cumsum(axis=1), ((0, 0), (1, 0)))
            else:
                values = np.unwrap(values, period=360)
            return np.array([np.interp(times, time, axis) for axis in values])
        return None


def _step_spans(study: Study) -> dict[int, Floats]:
    """The first and the last time of each run's steps."""
    if not (names := [name for name in ("start", "end") if study.meets([f"steps.{name}"])]):
        return {}
    steps = study.table("steps").select(*names, row=study.run_rows("steps"))
    spans = steps.group_by("row").agg(
        first=pl.min_horizontal(names).min(), last=pl.max_horizontal(names).max()
    )
    return {row: np.array(span) for row, *span in spans.drop_nulls().iter_rows()}


def _given_scales(study: Study) -> Floats:
    """Shape (runs, 2): the degrees to a unit of x and of y, from their geometric mean and ratio."""
    blank = pl.Series([None] * study.runs.height, dtype=pl.Float64)
    mean, aspect = (study.runs.get_column(name, default=blank) for name in ANGULAR_SCALE)
    for given in (mean, aspect):
        if len(wrong := (given <= 0).arg_true()):
            raise InputError(
                f"Run {quoted(study.runs['run'][wrong[0]])} has a {given.name} of "
                f"{given[wrong[0]]:g}. Give a number above 0, or leave the cell empty."
            )
    stretch = aspect.fill_null(1).to_numpy()[:, None] ** [0.5, -0.5]
    return np.asarray(mean.to_numpy()[:, None] * stretch)


def _require(area: str, noun: str, name: str, known: list[str]) -> None:
    if name not in known:
        advice = did_you_mean(name, known) if known else f"The input names no {noun}."
        raise InputError(
            f"The area {quoted(area)} is for the {noun} {quoted(name)}, which no run has. {advice}"
        )


def _reflex_gain(seen: Timeline, points: Floats, head: Floats) -> Floats | None:
    """How far gaze moves for a degree of yaw and of pitch, if it counters the head's turning.

    In a fixation the eye turns back as far as the head turns, so this is the picture's scale.
    """
    lag = max(round(_LAG / seen.step), 1)
    unbroken = np.diff(seen.time[::lag]) < 2 * lag * seen.step
    gains = np.full(2, np.nan)
    for axis, (moved, turned) in enumerate(
        zip(np.diff(points[:, ::lag]), np.diff(head[:, ::lag]), strict=True)
    ):
        turning = unbroken & (np.abs(turned) > _TURN)
        if turning.sum() >= _FEWEST_LAGS:
            ratios = moved[turning] / turned[turning]
            agreeing = np.abs(ratios - np.median(ratios)) < _AGREEMENT * abs(np.median(ratios))
            gains[axis] = np.median(ratios[agreeing]) if agreeing.mean() >= 0.5 else np.nan
    found = gains[~np.isnan(gains)]
    # Gaze that moves with the head follows something. But y may be measured upwards.
    if not len(found) or found[0] > 0:
        return None
    return np.where(np.isnan(gains), found[0], gains)
