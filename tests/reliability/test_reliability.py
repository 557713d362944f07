"""Intraclass correlations and raters' agreement, against published and planted values."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import praxigram
from praxigram import InputError, Study, assess_reliability, read

# From benchmarks/reliability.R, with lme4 2.0.6: y ~ task + trial + (1 | operator).
DWR = {
    "agility": 0.326,
    "consumption": 0.223,
    "score": 0.040,
    "attention": 0.273,
    "aggressiveness": 0.202,
    "precision": 0.051,
    "reflexes": 0.083,
}
# Shrout and Fleiss's (1979) example: six targets by four judges.
JUDGED = np.array(
    [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]
)


def runs_of(values, **more):
    who, trial = np.indices(values.shape).reshape(2, -1)
    runs = pl.DataFrame({"operator": who, "trial": trial + 1, "x": values.ravel(), **more})
    return runs.with_row_index("run")


def row_of(runs):
    return assess_reliability(Study(runs=runs)).measures.row(0, named=True)


def planted(seed, operators=40, runs=6, spread=1.0):
    rng = np.random.default_rng(seed)
    return rng.normal(0, spread, (operators, 1)) + rng.normal(size=(operators, runs))


def codes(result):
    return {fact.code: fact.values for fact in result.facts}


@pytest.fixture(scope="module")
def dwr(data):
    study = read(data / "dwr/export")
    return study, praxigram.compute_metrics(study)


def test_dwr_matches_lme4(dwr):
    result = assess_reliability(dwr[0], metrics=dwr[1])
    assert result.figures()["icc"] == pytest.approx(DWR, abs=0.001)
    assert result.measures.filter(measure="reflexes")["runs_needed"].item() == 44
    assert [len(one.items) for one in result.omissions if one.code == "no_task"] == [5]


def test_dwrs_ranking_says_that_its_heaviest_weights_are_unreliable(dwr):
    warning = codes(praxigram.score_competency(dwr[0], metrics=dwr[1]))["standing.unreliable"]
    assert warning["measures"][0]["measure"] == "Effective responses"
    assert warning["share"] == pytest.approx(1)


def test_machines_has_lme4s_three_variances(data):
    study = read(data / "people/machines", columns={"operator": "Worker", "task": "Machine"})
    row = assess_reliability(study).measures.row(0, named=True)
    found = [row[f"sd_{name}"] for name in ("operator", "interaction", "residual")]
    assert found == pytest.approx([4.781, 3.730, 0.962], abs=0.001)
    assert row["icc"] == pytest.approx(4.781**2 / (4.781**2 + 3.73**2 + 0.962**2), abs=0.001)
    assert row["reliability"] == pytest.approx(
        22.858 / (22.858 + 13.909 / 3 + 0.925 / 9), abs=0.001
    )


@pytest.mark.parametrize("seed", range(5))
def test_a_balanced_study_has_the_classical_estimate_and_no_narrower_interval(seed):
    values = planted(seed, 12, 4)
    row, f = row_of(runs_of(values).drop("trial")), stats.f_oneway(*values).statistic
    ratios = f / stats.f.ppf([0.975, 0.025], 11, 36)
    low, high = (ratios - 1) / (ratios + 3)
    assert row["icc"] == pytest.approx((f - 1) / (f + 3), abs=1e-3)
    assert low - 0.12 < row["low"] <= max(low, 0) + 1e-5
    assert high - 1e-5 <= row["high"] < high + 0.12


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(0, 99), st.sampled_from([1e-6, -3, 1e9]), st.floats(-9, 9))
def test_units_tasks_practice_and_row_order_change_nothing(seed, unit, ease):
    task = np.random.default_rng(seed).integers(3, size=60)
    runs = runs_of(planted(seed, 12, 5), task=task)
    moved = runs.with_columns(x=unit * (pl.col("x") + ease * (pl.col("task") - pl.col("trial"))))
    before, after = row_of(runs), row_of(moved.sample(fraction=1, shuffle=True, seed=seed))
    for name in ("icc", "low", "high"):
        assert after[name] == pytest.approx(before[name], abs=2e-3)


def test_a_steep_learning_curve_is_not_noise():
    values = planted(0, 100)
    learned = row_of(runs_of(values + 9 * (1 - 1 / np.arange(1, 7))))
    assert learned["icc"] == pytest.approx(row_of(runs_of(values))["icc"], abs=0.01)


def test_one_task_on_a_larger_scale_does_not_decide():
    values, task = planted(1, 100), np.tile(np.arange(6) % 3, 100)
    result = assess_reliability(Study(runs=runs_of(values * 1000.0 ** task[:6], task=task)))
    assert result.measures["icc"].item() == pytest.approx(0.5, abs=0.12)
    assert "reliability.standardised" in codes(result)


def test_measures_without_a_reliability_are_listed():
    runs = runs_of(planted(2, 5, 3)).with_columns(
        height=pl.col("operator") * 1.5, once=pl.when(trial=1).then("x")
    )
    left_out = {one.code: one.items for one in assess_reliability(Study(runs=runs)).omissions}
    assert left_out == {"constant": ("height",), "too_few_runs": ("once",)}
    with pytest.raises(InputError, match="repeated runs of 3 operators"):
        assess_reliability(Study(runs=runs_of(planted(2, 9, 1))))


def test_advice_on_an_unreliable_measure_is_never_strong_and_comes_last():
    one = np.arange(300)[:, None] == 0
    noisy, steady = planted(3, 300, 4, 0) - 6 * one, planted(4, 300, 4, 1.5)
    steady[0] -= steady[0].mean() + 4.5
    study = Study(runs=runs_of(noisy, y=steady.ravel()))
    measures = praxigram.fit_learning(study, higher=["x", "y"])
    practice = praxigram.analyze.operators.join_operators(study, [measures]).practice
    own = practice.filter(operator="0")
    assert own["what"].to_list() == ["y", "x"]
    assert own["reliability"][1] < 0.5 < own["reliability"][0]
    assert (own["evidence"][1], own["p_adjusted"][1] < 0.001) == ("moderate", True)
    assert "confirm the gap" in own["why"][1]


@pytest.mark.parametrize("layout", ["columns", "named columns", "rows", "rows without ids"])
def test_shrout_and_fleiss(layout):
    target, judge = np.indices(JUDGED.shape).reshape(2, -1)
    rows = pl.DataFrame({"operator": target, "Judge": judge, "grade": JUDGED.ravel()})
    frame = {
        "columns": pl.DataFrame(JUDGED, [f"Judge {n}" for n in range(4)]),
        "named columns": pl.DataFrame(JUDGED, [*"abcd"]),
        "rows": rows.with_columns(run=pl.format("r{}", "operator")),
        "rows without ids": rows,
    }[layout]
    result = assess_reliability(frame, raters=[*"abcd"] * (layout == "named columns"))
    row = result.agreement.row(0, named=True)
    assert (row["agreement"], row["consistency"]) == pytest.approx((0.29, 0.715), abs=0.001)
    assert (row["low"], row["high"]) == pytest.approx((0.019, 0.761), abs=0.03)
    assert result.raters["leniency"].to_list() == pytest.approx(
        [3.167, -3.722, -1.278, 1.833], 1e-3
    )
    assert result.source.runs.height == 6
    assert result.measures.is_empty()  # Four ratings of one run are no repeated runs.


def test_krippendorffs_example_of_categories():
    """From his "Computing Krippendorff's alpha-reliability" (2011), with its gaps."""
    coders = ["abccbadab...", "abccbbdabe.c", ".cccbcdbbea.", "abccbddabea."]
    frame = pl.DataFrame({f"coder{n}": [*own] for n, own in enumerate(coders)})
    frame = frame.select(pl.all().replace(".", None)).with_row_index("run")
    row = assess_reliability(Study(runs=frame)).agreement.row(0, named=True)
    assert (row["statistic"], row["runs"]) == ("alpha", 11)
    assert row["agreement"] == pytest.approx(0.743, abs=0.001)


@pytest.mark.parametrize(("leniency", "agreement"), [(0, 1), (1, 35 / 41)])
def test_raters_who_never_differ_in_order_get_no_interval(leniency, agreement):
    grades = pl.DataFrame({"run": [*"abcd"], "rater1": [1, 2, 3, 5]})
    study = Study(runs=grades.with_columns(rater2=pl.col("rater1") + leniency))
    row = assess_reliability(study).agreement.row(0, named=True)
    assert row["agreement"] == pytest.approx(agreement, abs=0.01)
    assert (row["low"], row["consistency"]) == (None, 1)


def test_runs_that_one_examiner_each_saw_stay_apart():
    runs = runs_of(planted(5, 4, 2), examiner=[*"ab"] * 4).drop("run")
    assert (read(runs).runs.height, read(runs).ratings) == (8, None)
