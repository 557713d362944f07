"""Measure the signals of every run, and say what could not be used."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from praxigram.numerics.parallel import parallel_map
from praxigram.skill.features import formulas, tracks
from praxigram.skill.features.formulas import approach_times, gaze_leads
from praxigram.skill.features.quality import Examined, Whole, examine
from praxigram.skill.features.tracks import SURFACE, UNKNOWN, Aligned, Recorded
from praxigram.skill.measured import AXES, GAZE_SEEN, OF_UNITS, PERIODS, SEEN
from praxigram.skill.units import FINISH
from praxigram.stats.arrays import Floats, ratio
from praxigram.study import Finding, Omission, Priority
from praxigram.wording import named

_RUNS_AT_ONCE = 50
_OF_ANY_SPACE = ("gaze_velocity", "gaze_variance", "gaze_head_correlation")
_REFUSED = {
    tracks.OTHER_CLOCK: ("signals", "the signals' times do not match the steps' times"),
    tracks.GAZE_ELSEWHERE: ("gaze", "the gaze is not in the hotspots' coordinates"),
    tracks.HAND_ELSEWHERE: ("hand", "the hand is not in the hotspots' coordinates"),
    tracks.RESTARTED: (
        "part of the signals",
        "the clock restarts, and only the samples on the steps' clock are used",
    ),
}


@dataclass(frozen=True)
class MeasuredSignals:
    """The units with all that the signals add, and what there is to say, as in `Measured`."""

    units: pl.DataFrame
    omissions: tuple[Omission, ...] = ()
    facts: tuple[Finding, ...] = ()
    whole: Whole | None = None


class _Outcome(NamedTuple):
    gaze_space: str | None
    faults: set[str]
    quality: dict[str, float | str | None]
    hands: list[dict[str, float | str]]


class _Sheet:
    """The times of some runs' units, and room for their features."""

    def __init__(self, units: pl.DataFrame) -> None:
        times = units.select("begin", "start", "end", "finish").to_numpy().T.copy()
        self.begin, self.start, self.end, self.finish = times
        self.approach = np.full(units.height, np.nan)
        self.lead = np.full(units.height, np.nan)
        self.hotspots = units.select("x", "y").to_numpy().T
        self.repeated = units["repeated"].to_numpy()
        self.values: formulas.Values = {}

    def fill(self, rows: slice, recorded: Recorded) -> _Outcome:
        run, span = recorded.aligned(), recorded.span
        # What was lost while nobody worked does no harm.
        examined = examine(recorded.samples, run.tracks, span)
        gaze = examined.tracks.get("gaze")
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
        found = _features(run, examined, np.array([opens, closes]), np.tile(hotspots, len(PERIODS)))
        for quantity, values in found.items():
            if quantity not in self.values:
                self.values[quantity] = np.full((len(AXES), len(PERIODS), len(self.begin)), np.nan)
            self.values[quantity][..., rows] = values.reshape(len(AXES), len(PERIODS), -1)
        return _Outcome(
            run.gaze_space if gaze else None, run.faults, examined.quality, examined.hands
        )

    def table(self) -> pl.DataFrame:
        axes, periods = list(AXES), list(PERIODS)
        arrays = {"begin": self.begin, "approach": self.approach, "gaze_lead": self.lead} | {
            f.name: self.values[f.quantity][axes.index(f.axis), periods.index(f.period)]
            for f in (*OF_UNITS, *GAZE_SEEN)
            if f.quantity in self.values
        }
        finite = {name: np.where(np.isfinite(v), v, np.nan) for name, v in arrays.items()}
        return pl.DataFrame(finite, nan_to_null=True)


