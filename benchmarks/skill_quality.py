"""How well `praxigram skill` recovers what was planted in simulated sewing studies.

    python benchmarks/skill_quality.py [--studies 10]

It prints the figures on skill in docs/benchmarks/accuracy.md. Each study is simulated and
measured once for each kind of recording, and serves both.
"""

import argparse
import time
from dataclasses import replace

import polars as pl
from polars import col
from timing import show

from praxigram import Study
from praxigram.simulation.sewing import Sewing, simulate_sewing
from praxigram.skill.difficulty import class_steps
from praxigram.skill.features import measure
from praxigram.skill.habits import find_habits
from praxigram.skill.measured import Measured
from praxigram.skill.score import score_skill

FIRST_SEED = 100  # The methods were settled on lower seeds.
UNRATED = pl.lit(None, pl.Float64)


def recordings(seed: int) -> dict[str, tuple[Sewing, Study]]:
    """The same behaviour, recorded well, badly, and without sensors."""
    good, poor = simulate_sewing(seed=seed), simulate_sewing(seed=seed, rate=15, gaze_loss=0.6)
    bare = Study(runs=good.study.runs, steps=good.study.table("steps"))
    return {
        "30 Hz, 10% of gaze lost": (good, good.study),
        "15 Hz, 60% of gaze lost": (poor, poor.study),
        "No signals": (good, bare),
    }


def score_figures(truth: Sewing, measured: Measured) -> dict[str, float]:
    """Rank correlations with the planted skill, within a task."""
    scores = score_skill(measured).runs.select("run", "task", "left_out")
    runs = scores.with_columns(speed=-measured.runs["total_duration"]).join(truth.skill, on="run")
    within = runs.group_by("task").agg(
        pl.corr(name, "skill", method="spearman") for name in ("left_out", "speed")
    )
    score, duration = within.drop("task").mean().row(0)
    return {"Score": score, "Total duration": duration, "Score ahead": score > duration}


def recovery(truth: Sewing, measured: Measured) -> dict[str, float]:
    """How many of the planted classes and habits are found."""
    unrated = replace(measured, units=measured.units.with_columns(difficulty=UNRATED))
    counts = {"Planted steps": truth.difficulty.height}
    for basis, units in (("ratings", measured), ("behaviour", unrated)):
        steps = truth.difficulty.join(class_steps(units).steps, on=["task", "step"])
        counts[f"Classes right, from {basis}"] = (steps["class"] == steps["class_right"]).sum()
    people = truth.habits.join(find_habits(unrated).operators, on="operator", suffix="_found")
    wrong = 0
    for habit, who in (("searches", "searchers"), ("checks", "checkers")):
        planted, found = people[habit], people[f"{habit}_found"].fill_null(False)
        counts[f"Planted {who}"] = planted.sum()
        counts[f"{who.capitalize()} found"] = (planted & found).sum()
        wrong += (found & ~planted).sum()
    return counts | {"Habits wrongly claimed": wrong}


def show_table(rows: list[tuple[object, ...]]) -> None:
    """Print a header and its rows as Markdown."""
    for row in (rows[0], ["---"] * len(rows[0]), *rows[1:]):
        show(*row)
    print()


def main() -> None:
    """Print the two tables."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=10, help="sewing studies")
    options = parser.parse_args()
    scores, found = [], []
    for seed in range(FIRST_SEED, FIRST_SEED + options.studies):
        for name, (truth, study) in recordings(seed).items():
            measured = measure(study, jobs=1)
            scores.append({"Recording": name, **score_figures(truth, measured)})
            found.append({"Recording": name, **recovery(truth, measured)})

    means = pl.DataFrame(scores).group_by("Recording", maintain_order=True)
    table = means.agg(col(pl.Float64).mean().round(2), col("Score ahead").sum())
    show_table([tuple(table.columns), *table.rows()])
    table = pl.DataFrame(found).group_by("Recording", maintain_order=True).sum()
    show_table([(column.name, *column) for column in table])
    print(f"{time.process_time():.0f} s of CPU")


if __name__ == "__main__":
    main()
