"""Tracks of simulated animals, among which a leader can be planted."""

import numpy as np
import polars as pl
from scipy.signal import lfilter

RATE = 5


def track_table(places, rate=RATE, **columns):
    """Places (frames, animals, axes) as tracks, with the ids a0, a1 and so on."""
    frame, animal = np.indices(places.shape[:2]).reshape(2, -1)
    axes = dict(zip("xyz", places.reshape(len(frame), -1).T, strict=False))
    table = pl.DataFrame({"time": frame / rate, "id": animal, **axes})
    constants = {name: pl.lit(value) for name, value in columns.items()}
    return table.with_columns(id=pl.format("a{}", "id"), **constants)


def flock(
    kind="together", runs=1, frames=300, animals=8, memory=2, jitter=0.01, stray=0.2, lead=0, seed=0
):
    """Animals whose rate of turning wanders, and lasts about `memory` seconds.

    Those that are "together" share a course, which a0 takes `lead` frames early, and each strays
    from it by about `stray` radians. "aligning" ones steer towards the others' last heading, and
    those "apart" ignore each other. `jitter` is the mean error of the tags, which differ.
    """
    rng, kept = np.random.default_rng(seed), np.exp(-1 / (RATE * memory))

    def wander(length, columns):
        shocks = rng.standard_normal((length + 300, columns))
        return lfilter([np.sqrt(1 - kept**2)], [1, -kept], shocks, axis=0)[300:]

    tables = []
    for run in range(runs):
        own = wander(frames, animals)
        if kind == "together":
            course = 0.5 / RATE * wander(frames + lead, 1).cumsum(axis=0)
            angle = course[:frames] + stray * rng.uniform(0.5, 1.5, animals) * own
            angle[:, :1] += course[lead:] - course[:frames]
        elif kind == "aligning":
            angle = np.zeros_like(own)
            for k in range(1, frames):
                angle[k] = 0.8 * angle[k - 1] + 0.2 * angle[k - 1].mean() + own[k] / RATE
        else:
            angle = rng.uniform(0, 2 * np.pi, animals) + 0.5 / RATE * own.cumsum(axis=0)
        steps = np.stack([np.cos(angle), np.sin(angle)], axis=-1) / RATE
        errors = jitter * rng.uniform(0, 2, (animals, 1)) * rng.standard_normal(steps.shape)
        places = 3 * rng.standard_normal((animals, 2)) + steps.cumsum(axis=0) + errors
        tables.append(track_table(places, run=f"run{run}"))
    return pl.concat(tables)
