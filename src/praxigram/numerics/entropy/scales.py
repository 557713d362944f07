"""Scales for extra parameters: those of greatest eigen-entropy, and the usual alternatives."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from praxigram.errors import InputError
from praxigram.numerics.arrays import Floats, Ints
from praxigram.numerics.entropy.columns import Columns, narrowed, summarise
from praxigram.numerics.entropy.solver import TOLERANCE, best_shares
from praxigram.wording import listed, quoted

WEIGHTINGS = ("entropy", "none", "zscore", "mfa")

_NEGLIGIBLE_SHARE = 1e-6


@dataclass(frozen=True, eq=False)
class EntropyScales:
    """The scales at which the eigenvalues are most even.

    Attributes
    ----------
    scales
        (extras,): what to multiply each extra column by, the base having 1.
    shares, base_share
        The part of the scaled variance in each extra column, and in the base. They sum to 1.
    entropy
        That of the normalised eigenvalues, in nats.
    gap
        No scales can beat `entropy` by more than this.
    converged
        False if the solver stopped with a gap above 1e-9.
    constant
        The numbers, from 0, of the extras that do not vary. Their scale and share are 0.
    redundant
        Those whose group adds nothing to the other columns. Its share is under a millionth.
    """

    scales: Floats
    shares: Floats
    base_share: float
    entropy: float
    gap: float
    iterations: int
    converged: bool
    constant: tuple[int, ...]
    redundant: tuple[int, ...]


def entropy_scales(
    base: ArrayLike | None, extras: ArrayLike, *, groups: Iterable[Hashable] | None = None
) -> EntropyScales:
    """Find the scales of extra parameters that maximise the entropy of the PCA's eigenvalues.

    The criterion is that of Sumpter, Boyle and Tillett (BMVC 1997). It rewards independence, not
    relevance: a column of noise gets a full share.

    Parameters
    ----------
    base
        (n, d): columns in one unit, such as a shape's coordinates. If it is None or does not
        vary, only the ratios of the scales matter, and they are set so that the scaled variances
        average 1 over the columns that vary.
    extras
        (n, m): columns in any units. Pass angles through `praxigram.numerics.angles.about` first.
    groups
        A label for each extra column. Columns with the same label share one scale.

    Examples
    --------
    >>> base = [[1, 1], [1, -1], [-1, 1], [-1, -1]]
    >>> found = entropy_scales(base, [[50], [-50], [-50], [50]])
    >>> found.scales.round(6), round(found.entropy, 4)
    (array([0.02]), 1.0986)
    """
    columns = summarise(base, extras)
    blocks = _blocks(columns, groups)
    if not blocks:
        nothing = np.zeros(columns.extras)
        constant = tuple(range(columns.extras))
        return EntropyScales(nothing, nothing.copy(), 0.0, 0.0, 0.0, 0, True, constant, ())

    spreads, width = columns.spreads, columns.width
    sizes = [np.hypot.reduce(spreads[block]) for block in blocks]
    point, iterations = best_shares(
        [
            narrowed(columns.factor[:, block] * (spreads[block] / size))
            for block, size in zip(blocks, sizes, strict=True)
        ]
    )
    has_base = spreads[:width].any()
    total = sizes[0] / np.sqrt(point.shares[0]) if has_base else np.sqrt(np.count_nonzero(spreads))
    scales, shares = np.zeros((2, len(spreads)))
    negligible = np.zeros(len(spreads), dtype=bool)
    for block, size, share in zip(blocks, sizes, point.shares, strict=True):
        scales[block] = total * np.sqrt(share) / size
        shares[block] = share * (spreads[block] / size) ** 2
        negligible[block] = share < _NEGLIGIBLE_SHARE
    return EntropyScales(
        scales=scales[width:],
        shares=shares[width:],
        base_share=float(shares[:width].sum()),
        entropy=point.entropy,
        gap=point.gap,
        iterations=iterations,
        converged=point.gap <= TOLERANCE,
        constant=tuple(np.flatnonzero(spreads[width:] == 0).tolist()),
        redundant=tuple(np.flatnonzero(negligible[width:]).tolist()),
    )


def weighting(
    name: str,
    base: ArrayLike | None,
    extras: ArrayLike,
    *,
    groups: Iterable[Hashable] | None = None,
) -> Floats:
    """The scale of each extra column under one of `WEIGHTINGS`; arguments as in `entropy_scales`.

    "none" keeps the units. "zscore" gives each column a variance of 1. "mfa" (multiple factor
    analysis) gives each group the base's first eigenvalue, or 1 without a base. All but "none"
    give a constant column 0.

    >>> weighting("mfa", [[0], [3], [6]], [[0], [20], [10]]).round(6)
    array([0.3])
    """
    if name not in WEIGHTINGS:
        raise InputError(f"There is no scale {quoted(name)}. Use {listed(WEIGHTINGS, last='or')}.")
    if name == "entropy":
        return entropy_scales(base, extras, groups=groups).scales
    columns = summarise(base, extras)
    if name == "none":
        return np.ones(columns.extras)
    scales = np.zeros(len(columns.spreads))
    for block in _blocks(columns, groups if name == "mfa" else None):
        scales[block] = 1 / np.linalg.norm(columns.factor[:, block] * columns.spreads[block], 2)
    of_base = scales[: columns.width].max(initial=0) if name == "mfa" else 0
    return scales[columns.width :] / (of_base or 1.0)


def _blocks(columns: Columns, groups: Iterable[Hashable] | None) -> list[Ints]:
    """The varying columns of the base and then of each group, leaving out those with none."""
    members: dict[Hashable, list[int]] = {}
    try:
        labels = range(columns.extras) if groups is None else groups
        for column, label in zip(range(columns.extras), labels, strict=True):
            members.setdefault(label, []).append(columns.width + column)
    except (TypeError, ValueError):
        raise InputError(
            f"groups must hold one label for each of the {columns.extras} extra columns. "
            "Give the same label to columns that share a scale."
        ) from None
    blocks = [np.arange(columns.width), *map(np.array, members.values())]
    return [varying for block in blocks if len(varying := block[columns.spreads[block] > 0])]
