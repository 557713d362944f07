"""Skill gives its features as `Measures`, and takes its answers from the one model."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from praxigram import Study, assess_skill
from praxigram.estimates import fit_runs, standing_of
from praxigram.estimates.standing import STANDING
from praxigram.simulation import simulate_sewing
from praxigram.skill import summarize_signals
from praxigram.skill.features import measure
from praxigram.skill.measured import feature_measures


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
