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


def travelling(*, runs=6, frames=200, rate=5, wander=0.1, shy=0.0, jitter=0.0, seed=0):
    """A group that walks its own way at its own speed, while a vehicle crosses its path.

    A `shy` group slows and swerves near the vehicle. `jitter` is the error of each position.
    """
    rng, dt = np.random.default_rng(seed), 1 / rate
    angle, pace = 2 * np.pi * rng.random(runs), rng.normal(1.3, 0.15, runs)
    centre, velocity = np.zeros(runs, dtype=complex), pace * np.exp(1j * angle)
    drive = 2 * np.exp(1j * (angle + rng.uniform(0.5, 2 * np.pi - 0.5, runs)))
    meeting = frames * dt * rng.uniform(0.3, 0.7, runs)
    driver = (velocity - drive) * meeting + 3 * rng.normal(size=(runs, 2)) @ [1, 1j]
    rows = []
    for _ in range(frames + 1):
        driver = driver + dt * drive
        away = centre - driver
        fear = shy * np.exp(-abs(away) / 4)
        angle += wander * np.sqrt(dt) * rng.normal(size=runs)
        wish = pace * np.exp(1j * angle) * (1 - np.minimum(fear, 1)) + fear * away / abs(away)
        velocity += dt * (wish - velocity) / 0.7
        velocity += 0.05 * np.sqrt(dt) * rng.normal(size=(runs, 2)) @ [1, 1j]
        centre = centre + dt * velocity
        rows.append([centre, driver])
    return _tracked(rows, dt, jitter, rng)


def following(*, runs=6, frames=200, rate=5, delay=None, jitter=0.0, seed=0):
    """A group that makes for a wandering leader or, given a `delay`, treads its path."""
    rng, dt = np.random.default_rng(seed), 1 / rate
    angle, turn, hurry = 2 * np.pi * rng.random(runs), np.zeros(runs), np.zeros(runs)
    centre, velocity = np.zeros((2, runs), dtype=complex)
    path, rows = [4 * np.exp(1j * angle)], []
    for _ in range(frames + 51):
        turn += -dt * turn / 2 + 0.3 * np.sqrt(dt) * rng.normal(size=runs)
        hurry += -dt * hurry / 4 + 0.2 * np.sqrt(dt) * rng.normal(size=runs)
        angle += dt * turn
        path.append(path[-1] + dt * np.exp(hurry + 1j * angle))
        ahead = path[-1] - centre
        wish = 2 * np.tanh(np.maximum(abs(ahead) - 2, 0) / 4) * ahead / abs(ahead)
        velocity += dt * (wish - velocity) / 0.8
        velocity += 0.05 * np.sqrt(dt) * rng.normal(size=(runs, 2)) @ [1, 1j]
        trodden = delay and path[max(len(path) - 1 - round(delay * rate), 0)]
        centre = centre + dt * velocity if delay is None else trodden
        rows.append([centre, path[-1]])
    return _tracked(rows[50:], dt, jitter, rng)


def _tracked(rows, dt, jitter, rng):
    places = np.array(rows).transpose(1, 2, 0)
    centre, driver = places + jitter * rng.normal(size=(*places.shape, 2)) @ [1, 1j]
    velocity = np.diff(centre).ravel() / dt
    centres, drivers = centre[:, 1:].ravel(), driver[:, 1:].ravel()
    return frames_of(len(centre), centres, velocity, drivers, 1 + abs(velocity) / 5, dt)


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
