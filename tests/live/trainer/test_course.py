"""The class's name, missions and pass standard, and the instructor who sets them."""

import html
import re
import shutil
from pathlib import Path
from random import Random

import pytest
from playwright.sync_api import expect

import praxigram
from praxigram.errors import InputError
from praxigram.live.trainer import Access
from praxigram.live.trainer.class_analysis import analyze_class
from praxigram.live.trainer.course import Course
from praxigram.live.trainer.logbook import Entry, Logbook
from praxigram.readers.flights.class_settings import SETTINGS_FILE, ClassSettings
from praxigram.report.page import render_report
from praxigram.report.sentences import AT_TERMINAL
from praxigram.simulation.uav import inputs as do
from praxigram.simulation.uav.mission import shipped_missions
from tests.live.trainer.scripted_runs import idle, record, write

SAMPLE = Path(__file__).parents[2] / "formats" / "class-1.json"
COAST, FLOOD = "coast-watch", "flood-plain"
NAME = "<b>Tuesday</b> & co"
GOOD, POOR = ("complete", 90, 3, 0), ("time limit", 90, 2, 0)


def false_start(book, operator):
    journal = book.start(operator, shipped_missions()[0], simulated=True)
    journal.advance(40)
    journal.apply(do.Abort())


@pytest.mark.parametrize(
    ("runs", "standard", "status"),
    [
        ([(COAST, GOOD)], {}, "not yet"),
        ([(COAST, GOOD)], {"every_mission": False}, "met"),
        ([(COAST, GOOD), (FLOOD, GOOD)], {}, "met"),
        ([(COAST, GOOD), (FLOOD, GOOD)], {"last": 2}, "not yet"),
        ([(COAST, GOOD), (FLOOD, GOOD), (COAST, POOR)], {}, "lapsed"),
        ([(COAST, POOR), (FLOOD, GOOD)], {"percent_found": 66}, "met"),
        ([(COAST, POOR), (FLOOD, GOOD)], {"percent_found": 67}, "not yet"),
        ([(COAST, ("complete", 15, 3, 1)), (FLOOD, GOOD)], {}, "not yet"),
        ([(COAST, ("complete", 15, 3, 1)), (FLOOD, GOOD)], {"most_lost": 1}, "met"),
        ([(COAST, GOOD), (FLOOD, GOOD), (COAST, ("aborted", 2, 0, 0))], {}, "met"),
        ([(COAST, GOOD), (FLOOD, GOOD), (COAST, ("aborted", 20, 0, 0))], {}, "lapsed"),
        ([(COAST, GOOD), (FLOOD, GOOD), (COAST, ("unfinished", 50, 0, 1))], {}, "met"),
        ([(COAST, GOOD), (FLOOD, GOOD), ("forest-fire", POOR)], {}, "met"),
    ],
)
def test_who_has_passed(tmp_path, runs, standard, status):
    course = Course(tmp_path, shipped_missions())
    standard = {"percent_found": 100, "most_lost": 0} | standard
    course.change(ClassSettings(missions=[COAST, FLOOD], standard=standard))
    entries = [
        Entry(f"run-{trial}", "Ana", task, trial, "", outcome, seconds, 3, found, 3, lost)
        for trial, (task, (outcome, seconds, found, lost)) in enumerate(runs, 1)
    ]
    assert course.standings(entries[:0]) == {}
    assert course.standings(entries)["Ana"].status == status


def test_the_first_format_of_settings_opens_and_a_damaged_one_is_refused(tmp_path):
    shutil.copy(SAMPLE, tmp_path / SETTINGS_FILE)
    course = Course(tmp_path, shipped_missions())
    assert (course.settings.name, course.settings.standard.last) == ("Tuesday group", 2)
    assert [mission.name for mission in course.missions] == [COAST, FLOOD]
    assert Course(tmp_path, shipped_missions()[3:]).in_force.missions == ("mountain-storm",)
    (tmp_path / SETTINGS_FILE).write_text("{")
    with pytest.raises(InputError, match="is damaged"):
        Course(tmp_path, shipped_missions())


