"""The intervals and claims of `skill`: its score, clues, classes of steps and habits.

The studies are simulated as measured features, in logarithms. Tasks differ in their level and
twofold in their spread, and each operator prefers some. A run's noise is partly shared by all its
features, as a good or a bad day is. A truth that has no formula is taken from many more runs.
"""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import polars as pl
from polars import col

from benchmarks.calibration.harness import Check, coverage, false_claim, power
from benchmarks.calibration.noise import NOISES
from praxigram.estimates import fit_measure, fit_runs
from praxigram.skill.clues import CHANCE, find_clues
from praxigram.skill.difficulty import class_steps
from praxigram.skill.habits import find_habits
from praxigram.skill.measured import OF_UNITS, Measured
from praxigram.skill.score import score_skill
from praxigram.skill.score.agreement import agreement_of
from praxigram.skill.score.model import fit_score
from praxigram.skill.score.standardising import design_of
from praxigram.skill.score.weights import standard_of
from praxigram.stats import trends

SPREAD = 0.25
"""Of the logarithm of a feature, from run to run."""
TIMES = ["duration", "duration_before", "duration_operating"]
GAZE = [
    "gaze_hotspot_distance_operating",
    "gaze_velocity_operating",
    "gaze_hotspot_variance_before",
]
NAMES = list(dict.fromkeys([*TIMES, *GAZE, *(feature.name for feature in OF_UNITS)]))
SIGNS = len(TIMES + GAZE)
"""So many features follow skill, where it is planted."""
AGAIN = 25
"""How often a study is run again, to find its operators' true levels."""
FEATURES = {feature.name: feature for feature in OF_UNITS}


@dataclass(frozen=True)
class Design:
    """One kind of study.

    Attributes
    ----------
    runs
        Of each operator, numbered as trials.
    graded
        Whether each run has a grade, half of whose variance is its operator's.
    effect
        The size of what is planted, in units of `SPREAD`. Each check says what that is.
    drift
        Above 0, each task is done once, in an order that leans this much towards a common one.
    skipped
        The share of its steps that a run leaves out, at random. Such runs also vary more.
    like
        For a large population, the number of operators in the studies that it stands for.
    """

    operators: int
    runs: int
    noise: str = "normal"
    tasks: int = 2
    features: int = 60
    steps: int = 4
    graded: bool = False
    effect: float = 0.0
    drift: float = 0.0
    skipped: float = 0.0
    like: int = 0

    def __str__(self):
        usual = vars(Design(0, 0))
        return ", ".join(f"{name} {it}" for name, it in vars(self).items() if it != usual[name])


def schedule(design, rng):
    """The runs, by operator and then by trial."""
    person, trial = np.indices((design.operators, design.runs)).reshape(2, -1)
    liking = rng.dirichlet(np.full(design.tasks, 3.0), design.operators).cumsum(axis=1)
    task = (rng.random((len(person), 1)) > liking[person]).sum(axis=1)
    if design.drift:
        keys = rng.normal(size=(design.operators, design.runs))
        task = np.argsort(keys + design.drift * np.arange(design.runs)).ravel()
    grade = rng.normal(size=design.operators)[person] + draw(design, rng, 1)[:, 0]
    return pl.DataFrame({"person": person, "kind": task, "trial": trial + 1.0}).with_columns(
        run=pl.int_range(pl.len()).cast(pl.String),
        operator=col("person").cast(pl.String),
        task=col("kind").cast(pl.String),
        tracker=pl.lit(None, pl.String),
        grade=pl.Series(grade / 2**0.5) if design.graded else pl.lit(None, pl.Float64),
    )


def draw(design, rng, columns):
    """Noise of shape (runs, columns). An operator who is noisy is so in every column."""
    if design.noise == "unequal":
        return NOISES["unequal"](rng, (design.operators, design.runs * columns)).reshape(
            -1, columns
        )
    noise = NOISES[design.noise](rng, (design.operators * columns, design.runs))
    return noise.reshape(design.operators, columns, -1).swapaxes(1, 2).reshape(-1, columns)


