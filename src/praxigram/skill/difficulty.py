"""Which steps are easy, which are hard until one knows how, and which stay hard.

The two kinds of difficulty are those of Chen, Nakamura and Kondo (arXiv:2003.03025, section 5.2).
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from praxigram.skill.hardness import (
    SIGNS,
    STEP,
    from_behaviour,
    from_ratings,
    moderated_means,
    rating_scale,
    staged_units,
)
from praxigram.skill.measured import Measured
from praxigram.stats.inference import LEVEL, Estimate, adjust
from praxigram.stats.mixed import TINY
from praxigram.stats.noise import rounding_variance
from praxigram.study import Finding, Priority

HARD_RATING = 0.4
"""The share of the rating scale from which a step is hard: 2 on a scale of 0 to 5."""
HARD_EFFORT = 1.4
"""The least multiple of the effort on the task's easiest steps from which a step is hard."""
VARIED = {
    "variation_before": "duration_before",
    "variation_operating": "duration_operating",
    "variation_gaze": "gaze_hotspot_variance_before",
    "variation_head": "head_variance_before",
}
"""The columns that say how much a feature varies from run to run, and their features."""

_FEWEST_RUNS = 3
_RATED = pl.col("basis") == "ratings"
_MOST_NAMED = 3
# The one-sided level at which a step's effort must exceed the easiest steps' to be called hard.
_STANDS_OUT = 0.1
# One person's runs are correlated. At 0.6 from run to run, their mean is this many times as
# uncertain as their variance suggests: (1 + 0.6) / (1 - 0.6).
_DESIGN_EFFECT = 4
_UNCOMPARED = "early and late trials cannot be compared"
_TOO_LITTLE = "no rating, and too few timed runs or other steps to compare"
_UNCLEAR = "its runs differ too much to tell"


@dataclass(frozen=True)
class Difficulty:
    """The class of each step of each task.

    Attributes
    ----------
    steps
        task, step; class ("easy", "know-how", "skill-required", or null with a `note` on why);
        basis ("ratings" or "behaviour"); hard (known even where its kind is not); early, late and
        overall (mean ratings, or multiples of the effort on the task's easiest steps); threshold;
        confidence (0 to 1); runs; the coefficients of variation named in `VARIED`; and, allowing
        for the number of steps, doubtful (whether its class is) and clearly_hard.
    curves
        task, step, attempt (a person's nth trial of the task), value (as `early`) and runs.
    scale
        The ends of the scale that the ratings were taken to be on, if there are any.
    facts
        The hardest steps, and the scale of the ratings, or why no step is judged.
    """

    steps: pl.DataFrame
    curves: pl.DataFrame
    scale: tuple[float, float] | None
    facts: tuple[Finding, ...]

    def tables(self) -> dict[str, pl.DataFrame]:
        """The tables, by the names of their files."""
        return {"difficulty": self.steps, "difficulty_by_trial": self.curves}


def class_steps(measured: Measured) -> Difficulty:
    """Class each step from its ratings or, if it has none, from behaviour."""
    columns = list(dict.fromkeys(["difficulty", *SIGNS, *VARIED.values()]))
    units = staged_units(measured, columns)
    scale = rating_scale(units["difficulty"])
    values = _values(units, scale)
    steps = _variation(units).join(
        _tested(_classed(values, _resolution(units))),
        on=STEP,
        how="left",
        nulls_equal=True,
        maintain_order="left",
    )
    steps = steps.select(
        *STEP,
        "class",
        "basis",
        "hard",
        *(_as_shown(name) for name in ("early", "late", "overall", "threshold")),
        pl.col("confidence").round(3),
        "runs",
        pl.when(pl.col("basis").is_null())
        .then(pl.lit(_TOO_LITTLE))
        .otherwise("note")
        .alias("note"),
        *VARIED,
        "doubtful",
        "clearly_hard",
    )
    curves = (
        values.drop_nulls("attempt")
        .group_by(*STEP, "basis", "attempt")
        .agg(pl.col("value").sort().mean(), runs=pl.len())
        .select(*STEP, "attempt", _as_shown("value"), "runs")
        .sort(*STEP, "attempt")
    )
    return Difficulty(steps, curves, scale, tuple(_findings(steps, scale)))


def hardest_first(steps: pl.DataFrame) -> pl.DataFrame:
    """The hard rows of `Difficulty.steps`, by how far over the threshold, the clear ones first."""
    level = pl.coalesce(pl.max_horizontal("early", "late"), "overall")
    return steps.filter("hard").sort(
        ~pl.col("clearly_hard"),
        (pl.col("threshold") - level) / pl.col("threshold").abs(),
        nulls_last=True,
        maintain_order=True,
    )


