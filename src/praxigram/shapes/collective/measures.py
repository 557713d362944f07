"""Measure a tracked group: each frame, each individual and each run, and who leads."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from polars import col

from praxigram.numerics.arrays import Floats, Ints
from praxigram.shapes.collective.kinematics import find_movement, find_order, nearest_neighbours
from praxigram.shapes.collective.leadership import FEWEST_CLUSTERS, asymmetry, find_leads
from praxigram.shapes.collective.replay import Replay, sample_replays
from praxigram.shapes.tracking.frames import Frames, Tracked
from praxigram.shapes.tracking.trajectory import VELOCITY_SECONDS, Placed
from praxigram.stats.inference import LEVEL, Estimate, adjust
from praxigram.study import RUN_KEYS, Finding, Measure, Priority

GROUP_MEASURES = (
    Measure(
        "speed",
        "How fast the group's centre moves.",
        "moves fast",
        "moves slowly",
        title="Speed",
        role="style",
    ),
    Measure(
        "member_speed",
        "The members' mean speed, in whatever direction.",
        "has fast members",
        "has slow members",
        title="Members' speed",
        role="style",
    ),
    Measure(
        "area",
        "The area of the convex hull about the members.",
        "spreads out",
        "keeps together",
        title="Area",
        role="style",
    ),
    Measure(
        "polarisation",
        "How alike the members' headings are: 1 if all go one way, and near 0 if they cancel out.",
        "heads one way",
        "heads in all directions",
        title="Polarisation",
        role="style",
    ),
    Measure(
        "rotation",
        "How much the members circle their centre: 1 for a perfect mill, and near 0 for none.",
        "mills",
        "does not mill",
        title="Rotation",
        role="style",
    ),
    Measure(
        "nearest_neighbour",
        "The mean distance from a member to the nearest other.",
        "keeps far apart",
        "keeps close",
        title="Nearest neighbour",
        role="style",
    ),
    Measure(
        "driver_distance",
        "The distance from the group's centre to the driver.",
        "is far from the driver",
        "is near the driver",
        title="Driver's distance",
        role="style",
    ),
)

# The bounds of the polar, milling and swarming states in Tunstrøm et al. (2013, PLoS Comput Biol).
_HIGH, _LOW = 0.65, 0.35
_STATES = {
    "polarised": (col("polarisation") > _HIGH) & (col("rotation") < _LOW),
    "milling": (col("polarisation") < _LOW) & (col("rotation") > _HIGH),
    "swarming": (col("polarisation") < _LOW) & (col("rotation") < _LOW),
}
# With random headings, 2 members exceed `_HIGH` polarisation in 55% of frames, and 3 in 32%.
_FEWEST_FOR_STATES = 4
# An asymmetry is no lead unless the others do take up the heading. This was set by judgement.
_LEAST_CORRELATION = 0.1


@dataclass(frozen=True, repr=False, eq=False)
class GroupMotion:
    """The measures of a tracked group.

    Attributes
    ----------
    by_frame, individuals, leaders
        As in `group_motion.csv`, `individuals.csv` and `leaders.csv`. The last is empty unless
        some id was followed through enough runs to be tested across them.
    described
        The measures of `by_frame`, with their units.
    """

    frames: Frames
    by_frame: pl.DataFrame
    individuals: pl.DataFrame
    leaders: pl.DataFrame
    described: tuple[Measure, ...]

    @cached_property
    def by_run(self) -> pl.DataFrame:
        """Each run's mean of each measure, as in `group_runs.csv`."""
        means = col(one.name for one in self.described).mean()
        return self.by_frame.group_by(RUN_KEYS, maintain_order=True).agg(means)

    @cached_property
    def replays(self) -> tuple[Replay, ...]:
        """Some runs, thinned to fit in a page."""
        table = self.by_frame.select("time", *(one.name for one in self.described))
        return sample_replays(self.frames, table, self.individuals.filter("leads"))

    def tables(self) -> dict[str, pl.DataFrame]:
        """The tables to save, by file name without its ending."""
        tables = {
            "group_motion": self.by_frame,
            "group_runs": self.by_run,
            "individuals": self.individuals,
        }
        return tables | ({"leaders": self.leaders} if self.leaders.height else {})

    @cached_property
    def facts(self) -> tuple[Finding, ...]:
        """How ordered the group is, and who leads it."""
        return (*self._order(), self._leadership())

    def _order(self) -> Iterator[Finding]:
        known = self.by_frame.select("polarisation", "rotation", "nearest_neighbour").drop_nulls()
        if known.height:
            shares = known.select(**{name: state.mean() for name, state in _STATES.items()})
            values = known.median().row(0, named=True) | shares.row(0, named=True)
            values["few"] = bool(
                np.median(self.by_frame["members"].to_numpy()) < _FEWEST_FOR_STATES
            )
            yield Finding("shape.order", values | {"length_unit": self.frames.length_unit})

    def _leadership(self) -> Finding:
        across = self.leaders.filter("leads")
        within = self.individuals.filter("leads")
        found = (across if across.height else within).sort(
            "asymmetry", descending=True, maintain_order=True
        )
        if not found.height:
            tested = bool(self.individuals["p"].count() or self.leaders.height)
            return Finding("shape.no_leader", {"tested": tested})
        first = found.row(0, named=True)
        values = {
            "delay": first["delay"],
            "correlation": first["correlation"],
            "time_unit": self.frames.time_unit,
            "others": found["id"].unique(maintain_order=True)[1:],
            "runs": self.frames.runs.height,
            "across": first["runs"] if across.height else None,
            "run": None if across.height else first["run"],
        }
        return Finding("shape.leader", values, subject=first["id"], priority=Priority.ANSWER)


