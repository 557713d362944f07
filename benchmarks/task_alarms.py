"""Print how many held-out runs get a mistake, beside the rule that flags only steps never seen.

    python benchmarks/task_alarms.py DATA

DATA is a folder with cooking/ and assembly/. See docs/benchmarks/accuracy.md.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from polars import col

from praxigram import Study, learn_task
from praxigram.tasks.mistakes import slips_of
from praxigram.tasks.model import TaskModel

Case = tuple[TaskModel, list[str], bool]
"""A model, a run that it has not seen, and whether that run is good."""

STEPS, TASKS = 12, 20
KINDS = ("partial order", "habits", "options")


def held_out(steps: pl.DataFrame, folds: int, *, scored: bool = False) -> Iterator[Case]:
    """Each fold of operators, against the others' models. Those see `good` only if `scored`."""
    people = steps["operator"].unique().sort().to_list()
    for fold in range(folds):
        out = col("operator").is_in(people[fold::folds])
        taught = steps.filter(~out)
        runs = taught.select("run", "operator", "task", score=col("good").cast(int)).unique()
        study = Study(steps=taught.drop("good"), runs=runs if scored else None)
        models = learn_task(study, skill=False, jobs=1).model.tasks
        for run in steps.filter(out).partition_by("run"):
            if (task := run["task"][0]) in models:
                yield models[task], run["step"].to_list(), run["good"][0]


def real(data: Path) -> Iterator[tuple[str, Iterator[Case]]]:
    """A raw recording is good if it has no labelled order error and every step of its recipe."""
    text = {"run": pl.String}
    curated = pl.read_csv(data / "cooking/curated/steps.csv", schema_overrides=text)
    yield "Cooking, curated", held_out(curated.with_columns(good=True), 8)
    raw = pl.read_csv(data / "cooking/raw/steps.csv", schema_overrides=text)
    errors = pl.read_csv(data / "cooking/true_order_errors.csv", schema_overrides=text)
    whole = col("step").n_unique().over("run") == col("step").n_unique().over("task")
    raw = raw.with_columns(good=whole & ~col("run").is_in(errors["run"].implode()))
    raw = raw.sort("run", "start", maintain_order=True)
    yield "Cooking, raw", held_out(raw, 8)
    yield "Cooking, raw, with scores", held_out(raw, 8, scored=True)
    runs = pl.read_csv(data / "assembly/runs.csv").select("run", "operator", "task")
    toys = pl.read_csv(data / "assembly/steps.csv").join(runs, on="run").sort("run", "start")
    toys = toys.select(*runs.columns, "step", good=True)
    yield "Assembly", held_out(toys, 4)


def simulated(kind: str, count: int, seed: int) -> Iterator[Case]:
    """Loose tasks. A bad run does one step ahead of another that it needs."""
    for task in range(TASKS):
        rng = np.random.default_rng([seed, task])
        graph = np.triu(rng.random((STEPS, STEPS)) < 0.25, 1)
        if kind == "habits":
            graph = np.triu(np.ones_like(graph), 6)
        taught = [good_run(kind, graph, rng) for _ in range(count)]
        rows = [(str(run), step) for run, steps in enumerate(taught) for step in steps]
        study = Study(steps=pl.DataFrame(rows, ["run", "step"], orient="row"))
        model = learn_task(study, skill=False, jobs=1).model.tasks["task"]
        for number in range(50):
            run = good_run(kind, graph, rng)
            if number >= 40:
                pairs = [p for p in np.argwhere(graph).astype(str).tolist() if set(p) <= set(run)]
                before, after = pairs[rng.integers(len(pairs))]
                run = [step for step in run if step != after]
                run.insert(run.index(before), after)
            yield model, run, number < 40


def good_run(kind: str, graph: np.ndarray, rng: np.random.Generator) -> list[str]:
    """Steps about a place away from their usual one, or in any order that the graph allows."""
    if kind == "habits":
        return np.argsort(np.arange(STEPS) + rng.normal(size=STEPS)).astype(str).tolist()
    left, run = list(range(STEPS)), []
    while left:
        run.append(rng.choice([step for step in left if not graph[left, step].any()]))
        left.remove(run[-1])
    times = np.ones(STEPS, int)
    if kind == "options":
        times[[3, 7]], times[[2, 5]] = rng.random(2) < 0.85, 1 + (rng.random(2) < 0.12)
    return np.repeat(run, times[run]).astype(str).tolist()


def show(name: str, cases: Iterator[Case]) -> None:
    """Print the stated rate, and the shares of the good and the bad runs that each rule flags."""
    rows = [
        {
            "good": good,
            "stated": model.tolerance.false_alarms if model.tolerance else None,
            "most": model.tolerance.most_false_alarms if model.tolerance else None,
            "ours": bool(slips_of(model, run)),
            "strict": bool(slips_of(model, run, tolerant=False)),
            "unseen": not set(run) <= set(model.steps),
        }
        for model, run, good in cases
    ]
    good, bad = (pl.DataFrame(rows).filter(good=side) for side in (True, False))
    cells = [
        " / ".join(f"{side[rule].mean():.1%}" for side in (good, bad) if side.height)
        for rule in ("ours", "strict", "unseen")
    ]
    sizes = " / ".join(f"{side.height:,}" for side in (good, bad) if side.height)
    stated = ", or ".join(dict.fromkeys(f"{good[rate].mean():.1%}" for rate in ("stated", "most")))
    print("|", " | ".join([name, sizes, stated, *cells]), "|", flush=True)


def main() -> None:
    """Print every row."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seed", type=int, default=100_000)
    given = parser.parse_args()
    print(
        "| Data | Good / bad runs | Stated | Flagged | With no tolerance | Only steps never seen |"
    )
    for name, cases in real(given.data):
        show(name, cases)
    for kind in KINDS:
        for count in (10, 20, 60):
            show(f"Simulated {kind}, {count} runs", simulated(kind, count, given.seed))


if __name__ == "__main__":
    main()
