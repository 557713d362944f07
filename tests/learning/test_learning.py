from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars import col
from polars.testing import assert_frame_equal
from scipy import stats

from praxigram.analyze.learning import fit_learning
from praxigram.competency import summarize_performance
from praxigram.errors import InputError
from praxigram.metrics import Metric, compute_metrics
from praxigram.report.sections.learning import sections
from praxigram.stats import trends
from praxigram.study import Study
from praxigram.study.trials import count_trials
from tests.pages import render_sections

TRIAL = col("trial")
PLATEAU = 3 - 3 * (-(TRIAL - 1) / 1.5).exp()


def runs_of(curve=0, *, operators=16, trials=12, task=(TRIAL - 1) % 3, noise=0.3, seed=0):
    """A class in which operators differ, and each task is harder than the one before by 2."""
    random = np.random.default_rng(seed)
    who, trial = (part.ravel() for part in np.indices((operators, trials)))
    level = random.normal(0, 2, operators)[who]
    runs = pl.DataFrame({"operator": who, "trial": trial + 1, "y": random.normal(level, noise)})
    runs = runs.with_row_index("run").with_columns(task=task)
    return runs.with_columns(col("y") + curve - 2 * col("task"))


def fit(runs, **options):
    return fit_learning(Study(runs=runs), **options or {"higher": ["y"]})


def whole(result):
    return result.measures.row(0, named=True)


def test_two_trials_are_a_paired_t_test():
    runs = runs_of(0.3 * TRIAL, trials=2, task=0)
    test = stats.ttest_rel(runs.filter(trial=2)["y"], runs.filter(trial=1)["y"])
    row = whole(fit(runs))
    assert row["p"] == pytest.approx(test.pvalue, rel=1e-5)
    assert (row["low"], row["high"]) == pytest.approx(test.confidence_interval(), rel=1e-5)


