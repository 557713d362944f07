"""Alerts and advice, on small missions in which the truth is planted."""

import json
import re
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from praxigram.errors import InputError
from praxigram.live.trainer.debrief import Debriefer
from praxigram.live.trainer.logbook import Logbook
from praxigram.simulation.uav import inputs
from praxigram.simulation.uav.mission import Mission, shipped_missions

# At simulation speed 60 a second of play is a minute of the mission, and both UAVs fly 1 km in it.
KITE = {"name": "Kite", "position": (10, 10), "fuel": 200, "speed": 60, "route": [(190, 10)]}
OWL = {"name": "Owl", "position": (10, 90), "fuel": 200, "speed": 60}
THIRSTY = KITE | {"fuel": 65, "burn": 60}  # Warns after 5 s, and is dry after 65 s.
FAR_TARGET = {"position": (190, 90), "area": (190, 90), "radius": 5, "start": 999}
STATION = {"position": (30, 30), "fuel": 500}
AHEAD = {"centre": (50, 10), "radius": 5, "start": 10, "end": 70, "warning": 5}
ASIDE = AHEAD | {"centre": (50, 50)}
AREA = {"position": (50, 90), "area": (50, 90), "radius": 10, "start": 10}


def redraw(uav, *points):
    return [inputs.SelectUav(uav), inputs.SetMode("manual"), inputs.ReplacePath(points)]


@pytest.fixture
def fly(tmp_path):
    """Fly a plan of inputs by second of play, and give the debrief."""

    def debrief(plan=None, *, until=80, speed=60, **parts):
        plain = {"uavs": [KITE, OWL], "targets": [FAR_TARGET], "stations": [STATION]}
        mission = Mission(name="planted", size=(200, 100), time_limit=80, **plain | parts)
        logbook = Logbook(tmp_path)
        journal = logbook.start("trainee", mission, simulated=True)
        journal.apply(inputs.SetSimulationSpeed(speed))
        for second, actions in [*(plan or {}).items(), (until, [])]:
            journal.advance(20 * second - journal.engine.tick)
            for action in actions:
                journal.apply(action)
        journal.close()
        return Debriefer(logbook).debrief(journal.run)

    return debrief


def test_an_ignored_fuel_alert_is_traced_to_the_loss(fly):
    debrief = fly(uavs=[THIRSTY, OWL])
    (alert,), (advice,) = debrief["alerts"], debrief["practise"]
    assert (alert["verdict"], alert["delay"], alert["lost"]) == ("unanswered", None, ["Kite"])
    assert alert["result"] == "Kite ran out of fuel at 1:05."
    assert (advice["topic"], advice["time"]) == ("fuel", 5)
    assert "select Kite, choose Add" in advice["do"]
    assert debrief["summary"] == (
        "Time ran out after 1:20, with 0 of 1 target found and 1 of 2 UAVs lost."
    )


@pytest.mark.parametrize(
    "actions",
    [[inputs.SelectUav("Kite")], redraw("Owl", (30, 30)), redraw("Kite", (100, 100))],
    ids=["a selection", "another UAV to the station", "this UAV elsewhere"],
)
def test_an_input_that_merely_follows_earns_reflexes_but_is_no_answer(fly, actions):
    debrief = fly({8: actions}, uavs=[THIRSTY, OWL])
    (alert,) = debrief["alerts"]
    assert debrief["metrics"][-1]["value"] == pytest.approx(1 - 3 / 15)
    assert alert["verdict"] == "unanswered"
    assert "3.0 s later, did not deal with it" in alert["response"]


def test_the_delay_runs_to_the_edit_that_helped(fly):
    plan = {6: [inputs.SelectUav("Owl")], 9: redraw("Kite", (30, 30))}
    debrief = fly(plan, uavs=[THIRSTY, OWL])
    (alert,) = debrief["alerts"]
    assert (alert["verdict"], alert["delay"]) == ("answered", 4)
    assert alert["response"] == "After 4.0 s you sent Kite to a station by replacing its path."
    # 9 km east, then 22.8 km to the station, at a litre each.
    assert alert["result"] == "Kite took on 167 litres at 0:31."
    assert debrief["practise"][0]["title"] == "Plan fuel stops ahead"


def test_a_station_chosen_too_late_is_told_from_none(fly):
    debrief = fly({50: redraw("Kite", (30, 30))}, uavs=[THIRSTY, OWL])
    assert (debrief["alerts"][0]["verdict"], debrief["alerts"][0]["lost"]) == ("answered", ["Kite"])
    assert "21 km short of the station" in debrief["practise"][0]["happened"]


def test_nobody_is_told_to_refuel_at_an_empty_station(fly):
    debrief = fly(uavs=[THIRSTY, OWL], stations=[STATION | {"fuel": 0}])
    assert debrief["alerts"][0]["situation"] == "No station had any fuel."
    assert "station" not in debrief["practise"][0]["do"]


def test_a_loss_with_no_warning_still_gets_advice(fly):
    debrief = fly(uavs=[THIRSTY | {"low_fuel": 0}, OWL])
    assert debrief["alerts"] == []
    assert debrief["practise"][0]["happened"].startswith("Kite ran dry at 1:05")


def test_a_loss_is_laid_to_the_danger_area_that_caused_it(fly):
    debrief = fly(dangers=[AHEAD | {"start": 12}, ASIDE])
    assert [(each["time"], each["verdict"], each["lost"]) for each in debrief["alerts"]] == [
        (10, "no need", []),
        (12, "unanswered", ["Kite"]),
    ]
    (advice,) = debrief["practise"]
    assert advice["happened"] == (
        "A danger area appeared in Kite's way at 0:12, and Kite was destroyed at 0:35."
    )
    assert "simulation speed" not in advice["do"]