def test_the_commands_hold_a_class_to_the_standard_set_on_the_page(study_folder, tmp_path):
    book, course = Logbook(study_folder), Course(study_folder, shipped_missions()[:1])
    record(book, "Ana")
    false_start(book, "Ana")
    write(book, "Ben", idle(shipped_missions()[0], Random(0)))
    assert praxigram.read(study_folder).standard is None

    def statuses(result):
        return dict(result.operators["operator", "status"].rows())

    standard = {"percent_found": 100, "most_lost": 0}
    course.change(ClassSettings(standard=standard))
    study = praxigram.read(study_folder)
    on_page = {name: one.status for name, one in course.standings(book.entries()).items()}
    assert on_page == {"Ana": "met", "Ben": "not yet"}
    assert statuses(praxigram.analyze_study(study, jobs=1)["standard"]) == on_page
    assert statuses(praxigram.check_standard(study, last=2))["Ana"] == "not yet"
    assert statuses(praxigram.check_standard(study, "score>=0"))["Ben"] == "met"

    # A mission that nobody has flown is still to be passed.
    Course(study_folder, shipped_missions()).change(ClassSettings(standard=standard))
    assert statuses(praxigram.check_standard(praxigram.read(study_folder)))["Ana"] == "not yet"

    record(Logbook(tmp_path / "other"), "Cleo")
    both = praxigram.read(tmp_path)
    assert both.standard is None
    assert any("do not share one pass standard" in note for note in both.notes)
    (study_folder / "study.toml").write_text('[standard]\nrequire = ["score>=0.5"]\n')
    stated = praxigram.read(study_folder)
    assert stated.standard.require == ("score>=0.5",)
    assert any("in place of" in note for note in stated.notes)


def test_bad_settings_change_nothing(trainer):
    for bad in ({"missions": []}, {"missions": ["?"]}, {"name": "x" * 61}, {"standard": {}}):
        assert trainer.put("/api/class/settings", json=bad).status_code == 400
    assert not (trainer.folder / SETTINGS_FILE).exists()


def test_the_instructor_runs_the_class_from_a_tablet(study_folder, start_trainer, visit):
    book = Logbook(study_folder)
    ana = book.entry(record(book, "Ana").run)
    assert (ana.targets_detected, ana.vehicles_lost) == (3, 0)
    false_start(book, "Ana")
    record(book, "Ben", until=100)
    room = start_trainer(access=Access.create())
    link = f"{room.address}/instructor.html#{room.access.instructor_key}"
    player = visit(link, refusals=[401], screen=(1024, 768), touch=True)
    page = player.page

    player.press("#setup summary")
    page.get_by_label("Name of the class").fill(NAME)
    for mission in ("Flood plain", "Forest fire", "Mountain storm"):
        page.get_by_label(mission).tap()
    page.get_by_label("Set a pass standard").tap()
    player.press("#settings button")
    expect(page.locator("#class-name")).to_have_text(NAME)
    expect(page.locator("#passed")).to_contain_text("1 of 2 trainees has passed")
    expect(page.locator("#flying li")).to_have_text(["BenCoast watch, paused"])
    player.press("#results summary")
    expect(page.locator("#grid tr").first.locator("td")).to_have_text(
        ["Passed", "3 of 3 found, 0 lostpassed, 1 run, 1 not counted"]
    )

    token = room.join("Cleo")
    assert [mission["name"] for mission in room.get("/api/setup").json()["missions"]] == [COAST]
    with room.flight(token, FLOOD) as pilot:
        assert "There is no mission" in pilot.until("error")["error"]
    assert not re.search("Ana|Ben", room.ask("me", token).text)
    assert Course(study_folder, shipped_missions()).settings.name == NAME

    with page.expect_response("**/api/class/trainee*") as response:
        player.press("#grid a")
    assert response.value.headers["cache-control"] == "no-store"
    assert "personal_code" not in response.value.text()
    expect(page.locator("#name")).to_have_text("Ana")
    expect(page.locator("#standard")).to_contain_text("Passed. To pass, find every target")
    expect(page.locator("#runs tr")).to_have_count(2)
    player.press("#back")
    player.press("#sign-out")
    expect(page.locator("#unlock")).to_be_visible()
    page.go_back()
    expect(page.locator("#problem")).to_contain_text("This is for the instructor")
    assert "Ana" not in page.content()