def _findings(steps: pl.DataFrame, scale: tuple[float, float] | None) -> Iterator[Finding]:
    judged = steps.drop_nulls("hard")
    if judged.is_empty():
        yield Finding("skill.no_step_judged", priority=Priority.LIMIT)
        return
    task = pl.when(steps["task"].n_unique() > 1).then("task")
    hard = hardest_first(judged).with_columns(task, kind=pl.when(~pl.col("doubtful")).then("class"))

    def named(rows: pl.DataFrame) -> dict[str, object]:
        return {"count": rows.height, "steps": rows.select(STEP).head(_MOST_NAMED)}

    kinds = [
        {"kind": kind, **named(rows)}
        for kind in ("skill-required", "know-how", None)
        if (rows := hard.filter("clearly_hard", pl.col("kind").eq_missing(kind))).height
    ]
    bases = [basis for basis in ("ratings", "behaviour") if basis in judged["basis"]]
    values = {"judged": judged.height, "bases": bases, "hard": kinds}
    values["maybe"] = named(hard.filter(~pl.col("clearly_hard")))
    yield Finding("skill.hard_steps", values, priority=Priority.ANSWER)
    if scale:
        yield Finding("skill.rating_scale", {"ends": scale}, priority=Priority.LIMIT)


def _resolution(units: pl.DataFrame) -> float:
    """The variance that the ratings' own coarseness adds."""
    return rounding_variance(units["difficulty"].drop_nulls().to_numpy())


def _values(units: pl.DataFrame, scale: tuple[float, float] | None) -> pl.DataFrame:
    """One value for each step in each run, with its basis and the threshold of hardness."""
    # Where runs differ widely, a step must stand out by more than they do.
    scatter = pl.col("value") - pl.col("value").mean().over(*STEP, "stage")
    bar = scatter.std().over("task").clip(math.log(HARD_EFFORT))
    behaviour = (
        from_behaviour(units)
        .filter(pl.len().over(STEP) >= _FEWEST_RUNS)
        .with_columns(basis=pl.lit("behaviour"), threshold=bar)
    )
    if scale is None:
        return behaviour
    threshold = round(scale[0] + HARD_RATING * (scale[1] - scale[0]), 9)
    rated = from_ratings(units, scale).with_columns(basis=pl.lit("ratings"), threshold=threshold)
    unrated = behaviour.join(rated, on=STEP, how="anti", nulls_equal=True, maintain_order="left")
    return pl.concat([rated, unrated])


def _classed(values: pl.DataFrame, resolution: float) -> pl.DataFrame:
    steps = _figures(values, "overall", resolution)
    for stage in ("early", "late"):
        figures = _figures(values.filter(pl.col("stage") == stage), stage, resolution).drop(
            "basis", "threshold"
        )
        steps = steps.join(figures, on=STEP, how="left", nulls_equal=True)
    compared = pl.col("early").is_not_null() & pl.col("late").is_not_null()
    # A step that is seen only early, such as a beginner's slip, is judged by those trials.
    steps = steps.with_columns(
        pl.when(pl.col("early").is_not_null())
        .then(f"early{end}")
        .otherwise(f"overall{end}")
        .alias(f"alone{end}")
        for end in ("", "_chance", "_clear")
    )
    stages = ("early", "late", "alone")
    early, late, alone = (pl.col(stage).round(9) >= pl.col("threshold") for stage in stages)
    p_early, p_late, p_alone = (pl.col(f"{stage}_chance") for stage in stages)

    def by_case(*cases: pl.Expr) -> pl.Expr:
        """Choose among: stays hard, eases, easy throughout, hard overall, and easy overall."""
        conditions = (compared & late, compared & early, compared, alone)
        chosen = cases[-1]
        for condition, case in reversed(list(zip(conditions, cases[:-1], strict=True))):
            chosen = pl.when(condition).then(case).otherwise(chosen)
        return chosen

    yes = pl.lit(True)
    clear = by_case(pl.col("late_clear"), pl.col("early_clear"), yes, pl.col("alone_clear"), yes)
    kind = by_case(*map(pl.lit, ("skill-required", "know-how", "easy", None, "easy")))
    confidence = by_case(
        p_late, p_early * (1 - p_late), (1 - p_early) * (1 - p_late), p_alone, 1 - p_alone
    )
    return steps.select(
        *STEP,
        "basis",
        "early",
        "late",
        "overall",
        "threshold",
        pl.when(clear).then(kind).alias("class"),
        hard=pl.when(clear).then(pl.when(compared).then(early | late).otherwise(alone)),
        confidence=pl.when(clear).then(confidence),
        note=pl.when(~clear).then(pl.lit(_UNCLEAR)).when(~compared).then(pl.lit(_UNCOMPARED)),
        # Either of two stages can show that a step is hard.
        p_hard=pl.when(compared)
        .then(2 * (1 - pl.max_horizontal(p_early, p_late)))
        .otherwise(1 - p_alone),
    )


