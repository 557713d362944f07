"""A trainee at the flight screen, who uses only a real mouse."""

from dataclasses import dataclass

from playwright.sync_api import Page, expect


@dataclass
class Player:
    page: Page
    size: tuple[float, float] = (300, 200)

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
        self.page.mouse.click(*self.centre(selector))

    def click(self, x, y):
        self.page.mouse.click(*self.spot(x, y))

    def drag(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=6)
        self.page.mouse.up()

    def slide(self, selector, pixels):
        x, y = self.centre(selector)
        self.drag((x, y), (x + pixels, y))
