"""Measure the signals of every run, and say what could not be used."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import polars as pl

from praxigram.numerics.arrays import Floats
from praxigram.numerics.parallel import parallel_map
from praxigram.skill.features import alignment, formulas, tracks
from praxigram.skill.features.alignment import SURFACE, UNKNOWN, Aligned, Aligner
from praxigram.skill.features.catalogue import AXES, OF_UNITS, PERIODS
from praxigram.skill.features.moments import approach_times, gaze_leads
from praxigram.skill.units import FINISH
from praxigram.study import Omission
from praxigram.wording import counted, listed, quoted

_RUNS_AT_ONCE = 50
_OF_ANY_SPACE = ("gaze_velocity", "gaze_variance", "gaze_head_correlation")
_REFUSED = {
    alignment.OTHER_CLOCK: ("signals", "the signals' times do not match the steps' times"),
    alignment.GAZE_ELSEWHERE: ("gaze", "the gaze is not in the hotspots' coordinates"),
    alignment.HAND_ELSEWHERE: ("hand", "the hand is not in the hotspots' coordinates"),
    tracks.RESTARTED: (
        "part of the signals",
        "the clock restarts, and only the samples on the steps' clock are used",
    ),
}
_MENDED = {
    tracks.SORTED: "samples out of time order were sorted",
    tracks.REPEATS: "samples with the same time were averaged",
    tracks.ZEROS: "positions of exactly (0, 0) were taken for lost samples",
}


@dataclass(frozen=True)
class _Outcome:
    rows: slice
    gaze_space: str | None
    faults: set[str]


class _Sheet:
    """The units' times, and room for their features. Each run fills in its own rows."""

    def __init__(self, units: pl.DataFrame) -> None:
        times = units.select("begin", "start", "end", finish=FINISH).to_numpy().T.copy()
        self.begin, self.start, self.end, self.finish = times
        self.approach = np.full(units.height, np.nan)
        self.lead = np.full(units.height, np.nan)
        self.hotspots = units.select("x", "y").to_numpy().T
        self.repeated = (units["step"] == units["step"].shift(-1)).fill_null(False).to_numpy()
        self.values: formulas.Values = {}

    def fill(self, run: Aligned) -> _Outcome:
        rows, gaze = run.rows, run.tracks.get("gaze")
        begin, start, end = self.begin[rows], self.start[rows], self.end[rows]
        if run.first_sample <= np.fmin(start[0], end[0]):
            begin[0] = run.first_sample
        # Without the run's ends, the time before a touch would include the previous touch.
        touch = start if not np.isnan(end).all() else end
        if "hand" in run.tracks:
            self.approach[rows] = approach_times(run.tracks["hand"], begin, touch)
        approach = self.approach[rows]
        opens = np.concatenate([begin, begin, begin, approach, touch])
        closes = np.concatenate([self.finish[rows], touch, approach, touch, end])
        hotspots = np.ascontiguousarray(self.hotspots[:, rows])
        if gaze and run.gaze_space == SURFACE:
            leads = gaze_leads(gaze, hotspots, start, end)
            self.lead[rows] = np.where(self.repeated[rows], np.nan, leads)
        found = _features(run, np.array([opens, closes]), np.tile(hotspots, len(PERIODS)))
        for quantity, values in found.items():
            if quantity not in self.values:
                shape = (len(AXES), len(PERIODS), len(self.begin))
                self.values.setdefault(quantity, np.full(shape, np.nan))
            self.values[quantity][..., rows] = values.reshape(len(AXES), len(PERIODS), -1)
        return _Outcome(rows, run.gaze_space if gaze else None, run.faults)

    def columns(self) -> list[pl.Series]:
        axes, periods = list(AXES), list(PERIODS)
        arrays = {"begin": self.begin, "approach": self.approach, "gaze_lead": self.lead} | {
            f.name: self.values[f.quantity][axes.index(f.axis), periods.index(f.period)]
            for f in OF_UNITS
            if f.quantity in self.values
        }
        return [
            pl.Series(name, np.where(np.isfinite(values), values, np.nan), nan_to_null=True)
            for name, values in arrays.items()
        ]


def measure_signals(
    aligner: Aligner, units: pl.DataFrame, names: pl.Series, *, jobs: int | None
) -> tuple[pl.DataFrame, list[Omission], list[str]]:
    """The units with all that the signals add, the omissions and the notes. Runs have `names`."""
    sheet = _Sheet(units)
    runs = range(len(names))
    batches = parallel_map(
        lambda batch: [sheet.fill(aligner.run(row)) for row in batch],
        [runs[first : first + _RUNS_AT_ONCE] for first in runs[::_RUNS_AT_ONCE]],
        jobs=jobs,
        label="Measuring the units",
    )
    outcomes = dict(enumerate(outcome for batch in batches for outcome in batch))
    omissions, notes = _keep_one_space(sheet, outcomes, names)
    for fault, (what, reason) in _REFUSED.items():
        if items := [f"{what} of run {names[r]}" for r, o in outcomes.items() if fault in o.faults]:
            omissions.append(Omission("value", reason, tuple(items)))
    for fault, remedy in _MENDED.items():
        if count := sum(fault in outcome.faults for outcome in outcomes.values()):
            notes.append(f"In {counted(count, 'run')}, {remedy}.")
    return units.with_columns(sheet.columns()), omissions, notes


def _features(run: Aligned, spans: Floats, hotspots: Floats) -> formulas.Values:
    gaze, hand, head = map(run.tracks.get, ("gaze", "hand", "head"))
    if alignment.HAND_ELSEWHERE in run.faults:
        hand = None
    values: formulas.Values = {}
    if gaze:
        values |= formulas.gaze_features(gaze, spans)
    if hand:
        values |= formulas.hand_features(hand, spans)
        values |= formulas.distance_features("hand_hotspot", hand, spans, hotspots)
    if head:
        values |= formulas.head_features(head, spans)
    if gaze and head:
        values |= formulas.gaze_head_features(gaze, head, spans)
    if gaze and run.gaze_space == SURFACE:
        values |= formulas.distance_features("gaze_hotspot", gaze, spans, hotspots)
        if hand:
            values |= formulas.gaze_hand_features(gaze, hand, spans)
    return values


def _keep_one_space(
    sheet: _Sheet, outcomes: dict[int, _Outcome], names: pl.Series
) -> tuple[list[Omission], list[str]]:
    """Keep the gaze's own movement only in the commonest space, since pixels are not metres."""
    spaces = Counter(outcome.gaze_space for outcome in outcomes.values() if outcome.gaze_space)
    if not spaces:
        return [], []
    kept = max(sorted(spaces), key=lambda s: (s != UNKNOWN, spaces[s], s == SURFACE))
    others = [row for row, outcome in outcomes.items() if outcome.gaze_space not in (None, kept)]
    for quantity in sheet.values.keys() & _OF_ANY_SPACE:
        for row in others:
            sheet.values[quantity][..., outcomes[row].rows] = np.nan
    items = tuple(f"gaze movement of run {names[row]}" for row in others)
    reason = f"its coordinates are not those of the other runs' gaze, {quoted(kept)}"
    notes = []
    if away := sorted(spaces.keys() - {SURFACE}):
        notes.append(
            f"In {counted(sum(spaces[space] for space in away), 'run')} the gaze is in "
            f"{listed(map(quoted, away), last='or')} coordinates, not the surface's, so it is not "
            "compared with hotspots or the hand."
        )
    return [Omission("value", reason, items)] if items else [], notes
