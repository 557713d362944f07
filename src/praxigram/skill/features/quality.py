"""What one recording is worth, and what it shows as a whole: its quality, and its hands' motion."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from praxigram.numerics.sampling import Loss
from praxigram.skill.features.loops import SLOWEST_RATE
from praxigram.skill.features.motion import SLOWEST_FOR_TREMOR, Motion, coordination, motion_of
from praxigram.skill.features.tracks import Samples, Track
from praxigram.skill.measured import MOTION, MOTION_MEASURES, QUALITY
from praxigram.stats.arrays import Floats
from praxigram.study import RUN_KEYS, Finding, Omission, Priority
from praxigram.study.result import run_names
from praxigram.study.schema import HANDS
from praxigram.wording import percent

LEAST_SEEN = 0.25
"""The share of a run in which a channel must be seen for its features to be given.

With less, most steps have no sample, and those that have are the long ones.
"""

# A hand leaves a camera's view in ordinary work, so more of it may be lost without remark.
_MUCH_LOST = {"gaze": 0.3, "hand": 0.5}


@dataclass(frozen=True)
class Examined:
    """One run's signals.

    Attributes
    ----------
    tracks, motions
        By channel, without a gaze or head that is withheld; and by hand.
    quality, hands
        Its row of `Whole.quality`, and its rows of `Whole.motion`.
    """

    tracks: dict[str, Track]
    motions: dict[str, Motion]
    quality: dict[str, float | str | None]
    hands: list[dict[str, float | str]]


def examine(samples: Samples, tracks: dict[str, Track], span: Floats) -> Examined:
    """Judge the tracks within `span`, and measure the hands over all their samples."""
    quality: dict[str, float | str | None] = {}
    withheld: list[str] = []
    clock, has_gaze = samples.clock(span)
    if len(time := clock.time):
        quality |= {
            "start": time[0],
            "end": time[-1],
            "length": clock.length,
            "rate": 1 / clock.step,
        }
        if "gaze" in samples.channels and len(time) > 1:
            quality |= _gaze_quality(samples, clock.loss(has_gaze))
        withheld = [
            channel
            for channel in ("gaze", "head")
            if channel in tracks and _seen(tracks[channel], time) < LEAST_SEEN * clock.length
        ]
    found = {hand: motion_of(tracks[hand]) for hand in HANDS if hand in tracks}
    motions = {hand: motion for hand, motion in found.items() if motion}
    hands: list[dict[str, float | str]] = []
    for hand, motion in found.items():
        track = tracks[hand]
        share = _seen(track, time) / clock.length if len(time) > 1 else np.nan
        hands.append({"hand": hand, "axes": len(track.points), "lost": 1 - share})
        if motion and _seen(track, track.time) >= LEAST_SEEN * motion.active[-1]:
            hands[-1] |= motion.whole() | {"rate": motion.rate}
        else:
            withheld.append(hand)
    if {"left", "right"} <= motions.keys() - set(withheld):
        together = coordination(motions["left"], motions["right"])
        hands = [
            row | {"coordination": together} if row["hand"] != "hand" else row for row in hands
        ]
    quality["hand_lost"] = max((float(row["lost"]) for row in hands), default=None)
    quality["withheld"] = ", ".join(withheld) or None
    kept = {name: track for name, track in tracks.items() if name in HANDS or name not in withheld}
    return Examined(kept, motions, quality, hands)


def _seen(track: Track, clock: Floats) -> float:
    """The seconds within the clock's range that lie in no gap of a track."""
    return float(track.seen(clock[[0, -1], None])[0])


def _gaze_quality(samples: Samples, loss: Loss) -> dict[str, float]:
    found = samples.valid("gaze").sum()
    # Other sensors may have rows of their own, so the gaze's rate comes before that of the rows.
    return ({} if np.isnan(loss.rate) else {"rate": loss.rate}) | {
        "gaze_lost": loss.share,
        "longest_gap": loss.longest,
        "longest_gap_start": loss.longest_start,
        "gaze_off_surface": samples.off_surface.sum() / found if found else np.nan,
    }


