import numpy as np
import polars as pl
import pytest

from praxigram.profiles.paths import trace_paths


def assigned(operators, profiles, **columns):
    runs = pl.DataFrame({"operator": list(operators), "profile": profiles, **columns})
    return runs.with_columns(run=pl.int_range(pl.len()).cast(pl.String), task=None, name=None)


def test_text_trials_are_in_natural_order():
    paths = trace_paths(assigned("aaab", [3, 1, 2, 1], trial=["T10", "t1", "T2", "T2"]))
    assert paths.table.select("step", "profile").rows() == [(1, 1), (2, 2), (3, 3), (1, 1)]


def test_without_trials_the_row_order_is_used_and_stated():
    paths = trace_paths(assigned("abab", [2, 1, 1, 1]))
    assert paths.table["run"].to_list() == ["0", "2", "1", "3"]
    assert "in row order" in str(paths.facts[0])


def test_transitions_by_hand():
    paths = trace_paths(assigned("aaabbb", [1, 1, 2, 2, 2, None]))
    moves = {(row[0], row[1]): row[2:] for row in paths.transitions.rows()}
    assert moves[1, 1] == (1, 0.5, 0.5)
    assert moves[2, 1] == (0, 0, 0.5)
    assert moves[2, None] == (1, 0.5, 0.5)
    assert (paths.stayed, paths.by_chance) == pytest.approx((2 / 3, 4 / 9))


def test_there_are_no_paths_unless_someone_has_two_runs():
    assert trace_paths(assigned("abc", [1, 2, 1])) is None


def test_a_run_without_a_trial_is_reported():
    paths = trace_paths(assigned("aaa", [1, 2, 1], trial=[2, None, 1]))
    assert paths.omissions[0].items == ("1 (a)",)


def test_habit_is_told_from_chance():
    operators = np.repeat(np.arange(30), 5)
    names = operators.astype(str).tolist()
    assert trace_paths(assigned(names, operators % 3)).facts[0].values["habit"] == "keep"
    draws = np.random.default_rng(0).integers(1, 4, (100, 150))
    claims = [
        trace_paths(assigned(names, row)).facts[0].values["habit"] != "unclear" for row in draws
    ]
    assert sum(claims) <= 10
