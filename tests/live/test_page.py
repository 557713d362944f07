"""The page in a real browser, on the simulated sewing study."""

import asyncio

import polars as pl
import pytest
from polars import col

from praxigram import Study
from praxigram.live.guidance import guidance_app, stations
from praxigram.simulation import simulate_sewing
from praxigram.tasks.learn import learn_task
from tests.live.test_classroom_page import PATIENCE, expect
from tests.servers import serving

TASK = "sew a corner"
MARKUP = "<img src=x onerror=alert(1)> & <b>bold</b>"

# Notes what the card says whenever it changes.
WATCH_CARD = """() => {
  window.cards = [];
  const card = document.getElementById("card");
  const note = () => cards.push([card.className, document.getElementById("headline").textContent]);
  new MutationObserver(note).observe(card, {subtree: true, childList: true, attributes: true});
}"""


@pytest.fixture(scope="module")
def sewing():
    return simulate_sewing(rate=5)


@pytest.fixture(scope="module")
def by_skill(sewing):
    return sewing.skill.filter(task=TASK).sort("skill")["run"]


@pytest.fixture(scope="module")
def address(sewing, by_skill, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "task.json"
    path.write_text(learn_task(sewing.study, jobs=1).model.model_dump_json())
    steps = sewing.units.select("run", "operator", "task", "step", "start", "end")
    careless = steps.filter(col("run") == by_skill[-1], col("step") != "pattern")
    recordings = Study(steps=pl.concat([steps, careless.with_columns(run=pl.lit("careless"))]))
    with serving(guidance_app(path, recordings=recordings)) as address:
        yield address


@pytest.fixture(autouse=True)
def at_any_speed(monkeypatch):
    """A replay waits for its page, and a session's clock moves only with its steps."""
    play = stations.ReplayStation._play

    async def play_once_watched(station, steps):
        while not station.watchers:
            await asyncio.sleep(0.01)
        await play(station, steps)

    monkeypatch.setattr(stations.ReplayStation, "_play", play_once_watched)
    monkeypatch.setattr(stations, "monotonic", lambda: 0.0)


@pytest.fixture
def page(chromium, address):
    page, faults = chromium.new_page(), []
    page.set_default_timeout(PATIENCE)
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda sent: sent.url.startswith(address) or faults.append(sent.url))
    page.goto(address)
    yield page
    page.close()
    assert faults == []


def replay(page, run):
    """Replay a run to its end, and give each (kind, headline) that the card showed."""
    page.click(".brand")
    expect(page.locator("#replays")).to_be_visible()
    option = page.locator("option", has_text=f"run {run}")
    page.select_option("[name=recording]", option.get_attribute("value"))
    page.select_option("[name=speed]", "100")
    page.evaluate(WATCH_CARD)
    page.get_by_role("button", name="Replay").click()
    expect(page.locator("#who")).to_contain_text(f"replay of run {run}")
    expect(page.locator("#cue")).to_have_text("End of the run")
    return page.evaluate("cards")


def test_a_replayed_novice_and_expert_get_different_guidance(page, by_skill, sewing):
    novice = replay(page, by_skill[0])
    expect(page.locator("#level")).to_have_text("Every step in detail")
    expert = replay(page, by_skill[-1])
    expect(page.locator("#level")).to_have_text("Only the hard steps")

    assert ["full", "start"] in novice
    assert ["quiet", "Carry on"] not in novice
    settled = expert[expert.index(["quiet", "Carry on"]) :]
    planted = sewing.difficulty.filter(col("task") == TASK, col("class") == "skill-required")
    assert {name for kind, name in settled if kind in ("full", "brief")} == set(planted["step"])


def test_a_skipped_step_is_pointed_out_even_to_an_expert(page):
    replay(page, "careless")
    expect(page.locator("#warning")).to_be_visible()
    expect(page.locator("#warning-title")).to_have_text("Skipped: pattern")


def test_an_instructors_notes_reach_someone_who_taps_through_on_a_phone(page):
    page.set_viewport_size({"width": 390, "height": 800})
    picture = {"name": "a.png", "mimeType": "image/png", "buffer": page.screenshot()}
    page.click("#to-notes")
    page.select_option("#notes-task", TASK)
    note = page.locator(".step-note", has=page.locator("h2", has_text="start"))
    note.locator("textarea").fill(MARKUP)
    note.get_by_role("button", name="Save text").click()
    expect(note.locator("output")).to_have_text("Saved.")
    note.locator("[type=file]").set_input_files(picture)
    expect(note.locator("img")).to_be_visible()

    page.click(".brand")
    page.fill("[name=operator]", MARKUP)
    page.select_option("[name=task]", TASK)
    page.get_by_role("button", name="Start", exact=True).click()
    for step in ("speed", "pattern"):
        page.locator("#next").get_by_role("button", name=step).click()
        expect(page.locator("#trail li").last).to_have_text(step)
    expect(page.locator("#words")).to_have_text(MARKUP)
    expect(page.locator("#who")).to_contain_text(MARKUP)
    expect(page.locator("#picture")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 390
