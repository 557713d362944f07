import json
import runpy
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from praxigram.errors import InputError
from praxigram.simulation import simulate_sewing
from praxigram.skill.assess import assess_skill
from praxigram.tasks.prototypes import (
    ManualScore,
    PrototypeOptions,
    choose_prototypes,
    score_against_manual,
)
from praxigram.tasks.sequences import TaskRuns, runs_by_task

GLOBAL = ["unessential", "distance"]


@pytest.fixture(scope="module")
def sewing():
    simulated = simulate_sewing(rate=10)
    return simulated, runs_by_task(simulated.study)[0][0], assess_skill(simulated.study, jobs=1)


def by_order(sequences, count=3):
    return choose_prototypes(TaskRuns.of(sequences), None, PrototypeOptions(prototypes=count))


def with_clues(skill, **changes):
    return replace(skill, clues=replace(skill.clues, **changes))


def test_table_1_of_the_paper(data):
    table = json.loads((data / "sewing_table1.json").read_text())
    truths, matched = table["ground_truth_variants"], {}
    for row in table["rows"]:
        score = ManualScore.mean([score_against_manual(row[t], truths[t]) for t in truths])
        published = tuple(row["published"][name] for name in "RPF")
        assert score.recall == pytest.approx(published[0], abs=0.001)
        if (score.recall, score.precision, score.f) == pytest.approx(published, abs=0.001):
            matched[row["method"]] = published
    assert list(matched) == [row["method"] for row in table["rows"] if row["reproduces"]]
    assert (len(table["rows"]), len(matched), matched["DF(5)"]) == (12, 6, (0.952, 0.844, 0.894))


def test_the_best_variant_is_not_just_the_longest():
    assert score_against_manual([["on", "off"]], [["on", "wait", "off"], ["on", "off"]]).f == 1
    assert score_against_manual(["ab"], ["cd"]).f == 0


@pytest.mark.parametrize(("sequences", "variants"), [([], ["a"]), (["a"], []), (["a"], [""])])
def test_nothing_to_score(sequences, variants):
    with pytest.raises(InputError, match="at least one"):
        score_against_manual(sequences, variants)


def test_global_features_by_hand():
    # x is in one run of four, under 30%. The mean bag of a, b and x is (1, 1.25, 0.25).
    chosen = by_order(["axb", "abb", "ab", "ab"], 4)
    assert chosen["run"].to_list() == ["2", "3", "1", "0"]
    assert chosen["unessential"].to_list() == pytest.approx([0, 0, 0, 1 / 3])
    assert (chosen["distance"] ** 2).to_list() == pytest.approx([0.125, 0.125, 0.625, 0.625], 1e-5)
    assert chosen["features"][0].to_list() == GLOBAL
    assert chosen["basis"][0] == "the two global features alone"


@pytest.mark.parametrize(("copies", "share"), [(2, 0.5), (3, 0)])
def test_the_threshold_is_thirty_percent(copies, share):
    assert by_order(["ax"] * copies + ["a"] * (10 - copies), 10)["unessential"].max() == share


def test_a_run_that_skips_a_step_comes_last():
    chosen = by_order(["ab", "abax", "abay", "abaz", "abaw"], 5)
    assert chosen.select("run", "missing").row(-1) == ("0", 1)


def test_the_usual_order_settles_a_tie():
    assert by_order(["cba", "abc", "abc"], 1)["steps"].to_list() == [list("abc")]


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.text("abcd", min_size=1, max_size=6), min_size=1, max_size=6))
def test_any_runs_give_distinct_prototypes(runs):
    chosen = by_order(runs)
    assert chosen["index"].n_unique() == chosen.height == min(3, len(runs))
    assert chosen["steps"].to_list() == [list(runs[index]) for index in chosen["index"]]


@pytest.mark.parametrize("hotspots", ["all", "difficult"])
@pytest.mark.parametrize("count", [3, 5, 7])
@pytest.mark.parametrize("with_global", [False, True])
def test_every_variant_finds_skilled_runs(sewing, hotspots, count, with_global):
    simulated, runs, skill = sewing
    options = PrototypeOptions(hotspots=hotspots, features=count, global_features=with_global)
    chosen, truth = choose_prototypes(runs, skill, options), simulated.skill.filter(task=runs.task)
    assert truth.join(chosen, on="run")["skill"].mean() > truth["skill"].median()
    assert len(chosen["features"][0]) == count + 2 * with_global
    hard = skill.difficulty.steps.filter("hard", task=runs.task)["step"]
    assert (set(chosen["hotspots"][0]) <= set(hard)) == (hotspots == "difficult")


def test_features_count_with_their_sign(sewing):
    simulated, runs, skill = sewing
    turned = skill.clues.features.with_columns(-pl.col("skill_correlation"))
    options = PrototypeOptions(global_features=False)
    chosen = choose_prototypes(runs, with_clues(skill, features=turned), options)
    truth = simulated.skill.filter(task=runs.task)
    assert truth.join(chosen, on="run")["skill"].max() < truth["skill"].median()


def test_without_a_known_clue_the_global_features_decide(sewing):
    _, runs, skill = sewing
    options = PrototypeOptions(global_features=False)
    by_chance = with_clues(skill, features=skill.clues.features.with_columns(p_value=0.5))
    for weak in (by_chance, with_clues(skill, confounded=True)):
        assert choose_prototypes(runs, weak, options).equals(choose_prototypes(runs, None, options))


def test_the_defaults_beat_a_random_prototype():
    benchmark = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "task_prototypes.py"))
    assert benchmark["distance"]([0, 0, 1, 2], [5, 5, 3, 3]) == 0.25
    found = benchmark["compare"](0, {"default": PrototypeOptions()})
    *_, f, distance = found["default"]
    assert f >= 0.9
    assert distance < found["One random run"][-1]
