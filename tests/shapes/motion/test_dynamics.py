import numpy as np
import pydantic
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from praxigram.errors import InputError
from praxigram.shapes.motion import Dynamics, learn_motion
from tests.shapes.motion.groups import chased

FRAMES = chased()


@pytest.fixture(scope="module")
def model():
    return learn_motion(FRAMES, jobs=1).model


def changed(model, walls=(), **constants):
    saved = model.model_dump()
    return Dynamics(**saved | {"course": saved["course"] | constants, "walls": walls})


def test_one_step_worked_by_hand(model):
    rule = {"drag": 0.5, "response": 0.5, "push": 16, "startle": 0, "steer": 0, "rush": 0}
    rule |= {"reach": 8, "core": 3}
    simple = changed(model, [(1, 0, 5)], **rule, step=2, top_speed=99, brake=0.5, margin=10)
    state = simple.step(simple.start(centre=(0, 0), velocity=(0, 2), driver=(-4, 0)), (-4, 0))
    # Felt: (1 - 16/64)^2 = 9/16. Push: 9 * 4/5. The surge goes half way there from (0, 1).
    assert_allclose(state.surge, [3.6, 0.5])
    # Half way into the margin, the wall takes a quarter of the outward velocity.
    assert_allclose(state.velocity, [2.7, 1.5])
    assert_allclose(state.centre, [5.4, 3])


def test_a_step_of_a_travelling_and_of_a_following_group_worked_by_hand(model):
    rule = dict.fromkeys(("push", "startle", "steer", "rush"), 0) | {"drag": 0.5, "response": 1}
    rule |= {"reach": 8, "core": 3, "step": 1, "top_speed": 99, "driver_speed": 99}
    walker = changed(model, **rule, persistence=1, settle=0.5, pace=6, caution=8 / 9)
    state = walker.step(walker.start(centre=(0, 0), velocity=(0, 2)), (-4, 0))
    # One over the speed goes half way from 1/2 to 1/6. Felt is 9/16, so half of that is given up.
    assert_allclose([state.cruise, state.velocity], [[0, 3], [0, (2 + 1.5) / 2]], atol=1e-12)
    follower = changed(model, **rule, match=0.5, pull=2, gap=2.5)
    state = follower.step(follower.start(centre=(0, 0), driver=(4, -6)), (4, 0))
    # It wants half of the leader's (0, 6), and 2 × (5 − 2.5) × 4/5 towards it.
    assert_allclose(state.velocity, [4 / 2, 3 / 2])


def test_a_group_that_was_speeding_up_starts_with_more_surge(model):
    state = changed(model, drag=0.1, momentum=0.5).start(velocity=(3, 0), trend=(1, 0))
    assert_allclose(state.surge, [0.3 + 1, 0])


def test_a_near_driver_makes_the_group_faster_and_tighter_as_planted(model):
    def followed(gap):
        state = model.start()
        for _ in range(50):
            state = model.step(state, state.centre - (gap, 0))
        return state

    near, far = followed(3.5), followed(7)
    assert near.velocity[0] == pytest.approx(1.5 * (1 - 3.5 / 12) / 0.6, rel=0.15)
    assert far.velocity[0] == pytest.approx(1.5 * (1 - 7 / 12) / 0.6, rel=0.15)
    assert near.area < 0.85 * far.area


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.floats(-20, 20), st.floats(-20, 20)), min_size=1, max_size=20))
def test_a_leaping_driver_leaves_the_group_in_range_and_has_no_favourite_side(model, offsets):
    plain = changed(model)
    path = np.repeat(offsets, 3, axis=0)
    rolled, mirrored = (
        plain.roll(path * flip, start=plain.start(centre=(0, 0))) for flip in ([1, 1], [1, -1])
    )
    assert rolled["speed"].max() <= np.hypot(*FRAMES.velocity.T).max()
    assert rolled["area"].is_between(FRAMES.area.min(), FRAMES.area.max()).all()
    assert_allclose(mirrored["x", "y"].to_numpy() * [1, -1], rolled["x", "y"], atol=1e-9)


def test_a_group_left_alone_coasts_to_rest_and_never_turns_back(model):
    start = model.start(velocity=(1, 0), driver=(0, 1e6))
    rolled = changed(model).roll(np.tile(start.driver, (300, 1)), start=start)
    assert rolled["vx"].min() >= 0
    assert (rolled["vy"] == 0).all()
    assert rolled["speed"][-1] < 1e-3


def test_timed_waypoints_are_the_same_as_a_position_for_each_step(model):
    ends = np.array(model.home) + np.array([[-6, 0], [-1, 0]])
    start = model.start(driver=ends[0])
    by_step = model.roll(np.linspace(*ends, 11)[1:], start=start)
    for by_time in (model.roll(ends, times=[0, 2]), model.roll(ends[1:], times=[2], start=start)):
        assert_allclose(by_time.drop("outline"), by_step.drop("outline"), atol=1e-9)
    assert by_step["time"][-1] == pytest.approx(2)
    assert by_step["outline"].to_numpy().shape == (10, 8, 2)


@pytest.mark.parametrize(
    ("path", "times", "message"),
    [
        ([], None, "shape"),
        ([1, 2], None, "shape"),
        ([[1, np.nan]], None, "finite"),
        ("north", None, "numbers"),
        ([[0, 0], [1, 1]], [2, 1], "rising"),
        ([[0, 0]], [1e12], "shorter"),
    ],
)
def test_a_bad_path_is_explained(model, path, times, message):
    with pytest.raises(InputError, match=message):
        model.roll(path, times=times)


def test_a_saved_model_is_the_same_and_a_damaged_one_is_refused(model):
    assert Dynamics.model_validate_json(model.model_dump_json()) == model
    saved = model.model_dump()
    for damage in (
        {"course": saved["course"] | {"push": -1}},
        {"course": saved["course"] | {"reach": 0}},
        {"form": saved["form"] | {"mean": saved["form"]["mean"][1:]}},
        {"walls": [(3, 0, 1)]},
    ):
        with pytest.raises(pydantic.ValidationError):
            Dynamics(**saved | damage)
