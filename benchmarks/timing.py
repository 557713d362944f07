"""The time and memory of a command in a fresh process, for the other benchmarks. Needs Unix."""

import multiprocessing
import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass

SEED = 0


@dataclass(frozen=True)
class Cost:
    """Seconds of wall and processor time, and peak resident memory in MB."""

    wall: float
    cpu: float
    memory: float


def generate(write: Callable[..., None], *arguments: object) -> None:
    """Write in another process: a child's peak memory starts from its parent's."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        pool.apply(write, arguments)


def cost(repeats: int, *arguments: object) -> Cost:
    """The fastest of several runs of a command, with the highest peak memory of any."""
    costs = []
    for _ in range(repeats):
        start = time.perf_counter()
        command = [sys.executable, "-m", "praxigram", *map(str, arguments)]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as child:
            _, status, usage = os.wait4(child.pid, 0)
        if status:
            sys.exit(f"This failed: {' '.join(command)}")
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
        costs.append(Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak))
    best = min(costs, key=lambda cost: cost.wall)
    return Cost(best.wall, best.cpu, max(cost.memory for cost in costs))


def show(*cells: object) -> None:
    """Print one row of a Markdown table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)
