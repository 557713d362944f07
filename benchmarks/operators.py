"""How often advice is false, how often a planted weakness is found, and how long joining takes.

All data is simulated. Run from the checkout: python -m benchmarks.operators [CLASSES]
"""

import sys
import time

from praxigram.analyze.operators import join_operators
from praxigram.skill import assess_skill
from praxigram.study import Study
from praxigram.tasks import learn_task
from tests.analyze.operators.classes import (
    NOISES,
    as_metrics,
    class_runs,
    class_steps,
    joined,
    shifted,
)


def false_advice(label: str, results: list) -> None:
    classes = sum(result.practice.height > 0 for result in results) / len(results)
    advised = sum(result.operators["weakness"].count() for result in results)
    operators = advised / sum(result.operators.height for result in results)
    print(f"{label}: {classes:.1%} of {len(results)} classes, {operators:.2%} of operators")


def of_steps(seed: int, **planted: object):
    study = class_steps(seed, **planted)
    skill = assess_skill(study, jobs=1)
    return join_operators(study, [skill, learn_task(study, skill=skill, jobs=1)])


def main(classes: int) -> None:
    print("Advice where all operators are equal")
    designs = [{"noise": noise} for noise in NOISES]
    for design in [*designs, {"uneven": True}, {"operators": 40, "runs": 3, "noise": "skewed"}]:
        false_advice(str(design), [joined(class_runs(seed, **design)) for seed in range(classes)])
    false_advice("steps", [of_steps(seed) for seed in range(classes // 4)])

    print("A weakness in Reflexes comes first")
    for runs, gap in ((3, 3), (6, 2), (6, 3), (12, 2)):
        planted = (shifted(class_runs(s, runs=runs), "reflexes", -gap) for s in range(classes // 2))
        found = [joined(one).practice.filter(operator="op0")["what"].first() for one in planted]
        print(f"{runs} runs, {gap} sd: {found.count('Reflexes') / len(found):.0%}")

    runs = shifted(class_runs(0, operators=10_000, runs=100, tasks=20), "reflexes", -1)
    study, metrics = Study(runs=runs), as_metrics(runs)
    start = time.process_time()
    advised = join_operators(study, [metrics]).practice["operator"].to_list()
    print(
        f"A million runs by 10,000 operators: {time.process_time() - start:.1f} s of CPU, {advised}"
    )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 80)
