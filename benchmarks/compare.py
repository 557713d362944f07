"""How the time of a comparison grows with the runs, on simulated classes with 50 measures.

Run from the checkout, on an idle machine: python -m benchmarks.compare
"""

import sys

import numpy as np
import polars as pl

import praxigram
from benchmarks.model import MOST_GROWTH, simulated, timed

MEASURES = 50


def study_of(size: int) -> praxigram.Study:
    """`group` varies between operators, and `setting` within them."""
    runs, rng = simulated(size), np.random.default_rng(0)
    more = {f"m{at}": runs["y"] + rng.normal(size=size) for at in range(MEASURES)}
    factors = {"group": pl.col("operator") % 2, "setting": rng.integers(2, size=size)}
    return praxigram.Study(runs=runs.drop("y").with_columns(**factors, **more))


def main() -> int:
    studies, missed = [study_of(10_000), study_of(100_000)], False
    columns = [f"m{at}" for at in range(MEASURES)]
    for by in (["group"], ["setting"], ["group", "setting"]):
        small, large = (
            timed(lambda one=one, by=by: praxigram.compare_conditions(one, by, columns=columns))
            for one in studies
        )
        print(f"By {by}: {small:.2f} s, and then {large:.2f} s, {large / small:.1f} times as long")
        missed |= large / small > MOST_GROWTH
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
