"""Alerts and advice, on small missions in which the truth is planted."""

import json
import re
from collections import Counter
from random import Random
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from praxigram.errors import InputError
from praxigram.live.trainer.debrief import Debriefer
from praxigram.live.trainer.logbook import Logbook
from praxigram.simulation.uav import inputs
from praxigram.simulation.uav.mission import Mission, shipped_missions
from tests.live.trainer.audit import Run, audit
from tests.live.trainer.scripted_runs import careful, random_class, redraw, write

# At simulation speed 60 a second of play is a minute of the mission, and both UAVs fly 1 km in it.
KITE = {"name": "Kite", "position": (10, 10), "fuel": 200, "speed": 60, "route": [(190, 10)]}
OWL = {"name": "Owl", "position": (10, 90), "fuel": 200, "speed": 60}
THIRSTY = KITE | {"fuel": 65, "burn": 60}  # Warns after 5 s, and is dry after 65 s.
FAR_TARGET = {"position": (190, 90), "area": (190, 90), "radius": 5, "start": 999}
STATION = {"position": (30, 30), "fuel": 500}
AHEAD = {"centre": (50, 10), "radius": 5, "start": 10, "end": 70, "warning": 5}
ASIDE = AHEAD | {"centre": (50, 50)}
AREA = {"position": (50, 90), "area": (50, 90), "radius": 10, "start": 10}


@pytest.fixture
def fly(tmp_path):
    """Fly a plan of inputs by second of play, and give the debrief, which must be true."""

    def debrief(plan=None, *, until=80, speed=60, **parts):
        plain = {"uavs": [KITE, OWL], "targets": [FAR_TARGET], "stations": [STATION]}
        mission = Mission(name="planted", size=(200, 100), time_limit=80, **plain | parts)
        logbook = Logbook(tmp_path)
        journal = logbook.start("trainee", mission, simulated=True)
        journal.apply(inputs.SetSimulationSpeed(speed))
        for second, actions in [*(plan or {}).items(), (until, [])]:
            journal.advance(round(20 * second) - journal.engine.tick)
            for action in actions:
                journal.apply(action)
        journal.close()
        debrief = Debriefer(logbook).debrief(journal.run)
        runs = [Run(logbook.path(entry.run)) for entry in logbook.entries()]
        audit(debrief, runs[-1], runs)
        return debrief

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
    [[inputs.SelectUav("Kite")], redraw("Owl", (30, 30))],
    ids=["a selection", "another UAV to the station"],
)
def test_an_input_that_merely_follows_earns_reflexes_but_is_no_answer(fly, actions):
    debrief = fly({8: actions}, uavs=[THIRSTY, OWL])
    (alert,) = debrief["alerts"]
    assert debrief["metrics"][-1]["value"] == pytest.approx(1 - 3 / 15)
    assert alert["verdict"] == "unanswered"
    assert alert["response"] == "You did not edit Kite's route."


def test_slowing_down_and_three_edits_that_fall_short_are_all_told(fly):
    edits = {second: redraw("Kite", (190, 10 + second)) for second in (3, 4, 5)}
    debrief = fly({2.1: [inputs.SetSimulationSpeed(200)], **edits}, dangers=[AHEAD], speed=600)
    (alert,), (advice,) = debrief["alerts"], debrief["practise"]
    assert (alert["verdict"], alert["lost"]) == ("tried", ["Kite"])
    assert alert["response"] == (
        "After 1.1 s you lowered the simulation speed from 600, going down to 200. "
        "You edited Kite's route 3 times, starting after 2.0 s, but it was still at risk."
    )
    assert "you edited its route 3 times" in advice["happened"]
    assert advice["do"].startswith("Look along the whole route after each edit.")
    assert "You rightly lowered the simulation speed to 200" in advice["do"]
    assert "lower that first" not in advice["do"]


def test_speeding_up_again_too_soon_is_told_from_never_slowing_down(fly):
    plan = {2: [inputs.SetSimulationSpeed(10)], 4: [inputs.SetSimulationSpeed(600)]}
    advice = fly(plan, dangers=[AHEAD], speed=600)["practise"][0]
    assert "You raised the simulation speed to 600 before Kite was safe" in advice["do"]


def test_coming_back_down_to_the_alerts_speed_is_slowing_down_too(fly):
    plan = {1.5: [inputs.SetSimulationSpeed(1000)], 2: [inputs.SetSimulationSpeed(600)]}
    advice = fly(plan, dangers=[AHEAD], speed=600)["practise"][0]
    assert "You rightly lowered the simulation speed to 600" in advice["do"]


def test_an_edit_into_danger_is_named_though_a_later_one_turned_back(fly):
    below = {"centre": (30, 40), "radius": 20, "start": 10, "end": 70, "warning": 35}
    plan = {20: redraw("Kite", (30, 40)), 44: redraw("Kite", (30, 5))}
    (alert,) = fly(plan, dangers=[below])["alerts"]
    assert alert["verdict"] == "made worse"
    assert alert["response"].endswith("Your edit at 0:20 led Kite into it.")


def test_an_answer_that_a_later_edit_undoes_is_no_answer(fly):
    plan = {12: redraw("Kite", (20, 60)), 14: redraw("Kite", (50, 10))}
    (alert,) = fly(plan, dangers=[AHEAD])["alerts"]
    assert alert["verdict"] == "tried"
    assert alert["response"].endswith("at risk again. Your edit at 0:14 led Kite into it.")


