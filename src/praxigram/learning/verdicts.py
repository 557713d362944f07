"""From estimates to the words in the tables."""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from polars import col

from praxigram.learning.panel import LEVEL, Estimate
from praxigram.numerics.arrays import Floats

CONFOUNDED = "trial and task confounded"
FEW_TRIALS = "too few trials"
FEW_OPERATORS = "too few operators"
NO_CHANGE = "no clear change"
IMPROVED = ("plateau", "still improving", "improved, plateau unclear")
DECLINING = "declining"
MOVED = ("rising", "falling")
"""The statuses of a measure that has no better end."""
CHANGED = (*IMPROVED, DECLINING, *MOVED)


def levelling(change: Floats, late: Estimate, excess: Estimate) -> NDArray[np.str_]:
    """Whether a change has levelled off: "yes", "no" or "unclear", by one-sided tests.

    `late` is the change over the later half of the trials, and `excess` is that less the share
    of the whole change which a levelled curve may have there.
    """
    sign = np.sign(change)
    ended = sign * excess.value + excess.margin(2 * LEVEL) < 0
    going = sign * late.value - late.margin(2 * LEVEL) > 0
    return np.where(ended, "yes", np.where(going, "no", "unclear"))


def false_discovery_rate(p: pl.Expr) -> pl.Expr:
    """P values adjusted as Benjamini and Hochberg do. Missing ones are no tests.

    >>> tests = pl.DataFrame({"p": [0.04, None, 0.01, 0.03]})
    >>> tests.select(false_discovery_rate(col("p")))["p"].to_list()
    [0.04, None, 0.03, 0.04]
    """
    scaled = p * p.count() / p.rank("max")
    order = p.arg_sort(descending=True, nulls_last=True)
    return scaled.gather(order).cum_min().gather(order.arg_sort())


def with_status(table: pl.DataFrame) -> pl.DataFrame:
    """Add `status`, from obstacle, p_adjusted, change, levelled and better."""
    clear, rose = col("p_adjusted") < LEVEL, col("change") > 0
    gains = dict(zip(("yes", "no", "unclear"), IMPROVED, strict=True))
    status = (
        pl.when(col("obstacle").is_not_null())
        .then("obstacle")
        .when(~clear)
        .then(pl.lit(NO_CHANGE))
        .when(col("better") == "neither")
        .then(pl.when(rose).then(pl.lit(MOVED[0])).otherwise(pl.lit(MOVED[1])))
        .when(rose == (col("better") == "higher"))
        .then(col("levelled").replace(gains))
        .otherwise(pl.lit(DECLINING))
    )
    return table.with_columns(status=status, levelled=pl.when(clear).then("levelled"))
