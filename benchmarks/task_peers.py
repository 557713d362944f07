"""Time learning and checking the Sepsis log, beside pm4py's discovery and token replay.

    python benchmarks/task_peers.py SEPSIS.csv --peer PYTHON

PYTHON is an interpreter that has pm4py. Each side is one whole process, from its imports to a
verdict on every case, and the two take turns. See docs/benchmarks/speed.md.
"""

import argparse
import sys
from pathlib import Path

from timing import run

OURS = """
import sys, time, praxigram
praxigram.read, praxigram.learn_task, praxigram.check_runs
began = time.process_time()
study = praxigram.read(sys.argv[1])
checked = praxigram.check_runs(study, praxigram.learn_task(study).model)
print(checked.runs.height, time.process_time() - began)
"""
PM4PY = """
import sys, time, pandas, pm4py
began = time.process_time()
table = pandas.read_csv(sys.argv[1], keep_default_na=False, parse_dates=["timestamp"])
log = pm4py.format_dataframe(table, "case_id", "activity", "timestamp")
net = pm4py.discover_petri_net_inductive(log, noise_threshold=float(sys.argv[2]))
print(len(pm4py.conformance_diagnostics_token_based_replay(log, *net)), time.process_time() - began)
"""


def timed(*command: object) -> tuple[float, float, float, int]:
    """Wall seconds, CPU seconds, CPU seconds after the imports, and the cases that were checked."""
    spent, output = run(*command)
    cases, work = output.split()[-2:]
    return spent.wall, spent.cpu, float(work), int(cases)


def main() -> None:
    """Print the fastest of several runs of each."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path)
    parser.add_argument("--peer", required=True)
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    commands = {
        "Praxigram": (sys.executable, "-c", OURS, given.log),
        "pm4py, inductive miner": (given.peer, "-c", PM4PY, given.log, 0),
        "pm4py, with a noise threshold of 0.2": (given.peer, "-c", PM4PY, given.log, 0.2),
    }
    rounds = [[timed(*command) for command in commands.values()] for _ in range(given.repeats)]
    for name, runs in zip(commands, zip(*rounds, strict=True), strict=True):
        wall, cpu, work, cases = map(min, zip(*runs, strict=True))
        print(f"{name}: {wall:.2f} s, CPU {cpu:.2f} s, {work:.2f} s after imports, {cases:,} cases")


if __name__ == "__main__":
    main()
