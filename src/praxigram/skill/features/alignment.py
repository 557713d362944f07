"""Which of a run's signals share the steps' clock and coordinates."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from praxigram.numerics.arrays import Floats
from praxigram.skill.features.tracks import RESTARTED, Recordings, Samples, Track
from praxigram.study import Study

SURFACE = "surface"
UNKNOWN = "unknown"
OTHER_CLOCK = "other clock"
GAZE_ELSEWHERE = "gaze elsewhere"
HAND_ELSEWHERE = "hand elsewhere"

# Seconds by which a timestamp must precede the others to be taken for a fault.
_STRAY = 5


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

    def mismatch(self) -> str:
        """For signals on another clock, the two ranges of time and the likely cause."""
        time, (first, last) = self.samples.time, self.span
        if _in_milliseconds(self.span, time):
            cause = "Are the steps' times in milliseconds? Give them in seconds."
        elif time.min() <= 1000 * last and time.max() >= max(1000 * first, 50 * last):
            cause = "Are the signals' times in milliseconds? Give them in seconds."
        else:
            cause = "Give both in seconds from the same moment."
        steps, signals = (
            f"{t.min().round(1):z,.15g} to {t.max().round(1):z,.15g}" for t in (self.span, time)
        )
        return f"the steps go from {steps} s and the signals from {signals} s. {cause}"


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
    x, y = track.points
    (left, low), (right, high) = area[0] - size, area[1] + size
    near = np.count_nonzero((x >= left) & (x <= right) & (y >= low) & (y <= high))
    normalised = np.count_nonzero((np.abs(x - 0.5) <= 1) & (np.abs(y - 0.5) <= 1))
    return bool(near < 0.05 * len(x) or (size > 10 and normalised > 0.95 * len(x)))
