"""Take docs/report.png from the demo's report: `python docs/picture.py DEMO_FOLDER`.

Make the folder first, with `praxigram demo -o DEMO_FOLDER`. This needs Playwright, and Chromium
on the PATH.
"""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright


def main(demo: Path) -> None:
    """Photograph the overview of the simulated class of UAV trainees."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        page.goto((demo / "uav-class/report.html").resolve().as_uri())
        page.locator("#overview .chart.drawn").wait_for()
        page.screenshot(path=Path(__file__).with_name("report.png"))
        browser.close()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
