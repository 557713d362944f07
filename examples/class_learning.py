"""See whether a simulated class improves with practice, and what each person should practise."""

import sys

import praxigram

# With real recordings: study = praxigram.read("study/")
study = praxigram.simulation.simulate_sewing(operators=6, trials=6, rate=5).study

analysis = praxigram.analyze_study(study)
print(analysis["learning"])
for operator, what, why in analysis["operators"].practice["operator", "what", "why"].rows():
    print(f"{operator}: {what}. {why}")

folder = sys.argv[1] if len(sys.argv) > 1 else "praxigram-results"
praxigram.save(analysis, folder, report=False)
