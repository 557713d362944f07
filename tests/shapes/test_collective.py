"""The measures of a tracked group, against values worked out by hand and planted truths."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from polars import col
from scipy.spatial import KDTree
from scipy.stats import ttest_1samp

import praxigram
from praxigram import Study
from praxigram.shapes.collective import measure_group
from praxigram.shapes.collective.leadership import asymmetry
from praxigram.shapes.tracking import group_frames
from tests.shapes.flocks import RATE, flock, track_table

TIME = np.arange(40)[:, None] / RATE
NAMES = ("speed", "member_speed", "area", "polarisation", "rotation", "nearest_neighbour")
CORNERS = np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j])


def measured(tracks, **options):
    return measure_group(group_frames(Study(tracks=tracks), **options))


def plane(points):
    return np.stack([points.real, points.imag], axis=-1)


def test_a_line_abreast_beside_its_driver():
    # Members at 0, 1, 2 and 5, whose nearest are 1, 1, 1 and 3 away. The driver is 4 behind.
    group = measured(track_table(plane(np.array([0, 1, 2, 5, 2 - 4j]) + 2j * TIME)), driver="a4")
    # The one at 2 is the centre, two lie to its left and one to its right: |1 + 1 + 0 - 1| / 4.
    expected = [2, 2, 0, 1, 1 / 4, 1.5, 4]
    assert_allclose(group.by_frame[*NAMES, "driver_distance"], [expected] * 39, atol=1e-9)
    own = group.individuals
    assert_allclose(own["speed"], 2)
    assert_allclose(own["nearest_neighbour"][:4], [1, 1, 1, 3])
    assert_allclose(own["centre_distance"], [2, 1, 0, 3, 4], atol=1e-9)
    assert_allclose(own["driver_distance"][:4], np.hypot([2, 1, 0, 3], 4))
    assert own["delay"].to_list() == [0] * 5
    assert not own["leads"].any()


@pytest.mark.parametrize("sense", [1, -1])
def test_a_mill(sense):
    # A hexagon of side 2 that turns 0.1 radians a frame, and so moves along chords of 4 sin 0.05.
    group = measured(
        track_table(plane(2 * np.exp(1j * (np.arange(6) * np.pi / 3 + sense * TIME / 2))))
    )
    expected = [0, 4 * np.sin(0.05) * RATE, 6 * np.sqrt(3), 0, 1, 2]
    assert_allclose(group.by_frame[NAMES], [expected] * 39, atol=1e-9)
    assert group.facts[0].values["milling"] == 1


def test_a_swarm():
    # The corners of a square fly straight outwards, so its side is 2 + 2t.
    group = measured(track_table(plane(CORNERS * (1 + TIME))))
    sides = 2 + 2 * TIME[1:, 0]
    expected = [[0, np.sqrt(2), side**2, 0, 0, side] for side in sides]
    assert_allclose(group.by_frame[NAMES], expected, atol=1e-9)
    assert group.facts[0].values["swarming"] == 1


def test_a_member_at_rest_has_a_speed_but_no_heading():
    group = measured(track_table(plane(10 * CORNERS + np.array([1, 1j, 0, 0]) * TIME)))
    assert_allclose(group.by_frame["member_speed", "polarisation"], [[0.5, np.sqrt(0.5)]] * 39)
    still = measured(track_table(plane(CORNERS + 0 * TIME)))
    assert still.by_frame["polarisation"].count() == 0
    assert [fact.code for fact in still.facts] == ["shape.no_leader"]


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.integers(2, 60), st.sampled_from([2, 3]))
def test_any_group_agrees_with_the_plain_formulas(seed, animals, axes):
    rng = np.random.default_rng(seed)
    places = rng.normal(size=(12, animals, axes)).cumsum(axis=0)
    found = measured(track_table(places), keep_outliers=True).by_frame
    places = np.pad(places, [(0, 0), (0, 0), (0, 3 - axes)])
    middle, moves = (places[1:] + places[:-1]) / 2, np.diff(places, axis=0)
    out = middle - middle.mean(axis=1, keepdims=True)
    out, heading = (v / np.linalg.norm(v, axis=2, keepdims=True) for v in (out, moves))
    assert_allclose(found["polarisation"], np.linalg.norm(heading.mean(axis=1), axis=1))
    assert_allclose(found["rotation"], np.linalg.norm(np.cross(out, heading).mean(axis=1), axis=1))
    nearest = [KDTree(frame).query(frame, 2)[0][:, 1].mean() for frame in places[1:]]
    assert_allclose(found["nearest_neighbour"], nearest)


def test_no_speed_is_taken_across_a_gap():
    tracks = track_table(plane(10 * CORNERS + TIME))
    own = col("id") == "a0"
    tracks = tracks.filter(~(own & col("time").is_between(2, 5)))
    group = measured(tracks.with_columns(y=col("y") + 3 * (own & (col("time") > 5))))
    assert_allclose(group.by_frame["member_speed", "polarisation"], 1)
    assert group.individuals["frames"].to_list() == [39 - 16, 39, 39, 39]


@pytest.mark.parametrize("driver", [None, "a0"])
def test_a_planted_leader_is_found_with_its_delay(driver):
    group = measured(flock(frames=900, lead=4), driver=driver)
    assert group.individuals.filter("leads")["id", "delay"].rows() == [("a0", pytest.approx(0.8))]
    assert str(group.facts[-1]).startswith("“a0” leads: the others take up its heading 0.8 s later")
    assert measured(flock(frames=900), driver=driver).facts[-1].code == "shape.no_leader"


def test_the_correlation_is_the_mean_of_the_pairwise_ones():
    tracks = flock(animals=4, lead=3)
    moves = np.diff((tracks["x"].to_numpy() + 1j * tracks["y"].to_numpy()).reshape(-1, 4), axis=0)
    heading = moves / abs(moves)
    curve = [(heading[:-lag, :1] * heading[lag:, 1:].conj()).real.mean() for lag in range(1, 30)]
    first = measured(tracks).individuals.row(0, named=True)
    expected = (np.argmax(curve) + 1) / RATE, max(curve)
    assert (first["delay"], first["correlation"]) == pytest.approx(expected)


def test_runs_too_short_to_test_alone_show_a_leader_together():
    group = measured(flock(runs=24, frames=50, lead=4))
    assert group.individuals["p"].count() == 0
    assert group.leaders.filter("leads")["id", "runs"].rows() == [("a0", 24)]
    assert "too short" in str(measured(flock(frames=50, lead=4)).facts[-1])


def test_the_runs_of_one_trial_count_once():
    tracks = flock(runs=6, frames=50, lead=4)
    copies = pl.concat(tracks.with_columns(col("run") + f"-{copy}") for copy in range(4))
    runs = copies.select("run", trial=col("run").str.slice(3, 1).cast(int) + 1).unique()
    repeated = measure_group(group_frames(Study(tracks=copies, runs=runs)))
    assert_allclose(repeated.leaders["p"], measured(tracks).leaders["p"])


def test_with_equal_runs_the_test_is_students():
    values = np.random.default_rng(0).normal(0.5, 1, 8)
    found = asymmetry(3 * values, np.full(8, 3.0), np.zeros(8, int), serial=False)
    assert found.p == pytest.approx(ttest_1samp(values, 0).pvalue)


def test_compare_and_profile_take_the_measures():
    kinds = ["together", "apart"] * 8
    tracks = pl.concat(
        flock(kind, frames=40, seed=k).with_columns(run=pl.lit(f"r{k}"))
        for k, kind in enumerate(kinds)
    )
    names = [f"r{k}" for k in range(16)]
    runs = pl.DataFrame({"run": names, "operator": names, "condition": kinds})
    study = Study(tracks=tracks, runs=runs)
    compared = praxigram.compare_conditions(study, "condition").tables()["comparisons"]
    assert set(compared["measure"]) == set(NAMES)
    polarisation = compared.filter(measure="polarisation").row(0, named=True)
    assert abs(polarisation["difference"]) > 0.5
    assert polarisation["p_adjusted"] < 0.001
    profiles = praxigram.find_profiles(study, columns=["polarisation", "speed"], k=[2])
    for result in (profiles, praxigram.assign_profiles(study, profiles.model)):
        placed = result.tables()["assignments"].join(runs, "run")
        assert placed.drop_nulls("profile").select("profile", "condition").n_unique() == 2


def test_the_real_goats_move_at_their_known_speed(data):
    goats = measure_group(group_frames(praxigram.read(data / "shapes/goats_gps")))
    assert goats.by_frame["speed"].median() == pytest.approx(0.13, abs=0.01)
    assert goats.by_frame["area"].median() == pytest.approx(1131, rel=0.02)
    assert goats.individuals.height == 16
