"""Gaze and skill read a recording's clock alike, and lose the same gaze."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars import col

from praxigram import Study, analyze_gaze
from praxigram.numerics.sampling import Clock
from praxigram.skill import summarize_signals
from praxigram.skill.features import measure
from tests.gaze.planted import samples, scan, without

WHOLE = samples(scan(10, 50))
HOLED = without(WHOLE, (1.99, 2.99))
HEAD = pl.DataFrame(
    {"run": "r", "time": 0.001 + np.arange(1200) / 120, "head_vx": 0.0, "head_vy": 0.0}
)


def in_two_sections(signals):
    later = col("time") >= 5
    return signals.with_columns(time=col("time") + 50 * later, section=later.cast(pl.String))


@pytest.mark.parametrize(
    ("signals", "lost", "gap"),
    [
        pytest.param(HOLED, 0.1, 1, id="empty rows"),
        pytest.param(HOLED.drop_nulls(), 0.1, 1, id="absent rows"),
        pytest.param(HOLED.sample(fraction=1, shuffle=True, seed=0), 0.1, 1, id="shuffled"),
        pytest.param(pl.concat([HOLED, WHOLE[:300]]), 0.1, 1, id="a restart"),
        pytest.param(in_two_sections(WHOLE), 0, 0, id="sections"),
        pytest.param(in_two_sections(HOLED), 0.1, 1, id="a gap in a section"),
        pytest.param(in_two_sections(WHOLE).drop("section"), 5 / 6, 50, id="no sections"),
        pytest.param(pl.concat([HEAD, HOLED], how="diagonal"), 0.1, 1, id="head on its own rows"),
    ],
)
def test_gaze_and_skill_find_the_planted_loss(signals, lost, gap):
    study = Study(signals=signals)
    for quality in (analyze_gaze(study).quality, summarize_signals(study).runs):
        assert quality["gaze_lost"].item() == pytest.approx(lost, abs=0.005)
        assert quality["longest_gap"].item() == pytest.approx(gap, abs=0.02)
        assert quality["length"].item() == pytest.approx(60 if gap == 50 else 10, abs=0.03)
    assert analyze_gaze(study).quality["rate"].item() == pytest.approx(50, rel=0.01)


def test_after_a_false_start_both_use_the_stretch_that_covers_the_steps():
    steps = pl.DataFrame({"run": "r", "step": ["a", "b"], "start": [0.0, 5], "end": [4.0, 9.98]})
    study = Study(signals=pl.concat([WHOLE[:200], HOLED]), steps=steps)
    for quality in (analyze_gaze(study).quality, measure(study).runs):
        assert quality["gaze_lost"].item() == pytest.approx(0.1)


def test_a_pause_withholds_nothing_and_adds_nothing_to_a_hand_s_path():
    signals = in_two_sections(WHOLE).with_columns(hand_x=1 + 3 * col("time"), hand_y=1.0)
    run = summarize_signals(Study(signals=signals)).runs.row(0, named=True)
    assert run["withheld"] is None
    assert (run["hand_lost"], run["hand_path"]) == pytest.approx((0, 30), abs=0.15)
    assert "saccade_rate" in analyze_gaze(Study(signals=signals)).measures.names


@given(st.integers(0, 10**6), st.floats(0, 0.8), st.sampled_from([30, 120, 1000]))
def test_samples_lost_one_at_a_time_are_counted_whatever_the_pauses(seed, share, rate):
    random = np.random.default_rng(seed)
    section, seen = np.sort(random.integers(0, 4, 3000)), random.random(3000) >= share
    loss = Clock(np.arange(3000) / rate + 7 * section, section).loss(seen)
    assert (loss.share, loss.rate) == pytest.approx((1 - seen.mean(), rate), abs=1e-3)