def measured_runs(design, runs, rng, planted=0.0, ratings=None):
    """`planted` is in units of `SPREAD`, and broadcasts to (runs, steps, features)."""
    task, names = runs["kind"].to_numpy(), NAMES[: design.features]
    noise = draw(design, rng, design.features + 1)
    noise = 0.5 * noise[:, :1] + 0.75**0.5 * noise[:, 1:]
    noise = noise[:, None] + 0.5 * rng.normal(size=(runs.height, design.steps, design.features))
    spread = np.geomspace(2**-0.5, 2**0.5, design.tasks) if design.tasks > 1 else np.ones(1)
    values = np.exp(SPREAD * (2 * task[:, None, None] + spread[task, None, None] * noise + planted))
    row, step = np.indices(values.shape[:2]).reshape(2, -1)
    units = runs[row].select("run", "operator", "task", run_row=row, unit=step + 1)
    units = units.with_columns(
        pl.DataFrame(values.reshape(len(row), -1), names, orient="row"),
        step=col("unit").cast(pl.String),
        difficulty=pl.lit(None, pl.Float64) if ratings is None else ratings.ravel(),
    )
    runs = runs.with_columns(
        pl.DataFrame(values.mean(axis=1), names, orient="row"),
        total_duration=values[..., 0].sum(axis=1),
    )
    units = units.filter((step == 0) | (rng.random(len(row)) >= design.skipped))
    return Measured(units, runs, tuple(FEATURES[name] for name in names))


def skilled(design, runs, rng, levels=None):
    """The first `SIGNS` features fall with the grade, or else as all but operator 0 learn."""
    person = runs["person"].to_numpy()
    skill = (
        np.log(runs["trial"].to_numpy())
        / np.log(design.runs)
        * (person % (design.like or design.operators) > 0)
    )
    skill = runs["grade"].to_numpy() / 3 if design.graded else skill
    skill = design.effect * (skill if levels is None else skill + levels[person])
    signs = np.arange(design.features) < SIGNS
    return measured_runs(design, runs, rng, -skill[:, None, None] * signs)


