"""Time a guidance update on a model of at least 100 states, and score its estimate of skill.

All data is simulated. Run: python benchmarks/guidance.py
"""

import json
from time import thread_time

import numpy as np
import polars as pl
from pydantic_core import to_jsonable_python
from scipy.stats import spearmanr

from praxigram import Study
from praxigram.simulation import simulate_sewing
from praxigram.tasks.guidance import Guide
from praxigram.tasks.learn import learn_task
from praxigram.tasks.states import state_table

STEPS = 100


def imperfect_runs(count: int, rng: np.random.Generator) -> pl.DataFrame:
    """Timed runs of 100 steps in a line, with a few swapped or skipped."""
    rows = []
    for run in range(count):
        order = np.argsort(np.arange(STEPS) + 1.5 * (rng.random(STEPS) < 0.03))
        order = order[rng.random(STEPS) > 0.01]
        times = np.cumsum(rng.lognormal(0.7, 0.3, 2 * len(order))).reshape(-1, 2).tolist()
        rows += [(str(run), f"step {s}", *span) for s, span in zip(order, times, strict=True)]
    return pl.DataFrame(rows, ["run", "step", "start", "end"], orient="row")


def update_times(seed: int = 0) -> tuple[int, np.ndarray]:
    """The model's states, and the CPU seconds from each report of a step to its view as JSON."""
    rng = np.random.default_rng(seed)
    guide = Guide(learn_task(Study(steps=imperfect_runs(40, rng)), jobs=1).model)
    guide.start("warm-up").done("step 0")
    seconds = []
    for run in imperfect_runs(50, rng).partition_by("run"):
        session = guide.start("trainee-01")
        for _, step, start, end in run.iter_rows():
            began = thread_time()
            json.dumps(to_jsonable_python(session.done(step, start=start, end=end)))
            seconds.append(thread_time() - began)
    return len(state_table(guide.model.tasks["task"].states)), np.array(seconds)


def estimates(seed: int) -> pl.DataFrame:
    """The true and estimated skill of each run of one class, under the model of another."""
    model = learn_task(simulate_sewing(rate=5, seed=seed).study, jobs=1).model
    guide, other = Guide(model), simulate_sewing(rate=1, seed=seed + 100)
    rows = []
    for run, task, skill in other.skill.select("run", "task", "skill").iter_rows():
        session = guide.start("newcomer", task)
        for step, start, end in other.units.filter(run=run).select("step", "start", "end").rows():
            found = session.done(step, start=start, end=end).skill
        rows.append((skill, found.score, found.level))
    return pl.DataFrame(rows, ["skill", "score", "level"], orient="row")


if __name__ == "__main__":
    states, seconds = update_times()
    median, slow = 1000 * np.percentile(seconds, [50, 99])
    print(f"{states} states, {len(seconds):,} updates: median {median:.2f} ms, 99% {slow:.2f} ms")
    runs = pl.concat([estimates(seed) for seed in (4, 5, 6)])
    print(f"{len(runs)} runs: Spearman {spearmanr(runs['skill'], runs['score']).statistic:.2f}")
    skill = pl.col("skill")
    for name, band in (("under 0.4", skill < 0.4), ("over 0.85", skill > 0.85)):
        print(f"True skill {name}:", dict(runs.filter(band)["level"].value_counts().rows()))
