import numpy as np
import polars as pl
import pytest

from benchmarks.calibration.profiles import ONE_GROUP
from praxigram import Study, find_profiles
from praxigram.profiles import validate, validation
from tests.cohorts import as_runs, as_study, elongated, planted, recovery, three_groups


def rng(seed=0):
    return np.random.default_rng(seed)


@pytest.fixture(scope="module")
def with_strays():
    values, truth = planted(rng(3), spread=0.06, strays=8)
    return values, truth, find_profiles(as_study(values))


def test_strays_are_set_apart_and_the_groups_found(with_strays):
    _, truth, result = with_strays
    profiles = result.assignments["profile"]
    assert recovery(truth, profiles) > 0.97
    assert profiles.filter(truth < 0).null_count() >= 6  # an even stray can land in a group
    assert result.findings[0].startswith("Clear profiles.")
    assert result.candidates.filter("selected")["k"].item() == result.profiles.height


def test_the_papers_selection_stays_exact_and_is_shown_beside_the_default(with_strays):
    values, _, robust = with_strays
    paper = find_profiles(as_study(values), selection="paper")
    assert paper.candidates.equals(validate(values))
    assert not paper.assignments["profile"].has_nulls()
    assert robust.paper.sizes == tuple(paper.profiles["size"])


def test_a_wild_value_costs_only_its_own_run():
    runs, truth = three_groups()
    runs = runs.with_columns(runs["score"].scatter(0, 1e6))
    result = find_profiles(Study(runs=runs), scale="none")
    assert result.evidence.verdict == "clear"
    assert result.assignments["profile"].to_list() == [None, *(truth[1:] + 1)]


def test_elongated_groups_are_not_cut_in_pieces():
    values, truth = planted(rng(1), scatter=elongated)
    assert recovery(truth, find_profiles(as_study(values)).assignments["profile"]) > 0.9


@pytest.mark.parametrize(
    "values",
    [rng().integers(1, 4, (120, 4)) / 3, *(draw(rng(), 120, 4) for draw in ONE_GROUP.values())],
    ids=["three levels", *ONE_GROUP],
)
def test_data_without_groups_has_no_distinct_profiles(values):
    result = find_profiles(as_study(values))
    assert result.findings[0].startswith("No distinct profiles.")
    assert result.profiles.height == 1


def test_two_groups_stay_two_unless_more_are_asked_for():
    values = rng().normal(0.3, 0.04, (80, 7)) + np.repeat([0, 0.4], 40)[:, None]
    default = find_profiles(as_study(values))
    assert (default.evidence.verdict, default.profiles["size"].to_list()) == ("clear", [40, 40])
    result = find_profiles(as_study(values), k=range(3, 9))
    assert result.evidence.verdict != "clear"
    assert any("Try --k 2." in finding for finding in result.findings)


def test_a_profile_that_rests_on_one_operator_is_not_stable():
    runs, truth = three_groups()
    operators = [f"op{row % 11}" if group < 2 else "loner" for row, group in enumerate(truth)]
    result = find_profiles(Study(runs=runs.with_columns(operator=pl.Series(operators))))
    assert result.evidence.resampled == "operators"
    assert result.evidence.verdict == "weak"
    assert result.profiles["stability"][2] == pytest.approx(1 - (11 / 12) ** 12, abs=0.12)


def test_operators_who_only_differ_are_no_kinds():
    operator = np.repeat(np.arange(8), 12)
    values = rng().normal(size=(8, 4))[operator] + rng(1).normal(0, 0.15, (96, 4))
    runs = as_runs(values)
    assert find_profiles(Study(runs=runs)).profiles.height > 5
    assert (
        find_profiles(Study(runs=runs.with_columns(operator=operator))).evidence.verdict == "none"
    )


