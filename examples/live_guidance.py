"""Guide a simulated beginner through a sewing task, as a sensor would."""

import sys
from pathlib import Path

import praxigram
from praxigram.tasks.guidance import Guide

sewing = praxigram.simulation.simulate_sewing(operators=4, trials=4, rate=5)
learned = praxigram.learn_task(sewing.study)

guide = Guide(learned.model)
guide.attach("sew a corner", "cloth", text="Hold the cloth flat, and let the machine pull it.")
session = guide.start("trainee-01", "sew a corner")

run = sewing.units.filter(operator="trainee-01", run="01-1-1")
for step, start, end in run.select("step", "start", "end").iter_rows():
    if mistake := session.started(step, at=start).mistake:
        print(f"{start:5.1f} s  {mistake.reason}")
    view = session.ended(step, at=end)
    if view.advice:
        print(f"{end:5.1f} s  ({view.skill.level}) Next: {view.advice.step}. {view.advice.text}")

folder = Path(sys.argv[1] if len(sys.argv) > 1 else "praxigram-results")
praxigram.save(learned, folder, report=False)
print(f"For the same in a browser: praxigram guide {folder / 'task.json'}")
