import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.stats import spearmanr, ttest_1samp

from praxigram.shapes.examples import Clusters, column_covariate
from praxigram.shapes.links import clusters_of_mean, find_links, mean_over_clusters

TRIALS = Clusters(np.arange(800) // 100, "trial")
BLOCKS = Clusters(np.arange(800) // 80, "time block", runs=np.zeros(800, int))


def links_of(series, clusters, **options):
    return find_links(
        [column_covariate(str(i), v, **options) for i, v in enumerate(series)], [], clusters
    )


def drifting(rng, memory):
    return lfilter([1], [1, -memory], rng.normal(size=(3, 800)))


def test_a_planted_link_is_found_with_spearmans_correlation():
    a, b, _ = drifting(np.random.default_rng(0), 0.8)
    link = links_of([a.round(), b - a], BLOCKS).row(0, named=True)
    assert link["correlation"] == pytest.approx(spearmanr(a.round(), b - a).statistic)
    assert link["low"] < link["correlation"] < link["high"] < 0
    assert link["supported"]


@pytest.mark.parametrize(
    ("clusters", "memory", "offset"), [(TRIALS, 0.9, 5), (BLOCKS, 0.9, 0), (BLOCKS, 1, 0)]
)
def test_unrelated_series_are_seldom_linked_however_slowly_they_change(clusters, memory, offset):
    rng = np.random.default_rng(0)
    claims = 0
    for _ in range(100):
        series = drifting(rng, memory) + offset * rng.normal(size=(3, 8)).repeat(100, axis=1)
        claims += links_of(series, clusters)["supported"].any()
    assert claims <= 10


def test_a_value_per_run_is_not_tested_on_blocks_of_time():
    values = np.random.default_rng(0).normal(size=800)
    assert links_of([values, values], BLOCKS, per_run=True)["low"].to_list() == [None]


def test_values_that_differ_only_by_rounding_tie():
    level = np.repeat([5 / 6, 1 / 3], 400)
    other = np.tile(np.arange(400.0), 2)
    noisy = level + np.spacing(level) * (other > 200)
    assert links_of([noisy, other], TRIALS)["correlation"][0] == pytest.approx(0, abs=1e-12)


def test_two_runs_that_line_up_by_chance_are_no_link():
    run = np.arange(800) // 400
    series = np.random.default_rng(0).normal(size=(2, 800)) + run
    link = links_of(series, Clusters(BLOCKS.numbers, "time block", run)).row(0, named=True)
    assert link["correlation"] > 0.15
    assert not link["supported"]


def test_the_mean_of_a_few_equal_runs_has_students_interval():
    run = np.arange(800) // 200
    values = np.random.default_rng(0).normal(size=800) + run
    clusters = clusters_of_mean(values, run >= 0, Clusters(BLOCKS.numbers, "time block", run))
    mean = mean_over_clusters(values, clusters)
    expected = ttest_1samp(values.reshape(4, -1).mean(axis=1), 0).confidence_interval()
    assert (mean.low, mean.high) == pytest.approx(expected)
