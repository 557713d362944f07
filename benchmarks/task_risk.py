"""How well `risk` tells failures from successes on real agents' runs, beside simple rules.

    python benchmarks/task_risk.py DATA/agents

Each fold runs `praxigram task` on the others' logs, and `praxigram check` on its own steps without
their scores. AgentDojo's folds are its six pipelines, and tau-bench's are its four trials.
With --speed, it only gives the processor time of `praxigram analyze` on AgentDojo's 726 tasks.
"""

import argparse
import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from polars import col
from rapidfuzz.distance import Levenshtein
from scipy.stats import rankdata

import praxigram

KEYS = ["run", "operator", "task"]
# AgentDojo repeats each user's task under several injections, which its reader keeps apart.
USER_TASK = col("task").str.split("/").list.head(2).list.join("/")


def command(*words, report: bool = False) -> None:
    line = [sys.executable, "-m", "praxigram", *map(str, words), *["--no-report"] * (not report)]
    subprocess.run(line, check=True, capture_output=True)


def held_out_risks(runs: pl.DataFrame, fold: str, folder: Path) -> pl.DataFrame:
    found = []
    for name in runs[fold].unique().sort():
        for part, own in (("train", col(fold) != name), ("test", col(fold) == name)):
            (folder / part).mkdir(exist_ok=True)
            rows = runs.filter(own)
            rows.select(*KEYS, *["score"] * (part == "train")).write_csv(folder / part / "runs.csv")
            steps = rows.filter(col("step").list.len() > 0).select(*KEYS, "step").explode("step")
            steps.write_csv(folder / part / "steps.csv")
        command("task", folder / "train", "-o", folder / "model")
        command("check", folder / "model" / "task.json", folder / "test", "-o", folder / "out")
        checked = pl.read_csv(folder / "out" / "checked_runs.csv", infer_schema=False)
        found.append(checked.select(*KEYS, col("risk").cast(float)))
    return runs.join(pl.concat(found), on=KEYS, how="left", maintain_order="left")


def simple_rules(runs: pl.DataFrame, fold: str) -> pl.DataFrame:
    """Each rule looks at the other folds' runs of the same user's task."""
    rows = []
    for group in runs.partition_by("user_task"):
        ways, failed, folds = group["step"].to_list(), group["failed"].to_numpy(), group[fold]
        for run in group.iter_rows(named=True):
            seen = (folds != run[fold]).to_numpy()
            far = np.array([Levenshtein.normalized_distance(run["step"], way) for way in ways])
            nearest, votes = np.sort(far[seen & ~failed])[:3], np.exp(-far[seen] / 0.1)
            rules = {
                "length": len(run["step"]),
                "the task's failure rate": failed[seen].mean(),
                "distance to the 3 nearest successes": nearest.mean() if len(nearest) else 1.0,
                "a weighted vote of similar runs": np.average(failed[seen], weights=votes),
            }
            rows.append({key: run[key] for key in KEYS} | rules)
    return pl.DataFrame(rows, infer_schema_length=None)


def auc(groups: list[pl.DataFrame], score: str) -> float:
    """Over all pairs of a failure and a success in one group."""
    wins = pairs = 0
    for group in groups:
        failed, ranks = group["failed"].to_numpy(), rankdata(group[score].round(9))
        wins += ranks[failed].sum() - failed.sum() * (failed.sum() + 1) / 2
        pairs += failed.sum() * (~failed).sum()
    return wins / pairs


def evaluate(name: str, logs: Path, fold: str, folder: Path) -> None:
    study = praxigram.read(logs)
    ways = study.table("steps").group_by(KEYS).agg("step")
    runs = study.table("scores").select(*KEYS, "score").join(ways, on=KEYS, how="left")
    runs = runs.with_columns(
        col("step").fill_null([]), failed=col("score") < 1, user_task=USER_TASK
    )
    rules = simple_rules(runs, fold)
    table = held_out_risks(runs, fold, folder).join(rules, on=KEYS)
    assert table.height == runs.height == table["risk"].count()
    print(
        f"\n{name}, {table.height:,} runs\n\n| Rule | AUC | Within agent and task |\n|---|---|---|"
    )
    for score in ("risk", *rules.columns[len(KEYS) :]):
        within = auc(table.partition_by("operator", "user_task"), score)
        print(f"| {score} | {auc([table], score):.3f} | {within:.3f} |")
    gaps = table.group_by((10 * col("risk")).floor()).agg(gap=(col("risk") - col("failed")).sum())
    print(f"\nCalibration error, over ten equal bins: {gaps['gap'].abs().sum() / table.height:.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agents", type=Path, help="holds agentdojo and tau-bench-airline")
    parser.add_argument("--speed", action="store_true")
    options = parser.parse_args()
    agents = options.agents
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        with tarfile.open(agents / "agentdojo" / "runs.tar.gz") as archive:
            archive.extractall(folder / "dojo", filter="data")
        if options.speed:
            command("analyze", folder / "dojo", "-o", folder / "out", report=True)
            print(f"{os.times().children_user + os.times().children_system:.1f} CPU seconds")
            return
        evaluate("AgentDojo", folder / "dojo", "operator", folder)
        evaluate("tau-bench", agents / "tau-bench-airline", "run", folder)


if __name__ == "__main__":
    main()
