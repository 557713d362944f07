"""Sums, means and ranks within groups of rows, for all features at once. NaN is a gap."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from praxigram.numerics.arrays import Floats, Ints


class Groups:
    """The rows that share every key. Groups are numbered in the order of their keys.

    >>> Groups(np.array([7, 3, 7])).mean(np.array([[1.0], [5.0], [np.nan]])).tolist()
    [[5.0], [1.0]]
    """

    def __init__(self, *keys: Ints | Floats) -> None:
        codes = np.zeros(len(keys[0]), np.int64)
        for key in keys:
            joined = codes * len(key) + np.unique(key, return_inverse=True)[1]
            _, first, codes = np.unique(joined, return_index=True, return_inverse=True)
        self.codes: Ints = codes
        self.first: Ints = first
        self.size = len(first)
        rows = np.arange(len(codes))
        self._members = csr_array((np.ones(len(rows)), (codes, rows)), (self.size, len(rows)))

    def sum(self, values: Floats) -> Floats:
        """The total of each group, of shape (groups, columns)."""
        return np.asarray(self._members @ np.where(np.isnan(values), 0.0, values))

    def count(self, values: Floats) -> Floats:
        """How many values each group has."""
        return np.asarray(self._members @ (~np.isnan(values)).astype(np.float64))

    def mean(self, values: Floats) -> Floats:
        """The mean of each group."""
        return ratio(self.sum(values), self.count(values))

    def centred(self, values: Floats) -> Floats:
        """Each value less the mean of its group."""
        return values - self.mean(values)[self.codes]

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


def ratio(above: Floats, below: Floats, otherwise: float = np.nan) -> Floats:
    """Divide where the divisor is positive."""
    out = np.full(np.broadcast_shapes(above.shape, below.shape), otherwise, dtype=np.float64)
    return np.asarray(np.divide(above, below, out=out, where=below > 0))


def known(values: Floats) -> Floats:
    """How many values each column has."""
    return np.asarray((~np.isnan(values)).sum(axis=0), np.float64)


def average(values: Floats) -> Floats:
    """The mean of each column's values, or a gap if it has none."""
    return ratio(np.nansum(values, axis=0), known(values))
