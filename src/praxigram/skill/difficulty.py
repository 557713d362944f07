"""Which steps are easy, which are hard until one knows how, and which stay hard.

The two kinds of difficulty are those of Chen, Nakamura and Kondo (arXiv:2003.03025, section 5.2).
"""

import math
from dataclasses import dataclass

import polars as pl
from scipy.special import stdtr

from praxigram.skill.effects import means, staged_units
from praxigram.skill.hard_steps import hard_findings
from praxigram.skill.hardness import SIGNS, STEP, from_behaviour, from_ratings, rating_scale
from praxigram.skill.measured import Measured
from praxigram.study import Omission

HARD_RATING = 0.4
"""The share of the rating scale from which a step is hard: 2 on a scale of 0 to 5."""
HARD_EFFORT = 1.4
"""The least multiple of the effort on the task's easiest steps from which a step is hard."""
CONFIDENT = 0.8
"""The confidence below which a step's class is doubtful."""
VARIED = {
    "variation_before": "duration_before",
    "variation_operating": "duration_operating",
    "variation_gaze": "gaze_hotspot_variance_before",
    "variation_head": "head_variance_before",
}
"""The columns that say how much a feature varies from run to run, and their features."""

_FEWEST_RUNS = 3
_DOUBTFUL = pl.col("confidence").fill_null(0) < CONFIDENT
_SURE = 0.9
_NOT_JUDGED = "No step has a rating, and behaviour does not show how hard any step is."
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
        confidence (0 to 1); runs; the coefficients of variation named in `VARIED`; and doubtful
        (whether the confidence is under `CONFIDENT`).
    curves
        task, step, attempt (a person's nth trial of the task), value (as `early`) and runs.
    scale
        The ends of the scale that the ratings were taken to be on, if there are any.
    findings, limits
        The answer in words, and what it rests on or why there is none.
    """

    steps: pl.DataFrame
    curves: pl.DataFrame
    scale: tuple[float, float] | None
    findings: tuple[str, ...]
    omissions: tuple[Omission, ...] = ()
    limits: tuple[str, ...] = ()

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
        _classed(values), on=STEP, how="left", nulls_equal=True, maintain_order="left"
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
    ).with_columns(doubtful=pl.when(pl.col("hard").is_not_null()).then(_DOUBTFUL))
    curves = (
        values.drop_nulls("attempt")
        .group_by(*STEP, "basis", "attempt")
        .agg(pl.col("value").sort().mean(), runs=pl.len())
        .select(*STEP, "attempt", _as_shown("value"), "runs")
        .sort(*STEP, "attempt")
    )
    findings = hard_findings(steps)
    limits = [f"Ratings are taken to run from {scale[0]:g} to {scale[1]:g}."] if scale else []
    return Difficulty(
        steps, curves, scale, findings, (), tuple(limits if findings else [_NOT_JUDGED])
    )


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


def _classed(values: pl.DataFrame) -> pl.DataFrame:
    steps = _figures(values, "overall")
    for stage in ("early", "late"):
        figures = _figures(values.filter(pl.col("stage") == stage), stage).drop(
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
    )


def _figures(values: pl.DataFrame, name: str) -> pl.DataFrame:
    """Each step's mean, the chance that it is truly hard, and whether it clearly stands out."""
    keys = [*STEP, "basis", "threshold"]
    rated = pl.col("basis") == "ratings"
    values = values.filter(rated | (pl.len().over(STEP) >= _FEWEST_RUNS))
    # One person's runs are alike, so people are the sample wherever there are enough of them.
    crowd = pl.col("person").n_unique().over(STEP) >= _FEWEST_RUNS
    samples = (
        values.with_columns(sample=pl.when(crowd).then("person").otherwise("run_row"))
        .group_by(*keys, "sample", maintain_order=True)
        .agg(pl.col("value").sort().mean())
    )
    found = means(samples, keys, pool=["task", "basis"])
    mean, error, freedom = (found[column].to_numpy() for column in ("mean", "error", "freedom"))
    chance = stdtr(freedom, (mean - found["threshold"].to_numpy()) / error)
    # The floor is itself an estimate, about as uncertain as the step's own mean.
    stands_out = stdtr(freedom, mean / (math.sqrt(2) * error)) >= _SURE
    return found.select(
        *keys,
        pl.col("mean").alias(name),
        pl.Series(f"{name}_chance", chance, nan_to_null=True),
        (rated | pl.Series(stands_out)).alias(f"{name}_clear"),
    )


def _as_shown(name: str) -> pl.Expr:
    """Ratings as they are, and efforts as multiples."""
    value = pl.col(name)
    return pl.when(pl.col("basis") == "ratings").then(value).otherwise(value.exp()).round(3)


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
