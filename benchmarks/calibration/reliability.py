"""Intraclass correlations, the runs that a measure needs, and the agreement of raters."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from polars import col

from benchmarks.calibration.classes import Cohort, with_noises
from benchmarks.calibration.harness import Check, coverage, false_claim, power
from benchmarks.calibration.learning import CURVES
from benchmarks.calibration.noise import NOISES, RHO
from praxigram.analyze import assess_reliability
from praxigram.errors import InputError
from praxigram.stats.reliability import ENOUGH
from praxigram.study import Study

DESIGNS = with_noises(
    Cohort(3, 6, 2, "blocks"),
    Cohort(8, 2, 1),
    Cohort(8, 4, 2),
    Cohort(12, 20, 4, "at will"),
    Cohort(24, 5, 4),
    Cohort(24, 6, 3, "chosen", dated=False),
    Cohort(24, 8, 2, "blocks", suited=1),
    Cohort(40, 6, 4, "at will", suited=0.5),
    Cohort(200, 2, 1, dated=False),
    Cohort(200, 10, 3, "at will"),
)


def _measured(design, rng, spread, gain=0.0):
    """The row of the measure, or None; the true correlation of two runs of an operator; and the
    true reliability of the usual operator's mean, in which repeats of a task share its interaction.
    """
    level = rng.normal(0, spread, design.operators)
    # Those who choose their tasks do so by something other than this measure.
    runs = design.layout(rng, rng.standard_normal(design.operators))
    x = col("rest") + level[runs["operator"]]
    if design.dated:
        x += gain * CURVES[rng.choice(list(CURVES))]((runs["trial"] - 1).to_numpy() / design.runs)
    carried = 0.0
    if design.noise == "autocorrelated":
        pairs = runs.join(runs, on="operator").filter(col("trial") < col("trial_right"))
        carried = (RHO ** (pairs["trial_right"] - pairs["trial"]).to_numpy()).mean()
    truth = (spread**2 + carried) / (spread**2 + design.suited**2 + 1)
    count, cells = col("len").sum(), runs.group_by("operator", "task").len()
    errors = (design.suited**2 * (col("len") ** 2).sum() / count + 1 - carried) / count
    error = cells.group_by("operator").agg(error=errors)["error"].quantile(0.5, "higher")
    of_mean = (spread**2 + carried) / (spread**2 + carried + error)
    try:
        result = assess_reliability(Study(runs=runs.with_columns(x=x).drop("rest")))
    except InputError:
        return None, truth, of_mean
    return result.measures.row(0, named=True), truth, of_mean


def operators_differ(design, rng):
    """With an intraclass correlation of up to 0.9, while the class gains up to 2 of the noise."""
    spread = rng.choice([0, 0.3, 0.7, 1.5, 3])
    row, truth, _ = _measured(design, rng, spread, gain=rng.choice([0, 2]))
    if row:
        yield coverage("Intraclass correlation", row["low"], row["high"], truth)
        if spread == 3:
            yield power("Enough runs", row["verdict"] == "enough runs")
        if not truth:
            yield power("Too few runs", row["verdict"] == "too few runs")


def at_the_mark(design, rng):
    """The usual operator's mean has a reliability of about 0.8."""
    usual = (design.runs + 1) // 2 if design.order == "at will" else design.runs
    error = 1 / usual + design.suited**2 / design.tasks
    row, _, of_mean = _measured(design, rng, np.sqrt(ENOUGH / (1 - ENOUGH) * error))
    if row:
        enough = of_mean >= ENOUGH - 1e-9
        wrong = "too few runs" if enough else "enough runs"
        yield false_claim("Enough runs, or too few", row["verdict"] == wrong)


@dataclass(frozen=True)
class Panel:
    """Raters who each grade a share of the runs."""

    runs: int
    raters: int
    share: float = 1.0
    noise: str = "normal"

    def __str__(self) -> str:
        return f"{self.runs} runs, {self.raters} raters of {self.share:.0%}, {self.noise} noise"

    def assess(self, rng, grades):
        """The result for grades (raters, runs), or None."""
        seen = rng.random(grades.shape) < self.share
        columns = [
            pl.Series(f"rater{n}", own).set(pl.Series(~seen[n]), None)
            for n, own in enumerate(grades)
        ]
        try:
            return assess_reliability(Study(runs=pl.DataFrame(columns).with_row_index("run")))
        except InputError:
            return None


_PANELS = ((8, 2, 1.0), (20, 3, 1.0), (40, 6, 0.4), (200, 2, 0.8))
PANELS = [Panel(*size, noise) for size in _PANELS for noise in NOISES if noise != "autocorrelated"]


def raters_of_numbers(panel, rng):
    """The raters are equally lenient, or one gives a standard deviation of the noise more."""
    spread, lenient = rng.choice([0.5, 1.5, 3]), rng.choice([0, 1.0])
    leniency = np.where(np.arange(panel.raters) == 0, lenient, 0)
    # Runs differ in how much raters disagree on them.
    noise = NOISES[panel.noise](rng, (panel.runs, panel.raters)).T
    result = panel.assess(rng, rng.normal(0, spread, panel.runs) + leniency[:, None] + noise)
    if result is None:
        return
    row, raters = result.agreement.row(0, named=True), result.raters
    truth = spread**2 / (spread**2 + leniency.var(ddof=1) + 1)
    yield coverage("Raters' agreement", row["low"], row["high"], truth)
    ends = row["consistency_low"], row["consistency_high"]
    yield coverage("Raters' consistency", *ends, spread**2 / (spread**2 + 1))
    named = (raters["p_adjusted"] < 0.05).fill_null(False).to_numpy()
    if lenient:
        yield power("A rater is lenient", named[0])
    else:
        yield false_claim("A rater is lenient", named)
        yield coverage("A rater's leniency", raters["low"], raters["high"], 0)


def raters_of_categories(panel, rng):
    """Each rater sees a run's true category with some chance, and otherwise guesses."""
    shares, sure = rng.dirichlet(np.full(rng.integers(2, 5), 4)), rng.uniform(0.3, 0.98)
    true, *guesses = rng.choice(len(shares), (panel.raters + 1, panel.runs), p=shares)
    grades = np.where(rng.random(np.shape(guesses)) < sure, true, guesses)
    if result := panel.assess(rng, np.array([*"abcd"])[grades]):
        row = result.agreement.row(0, named=True)
        yield coverage("Raters' agreement on categories", row["low"], row["high"], sure**2)


CHECKS = [
    Check(operators_differ, DESIGNS),
    Check(at_the_mark, DESIGNS, 0.5),
    Check(raters_of_numbers, PANELS),
    Check(raters_of_categories, [Panel(*size) for size in _PANELS]),
]
