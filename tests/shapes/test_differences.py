from itertools import combinations

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.stats import PermutationMethod, ttest_ind

from praxigram import InputError, Study, read
from praxigram.shapes import fit_shape
from praxigram.shapes.differences import _p_value
from tests.specimens import growing, landmark_table

BASE = np.random.default_rng(0).normal(size=(6, 2))


def fit(points, **columns):
    return fit_shape(Study(landmarks=landmark_table(points, **columns)))


def measured_again(seed, individuals=10, times=6):
    """Individuals that differ from one another far more than their repeats do."""
    rng = np.random.default_rng(seed)
    owner = np.repeat(np.arange(individuals), times)
    own = rng.normal(0, 0.05, (individuals, 6, 2))[owner]
    return BASE + own + rng.normal(0, 0.005, own.shape), owner


def between_share(scores, column):
    modes = pl.col("^mode_.*$")
    between = scores.select(modes.mean().over(column) ** 2).to_numpy().sum()
    return between / scores.select(modes**2).to_numpy().sum()


def test_salamanders_differ_by_species_and_by_site(data):
    result = fit_shape(read(data / "shapes/geomorph/plethodon.csv"))
    shares = [between_share(result.scores, column) for column in ("species", "site")]
    assert_allclose(result.differences["share"], shares)
    assert result.differences["within"].to_list() == ["site", "species"]
    assert result.findings[0].startswith("Shape differs by “site”.")
    assert result.tables()["shape_scores"].row(0)[-2:] == ("Jord", "Symp")


def test_rats_are_known_to_be_measured_again(data):
    result = fit_shape(read(data / "shapes/skulls/rats.csv"))
    assert (result.traits.individual, result.clusters) == ("rat", 18)
    assert "--extras age_days" in result.findings[-1]


def test_p_is_that_of_counting_every_split():
    points = BASE + np.random.default_rng(1).normal(0, 0.01, (6, 6, 2))
    points[:3, 0] += 0.5
    result = fit(points, kind=list("aaabbb"))
    # Of the 20 ways to choose three, two give this split.
    assert result.differences["p"][0] == pytest.approx(0.1, abs=0.02)
    assert result.findings[0].startswith("The data cannot tell whether shape differs")


@pytest.mark.parametrize("seed", range(3))
def test_repeats_are_no_evidence_of_a_difference(seed):
    points, owner = measured_again(seed)
    assert fit(points, sex=owner % 2).differences["p"][0] < 0.002
    result = fit(points, sex=owner % 2, animal=owner)
    means = result.scores.select("^mode_.*$").to_numpy().reshape(10, 6, -1).mean(axis=1)
    apart = {five: np.linalg.norm(means[list(five)].sum(0)) for five in combinations(range(10), 5)}
    exact = np.mean([one >= apart[0, 2, 4, 6, 8] - 1e-12 for one in apart.values()])
    assert result.differences["p"][0] == pytest.approx(exact, abs=3 * np.sqrt(exact / 2000))


def test_a_small_change_within_individuals_is_found():
    points, owner = measured_again(0)
    after = np.arange(len(owner)) % 2 == 1
    points[after, 0] += 0.02
    phase = np.where(after, "after", "before")
    assert not fit(points, phase=phase).differences["differs"][0]
    row = fit(points, phase=phase, animal=owner).differences.row(0, named=True)
    assert (row["differs"], row["within"]) == (True, "animal")


def test_p_is_scipys_for_welchs_t_in_one_dimension():
    values, groups = np.random.default_rng(0).normal(size=12), np.repeat([0, 1], 6)
    values[:6] = 3 * values[:6] + 2
    exact = ttest_ind(values[:6], values[6:], equal_var=False, method=PermutationMethod()).pvalue
    p = _p_value(values[:, None], groups, 0 * groups, np.random.default_rng(0))
    assert p == pytest.approx(exact, abs=3 * np.sqrt(exact / 2000))


def test_a_small_group_that_only_varies_more_seldom_differs():
    rng, kind = np.random.default_rng(0), np.repeat(["a", "b"], [4, 40])
    spread = np.where(kind == "a", 0.03, 0.01)[:, None, None]
    fits = (fit(BASE + spread * rng.normal(size=(44, 6, 2)), kind=kind) for _ in range(30))
    assert sum(result.differences["differs"][0] for result in fits) <= 4


def test_a_group_of_one_takes_no_part():
    points = BASE + np.random.default_rng(0).normal(0, 0.01, (41, 6, 2))
    points[0, 0] += 1
    lone = fit(points, kind=["a", *"b" * 40]).differences
    assert lone.select("p", "lone_groups").row(0) == (1, 1)
    points[1:21, 1] += 0.05
    assert fit(points, kind=["a", *"b" * 20, *"c" * 20]).differences["differs"][0]


def test_replicates_within_three_individuals_are_three_pairs():
    points, owner = measured_again(0, individuals=3, times=20)
    after = np.arange(len(owner)) % 2 == 1
    points[after, 0] += 0.1
    result = fit(points, phase=np.where(after, "after", "before"), animal=owner)
    # Of the eight ways to exchange labels within three individuals, two give this split.
    assert result.differences["p"][0] == pytest.approx(0.25, abs=0.03)


def test_a_grouping_gets_no_credit_for_another():
    points = BASE + np.random.default_rng(2).normal(0, 0.01, (60, 6, 2))
    points[:30, 0] += 0.2
    species, site = np.repeat(["a", "b"], 30), np.repeat(list("nsns"), [25, 5, 5, 25])
    assert fit(points, site=site).differences["differs"][0]
    assert fit(points, species=species, site=site).differences["differs"].to_list() == [True, False]
    assert "cannot be told apart from “site”" in fit(points, kind=species, site=species).findings[0]


@settings(max_examples=6, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(["a", "b", "c", None]), min_size=8, max_size=8))
def test_each_specimen_keeps_its_own_label(labels):
    table = landmark_table(growing(8)[0]).with_columns(
        mode_1=pl.Series(labels, dtype=pl.String).gather(np.arange(56) // 7)
    )
    scores = fit_shape(Study(landmarks=table.reverse())).scores
    assert scores["mode_1"].dtype == pl.Float64
    assert not any(labels) or scores["specimen_mode_1"].to_list() == labels


def test_names_are_refused_as_extras_without_blaming_the_data():
    study = Study(landmarks=landmark_table(growing(4)[0], kind=list("aabb")))
    with pytest.raises(InputError, match="Extras must be numbers, and the column 'kind' holds"):
        fit_shape(study, extras="kind")
