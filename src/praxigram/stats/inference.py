"""Estimates with their intervals and tests, and the one policy for multiple tests."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

from praxigram.stats.arrays import Bools, Floats, Ints, codes, group_sums

LEVEL = 0.05
"""The level of every test, and one less the confidence of every interval."""


@dataclass(frozen=True)
class Estimate:
    """Values whose errors follow Student's t. All three arrays broadcast together.

    Where the standard error or the degrees of freedom are NaN, the design supports no claim, and
    the interval and the p value are NaN too.

    Examples
    --------
    >>> found = Estimate.of(2.0, error=0.5, df=9)
    >>> round(float(found.low), 3), round(float(found.p), 4)
    (0.869, 0.0031)
    """

    value: Floats
    error: Floats
    df: Floats

    @classmethod
    def of(cls, value: ArrayLike, error: ArrayLike, df: ArrayLike) -> "Estimate":
        """From numbers or arrays."""
        parts = np.broadcast_arrays(*(np.asarray(part, np.float64) for part in (value, error, df)))
        return cls(*parts)

    @classmethod
    def combined(cls, value: ArrayLike, *parts: tuple[ArrayLike, ArrayLike]) -> "Estimate":
        """From independent variances, each with its degrees of freedom (Satterthwaite, 1946)."""
        variances = [(np.asarray(variance, np.float64), np.asarray(df)) for variance, df in parts]
        total = sum(variance for variance, _ in variances)
        with np.errstate(divide="ignore", invalid="ignore"):
            df = 1 / sum(np.where(v > 0, (v / total) ** 2 / df, 0) for v, df in variances)
        return cls.of(value, np.sqrt(total), df)

    def __getitem__(self, which: Any) -> "Estimate":
        return Estimate.of(self.value[which], self.error[which], self.df[which])

    def scaled(self, factor: ArrayLike, offset: ArrayLike = 0) -> "Estimate":
        """The estimate of factor × value + offset."""
        by = np.asarray(factor)
        return Estimate.of(self.value * by + np.asarray(offset), self.error * np.abs(by), self.df)

    def untested(self, where: Bools | bool) -> "Estimate":
        """The same values, with no interval or test at these places."""
        return Estimate.of(self.value, np.where(where, np.nan, self.error), self.df)

    def margin(self, level: float = LEVEL) -> Floats:
        """Half the width of the interval that misses the truth with this chance."""
        distinct, place = np.unique(self.df, return_inverse=True)  # The quantile is slow.
        return np.asarray(stdtrit(distinct, 1 - level / 2)[place] * self.error)

    @property
    def low(self) -> Floats:
        """The lower end of the 95% interval."""
        return self.value - self.margin()

    @property
    def high(self) -> Floats:
        """The upper end of the 95% interval."""
        return self.value + self.margin()

    @property
    def p_below(self) -> Floats:
        """The one-sided p value for the claim that the truth is below 0."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.asarray(stdtr(self.df, self.value / self.error))

    @property
    def p(self) -> Floats:
        """The two-sided p value of a true value of 0."""
        return 2 * Estimate(-np.abs(self.value), self.error, self.df).p_below

    def columns(self, name: str = "estimate", level: float = LEVEL) -> dict[str, Floats]:
        """The value under this name, with low and high, for a table."""
        margin = self.margin(level)
        return {name: self.value, "low": self.value - margin, "high": self.value + margin}


def adjust(
    p: Floats,
    *,
    control: Literal["fdr", "fwer"] = "fdr",
    tests: int = 0,
    families: float = 1,
) -> Floats:
    """Adjust the p values of one family of tests. A claim needs an adjusted p below `LEVEL`.

    A family is one question, asked of many operators, steps, features or pairs. Families never
    share their p values, so a column that plainly changes cannot lend its certainty to another.

    Parameters
    ----------
    p
        Shape (n,). NaN is no test, and stays NaN.
    control
        "fdr" is for a list of names that is read as a whole, such as who improves. It is Benjamini
        and Hochberg's procedure, run again without counting the tests that the first run rejects
        (the two stages of Benjamini, Krieger and Yekutieli 2006, both at `LEVEL`).
        "fwer" (Holm) is for claims that are each quoted alone, such as who beats whom.
    tests
        The size of the family, if the data chose which of its tests to list.
    families
        How many families share the level equally (Bonferroni), as the measures of a study do.

    Examples
    --------
    >>> p = np.array([0.4, np.nan, 0.01, 0.04])
    >>> adjust(p).round(2).tolist(), adjust(p, control="fwer").round(2).tolist()
    ([0.4, nan, 0.02, 0.04], [0.4, nan, 0.03, 0.08])
    """
    adjusted = np.full(len(p), np.nan)
    order = np.argsort(p, kind="stable")[: np.isfinite(p).sum()]
    if len(order):
        size, ordered = max(tests, len(order)), p[order].clip(0, 1)
        if control == "fwer":
            adjusted[order] = families * np.maximum.accumulate(
                ordered * (size - np.arange(len(order)))
            )
        else:
            # Not scipy.stats.false_discovery_control, whose import takes half a second.
            by_rank = ordered * families * size / np.arange(1, len(order) + 1)
            first = np.minimum.accumulate(by_rank[::-1])[::-1]
            true_nulls = max(size - int((first < LEVEL).sum()), 1)
            adjusted[order] = np.maximum(first * true_nulls / size, ordered * families)
    return np.asarray(np.minimum(adjusted, 1))


def jackknife(value: ArrayLike, left_out: Floats) -> Estimate:
    """An estimate's error, from its values with each cluster left out in turn, (clusters, ...).

    >>> x = np.array([1.0, 2, 6])
    >>> bool(np.isclose(jackknife(3, (x.sum() - x) / 2).error, x.std(ddof=1) / 3**0.5))
    True
    """
    df = len(left_out) - 1
    return Estimate.of(value, np.sqrt(df * left_out.var(axis=0)), df)


def left_out_means(values: Floats, cluster: Ints) -> Floats:
    """(clusters,): the mean without each cluster in turn. They are numbered from 0 without gaps."""
    sums = values.sum() - group_sums(values, cluster)
    return np.asarray(sums / (len(values) - np.bincount(cluster)))


def clustered_mean(values: Floats, cluster: Ints) -> Estimate:
    """A mean, with its error by the jackknife over clusters. One cluster gives no interval."""
    mean, own = values.mean(), codes(cluster)
    if not own.any():
        return Estimate.of(mean, np.nan, np.nan)
    return jackknife(mean, left_out_means(values - mean, own))


def permutation_p(observed: ArrayLike, shuffled: Floats) -> Floats:
    """How often a statistic is as large with the labels shuffled, (shuffles, ...).

    The data counts as one of the shuffles, so p is never 0 (Phipson and Smyth, 2010).

    >>> float(permutation_p(5.0, np.array([1.0, 5.0, 2.0])))
    0.5
    """
    seen = np.asarray(observed)
    as_large = shuffled >= seen - 1e-9 * np.abs(seen)
    return np.asarray((as_large.sum(axis=0) + 1) / (len(shuffled) + 1))
