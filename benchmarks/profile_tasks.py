"""Whether profiles of simulated agents find kinds of run, and not the tasks.

Run from the repository's root: python -m benchmarks.profile_tasks [BENCHMARKS]
"""

import sys

import numpy as np
from sklearn.metrics import adjusted_rand_score

import praxigram
from benchmarks.profile_quality import verdicts
from tests.profiles.benchmark_runs import agent_runs

CASES = {
    "three kinds of agent": {},
    "each task lacks one kind": {"uneven": True},
    "kinds vary by run": {"by_run": True},
    "no kinds": {"effect": 0},
    "no kinds, 4 runs a task": {"effect": 0, "tasks": 40, "agents": 4, "seeds": 1},
    "no kinds, skewed scores": {"effect": 0, "score": "skewed"},
    "no kinds, whole-number scores": {"effect": 0, "score": "rounded"},
}


def main(count):
    print("| Simulated | Agreement with kinds | with tasks | clear / weak / none |")
    for name, case in CASES.items():
        results, agreement = [], []
        for seed in range(100, 100 + count):
            table, kinds = agent_runs(seed, **case)
            result = praxigram.find_profiles(praxigram.Study(scores=table), jobs=1)
            found = table.join(
                result.assignments, ["run", "operator", "task"], "left", maintain_order="left"
            )
            labels = found["profile"].fill_null(0)
            agreement.append([adjusted_rand_score(one, labels) for one in (kinds, table["task"])])
            results.append(result)
        kinds, tasks = np.mean(agreement, axis=0)
        print(f"| {name} | {kinds:.2f} | {tasks:.2f} | {verdicts(results)} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 10)
