import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

from praxigram.numerics.mixture.density import STRAY, Mixture
from praxigram.numerics.mixture.fitting import NORMAL, SHARED, Batch, Family, memberships
from praxigram.numerics.mixture.rivals import margins, normal_scores
from praxigram.numerics.mixture.search import choose, search
from praxigram.numerics.mixture.separation import merge_overlapping, separation
from praxigram.numerics.mixture.space import Table
from praxigram.numerics.pca import principal_components


def rng(seed=0):
    return np.random.default_rng(seed)


def mixture_of(tails, *, diagonal=False, background=-1e9):
    roots = rng().normal(size=(2, 3, 3))
    covariances = roots @ roots.transpose(0, 2, 1) + np.eye(3)
    spreads = np.diagonal(covariances, axis1=1, axis2=2) if diagonal else covariances
    centres = np.array([[0.0, 0, 0], [2, 1, -1]])
    return Mixture(np.array([0.3, 0.6]), centres, spreads, tails, background, np.arange(2))


def fitted(points, labels, family):
    starts = memberships(labels[None], labels.max() + 1)
    return Batch(Table(points).cloud(), starts, [family]).run(100).best()


@pytest.mark.parametrize("tails", [None, 4.0])
@pytest.mark.parametrize("diagonal", [False, True])
@pytest.mark.parametrize("known", [[0, 1, 2], [0, 2], [1]])
def test_points_are_placed_by_scipys_density_of_the_coordinates_they_have(tails, diagonal, known):
    mixture, points = mixture_of(tails, diagonal=diagonal), np.full((20, 3), np.nan)
    points[:, known] = rng(1).normal(size=(20, len(known)))
    densities = []
    for weight, centre, spread in zip(
        mixture.weights, mixture.centres, mixture.covariances, strict=True
    ):
        part = centre[known], (np.diag(spread) if diagonal else spread)[np.ix_(known, known)]
        law = stats.multivariate_t(*part, df=tails) if tails else stats.multivariate_normal(*part)
        densities.append(weight * law.pdf(points[:, known]))
    placed = mixture.place(points)
    assert placed.labels.tolist() == np.argmax(densities, axis=0).tolist()
    np.testing.assert_allclose(
        placed.chances, np.max(densities, axis=0) / np.sum(densities, axis=0)
    )


def test_the_components_of_one_group_add_up():
    joined = mixture_of(None).regrouped(np.array([0, 0])).place(rng(1).normal(size=(9, 3)))
    np.testing.assert_allclose(joined.chances, 1)


def test_a_far_point_is_a_stray_and_a_near_one_is_not_however_thick_the_background():
    points = np.array([[0.0, 0, 0], [40, 0, 0], [1e200, 0, 0], [40, np.nan, np.nan]])
    assert mixture_of(None, background=0).place(points).labels.tolist() == [0, STRAY, STRAY, STRAY]


def test_a_gap_is_filled_by_regression():
    covariance = np.array([[[4.0, 1], [1, 1]]])
    normal = Mixture(np.ones(1), np.array([[10.0, 0]]), covariance, None, -1e9, np.zeros(1, int))
    filled, variances = normal.impute(np.array([[12, np.nan]]))
    assert (filled[0, 1], variances[0].tolist()) == (pytest.approx(0.5), pytest.approx([0, 0.75]))


@pytest.mark.parametrize(
    ("kind", "prior"), [("tied", SHARED), ("full", 1e-3)], ids=["shared", "own"]
)
def test_normal_fits_agree_with_scikit_learns(kind, prior):
    labels = np.repeat([0, 1], [900, 600])
    points = rng().normal(size=(1500, 2)) @ [[1, 0.8], [0, 0.6]] * (1 + labels[:, None] / 2)
    points[:, 1] += 6 * labels
    theirs = GaussianMixture(2, covariance_type=kind, means_init=[[0, 0], [0, 6]], tol=1e-6)
    theirs.fit(points)
    ours = fitted(points, labels, Family(True, -2, False, prior, False, NORMAL))
    np.testing.assert_allclose(ours.mixture.centres, theirs.means_, atol=0.03)
    covariances = np.broadcast_to(theirs.covariances_, (2, 2, 2))
    np.testing.assert_allclose(ours.mixture.covariances, covariances, rtol=0.06)
    if kind == "tied":
        # The background takes half a percent of the probability.
        assert ours.bic == pytest.approx(-theirs.bic(points) / 2, abs=0.005 * 1500)