@dataclass(frozen=True)
class Whole:
    """Some runs' recordings, each as a whole.

    Attributes
    ----------
    quality, motion
        As in `Measured`.
    features
        Row for row with `quality`: the motion's measures, named by hand, as in "left_path".
    """

    quality: pl.DataFrame
    motion: pl.DataFrame
    features: pl.DataFrame

    @classmethod
    def of(
        cls,
        runs: pl.DataFrame,
        quality: Sequence[dict[str, float | str | None]],
        hands: Sequence[list[dict[str, float | str]]],
    ) -> "Whole":
        """From what `examine` gave for each of these runs."""
        keys = runs.select(RUN_KEYS)
        figures = _finite(pl.DataFrame(quality, QUALITY.to_python()))
        rows = [{"row": row} | one for row, own in enumerate(hands) for one in own]
        motion = _finite(pl.DataFrame(rows, {"row": pl.Int64, **MOTION}))
        features = pl.DataFrame({"row": np.arange(keys.height)})
        for (hand,), own in motion.group_by("hand", maintain_order=True):
            named = own.select("row", pl.col(*MOTION_MEASURES).name.prefix(f"{hand}_"))
            features = features.join(named, on="row", how="left", maintain_order="left")
        together = motion.drop_nulls("coordination").select("row", "coordination").unique("row")
        return cls(
            keys.hstack(figures.with_columns(pl.col(pl.Float64).round(6) + 0.0)),
            keys[motion["row"]].hstack(
                motion.drop("row").with_columns(pl.col("lost", "rate").round(6) + 0.0)
            ),
            features.join(together, on="row", how="left", maintain_order="left").drop("row"),
        )

    def omissions(self) -> Iterator[Omission]:
        """The channels that were withheld, by run."""
        runs = self.quality.drop_nulls("withheld")
        if runs.height:
            pairs = zip(runs["withheld"], run_names(runs), strict=True)
            items = tuple(f"features of run {name}: {channels}" for channels, name in pairs)
            reason = f"seen for under {percent(LEAST_SEEN)} of the time"
            yield Omission("value", reason, items, "too_little_seen")

    def facts(self) -> Iterator[Finding]:
        """How much was lost, and what is withheld for it."""
        runs, known = self.quality, self.quality.drop_nulls("gaze_lost")
        for channel, much in _MUCH_LOST.items():
            poor = runs.filter(pl.col(f"{channel}_lost") > much)
            if runs.height > 1 and poor.height:
                names = run_names(
                    poor.sort(f"{channel}_lost", descending=True, maintain_order=True)
                )
                values = {"channel": channel, "share": much, "runs": names}
                yield Finding("skill.much_lost", values, priority=Priority.LIMIT)
        if (away := known.filter(pl.col("gaze_off_surface") > 0)).height:
            worst = away.top_k(1, by=["gaze_off_surface", "run"])
            run = run_names(worst)[0] if runs.height > 1 else None
            most = {"runs": away.height, "share": worst["gaze_off_surface"][0], "run": run}
            yield Finding("skill.off_surface", most, priority=Priority.LIMIT)
        if withheld := runs["withheld"].count():
            values = {"runs": withheld, "share": LEAST_SEEN}
            yield Finding("skill.withheld", values, priority=Priority.LIMIT)
        if slow := runs.filter(pl.col("rate") < SLOWEST_RATE).height:
            values = {"runs": slow, "rate": SLOWEST_RATE}
            yield Finding("skill.slow_sampling", values, priority=Priority.LIMIT)
        elif slow := self.motion.filter(pl.col("rate") < SLOWEST_FOR_TREMOR).n_unique(RUN_KEYS):
            values = {"runs": slow, "rate": SLOWEST_FOR_TREMOR}
            yield Finding("skill.slow_for_tremor", values, priority=Priority.HINT)


def _finite(table: pl.DataFrame) -> pl.DataFrame:
    numbers = pl.col(pl.Float64)
    return table.with_columns(pl.when(numbers.is_finite()).then(numbers))
