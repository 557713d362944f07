import numpy as np
import polars as pl
import pytest
from scipy import stats

from praxigram import Study, find_profiles, read
from praxigram.errors import InputError
from praxigram.profiles.outside_label import relate_label
from praxigram.simulation import simulate_class
from praxigram.stats.association import cramers_v, variance_explained
from praxigram.stats.inference import clustered_mean

QUICK = {"algorithms": ["kmeans"], "k": [3]}


def assigned(profiles):
    runs = pl.DataFrame({"profile": profiles})
    blank = pl.lit(None, pl.String)
    return runs.with_columns(
        run=pl.int_range(pl.len()).cast(pl.String), operator=blank, task=blank, name=blank
    )


def unrelated_labels(count):
    """P-values for labels of operators, who mostly keep to a profile that ignores the label."""
    operators, found = np.repeat(np.arange(30), 6), []
    for seed in range(count):
        rng = np.random.default_rng(seed)
        profiles = np.where(rng.random(180) < 0.8, operators % 3, rng.integers(0, 3, 180))
        numbers, kinds = rng.normal(size=30)[operators], rng.permutation(30)[operators] % 3
        links = (
            variance_explained(numbers, profiles, operators),
            cramers_v(kinds, profiles, operators),
        )
        found.append([link.p_value for link in links])
    return np.array(found)


def test_independent_runs_give_the_usual_f_test_and_t_interval():
    profiles = np.arange(60) % 3
    values = np.random.default_rng(0).normal(profiles / 2)
    f, p = stats.f_oneway(*(values[profiles == profile] for profile in range(3)))
    epsilon_squared = (f - 1) / (f + 57 / 2)
    assert variance_explained(values, profiles, np.arange(60)) == pytest.approx(
        (epsilon_squared, p)
    )
    interval = stats.ttest_1samp(values, 0).confidence_interval()
    mean = clustered_mean(values, np.arange(60))
    assert (mean.low, mean.high) == pytest.approx(tuple(interval))


def test_cramers_v_by_hand():
    profiles, kinds = np.repeat([0, 1], 20), np.repeat([0, 1, 0, 1], [15, 5, 5, 15])
    corrected = np.sqrt((0.25 - 1 / 39) / (1 - 1 / 39))
    assert cramers_v(kinds, profiles, np.arange(40)).strength == pytest.approx(corrected)


def test_an_operators_many_runs_are_not_taken_for_evidence():
    assert ((unrelated_labels(300) < 0.05).mean(axis=0) < 0.09).all()
    assert np.isnan(clustered_mean(np.array([1.0, 2, 3]), np.zeros(3, int)).low)


def test_strays_are_counted_and_unlabelled_runs_reported():
    label = relate_label(assigned([1, 1, 2, None, 2]), pl.Series("g", ["A", "A ", "B", "B", ""]))
    assert label.counts.select("profile", "value", "runs").rows() == [
        (1, "A", 2),
        (2, "B", 1),
        (None, "B", 1),
    ]
    assert label.omissions[0].items == ("4",)


def test_many_numbers_are_counted_in_bands():
    label = relate_label(assigned([1] * 40 + [2] * 40), pl.Series("age", range(80)))
    assert label.values[:2].to_list() == ["0 to 9", "10 to 19"]
    assert label.means["mean"].to_list() == [19.5, 59.5]


@pytest.mark.parametrize("values", [[1, 1, 1], ["a", "b", "c"], [None, None, 3], [None] * 3])
def test_a_label_that_can_show_nothing_says_so(values):
    assert "too few or too alike" in str(
        relate_label(assigned([1, 2, None]), pl.Series(values)).facts[0]
    )


def test_the_label_of_logs_comes_from_the_runs_table_and_changes_no_profile():
    plain = simulate_class()
    runs = plain.runs.with_columns(hours=pl.int_range(pl.len()) % 7, grade=pl.lit("pass"))
    study = Study(runs=runs, events=plain.events)
    labelled = find_profiles(study, label="Hours", criteria={"hours": 1}, **QUICK)
    assert labelled.label.column == "hours"
    assert labelled.assignments.equals(find_profiles(plain, **QUICK).assignments)
    assert find_profiles(study, **QUICK).label.column == "grade"
    with pytest.raises(InputError, match="never clustered"):
        find_profiles(study, label="hours", columns=["hours", "score"])


def test_skillcraft_leagues_are_held_out_and_counted(data):
    study = read(data / "skillcraft" / "players.csv")
    result = find_profiles(study, label="LeagueIndex", **QUICK)
    assert "LeagueIndex" not in result.values.columns
    assert result.tables()["label"]["runs"].sum() == result.assignments.height
    assert result.label.association.p_value < 0.001
