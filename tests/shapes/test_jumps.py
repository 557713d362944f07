import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from praxigram import Study, read
from praxigram.shapes import fit_shape
from praxigram.shapes.tracking import group_frames
from praxigram.simulation import simulate_herding


def ring(seed=0, frames=120, animals=8):
    """(frames, animals, 2): a ring of radius 10 that moves at 1 a second, with noise."""
    angles = 2 * np.pi * np.arange(animals) / animals
    course = np.arange(frames)[:, None, None] * [1.0, 0]
    noise = np.random.default_rng(seed).normal(0, 0.1, (frames, animals, 2))
    return 10 * np.column_stack([np.cos(angles), np.sin(angles)]) + course + noise


def study_of(places, time=None):
    frame, who = np.indices(places.shape[:2]).reshape(2, -1)
    axes = dict(zip("xyz", places.reshape(len(who), -1).T, strict=False))
    time = frame if time is None else time.ravel()
    return Study(tracks=pl.DataFrame({"id": who, "time": time, **axes}, nan_to_null=True))


def found(places):
    return group_frames(study_of(places)).outliers.select("id", "time", "reason").rows()


def test_a_wild_fix_leaves_the_modes_alone_unless_it_is_kept():
    clean, wild = ring(), ring()
    wild[50, 3, 0] += 5000
    result, first = fit_shape(study_of(wild)), fit_shape(study_of(clean)).modes["fraction"][0]
    assert result.modes["fraction"][0] == pytest.approx(first, abs=0.01)
    assert result.tables()["outliers"]["distance"].to_list() == [pytest.approx(5000, abs=2)]
    assert fit_shape(study_of(wild), keep_outliers=True).modes["fraction"][0] > 0.8


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(0, 119), st.integers(1, 40), st.sampled_from([300, 1e6]), st.integers(-6, 6))
def test_a_wild_stretch_is_found_wherever_it_is_and_in_any_unit(start, length, far, power):
    places = ring(start)
    places[start : start + length, 2] += far
    times = range(start, min(start + length, 120))
    assert found(places * 10.0**power) == [("2", time, "wild_fix") for time in times]


def test_many_wild_fixes_do_not_hide_each_other():
    random, places = np.random.default_rng(0), ring(frames=400)
    wild = random.random((400, 8)) < 0.05
    places[wild] += random.choice([-1, 1], (wild.sum(), 2)) * random.uniform(
        50, 900, (wild.sum(), 2)
    )
    assert {(time, int(who)) for who, time, _ in found(places)} == set(
        map(tuple, np.argwhere(wild))
    )


def test_a_swap_of_identities_breaks_two_tracks_and_costs_no_position():
    places = ring()
    places[60:, [0, 4]] = places[60:, [4, 0]]
    assert found(places) == [("0", 60, "jump"), ("4", 60, "jump")]
    assert group_frames(study_of(places)).area.min() > 270


def test_a_moved_camera_gives_no_speed():
    places = ring()
    places[60:] += 40
    assert group_frames(study_of(places)).speed.max() < 1.3


@pytest.mark.parametrize(
    "steps", [[30] * 3, [30] * 15 + [-30] * 15, [5, 20, 60, 20, 5]], ids=["dash", "sortie", "bolt"]
)
def test_real_bursts_survive(steps):
    places = ring()
    places[:, 1, 1] += np.r_[[0] * 40, steps, [0] * (80 - len(steps))].cumsum()
    assert found(places) == []


def test_moving_far_during_a_gap_is_no_jump():
    places = ring(frames=400)
    places[100:200, 1] = places[202:300, 1] = np.nan
    assert found(places) == []


def test_real_aircraft_that_park_and_are_logged_in_bursts_lose_nothing(data):
    assert group_frames(read(data / "dwr/export")).outliers.is_empty()


def test_one_fast_logger_does_not_cost_the_slow_ones_their_place():
    tracks = study_of(ring(frames=1200)).table("tracks")
    frames = group_frames(
        Study(tracks=tracks.filter((pl.col("id") == "0") | (pl.col("time") % 60 == 0)))
    )
    assert np.median(frames.area) == pytest.approx(283, rel=0.02)


def test_clean_simulated_tracks_lose_next_to_nothing():
    assert group_frames(simulate_herding(seed=3), driver="dog").outliers.is_empty()
    heavy_tailed = np.random.default_rng(0).standard_t(2, (2000, 10, 2)).cumsum(axis=0)
    assert len(found(heavy_tailed)) < 0.005 * 20_000


def test_collars_with_their_own_clocks_and_rates_give_the_true_motion():
    random = np.random.default_rng(0)
    time = random.uniform(0, 1, 8) + np.arange(120)[:, None] + random.uniform(-0.2, 0.2, (120, 8))
    places = ring(frames=1) + time[..., None] * [1, 0]
    tracks = study_of(places, time).table("tracks").with_row_index()
    slow = pl.col("id").is_in(["0", "5"]) & (pl.col("index") // 8 % 7 > 0)
    frames = group_frames(Study(tracks=tracks.filter(~slow)))
    assert len(frames.time) > 110
    assert frames.speed == pytest.approx(1)
    assert np.median(frames.area) == pytest.approx(283, rel=0.01)


def test_heights_count_towards_speed_unless_many_are_missing():
    places = np.dstack([ring(), np.repeat(2.0 * np.arange(120), 8).reshape(120, 8)])
    places[7, 0, 2] = np.nan
    assert np.median(group_frames(study_of(places)).speed) == pytest.approx(5**0.5, rel=0.01)
    places[:, :2, 2] = np.nan
    frames = group_frames(study_of(places))
    assert np.median(frames.speed) == pytest.approx(1, rel=0.02)
    assert "have no z" in str(frames.notes[0])
