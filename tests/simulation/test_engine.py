import dataclasses
import json
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from praxigram.errors import InputError
from praxigram.simulation.uav import inputs as do
from praxigram.simulation.uav.engine import Engine, replay
from praxigram.simulation.uav.mission import Mission, shipped_missions

quick = settings(max_examples=60, deadline=None, derandomize=True, database=None)
FAR_TARGET = {"position": (990, 190), "area": (990, 190)}


def eastward(uav=(), **parts):
    """One UAV flying east along y = 100 at 1 km and 1 litre a minute."""
    plane = {"name": "a", "position": (0, 100), "route": [(900, 100)], "speed": 60, "burn": 60}
    plane |= {"fuel": 200, "low_fuel": 50, "sensor_range": 5, **dict(uav)}
    whole = {"name": "m", "size": (1000, 200), "time_limit": 600, "targets": [FAR_TARGET]}
    return Mission.model_validate({**whole, "uavs": [plane], **parts})


def flown(mission, *, speed=1000, ticks=10**9):
    engine = Engine(mission)
    engine.apply(do.SetSimulationSpeed(speed))
    engine.advance(ticks)
    return engine


def minutes(engine):
    """What happened, with its minute of mission time."""
    told = [event for event in engine.events if event.kind not in ("interaction", "waypoint")]
    return [(event.label, round(event.mission_time / 60, 6)) for event in told]


def target_at(x, y, **more):
    return {"position": (x, y), "area": (x, y), **more}


def test_low_fuel_then_loss_at_the_hand_worked_times():
    engine = flown(eastward(), speed=700)
    assert minutes(engine) == [("low fuel", 150), ("out of fuel", 200), ("fleet lost", 200)]
    # A tick is 35 s: 9,000 s falls in tick 258 and 12,000 s in tick 343.
    assert [event.time for event in engine.events] == [0, 12.9, 17.15, 17.15]
    assert engine.view().uavs == ()


def test_faster_flight_burns_more():
    engine = Engine(eastward())
    for action in (do.SelectUav("a"), do.SetUavSpeed(90), do.SetSimulationSpeed(600)):
        engine.apply(action)
    engine.advance(120)
    (uav,) = engine.view().uavs
    assert uav.position == pytest.approx((90, 100))
    assert uav.fuel == pytest.approx(200 - 60 * (1 + 1.5**2) / 2)


def test_a_station_fills_the_tank_until_it_runs_dry():
    shuttle = {"route": [(80, 100), (0, 100)]}
    engine = flown(eastward(shuttle, stations=[{"position": (82, 100), "fuel": 110}]))
    assert minutes(engine)[:4] == [
        ("refuelled", 80),
        ("low fuel", 230),
        ("refuelled", 240),
        ("low fuel", 260),
    ]
    assert [e.fuel for e in engine.events if e.kind == "refuel"] == pytest.approx([80, 30])
    assert minutes(engine)[4] == ("out of fuel", 310)
    assert engine.view().stations[0].fuel == 0


@pytest.mark.parametrize(
    ("start", "end", "loss"),
    [
        pytest.param(0, 600, ("destroyed", 90), id="flown into"),
        pytest.param(70, 600, ("destroyed", 100), id="turns deadly overhead"),
        pytest.param(85, 600, ("out of fuel", 200), id="crossed during the warning"),
        pytest.param(0, 89, ("out of fuel", 200), id="expired"),
    ],
)
def test_a_danger_destroys_only_while_deadly(start, end, loss):
    danger = {"centre": (100, 100), "radius": 10, "start": start, "end": end}
    assert minutes(flown(eastward(dangers=[danger])))[-2] == loss


@pytest.mark.parametrize(
    ("faults", "start", "found"),
    [
        pytest.param([], 0, 96, id="on coming into range"),
        pytest.param([], 99, 99, id="once reported"),
        pytest.param([(97, 102), (90, 98)], 0, 102, id="after overlapping faults"),
        pytest.param([(90, 105)], 0, None, id="never, if blind throughout"),
    ],
)
def test_a_target_is_found(faults, start, found):
    faults = [{"uav": "a", "start": begin, "end": end} for begin, end in faults]
    engine = flown(eastward(targets=[target_at(100, 103, start=start)], faults=faults))
    assert dict(minutes(engine)).get("target 1") == found
    assert engine.outcome == ("complete" if found else "fleet lost")


