"""Training examples from the frames of a tracked group, and its response to a driver."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import polars as pl

from praxigram.errors import InputError
from praxigram.numerics.arrays import Floats, Ints
from praxigram.shapes.examples import (
    Clusters,
    Covariate,
    Examples,
    check_numeric,
    chosen_names,
    column_covariate,
)
from praxigram.shapes.links import FEWEST_CLUSTERS, clusters_of_mean, mean_over_clusters
from praxigram.shapes.motion.dynamics import directions
from praxigram.shapes.procrustes import outline_mirror
from praxigram.shapes.tracking.frames import Frames
from praxigram.stats.arrays import codes
from praxigram.study import RUN_KEYS, Omission, Study
from praxigram.study.result import run_names
from praxigram.wording import counted, listed

_TIME_BLOCKS = 10
FEWEST_FRAMES = 20
# The bound of equivalence for the speed away, as a share of the speed. It was set by judgement.
_NEGLIGIBLE_SPEED = 0.1


class TooFewFramesError(InputError):
    """The `frames` can be measured, but are too few for a model of the group's shape."""

    def __init__(self, frames: Frames) -> None:
        self.frames = frames
        super().__init__(_too_few(len(frames.run)))


def _too_few(count: int, columns: Sequence[str] = ()) -> str:
    return (
        f"The tracks have {counted(count, 'usable frame')}"
        + f" with a value for {listed(columns)}" * bool(columns)
        + f". A model of a group's shape needs {FEWEST_FRAMES}, or its modes would only "
        "retrace those few moments. Add runs, or longer tracks."
    )


def group_examples(
    study: Study, frames: Frames, extras: Sequence[str] | None, *, mirror: bool
) -> Examples:
    """The outlines with their extras, from the runs that have a value for each."""
    measured = _measured(frames)
    names = _extra_names(study, extras, list(measured))
    columns = {name: _run_values(study, frames, name) for name in names if name not in measured}
    usable, omissions = np.ones(frames.runs.height, bool), []
    for name, values in columns.items():
        if (lost := usable & ~np.isfinite(values)).any():
            omissions.append(
                Omission(
                    "run", f"it has no {name}", run_names(frames.runs.filter(lost)), "no_extra"
                )
            )
            usable &= ~lost
    # A slice, so that as a rule the outlines are not copied.
    kept = slice(None) if usable.all() else usable[frames.run]
    run = frames.run[kept]
    if len(frames.run) < FEWEST_FRAMES:
        raise TooFewFramesError(frames)
    if len(run) < FEWEST_FRAMES:
        raise InputError(_too_few(len(run), list(columns)))
    known = {name: replace(one, values=one.values[kept]) for name, one in measured.items()}
    known |= {name: column_covariate(name, v[run], per_run=True) for name, v in columns.items()}
    points = frames.outline.shape[1]
    return Examples(
        keys=frames.runs.select(RUN_KEYS)[run].with_columns(time=frames.time[kept]),
        labels=tuple(str(point + 1) for point in range(points)),
        points=frames.outline[kept],
        extras=tuple(known[name] for name in names),
        others=tuple(known[name] for name in measured if name not in (*names, "heading")),
        clusters=_clusters(frames.runs, run),
        mirror=outline_mirror(points) if mirror else None,
        omissions=(*frames.omissions, *omissions),
        notes=frames.notes,
        outliers=frames.outliers,
        away=None if frames.driver is None else _speed_away(frames, frames.driver)[kept],
    )


def _speed_away(frames: Frames, driver: Floats) -> Floats:
    return np.asarray((frames.velocity * directions(frames.centre - driver)).sum(axis=1))


def _measured(frames: Frames) -> dict[str, Covariate]:
    """What the tracks themselves say of each frame."""
    speed = frames.speed
    heading = np.arctan2(frames.velocity[:, 1], frames.velocity[:, 0])
    quantities = []
    if frames.driver is not None:
        heading = np.where(frames.velocity.any(axis=1), heading - frames.facing, 0)
        distance = np.hypot(*(frames.centre - frames.driver).T)
        quantities.append(Covariate("distance", distance, "distance"))
    quantities += [
        Covariate("speed", speed, "speed"),
        Covariate("area", frames.area, "area"),
        Covariate("heading", heading, "heading", period=2 * np.pi, handed=True),
    ]
    return {quantity.name: quantity for quantity in quantities}


