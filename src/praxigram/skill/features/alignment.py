"""Which of a run's signals share the steps' clock and coordinates."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from praxigram.numerics.arrays import Floats
from praxigram.skill.features.tracks import RESTARTED, Recordings, Track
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
    rows
        The run's rows in the table of units.
    first_sample
        In seconds, or NaN if there are no usable signals.
    gaze_space
        The coordinates of the gaze; `SURFACE` only if they are those of the hotspots.
    faults
        What was mended or refused.
    """

    rows: slice
    tracks: dict[str, Track]
    first_sample: float
    gaze_space: str
    faults: set[str]


class Aligner:
    """Hands out each run's signals, once checked against its steps."""

    def __init__(self, study: Study, units: pl.DataFrame, study_rows: pl.Series) -> None:
        self._recordings = Recordings(study)
        self._study_rows = study_rows.to_list()
        stated = study.runs.get_column("gaze_space", default=pl.Series([None] * study.runs.height))
        spaces = stated.cast(pl.String).str.strip_chars().str.to_lowercase()
        self._spaces = [space or SURFACE for space in spaces]
        runs = units.group_by("run_row", maintain_order=True).agg(
            pl.len(),
            first=pl.min_horizontal("start", "end").min(),
            last=pl.max_horizontal("start", "end").max(),
        )
        self._edges = [0, *runs["len"].cum_sum()]
        self._spans = runs.select("first", "last").to_numpy()
        spots = units.select("x", "y").drop_nulls().to_numpy()
        self._area = np.array([spots.min(0), spots.max(0)]) if len(spots) else np.zeros((2, 2))

    def run(self, row: int) -> Aligned:
        """The signals of the run in this row of the measured runs."""
        run, span = self._study_rows[row], self._spans[row]
        rows, space = slice(*self._edges[row : row + 2]), self._spaces[run]
        time = self._recordings.times(run)
        if not len(time) or np.isnan(span[0]):
            return Aligned(rows, {}, np.nan, space, set())
        if _on_another_clock(time, span):
            return Aligned(rows, {}, np.nan, space, {OTHER_CLOCK})
        tracks, faults = self._recordings.tracks(run, span)
        if space == SURFACE and "gaze" in tracks and _elsewhere(tracks["gaze"], self._area):
            space = UNKNOWN
            faults.add(GAZE_ELSEWHERE)
        if "hand" in tracks and _elsewhere(tracks["hand"], self._area):
            faults.add(HAND_ELSEWHERE)
        if RESTARTED in faults:
            time = np.concatenate([span[:1], *(track.time for track in tracks.values())])
        return Aligned(rows, tracks, _first_sample(time), space, faults)


def _first_sample(time: Floats) -> float:
    """The earliest time, passing over a stray one or two that would lengthen the first unit."""
    earliest = np.sort(time)[:3]
    return float(earliest[np.argmax(earliest >= earliest[-1] - _STRAY)])


def _on_another_clock(time: Floats, span: Floats) -> bool:
    """Whether the samples miss the steps altogether, or are plainly not timed in seconds."""
    first, last = time.min(), time.max()
    if first > span[1] or last < span[0] - 1:
        return True
    if last - first < 50 * (span[1] - max(first, span[0] - 60)):
        return False
    gaps = np.diff(np.unique(time))
    return bool(len(gaps) and np.median(gaps) >= 0.5)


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