def test_too_little_time_is_put_down_to_the_simulation_speed(fly):
    advice = fly(dangers=[AHEAD], speed=600)["practise"][0]
    assert "At simulation speed 600 you had only 2.5 s" in advice["do"]


def test_an_edit_into_a_danger_area_is_the_moment_to_watch(fly):
    advice = fly({20: redraw("Kite", (50, 50))}, dangers=[ASIDE])["practise"][0]
    assert advice["time"] == 20
    assert advice["happened"].startswith("Your edit at 0:20 led Kite into a danger area")


def test_saving_one_of_two_is_a_partial_answer(fly):
    late = OWL | {"position": (190, 10), "route": [(10, 10)]}
    debrief = fly({12: redraw("Kite", (10, 50))}, uavs=[KITE, late], dangers=[AHEAD])
    (alert,) = debrief["alerts"]
    assert (alert["verdict"], alert["lost"]) == ("partly answered", [])
    assert debrief["practise"][0]["happened"].startswith("Owl's route was left across")


def test_flying_out_of_a_danger_area_answers_it(fly):
    overhead = AHEAD | {"centre": (10, 90), "warning": 20}
    (alert,) = fly({12: redraw("Owl", (40, 90))}, dangers=[overhead])["alerts"]
    assert (alert["verdict"], alert["delay"], alert["lost"]) == ("answered", 2, [])


def test_a_neglected_area_names_the_nearest_uav(fly):
    debrief = fly(targets=[AREA | {"position": (30, 90), "area": (30, 90)}])
    (advice,) = debrief["practise"]
    assert debrief["alerts"][0]["result"] == "The target was not found."
    assert (advice["topic"], advice["time"]) == ("search", 10)
    assert "select Owl" in advice["do"]


def test_a_flawless_run_gets_a_next_step_and_no_blame(fly):
    debrief = fly({11: redraw("Owl", (50, 90))}, targets=[AREA])
    assert debrief["alerts"][0]["result"] == "Owl found the target at 0:39."
    assert "(Owl here)" in debrief["practise"][0]["do"]
    assert [each["title"] for each in debrief["practise"]] == [
        "Shorten your longest search",
        "Take the next step",
    ]


def test_a_slow_answer_is_measured_in_mission_time_too(fly):
    (advice,) = fly({35: redraw("Owl", (50, 90))}, targets=[AREA])["practise"]
    assert advice["topic"] == "pace"
    assert "after 25.0 s" in advice["happened"]
    assert "25 minutes" in advice["happened"]


@pytest.mark.parametrize(
    ("uav", "plan", "verdict"),
    [
        ("Owl", {}, "no need"),
        ("Owl", {7: redraw("Owl", (30, 30))}, "answered"),
        ("Kite", {}, "unanswered"),
        ("Kite", {7: redraw("Kite", (30, 30))}, "unanswered"),
        ("Kite", {7: redraw("Owl", (60, 10))}, "answered"),
    ],
)
def test_a_sensor_fault_matters_only_to_a_search(fly, uav, plan, verdict):
    target = {"position": (60, 10), "area": (60, 10)}
    debrief = fly(plan, targets=[target], faults=[{"uav": uav, "start": 5, "end": 79}])
    assert debrief["alerts"][0]["verdict"] == verdict


def test_an_unfinished_run_is_not_blamed_for_its_last_alert(fly):
    debrief = fly(dangers=[AHEAD | {"start": 25}], until=27)
    assert debrief["excluded"] == "unfinished"
    assert [each["value"] for each in debrief["metrics"]] == [None] * 7
    assert debrief["alerts"][0]["verdict"] == "no time"
    assert [each["topic"] for each in debrief["practise"]] == ["finish"]


def test_a_run_with_nothing_in_it_is_debriefed(fly):
    debrief = fly({0: [inputs.Abort()]}, until=0)
    assert debrief["excluded"] == "shorter than 20 s and no alert"
    assert debrief["practise"][0]["topic"] == "finish"


POINTS = st.tuples(st.integers(0, 300), st.integers(0, 200))
MOVES = st.tuples(st.integers(0, 80), st.integers(0, 3), st.lists(POINTS, max_size=3))


@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.integers(0, 3), st.lists(MOVES, max_size=8), st.integers(0, 900))
def test_any_flying_is_debriefed_in_full(number, moves, rest):
    mission = shipped_missions()[number]
    with TemporaryDirectory() as folder:
        logbook = Logbook(folder)
        journal = logbook.start("trainee", mission, simulated=True)
        journal.apply(inputs.SetSimulationSpeed(1000))
        for ticks, uav, points in moves:
            journal.advance(ticks)
            try:
                for action in redraw(mission.uavs[uav % len(mission.uavs)].name, *points):
                    journal.apply(action)
            except InputError:  # That UAV is lost, or the run is over.
                continue
        journal.advance(rest)
        journal.close()
        debrief = Debriefer(logbook).debrief(journal.run)
    events = journal.engine.events
    assert [each["time"] for each in debrief["alerts"]] == [
        event.time for event in events if event.kind == "alert"
    ]
    assert 1 <= len(debrief["practise"]) <= 2
    assert all(0 <= each["time"] <= journal.engine.play_time for each in debrief["practise"])
    assert not re.search(r"None|\{\}|\binf\b", json.dumps(debrief, allow_nan=False))
    if lost := [event.uav for event in events if event.kind == "loss"]:
        assert lost[0] in debrief["practise"][0]["happened"]