def others(design, rng):
    """Many more operators like those of a study."""
    many = replace(design, operators=max(3000 // design.runs, 400), like=design.operators)
    return skilled(many, schedule(many, rng), rng, rng.normal(0, 0.3, many.operators))


def scored_like(study, new):
    """The scores of new runs, by the weights and the scaling that a study gave."""
    rows = new.units.with_columns(col("run_row") + study.runs.height)
    runs = pl.concat([study.runs, new.runs])
    train = np.arange(runs.height) < study.runs.height
    arrays = design_of(Measured(pl.concat([study.units, rows]), runs, study.features), train)
    standard = standard_of(study, design_of(study))
    if standard:
        standard = replace(standard, values=runs[standard.name].to_numpy())
    return fit_score(arrays, standard, train).skill[~train]


def scores(design, rng):
    """Without an effect, nobody differs, nobody learns and no feature follows the grade."""
    runs, levels = schedule(design, rng), rng.normal(0, 0.3, design.operators)
    study = skilled(design, runs, rng, levels)
    found = score_skill(study)
    standing, agreement = found.standing.sort("operator"), found.agreement
    whole = found.curves.filter(col("task").is_null())
    changed = whole.filter(col("status").is_in(trends.CHANGED))["operator"]
    apart = standing["versus_class"].is_in(["above", "below"]).fill_null(False).to_numpy()
    truths = np.zeros(3)
    if not design.effect:
        yield coverage("An operator's skill", standing["low"], standing["high"], 0)
        yield false_claim("Who is ahead in skill", apart)
        yield false_claim("Who improves in skill", len(changed) > 0)
        fitted = fit_measure(found.measures, "skill")
        yield false_claim("The class improves in skill", fitted and fitted.model.change_p < 0.025)
    else:
        again = [skilled(design, runs, rng, levels) for _ in range(AGAIN)]
        units = (m.units.with_columns(col("run_row") + n * len(runs)) for n, m in enumerate(again))
        new = Measured(pl.concat(units), pl.concat(m.runs for m in again), study.features)
        means = scored_like(study, new).reshape(AGAIN, -1).mean(axis=0)
        true = fit_runs(runs.drop("trial"), pl.Series(means)).model.levels().value
        yield coverage("An operator's skill", standing["low"], standing["high"], true)
        yield power("Who is ahead in skill", apart[np.abs(true - true.mean()) > 0.75])
        if not design.graded:
            yield false_claim("Who improves in skill", "0" in changed)
            yield power(
                "Who improves in skill", whole["operator"][1:].is_in(list(changed)).to_numpy()
            )
        if agreement:
            new = others(design, rng)
            arrays, total = design_of(new), new.runs["total_duration"].to_numpy()
            true = agreement_of(scored_like(study, new), total, standard_of(new, arrays), arrays)
            truths = [one.value for one in (true.score, true.duration, true.gain)]
    if agreement:
        score, duration, gain = agreement.score, agreement.duration, agreement.gain
        names = ("The score's agreement", "Total time's agreement", "The lead over total time")
        for name, one, truth in zip(names, (score, duration, gain), truths, strict=True):
            yield coverage(name, one.low, one.high, truth)
        tally = power if design.effect else false_claim
        yield tally("The score agrees with trial or grade", score.low > 0)
        wrong = (gain.low > 0 >= truths[2]) or (gain.high < 0 <= truths[2])
        yield false_claim("Better or worse than total time", wrong)
        if truths[2] > 0.1:
            yield power("Better or worse than total time", gain.low > 0)


def clues_of(design, rng):
    """Ratings vary by operator and by run, and with an effect follow the unit's first feature."""
    study, names = skilled(design, schedule(design, rng), rng), NAMES[: design.features]
    person, row = study.runs["person"].to_numpy(), study.units["run_row"].to_numpy()
    # Operators differ in every feature, in ways that have nothing to do with skill.
    own = np.exp(rng.normal(0, SPREAD / 2, (design.operators, len(names))))[person]
    runs, units = (
        table.with_columns(pl.DataFrame(table[names].to_numpy() * by, names, orient="row"))
        for table, by in ((study.runs, own), (study.units, own[row]))
    )
    rating = (rng.normal(size=design.operators)[person] + draw(design, rng, 1)[:, 0])[row]
    rating += rng.normal(size=len(row)) + design.effect * np.log(units[names[0]].to_numpy())
    found = find_clues(
        Measured(units.with_columns(difficulty=rating), runs, study.features), jobs=1
    )
    return found.features.sort(col("feature").cast(pl.Enum(names))), found.misleading


@cache
def true_clues(design):
    many = replace(design, operators=5000 // design.runs, features=SIGNS, like=design.operators)
    return clues_of(many, np.random.default_rng(0))[0]


def clues(design, rng):
    (found, misleading), signs = clues_of(design, rng), SIGNS if design.effect else 0
    changes = ((found["p_value"] <= CHANCE).fill_null(False) & (not misleading)).to_numpy()
    reliable = found["reliable"].to_numpy()
    for name, claims in (("A feature changes with skill", changes), ("A reliable clue", reliable)):
        yield false_claim(name, claims[signs:])
        yield power(name, claims[:signs])
    for against in ("skill", "difficulty") if not design.drift else ():
        truth = true_clues(design)[f"{against}_correlation"] if signs else 0
        rows = found[:signs] if signs else found
        ends = rows[f"{against}_low"], rows[f"{against}_high"]
        yield coverage(f"A feature's correlation with {against}", *ends, truth)


def steps(design, rng):
    """Steps just short of hard, or with an effect one that stays hard and one that eases."""
    runs = schedule(design, rng)
    attempt = runs.select(col("trial").rank().over("operator", "task")).to_numpy()
    step = np.arange(design.steps)
    hard = (step == 1) | ((step == 2) & (attempt <= 2))
    ratings = np.where(hard, 3.5, 0.8) if design.effect else 1.95
    ratings = (ratings + 0.8 * draw(design, rng, design.steps)).round().clip(0, 5)
    effort = design.effect * hard if design.effect else np.log(1.35) / SPREAD * (step % 2)
    looking = np.array([0, 1, 0, 0, 0, 2])
    planted = (effort + (1 + 4 * design.skipped) * draw(design, rng, design.steps))[
        ..., None
    ] * looking
    for basis, rated in (("ratings", ratings), ("behaviour", None)):
        found = class_steps(measured_runs(design, runs, rng, planted, rated)).steps
        clear, number = found["clearly_hard"].fill_null(False), col("step").cast(int) - 1
        truly = found.select(number.is_in([1, 2]) & (design.effect > 0)).to_series()
        yield false_claim(f"A step is hard, by {basis}", (clear & ~truly).to_numpy())
        yield power(f"A step is hard, by {basis}", clear.filter(truly).to_numpy())
        kinds = {1: "skill-required", 2: "know-how"} if design.effect else {}
        right = col("class") == number.replace_strict(kinds, default="easy", return_dtype=pl.String)
        classed = found.select((right & ~col("doubtful")).fill_null(False)).to_series()
        # With fewer runs of a task, some operator's last trial is among their first two.
        if not design.effect or design.runs >= 10:
            wrong = found.filter(~right, ~col("doubtful"))
            yield false_claim(f"A step's class, by {basis}", wrong.height > 0)
        if design.effect:
            yield power(f"A step's class, by {basis}", classed.to_numpy())


def habits(design, rng):
    """Everyone learns. With an effect, operator 0 works slowly and 1 checks while acting."""
    runs = schedule(design, rng)
    person = runs["person"].to_numpy()[:, None]
    planted = np.array([[1, 1, 1, 0, 0, 0], [0, 0, 0, 1, 1, 0], [0] * 6]) * design.effect
    planted = planted[np.minimum(person, 2)] - np.log(runs["trial"].to_numpy())[:, None, None] / 2
    found = find_habits(measured_runs(design, runs, rng, planted)).operators
    who = found["operator"].cast(int).to_numpy()
    for grade, has in (("searching", who < 0), ("checking", who == 1), ("slowness", who == 0)):
        truth = np.exp(SPREAD * design.effect * (has - has.mean())) if len(who) else 1
        yield coverage("A habit's size", found[f"{grade}_low"], found[f"{grade}_high"], truth)
    claims = found.select("searches", "checks", col("pace") != "usual").fill_null(False).to_numpy()
    true = np.column_stack([who < 0, who == 1, who == 0]) & (design.effect > 0)
    # Beside a slow operator, the others are truly a little quicker than the class.
    quick = (found["pace"] == "quick").fill_null(False).to_numpy() & (design.effect > 0)
    yield false_claim("A habit", (claims & ~true)[~quick])
    yield power("A habit", claims[true])


SMALL = [
    Design(1, 20, "autocorrelated", tasks=1),
    Design(1, 6, "skewed"),
    Design(2, 10, "bounded"),
    Design(3, 2, "skewed"),
    Design(3, 20, "autocorrelated"),
    Design(5, 4, "pass or fail"),
    Design(8, 12, "autocorrelated", tasks=3),
    Design(8, 6, "unequal"),
    Design(20, 3, "skewed"),
]
GRADED = [Design(4, 10, "autocorrelated", graded=True), Design(12, 3, "skewed", graded=True)]
# Not "skewed": as a logarithm it leaves a feature without a variance, and so without a correlation.
PLANTED = [Design(4, 10, effect=4), Design(12, 10, "bounded", effect=3)]
LARGE = [Design(200, 4, "unequal", features=20)]
RAGGED = [Design(5, 2, "skewed", 1, skipped=0.5), Design(20, 2, "unequal", skipped=0.7)]
ORDERED = [Design(40, 4, tasks=4, features=20, drift=0.15)]
PLANTED_GRADES = [Design(12, 4, graded=True, effect=3)]


def _times(designs, steps=4):
    return [replace(design, features=SIGNS, steps=steps) for design in designs]


CHECKS = [
    Check(scores, SMALL + GRADED, 0.3),
    Check(scores, [replace(one, features=12) for one in PLANTED + PLANTED_GRADES], 0.2),
    Check(scores, LARGE, 0.1),
    # With few people the score seldom leaves duration, and so has no lead to find.
    Check(scores, [Design(60, 4, features=12, graded=True, effect=3)], 0.2),
    Check(clues, SMALL + GRADED + ORDERED + PLANTED + PLANTED_GRADES, 0.25),
    Check(clues, LARGE, 0.1),
    Check(steps, _times(SMALL + PLANTED, 10), 0.15),
    Check(steps, _times(RAGGED, 6), 0.25),
    Check(steps, _times(LARGE, 10), 0.05),
    Check(habits, _times(SMALL + PLANTED), 0.2),
    Check(habits, _times(LARGE), 0.1),
]
