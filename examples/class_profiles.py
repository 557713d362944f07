"""Profile a simulated class by the seven metrics and one of your own."""

import sys

import polars as pl

import praxigram

# With real logs: study = praxigram.read("logs/")
study = praxigram.simulation.simulate_class(operators=12)

first_input = praxigram.Metric(
    "first_input",
    lambda run: run.events.filter(pl.col("kind") != "alert")["time"].min(),
    better="lower",
    meaning="Seconds from the start of the run to the first input.",
    high="starts late",
    low="starts at once",
)
metrics = praxigram.compute_metrics(study, extra=[first_input], min_duration=30)
profiles = praxigram.find_profiles(study, metrics=metrics)
print(profiles)

folder = sys.argv[1] if len(sys.argv) > 1 else "praxigram-results"
praxigram.save(profiles, folder)
