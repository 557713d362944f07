"""A run's samples as clean tracks, and which of them share the steps' clock and coordinates."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from praxigram.numerics.sampling import Clock, distinct_rows, on_one_clock
from praxigram.skill.features.loops import LAG, TOLERANCE, nearest
from praxigram.stats.arrays import Bools, Floats, Ints, lengths, sorted_quantiles
from praxigram.study import Finding, Priority, Study
from praxigram.study.schema import HANDS

_COLUMNS = {
    "gaze": ("gaze_x", "gaze_y"),
    **{hand: (f"{hand}_x", f"{hand}_y", f"{hand}_z") for hand in HANDS},
    "head": ("head_vx", "head_vy"),
}
# Samples have a gap between them if they are over so many usual steps apart, and so many seconds.
_GAP_STEPS, _GAP_SECONDS = 2.5, 0.03
# Gaze this many times as far out as the middle 90% of it is wide has met its plane at a glancing
# angle. A glance from a steady stare, whose noise is about a degree wide, stays within that.
_FAR_OUT = 40

SORTED = "sorted"
REPEATS = "repeats"
RESTARTED = "clock_restarts"
ZEROS = "zeros"

SURFACE = "surface"
UNKNOWN = "unknown"
OTHER_CLOCK = "other_clock"
GAZE_ELSEWHERE = "gaze_elsewhere"
HAND_ELSEWHERE = "hand_elsewhere"

# Seconds by which a timestamp must precede the others to be taken for a fault.
_STRAY = 5


@dataclass(frozen=True)
class Track:
    """Valid samples in strictly rising time. `points` has the shape (axes, samples).

    `resumed` has the times at which the recording went on after a pause.
    """

    time: Floats
    points: Floats
    resumed: Floats = field(default_factory=lambda: np.empty(0))

    def near(self, times: Floats, tolerance: float) -> Ints:
        """The sample nearest each of some rising times, or -1 where none is so near."""
        found = np.empty(len(times), np.int64)
        nearest(self.time, times, tolerance, found)
        return found

    @cached_property
    def partner(self) -> Ints:
        """For each sample, the one a lag later, or -1."""
        return self.near(self.time + LAG, min(TOLERANCE, max(0.75 * self.step, 0.01)))

    @cached_property
    def step(self) -> float:
        """The usual seconds between samples."""
        return float(np.median(np.diff(self.time))) if len(self.time) > 1 else 0.0

    @cached_property
    def longest_step(self) -> float:
        """The most seconds between samples that are no gap."""
        return max(_GAP_STEPS * self.step, _GAP_SECONDS)

    @cached_property
    def memory(self) -> float:
        """The seconds in which the track's autocorrelation falls by a factor of e."""
        paired = np.flatnonzero(self.partner >= 0)
        total = self.points.var(axis=1).sum()
        if not len(paired) or not total:
            return LAG
        moves = self.points[:, self.partner[paired]] - self.points[:, paired]
        alike = 1 - (moves**2).sum(axis=0).mean() / (2 * total)
        return float(-LAG / np.log(np.clip(alike, 0.01, 0.99)))

    def seen(self, spans: Floats) -> Floats:
        """The seconds of each span, of shape (2, n), that lie in no gap."""
        steps = np.diff(self.time, prepend=self.time[0])
        first, last = np.interp(spans, self.time, np.cumsum(steps * (steps <= self.longest_step)))
        return np.asarray(last - first)

    def windows(self, spans: Floats) -> Ints:
        """The range of samples in each span, both of shape (2, n). Empty if an end is unknown."""
        found = np.searchsorted(self.time, spans)
        found[:, np.isnan(spans).any(axis=0)] = 0
        return found


