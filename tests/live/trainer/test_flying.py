"""The clock, the socket, and what is left of a run when either stops."""

import asyncio
import errno
import json
import os
import threading
from contextlib import ExitStack, suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from websockets.exceptions import ConnectionClosed

import praxigram
from praxigram.live import serving
from praxigram.live.trainer import airfield, flying
from praxigram.live.trainer.flying import Flight, Schedule
from praxigram.live.trainer.journal import Journal
from praxigram.live.trainer.logbook import Logbook
from praxigram.simulation.uav import inputs
from praxigram.simulation.uav.engine import Engine
from praxigram.simulation.uav.mission import shipped_missions


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.lists(st.floats(0, 0.45), min_size=1, max_size=50))
def test_late_wakings_catch_up_and_do_not_drift(delays):
    schedule, played = Schedule(100.0), 0
    for delay in delays:
        now = schedule.due + delay
        played += schedule.take(now)
        assert played / 20 - 1e-9 <= now - 100 < (played + 1) / 20 + 1e-9
        assert schedule.due == pytest.approx(100 + (played + 1) / 20)


@pytest.mark.parametrize("stall", [0.6, 3600])
def test_a_stall_does_not_fast_forward_the_mission(stall):
    schedule = Schedule(0.0)
    assert schedule.take(stall) == 1
    assert schedule.due == pytest.approx(stall + 0.05)


def test_a_flight_from_start_to_debrief(trainer):
    token = trainer.join("Ana")
    with trainer.flight(token) as pilot:
        run = pilot.until("started")["run"]
        assert pilot.do("select UAV", uav="Avocet") == {"type": "ack", "id": 1}
        assert pilot.until("tick")["view"]["selected"] == "Avocet"
        refusal = pilot.do("add waypoint", position=[5, 5])
        assert (refusal["id"], "Use add mode" in refusal["error"]) == (2, True)
        pilot.do("abort")
        assert pilot.until("ended") == {"type": "ended", "run": run, "outcome": "aborted"}
    assert pilot.heard[-2]["view"]["outcome"] == "aborted"
    replay = trainer.ask(f"runs/{run}/replay", token).json()
    assert [event for each in pilot.heard for event in each.get("events", [])] == replay["events"]
    last = trainer.ask(f"runs/{run}/views?start={replay['ticks']}", token).json()
    assert last == {"views": [pilot.heard[-2]["view"]]}
    assert len(trainer.ask(f"runs/{run}/debrief", token).json()["metrics"]) == 7
    assert trainer.ask(f"runs/{run}/views?count=201", token).status_code == 400


def test_the_tutorial_is_not_recorded(trainer):
    with trainer.flight(trainer.join("Ana"), None, tutorial=True) as pilot:
        assert pilot.do("abort")["type"] == "ack"
        assert pilot.until("ended")["run"] is None
    assert not list(trainer.folder.rglob("*.jsonl"))


def test_an_acknowledgement_waits_for_the_disk_but_ticks_do_not(trainer, monkeypatch):
    disk = threading.Event()
    monkeypatch.setattr(Journal, "sync", lambda _: disk.wait(30))
    with trainer.flight(trainer.join("Ana")) as pilot:
        pilot.send("set mode", mode="add")
        while pilot.until("tick")["view"]["mode"] != "add":
            pass
        pilot.until("tick")
        assert "ack" not in [message["type"] for message in pilot.heard]
        disk.set()
        assert pilot.until("ack")["id"] == 1


@pytest.mark.parametrize("call", ["write", "fsync"])
def test_a_full_disk_ends_the_flight_without_an_acknowledgement(trainer, monkeypatch, call):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device", str(trainer.folder))

    token = trainer.join("Ana")
    with trainer.flight(token) as pilot, monkeypatch.context() as patch:
        pilot.until("tick")
        patch.setattr(os, call, full)
        error = pilot.do("set mode", mode="add")["error"]
    assert "could not be saved (No space left on device)" in error
    assert str(trainer.folder) not in error
    assert trainer.ask("me", token).json()["runs"][0]["outcome"] == "unfinished"


def test_a_closed_tab_leaves_the_run_unfinished_and_the_trainee_free(trainer):
    token = trainer.join("Ana")
    with trainer.flight(token) as pilot:
        pilot.do("set mode", mode="manual")
    trainer.short_run(token)
    study = praxigram.read(trainer.folder)
    assert study.runs.sort("run")["outcome"].to_list() == ["unfinished", "aborted"]
    assert study.events.height == 2


def test_limits_on_flights(trainer, monkeypatch):
    monkeypatch.setattr(airfield, "HANDOVER_SECONDS", 0.01)
    monkeypatch.setattr(airfield, "MOST_FLIGHTS", 1)
    ana, ben = trainer.join("Ana"), trainer.join("Ben")
    with trainer.flight(ana) as pilot:
        pilot.until("started")
        for token, words in [(ana, "already flying"), (ben, "in the air"), ("?", "Join again")]:
            with trainer.flight(token) as other:
                assert words in other.until("error")["error"]
        assert pilot.do("set mode", mode="add")["type"] == "ack"
    assert len(list(trainer.folder.rglob("*.jsonl"))) == 1


