"""The forecast of the trials still needed to meet a standard, against runs that are held out."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from polars import col

from benchmarks.calibration.classes import Cohort
from benchmarks.calibration.harness import Check, Tally, coverage, power
from benchmarks.calibration.noise import NOISES
from praxigram.analyze import check_standard
from praxigram.stats.forecast import HORIZON
from praxigram.study import Study

# None of these is among the forecast's own curves, and each operator has a pace of their own.
CURVES = {
    "hyperbola": lambda practice: practice / (0.6 + practice),
    "exponential": lambda practice: 1 - np.exp(-1.2 * practice),
    "power law": lambda practice: (1 + 3 * practice) ** 0.3 - 1,
    "S curve": lambda practice: practice**2 / (0.5 + practice**2),
    "flat": lambda practice: 0 * practice,
}


@dataclass(frozen=True)
class Course:
    """A class of which so many runs are seen. In "at will" order, each has done up to that many."""

    operators: int
    seen: int
    tasks: int = 1
    order: str = "cycle"
    noise: str = "normal"

    def __str__(self) -> str:
        return str(Cohort(self.operators, self.seen, self.tasks, self.order, noise=self.noise))

    def runs(self, rng):
        """All their runs, with x, a second measure y, and whether each is `seen`."""
        shape = (self.operators, self.seen + HORIZON)
        who, trial = np.indices(shape)
        at_will = self.order == "at will"
        task = rng.integers(self.tasks, size=shape) if at_will else trial % self.tasks
        pace, gain = rng.lognormal(0, 0.3, self.operators), rng.normal(5, 1.2, self.operators)
        learned = CURVES[rng.choice(list(CURVES))](pace[who] * trial / self.seen)
        mean = rng.normal(0, 1.2, self.operators)[who] + gain[who] * learned + 0.7 * task
        if self.noise == "pass or fail":
            x = 1.0 * (mean + rng.standard_normal(shape) > np.median(mean[:, self.seen]))
        else:
            x = mean + NOISES[self.noise](rng, shape)
        done = rng.integers(1, self.seen + 1, self.operators) if at_will else self.seen + 0 * pace
        columns = {"operator": who, "task": task, "trial": trial + 1, "seen": trial < done[who]}
        columns |= {"x": x, "y": np.exp(-(mean + rng.standard_normal(shape)) / 4)}
        return pl.DataFrame({n: one.ravel() for n, one in columns.items()}).with_row_index("run")


DESIGNS = [
    replace(course, noise=noise)
    for course in (
        Course(1, 12),
        Course(4, 6),
        Course(12, 4),
        Course(24, 8, 4),
        Course(24, 12, 3, "at will"),
        Course(60, 3),
        Course(30, 20),
    )
    for noise in NOISES
]


def held_out(runs, require, last, seed=0):
    """The forecasts from the runs that are `seen`, with `took`: the further runs that it did take.

    That is null for those who did not meet the standard in their `left` unseen runs.
    """
    seen = Study(runs=runs.filter("seen").drop("seen"))
    forecast = check_standard(seen, require, last=last, seed=seed).operators.drop_nulls("chance")
    whole = Study(runs=runs.drop("seen", "trial"))  # In the order of the rows, with no forecast.
    later = check_standard(whole, require, last=last).runs.join(
        forecast.select("operator", "trials"), on="operator"
    )
    ahead = col("trial") - col("trials")
    outcomes = later.group_by("operator").agg(
        took=ahead.filter(ahead > 0, col("streak") >= last).min(), left=ahead.max()
    )
    return forecast.join(outcomes, on="operator", maintain_order="left")


def runs_held_out(course, rng):
    """The standard is about what the class reaches a little later, in one measure or in two."""
    runs, last = course.runs(rng), int(rng.integers(1, 4))
    soon = runs.filter(col("trial").is_between(course.seen, 2 * course.seen))
    limit = 1 if course.noise == "pass or fail" else soon["x"].quantile(rng.uniform(0.2, 0.7))
    require = [f"x>={limit}", f"y<{soon['y'].quantile(0.7)}"][: rng.integers(1, 3)]
    found = held_out(runs, require, last)
    beyond = HORIZON + 1
    low, high, median, took = (
        found[name].fill_null(beyond).clip(upper_bound=beyond).to_numpy()
        for name in ("low", "high", "trials_needed", "took")
    )
    yield coverage("Trials still needed", low, high, took)
    closed = high < beyond
    yield power("Trials still needed has an upper end", closed[took < beyond])
    yield Tally("The forecast is too early", "power", int((took > median).sum()), len(took))
    yield Tally("The forecast is too late", "power", int((took < median).sum()), len(took))


CHECKS = [Check(runs_held_out, DESIGNS, 0.25)]
