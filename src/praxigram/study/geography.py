"""Latitude and longitude as metres, by an azimuthal equidistant projection of WGS 84."""

from collections.abc import Mapping

import numpy as np
import polars as pl
from polars import col

from praxigram.errors import InputError
from praxigram.numerics.arrays import Floats
from praxigram.study.columns import plain_name
from praxigram.study.origin import places
from praxigram.study.schema import DEGREES, RUN_KEYS
from praxigram.wording import percent

_EARTH_RADIUS = 6_371_000  # m
# Runs this near each other share an origin, which stretches their lengths by under 0.005%.
_ONE_SITE = 100_000  # m
_NOTABLE_STRETCH = 0.01


def named_as_degrees(frame: pl.DataFrame, headers: Mapping[str, str]) -> dict[str, str]:
    """New names for an x and a y of tracks that were taken from a longitude and a latitude.

    `headers` has each column of the file, with the name that it took in `frame`.
    """
    meant = {spelling: one.name for one in DEGREES for spelling in (one.name, *one.synonyms)}
    names = {
        new: meant.get(plain_name(old), "") for old, new in headers.items() if new in ("x", "y")
    }
    if set(names.values()) != set(meant.values()) - set(frame.columns) or len(names) < 2:
        return {}
    return (
        {} if frame.select((col("x", "y").abs().median() > 360).any()).row(0) != (0, 0) else names
    )


def projected(tracks: pl.DataFrame) -> tuple[pl.DataFrame, tuple[str, ...]]:
    """Give x (east) and y (north), in metres, to the runs that have only degrees, with a note."""
    if not {"latitude", "longitude"} <= set(tracks.columns):
        return tracks, ()
    absent = (axis for axis in "xy" if axis not in tracks.columns)
    tracks = tracks.with_columns(pl.lit(None, pl.Float64).alias(axis) for axis in absent)
    run = [col(key) for key in (*RUN_KEYS, "trial") if key in tracks.columns] or [pl.lit(0)]
    in_degrees = col("latitude").is_not_null() & col("longitude").is_not_null()
    lengths = col("x").is_not_null()
    mixed = in_degrees & ~lengths.any().over(*run, "id") & lengths.any().over(run)
    if (rows := tracks.filter(mixed)).height:
        raise InputError(
            f"{places(rows.head(1), 'tracks')[0]} has only a latitude and a longitude, and others "
            "in its run have x and y. Give the whole run in one of those ways."
        )
    wanted = tracks.with_row_index("__row__").filter(in_degrees & ~lengths.any().over(run))
    if wanted.is_empty():
        return tracks, ()
    metres, reach, shared = np.array(tracks.select("x", "y").to_numpy()), 0.0, None
    for part in (rows for _, rows in wanted.group_by(run, maintain_order=True)):
        degrees = part.select("longitude", "latitude").to_numpy()
        origin = _middle(degrees)
        shared = origin if shared is None else shared
        if np.hypot(*_metres(origin[None], shared)[0]) < _ONE_SITE:
            origin = shared
        metres[part["__row__"]] = own = _metres(degrees, origin)
        reach = max(reach, float(np.quantile(np.hypot(*own.T), 0.99)))
    note = "Latitude and longitude were projected to metres east and north of the tracks' middle."
    if (stretch := 1 / np.sinc(reach / _EARTH_RADIUS / np.pi) - 1) > _NOTABLE_STRETCH:
        note += (
            f" The tracks reach {reach / 1000:,.0f} km from it, where lengths are up to "
            f"{percent(stretch)} too long. Split them into runs by place."
        )
    axes = (pl.Series(axis, metres[:, at], nan_to_null=True) for at, axis in enumerate("xy"))
    return tracks.with_columns(axes), (note,)


def _middle(degrees: Floats) -> Floats:
    """The median direction from the Earth's centre, which the date line does not disturb."""
    longitude, latitude = np.radians(degrees).T
    level = np.cos(latitude)
    x, y, z = np.median([level * np.cos(longitude), level * np.sin(longitude), np.sin(latitude)], 1)
    return np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))])


def _metres(degrees: Floats, origin: Floats) -> Floats:
    """Each point lies at its true distance and bearing from the origin."""
    from pyproj import Geod

    start = np.broadcast_to(origin, degrees.shape)
    bearing, _, distance = Geod(ellps="WGS84").inv(*start.T.tolist(), *degrees.T.tolist())
    angle = np.radians(bearing)
    return np.asarray(np.column_stack([np.sin(angle), np.cos(angle)]) * np.c_[distance])
