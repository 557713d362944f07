"""Score simulated AI agents on a benchmark, and set their scores against their costs."""

import sys
from pathlib import Path

import polars as pl

import praxigram

# With real results: study = praxigram.read("results/logs")
study = praxigram.simulation.simulate_agents()
# A suite gives each task's target, and says which tasks test which behaviour.
suite = Path(praxigram.simulation.__file__).with_name("agents.toml")

competency = praxigram.score_competency(study, suite=suite)
print(competency)

runs = praxigram.summarize_performance(study, suite=suite).runs
costs = runs.group_by("operator").agg(pl.mean("cumulative_input_tokens").round())
scores = competency.aggregates.filter(statistic="iqm").select("operator", "value", "low", "high")
print(scores.join(costs, on="operator", maintain_order="left"))

folder = sys.argv[1] if len(sys.argv) > 1 else "praxigram-results"
praxigram.save(competency, folder, report=False)
