"""How hard each unit was: as rated, and as behaviour suggests."""

import polars as pl

from praxigram.skill.effects import effects, logged, means

STEP = ("task", "step")
_STAGE = ("task", "stage")
_LOOKING = {"duration_before": 1.0, "gaze_hotspot_variance_before": 0.5}
"""The signs of looking for what to do. Half the log of a variance is the log of a spread."""
SIGNS = (*_LOOKING, "duration_operating")

_SCALE_TOPS = (5, 7, 10, 20, 100)
_EASIEST = 0.2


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
    rated = _by_run(units.with_columns(value=pl.col("difficulty").clip(*scale)))
    # Nameless runs are not raters of their own: an early run would have its hardness taken away.
    _, leniency = effects(rated, "value", [*STEP, "stage"], ["operator"])
    return rated.with_columns(value=pl.col("value") - leniency)


def from_behaviour(units: pl.DataFrame) -> pl.DataFrame:
    """Each run's effort on each step as `value`: the log of a ratio to the task's easiest steps.

    Effort is the looking before the step (its time, and the gaze's spread) times the overrun: how
    much longer the step took than it does when it goes well. So length alone counts for nothing.
    """
    # What precedes a run's first step depends on when the recording was started.
    units = units.with_columns(
        *(pl.when(pl.col("unit") > 1).then(pl.col(name)) for name in _LOOKING)
    ).with_columns(logged(name) * _LOOKING.get(name, 1) for name in SIGNS)
    _, pace = effects(units, "duration_operating", STEP, ["person"])
    taken = pl.col("duration_operating") - pace
    units = units.with_columns(duration_operating=taken).with_columns(
        pl.col("duration_operating") - pl.col("duration_operating").quantile(0.25).over(STEP)
    )
    units = units.with_columns(_over_easiest(units, name) for name in SIGNS)
    looking, overrun = pl.mean_horizontal(*_LOOKING), pl.col("duration_operating")
    units = units.with_columns(looking=looking).with_columns(
        pl.col("looking").fill_null(pl.col("looking").mean().over(*STEP, "stage"))
    )
    units = units.with_columns(value=pl.coalesce(pl.col("looking") + overrun, "looking", overrun))
    efforts = _by_run(units)
    compared = pl.col("step").n_unique().over("task") > 1
    return efforts.with_columns(_over_easiest(efforts, "value")).filter(compared)


def _by_run(units: pl.DataFrame) -> pl.DataFrame:
    return (
        units.drop_nulls("value")
        .group_by(*STEP, "run_row", maintain_order=True)
        .agg(
            pl.col("operator", "person", "attempt", "stage").first(), pl.col("value").sort().mean()
        )
    )


def _over_easiest(frame: pl.DataFrame, name: str) -> pl.Series:
    """A column less the person's own level, and less that of the easiest steps at that stage."""
    _, own = effects(frame, name, [*STEP, "stage"], ["person", *_STAGE])
    frame = frame.select(*STEP, "stage", value=pl.col(name) - own)
    steps = means(frame, [*STEP, "stage"], pool=_STAGE)
    usual = steps.filter(pl.col("count") >= pl.col("count").max().over(_STAGE) / 10)
    # Some steps are lowest by chance, so noise draws the floor towards the middle.
    mean, noise = pl.col("mean"), pl.col("error").pow(2).mean().fill_null(0)
    real = (1 - noise / mean.var()).fill_nan(0).fill_null(0).clip(0, 1).sqrt()
    floor = mean.mean() + real * (mean.quantile(_EASIEST, "lower") - mean.mean())
    floors = usual.group_by(_STAGE).agg(floor=floor)
    joined = frame.join(floors, on=_STAGE, how="left", nulls_equal=True, maintain_order="left")
    return (joined["value"] - joined["floor"]).alias(name)
