import numpy as np
import polars as pl
import pytest
from scipy.stats import hypergeom

from benchmarks.calibration.outcomes import CAUSES, Runs, patterns, simulate
from praxigram.study import Study
from praxigram.tasks import learn_task
from praxigram.tasks.outcomes.failures import difference
from tests.tasks.outcomes.test_verdicts import study_of


@pytest.mark.parametrize("cause", CAUSES)
def test_a_planted_cause_is_named_first(cause):
    study = simulate(Runs(5, 80), np.random.default_rng(0), cause)
    assert patterns(study)[0] == (cause, CAUSES[cause])


def test_the_side_effects_of_one_cause_do_not_crowd_out_the_next():
    study = simulate(Runs(5, 100), np.random.default_rng(0), "loop", "extra")
    assert sorted(patterns(study)[:2]) == [("extra", ["x"]), ("loop", ["s2", "s3"])]


def test_a_step_of_the_hard_task_is_no_pattern():
    hard = [("hard", way, score) for way in ["ax"] * 9 + ["a"] for score in [0] * 9 + [1]]
    easy = [("easy", way, score) for way in ["ax"] + ["a"] * 9 for score in [0] + [1] * 9]
    result = learn_task(study_of(*hard, *easy))
    assert result.tables()["failure_patterns"].is_empty()
    assert "outcomes.no_pattern" in [fact.code for fact in result.facts]


def test_the_figures_are_those_worked_by_hand():
    runs = [("ax", 0)] * 9 + [("ax", 1)] + [("ab", 0)] * 2 + [("ab", 1)] * 8
    study = study_of(*((task, *run) for task in "st" for run in runs))
    first = learn_task(study).failures.patterns.row(0, named=True)
    counts = [first[name] for name in ("tasks", "runs", "failed", "other_runs", "other_failed")]
    assert counts == [2, 20, 18, 20, 4]
    law = hypergeom(20, 11, 10)
    assert first["z"] == pytest.approx(2 * (9 - law.mean()) / np.sqrt(2 * law.var()))
    assert first["difference"] == first["difference_at_same_length"] == pytest.approx(0.7)
    assert first["auc"] == pytest.approx((9 / 11 + 8 / 9) / 2)
    assert first["length_auc"] == 0.5


def test_a_run_that_ends_on_another_step_has_not_stopped_early():
    found = patterns(study_of(*[("t", "abc", 1)] * 20, *[("t", "acb", 0)] * 10))
    assert found == [("order", ["c", "b"])]


def test_runs_without_steps_are_a_pattern_and_are_listed_among_the_failures():
    failures = learn_task(study_of(*[("t", "ab", 1)] * 10, *[("t", "", 0)] * 10)).failures
    assert failures.patterns["kind"][0] == "no steps"
    assert failures.runs["kind"].to_list() == ["no steps"] * 10


def test_each_operator_has_their_own_way_to_fail():
    ways = {"ann": ["abc", "ac", "ac", "abxc"], "bo": ["abc", "a", "abc"]}
    runs = [(str(n), who, n == 0) for who in ways for n in range(len(ways[who]))]
    steps = [(run, who, step) for run, who, _ in runs for step in ways[who][int(run)]]
    study = Study(
        runs=pl.DataFrame(runs, ["run", "operator", "score"], orient="row"),
        steps=pl.DataFrame(steps, ["run", "operator", "step"], orient="row"),
    )
    failures = learn_task(study).failures
    assert failures.operators.rows() == [
        ("ann", "skipped", 2, 3, 4, "b", 2),
        ("ann", "extra", 1, 3, 4, "x", 1),
        ("bo", "same steps", 1, 2, 3, None, None),
        ("bo", "stopped early", 1, 2, 3, "b", 1),
    ]
    assert failures.runs["left_at"].to_list() == [2, 2, 3, 2, None]


def test_any_two_different_runs_differ_at_a_step_that_one_of_them_has():
    rng = np.random.default_rng(0)
    for _ in range(300):
        run, success = (list(rng.choice([*"abc"], rng.integers(low, 5))) for low in (1, 0))
        kind, step = difference(run, success)
        assert kind == "same steps" if run == success else step in run + success


def test_the_order_of_the_runs_changes_nothing():
    study = simulate(Runs(3, 30), np.random.default_rng(1), "extra")
    turned = Study(runs=study.runs.reverse(), steps=study.table("steps"))
    first, second = learn_task(study), learn_task(turned)
    assert first.model.outcomes == second.model.outcomes
    assert all(a.equals(b) for a, b in zip(first.failures, second.failures, strict=True))