def measure_group(frames: Frames) -> GroupMotion:
    """Measure the frames that `group_frames` found, in time that is linear in the positions."""
    starts = np.searchsorted(frames.run, np.arange(len(frames.tracked) + 1))
    of_frames, of_individuals = [], []
    for number, run in enumerate(frames.tracked):
        rows = slice(starts[number], starts[number + 1])
        driver = None if frames.driver is None else frames.driver[rows]
        group, own = _measure_run(run, frames.centre[rows], driver, frames.time_unit == "s")
        of_frames.append(group)
        of_individuals += [one | {"run": np.full(len(one["who"]), number)} for one in own]

    columns = _stacked(of_frames) | {"speed": frames.speed, "area": frames.area}
    if frames.driver is not None:
        columns["driver_distance"] = np.hypot(*(frames.centre - frames.driver).T)
    described = tuple(_with_unit(one, frames) for one in GROUP_MEASURES if one.name in columns)
    names = [*(one.name for one in described), "members"]
    by_frame = frames.runs.select(RUN_KEYS)[frames.run].with_columns(
        pl.Series("time", frames.time), *(pl.Series(n, columns[n], nan_to_null=True) for n in names)
    )
    return GroupMotion(frames, by_frame, *_tested(frames, _stacked(of_individuals)), described)


def _stacked(parts: list[dict[str, Any]]) -> dict[str, Any]:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _with_unit(measure: Measure, frames: Frames) -> Measure:
    length, name = frames.length_unit, measure.name
    if name.endswith("speed"):
        unit = f"{length}/{frames.time_unit}" if length else f"per {frames.time_unit}"
    elif length is None or name in ("polarisation", "rotation"):
        unit = ""
    else:
        unit = f"{length}²" if name == "area" else length
    return replace(measure, unit=unit)


def _measure_run(
    run: Tracked, centre: Floats, driver: Floats | None, seconds: bool
) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The columns of one run's frames, and those of its members and then of its drivers."""
    interval = float(f"{np.median(np.diff(run.clock)):.6g}")
    # As for the centre, a span of exactly so many ticks and a half is rounded down.
    lag = max(round(VELOCITY_SECONDS * seconds / interval * (1 - 1e-4)), 1)
    frame_of = np.full(len(run.clock), -1)
    frame_of[run.ticks] = np.arange(len(run.ticks))
    movement = find_movement(run.clock, run.members, lag)
    order, nearest = find_order(run.members.bounds, movement), nearest_neighbours(run.members)

    def individuals(placed: Placed, *, member: bool) -> dict[str, Any]:
        own = movement if member else find_movement(run.clock, placed, lag)
        present = np.bincount(placed.who) > 0
        row = (np.cumsum(present) - 1)[placed.who]
        frame = np.repeat(frame_of, np.diff(placed.bounds))
        # The places in frames that were left out go to one further row, which is dropped.
        count = int(present.sum())
        owner = np.where(frame >= 0, row, count)

        def distance(points: Floats) -> Floats:
            x, y = (placed.place[:, axis] - points[:, axis][frame] for axis in range(2))
            return _means(np.sqrt(x * x + y * y), owner, count)

        leads = find_leads(
            placed, own, order,
            row=row, kept=frame_of >= 0, interval=interval, seconds=seconds, member=member,
        )  # fmt: skip
        nothing = np.full(count, np.nan)
        return {
            "who": np.flatnonzero(present),
            "member": np.full(count, member),
            "frames": np.bincount(owner, minlength=count)[:count],
            "speed": _means(own.speed, owner, count),
            "nearest_neighbour": _means(nearest, owner, count) if member else nothing,
            "centre_distance": distance(centre),
            "driver_distance": distance(driver) if member and driver is not None else nothing,
            "delay": leads.delay,
            "correlation": leads.correlation,
            "blocks": np.full(count, leads.sums.shape[1]),
            "sums": leads.sums.ravel(),
            "pairs": leads.pairs.ravel(),
        }

    members = np.diff(run.members.bounds)
    tick = np.repeat(np.arange(len(members)), members)
    group = {
        "member_speed": order.member_speed,
        "polarisation": order.polarisation,
        "rotation": order.rotation,
        "nearest_neighbour": _means(nearest, tick, len(members)),
        "members": members,
    }
    drivers = [] if run.drivers is None else [individuals(run.drivers, member=False)]
    group = {name: values[run.ticks] for name, values in group.items()}
    return group, [individuals(run.members, member=True), *drivers]


