import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from praxigram.numerics.distances import nearest_rows, pairwise_distances


@settings(deadline=None, derandomize=True)
@given(n=st.integers(1, 20), m=st.integers(1, 40), d=st.integers(1, 9))
def test_distances_equal_scipys(n, m, d):
    rows, columns = np.split(np.random.default_rng([n, m, d]).normal(size=(n + m, d)), [n])
    np.testing.assert_allclose(pairwise_distances(rows, columns), cdist(rows, columns), rtol=1e-14)


def test_distances_are_symmetric_to_the_bit():
    points = np.random.default_rng(0).normal(size=(21, 7))
    distances = pairwise_distances(points, points)
    assert np.array_equal(distances, distances.T)


def test_nearest_rows_break_ties_in_row_order():
    distances = np.random.default_rng(1).integers(0, 4, (30, 9)).astype(float)
    expected = distances.argsort(axis=0, kind="stable")[:5].T
    assert np.array_equal(nearest_rows(distances, 5), expected)
