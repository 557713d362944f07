"""The time of a call, and the time and memory of a fresh process (which needs Unix)."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable, Mapping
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


def best(work: Callable[[], object], repeats: int, clock=time.process_time) -> float:
    """The least seconds of several calls. By default they are the processor's, over all threads."""
    return min(timeit.repeat(work, "gc.enable()", clock, repeats, number=1))


def run(*command: object, env: Mapping[str, str] | None = None) -> tuple[Cost, str]:
    """Run a program to its end. Give what it cost, children included, and what it printed."""
    words, start = [*map(str, command)], time.perf_counter()
    with tempfile.TemporaryFile("w+", errors="replace") as errors:
        with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=errors, env=env) as child:
            output = child.stdout.read().decode(errors="replace")
            _, status, usage = os.wait4(child.pid, 0)
        if status:
            errors.seek(0)
            sys.exit(f"{errors.read()}This failed: {' '.join(words)}")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak), output


def cost(repeats: int, *arguments: object) -> Cost:
    """The fastest of several runs of a command, with the highest peak memory of any."""
    costs = [run(sys.executable, "-m", "praxigram", *arguments)[0] for _ in range(repeats)]
    fastest = min(costs, key=lambda cost: cost.wall)
    return Cost(fastest.wall, fastest.cpu, max(cost.memory for cost in costs))


def show(*cells: object) -> None:
    """Print one row of a Markdown table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)
