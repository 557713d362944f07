"""Hands and whole runs: known paths, what must not move them, and the real peg transfers."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation
from scipy.stats import spearmanr

import praxigram
from praxigram import Study
from praxigram.analyze import Analysis, with_operators
from praxigram.report.sections.skill import sections
from praxigram.skill import assess_skill, summarize_signals
from praxigram.skill.features.motion import motion_of, spectral_arc_length
from praxigram.skill.features.tracks import Track


def shaking(hertz, rate=100, seconds=20, size=2):
    """A drift of 20 a second, with a tremor across it."""
    time = np.arange(seconds * rate + 1) / rate
    return time, np.array([1 + 20 * time, size * np.sin(2 * np.pi * hertz * time)])


def whole(time, points):
    return motion_of(Track(time, np.ascontiguousarray(points))).whole()


def hands(run="r", time=None, **points):
    columns = {
        f"{hand}_{a}": p for hand in points for a, p in zip("xyz", points[hand], strict=False)
    }
    return pl.DataFrame({"run": run, "time": time, **columns}, nan_to_null=True)


def true_speed(hertz):
    return np.hypot(20, 4 * np.pi * hertz * np.cos(np.linspace(0, np.pi, 999))).mean()


@pytest.mark.parametrize("hertz", [5, 7, 10])
@pytest.mark.parametrize("rate", [30, 100, 1000])
def test_a_tremor_shows_at_any_frequency_and_rate(hertz, rate):
    found, steady = whole(*shaking(hertz, rate)), whole(*shaking(0, rate))
    assert (steady["path"], steady["tremor"]) == pytest.approx((400, 0), abs=1e-6)
    assert found["path"] == pytest.approx(20 * true_speed(hertz), rel=0.02)
    assert found["tremor"] == pytest.approx(2 / 2**0.5, rel=0.02)
    assert found["sparc"] < steady["sparc"] - 0.5
    assert found["smoothness"] < 0.5 < steady["smoothness"]


@pytest.mark.parametrize("rate", [60, 240])
def test_a_tracker_s_noise_is_neither_path_nor_tremor(rate):
    for hertz in (0, 7):
        time, points = shaking(hertz, rate)
        clean = whole(time, points)
        noisy = whole(time, points + np.random.default_rng(0).normal(0, 0.3, points.shape))
        assert noisy["path"] == pytest.approx(clean["path"], rel=0.02)
        assert noisy["tremor"] == pytest.approx(clean["tremor"], abs=0.03)


def test_bursts_of_loss_change_no_measure():
    time, points = shaking(7, seconds=120)
    kept = (np.random.default_rng(0).random(301) < 0.5)[(time // 0.4).astype(int)]
    kept[:40] = kept[-40:] = True
    assert whole(time[kept], points[:, kept]) == pytest.approx(whole(time, points), rel=0.07)


def test_a_pause_in_which_the_hand_stays_put_adds_no_path():
    time, points = shaking(0)
    assert whole(time + 3600 * (time > 10), points)["path"] == pytest.approx(400, rel=0.01)


def test_tremor_is_withheld_where_the_rate_cannot_show_it():
    time, points = shaking(5, rate=15)
    result = summarize_signals(Study(signals=hands(time=time, hand=points)))
    assert result.motion["tremor"].to_list() == [None]
    assert "Tremor needs 24 samples a second" in " ".join(result.findings)


def test_sparc_is_that_of_the_reference_example():
    # The value in the docstring of the reference implementation.
    speed = np.exp(-5 * np.arange(-1, 1, 0.01) ** 2)
    assert spectral_arc_length(speed[None], 100, highest=10) == pytest.approx(-1.41403, abs=1e-5)


@pytest.mark.parametrize(("shift", "coordination"), [(0, 1), (2, -0.68)])
def test_idle_time_and_coordination(shift, coordination):
    # Each hand moves for 2 s of every 4, at the positive half of a sine: r = -1 / (π²/4 - 1).
    time = np.arange(2000) / 50
    left, right = (np.sin(np.pi * (time + s) / 2).clip(0).cumsum() for s in (0, shift))
    table = hands(time=time, left=[left, 1 + 0 * time], right=[1 + 0 * time, 3 * right])
    motion = summarize_signals(Study(signals=table)).motion
    assert motion["coordination"].to_list() == pytest.approx([coordination] * 2, abs=0.01)
    # Below a tenth of its peak for a further 2 asin(0.1) / 2π of the time.
    assert motion["idle_time"].to_list() == pytest.approx([40 * 0.532] * 2, rel=0.02)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.integers(4, 300), st.floats(1e-3, 1e3))
def test_measures_do_not_depend_on_the_axes_or_the_unit(seed, samples, unit):
    rng = np.random.default_rng(seed)
    time, points = np.arange(samples) / 30, rng.normal(size=(3, samples)).cumsum(1).cumsum(1)
    turned = whole(time + 1000, unit * Rotation.random(rng=rng).as_matrix() @ points + 5)
    for name, value in whole(time, points).items():
        factor = unit if name in ("path", "speed", "tremor") else 1
        assert turned[name] == pytest.approx(value * factor, rel=0.01, abs=1e-9, nan_ok=True)


def test_both_hands_are_measured_in_depth_with_or_without_steps():
    time = np.arange(100) / 25
    table = hands(
        time=time, left=np.outer([12, 0, 16], 1 + time), right=np.outer([0, 6, 8], 1 + time)
    )
    steps = pl.DataFrame({"run": "r", "step": ["a", "b"], "start": [0, 2], "end": [1, 3]})
    for study in (Study(signals=table), Study(signals=table, steps=steps)):
        result = assess_skill(study)
        paths = dict(result.tables()["motion"].select("hand", "path").rows())
        assert paths == pytest.approx({"left": 79.2, "right": 39.6})
        assert result.measures["left_path"].better == "lower"
        assert "skill-motion" in [s.id for s in sections(result, Analysis(study, (result,)))]


@pytest.fixture(scope="module")
def trained():
    """Eight people's four runs. The grade follows a tremor, which eases; duration is noise."""
    rng = np.random.default_rng(0)
    person, trial = np.indices((8, 4)).reshape(2, -1)
    size = np.exp(rng.normal(0, 0.3, 8)[person] - 0.3 * trial + 0.8 * (person % 2))
    runs = pl.DataFrame({"operator": person, "trial": trial + 1, "grade": -size})
    runs = runs.with_columns(run=np.arange(32), group=np.where(person % 2, "novice", "expert"))
    tracks = [shaking(6, 30, rng.integers(8, 11), one) for one in size]
    return Study(
        runs=runs, signals=pl.concat(hands(n, t, right=p) for n, (t, p) in enumerate(tracks))
    )


