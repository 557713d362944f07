"""Recordings without steps, and what a first study with steps is told."""

import json
import pickle

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import praxigram
from praxigram import Study
from praxigram.analyze import Analysis
from praxigram.errors import InputError
from praxigram.report.blocks import Cards
from praxigram.report.sections import skill as skill_pages
from praxigram.report.sections.skill.signals import sections
from praxigram.skill import assess_skill, summarize_signals
from praxigram.skill.features import measure, signals
from tests.report.drawn import Drawn

TIME = np.arange(500) / 50
STEPS = pl.DataFrame({"run": "r", "step": ["a", "b"], "start": [0.0, 5], "end": [2.0, 9]})


def drifting(time=TIME, run="r"):
    """A gaze that moves 3 a second across and 4 down, and a head that turns at 2."""
    channels = {"gaze_x": 1 + 3 * time, "gaze_y": 4 * time, "head_vx": 2.0, "head_vy": 0.0}
    return pl.DataFrame({"run": run, "time": time, **channels})


def summary(table):
    return summarize_signals(Study(signals=table))


def pages(result):
    return list(sections(result, Analysis(Study(signals=drifting()), (result,))))


@pytest.mark.parametrize("how", ["empty", "zeros", "absent"])
def test_planted_losses_are_measured_however_they_are_written(how):
    lost = pl.col("time").is_between(2, 3.5, "left") | (pl.col("time") >= 7) & (
        pl.col("time") < 7.5
    )
    blank = pl.when(lost).then(0 if how == "zeros" else None).otherwise(pl.col("^gaze.*$"))
    table = (
        drifting().filter(~lost) if how == "absent" else drifting().with_columns(blank.name.keep())
    )
    run = summary(table).runs.row(0, named=True)
    expected = {"length": 9.98, "rate": 50, "gaze_lost": 0.2, "longest_gap": 1.5}
    expected |= {"longest_gap_start": 2, "gaze_velocity": 5, "head_velocity": 2}
    assert {name: run[name] for name in expected} == pytest.approx(expected)


def test_whole_run_features_are_those_of_one_step_that_spans_it():
    table = drifting().with_columns(
        pl.Series(name, np.random.default_rng(seed).normal(size=500))
        for seed, name in enumerate(["gaze_x", "head_vx"])
    )
    whole = summary(table).runs
    unit = measure(Study(signals=table, steps=STEPS[:1].with_columns(end=10))).units
    for name in ("gaze_velocity", "gaze_variance", "head_variance", "gaze_head_correlation_x"):
        assert whole[name][0] == pytest.approx(unit[name][0])
    assert whole["gaze_variance_x"][0] == pytest.approx(table["gaze_x"].var())


def test_runs_without_signals_and_restarted_clocks_are_reported():
    table = pl.concat([drifting(), drifting(TIME[:200])])
    result = summarize_signals(Study(runs=pl.DataFrame({"run": ["q", "r"]}), signals=table))
    assert [one.items for one in result.omissions] == [("q",), ("part of the signals of run r",)]
    assert result.runs.select("run", "rate").rows() == [("r", 50)]


def test_times_in_milliseconds_are_suspected():
    assert "milliseconds" in summary(drifting(1000 * TIME)).findings[-1]


def test_a_filled_template_leads_to_skill(data, tmp_path):
    export = data / "eye_trackers" / "pupil_invisible_cloud"
    result = summarize_signals(praxigram.read(export))
    # Its gaze.csv has 3,385 rows, 110 of them in blinks.
    assert result.runs["gaze_lost"][0] == pytest.approx(110 / 3385, abs=0.002)
    filled = result.tables()["steps_template"].with_columns(step=pl.lit("look"), start=1, end=4)
    filled.write_csv(tmp_path / "steps.csv")
    units = measure(praxigram.read([export, tmp_path / "steps.csv"])).units
    assert units["gaze_velocity_operating"].count() == 1


