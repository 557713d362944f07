"""What the profiles say of a class, in plain words."""

import polars as pl

from praxigram.profiles.portraits import Portraits
from praxigram.wording import counted, percent

# Kaufman and Rousseeuw's readings of the mean silhouette.
_SILHOUETTES = (
    (0.5, "The profiles are well separated"),
    (0.25, "The profiles overlap, so the structure is weak"),
    (-1.0, "The profiles overlap so much that they may be arbitrary"),
)


def profile_findings(portraits: Portraits, silhouette: float) -> list[str]:
    """Sentences on how many profiles there are, how distinct, and how operators keep to them."""
    profiles = portraits.profiles
    largest = profiles.row(0, named=True)
    reading = next(words for least, words in _SILHOUETTES if round(silhouette, 2) > least)
    return [
        f"The {counted(portraits.assignments.height, 'run')} fall into {profiles.height} profiles. "
        f"The largest, “{largest['name']}”, holds {percent(largest['share'])} of them.",
        f"{reading} (silhouette {silhouette:.2f}, where 0 is no separation and 1 is complete).",
        *_loyalty(portraits.operators),
    ]


def _loyalty(operators: pl.DataFrame) -> list[str]:
    repeated = operators.filter(pl.col("runs") > 1)
    if repeated.is_empty():
        return []
    loyal = repeated.filter(pl.max_horizontal(pl.col("^profile_.*$")) == pl.col("runs")).height
    return [
        f"Of {counted(repeated.height, 'operator')} with several runs, "
        f"{loyal:,} kept to one profile in all of them."
    ]
