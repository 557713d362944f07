"""The instructor's page and the replay, in a real browser."""

import re

import pytest
from playwright.sync_api import expect

from praxigram.live.trainer import Access
from praxigram.live.trainer.access import Roster
from praxigram.live.trainer.logbook import Logbook
from praxigram.simulation.uav.engine import replay
from tests.live.trainer.scripted_runs import record

MARKUP = "<i>trainee</i> 1"


@pytest.fixture
def page(chromium, patient):
    errors = []
    page = chromium.new_page(viewport={"width": 1280, "height": 800})
    page.set_default_timeout(30_000)
    page.on("pageerror", errors.append)
    yield page
    page.close()
    assert errors == []


def test_the_instructor_follows_a_class_without_exposing_it(page, study_folder, start_trainer):
    logbook = Logbook(study_folder)
    finished = record(logbook, MARKUP)
    record(logbook, "trainee 2", until=100)
    room = start_trainer(access=Access.create())
    newcomer = room.knock("trainee 3").json()
    page.clock.install()

    page.goto(f"{room.address}/instructor.html#wrong")
    expect(page.locator("#wrong-key")).to_be_visible()
    page.fill("#key", f"{room.address}/instructor.html#{room.access.instructor_key}")
    page.keyboard.press("Enter")
    expect(page.locator("#join-code")).to_have_text(room.access.join_code)
    assert "#" not in page.url
    assert not re.search(r"\d found|trainee</i>", page.inner_text("main"))
    assert newcomer["personal_code"] not in page.content()

    # On a busy machine, the choice is made before the browser tells of the unfolding.
    page.evaluate("""() => new Promise((resolve) => {
        const [codes, whose] = document.querySelectorAll("#codes, #whose");
        codes.addEventListener("toggle", () => resolve());
        codes.querySelector("summary").click();
        whose.value = "trainee 3";
        whose.dispatchEvent(new Event("change"));
    })""")
    expect(page.locator("#personal-code")).to_have_text(newcomer["personal_code"])
    page.click("#codes summary")
    assert newcomer["personal_code"] not in page.content()
    page.click("#results summary")
    expect(page.locator("#runs th")).to_have_text(["trainee 2", MARKUP])
    expect(page.locator("#runs tr:has(.unfinished) th")).to_have_text(["trainee 2"])
    entry = logbook.entry(finished.run)
    expect(page.locator("#grid tr", has_text=MARKUP)).to_contain_text(
        f"{entry.targets_detected} of {entry.targets} found, {entry.vehicles_lost} lost"
    )

    link = page.locator(f"#runs a[href='/replay.html?run={finished.run}']")
    link.focus()
    page.locator("#runs th").last.evaluate("cell => getSelection().selectAllChildren(cell)")
    with room.flight(newcomer["token"]) as pilot:
        pilot.until("tick")
        page.clock.fast_forward(3000)
        expect(page.locator("#flying .flying bdi")).to_have_text(["trainee 3"])
    expect(page.locator("#runs tr")).to_have_count(3)
    expect(link).to_be_focused()
    assert page.evaluate("getSelection().toString()") == MARKUP

    page.select_option("#filter", MARKUP)
    link.click()
    expect(page.locator("#about")).to_contain_text(MARKUP)
    expect(page.locator("#back")).to_have_text("Your class")
    page.go_back()
    expect(page.locator("#runs th")).to_have_text([MARKUP])

    page.click("#runs a:text('Debrief')")
    expect(page.locator("#who")).to_contain_text(MARKUP, timeout=30_000)
    expect(page.locator("#again")).to_be_hidden()
    page.click("#back")
    expect(page.locator("#join-code")).to_have_text(room.access.join_code)


def test_an_unfinished_run_replays_as_far_as_it_goes(page, study_folder, start_trainer):
    journal = record(Logbook(study_folder), MARKUP, until=800)
    engine = journal.engine
    alerts = [event for event in engine.events if event.kind == "alert"]

    def expect_fuel_at(seconds):
        view = replay(engine.mission, engine.history, until=round(seconds * 20)).view()
        expect(page.locator("#fuel li")).to_contain_text(
            [f"{uav.name}{round(uav.fuel)} L" for uav in view.uavs]
        )

    page.goto(f"{start_trainer().address}/replay.html?run={journal.run}&t=12")
    expect(page.locator("#position")).to_have_text("0:12 of 0:40")
    expect_fuel_at(12)
    expect(page.locator("#lane-alerts .sign")).to_have_count(len(alerts))
    page.keyboard.press("ArrowRight")
    expect_fuel_at(13)

    last_alert = page.locator("#events button:has([data-kind=alert])").last
    last_alert.click()
    expect(last_alert).to_have_attribute("aria-current", "true")
    expect_fuel_at(alerts[-1].time)

    # A click a little before an alert's mark still lands on the alert.
    box = page.locator("#lane-alerts .sign").first.bounding_box()
    page.mouse.click(box["x"] + 1, box["y"] + box["height"] / 2)
    first_alert = page.locator("#events button:has([data-kind=alert])").first
    expect(first_alert).to_have_attribute("aria-current", "true")
    expect(page.locator("#scrub")).to_have_value(str(round(alerts[0].time * 20)))

    width = page.locator("#scrub").bounding_box()["width"]
    page.click("#scrub", position={"x": width * 0.91, "y": 10})
    expect(page.locator("#position")).to_have_text("0:36 of 0:40")
    page.select_option("#rate", "8")
    page.click("#play")
    expect(page.locator("#events [aria-current]")).to_contain_text("The record stops here")
    expect(page.locator("#play")).to_have_text("Play")
    expect_fuel_at(40)


def test_back_shows_nothing_of_a_trainee_who_signed_out(page, study_folder, start_trainer):
    run = record(Logbook(study_folder), "trainee 1").run
    room = start_trainer(access=Access.create())
    page.goto(room.address)
    page.fill("#name", "trainee 1")
    page.fill("#join-code", room.access.join_code)
    page.keyboard.press("Enter")
    page.fill("#personal-code", Roster(study_folder, [], room.access).trainees()[0].personal_code)
    page.keyboard.press("Enter")
    with page.expect_response(f"**/api/runs/{run}/debrief") as debrief:
        page.get_by_role("link", name="Debrief").click()
    assert debrief.value.headers["cache-control"] == "no-store"
    expect(page.locator("body")).to_contain_text("trainee 1")
    page.click("#back")
    page.click("#sign-out")
    page.go_back()
    expect(page.locator("#problem")).to_contain_text("This run cannot be shown here")
    assert "trainee 1" not in page.inner_text("body")
