"""What a group does when its driver is near, and when it is far."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from praxigram.shapes.examples import Examples
from praxigram.shapes.links import mean_interval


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
    """

    bands: pl.DataFrame
    interval: tuple[float, float] | None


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
    return Response(pl.DataFrame(rows), mean_interval(examples.away, band == 0, examples.batches))