@pytest.mark.parametrize(
    ("curve", "options", "status", "change"),
    [
        (PLATEAU, {"higher": ["y"]}, "plateau", 3),
        (-PLATEAU, {"lower": ["Y"]}, "plateau", -3),
        (TRIAL / 4, {"higher": ["y"]}, "still improving", 2.75),
        (TRIAL / 4, {"lower": ["y"]}, "declining", 2.75),
        (-PLATEAU, {"columns": ["y"]}, "falling", -3),
    ],
    ids=["plateau", "lower is better", "line", "worse", "no better end"],
)
def test_planted_curves_are_found_although_the_tasks_get_harder(curve, options, status, change):
    result = fit(runs_of(curve, task=(TRIAL - 1) // 4), **options)
    assert whole(result)["status"] == status
    assert whole(result)["change"] == pytest.approx(change, abs=0.5)


def test_the_trial_of_levelling_off_is_that_of_nine_tenths_of_the_gain():
    assert whole(fit(runs_of(PLATEAU)))["levelled_trial"] == 5


def test_only_the_learners_are_named():
    result = fit(runs_of(PLATEAU * (col("operator") < 4)))
    named = result.operators.filter(col("status").is_in(trends.CHANGED))
    assert named["operator"].to_list() == ["0", "1", "2", "3"]
    assert "operators, 0, 1, 2 and 3 clearly improve" in " ".join(result.findings)


def test_noise_seldom_earns_a_claim():
    claims = []
    for seed in range(40):
        runs = runs_of(trials=6, seed=seed).with_columns(z=col("y").shuffle(seed))
        result = fit(runs, columns=["y", "z"])
        tables = result.measures, result.operators
        claims.append([table["status"].is_in(trends.CHANGED).any() for table in tables])
    assert np.sum(claims, axis=0).max() <= 5


def test_the_leaving_of_the_weak_is_no_learning():
    strong = col("y").mean().over("operator") > col("y").median()
    result = fit(runs_of(task=0).filter(strong | (TRIAL < 4)))
    assert result.curves["mean"][-1] - result.curves["mean"][0] > 1
    assert whole(result)["status"] == "no clear change"
    assert result.findings[-1].startswith("Only 8 operators")


def test_one_order_of_unrepeated_tasks_gives_no_curve_but_varied_orders_do():
    result = fit(runs_of(PLATEAU, trials=6, task=TRIAL))
    assert set(result.operators["status"]) == {whole(result)["status"]} == {trends.CONFOUNDED}
    assert not list(sections(result, None))
    varied = fit(runs_of(PLATEAU, trials=6, task=(TRIAL + col("operator")) % 6))
    assert whole(varied)["status"] in trends.IMPROVED


def test_one_repeated_task_shows_the_change_but_not_its_shape():
    result = fit(runs_of(PLATEAU, trials=5, task=(TRIAL - 1) % 4))
    assert whole(result)["status"] == "improved, plateau unclear"
    assert result.curves.drop_nulls("adjusted")["trial"].to_list() == [1, 5]


def test_one_operator_is_judged_alone():
    result = fit(runs_of(TRIAL / 4, operators=1, trials=20, task=0))
    assert whole(result)["status"] == trends.FEW_OPERATORS
    assert result.findings[0].startswith("0 clearly improves in y")


@pytest.mark.parametrize(
    "written",
    [
        pl.format("day {}", TRIAL),
        pl.lit(date(2024, 1, 25)) + TRIAL * timedelta(days=3),
        (pl.lit(date(2024, 1, 25)) + TRIAL * timedelta(days=3)).dt.strftime("%d/%m/%Y"),
        (pl.lit(date(2024, 12, 25)) + TRIAL * timedelta(days=3)).dt.strftime("%-m/%-d/%y"),
        TRIAL * 100 + col("operator"),
    ],
    ids=["labels", "dates", "day first", "month first", "one counter"],
)
def test_any_way_of_writing_trials_and_any_order_of_rows_gives_one_result(written):
    runs = runs_of(PLATEAU, operators=5)
    other = runs.with_columns(trial=written).sample(fraction=1, shuffle=True, seed=0)
    assert_frame_equal(fit(other).operators, fit(runs).operators, check_exact=True)


@pytest.mark.parametrize(
    "trials", [["wet", "dry"], ["01/02/2024", "02/01/2024"], ["3 May 2024", "1 May 2025"]]
)
def test_trials_without_a_sure_order_are_refused(trials):
    with pytest.raises(InputError, match="Number the trials"):
        count_trials(pl.DataFrame({"operator": "a", "trial": trials, "false_start": False}))


def test_false_starts_are_no_practice_but_other_excluded_runs_are():
    runs = pl.DataFrame({"trial": [1, 2, 3, 4, 5], "duration": [60, 5, 60, 60, 60]})
    runs = runs.with_columns(run="trial", operator=pl.lit("a"))
    events = runs.filter(TRIAL != 4).select("run", time=TRIAL, kind=pl.lit("alert"))
    study = Study(runs=runs, events=events)
    own = Metric("wait", lambda run: run.events["time"][0], better="lower")
    result = fit_learning(study, metrics=compute_metrics(study, extra=[own]))
    assert result.curves.select("measure", "trial", "mean").rows() == [
        ("wait", 1, 1),
        ("wait", 2, 3),
        ("wait", 4, 5),
    ]
    assert (result.false_starts, whole(result)["better"]) == (1, "lower")


def test_scores_and_timed_steps_have_a_better_end():
    runs = runs_of(PLATEAU)
    steps = runs.select("run", "operator", "task", "trial", step=0, start=0, end=50 - col("y"))
    for study in (Study(scores=runs.rename({"y": "score"})), Study(steps=steps)):
        assert whole(fit_learning(study))["status"] == "plateau"


def test_scores_follow_a_suite_in_which_lower_is_better(tmp_path):
    (suite := tmp_path / "suite.toml").write_text('name = "Errors"\nbetter = "lower"\n')
    scores = runs_of(-PLATEAU).rename({"y": "score"})
    study = Study(scores=scores)
    given = fit_learning(study, performance=summarize_performance(study, suite=suite))
    found = fit_learning(Study(scores=scores, files=[suite]))
    assert whole(given)["status"] == whole(found)["status"] == "plateau"


def test_a_measure_follows_its_end_in_the_suite_unless_told_otherwise(tmp_path):
    (suite := tmp_path / "suite.toml").write_text(
        'name = "Drill"\n[measures.Y]\nbaseline = 9\ntarget = 0\nbetter = "lower"\n'
        '[behaviours.pace]\nmeasures = ["Y"]\n'
    )
    runs = runs_of(-PLATEAU)
    assert whole(fit(runs, suite=suite))["status"] == "plateau"
    assert whole(fit(runs, suite=suite, higher=["y"]))["status"] == "declining"


def test_what_is_left_out_is_named():
    runs = runs_of(PLATEAU).with_columns(
        trial=pl.when(col("run") > 0).then(TRIAL), note=pl.lit("ok"), flat=1
    )
    assert {omission.items for omission in fit(runs).omissions} == {
        ("note",),
        ("0 (0, 0)",),
        ("flat",),
    }


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"trial": None}, {}, "--column trial=NAME"),
        ({"trial": 1}, {}, "No operator has runs at two trials"),
        ({"y": 1}, {}, "No measure differs"),
        ({}, {"columns": ["x"]}, "no column 'x'"),
        ({}, {"higher": ["y"], "lower": ["Y"]}, "both"),
        ({"y": col("y").cast(pl.String).shift(fill_value="1,5x")}, {}, "row 1.*'1,5x'"),
    ],
    ids=["no trial", "one trial", "constant", "unknown", "both ends", "typo"],
)
def test_bad_input_names_its_cause(change, options, message):
    with pytest.raises(InputError, match=message):
        fit(runs_of().with_columns(**change), **options)


ROW = st.tuples(
    st.sampled_from(["a", "b", "c", "<d>", None]),
    st.sampled_from(["t", "u", None]),
    st.integers(0, 6),
    st.none() | st.integers(0, 2).map(float) | st.floats(),
)


@given(st.lists(ROW, min_size=2, max_size=40))
@settings(max_examples=40, deadline=None)
def test_any_small_table_gives_a_whole_result_or_a_message(rows):
    schema = {"operator": pl.String, "task": pl.String, "trial": pl.Int64, "y": pl.Float64}
    try:
        result = fit(pl.DataFrame(rows, schema, orient="row").with_row_index("run"))
    except InputError:
        return
    assert result.findings
    assert not result.operators["status"].has_nulls()
    assert not result.measures["status"].has_nulls()
    list(sections(result, None))


def test_the_section_marks_clear_changes_and_keeps_names_as_text():
    runs = runs_of(PLATEAU).with_columns(operator=pl.format("<b>{}", "operator"))
    page = render_sections(list(sections(fit(runs), None)))
    assert "Improves, then levels off" in page
    assert page.count(" better</td>") == 16
    assert "<b>0" not in page


def test_nobody_changes_by_more_than_the_measure_allows():
    runs = runs_of(operators=40, trials=4, task=pl.lit(0), noise=5)
    found = fit(runs.with_columns(y=(col("y") > 0).cast(pl.Float64))).operators
    assert found["change"].abs().max() == pytest.approx(1)
    ends = found.select("first", "last").to_numpy()
    assert ((ends > -1e-9) & (ends < 1 + 1e-9)).all()
