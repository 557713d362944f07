"""Where the gaze rests around each hotspot while it is operated, early and late in practice."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from praxigram.skill.features.tracks import recorded_runs
from praxigram.skill.measured import Measured
from praxigram.stats.arrays import Floats
from praxigram.study import RUN_KEYS, Study

CELLS = 15
"""Along each side of a map. Odd, so that the hotspot lies in the middle of a cell."""
MOST_HOTSPOTS = 24
_DISTANCE = "gaze_hotspot_distance_operating"
_MAP = ("task", "step", "stage")


@dataclass(frozen=True)
class GazeHeat:
    """Maps of the gaze around the hotspots seen most, and around all of them together.

    Attributes
    ----------
    maps
        One row per map: task and step (both null for all hotspots together), stage ("early",
        "late", or "all" where trials cannot be compared), and the number of units behind it.
    shares
        Shape (maps, CELLS in y, CELLS in x): the share of a touch's gaze in each cell, averaged
        over units. What is missing from 1 fell outside the map.
    reach
        From the hotspot to the edge of a map, in the steps' unit of length.
    hotspots
        How many have gaze, mapped or not.
    same_task
        Whether early and late are trials of one task, and not an operator's different tasks.
    """

    maps: pl.DataFrame
    shares: Floats
    reach: float
    hotspots: int
    same_task: bool

    def joined(self, maps: pl.Series) -> Floats:
        """The shares of some maps as one, in which each unit weighs the same."""
        return np.asarray(np.average(self.shares[maps], axis=0, weights=self.maps["units"][maps]))

    def tables(self) -> dict[str, pl.DataFrame]:
        """The cells that hold any gaze, with their offsets from the hotspot."""
        which, row, column = np.nonzero(self.shares)
        side = 2 * self.reach / CELLS
        cells = self.maps[which].with_columns(
            dx=(column - CELLS // 2) * side,
            dy=(row - CELLS // 2) * side,
            share=self.shares[which, row, column],
        )
        return {"gaze_heat": cells}


def gaze_heat(study: Study, measured: Measured) -> GazeHeat | None:
    """Map the gaze during touches, or give None if no gaze can be compared with a hotspot.

    Early and late are the two halves of an operator's trials of a task or, where nobody repeats a
    task, of all their trials. Each unit weighs the same, whatever its length and sampling rate.
    """
    if _DISTANCE not in measured.units.columns:
        return None
    seen = measured.units.filter(pl.col(_DISTANCE).is_not_null())
    seen = seen.select("run_row", "task", "step", "x", "y", "start", "end", _DISTANCE)
    stages, same_task = _stages(measured.runs, seen["run_row"])
    seen = seen.with_columns(stage=stages).drop_nulls("stage")
    reach = 1.5 * float(np.quantile(seen[_DISTANCE].to_numpy(), 0.75)) or 1.0
    maps = _maps(seen)
    numbered = maps.with_row_index("map")
    own = seen.join(numbered, on=_MAP, how="left", nulls_equal=True, maintain_order="left")["map"]
    pooled = numbered.filter(pl.col("step").is_null())
    seen = seen.with_columns(
        own=own, pooled=pl.col("stage").replace_strict(pooled["stage"], pooled["map"])
    )
    totals = _totals(study, measured, seen, maps.height, reach)
    shares = totals / maps["units"].to_numpy()[:, None, None]
    return GazeHeat(maps, shares, reach, seen.select("task", "step").n_unique(), same_task)


def _stages(runs: pl.DataFrame, rows: pl.Series) -> tuple[pl.Series, bool]:
    """The stage of the runs in `rows`, null for a middle trial, and whether a task is repeated."""
    trial = pl.col("trial")
    for group in (["operator", "task"], ["operator"]):
        middle = trial.median().over(group)
        stage = (
            pl.when(trial < middle).then(pl.lit("early")).when(trial > middle).then(pl.lit("late"))
        )
        stages = runs.select(stage).to_series().gather(rows)
        if stages.drop_nulls().n_unique() == 2:
            return stages, "task" in group
    return pl.Series(["all"] * len(rows)), False


def _maps(seen: pl.DataFrame) -> pl.DataFrame:
    """The pooled maps, then those of the hotspots with most units in their rarer stage."""
    counts = seen.drop_nulls("step").group_by(_MAP).agg(units=pl.len())
    best = (
        counts.group_by("task", "step")
        .agg(stages=pl.len(), fewest=pl.col("units").min())
        .sort("stages", "fewest", "task", "step", descending=[True, True, False, False])
        .head(MOST_HOTSPOTS)
    )
    chosen = counts.join(best, on=["task", "step"], how="semi", nulls_equal=True)
    pooled = seen.group_by("stage").agg(units=pl.len()).sort("stage")
    return pl.concat([chosen.clear(), pooled, chosen.sort(_MAP)], how="diagonal")


def _totals(
    study: Study, measured: Measured, seen: pl.DataFrame, maps: int, reach: float
) -> Floats:
    study_rows = measured.runs.select(RUN_KEYS).join(
        study.runs.select(RUN_KEYS).with_row_index("row"),
        on=RUN_KEYS,
        nulls_equal=True,
        maintain_order="left",
    )["row"]
    recorded = list(recorded_runs(study, measured.units, study_rows))
    totals = np.zeros((maps, CELLS * CELLS))
    current = None
    units = seen.select("run_row", "x", "y", "start", "end", "own", "pooled")
    for run, x, y, start, end, own, pooled in units.iter_rows():
        if run != current:
            current, gaze = run, recorded[run].aligned().tracks["gaze"]
        first, stop = gaze.time.searchsorted((start, end))
        offsets = gaze.points[:, first:stop] - ((x,), (y,))
        inside = offsets[:, (np.abs(offsets) < reach).all(axis=0)]
        column, row = np.minimum((inside / reach + 1) * CELLS / 2, CELLS - 1).astype(np.int64)
        shares = np.bincount(row * CELLS + column, minlength=CELLS * CELLS) / (stop - first)
        totals[pooled] += shares
        if own is not None:
            totals[own] += shares
    return totals.reshape(maps, CELLS, CELLS)
