"""Get from rliable the statistics that `praxigram competency` gives for a folder of scores.

benchmarks/commands.py runs this in a Python that has rliable: python rliable_atari.py FOLDER
The aggregates take 10,000 resamples, as ours do. The rest take fewer, or it would run for an hour.
"""

import sys
from itertools import combinations

import numpy as np
import pandas as pd
from rliable import library, metrics

rows = pd.read_csv(f"{sys.argv[1]}/scores.csv").merge(pd.read_csv(f"{sys.argv[1]}/references.csv"))
rows["score"] = (rows["score"] - rows["baseline"]) / (rows["target"] - rows["baseline"])
scores = {
    name: own.pivot_table("score", "run", "task").dropna(axis=1).to_numpy()
    for name, own in rows.groupby("algorithm")
}
FOUR = (
    metrics.aggregate_iqm,
    metrics.aggregate_mean,
    metrics.aggregate_median,
    metrics.aggregate_optimality_gap,
)
pairs = {
    f"{a},{b}": (scores[a], scores[b])
    for a, b in combinations(scores, 2)
    if scores[a].shape[1] == scores[b].shape[1]
}
print(library.get_interval_estimates(scores, lambda x: np.array([f(x) for f in FOUR]), reps=10_000))
print(library.create_performance_profile(scores, np.linspace(0, 8, 81), reps=2000))
print(library.get_interval_estimates(pairs, metrics.probability_of_improvement, reps=200))
