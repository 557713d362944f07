"""How strongly numbers or categories go with groups, where one operator's runs may be alike."""

from typing import NamedTuple

import numpy as np
from scipy.special import betaincc, chdtrc

from praxigram.stats.arrays import Floats, Ints


class Association(NamedTuple):
    """A strength from 0 to 1, corrected for chance, and the p-value of there being none."""

    strength: float
    p_value: float


def variance_explained(values: Floats, groups: Ints, operators: Ints) -> Association | None:
    """The share of variance between groups, less what chance gives. None if it cannot be told.

    With one run for each operator this is Kelley's epsilon squared, tested by the usual F.
    Otherwise the runs are divided by a design effect (Rao and Scott, 1981). Groups and operators
    are numbered from 0 without gaps.
    """
    centred = values - values.mean()
    total, moves = float(centred @ centred), int(groups.max())
    if not moves or not np.ptp(values):
        return None
    likeness = _likeness(_between(centred, operators) / total, operators)
    freedom = (len(values) - 1) / _design_effect(likeness, groups, operators)
    if freedom <= moves:
        return None
    share, chance = min(_between(centred, groups) / total, 1.0), moves / freedom
    p_value = betaincc(moves / 2, (freedom - moves) / 2, share)
    return Association(max((share - chance) / (1 - chance), 0.0), float(p_value))


def cramers_v(categories: Ints, groups: Ints, operators: Ints) -> Association | None:
    """Cramér's V with Bergsma's (2013) correction for bias. None if it cannot be told.

    All three are numbered from 0 without gaps. The design effect is as in `variance_explained`.
    """
    runs, moves = len(groups), np.array([groups.max(), categories.max()])
    if not moves.all():
        return None
    likeness = _likeness(_phi_squared(operators, categories) / moves[1], operators)
    freedom = (runs - 1) / _design_effect(likeness, groups, operators)
    room = (moves - moves**2 / freedom).min()
    if room <= 0:
        return None
    phi_squared = _phi_squared(groups, categories)
    strength = np.sqrt(np.clip((phi_squared - moves.prod() / freedom) / room, 0, 1))
    return Association(float(strength), float(chdtrc(moves.prod(), phi_squared * freedom)))


def _between(centred: Floats, groups: Ints) -> float:
    return float((np.bincount(groups, centred) ** 2 / np.bincount(groups)).sum())


def _cells(rows: Ints, columns: Ints) -> tuple[Ints, Ints, Floats]:
    width = columns.max() + 1
    cells, counts = np.unique(rows * width + columns, return_counts=True)
    return cells // width, cells % width, counts.astype(np.float64)


def _phi_squared(rows: Ints, columns: Ints) -> float:
    row, column, counts = _cells(rows, columns)
    return float((counts**2 / np.bincount(rows)[row] / np.bincount(columns)[column]).sum() - 1)


def _likeness(share: float, operators: Ints) -> float:
    """The values' correlation within operators, from the share of their variance between them.

    It is raised by one standard error (Fisher's), since too low a figure makes false claims.
    """
    runs, people = len(operators), int(operators.max()) + 1
    if people in (1, runs):
        return 0.0
    icc = float(np.clip(1 - (1 - share) * (runs - 1) / (runs - people), 0, 1))
    each = max(runs / people, 2)
    error = (1 - icc) * (1 + (each - 1) * icc) * (2 / (each * (each - 1) * (people - 1))) ** 0.5
    return float(min(icc + error, 1))


def _design_effect(likeness: float, groups: Ints, operators: Ints) -> float:
    """How many times more the groups differ by chance than they would with independent runs."""
    group, _, counts = _cells(groups, operators)
    together = (counts**2 / np.bincount(groups)[group]).sum()
    overall = (np.bincount(operators) ** 2).sum() / len(operators)
    return max(float(1 - likeness + likeness * (together - overall) / groups.max()), 1.0)