def test_whole_runs_are_scored_from_their_grades(trained):
    runs = assess_skill(trained).scores.runs
    assert spearmanr(runs["left_out"], runs["grade"])[0] > 0.85


def test_who_trails_in_skill_is_told_what_to_practise():
    rng = np.random.default_rng(0)
    person, trial = np.indices((8, 5)).reshape(2, -1)
    seconds = rng.normal(60, 2, 40) + 30 * (person == 0)
    runs = pl.DataFrame(
        {"run": np.arange(40), "operator": person, "trial": trial, "duration": seconds}
    )
    time, points = shaking(0, 30, 1)
    study = Study(runs=runs, signals=pl.concat(hands(n, time, right=points) for n in range(40)))
    advised = with_operators(Analysis(study, (assess_skill(study),)))["operators"]
    assert advised.practice.select("operator", "what").rows() == [("0", "Pace")]


def test_comparisons_learning_and_profiles_take_the_hands(trained):
    compared = praxigram.compare_conditions(trained, "group", columns=["right_tremor"])
    assert compared.tables()["comparisons"]["p"][0] < 0.05
    learned = praxigram.fit_learning(trained).operators.filter(measure="right_tremor")
    assert (learned["last"] < learned["first"]).all()
    profiles = praxigram.find_profiles(trained, basis="skill")
    assert "right_path" in str(profiles.model)


def test_the_peg_transfers_are_scored_and_their_paths_are_the_known_ones(data):
    study = praxigram.read(data / "motion" / "desk_peg_transfer")
    result = assess_skill(study)
    assert spearmanr(result.scores.runs["skill"], study.runs["duration"])[0] == pytest.approx(-1)
    for hand in ("left", "right"):
        ours = result.measured.motion.filter(hand=hand)["path"].to_numpy()
        assert ours == pytest.approx(study.run_numbers(f"{hand}_path_3d_mm").to_numpy(), rel=0.1)
