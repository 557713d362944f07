"""How often `praxigram learning` claims a change that is not there, and finds one that is.

    python benchmarks/learning.py [--studies 200] [--only noise|planted|class|scale] [--logs FOLDER]

It prints the tables of docs/learning.md. Every study is simulated, except that `--logs` shuffles
the order of each operator's runs in real logs, which leaves real noise and no change.
"""

import argparse
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from polars import col
from scale import show

from praxigram import compute_metrics, read
from praxigram.analyze.learning import fit_learning
from praxigram.learning import LearningResult, learn_curves, verdicts
from praxigram.simulation import simulate_class
from praxigram.study.measure import Measure

TRAITS = [Measure(name, "", "", "", "higher") for name in "abc"]
CLASSES = ((24, 0), (24, 1), (24, 2), (96, 0))
FIRST_SEED = 10_000  # The method was settled on lower seeds.


@dataclass(frozen=True)
class World:
    """A way to simulate a class. Operators and tasks have levels with an sd of 2, noise of 1."""

    operators: int = 24
    trials: int = 8
    tasks: int = 4
    order: str = "cycled"
    noise: str = "normal"
    leaving: str = ""
    shape: str = "power"
    gain: float = 0
    spread: float = 0
    learners: float = 1


NOISE = {
    "24 operators, 8 trials, 4 tasks in a cycle": World(),
    "5 trials, as in the simulated class": World(trials=5),
    "Tasks in blocks, and each suits some operators": World(order="blocks", noise="suited"),
    "8 tasks once each, in random order": World(tasks=8, order="random"),
    "4 operators": World(operators=4),
    "1 operator, 20 trials": World(operators=1, trials=20, tasks=1),
    "Spells: neighbouring trials correlate 0.6": World(trials=12, noise="spells"),
    "Some operators are far noisier": World(noise="operators"),
    "The same, with 12 operators and 4 trials": World(12, 4, tasks=1, noise="operators"),
    "Some tasks are far noisier": World(noise="tasks"),
    "Early trials are noisier": World(noise="early"),
    "Outliers (Student's t, 3 df)": World(noise="outliers"),
    "Pass or fail": World(noise="binary"),
    "The weak leave early": World(leaving="weak"),
    "Operators leave after a bad run": World(leaving="bad run"),
    "Operators stop after a good run": World(leaving="good run"),
}
PLANTED = {
    "Power law, gain 1": World(gain=1),
    "Power law, gain 1, 5 trials": World(gain=1, trials=5),
    "Power law, gain 1, the weak leave": World(gain=1, leaving="weak"),
    "Gains differ (mean 1, sd 1)": World(gain=1, spread=1),
    "Straight line, gain 3, 12 trials": World(gain=3, trials=12, shape="line"),
    "Early plateau, gain 3, 12 trials": World(gain=3, trials=12, shape="plateau"),
    "A quarter gain 5, the rest nothing": World(gain=5, trials=12, learners=0.25),
}


def noise_of(world: World, task: np.ndarray, random: np.random.Generator) -> np.ndarray:
    noise = random.standard_t(3, task.shape) if world.noise == "outliers" else None
    noise = random.normal(size=task.shape) if noise is None else noise
    if world.noise == "spells":
        for trial in range(1, world.trials):
            noise[:, trial] = 0.6 * noise[:, trial - 1] + 0.8 * noise[:, trial]
    elif world.noise == "operators":
        noise *= random.lognormal(0, 0.7, (world.operators, 1))
    elif world.noise == "tasks":
        noise *= np.geomspace(10, 1, world.tasks)[task]
    elif world.noise == "early":
        noise *= np.geomspace(3, 1, world.trials)
    elif world.noise == "suited":
        noise += np.take_along_axis(random.normal(size=(world.operators, world.tasks)), task, 1)
    return noise


