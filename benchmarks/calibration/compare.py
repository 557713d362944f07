"""Comparisons of conditions, between operators and within them, beside the classical tests."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from polars import col
from scipy import stats

from benchmarks.calibration.harness import Check, coverage, false_claim, power
from benchmarks.calibration.noise import NOISES
from praxigram.analyze import compare_conditions
from praxigram.errors import InputError
from praxigram.study import Study

CLAIMS = {"compare.differs", "compare.somewhere", "compare.slopes"}
MEANS = {"count": 3.0, "pass or fail": 0.7}


@dataclass(frozen=True)
class Trial:
    """Groups of these sizes, each of whose operators does `runs` runs at each of `levels` levels.

    Attributes
    ----------
    spreads
        By group, the multiple of the usual standard deviation.
    missing
        The share of the runs that are lost at random.
    nuisances
        Whether tasks differ and practice helps. The first group mostly gets the easier task.
    """

    sizes: tuple[int, ...]
    runs: int = 1
    levels: int = 1
    spreads: tuple[float, ...] = (1, 1, 1, 1)
    missing: float = 0
    nuisances: bool = False
    noise: str = "normal"

    def __str__(self) -> str:
        size = f"groups of {self.sizes}, {self.levels} levels, {self.runs} runs"
        more = f", spreads {self.spreads}" * (len(set(self.spreads)) > 1)
        more += ", runs missing" * bool(self.missing) + ", tasks and practice" * self.nuisances
        return f"{size}{more}, {self.noise} noise"

    @property
    def by(self):
        return ["group"] * (len(self.sizes) > 1) + ["level"] * (self.levels > 1)

    def simulate(self, rng, effect=0.0, slope=0.0):
        """Runs in which the last group, or else the last level, is higher by `effect`."""
        group = np.repeat(np.arange(len(self.sizes)), self.sizes)
        who, trial = np.indices((len(group), self.runs * self.levels))
        level = rng.permuted(np.tile(np.arange(self.levels), (len(group), 1)), axis=1)
        level, group = level.repeat(self.runs, axis=1), group[who]
        treated = (group == len(self.sizes) - 1) & (level == self.levels - 1)
        task = (rng.random(who.shape) < np.where(group == 0, 0.3, 0.7)) * self.nuisances
        if self.noise in MEANS:
            mean = MEANS[self.noise] + effect * treated
            if self.noise == "count":
                x = rng.poisson(mean * rng.gamma(4, 1 / 4, (len(who), 1)))
            else:
                x = (
                    stats.norm.cdf(
                        (rng.normal(size=who.shape) + rng.normal(size=(len(who), 1))) / 2**0.5
                    )
                    < mean
                )
        else:
            draw = NOISES[self.noise]
            # People differ in how much each level suits them, and most in the last.
            suited = rng.normal(size=(len(who), self.levels))[who, level] * level / 2
            x = np.array(self.spreads)[group] * (draw(rng, (len(who), 1)) + draw(rng, who.shape))
            x += suited + effect * treated + slope * treated * (trial - trial.mean())
            x += self.nuisances * (2 * task + np.log1p(trial))
        columns = {
            "operator": who,
            "task": task,
            "trial": trial + 1,
            "group": group,
            "level": level,
        }
        runs = pl.DataFrame({name: one.ravel() for name, one in (columns | {"x": 1.0 * x}).items()})
        runs = runs.rename({"level": "setting"}).with_row_index("run")
        return runs.filter(rng.random(runs.height) >= self.missing)


def _with(designs, noises):
    return [replace(design, noise=noise) for design in designs for noise in noises]


PLAIN = [
    Trial((3, 3)),
    Trial((12, 12)),
    Trial((5, 25)),
    Trial((6, 18), 4, missing=0.25),
    Trial((100, 100), 2),
    Trial((5, 10, 20), 2),
    Trial((4,), 3, 2),
    Trial((20,), 1, 2, missing=0.1),
    Trial((6,), 3, 3),
    Trial((24,), 2, 4, missing=0.25),
    Trial((6, 14), 1, 2),
    Trial((6, 10, 14), 1, 3, missing=0.1),
]
UNEQUAL = [
    Trial((5, 25), 2, spreads=(3, 1)),
    Trial((5, 25), 2, spreads=(1, 3)),
    Trial((5, 10, 20), 1, spreads=(3, 2, 1)),
    Trial((6, 14), 2, 3, spreads=(3, 1)),
]
CONFOUNDED = [
    Trial((8, 16), 6, missing=0.25, nuisances=True),
    Trial((10, 10), 20, nuisances=True),
    Trial((12,), 4, 2, missing=0.1, nuisances=True),
]
DESIGNS = [
    *_with(PLAIN, ("normal", "skewed", "count", "pass or fail")),
    *_with(UNEQUAL, ("normal", "bounded")),
    *_with(CONFOUNDED, ("normal", "skewed", "autocorrelated")),
]


def _compare(design, runs):
    by = [name.replace("level", "setting") for name in design.by]
    try:
        return compare_conditions(Study(runs=runs), by, columns=["x"]), by
    except InputError:
        return None, by


def no_effect(design, rng):
    result, by = _compare(design, design.simulate(rng))
    if result is None:
        return
    for name in by:
        claims = [fact.code in CLAIMS for fact in result.facts if fact.subject == name]
        yield false_claim("A factor makes a difference", claims)
        yield false_claim(
            "A factor's F test", result.effects.filter(col("p") < 0.05, factor=name).height
        )
    if len(by) > 1:
        codes = [fact.code for fact in result.facts]
        yield false_claim("Two factors interact", "compare.interaction" in codes)
    rows = result.comparisons
    yield coverage("A difference, when there is none", rows["low"], rows["high"], 0)


def an_effect(design, rng):
    effect = {"count": 2.0, "pass or fail": 0.25}.get(design.noise, 1.5)
    runs = design.simulate(rng, effect)
    result, by = _compare(design, runs)
    if result is None:
        return
    last = str(len(design.sizes) - 1 or design.levels - 1)
    row = result.comparisons.filter(factor=" × ".join(by), level=last, versus="0", quantity="mean")
    if len(by) > 1:
        row = row.filter(start="0", end=str(design.levels - 1))
    yield coverage("A difference", row["low"], row["high"], effect)
    if len(by) == 1 and not design.nuisances:
        first = result.means.filter(level="0")
        yield coverage("A level's mean", first["low"], first["high"], MEANS.get(design.noise, 0))
    if design.noise == "normal" and not design.nuisances:
        yield power("A difference", (row["p"] < 0.05).any())
        yield power("The same, by the classical t test", _classical_p(design, runs) < 0.05)


def _classical_p(design, runs):
    """The paired t test, or Welch's, on the operators' means or on their changes."""
    at = [col("x").filter(setting=level).mean() for level in (0, design.levels - 1)]
    people = runs.group_by("operator", "group").agg(x=at[1] - at[0] * (design.levels > 1))
    first, last = (
        people.drop_nulls().filter(group=group)["x"] for group in (0, len(design.sizes) - 1)
    )
    if len(design.sizes) == 1:
        return stats.ttest_1samp(first, 0).pvalue
    return stats.ttest_ind(first, last, equal_var=False).pvalue


def unequal_slopes(design, rng):
    slope = 3 / design.runs
    result, _ = _compare(design, design.simulate(rng, slope=slope))
    row = result.comparisons.filter(quantity="slope", level=str(len(design.sizes) - 1), versus="0")
    yield coverage("A difference of slopes", row["low"], row["high"], slope)
    yield power("Groups learn at different rates", (row["p_adjusted"] < 0.05).any())


SLOPED = [d for d in DESIGNS if d.levels == 1 < d.runs and d.noise not in MEANS]
CHECKS = [Check(no_effect, DESIGNS), Check(an_effect, DESIGNS), Check(unequal_slopes, SLOPED)]