@dataclass(frozen=True)
class Samples:
    """One run's rows as recorded, valid or not: their times, and each channel's axes.

    Attributes
    ----------
    on_surface
        Whether the gaze is said to be measured on a surface.
    other_surface
        Which rows are measured on another surface than most of the run's.
    section
        As in `Clock`.
    """

    time: Floats
    channels: dict[str, list[Floats]]
    on_surface: bool
    other_surface: Bools
    section: Ints

    def axes(self, channel: str) -> list[Floats]:
        """x and y, and z if the run has it."""
        axes = self.channels[channel]
        return axes[:2] if np.isnan(axes[-1]).all() else axes

    def valid(self, channel: str) -> Bools:
        """A head at rest is real, but trackers write zeros for a position that they lost."""
        axes = np.array(self.axes(channel))
        return np.asarray(~np.isnan(axes).any(axis=0) & (axes.any(axis=0) | (channel == "head")))

    @cached_property
    def off_surface(self) -> Bools:
        """The valid samples of gaze that miss the surface, so that their place means nothing."""
        valid, points = self.valid("gaze"), np.array(self.channels["gaze"])
        away = valid & self.other_surface
        if (own := points.compress(valid & ~away, axis=1)).size:
            low, middle, high = sorted_quantiles(own, (0.05, 0.5, 0.95))[..., None]
            # A surface's own coordinates run from 0 to 1.
            if self.on_surface and (np.abs(middle - 0.5) <= 0.5).all():
                away |= valid & (np.abs(points - 0.5) > 0.5).any(axis=0)
            elif width := float(np.hypot(*(high - low))[0]):
                away |= valid & (lengths((points - middle).T) > _FAR_OUT * width)
        return away

    def clock(self, span: Floats) -> tuple[Clock, Bools]:
        """The rows that lie in `span` and are on its clock, and which of them have gaze."""
        seen = self.valid("gaze") if "gaze" in self.channels else np.zeros(len(self.time), np.bool_)
        rows, _ = distinct_rows(self.time, seen | ~seen.any(), span)
        rows = rows[(self.time[rows] >= span[0]) & (self.time[rows] <= span[1])]
        return Clock(self.time[rows], self.section[rows]), seen[rows]

    def tracks(self, span: Floats) -> tuple[dict[str, Track], set[str]]:
        """The channels that the run has, and what had to be mended. `span` is that of its steps."""
        tracks = {}
        mended: set[str] = set()
        resumed = np.empty(0)
        if (self.section != self.section[:1]).any():
            clock, _ = self.clock(span)
            resumed = clock.time[clock.resumed]
        for channel in self.channels:
            axes, valid = self.axes(channel), self.valid(channel)
            if valid.sum() < np.count_nonzero(~np.isnan(sum(axes))):
                mended.add(ZEROS)
            if channel == "gaze":
                valid &= ~self.off_surface
            if valid.any():
                track = Track(self.time[valid], np.array([axis[valid] for axis in axes]), resumed)
                tracks[channel] = _rising(track, span, mended)
        return {name: track for name, track in tracks.items() if len(track.time)}, mended


class Recordings:
    """A study's signals, run by run."""

    def __init__(self, study: Study) -> None:
        signals, rows = study.table("signals"), study.run_rows("signals")
        self._order = np.argsort(rows, kind="stable") if (rows[1:] < rows[:-1]).any() else None
        self._edges = np.append(0, np.bincount(rows, minlength=study.runs.height).cumsum())
        self._time, self._sections = signals["time"].to_numpy(), study.section_codes()
        self._channels = {
            channel: [signals[name].to_numpy() for name in names if name in signals.columns]
            for channel, names in _COLUMNS.items()
            if all(name in signals.columns for name in names[:2])
        }
        self._spaces, self._other = gaze_spaces(study), np.zeros(signals.height, dtype=bool)
        if study.meets(["signals.surface"]):
            surfaces = signals.select("surface").with_columns(row=rows)
            name = pl.col("surface")
            other = name != name.drop_nulls().mode().min().over("row")
            self._other = surfaces.select(other.fill_null(False)).to_series().to_numpy()

    def samples(self, run: int) -> Samples:
        """Those of the run in this row of the study's runs."""
        rows: slice | Ints = slice(self._edges[run], self._edges[run + 1])
        rows = rows if self._order is None else self._order[rows]
        channels = {name: [axis[rows] for axis in axes] for name, axes in self._channels.items()}
        return Samples(
            self._time[rows],
            channels,
            self._spaces[run] == SURFACE,
            self._other[rows],
            self._sections[rows],
        )


def repairs(faults: Sequence[set[str]]) -> Iterator[Finding]:
    """What was mended in how many runs, given the faults of each."""
    for fault in (SORTED, REPEATS, ZEROS):
        if runs := sum(fault in own for own in faults):
            yield Finding("skill.repaired", {"fault": fault, "runs": runs}, priority=Priority.HINT)


def _rising(track: Track, span: Floats, mended: set[str]) -> Track:
    """Keep one clock, sort by it, and average the samples that share a time."""
    time = track.time
    if (time[1:] > time[:-1]).all():
        return track
    kept = on_one_clock(time, span)
    if len(kept) < len(time):
        mended.add(RESTARTED)
    if (np.diff(time[kept]) < 0).any():
        mended.add(SORTED)
    distinct, group, counts = np.unique(time[kept], return_inverse=True, return_counts=True)
    if len(distinct) < len(kept):
        mended.add(REPEATS)
    return Track(
        distinct,
        np.array([np.bincount(group, p[kept]) / counts for p in track.points]),
        track.resumed,
    )


