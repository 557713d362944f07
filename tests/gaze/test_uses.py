"""Gaze through the command, the study file, the other analyses and the report."""

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

import praxigram
from praxigram import InputError
from praxigram.cli.app import app
from praxigram.report.sections.gaze import _measures
from praxigram.study import Priority
from praxigram.study.areas import Area
from tests.browser import chromium, open_html  # noqa: F401
from tests.gaze.planted import corner_names, samples, scan, study_of

AREAS = """
[areas."<b>map"]
rectangle = [100, 100, 220, 220]

[[areas.gauges]]
circle = [560, 160, 50]

[[areas.gauges]]
polygon = [[500, 420], [640, 420], [560, 560]]
task = "night"
"""


def run(*arguments, status=0):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "in").mkdir()
    runs = [samples(scan(20, 60), name, task=name) for name in ("day", "night")]
    pl.concat(runs).write_csv(folder / "signals.csv")
    (folder / "study.toml").write_text(AREAS)
    return folder


@pytest.fixture(scope="module")
def course():
    """Experts hold longer looks, and everyone's lengthen with practice."""
    rows = [(f"p{who}", trial) for who in range(8) for trial in range(1, 5)]
    scans = [
        scan(15, 60, look=0.3 + 0.4 * (who < "p4") + 0.04 * trial, seed=seed)
        for seed, (who, trial) in enumerate(rows)
    ]
    who, trial = (pl.Series(column) for column in zip(*rows, strict=True))
    group = pl.Series(np.where(who < "p4", "expert", "novice"))
    signals = (samples(one, str(n), aoi=corner_names(one)) for n, one in enumerate(scans))
    return study_of(*signals, runs={"operator": who, "trial": trial, "group": group})


def test_the_command_measures_the_shapes_of_a_study_file_and_draws_them(
    folder,
    tmp_path,
    open_html,  # noqa: F811
):
    printed = run("gaze", folder, "-o", out := tmp_path / "out")
    areas = pl.read_csv(out / "aoi.csv")
    assert areas.select("run", "aoi").rows()[:2] == [("day", "<b>map"), ("day", "gauges")]
    assert areas["share"].to_list() == pytest.approx([0.24, 0.24, 0.24, 0.48], abs=0.04)
    assert {"run", "kind", "start", "end"} <= set(pl.read_csv(out / "gaze_events.csv").columns)
    assert pl.read_csv(out / "aoi_transitions.csv")["count"].min() >= 10
    assert "gaze lay on “gauges”" in printed
    visit = open_html((out / "report.html").read_text(encoding="utf-8"), height=4000, at="#gaze")
    for section in ("areas-of-interest", "heat-maps", "scan-paths"):
        visit.page.locator(f"#{section} svg text", has_text="<b>map").first.wait_for()
    assert visit.errors == []


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        ("rectangle = [5, 5, 2, 9]", "line 1: a rectangle is"),
        ("circle = [1, 2]", "a circle is"),
        ("polygon = [[1, 2], [3, 4]]", "three or more corners"),
        ("task = 'day'", "one of rectangle, circle and polygon"),
        ("rectangel = [1, 2, 3, 4]", "line 2: .*rectangle"),
        ("circle = [1, 2, 3]\ntask = 'nihgt'", "task .*nihgt.*night"),
        ("circle = [1, 2, 3]\nsurface = 'desk'", "names no surface"),
    ],
)
def test_a_shape_that_cannot_be_meant_is_refused(folder, shape, message):
    (folder / "study.toml").write_text(f"[areas.a]\n{shape}\n")
    with pytest.raises(InputError, match=message):
        praxigram.analyze_gaze(folder)


def test_a_shape_in_other_coordinates_than_the_gaze_is_pointed_out(folder):
    (folder / "study.toml").write_text("[areas.dial]\nrectangle = [0.1, 0.1, 0.4, 0.4]\n")
    assert praxigram.analyze_gaze(folder).findings[0].startswith("No gaze ever lay on “dial”")


