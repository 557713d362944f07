"""What DWR's logs do not say outright, each on a run worked out by hand."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.readers.dwr.exports import (
    ALERT,
    ARRIVAL,
    CRASH,
    MODE,
    PATH,
    SELECT,
    SPEED,
    TARGET,
    TASK_BEGAN,
    TASK_ENDED,
    Export,
    only_run,
    read,
)


@pytest.fixture
def export():
    export = Export()
    export.run()
    return export


def path_modes(folder):
    return read(folder).tables["events"].filter(kind="waypoint")["mode"].to_list()


def test_events_are_in_seconds_of_play_with_one_row_for_a_path_change(export, tmp_path):
    export.act(1.5, SPEED, speed=40)
    export.event(2, ALERT, incidentType="FuelIncident", speed=40)
    export.act(3.05, PATH, droneId=1, speed=40)
    export.event(4, TARGET, speed=40)
    assert read(export.write(tmp_path)).tables["events"].drop("run").rows() == [
        (1.5, "interaction", 40, "monitor", "set simulation speed"),
        (2.0, "alert", 40, "monitor", "low fuel"),
        (3.05, "waypoint", 40, "monitor", "change path"),
    ]
    run = only_run(tmp_path)
    assert (run["task"], run["targets"], run["targets_detected"]) == ("7", 3, 1)


def test_mode_resets_on_selection_and_when_the_selected_uav_arrives(export, tmp_path):
    export.act(1, SELECT, droneId=1)
    export.act(2, MODE, controlMode_id=2)
    export.event(3, ARRIVAL, droneId=2)
    export.act(4, PATH, droneId=1)
    export.event(5, ARRIVAL, droneId=1)
    export.act(6, PATH, droneId=1)
    export.act(7, MODE, controlMode_id=1)
    export.act(8, PATH, droneId=1)
    export.act(9, SELECT, droneId=None)
    export.act(10, PATH, droneId=1)
    export.act(11, MODE, controlMode_id=1)
    export.event(12, ARRIVAL, droneId=1)
    export.act(13, PATH, droneId=1)
    export.run()
    export.act(1, PATH, droneId=1)
    assert path_modes(export.write(tmp_path)) == [
        *("manual", "monitor", "add", "monitor", "add"),
        "monitor",
    ]


@settings(max_examples=15)
@given(st.lists(st.tuples(st.sampled_from("samp"), st.integers(0, 2)), max_size=25))
def test_modes_agree_with_a_step_by_step_replay(steps):
    export, expected, mode, selected = Export(), [], 0, None
    export.run()
    for second, (step, number) in enumerate(steps, start=1):
        if step == "s":
            export.act(second, SELECT, droneId=number or None)
            mode, selected = 0, number or None
        elif step == "a":
            export.event(second, ARRIVAL, droneId=number)
            mode = 0 if number == selected else mode
        elif step == "m":
            export.act(second, MODE, controlMode_id=number)
            mode = number
        else:
            export.act(second, PATH, droneId=1)
            expected.append(["monitor", "add", "manual"][mode])
    with tempfile.TemporaryDirectory() as folder:
        assert path_modes(export.write(Path(folder))) == expected


def test_a_uav_that_runs_dry_is_lost(export, tmp_path):
    export.event(10, ALERT, fleet={"1": 45, "2": 120})
    export.event(20, ARRIVAL, droneId=2, fleet={"2": 90})
    run = only_run(export.write(tmp_path))
    assert (run["vehicles"], run["vehicles_lost"]) == (2, 1)
    assert (run["fuel_start"], run["fuel_end"]) == (1250, 1090)


def test_a_destroyed_uav_holds_no_fuel(export, tmp_path):
    export.event(10, ARRIVAL, droneId=2, fleet={"1": 80, "2": 120}, dead=["1"])
    run = only_run(export.write(tmp_path))
    assert (run["vehicles_lost"], run["fuel_end"]) == (1, 1120)


def test_refuelling_within_a_tick_draws_capacity_less_level(export, tmp_path):
    export.event(10, TASK_BEGAN, type="refueling", droneId=1, fleet={"1": 60, "2": 120})
    export.event(10, TASK_ENDED, type="refueling", droneId=1)
    export.event(11, TASK_BEGAN, type="surveillance", droneId=2)
    export.event(20, TASK_BEGAN, type="refueling", droneId=2, fleet={"1": 190, "2": 110})
    assert only_run(export.write(tmp_path))["fuel_end"] == 190 + 110 + 1000 - (200 - 60)


def test_a_last_snapshot_without_uavs_means_that_none_is_left(export, tmp_path):
    export.event(10, CRASH, droneId=1, fleet={"1": 80, "2": 30}, dead=["1"])
    export.event(20, ALERT, fleet={})
    run = only_run(export.write(tmp_path))
    assert (run["vehicles_lost"], run["fuel_end"]) == (2, 1000)


def test_a_run_lasts_until_its_last_event_of_any_kind(export, tmp_path):
    export.act(5, SPEED)
    export.event(31.25, ARRIVAL, droneId=1)
    assert only_run(export.write(tmp_path))["duration"] == 31.25


def test_equal_times_are_ordered_by_id_whatever_the_row_order(export, tmp_path):
    export.act(5, PATH, droneId=1)
    export.act(5, MODE, controlMode_id=2)
    export.act(5, PATH, droneId=1)
    export.act(5, PATH, droneId=1)
    for rows in export.collections.values():
        rows.reverse()
    assert path_modes(export.write(tmp_path)) == ["monitor", "manual", "manual"]
