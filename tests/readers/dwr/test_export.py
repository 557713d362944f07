"""Exports that are partial, overlapping, damaged or of the later layout."""

import json
import re
import traceback

import pytest
from polars.testing import assert_frame_equal

from praxigram.errors import InputError
from praxigram.readers import dwr
from tests.readers.dwr.exports import (
    ALERT,
    ARRIVAL,
    CRASH,
    MODE,
    PATH,
    SELECT,
    TASK_BEGAN,
    Export,
    only_run,
    read,
    write_csv,
    write_mission,
)

ADDRESSES = ["203.0.113.7", "2001:db8:85a3::8a2e:370:7334", "::ffff:198.51.100.23"]


def flown(first_id=0, **run):
    export = Export(first_id)
    export.run(**run)
    export.act(1, SELECT, droneId=1)
    export.act(2, MODE, controlMode_id=2)
    export.act(3, PATH, droneId=1)
    export.event(4, ARRIVAL, droneId=1)
    export.event(5, TASK_BEGAN, type="refueling", droneId=1)
    export.event(30, CRASH, droneId=2, fleet={"1": 180, "2": 140}, dead=["2"])
    return export


def unknown(run):
    return {column for column, value in run.items() if value is None}


def assert_same(first, second):
    for name in ("runs", "events"):
        assert_frame_equal(first.tables[name], second.tables[name])


@pytest.mark.parametrize(
    ("without", "nulls", "cost"),
    [
        ("droneSnapshots", {"vehicles_lost", "fuel_start", "fuel_end"}, "no Score or Consumption"),
        ("remainingFuel", {"fuel_start", "fuel_end"}, "no Consumption"),
        ("cause.params.type", {"fuel_end"}, "no Consumption"),
        ("cause.params.droneId", {"fuel_end"}, "Aggressiveness"),
        ("importedEnvironment.id", {"task", "targets", "fuel_start", "fuel_end"}, "no mission"),
        ("simulations", {"task", "targets", "fuel_start", "fuel_end"}, "collection is missing"),
    ],
)
def test_what_was_not_exported_is_null_with_a_note(tmp_path, without, nulls, cost):
    flown().write(tmp_path, without=[without])
    assert unknown(only_run(tmp_path)) == nulls
    assert cost in " ".join(read(tmp_path).notes)


def test_crashes_stand_in_for_a_missing_status(tmp_path):
    run = only_run(flown().write(tmp_path, without=["status"]))
    assert (run["vehicles_lost"], run["fuel_end"]) == (1, 1080)


@pytest.mark.parametrize(
    ("field", "column"), [("cause.params.controlMode.id", "mode"), ("simulationSpeed", "speed")]
)
def test_a_missing_mode_or_speed_is_null_on_every_event(tmp_path, field, column):
    reading = read(flown().write(tmp_path, without=[field]))
    assert reading.tables["events"][column].to_list() == [None] * 3
    assert field in " ".join(reading.notes)


@pytest.mark.parametrize("field", ["elapsedRealTime", "cause.id", "cause.params.inputId"])
def test_snapshots_that_do_not_say_what_happened_are_refused(tmp_path, field):
    with pytest.raises(InputError, match=f"simulationSnapshots.csv lacks {field}"):
        read(flown().write(tmp_path, without=[field]))


def test_overlapping_exports_are_read_once_and_fill_each_others_gaps(tmp_path):
    flown().write(tmp_path / "a", without=["cause.params.controlMode.id"])
    whole = read(flown().write(tmp_path / "b"))
    assert_same(read(tmp_path), whole)


def test_rows_that_share_an_id_but_disagree_are_refused(tmp_path):
    export = flown()
    export.write(tmp_path / "a")
    export.collections["simulationSnapshots"][2]["elapsedRealTime"] = 2500
    export.write(tmp_path / "b")
    with pytest.raises(InputError, match="twice, with different contents"):
        read(tmp_path)


def test_each_export_uses_the_mission_files_beside_it(tmp_path):
    flown().write(tmp_path / "a")
    flown(1000).write(tmp_path / "b")
    write_mission(tmp_path / "b" / "mission", 7, targets=5)
    assert read(tmp_path).tables["runs"]["targets"].to_list() == [3, 5]
    write_mission(tmp_path / "b" / "other", 7, targets=6)
    with pytest.raises(InputError, match="they disagree"):
        read(tmp_path)


def test_published_totals_stand_in_only_for_the_published_mission(tmp_path):
    export = Export()
    export.run(mission=1, fleet={"1": 130})
    export.run(mission=1, fleet={"1": 100, "2": 150})
    reading = read(export.write(tmp_path))
    assert reading.tables["runs"].select("targets", "fuel_start").rows() == [(1, 3130), (None,) * 2]
    assert "published totals" in " ".join(reading.notes)
    write_mission(tmp_path / "mine", 1)
    assert read(tmp_path).tables["runs"]["fuel_start"].to_list() == [1130, 1250]


def test_later_layout_with_old_collections_and_upper_case_headers(tmp_path):
    export = flown(mission=None, name=" Zoë ", **{"missionPlan.id": "testMission03"})
    export.write(tmp_path, mission=False, without=["importedEnvironment.id"])
    write_mission(tmp_path / "testMission03", 3)
    for name, old in [("simulationSnapshots", "oldSS"), ("droneSnapshots", "oldDS")]:
        rows = export.collections[name]
        write_csv(tmp_path / f"{old}.csv", rows[:3])
        write_csv(tmp_path / f"{name}.csv", rows[3:])
    for path in tmp_path.glob("*.csv"):
        header, body = path.read_text().split("\n", 1)
        path.write_text(f"{header.upper()}\n{body.replace('ObjectID', 'ObjectId')}")
    run = only_run(tmp_path)
    assert (run["operator"], run["task"], run["fuel_end"]) == ("Zoë", "testMission03", 1080)


