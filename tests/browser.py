"""Fixtures that open pages in a real browser. Import both into a package's conftest.py."""

import shutil
from dataclasses import dataclass, field

import pytest
from playwright.sync_api import Page, sync_playwright


@dataclass
class Visit:
    """An open page, with every further request that it made and every error that it raised."""

    page: Page
    requests: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


@pytest.fixture(scope="module")
def chromium():
    """The Chromium on the PATH."""
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("there is no chromium on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        yield browser
        browser.close()


@pytest.fixture
def open_html(chromium, tmp_path):
    """A function that saves some HTML, opens it offline `at` an address, and gives the Visit."""
    context = chromium.new_context(offline=True)

    def visit(html, *, width=1200, height=900, at=""):
        path = tmp_path / f"page-{len(context.pages)}.html"
        path.write_text(html, encoding="utf-8")
        seen = Visit(context.new_page())

        def on_request(request):
            if request.url.partition("#")[0] != path.as_uri():
                seen.requests.append(request.url)

        def on_console(message):
            if message.type in ("error", "warning"):
                seen.errors.append(message.text)

        seen.page.on("request", on_request)
        seen.page.on("console", on_console)
        seen.page.on("pageerror", lambda error: seen.errors.append(str(error)))
        seen.page.set_viewport_size({"width": width, "height": height})
        seen.page.goto(path.as_uri() + at)
        return seen

    yield visit
    context.close()
