import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture

from praxigram.numerics.mixture.density import STRAY, Mixture
from praxigram.numerics.mixture.fitting import Cloud, fit_mixture, spread_start
from praxigram.numerics.mixture.separation import separation
from praxigram.numerics.mixture.shapes import SHAPES
from praxigram.numerics.pca import principal_components
from praxigram.numerics.unstructured import even_box, single_peak

COVARIANCE = np.array([[2.0, 0.8], [0.8, 1.0]])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("tails", [None, 4.0])
@pytest.mark.parametrize("spread", [COVARIANCE, np.diag(COVARIANCE).copy()])
def test_densities_agree_with_scipy(rng, tails, spread):
    points, centre = rng.normal(size=(20, 2)), np.array([1.0, -1.0])
    mixture = Mixture(np.array([0.5]), centre[None], spread[None], tails, -9)
    matrix = spread if spread.ndim == 2 else np.diag(spread)
    expected = (
        stats.multivariate_t(centre, matrix, tails)
        if tails
        else stats.multivariate_normal(centre, matrix)
    )
    found = mixture.log_densities(mixture.squares(points.T.copy()))[0]
    assert found == pytest.approx(expected.logpdf(points) + np.log(0.5))


def test_a_free_fit_agrees_with_scikit_learn(rng):
    first = rng.multivariate_normal([0, 0], COVARIANCE, 1500)
    points = np.vstack([first, rng.normal([6, -3], [0.5, 1.5], (1000, 2))])
    start = (points[:, 0] > 2).astype(np.int64)
    ours = fit_mixture(Cloud(points), start, shape="free", tails=None).mixture
    theirs = GaussianMixture(2, means_init=[[0, 0], [6, -3]], random_state=0).fit(points)
    assert ours.centres == pytest.approx(theirs.means_, abs=0.03)
    assert ours.covariances == pytest.approx(theirs.covariances_, abs=0.1)


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_sets_a_wild_point_apart_and_finds_the_groups(rng, shape):
    points = np.vstack([rng.normal(0, 1, (40, 3)), rng.normal(9, 1, (40, 3)), [[60, -60, 0]]])
    start = np.append(np.repeat([0, 1], 40), STRAY)
    assert list(fit_mixture(Cloud(points), start, shape=shape, tails=4.0).labels) == list(start)


@given(st.integers(0, 1000))
def test_random_starts_are_not_drawn_to_a_wild_point(seed):
    rng = np.random.default_rng(seed)
    points = np.vstack([rng.normal(0, 1, (200, 2)), [[1e6, 0]]])
    start = spread_start(Cloud(points), 3, rng)
    assert start[-1] == STRAY
    assert set(start) == {STRAY, 0, 1, 2}


def test_separation_has_its_textbook_values(rng):
    def halves(values):
        return separation(Cloud(values[:, None]), (values > np.median(values)).astype(int)).mean

    assert halves(rng.normal(size=20_000)) == pytest.approx(2.647, abs=0.05)
    assert halves(rng.random(20_000)) == pytest.approx(12**0.5, abs=0.05)
    assert halves(np.repeat([0.0, 1.0], 500)) == pytest.approx(12**0.5)  # two levels are no gap

    labels = np.repeat([0, 1], 5000)
    step = np.array([3.0, -3.0])
    points = rng.multivariate_normal([0, 0], COVARIANCE, 10_000) + labels[:, None] * step
    expected = np.sqrt(step @ np.linalg.solve(COVARIANCE, step))
    assert separation(Cloud(points), labels).mean == pytest.approx(expected, rel=0.03)


def test_a_single_peak_fills_the_valley_and_keeps_skew_and_correlation(rng):
    side = np.repeat([0.0, 10.0], 1000)
    points = np.column_stack([side + rng.normal(size=2000), rng.lognormal(side / 10, 0.5)])
    drawn = single_peak(points, np.arange(2000))(rng)
    assert (abs(points[:, 0] - 5) < 1).mean() < 0.001 < 0.05 < (abs(drawn[:, 0] - 5) < 1).mean()
    assert stats.skew(drawn[:, 1]) > 1
    assert stats.spearmanr(drawn)[0] == pytest.approx(stats.spearmanr(points)[0], abs=0.1)


def test_an_even_box_keeps_the_spread_and_the_likeness_of_an_operators_runs(rng):
    owners = np.repeat(np.arange(1000), 2)
    points = (rng.normal(size=(1000, 2))[owners] + rng.normal(0, 0.5, (2000, 2))) * [3, 1]
    drawn = even_box(points, owners)(rng)
    assert drawn.std(axis=0) == pytest.approx(points.std(axis=0), rel=0.06)
    assert np.corrcoef(drawn[::2, 0], drawn[1::2, 0])[0, 1] == pytest.approx(0.8, abs=0.05)


def test_principal_components_agree_with_scikit_learn(rng):
    points = rng.normal(size=(30, 4)) @ rng.normal(size=(4, 4))
    ours, theirs = principal_components(points), PCA().fit(points)
    assert ours.variances == pytest.approx(theirs.explained_variance_)
    assert ours.project(points) == pytest.approx(theirs.transform(points))