def test_the_chart_breaks_and_is_shaded_where_gaze_is_lost():
    _, marking = pages(summary(drifting().filter(~pl.col("time").is_between(4, 6))))
    spec = next(b for b in marking.blocks if isinstance(b, Cards)).cards[0].blocks[0].spec
    drawn = Drawn(spec)
    (shade,) = drawn.marks("rect")
    assert drawn.read("x", [shade["x"], shade["x2"]]) == pytest.approx([4, 6], abs=0.1)
    assert any(point["defined"] is False for point in drawn.marks("line"))
    assert "Time (s)" in drawn.texts


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.lists(
        st.tuples(st.sampled_from("ab"), st.integers(-20, 60), st.none() | st.integers(0, 3)),
        min_size=1,
        max_size=40,
    )
)
def test_any_recording_gives_sound_figures_and_pages(rows):
    schema = {"run": pl.String, "time": pl.Float64, "gaze_x": pl.Float64}
    table = pl.DataFrame(rows, schema, orient="row").with_columns(pl.col("time") / 10, gaze_y=0)
    result = summary(table)
    assert result.runs["samples"].sum() == len(rows)
    assert result.runs["gaze_lost"].is_between(0, 1).all()
    assert (result.runs["longest_gap"] >= 0).all()
    for cards in (b for page in pages(result) for b in page.blocks if isinstance(b, Cards)):
        json.dumps(cards.cards[0].blocks[0].spec, allow_nan=False)


def test_skill_says_why_there_are_no_steps():
    with pytest.raises(InputError, match="no touch was found"):
        assess_skill(Study(signals=drifting(), steps=STEPS.clear()))


@pytest.mark.parametrize(
    ("steps", "time", "words"),
    [
        (1000 * pl.col("start", "end"), TIME, "0 to 9,000 s and the signals from 0 to 10 s. Are"),
        (1000 * (pl.col("start", "end") + 1), TIME, "steps' times in milliseconds"),
        (pl.col("start", "end"), 1000 * TIME, "signals' times in milliseconds"),
        (pl.col("start", "end"), 1.7e9 + TIME, "from the same moment"),
    ],
    ids=["steps from 0", "steps from 1000", "signals", "epoch"],
)
def test_clocks_that_do_not_match_lead_the_findings(steps, time, words):
    study = Study(steps=STEPS.with_columns(steps.name.keep()), signals=drifting(time))
    findings = assess_skill(study).findings
    assert words in findings[0]
    assert "no usable" not in " ".join(findings)


def test_one_run_is_told_what_was_measured():
    study = Study(steps=STEPS, signals=drifting())
    result = assess_skill(study)
    assert result.findings[0] == "The run has 2 steps in 9.0 s. The longest is “b”, at 4.0 s."
    table = next(skill_pages.sections(result, Analysis(study, (result,)))).blocks[1]
    assert table.rows[1][:4] == ("b", "5.0", "9.0", "5")


def test_a_tracker_may_be_named_beside_the_steps():
    steps = pl.concat([STEPS, STEPS.with_columns(run=pl.lit("q"))])
    steps = steps.with_columns(Tracker=pl.Series([None, "glasses", "remote", "remote"]))
    trackers = measure(Study(steps=steps)).runs.select("run", "tracker")
    assert trackers.rows() == [("r", "glasses"), ("q", "remote")]


def test_batches_measured_on_copies_give_the_same_units(monkeypatch):
    runs = ["a", "b", "c"]
    tables = [drifting(run="a").drop("head_vx"), drifting(run="c")]
    steps = pl.concat(STEPS.with_columns(run=pl.lit(run)) for run in runs)
    study = Study(steps=steps, signals=pl.concat(tables, how="diagonal"))
    together = measure(study).units
    monkeypatch.setattr(signals, "_RUNS_AT_ONCE", 1)
    monkeypatch.setattr(
        signals,
        "parallel_map",
        lambda work, items, **_: [work(pickle.loads(pickle.dumps(item))) for item in items],
    )
    assert together["head_velocity"].count() == 2
    assert measure(study).units.equals(together)
