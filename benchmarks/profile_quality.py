"""How well the default selection recovers simulated groups, and how honest its verdict is.

Run from the repository's root: python -m benchmarks.profile_quality [FIRST_SEED]
"""

import sys
from collections import Counter

import numpy as np
import polars as pl

import praxigram
from benchmarks.calibration.profiles import ONE_GROUP
from praxigram.profiles.paper_rule import choose_by_paper
from praxigram.profiles.validation import fit_candidates
from tests.cohorts import as_study, elongated, heavy_tailed, planted, recovery

COHORTS = 30
PLANTED = {
    "spread 0.06": {"spread": 0.06},
    "spread 0.10": {"spread": 0.10},
    "spread 0.08, 8 strays": {"spread": 0.08, "strays": 8},
    "spread 0.13, 8 strays": {"spread": 0.13, "strays": 8},
    "elongated": {"scatter": elongated},
    "heavy-tailed": {"scatter": heavy_tailed},
}


def verdicts(results):
    counts = Counter(result.evidence.verdict for result in results)
    return " / ".join(str(counts[verdict]) for verdict in ("clear", "weak", "none"))


def score(values, truth):
    result = praxigram.find_profiles(as_study(values))
    candidates = fit_candidates(values)
    each = [recovery(truth, pl.Series(labels)) for labels in candidates.labels]
    profiles = result.assignments["profile"]
    found = profiles.filter(truth < 0).null_count()
    paper = each[choose_by_paper(candidates.table).index]
    return result, (recovery(truth, profiles), paper, max(each), found)


def main(first_seed):
    seeds = range(first_seed, first_seed + COHORTS)
    print("| Cohort | Default | Paper | Best | Strays found | Smallest | Clear / weak / none |")
    for number, (name, options) in enumerate(PLANTED.items()):
        cohorts = (planted(np.random.default_rng([seed, number]), **options) for seed in seeds)
        results, scores = zip(*(score(*cohort) for cohort in cohorts), strict=True)
        default, paper, best, strays = np.mean(scores, axis=0)
        smallest = min(result.profiles["size"].min() for result in results)
        print(
            f"| {name} | {default:.3f} | {paper:.3f} | {best:.3f} | {strays:.1f} | {smallest} "
            f"| {verdicts(results)} |",
            flush=True,
        )
    for name, draw in ONE_GROUP.items():
        studies = (as_study(draw(np.random.default_rng(seed), 150, 7)) for seed in seeds)
        print(f"| {name} | {verdicts(map(praxigram.find_profiles, studies))} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
