"""The default intervals, against SciPy, closed forms and planted truths."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from praxigram.numerics.bootstrap import (
    DRAWS,
    Strata,
    aggregates,
    performance_profile,
    probability_of_improvement,
    small_sample,
    task_averages,
)

QUICK = {**DRAWS, "resamples": 400, "jobs": 1}
task = st.lists(st.sampled_from([0, 1e-90, 1e-170, 0.25, 0.5, 1, 3]), min_size=2, max_size=5)


def mean_of(tasks, autocorrelation=0.0):
    weights = np.full((1, len(tasks)), 1 / len(tasks))
    return small_sample.averages(Strata.of(tasks, autocorrelation), weights)


def test_a_difference_on_one_task_is_welchs_test():
    first, second = [0.1, 0.5, 0.3], [0.5, 0.9, 0.7]
    found = (mean_of([first]) - mean_of([second])).estimate()
    expected = stats.ttest_ind(first, second, equal_var=False)
    assert_allclose([found.p, found.df], [[expected.pvalue], [expected.df]])
    assert_allclose(np.ravel([found.low, found.high]), expected.confidence_interval())


def test_the_iqm_of_one_task_has_yuens_variance():
    scores = np.random.default_rng(0).normal(size=400)
    strata = Strata.of([scores])
    found = small_sample.iqms(strata, scores[:, None], DRAWS)
    assert found.variance**0.5 == pytest.approx(stats.mstats.trimmed_stde(scores, 0.25), rel=0.05)


@pytest.mark.parametrize("above", [0, 3, 7])
def test_a_share_of_one_task_has_the_exact_binomial_interval(above):
    found = performance_profile(Strata.of([np.arange(7) < above]), [0.5])
    assert_allclose(np.ravel([found.low, found.high]), stats.binomtest(above, 7).proportion_ci())


def test_runs_that_agree_leave_room_for_an_outcome_that_none_had():
    found = task_averages(Strata.of([np.ones(8)]), np.array([[True]]))
    assert found.low == pytest.approx(stats.binomtest(8, 8).proportion_ci().low)
    sweeps = [(mean_of([np.ones(n)]) - mean_of([np.zeros(n)])).estimate().p[0] for n in (2, 5)]
    assert sweeps[0] > 0.05
    assert sweeps[1] == pytest.approx(stats.fisher_exact([[5, 0], [0, 5]]).pvalue, rel=0.05)


def test_two_close_runs_do_not_borrow_the_degrees_of_freedom_of_many():
    found = (mean_of([[0.5, 0.501]]) - mean_of([np.linspace(0.1, 0.7, 20)])).estimate()
    assert found.df == pytest.approx((1 / 2 + 1 / 20) ** 2 / (1 / 4 + 1 / 400 / 19))


def test_skewed_scores_that_pile_up_at_the_baseline_are_covered():
    scores = (np.random.default_rng(0).lognormal(-2.5, 0.75, (1000, 7)) - 0.11).clip(0, 1)
    found = task_averages(Strata.of(scores), np.eye(1000, dtype=bool))
    assert np.mean((found.low <= scores.mean()) & (scores.mean() <= found.high)) > 0.92


def test_a_single_run_takes_the_variance_of_the_other_tasks():
    assert mean_of([[0, 2], [0, 4], [7]]).variance == pytest.approx((2 / 2 + 8 / 2 + 5) / 9)
    assert np.isnan(mean_of([[0, 2], [4], [7]]).estimate().p)


def test_the_variance_of_autocorrelated_runs_is_unbiased():
    correlations = 0.6 ** np.abs(np.subtract.outer(range(5), range(5)))
    tasks = np.random.default_rng(0).multivariate_normal(np.zeros(5), correlations, 4000)
    assert mean_of(tasks, 0.6).variance * 4000 == pytest.approx(correlations.mean(), rel=0.05)


@pytest.mark.parametrize(("tasks", "runs"), [(1, 3), (4, 2), (10, 3)])
def test_every_aggregate_covers_a_planted_truth(tasks, runs):
    rng = np.random.default_rng(0)
    means, spreads = rng.uniform(0.3, 1.1, (tasks, 1)), rng.lognormal(-2, 0.6, (tasks, 1))
    every = means + spreads * stats.norm.ppf(np.arange(0.0005, 1, 0.001))
    gap = np.maximum(1 - every, 0).mean()
    truth = [stats.trim_mean(every, 0.25, axis=None), means.mean(), np.median(means), gap]
    found = [
        aggregates(Strata.of(rng.normal(means, spreads, (tasks, runs))), QUICK) for _ in range(300)
    ]
    assert np.mean([(one.low <= truth) & (truth <= one.high) for one in found], axis=0).min() > 0.92


def test_the_median_of_many_skewed_tasks_is_covered_despite_its_bias():
    studies = np.random.default_rng(0).lognormal(-0.28125, 0.75, (200, 60, 2))
    found = [aggregates(Strata.of(study), QUICK) for study in studies]
    assert np.mean([one.value[2] < 1 for one in found]) > 0.9
    assert np.mean([one.low[2] <= 1 <= one.high[2] for one in found]) > 0.92


def test_the_iqm_of_few_runs_covers_that_of_many_though_it_trims_less():
    means = np.array([0.1, 0.2, 0.3, 2, 9])
    found = aggregates(Strata.of(np.add.outer(means, [-0.01, 0, 0.01])))
    truth = stats.trim_mean(means.repeat(4), 0.25)
    assert found.low[0] < truth < found.value[0] - 0.05


def test_an_iqm_just_past_a_quartile_of_failures_is_not_taken_as_certain():
    # 76 passes in 100 give an IQM of 1, and could well come from a pass rate of 0.7.
    found = aggregates(Strata.of([np.arange(100) < 76]))
    assert found.value[0] == 1
    assert found.low[0] < (0.7 - 0.25) / 0.5


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.tuples(task, task), min_size=1, max_size=4))
def test_intervals_have_width_and_hold_their_value_and_shares_stay_shares(pairs):
    first, second = map(Strata.of, zip(*pairs, strict=True))
    chance = probability_of_improvement(first, second)
    shares = performance_profile(first, np.array([-1, 0.3, 5]))
    for found in (aggregates(first, QUICK), chance, shares):
        assert ((found.low <= found.value) & (found.value <= found.high)).all()
        assert (found.low < found.high).all()
    assert all(0 <= end <= 1 for one in (chance, shares) for end in (*one.low, *one.high))
    assert_allclose(probability_of_improvement(second, first).low, 1 - chance.high, atol=1e-12)
