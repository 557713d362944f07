"""Measure what a cluster costs and gains, with one-thread workers on this machine.

Run: python -m benchmarks.cluster
"""

import logging
from collections.abc import Callable
from time import perf_counter, process_time, sleep

import numpy as np
from distributed import Client, LocalCluster

import praxigram
from benchmarks import inputs
from praxigram.numerics.parallel import on_cluster, parallel_map


def cases() -> dict[str, Callable[[], object]]:
    """Maps that do no work, so that all their cost is overhead."""
    large = np.ones(100_000_000 // 8)
    return {
        "2 items": lambda: parallel_map(abs, range(2)),
        "10,000 items": lambda: parallel_map(abs, range(10_000)),
        "20 items that each wait 0.1 s": lambda: parallel_map(sleep, [0.1] * 20, jobs=2),
        "100 items that share 100 MB": lambda: parallel_map(lambda n: large[n], range(100)),
    }


def measure(name: str, work: Callable[[], object], cpu: Callable[[], float]) -> None:
    """Print the least elapsed time of five repeats, and their mean CPU time."""
    work()
    before, times = cpu(), []
    for _ in range(5):
        start = perf_counter()
        work()
        times.append(perf_counter() - start)
    print(f"{name}: {min(times):.3f} s elapsed, {(cpu() - before) / 5:.3f} s of CPU", flush=True)


def workers(count: int) -> LocalCluster:
    """A scheduler in this process, so that its CPU time is counted with the workers'."""
    return LocalCluster(
        n_workers=count,
        threads_per_worker=1,
        silence_logs=logging.CRITICAL,
        scheduler_kwargs={"dashboard": False},
        worker_dashboard_address=None,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
    )


def gain() -> None:
    """Time a heavy bootstrap on one worker and on two, after a short one that warms them up."""
    study, times = praxigram.Study(**inputs.scores(operators=4, tasks=100, seeds=10)), []
    for count in (1, 2):
        with workers(count) as cluster, on_cluster(cluster.scheduler_address):
            for resamples in (2000, 200_000):
                start = perf_counter()
                praxigram.score_competency(study, interval="percentile", resamples=resamples)
            times.append(perf_counter() - start)
    print(f"One worker {times[0]:.1f} s, two {times[1]:.1f} s: {times[0] / times[1]:.2f} times")


def overhead() -> None:
    """Time the maps that do no work."""
    with workers(2) as cluster, Client(cluster, set_as_default=False) as client:

        def cpu() -> float:
            return process_time() + sum(client.run(process_time).values())

        def connect() -> None:
            with on_cluster(cluster.scheduler_address):
                pass

        measure("Connecting and checking the workers", connect, cpu)
        for name, work in cases().items():
            measure(f"{name}, local", work, process_time)
            with on_cluster(cluster.scheduler_address):
                measure(f"{name}, cluster", work, cpu)


if __name__ == "__main__":
    gain()
    overhead()
