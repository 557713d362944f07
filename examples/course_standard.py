"""Hold a simulated class to a standard, and forecast the trials that the others still need."""

import sys

import praxigram

# With real logs: study = praxigram.read("logs/")
study = praxigram.simulation.simulate_class(operators=12, trials=6, conditions={"debriefed": 1.5})

result = praxigram.check_standard(study, ["reflexes >= 0.5", "score >= 0.8"], last=2)
print(result)
print(result.operators.select("operator", "status", "trials_to_meet", "trials_needed"))

praxigram.save(result, sys.argv[1] if len(sys.argv) > 1 else "praxigram-results")
