"""Assess skill in a simulated sewing study."""

import sys

import praxigram

# With real recordings: study = praxigram.read("export/", "steps.csv")
study = praxigram.simulation.simulate_sewing(operators=5, trials=4, rate=15).study

skill = praxigram.assess_skill(study)
print(skill)
print(skill.difficulty.steps.select("task", "step", "class", "basis"))

folder = sys.argv[1] if len(sys.argv) > 1 else "praxigram-results"
praxigram.save(skill, folder)
