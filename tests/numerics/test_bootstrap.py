import tracemalloc
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from praxigram.errors import InputError
from praxigram.numerics.bootstrap import (
    DRAWS,
    Strata,
    aggregates,
    curve_iqm,
    percentile_differences,
    performance_profile,
    probability_of_improvement,
    resampling,
    small_sample,
    task_averages,
)
from praxigram.numerics.bootstrap.resampling import draw_runs

quick = settings(max_examples=40, deadline=None, derandomize=True)
scores = st.integers(-8, 12).map(lambda quarters: quarters / 4)
task = st.lists(scores, min_size=1, max_size=6)
MEMBERS = np.array([[1, 1, 0], [0, 1, 1], [1, 1, 1]], dtype=bool)
PERCENTILE = {**DRAWS, "interval": "percentile", "resamples": 50_000}
POINTS = {**PERCENTILE, "resamples": 1}
each_method = pytest.mark.parametrize("interval", ["small-sample", "percentile"])


def normal(sizes, seed=0):
    return Strata(np.random.default_rng(seed).normal(0.5, 0.5, sum(sizes)), np.array(sizes))


def table(estimate):
    return np.array([estimate.value, estimate.low, estimate.high])


def every_estimate(first, second, **options):
    curves, draws = np.outer(first.values, [1, -2, 3]), {**DRAWS, **options}
    return [
        aggregates(first, draws),
        task_averages(first, MEMBERS, draws),
        performance_profile(first, np.array([0.6, 0.2, 0.4]), draws),
        curve_iqm(first, curves, draws),
        probability_of_improvement(first, second, draws),
    ]


@quick
@given(st.integers(1, 7), st.integers(1, 7), st.integers(0, 99))
def test_equal_counts_give_scipys_trimmed_mean(tasks, runs, seed):
    strata = normal([runs] * tasks, seed)
    expected = stats.trim_mean(strata.values, 0.25)
    assert aggregates(strata, POINTS).value[0] == pytest.approx(expected, abs=1e-12)


