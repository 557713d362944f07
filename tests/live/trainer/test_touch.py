"""The flight screen by finger, on a tablet and a phone, and by keyboard alone."""

import pytest
from playwright.sync_api import expect

from praxigram.live.trainer.logbook import Logbook
from praxigram.simulation.uav import inputs as do
from praxigram.simulation.uav.mission import shipped_missions
from tests.live.trainer.player import WAYPOINTS
from tests.live.trainer.scripted_runs import record

TABLET, PHONE = (1024, 768), (390, 844)
STATION = (110, 100)


def route(clock):
    return [position for _, position in clock.engine.view().uavs[0].route]


def apart(one, other):
    return any(
        one[start] + one[size] <= other[start] or other[start] + other[size] <= one[start]
        for start, size in (("x", "width"), ("y", "height"))
    )


@pytest.mark.parametrize("screen", [TABLET, PHONE], ids=["tablet", "phone"])
def test_routes_are_edited_and_undone_by_touch(start_trainer, visit, clock, screen):
    mission = shipped_missions()[0]
    avocet, bittern, curlew = mission.uavs
    beside_the_station = bittern.model_copy(update={"position": (112, 101)})
    mission = mission.model_copy(update={"uavs": (avocet, beside_the_station, curlew)})
    player = visit(start_trainer(missions=[mission]).address, screen=screen, touch=True)
    page, waypoints = player.page, player.page.locator(WAYPOINTS)
    player.join("Ana")
    player.start("Coast watch")
    player.click(30, 40)
    player.press("[data-mode=add]")

    player.click(112, 101)
    expect(waypoints).to_have_count(6)
    page.wait_for_timeout(450)  # So that this is no double tap.
    player.click(112, 101)
    expect(page.locator("#remove-stop")).to_be_visible()
    assert (clock.engine.selected, route(clock)) == ("Avocet", [STATION, *avocet.route])
    player.press("#remove-stop")
    expect(waypoints).to_have_count(5)
    player.press("#undo")
    expect(waypoints).to_have_count(6)

    player.press("[data-mode=manual]")
    player.click(200, 150)
    player.click(250, 170)
    expect(page.locator("#path-fly")).to_be_visible()
    expect(page.locator("#nudge")).to_be_visible()
    tip = page.locator("#nudge").bounding_box()
    for control in page.locator("#flight :is(button, input):visible").all():
        box = control.bounding_box()
        assert apart(tip, box)
        assert 0 <= box["x"] <= screen[0] - box["width"]
    page.wait_for_timeout(450)
    player.press("#undo")
    player.press("#path-fly")
    expect(waypoints).to_have_count(1)

    player.press("[data-mode=monitor]")
    expect(page.locator("#hint")).to_contain_text("Drag")
    player.drag(player.spot(200, 150), player.spot(60, 120))
    kinds = [action.kind for action in clock.await_inputs(9)]
    assert kinds[2:5] == ["add waypoint", "delete waypoint", "undo"]
    assert route(clock) == [pytest.approx((60, 120), abs=2)]


def test_routes_are_edited_by_keyboard(trainer, visit, clock):
    player = visit(trainer.address)
    page, waypoints = player.page, player.page.locator(WAYPOINTS)
    player.join("Ana")
    player.start("Coast watch")
    first = list(shipped_missions()[0].uavs[0].route)

    def keys(text):
        for key in text.split():
            page.keyboard.press(key)

    keys("1 n n Space Shift+ArrowUp Space")
    move = clock.await_inputs(2)[-1]
    assert (move.kind, move.position[0]) == ("move waypoint", first[1][0])
    assert route(clock) == [first[0], move.position, *first[2:]]
    assert move.position[1] > first[1][1] + 10

    keys("w n Space")
    expect(waypoints).to_have_count(4)
    keys("n n n n Space")
    expect(waypoints).to_have_count(5)
    assert route(clock) == [STATION, move.position, *first[2:]]

    keys("e n Space n Space Enter")
    expect(waypoints).to_have_count(2)
    assert route(clock) == [STATION, (255, 30)]

    keys("z Control+z z z")
    assert clock.await_inputs(11)[-4:] == [do.UndoEdit()] * 4
    expect(page.locator("#undo")).to_be_disabled()
    assert route(clock) == first


def test_a_tap_on_a_replays_alert_lands_on_the_alert(study_folder, start_trainer, visit):
    journal = record(Logbook(study_folder), "Ana")
    alert = next(event for event in journal.engine.events if event.kind == "alert")
    address = f"{start_trainer().address}/replay.html?run={journal.run}"
    player = visit(address, screen=PHONE, touch=True)
    mark = player.page.locator("#lane-alerts .sign").first
    mark.scroll_into_view_if_needed()
    x, y = player.centre("#lane-alerts .sign")
    player.hit(x - 6, y)
    expect(player.page.locator("#scrub")).to_have_value(str(round(alert.time * 20)))
    expect(player.page.locator("#events [aria-current] [data-kind=alert]")).to_be_attached()
