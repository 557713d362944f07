"""Read a simulator's own logs, one file to a run, and measure how soon its alarms are answered."""

import sys
from pathlib import Path

import numpy as np
import polars as pl

import praxigram

STUDY = """
[[source]]
files = "{operator}_try{trial}.csv"
table = "events"
columns = { time = "Time (ms)", label = "Event" }
constants = { simulated = true }

[events]
alert = "Alarm"
interaction = "Ack"

[measures.ack_seconds]
response = { from = "Alarm", to = "Ack", within = 30 }
better = "lower"
"""

folder = Path(sys.argv[1] if len(sys.argv) > 1 else "praxigram-results")
logs = folder / "input"
logs.mkdir(parents=True, exist_ok=True)

# Simulated trainees, who answer a little sooner at each try.
rng = np.random.default_rng(0)
for trainee, delay in enumerate(rng.uniform(4000, 9000, 8), 1):
    for trial in range(1, 6):
        alarms = 40_000 * np.arange(1, 11)
        acks = alarms + (delay * trial**-0.4 * rng.lognormal(0, 0.2, 10)).astype(int)
        log = pl.DataFrame({"Time (ms)": [*alarms, *acks], "Event": ["Alarm"] * 10 + ["Ack"] * 10})
        log.sort("Time (ms)").write_csv(logs / f"trainee{trainee}_try{trial}.csv")

# With real logs, start from a draft: praxigram.describe(logs).save_draft(logs)
(logs / "study.toml").write_text(STUDY, encoding="utf-8")
print(praxigram.describe(logs))

analysis = praxigram.analyze_study(logs)
print(analysis["learning"])
praxigram.save(analysis, folder, report=False)
