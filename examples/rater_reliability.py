"""Check three raters of simulated runs, and how many runs it takes to tell trainees apart."""

import sys

import numpy as np
import polars as pl

import praxigram

# With a real sheet, which has a row for each rating: study = praxigram.read("grades.csv")
rng = np.random.default_rng(0)
trainee, trial, rater = np.indices((20, 4, 3)).reshape(3, -1)
quality = rng.normal(6, 1, 20)[trainee] + rng.normal(0, 1, (20, 4))[trainee, trial]
grades = pl.DataFrame(
    {
        "run": [f"{who}-{when}" for who, when in zip(trainee, trial, strict=True)],
        "operator": [f"trainee-{who + 1}" for who in trainee],
        "trial": trial + 1,
        "rater": np.array(["strict", "first", "second"])[rater],
        "grade": (quality - (rater == 0) + rng.normal(0, 0.6, len(rater))).round(),
        "simulated": True,
    }
)

result = praxigram.assess_reliability(grades)
print(result)

praxigram.save(result, sys.argv[1] if len(sys.argv) > 1 else "praxigram-results")
