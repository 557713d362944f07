"""The validation loop as a careful user would write it with scikit-learn, SciPy and kmedoids.

It has three algorithms and the eight measures. Each table's distances and dendrogram are computed
once, PAM is the quick FasterPAM on one thread, and K-means has one start. kmedoids is GPL: it is no
dependency of Praxigram, and only this benchmark imports it.
"""

import kmedoids
import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.cluster import KMeans
from sklearn.metrics import calinski_harabasz_score, silhouette_score

from praxigram.numerics.arrays import Floats, Ints

KS = range(3, 9)


def validate_with_peers(points: Floats) -> dict[str, Floats]:
    """For each algorithm, the measures (ks, 8) in the order of `validate`'s columns."""
    full = cluster(points)
    reduced = [cluster(np.delete(points, column, axis=1)) for column in range(points.shape[1])]
    distances = squareform(pdist(points))
    neighbours = distances.argsort(axis=1, kind="stable")[:, 1:11]
    rows: dict[str, list[list[float]]] = {}
    for key, labels in full.items():
        measures = quality(points, distances, neighbours, labels)
        measures += stability(points, distances, labels, [one[key] for one in reduced])
        rows.setdefault(key[0], []).append(measures)
    return {algorithm: np.array(measures) for algorithm, measures in rows.items()}


def cluster(points: Floats) -> dict[tuple[str, int], Ints]:
    condensed = pdist(points)
    distances, tree = squareform(condensed), linkage(condensed, "average")
    found = {}
    for k in KS:
        found["agnes", k] = fcluster(tree, k, "maxclust") - 1
        found["kmeans", k] = KMeans(k, n_init=1, random_state=0).fit_predict(points)
        found["pam", k] = kmedoids.fasterpam(distances, k, random_state=0, n_cpu=1).labels.astype(
            np.int64
        )
    return found


def quality(points: Floats, distances: Floats, neighbours: Ints, labels: Ints) -> list[float]:
    together = labels[:, None] == labels
    return [
        distances.min(where=~together, initial=np.inf) / distances.max(where=together, initial=0),
        silhouette_score(distances, labels, metric="precomputed"),
        calinski_harabasz_score(points, labels),
        ((labels[neighbours] != labels[:, None]) / np.arange(1, 11)).sum(),
    ]


def stability(points: Floats, distances: Floats, labels: Ints, reduced: list[Ints]) -> list[float]:
    n, k = len(points), labels.max() + 1
    in_a = np.eye(k)[labels]
    mean_of_a = in_a / in_a.sum(axis=0)
    to_a, centres_a = mean_of_a.T @ distances, mean_of_a.T @ points
    per_column = []
    for column, others in enumerate(reduced):
        in_b = np.eye(others.max() + 1)[others]
        mean_of_b = in_b / in_b.sum(axis=0)
        shares, centres_b = in_a.T @ in_b / n, mean_of_b.T @ points
        apn = 1 - (shares * (mean_of_a.T @ in_b)).sum()
        ad = (shares * (to_a @ mean_of_b)).sum()
        adm = (shares * cdist(centres_a, centres_b)).sum()
        fom = np.sqrt(((points[:, column] - centres_b[others, column]) ** 2).sum() / (n - k))
        per_column.append([apn, ad, adm, fom])
    return list(np.mean(per_column, axis=0))
