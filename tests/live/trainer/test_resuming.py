"""Pausing and resuming: in the journal, on the socket and in a browser."""

import json
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from playwright.sync_api import expect

import praxigram
from praxigram.errors import InputError
from praxigram.live.trainer import Access, airfield, flying, trainer_app
from praxigram.live.trainer.logbook import Logbook
from praxigram.live.trainer.playback import Playback
from praxigram.simulation.uav import inputs as do
from praxigram.simulation.uav.mission import shipped_missions
from praxigram.simulation.uav.scripted.operator import fly
from praxigram.simulation.uav.scripted.styles import STYLES
from tests.live.trainer.player import WAYPOINTS, recorded
from tests.live.trainer.scripted_runs import record
from tests.servers import serving

FORMATS = Path(__file__).parents[2] / "formats"
SET_HIDDEN = """(value) => {
    Object.defineProperty(document, "hidden", { value, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
}"""


def marks(playback):
    lines = playback.contents.lines
    return [(line.kind, line.label) for line in lines if line.kind in ("pause", "resume")]


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    """A scripted flight, and a study in which it was never paused."""
    folder = tmp_path_factory.mktemp("unbroken")
    record(Logbook(folder), "Ana")
    return fly(shipped_missions()[0], next(iter(STYLES.values())), Random(0)), folder


@settings(max_examples=20, deadline=None, derandomize=True, database=None)
@given(st.floats(0, 0.999), st.sampled_from(["torn", "whole", "no newline", "last but one"]))
def test_a_run_cut_anywhere_resumes_to_the_same_end(tmp_path_factory, unbroken, share, cut):
    flown, original = unbroken
    folder = tmp_path_factory.mktemp("cut")
    shutil.copytree(original, folder, dirs_exist_ok=True)
    (path,) = folder.glob("flights/*")
    data = path.read_bytes()
    first, last = data.index(b"\n") + 1, data.rindex(b"\n", 0, -1) + 1
    torn = first + int(share * (last - first))
    whole = data.rindex(b"\n", 0, torn) + 1
    sizes = {"torn": torn, "whole": whole, "no newline": whole - 1, "last but one": last}
    path.write_bytes(data[: sizes[cut]])

    journal = Logbook(folder).resume("Ana", path.stem)
    paused = journal.engine.outcome is None
    for tick, action in flown.history[len(journal.engine.history) :]:
        journal.advance(tick - journal.engine.tick)
        journal.apply(action)
    journal.advance(flown.tick - journal.engine.tick)

    again = Playback(path)
    assert (again.disagreement, again.events) == (None, flown.events)
    assert again.views(again.ticks, 1) == [flown.view()]
    assert marks(again) == [("pause", "server stopped"), ("resume", "")] * paused
    ours, theirs = praxigram.read(folder), praxigram.read(original)
    assert (ours.runs["pauses"].item(), ours.omissions) == (paused, ())
    for name, table in theirs.tables.items():
        assert (
            ours.table(name).drop("pauses", strict=False).equals(table.drop("pauses", strict=False))
        )


def test_the_second_format_opens_with_its_pauses_and_its_undo():
    sample = FORMATS / "flight-2.jsonl"
    run = Playback(sample)
    assert (run.disagreement, run.pauses) == (None, [2.0, 3.0])
    assert [label for _, label in marks(run)] == ["connection lost", "", "server stopped", ""]
    first, last = run.views(0, 2, every=run.ticks)
    assert last.uavs[0].route == first.uavs[0].route
    row = praxigram.read(sample).runs.select("outcome", "duration", "pauses").row(0)
    assert row == ("aborted", 4.0, 2)


def test_an_unfinished_run_of_the_first_format_is_listed_and_left_alone(tmp_path):
    lines = (FORMATS / "flight-1.jsonl").read_text().splitlines(keepends=True)[:9]
    header = json.loads(lines[0])
    (tmp_path / "flights").mkdir()
    (path := tmp_path / "flights" / f"{header['run']}.jsonl").write_text("".join(lines))
    book = Logbook(tmp_path)
    assert ([entry.outcome for entry in book.entries()], book.resumable()) == (["unfinished"], {})
    with pytest.raises(InputError, match="no longer paused"):
        book.resume(header["operator"], header["run"])
    assert path.read_text() == "".join(lines)


def test_only_ones_own_latest_sound_run_resumes(tmp_path):
    book = Logbook(tmp_path)
    given_up, latest = (record(book, "Ana", until=40).run for _ in range(2))
    for operator, run in [("Ana", given_up), ("Ben", latest)]:
        with pytest.raises(InputError, match="no longer paused"):
            book.resume(operator, run)
    path = book.path(latest)
    path.write_text(path.read_text().replace('"fuel":190', '"fuel":191', 1))
    with pytest.raises(InputError, match="cannot be resumed"):
        book.resume("Ana", latest)
    assert book.resumable() == {}


