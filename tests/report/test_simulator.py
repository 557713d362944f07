from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from playwright.sync_api import expect

from praxigram.report.blocks import Card, Cards, Details, Place, Section, Widget
from praxigram.report.sections.simulator import sections
from praxigram.shapes.motion import Dynamics, learn_motion
from praxigram.shapes.tracking import group_frames
from praxigram.simulation import simulate_herding
from tests.pages import render_sections
from tests.shapes.motion.groups import following

AWKWARD_ROLE = "</script><b>&"

ROLL = """([model, path, velocity]) => {
  let state = flockModel.start(model, path[0], velocity);
  return path.map((driver) => {
    state = flockModel.step(model, state, driver);
    return [...state.centre, ...state.velocity, state.area, ...state.outline.flat()];
  });
}"""


@pytest.fixture(scope="module")
def herd():
    motion = learn_motion(group_frames(simulate_herding(), driver="dog"), jobs=1)
    return replace(motion, members=AWKWARD_ROLE)


@pytest.fixture
def page(open_html, herd):
    """The simulator on a phone, with frames that pass only when `play` says so."""
    seen = open_html(render_sections(list(sections(herd))), width=390)
    seen.page.add_init_script("""
      let waiting, now = 0;
      window.requestAnimationFrame = (callback) => ((waiting = callback), 1);
      window.cancelAnimationFrame = () => (waiting = undefined);
      window.running = () => Boolean(waiting);
      window.play = (seconds) => { for (let k = 0; k < 5 * seconds; k++) waiting((now += 200)); };
    """)
    seen.page.reload()
    seen.page.locator(".arena").scroll_into_view_if_needed()
    wait_until_running(seen.page, running=True)
    yield seen.page
    assert seen.requests == []
    assert seen.errors == []


def wait_until_running(page, *, running):
    page.evaluate(
        "(on) => new Promise((done) => setInterval(() => running() === on && done(), 10))",
        running,
    )


def middle(page, selector):
    box = page.locator(selector).bounding_box()
    return np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])


def test_the_flock_flees_the_mouse_and_reset_brings_it_back(page):
    home = middle(page, ".flock")
    for side in ([30, 0], [0, -30]):
        page.mouse.move(*(home + side))
        page.evaluate("play(4)")
        moved = middle(page, ".flock") - home
        assert moved @ side / 30 < -15
        assert float(page.locator(".speed").inner_text().split()[0]) > 0.3
        page.get_by_role("button", name="Reset").click()
        assert_allclose(middle(page, ".flock"), home, atol=1)
    for _ in range(15):
        page.locator(".arena").press("ArrowRight")
    page.evaluate("play(4)")
    assert middle(page, ".flock")[0] > home[0] + 15
    expect(page.locator(".members")).to_have_text(AWKWARD_ROLE)
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_the_autopilot_follows_its_goal_and_stops_out_of_sight(page):
    page.get_by_role("button", name="Autopilot").click()
    for shift in ([-60, 70], [70, 40]):
        page.mouse.click(*(middle(page, ".arena") + shift))
        page.evaluate("play(0.4)")
        expect(page.locator(".hint")).to_contain_text("is driving")
        page.evaluate("play(60)")
        expect(page.locator(".hint")).to_contain_text("at the goal")
        assert np.hypot(*(middle(page, ".flock") - middle(page, ".goal circle"))) < 15
    page.set_viewport_size({"width": 390, "height": 200})
    page.evaluate("scrollTo(0, 1e6)")
    wait_until_running(page, running=False)


def test_the_page_steps_as_python_does(page, herd):
    # Every term is switched on, and the limits are low enough to be met.
    saved, (x, y) = herd.model.model_dump(), herd.model.home
    course = saved["course"] | {"rush": 0.1, "brake": 0.3, "steer": 0.2, "top_speed": 1.2}
    busy = Dynamics(
        **saved
        | {"course": course, "walls": [(0.6, 0.8, 0.6 * x + 0.8 * y + 4), (-1, 0, 4 - x)]}
        | {"form": saved["form"] | {"areas": (15, 20)}}
    )
    own = {"persistence": 0.9, "adapt": 0.1, "settle": 0.2, "pace": 1.5, "caution": 0.4}
    led = {"match": 0.5, "pull": 0.2, "gap": 9}
    roaming = Dynamics(**saved | {"course": course | own | led})
    path = np.repeat(np.random.default_rng(0).normal((x, y), 20, (30, 2)), 10, axis=0)
    for model in (herd.model, busy, roaming):
        rolled = model.roll(path, start=model.start(driver=path[0], velocity=(1, -0.5)))
        outlines = rolled["outline"].to_numpy().reshape(len(path), -1)
        expected = np.hstack([rolled["x", "y", "vx", "vy", "area"].to_numpy(), outlines])
        found = page.evaluate(ROLL, [model.model_dump(mode="json"), path.tolist(), [1, -0.5]])
        assert_allclose(found, expected, rtol=0, atol=1e-9)


def test_the_autopilot_leads_a_following_group_to_its_goal(page):
    model = learn_motion(following(runs=3), jobs=1).model
    goal = np.add(model.home, (-8, 6))
    centre = page.evaluate(
        """([model, goal]) => {
          let state = flockModel.start(model, [model.home[0] + 3, model.home[1]]);
          for (let k = 0; k < 200; k++) {
            state = flockModel.step(model, state, flockModel.plan(model, state, goal)[0].driver);
          }
          return state.centre;
        }""",
        [model.model_dump(mode="json"), goal.tolist()],
    )
    assert np.hypot(*(goal - centre)) < 1


def test_a_widget_brings_its_script_once_and_only_when_used():
    widget = Widget("simulator", {}, "A flock")
    nested = Details("More", [Cards([Card("A", "", [widget, widget])])])
    pages = [render_sections([Section("a", "A", Place.RESULTS, b)]) for b in ([], [nested])]
    assert [page.count("function startSimulator") for page in pages] == [0, 1]
