import json

import numpy as np
import polars as pl
import pytest

from praxigram import Study, check_runs, learn_task, read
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


def test_the_rate_says_which_tasks_it_leaves_out():
    runs = [("many", str(run)) for run in range(6)] + [("few", "a"), ("few", "b")]
    rows = [(*run, step) for run in runs for step in "xyz"]
    result = learn_task(Study(steps=pl.DataFrame(rows, ["task", "run", "step"], orient="row")))
    (fact,) = (fact for fact in result.facts if fact.code == "tasks.false_alarms")
    assert "It leaves out 1 task with too few good runs" in str(fact)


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
    (fact,) = (fact for fact in result.facts if fact.code == "tasks.false_alarms")
    assert (fact.values["rate"], fact.values["most"]) == pytest.approx((1 / 10, 5 / 14))
    assert "If the 4 runs taken for faulty were good too, the rate would be 36%." in str(fact)


def test_careless_recordings_of_a_loose_task_let_small_departures_pass_but_no_skip():
    rng = np.random.default_rng(0)
    runs = loose_runs(16, rng)
    runs[:4] = [run.replace(step, "") for run, step in zip(runs, "bejk", strict=False)]
    result = learn(runs)
    model, fresh = result.model.tasks["task"], loose_runs(100, rng)
    flagged, strictly = (
        sum(bool(slips_of(model, run, tolerant=tolerant)) for run in fresh)
        for tolerant in (True, False)
    )
    assert model.tolerance.basis == "careless"
    assert flagged < 0.7 * strictly
    assert mistakes(result, "abcdefghijk") == [("skipped", "l")]


def test_a_tolerated_departure_is_called_unusual(loose):
    model = loose.model.tasks["task"]
    runs = loose_runs(30, np.random.default_rng(1))
    checked = check_runs(study_of(runs), loose.model)
    unusual = checked.checks.filter(kind="unusual")
    departs = [bool(slips_of(model, run, tolerant=False)) for run in runs]
    assert (checked.runs["unusual"] + checked.runs["mistakes"] > 0).to_list() == departs
    assert unusual.height > 5
    assert not unusual["mistake"].any()
    (fact,) = (fact for fact in checked.facts if fact.code == "checks.unusual_steps")
    assert str(fact).startswith(f"{unusual.height} steps were unusual")


def test_few_runs_of_a_loose_task_cannot_show_that_one_repeat_is_a_mistake():
    model = learn(loose_runs(10, np.random.default_rng(0))).model
    checks = check_runs(study_of(["abbcdefghijkl"]), model).checks
    assert (checks["kind"][2], checks["mistake"].any()) == ("unusual", False)


def test_a_step_of_failed_runs_alone_is_called_so_even_after_an_update():
    first = learn_task(study_of(["abc"] * 4 + ["axc"], score=[1] * 4 + [0]), skill=False, jobs=1)
    later = study_of(["abc", "ayc"], score=[1, 0])
    model = learn_task(later, earlier=first.model, skill=False, jobs=1).model
    assert check_runs(study_of(["abxyzc"]), model).run_mistakes["reason"].to_list() == [
        "“x” was seen only in runs that failed.",
        "“y” was seen only in runs that failed.",
        "“z” is not a step of this task.",
    ]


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


def test_blank_labels_in_a_third_of_the_runs_of_a_file_make_no_mistake(tmp_path):
    runs = ["abcde"] * 8 + ["abc e", "a cde", "ab de", "abc e"]
    rows = [
        f"r{n},{s.strip()},{3 * at},{3 * at + 2}"
        for n, r in enumerate(runs)
        for at, s in enumerate(r)
    ]
    (tmp_path / "steps.csv").write_text("\n".join(["run,step,start,end", *rows]))
    study = read(tmp_path)
    result = learn_task(study, jobs=1)
    assert result.steps["step"].to_list() == [*"abcde"]
    assert result.mistakes.is_empty()
    assert [(one.code, len(one.items)) for one in study.omissions] == [("unlabelled_step", 4)]