def _extra_names(study: Study, asked: Sequence[str] | None, measured: list[str]) -> list[str]:
    driven = "distance" in measured
    if asked is None:
        return ["speed", "heading", "distance"] if driven else ["speed"]
    columns = [name for name in study.runs.columns if name not in RUN_KEYS]
    if not driven and "distance" in {*asked} - {*columns}:
        raise InputError("The extra 'distance' needs a driver. Give the driver option (--driver).")
    numeric = [name for name in columns if study.runs[name].dtype.is_numeric()]
    return chosen_names(asked, [*measured, *numeric], columns)


def _run_values(study: Study, frames: Frames, name: str) -> Floats:
    check_numeric(study.runs[name])
    values = study.runs.select(RUN_KEYS).with_columns(value=study.run_numbers(name))
    joined = frames.runs.join(values, RUN_KEYS, "left", nulls_equal=True, maintain_order="left")
    return joined["value"].to_numpy()


def _clusters(runs: pl.DataFrame, run: Ints) -> Clusters:
    """The largest natural clusters that there are enough of, or else blocks of time."""
    levels = {"operator": ["operator"], "trial": ["operator", "task", "trial"], "run": [*RUN_KEYS]}
    present = np.bincount(run, minlength=runs.height) > 0
    for noun, keys in levels.items():
        if runs[noun].null_count():
            continue
        ranks = runs.select(pl.struct(keys).rank("dense")).to_series().to_numpy()
        used = np.unique(ranks[present])
        if len(used) >= FEWEST_CLUSTERS:
            return Clusters(np.searchsorted(used, ranks)[run], noun)
    return Clusters(np.arange(len(run)) * _TIME_BLOCKS // len(run), "time block", codes(run))


@dataclass(frozen=True)
class Response:
    """The group's motion, measured on the tracks and not on any model.

    Attributes
    ----------
    bands
        For the nearest, middle and farthest third of the frames: band, distance_from, distance_to,
        frames, and the mean speed, speed_away (from the driver) and area. Equal distances share a
        band, so there can be fewer than three.
    interval
        The 95% interval of speed_away in the nearest band, or None if the tracks are too few.
    clusters, cluster_unit
        What its jackknife left out in turn.
    """

    bands: pl.DataFrame
    interval: tuple[float, float] | None = None
    clusters: int = 0
    cluster_unit: str = ""

    @property
    def direction(self) -> Literal["away", "towards", "neither", "unclear"]:
        """Which way the group moves from a near driver, as far as the interval shows."""
        low, high = self.interval or (-np.inf, np.inf)
        if max(-low, high) <= _NEGLIGIBLE_SPEED * self.bands["speed"][0]:
            return "neither"
        return "away" if low > 0 else "towards" if high < 0 else "unclear"


def measure_response(examples: Examples) -> Response | None:
    """Sort the frames by the driver's distance. None if there is no driver."""
    if examples.away is None:
        return None
    distance = examples.values("distance")
    # Rounding must not sort a driver that keeps its distance into bands.
    band = np.searchsorted(np.quantile(distance, [1 / 3, 2 / 3]) * (1 + 1e-9), distance)
    rows = [
        {
            "band": name,
            "distance_from": distance[inside].min(),
            "distance_to": distance[inside].max(),
            "frames": int(inside.sum()),
            "speed": examples.values("speed")[inside].mean(),
            "speed_away": examples.away[inside].mean(),
            "area": examples.values("area")[inside].mean(),
        }
        for number, name in enumerate(("nearest", "middle", "farthest"))
        if (inside := band == number).any()
    ]
    if clusters := clusters_of_mean(examples.away, band == 0, examples.clusters):
        mean = mean_over_clusters(examples.away[band == 0], clusters)
        interval = float(mean.low), float(mean.high)
        return Response(pl.DataFrame(rows), interval, clusters.count, clusters.noun)
    return Response(pl.DataFrame(rows))
