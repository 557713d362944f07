"""What recordings show before any step is marked in them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from praxigram.errors import InputError
from praxigram.numerics.sampling import ALL_TIME
from praxigram.skill.features.formulas import movement_features
from praxigram.skill.features.quality import Examined, Whole, examine
from praxigram.skill.features.tracks import RESTARTED, Recordings, Track, gaze_spaces, repairs
from praxigram.skill.measured import AXES, OF_HANDS, OF_UNITS, Feature, as_measure
from praxigram.stats.arrays import Floats
from praxigram.study import RUN_KEYS, Finding, Measures, Omission, Priority, Result, Study
from praxigram.study.result import run_names

MOST_TRACED = 40
TRACE_POINTS = 300

_OF_HANDS = [feature.name for feature in OF_HANDS]
_MOVEMENT = [f for f in OF_UNITS if f.period == "unit" and f.name not in _OF_HANDS]
_TRACES = pl.Schema(
    {"row": pl.Int64, "channel": pl.String} | dict.fromkeys(("time", "x", "y"), pl.Float64)
)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class SignalsResult(Result):
    """The length, the quality and the movement of each recording.

    Attributes
    ----------
    runs
        run, operator, task; start, end and length (seconds); rate (samples a second); gaze_lost (a
        share of the length); longest_gap and longest_gap_start (seconds);
        gaze_off_surface; hand_lost; withheld; samples; gaze_space; and the run's features.
    motion
        As `Measured.motion`.
    traces
        For the first 40 runs: row (of `runs`), channel, time, x and y. Each point is the median of
        a 300th of the run, and is null where nothing was seen.
    measures
        The features of each whole run, for other analyses to take.
    """

    name = "signals"
    title = "Recordings"

    runs: pl.DataFrame
    motion: pl.DataFrame
    traces: pl.DataFrame
    measures: Measures

    @property
    def features(self) -> list[Feature]:
        """Those that some run has."""
        return _features(self.runs)

    def tables(self) -> dict[str, pl.DataFrame]:
        """The tables to save, by file name without its ending."""
        keys = [key for key in RUN_KEYS if self.runs[key].count()]
        blanks = {"step": pl.String, "start": pl.Float64, "end": pl.Float64}
        template = self.runs.select(*keys, **{n: pl.lit(None, kind) for n, kind in blanks.items()})
        return {"recordings": self.runs, "steps_template": template}


def summarize_signals(study: Study) -> SignalsResult:
    """Describe each run's signals as a whole. No steps are needed, and none are used.

    The method is in docs/methods/skill-features.md. Time grows with the number of samples.

    Examples
    --------
    >>> signals = pl.DataFrame({"run": "r", "time": np.arange(100) / 50, "gaze_x": 3, "gaze_y": 4})
    >>> summarize_signals(Study(signals=signals)).runs.select("length", "rate", "gaze_lost").rows()
    [(1.98, 50.0, 0.0)]
    """
    if not study.has("signals"):
        raise InputError(
            "The input has no signals. Give an eye tracker's export, or a table with the columns "
            "run, time, gaze_x and gaze_y."
        )
    recordings = Recordings(study)
    counts = np.bincount(study.run_rows("signals"), minlength=study.runs.height)
    figures, quality, hands, faults, traces = [], [], [], [], [_TRACES.to_frame()]
    for row, run in enumerate(np.flatnonzero(counts).tolist()):
        samples = recordings.samples(run)
        tracks, mended = samples.tracks(ALL_TIME)
        examined = examine(samples, tracks, ALL_TIME)
        figures.append(_movement(examined))
        quality.append(examined.quality)
        hands.append(examined.hands)
        faults.append(mended)
        if row < MOST_TRACED:
            clock = samples.clock(ALL_TIME)[0].time
            traces += [_trace(row, channel, track, clock) for channel, track in tracks.items()]
    every = study.runs.select(RUN_KEYS).with_columns(
        samples=counts, gaze_space=pl.Series(gaze_spaces(study), dtype=pl.String)
    )
    whole = Whole.of(every.filter(counts > 0), quality, hands)
    runs = _table(every.filter(counts > 0), whole, figures)
    return SignalsResult(
        runs=runs,
        motion=whole.motion,
        traces=pl.concat(traces),
        measures=_measures(study, runs),
        settings={},
        facts=(*_findings(runs), *whole.facts(), *repairs(faults)),
        omissions=(*_omissions(every, faults), *whole.omissions()),
    )


def _movement(run: Examined) -> dict[str, float]:
    # The hand's own figures are withheld together.
    hand = run.motions.get("hand") if "path" in next(iter(run.hands), {}) else None
    values, axes = movement_features(run.tracks, hand, ALL_TIME[:, None]), list(AXES)
    return {
        f.name: values[f.quantity][axes.index(f.axis), 0] for f in _MOVEMENT if f.quantity in values
    }


def _trace(row: int, channel: str, track: Track, clock: Floats) -> pl.DataFrame:
    # At two rows or more to a point, uneven sampling leaves no point empty.
    points = min(TRACE_POINTS, max(len(clock) // 2, 1))
    width = (clock[-1] - clock[0]) / points or 1.0
    part = np.minimum((track.time - clock[0]) // width, points - 1).astype(np.int64)
    seen = pl.DataFrame({"part": part, "x": track.points[0], "y": track.points[1]})
    parts = pl.DataFrame({"part": np.arange(points)})
    return parts.join(seen.group_by("part").median(), "part", "left", maintain_order="left").select(
        row=pl.lit(row, pl.Int64),
        channel=pl.lit(channel),
        time=clock[0] + (pl.col("part") + 0.5) * width,
        x="x",
        y="y",
    )


def _table(runs: pl.DataFrame, whole: Whole, figures: list[dict[str, float]]) -> pl.DataFrame:
    table = pl.DataFrame(figures, {feature.name: pl.Float64 for feature in _MOVEMENT})
    table = table.select(pl.when(pl.all().is_finite()).then(pl.all())).hstack(whole.features)
    known = [column for column in table if column.count()]
    return whole.quality.hstack([runs["samples"], runs["gaze_space"], *known])


def _features(runs: pl.DataFrame) -> list[Feature]:
    return [feature for feature in (*_MOVEMENT, *OF_HANDS) if feature.name in runs]


def _measures(study: Study, runs: pl.DataFrame) -> Measures:
    described = (as_measure(f, runs[f.name]) for f in _features(runs))
    measures = Measures.of(study, runs, described, basis="recordings")
    # Gaze in pixels and gaze in degrees are as unlike as two trackers.
    kind = [name for name in ("tracker", "gaze_space") if name in measures.runs.columns]
    tracker = pl.concat_str(kind, separator=", ", ignore_nulls=True).replace("", None)
    return replace(measures, runs=measures.runs.with_columns(tracker=tracker))


def _omissions(every: pl.DataFrame, faults: list[set[str]]) -> Iterator[Omission]:
    recorded = pl.col("samples") > 0
    if silent := run_names(every.filter(~recorded)):
        yield Omission("run", "it has no signals", silent, "no_signals")
    if names := run_names(every.filter(recorded).filter([RESTARTED in own for own in faults])):
        reason = "the clock restarts, and only the first stretch of samples is used"
        items = tuple(f"part of the signals of run {name}" for name in names)
        yield Omission("value", reason, items, RESTARTED)


def _findings(runs: pl.DataFrame) -> Iterator[Finding]:
    ranges = {name: (runs[name].min(), runs[name].max()) for name in ("length", "rate")}
    channels = {channel for f in _features(runs) for channel in f.channels}
    values = {"runs": runs.height, "channels": channels, **ranges}
    yield Finding("skill.recordings", values, priority=Priority.ANSWER)
    if (known := runs.drop_nulls("gaze_lost")).height:
        worst = known.sort("longest_gap", descending=True, maintain_order=True).head(1)
        gap, start = worst.select("longest_gap", "longest_gap_start").row(0)
        values = {"runs": known.height, "share": known["gaze_lost"].median()}
        values |= {"gap": gap, "start": start, "run": run_names(worst)[0]}
        yield Finding("skill.gaze_lost", values)
