from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import praxigram
from praxigram.errors import InputError
from praxigram.shapes.motion import learn_motion
from praxigram.shapes.motion.episodes import Clock, cut_episodes
from praxigram.shapes.motion.fitting import fit_centre_rule
from praxigram.shapes.motion.validation import _gain, extrapolate_driver, make_folds
from praxigram.shapes.tracking import group_frames
from tests.shapes.motion.groups import chased, following, frames_of, travelling

FRAMES = chased()


@pytest.fixture(scope="module")
def motion():
    return learn_motion(FRAMES, jobs=1)


def cut(frames):
    return cut_episodes(frames, frames.driver, Clock(frames))


def column(motion, model, name):
    return motion.forecast.filter(model=model)[name].to_numpy()


def test_the_planted_rule_is_forecast_better_than_by_any_rival(motion):
    assert column(motion, "praxigram", "horizon").tolist() == [1, 2, 5]
    rivals = motion.forecast.filter(pl.col("model") != "praxigram")
    assert rivals["model"].n_unique() == 4
    assert (rivals["gain"] > 0).all()
    assert (column(motion, "constant_velocity", "gain_low") > 0.2).all()
    assert rivals.select(pl.col("gain").is_between("gain_low", "gain_high").all()).item()
    assert [fact.code for fact in motion.facts] == ["shape.forecast"]
    assert "% better than assuming constant velocity" in str(motion.facts[0])


def test_constant_velocity_is_as_worked_out_from_the_frames(motion):
    rows = cut(FRAMES).frame
    assert_array_equal(FRAMES.run[rows], FRAMES.run[rows + 25])
    for seconds, error in zip((1, 2, 5), column(motion, "constant_velocity", "error"), strict=True):
        moved = FRAMES.centre[rows + 5 * seconds] - FRAMES.centre[rows]
        assert error == pytest.approx(np.hypot(*(moved - seconds * FRAMES.velocity[rows]).T).mean())


def test_the_interval_of_a_gain_is_as_worked_out_by_hand():
    # Without each cluster the ratios are 1/4 and 1/2, so the jackknife error is log(2) / 2.
    gain, low, high = _gain(np.array([1.0, 1]), np.array([2.0, 4]), folds=2)
    margin = 12.7062 * np.sqrt(3) * np.log(2) / 2
    assert (gain, low, high) == pytest.approx(1 - np.exp([0, margin, -margin]) / 3, rel=1e-4)
    assert _gain(np.array([1.0, 1]), np.array([0.0, 4]), folds=2) == (0.5, None, None)


def test_a_sample_of_starts_has_every_moment_of_equal_runs():
    few, many = (cut(chased(runs=runs, frames=60)) for runs in (4, 1000))
    assert len(many) == 4000
    assert set(many.frame % 60) == set(few.frame % 60)


def test_a_forecast_sees_nothing_after_its_start():
    train, later = cut(chased(seed=1)), (np.arange(len(FRAMES.time)) > 100)[:, None]
    names = ("centre", "velocity", "driver")
    altered = replace(FRAMES, **{name: getattr(FRAMES, name) + 9 * later for name in names})
    fit = fit_centre_rule(train, "resting", ["driver_velocity"])
    tests = [episodes[episodes.frame <= 100] for episodes in (cut(FRAMES), cut(altered))]
    assert not np.allclose(tests[0].path, tests[1].path)
    assert_array_equal(*(fit.centres(test, extrapolate_driver(train, test)) for test in tests))


def test_neither_the_unit_of_length_nor_the_workers_matter(motion):
    assert learn_motion(FRAMES, jobs=2).forecast.equals(motion.forecast)
    scaled = {n: getattr(FRAMES, n) * 1024 for n in ("centre", "velocity", "driver", "outline")}
    other = learn_motion(replace(FRAMES, **scaled, area=FRAMES.area * 1024**2), jobs=1)
    assert_allclose(other.forecast["error"] / 1024, motion.forecast["error"], rtol=1e-4)


@pytest.mark.parametrize(
    ("planted", "term"), [({"rush": 2, "push": 0.3}, "driver_velocity"), ({"fence": 9}, "boundary")]
)
def test_a_term_is_used_only_where_it_was_planted(motion, planted, term):
    assert term not in motion.terms
    planted = learn_motion(chased(**planted), jobs=1)
    assert term in planted.terms
    assert f"{planted.term_gains[term]:.1%}" in str(planted.terms_remark)


def test_a_group_that_ignores_the_driver_is_said_to():
    assert "ignores it" in str(learn_motion(chased(push=0), jobs=1).facts[-1])


