"""The game in a real browser, played with the mouse."""

import polars as pl
import pytest
from playwright.sync_api import expect
from typer.testing import CliRunner

from praxigram.cli.app import app
from praxigram.live.trainer import trainer_app
from praxigram.simulation.uav.mission import MOST_WAYPOINTS, shipped_missions
from tests.live.trainer.player import WAYPOINTS, recorded
from tests.servers import serving

MARKUP = "<img src=x onerror=alert(1)> & <b>bold</b>"
SEVEN = {"agility", "consumption", "score", "attention", "aggressiveness", "precision", "reflexes"}


def test_a_mission_flown_by_mouse_is_debriefed_with_the_metrics_of_the_command(
    trainer, visit, clock, tmp_path
):
    player = visit(trainer.address)
    page = player.page
    player.join("Ana")
    player.start("Coast watch")
    expect(page.locator("#nudge")).to_contain_text("nothing seems to move")
    assert page.evaluate("document.documentElement.scrollHeight <= innerHeight")

    player.click(30, 160)
    player.press("#fleet [data-uav=Bittern]")  # Selected already, so this is no input.
    player.press("[data-mode=monitor]")  # Nor is this.
    player.drag(player.spot(160, 160), player.spot(150, 130))
    player.press("[data-mode=add]")
    player.click(100, 185)
    player.slide("#throttle", 40)
    player.press("#fleet [data-uav=Curlew]")
    player.press("[data-mode=manual]")
    player.click(240, 120)
    player.click(220, 80)
    player.press("#path-fly")

    player.press("[data-speed='100']")
    clock.await_inputs(9)
    clock.run_to(label="search area")
    alert = page.locator("#alerts .alert", has_text="Search area 1")
    expect(alert).to_be_visible()
    player.press("[data-speed='1']")
    player.press("#fleet [data-uav=Avocet]")
    player.press("[data-mode=add]")
    page.mouse.dblclick(*player.spot(78, 75))
    expect(page.locator(WAYPOINTS)).to_have_count(6)

    # Runs under 20 s of play are not measured.
    clock.run_to(21 * 20)
    player.press("#abort")
    player.press("#confirm-yes")
    expect(page.locator("[data-metric]")).to_have_count(7 + 3)  # With the outcomes.
    shown = {
        each.get_attribute("data-metric"): float(each.get_attribute("data-value"))
        for each in page.locator("[data-metric]").all()
    }

    inputs = [action for _, action in recorded(trainer.folder).history]
    assert [action.kind for action in inputs] == [
        *("select UAV", "move waypoint", "set mode", "delete waypoint", "set UAV speed"),
        *("select UAV", "set mode", "replace path", "set simulation speed", "set simulation speed"),
        *("select UAV", "set mode", "add waypoint", "abort"),
    ]
    places = [inputs[1].position, *inputs[7].positions, inputs[12].position]
    aims = [(150, 130), (240, 120), (220, 80), (78, 75)]
    assert places == [pytest.approx(aim, abs=1) for aim in aims]

    out = tmp_path / "out"
    result = CliRunner().invoke(app, ["metrics", str(trainer.folder), "-o", str(out)])
    assert result.exit_code == 0, result.output
    (row,) = pl.read_csv(out / "metrics.csv").to_dicts()
    assert shown == pytest.approx({name: row[name] for name in {*SEVEN, *shown}}, abs=1e-12)
    assert (row["operator"], row["alerts_answered"]) == ("Ana", 1)
    assert row["aggressiveness"] == pytest.approx((0.15 + 0.5 + 1 + 0.5) / 4)


def test_a_slow_double_click_or_a_slow_link_adds_one_waypoint(trainer, visit, clock):
    player = visit(trainer.address)
    page, waypoints = player.page, player.page.locator(WAYPOINTS)
    player.join("Ana")
    player.start("Coast watch")
    player.press("#fleet [data-uav=Avocet]")
    player.press("[data-mode=add]")

    player.click(78, 75)
    expect(waypoints).to_have_count(6)
    page.wait_for_timeout(450)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)

    page.evaluate("""() => {
        const [send, held] = [WebSocket.prototype.send, []];
        WebSocket.prototype.send = function (text) { held.push(() => send.call(this, text)); };
        window.release = () => {
            WebSocket.prototype.send = send;
            held.forEach((each) => each());
        };
    }""")
    player.click(200, 30)
    page.wait_for_timeout(450)
    player.click(200, 30)
    page.evaluate("release()")

    player.press("#abort")
    player.press("#confirm-yes")
    expect(page.locator("#again")).to_be_visible()
    kinds = [action.kind for _, action in recorded(trainer.folder).history]
    assert kinds == ["select UAV", "set mode", "add waypoint", "add waypoint", "abort"]


