import numpy as np
import polars as pl
import pytest

from praxigram import Study, assign_profiles, find_profiles
from praxigram.profiles.features import choose_features, choose_scaling
from praxigram.study import Measures
from tests.cohorts import recovery, three_groups


def spans(runs):
    return choose_scaling(
        choose_features(Measures.of_table(Study(runs=runs)), named=False), "entropy"
    )[0].span


def test_a_redundant_measure_survives_saving_and_assigning(tmp_path):
    runs, truth = three_groups()
    study = Study(runs=runs.with_columns(total=pl.col("agility") - pl.col("score")))
    found = find_profiles(study, scale="entropy", k=[3], jobs=1)
    assert "Almost no weight went to" in str(found.method[0])
    assert recovery(truth, found.assignments["profile"]) > 0.9
    (tmp_path / "profiles.json").write_text(found.documents()["profiles.json"])
    placed = assign_profiles(study, tmp_path / "profiles.json")
    assert placed.assignments["profile"].equals(found.assignments["profile"])


def test_one_wild_value_does_not_decide_the_scales():
    runs, _ = three_groups()
    wild = runs.with_columns(runs["attention"].scatter(0, 1e9))
    assert spans(wild) == pytest.approx(spans(runs), rel=0.1)


def test_a_measure_that_differs_in_one_run_keeps_its_range():
    runs, _ = three_groups()
    rare = runs.with_columns(crashes=pl.Series(np.eye(runs.height)[0] * 4))
    assert spans(rare) == pytest.approx([*spans(runs), 4])
