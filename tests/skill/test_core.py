"""Skill gives its features as `Measures`, and takes its answers from the one model."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from praxigram import Study, assess_skill, fit_learning
from praxigram.estimates import fit_runs, standing_of
from praxigram.estimates.standing import STANDING
from praxigram.simulation import simulate_sewing
from praxigram.skill import summarize_signals
from praxigram.skill.features import measure
from praxigram.skill.measured import feature_measures
from praxigram.skill.units import find_units
from praxigram.tasks.sequences import meant_steps


@pytest.fixture(scope="module")
def study():
    sewn = simulate_sewing(operators=5, rate=10).study
    runs = sewn.runs.with_columns(site=pl.lit("north"), tracker=pl.lit("glasses"))
    return Study(**{**sewn.tables, "runs": runs})


@pytest.fixture(scope="module")
def result(study):
    return assess_skill(study, jobs=1)


def test_features_are_measures_with_their_meanings(study, result):
    measures = result.measures
    assert measures.basis == "skill features"
    assert measures.names == [feature.name for feature in result.measured.features]
    assert measures.runs["gaze_velocity"].equals(result.measured.runs["gaze_velocity"])
    assert set(measures.runs["site"]) == {"north"}
    pause, gaze = measures["duration_before"], measures["gaze_velocity"]
    assert (pause.title, pause.unit, pause.role, pause.by_tracker) == ("Pause", "s", "cost", False)
    assert (gaze.role, gaze.ratio, gaze.by_tracker) == ("style", True, True)
    assert not measures["gaze_lead"].ratio
    unscored = feature_measures(measure(study, jobs=1), study)
    assert_frame_equal(unscored.runs, measures.runs)
    assert unscored.omissions
    assert not measures.omissions


def test_recordings_are_measures_and_each_gaze_space_is_a_tracker(study):
    runs = study.runs.with_columns(gaze_space=pl.lit("scene"))
    measures = summarize_signals(Study(runs=runs, signals=study.table("signals"))).measures
    assert measures.basis == "recordings"
    assert measures["hand_speed"].title == "Hand speed"
    assert set(measures.runs["tracker"]) == {"glasses, scene"}


def test_operators_are_ranked_by_the_one_model(result):
    scores = result.scores
    assert scores.standing.schema == STANDING
    assert_frame_equal(scores.standing, standing_of(fit_runs(scores.runs, scores.runs["skill"])))
    table = result.tables()["skill_operators"]
    assert table.columns == ["operator", "runs", "skill", "low", "high", "rank", "versus_class"]
    assert table["operator"].equals(scores.standing["operator"])
    means = scores.runs.group_by("operator").agg(pl.col("skill").mean())
    assert dict(table["operator", "skill"].rows()) == pytest.approx(dict(means.rows()), abs=1e-5)
    assert result.facts[0].code == "standing.ahead"
    assert result.facts[0].values["first"] == [table["operator"][0]]


@pytest.mark.parametrize(
    "change",
    [
        lambda runs: runs,
        lambda runs: runs.with_columns(trial=pl.format("{}/1/2024", pl.col("trial") + 7)),
        lambda runs: runs.with_columns(trial=pl.when(pl.int_range(pl.len()) % 7 > 0).then("trial")),
        lambda runs: runs.sample(fraction=0.6, shuffle=True, seed=1),
    ],
    ids=["numbers", "dates", "gaps", "some runs"],
)
def test_who_improves_is_what_the_learning_analysis_says(study, change):
    runs = change(study.runs)
    changed = Study(runs=runs, steps=study.table("steps").join(runs, on="run", how="semi"))
    result = assess_skill(changed, jobs=1)
    ours = result.tables()["learning_curves"].filter(pl.col("task").is_null())
    theirs = fit_learning(changed, skill=result).operators.filter(measure="skill")
    columns = ["operator", "trials", "status", "first", "last"]
    assert_frame_equal(ours[columns], theirs[columns], check_exact=True)
    assert ours["last"].mean() > ours["first"].mean()


def test_trials_that_have_no_order_are_left_out_by_name(study):
    runs = study.runs.with_columns(trial=pl.when(pl.col("trial") < 4).then(pl.lit("wet")))
    runs = runs.with_columns(pl.col("trial").fill_null("dry"))
    result = assess_skill(Study(runs=runs, steps=study.table("steps")), jobs=1)
    assert "unordered_trials" in [omission.code for omission in result.omissions]
    assert result.scores.standard is None
    assert result.scores.curves.is_empty()


def test_a_grade_that_varies_by_rounding_alone_is_no_grade(study):
    quick = measure(study, jobs=1).runs["total_duration"].rank().to_numpy() < 30
    runs = study.runs.with_columns(grade=np.where(quick, 0.8333333333333333, 0.8333333333333334))
    result = assess_skill(Study(runs=runs, steps=study.table("steps")), jobs=1)
    assert result.settings["standard"] == result.scores.standard == "trial"


def test_every_finding_and_omission_has_a_code(result):
    assert "text" not in [fact.code for fact in result.facts]
    assert [omission.code for omission in result.omissions] == ["brief_touch"]


def test_a_brief_touch_that_capture_vouches_for_is_a_step():
    steps = {"run": "a", "step": [*"abc"], "x": 1, "y": 1, "start": [0, 2, 4], "end": [1.0, 3, 4.2]}
    plain, judged = (Study(steps=pl.DataFrame(steps | more)) for more in ({}, {"confidence": 0.9}))
    assert [find_units(one)[0].height for one in (plain, judged)] == [2, 3]
    assert [meant_steps(one)[0].height for one in (plain, judged)] == [2, 3]