@pytest.mark.parametrize(("limit", "value"), [("MOST_PLAY_SECONDS", 0.1), ("MOST_INPUTS", 0)])
def test_limits_on_a_run(trainer, monkeypatch, limit, value):
    monkeypatch.setattr(flying, limit, value)
    with trainer.flight(trainer.join("Ana")) as pilot:
        with suppress(ConnectionClosed):
            pilot.send("set mode", mode="add")
        assert "at most" in pilot.until("error")["error"]


def test_malformed_messages_are_refused_and_the_flight_goes_on(trainer):
    speed = '{"id": 1, "input": {"kind": "set UAV speed", "speed": %s}}'
    bad = ["", "{", "[]", b"\xff", "[" * 5000, '{"id": "1", "input": {}}', '{"id": 1}']
    bad += [speed % value for value in ("NaN", "1e999", '"\\ud800"', "9" * 400)]
    with trainer.flight(trainer.join("Ana")) as pilot:
        pilot.do("select UAV", uav="Avocet")
        for message in bad:
            pilot.socket.send(message)
            assert pilot.until("ack", "refused", "error")["type"] == "refused", message
        assert pilot.do("set mode", mode="add")["type"] == "ack"


ABUSES = {
    "large": (lambda socket: socket.send("x" * 9000), "too large"),
    "huge": (lambda socket: socket.send("x" * 70_000), None),
    "flood": (lambda socket: [socket.send("") for _ in range(3000)], "Too many messages"),
    "fragments": (lambda socket: socket.send(["x" * 1000] * 70), None),
}


@pytest.mark.parametrize("name", ABUSES)
def test_abuse_ends_only_its_senders_flight(trainer, name):
    abuse, words = ABUSES[name]
    with trainer.flight(trainer.join("Ana")) as ana, trainer.flight(trainer.join("Ben")) as ben:
        ben.until("started")
        with suppress(ConnectionClosed):
            abuse(ben.socket)
        with pytest.raises(ConnectionClosed):
            ben.until("ended", "refused" if words is None else "ack")
        assert words is None or words in ben.heard[-1]["error"]
        assert ana.do("set mode", mode="add")["type"] == "ack"


def test_a_flood_is_read_in_pieces_too_small_to_hold_up_other_flights(trainer, monkeypatch):
    sizes, receive = [], WebSocketsSansIOProtocol.data_received

    def measured(protocol, data):
        sizes.append(len(data))
        receive(protocol, data)

    monkeypatch.setattr(WebSocketsSansIOProtocol, "data_received", measured)
    with trainer.flight(trainer.join("Ana")) as ana:
        ana.until("started")
        empty_pong = b"\x8a\x80mask"
        ana.socket.socket.sendall(empty_pong * 20_000)
        assert ana.do("set mode", mode="add")["type"] == "ack"
    assert sum(sizes) > 120_000
    assert max(sizes) <= 16 * 1024


def test_silent_sockets_make_way_for_a_trainee(trainer, monkeypatch):
    monkeypatch.setattr(airfield, "MOST_UNKNOWN_SOCKETS", 2)
    monkeypatch.setattr(airfield, "GREETING_SECONDS", 600)
    with ExitStack() as stack:
        silent = [stack.enter_context(trainer.socket()) for _ in range(2)]
        assert trainer.short_run(trainer.join("Ana"))
        assert "Send a token" in silent[0].recv(timeout=30)


class StalledSocket:
    """A reader that takes nothing until it is told to, and says nothing."""

    def __init__(self):
        self.reading, self.heard = asyncio.Event(), []

    async def receive(self):
        await asyncio.Future()

    async def send_text(self, text):
        await self.reading.wait()
        self.heard.append(json.loads(text))

    async def close(self, code):
        pass


def test_a_slow_reader_gets_the_newest_view_and_every_event(monkeypatch):
    monkeypatch.setattr(Schedule, "take", lambda *_: 400)
    engine = Engine(shipped_missions()[0])
    engine.apply(inputs.SetSimulationSpeed(1000))

    async def fly():
        socket = StalledSocket()
        flight = Flight(socket, engine)
        await flight.fly()
        socket.reading.set()
        await flight.take_leave()
        return socket.heard

    _, tick, ended = asyncio.run(fly())
    assert (tick["tick"], ended["outcome"]) == (engine.tick, engine.outcome)
    assert tick["events"] == [event._asdict() for event in engine.events]
    assert len(tick["events"]) > 5


def test_a_connection_that_takes_nothing_is_given_up(tmp_path, monkeypatch):
    monkeypatch.setattr(flying, "PATIENCE_SECONDS", 0.05)
    logbook = Logbook(tmp_path)
    flight = Flight(StalledSocket(), logbook.start("Ana", shipped_missions()[0]))
    asyncio.run(asyncio.wait_for(flight.fly(), 30))
    assert logbook.entries()[0].outcome == "unfinished"


def test_a_peer_that_answers_no_ping_is_given_up(start_trainer, monkeypatch):
    monkeypatch.setitem(serving._PINGS, "ws_ping_interval", 0.2)
    monkeypatch.setitem(serving._PINGS, "ws_ping_timeout", 0.2)
    trainer = start_trainer()
    with trainer.flight(trainer.join("Ana")) as pilot:
        monkeypatch.setattr(pilot.socket.protocol, "send_frame", lambda _: None)
        with pytest.raises(ConnectionClosed, match="ping timeout"):
            pilot.until("ended")
    assert praxigram.read(trainer.folder).runs["outcome"].to_list() == ["unfinished"]