@pytest.mark.parametrize("share", [0.5, 0.2])
def test_groups_that_differ_in_one_measure_alone_are_found(share):
    kind = (np.arange(150) < share * 150).astype(int)
    result = find_profiles(as_study(rng().normal(size=(150, 3)) + np.outer(kind, [6, 0, 0])))
    assert recovery(kind, result.assignments["profile"]) > 0.95


def test_one_kind_of_operator_at_two_tasks_is_one_profile():
    operator, task, _ = np.indices((16, 2, 3)).reshape(3, -1)
    values = rng().normal(size=(96, 3)) + 12 * np.column_stack([operator % 2, task, task])
    runs = as_runs(values).with_columns(operator=operator)
    assert find_profiles(Study(runs=runs)).profiles.height == 4
    result = find_profiles(Study(runs=runs.with_columns(task=task)))
    assert recovery(operator % 2, result.assignments["profile"]) == 1
    assert result.profiles["stability"].min() > 0.9


def test_a_run_between_two_profiles_belongs_less_firmly():
    centres = np.repeat([[0.2, 0.2], [0.6, 0.2], [0.4, 0.9]], 40, axis=0)
    values = centres + rng().normal(0, 0.07, centres.shape)
    between = (values[:40].mean(axis=0) + values[40:80].mean(axis=0)) / 2
    firmness = find_profiles(as_study(np.vstack([values, between]))).assignments["firmness"]
    assert firmness[-1] < 0.85 < firmness.quantile(0.1)


def test_a_large_table_is_fitted_on_a_sample_and_every_run_is_placed(monkeypatch):
    monkeypatch.setattr(validation, "SAMPLE_ROWS", 200)
    values, truth = planted(rng(2), runs=25_000)
    result = find_profiles(as_study(values))
    assert recovery(truth, result.assignments["profile"]) > 0.97
    assert any("sample of 200 runs" in finding for finding in result.findings)


@pytest.mark.parametrize(
    "values",
    [
        np.repeat([[0.1], [0.5], [0.9]], 12, axis=0) + rng().normal(0, 0.01, (36, 1)),
        np.repeat(np.eye(3), 40, axis=0),
        np.repeat(rng().random((3, 40)), 12, axis=0) + rng().normal(0, 0.02, (36, 40)),
    ],
    ids=["one column", "only duplicates", "more columns than runs"],
)
def test_degenerate_tables_give_their_groups(values):
    runs = as_runs(values, [f"m{column}" for column in range(40)])
    profiles = find_profiles(Study(runs=runs)).assignments["profile"]
    assert recovery(np.repeat([0, 1, 2], len(values) // 3), profiles) == 1


@pytest.mark.parametrize("seed", range(3))
def test_the_levels_of_a_count_and_of_what_follows_from_it_are_no_profiles(seed):
    rng = np.random.default_rng(seed)
    hits, seconds = 8 - rng.choice(3, 90, p=[0.45, 0.35, 0.2]), rng.normal(4, 0.7, 90)
    derived = {"rate": hits / 8, "merit": hits / 8 * (1 - seconds / 15)}
    runs = pl.DataFrame({"run": range(90), "hits": hits, "seconds": seconds, **derived})
    assert find_profiles(runs).evidence.verdict == "none"


def test_a_long_table_is_fitted_whole_though_its_candidates_come_from_a_sample():
    generator = np.random.default_rng(0)
    truth = np.sort(generator.choice(3, 3000, p=[0.7, 0.28, 0.02]))
    values = 9 * np.eye(3)[truth] + generator.normal(size=(3000, 3))
    values[::300, 0] = np.nan
    one, two = (find_profiles(as_study(values), jobs=jobs) for jobs in (1, 2))
    assert recovery(truth, one.assignments["profile"]) > 0.98
    assert one.profiles.height == 3
    assert one.figures()["fitted_runs"] == 3000
    assert one.candidates.height == 30
    assert one.paper.sizes is None
    assert one.mixtures.fits.equals(two.mixtures.fits)
