"""Read a whole page in the browser, and list what a reader could not read."""

import re
from pathlib import Path

from axe_playwright_python.sync_playwright import Axe

_SCRIPT = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")


def flaws(visit, *, widths=(390,), panels=3):
    """The flaws at each width, with all folds open, and on about `panels` more of each picker."""
    found = []
    for width in widths:
        visit.page.set_viewport_size({"width": width, "height": 900})
        found += [f"{width} px {flaw}" for flaw in visit.page.evaluate(_SCRIPT, panels)]
    return [*found, *visit.errors, *visit.requests]


_TECHNICAL = re.compile(
    r"(?i)standard (deviation|error)|resampl|interval|correlat|interquartile|\biqm\b|\bsd\b|median"
    r"|varian|significan|\bp [=<]|bootstrap|\bmodes?\b|dimension|normalised|--\w"
)


def overview_faults(page):
    """What keeps the overview, as the window stands, from being read at a glance."""
    overview = page.locator("#overview")
    overview.locator(".chart.drawn").wait_for()
    prose = " ".join(overview.locator("h1, h2, p, dt, dd, figcaption").all_text_contents())
    checks = {
        "it scrolls": page.evaluate("document.documentElement.scrollHeight > innerHeight"),
        "it has 150 words or more": len(prose.split()) >= 150,
        "it has too few or too many answers": not 3 <= overview.locator("dd").count() <= 5,
    }
    terms = [found[0] for found in _TECHNICAL.finditer(overview.inner_text())]
    return [*(fault for fault, found in checks.items() if found), *terms]


def access_faults(page, place):
    """The serious faults that axe-core finds at an address, once its charts are drawn."""
    page.evaluate(
        """async (place) => {
          location.hash = place;
          route();
          await loadRuns();
          await drawCharts(document.querySelector(".view:not([hidden])"));
        }""",
        place,
    )
    if not page.evaluate("'axe' in window"):
        page.evaluate(Axe().axe_script)
    found = page.evaluate("async () => (await axe.run({resultTypes: ['violations']})).violations")
    serious = (one for one in found if one["impact"] in ("serious", "critical"))
    return [f"#{place}: {one['id']} in {one['nodes'][0]['html']}" for one in serious]