def test_the_report_is_gone_once_the_instructor_signs_out(study_folder, start_trainer, visit):
    record(Logbook(study_folder), "Ana", until=40)
    room = start_trainer(access=Access.create())
    (study_folder / "report").mkdir()
    (study_folder / "report" / "report.html").write_text("<head></head><h1>Ana leads</h1>")
    link = f"{room.address}/instructor.html#{room.access.instructor_key}"
    player = visit(link, refusals=[401, 404], screen=(1024, 768), touch=True)
    page = player.page
    player.press("#report")
    expect(page.locator("h1")).to_have_text("Ana leads")
    report = page.url
    page.go_back()
    player.press("#sign-out")
    expect(page.locator("#unlock")).to_be_visible()
    page.go_forward()
    expect(page.locator("body")).to_contain_text("There is no such report")
    assert page.url == report


def test_the_instructor_sees_that_the_server_is_gone_wherever_the_page_is(trainer, visit):
    player = visit(f"{trainer.address}/instructor.html", screen=(390, 600), touch=True)
    player.press("#setup summary")
    player.page.locator("#settings button").scroll_into_view_if_needed()
    player.page.context.set_offline(True)
    expect(player.page.locator("#offline")).to_be_in_viewport(ratio=1)


@pytest.mark.parametrize("trainees", [1, 5])
def test_the_class_report_tells_of_targets_and_uavs_and_of_no_command(study_folder, trainees):
    book = Logbook(study_folder)
    for seed in range(2 * trainees):
        record(book, f"trainee {seed // 2}", seed=seed)
    results = book.entries()
    false_start(book, "trainee 0")
    standard = {"percent_found": 100, "most_lost": 0}
    settings = ClassSettings(name=NAME, missions=[COAST], standard=standard)
    before = AT_TERMINAL.set(False)
    try:
        analysis = analyze_class(praxigram.read(study_folder, jobs=1), settings)
        page = render_report(analysis)
    finally:
        AT_TERMINAL.reset(before)
    text = html.unescape(re.sub(r"(?s)<(script|style).*?</\1>|<[^>]+>", "", page))
    found, lost = (
        sum(getattr(e, n) for e in results) for n in ("targets_detected", "vehicles_lost")
    )
    count = 3 * len(results)
    assert f"found {found} of {count} targets, and lost {lost or 'none'} of {count} UAVs" in text
    assert NAME in text
    assert re.findall(r".*(?:--[a-z]|praxigram [a-z]|\.toml|[Aa]dd a column).*", text) == []
    passed = [e.operator for e in results[1::2] if (e.targets_detected, e.vehicles_lost) == (3, 0)]
    assert analysis["standard"].operators.filter(status="met")["operator"].to_list() == passed
    assert not analysis.failed


def test_what_a_class_has_not_flown_enough_for_names_no_option(study_folder):
    book = Logbook(study_folder)
    for mission in range(4):
        journal = book.start(f"trainee {mission // 2}", shipped_missions()[mission], simulated=True)
        journal.apply(do.SetSimulationSpeed(200))
        journal.advance(500)
        journal.apply(do.Abort())
    skipped = analyze_class(praxigram.read(study_folder, jobs=1), ClassSettings()).skipped
    assert {one.reason.partition(".")[0] for one in skipped} == {
        "The runs so far do not allow that"
    }
