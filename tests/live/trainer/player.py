"""A trainee at the flight screen, who uses only a real mouse or finger, and a clock for them."""

from dataclasses import dataclass
from threading import Event
from time import monotonic, sleep
from types import SimpleNamespace

from playwright.sync_api import Page, expect

from praxigram.live.trainer.playback import Playback

WAYPOINTS = "#map [data-waypoint].selected"  # Not the sample in the map's key.


def recorded(folder):
    (journal,) = (folder / "flights").glob("*.jsonl")
    return Playback(journal)


class Clock:
    """Decides how far the latest flight may run. `engine` is that flight's."""

    def __init__(self):
        self.engine, self._goal = None, (lambda _: True, Event())

    def govern(self, record, engine):
        def advance(ticks):
            reached, there = self._goal
            for _ in range(ticks):
                if reached(engine) or engine.outcome:
                    there.set()
                    return
                record.advance(1)

        self.engine = engine
        return SimpleNamespace(advance=advance, apply=record.apply)

    def run_to(self, tick=None, *, label=None):
        """Run to a tick, or to the first event with this label."""

        def reached(engine):
            return engine.tick == tick or any(event.label == label for event in engine.events)

        self._goal = reached, Event()
        assert self._goal[1].wait(120)

    def await_inputs(self, count):
        """Wait until the server has carried out so many inputs, and give them."""
        deadline = monotonic() + 120
        while len(self.engine.history) < count:
            assert monotonic() < deadline, self.engine.history
            sleep(0.02)
        return [action for _, action in self.engine.history]


@dataclass
class Player:
    page: Page
    size: tuple[float, float] = (300, 200)
    touch: bool = False

    def join(self, name):
        self.page.get_by_label("Your name").fill(name)
        self.press("#join-form button")

    def start(self, mission):
        self.press(f"text=Fly {mission}")
        self.press("#start")
        expect(self.page.locator("#map [data-uav]").first).to_be_visible()

    def centre(self, selector):
        box = self.page.locator(selector).first.bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def spot(self, x, y):
        """Where on the screen a point of the mission is, with north up."""
        box = self.page.locator("#map .map-ground rect").bounding_box()
        east, south = x / self.size[0], 1 - y / self.size[1]
        return box["x"] + east * box["width"], box["y"] + south * box["height"]

    def press(self, selector):
        expect(self.page.locator(selector).first).to_be_visible()
        self.page.locator(selector).first.scroll_into_view_if_needed()
        self.hit(*self.centre(selector))

    def click(self, x, y):
        self.hit(*self.spot(x, y))

    def hit(self, x, y):
        (self.page.touchscreen.tap if self.touch else self.page.mouse.click)(x, y)

    def drag(self, start, end):
        if self.touch:
            browser = self.page.context.new_cdp_session(self.page)
            for kind, points in (("Start", [start]), ("Move", [end]), ("End", [])):
                touches = [{"x": x, "y": y} for x, y in points]
                browser.send(
                    "Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": touches}
                )
            return
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=6)
        self.page.mouse.up()

    def slide(self, selector, pixels):
        x, y = self.centre(selector)
        self.drag((x, y), (x + pixels, y))
