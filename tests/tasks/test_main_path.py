from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import praxigram
from praxigram.tasks.guidance import Guide
from tests.tasks.helpers import learn

# Brief, a quick or a full look beside the preflight, judge, and release, ground or redo.
FLIGHTS = ["bpqjr", "bqpjr", "bpfjg", "bfpjg", "bqpjxfpjr", "bqpjxpqjxqpjg"]


def guided(book, length):
    session, steps = Guide(book).start("new"), []
    for _ in range(length):
        steps.append(session.view().advice.step)
        assert session.done(steps[-1]).mistake is None
    return steps


@pytest.mark.parametrize("copies", [1, 10])
def test_choices_and_loops_are_named_and_stay_off_the_main_path(copies):
    result = learn(FLIGHTS * copies)
    assert "".join(result.states.filter("main")["step"]) in FLIGHTS[:4]
    assert {(kind, "".join(sorted(s)), n) for _, kind, s, n, _ in result.branches.rows()} == {
        ("choice", "fq", 6 * copies),
        ("choice", "gr", 6 * copies),
        ("loop", "fjpqx", 2 * copies),
    }


@pytest.mark.parametrize("runs", [["scslclscs"] * 9, ["abcd", "acbd"] * 9, ["abc", "ac", "ab"] * 9])
def test_regular_repeats_free_order_and_skips_are_no_branches(runs):
    assert learn(runs).branches.is_empty()


def test_it_begins_as_most_runs_do():
    runs = ["pqabcd"] * 4 + ["qpabcd", "qpbacd", "qpacbd", "qpabdc", "qpbadc"]
    assert learn(runs).model.tasks["task"].states.main_path[0] == "q"


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.lists(st.text("abcde", min_size=1, max_size=8), min_size=1, max_size=9))
def test_it_was_really_taken_and_is_the_same_everywhere(runs):
    result = learn(runs)
    path = result.states.filter("main")["step"].to_list()
    assert "".join(path) in runs
    assert result.facts[0].values["main_path"] == path
    assert guided(result.model, len(path) - 1) == path[:-1]


def test_a_task_of_an_older_model_gets_one_when_another_task_is_added():
    result = learn(["xy"] * 3, earlier=Path(__file__).parents[1] / "formats" / "task-1.json")
    assert "".join(result.states.filter("main", task="t")["step"]) in ("abcde", "acbde")


def test_the_sepsis_log_has_a_real_main_path_a_loop_of_tests_and_a_choice_of_release(data):
    study = praxigram.read(data / "people/sepsis/sepsis.csv")
    result = praxigram.learn_task(study, skill=False, jobs=1)
    path = result.states.filter("main")["step"].to_list()
    assert path in study.table("steps").group_by("run").agg("step")["step"].to_list()
    assert guided(result.model, len(path)) == path
    branches = dict(result.branches.select("kind", "steps").rows())
    assert branches["choice"] == [f"Release {letter}" for letter in "ABCDE"]
    assert branches["loop"][:3] == ["Leucocytes", "CRP", "LacticAcid"]