def _tested(steps: pl.DataFrame) -> pl.DataFrame:
    """Which steps are hard is one family of tests, and which class each has is another."""
    hard = pl.col("hard")
    p = steps.select(of_hard="p_hard", of_class=1 - pl.col("confidence"))
    is_hard, has_class = (pl.Series(adjust(column.to_numpy()) < LEVEL) for column in p)
    return steps.with_columns(
        clearly_hard=pl.when(hard.is_not_null()).then(hard & is_hard),
        doubtful=pl.when(hard.is_not_null()).then(~pl.lit(has_class) | (hard & ~is_hard)),
    )


def _figures(values: pl.DataFrame, name: str, resolution: float) -> pl.DataFrame:
    """Each step's mean, the chance that it is truly hard, and whether it clearly stands out."""
    found = _step_means(values.filter(_RATED | (pl.len().over(STEP) >= _FEWEST_RUNS)), resolution)
    mean = Estimate.of(*found.select("mean", "error", "df"))
    chance = mean.scaled(1, -found["threshold"].to_numpy()).p_below
    stands_out = pl.Series(mean.scaled(-1).p_below <= _STANDS_OUT)
    return found.select(
        *STEP,
        "basis",
        "threshold",
        pl.col("mean").alias(name),
        pl.Series(f"{name}_chance", chance, nan_to_null=True),
        (_RATED | stands_out).alias(f"{name}_clear"),
    )


def _step_means(values: pl.DataFrame, resolution: float) -> pl.DataFrame:
    """Each step's `mean`, with its `error` and `df`."""
    # One person's runs are alike, so people are the sample wherever there are enough of them.
    crowd = pl.col("person").n_unique().over(STEP) >= _FEWEST_RUNS
    # A rater's offset was fitted to all their ratings, and a person's effort to each task apart.
    values = values.with_columns(crowd=crowd, scope=pl.when(~_RATED).then("task"))
    offsets = (
        pl.when(_RATED).then(pl.col("operator").n_unique()).otherwise(pl.col("person").n_unique())
    )
    keys = [*STEP, "basis", "threshold", "crowd", "scope", "offsets"]
    samples = (
        values.with_columns(
            sample=pl.when("crowd").then("person").otherwise("run_row"),
            offsets=offsets.over("basis", "scope") - 1,
        )
        .group_by(*keys, "sample", maintain_order=True)
        .agg(pl.col("value").sort().mean())
    )
    count = pl.col("count").cast(pl.Float64)
    whole = (count - 1).sum().over("basis", "scope")
    left = pl.when(whole > pl.col("offsets")).then(whole - pl.col("offsets"))
    variance = (
        pl.col("variance") * whole / left * pl.when("crowd").then(1).otherwise(_DESIGN_EFFECT)
    )
    variance = variance.clip(pl.when(_RATED).then(max(resolution, TINY)).otherwise(TINY))
    precision = pl.col("precision")
    least = values.group_by(STEP).agg(
        least=pl.when(precision.count() > 0).then(1 / precision.sort().sum()).otherwise(0)
    )
    found = moderated_means(samples, keys, pool=["task", "basis"])
    found = found.join(least, on=STEP, nulls_equal=True, maintain_order="left")
    found = found.with_columns(
        own=(variance / count).clip("least"), df=pl.min_horizontal("df", left)
    )
    # Effort is a multiple of the easiest steps', which is an estimate too.
    of_floor = pl.when(_RATED).then(0).otherwise(pl.col("own").median().over("basis", "task"))
    return found.with_columns(error=(pl.col("own") + of_floor).sqrt())


def _as_shown(name: str) -> pl.Expr:
    """Ratings as they are, and efforts as multiples."""
    value = pl.col(name)
    return pl.when(_RATED).then(value).otherwise(value.exp()).round(3)


def _variation(units: pl.DataFrame) -> pl.DataFrame:
    """Every step, in the order in which it is usually first done, with its variation."""
    runs = units.group_by(*STEP, "run_row", maintain_order=True).agg(
        pl.col("unit").min(),
        *(pl.col(feature).sort().mean().alias(n) for n, feature in VARIED.items()),
    )
    variation = (
        pl.when(pl.col(name).count() >= _FEWEST_RUNS, pl.col(name).mean() > 0)
        .then((pl.col(name).std() / pl.col(name).mean()).round(3))
        .alias(name)
        for name in VARIED
    )
    steps = runs.group_by(STEP).agg(pl.col("unit").median(), *variation, runs=pl.len())
    return steps.sort("task", "unit", "step")
