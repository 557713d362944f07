import errno
import json
import os
import shutil
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import praxigram
from praxigram.errors import InputError
from praxigram.live.trainer import playback
from praxigram.live.trainer.logbook import Logbook
from praxigram.live.trainer.playback import Playback
from praxigram.readers.flights.lines import read_journal
from praxigram.simulation import simulate_class
from praxigram.simulation.uav import inputs as do
from praxigram.simulation.uav import world
from praxigram.simulation.uav.engine import replay
from praxigram.simulation.uav.mission import shipped_missions
from praxigram.simulation.uav.scripted import classroom
from praxigram.simulation.uav.snapshot import snapshot

SAMPLE = Path(__file__).parents[2] / "formats" / "flight-1.jsonl"
MISSION = shipped_missions()[0]


def aborted(book, operator="pat"):
    journal = book.start(operator, MISSION)
    journal.advance(3)
    journal.apply(do.Abort())
    return journal.run


def test_the_first_format_replays():
    run = Playback(SAMPLE)
    assert run.disagreement is None
    kinds = {"interaction", "waypoint", "alert", "detection", "refuel", "loss", "end"}
    assert {event.kind for event in run.events} == kinds
    middle, end = run.views(200, 9, every=250)
    assert [uav.position[0] for uav in middle.uavs] == pytest.approx([50, 50])
    assert (end.outcome, end.uavs[0].position) == ("aborted", pytest.approx((113.75, 20)))


def test_recorded_flights_give_the_tables_and_metrics_of_the_simulated_class(tmp_path):
    book = Logbook(tmp_path)
    for operator, _, _, engine in classroom._flights(1, 3, {}, seed=4):
        journal = book.start(operator, engine.mission, simulated=True)
        for tick, action in engine.history:
            journal.advance(tick - journal.engine.tick)
            journal.apply(action)
        journal.advance(engine.tick - journal.engine.tick)
    recorded, direct = praxigram.read(tmp_path), simulate_class(operators=1, trials=3, seed=4)
    for name, table in direct.tables.items():
        expected = table.drop("run", "style", strict=False)
        assert recorded.table(name).select(expected.columns).equals(expected)
    ours, theirs = (praxigram.compute_metrics(study).table for study in (recorded, direct))
    assert ours.height == 3
    assert ours.drop("run").equals(theirs.drop("run"))


points = st.tuples(st.floats(-5, 300), st.floats(0, 200)) | st.sampled_from(
    [station.position for mission in shipped_missions() for station in mission.stations]
)
ids = st.integers(1, 12)
paths = st.lists(points, max_size=4).map(tuple)
gestures = st.one_of(
    st.tuples(st.builds(do.SelectUav, st.sampled_from(["Avocet", "Bittern", None]))),
    st.tuples(st.builds(do.SetSimulationSpeed, st.integers(0, 1000))),
    st.tuples(st.builds(do.SetUavSpeed, st.floats(40, 160))),
    st.tuples(st.just(do.SetMode("monitor")), st.builds(do.MoveWaypoint, ids, points)),
    st.tuples(st.just(do.SetMode("add")), st.builds(do.AddWaypoint, points, st.none() | ids)),
    st.tuples(st.just(do.SetMode("add")), st.builds(do.DeleteWaypoint, ids)),
    st.tuples(st.just(do.UndoEdit())),
    st.tuples(st.just(do.SetMode("manual")), st.builds(do.ReplacePath, paths)),
)