@dataclass(frozen=True)
class Aligned:
    """A run's usable signals.

    Attributes
    ----------
    first_sample
        In seconds, or NaN if there are no usable signals.
    gaze_space
        The coordinates of the gaze; `SURFACE` only if they are those of the hotspots.
    faults
        What was mended or refused.
    """

    tracks: dict[str, Track]
    first_sample: float
    gaze_space: str
    faults: set[str]


@dataclass(frozen=True)
class Recorded:
    """A run's samples, with all that is needed to check them against its steps.

    Attributes
    ----------
    span
        The first and the last time of its steps.
    area
        The lowest and the highest x and y of the study's hotspots.
    """

    samples: Samples
    gaze_space: str
    span: Floats
    area: Floats

    def aligned(self) -> Aligned:
        """The signals that pass the checks."""
        time, span, space = self.samples.time, self.span, self.gaze_space
        if not len(time) or np.isnan(span[0]):
            return Aligned({}, np.nan, space, set())
        if _on_another_clock(time, span):
            return Aligned({}, np.nan, space, {OTHER_CLOCK})
        tracks, faults = self.samples.tracks(span)
        if space == SURFACE and "gaze" in tracks and _elsewhere(tracks["gaze"], self.area):
            space = UNKNOWN
            faults.add(GAZE_ELSEWHERE)
        if "hand" in tracks and _elsewhere(tracks["hand"], self.area):
            faults.add(HAND_ELSEWHERE)
        if RESTARTED in faults:
            time = np.concatenate([span[:1], *(track.time for track in tracks.values())])
        return Aligned(tracks, _first_sample(time), space, faults)

    def mismatch(self) -> dict[str, object]:
        """For signals on another clock, the two ranges of time, and which is in milliseconds."""
        time, (first, last) = self.samples.time, self.span
        suspect = None
        if _in_milliseconds(self.span, time):
            suspect = "steps"
        elif time.min() <= 1000 * last and time.max() >= max(1000 * first, 50 * last):
            suspect = "signals"
        return {"steps": self.span, "signals": (time.min(), time.max()), "milliseconds": suspect}


def recorded_runs(study: Study, units: pl.DataFrame, study_rows: pl.Series) -> Iterator[Recorded]:
    """The runs that the units belong to, in order. They lie in `study_rows` of the study's runs."""
    recordings, spaces = Recordings(study), gaze_spaces(study)
    spans = units.group_by("run_row", maintain_order=True).agg(
        first=pl.min_horizontal("start", "end").min(), last=pl.max_horizontal("start", "end").max()
    )
    spots = units.select("x", "y").drop_nulls().to_numpy()
    area = np.array([spots.min(0), spots.max(0)]) if len(spots) else np.zeros((2, 2))
    for run, span in zip(study_rows, spans.select("first", "last").to_numpy(), strict=True):
        yield Recorded(recordings.samples(run), spaces[run] or SURFACE, span, area)


def gaze_spaces(study: Study) -> list[str | None]:
    """What each run of the study says that its gaze refers to."""
    stated = study.runs.get_column("gaze_space", default=pl.Series([None] * study.runs.height))
    return stated.cast(pl.String).str.strip_chars().str.to_lowercase().to_list()


def _first_sample(time: Floats) -> float:
    """The earliest time, passing over a stray one or two that would lengthen the first unit."""
    earliest = np.sort(time)[:3]
    return float(earliest[np.argmax(earliest >= earliest[-1] - _STRAY)])


def _on_another_clock(time: Floats, span: Floats) -> bool:
    """Whether the samples miss the steps altogether, or are plainly not timed in seconds."""
    first, last = time.min(), time.max()
    if first > span[1] or last < span[0] - 1:
        return True
    if span[1] - span[0] > 100 * (last - first) and _in_milliseconds(span, time):
        return True
    if last - first < 50 * (span[1] - max(first, span[0] - 60)):
        return False
    gaps = np.diff(np.unique(time))
    return bool(len(gaps) and np.median(gaps) >= 0.5)


def _in_milliseconds(span: Floats, time: Floats) -> bool:
    """Whether the steps would meet the recording, were their times milliseconds."""
    first, last = span / 1000
    return bool(span[1] > 50 * time.max() > 0 and time.min() <= last and first <= time.max())


def _elsewhere(track: Track, area: Floats) -> bool:
    """Whether a track plainly is not in the coordinates of the hotspots, which span `area`."""
    size = np.hypot(*(area[1] - area[0]))
    if not size:
        return False
    x, y = track.points[:2]
    (left, low), (right, high) = area[0] - size, area[1] + size
    near = np.count_nonzero((x >= left) & (x <= right) & (y >= low) & (y <= high))
    normalised = np.count_nonzero((np.abs(x - 0.5) <= 1) & (np.abs(y - 0.5) <= 1))
    return bool(near < 0.05 * len(x) or (size > 10 and normalised > 0.95 * len(x)))
