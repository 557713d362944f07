"""Statistics of many features at once, within groups of rows. NaN is a gap."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from praxigram.stats.arrays import Floats, Ints, codes, group_means, group_sums, ratio
from praxigram.stats.design import MOST_TASKS
from praxigram.stats.inference import Estimate, jackknife
from praxigram.stats.mixed import Ratios, Terms, fit_mixed, linked_levels
from praxigram.stats.noise import moderate_variances

CHANCE = 0.01
"""The level for the best of many features: stricter than `LEVEL`, since more is built on it."""
FEWEST_PEOPLE = 3
"""With fewer operators, how much they differ is unknown, and so is any error that rests on it."""


class Groups:
    """The rows that share every key. Groups are numbered in the order of their keys.

    >>> Groups(np.array([7, 3, 7])).mean(np.array([[1.0], [5.0], [np.nan]])).tolist()
    [[5.0], [1.0]]
    """

    def __init__(self, *keys: Ints | Floats) -> None:
        joined = np.zeros(len(keys[0]), np.int64)
        for key in keys:
            joined = joined * len(key) + codes(key)
            _, first, joined = np.unique(joined, return_index=True, return_inverse=True)
        self.codes: Ints = joined
        self.first: Ints = first
        self.size = len(first)

    def sum(self, values: Floats) -> Floats:
        """The total of each group, of shape (groups, columns)."""
        return group_sums(np.where(np.isnan(values), 0.0, values), self.codes)

    def count(self, values: Floats) -> Floats:
        """How many values each group has."""
        return known_counts(values, self.codes)

    def mean(self, values: Floats) -> Floats:
        """The mean of each group."""
        return known_means(values, self.codes)

    def centred(self, values: Floats) -> Floats:
        """Each value less the mean of its group."""
        return centred(values, self.codes)

    def deviation(self, values: Floats) -> Floats:
        """The standard deviation of each group of two or more, dividing by n as in eq. 4."""
        spread = np.sqrt(self.mean(self.centred(values) ** 2))
        return np.where(self.count(values) > 1, spread, np.nan)

    def ranks(self, values: Floats) -> Floats:
        """Each value's rank in its group, less the mean rank. Ties share their ranks."""
        frame = pl.DataFrame(values, orient="row", nan_to_null=True)
        ranks = frame.select(pl.all().rank().over(pl.lit(pl.Series(self.codes))))
        return self.centred(ranks.to_numpy().astype(np.float64))


def numbered(names: pl.Series) -> Ints:
    """Number names from 0 in their sorted order. Gaps count as one name, the first."""
    return names.cast(pl.String).fill_null("").rank("dense").to_numpy().astype(np.int64) - 1


def columns_of(table: pl.DataFrame, names: Sequence[str]) -> Floats:
    """These columns, shape (rows, names). One that is absent or infinite is a gap."""
    values = np.full((table.height, len(names)), np.nan)
    for at, name in enumerate(names):
        if name in table:
            values[:, at] = table[name].cast(pl.Float64).to_numpy()
    return np.where(np.isfinite(values), values, np.nan)


def known(values: Floats) -> Floats:
    """How many values each column has."""
    return np.asarray((~np.isnan(values)).sum(axis=0), np.float64)


def average(values: Floats) -> Floats:
    """The mean of each column's values, or a gap if it has none."""
    return ratio(np.nansum(values, axis=0), known(values))


def known_counts(values: Floats, group: Ints, groups: int = 0) -> Floats:
    """How many values each group has."""
    return group_sums((~np.isnan(values)).astype(np.float64), group, groups)


def known_means(values: Floats, group: Ints, groups: int = 0) -> Floats:
    """The mean of each group's values, or a gap if it has none."""
    sums = group_sums(np.where(np.isnan(values), 0.0, values), group, groups)
    return ratio(sums, known_counts(values, group, groups))


def centred(values: Floats, group: Ints) -> Floats:
    """Each value less the mean of its group."""
    return values - known_means(values, group)[group]


