"""Clues in a simulated study with a known truth, and in real ones."""

import polars as pl
import pytest

import praxigram
from praxigram.simulation.sewing import simulate_sewing
from praxigram.skill.clues import find_clues
from praxigram.skill.features import measure
from tests.skill.facts import codes, fact

FALLING = [
    "duration",
    "duration_gazing",
    "gaze_hotspot_distance_before",
    "gaze_hotspot_variance_before",
    "head_velocity",
    "head_variance",
]
UNRELATED = "^hand_(hotspot|speed).*operating|^gaze_head_correlation.*_y$"


@pytest.mark.parametrize("options", [{}, {"rate": 15.0}, {"gaze_loss": 0.6}])
def test_the_planted_clues_are_found_and_the_unrelated_features_are_not(options):
    features = find_clues(measure(simulate_sewing(**options).study)).features
    found = dict(features.filter("reliable").select("feature", "skill_correlation").rows())
    assert [name for name in FALLING if not found.get(name, 0) < 0] == []
    assert features.filter(feature="gaze_lead")["skill_low"].item() > 0
    unrelated = features.filter(pl.col("feature").str.contains(UNRELATED))
    assert unrelated.height > 10
    assert not unrelated["reliable"].any()


def test_assembly_gets_quicker_but_is_confounded(data):
    tables = [data / "assembly" / name for name in ("runs.csv", "steps.csv")]
    clues = find_clues(measure(praxigram.read(tables)))
    assert codes(clues) == ["confounded"]
    duration = clues.features.filter(feature="duration").row(0, named=True)
    assert duration["skill_low"] < -0.59 < duration["skill_high"] < 0


def test_cooking_has_no_trials_and_says_what_they_would_add(data):
    clues = find_clues(measure(praxigram.read(data / "cooking" / "raw")))
    assert "A trial column" in str(fact(clues, "not_comparable"))
    assert clues.features["skill_correlation"].count() == clues.features["trend"].count() == 0
    assert clues.features.filter(feature="duration")["inter"].item() > 0
