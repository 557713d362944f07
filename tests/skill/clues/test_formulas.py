import numpy as np
import pytest
from scipy import stats

from praxigram.skill.clues import find_clues
from tests.skill.clues.studies import grid, measured


def row(values, **keys):
    return find_clues(measured({"f": values}, **keys)).features.row(0, named=True)


def test_trend_and_deviations_by_hand():
    found = row([6, 4, 2, 8, 12, 4], **grid(2, 1, 3))
    assert found["trend"] == pytest.approx((-4 / 4 - 4 / 8) / 2)
    assert found["intra"] == pytest.approx(((8 / 3) ** 0.5 / 4 + (32 / 3) ** 0.5 / 8) / 2)
    assert found["difference"] == pytest.approx((-4 - 4) / 2 / 6)
    assert found["inter"] == pytest.approx(2 / 6)
    assert found["skill_correlation"] == pytest.approx((-1 - 0.5) / 2)
    assert found["skill_low"] is None
    assert not found["reliable"]


def test_the_trend_skips_gaps_and_averages_tied_trials():
    found = row([2, None, 5, 7, None], operator=[0] * 5, trial=[3, 1, 2, 2, 4])
    assert found["trend"] == pytest.approx((2 - 6) / 4)


def test_gap_and_spread_by_hand():
    # The centred ranks are -4, -2.5, 0; -2.5, 0, 2.5; 0, 2.5, 4, and their variance is 57 / 9.
    found = row([1, 2, 3, 2, 3, 4, 3, 4, 500], **grid(3, 1, 3))
    assert (found["gap"], found["spread"]) == pytest.approx((13 / 57**0.5, 6.5 / 57**0.5))


def test_correlations_with_grade_and_difficulty_by_hand():
    found = row([1, 2, 4, 9], operator=range(4), grade=[1, 3, 2, 4], difficulty=[0, 1, 1, 2])
    assert found["skill_correlation"] == pytest.approx(1 - 6 * 2 / (4 * 15))
    assert found["difficulty_correlation"] == pytest.approx(8 / (38 * 2) ** 0.5)


def test_a_signed_feature_has_no_shares_of_its_mean():
    found = row([3, 2, 1, 3, 2, 1], signed=["f"], **grid(2, 1, 3))
    assert [found[name] for name in ("trend", "intra", "inter")] == [None] * 3
    assert found["skill_correlation"] == -1


def test_an_operator_who_never_changes_counts_as_zero():
    found = row([3, 2, 1, 0, 0, 0], **grid(2, 1, 3))
    assert found["skill_correlation"] == found["trend"] == -0.5


def test_rounding_error_in_a_constant_is_no_clue():
    found = row([0.3, 0.1 + 0.2] * 9, difficulty=[0, 1] * 9, **grid(9, 1, 2))
    assert found["skill_correlation"] is found["difficulty_correlation"] is found["rank"] is None


def test_grades_and_ratings_that_differ_by_rounding_alone_are_tied():
    low, high = 0.8333333333333333, 0.8333333333333334
    found = row(
        [4, 3, 2, 1], operator=range(4), grade=[low, high, 1, 1], difficulty=[low, high] * 2
    )
    assert found["skill_correlation"] == pytest.approx(
        stats.spearmanr([4, 3, 2, 1], [0, 0, 1, 1])[0]
    )
    assert found["difficulty_correlation"] is None


def test_every_formula_agrees_with_scipy_despite_gaps_and_ties():
    rng, keys = np.random.default_rng(0), grid(5, 2, 6)
    values = rng.integers(1, 9, (5, 2, 6)).astype(float)
    values[rng.random(values.shape) < 0.15] = np.nan
    ratings, grades = rng.integers(0, 6, (2, 60))
    found = row(values.ravel(), difficulty=ratings, **keys)
    series = [one[~np.isnan(one)] for one in values.reshape(10, 6)]
    known = ~np.isnan(values.ravel())
    expected = {
        "trend": np.mean([np.diff(one).sum() / stats.tmean(one) for one in series]),
        "intra": np.mean([stats.variation(one) for one in series]),
        "inter": stats.variation(np.nanmean(values, axis=2)).mean(),
        "skill_correlation": np.mean([stats.spearmanr(s, range(len(s)))[0] for s in series]),
        "difficulty_correlation": stats.pearsonr(values.ravel()[known], ratings[known])[0],
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected)

    tasks = [known & (keys["task"] == task) for task in range(2)]
    each = [stats.spearmanr(values.ravel()[task], grades[task])[0] for task in tasks]
    graded = row(values.ravel(), grade=grades, **keys)["skill_correlation"]
    assert graded == pytest.approx(np.average(each, weights=[task.sum() - 1 for task in tasks]))


def test_the_three_tests_agree_with_scipy():
    keys = grid(4, 1, 5)
    values = np.random.default_rng(0).lognormal(size=20) + keys["trial"]
    found, level = row(values, **keys), keys["trial"] / 4
    tamed = np.asarray(stats.mstats.winsorize(values, (0.05, 0.05)))
    scores = stats.zscore(stats.rankdata(values))
    assert found["difference"] == pytest.approx(stats.linregress(level, tamed / tamed.mean())[0])
    assert found["gap"] == pytest.approx(stats.linregress(level, scores)[0])
    assert found["spread"] == pytest.approx(stats.tstd(scores.reshape(4, 5).mean(axis=1)))


def test_intervals_agree_with_scipys_bootstrap_of_operators():
    rng, keys = np.random.default_rng(1), grid(40, 1, 5)
    trials = keys["trial"].reshape(40, 5)
    values = rng.normal(size=(40, 5)) + trials * rng.normal(0.3, 0.5, (40, 1))
    found = row(values.ravel(), difficulty=keys["trial"], **keys)
    personal = np.array([stats.spearmanr(one, trials[0])[0] for one in values])
    statistics = {
        "skill": lambda drawn: personal[drawn].mean(),
        "difficulty": lambda drawn: np.corrcoef(values[drawn].ravel(), trials.ravel())[0, 1],
    }
    for name, statistic in statistics.items():
        ends = stats.bootstrap(
            [np.arange(40)], statistic, n_resamples=2000, method="percentile", rng=rng
        ).confidence_interval
        assert (found[f"{name}_low"], found[f"{name}_high"]) == pytest.approx([*ends], abs=0.03)


@pytest.mark.parametrize("tasks", [1, 3])
def test_p_values_match_the_exact_chance_of_a_perfect_order(tasks):
    # Two orders are perfect: of the 2³ of trials, and of the 3! of operators. Tasks share them.
    keys = grid(3, tasks, 2)
    assert row(keys["trial"], **keys)["p_value"] == pytest.approx(2 / 8, abs=0.03)
    keys = grid(3, tasks, 4)
    graded = row(keys["operator"], grade=keys["operator"], **keys)
    assert graded["p_value"] == pytest.approx(2 / 6, abs=0.03)
