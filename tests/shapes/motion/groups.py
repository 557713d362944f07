"""Frames of a simulated group whose rule is known, written apart from the model's own."""

import numpy as np
import polars as pl

from praxigram.shapes.tracking.frames import Frames


def chased(*, runs=4, frames=250, rate=5, push=1.5, rush=0.0, fence=np.inf, trials=None, seed=0):
    """A group that flees a wandering driver, and is smaller when the driver is near."""
    rng, dt = np.random.default_rng(seed), 1 / rate
    centre, velocity, pace = np.zeros((3, runs), dtype=complex)
    driver = centre + 5 * np.exp(2j * np.pi * rng.random(runs))
    rows = []
    for _ in range(frames):
        away = centre - driver
        heading, felt = away / abs(away), np.maximum(1 - abs(away) / 12, 0)
        noise = rng.normal(size=(2, runs, 2)) @ [1, 1j] * np.sqrt(dt)
        pace += dt * (0.4 * (abs(away) - 4) * heading - 0.5 * pace) + noise[0]
        driver = driver + dt * pace
        approach = np.maximum((pace / heading).real, 0)
        velocity += dt * ((push + rush * approach) * felt * heading - 0.6 * velocity)
        velocity += 0.05 * noise[1]
        out = centre / np.maximum(abs(centre), 1e-9)
        velocity -= out * np.maximum((velocity / (out + 1e-12)).real, 0) * (abs(centre) > fence)
        centre = centre + dt * velocity
        rows.append([centre, velocity.copy(), driver])
    centre, velocity, driver = np.array(rows).transpose(1, 2, 0).reshape(3, -1)
    return frames_of(runs, centre, velocity, driver, 1 + abs(centre - driver) / 5, dt, trials)


def frames_of(runs, centre, velocity, driver, radius, dt=0.2, trials=None):
    """Equally long runs of a round group, from positions and velocities as complex numbers."""
    frames = len(centre) // runs
    run = np.repeat(np.arange(runs), frames)
    names = pl.DataFrame({"run": [f"run-{k}" for k in range(runs)]})
    return Frames(
        runs=names.with_columns(
            operator=pl.lit("a"),
            task=pl.lit("b"),
            trial=pl.Series(trials or [None] * runs, dtype=int),
        ),
        run=run,
        stretch=run,
        time=np.tile(np.arange(frames) * dt, runs),
        centre=_pairs(centre),
        velocity=_pairs(velocity),
        facing=np.angle(centre - driver),
        outline=_pairs(radius[:, None] * np.exp(2j * np.pi * np.arange(8) / 8)),
        area=2 * np.sqrt(2) * radius**2,
        driver=_pairs(driver),
    )


def _pairs(numbers):
    return np.stack([numbers.real, numbers.imag], axis=-1)
