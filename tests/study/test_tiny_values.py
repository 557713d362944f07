"""A measure so near 0 that its variance would underflow is analysed as 0, and named."""

import numpy as np
import polars as pl
import pytest
from polars import col

import praxigram
from praxigram import Study
from praxigram.study.values import SMALLEST_VALUE

RNG = np.random.default_rng(0)
N = np.arange(90)
RUNS = pl.DataFrame(
    {
        "run": N,
        "operator": N // 6,
        "trial": N % 6 + 1,
        "arm": N // 48,
        "speed": RNG.normal(20 + 5 * (N // 6 % 3)),
        "accuracy": RNG.normal(20 + 5 * (N // 6 % 3 == 1)),
        "drift": RNG.normal(9 + N // 6 % 3),
    }
)
ANALYSES = {
    "shortlist": lambda study: praxigram.find_profiles(study, criteria={"drift": 1, "speed": 1}),
    "label": lambda study: praxigram.find_profiles(study, label="drift"),
    "compare": lambda study: praxigram.compare_conditions(study, "arm", columns=["speed", "drift"]),
    "reliability": praxigram.assess_reliability,
}


def scaled(factor):
    return Study(runs=RUNS.with_columns(col("drift") * factor))


@pytest.mark.parametrize("analyse", ANALYSES.values(), ids=ANALYSES)
@pytest.mark.parametrize("ordinary", [0, 1], ids=["all", "all but one"])
def test_it_is_as_if_the_cells_held_0(analyse, ordinary):
    tiny, zero = (analyse(scaled(np.where(ordinary > N, 1, size))) for size in (1e-170, 0))
    assert tiny.findings == zero.findings
    assert [len(one.items) for one in tiny.omissions if one.code == "tiny_value"] == [90 - ordinary]
    assert "tiny_value" not in [one.code for one in zero.omissions]


def test_the_smallest_values_that_are_kept_give_the_same_answers_as_other_shares():
    small, usual = (ANALYSES["compare"](scaled(size)) for size in (SMALLEST_VALUE, 0.01))
    assert small.comparisons["p"].to_list() == pytest.approx(list(usual.comparisons["p"]), rel=1e-4)
    assert not praxigram.analyze_study(scaled(SMALLEST_VALUE), jobs=1).failed
