import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import ConvexHull

from praxigram.errors import InputError
from praxigram.readers import read
from praxigram.shapes.tracking import group_frames
from praxigram.study import Study

SQUARE = [(1, 1), (-1, 1), (-1, -1), (1, -1)]
TIME, ID = pl.col("time"), pl.col("id")
DOG = ID == "rex"


def flock(offsets=SQUARE, frames=60):
    """Rigid, at 2 m/s along x, with a dog 5 m behind."""
    cast = [(f"s{i}", "Sheep", *offset) for i, offset in enumerate(offsets)]
    rows = [
        (name, role, step / 10, x + step / 5, float(y))
        for step in range(frames)
        for name, role, x, y in [*cast, ("rex", "Dog", -5, 0)]
    ]
    return pl.DataFrame(rows, ["id", "role", "time", "x", "y"], orient="row")


def frames_of(tracks, **options):
    return group_frames(Study(tracks=tracks), **{"driver": "dog", **options})


def assert_steady(frames):
    assert np.allclose(frames.velocity, [2, 0])
    assert np.allclose(frames.centre, np.outer(frames.time, [2, 0]))


def test_a_square_gives_the_hand_worked_outline():
    frames = frames_of(flock(), points=8)
    ring = [(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)]
    assert np.allclose(frames.outline, ring)
    assert np.allclose(frames.area, 4)
    assert_steady(frames)
    assert (frames.time[0], frames.members, frames.driver_role) == (0.2, "Sheep", "Dog")


def test_the_sheep_give_the_reference_figures(data):
    frames = group_frames(read(data / "shapes/sheep_dog"), driver="dog")
    velocity = frames.velocity @ [1, 1j] * np.exp(-1j * frames.facing)
    extras = [abs(velocity), np.angle(velocity), np.hypot(*(frames.centre - frames.driver).T)]
    assert (len(frames.time), frames.stretch[-1] + 1) == (8498, 29)
    assert frames.outline.var(axis=0, ddof=1).sum() == pytest.approx(17.039, abs=5e-4)
    assert np.std(extras, axis=1) == pytest.approx([0.705, 0.574, 1.783], abs=5e-4)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(-4, 4), st.integers(-4, 4)), min_size=2, max_size=30))
def test_outlines_lie_on_qhulls_hull_however_the_field_is_turned(offsets):
    tracks = flock(offsets, frames=3)
    frames = frames_of(tracks, driver=None, members="sheep")
    x, y = pl.col("x"), pl.col("y")
    rotated = tracks.with_columns(x=0.6 * x - 0.8 * y + 70, y=0.8 * x + 0.6 * y)
    other = frames_of(rotated, driver=None, members="sheep")
    centred = offsets - np.mean(offsets, axis=0)
    if np.linalg.matrix_rank(centred) < 2:
        assert frames.area[0] == 0
        assert np.isfinite(other.outline).all()
        return
    hull = ConvexHull(centred)
    beyond = frames.outline[0] @ hull.equations[:, :2].T + hull.equations[:, 2]
    assert frames.area[0] == pytest.approx(hull.volume)
    assert np.allclose(beyond.max(axis=1), 0)
    assert np.allclose(other.outline, frames.outline)


def test_members_in_a_line_give_the_limit_of_a_thin_outline():
    flat = frames_of(flock([(-1, -2), (1, 2)]))
    thin = frames_of(flock([(-1, -2), (1, 2), (1e-6, 0), (-1e-6, 0)]))
    assert not flat.area.any()
    assert np.allclose(flat.outline, thin.outline, atol=1e-5)


def test_short_gaps_are_bridged():
    frames = frames_of(flock().filter(~(ID.is_in(["s0", "rex"]) & TIME.is_between(1, 1.3))))
    assert_steady(frames)
    assert np.allclose(frames.area, 4)
    assert not frames.omissions


def test_a_member_that_drops_out_jolts_nothing():
    frames = frames_of(flock().filter(~((ID == "s0") & TIME.is_between(1, 3))))
    assert np.allclose(frames.velocity, [2, 0])
    # The plain mean would jump by a third of a metre on each axis.
    assert abs(np.diff(frames.centre, axis=0) - [0.2, 0]).max() < 0.01
    assert set(frames.area.round(6)) == {2, 4}


def test_a_late_member_does_not_bias_the_centre():
    frames = frames_of(flock().filter((ID != "s0") | (TIME > 0.35)))
    assert abs(frames.centre - np.outer(frames.time, [2, 0])).max() < 0.01


