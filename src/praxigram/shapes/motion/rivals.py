"""The simpler forecasts that the model must beat, and the guess at the driver that all share."""

from collections.abc import Callable

import numpy as np

from praxigram.numerics.arrays import Floats
from praxigram.shapes.motion.episodes import STEPS, Episodes, directions, lengths

Rival = Callable[[Episodes, Episodes, Floats], Floats]
"""From training episodes, test episodes and the driver's guessed path, centres (n, STEPS, 2)."""

_REWEIGHTINGS = 5
_INERTIAS = (0, 0.5, 1, 2, 4, 8, 16, 32, 64)


def guess_path(train: Episodes, test: Episodes) -> Floats:
    """Extrapolate the driver from the start of each test episode alone: (n, STEPS, 2)."""

    def clues(e: Episodes) -> Floats:
        away = e.centre - e.driver
        return np.stack([e.driver_velocity, e.velocity, e.trend, away, directions(away)], axis=-1)

    moves = train.path - train.driver[:, None]
    return test.driver[:, None] + _extrapolated(clues(train), moves, clues(test))


def _extrapolated(clues: Floats, moves: Floats, new_clues: Floats) -> Floats:
    """Mix vectors (n, 2, clues) into each step's move, weighted for the least mean distance."""
    sizes = np.sqrt((clues**2).mean(axis=(0, 1)))
    sizes[sizes == 0] = 1
    flat = (clues / sizes).reshape(-1, len(sizes))
    targets = moves.transpose(0, 2, 1).reshape(-1, STEPS)
    products = (flat[:, :, None] * flat[:, None]).reshape(len(flat), -1)
    weights = np.ones_like(targets)
    for _ in range(_REWEIGHTINGS):
        gram = (weights.T @ products).reshape(STEPS, len(sizes), -1)
        mix = (np.linalg.pinv(gram, 1e-10) @ ((weights * targets).T @ flat)[..., None])[..., 0].T
        miss = np.sqrt(((flat @ mix - targets).reshape(-1, 2, STEPS) ** 2).sum(axis=1))
        floor = np.maximum(0.1 * miss.mean(axis=0), 1e-100)
        weights = np.repeat(floor / (miss + floor), 2, axis=0)
    return np.asarray((new_clues / sizes) @ mix).transpose(0, 2, 1)


def _constant_velocity(_train: Episodes, test: Episodes, _path: Floats) -> Floats:
    times = test.step * np.arange(1.0, STEPS + 1)
    return test.centre[:, None] + test.velocity[:, None] * times[:, None]


def _damped_velocity(train: Episodes, test: Episodes, _path: Floats) -> Floats:
    moves = train.centres - train.centre[:, None]
    ahead = _extrapolated(train.velocity[..., None], moves, test.velocity[..., None])
    return test.centre[:, None] + ahead


def _rule_based(train: Episodes, test: Episodes, path: Floats) -> Floats:
    """One speed, along a mix of the last heading and straight away from a driver within range."""
    speed = float(np.median(lengths(train.velocity)))
    reach = float(np.quantile(lengths(train.centre - train.driver), 0.99))

    def roll(episodes: Episodes, driver: Floats, inertia: float) -> Floats:
        centres, centre = np.empty_like(driver), episodes.centre
        heading = directions(episodes.velocity)
        for k in range(STEPS):
            away = centre - driver[:, k]
            heading = directions(inertia * heading + directions(away))
            centre = centre + episodes.step * speed * heading * (lengths(away) <= reach)[:, None]
            centres[:, k] = centre
        return centres

    inertia = min(_INERTIAS, key=lambda i: train.errors(roll(train, train.path, i)).mean())
    return roll(test, path, inertia)


def _static(train: Episodes, test: Episodes, path: Floats) -> Floats:
    """The velocity as a linear function of the driver's distance alone, with no memory."""
    away = train.centre - train.driver
    scale = lengths(away).mean() or 1.0
    design = np.column_stack([np.ones(len(train)), lengths(away) / scale])
    base, slope = np.linalg.lstsq(design, (train.velocity * directions(away)).sum(axis=1))[0]
    centres, centre = np.empty_like(path), test.centre
    for k in range(STEPS):
        away = centre - path[:, k]
        centre = centre + test.step * (base * directions(away) + slope * away / scale)
        centres[:, k] = centre
    return centres


RIVALS: dict[str, Rival] = {
    "constant_velocity": _constant_velocity,
    "damped_velocity": _damped_velocity,
    "rule_based": _rule_based,
    "static": _static,
}