@quick
@given(st.lists(task, min_size=1, max_size=6))
def test_unequal_counts_weigh_tasks_equally(tasks):
    # Repeating every task's runs up to 60 gives the weighting without any weights.
    even = np.array([np.repeat(runs, 60 // len(runs)) for runs in tasks])
    strata = Strata.of(tasks)
    runs = len(strata.values)
    pooled, cut = np.sort(np.repeat(even, runs)), even.size * (runs // 4)
    iqm = pooled[cut : len(pooled) - cut].mean()
    expected = [iqm, even.mean(), np.median(even.mean(axis=1)), 1 - np.minimum(even, 1).mean()]
    assert_allclose(aggregates(strata, POINTS).value, expected, atol=1e-12)
    thresholds = np.array([1, -np.inf, 0.25, 1, 3])
    shares = performance_profile(strata, thresholds, POINTS).value
    assert_allclose(shares, [(even > level).mean() for level in thresholds], atol=1e-12)
    assert (shares[1], shares[-1]) == (1, 0)


@quick
@given(st.lists(st.tuples(task, task), min_size=1, max_size=5))
def test_improvement_is_the_mean_mann_whitney_share(pairs):
    shares = [stats.mannwhitneyu(x, y).statistic / len(x) / len(y) for x, y in pairs]
    found = probability_of_improvement(*map(Strata.of, zip(*pairs, strict=True)), POINTS)
    assert found.value == pytest.approx(np.mean(shares))


def test_draws_are_multinomial_within_tasks_and_independent_between_them():
    counts = np.zeros((6, 100_000))
    draw_runs(np.array([3, 1, 2]), np.array([3, 1, 2]), np.uint64(7), counts)
    seen, times = np.unique(counts.T, axis=0, return_counts=True)
    chances = stats.multinomial.pmf(seen[:, :3], 3, [1 / 3] * 3)
    chances *= stats.multinomial.pmf(seen[:, 4:], 2, [1 / 2] * 2) * (seen[:, 3] == 1)
    assert stats.chisquare(times, chances * times.sum()).pvalue > 0.001


def test_percentile_intervals_match_scipys_bootstrap():
    first, second = normal([6, 9, 12]), normal([8, 7, 5], seed=1)
    samples = [*np.split(first.values, [6, 15]), *np.split(second.values, [8, 15])]

    def statistics(*tasks, axis):
        means = np.array([runs.mean(axis=axis) for runs in tasks])
        gaps = means[:3] - means[3:]
        wins = [
            (x[..., None] > y[..., None, :]).mean(axis=(-1, -2))
            for x, y in zip(tasks[:3], tasks[3:], strict=True)
        ]
        medians = np.median(means[:3], axis=0)
        return np.array([means[:2].mean(0), gaps[1:].mean(0), medians, np.mean(wins, axis=0)])

    expected = stats.bootstrap(samples, statistics, method="percentile", n_resamples=30_000, rng=0)
    found = [
        table(task_averages(first, MEMBERS, PERCENTILE))[1:, 0],
        percentile_differences(first, second, MEMBERS, PERCENTILE)[:, 1],
        table(aggregates(first, PERCENTILE))[1:, 2],
        table(probability_of_improvement(first, second, PERCENTILE))[1:, 0],
    ]
    assert_allclose(found, np.transpose(expected.confidence_interval), atol=0.01)


@each_method
def test_each_checkpoint_has_the_iqm_of_its_scores_on_the_same_draws(interval):
    curves, sizes = np.random.default_rng(0).normal(size=(12, 3)), np.array([3, 4, 5])
    draws = {**DRAWS, "interval": interval, "resamples": 500}
    expected = [table(aggregates(Strata(c, sizes), draws))[:, 0] for c in curves.T]
    assert_allclose(table(curve_iqm(Strata(curves[:, 0], sizes), curves, draws)).T, expected)


def test_rescaled_draws_give_a_mean_its_unbiased_variance():
    strata, counts = normal([2, 3]), np.zeros((5, 100_000))
    draw_runs(strata.sizes, strata.sizes - 1, np.uint64(7), counts)
    means = strata.sums(counts.T * strata.values) / strata.sizes
    expected = [stats.sem(runs) ** 2 for runs in np.split(strata.values, [2])]
    assert_allclose(means.var(axis=0), expected, rtol=0.02)


@each_method
def test_the_seed_alone_decides_the_intervals(monkeypatch, interval):
    pair = normal([7, 9, 8]), normal([5, 6, 7], seed=1)

    def results(**options):
        return np.hstack(
            [
                table(e).ravel()
                for e in every_estimate(*pair, interval=interval, resamples=7000, **options)
            ]
        )

    expected = results(jobs=1)
    assert np.isfinite(expected).all()
    assert_array_equal(results(jobs=3), expected)
    assert not np.array_equal(results(seed=1), expected)
    monkeypatch.setattr(resampling, "_HELD_CELLS", 4 * 7000)
    thresholds, draws = np.linspace(0, 1, 11), {**DRAWS, "interval": interval, "resamples": 7000}
    together = table(performance_profile(pair[0], thresholds, draws))
    alone = [table(performance_profile(pair[0], [t], draws)) for t in thresholds]
    assert_allclose(together, np.hstack(alone), atol=1e-12)


def test_memory_is_bounded():
    strata = normal([5, 5])
    performance_profile(strata, [0.5], POINTS)
    tracemalloc.start()
    performance_profile(
        strata, np.linspace(0, 1, 40), {**PERCENTILE, "resamples": 1_000_000, "jobs": 2}
    )
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 80 * 2**20


@each_method
def test_single_runs_give_values_without_intervals(interval):
    single, repeated = normal([1, 1, 1]), normal([4, 4, 4])
    against = every_estimate(repeated, single, interval=interval)[-1]
    for found in [*every_estimate(single, repeated, interval=interval), against]:
        assert np.isfinite(found.value).all()
        assert np.isnan([found.low, found.high]).all()


def test_only_the_member_tasks_decide_whether_there_is_an_interval():
    members = np.array([[1, 1, 0], [0, 1, 1], [0, 0, 0]], dtype=bool)
    found = task_averages(Strata.of([[1], [3], [0, 2]]), members, PERCENTILE)
    assert_array_equal(table(found).T, [[2, np.nan, np.nan], [2, 1.5, 2.5], [np.nan] * 3])


def test_a_median_that_sits_on_a_single_run_has_no_percentile_interval():
    found = aggregates(Strata.of([[0.0, 0.1], [0.5], [0.9, 1.0]]), PERCENTILE)
    assert np.isnan(found.low).tolist() == [False, False, True, False]


def test_rounding_makes_no_difference_between_equal_operators():
    for value, runs in product([0.1, 0.7, 1 / 3], [3, 7]):
        pair = Strata.of([[value] * runs] * 3), Strata.of([[value] * 5, [value] * 2, [value] * 6])
        first, second = (small_sample.iqms(own, own.values[:, None], POINTS) for own in pair)
        assert (first - second).value == 0
        assert not percentile_differences(*pair, None, {**DRAWS, "resamples": 200}).any()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Strata.of([]), "at least one task"),
        (lambda: Strata.of([[1], []]), "a run of every task"),
        (lambda: Strata.of([[1, np.nan]]), "missing or infinite"),
        (lambda: Strata(np.ones(3), np.array([2, 2])), "one score per run"),
        (lambda: aggregates(normal([2]), {**DRAWS, "resamples": 0}), "resamples is 0"),
        (lambda: aggregates(normal([2]), {**DRAWS, "resamples": 10**9}), "1 to 1,000,000"),
        (lambda: aggregates(normal([2]), {**DRAWS, "seed": -1}), "seed is -1"),
        (lambda: aggregates(normal([2]), {**DRAWS, "interval": "bca"}), "or 'percentile'"),
        (lambda: task_averages(normal([2]), MEMBERS), "one column per task"),
        (lambda: percentile_differences(normal([2]), normal([2, 2]), None), "both ran"),
        (lambda: probability_of_improvement(normal([2]), normal([2, 2])), "both ran"),
        (lambda: performance_profile(normal([2]), [np.nan]), "none missing"),
        (lambda: curve_iqm(normal([1]), np.array([[1, np.nan]])), "every checkpoint"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()
