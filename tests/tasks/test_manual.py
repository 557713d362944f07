from pathlib import Path

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from praxigram import InputError, check_runs
from praxigram.tasks import load_tasks
from praxigram.tasks.guidance import Guide
from praxigram.tasks.mistakes import slips_of
from praxigram.tasks.model import TaskBook
from tests.tasks.helpers import learn, mistakes, study_of

RIGHT = ["open", "clean", "fit", "close"]
HABIT = ["open", "fit", "clean", "close"]
RUNS = [HABIT] * 9 + [RIGHT]


def variants(*orders):
    rows = [(str(number), step) for number, order in enumerate(orders) for step in order]
    return pl.DataFrame(rows, ["variant", "step"], orient="row")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("manual.csv", "task,variant,step\nfit,1,open\nfit,1,clean\nfit,1,fit\nfit,1,close\n"),
        ("manual.csv", "open\nclean\nfit\nclose\n"),
        ("manual.txt", "1. Open\n2. Clean\n\n3. Fit.\n4. Close\n"),
        ("manual.md", "# Fitting\n- clean before fit\n"),
        ("manual.txt", "open -> clean -> fit\nfit → close\n"),
        ("rules.csv", "before,after\nclean,fit\n"),
    ],
)
def test_the_manual_wins_over_the_majority_and_the_habit_is_named(tmp_path, name, text):
    (tmp_path / name).write_text(text, encoding="utf-8")
    result = learn(RUNS, manual=tmp_path / name)
    saved = TaskBook.model_validate_json(result.documents()["task.json"])
    checked = check_runs(study_of(RUNS), saved)
    assert checked.runs["mistakes"].to_list() == [1] * 9 + [0]
    assert checked.checks["expected_1"][1] == "clean"
    assert result.manual_conflicts.rows() == [("task", "order", "fit", "clean", 9, 10)]
    assert any("9 of 10 runs do “fit” before “clean”" in line for line in result.findings)
    assert result.states.filter("main")["step"].to_list() == RIGHT


@pytest.mark.parametrize("manual", [RIGHT, [("clean", "fit")]])
def test_a_way_that_no_run_took_is_shown_guided_and_kept_in_an_update(manual):
    result = learn([HABIT] * 9, manual=manual)
    for found in (result, learn([HABIT] * 30, earlier=result.model)):
        assert found.states.filter("main")["step"].to_list() == RIGHT
        assert (mistakes(found, RIGHT), mistakes(found, HABIT)) == ([], [("late", "clean")])
        assert Guide(found.model).start("new").done("open").advice.step == "clean"


def test_a_saved_model_with_a_manual_and_a_tolerance_opens():
    """Never regenerate the sample: it stands for what users have saved."""
    book = load_tasks(Path(__file__).parents[1] / "formats" / "task-2-manual.json")
    model = book.tasks["task"]
    assert (model.manual.rules, model.states.main_path) == ((("clean", "fit"),), RIGHT)
    assert model.tolerance.runs == 3
    assert [bool(slips_of(model, run)) for run in (RIGHT, HABIT)] == [False, True]


def test_steps_that_most_skip_are_needed_and_steps_that_most_add_are_not():
    result = learn(["axc"] * 9 + ["abc"], manual=[*"abcd"])
    assert result.manual_conflicts.select("kind", "step", "runs").rows() == [
        ("skipped", "d", 10),
        ("skipped", "b", 9),
        ("extra", "x", 9),
    ]
    assert mistakes(result, "abcd") == []
    assert mistakes(result, "axc") == [("skipped", "b"), ("skipped", "d")]
    assert "tasks.manual_unseen" in [fact.code for fact in result.facts]


def test_one_side_of_a_choice_must_be_taken_in_full():
    result = learn(["axyz"] * 9, manual=variants("axyz", "apqz"))
    assert mistakes(result, "apqz") == []
    assert mistakes(result, "aqz") == [("skipped", "p")]
    assert mistakes(result, "apz") == [("skipped", "q")]
    assert len(mistakes(result, "az")) == 2


def test_rules_leave_their_own_steps_free_and_keep_what_was_learned_of_others():
    result = learn(["abcde"] * 12, manual=[("a", "b"), ("a", "c")])
    assert mistakes(result, "acbde") == []
    assert mistakes(result, "abced") == [("late", "d")]


def test_a_rule_holds_however_loose_the_runs_are():
    runs = ["abcdef", "badcfe", "acbedf", "bcafde", "cabdfe", "bacefd"] * 2
    result = learn(runs, manual=[("a", "b")])
    flagged = check_runs(study_of(runs), result.model).runs["mistakes"] > 0
    assert flagged.to_list() == [run.index("b") < run.index("a") for run in runs]


WAYS = st.lists(st.text("abcde", min_size=1, max_size=7), min_size=1, max_size=4)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(WAYS, WAYS)
def test_no_right_order_ever_gets_a_mistake(orders, runs):
    model = learn([*runs * 4, orders[0][0]], manual=variants(*orders)).model.tasks["task"]
    assert not any(slips_of(model, order) for order in orders)
    assert "".join(model.states.main_path) in orders


@pytest.mark.parametrize(
    ("manual", "words"),
    [
        (["open before fit", "fit before open"], "cycle"),
        (["open", "clean before fit"], "mixes steps and rules"),
        (["open ->"], "line 1: a rule needs"),
        (["boil", "pour"], "has any step of its manual"),
        ([], "no steps"),
    ],
)
def test_a_manual_that_cannot_be_used_is_refused(manual, words):
    with pytest.raises(InputError, match=words):
        learn(RUNS, manual=manual)


def test_a_step_whose_name_reads_like_a_rule_is_a_step():
    steps = ["stir before serving", "1. serve"]
    assert learn([steps] * 3, manual=steps).model.tasks["task"].manual.orders == (tuple(steps),)
