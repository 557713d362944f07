"""Which gaps are more than noise, among the many that are looked at."""

from collections.abc import Sequence

import polars as pl
from polars import col

from praxigram.analyze.operators.gaps import GAPS
from praxigram.stats.inference import adjust

LEVEL = 0.05


def judged(gaps: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Give `OperatorsResult.comparisons`.

    Each kind of gap is one family of Benjamini and Hochberg's, and the kinds share the level. A
    table with a column `tests` lists only some of that many tests.
    """
    table = pl.concat([pl.DataFrame(schema={**GAPS, "tests": pl.Int64}), *gaps], how="diagonal")
    kinds = table.drop_nulls("p_behind")["kind"].n_unique()
    unlisted = (col("tests") / pl.len()).fill_null(1)
    adjusted = {
        side: (
            col(side).map_batches(
                lambda p: pl.Series(adjust(p.to_numpy()), nan_to_null=True), pl.Float64
            )
            * unlisted
            * kinds
        )
        .clip(upper_bound=1)
        .over("kind")
        for side in ("p_behind", "p_ahead")
    }
    table = (
        table.with_columns(p="p_behind", **adjusted)
        if table.height
        else table.with_columns(p="p_behind")
    )
    behind, ahead = ((col(side) < LEVEL) & col("large") for side in adjusted)
    verdict = (
        pl.when(col("p").is_null())
        .then(pl.lit("untested"))
        .when(behind & col("closed"))
        .then(pl.lit("caught up"))
        .when(behind)
        .then(pl.lit("behind"))
        .when(ahead & ~col("closed"))
        .then(pl.lit("ahead"))
        .otherwise(pl.lit("unclear"))
    )
    return table.with_columns(verdict=verdict).drop("large", "closed", "tests")
