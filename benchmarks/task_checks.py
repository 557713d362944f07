"""Score the next step and the flags of order on real runs. See docs/benchmarks/accuracy.md.

    python benchmarks/task_checks.py DATA

DATA is a folder with cooking/raw, cooking/true_order_errors.csv and assembly/steps.csv.
"""

import argparse
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl
from polars import col
from scipy.optimize import minimize
from scipy.special import log_softmax

import praxigram
from praxigram.tasks import learn_task
from praxigram.tasks.checking import EXPECTED, check_runs
from praxigram.tasks.following import Follower, follower, judge
from praxigram.tasks.model import TaskBook

Folds = list[tuple[TaskBook, pl.DataFrame]]
HABITS = (
    (0.6, 0.5),
    (0.6, 0.6),
    (0.7, 0.5),
    (0.7, 0.6),
    (0.7, 0.7),
    (0.8, 0.6),
    (0.8, 0.8),
    (1, 1),
)


def leave_out(steps: pl.DataFrame, groups: list[list[str]]) -> Folds:
    """Each group of operators' steps, with the model learned from everybody else."""
    held = [col("operator").is_in(group) for group in groups]
    return [
        (learn_task(praxigram.Study(steps=steps.filter(~out)), jobs=1).model, steps.filter(out))
        for out in held
    ]


def checked(folds: Folds) -> pl.DataFrame:
    """The checks of all folds, on copies that remember no forecast of other weights."""
    return pl.concat(
        check_runs(praxigram.Study(steps=s), book.model_copy(deep=True)).checks for book, s in folds
    )


def hits(checks: pl.DataFrame) -> str:
    """How often a step's first occurrence was expected."""
    firsts = checks.filter(pl.struct("task", "run", "step").is_first_distinct())
    ranks = firsts.select(col(name).eq_missing(col("step")) for name in EXPECTED).to_numpy()
    return f"top 1 {ranks[:, 0].mean():.3f}, top 3 {ranks.any(axis=1).mean():.3f} of {len(ranks):,}"


def agreement(checks: pl.DataFrame, errors: pl.DataFrame) -> tuple[float, float, float]:
    """The F1, precision and recall of the order mistakes."""
    flagged = checks.filter(kind="order")
    true = checks.join(errors, on=errors.columns, how="semi").height
    right = flagged.join(errors, on=errors.columns, how="semi").height
    return 2 * right / (true + flagged.height), right / flagged.height, right / true


def fit_weights(folds: Folds, tasks: list[str]) -> np.ndarray:
    """The features' weights that make these tasks' held-out steps likeliest."""
    cases = []
    for book, steps in folds:
        for run in steps.filter(col("task").is_in(tasks)).sort("start").partition_by("run"):
            model = book.tasks[run["task"][0]]
            following, names = Follower(model), list(model.steps)
            for step in run["step"]:
                left = [n for n, name in enumerate(names) if name not in following.done]
                if step in names and names.index(step) in left:
                    left.sort(key=lambda n: names[n] != step)
                    cases.append(following.forecast.features().T[left])
                following.observe(step)
    features = np.zeros((len(cases), max(map(len, cases)), len(follower.WEIGHTS)))
    absent = np.full(features.shape[:2], -1e9)
    for n, case in enumerate(cases):
        features[n, : len(case)], absent[n, : len(case)] = case, 0

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(features @ weights + absent, axis=1)
        slope = np.einsum("nk,nkc->c", np.exp(logs), features) - features[:, 0].sum(axis=0)
        return -logs[:, 0].mean(), slope / len(cases)

    return minimize(loss, np.zeros(features.shape[2]), jac=True).x


def cross_check(folds: Folds, errors: pl.DataFrame) -> None:
    """Choose the constants on every other recipe, and score them on the rest."""
    tasks = sorted(folds[0][0].tasks)
    print("Weights on all recipes:", fit_weights(folds, tasks).round(2))
    by_habit = {}
    for habit in HABITS:
        with patch.object(judge, "SHARES", habit):
            by_habit[habit] = checked(folds)
        print(f"Habit {habit}: F1 {agreement(by_habit[habit], errors)[0]:.3f}")
    scored = []
    for half in (tasks[::2], tasks[1::2]):
        inside = col("task").is_in(half)
        scores = {h: agreement(c.filter(inside), errors)[0] for h, c in by_habit.items()}
        habit, weights = max(HABITS, key=scores.__getitem__), fit_weights(folds, half)
        print("One half chooses", habit, weights.round(2))
        with patch.object(judge, "SHARES", habit), patch.object(follower, "_WEIGHTS", weights):
            scored.append(checked(folds).filter(~inside))
    checks = pl.concat(scored)
    print(f"On the other half: {hits(checks)}, F1 {agreement(checks, errors)[0]:.3f}")


def study_of(runs: list[list[int]]) -> praxigram.Study:
    """Untimed runs."""
    rows = [(str(run), f"step-{step}") for run, steps in enumerate(runs) for step in steps]
    return praxigram.Study(steps=pl.DataFrame(rows, ["run", "step"], orient="row"))


def false_alarms(data: Path) -> None:
    """Print how many steps are flagged where there is no one order."""
    steps = pl.read_csv(data / "assembly/steps.csv")
    steps = steps.with_columns(operator=col("run").str.head(3), task=pl.lit("toys"))
    people = steps["operator"].unique().sort().to_list()
    checks = checked(leave_out(steps, [people[::2], people[1::2]]))
    kinds = dict(checks["kind"].drop_nulls().value_counts().sort("kind").rows())
    print(f"Six toy models pooled: {kinds} of {checks.height:,} steps; {hits(checks)}")


def speed() -> None:
    """Print the cost of following a task of 100 steps, done in 200 different ways."""
    rng = np.random.default_rng(0)
    runs = [np.argsort(np.arange(100) + rng.normal(0, 1, 100)).tolist() for _ in range(220)]
    model = next(iter(learn_task(study_of(runs[:200]), jobs=1).model.tasks.values()))
    Follower(model)
    began = time.process_time()
    followers = [Follower(model) for _ in runs[200:]]
    made = time.process_time()
    for following, run in zip(followers, runs[200:], strict=True):
        for step in run:
            following.observe(f"step-{step}")
            following.expected()
    update = (time.process_time() - made) / 2000
    print(f"A follower takes {(made - began) * 50:.2f} ms, and an update {update * 1000:.3f} ms")
    for length in (1_000, 10_000):
        study = study_of([[step % 7 for step in range(length)]] * 3)
        book = learn_task(study, jobs=1).model
        began = time.process_time()
        check_runs(study, book)
        print(f"Three runs of {length:,} steps take {time.process_time() - began:.2f} s")


def main() -> None:
    """Print every figure."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    text = {"run": pl.String}
    steps = pl.read_csv(data / "cooking/raw/steps.csv", schema_overrides=text)
    errors = pl.read_csv(data / "cooking/true_order_errors.csv", schema_overrides=text)
    folds = leave_out(steps, [[person] for person in steps["operator"].unique().sort()])
    checks = checked(folds)
    print("Next step:", hits(checks))
    print(
        "Order mistakes: F1 {:.3f}, precision {:.3f}, recall {:.3f}".format(
            *agreement(checks, errors)
        )
    )
    cross_check(folds, errors)
    false_alarms(data)
    speed()


if __name__ == "__main__":
    main()
