import numpy as np
import pytest
from scipy.stats import zscore
from sklearn.preprocessing import minmax_scale

from praxigram.numerics.scaling import central_range, min_max, z_score

VALUES = np.random.default_rng(0).lognormal(size=(50, 3)) * [1, 1e3, 1e-3]


def test_scalings_agree_with_scipy_and_scikit_learn():
    assert z_score(VALUES).apply(VALUES) == pytest.approx(zscore(VALUES, ddof=1))
    assert min_max(VALUES).apply(VALUES) == pytest.approx(minmax_scale(VALUES))


def test_a_column_that_is_nearly_constant_keeps_its_full_range():
    rare = np.append(np.zeros(99), 5.0)[:, None]
    assert central_range(rare).apply(rare).max() == 1