@pytest.mark.parametrize("route", [[], [(0, 100)], [(0, 100), (1e-9, 100)]])
def test_a_uav_with_nowhere_to_go_holds_until_the_time_limit(route):
    engine = flown(eastward({"route": route}, time_limit=30))
    assert minutes(engine) == [("time limit", 30)]
    assert engine.view().uavs[0].fuel == pytest.approx(170)


def test_the_view_hides_what_is_unfound_or_still_to_come():
    danger = {"centre": (500, 20), "radius": 5, "start": 60, "end": 120}
    engine = flown(eastward(dangers=[danger], targets=[target_at(9, 9, start=60)]), ticks=0)
    assert engine.view().areas == engine.view().dangers == ()
    engine.advance(10**6, until_alert=True)
    assert engine.tick == 72
    assert engine.view().areas[0].target is None
    assert not engine.view().dangers[0].deadly


def test_each_mode_edits_the_route_in_its_own_way():
    engine = Engine(eastward())
    script = [
        (do.SelectUav("a"), [(900, 100)]),
        (do.MoveWaypoint(1, (5, 5)), [(5, 5)]),
        (do.SetMode("add"), [(5, 5)]),
        (do.AddWaypoint((6, 6)), [(5, 5), (6, 6)]),
        (do.AddWaypoint((7, 7), before=2), [(5, 5), (7, 7), (6, 6)]),
        (do.DeleteWaypoint(1), [(7, 7), (6, 6)]),
        (do.SetMode("manual"), [(7, 7), (6, 6)]),
        (do.ReplacePath(((8, 8),)), [(8, 8)]),
        (do.Abort(), [(8, 8)]),
    ]
    for action, route in script:
        engine.apply(action)
        assert [waypoint.position for waypoint in engine.view().uavs[0].route] == route
    modes = [event.mode for event in engine.events if event.kind == "waypoint"]
    assert modes == ["monitor", "add", "add", "add", "manual"]
    assert engine.outcome == "aborted"


SELECT = do.SelectUav("a")


@pytest.mark.parametrize(
    ("before", "action", "message"),
    [
        ([], do.SelectUav("b"), "Select 'a'"),
        ([], do.SetSimulationSpeed(0), "1 to 1000"),
        ([], do.SetSimulationSpeed(1001), "1 to 1000"),
        ([], do.SetSimulationSpeed(2.5), "whole number"),
        ([], do.SetMode("auto"), "monitor, add or manual"),
        ([], do.SetUavSpeed(60), "No UAV is selected"),
        ([], "abort", "not a simulator input"),
        ([SELECT], do.SetUavSpeed(math.nan), "30 to 90"),
        ([SELECT], do.AddWaypoint((1, 1)), "Use add mode"),
        ([SELECT], do.MoveWaypoint(7, (1, 1)), "no waypoint '7'"),
        ([SELECT], do.MoveWaypoint(1, (math.nan, 1)), "off the map"),
        ([SELECT, do.SetMode("manual")], do.ReplacePath(((1, 1),) * 51), "at most 50"),
        ([do.Abort()], SELECT, "has ended"),
    ],
)
def test_a_bad_input_is_refused_and_changes_nothing(before, action, message):
    engine = replay(eastward(), [(0, each) for each in before], until=0)
    state = engine.view(), list(engine.events), list(engine.history)
    with pytest.raises(InputError, match=message):
        engine.apply(action)
    assert (engine.view(), engine.events, engine.history) == state


@pytest.mark.parametrize("text", ["", "[]", '{"kind": "fly"}', '{"kind": "set UAV speed"}'])
def test_malformed_json_is_refused(text):
    with pytest.raises(InputError, match="Not a simulator input"):
        do.parse_input(text)


