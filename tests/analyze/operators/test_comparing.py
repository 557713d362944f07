import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from praxigram.analyze.operators.comparisons import compare


def compared(operators, tasks, values):
    runs = {"operator": list(operators), "task": list(tasks), "value": np.array(values, float)}
    found = compare(pl.DataFrame(runs | {"name": "m", "trial": None}))
    return {row["operator"]: row for row in found.iter_rows(named=True)}


def test_two_operators_on_one_task_get_students_error():
    first, second = np.random.default_rng(0).normal(size=(2, 400))
    second *= first.std() / second.std()
    a = compared("a" * 400 + "b" * 400, "x" * 800, [*first, *second])["a"]
    t = a["gap"] / a["error"]
    assert t == pytest.approx(stats.ttest_ind(first, second).statistic, rel=1e-3)


def test_each_of_the_others_weighs_the_same_however_many_runs_they_have():
    assert compared("abbbc", "xxxxx", [0, 1, 1, 1, 5])["a"]["gap"] == pytest.approx(-3)


def test_tasks_weigh_alike():
    assert compared("aaabb", "xxyxy", [0, 0, 6, 1, 1])["a"]["own"] == 3


def test_a_task_that_nobody_else_did_and_a_missing_value_are_not_compared():
    found = compared("aaabc", "xxyxz", [1, np.nan, 99, 2, 3])
    assert set(found) == {"a", "b"}
    assert (found["a"]["runs"], found["a"]["own"], found["a"]["error"]) == (1, 1, None)


def test_runs_that_agree_exactly_get_no_test_until_they_are_many_and_then_still_an_error():
    assert compared("aaabbb", "x" * 6, [0, 0, 0, 1, 1, 1])["a"]["error"] is None
    assert compared("a" * 6 + "b" * 6, "x" * 12, [0] * 6 + [1] * 6)["a"]["error"] > 0.1


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.floats(-100, 100), st.floats(0.1, 10))
def test_the_ease_of_a_task_and_the_unit_change_no_test(seed, ease, unit):
    values = np.random.default_rng(seed).normal(size=12)
    operators, tasks = "aaaabbbbcccc", "xxyyxyyyxxxy"
    eased = unit * (values + ease * (np.array(list(tasks)) == "y"))
    before, after = (compared(operators, tasks, each)["a"] for each in (values, eased))
    t, again = (row["gap"] / row["error"] for row in (before, after))
    assert again == pytest.approx(t, rel=0.01)
