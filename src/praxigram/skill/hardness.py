"""How hard each unit was: as rated, and as behaviour suggests."""

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from praxigram.skill.groups import two_way_effects
from praxigram.skill.measured import Measured, log_of, unit_columns
from praxigram.stats.arrays import codes
from praxigram.stats.mixed import TINY
from praxigram.stats.noise import moderate_variances

STEP = ("task", "step")
_STAGE = ("task", "stage")
_LOOKING = {"duration_before": 1.0, "gaze_hotspot_variance_before": 0.5}
"""The signs of looking for what to do. Half the log of a variance is the log of a spread."""
SIGNS = (*_LOOKING, "duration_operating")

_SCALE_TOPS = (5, 7, 10, 20, 100)
_EASIEST = 0.2
_MOST_EARLY = 2


def staged_units(measured: Measured, columns: Iterable[str]) -> pl.DataFrame:
    """The units with these columns (null if not measured), and their place in practice.

    `attempt` counts a person's trials of one task from 1, and `stage` is "early", "middle" or
    "late". Both are null unless that person did that task in at least two trials. `person` is
    the operator's number, or the run's where no operator is named.
    """
    own = ("operator", "task")
    attempt, attempts = pl.col("attempt"), pl.col("attempt").max().over(own)
    third = (attempts // 3).clip(1)
    runs = (
        measured.runs.select(*own, "trial")
        .with_row_index("run_row")
        .with_columns(attempt=pl.col("trial").cast(pl.Float64).rank("dense").over(own))
        .with_columns(attempt=pl.when(attempts > 1).then(attempt))
        .with_columns(
            stage=pl.when(attempt <= third.clip(1, _MOST_EARLY))
            .then(pl.lit("early"))
            .when(attempt > attempts - third)
            .then(pl.lit("late"))
            .when(attempt.is_not_null())
            .then(pl.lit("middle")),
            person=pl.when(pl.col("operator").is_null())
            .then(pl.col("run_row"))
            .otherwise(pl.col("run_row").min().over("operator")),
        )
    )
    units = unit_columns(measured, columns)
    return units.hstack(runs.select("attempt", "stage", "person")[units["run_row"]])


def moderated_means(frame: pl.DataFrame, by: Sequence[str], *, pool: Sequence[str]) -> pl.DataFrame:
    """The `mean` of the column "value" in each group, its `count`, `variance` and `df`.

    The variance, of one value, is moderated towards that of the groups with the same `pool`.
    """
    value = pl.col("value").sort()
    found = (
        frame.drop_nulls("value")
        .group_by(by, maintain_order=True)
        .agg(mean=value.mean(), variance=value.var().fill_null(0), count=pl.len())
        .with_row_index("_pool")
        .with_columns(pl.col("_pool").min().over(pool))
    )
    df = found["count"].to_numpy() - 1.0
    squares = np.round(found["variance"].to_numpy() * df, 12)
    variance, df, _ = moderate_variances(squares, df, codes(found["_pool"].to_numpy()))
    return found.drop("_pool").with_columns(variance=variance, df=df).fill_nan(None)


def rating_scale(ratings: pl.Series) -> tuple[float, float] | None:
    """The ends of the smallest usual scale that holds the ratings, but for the highest 1%.

    >>> [rating_scale(pl.Series(r)) for r in ([0.0, 2], [1.0, 6], [0.1, 0.8], [15.0, 70])]
    [(0.0, 5.0), (1.0, 7.0), (0.0, 1.0), (0.0, 100.0)]
    """
    known = ratings.drop_nulls().sort()
    if known.is_empty():
        return None
    least, most = float(known[0]), float(known[known.len() - 1 - known.len() // 100])
    if least < 0 < most:
        return -max(-least, most), max(-least, most)
    if least >= 0 and most <= 1 and (known != known.round()).any():
        return 0.0, 1.0
    top = float(next((top for top in _SCALE_TOPS if most <= top), most))
    return (1.0 if least >= 1 and top <= 10 else min(least, 0.0)), top


def from_ratings(units: pl.DataFrame, scale: tuple[float, float]) -> pl.DataFrame:
    """Each run's rating of each step as `value`, less what its rater adds to every step."""
    rated = _by_run(
        units.with_columns(
            value=pl.col("difficulty").clip(*scale), precision=pl.lit(None, pl.Float64)
        )
    )
    # Nameless runs are not raters of their own: an early run would have its hardness taken away.
    _, leniency = two_way_effects(rated, "value", [*STEP, "stage"], ["operator"])
    return rated.with_columns(value=pl.col("value") - leniency)


def from_behaviour(units: pl.DataFrame) -> pl.DataFrame:
    """Each run's effort on each step as `value`: the log of a ratio to the task's easiest steps.

    Effort is the looking before the step (its time, and the gaze's spread) times the overrun: how
    much longer the step took than it does when it goes well. So length alone counts for nothing.
    `precision` is one over the variance that the looking adds, where it was seen.
    """
    # What precedes a run's first step depends on when the recording was started.
    units = units.with_columns(
        *(pl.when(pl.col("unit") > 1).then(pl.col(name)) for name in _LOOKING)
    ).with_columns(log_of(name) * _LOOKING.get(name, 1) for name in SIGNS)
    _, pace = two_way_effects(units, "duration_operating", STEP, ["person"])
    taken = pl.col("duration_operating") - pace
    units = units.with_columns(duration_operating=taken).with_columns(
        pl.col("duration_operating") - pl.col("duration_operating").quantile(0.25).over(STEP)
    )
    units = units.with_columns(_over_easiest(units, name) for name in SIGNS)
    looking, overrun = pl.mean_horizontal(*_LOOKING), pl.col("duration_operating")
    units = units.with_columns(looking=looking)
    units = units.with_columns(precision=_precision()).with_columns(
        pl.col("looking").fill_null(pl.col("looking").mean().over(*STEP, "stage"))
    )
    units = units.with_columns(value=pl.coalesce(pl.col("looking") + overrun, "looking", overrun))
    efforts = _by_run(units)
    compared = pl.col("step").n_unique().over("task") > 1
    return efforts.with_columns(_over_easiest(efforts, "value")).filter(compared)


def _precision() -> pl.Expr:
    """Of each unit's looking, from the task's residual variance and the unit's leverage.

    In short runs the people's levels absorb most of the noise, and what is left looks too steady.
    """
    looking = pl.col("looking")
    seen = looking.is_not_null()

    def levels(*keys: str) -> pl.Expr:
        return pl.struct(keys).filter(seen).n_unique().cast(pl.Int64).over("task")

    fitted = levels("person", "stage") + levels("step", "stage") - levels("stage")
    df = seen.sum().cast(pl.Int64).over("task") - fitted
    squares = (looking - looking.mean().over(*STEP, "stage")).pow(2).sum().over("task")
    leverage = 1 / seen.sum().over("person", *_STAGE)
    return pl.when(seen).then((1 - leverage) * (df - 2).clip(0) / squares.clip(TINY))


def _by_run(units: pl.DataFrame) -> pl.DataFrame:
    return (
        units.drop_nulls("value")
        .group_by(*STEP, "run_row", maintain_order=True)
        .agg(
            pl.col("operator", "person", "attempt", "stage").first(),
            pl.col("value").sort().mean(),
            precision=pl.when(pl.col("precision").count() > 0).then(pl.col("precision").sum()),
        )
    )


def _over_easiest(frame: pl.DataFrame, name: str) -> pl.Series:
    """A column less the person's own level, and less that of the easiest steps at that stage."""
    _, own = two_way_effects(frame, name, [*STEP, "stage"], ["person", *_STAGE])
    frame = frame.select(*STEP, "stage", value=pl.col(name) - own)
    steps = moderated_means(frame, [*STEP, "stage"], pool=_STAGE)
    usual = steps.filter(pl.col("count") >= pl.col("count").max().over(_STAGE) / 10)
    # Some steps are lowest by chance, so noise draws the floor towards the middle.
    mean, noise = pl.col("mean"), (pl.col("variance") / pl.col("count")).mean().fill_null(0)
    reliability = (1 - noise / mean.var()).fill_nan(0).fill_null(0).clip(0, 1)
    floor = mean.mean() + reliability.sqrt() * (mean.quantile(_EASIEST, "lower") - mean.mean())
    floors = usual.group_by(_STAGE).agg(floor=floor)
    joined = frame.join(floors, on=_STAGE, how="left", nulls_equal=True, maintain_order="left")
    return (joined["value"] - joined["floor"]).alias(name)
