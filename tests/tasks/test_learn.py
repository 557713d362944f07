import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from praxigram import InputError, Study, check_runs, learn_task
from praxigram.tasks import load_tasks
from praxigram.tasks.sequences import runs_by_task
from praxigram.tasks.steps import Timing

VERSION_1 = Path(__file__).parents[1] / "formats" / "task-1.json"
"""Made from `RIGHT`, timed. Never regenerate it: it stands for what users have saved."""

RIGHT = ["abcde", "acbde"] * 8


def steps_of(sequences, *, timed=False):
    rows = [(f"r{run}", "t", step) for run, steps in enumerate(sequences) for step in steps]
    steps = pl.DataFrame(rows, ["run", "task", "step"], orient="row")
    start = pl.int_range(pl.len()).over("run") * 5.0
    return steps.with_columns(start=start, end=start + 3) if timed else steps


def study_of(sequences, **options):
    return Study(steps=steps_of(sequences, **options))


def mistakes(model, sequence):
    return check_runs(study_of([sequence]), model).tables()["checks"]["kind"].drop_nulls().to_list()


def test_a_saved_model_of_version_1_checks_runs_and_takes_more():
    assert mistakes(VERSION_1, "acbde") == []
    assert mistakes(VERSION_1, "abdxe") == ["order", "unknown"]
    assert learn_task(study_of(RIGHT), earlier=VERSION_1).model.tasks["t"].runs == 32


def test_timed_rows_may_come_in_any_order():
    steps = steps_of([*RIGHT, "abde"], timed=True)
    shuffled = learn_task(Study(steps=steps.sample(fraction=1, shuffle=True, seed=0)))
    assert shuffled.documents() == learn_task(Study(steps=steps)).documents()


def test_edits_take_effect_and_survive_new_runs(tmp_path):
    book = json.loads(learn_task(study_of(RIGHT)).documents()["task.json"])
    book["tasks"]["t"]["steps"]["d"] |= {"essential": False, "text": "Gently."}
    book["tasks"]["t"]["order"]["edges"].append({"before": "b", "after": "c"})
    (tmp_path / "task.json").write_text(json.dumps(book))
    updated = learn_task(study_of(["abcde"] * 3), earlier=tmp_path / "task.json").model
    assert updated.tasks["t"].steps["d"].text == "Gently."
    for model in tmp_path / "task.json", updated:
        assert mistakes(model, "abce") == []
        assert "order" in mistakes(model, "acbde")


def test_a_misspelt_step_in_an_edge_is_named(tmp_path):
    book = json.loads(VERSION_1.read_text())
    book["tasks"]["t"]["order"]["edges"].append({"before": "b", "after": "see"})
    (tmp_path / "task.json").write_text(json.dumps(book))
    with pytest.raises(InputError, match="'see'"):
        load_tasks(tmp_path / "task.json")


def test_a_single_run_gives_a_model_and_a_warning():
    result = learn_task(study_of(["abc"]))
    assert result.prototypes["run"].to_list() == ["r0"]
    assert "too few" in result.findings[-1]


def test_a_run_of_10_000_steps_is_learned_and_checked():
    long = ["abcd"[n % 4] for n in range(10_000)]
    model = learn_task(study_of([long, long])).model
    checks = check_runs(study_of([long]), model).tables()["checks"]
    assert (checks.height, checks["mistake"].sum()) == (10_000, 0)


def test_prototypes_are_scored_against_a_manual():
    manual = pl.DataFrame({"task": "t", "variant": 1, "step": [*"abcdef"]})
    scores = learn_task(study_of(["abcde"] * 3), manual=manual).manual_scores
    assert scores.row(0) == pytest.approx(("t", 5 / 6, 1, 10 / 11))


def test_brushes_are_left_out_unless_all_steps_are_that_quick():
    steps = steps_of(["abc"], timed=True).with_columns(
        end=pl.col("start") + pl.Series([1.0, 0.1, 1.0]), x=1, y=1
    )
    (runs,), _, omissions = runs_by_task(Study(steps=steps))
    assert (runs.steps, len(omissions[0].items)) == (("a", "c"), 1)
    quick = steps.with_columns(end=pl.col("start") + 0.1)
    assert learn_task(Study(steps=quick)).steps["step"].to_list() == ["a", "b", "c"]


@pytest.mark.parametrize("place", [{}, {"x": 1, "y": 1}], ids=["logged", "clicked"])
def test_a_step_that_is_always_quick_is_learned(place):
    seconds = pl.when(pl.col("step") == "b").then(0.004).otherwise(0.5)
    steps = steps_of(["abcd"] * 8, timed=True).with_columns(end=pl.col("start") + seconds, **place)
    assert learn_task(Study(steps=steps), jobs=1).steps["step"].to_list() == list("abcd")


def test_joined_timings_equal_those_of_the_joined_logarithms():
    logs = np.random.default_rng(0).normal([[3]] * 30 + [[4]] * 10, 0.3).ravel()

    def timing(part):
        return Timing(typical=np.exp(part.mean()) - 0.1, spread=part.std(), count=len(part))

    joined = timing(logs[:30]).joined(timing(logs[30:]))
    assert joined.model_dump() == pytest.approx(timing(logs).model_dump(), abs=1e-3)


@given(st.floats(0, 1), st.integers(0, 9), st.sampled_from(["", "-", "[]", "null", "9e99", "0"]))
def test_a_damaged_model_works_or_is_refused(tmp_path_factory, place, length, filling):
    text = json.dumps(json.loads(VERSION_1.read_text()))
    at = int(place * len(text))
    path = tmp_path_factory.mktemp("model") / "task.json"
    path.write_text(text[:at] + filling + text[at + length :])
    try:
        result = check_runs(study_of(["abde"], timed=True), path)
    except InputError:
        return
    assert result.tables()["checks"].height == 4


def test_a_manual_of_one_task_serves_runs_that_name_none():
    manual = pl.DataFrame({"task": "tea", "variant": 1, "step": [*"abc"]})
    study = Study(steps=steps_of(["abc"] * 3).drop("task"))
    assert learn_task(study, manual=manual).manual_scores["f"].to_list() == [1]


def test_steps_called_start_and_end_make_no_loop():
    edges = learn_task(study_of([["START", "END"]] * 8)).edges.select("before", "after").rows()
    assert edges == [
        ("START", "START (step)"),
        ("START (step)", "END (step)"),
        ("END (step)", "END"),
    ]


@pytest.mark.parametrize(("runs", "supported"), [(7, False), (8, True)])
def test_a_rule_is_supported_only_once_a_sign_test_rules_out_chance(runs, supported):
    """Four steps make 12 ordered pairs, and 12 / 2 ** 8 is the first such figure below 0.05."""
    steps = pl.DataFrame(
        [(run, step) for run in range(runs) for step in "abcd"], ["run", "step"], orient="row"
    )
    result = learn_task(Study(steps=steps), skill=False)
    assert result.edges.filter("enforced")["supported"].to_list() == [supported] * 3
    assert ("tasks.provisional_rules" in [fact.code for fact in result.facts]) != supported
