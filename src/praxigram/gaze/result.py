"""What the analysis of gaze gives, and what it found."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import polars as pl
from polars import col

from praxigram.gaze.detection import RESOLVED
from praxigram.gaze.measures import MOST_LOST
from praxigram.stats.arrays import Floats
from praxigram.study import RUN_KEYS, Finding, Measures, Priority, Result
from praxigram.study.areas import Area
from praxigram.study.result import run_names

_MOST_NAMED = 4


@dataclass(frozen=True)
class HeatMap:
    """Where the gaze of some runs lay. Each run weighs the same.

    Attributes
    ----------
    x, y
        The edges of the cells.
    shares
        Shape (rows, columns): the smoothed share of the gaze in each cell.
    """

    task: str | None
    surface: str | None
    space: str
    runs: int
    x: Floats
    y: Floats
    shares: Floats


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class GazeResult(Result):
    """Eye movements, visits to areas of interest, and measures of each run's gaze.

    Each table begins with run, operator and task. Times are in seconds, and x and y are in the
    gaze's own unit.

    Attributes
    ----------
    events
        kind (fixation, saccade, pursuit or blink), start, end, duration; x, y, surface and aoi of
        fixations and pursuit; and the amplitude of saccades in degrees, where the scale is known.
    quality
        length, rate, gaze_lost (a share), longest_gap, resolution (the smallest saccade that stands
        out from the noise, in degrees), scale (given, head or assumed), head (removed or unknown),
        and the numbers of fixations and blinks.
    areas
        aoi, dwell, visits, share and first_look, as they were seen.
    transitions
        from, to, count, and probability among the run's transitions from that area.
    quiet_eye
        For each step: step and step_start; start, end, x and y of the last look to begin before it;
        its duration, if it was seen whole; and its distance from the step's place.
    measures
        Those that do not move with gaps or with the sampling rate, for other analyses to take.
    withheld
        measure and code, for each value that a run's data cannot support.
    """

    name = "gaze"
    title = "Gaze"

    events: pl.DataFrame
    quality: pl.DataFrame
    areas: pl.DataFrame
    transitions: pl.DataFrame
    quiet_eye: pl.DataFrame
    measures: Measures
    withheld: pl.DataFrame
    heat_maps: tuple[HeatMap, ...]
    shapes: Mapping[str, tuple[Area, ...]]

    def tables(self) -> dict[str, pl.DataFrame]:
        """The tables to save, by file name without its ending."""
        tables = {
            "gaze_measures": self.measures.runs.select(*RUN_KEYS, *self.measures.names),
            "gaze_events": self.events,
            "gaze_quality": self.quality,
            "aoi": self.areas,
            "aoi_transitions": self.transitions,
        }
        return tables | ({"quiet_eye": self.quiet_eye} if self.quiet_eye.height else {})

    @property
    def area_summary(self) -> pl.DataFrame:
        """Each aoi, most watched first, with its runs' mean share, dwell and visits.

        `first_look` is the median among the `looked` runs that have a visit.
        """
        return (
            self.areas.group_by("aoi")
            .agg(
                col("share", "dwell", "visits").mean(),
                col("first_look").median(),
                runs=pl.len(),
                looked=col("first_look").count(),
            )
            .sort("share", "aoi", descending=[True, False])
        )

    @property
    def transition_summary(self) -> pl.DataFrame:
        """from, to, count and probability over all runs, the commonest first."""
        counts = self.transitions.group_by("from", "to").agg(col("count").sum())
        return counts.with_columns(probability=col("count") / col("count").sum().over("from")).sort(
            "count", "from", "to", descending=[True, False, False]
        )


def findings(result: GazeResult, zeros: int) -> Iterator[Finding]:
    """What the eyes did, where they looked, and how far the recordings can be trusted."""
    runs = result.measures.runs
    if result.areas.height:
        yield from _of_areas(result)
    if result.events.height:
        counts = dict(result.events["kind"].value_counts().rows())
        values = {kind: counts.get(kind, 0) for kind in ("fixation", "saccade", "pursuit", "blink")}
        values["runs"] = result.events.n_unique(RUN_KEYS)
        values["tracker"] = result.settings["events"] == "tracker"
        faults = col("code").is_in(["slow_sampling", "noisy_gaze", "gaze_lost"])
        rough = result.withheld.filter(faults, measure="saccade_rate").height
        yield Finding("gaze.events", values | {"rough": rough}, priority=Priority.ANSWER)
    # What only a minority of the runs has says nothing of the study.
    common = [m.name for m in result.measures if 2 * runs[m.name].count() >= runs.height]
    medians = {name: runs[name].median() for name in common}
    if (duration := medians.get("fixation_duration")) is not None:
        values = {"duration": duration, "amplitude": medians.get("saccade_amplitude")}
        values |= {"runs": runs["fixation_duration"].count(), "least": RESOLVED}
        yield Finding("gaze.looks", values, priority=Priority.ANSWER)
    if "quiet_eye" in medians:
        values = {"duration": medians["quiet_eye"], "runs": runs["quiet_eye"].count()}
        yield Finding("gaze.quiet_eye", values)
    if "pupil_size" in medians:
        values = {"size": medians["pupil_size"], "unit": result.measures["pupil_size"].unit}
        yield Finding("gaze.pupil", values)
    yield from _of_quality(result)
    if zeros:
        yield Finding("gaze.zeros", {"samples": zeros}, priority=Priority.LIMIT)
    if result.areas.is_empty():
        yield Finding("gaze.no_areas", priority=Priority.HINT)


def _of_areas(result: GazeResult) -> Iterator[Finding]:
    summary = result.area_summary
    if (watched := summary.filter(col("dwell") > 0)).height:
        values = {"areas": watched.head(_MOST_NAMED).select("aoi", "share", "dwell")}
        more = {"runs": result.quality.height, "others": max(watched.height - _MOST_NAMED, 0)}
        yield Finding("gaze.areas", values | more, priority=Priority.ANSWER)
    if (moves := result.transition_summary).height:
        left, reached, count, _ = moves.row(0)
        move = {"left": left, "reached": reached, "count": count, "total": moves["count"].sum()}
        yield Finding("gaze.transition", move)
    if unseen := summary.filter(col("dwell") == 0)["aoi"].to_list():
        yield Finding("gaze.unseen_areas", {"areas": unseen}, priority=Priority.ALERT)


def _of_quality(result: GazeResult) -> Iterator[Finding]:
    quality = result.quality
    poor = quality.filter(col("gaze_lost") > MOST_LOST).sort("gaze_lost", descending=True)
    values: dict[str, object] = {
        "runs": quality.height,
        "lost": quality["gaze_lost"].median(),
        "rate": (quality["rate"].min(), quality["rate"].max()),
        "limit": MOST_LOST,
        "poor": poor.height,
        "worst": run_names(poor.head(1)),
    }
    yield Finding("gaze.quality", values, priority=Priority.ANSWER)
    # A scale that is missing has a finding of its own.
    withheld = result.withheld.filter(col("code") != "no_scale")
    if withheld.height:
        reasons = withheld.group_by("code").agg(runs=pl.struct(RUN_KEYS).n_unique())
        reasons = reasons.sort("runs", "code", descending=[True, False])
        values = {"runs": withheld.n_unique(RUN_KEYS), "total": quality.height, "reasons": reasons}
        # If most runs have no measure of their movements, that is the answer.
        most = 2 * withheld.filter(measure="saccade_rate").height > quality.height
        yield Finding("gaze.withheld", values, priority=Priority.ANSWER if most else Priority.LIMIT)
    heads = dict(quality["head"].value_counts().rows())
    if "removed" in heads:
        yield Finding("gaze.head_removed", {"runs": heads["removed"]}, priority=Priority.LIMIT)
    if "unknown" in heads:
        yield Finding("gaze.head_unknown", {"runs": heads["unknown"]}, priority=Priority.LIMIT)
    if assumed := (quality["scale"] == "assumed").sum():
        yield Finding("gaze.scale_assumed", {"runs": assumed}, priority=Priority.LIMIT)