def two_way_effects(
    frame: pl.DataFrame, value: str, first: Sequence[str], second: Sequence[str]
) -> tuple[pl.Series, pl.Series]:
    """Each row's effect of two factors, by least squares. A factor is a list of columns.

    What the data cannot share out between the two goes to the first. Past `MOST_TASKS` levels of
    both, the rarest levels of the smaller factor share one effect.

    >>> frame = pl.DataFrame({"v": [1.0, 3, 3, 5], "step": [*"abab"], "who": [*"xxyy"]})
    >>> [one.round(9).to_list() for one in two_way_effects(frame, "v", ["step"], ["who"])]
    [[2.0, 4.0, 2.0, 4.0], [-1.0, -1.0, 1.0, 1.0]]
    """
    found, given = np.full((2, frame.height), np.nan), frame[value].is_not_null().to_numpy()
    if given.any():
        rows = frame.select(value, *dict.fromkeys([*first, *second])).filter(given)
        row = pl.int_range(pl.len())
        levels = rows.with_columns(_row=row).select(
            a=pl.col("_row").min().over(first), b=pl.col("_row").min().over(second)
        )
        a, b = (codes(level.to_numpy()) for level in levels)
        group, factor = (a, b) if a.max() >= b.max() else (b, a)
        by_frequency = np.argsort(np.argsort(-np.bincount(factor), kind="stable"))
        factor = np.minimum(by_frequency, MOST_TASKS)[factor]
        terms = Terms(group, factor, np.empty((len(a), 0)), fixed_groups=True)
        fit = fit_mixed(rows[value].to_numpy(), terms, ratios=Ratios())
        effects = [group_means(fit.residuals, group)[group], fit.factor_effects[factor]]
        of_first, of_second = effects if group is a else effects[::-1]
        linked = linked_levels(group, factor)[factor]
        shared = group_means(of_second, linked)[linked]
        found[:, given] = of_first + shared, of_second - shared
    one, other = (pl.Series(value, effect, nan_to_null=True) for effect in found)
    return one, other


def clustered_p(
    value: Floats, variance: Floats, clustered: Floats, people: Floats | Ints
) -> Floats:
    """Two-sided p values for many features, which hold when an operator's runs are alike.

    `variance` is for independent runs, and `clustered` takes each of the `people` as one
    observation. Their ratio, the design effect, is moderated across the features as in limma
    (Smyth 2004). No p value is below that for independent runs.
    """
    effect = ratio(clustered, variance)
    df = np.where(np.isnan(effect), 0.0, np.maximum(people - 1, 0))
    effect, total, _ = moderate_variances(np.nan_to_num(effect) * df, df, np.zeros(len(df), int))
    by_people = Estimate.of(value, np.sqrt(variance * effect), total).untested(df < 1)
    return np.maximum(by_people.p, Estimate.of(value, np.sqrt(variance), np.inf).p)


def correlation_interval(estimates: Floats, people: Floats, df: Floats) -> tuple[Floats, Floats]:
    """The 95% interval of correlations, by the jackknife over operators on Fisher's z.

    A few operators can agree by luck, so no error is below that of independent pairs.

    Parameters
    ----------
    estimates
        (1 + operators, ...): with everyone, and then without each operator.
    people, df
        The operators behind each correlation, and its pairs less the means taken from them.
    """
    inward = df / (df + 1)  # Keeps a perfect correlation finite.
    r = estimates.clip(-1, 1) * inward
    # By the delta method: on z itself, one replicate near 1 would swamp the rest.
    error = jackknife(r[0], np.where(np.isnan(r[1:]), r[0], r[1:])).error / (1 - r[0] ** 2)
    least = np.sqrt(ratio(np.ones_like(df), df))
    found = Estimate.of(np.arctanh(r[0]), np.maximum(error, least), people - 1)
    found = found.untested(people < FEWEST_PEOPLE)
    low, high = (ratio(np.tanh(end), inward).clip(-1, 1) for end in (found.low, found.high))
    return low, high
