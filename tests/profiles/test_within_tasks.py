import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars import col
from sklearn.metrics import adjusted_rand_score

from praxigram import Study, assign_profiles, find_profiles, summarize_performance
from praxigram.analyze.profiles import choose_basis, profiles_if_allowed
from praxigram.analyze.scored_runs import score_measures
from praxigram.errors import InputError
from praxigram.profiles import load_profiles
from praxigram.profiles.within_tasks import compare_runs
from praxigram.skill.features import measure
from praxigram.skill.measured import feature_measures
from tests.profiles.benchmark_runs import agent_runs

VERSION_2 = Path(__file__).parents[1] / "formats" / "profiles-2.json"
KEYS = ["run", "operator", "task"]
QUICK = {"algorithms": ["kmeans"], "k": [2, 3, 4], "jobs": 1}


def relative(table):
    """The numbers that would be clustered, beside the runs' keys, and what was left out."""
    features, _ = compare_runs(score_measures(Study(scores=table)))
    values = pl.DataFrame(features.values, features.names, orient="row")
    return features.runs.select(KEYS).hstack(values), list(map(str, features.omissions))


def profile_of(table, result):
    return table.join(result.assignments, KEYS, "left", maintain_order="left")["profile"]


@pytest.fixture(scope="module")
def planted():
    table, kinds = agent_runs(0, seeds=4, uneven=True)
    earlier = (table["run"] != "3").to_numpy()
    result = find_profiles(Study(scores=table.filter(earlier)), **QUICK)
    return table, kinds, earlier, result


def test_profiles_are_the_planted_kinds_although_each_task_lacks_one(planted):
    table, kinds, earlier, result = planted
    found = profile_of(table.filter(earlier), result).fill_null(0)
    assert adjusted_rand_score(kinds[earlier], found) > 0.95
    assert result.evidence.verdict == "clear"
    names = dict(result.assignments.drop_nulls("name").select("operator", "name").iter_rows())
    assert "many tokens" in names["agent-0"]
    assert "few tokens" in names["agent-1"]
    assert "scores poorly" in names["agent-2"].lower()
    assert "for agent-0 and agent-3" in result.findings[0]
    assert (result.basis, result.shortlist, result.paths) == ("scores", None, None)


def test_centres_are_ratios_to_the_task(planted):
    tokens = planted[3].centres["tokens"]
    assert tokens.max() / tokens.min() == pytest.approx(np.exp(1.2), rel=0.1)


def test_noise_on_unlike_tasks_has_no_profiles():
    table, _ = agent_runs(1, effect=0, tasks=25, agents=4, seeds=1)
    assert find_profiles(Study(scores=table), **QUICK).evidence.verdict == "none"


def test_profiles_of_raw_numbers_are_said_to_follow_the_tasks():
    table, _ = agent_runs(3, effect=0, tasks=3)
    result = find_profiles(Study(runs=table), **QUICK)
    assert "follow the tasks" in result.findings[1]
    assert "--from scores" in result.findings[1]
    assert any("compared on score, tokens and steps" in f for f in result.findings)


def test_new_runs_of_one_agent_are_placed_by_the_saved_yardsticks(planted, tmp_path):
    table, _, earlier, result = planted
    (tmp_path / "profiles.json").write_text(result.documents()["profiles.json"], encoding="utf-8")
    new = table.filter(~earlier).filter(operator="agent-1")
    stranger = new.head(1).with_columns(task=pl.lit("unseen"))
    placed = assign_profiles(Study(scores=pl.concat([new, stranger])), tmp_path / "profiles.json")
    usual = result.operators.filter(operator="agent-1")["main_profile"].item()
    assert placed.assignments["profile"].to_list() == [usual] * new.height
    assert [o.items for o in placed.omissions] == [("3 (agent-1, unseen)",)]


def test_runs_that_the_model_cannot_judge_are_refused(planted):
    table, *_, result = planted
    for study, cause in [
        (Study(scores=table.with_columns(task="new " + col("task"))), "No run can be placed"),
        (Study(scores=table.drop("tokens")), "'tokens', which the input lacks"),
        (Study(runs=table), "no scores table"),
    ]:
        with pytest.raises(InputError, match=cause):
            assign_profiles(study, result.model)


def test_a_model_of_version_2_still_places_runs():
    table, kinds = agent_runs(0, tasks=3)
    placed = assign_profiles(Study(scores=table), VERSION_2)
    assert adjusted_rand_score(kinds, profile_of(table, placed).fill_null(0)) > 0.9


