"""Agreement with R 4.3.3 (clValid 0.7, cluster 2.1.8.1, kohonen 3.0.12, fpc 2.2.13).

With `pytest -s`, the tests print the figures that the manual gives.
"""

import json

import numpy as np
import pytest

from praxigram.numerics.partitions import renumbered
from praxigram.profiles.algorithms import cluster
from praxigram.profiles.measures import MEASURES, measure_partition
from praxigram.profiles.validation import fit_candidates


@pytest.fixture(scope="module")
def references(data):
    files = [data / "clvalid" / f"{name}.json" for name in ("iris", "mouse", "dwr")]
    return [json.loads(file.read_text(encoding="utf-8")) for file in files]


def stored_partitions(references, algorithm):
    """Each full and reduced table, with a k and the labels that R found."""
    for reference in references:
        points = np.array(reference["data"])
        tables = [points, *(np.delete(points, j, axis=1) for j in range(points.shape[1]))]
        for solution in reference["solutions"]:
            if solution["algorithm"] == algorithm:
                found = [solution["labels"], *solution["labels_without_column"]]
                for table, labels in zip(tables, found, strict=True):
                    yield table, solution["k"], renumbered(labels)


def test_measures_match_given_the_labels(references):
    errors = []
    for reference in references:
        for solution in reference["solutions"]:
            found = measure_partition(
                reference["data"], solution["labels"], solution["labels_without_column"]
            )
            errors += [abs(found[name] - solution["measures"][name]) for name in MEASURES]
    print(f"{len(errors)} measures, largest difference {max(errors):.1e}")  # noqa: T201
    assert len(errors) == 720
    assert max(errors) < 1e-9


@pytest.mark.parametrize(
    ("algorithm", "share"), [("agnes", 1), ("pam", 1), ("sota", 1), ("kmeans", 0.95)]
)
def test_partitions_match(references, algorithm, share):
    same = [
        np.array_equal(cluster(table, algorithm=algorithm, ks=k)[0], labels)
        for table, k, labels in stored_partitions(references, algorithm)
    ]
    print(f"{algorithm}: {sum(same)} of {len(same)} partitions")  # noqa: T201
    assert len(same) == 120
    assert np.mean(same) >= share


def test_som_fits_as_tightly_as_kohonen(references):
    def within(table, labels):
        return sum(table[labels == c].var(axis=0).sum() * (labels == c).sum() for c in {*labels})

    ratios = [
        within(table, cluster(table, algorithm="som", ks=k, seed=seed)[0]) / within(table, labels)
        for seed, (table, k, labels) in enumerate(stored_partitions(references, "som"))
    ]
    print(f"som: within sum of squares {np.mean(ratios):.3f} times R's")  # noqa: T201
    assert np.mean(ratios) == pytest.approx(1, abs=0.03)


def test_the_whole_loop_matches(references):
    for reference in references:
        expected = {(s["algorithm"], s["k"]): s["measures"] for s in reference["solutions"]}
        table = fit_candidates(reference["data"], algorithms=["pam", "sota", "agnes"]).table
        for row in table.iter_rows(named=True):
            wanted = expected[row.pop("algorithm"), row.pop("k")]
            assert row == pytest.approx(wanted, abs=1e-9)
