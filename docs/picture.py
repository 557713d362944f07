"""Take docs/report.png from the demo's report: `python docs/picture.py DEMO_FOLDER`.

Make the folder first, with `praxigram demo -o DEMO_FOLDER`. This needs Playwright, and Chromium
on the PATH.
"""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import expect, sync_playwright


def main(demo: Path) -> None:
    """Photograph the profiles of the simulated class of UAV trainees."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1340, "height": 790})
        page.goto((demo / "uav-class/report.html").resolve().as_uri())
        heading = page.locator("#profiles h2")
        heading.scroll_into_view_if_needed()
        expect(page.locator("#profiles .chart:not(.drawn)")).to_have_count(0)
        heading.evaluate("heading => scrollBy(0, heading.getBoundingClientRect().top - 24)")
        page.screenshot(path=Path(__file__).with_name("report.png"))
        browser.close()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