def test_a_model_without_a_yardstick_for_each_column_is_refused(tmp_path):
    saved = json.loads(VERSION_2.read_text(encoding="utf-8"))
    saved["within_tasks"].pop()
    (tmp_path / "short.json").write_text(json.dumps(saved), encoding="utf-8")
    with pytest.raises(InputError, match="within_tasks for each column"):
        load_profiles(tmp_path / "short.json")


@settings(max_examples=5, deadline=None, derandomize=True, database=None)
@given(st.integers(0, 99), st.floats(-1e4, 1e4), st.floats(1e-2, 1e3), st.booleans())
def test_a_tasks_units_and_the_order_of_rows_change_nothing(seed, shift, factor, uneven):
    table, _ = agent_runs(seed, tasks=3, uneven=uneven)
    first = col("task") == "task-0"
    other = table.with_columns(
        score=pl.when(first).then(col("score") * factor + shift).otherwise("score"),
        tokens=pl.when(first).then(col("tokens") * factor).otherwise("tokens"),
    ).reverse()
    before, after = (relative(one)[0].sort(KEYS).drop(KEYS).to_numpy() for one in (table, other))
    np.testing.assert_allclose(before, after, atol=1e-3)


def test_a_balanced_benchmark_gives_standard_scores_and_ratios_to_the_geometric_mean():
    table, _ = agent_runs(2)
    score, tokens = col("score"), col("tokens").log(2)
    expected = table.with_columns(
        ((score - score.mean()) / score.std(0)).over("task"), (tokens - tokens.mean()).over("task")
    )
    found = relative(table)[0]
    for name in ("score", "tokens"):
        np.testing.assert_allclose(found.sort(KEYS)[name], expected.sort(KEYS)[name], atol=1e-9)


def test_a_pass_is_the_same_whatever_the_pass_rate():
    table, _ = agent_runs(0, tasks=3)
    passed = pl.int_range(pl.len()).over("task") < col("task").rank("dense") * 5
    assert set(relative(table.with_columns(score=passed.cast(pl.Float64)))[0]["score"]) == {-1, 1}


def test_idle_runs_gaps_ties_and_small_tasks_are_all_accounted_for():
    table, _ = agent_runs(0, tasks=5)
    idle, lost = col("operator") == "agent-0", (col("operator") == "agent-1") & (col("run") == "0")
    table = table.with_columns(
        tokens=pl.when(idle).then(0).when(~lost).then("tokens"),
        score=pl.when(col("task") == "task-0").then(7.0).otherwise("score"),
    ).filter((col("task") != "task-1") | (col("operator") == "agent-2"))
    kept, said = relative(table)
    assert kept.height == 4 * (18 - 3)
    assert [int(line.split()[0]) for line in said] == [12, 3, 15]
    assert "idle" in said[0]
    assert "score not used" in said[2]
    assert kept.select(col("score", "tokens").is_nan().sum()).row(0) == (15, 4)


def test_a_cost_that_most_runs_lack_is_left_out_in_their_place():
    table, _ = agent_runs(0)
    kept, said = relative(table.with_columns(pl.when(col("run") == "0").then("tokens")))
    assert (kept.height, kept.columns[3:]) == (table.height, ["score", "length"])
    assert "(tokens)" in said[0]


def test_the_baseline_of_a_suite_is_left_out_even_without_costs():
    table = agent_runs(0, tasks=1)[0].drop("tokens")
    table = table.with_columns(
        col("operator").replace("agent-0", "DO-NOTHING"), task=pl.lit("Cut_Trees_Sparse_small")
    )
    kept, said = relative(table)
    assert kept.height == 15
    assert "DO-NOTHING" in said[0]


def test_a_score_alone_points_to_competency():
    table, _ = agent_runs(0)
    study, full = Study(scores=table.drop("tokens", "steps")), Study(scores=table)
    assert profiles_if_allowed(score_measures(study)) is None
    assert profiles_if_allowed(score_measures(full), **QUICK).basis == "scores"
    with pytest.raises(InputError, match="praxigram competency"):
        find_profiles(study)


def test_a_low_score_is_good_where_the_suite_says_so():
    study = Study(scores=agent_runs(0, tasks=1)[0])
    performance = summarize_performance(study)
    flipped = replace(performance, settings={**performance.settings, "better": "lower"})
    assert score_measures(study, flipped)["score"].low == "scores well"


