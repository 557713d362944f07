"""Patterns of failure, where the outcomes are shuffled and where a cause is planted."""

from typing import NamedTuple

import numpy as np
import polars as pl

from benchmarks.calibration.harness import Check, false_claim, power
from praxigram import Study
from praxigram.tasks.events import training_runs
from praxigram.tasks.outcomes.cases import gather_cases
from praxigram.tasks.outcomes.patterns import find_patterns
from praxigram.tasks.outcomes.verdicts import judge_runs

CAUSES = {
    "skipped": ["s2"],
    "extra": ["x"],
    "repeated": ["s2"],
    "order": ["s3", "s2"],
    "loop": ["s2", "s3"],
    "tool error": ["s2"],
    "stopped early": ["s7"],
}
"""Each kind of cause that can be planted, with the steps that its pattern should name."""


class Runs(NamedTuple):
    """Tasks of eight steps, which differ in how hard and how noisy they are."""

    tasks: int
    runs_each: int


def _noisy(rng, noise: float) -> list[str]:
    steps = [f"s{n}" for n in range(8)]
    for _ in range(rng.poisson(noise)):
        at, slip = rng.integers(len(steps) - 1), rng.integers(4)
        pair = steps[at : at + 2]
        slips = (pair[1:], pair[::-1], [pair[0], *pair], [f"n{rng.integers(9)}", *pair])
        steps[at : at + 2] = slips[slip]
    return steps


def _planted(steps: list[str], cause: str, rng) -> list[str]:
    if cause == "stopped early":
        return steps[: rng.integers(2, 7)]
    instead = {
        "skipped": {"s2": []},
        "extra": {"s2": ["x", "s2"]},
        "repeated": {"s2": ["s2", "s2"]},
        "order": {"s2": ["s3"], "s3": ["s2"]},
        "loop": {"s2": ["s2", "s3"] * 3},
        "tool error": {"s2": ["s2!"]},
    }[cause]
    return [new for step in steps for new in instead.get(step, [step])]


def simulate(design: Runs, rng, *causes: str, shuffled: bool = False) -> Study:
    """Each cause is in 30% of the runs, and adds 3 to their log-odds of failure.

    The runs' `chance` is their true chance of failure. Noisier tasks are harder, so a comparison
    across tasks would find patterns even in outcomes that are `shuffled` within them.
    """
    runs, steps = [], []
    for task in map(str, range(design.tasks)):
        noise = rng.uniform(0.5, 2.5)
        has = rng.random((design.runs_each, len(causes))) < 0.3
        chances = 1 / (1 + np.exp(3 - noise - 3 * has.sum(axis=1)))
        failed = rng.random(design.runs_each) < chances
        for run, outcome in enumerate(rng.permutation(failed) if shuffled else failed):
            way = _noisy(rng, noise)
            for cause in np.compress(has[run], causes):
                way = _planted(way, cause, rng)
            runs.append((str(run), task, 1.0 - outcome, chances[run]))
            for step in way:
                erred = "!" in step or rng.random() < 0.02
                steps.append((str(run), task, step.rstrip("!"), "error" if erred else "ok"))
    return Study(
        runs=pl.DataFrame(runs, ["run", "task", "score", "chance"], orient="row"),
        steps=pl.DataFrame(steps, ["run", "task", "step", "status"], orient="row"),
    )


def patterns(study: Study) -> list[tuple[str, list[str]]]:
    """The kind and steps of each pattern, as `learn_task` finds them."""
    cases = gather_cases(study, training_runs(study, "steps", 0), judge_runs(study).failed, ())
    return find_patterns(cases, 0).patterns.select("kind", "steps").rows()


def shuffled_outcomes(design: Runs, rng):
    """Within a task, no pattern goes with failure."""
    study = simulate(design, rng, rng.choice(list(CAUSES)), shuffled=True)
    yield false_claim("pattern of failure, with shuffled outcomes", len(patterns(study)))


def planted_cause(design: Runs, rng):
    """One kind of slip makes runs fail, among harmless slips of the same kinds."""
    cause = rng.choice(list(CAUSES))
    found = patterns(simulate(design, rng, cause))
    yield power("planted cause of failure, named first", found[:1] == [(cause, CAUSES[cause])])


CHECKS = [
    Check(shuffled_outcomes, [Runs(1, 12), Runs(1, 100), Runs(5, 40), Runs(50, 4)]),
    Check(planted_cause, [Runs(1, 100), Runs(5, 40), Runs(50, 4)], share=0.5),
]
