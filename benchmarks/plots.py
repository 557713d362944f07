"""Time the pictures of `praxigram performance` beside a plain matplotlib loop.

Each side runs in a fresh process, and is timed from the summarised result to the last PNG in
memory, with its imports and the start of its workers.
"""

import argparse
import io
import json
import os
import resource
import subprocess
import sys
import time
from pathlib import Path

import praxigram
from praxigram.competency.performance import PerformanceResult, summarize_performance

LOGS = Path("../shared/data/crew/synthetic/logs_3seeds_legacy_names")


def with_praxigram(result: PerformanceResult, jobs: int | None) -> int:
    from praxigram.report.pictures import render_pictures
    from praxigram.report.sections.performance import pictures

    return len(render_pictures(pictures(result), jobs=jobs))


def with_matplotlib(result: PerformanceResult) -> int:
    """The same charts at about the same size, with no layout pass, which would slow it."""
    import matplotlib

    matplotlib.use("Agg")
    from matplotlib import pyplot as plt

    drawn = []

    def save(title: str, across: str, up: str) -> None:
        plt.gca().set(title=title, xlabel=across, ylabel=up)
        drawn.append(io.BytesIO())
        plt.savefig(drawn[-1], format="png")
        plt.close()

    def lines(table, across: str, title: str, *, bands: bool) -> None:
        plt.figure(figsize=(9.6, 6))
        for (operator,), rows in table.group_by("operator", maintain_order=True):
            plt.plot(rows[across], rows["mean"], label=operator)
            if bands:
                plt.fill_between(rows[across], rows["min"], rows["max"], alpha=0.15)
        plt.legend(loc="upper left")
        save(title, across, "mean")

    for (task, metric), table in result.curves.group_by("task", "metric"):
        lines(table, "timestep", f"{task}: {metric}", bands=True)
    for (metric,), table in result.by_agents.group_by("metric"):
        lines(table, "agents", metric, bands=False)
    for (task, metric), rows in result.summary.group_by("task", "metric"):
        for _ in range(2 if metric == "score" else 1):
            plt.figure(figsize=(9.6, 5.4))
            whiskers = [(rows["mean"] - rows[end]).abs().to_numpy() for end in ("min", "max")]
            plt.barh(rows["operator"].to_list(), rows["mean"].to_numpy(), xerr=whiskers)
            save(f"{task}: {metric}", metric, "operator")
    return len(drawn)


SIDES = {
    "matplotlib": with_matplotlib,
    "praxigram, one process": lambda result: with_praxigram(result, 1),
    "praxigram": lambda result: with_praxigram(result, None),
}


def processor_time() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--logs", type=Path, default=LOGS)
    parser.add_argument("--side", choices=SIDES, help="time only this one, and print JSON")
    options = parser.parse_args()
    if options.side:
        result = summarize_performance(praxigram.read(options.logs))
        start, used = time.perf_counter(), processor_time()
        count = SIDES[options.side](result)
        print(json.dumps([count, time.perf_counter() - start, processor_time() - used]))
        return
    print("| Drawn by | Files | Wall-clock | Processor time |\n|---|---|---|---|")
    for side in SIDES:
        command = [sys.executable, __file__, "--logs", str(options.logs), "--side", side]
        count, wall, used = json.loads(subprocess.check_output(command))
        print(f"| {side} | {count} | {wall:.1f} s | {used:.1f} s |", flush=True)
    print(f"\nLoad average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores.")


if __name__ == "__main__":
    main()