def test_costs_over_timesteps_are_totalled_once():
    steps = {"operator": "a", "task": "t", "run": "1", "timestep": [1, 2, 3], "score": 1.0}
    table = pl.DataFrame(steps | {"cumulative_cost": [2, 5, 9], "tokens": [40, 10, 30]})
    runs = score_measures(Study(scores=table)).runs
    assert runs.select("cost", "tokens", "length").row(0) == (9, 80, 3)


def test_the_basis_is_the_first_that_the_study_has():
    table, _ = agent_runs(0, tasks=1)
    aged = table.select(*KEYS, age=col("tokens"))
    none = pl.DataFrame(schema={"run": pl.String, "time": pl.Float64, "kind": pl.String})
    assert choose_basis(Study(scores=table)) == "scores"
    assert choose_basis(Study(scores=table, runs=aged)) == "runs"
    assert choose_basis(Study(scores=table, runs=aged), ["tokens"]) == "scores"
    flown = aged.with_columns(log_format=pl.lit("trainer"))
    assert choose_basis(Study(runs=flown, events=none)) == "metrics"
    assert choose_basis(Study(runs=aged, events=none)) == "runs"


def worked_steps(seed):
    """Steps of hasty and of careful operators, at tasks whose paces differ tenfold."""
    rng, rows = np.random.default_rng(seed), []
    for person, task, trial in np.ndindex(8, 3, 3):
        pause, touch = np.array([(1, 4), (3, 2)][person % 2]) * 3**task * rng.lognormal(0, 0.05, 2)
        for step in range(4):
            start = step * (pause + touch)
            rows.append((f"{trial}", f"p{person}", f"t{task}", f"s{step}", start, start + touch))
    return pl.DataFrame(rows, [*KEYS, "step", "start", "end"], orient="row")


def test_ways_of_working_are_found_across_tasks_and_place_new_runs():
    result = find_profiles(Study(steps=worked_steps(0)), **QUICK)
    placed = assign_profiles(Study(steps=worked_steps(1).filter(operator="p1")), result.model)
    homes = result.operators["main_profile"].to_list()
    assert homes == homes[:2] * 4
    assert homes[0] != homes[1]
    assert placed.assignments["profile"].to_list() == [homes[1]] * 9
    name = placed.assignments["name"][0].lower()
    assert set(name.split(", ")) == {"works quickly", "pauses long between steps"}


def test_recordings_without_steps_are_profiled_by_their_movement():
    rng, time, parts = np.random.default_rng(0), np.arange(150) / 30, []
    for person, task in np.ndindex(16, 2):
        reach, pace = np.array([(1, 4), (3, 0.5)][person % 2]) * rng.lognormal(0, 0.03, 2)
        x, y = reach * 10**task * np.cos(np.pi * pace * time + np.c_[[0, np.pi / 2]])
        keys = {"run": "1", "operator": f"p{person}", "task": f"t{task}"}
        parts.append(pl.DataFrame(keys | {"time": time, "gaze_x": x, "gaze_y": y}))
    study = Study(signals=pl.concat(parts))
    result = find_profiles(study, **QUICK)
    kinds = result.assignments["operator"].str.slice(1).cast(int) % 2
    assert adjusted_rand_score(kinds, result.assignments["profile"].fill_null(0)) > 0.9
    placed = assign_profiles(study, result.model)
    assert placed.assignments["profile"].equals(result.assignments["profile"])


@pytest.mark.parametrize(("lost", "left_out"), [(3, []), (30, ["many_gaps"])])
def test_a_lost_track_costs_no_run(lost, left_out):
    study = Study(steps=worked_steps(0))
    measured = feature_measures(measure(study), study)
    pace = measured["duration_operating"]
    gaze = replace(pace, name="gaze_velocity", by_tracker=True)
    row = pl.int_range(pl.len())
    tracker = (row % 2).cast(pl.String)
    speed = pl.when(row >= lost).then(col("duration") * 100 ** (row % 2))
    measured = replace(
        measured,
        runs=measured.runs.with_columns(gaze_velocity=speed, tracker=tracker),
        described=(*measured, gaze),
    )
    features, _ = compare_runs(measured)
    assert (features.runs.height, [o.code for o in features.omissions]) == (72, left_out)
    assert np.nanmax(np.abs(features.values)) < 2, "the tracker's hundredfold unit must not show"