@pytest.mark.parametrize(
    ("frames", "behaviours"),
    [
        (FRAMES, {"resting"}),
        (travelling(), {"steady", "slowing", "coasting"}),
        (travelling(shy=1.5, runs=12, frames=55, jitter=0.01), {"travelling"}),
        (following(runs=4), {"following"}),
        (following(runs=3, delay=3, jitter=0.02), {"following"}),
    ],
    ids=["resting", "walking", "giving way", "making for a leader", "treading its path"],
)
def test_the_planted_form_is_chosen_and_no_rival_is_clearly_better(frames, behaviours):
    learned = learn_motion(frames, jobs=1)
    assert learned.model.behaviour in behaviours
    assert learned.forecast["gain"].min() > -0.02


def test_short_clips_of_walkers_who_give_way_are_seldom_forecast_worse_than_by_a_rival():
    studies = (
        travelling(shy=1, runs=4, frames=55, jitter=0.005, seed=seed) for seed in range(8, 16)
    )
    worst = np.array([learn_motion(one, jobs=1).forecast["gain"].min() for one in studies])
    assert (worst > -0.02).sum() >= 6
    assert np.median(worst) > 0


def test_a_perfectly_steady_group_is_forecast_exactly():
    velocity = np.repeat([1, 2j, -3], 100)
    centre = velocity * np.tile(0.2 * np.arange(100), 3)
    learned = learn_motion(frames_of(3, centre, velocity, 0 * centre + 5 + 5j, abs(velocity)))
    assert not column(learned, "praxigram", "error").any()
    start = learned.model.start(centre=(0, 0), velocity=(0, 30))
    assert_allclose(learned.model.roll([(1, 1)], times=[5], start=start)["x", "y"][-1], [[0, 150]])


@pytest.mark.parametrize(
    ("options", "by", "count"),
    [
        ({"trials": [1, 1, 2, 2]}, "trial", 2),
        ({"trials": [1, 1, 1, 1]}, "run", 4),
        ({"runs": 30, "frames": 40}, "run", 8),
        ({"runs": 1}, "block of time", 5),
    ],
)
def test_no_fold_learns_from_frames_that_it_forecasts(options, by, count):
    frames = chased(**options)
    episodes = cut(frames)
    folds = make_folds(frames, Clock(frames), episodes)
    assert (folds.by, len(folds.tests)) == (by, count)
    assert (np.sum(folds.tests, axis=0) == 1).all()
    for train, test in zip(folds.trains, folds.tests, strict=True):
        futures = [episodes.frame[rows, None] + np.arange(1, 26) for rows in (train, test)]
        assert not np.intersect1d(*futures).size


@pytest.mark.parametrize(
    ("stretched", "unit", "frames", "first"),
    [(5, "frame", 250, 10), (1, "s", 20, 0.5), (150, "s", 250, 50)],
    ids=["frames", "short runs", "sparse tracks"],
)
def test_the_horizons_suit_the_tracks(stretched, unit, frames, first):
    tracks = chased(runs=8, frames=frames)
    tracks = replace(tracks, time=tracks.time * stretched, time_unit=unit)
    assert 5 * cut(tracks).step == pytest.approx(first)


@pytest.mark.parametrize(
    ("frames", "message"),
    [
        (replace(FRAMES, driver=None), "needs a driver"),
        (chased(runs=1, frames=12), "too short"),
        (replace(FRAMES, centre=0 * FRAMES.centre, velocity=0 * FRAMES.velocity), "does not move"),
    ],
)
def test_tracks_that_cannot_teach_are_explained(frames, message):
    with pytest.raises(InputError, match=message):
        learn_motion(frames)


def test_real_sheep_are_forecast_and_stay_sane_beside_a_parked_dog(data):
    frames = group_frames(praxigram.read(data / "shapes/sheep_dog"), driver="dog")
    sheep = learn_motion(frames, jobs=1)
    assert sheep.held_out == "trial"
    assert_allclose(column(sheep, "constant_velocity", "error"), [0.251, 0.766, 3.194], rtol=0.02)
    assert (column(sheep, "constant_velocity", "gain") > [0.08, 0.13, 0.16]).all()
    assert sheep.model.behaviour == "resting"
    assert len(sheep.omissions[0].items) == 2
    home = np.array(sheep.model.home)
    for gap in (0, 1, 5, 30, 1000):
        rolled = sheep.model.roll([home - (gap, 0)], times=[60])
        assert rolled["speed"].max() <= np.hypot(*frames.velocity.T).max()
        assert rolled["area"].is_between(frames.area.min(), frames.area.max()).all()
        assert rolled["x"].min() >= home[0]
        assert rolled["speed"][-1] < 0.01
