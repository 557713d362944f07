import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.stats import spearmanr

from praxigram.shapes.examples import Clusters, column_covariate
from praxigram.shapes.links import find_links

TRIALS = Clusters(np.arange(800) // 100, "trial")
BLOCKS = Clusters(np.arange(800) // 80, "time block", of_time=True)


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