points = st.tuples(st.floats(-5, 300), st.floats(0, 200)) | st.sampled_from(
    [station.position for mission in shipped_missions() for station in mission.stations]
)
ids = st.integers(1, 22)
gestures = st.one_of(
    st.tuples(st.builds(do.SelectUav, st.sampled_from(["Avocet", "Bittern", "Curlew"]))),
    st.tuples(st.builds(do.SetSimulationSpeed, st.integers(0, 1000))),
    st.tuples(st.builds(do.SetUavSpeed, st.floats(40, 160))),
    st.tuples(st.just(do.SetMode("monitor")), st.builds(do.MoveWaypoint, ids, points)),
    st.tuples(st.just(do.SetMode("add")), st.builds(do.AddWaypoint, points, st.none() | ids)),
    st.tuples(st.just(do.SetMode("add")), st.builds(do.DeleteWaypoint, ids)),
    st.tuples(
        st.just(do.SetMode("manual")),
        st.builds(do.ReplacePath, st.lists(points, max_size=4).map(tuple)),
    ),
)


@st.composite
def random_runs(draw):
    engine = flown(draw(st.sampled_from(shipped_missions())), ticks=0)
    engine.apply(do.SelectUav("Avocet"))
    for wait, gesture in draw(st.lists(st.tuples(st.integers(0, 60), gestures), max_size=25)):
        engine.advance(wait)
        try:
            for action in gesture:
                engine.apply(action)
        except InputError:
            continue
    engine.advance(draw(st.integers(0, 400)))
    return engine


@quick
@given(random_runs())
def test_replay_through_json_gives_exactly_the_same_run(engine):
    history = [
        (tick, do.parse_input(json.dumps(dataclasses.asdict(action))))
        for tick, action in engine.history
    ]
    again = replay(engine.mission, history, until=engine.tick)
    assert (again.view(), again.events) == (engine.view(), engine.events)


@quick
@given(random_runs())
def test_single_ticks_give_exactly_the_same_run_as_jumps(engine):
    slow = Engine(engine.mission)
    for tick, action in [*engine.history, (engine.tick, None)]:
        for _ in range(tick - slow.tick):
            slow.advance()
        if action:
            slow.apply(action)
    assert (slow.view(), slow.events) == (engine.view(), engine.events)


@quick
@given(random_runs())
def test_fuel_is_conserved(engine):
    end = engine.view()
    speeds = iter(each.speed for _, each in engine.history if isinstance(each, do.SetUavSpeed))
    pace = {uav.name: 100 for uav in engine.mission.uavs}
    burnt = clock = 0
    for event in [*engine.events, None]:
        now = event.mission_time if event else end.mission_time
        burnt += sum(15 * (1 + (v / 100) ** 2) for v in pace.values()) * (now - clock) / 3600
        clock = now
        if event and event.label == "set UAV speed":
            pace[event.uav] = next(speeds)
        elif event and event.kind == "loss":
            burnt += event.fuel
            del pace[event.uav]
    left = sum(each.fuel for each in (*end.uavs, *end.stations))
    assert left + burnt == pytest.approx(engine.mission.fuel, abs=1e-6)
    assert all(0 <= uav.fuel <= uav.capacity + 1e-9 for uav in end.uavs)


@quick
@given(st.sampled_from(shipped_missions()), st.integers(1, 999))
def test_an_untouched_mission_unfolds_alike_at_any_speed(mission, speed):
    assert minutes(flown(mission, speed=speed)) == minutes(flown(mission))


@quick
@given(st.floats(5, 100), st.floats(1e-3, 0.3), st.floats(-2, 2), st.booleans())
def test_nothing_far_smaller_than_a_tick_is_flown_through(x, radius, aside, deadly):
    # At this speed one tick covers 13.9 km.
    centre, uav = (x, 100 + aside * radius), {"speed": 1000, "sensor_range": radius}
    danger = {"centre": centre, "radius": radius, "start": 0, "warning": 0, "end": 600}
    parts = {"dangers": [danger]} if deadly else {"targets": [target_at(*centre)]}
    met = dict(minutes(flown(eastward(uav, **parts)))).get("destroyed" if deadly else "target 1")
    if abs(aside) < 0.999:
        assert met == pytest.approx((x - radius * math.sqrt(1 - aside**2)) * 0.06, abs=1e-5)
    elif abs(aside) > 1.001:
        assert met is None