def _means(values: Floats, owner: Ints, count: int) -> Floats:
    """The mean of the finite values of each of the first `count` owners, or NaN."""
    owner = np.where(np.isfinite(values), owner, count)
    with np.errstate(invalid="ignore"):
        means = np.bincount(owner, values, count) / np.bincount(owner, minlength=count)
    return np.asarray(means[:count])


def _tested(frames: Frames, columns: dict[str, Any]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Test each individual within each run, on blocks of time, and each id across the runs."""
    blocks, sums, pairs, run = (columns.pop(name) for name in ("blocks", "sums", "pairs", "run"))
    owner = np.repeat(np.arange(len(blocks)), blocks)
    role = pl.when("member").then(pl.lit(frames.members, pl.String))
    table = (
        pl.DataFrame(columns, nan_to_null=True)
        .with_columns(
            *frames.runs.select(RUN_KEYS)[run],
            id=frames.ids[columns["who"]],
            role=role.otherwise(pl.lit(frames.driver_role, pl.String)),
            sums=np.bincount(owner, sums),
            pairs=np.bincount(owner, pairs),
        )
        .select(*RUN_KEYS, "id", "role", pl.exclude(*RUN_KEYS, "id", "role", "who", "member"))
    )
    leaders, across = _across_runs(table.with_columns(cluster=_clusters(frames.runs)[run]))
    within = asymmetry(sums, pairs, owner, serial=True)
    families = 1 + bool(leaders.height and np.isfinite(within.error).any())
    table = table.drop("sums", "pairs", *["driver_distance"] * (frames.driver is None))
    return _with_test(table, within, families), _with_test(leaders, across, families)


def _clusters(runs: pl.DataFrame) -> pl.Series:
    """Number each run's trial, since its runs are alike, or the run itself if trials are few."""
    trials = runs.select(pl.struct("operator", "task", "trial").rank("dense")).to_series()
    enough = not runs["trial"].has_nulls() and trials.n_unique() >= FEWEST_CLUSTERS
    return trials if enough else pl.int_range(runs.height, eager=True)


def _across_runs(table: pl.DataFrame) -> tuple[pl.DataFrame, Estimate]:
    """The ids that were followed in enough clusters of runs, and their asymmetry over those."""
    enough = col("cluster").n_unique().over("id") >= FEWEST_CLUSTERS
    table = table.filter(col("pairs") > 0).filter(enough).sort("id", maintain_order=True)
    leaders = table.group_by("id", maintain_order=True).agg(
        col("role").first(), col("delay", "correlation").median(), runs=pl.len().cast(pl.Int64)
    )
    totals = table.group_by("id", "cluster", maintain_order=True).agg(col("sums", "pairs").sum())
    who = totals["id"].rle_id().cast(pl.Int64).to_numpy()
    sums, pairs = (totals[name].to_numpy() for name in ("sums", "pairs"))
    return leaders, asymmetry(sums, pairs, who, serial=False)


def _with_test(table: pl.DataFrame, lead: Estimate, families: int) -> pl.DataFrame:
    values = {
        "asymmetry": lead.value,
        "p": lead.p,
        "p_adjusted": adjust(lead.p, control="fwer", families=families),
    }
    followed = (
        (col("asymmetry") > 0) & (col("delay") > 0) & (col("correlation") >= _LEAST_CORRELATION)
    )
    return table.hstack(pl.DataFrame(values, nan_to_null=True)).with_columns(
        leads=((col("p_adjusted") < LEVEL) & followed).fill_null(False)
    )
