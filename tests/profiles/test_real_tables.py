"""The default selection on real tables with known groups, and on awkward simulated ones."""

import numpy as np
import polars as pl
import pytest

import praxigram
from praxigram import Study, assign_profiles, find_profiles
from tests.cohorts import as_runs, labelled_table, recovery, without_cells

# The better of mclust 6.1.3's adjusted Rand indices, by BIC and by ICL.
MCLUST = {
    "penguins": 0.96,
    "wine": 0.97,
    "crabs": 0.79,
    "faithful": 1,
    "iris": 0.57,
    "diabetes": 0.77,
}


def rng(seed=0):
    return np.random.default_rng(seed)


def said(result):
    return {fact.code.removeprefix("profiles."): fact for fact in result.facts}


@pytest.fixture(scope="module")
def tables(data):
    found = {}
    for name in MCLUST:
        runs, truth = labelled_table(data / "labelled" / f"{name}.csv")
        result = find_profiles(Study(runs=runs))
        found[name] = runs, truth, result, recovery(truth, result.assignments["profile"])
    return found


def test_known_groups_are_found_at_least_as_well_as_by_mclust(tables):
    assert np.mean([score for *_, score in tables.values()]) >= 0.85
    for name, (_, _, result, score) in tables.items():
        assert score >= MCLUST[name] - 0.1, name
        assert result.evidence.verdict != "none", name


def test_a_tenth_of_the_cells_missing_costs_no_run_and_little_accuracy(tables):
    losses = []
    for runs, truth, _, score in tables.values():
        assignments = find_profiles(Study(runs=without_cells(runs, 0.1))).assignments
        assert assignments["run"].equals(runs["run"])
        losses.append(score - recovery(truth, assignments["profile"]))
    assert np.mean(losses) < 0.1


def test_a_saved_model_with_logarithms_places_its_own_runs_as_they_were(tables, tmp_path):
    runs, _, result, _ = tables["diabetes"]
    assert any(column.logarithm for column in result.model.columns)
    (tmp_path / "profiles.json").write_text(result.documents()["profiles.json"])
    placed = assign_profiles(Study(runs=runs), tmp_path / "profiles.json")
    assert placed.assignments["profile"].equals(result.assignments["profile"])


def test_groups_behind_a_general_ability_are_found_and_named_by_their_balance():
    style = np.arange(120) % 2
    values = rng().normal(50, 10, (120, 1)) + rng(1).normal(0, 0.6, (120, 3))
    values += np.outer(2 * style - 1, [2, -2, 0])
    result = find_profiles(Study(runs=as_runs(values, ["tracking", "monitoring", "radio"])))
    assert recovery(style, result.assignments["profile"]) == 1
    names = result.assignments["name"][:2].to_list()
    assert names == ["High monitoring for its tracking", "High tracking for its monitoring"]


def test_runs_that_lack_a_measure_are_placed_by_the_others_less_firmly():
    kind = np.arange(60) % 3
    values = 10 * np.tile(np.eye(3), 2)[kind] + rng().normal(size=(60, 6))
    values[np.arange(0, 60, 2), rng(1).integers(6, size=30)] = np.nan
    runs = as_runs(np.vstack([values, np.full(6, np.nan)]), list("abcdef"))
    result = find_profiles(Study(runs=runs))
    assert recovery(kind, result.assignments["profile"]) == 1
    assert result.assignments["firmness"].to_list() == pytest.approx([5 / 6, 1] * 30, abs=0.02)
    assert said(result)["gaps"].values["runs"] == 30
    assert [(one.code, one.items) for one in result.omissions] == [("no_measure", ("r60",))]
    placed = assign_profiles(Study(runs=runs), result.model)
    assert placed.assignments["profile"].equals(result.assignments["profile"])


def test_the_papers_selection_clusters_the_complete_runs_and_places_the_rest():
    kind = np.arange(90) % 3
    runs = without_cells(
        as_runs(10 * np.tile(np.eye(3), 2)[kind] + rng().normal(size=(90, 6))), 0.05
    )
    result, complete = (
        find_profiles(Study(runs=t), selection="paper", scale="none")
        for t in (runs, runs.drop_nulls())
    )
    assert result.candidates.equals(complete.candidates)
    assert recovery(kind, result.assignments["profile"]) == 1


@pytest.mark.parametrize(("seconds", "piles"), [(0.0, 1), (rng(2).normal(0.5, 0.1, 90), 0)])
def test_a_pile_of_one_exact_value_is_called_that(seconds, piles):
    values = rng().normal([70, 9, 3], [8, 1, 0.4], (90, 3)).round(2)
    values[:, 2] = np.where(np.arange(90) % 3, values[:, 2], seconds)
    result = find_profiles(Study(runs=as_runs(values, ["tracking", "minutes", "radio"])))
    assert result.profiles["size"].to_list() == [60, 30]
    assert sum(fact.code == "profiles.pile" for fact in result.facts) == piles
    if piles:
        assert result.profiles["name"][1] == "radio exactly 0"
        assert "code for a missing answer" in result.findings[1]


def test_without_profiles_the_runs_are_one_group_with_their_main_dimensions():
    first, second = rng().normal(size=(2, 300, 1))
    values = first * [1, 1, -1, 0, 0] + second * [0, 0, 0, 1, 1] + rng(1).normal(0, 0.5, (300, 5))
    result = find_profiles(Study(runs=as_runs(np.exp(values / 2), list("abcde"))))
    assert (result.evidence.verdict, result.profiles["name"].to_list()) == ("none", ["All runs"])
    one, two = (fact.values for fact in result.facts if fact.code == "profiles.dimension")
    assert {frozenset(one["higher"]), frozenset(one["lower"])} == {frozenset("ab"), frozenset("c")}
    assert (sorted(two["higher"]), two["lower"]) == (["d", "e"], [])
    scores = result.tables()["run_dimensions"]["dimension_1"]
    assert abs(np.corrcoef(scores, first.ravel())[0, 1]) > 0.9
    assert "no_dimension" in said(find_profiles(Study(runs=as_runs(rng().normal(size=(80, 4))))))


def test_many_columns_are_reduced_and_new_runs_with_gaps_are_still_placed():
    kind, names = np.arange(240) % 3, [f"m{column}" for column in range(120)]
    runs = as_runs(rng().normal(size=(3, 120))[kind] + rng(1).normal(size=(240, 120)), names)
    result = find_profiles(Study(runs=without_cells(runs[:120], 0.1)), algorithms=["kmeans"])
    assert recovery(kind[:120], result.assignments["profile"]) == 1
    model = type(result.model).model_validate_json(result.model.as_json())
    placed = assign_profiles(Study(runs=without_cells(runs[120:], 0.3)), model)
    assert recovery(kind[120:], placed.assignments["profile"]) == 1


def test_analyze_takes_columns_and_a_label_and_leaves_bookkeeping_out():
    values = rng().normal(size=(60, 3))
    runs = as_runs(values, list("abc")).with_columns(
        year=2015 + pl.int_range(60) % 8, user_id=pl.int_range(60) * 7, judged=values[:, 0] > 0
    )
    plain = praxigram.analyze_study(Study(runs=runs), label="judged")["profiles"]
    assert plain.settings["columns"] == list("abc")
    assert plain.markers.table.filter("clear")["measure"].to_list() == ["a"]
    chosen = praxigram.analyze_study(Study(runs=runs), columns=["a", "c"])["profiles"]
    assert chosen.settings["columns"] == ["a", "c"]
