"""Known answers on real studies, and inputs that once gave confident false ones."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import praxigram
from praxigram.stats.trends import CHANGED
from praxigram.study.overview import overview


def test_sleepstudy_has_lme4s_slope_with_or_without_its_row_names(data):
    path, native = data / "people/sleepstudy/sleepstudy.csv", {"trial": "Days"}
    result = praxigram.fit_learning(praxigram.read(path, columns=native, prefer="runs"))
    row = result.measures.row(0, named=True)
    assert result.measures["measure"].to_list() == ["Reaction"]
    assert (row["slope"], row["slope_error"]) == pytest.approx((10.467, 1.546), abs=5e-4)
    assert (row["first"], row["last"]) == pytest.approx((251.405, 251.405 + 9 * 10.467), abs=0.01)
    assert result.operators.filter(status="rising").height >= 10
    bare = praxigram.read(pl.read_csv(path).drop("rownames"), columns=native, prefer="runs")
    assert_frame_equal(praxigram.fit_learning(bare).operators, result.operators)


def test_machines_has_lme4s_standard_deviations(data):
    native = {"operator": "Worker", "task": "Machine"}
    study = praxigram.read(data / "people/machines/Machines.csv", columns=native)
    found = praxigram.fit_model(study).estimates
    deviations = dict(found.filter(pl.col("subject").is_null())["quantity", "estimate"].rows())
    expected = {"sd_operator": 4.781, "sd_interaction": 3.730, "sd_residual": 0.962}
    assert deviations == pytest.approx(expected, abs=6e-4)
    tasks = dict(found.filter(quantity="task")["subject", "estimate"].rows())
    assert tasks["C"] - tasks["A"] == pytest.approx(13.917, abs=5e-4)


@pytest.mark.parametrize("tasks", ["abab", "aabb", "abba", "aaaa"])
def test_four_trials_of_one_operator_in_pure_noise_earn_no_claim(tasks):
    claims = 0
    for seed in range(20):
        noise = np.random.default_rng(seed).normal(10, 1, 4).round(3)
        runs = pl.DataFrame(
            {"run": range(4), "operator": "op", "task": [*tasks], "trial": range(4)}
        )
        own = praxigram.fit_learning(runs.with_columns(accuracy=noise)).operators
        claims += own["status"].is_in(CHANGED).sum()
    # Two tasks leave one degree of freedom, and so no test. One task leaves a test at 5%.
    assert claims <= (2 if tasks == "aaaa" else 0)


@pytest.mark.parametrize(
    ("name", "values", "code"),
    [
        ("rownames", np.arange(80) + 1, "id"),
        ("X", np.arange(80), "id"),
        ("obs", np.delete(np.arange(84), [3, 20, 21, 60]), "id"),
        ("session", np.tile(np.arange(8), 10), "counter"),
        ("saved", 1.7e9 + 977.0 * np.arange(80), "clock"),
        ("Year", np.tile(np.arange(8) // 3, 10) + 2020, "clock"),
    ],
)
def test_bookkeeping_does_not_learn_and_changes_no_other_verdict(name, values, code):
    who, trial = (part.ravel() for part in np.indices((10, 8)))
    seconds = np.random.default_rng(0).normal(60 - (who < 5) * 2.5 * trial, 2)
    runs = pl.DataFrame({"run": [f"r{n}" for n in range(80)], "operator": who, "trial": trial})
    runs = runs.with_columns(seconds=seconds)
    plain = praxigram.fit_learning(runs, lower=["seconds"])
    result = praxigram.fit_learning(runs.with_columns(pl.Series(name, values)), lower=["seconds"])
    assert plain.operators["status"].is_in(CHANGED).sum() == 5
    assert_frame_equal(result.operators, plain.operators)
    assert [(one.code, one.items) for one in result.omissions] == [(code, (name,))]


def test_a_measure_that_plainly_changes_lends_no_certainty_to_another():
    rng = np.random.default_rng(0)
    who, trial = (part.ravel() for part in np.indices((10, 8)))
    runs = pl.DataFrame({"run": range(80), "operator": who, "trial": trial})
    runs = runs.with_columns(x=rng.normal(trial / 3), other=rng.normal(size=80))
    quiet, loud = (
        praxigram.fit_learning(runs.with_columns(pl.col("other") + by * trial)).operators
        for by in (0, 50)
    )
    assert_frame_equal(quiet.filter(measure="x"), loud.filter(measure="x"))


def test_values_that_differ_only_by_rounding_neither_change_nor_correlate():
    last_digit = np.tile([0.8333333333333334, 0.8333333333333333], 10)
    runs = pl.DataFrame({"run": range(20), "operator": np.arange(20) // 2, "trial": [1, 2] * 10})
    runs = runs.with_columns(
        a=last_digit, b=last_digit[::-1], x=np.random.default_rng(0).random(20)
    )
    assert praxigram.fit_learning(runs).measures["measure"].to_list() == ["x"]
    measures = praxigram.measure_runs(runs)
    seen = overview(measures.runs, measures.described)
    assert seen.correlations["correlation"].count() == 0
