"""Profiles: the verdict, paths, the outside label, markers and dimensions."""

from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import ndtr

from benchmarks.calibration.harness import Check, coverage, false_claim, power
from benchmarks.calibration.noise import NOISES
from praxigram.numerics.mixture.space import Table
from praxigram.profiles.dimensions import main_dimensions
from praxigram.profiles.evidence import Units
from praxigram.profiles.features import Features, choose_scaling
from praxigram.profiles.grouping import select_mixture
from praxigram.profiles.markers import find_markers
from praxigram.profiles.outside_label import relate_label
from praxigram.profiles.paths import trace_paths
from praxigram.profiles.settings import USUAL_K
from praxigram.study import Measure


def _factor(rng, n, d, correlation):
    shared = np.sqrt(correlation) * rng.standard_normal((n, 1))
    return shared + np.sqrt(1 - correlation) * rng.standard_normal((n, d))


def _mixed(rng, sources):
    return sources @ rng.standard_normal((sources.shape[1],) * 2)


def _with_gaps(rng, values):
    gaps = rng.random(values.shape) < 0.1
    gaps[gaps.all(axis=1), 0] = False
    return np.where(gaps, np.nan, values)


ONE_GROUP = {
    "normal": lambda rng, n, d: _mixed(rng, rng.standard_normal((n, d))),
    "correlated at 0.95": lambda rng, n, d: _factor(rng, n, d, 0.95),
    "log-normal, correlated": lambda rng, n, d: np.exp(_factor(rng, n, d, 0.6)),
    "exponential": lambda rng, n, d: rng.exponential(size=(n, d)),
    "a mix of skewed sources": lambda rng, n, d: _mixed(rng, rng.exponential(size=(n, d))),
    "Student's t (3) in each measure": lambda rng, n, d: rng.standard_t(3, (n, d)),
    "multivariate t (3)": lambda rng, n, d: (
        _factor(rng, n, d, 0.5) / np.sqrt(rng.chisquare(3, (n, 1)) / 3)
    ),
    "uniform, correlated": lambda rng, n, d: ndtr(_factor(rng, n, d, 0.7)),
    "piled at a ceiling": lambda rng, n, d: np.minimum(_factor(rng, n, d, 0.5), 0.8),
    "ratings from 1 to 5": lambda rng, n, d: np.round(3.6 + _factor(rng, n, d, 0.5)).clip(1, 5),
    "skewed, with gaps": lambda rng, n, d: _with_gaps(rng, np.exp(_factor(rng, n, d, 0.6) / 2)),
}
"""Ways to draw n runs of d measures that have no groups."""


class Cohort(NamedTuple):
    """Operators with several runs each, which share `icc` of their variance."""

    shape: str
    operators: int
    measures: int
    runs: int = 1
    icc: float = 0
    gap: float = 0

    def draw(self, rng):
        """The values of the runs, and the operator of each. `gap` parts three kinds of them."""
        operator = np.repeat(np.arange(self.operators), self.runs)
        values = ONE_GROUP[self.shape](rng, len(operator), self.measures)
        if self.icc or self.gap:
            levels = rng.standard_normal((self.operators, self.measures))[operator]
            values = np.sqrt(self.icc) * levels + np.sqrt(1 - self.icc) * values / values.std(
                axis=0
            )
            values[:, :3] += self.gap / np.sqrt(2) * np.eye(3)[operator % 3]
        return values, operator


def _runs(operator, **columns):
    keys = {"run": np.arange(len(operator)).astype(str), "operator": operator.astype(str)}
    return pl.DataFrame(keys | columns).with_columns(task=None, name=None)


def _features(runs, values):
    return Features(runs, tuple(Measure(f"m{at}") for at in range(values.shape[1])), values, ())


def verdict(cohort, rng):
    values, operator = cohort.draw(rng)
    scaling, _ = choose_scaling(_features(_runs(operator), values), "auto")
    points, units = scaling.apply(values), Units(operator, "operators").of(np.arange(len(values)))
    chosen = select_mixture(Table(points, units.weights(points)), units, USUAL_K)[1]
    yield (power if cohort.gap else false_claim)("There are profiles", chosen.k > 1)


def dimensions(cohort, rng):
    values, operator = cohort.draw(rng)
    independent = Units(operator, "operators").of(np.arange(len(values))).weights(values).sum()
    found = len(main_dimensions(values, independent).shares)
    true = int(cohort.shape not in ("exponential", "Student's t (3) in each measure"))
    yield false_claim("A further dimension", found > true)
    if true:
        yield power("A main dimension", found > 0)