def test_headers_rewritten_as_words_are_still_understood(tmp_path):
    clean = read(flown().write(tmp_path))
    for path in tmp_path.glob("*.csv"):
        header, body = path.read_text().split("\n", 1)
        words = re.sub(r"(?<=[a-z])(?=[A-Z])|[._]", " ", header).title()
        path.write_text(f"{words}\n{body}")
    assert_same(read(tmp_path), clean)


def test_strays_and_damaged_rows_are_reported(tmp_path):
    export = flown()
    stray = export.run()
    export.collections["simulations"].pop()
    export.collections["simulationSnapshots"][1]["elapsedRealTime"] = None
    omissions = read(export.write(tmp_path)).omissions
    assert [o.items for o in omissions if o.kind == "run"] == [(stray,)]
    assert "line 3" in omissions[0].items[0]


def test_a_run_without_snapshots_is_kept_with_nothing_known(tmp_path):
    export = flown()
    export.add("simulations", {"importedEnvironment.id": 7})
    run = read(export.write(tmp_path)).tables["runs"].row(1, named=True)
    assert {"duration", "targets_detected", "vehicles_lost", "fuel_end"} <= unknown(run)


def test_a_bare_list_of_addresses_is_not_left_to_be_read_as_a_table(tmp_path):
    path = tmp_path / "people.csv"
    path.write_text("name,clientIP\ntrainee-01,203.0.113.7\n")
    assert dwr.claim([path]) == [path]


def test_other_files_are_not_claimed(tmp_path):
    (tmp_path / "runs.csv").write_text("simulation,operator\na,b\n")
    (tmp_path / "posts.json").write_text(json.dumps({"_id": 1, "createdAt": 2, "targets": [1]}))
    (tmp_path / "noise.bin").write_bytes(bytes(range(256)))
    assert dwr.claim(sorted(tmp_path.iterdir())) == []


def test_operators_are_a_day_and_an_address_and_trials_follow_the_clock(tmp_path):
    export = Export()
    late = export.run(at="2023-11-15T15:00:00Z")
    early = export.run(address="::ffff:203.0.113.7", at="2023-11-15T15:30:00.000+0100")
    export.run(at="2023-11-16T09:00:00Z")
    export.run(address="203.0.113.8")
    export.run(address=None)
    export.run(address=None)
    runs = read(export.write(tmp_path)).tables["runs"]
    assert runs["operator"].n_unique() == 5
    assert runs["operator"].str.contains("^op-[0-9a-f]{6}$").all()
    pair = runs.filter(runs["operator"].is_duplicated())
    assert pair.select("run", "trial").rows() == [(early, 1), (late, 2)]


def test_a_pseudonym_depends_on_neither_the_address_nor_later_runs(tmp_path):
    alone = only_run(flown().write(tmp_path / "a"))["operator"]
    export = flown(address="198.51.100.9")
    export.run(address="198.51.100.9", at="2023-11-15T13:00:00Z")
    export.collections["simulations"].reverse()
    assert read(export.write(tmp_path / "b")).tables["runs"]["operator"].to_list() == [alone] * 2


def everything_said(folder):
    try:
        reading = read(folder)
    except InputError as error:
        return "".join(traceback.format_exception(error))
    tables = [table.write_csv() for table in reading.tables.values()]
    return repr([tables, reading.omissions, reading.notes])


@pytest.mark.parametrize("address", ADDRESSES)
@pytest.mark.parametrize(
    "row",
    [
        "",
        "{0},2023-11-15T12:00:00Z,7",
        "ObjectID(6554b2c0abcd000000000fff),,{0},{0},{0}",
        "ObjectID(6554b2c0abcd000000000fff),{0},x,7,,{0},{0}",
        'ObjectID(6554b2c0abcd000000000fff),"{0},2023',
    ],
)
def test_no_address_gets_out_of_a_damaged_file(tmp_path, address, row):
    flown(address=address, name=None).write(tmp_path)
    with (tmp_path / "simulations.csv").open("a") as file:
        file.write(row.format(address) + "\n")
    assert address[-10:] not in everything_said(tmp_path)


@pytest.mark.parametrize("address", ADDRESSES)
def test_no_address_gets_out_of_broken_json_or_a_number_column(tmp_path, address):
    export = flown(address=address)
    export.event(40, ALERT, speed=address)
    assert address[-10:] not in everything_said(export.write(tmp_path / "a"))
    flown().write(tmp_path / "b", without=["simulations"])
    (tmp_path / "b" / "s.json").write_text(f'{{"_id": {{"$oid": "a"}}, "clientIP": "{address}" x')
    assert address[-10:] not in everything_said(tmp_path / "b")


@pytest.mark.parametrize("address", ADDRESSES)
def test_simulations_alone_or_without_a_header_get_a_clear_message(tmp_path, address):
    flown(address=address).write(tmp_path, without=["simulationSnapshots", "droneSnapshots"])
    said = everything_said(tmp_path)
    path = tmp_path / "simulations.csv"
    path.write_text(path.read_text().split("\n", 1)[1])
    said += everything_said(tmp_path)
    assert "simulationSnapshots collection" in said
    assert "no header line" in said
    assert address[-10:] not in said