@settings(max_examples=30, deadline=None, derandomize=True, database=None)
@given(
    st.sampled_from(shipped_missions()),
    st.lists(st.tuples(st.integers(0, 90), gestures), min_size=3, max_size=15),
    st.integers(0, 300),
    st.integers(1, 70),
)
def test_a_replay_gives_each_snapshot_and_all_that_was_seen(
    tmp_path_factory, mission, script, tail, every
):
    book = Logbook(tmp_path_factory.mktemp("study"))
    journal, seen = book.start("pat", mission), {}
    opening = (0, (do.SelectUav("Avocet"), do.SetSimulationSpeed(1000)))
    for wait, gesture in [opening, *script, (tail, ())]:
        for _ in range(wait):
            seen[journal.engine.tick] = journal.engine.view()
            journal.advance()
        with suppress(InputError):
            for action in gesture:
                journal.apply(action)
    seen[journal.engine.tick] = journal.engine.view()
    journal.close()

    run = Playback(book.path(journal.run))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(playback, "_KEYFRAME_TICKS", 25)
        assert run.disagreement is None
    assert (run.ticks, run.events) == (journal.engine.tick, journal.engine.events)
    assert run.views(run.ticks, 2) == [journal.engine.view()]
    assert run.views(1, 10**6, every) == list(seen.values())[1::every]
    inputs = 0
    for line in read_journal(book.path(journal.run)).lines:
        inputs += line.input is not None
        again = replay(run.mission, run.history[:inputs], until=line.tick)
        assert snapshot(again, routes=line.is_event) == line.state
    assert Logbook(book.folder).entries() == book.entries()


def test_undo_restores_a_route_without_turning_back_to_waypoints_passed():
    engine = replay(MISSION, [(0, do.SelectUav("Avocet")), (0, do.SetMode("add"))], until=0)
    for action in (do.DeleteWaypoint(1), do.DeleteWaypoint(5), do.SetSimulationSpeed(100)):
        engine.apply(action)
    at_once = engine.copy()
    while engine.view().uavs[0].route[0].id != 3:
        engine.advance(20)
    for flown, routes in [
        (engine, [[3, 4, 5, 2], [3, 4, 5, 1, 2]]),
        (at_once, [[2, 3, 4, 5], [1, 2, 3, 4, 5]]),
    ]:
        for route in routes:
            flown.apply(do.UndoEdit())
            assert [waypoint.id for waypoint in flown.view().uavs[0].route] == route
        with pytest.raises(InputError, match="no edit to undo"):
            flown.apply(do.UndoEdit())


def test_a_changed_engine_is_noticed_from_where_it_matters(monkeypatch):
    monkeypatch.setattr(world.World, "_draw_fuel", lambda *_: 0.0)
    run = Playback(SAMPLE)
    assert run.disagreement.startswith("From 12")
    assert len(run.views(0, 200)) == 200
    with pytest.raises(InputError, match="does not match what was recorded"):
        run.views(200, 200)


@pytest.mark.parametrize(
    ("old", "new", "agrees"),
    [
        ('"speed":90,"kind"', '"speed":80,"kind"', False),
        ('"waypoint":1', '"waypoint":7', False),
        ('"stations":[340.0]', '"stations":[341.0]', False),
        ('"stations":[340.0]', '"stations":[340.00000000001]', True),
    ],
)
def test_an_edit_is_noticed_but_a_last_digit_is_not(tmp_path, old, new, agrees):
    text = SAMPLE.read_text()
    assert old in text
    (tmp_path / "a.jsonl").write_text(text.replace(old, new))
    assert (Playback(tmp_path / "a.jsonl").disagreement is None) == agrees


def test_an_input_is_in_the_file_when_apply_returns(tmp_path):
    book = Logbook(tmp_path)
    journal = book.start("pat", MISSION)
    journal.advance(45)
    journal.apply(do.SetMode("add"))
    assert Playback(book.path(journal.run)).history == [(45, do.SetMode("add"))]
    assert book.entry(journal.run).outcome == "flying"
    assert Logbook(tmp_path).entry(journal.run).outcome == "unfinished"
    journal.advance(4)
    for _ in range(2):
        journal.close()
        journal.sync()
    assert (book.entry(journal.run).outcome, book.entry(journal.run).duration) == (
        "unfinished",
        2.45,
    )
    with pytest.raises(InputError, match="left unfinished"):
        journal.apply(do.Abort())


