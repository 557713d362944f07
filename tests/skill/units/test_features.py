"""Each formula against an answer worked by hand, and the faults of real recordings."""

import numpy as np
import polars as pl
import pytest

from praxigram import Study
from praxigram.skill.features import measure

TOUCH = pl.DataFrame({"run": "r", "step": "a", "start": 0.0, "end": 0.9, "x": 10.0, "y": 20.0})
TWO = pl.DataFrame(
    {"run": "r", "step": ["a", "b"], "start": [2, 7], "end": [4, 9], "x": [10, 40], "y": 20}
)
TIME = np.arange(450) / 50


def signals(time=TIME, run="r", **columns):
    return pl.DataFrame({"run": run, "time": time, **columns}, nan_to_null=True)


def touch(**columns):
    """The unit of one touch of 0.9 s, with five samples a lag apart."""
    table = signals([0.0, 0.2, 0.4, 0.6, 0.8], **columns)
    return measure(Study(steps=TOUCH, signals=table)).units.row(0, named=True)


def two(table, **tables):
    return measure(Study(steps=TWO, signals=table, **tables))


@pytest.fixture(scope="module")
def wandering():
    return signals(gaze_x=25 + 10 * np.sin(3 * TIME), gaze_y=20 + TIME)


@pytest.mark.parametrize("name", ["gaze_hotspot", "hand_hotspot", "gaze_hand"])
def test_distances(name):
    # Distances 5, 10, 5, 10, 15: changes of +5, -5, +5, +5, so two of three reverse.
    k = np.array([1, 2, 1, 2, 3])
    moving = name[:4]
    still = {"hand_x": 10, "hand_y": 20} if name == "gaze_hand" else {}
    unit = touch(**{f"{moving}_x": 10 - 3 * k, f"{moving}_y": 20 + 4 * k}, **still)
    for axis, share in (("", 1), ("_x", 0.6), ("_y", 0.8)):
        assert unit[f"{name}_distance_operating{axis}"] == pytest.approx(9 * share)
        assert unit[f"{name}_velocity_operating{axis}"] == pytest.approx(25 * share)
        assert unit[f"{name}_variance_operating{axis}"] == pytest.approx(70 / 4 * share**2)
        assert unit[f"{name}_frequency_operating{axis}"] == pytest.approx(2 / 3 / 0.2)


def test_the_gaze_s_own_movement():
    unit = touch(gaze_x=[1, 4, 1, 4, 1], gaze_y=[1, 5, 1, 5, 1])
    assert (unit["gaze_velocity"], unit["gaze_velocity_x"]) == pytest.approx((25, 15))
    assert (unit["gaze_variance"], unit["gaze_variance_y"]) == pytest.approx((7.5, 4.8))


def test_head_velocity_and_variance_count_rest_as_real():
    unit = touch(head_vx=[3, -3, 0, 3, -3], head_vy=[4, -4, 0, 4, -4])
    assert (unit["head_velocity"], unit["head_velocity_x"]) == pytest.approx((4, 2.4))
    assert (unit["head_variance"], unit["head_variance_y"]) == pytest.approx((25, 16))


def test_hand_path_speed_and_smoothness():
    # Steadily 3 along x, 4 along y and 12 along z in each fifth of a second.
    k = np.arange(1, 6)
    unit = touch(hand_x=3 * k, hand_y=4 * k, hand_z=12 * k)
    assert (unit["hand_path"], unit["hand_speed"]) == pytest.approx((52, 65))
    assert (unit["hand_speed_x"], unit["hand_smoothness"]) == pytest.approx((15, 1))


def test_gaze_head_correlation():
    # Gaze moves 1 to 5 against head velocities 2, 1, 4, 3, 5: r = 8 / 10.
    table = signals(
        np.arange(6) / 5,
        gaze_x=[1, 2, 4, 7, 11, 16],
        gaze_y=5,
        head_vx=[2, 1, 4, 3, 5, 0],
        head_vy=1,
    )
    units = measure(Study(steps=TOUCH.with_columns(end=1.1), signals=table)).units
    assert units["gaze_head_correlation_x"][0] == pytest.approx(0.8)
    assert "gaze_head_correlation_y" not in units.columns


@pytest.mark.parametrize(("leaves", "lead"), [(3.5, 0.51), (5, -0.99)])
def test_gaze_lead_passes_over_a_glance(leaves, lead):
    away = (leaves <= TIME) | (abs(TIME - 2.5) < 0.1)
    units = two(signals(gaze_x=np.where(away, 40, 10), gaze_y=20)).units
    assert units["gaze_lead"].to_list() == [pytest.approx(lead), None]


