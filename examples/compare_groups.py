"""See whether coaching made a difference to a simulated class, tested before and after."""

import sys

import numpy as np
import polars as pl

import praxigram

rng = np.random.default_rng(0)
person, after = np.indices((24, 2)).reshape(2, -1)
coached = person % 2 == 1
accuracy = rng.normal(60, 6, 24)[person] + after * (4 + 8 * coached) + rng.normal(0, 3, 48)

# With a real sheet: study = praxigram.read("sheet.csv")
runs = {
    "run": range(48),
    "operator": [f"trainee-{number + 1:02}" for number in person],
    "group": np.where(coached, "coached", "control"),
    "test": np.where(after, "post", "pre"),
    "accuracy": accuracy.round(1),
    "simulated": True,
}
study = praxigram.Study(runs=pl.DataFrame(runs))

result = praxigram.compare_conditions(study, by=["group", "test"])
print(result)
print(result.comparisons.select("factor", "level", "versus", "difference", "low", "high"))

praxigram.save(result, sys.argv[1] if len(sys.argv) > 1 else "praxigram-results")
