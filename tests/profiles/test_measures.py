import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.metrics import calinski_harabasz_score, silhouette_score

from praxigram.errors import InputError
from praxigram.profiles.measures import MEASURES, measure_partition


def by_definition(points, labels, reduced):
    """Six of the measures, point by point from the whole distance matrix."""
    distances = cdist(points, points)
    same = labels[:, None] == labels
    neighbours = distances.argsort(axis=1, kind="stable")[:, 1:11]
    strangers = labels[neighbours] != labels[:, None]
    apn, ad, adm, fom = [], [], [], []
    for column, other in enumerate(reduced):
        squares = 0
        for i, a in enumerate(same):
            b = other == other[i]
            apn.append(1 - (a & b).sum() / a.sum())
            ad.append(distances[a][:, b].mean())
            adm.append(np.linalg.norm(points[a].mean(axis=0) - points[b].mean(axis=0)))
            squares += (points[i, column] - points[b, column].mean()) ** 2
        fom.append(np.sqrt(squares / (len(points) - len({*labels}))))
    return {
        "dunn": distances[~same].min() / distances[same].max(),
        "connectivity": (strangers / np.arange(1, neighbours.shape[1] + 1)).sum(),
        "apn": np.mean(apn),
        "ad": np.mean(ad),
        "adm": np.mean(adm),
        "fom": np.mean(fom),
    }


@given(seed=st.integers(0, 999), n=st.sampled_from([8, 11, 40, 129]), tied=st.booleans())
def test_measures_match_scikit_learn_and_their_definitions(seed, n, tied):
    rng = np.random.default_rng(seed)
    points = rng.integers(1, 6, (n, 3)) if tied else rng.normal(size=(n, 3))
    labels = rng.permutation(np.r_[0, 1, rng.integers(2, 5, n - 2)])
    reduced = rng.integers(0, 6, (3, n))
    expected = by_definition(points, labels, reduced) | {
        "silhouette": silhouette_score(cdist(points, points), labels, metric="precomputed"),
        "ch": calinski_harabasz_score(points, labels),
    }
    assert measure_partition(points, labels, reduced) == pytest.approx(expected, abs=1e-10)


def test_a_hand_worked_line():
    measures = measure_partition([[0], [1], [5], [7]], ["b", "b", "a", "a"])
    assert measures["dunn"] == 4 / 2
    assert measures["silhouette"] == pytest.approx((5 / 6 + 4 / 5 + 2.5 / 4.5 + 4.5 / 6.5) / 4)
    assert measures["ch"] == pytest.approx(30.25 / 2.5 * 2)
    assert measures["connectivity"] == pytest.approx(4 * (1 / 2 + 1 / 3))
    assert [measures[name] for name in ("apn", "ad", "adm", "fom")] == [None] * 4


def test_clusters_without_spread_have_no_dunn_or_ch():
    measures = measure_partition([[0.1]] * 3 + [[0.7]] * 3, [0, 0, 0, 1, 1, 1])
    assert (measures["dunn"], measures["ch"], measures["silhouette"]) == (None, None, 1)


@pytest.mark.parametrize("labels", [[0], [0, 0, 0], [0, 1, 2]])
def test_one_cluster_or_one_per_row_has_no_measures(labels):
    points = np.arange(len(labels))[:, None]
    assert measure_partition(points, labels, [labels]) == dict.fromkeys(MEASURES)


@pytest.mark.parametrize(
    ("labels", "reduced", "message"),
    [
        ([0, 1], None, r"labels has shape \(2,\)"),
        ([0, 1, np.nan], None, "missing value"),
        ([0, 1, None], None, "cannot be read"),
        ([0, 1, 1], [[0, 1, 1]], r"labels_without_column .* shape \(2, 3\)"),
    ],
)
def test_unusable_labels_are_named(labels, reduced, message):
    with pytest.raises(InputError, match=message):
        measure_partition([[0, 1], [2, 3], [4, 4]], labels, reduced)
