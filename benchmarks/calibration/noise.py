"""Kinds of noise, each with mean 0 and variance 1. A row is one operator's runs, in order."""

from collections.abc import Callable

import numpy as np

Noise = Callable[[np.random.Generator, tuple[int, int]], np.ndarray]

RHO = 0.6


def _skewed(rng, shape):
    """Log-normal, with a skewness of 3.3, as the times of a task have."""
    variance = 0.75**2
    return (rng.lognormal(-variance / 2, 0.75, shape) - 1) / np.sqrt(np.expm1(variance))


def _bounded(rng, shape):
    """Beta(4, 1): a share that piles up at its ceiling."""
    return (rng.beta(4, 1, shape) - 0.8) / np.sqrt(4 / 150)


def _pass_or_fail(rng, shape):
    return ((rng.random(shape) < 0.8) - 0.8) / 0.4


def _autocorrelated(rng, shape):
    values = rng.standard_normal(shape)
    for trial in range(1, shape[1]):
        values[:, trial] = RHO * values[:, trial - 1] + np.sqrt(1 - RHO**2) * values[:, trial]
    return values


def _unequal(rng, shape):
    """The noisiest operator in twenty varies five times as much as the steadiest."""
    return rng.standard_normal(shape) * rng.lognormal(-0.25, 0.5, (shape[0], 1))


NOISES: dict[str, Noise] = {
    "normal": lambda rng, shape: rng.standard_normal(shape),
    "skewed": _skewed,
    "bounded": _bounded,
    "pass or fail": _pass_or_fail,
    "autocorrelated": _autocorrelated,
    "unequal": _unequal,
}