def test_a_uav_that_does_not_get_out_in_time_was_at_risk(fly):
    debrief = fly(dangers=[AHEAD | {"centre": (20, 10), "radius": 15}])
    assert debrief["alerts"][0]["verdict"] == "unanswered"
    assert "Kite was on its way out, but not in time." in debrief["practise"][0]["do"]


def test_a_uav_lost_in_the_tick_of_its_warning_is_not_blamed_on_fuel(fly):
    wall = {"centre": (20.3, 10), "radius": 5, "start": 1, "end": 70, "warning": 1}
    alert = fly(uavs=[THIRSTY | {"fuel": 65.1}, OWL], dangers=[wall], speed=600)["alerts"][1]
    assert (alert["situation"], alert["verdict"]) == ("It was lost a moment later.", "no time")


def test_overlapping_faults_are_one_outage(fly):
    faults = [{"uav": "Owl", "start": 5, "end": 20}, {"uav": "Owl", "start": 15, "end": 45}]
    assert "after 40 minutes" in fly(faults=faults)["alerts"][0]["result"]


def test_a_run_is_set_against_the_last_one_that_was_flown_to_its_end(fly):
    parts = {"targets": [AREA, FAR_TARGET], "dangers": [AHEAD]}
    safe, searching = redraw("Kite", (10, 50)), redraw("Owl", (50, 90))
    plans = [{}, {11: safe + searching}, {2: [inputs.Abort()]}, {11: safe}, {11: searching}]
    progress = [fly(plan, **parts)["progress"] for plan in [*plans, plans[-1]]]
    assert [(each["change"], each["trial"]) for each in progress] == [
        *((None, None), ("better", 1), (None, None)),
        *(("worse", 2), ("mixed", 4), ("same", 5)),
    ]
    assert progress[1]["words"] == (
        "This run was better than your last full run of this mission (run 1), which had "
        "0 of 2 targets found and 1 of 2 UAVs lost."
    )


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
    assert (debrief["alerts"][0]["verdict"], debrief["alerts"][0]["lost"]) == ("tried", ["Kite"])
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


@pytest.mark.parametrize("undos", [1, 2])
def test_an_answer_that_was_undone_is_no_answer(fly, undos):
    detour = [*redraw("Kite", (20, 40)), *redraw("Kite", (20, 50))]
    debrief = fly({12: detour, 14: [inputs.UndoEdit()] * undos}, dangers=[AHEAD])
    (alert,) = debrief["alerts"]
    assert (alert["verdict"], alert["lost"]) == [("answered", []), ("tried", ["Kite"])][undos - 1]


def test_pauses_change_nothing_in_a_debrief(tmp_path):
    flown, debriefs = careful(shipped_missions()[0], Random(0)), []
    alerts = [round(20 * event.time) + 1 for event in flown.events if event.kind == "alert"]
    for pauses in ([], [0, *alerts]):
        logbook = Logbook(tmp_path / str(len(pauses)))
        run = write(logbook, "trainee", flown, pauses=pauses).run
        assert logbook.study().runs["pauses"].item() == len(pauses)
        debriefs.append(Debriefer(logbook).debrief(run) | {"entry": None})
    assert debriefs[0] == debriefs[1]


@pytest.fixture(scope="module")
def flown_at_random(tmp_path_factory):
    """Each run's debrief, with its journal."""
    logbook = Logbook(tmp_path_factory.mktemp("random"))
    random_class(logbook, 40, seed=0)
    debriefer = Debriefer(logbook)
    return [(debriefer.debrief(e.run), Run(logbook.path(e.run))) for e in logbook.entries()]


def test_every_sentence_of_random_runs_agrees_with_the_journal(flown_at_random):
    runs = [run for _, run in flown_at_random]
    seen = sum((audit(debrief, run, runs) for debrief, run in flown_at_random), Counter())
    assert len(seen) > 70
    assert sum('"resume"' in run.text for run in runs) >= 15
    assert sum(bool(run.of("waypoint", label="undo")) for run in runs) >= 3
    assert all(seen[verdict] for verdict in ("answered", "tried", "unanswered", "no need"))


@pytest.mark.parametrize(
    ("true", "untrue"),
    [
        ("was better than", "was worse than"),
        ("route once", "route twice"),
        ("had no stop at", "had a stop at"),
        ('"verdict": "tried"', '"verdict": "unanswered"'),
        ("You did not edit", "You forgot"),
    ],
)
def test_the_audit_catches_an_untruth(flown_at_random, true, untrue):
    text, run = next((t, run) for d, run in flown_at_random if true in (t := json.dumps(d)))
    with pytest.raises(AssertionError):
        audit(json.loads(text.replace(true, untrue)), run, [run for _, run in flown_at_random])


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
        audit(debrief, Run(logbook.path(journal.run)))
    events = journal.engine.events
    assert [each["time"] for each in debrief["alerts"]] == [
        event.time for event in events if event.kind == "alert"
    ]
    assert 1 <= len(debrief["practise"]) <= 2
    assert all(0 <= each["time"] <= journal.engine.play_time for each in debrief["practise"])
    assert not re.search(r"None|\{\}|\binf\b", json.dumps(debrief, allow_nan=False))
    if lost := [event.uav for event in events if event.kind == "loss"]:
        assert lost[0] in debrief["practise"][0]["happened"]
