import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from praxigram.errors import InputError
from praxigram.profiles.algorithms import ALGORITHMS, cluster
from praxigram.profiles.measures import MEASURES
from praxigram.profiles.validation import SAMPLE_ROWS, fit_candidates, validate

POINTS = np.random.default_rng(0).uniform(size=(140, 3))


def chosen_k(table):
    return table.filter("selected")["k"].item()


def test_there_are_thirty_candidates_and_one_is_selected():
    given = POINTS.copy()
    table = validate(given)
    assert table.columns == ["algorithm", "k", *MEASURES, "selected"]
    assert table["algorithm", "k"].rows() == [(a, k) for a in ALGORITHMS for k in range(3, 9)]
    assert table["selected"].sum() == 1
    assert np.array_equal(given, POINTS)


def test_results_do_not_depend_on_jobs_or_on_the_other_candidates():
    whole = fit_candidates(POINTS, seed=4, jobs=1)
    assert fit_candidates(POINTS, seed=4, jobs=3).table.equals(whole.table)
    for row, (algorithm, k) in list(enumerate(whole.table["algorithm", "k"].rows()))[2::6]:
        alone = fit_candidates(POINTS, algorithms=[algorithm], ks=[k], seed=4)
        assert alone.table.row(0) == whole.table.row(row)
        assert np.array_equal(alone.labels[0], whole.labels[row])
        assert np.array_equal(alone.labels, cluster(POINTS, algorithm=algorithm, ks=k, seed=4))


def test_a_small_table_is_used_whole():
    assert fit_candidates(POINTS, algorithms=["sota"]).rows.tolist() == list(range(len(POINTS)))


def test_a_large_table_is_fitted_on_a_seeded_sample_in_row_order():
    points = np.random.default_rng(3).uniform(size=(200_000, 1))
    options = {"algorithms": ["sota"], "ks": [3]}
    found, again, other = (fit_candidates(points, seed=seed, **options) for seed in (1, 1, 2))
    assert found.labels.shape == (1, SAMPLE_ROWS)
    assert (np.diff(found.rows) > 0).all()
    assert found.rows.mean() == pytest.approx(100_000, rel=0.05)
    assert np.array_equal(found.rows, again.rows)
    assert not np.array_equal(found.rows, other.rows)
    assert found.table.equals(fit_candidates(points[found.rows], seed=1, **options).table)


def test_the_seed_changes_only_som():
    a, b = (fit_candidates(POINTS, seed=seed).table for seed in (0, 1))
    assert set(a.filter(a["ad"] != b["ad"])["algorithm"]) == {"som"}


@pytest.mark.parametrize("form", [np.ndarray.tolist, np.asfortranarray, pl.DataFrame])
def test_any_array_like_gives_the_same_table(form):
    assert validate(form(POINTS)).equals(validate(POINTS))


@pytest.mark.parametrize("factor", [1e-300, 1e300])
def test_magnitude_changes_only_the_lengths(factor):
    scaled = validate(POINTS * factor).with_columns(pl.col("ad", "adm", "fom") / factor)
    assert_frame_equal(scaled, validate(POINTS), rel_tol=1e-9)


@pytest.mark.parametrize("constant", [0, 0.1, -1e300])
def test_a_constant_column_changes_neither_labels_nor_quality(constant):
    padded, plain = fit_candidates(np.insert(POINTS, 1, constant, axis=1)), fit_candidates(POINTS)
    assert np.array_equal(padded.labels, plain.labels)
    assert_frame_equal(padded.table[MEASURES[:4]], plain.table[MEASURES[:4]], rel_tol=1e-12)


def test_with_few_distinct_rows_each_gets_a_cluster():
    table = validate(np.tile([[0.1, 0.1], [0.1, 0.9], [3, 0.1], [3, 0.9]], (10, 1)))
    assert chosen_k(table) == 4
    assert table.filter(pl.col("k") > 4)[MEASURES].null_count().row(0) == (20,) * 8


def test_k_must_be_below_the_number_of_rows():
    table = validate(POINTS[:5], algorithms=["pam"])
    assert table.drop_nulls()["k"].to_list() == [3, 4]
    assert table[MEASURES].null_count().row(0) == (4,) * 8


@pytest.mark.parametrize("columns", [1, 2, 60])
def test_planted_groups_are_found_at_any_width(columns):
    noise = np.random.default_rng(1).normal(0, 0.02, (45, columns))
    table = validate(np.repeat([0, 1, 3], 15)[:, None] + noise, algorithms=["pam", "sota"])
    assert table.sort("silhouette", nulls_last=False)["k"][-1] == 3
    assert table.filter(k=3)["apn"].to_list() == [None if columns == 1 else 0] * 2
    assert table["selected"].sum() == 1


def test_likert_answers_give_finite_measures():
    answers = np.random.default_rng(2).integers(1, 6, (300, 2))
    table = validate(answers).filter(pl.col("algorithm") != "som")
    assert np.isfinite(table[MEASURES].to_numpy()).all()


@pytest.mark.parametrize(
    ("array", "options", "message"),
    [
        ([1, 2, 3, 4], {}, "2-D"),
        (np.empty((9, 0)), {}, "at least one column"),
        ([[1, 2], [3]], {}, "equal length"),
        ([["fast", 2]] * 9, {}, "real numbers"),
        (POINTS * 1j, {}, "real numbers"),
        ([[1, 2], [3, None]], {}, r"missing or infinite value at \[1, 1\]"),
        (np.ma.masked_less(POINTS, 0.1), {}, "missing"),
        (POINTS[:3], {}, "at least 4 rows"),
        (np.ones((20, 3)), {}, "No candidate is valid"),
        (POINTS, {"algorithms": ["dbscan"]}, "'dbscan'. Choose from kmeans"),
        (POINTS, {"algorithms": []}, "No algorithm"),
        (POINTS, {"ks": [1, 2]}, "k is '1'"),
        (POINTS, {"ks": [2.5]}, "whole numbers"),
        (POINTS, {"ks": []}, "No k"),
        (POINTS, {"seed": -1}, "seed"),
        (POINTS, {"jobs": 0}, "jobs"),
    ],
)
def test_bad_input_is_explained(array, options, message):
    with pytest.raises(InputError, match=message):
        validate(array, **options)
