import json
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import praxigram
from praxigram import InputError, Study, assign_profiles, compute_metrics, find_profiles
from praxigram.profiles import ProfileModel
from praxigram.simulation import simulate_class
from tests.cohorts import recovery, skewed_and_wide, three_groups

VERSION_1 = Path(__file__).parents[1] / "formats" / "profiles-1.json"
"""Made from `three_groups()`. Never regenerate it: it stands for what users have saved."""


def test_a_saved_model_of_version_1_places_new_runs():
    runs, truth = three_groups(seed=9)
    result = assign_profiles(Study(runs=runs.rename(str.upper)), VERSION_1)
    assert result.assignments["nearest"].to_list() == list(truth + 1)
    assert result.assignments["profile"].null_count() <= 1


def test_a_run_that_fits_none_is_told_why():
    runs = three_groups()[0].head(2)
    runs = runs.with_columns(attention=pl.Series([1.0, None]))
    result = assign_profiles(Study(runs=runs), VERSION_1)
    assert result.assignments.select("profile", "nearest", "reason").rows() == [
        (None, 1, "fits no profile: Attention is too high for the nearest"),
        (1, 1, None),
    ]


def test_a_missing_measure_is_named():
    with pytest.raises(InputError, match="rest on 'score'"):
        assign_profiles(Study(runs=three_groups()[0].drop("score")), VERSION_1)


def test_logs_are_measured_as_the_models_were_and_land_where_they_did(tmp_path):
    study = simulate_class(operators=12, trials=3)
    found = find_profiles(study, metrics=compute_metrics(study, response_window=4))
    (tmp_path / "profiles.json").write_text(found.documents()["profiles.json"])
    placed = assign_profiles(study, tmp_path / "profiles.json")
    assert placed.values.equals(found.values)
    assert placed.assignments["profile"].equals(found.assignments["profile"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 4}, "later Praxigram"),
        ({"format": "other"}, "not a model that this command takes"),
        ({"columns": [{"name": "score", "offset": 0, "span": 1}]}, "one for each column"),
    ],
)
def test_a_wrong_model_gets_its_cause(tmp_path, change, message):
    (tmp_path / "m.json").write_text(json.dumps(json.loads(VERSION_1.read_text()) | change))
    with pytest.raises(InputError, match=message):
        assign_profiles(Study(runs=three_groups()[0]), tmp_path / "m.json")


@given(
    st.integers(0, 2000), st.integers(0, 9), st.sampled_from(["", "-", "[]", "null", "9e99", '"'])
)
def test_a_damaged_model_works_or_is_refused(tmp_path_factory, place, length, filling):
    text = json.dumps(json.loads(VERSION_1.read_text()))
    path = tmp_path_factory.mktemp("model") / "m.json"
    path.write_text(text[:place] + filling + text[place + length :])
    try:
        result = assign_profiles(Study(runs=three_groups()[0]), path)
    except InputError:
        return
    assert result.assignments["probability"].is_between(0, 1).all()


def test_attempt_is_no_measure_by_default_but_a_model_that_has_it_still_works(tmp_path):
    runs = three_groups()[0].select("run", "score", "reflexes", Attempt=pl.int_range(pl.len()) % 5)
    runs.write_csv(tmp_path / "sheet.csv")
    study, quick = praxigram.read(tmp_path / "sheet.csv"), {"algorithms": ["kmeans"], "k": [3]}
    assert praxigram.find_profiles(study, **quick).settings["columns"] == ["score", "reflexes"]
    model = praxigram.find_profiles(study, columns=["score", "Attempt"], **quick).model
    assert praxigram.assign_profiles(study, model).assignments.height == runs.height


def test_a_saved_model_of_version_3_places_new_runs():
    runs, truth = skewed_and_wide(seed=1)
    placed = assign_profiles(Study(runs=runs), VERSION_1.with_name("profiles-3.json"))
    assert recovery(truth, placed.assignments["profile"]) > 0.95


def test_a_profile_of_merged_components_holds_the_runs_of_each():
    saved = json.loads(VERSION_1.read_text())
    first, second, third = saved["profiles"]
    first["merged"] = [{name: third[name] for name in ("weight", "location", "covariance")}]
    model = ProfileModel.model_validate(saved | {"version": 3, "profiles": [first, second]})
    runs, truth = three_groups()
    placed = assign_profiles(Study(runs=runs), model)
    assert placed.assignments["profile"].to_list() == list(truth % 2 + 1)