def test_a_silent_page_stops_the_clock_and_gives_way_to_another(trainer, monkeypatch):
    monkeypatch.setattr(airfield, "HANDOVER_SECONDS", 0.01)
    monkeypatch.setattr(flying, "PAUSE_AFTER_SECONDS", 0.01)
    token = trainer.join("Ana")
    with trainer.flight(token, until=3) as silent:
        run = silent.until("started")["run"]
        while trainer.ask("me", token).json()["runs"][0]["outcome"] == "flying":
            time.sleep(0.1)  # Faster asking would meet the server's limit on requests.
        with trainer.flight(token, None, resume=run, until=0) as second:
            assert second.until("tick")["tick"] == 3
            assert "another tab" in silent.until("error")["error"]
            assert marks(recorded(trainer.folder)) == [("pause", "connection lost")]
            second.socket.send('{"until": 5}')
            while second.until("tick")["tick"] < 5:
                pass
            second.do("abort")
            assert second.until("ended")["run"] == run
    assert (recorded(trainer.folder).ticks, recorded(trainer.folder).disagreement) == (5, None)


def test_a_reload_a_lost_network_and_sleep_each_pause_the_flight(trainer, visit, clock):
    player = visit(trainer.address, screen=(1024, 768), touch=True)
    page, resume = player.page, player.page.locator("#resume")
    page.clock.install()
    player.join("Ana")
    player.start("Coast watch")
    player.press("#fleet [data-uav=Avocet]")
    player.press("[data-mode=add]")
    player.click(200, 30)
    player.press("[data-speed='1000']")
    clock.await_inputs(4)
    clock.run_to(label="destroyed")
    tick = clock.engine.tick

    def offline():
        page.context.set_offline(True)
        expect(page.locator("#paused")).to_be_visible()
        page.context.set_offline(False)

    def asleep():
        for hidden in (True, False):
            page.evaluate(SET_HIDDEN, hidden)
            expect(page.locator("#paused")).to_be_visible()

    def silence():
        # The server is never told that this connection is over.
        page.evaluate("WebSocket.prototype.close = () => {}; 0")
        page.clock.fast_forward(15_000)
        expect(page.locator("#paused")).to_be_visible()

    def left_for_later():
        page.reload()
        player.press("#paused-leave")
        expect(page.locator("#runs")).to_contain_text("Paused")
        player.press("#go-on")

    for interrupt in (page.reload, offline, asleep, silence, left_for_later):
        interrupt()
        expect(resume).to_be_enabled()
        expect(page.locator("#paused-words")).to_contain_text("speed 1000")
        expect(page.locator(WAYPOINTS)).to_have_count(6)
        expect(page.locator("#fleet [data-uav=Bittern]")).to_contain_text("lost")
        assert clock.engine.tick == tick
        player.press("#resume")
        clock.run_to(tick := tick + 2)

    player.press("#abort")
    player.press("#confirm-yes")
    page.wait_for_url("**/debrief.html*")
    run = recorded(trainer.folder)
    assert marks(run) == [("pause", "connection lost"), ("resume", "")] * 5
    assert (run.disagreement, run.views(run.ticks, 1)) == (None, [clock.engine.view()])


def test_a_flight_goes_on_after_its_server_is_killed(study_folder, visit):
    command = [sys.executable, "-m", "praxigram", "fly", "-o", study_folder]
    command += ["--host", "127.0.0.1", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            said = "".join(server.stdout.readline() for _ in range(3))
            address, port, key = re.search(r"(http\S+:(\d+))/instructor.html#(\S+)", said).groups()
            code = re.search(r"Join code +(\S+)", said)[1]
            with pytest.raises(InputError, match="Another Praxigram server"):
                trainer_app(study_folder)
            player = visit(address, screen=(390, 844), touch=True)
            page = player.page
            page.get_by_label("Join code").fill(code)
            player.join("Ana")
            player.start("Coast watch")
            player.click(30, 40)
            player.press("[data-mode=add]")
            player.click(200, 30)
            expect(page.locator(WAYPOINTS)).to_have_count(6)
        finally:
            server.kill()
    expect(page.locator("#paused-words")).to_contain_text("Trying to reach the server")

    access = Access.create(folder=study_folder)
    assert (access.join_code, access.instructor_key) == (code, key)
    with serving(trainer_app(study_folder, access=access), port=int(port)):
        expect(page.locator("#resume")).to_be_enabled()
        player.press("#resume")
        player.press("#undo")
        expect(page.locator(WAYPOINTS)).to_have_count(5)
        player.press("#abort")
        player.press("#confirm-yes")
        expect(page.locator("#again")).to_be_visible()
        expect(page.locator("#summary")).to_contain_text("You aborted the mission")
    run = recorded(study_folder)
    assert ("pause", "server stopped") in marks(run)
    assert (run.disagreement, run.history[-2][1]) == (None, do.UndoEdit())
    assert praxigram.read(study_folder).runs["trial", "outcome"].rows() == [(1, "aborted")]
