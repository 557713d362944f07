"""The guidance page by touch, with slips of the finger, stale tabs, and a server that goes away."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager

import polars as pl
import pytest
from playwright.sync_api import expect as expect_within

import praxigram
from praxigram.live.guidance import guidance_app
from tests.live.test_notes import PICTURES
from tests.live.test_server import begin
from tests.servers import serving
from tests.tea import STEPS

SIZES = {"phone": (360, 640), "tablet": (1024, 768)}
# Every wait is for a state, and this limit only ends a test that has failed.
PATIENCE = 120_000
expect = type(expect_within)()
expect.set_options(timeout=PATIENCE)

either_size = pytest.mark.parametrize("device", SIZES, indirect=True)


@pytest.fixture
def device(chromium, request):
    width, height = SIZES[getattr(request, "param", "phone")]
    size, faults = {"width": width, "height": height}, []
    context = chromium.new_context(viewport=size, has_touch=True, is_mobile=True)
    context.set_default_timeout(PATIENCE)
    context.on("weberror", lambda fault: faults.append(str(fault.error)))
    yield context
    context.close()
    assert faults == []


def visit(device, address, at=""):
    page = device.new_page()
    page.goto(f"{address}/{at}")
    return page


def start(page, name="Ana", level="Adapt to me"):
    page.fill("[name=operator]", name)
    page.select_option("[name=level]", label=level)
    page.get_by_role("button", name="Start", exact=True).tap()
    expect(page.locator("#who")).to_contain_text(name)
    return page


def do(page, *steps, among="#next"):
    for step in steps:
        page.locator(among).get_by_role("button", name=step, exact=True).tap()
        expect(page.locator("#undo")).to_have_text(f"Undo “{step}”")


def shows(page, *steps):
    expect(page.locator("#bench")).to_be_visible()
    expect(page.locator("#trail li")).to_have_text([re.compile(f"^{step}") for step in steps])


@either_size
def test_a_double_tap_is_one_step_and_undo_takes_it_back(device, client):
    device.clock.install(time=0)
    page = start(visit(device, client.base_url))
    expect(button := page.locator("#next button").first).to_be_enabled()
    device.clock.pause_at(3600)
    box = button.bounding_box()
    finger = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    with page.expect_response("**/events"):
        page.touchscreen.tap(*finger)
    expect(button).to_have_text("boil")
    device.clock.run_for(300)
    page.touchscreen.tap(*finger)
    assert page.evaluate("(at) => document.elementFromPoint(...at).textContent", finger) == "boil"
    device.clock.resume()
    page.tap("#undo")
    shows(page)
    do(page, "fill")
    page.tap("#restart")
    page.get_by_role("button", name="Undo “Start again”").tap()
    shows(page, "fill")


@either_size
def test_a_skip_is_on_the_screen_and_its_directions_agree(device, client):
    page = start(visit(device, client.base_url))
    do(page, "fill")
    page.tap("#others summary")
    do(page, "warm", among="#all-steps")
    warning = page.locator("#warning-title")
    expect(warning).to_have_text("Skipped: boil")
    expect(warning).to_be_in_viewport(ratio=1)
    page.locator("#leave").scroll_into_view_if_needed()
    expect(warning).to_be_in_viewport(ratio=1)
    expect(page.locator("#headline")).to_have_text("boil")
    do(page, "boil", "measure")
    expect(warning).to_be_hidden()
    expect(page.locator("#trail small")).to_have_count(1)


def test_a_quick_first_timer_is_guided_to_the_end(device, client):
    page, session = start(visit(device, client.base_url)), begin(client, "Ana")
    for number, step in enumerate(STEPS, 1):
        expect(page.locator("#headline")).to_have_text(step)
        client.post(f"{session}/events", json={"event": "done", "step": step, "end": 2 * number})
    expect(page.locator("#headline")).to_have_text("All done")
    expect(page.locator("#level")).to_contain_text("Every step")


def test_the_risk_of_failure_rises_on_the_way_that_failed(device, tmp_path):
    ways = ["abcd", "abxd"] * 15
    rows = [(str(run), step) for run, way in enumerate(ways) for step in way]
    study = praxigram.Study(
        steps=pl.DataFrame(rows, ["run", "step"], orient="row"),
        runs=pl.DataFrame({"run": [str(run) for run in range(30)], "score": [1, 0] * 15}),
    )
    (path := tmp_path / "task.json").write_text(
        praxigram.learn_task(study, jobs=1).model.model_dump_json()
    )
    with serving(guidance_app(path)) as address:
        page = start(visit(device, address))
        do(page, "a", "b")
        expect(page.locator("#risk")).to_have_text(re.compile(r"^[45]\d%$"))
        session = page.url.rpartition("/")[2]
        event = {"event": "done", "step": "x"}
        page.request.post(f"{address}/api/sessions/{session}/events", data=event)
        expect(page.locator("#risk")).to_have_text(re.compile(r"^[7-9]\d%$"))


def test_adapt_to_me_holds_on_rejoining_and_back_shows_nobody(device, client):
    page = start(visit(device, client.base_url), level="Only the hard steps")
    expect(page.locator("#level")).to_have_text("Only the hard steps")
    page.tap(".brand")
    start(page)
    expect(page.locator("#manner")).to_contain_text("This adapts as you work.")
    page.tap(".brand")
    expect(page.locator("#home")).to_be_visible()
    expect(page.locator("[name=operator]")).to_have_value("")
    page.go_back()
    assert "session" not in page.url
    assert page.text_content("#who") == ""
    for path in ("/", "/main.js", "/api/sessions", begin(client, "Ana")):
        assert client.get(path).headers["cache-control"] == "no-store"


def test_ending_a_session_asks_first_and_clears_every_screen(device, client):
    hers = start(visit(device, client.base_url))
    do(hers, "fill")
    viewer, asked = visit(device, client.base_url), []
    viewer.get_by_role("link", name="Ana").tap()
    viewer.once("dialog", lambda dialog: (asked.append(dialog.message), dialog.dismiss()))
    viewer.tap("#leave")
    do(hers, "boil")
    assert "the session of Ana" in asked[0]
    viewer.once("dialog", lambda dialog: dialog.accept())
    viewer.tap("#leave")
    expect(hers.locator("#problem")).to_contain_text("This session has ended.")
    expect(viewer.locator("#home")).to_be_visible()
    viewer.go_back()
    for page in (hers, viewer):
        assert "boil" not in page.content()


def test_a_dropped_connection_and_a_lost_answer_count_a_step_once(device, client):
    sockets = []
    device.route_web_socket("**/socket", lambda it: sockets.append((it, it.connect_to_server())))
    page = start(visit(device, client.base_url))
    do(page, "fill")
    # The step reaches the server, and neither its answer nor the new view comes back.
    sockets[0][1].on_message(lambda _: None)
    page.route("**/events", lambda route: (route.fetch(), route.abort()), times=1)
    do(page, "boil")
    # The page has connected anew. Now that connection drops, and a sensor goes on meanwhile.
    sockets[-1][0].close()
    client.post(f"{begin(client, 'Ana')}/events", json={"event": "done", "step": "warm"})
    shows(page, "fill", "boil", "warm")
    assert len(sockets) >= 3
    page.reload()
    shows(page, "fill", "boil", "warm")


@contextmanager
def command(model_file, study, port):
    """`praxigram guide`, which is killed at the end of the block."""
    line = [sys.executable, "-m", "praxigram", "guide", model_file, "-o", study, "--port", port]
    env = os.environ | {"PYTHONUNBUFFERED": "1"}
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True, env=env) as server:
        try:
            yield re.search(r"http://\S+", server.stdout.readline())[0]
        finally:
            server.kill()


def test_a_session_and_a_typed_note_outlive_a_killed_server(device, model_file, tmp_path):
    with command(model_file, tmp_path / "class", "0") as address:
        notes = visit(device, address, "#notes")
        page = start(visit(device, address))
        do(page, "fill", "boil")
        expect(notes.locator("textarea").first).to_be_visible()
    expect(page.locator("#problem")).to_contain_text("The connection to the guide is lost.")
    expect(page.locator("#bench")).to_be_hidden()
    notes.locator("textarea").first.fill("Cold water.")
    notes.get_by_role("button", name="Save text").first.tap()
    expect(notes.locator("output").first).to_contain_text("Not saved. The server does not answer")
    with command(model_file, tmp_path / "class", address.rpartition(":")[2]):
        shows(page, "fill", "boil")
        expect(page.locator("#problem")).to_be_hidden()
        do(page, "warm")
        notes.reload()
        expect(notes.locator("textarea").first).to_have_value("Cold water.")
    steps = praxigram.read(tmp_path / "class").table("steps")
    assert steps["step"].to_list() == ["fill", "boil", "warm"]


def test_a_reload_loses_no_typing_and_a_stale_tab_no_newer_note(device, client):
    stale = visit(device, client.base_url)
    stale.fill("[name=operator]", "An")
    stale.reload()
    expect(stale.locator("[name=operator]")).to_have_value("An")
    stale.tap("#to-notes")
    note = stale.locator(".step-note").first
    expect(note).to_be_visible()
    client.put("/api/text?step=fill", json={"text": "Newer."})
    # Its answer holds the newer text, which must not pass for having been seen.
    picture = {"name": "a.png", "mimeType": "image/png", "buffer": PICTURES["png"]}
    note.locator("[type=file]").set_input_files(picture)
    expect(note.locator("img")).to_be_visible()
    note.locator("textarea").fill("Mine.")
    note.get_by_role("button", name="Save text").tap()
    expect(note.locator("blockquote")).to_be_visible()
    stale.reload()
    expect(note.locator("textarea")).to_have_value("Mine.")
    expect(note.locator("blockquote")).to_have_text("Newer.")
    note.get_by_role("button", name="Replace it with mine").tap()
    expect(note.locator("output")).to_have_text("Saved.")
    assert client.get("/api/model").json()["tasks"][0]["steps"][0]["text"] == "Mine."

    note.locator("[type=file]").set_input_files(picture | {"buffer": PICTURES["png"][:-30]})
    expect(note.locator("output")).to_contain_text("cut short")
    assert client.get("/api/picture?step=fill").content == PICTURES["png"]
