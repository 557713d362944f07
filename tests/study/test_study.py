import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from praxigram.errors import InputError
from praxigram.study import Study
from praxigram.study.columns import match_columns
from praxigram.study.schema import SCHEMAS


def events(**columns):
    size = len(next(iter(columns.values())))
    return pl.DataFrame({"run": ["r"] * size, "time": range(size), "kind": "alert"} | columns)


def test_ids_become_text_and_keep_their_zeros():
    study = Study(runs=pl.DataFrame({"run": ["007", "7"], "operator": [1.0, 2.5]}))
    assert study.runs.rows() == [("007", "1", None), ("7", "2.5", None)]


def test_pandas_frames_give_the_same_study():
    columns = {"run": ["a", "b"], "operator": ["x", None], "duration": [1.5, None]}
    from_pandas = Study(runs=pd.DataFrame(columns).set_index("run"))
    assert from_pandas.runs.equals(Study(runs=pl.DataFrame(columns)).runs)


def test_an_exact_name_wins_over_a_synonym_and_the_clash_is_reported():
    study = Study(runs=pl.DataFrame({"Run": ["a"], "Agent": ["x"], "OPERATOR": ["y"]}))
    assert study.runs["operator"].to_list() == ["y"]
    assert "'Agent'" in study.notes[0]


def test_two_synonyms_are_ambiguous():
    with pytest.raises(InputError, match="--column task=level"):
        Study(runs=pl.DataFrame({"run": ["a"], "level": ["x"], "mission": ["y"]}))


def test_the_users_choice_wins_over_an_exact_name():
    match = match_columns(
        ["run", "operator", "Pilot"], SCHEMAS["runs"], source="f", chosen={"operator": "pilot"}
    )
    assert match.renames == {"run": "run", "Pilot": "operator", "operator": "operator_original"}


def test_a_missing_column_is_named_with_those_present():
    with pytest.raises(InputError, match=r"lacks the column 'kind'.*'run' and 'time'"):
        Study(events=events(time=[1]).drop("kind"))


def test_text_in_a_number_column_names_the_cell():
    with pytest.raises(InputError, match="events table, row 2: the column 'time' holds the text"):
        Study(events=events(time=["1", "soon"]))


def test_an_impossible_row_is_left_out_and_reported():
    steps = pl.DataFrame({"run": "r", "step": ["a", "b"], "start": [0, 5], "end": [1, 4]})
    study = Study(steps=steps)
    assert study.table("steps")["step"].to_list() == ["a"]
    assert [(o.reason, o.items) for o in study.omissions] == [
        ("the step ends before it starts", ("the steps table, row 2",))
    ]


def test_a_steps_duration_stands_for_its_end():
    steps = pl.DataFrame({"run": ["r"], "Action": ["a"], "start": [2], "Duration (s)": [1.5]})
    assert Study(steps=steps).table("steps").select("step", "end").row(0) == ("a", 3.5)


def test_one_unknown_kind_costs_its_row_but_many_are_an_error():
    study = Study(events=events(kind=[" Alert", "WAYPOINT", "alrt"]))
    assert study.events["kind"].to_list() == ["alert", "waypoint"]
    assert study.omissions[0].items == ("the events table, row 3",)
    with pytest.raises(InputError, match="in 2 rows it is 'click'"):
        Study(events=events(kind=["alert", "click", "click"]))


def test_a_copied_run_is_dropped_but_a_contradiction_is_an_error():
    study = Study(runs=pl.DataFrame({"run": ["a", "b", "a"], "x": [1, 2, 1]}))
    assert study.runs["run"].to_list() == ["a", "b"]
    assert study.omissions[0].items == ("the runs table, row 3",)
    with pytest.raises(InputError, match=r"row 1 and .*row 3 give different values for run 'a'"):
        Study(runs=pl.DataFrame({"run": ["a", "b", "a"], "x": [1, 2, 3]}))


def test_tables_take_their_operator_from_runs_and_runs_from_tables():
    runs = pl.DataFrame({"run": ["a", "b"], "operator": ["x", "y"], "age": [20, 30]})
    study = Study(runs=runs, events=events(run=["b", "c", "a"], task=["t", "u", "v"]))
    assert study.runs.rows() == [("a", "x", "v", 20), ("b", "y", "t", 30), ("c", None, "u", None)]
    assert study.events["operator"].to_list() == ["y", None, "x"]


def test_an_operator_given_on_only_some_rows_covers_the_run():
    study = Study(events=events(operator=["x", None, None], trial=[None, 2, None]))
    assert study.runs.rows() == [("r", "x", None, 2)]


@pytest.mark.parametrize("named", ["runs", "events"])
def test_a_run_id_shared_by_operators_needs_the_operator_in_every_table(named):
    tables = {"runs": pl.DataFrame({"run": ["r"]}), "events": events(time=[1])}
    tables[named] = pl.concat(tables[named].with_columns(operator=pl.lit(o)) for o in "xy")
    with pytest.raises(InputError, match="several operators or tasks have a run 'r'"):
        Study(**tables)


def test_a_name_in_two_letter_cases_does_not_split_its_run():
    with pytest.raises(InputError, match="has the operator 'Op' and 'op'"):
        Study(events=events(operator=["Op", "op", "Op"]))


def test_one_run_cannot_be_two_trials():
    with pytest.raises(InputError, match="trial '2' here and trial '1' elsewhere"):
        Study(events=events(trial=[1, 2]))


def test_scores_without_run_ids_are_one_run_a_row():
    scores = pl.DataFrame({"agent": ["a", "a", "b"], "level": "t", "score": [1, 2, 3]})
    assert Study(scores=scores).runs.rows() == [("1", "a", "t"), ("2", "a", "t"), ("1", "b", "t")]


def test_scores_over_timesteps_without_run_ids_have_a_run_for_each_trial():
    steps = {"trial": [1, 1, 2, 2], "timestep": [0, 1, 0, 1], "score": [1, 2, 3, 4]}
    study = Study(scores=pl.DataFrame({"operator": "A", "task": "t", **steps}))
    assert study.runs.select("run", "trial").rows() == [("1", 1), ("2", 2)]
    assert study.run_rows("scores").tolist() == [0, 0, 1, 1]


def test_tracks_without_run_ids_have_a_run_for_each_trial():
    tracks = pl.DataFrame({"id": "a", "trial": [4, 5], "time": 0, "x": 0, "y": 0})
    assert Study(tracks=tracks).runs.select("run", "trial").rows() == [("4", 4), ("5", 5)]


def test_changing_a_table_does_not_change_the_study():
    study = Study(runs=pl.DataFrame({"run": ["a"]}))
    study.runs.drop_in_place("run")
    assert study.runs["run"].to_list() == ["a"]


def test_an_absent_table_is_explained():
    with pytest.raises(InputError, match=r"no events table.*run, time and kind"):
        Study(runs=pl.DataFrame({"run": ["a"]})).table("events")


@given(st.lists(st.tuples(*[st.sampled_from("abc")] * 3), min_size=1))
def test_every_row_points_at_the_run_with_its_keys(keys):
    run, operator, task = map(list, zip(*keys, strict=True))
    study = Study(events=events(run=run, operator=operator, task=task))
    assert study.runs.rows() == list(dict.fromkeys(keys))
    assert study.runs[study.run_rows("events")].rows() == keys
