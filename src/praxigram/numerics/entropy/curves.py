"""The eigen-entropy at given scales."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from praxigram.errors import InputError
from praxigram.numerics.arrays import Floats
from praxigram.numerics.entropy.columns import Columns, as_numbers, narrowed, summarise


def eigen_entropy(base: ArrayLike | None, extras: ArrayLike, scales: ArrayLike) -> float:
    """The entropy, in nats, of the eigenvalues of a base (n, d) beside scaled extras (n, m).

    >>> round(eigen_entropy([[1], [1], [-1], [-1]], [[2], [-2], [2], [-2]], [0.5]), 4)
    0.6931
    """
    return _entropy(*_scaled(summarise(base, extras), scales))


def entropy_grid(
    base: ArrayLike | None,
    extras: ArrayLike,
    scales: ArrayLike,
    vary: int | Sequence[int],
    factors: ArrayLike,
) -> Floats:
    """The eigen-entropy as one or two scales are multiplied by each of some factors.

    Parameters
    ----------
    vary
        One or two numbers of extra columns, from 0. The other columns keep their `scales`.
    factors
        (k,). The result is (k,) or (k, k), with an axis for each of `vary` in turn.
    """
    columns = summarise(base, extras)
    fixed, scaled = _scaled(columns, scales)
    chosen, steps = np.atleast_1d(vary), as_numbers(factors, "factors")
    known = chosen.dtype.kind in "iu" and np.isin(chosen, range(columns.extras)).all()
    if not known or chosen.shape not in ((1,), (2,)) or len(set(chosen)) < len(chosen):
        raise InputError(
            f"vary is {vary}. Give one or two different column numbers below {columns.extras}."
        )
    if steps.ndim != 1 or not np.isfinite(steps).all():
        raise InputError("factors must be a list of finite numbers.")
    entropies, multiples = [], np.ones(columns.extras)
    for place in product(steps, repeat=len(chosen)):
        multiples[chosen] = place
        entropies.append(_entropy(fixed, scaled * multiples))
    return np.reshape(entropies, (len(steps),) * len(chosen))


def _scaled(columns: Columns, scales: ArrayLike) -> tuple[Floats, Floats]:
    """The factors of the base and of the scaled extras."""
    numbers = as_numbers(scales, "scales")
    if numbers.shape != (columns.extras,) or not np.isfinite(numbers).all():
        raise InputError(
            f"scales must hold one finite number for each of the {columns.extras} extra columns."
        )
    factor = columns.factor * columns.spreads
    return narrowed(factor[:, : columns.width]), factor[:, columns.width :] * numbers


def _entropy(base: Floats, extras: Floats) -> float:
    factor = np.hstack([base, extras])
    if not factor.any():
        return 0.0
    factor /= np.abs(factor).max()
    values = np.linalg.eigvalsh(factor @ factor.T)
    parts = values[values > 0] / values[values > 0].sum()
    return max(0.0, float(-parts @ np.log(parts)))