def study(world: World, seed: int) -> tuple[LearningResult, np.ndarray]:
    """The result for one simulated class, and each operator's true gain."""
    random = np.random.default_rng(seed)
    operator, trial = np.indices((world.operators, world.trials))
    task = trial * world.tasks // world.trials if world.order == "blocks" else trial % world.tasks
    task = random.permuted(task, axis=1) if world.order == "random" else task
    shapes = {"power": 1 - (1 + trial) ** -0.3, "line": trial, "plateau": 1 - np.exp(-trial / 1.5)}
    shape = shapes[world.shape] / shapes[world.shape].max()
    gains = random.normal(world.gain, world.spread, world.operators)
    gains[round(world.learners * world.operators) :] = 0
    level = random.normal(0, 2, (world.operators, 1))
    noises = [noise_of(world, task, random) for _ in TRAITS]
    truth = level + np.linspace(3, -3, world.tasks)[task] + gains[:, None] * shape
    values = [truth / 4 + n > 0 if world.noise == "binary" else truth + n for n in noises]
    quits = {
        "": np.zeros(task.shape, bool),
        "weak": random.random(task.shape) < 0.4 * (level < 0),
        "bad run": level + noises[0] < -2,
        "good run": level + noises[0] > 2,
    }[world.leaving]
    stays = (np.cumsum(quits, axis=1) == quits).ravel()
    keys = {"run": trial, "operator": operator, "task": task}
    runs = pl.DataFrame({name: column.ravel() for name, column in keys.items()}).cast(pl.String)
    runs = runs.with_columns(trial=trial.ravel() + 1, false_start=False)
    measured = pl.DataFrame({t.name: v.ravel() * 1.0 for t, v in zip(TRAITS, values, strict=True)})
    return learn_curves(runs.filter(stays), measured.filter(stays), TRAITS, jobs=1), gains


def shuffled(folder: str, seeds: range) -> Iterator[LearningResult]:
    metrics = compute_metrics(read(folder))
    runs = metrics.table.with_columns(false_start=False)
    for seed in seeds:
        chance = pl.lit(pl.Series(np.random.default_rng(seed).random(runs.height)))
        order = runs.with_columns(trial=chance).with_columns(col("trial").rank().over("operator"))
        yield learn_curves(order, runs, metrics.traits, jobs=1)


def simulated_class(operators: int, seed: int) -> list[object]:
    measures = fit_learning(simulate_class(operators=operators, seed=seed)).measures
    reflexes = measures.filter(measure="reflexes").row(0, named=True)
    clear = measures.filter(col("status").is_in(verdicts.CHANGED))["measure"]
    return [operators, seed, f"{reflexes['change']:+.3f}", f"{reflexes['p']:.2g}", ", ".join(clear)]


def false_claims(results: Iterable[LearningResult]) -> list[str]:
    claims = []
    for result in results:
        tables = result.measures, result.operators
        claims.append([one["status"].is_in(verdicts.CHANGED).any() for one in tables])
    return [f"{share:.1%}" for share in np.mean(claims, axis=0)]


def findings(world: World, studies: int) -> list[str]:
    rows = []
    for seed in range(FIRST_SEED, FIRST_SEED + studies):
        result, gains = study(world, seed)
        whole, mean = result.measures, world.gain * world.learners
        named = result.operators.filter(col("status").is_in(verdicts.IMPROVED))
        true = gains[named["operator"].cast(pl.Int64).to_numpy()] > 0
        ended = whole["last_trial"] == world.trials
        rows.append(
            [
                whole["status"].is_in(verdicts.IMPROVED).mean(),
                (~ended | (whole["low"] <= mean) & (whole["high"] >= mean)).all(),
                (whole["status"] == "plateau").mean(),
                (whole["status"] == "still improving").mean(),
                true.sum() / (len(TRAITS) * (gains > 0).sum()),
                (~true).sum() / max(len(true), 1),
            ]
        )
    return [f"{share:.0%}" for share in np.mean(rows, axis=0)]


def table(titles: list[str], rows: list[list]) -> None:
    for row in (titles, ["---"] * len(titles), *rows):
        show(*row)
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=200)
    parser.add_argument("--only", choices=["noise", "planted", "class", "scale"])
    parser.add_argument("--logs")
    options = parser.parse_args()
    if options.only in (None, "noise"):
        seeds = range(FIRST_SEED, FIRST_SEED + options.studies)
        rows = [
            [name, *false_claims(study(world, seed)[0] for seed in seeds)]
            for name, world in NOISE.items()
        ]
        if options.logs:
            rows.append(["Real logs, shuffled", *false_claims(shuffled(options.logs, seeds))])
        table(["Nobody changes", "Any claim for the class", "Any claim for an operator"], rows)
    if options.only in (None, "planted"):
        rows = [[name, *findings(world, options.studies // 2)] for name, world in PLANTED.items()]
        titles = ["Class found", "Intervals hold", "Plateau", "Still improving"]
        table(["Planted", *titles, "Learners named", "Named wrongly"], rows)
    if options.only in (None, "class"):
        rows = [simulated_class(size, seed) for size, seed in CLASSES]
        table(["Operators", "Seed", "Change in Reflexes", "p", "Clear changes"], rows)
    if options.only in (None, "scale"):
        start = time.process_time()
        study(replace(World(gain=1), operators=10_000, trials=100), FIRST_SEED)
        print(f"A million runs of 10,000 operators: {time.process_time() - start:.1f} s of CPU")


if __name__ == "__main__":
    main()