def test_the_coach_waits_for_each_action_and_nothing_is_recorded(trainer, visit, clock):
    player = visit(trainer.address)
    page, player.size = player.page, (150, 100)

    def told(words):
        expect(page.locator("#coach-words")).to_contain_text(words)

    player.join("Ana")
    player.press("#tutorial")
    told("to select it")
    player.click(18, 30)
    told("Drag one")
    player.drag(player.spot(30, 70), player.spot(25, 80))
    told("Choose Add")
    player.press("[data-mode=add]")
    told("empty place")
    player.click(40, 45)
    told("delete it")
    player.click(58, 66)
    told("choose Manual")
    player.press("[data-mode=manual]")
    player.drag(player.spot(30, 50), player.spot(60, 70))
    player.press("#path-fly")
    told("speed slider")
    player.slide("#throttle", 60)
    told("simulation speed")
    player.slide("#pace-slider", -10)
    told("one is coming")
    clock.run_to(label="low fuel")
    told("low on fuel")
    player.press("[data-mode=add]")
    told("click the fuel station")
    player.click(80, 45)
    told("Well answered")
    clock.run_to(label="refuelled")
    clock.run_to(label="search area")
    told("A target hides")
    player.click(122, 68)
    told("The target is found when")
    clock.run_to(label="target 1")
    expect(page.locator("#ending-title")).to_have_text("You are ready to fly")
    player.press("#ending-next")
    expect(page.locator("#missions .suggested")).to_contain_text("Coast watch")
    assert list(trainer.folder.rglob("*.jsonl")) == []


def test_a_returning_trainee_needs_their_personal_code(classroom, visit):
    player = visit(classroom.address, refusals=[401, 403])
    page = player.page

    def join():
        page.get_by_label("Join code").fill(classroom.access.join_code)
        player.join(MARKUP)

    join()
    expect(page.locator("#greeting")).to_have_text(f"Welcome, {MARKUP}")
    expect(page.locator("#instructor")).to_be_hidden()
    code = page.locator("#own-code").inner_text()
    player.press("#sign-out")
    join()
    expect(page.locator("#problem")).to_be_visible()
    page.get_by_label("Personal code").fill(code)
    join()
    expect(page.locator("#lobby")).to_be_visible()

    page.evaluate("sessionStorage.token = 'from before a restart'")
    page.reload()
    expect(page.locator("#problem")).to_contain_text("no longer signed in")


def test_names_stay_text_and_a_refusal_and_a_stopped_server_are_explained(study_folder, visit):
    first = shipped_missions()[0]
    full_route = tuple((5 * step, 100) for step in range(MOST_WAYPOINTS))
    uavs = (first.uavs[1].model_copy(update={"name": MARKUP, "route": full_route}),)
    changes = {"name": MARKUP, "briefing": MARKUP, "uavs": uavs, "faults": ()}
    with serving(trainer_app(study_folder, missions=[first.model_copy(update=changes)])) as address:
        player = visit(address)
        page = player.page
        player.join("Ana")
        player.start("<img")
        page.keyboard.press("1")
        expect(page.locator("#hint")).to_contain_text(MARKUP)
        assert page.locator("img, b").count() == 0
        page.keyboard.press("w")
        player.click(200, 30)
        expect(page.locator("#notice")).to_contain_text("at most 50 waypoints")
    expect(page.locator("#paused-words")).to_contain_text("Your flight is saved")


def test_the_back_button_leaves_a_briefing_and_asks_before_ending_a_flight(trainer, visit):
    player = visit(trainer.address)
    page = player.page
    player.join("Ana")
    player.press("#instructor")
    player.press("a#missions")
    player.press("text=Fly Coast watch")
    page.go_back()
    player.start("Coast watch")
    page.go_back()
    player.press("#confirm-yes")
    expect(page.locator("#again")).to_be_visible()
    expect(page.locator("#back")).to_have_text("Missions")