def test_the_shared_covariance_finds_its_rank_and_is_probabilistic_pca():
    points = rng().normal(size=(800, 2)) @ rng(1).normal(0, 2, (2, 8)) + rng(2).normal(
        size=(800, 8)
    )
    fit = fitted(points, np.zeros(800, int), Family(False, -1, False, SHARED, False, NORMAL))
    assert fit.rank == 2
    expected = PCA(2).fit(points).get_covariance()
    np.testing.assert_allclose(fit.mixture.covariances[0], expected, atol=0.02 * expected.max())


def test_the_background_never_takes_a_whole_diffuse_group():
    points = np.vstack([rng().normal(0, 0.02, (140, 6)), rng(1).random((60, 6))])
    best = choose([fit for k, fit in search(Table(points), range(1, 9)).items() if k > 1])
    labels = best.mixture.place(best.cloud.transform.apply(points)).labels
    assert (labels == STRAY).mean() < 0.15


def test_only_skewed_columns_get_a_logarithm_and_every_new_value_has_an_image():
    normal = rng().normal(size=(400, 3))
    points = np.column_stack([normal[:, 0], np.exp(normal[:, 1]), -np.exp(normal[:, 2])])
    transform = Table(points).unskewing()
    assert np.sign(transform.curvature).tolist() == [0, 1, -1]
    assert np.abs(stats.skew(transform.apply(points))).max() < 0.5
    line = np.linspace(-1e3, 1e3, 2001)[:, None] * np.ones(3)
    assert (np.diff(transform.apply(line), axis=0) > 0).all()


def test_groups_of_unequal_size_are_not_taken_for_skew():
    points = rng().normal(size=(200, 2)) + 7 * (np.arange(200) < 40)[:, None]
    assert Table(points).unskewing().curvature.all()
    best = choose(list(search(Table(points), range(1, 9)).values()))
    assert (best.k, best.cloud.transform.curvature.any()) == (2, False)


@settings(max_examples=6)
@given(st.integers(0, 99), st.floats(1e-6, 1e6), st.floats(-1e3, 1e3))
def test_the_units_and_the_order_of_rows_change_no_fit(seed, factor, shift):
    points = rng(seed).normal(size=(60, 3)) + 7 * np.eye(3)[np.arange(60) % 3]
    first, second = (
        choose(list(search(Table(table), range(1, 5)).values()))
        for table in (points, (points[::-1] + shift) * factor)
    )
    labels = first.memberships.argmax(axis=0), second.memberships.argmax(axis=0)[::-1]
    assert adjusted_rand_score(*labels) == 1
    assert second.icl + points.size * np.log(factor) == pytest.approx(first.icl, abs=0.5)


def test_separation_is_the_mahalanobis_distance_and_halves_are_merged():
    points = rng().normal(size=(6000, 2))
    points[:2000, 1] += 8
    labels = np.where(np.arange(6000) < 2000, 0, 1 + (points[:, 0] > 0))
    cloud = Table(points @ [[3, 1], [1, 0.5]]).cloud()
    assert separation(cloud, labels.clip(max=1)).gaps == pytest.approx([8, 8], rel=0.03)
    assert separation(cloud, labels).gaps[1] == pytest.approx(2.65, rel=0.03)
    assert merge_overlapping(cloud, labels, 3, range(1, 9)).tolist() == [0, 1, 1]
    assert merge_overlapping(cloud, labels, 3, [3]).tolist() == [0, 1, 2]


def test_normal_scores_undo_skew_and_keep_a_valley():
    assert stats.normaltest(normal_scores(rng().lognormal(0, 2, 500))[0]).pvalue > 0.05
    scores, _ = normal_scores(np.append(rng().normal(size=250), rng(1).normal(10, 1, 250)))
    assert scores[250:].min() - scores[:250].max() > 0.25


@pytest.mark.parametrize(
    ("points", "rival"),
    [
        (rng().exponential(size=(500, 4)) @ rng(1).normal(size=(4, 4)), "sources"),
        (stats.norm.cdf(rng().normal(size=(900, 1)) + rng(1).normal(0, 0.5, (900, 4))), "copula"),
    ],
    ids=["sources", "copula"],
)
def test_a_rival_explains_away_what_beats_one_elliptical_group(points, rival):
    table = Table(points)
    one, *several = search(table, range(1, 9)).values()
    found = margins(table, one, [choose(several)])
    assert found.elliptical > 5
    assert getattr(found, rival) < 0
    assert not found.decisive


def test_principal_components_agree_with_scikit_learns():
    points = rng().normal(size=(50, 4)) @ rng(1).normal(size=(4, 4))
    ours, theirs = principal_components(points), PCA().fit(points)
    np.testing.assert_allclose(ours.variances, theirs.explained_variance_)
    np.testing.assert_allclose(np.abs(ours.project(points)), np.abs(theirs.transform(points)))
