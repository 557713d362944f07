"""Who meets a standard, the forecast, and the advice and shortlists that heed it."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

import praxigram
from benchmarks.calibration import standards
from benchmarks.calibration.harness import judged, tallies
from praxigram import InputError, Study, check_standard
from praxigram.analyze.operators import join_operators
from praxigram.cli.app import app

# The first has the lower mean of the two, and the better present level.
CLASS = {
    "rising": [35, 50, 72, 88, 91, 96],
    "falling": [99, 97, 93, 80, 68, 52],
    "lucky": [70, 85, 66, 83, 71, 82],
    "low": [61, 58, 66, 63, 60, 64],
}


def sheet(records, **more):
    rows = [(who, n + 1, value) for who, own in records.items() for n, value in enumerate(own)]
    schema = {"operator": pl.String, "trial": pl.Int64, "accuracy": pl.Float64}
    return pl.DataFrame(rows, schema, orient="row").with_columns(**more).with_row_index("run")


def statuses(result):
    return {name: rest for name, *rest in result.operators[:, :3].rows()}


def test_the_command_judges_the_latest_runs(tmp_path):
    sheet(CLASS).drop("run").reverse().write_csv(tmp_path / "sheet.csv")
    words = ["--require", "accuracy>=80", "--last", "3", "-o", str(tmp_path / "out")]
    ran = CliRunner().invoke(app, ["standard", str(tmp_path / "sheet.csv"), *words])
    assert (ran.exit_code, "falling met it earlier, and has" in ran.output) == (0, True)
    assert pl.read_csv(tmp_path / "out/standard.csv")[
        "operator", "status", "trials_to_meet"
    ].rows() == [
        ("falling", "lapsed", 3),
        ("low", "not yet", None),
        ("lucky", "not yet", None),
        ("rising", "met", 6),
    ]
    assert "Who has passed?" in (tmp_path / "out/report.html").read_text(encoding="utf-8")


def test_analyze_takes_the_standard_from_the_study_file(tmp_path):
    sheet(CLASS, task=pl.lit("land")).write_csv(tmp_path / "runs.csv")
    stated = '[standard]\nrequire = "land: accuracy {} 80"\nlast = 3\n'
    (tmp_path / "study.toml").write_text(stated.format(">="))
    analysis = praxigram.analyze_study(tmp_path)
    assert analysis["standard"].figures() == {"met": 1, "lapsed": 1, "not yet": 2}
    assert analysis["operators"].practice.filter(kind="standard").height == 3
    assert check_standard(tmp_path, last=1).figures() == {"met": 2, "lapsed": 1, "not yet": 1}
    (tmp_path / "study.toml").write_text(stated.format("=="))
    with pytest.raises(InputError, match=r"study\.toml.*is no requirement"):
        praxigram.read(tmp_path)


def test_the_shortlist_requires_a_present_level():
    table = praxigram.find_profiles(sheet(CLASS), require="accuracy>=80").shortlist.table
    assert table.filter("shortlisted")["operator"].to_list() == ["rising"]
    falling = table.filter(operator="falling").row(0, named=True)
    assert falling["verdict"] == "not eligible"
    assert (falling["recent_accuracy"], falling["mean_accuracy"]) == (pytest.approx(200 / 3), 81.5)
    lifetime = praxigram.find_profiles(sheet(CLASS), require="accuracy>=80", last=6).shortlist.table
    assert lifetime.filter("shortlisted")["operator"].to_list() == ["falling"]


_RECORDS = st.lists(st.lists(st.sampled_from([70.0, 80.0, 90.0, None]), min_size=1, max_size=7))


@settings(max_examples=30, deadline=None, derandomize=True)
@given(_RECORDS, st.integers(1, 3))
def test_statuses_agree_with_a_plain_count(records, last):
    records = {f"p{n}": own for n, own in enumerate([[80.0], *records[:4]])}
    expected = {}
    for who, own in records.items():
        known = [(n + 1, value >= 80) for n, value in enumerate(own) if value is not None]
        windows = [known[n : n + last] for n in range(len(known) - last + 1)]
        passed = [all(met for _, met in window) for window in windows]
        status = "not yet" if True not in passed else "met" if passed[-1] else "lapsed"
        expected[who] = [status, windows[passed.index(True)][-1][0] if True in passed else None]
    result = check_standard(Study(runs=sheet(records)), "accuracy>=80", last=last)
    assert statuses(result) == expected
    waiting = result.operators.drop_nulls("low")
    assert (waiting["low"] >= last - waiting["streak"]).all()
    assert (waiting["low"] <= waiting["trials_needed"]).all()
    assert (waiting["trials_needed"] <= waiting["high"]).all()


def test_a_run_that_fails_one_limit_fails_whatever_it_lacks():
    runs = sheet({"a": [90, 50], "b": [90, 90]}, seconds=pl.Series([5, None, 5, None]))
    result = check_standard(runs, ["accuracy>=80", "seconds<9"])
    assert statuses(result) == {"a": ["lapsed", 1], "b": ["met", 1]}
    assert [len(one.items) for one in result.omissions if one.code == "missing_value"] == [1]


def test_a_standard_for_each_task():
    records = {"a": [90, 60, 90, 75], "b": [70, 90, 85, 60], "c": [95]}
    runs = sheet(records, task=pl.Series(["Cruise", "Land"] * 4 + ["Cruise"]))
    result = check_standard(runs, ["accuracy>=80", "land: accuracy >= 70"])
    assert statuses(result) == {"a": ["met", 3], "b": ["lapsed", 3], "c": ["not yet", None]}
    assert result.by_task.filter(operator="b")["status"].to_list() == ["met", "lapsed"]
    assert statuses(check_standard(runs, "accuracy>=80", per_task=True))["a"] == ["not yet", None]
    assert join_operators(result.source, [result]).practice["what", "seen_in"].rows() == [
        ("The standard in accuracy, on “Land”", "7")
    ]


def test_those_who_stop_early_count_only_while_they_were_there():
    records = {"a": [90], "b": [10], "c": [10, 90], "d": [10, 10, 10]}
    curve = check_standard(sheet(records), "accuracy>=80").curve
    assert curve["share"].to_list() == [0.25, 0.625, 0.625]


def test_without_trials_the_rows_decide_and_nothing_is_forecast():
    result = check_standard(sheet(CLASS).drop("trial"), "accuracy>=80", last=3)
    assert statuses(result)["falling"] == ["lapsed", 3]
    assert (result.facts[0].code, result.operators["chance"].count()) == ("standard.row_order", 0)


@pytest.mark.parametrize("sign", [1, -1])
def test_the_forecast_finds_a_planted_crossing(sign):
    """Each gains 2 a trial, so one who has 71 at trial 10 passes 80 after 5 more."""
    rng, starts = np.random.default_rng(0), np.arange(39, 55, 2)
    records = {f"p{s}": sign * (s + 2 * np.arange(10) + rng.normal(0, 0.3, 10)) for s in starts}
    need = "accuracy>=80" if sign > 0 else "accuracy<=-80"
    found = check_standard(sheet(records), need, last=2).operators
    truth = (80 - (starts + 18) + 1) // 2 + 1
    assert np.abs(found["trials_needed"].to_numpy() - truth).max() <= 1
    low, high = found.select("low", "high").fill_null(99).to_numpy().T
    assert ((low <= truth) & (truth <= high)).all()
    assert found.equals(check_standard(sheet(records), need, last=2).operators)


def test_a_class_that_has_levelled_off_far_below_is_not_on_course():
    rng = np.random.default_rng(1)
    records = {f"p{n}": 60 - 30 * 0.4 ** np.arange(15) + rng.normal(0, 2, 15) for n in range(9)}
    found = check_standard(sheet(records), "accuracy>=80").operators
    assert (found["trials_needed"].count(), found["chance"].max() < 0.05) == (0, True)


def test_nothing_but_failures_is_no_ground_for_a_forecast():
    result = check_standard(sheet({"a": [0] * 12}), "accuracy>=1")
    assert result.operators["chance"].count() == 0
    assert "standard.no_forecast" in [fact.code for fact in result.facts]


def test_the_forecast_holds_on_runs_held_out():
    rates = judged(tallies(standards.CHECKS[0], standards.Course(24, 8, 4), range(6)))
    assert rates["trials"][0] > 50
    assert rates["rate"][0] > 0.9


def test_advice_is_against_the_standard_even_if_all_fall_short():
    runs = sheet({"a": [60, 62, 64], "b": [61, 63, 85], "c": [62, 60, 63]})
    result = check_standard(runs, "accuracy>=80", last=2)
    joined = join_operators(result.source, [result])
    assert joined.practice["operator", "kind", "own", "others", "seen_in"].rows() == [
        ("a", "standard", 63, 80, "1; 2"),
        ("b", "standard", 74, 80, "4"),
        ("c", "standard", 61.5, 80, "7; 8"),
    ]
    assert "Missed it in 1 of the last 2 runs" in joined.practice["why"][1]
    assert set(joined.operators["standard"]) == {"not yet"}


def test_a_missed_standard_replaces_the_gap_to_the_class_which_still_counts():
    rng = np.random.default_rng(2)
    records = {f"p{n}": rng.normal(90 if n else 50, 2, 6) for n in range(8)}
    study = Study(runs=sheet(records))
    results = [
        praxigram.fit_learning(study, higher=["accuracy"]),
        check_standard(study, "accuracy>80"),
    ]
    joined = join_operators(study, results)
    assert joined.practice["operator", "kind"].rows() == [("p0", "standard")]
    assert [fact.values["behind"] for fact in joined.facts if fact.code == "advice.behind"] == [1]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "no standard to check"),
        ({"require": "accuracy=80"}, "is not a measure, then"),
        ({"require": "acuracy>80"}, "Did you mean 'accuracy'"),
        ({"require": "landing: accuracy>80"}, "names no task"),
        ({"require": "accuracy>80", "per_task": True}, "from 1 to 200 tasks"),
        ({"require": "accuracy>80", "last": 0}, "last"),
    ],
)
def test_bad_standards_are_refused(options, words):
    with pytest.raises(InputError, match=words):
        check_standard(sheet(CLASS), **options)