class Class(NamedTuple):
    """Operators in three profiles, who keep to their own in the share `loyalty` of their runs."""

    operators: int
    runs: int
    loyalty: float
    noise: str = "normal"
    icc: float = 0

    def draw(self, rng):
        """Each run's operator, its profile from 1, and noise of which operators share `icc`."""
        operator = np.repeat(np.arange(self.operators), self.runs)
        own = rng.choice(3, self.operators, p=[0.5, 0.3, 0.2])[operator]
        other = rng.choice(3, len(operator), p=[0.5, 0.3, 0.2])
        profile = np.where(rng.random(len(operator)) < self.loyalty, own, other) + 1
        return operator, profile, self.label(rng)

    def label(self, rng):
        draw = NOISES[self.noise]
        levels = np.sqrt(self.icc) * draw(rng, (self.operators, 1))
        return (levels + np.sqrt(1 - self.icc) * draw(rng, (self.operators, self.runs))).ravel()


def paths(design, rng):
    operator, profile, _ = design.draw(rng)
    (fact,) = trace_paths(_runs(operator, profile=profile)).facts
    if design.loyalty:
        yield power("Operators keep to a profile", fact.values["habit"] == "keep")
    else:
        yield false_claim("Operators keep to a profile", fact.values["habit"] != "unclear")


def outside_label(design, rng):
    operator, profile, noise = design.draw(rng)
    runs = _runs(operator, profile=profile)
    for tally, values in ((false_claim, noise), (power, noise + (profile == 1))):
        numbers = relate_label(runs, pl.Series("grade", values))
        classes = relate_label(runs, pl.Series("grade", np.where(values > 0.3, "pass", "fail")))
        yield tally(
            "Profiles go with a number", numbers.facts[0].code == "profiles.label_explained"
        )
        yield tally("Profiles go with a class", classes.facts[0].code == "profiles.label_linked")
    means = numbers.means
    yield coverage("A profile's mean label", means["low"], means["high"], means["profile"] == 1)


def markers(design, rng):
    operator, _, label = design.draw(rng)
    values = np.column_stack([design.label(rng) for _ in range(5)])
    for labels in (label, np.where(label > 0, "pass", "fail")):
        runs = _runs(operator, outcome=labels)
        linked = np.column_stack([values[:, 0] + label, values[:, 1:]])
        unrelated, related = (find_markers(_features(runs, v), "outcome") for v in (values, linked))
        if unrelated and related:
            what = "A measure marks the better operators"
            yield false_claim(what, unrelated.table["clear"].to_numpy())
            yield power(what, related.table.filter(measure="m0")["clear"].to_numpy())
            low, high = unrelated.table["low"].to_numpy(), unrelated.table["high"].to_numpy()
            yield coverage("A marker's rank correlation", low, high, 0)
            if design.noise == "normal":
                # Two normal variables that correlate at r have Spearman's 6 asin(r / 2) / pi.
                low, high = related.table.filter(measure="m0").select("low", "high").row(0)
                truth = 6 / np.pi * np.arcsin(np.sqrt(0.5) / 2)
                yield coverage("A marker's rank correlation", low, high, truth)


_SIZES = ((40, 3), (150, 7), (100, 2), (400, 4))
_CLASSES = [
    Class(operators, runs, 0.7, noise, icc)
    for operators, runs, icc in ((1, 20, 0), (8, 5, 0.5), (30, 1, 0), (30, 6, 1), (200, 2, 0.5))
    for noise in ("normal", "skewed", "bounded", "autocorrelated")
]

CHECKS = [
    Check(
        verdict,
        [
            *(
                Cohort(shape, *_SIZES[(at + turn) % 4])
                for at, shape in enumerate(ONE_GROUP)
                for turn in (0, 1)
            ),
            Cohort("uniform, correlated", 30, 2),
            Cohort("piled at a ceiling", 30, 6),
            Cohort("a mix of skewed sources", 30, 6),
            Cohort("exponential", 1, 4, 60),
            Cohort("normal", 6, 4, 10, 0.9),
            Cohort("normal", 12, 7, 4, 0.7),
            Cohort("exponential", 30, 3, 5, 0.5),
            Cohort("exponential", 60, 4, gap=6),
            Cohort("Student's t (3) in each measure", 150, 7, gap=5),
            Cohort("normal", 100, 3, gap=5),
            Cohort("normal", 18, 4, 4, 0.5, gap=6),
        ],
        share=0.25,
    ),
    Check(
        dimensions,
        [
            Cohort(shape, *size)
            for shape in (
                "exponential",
                "Student's t (3) in each measure",
                "log-normal, correlated",
            )
            for size in ((20, 4), (150, 7), (60, 40))
        ]
        + [Cohort("exponential", 12, 7, 5, 0.7)],
    ),
    Check(
        paths,
        [Class(*size, loyalty) for size in ((1, 20), (8, 5), (200, 2)) for loyalty in (0, 0.6)],
    ),
    Check(outside_label, _CLASSES, share=0.5),
    Check(markers, _CLASSES[4:], share=0.5),
]
