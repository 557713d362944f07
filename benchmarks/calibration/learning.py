"""Learning curves, of the class and of each operator."""

import numpy as np
from polars import col

from benchmarks.calibration.classes import Cohort, with_noises
from benchmarks.calibration.harness import Check, Tally, coverage, false_claim, power
from praxigram.analyze import fit_learning
from praxigram.errors import InputError
from praxigram.stats.trends import CHANGED, IMPROVED, LATE_SHARE, TURNS
from praxigram.study import Study

DESIGNS = with_noises(
    Cohort(1, 4, 2),
    Cohort(1, 8, 1),
    Cohort(1, 20, 2),
    Cohort(2, 5, 1),
    Cohort(3, 6, 2, "blocks"),
    Cohort(8, 2, 1),
    Cohort(8, 4, 2),
    Cohort(12, 20, 4, "at will"),
    Cohort(24, 5, 4),
    Cohort(24, 8, 4),
    Cohort(24, 8, 2, "blocks", suited=1),
    Cohort(24, 12, 3, suited=1),
    Cohort(200, 2, 1),
    Cohort(200, 4, 2),
    Cohort(200, 10, 3, "at will"),
)
CURVES = {
    "power law": lambda share: np.log1p(9 * share) / np.log(10),
    "line": lambda share: share,
    "plateau": lambda share: 1 - np.exp(-7 * share),
    "late start": lambda share: share**2.5,
}


def _fit(design, rng, gain, curve):
    """The result, or None if nobody has two trials; and the curve at any trials."""
    level = rng.normal(0, 2, design.operators)
    runs = design.layout(rng, level)

    def at(trial):
        return curve((np.asarray(trial, float) - 1) / (design.runs - 1))

    who = runs["operator"].to_numpy()
    runs = runs.with_columns(x=col("rest") + level[who] + gain[who] * at(runs["trial"]))
    try:
        return fit_learning(Study(runs=runs.drop("rest")), higher=["x"]), at
    except InputError:
        return None, at


def _changed(table):
    return table["status"].is_in([*CHANGED, TURNS]).to_numpy()


def nobody_changes(design, rng):
    result, _ = _fit(design, rng, np.zeros(design.operators), CURVES["line"])
    if result:
        whole, own = result.measures, result.operators
        yield false_claim("The class changes", _changed(whole))
        yield false_claim("An operator changes", _changed(own))
        yield coverage("The class's change, when there is none", whole["low"], whole["high"], 0)
        yield coverage("An operator's change, when there is none", own["low"], own["high"], 0)


def everyone_learns(design, rng):
    """By 2 standard deviations of the noise on average, and by 1 more or less."""
    name = rng.choice(list(CURVES))
    gain = rng.normal(2, 1, design.operators)
    result, at = _fit(design, rng, gain, CURVES[name])
    if result is None:
        return
    whole, own = result.measures, result.operators
    truth = 2 * at(whole["last_trial"].fill_null(1))
    yield coverage("The class's change", whole["low"], whole["high"], truth)
    truth = gain[own["operator"].cast(int)] * at(own["trials"])
    yield coverage("An operator's change", own["low"], own["high"], truth)
    if design.operators > 2:
        yield power("The class changes", _changed(whole))
    # A line has not levelled off, and the plateau has made 97% of its gain by the middle trial.
    if name == "line":
        yield false_claim("The class has levelled off", whole["status"].item() == IMPROVED[0])
        wrong = (own["status"] == IMPROVED[0]).sum()
        yield Tally("An operator has levelled off", "false claims", wrong, own.height)
    if name == "plateau" and design.operators > 2:
        yield power("The class has levelled off", whole["status"].item() == IMPROVED[0])


def a_quarter_learn(design, rng):
    """By 5 standard deviations of the noise, and no more after the middle trial."""
    gain = np.where(np.arange(design.operators) % 4 == 0, 5.0, 0)
    result, _ = _fit(design, rng, gain, lambda share: CURVES["power law"](np.minimum(2 * share, 1)))
    if result and design.runs > 3:
        own = result.operators
        learns, named = gain[own["operator"].cast(int)] > 0, _changed(own)
        yield power("An operator changes", named[learns & (own["trials"] > 3).to_numpy()])
        rate = (named & ~learns).sum() / max(named.sum(), 1)
        yield Tally(
            "An operator changes (false discovery rate)", "false claims", round(1000 * rate), 1000
        )
        going = (own["status"] == IMPROVED[1]).sum()
        yield Tally("An operator is still improving", "false claims", going, own.height)


def the_class_turns(design, rng):
    """It gains 3 standard deviations of the noise by the middle trial, and loses them again."""
    if design.operators > 2 and design.runs > 4:
        result, at = _fit(design, rng, np.full(design.operators, 3.0), lambda s: np.sin(np.pi * s))
        status, last = result.measures["status", "last_trial"].row(0)
        # Where operators leave early, the curve may end before it has turned.
        if last and at((1 + last) / 2) > (1 + LATE_SHARE) * at(last):
            levelled = status == IMPROVED[0]
            yield false_claim("The class has levelled off, when it turned back", levelled)
        yield power("The class changes direction", status == TURNS)


CHECKS = [
    Check(the_class_turns, DESIGNS, 0.1),
    Check(nobody_changes, DESIGNS),
    Check(everyone_learns, DESIGNS),
    Check(a_quarter_learn, DESIGNS, 0.25),
]