def test_nothing_is_differenced_across_gaps_or_runs():
    jumped = flock().with_columns(x=pl.col("x") + 100 * (TIME > 2))
    tracks = jumped.filter(~TIME.is_between(1.5, 2.5))
    frames = frames_of(pl.concat(tracks.with_columns(run=pl.lit(run)) for run in "ab"))
    assert np.allclose(frames.velocity, [2, 0])
    assert np.unique(frames.stretch).tolist() == [0, 1, 2, 3]
    assert frames.runs["run"].to_list() == ["a", "b"]


@pytest.mark.parametrize(
    ("absent", "reason"), [(DOG, "driver"), (ID.is_in(["s0", "s1", "s2"]), "too few")]
)
def test_frames_without_the_driver_or_enough_members_are_reported(absent, reason):
    frames = frames_of(flock().filter(~(absent & TIME.is_between(1, 1.95))))
    [omission] = frames.omissions
    assert reason in omission.reason
    assert (len(omission.items), omission.items[0]) == (10, "run 1 at 1 s")
    assert len(frames.time) == 60 - 10 - 2 * 2


@pytest.mark.parametrize("kind", ["in turn", "jittered", "irregular", "slow driver"])
def test_uneven_sampling_gives_the_same_motion(kind):
    tracks, random = flock(), np.random.default_rng(0)
    delays = {
        "in turn": np.tile(np.arange(5) * 0.02, 60),
        "jittered": random.uniform(-0.01, 0.01, 300),
        "irregular": np.repeat(random.uniform(0, 0.09, 60), 5),
        "slow driver": np.zeros(300),
    }
    delay = pl.Series(delays[kind])
    tracks = tracks.with_columns(TIME + delay, pl.col("x") + 2 * delay)
    if kind == "slow driver":
        tracks = tracks.filter(~DOG | (TIME % 1 == 0))
    frames = frames_of(tracks)
    assert 48 < len(frames.time) < 60
    assert_steady(frames)
    assert np.allclose(frames.area, 4)
    assert np.allclose(frames.centre - frames.driver, [5, 0])


def test_repeated_and_shuffled_rows_change_nothing():
    tracks = flock()
    frames = frames_of(pl.concat([tracks, tracks.head(7)]).sample(fraction=1, shuffle=True, seed=0))
    assert np.array_equal(frames.outline, frames_of(tracks).outline)
    assert len(frames.omissions[0].items) == 7


def test_two_recordings_under_one_run_are_refused():
    with pytest.raises(InputError, match="two places at once"):
        frames_of(pl.concat([flock(), flock().with_columns(pl.col("y") + 9)]))


def test_frames_become_seconds_only_with_a_rate():
    tracks = flock().with_columns(frame=(TIME * 10).round()).drop("time")
    assert_steady(frames_of(tracks, fps=10))
    counted = frames_of(tracks)
    assert counted.time_unit == "frame"
    assert np.allclose(counted.velocity, [0.2, 0])


def test_a_driver_named_by_id_is_no_member():
    assert_steady(frames_of(flock().drop("role"), driver="REX"))


def test_of_two_drivers_the_nearer_counts():
    far = flock().filter(DOG).with_columns(id=pl.lit("fly"), y=pl.lit(30.0))
    frames = frames_of(pl.concat([flock(), far]))
    assert np.allclose(frames.centre - frames.driver, [5, 0])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"driver": "wolf"}, "no role or id 'wolf'.*'Dog' and 'Sheep'"),
        ({"members": "goat"}, "no role 'goat'.*'Dog' and 'Sheep'"),
        ({"members": "dog"}, "no members are left"),
        ({"driver": "sheep"}, "too few of the group"),
        ({"fps": 0}, "fps"),
    ],
)
def test_bad_options_get_a_message(options, message):
    with pytest.raises(InputError, match=message):
        frames_of(flock(), **options)


cells = st.none() | st.integers(-3, 3).map(float)
rows = st.tuples(
    st.sampled_from("abcd"), st.sampled_from([0, 0.1, 0.11, 0.2, 0.4, 9]), cells, cells
)


@settings(max_examples=80, deadline=None, derandomize=True)
@given(st.lists(rows, min_size=8, max_size=30, unique_by=lambda row: row[:2]), st.booleans())
def test_any_tracks_give_finite_frames_or_a_message(rows, driven):
    schema = {"id": pl.String, "time": pl.Float64, "x": pl.Float64, "y": pl.Float64}
    tracks = pl.DataFrame(rows, schema, orient="row")
    try:
        frames = frames_of(tracks, driver="d" if driven else None)
    except InputError:
        return
    assert all(np.isfinite(a).all() for a in (frames.outline, frames.velocity, frames.facing))
    assert (np.diff(frames.time) > 0).all()


def test_the_fish_keep_their_frames_despite_gaps(data):
    frames = group_frames(read(data / "shapes/fish100"), fps=32)
    assert (len(frames.time), frames.stretch.max(), frames.driver) == (294, 0, None)
