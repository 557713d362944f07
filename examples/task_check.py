"""Learn a task from simulated runs, then find the mistakes in a new one."""

import sys

import polars as pl

import praxigram

# With real recordings: study = praxigram.read("study/")
study = praxigram.simulation.simulate_sewing(operators=6, trials=4, rate=5).study

learned = praxigram.learn_task(study)
print(learned)

# This trainee cuts the thread without raising the lever first.
steps = ["speed", "pattern", "needle", "cutter"]
new_run = pl.DataFrame({"run": "new", "task": "cut and reset", "step": steps})
checked = praxigram.check_runs(new_run, learned.model)
print(checked)

folder = sys.argv[1] if len(sys.argv) > 1 else "praxigram-results"
praxigram.save(checked, folder)
