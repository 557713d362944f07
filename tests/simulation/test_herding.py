import numpy as np
import polars as pl
import pytest

from praxigram.errors import InputError
from praxigram.shapes.tracking import group_frames
from praxigram.simulation import simulate_class, simulate_herding
from praxigram.simulation.herding import FIELD


@pytest.fixture(scope="module")
def herd():
    return simulate_herding(seed=1)


def test_a_closer_dog_makes_a_faster_and_tighter_flock(herd):
    frames = group_frames(herd, driver="dog")
    distance = np.hypot(*(frames.centre - frames.driver).T)
    _, speed, area = np.corrcoef([distance, np.hypot(*frames.velocity.T), frames.area])[0]
    assert speed < -0.7
    assert area > 0.7
    assert distance.max() > 3 * distance.min()


def test_the_fence_holds_and_slows_the_flock(herd):
    sheep = herd.table("tracks").filter(role="sheep").select("x", "y").to_numpy()
    assert ((sheep >= 0) & (sheep <= FIELD)).all()
    frames = group_frames(herd, driver="dog")
    ahead = frames.centre + 6 * np.column_stack([np.cos(frames.facing), np.sin(frames.facing)])
    fenced = ((ahead < 0) | (ahead > FIELD)).any(axis=1)
    pressed = np.hypot(*(frames.centre - frames.driver).T) < 9
    speed = np.hypot(*frames.velocity.T)
    assert speed[pressed & fenced].mean() < 0.9 * speed[pressed & ~fenced].mean()


def test_the_herd_is_marked_simulated_and_follows_its_seed(herd):
    assert herd.simulated
    assert herd.runs["trial"].n_unique() == 8
    assert herd.table("tracks").equals(simulate_herding(seed=1).table("tracks"))
    assert not herd.table("tracks").equals(simulate_herding(seed=2).table("tracks"))


def test_a_class_has_tracks_of_its_fleets():
    study = simulate_class(operators=2, trials=2)
    fleets = study.table("tracks").group_by("run", maintain_order=True).agg(pl.col("id").n_unique())
    assert fleets["id"].to_list() == study.runs["vehicles"].to_list()
    frames = group_frames(study)
    assert (frames.members, frames.runs.height) == ("uav", 4)
    assert 20 < np.hypot(*frames.velocity.T).max() * 3600 < 200


def test_a_negative_seed_is_refused():
    with pytest.raises(InputError, match="seed is -1"):
        simulate_herding(seed=-1)
