"""Compare simulated trainees with two scripted autopilots that flew the same missions."""

import sys

import praxigram
from praxigram.simulation import simulate_class
from praxigram.simulation.autopilots import with_autopilots

# With real data: study = praxigram.read("logs/", "scores.csv")
study = with_autopilots(simulate_class(operators=8, trials=3))

competency = praxigram.score_competency(study)
print(competency)
print(competency.aggregates.select("operator", "value", "low", "high", "versus_class"))

folder = sys.argv[1] if len(sys.argv) > 1 else "praxigram-results"
praxigram.save(competency, folder, report=False)
