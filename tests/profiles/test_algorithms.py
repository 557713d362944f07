import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score

from praxigram.errors import InputError
from praxigram.numerics.partitions import renumbered
from praxigram.profiles.algorithms import ALGORITHMS, cluster
from praxigram.profiles.algorithms.protocol import MAX_MATRIX_ROWS

likert_tables = arrays(
    np.int64,
    st.tuples(st.integers(1, 30), st.integers(1, 3)),
    elements=st.integers(1, 5),
    fill=st.nothing(),
)


def classic_pam(points, k):
    """BUILD and SWAP by trying everything. Integer distances keep every tie exact."""
    distances = cdist(points, points)

    def total(medoids):
        return distances[medoids].min(axis=0).sum()

    def others():
        return [row for row in range(len(points)) if row not in medoids]

    medoids = []
    for _ in range(k):
        medoids = sorted(min(([*medoids, row] for row in reversed(others())), key=total))
    while True:
        swaps = [sorted({*medoids, new} - {old}) for new in others() for old in medoids]
        best = min(swaps, key=total)
        if total(best) >= total(medoids):
            return renumbered(distances[medoids].argmin(axis=0))
        medoids = best


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_planted_groups_are_recovered(algorithm):
    centres = np.array([[0, 0, 0], [0, 1, 1], [1, 0, 1], [1, 1, 0]])
    exact = []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        truth = rng.permutation(np.repeat(np.arange(4), 40))
        points = centres[truth] + rng.normal(0, 0.08, (160, 3))
        (labels,) = cluster(points, algorithm=algorithm, ks=4, seed=seed)
        exact.append(adjusted_rand_score(truth, labels) == 1)
    # SOM has one random start, and now and then ends with a unit that wins nothing.
    assert np.mean(exact) >= (0.85 if algorithm == "som" else 1)


def test_som_can_strand_a_unit_between_distant_groups():
    centres = np.repeat([[0, 0], [0, 1], [4, 0], [4, 1]], 40, axis=0)
    points = centres + np.random.default_rng(0).normal(0, 0.05, centres.shape)
    assert cluster(points, algorithm="som", ks=4).max() + 1 == 3


@pytest.mark.parametrize("seed", range(5))
def test_agnes_equals_scipy(seed):
    points = np.random.default_rng(seed).normal(size=(120, 3))
    tree = linkage(points, "average")
    for k, labels in enumerate(cluster(points, algorithm="agnes", ks=range(2, 20)), start=2):
        assert labels.tolist() == renumbered(cut_tree(tree, k).ravel()).tolist()


@pytest.mark.parametrize("seed", range(6))
def test_pam_equals_the_classic_search_ties_included(seed):
    points = np.random.default_rng(seed).integers(0, 40, (45, 1))
    for k, labels in enumerate(cluster(points, algorithm="pam", ks=range(2, 7)), start=2):
        assert labels.tolist() == classic_pam(points, k).tolist()


@pytest.mark.parametrize("seed", range(3))
def test_pam_tells_apart_moves_that_single_precision_cannot(seed):
    rng = np.random.default_rng(seed)
    points = rng.integers(0, 12, (45, 1)) * 2**30 + rng.integers(0, 9, (45, 1))
    for k, labels in enumerate(cluster(points, algorithm="pam", ks=range(2, 7)), start=2):
        assert labels.tolist() == classic_pam(points, k).tolist()


def test_no_single_move_improves_kmeans():
    points = np.random.default_rng(1).normal(size=(60, 3))
    (labels,) = cluster(points, algorithm="kmeans", ks=5)

    def within(labels):
        return sum(points[labels == c].var(axis=0).sum() * (labels == c).sum() for c in {*labels})

    moves = [np.where(np.arange(60) == row, c, labels) for row in range(60) for c in range(5)]
    assert min(map(within, moves)) == pytest.approx(within(labels))


def test_som_follows_its_definition():
    points = np.random.default_rng(2).uniform(size=(40, 3))
    rng = np.random.default_rng([7, 0])
    units = points[rng.permutation(40)[:6]]
    for step, row in enumerate(rng.integers(40, size=4000)):
        winner = np.linalg.norm(units - points[row], axis=1).argmin()
        near = np.abs(np.arange(6) - winner) <= 7 / 3 * (1 - step / 4000)
        units[near] += (0.05 - 0.04 * step / 4000) * (points[row] - units[near])
    (labels,) = cluster(points, algorithm="som", ks=6, seed=7)
    assert labels.tolist() == renumbered(cdist(points, units).argmin(axis=1)).tolist()


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@given(table=likert_tables)
def test_identical_rows_stay_together(algorithm, table):
    _, first, twin = np.unique(table, axis=0, return_index=True, return_inverse=True)
    for k, labels in enumerate(cluster(table, algorithm=algorithm, ks=range(2, 9)), start=2):
        assert labels.tolist() == labels[first[twin]].tolist()
        reachable = min(k, len(first))
        assert labels.max() < reachable
        assert labels.max() + 1 == reachable or algorithm in ("som", "sota")


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_labels_do_not_depend_on_the_other_ks(algorithm):
    points = np.random.default_rng(3).uniform(size=(90, 4))
    ks = [7, 2, 12, 4]
    alone = [cluster(points, algorithm=algorithm, ks=k)[0].tolist() for k in ks]
    assert cluster(points, algorithm=algorithm, ks=ks).tolist() == alone


def test_a_table_too_long_for_a_distance_matrix_is_refused():
    with pytest.raises(InputError, match="at most 10,000"):
        cluster(np.arange(MAX_MATRIX_ROWS + 1)[:, None], algorithm="pam", ks=3)
