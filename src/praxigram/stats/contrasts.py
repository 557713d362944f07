"""Tests of a mixed model's contrasts in which each group of rows is one observation.

The groups fall into strata, each with a variance of its own. On balanced data these are the
classical tests on the groups' means: the paired t, Welch's t and F, and the repeated-measures F.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, fdtrc

from praxigram.stats.arrays import Bools, Floats, Ints, group_sums
from praxigram.stats.inference import Estimate
from praxigram.stats.mixed import TINY, MixedFit, Scores

# Mauchly's test has little power in small studies, so weak evidence is enough for a correction.
_LEVEL_OF_SPHERICITY = 0.2


class FTest(NamedTuple):
    """Whether several contrasts are all 0. Its degrees of freedom are already corrected."""

    f: float = np.nan
    df1: float = np.nan
    df2: float = np.nan

    @property
    def p(self) -> float:
        """NaN where the design supports no test."""
        return float(fdtrc(self.df1, self.df2, self.f))


class Contrasts:
    """Some weighted sums of a fit's coefficients, with their cluster-robust covariance.

    Parameters
    ----------
    weights
        (contrasts, coefficients).
    strata
        By group.
    guarded
        Also test with one variance for all strata, and give the more cautious answer. That is the
        score test of a quasi-likelihood model. It is needed where the variance follows the mean,
        since a small stratum with a low mean by chance then looks precise.
    """

    def __init__(self, fit: MixedFit, weights: Floats, strata: Ints, *, guarded: bool) -> None:
        found = [fit.scores(*row) for row in weights]
        self.values, self._guarded = np.array([one.value for one in found]), guarded
        self._pooled = fit.variance * weights @ fit.covariance @ weights.T
        scores = np.column_stack([one.scores for one in found])
        influence = np.column_stack([one.influence for one in found])
        shares = np.column_stack([group_sums(one.shares, strata) for one in found])
        shares *= shares > TINY * shares.sum()
        counted = np.flatnonzero(shares.any(axis=1))
        self._dfs = np.array([_df(fit, found, shares[one], strata == one) for one in counted])
        self._parts = np.array(
            [
                _at_least(scores[strata == one], fit, influence[strata[fit.terms.group] == one])
                for one in counted
            ]
        )
        aliased = weights[:, np.flatnonzero(fit.aliased)].any()
        self._testable = not (aliased or any(one.blind for one in found) or fit.df < 1)

    def estimate(self) -> Estimate:
        """The only contrast, with Welch and Satterthwaite's degrees of freedom."""
        (value,) = self.values
        if not self._testable:
            return Estimate.of(value, np.nan, np.nan)
        own = Estimate.combined(value, *zip(self._parts[:, 0, 0], self._dfs, strict=True))
        pooled = Estimate.of(value, np.sqrt(self._pooled[0, 0]), self._dfs.sum())
        found = pooled if self._guarded and pooled.margin() > own.margin() else own
        return found.untested(not found.df > 0)

    def test(self, within: int) -> FTest:
        """Whether all are 0. They are orthonormal, and each group has `within` of them.

        The rest of their number comes from setting strata against each other.
        """
        count = len(self.values)
        if not self._testable:
            return FTest()
        if count == 1:
            one = self.estimate()
            return FTest(float((one.value / one.error) ** 2), 1, float(one.df))
        own = self._anova_type(within) if within > 1 else self._johansen()
        wald = self.values @ np.linalg.pinv(self._pooled, hermitian=True) @ self.values
        pooled = FTest(wald / count, count, self._dfs.sum())
        return pooled if self._guarded and pooled.p > own.p else own

    def _johansen(self) -> FTest:
        """Johansen (1980), which for one factor is Welch's F."""
        count, inverse = len(self.values), np.linalg.pinv(self._parts.sum(axis=0), hermitian=True)
        shares = self._parts @ inverse
        traces = np.einsum("sij,sji->s", shares, shares) + np.einsum("sii->s", shares) ** 2
        spread = (traces / self._dfs).sum() / 2
        divisor = count + 2 * spread - 6 * spread / (count + 2)
        wald = self.values @ inverse @ self.values
        return FTest(wald / divisor, count, count * (count + 2) / (3 * spread))

    def _anova_type(self, within: int) -> FTest:
        """The F of repeated measures, with Huynh and Feldt's correction in Lecoutre's form."""
        count, traces = len(self.values), np.einsum("sii->s", self._parts)
        df = traces.sum() ** 2 / (traces**2 / self._dfs).sum()
        spectrum = np.linalg.eigvalsh(self._parts.sum(axis=0)).clip(0) / traces.sum()
        rank = 1 / (spectrum @ spectrum)
        df1 = np.clip(((df + 1) * rank - 2) / max(df - rank, TINY), rank, count)
        if within == count and df >= count and spectrum.min() > 0:
            weight = df - (2 * count**2 + count + 2) / (6 * count)
            mauchly = -weight * np.log(count * spectrum).sum()
            if chdtrc(count * (count + 1) / 2 - 1, max(mauchly, 0)) > _LEVEL_OF_SPHERICITY:
                df1 = count
        return FTest(
            self.values @ self.values / traces.sum(), float(df1), max(df1 * within / count, 1) * df
        )


def _df(fit: MixedFit, found: list[Scores], shares: Floats, groups: Bools) -> float:
    """A stratum's degrees of freedom: the harmonic mean of its contrasts', by their shares."""
    parts = (shares[at] / fit.robust_df(found[at], groups) for at in np.flatnonzero(shares))
    return float(shares.sum() / sum(parts))


def _at_least(scores: Floats, fit: MixedFit, influence: Floats) -> Floats:
    """A stratum's covariance, raised to what the least residual variance would give."""
    seen, least = scores.T @ scores, fit.least_variance * influence.T @ influence
    return np.asarray(seen + max(1 - np.trace(seen) / np.trace(least), 0) * least)
