"""A sample of the tracks and their measures that is small enough for a page."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from praxigram.numerics.arrays import Floats, Ints
from praxigram.shapes.motion.episodes import evenly_spaced
from praxigram.shapes.tracking.frames import Frames
from praxigram.shapes.tracking.trajectory import Placed
from praxigram.study import RUN_KEYS
from praxigram.study.result import run_names

# Together these keep a replay to about half a megabyte of a page.
_MOST_RUNS, _MOST_INDIVIDUALS, _MOST_PLACES = 30, 150, 60_000
_FEWEST_MOMENTS, _MOST_MOMENTS = 60, 600


@dataclass(frozen=True)
class Replay:
    """Evenly spaced moments of one run.

    Attributes
    ----------
    ids, drivers
        The individuals shown, of which the last `drivers` are drivers.
    leads
        Whether each of them leads in this run.
    individuals
        How many the run has.
    places
        (ids, moments, 2), seen from above. NaN is out of view.
    measures
        time, stretch, and each measure's mean from that moment to the next.
    """

    run: str
    ids: list[str]
    drivers: int
    leads: list[bool]
    individuals: int
    places: Floats
    measures: pl.DataFrame


def sample_replays(
    frames: Frames, table: pl.DataFrame, leaders: pl.DataFrame
) -> tuple[Replay, ...]:
    """Replays of evenly spread runs.

    `table` has the time and the measures of each frame, and `leaders` the run keys and id of each.
    """
    size = min(int(np.diff(frames.tracked[0].members.bounds).max()), _MOST_INDIVIDUALS)
    most = min(_MOST_RUNS, _MOST_PLACES // (size * _FEWEST_MOMENTS))
    rows = evenly_spaced(len(frames.tracked), most)
    starts = np.searchsorted(frames.run, np.arange(len(frames.tracked) + 1))
    table = table.with_columns(stretch=frames.stretch)
    return tuple(
        _replay(
            frames, row, table[starts[row] : starts[row + 1]], leaders, _MOST_PLACES // len(rows)
        )
        for row in rows.tolist()
    )


def _replay(
    frames: Frames, row: int, table: pl.DataFrame, leaders: pl.DataFrame, budget: int
) -> Replay:
    run = frames.tracked[row]
    parts = [placed for placed in (run.members, run.drivers) if placed is not None]
    seen = [np.bincount(placed.who) for placed in parts]
    shown = [
        np.sort(
            np.argsort(-ticks, kind="stable")[: min(np.count_nonzero(ticks), _MOST_INDIVIDUALS)]
        )
        for ticks in seen
    ]
    moments = int(np.clip(budget // len(shown[0]), _FEWEST_MOMENTS, _MOST_MOMENTS))
    stride = -(-table.height // moments)
    ticks = run.ticks[::stride]
    means = table.group_by(pl.int_range(pl.len()).alias("moment") // stride, maintain_order=True)
    firsts = ("time", "stretch")
    ids = frames.ids[np.concatenate(shown)]
    own = leaders.join(frames.runs[row], RUN_KEYS, "semi", nulls_equal=True)
    return Replay(
        run=run_names(frames.runs[row])[0],
        leads=ids.is_in(own["id"].to_list()).to_list(),
        ids=ids.to_list(),
        drivers=sum(map(len, shown[1:])),
        individuals=sum(map(np.count_nonzero, seen)),
        places=np.concatenate([_places(*pair, ticks) for pair in zip(parts, shown, strict=True)]),
        measures=means.agg(pl.col(firsts).first(), pl.exclude(firsts).mean()).drop("moment"),
    )


def _places(placed: Placed, shown: Ints, ticks: Ints) -> Floats:
    counts = np.diff(placed.bounds)[ticks]
    moment = np.repeat(np.arange(len(ticks)), counts)
    slots = np.arange(len(moment)) + (placed.bounds[ticks] - counts.cumsum() + counts)[moment]
    wanted = np.isin(placed.who[slots], shown)
    slots, places = slots[wanted], np.full((len(shown), len(ticks), 2), np.nan)
    places[np.searchsorted(shown, placed.who[slots]), moment[wanted]] = placed.place[slots, :2]
    return places