def test_a_concave_polygon_holds_the_share_of_points_that_its_area_says():
    x, y = np.random.default_rng(0).uniform(0, 2, (2, 20_000))
    notched = Area(polygon=((0, 0), (2, 0), (2, 2), (1, 1), (0, 2)))
    assert notched.contains(x, y).mean() == pytest.approx(0.75, abs=0.01)


def test_input_without_gaze_and_an_unknown_source_of_events_are_refused(folder, tmp_path):
    (tmp_path / "runs.csv").write_text("run,score\na,1\nb,2\n")
    assert "has no gaze" in run("gaze", tmp_path / "runs.csv", "-o", tmp_path / "out", status=2)
    assert "detect or tracker" in run("gaze", folder, "--events", "own", status=2)


def test_comparisons_and_learning_curves_take_the_measures(course):
    analysis = praxigram.analyze_study(course)
    assert not analysis.failed
    found = analysis["compare"].tables()["comparisons"]
    longer = found.filter(measure="fixation_duration", quantity="mean").row(0, named=True)
    assert abs(longer["difference"]) == pytest.approx(0.4, abs=0.05)
    assert longer["p_adjusted"] < 0.01
    assert "fixation_duration" in analysis["learning"].tables()["learning"]["measure"]
    assert "gaze" in analysis.by_name


def test_profiles_of_gaze_find_the_two_groups_and_place_new_runs(course):
    found = praxigram.find_profiles(course, columns=["fixation_duration", "visit_rate"], k=[2])
    assert found.assignments.join(course.runs, on="run").n_unique(["profile", "group"]) == 2
    placed = praxigram.assign_profiles(course, found.model).tables()["assignments"]
    assert placed["profile"].to_list() == found.assignments["profile"].to_list()


def test_a_study_of_steps_gets_the_measures_only_if_they_are_named():
    steps = pl.DataFrame({"run": "r", "step": ["a"], "start": 1.0, "end": 2.0})
    study = study_of(samples(scan(10)), steps=steps)
    assert "saccade_rate" not in praxigram.measure_runs(study).names
    assert praxigram.measure_runs(study, columns=["Saccade rate"]).runs["saccade_rate"].item() > 2


def test_a_named_measure_that_is_withheld_says_why():
    slow, sound = samples(scan(10, 15), "slow"), samples(scan(10))
    found = praxigram.measure_runs(study_of(slow, sound), columns=["saccade_rate"])
    assert [one.items for one in found.omissions] == [("saccade_rate of run slow",)]
    with pytest.raises(InputError, match="supports saccade_rate: gaze is sampled fewer than 25"):
        praxigram.measure_runs(study_of(slow), columns=["saccade_rate"])


def test_runs_that_support_no_measure_are_told_first_and_fill_no_table_with_dashes():
    short = [samples(scan(2), run) for run in "ab"]
    result = praxigram.analyze_gaze(study_of(*short, samples(scan(10), "long")))
    assert {fact.code: fact.priority for fact in result.facts}["gaze.withheld"] == Priority.ANSWER
    table = next(_measures(result))
    assert table.note == "This leaves out 2 runs whose data support none of these."


def test_lund_runs_as_it_comes(data, tmp_path):
    run("gaze", data / "gaze/lund2013", "-o", tmp_path, "--no-report")
    events = pl.read_csv(tmp_path / "gaze_events.csv")
    coded = pl.read_csv(data / "gaze/lund2013/signals.csv.gz", columns=["label_mn"])["label_mn"]
    saccades = (coded.rle().struct["value"] == 2).sum()
    assert events["run"].n_unique() == 22
    assert (events["kind"] == "saccade").sum() == pytest.approx(saccades, rel=0.15)


def test_an_eyelinks_own_events_come_out_whole_and_the_detected_ones_are_like_them(data):
    study = praxigram.read(data / "gaze/eyelink_trials")
    own, detected = (
        dict(praxigram.analyze_gaze(study, events=source).events["kind"].value_counts().rows())
        for source in ("tracker", "detect")
    )
    assert own == {"fixation": 266, "saccade": 213, "blink": 23}
    assert detected["fixation"] == pytest.approx(266, rel=0.1)
