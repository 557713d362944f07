"""Take the manual's pictures from the demo's reports: `python docs/picture.py DEMO_FOLDER`.

Make the folder first, with `praxigram demo -o DEMO_FOLDER`. This needs Playwright, and Chromium
on the PATH.
"""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

STUDIES = {"class": "uav-class", "agents": "tool-use", "skill": "sewing", "animals": "herding"}


def main(demo: Path) -> None:
    """Photograph the overview of each tutorial's study."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name, folder in STUDIES.items():
            page = browser.new_page(viewport={"width": 1280, "height": 800})
            page.goto((demo / folder / "report.html").resolve().as_uri())
            page.locator("#overview .chart.drawn").wait_for()
            page.screenshot(path=Path(__file__).parent / "pictures" / f"{name}.png")
        browser.close()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
