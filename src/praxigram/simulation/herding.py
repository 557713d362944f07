"""A simulated flock and the dog that drives it round a fenced field.

Each sheep steers by a few urges: away from the dog, towards the flock, apart from its neighbours
and off the fence. Fear grows as the dog nears and strengthens the first two, which plants the
link that a shape model should find: the closer the dog, the faster and tighter the flock.

Positions are complex numbers, x + iy in metres, and all trials advance together.
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from praxigram.numerics.arrays import Floats
from praxigram.numerics.seeds import check_seed
from praxigram.study import Study

Points = NDArray[np.complex128]

TRIALS = 8
SHEEP = 12
FIELD = (90.0, 60.0)
"""The width and height of the field in metres, with a corner at the origin."""

_STEP = 0.1
_STEPS_PER_SAMPLE = 2
_SETTLING_STEPS = 50
_RECORDED_STEPS = 750

_FEAR_RANGE = 9.0
_FLIGHT_SPEED = 2.6
_ELBOW_ROOM = 3.0
_FENCE_RANGE = 6.0
_REACTION_TIME = 0.6
_DOG_SPEED = 5.0
_DOG_DISTANCES = (4.0, 22.0)
_ARRIVED = 8.0


def simulate_herding(*, seed: int = 0) -> Study:
    """Have a dog drive 12 sheep from goal to goal, in 8 trials of 75 s.

    The dog presses and hangs back by turns, between about 4 and 22 m from the flock. Some goals
    lie at the fence, which slows the sheep.

    Returns
    -------
    A Study with ``runs``, where ``simulated`` is true, and ``tracks`` in metres at 5 Hz, with the
    roles "sheep" and "dog". The same seed gives the same Study.
    """
    check_seed(seed)
    places = _drive(np.random.default_rng(seed))
    trials, samples, animals = places.shape
    names = pl.Series("run", [f"drive-{trial + 1}" for trial in range(trials)])
    ids = pl.Series([*(f"sheep-{number + 1:02}" for number in range(SHEEP)), "dog"])
    run, sample, animal = np.indices((trials, samples, animals)).reshape(3, -1)
    tracks = {
        "run": names.gather(run),
        "time": (sample * _STEP * _STEPS_PER_SAMPLE).round(1),
        "id": ids.gather(animal),
        "role": pl.Series(["sheep"] * SHEEP + ["dog"]).gather(animal),
        "x": places.real.ravel().round(3),
        "y": places.imag.ravel().round(3),
    }
    runs = names.to_frame().with_columns(
        task=pl.lit("herding"), trial=pl.int_range(1, trials + 1), simulated=True
    )
    return Study(runs=runs, tracks=pl.DataFrame(tracks))


def _drive(random: np.random.Generator) -> Points:
    """(trials, samples, sheep + 1): where each animal is, the dog last."""
    sheep = _anywhere(random, margin=20) + 2 * _scatter(random, SHEEP)
    dog = sheep.mean(axis=1, keepdims=True) + 12 * _unit(_scatter(random, 1))
    goal = _anywhere(random, margin=0)
    velocity, whim, dog_velocity = np.zeros_like(sheep), np.zeros_like(sheep), np.zeros_like(dog)
    phase, period = random.uniform(0, 2 * np.pi, (TRIALS, 1)), random.uniform(18, 32, (TRIALS, 1))
    near, far = _DOG_DISTANCES
    samples = []
    for step in range(-_SETTLING_STEPS, _RECORDED_STEPS):
        if step >= 0 and step % _STEPS_PER_SAMPLE == 0:
            samples.append(np.hstack([sheep, dog]))
        centre = sheep.mean(axis=1, keepdims=True)
        goal = np.where(abs(goal - centre) < _ARRIVED, _anywhere(random, margin=0), goal)
        slack = (1 + np.sin(phase + 2 * np.pi * step * _STEP / period)) / 2
        run = _dog_urge(dog, centre, goal, near * (far / near) ** slack)
        dog_velocity += (run - dog_velocity) * _STEP / _REACTION_TIME
        whim += -0.03 * whim + 0.04 * _scatter(random, SHEEP)
        urge = _held_by_fence(sheep, _sheep_urge(sheep, centre, dog) + whim)
        velocity += (urge - velocity) * _STEP / _REACTION_TIME
        sheep, dog = _in_field(sheep + velocity * _STEP), dog + dog_velocity * _STEP
    return np.stack(samples, axis=1)


def _sheep_urge(sheep: Points, centre: Points, dog: Points) -> Points:
    fear = np.exp(-((abs(centre - dog) / _FEAR_RANGE) ** 2) / 2)
    apart = sheep[:, :, None] - sheep[:, None, :]
    elbowing = (_unit(apart) * np.maximum(1 - abs(apart) / _ELBOW_ROOM, 0)).sum(axis=2)
    flight = _FLIGHT_SPEED * fear * _unit(sheep - dog)
    urge: Points = flight + (0.04 + 0.9 * fear) * (centre - sheep) + 0.7 * elbowing
    return urge


def _dog_urge(dog: Points, centre: Points, goal: Points, distance: Floats) -> Points:
    """Circle towards the side opposite the goal, rather than run through the flock."""
    bearing = _unit(dog - centre)
    turn = np.angle((centre - goal) * bearing.conj()).clip(-0.5, 0.5)
    urge = 1.2 * (centre + distance * bearing * np.exp(1j * turn) - dog)
    capped: Points = _unit(urge) * np.minimum(abs(urge), _DOG_SPEED)
    return capped


def _held_by_fence(sheep: Points, urge: Points) -> Points:
    """Fade out the part of each urge that points at a nearby fence."""
    parts = []
    for place, part, size in zip(
        (sheep.real, sheep.imag), (urge.real, urge.imag), FIELD, strict=True
    ):
        room = np.where(part > 0, size - place, place)
        parts.append(part * np.minimum(room / _FENCE_RANGE, 1))
    held: Points = parts[0] + 1j * parts[1]
    return held


def _in_field(places: Points) -> Points:
    inside: Points = places.real.clip(0, FIELD[0]) + 1j * places.imag.clip(0, FIELD[1])
    return inside


def _anywhere(random: np.random.Generator, *, margin: float) -> Points:
    corner = np.subtract(FIELD, margin)
    return random.uniform(margin, corner, (TRIALS, 2)).view(np.complex128)


def _scatter(random: np.random.Generator, count: int) -> Points:
    return random.standard_normal((TRIALS, 2 * count)).view(np.complex128)


def _unit(vectors: Points) -> Points:
    units: Points = vectors / np.maximum(abs(vectors), 1e-9)
    return units