def filling_disk(patch, room):
    """Write 50 bytes at a time, until the room is used up."""
    write = os.write

    def limited(file, data):
        nonlocal room
        if room == 0:
            raise OSError(errno.ENOSPC, "No space left on device")
        written = write(file, data[: min(50, room)])
        room -= written
        return written

    patch.setattr(os, "write", limited)


@pytest.mark.parametrize("room", [0, 30, 2500])
def test_a_full_disk_ends_the_run_with_just_the_acknowledged_inputs(tmp_path, monkeypatch, room):
    book = Logbook(tmp_path)
    journal, acknowledged = book.start("pat", MISSION), []
    with monkeypatch.context() as patch, suppress(OSError):
        filling_disk(patch, room)
        for speed in range(1, 50):
            journal.apply(do.SetSimulationSpeed(speed))
            acknowledged.append((0, do.SetSimulationSpeed(speed)))
    with pytest.raises(OSError, match="No space"):
        journal.advance(40)
    journal.close()
    assert bool(acknowledged) == (room > 30)
    assert Playback(book.path(journal.run)).history == acknowledged
    assert book.entry(journal.run).outcome == "unfinished"
    assert not book.study().omissions


def test_a_run_that_cannot_start_leaves_nothing(tmp_path, monkeypatch):
    book = Logbook(tmp_path)
    filling_disk(monkeypatch, 100)
    with pytest.raises(OSError, match="No space"):
        book.start("pat", MISSION)
    assert book.entries() == list(tmp_path.glob("flights/*")) == []


def test_nothing_is_acknowledged_into_a_deleted_file(tmp_path):
    book = Logbook(tmp_path)
    journal = book.start("pat", MISSION)
    book.path(journal.run).unlink()
    with pytest.raises(OSError, match="deleted"):
        journal.apply(do.Abort())


def test_two_logbooks_on_one_folder_never_share_a_run(tmp_path, monkeypatch):
    draws = iter(["aaaaaa", "aaaaaa", "bbbbbb", "cccccc"])
    monkeypatch.setattr("secrets.token_hex", lambda _: next(draws))
    one, other = Logbook(tmp_path), Logbook(tmp_path)
    assert [aborted(one), aborted(other)] == ["run-0001-aaaaaa", "run-0001-bbbbbb"]
    later = Logbook(tmp_path)
    aborted(later)
    assert [entry.trial for entry in later.entries("pat")] == [1, 2, 3]
    assert later.study().runs["trial"].to_list() == [1, 2, 3]


def test_a_logbook_opens_among_damaged_and_copied_journals(tmp_path):
    run = aborted(Logbook(tmp_path))
    flights = tmp_path / "flights"
    shutil.copy(flights / f"{run}.jsonl", flights / "copy.jsonl")
    first, *rest = SAMPLE.read_text().splitlines()
    (flights / "damaged.jsonl").write_text("\n".join([first, "?", *rest]))
    (flights / "run-empty.jsonl").touch()
    namesake = json.dumps(json.loads(first) | {"run": run})
    (flights / "namesake.jsonl").write_text("\n".join([namesake, *rest]))
    book = Logbook(tmp_path)
    assert {entry.run: entry.operator for entry in book.entries()} == {
        run: "pat",
        f"{run}-2": "trainee-01",
    }
    left_out = {item for omission in book.omissions for item in omission.items}
    assert left_out == {"flights/copy.jsonl", "flights/damaged.jsonl", "flights/run-empty.jsonl"}
    for entry in book.entries():
        assert book.study([entry.run]).runs["run", "operator"].rows() == [
            (entry.run, entry.operator)
        ]


def test_names_stay_text(tmp_path):
    names = ["007", "7", "NA", "null", "=1+1", "李 Ωμέγα 🛩", '../a"b\n\u2028c']
    book = Logbook(tmp_path)
    for name in names:
        aborted(book, name)
    assert sorted(praxigram.read(tmp_path).runs["operator"]) == sorted(names)
    assert {(e.operator, e.trial) for e in Logbook(tmp_path).entries()} == {(n, 1) for n in names}
