import json

import numpy as np
import polars as pl
import pytest

from praxigram import Study, check_runs, learn_task
from praxigram.tasks.mistakes import slips_of
from praxigram.tasks.model import TaskBook
from tests.tasks.helpers import learn, mistakes, study_of

STEPS = np.array([*"abcdefghijkl"])


def loose_runs(count, rng):
    """Each step comes about a place away from its usual one."""
    return ["".join(STEPS[np.argsort(np.arange(12) + rng.normal(size=12))]) for _ in range(count)]


@pytest.fixture(scope="module")
def loose():
    return learn(loose_runs(40, np.random.default_rng(0)))


def test_few_good_runs_of_a_loose_task_are_flagged_and_about_as_many_as_stated():
    flagged, strictly, stated = [], [], []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        model = learn(loose_runs(25, rng)).model.tasks["task"]
        stated.append(model.tolerance.false_alarms)
        for run in loose_runs(30, rng):
            flagged.append(bool(slips_of(model, run)))
            strictly.append(bool(slips_of(model, run, tolerant=False)))
    assert np.mean(flagged) <= 0.05
    assert np.mean(flagged) == pytest.approx(np.mean(stated), abs=0.025)
    assert np.mean(strictly) > 0.4


def test_a_loose_task_still_has_leaps_skips_repeats_and_unknown_steps(loose):
    assert mistakes(loose, "kabcdefghijl")
    assert mistakes(loose, "abcdefghijk") == [("skipped", "l")]
    assert mistakes(loose, "abbcdefghijkl") == [("repeated", "b")]
    assert mistakes(loose, "ab?cdefghijkl") == [("unknown", "?")]


def test_the_rate_is_stated_on_learning_and_on_checking(loose):
    for result in (loose, check_runs(study_of(["abc"]), loose.model)):
        (fact,) = (fact for fact in result.facts if fact.code == "tasks.false_alarms")
        assert fact.values["rate"] == pytest.approx((fact.values["flagged"] + 1) / 41)


def test_an_edge_of_the_users_is_never_tolerated(loose):
    book = json.loads(loose.documents()["task.json"])
    book["tasks"]["task"]["order"]["edges"].append({"before": "f", "after": "g"})
    edited = TaskBook.model_validate(book).tasks["task"]
    assert not mistakes(loose, "abcdegfhijkl")
    assert [slip.step for slip in slips_of(edited, "abcdegfhijkl")] == ["f"]


def test_an_odd_run_is_a_mistake_unless_its_outcome_was_good():
    runs = ["abcdef"] * 14 + ["abdcef"]
    assert mistakes(learn(runs), "abdcef") == [("late", "c")]
    scored = learn_task(study_of([*runs, "fa"], score=[1] * 15 + [0]), skill=False, jobs=1)
    assert scored.model.tasks["task"].tolerance.basis == "outcomes"
    assert mistakes(scored, "abdcef") == []


def test_careless_recordings_do_not_widen_the_tolerance():
    result = learn(["abcdef"] * 9 + ["acdef", "abcef", "fedcba", "abcdf"])
    assert mistakes(result, "abdcef") == [("late", "c")]
    assert "tasks.false_alarms_unset" in [fact.code for fact in result.facts]


@pytest.mark.parametrize(
    ("run", "skipped"),
    [
        ("a cd", ""),
        (" bcd", ""),
        ("abc ", ""),
        ("a  d", ""),
        ("ab cd", ""),
        ("a d", "c"),
        (" abd", "c"),
    ],
)
def test_a_timed_step_without_a_label_is_no_skip(run, skipped):
    runs = ["abcd"] * 12 + [run]
    rows = [(str(n), s.strip() or None, at) for n, r in enumerate(runs) for at, s in enumerate(r)]
    study = Study(steps=pl.DataFrame(rows, ["run", "step", "start"], orient="row"))
    result = learn_task(study, jobs=1)
    checked = check_runs(study, result.model)
    assert result.steps["step"].to_list() == [*"abcd"]
    assert "".join(result.mistakes["step"]) == "".join(checked.mistakes["step"]) == skipped
    assert result.model.tasks["task"].tolerance.basis == "typical"
    assert checked.checks.height == len(rows)
    assert [omission.code for omission in study.omissions] == ["unlabelled_step"]
