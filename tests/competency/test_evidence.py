import math

import numpy as np
import pytest
from scipy import stats

from praxigram.competency.scoring.evidence import noise_of_average, noise_of_iqm, p_value


def test_one_task_is_welchs_test():
    first, second = np.array([0.1, 0.5, 0.3]), np.array([0.6, 0.9, 0.7, 0.75])
    found = p_value(first.mean() - second.mean(), *map(noise_of_average, ([first], [second])))
    assert found == pytest.approx(stats.ttest_ind(first, second, equal_var=False).pvalue)


def test_the_noise_of_the_iqm_matches_its_spread_over_many_studies():
    studies = np.random.default_rng(0).normal(np.linspace(0, 2, 12)[:, None], 1, (300, 12, 5))
    spread = stats.trim_mean(studies.reshape(300, -1), 0.25, axis=1).var()
    claimed = np.mean([noise_of_iqm(list(study)).variances.sum() for study in studies])
    assert claimed == pytest.approx(spread, rel=0.2)


@pytest.mark.parametrize("runs", [2, 3])
def test_equal_operators_seldom_differ_however_few_the_runs(runs):
    studies = np.random.default_rng(1).normal(size=(1000, 2, 5, runs))
    found = [p_value(a.mean() - b.mean(), *map(noise_of_average, (a, b))) for a, b in studies]
    assert 0.02 < np.mean(np.array(found) < 0.05) < 0.065


def test_two_runs_that_agree_prove_nothing_and_one_run_tests_nothing():
    assert p_value(1, *[noise_of_average([np.ones(2)])] * 2) == pytest.approx(1 / 3)
    assert math.isnan(p_value(1, *[noise_of_average([np.ones(1)])] * 2))