def test_a_gap_is_neither_a_zero_nor_a_movement():
    x = np.select([TIME < 2.5, TIME < 3, TIME < 3.5], [13, np.nan, 0], 7)
    unit = two(signals(gaze_x=x, gaze_y=np.where(x == 0, 0, 24))).units.row(0, named=True)
    assert unit["gaze_hotspot_distance_operating"] == pytest.approx(5)
    assert unit["gaze_velocity_operating"] == 0


def test_too_few_samples_give_null():
    units = two(signals(gaze_x=np.where(TIME < 7.03, 12, np.nan), gaze_y=20)).units
    assert units["gaze_hotspot_distance_operating"].to_list() == [pytest.approx(2), None]


def test_the_approach_begins_when_the_hand_comes_into_view_for_good():
    seen = (abs(TIME - 0.4) < 0.1) | ((TIME >= 1.2) & (abs(TIME - 1.6) > 0.1) & (TIME < 4))
    units = two(signals(hand_x=np.where(seen, 12, np.nan), hand_y=20)).units
    assert units.select("begin", "approach").rows() == [(0, 1.2), (4, None)]
    assert units["duration_approach"][0] == pytest.approx(0.8)


@pytest.mark.parametrize("every", [1, 4])
def test_a_hand_in_view_approaches_when_it_sets_out(every):
    # It withdraws to a resting place, part of the way to the next hotspot, and waits there.
    x = np.interp(TIME, [0, 1, 2, 4, 4.5, 6.2, 7], [25, 25, 10, 10, 25, 25, 40])
    x += np.random.default_rng(0).normal(0, 0.1, len(x))
    units = two(signals(hand_x=x, hand_y=20).gather_every(every)).units
    assert units["approach"].to_list() == pytest.approx([1, 6.2], abs=0.15)


@pytest.mark.parametrize(
    "disorder",
    [
        lambda table: table.reverse(),
        lambda table: table.sample(fraction=1, shuffle=True, seed=0),
        lambda table: pl.concat([table[200:], table[:200]]),
        lambda table: pl.concat([table[:100], table[103:106], table[100:103], table[106:]]),
        lambda table: pl.concat([table, table]).sort("time"),
    ],
)
def test_times_that_go_backwards_or_repeat_change_nothing(wandering, disorder):
    mended = two(disorder(wandering))
    assert mended.units.equals(two(wandering).units)
    assert str(mended.facts[-1]).startswith("In 1 run, samples")


@pytest.mark.parametrize("false_start", [False, True])
def test_a_restarted_clock_is_not_mixed_in(wandering, false_start):
    parts = [wandering, wandering[:200].with_columns(gaze_x=33.0)]
    mended = two(pl.concat(parts[::-1] if false_start else parts))
    assert mended.units.equals(two(wandering).units)
    assert "restarts" in mended.omissions[0].reason


def test_sensors_on_rows_of_their_own_are_joined(wandering):
    head = signals(head_vx=np.cos(3 * TIME), head_vy=1.0)
    apart = two(pl.concat([wandering, head], how="diagonal"))
    assert not apart.omissions
    assert apart.units["gaze_head_correlation_x"].min() > 0.99


@pytest.mark.parametrize("time", [TIME + 1.7e9, TIME * 1000, TIME - 500])
def test_signals_on_another_clock_are_refused(wandering, time):
    measured = two(wandering.with_columns(time=time))
    assert "times do not match" in measured.omissions[0].reason
    assert measured.units["begin"][0] is None
    assert not any("gaze" in feature.channels for feature in measured.features)


@pytest.mark.parametrize("factor", [30, 1 / 40])
def test_gaze_in_pixels_or_shares_is_not_compared_with_hotspots(wandering, factor):
    measured = two(wandering.with_columns(pl.col("gaze_x", "gaze_y") * factor))
    assert "coordinates" in measured.omissions[0].reason
    assert "gaze_hotspot_distance" not in measured.units.columns


def test_gaze_in_different_spaces_is_not_pooled(wandering):
    def each(table):
        return pl.concat(table.with_columns(run=pl.lit(run)) for run in "abc")

    runs = pl.DataFrame({"run": list("abc"), "gaze_space": ["Scene", None, "scene"]})
    table = each(wandering).with_columns(hand_x=12, hand_y=20)
    measured = measure(Study(runs=runs, steps=each(TWO), signals=table))
    known = measured.runs.select(pl.all().is_not_null())
    for name in ("gaze_hotspot_distance", "gaze_hand_distance"):
        assert known[name].to_list() == [False, True, False]
    assert known["gaze_velocity"].to_list() == [True, False, True]
    assert measured.omissions[0].items == ("gaze movement of run b",)
