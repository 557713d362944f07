"""How strongly profiles go with a label, when one operator's runs are not independent.

Profiles, operators and categories are (runs,) arrays, numbered from 0 without gaps.
"""

from typing import NamedTuple

import numpy as np
import scipy

from praxigram.numerics.arrays import Floats, Ints


class Association(NamedTuple):
    """A strength from 0 to 1, corrected for chance, and the p-value of there being none."""

    strength: float
    p_value: float


def variance_explained(values: Floats, profiles: Ints, operators: Ints) -> Association | None:
    """The share of variance between profiles, less what chance gives. None if it cannot be told.

    With one run for each operator this is Kelley's epsilon squared, tested by the usual F.
    """
    centred = values - values.mean()
    total, moves = float(centred @ centred), int(profiles.max())
    if not moves or not np.ptp(values):
        return None
    likeness = _likeness(_between(centred, operators) / total, operators)
    freedom = (len(values) - 1) / _design_effect(likeness, profiles, operators)
    if freedom <= moves:
        return None
    share, chance = min(_between(centred, profiles) / total, 1.0), moves / freedom
    p_value = scipy.stats.beta.sf(share, moves / 2, (freedom - moves) / 2)
    return Association(max((share - chance) / (1 - chance), 0.0), float(p_value))


def cramers_v(categories: Ints, profiles: Ints, operators: Ints) -> Association | None:
    """Cramér's V with Bergsma's correction for bias. None if it cannot be told."""
    runs, moves = len(profiles), np.array([profiles.max(), categories.max()])
    if not moves.all():
        return None
    likeness = _likeness(_phi_squared(operators, categories) / moves[1], operators)
    freedom = (runs - 1) / _design_effect(likeness, profiles, operators)
    room = (moves - moves**2 / freedom).min()
    if room <= 0:
        return None
    phi_squared = _phi_squared(profiles, categories)
    strength = np.sqrt(np.clip((phi_squared - moves.prod() / freedom) / room, 0, 1))
    return Association(
        float(strength), float(scipy.stats.chi2.sf(phi_squared * freedom, moves.prod()))
    )


def mean_with_interval(values: Floats, operators: Ints) -> tuple[float, float | None, float | None]:
    """A mean over runs and its 95% interval, by the jackknife over operators.

    One operator, or values that never differ, give no interval.
    """
    mean = float(values.mean())
    _, who, runs = np.unique(operators, return_inverse=True, return_counts=True)
    if len(runs) < 2 or not np.ptp(values):
        return mean, None, None
    shifts = np.bincount(who, values - mean) / (len(values) - runs)
    error = np.sqrt((len(runs) - 1) * shifts.var())
    reach = float(scipy.stats.t.ppf(0.975, len(runs) - 1) * error)
    return mean, mean - reach, mean + reach


def _between(centred: Floats, groups: Ints) -> float:
    return float((np.bincount(groups, centred) ** 2 / np.bincount(groups)).sum())


def _cells(rows: Ints, columns: Ints) -> tuple[Ints, Ints, Floats]:
    table = scipy.sparse.csr_array((np.ones(len(rows)), (rows, columns))).tocoo()
    return table.row.astype(np.int64), table.col.astype(np.int64), table.data


def _phi_squared(rows: Ints, columns: Ints) -> float:
    row, column, counts = _cells(rows, columns)
    return float((counts**2 / np.bincount(rows)[row] / np.bincount(columns)[column]).sum() - 1)


def _likeness(share: float, operators: Ints) -> float:
    """The label's correlation within operators, from the share of its variance between them."""
    runs, people = len(operators), int(operators.max()) + 1
    if people in (1, runs):
        return 0.0
    return float(np.clip(1 - (1 - share) * (runs - 1) / (runs - people), 0, 1))


def _design_effect(likeness: float, profiles: Ints, operators: Ints) -> float:
    """How many times more the profiles differ by chance than they would with independent runs."""
    profile, _, counts = _cells(profiles, operators)
    together = (counts**2 / np.bincount(profiles)[profile]).sum()
    overall = (np.bincount(operators) ** 2).sum() / len(operators)
    return max(float(1 - likeness + likeness * (together - overall) / profiles.max()), 1.0)
