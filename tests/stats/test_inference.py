import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from praxigram.stats.arrays import without_rounding_error
from praxigram.stats.inference import Estimate, adjust, jackknife, permutation_p

p_values = st.lists(st.floats(0, 1), min_size=1, max_size=30).map(np.array)


def test_combined_variances_are_welchs_test():
    rng = np.random.default_rng(0)
    a, b = rng.normal(1, 3, 5), rng.normal(0, 1, 12)
    parts = ((side.var(ddof=1) / len(side), len(side) - 1) for side in (a, b))
    ours, theirs = (
        Estimate.combined(a.mean() - b.mean(), *parts),
        stats.ttest_ind(a, b, equal_var=False),
    )
    assert (ours.df, ours.p) == pytest.approx((theirs.df, theirs.pvalue))
    assert (ours.low, ours.high) == pytest.approx(theirs.confidence_interval())


def test_an_unknown_error_gives_no_interval_and_no_test():
    found = Estimate.of([1, 2], 0.1, 5).untested(np.array([True, False]))
    assert np.isnan([found.low[0], found.high[0], found.p[0]]).all()
    assert found.low[1] < 2 < found.high[1]
    assert np.isnan(Estimate.combined(1, (np.nan, 3), (1, 3)).p)


def test_adjustments_equal_those_of_r():
    # p.adjust(c(0.01, 0.02, 0.03, 0.5), method, n = 6)
    p = np.array([0.01, 0.02, 0.03, 0.5])
    assert adjust(p, control="fwer", tests=6) == pytest.approx([0.06, 0.10, 0.12, 1])
    assert adjust(p, tests=6) == pytest.approx([0.06, 0.06, 0.06, 0.75])


@given(p_values)
def test_holm_lies_between_the_false_discovery_rate_and_bonferroni(p):
    fdr, holm = adjust(p), adjust(p, control="fwer")
    assert (p <= fdr + 1e-12).all()
    assert (fdr <= holm + 1e-12).all()
    assert (holm <= p * len(p) + 1e-12).all()


def test_the_jackknife_of_a_mean_is_the_t_interval():
    x = np.random.default_rng(1).normal(size=9)
    found = jackknife(x.mean(), (x.sum() - x) / 8)
    assert (found.low, found.high) == pytest.approx(stats.ttest_1samp(x, 0).confidence_interval())


def test_a_shuffle_that_ties_in_all_but_the_last_digit_counts():
    assert permutation_p(0.1 + 0.2, np.array([0.3, 0.0, 0.0])) == 0.5


@given(st.lists(st.integers(-(10**9), 10**9), max_size=30), st.floats(1e-30, 1e30))
def test_removing_rounding_error_keeps_every_real_difference(numbers, unit):
    exact = np.array(numbers, float) * unit
    noisy = np.where(np.arange(len(exact)) % 2 & (exact != 0), np.nextafter(exact, np.inf), exact)
    cleaned = without_rounding_error(noisy)
    assert stats.rankdata(cleaned).tolist() == stats.rankdata(numbers).tolist()
    assert cleaned == pytest.approx(exact, rel=1e-11, abs=0)
