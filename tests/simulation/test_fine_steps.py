"""The engine at top speed, against flights sampled a hundred times in each of its ticks."""

import numpy as np
import pytest

from praxigram.simulation.uav import inputs as do
from praxigram.simulation.uav.engine import Engine
from praxigram.simulation.uav.mission import Mission

STEP = 0.5
TIMES = np.arange(0, 3600, STEP)
NAMES = ("a", "b", "c")


def sampled(corners, speed, seconds):
    """Positions along straight lines from the first corner, then round and round the rest."""
    corners = np.array([corners[0], *list(corners[1:]) * 200])
    reached = np.cumsum([0, *np.linalg.norm(np.diff(corners, axis=0), axis=1)]) / speed * 3600
    return np.column_stack([np.interp(seconds, reached, axis) for axis in corners.T])


def random_flight(random):
    """A mission flown at speed 1000 with one change of path, and where each UAV would be."""

    def places(count):
        return [tuple(place) for place in random.uniform(0, 100, (count, 2)).tolist()]

    def spell(length):
        start = random.uniform(0, 50)
        return {"start": start, "end": start + length}

    plane = {"fuel": 200, "burn": 1, "speed": 900, "sensor_range": random.uniform(0.3, 2)}
    mission = Mission(
        name="m",
        size=(100, 100),
        time_limit=60,
        uavs=[{**plane, "name": n, "position": places(1)[0], "route": places(6)} for n in NAMES],
        targets=[{"position": p, "area": p, "start": random.uniform(0, 30)} for p in places(30)],
        dangers=[
            {"centre": p, "radius": random.uniform(0.3, 2), "warning": 3, **spell(15)}
            for p in places(10)
        ],
        faults=[{"uav": name, **spell(10)} for name in NAMES],
    )
    tracks = {uav.name: sampled([uav.position, *uav.route], 900, TIMES) for uav in mission.uavs}
    engine = Engine(mission)
    for action in (do.SetSimulationSpeed(1000), do.SetMode("manual"), do.SelectUav("a")):
        engine.apply(action)
    engine.advance(20)
    if engine.selected:
        path, turn = places(5), int(1000 / STEP)
        engine.apply(do.ReplacePath(tuple(path)))
        tracks["a"][turn:] = sampled([tracks["a"][turn], *path], 900, TIMES[turn:] - 1000)
    engine.advance(100)
    return engine, tracks


def during(start, end):
    return (start * 60 <= TIMES) & (end * 60 > TIMES)


def within(track, centre, radius):
    return np.linalg.norm(track - centre, axis=1) <= radius


def first(mask):
    return TIMES[mask].min(initial=np.inf)


def check(noticed, inside, near):
    """The engine is never later than the samples, and notices only what a UAV really met."""
    assert noticed <= first(inside) + 1e-6
    assert noticed == np.inf or near[np.abs(TIMES - noticed) <= STEP].any()


@pytest.mark.parametrize("seed", range(3))
def test_no_target_or_danger_is_flown_through_at_top_speed(seed):
    random, losses, finds = np.random.default_rng(seed), 0, 0
    reach = 900 / 3600 * STEP
    for _ in range(12):
        engine, tracks = random_flight(random)
        mission, able = engine.mission, {}
        lost = {e.uav: e.mission_time for e in engine.events if e.kind == "loss"}
        found = {e.label: e.mission_time for e in engine.events if e.kind == "detection"}
        for fault in mission.faults:
            name, end = fault.uav, lost.get(fault.uav, np.inf)
            inside, near = (
                np.any(
                    [
                        within(tracks[name], d.centre, d.radius + margin)
                        & during(d.start + d.warning, d.end)
                        for d in mission.dangers
                    ],
                    axis=0,
                )
                for margin in (0, reach)
            )
            check(end, inside, near)
            able[name] = ~during(fault.start, fault.end) & (end > TIMES)
        for number, target in enumerate(mission.targets, 1):
            inside, near = (
                np.any(
                    [
                        within(tracks[u.name], target.position, u.sensor_range + margin)
                        & able[u.name]
                        for u in mission.uavs
                    ],
                    axis=0,
                )
                & during(target.start, 60)
                for margin in (0, reach)
            )
            check(found.get(f"target {number}", np.inf), inside, near)
        losses, finds = losses + len(lost), finds + len(found)
    assert losses >= 5
    assert finds >= 30