def measure_signals(
    runs: Sequence[Recorded], units: pl.DataFrame, names: Sequence[str], *, jobs: int | None
) -> MeasuredSignals:
    """Measure the units of these runs, which have `names`."""
    repeated = (pl.col("step") == pl.col("step").shift(-1)).fill_null(False)
    times = units.select(
        "run_row", "begin", "start", "end", "x", "y", finish=FINISH, repeated=repeated
    )
    firsts = range(0, len(runs), _RUNS_AT_ONCE)
    edges = np.searchsorted(units["run_row"].to_numpy(), [*firsts, len(runs)]).tolist()
    batches = [
        (runs[first : first + _RUNS_AT_ONCE], times[start:stop])
        for first, (start, stop) in zip(firsts, pairwise(edges), strict=True)
    ]
    done = parallel_map(_measure_batch, batches, jobs=jobs, label="Measuring the units")
    columns = pl.concat((table for table, _ in done), how="diagonal", rechunk=False)
    outcomes = [outcome for _, batch in done for outcome in batch]
    found = _keep_one_space(units.with_columns(columns), [o.gaze_space for o in outcomes], names)
    faults = [outcome.faults for outcome in outcomes]
    keys = units.filter(unit=1)
    whole = Whole.of(keys, [o.quality for o in outcomes], [o.hands for o in outcomes])
    return MeasuredSignals(
        found.units,
        (*found.omissions, *_refusals(faults, names), *whole.omissions()),
        (
            *_on_other_clocks(runs, faults, names),
            *whole.facts(),
            *found.facts,
            *tracks.repairs(faults),
        ),
        whole,
    )


def _measure_batch(
    batch: tuple[Sequence[Recorded], pl.DataFrame],
) -> tuple[pl.DataFrame, list[_Outcome]]:
    runs, units = batch
    sheet = _Sheet(units)
    edges = pairwise([0, *units["run_row"].rle().struct.field("len").cum_sum()])
    outcomes = [sheet.fill(slice(*rows), run) for rows, run in zip(edges, runs, strict=True)]
    return sheet.table(), outcomes


def _features(run: Aligned, examined: Examined, spans: Floats, hotspots: Floats) -> formulas.Values:
    usable = dict(examined.tracks)
    if tracks.HAND_ELSEWHERE in run.faults:
        del usable["hand"]
    values = formulas.movement_features(usable, examined.motions.get("hand"), spans)
    gaze, hand = usable.get("gaze"), usable.get("hand")
    if hand:
        values |= formulas.distance_features("hand_hotspot", hand, spans, hotspots)
    if gaze:
        values[SEEN] = np.tile(ratio(gaze.seen(spans), spans[1] - spans[0]), (len(AXES), 1))
    if gaze and run.gaze_space == SURFACE:
        values |= formulas.distance_features("gaze_hotspot", gaze, spans, hotspots)
        if hand:
            values |= formulas.gaze_hand_features(gaze, hand, spans)
    return values


def _refusals(faults: Sequence[set[str]], names: Sequence[str]) -> Iterator[Omission]:
    for fault, (what, reason) in _REFUSED.items():
        if runs := [name for name, own in zip(names, faults, strict=True) if fault in own]:
            yield Omission("value", reason, tuple(f"{what} of run {name}" for name in runs), fault)


def _on_other_clocks(
    runs: Sequence[Recorded], faults: Sequence[set[str]], names: Sequence[str]
) -> tuple[Finding, ...]:
    """A warning, if the signals of most runs that have any were refused for their times."""
    rows = [row for row, own in enumerate(faults) if tracks.OTHER_CLOCK in own]
    if 2 * len(rows) <= sum(len(run.samples.time) > 0 for run in runs):
        return ()
    values = {"runs": len(rows), "of": len(runs), "run": names[rows[0]]} | runs[rows[0]].mismatch()
    return (Finding("skill.other_clock", values, priority=Priority.ALERT),)


def _keep_one_space(
    units: pl.DataFrame, of_runs: Sequence[str | None], names: Sequence[str]
) -> MeasuredSignals:
    """Keep the gaze's own movement only in the commonest space, since pixels are not metres."""
    spaces = Counter(filter(None, of_runs))
    if not spaces:
        return MeasuredSignals(units)
    kept = max(sorted(spaces), key=lambda s: (s != UNKNOWN, spaces[s], s == SURFACE))
    omissions, facts = [], []
    if others := [row for row, space in enumerate(of_runs) if space not in (None, kept)]:
        moving = [f.name for f in OF_UNITS if f.quantity in _OF_ANY_SPACE and f.name in units]
        units = units.with_columns(pl.when(~pl.col("run_row").is_in(others)).then(pl.col(moving)))
        items = tuple(f"gaze movement of run {names[row]}" for row in others)
        reason = f"its coordinates are not those of the other runs' gaze, {named(kept)}"
        omissions.append(Omission("value", reason, items, "other_gaze_space"))
    if away := sorted(spaces.keys() - {SURFACE}):
        values = {"runs": sum(spaces[space] for space in away), "spaces": away}
        facts.append(Finding("skill.gaze_off_surface", values, priority=Priority.HINT))
    return MeasuredSignals(units, tuple(omissions), tuple(facts))
