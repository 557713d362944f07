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


def class_along(means, seed=0):
    rng, (who, trial) = np.random.default_rng(seed), np.indices((20, len(means))).reshape(2, -1)
    grade = rng.normal(np.array(means)[trial] + rng.normal(0, 8, 20)[who], 3)
    return pl.DataFrame({"operator": who, "trial": trial + 1, "grade": grade}).with_row_index("run")


def test_practice_and_then_fatigue_is_no_plateau():
    result = praxigram.fit_learning(class_along([50, 70, 78, 80, 76, 70, 62, 52]))
    row = result.measures.row(0, named=True)
    assert (row["status"], row["levelled"]) == ("changes direction", None)
    assert row["low"] < 2 < row["high"]
    assert result.facts[0].values["trial"] == 4
    assert not result.operators["status"].is_in(CHANGED).any()
    partly = praxigram.fit_learning(class_along([50, 70, 78, 80, 79, 76, 73, 70])).measures
    assert partly["status", "levelled"].row(0) == ("improved, plateau unclear", "turned")


@pytest.mark.parametrize(
    "means",
    [[50, 50, 52, 58, 72, 78, 80, 80], [50, 50, 50, 50, 51, 54, 60, 70], [50] * 4 + [70] * 4],
    ids=["S", "late", "step"],
)
def test_the_interval_holds_the_change_of_a_curve_of_any_shape(means):
    rows = pl.concat(
        praxigram.fit_learning(class_along(means, seed)).measures for seed in range(20)
    )
    change = means[-1] - means[0]
    assert ((rows["low"] < change) & (change < rows["high"])).sum() >= 17
    assert rows["status"].is_in(CHANGED).all()


def test_a_shared_numbering_stands_wherever_it_begins():
    runs = class_along(np.arange(8) * 3).sample(fraction=0.75, seed=0)
    plain, later = (
        praxigram.fit_learning(runs.with_columns(pl.col("trial") + by)) for by in (0, 7)
    )
    assert later.measures["slope"].item() == pytest.approx(plain.measures["slope"].item())
    assert later.measures["first_trial"].item() == 8
    own = praxigram.fit_learning(runs.with_columns(pl.col("trial") + 100 * pl.col("operator")))
    assert "learning.by_order" in [fact.code for fact in own.facts]


TRIAL, NOISE = pl.col("trial"), pl.col("grade")


@pytest.mark.parametrize(
    ("name", "values", "kept"),
    [
        ("session", TRIAL, False),
        ("block", (TRIAL + 1) // 2, False),
        ("week", 2 ** (TRIAL - 1) / 2, False),
        ("line", 10 * pl.col("run"), False),
        ("started", 45000 + TRIAL + NOISE / 1000, False),
        ("duration_ns", 1.6e9 + 1e6 * NOISE, True),
        ("date_errors", NOISE.round(), True),
        ("position", NOISE.rank("ordinal"), True),
        ("errors", (NOISE / 30).round(), True),
    ],
)
def test_counters_are_told_from_measures_although_rows_are_missing(name, values, kept):
    runs = class_along([50] * 8).filter(pl.col("run") % 7 > 0).with_columns(values.alias(name))
    assert (name in praxigram.measure_runs(runs).names) == kept


def test_repeats_that_agree_exactly_count_as_one_run():
    rng, (who, task) = np.random.default_rng(0), np.indices((12, 4)).reshape(2, -1)
    once = pl.DataFrame({"operator": who, "task": task, "x": rng.normal(5 * who + task, 2)})
    plain, tied = (
        praxigram.fit_model(runs.with_row_index("run")).estimates
        for runs in (once, pl.concat([once, once.head(12)]))
    )
    for quantity, figure in (("lead", "error"), ("sd_operator", "estimate")):
        before, after = (one.filter(quantity=quantity)[figure].mean() for one in (plain, tied))
        assert after == pytest.approx(before, rel=0.2)


def test_a_late_start_over_blocks_of_tasks_is_within_the_interval():
    who, trial = np.indices((24, 8)).reshape(2, -1)
    runs = {"run": range(192), "operator": who, "task": trial // 4, "trial": trial + 1}
    held = 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        x = rng.normal(0, 2, 24)[who] + 2 * (trial / 7) ** 2.5 + rng.normal(size=192)
        study = praxigram.Study(runs=pl.DataFrame(runs | {"x": x}))
        low, high = praxigram.fit_learning(study).measures["low", "high"].row(0)
        held += low < 2 < high
    assert held >= 18


def test_a_column_that_describes_the_operators_gets_no_curve():
    who, trial = np.indices((8, 4)).reshape(2, -1)
    weight = 40 + 5 * trial + np.random.default_rng(0).normal(size=32)
    runs = {"run": range(32), "operator": who, "trial": trial + 1, "diet": who % 3}
    result = praxigram.fit_learning(pl.DataFrame(runs | {"weight": weight}))
    assert result.measures["measure"].to_list() == ["weight"]
    assert [one.items for one in result.omissions] == [("diet",)]
