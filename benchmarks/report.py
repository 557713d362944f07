"""Time the report of a simulated benchmark of 5,000 tasks by 30 agents, in a browser.

    python benchmarks/report.py [--tasks 5000] [--agents 30] [--repeats 3] [-o FOLDER]

`praxigram analyze` runs in a fresh process. Needs Playwright, and Chromium on the PATH.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import polars as pl
from playwright.sync_api import CDPSession, Page, sync_playwright


def write_study(folder: Path, tasks: int, agents: int) -> None:
    """One run of each task by each agent, and each task's baseline and target."""
    rng = np.random.default_rng(0)
    names = [f"task-{task:04}" for task in range(tasks)]
    level = rng.normal(0.5, 0.2, (tasks, 1)) + np.linspace(-0.2, 0.2, agents)
    scores = {
        "operator": np.tile([f"agent-{agent:02}" for agent in range(agents)], tasks),
        "task": np.repeat(names, agents),
        "score": (100 * rng.normal(level, 0.15)).ravel(),
    }
    folder.mkdir(parents=True, exist_ok=True)
    pl.DataFrame(scores).write_csv(folder / "scores.csv")
    pl.DataFrame({"task": names, "baseline": 0, "target": 100}).write_csv(folder / "references.csv")


def steps(page: Page, report: Path) -> Iterator[tuple[str, Callable[[], None]]]:
    """What a reader does, each until its outcome is on the screen."""

    def opens() -> None:
        page.goto(report.as_uri())
        page.locator("#overview .chart.drawn").wait_for()

    def visit(view: str, shown: str) -> None:
        page.locator(f'nav [data-view="{view}"]').click()
        page.locator(f"#{view} {shown}").first.wait_for()

    def chooses() -> None:
        page.locator(".choosing input").fill("task-0042")
        page.locator("#choice-0").click()
        page.locator("#runs tr.chosen").first.wait_for()

    def follows() -> None:
        page.locator("#runs tr.chosen button").first.click()
        page.locator("dialog .figures").wait_for()

    yield "Open, until the overview's chart is drawn", opens
    yield "Go to the table of final scores", lambda: visit("performance", ".pager")
    yield "Go to the table of all runs", lambda: visit("runs", ".pager")
    yield "Search for a task and highlight it", chooses
    yield "Open one of its runs", follows


def time_in_browser(report: Path, repeats: int) -> dict[str, list[float]]:
    """Each step's median seconds on both `clocks`, each time in a new browser."""
    seconds: dict[str, list[np.ndarray]] = {}
    with sync_playwright() as playwright:
        for _ in range(repeats):
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1280, "height": 800})
            tools = page.context.new_cdp_session(page)
            tools.send("Performance.enable")
            for name, step in steps(page, report):
                start = clocks(tools)
                step()
                seconds.setdefault(name, []).append(clocks(tools) - start)
            browser.close()
    return {name: np.median(times, axis=0).tolist() for name, times in seconds.items()}


def clocks(tools: CDPSession) -> np.ndarray:
    """The time, and the processor time that the page's process has used."""
    metrics = {one["name"]: one["value"] for one in tools.send("Performance.getMetrics")["metrics"]}
    return np.array([time.perf_counter(), metrics["ProcessTime"]])


def main() -> None:
    """Print the size of the output, and the time of each step."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=5000)
    parser.add_argument("--agents", type=int, default=30)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("-o", "--output", type=Path, help="keep the study and its results here")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.output or Path(scratch)).absolute()
        study, results = folder / "benchmark", folder / "results"
        write_study(study, options.tasks, options.agents)
        command = [sys.executable, "-m", "praxigram", "analyze", str(study), "-o", str(results)]
        start = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        print(f"The command: {time.perf_counter() - start:.1f} s")
        report = results / "report.html"
        files = sum(path.is_file() for path in results.rglob("*"))
        print(f"The report: {report.stat().st_size / 1e6:.1f} MB, among {files} files")
        for name, (wall, cpu) in time_in_browser(report, options.repeats).items():
            print(f"{name}: {wall:.2f} s, and {cpu:.2f} s of processor time")


if __name__ == "__main__":
    main()
