"""A benchmark's intervals and claims: those of `competency` and `performance` on a scores table.

Tasks differ in their mean and, about tenfold from the steadiest to the noisiest, in their spread.
They come in twins, one in each of two behaviours, so that neither is weaker unless that is planted.
The truths are the statistics of each operator's population of runs.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl
from polars import col
from scipy.stats import trim_mean

from benchmarks.calibration.harness import Check, coverage, false_claim, power
from benchmarks.calibration.noise import NOISES
from praxigram.competency import score_competency, summarize_performance
from praxigram.study import Study
from praxigram.suites import Suite

SPREAD = 0.12
POPULATION = 200
NEGLIGIBLE = 0.005
"""A claim counts as false unless the true difference is larger than this."""


@dataclass(frozen=True)
class Design:
    """One kind of benchmark.

    Attributes
    ----------
    runs
        Of each operator on each task, or the fewest and the most.
    noise
        One of `NOISES`. The runs are numbered trials if it is "autocorrelated".
    means
        The range of the tasks' means. Beyond 1, clipped scores pile up.
    effect
        How far the first operator leads, and how far everyone falls behind in one behaviour.
    """

    operators: int
    tasks: int
    runs: int | tuple[int, int]
    noise: str = "normal"
    means: tuple[float, float] = (0.1, 0.9)
    effect: float = 0.0
    timesteps: int = 1
    interval: str = "small-sample"

    def __str__(self):
        usual = vars(Design(0, 0, 0))
        return ", ".join(f"{name} {it}" for name, it in vars(self).items() if it != usual[name])

    @property
    def behaviours(self):
        """The tasks of each. An odd one out is in both."""
        pairs = self.tasks // 2
        first = [*range(pairs), *range(2 * pairs, self.tasks)]
        return {"A": first, "B": list(range(pairs, self.tasks))} if pairs else {"A": first}


@cache
def _population(noise):
    """Equally likely values of a noise: the means of its slices between quantiles."""
    draws = NOISES["normal" if noise == "unequal" else noise](np.random.default_rng(0), (4000, 500))
    return np.sort(draws, axis=None).reshape(POPULATION, -1).mean(axis=1).round(9)


def simulate(design, rng):
    """A study, and the population of its runs, (operators, tasks, POPULATION)."""
    twins = np.append(np.tile(np.arange(design.tasks // 2), 2), -1)[: design.tasks]
    means = np.tile(rng.uniform(*design.means, design.tasks)[twins], (design.operators, 1))
    spreads = SPREAD * rng.lognormal(0, 0.6, design.tasks)[twins, None]
    means[0] += design.effect
    means[:, design.tasks // 2 : design.tasks // 2 * 2] -= design.effect
    counts = rng.integers(np.min(design.runs), np.max(design.runs) + 1, means.shape)
    shape = (*means.shape, counts.max())
    # A long row shows the spread that this noise hides in each operator.
    extra = 10_000 * (design.noise == "unequal")
    noise = NOISES[design.noise](rng, (design.operators, design.tasks * shape[2] + extra))
    scale = noise.std(axis=1)[:, None, None] if extra else 1
    scores = means[..., None] + spreads * noise[:, extra:].reshape(shape)
    population = means[..., None] + spreads * scale * _population(design.noise)
    operator, task, run = kept = np.nonzero(np.arange(shape[2]) < counts[..., None])
    order = "trial" if design.noise == "autocorrelated" else "run"
    table = pl.DataFrame(
        {"operator": operator, "task": task, order: run, "score": scores[kept].astype(float)}
    ).cast({"operator": pl.String, "task": pl.String})
    if design.timesteps > 1:
        steps = pl.DataFrame({"timestep": range(1, design.timesteps + 1)})
        table = table.join(steps, how="cross")
        table = table.with_columns(col("score") * col("timestep") / design.timesteps)
    return Study(scores=table), population.astype(float)


def scored(design, rng):
    """The intervals and verdicts of scores that have a scale."""
    study, population = simulate(design, rng)
    suite = Suite(
        name="simulated",
        tasks={str(task): {"baseline": 0, "target": 1} for task in range(design.tasks)},
        behaviours={
            code: {"tasks": list(map(str, own))} for code, own in design.behaviours.items()
        },
    )
    seed = int(rng.integers(2**31))
    result = score_competency(
        study, suite=suite, interval=design.interval, resamples=1000, seed=seed, jobs=1
    )
    pooled = population.reshape(design.operators, -1)
    truths = {
        "iqm": trim_mean(pooled, 0.25, axis=1),
        "mean": pooled.mean(axis=1),
        "median": np.median(population.mean(axis=2), axis=1),
        "optimality_gap": np.maximum(1 - pooled, 0).mean(axis=1),
    }
    for statistic, truth in truths.items():
        rows = result.aggregates.filter(statistic=statistic)
        yield _held(statistic.replace("_", " ").replace("iqm", "IQM"), rows, truth[_who(rows)])
    for code, own in design.behaviours.items():
        truths[code] = population[:, own].clip(0, 1).mean(axis=(1, 2))
    rows = result.standing.competency
    truth = [truths[code][who] for code, who in zip(rows["behaviour"], _who(rows), strict=True)]
    yield _held("competency", rows, truth)
    rows = result.standing.profiles
    above = pooled[_who(rows)] > rows["threshold"].to_numpy()[:, None]
    yield _held("performance profile", rows, above.mean(axis=1))
    if (rows := result.standing.curves).height:
        done = rows["timestep"].to_numpy() / design.timesteps
        yield _held("sample efficiency", rows, truths["iqm"][_who(rows)] * done)
    if design.operators > 1:
        yield from _pairs(design, result, population, truths)
    if design.tasks > 1:
        yield from _weakest(design, result, truths)


def _pairs(design, result, population, truths):
    rows = result.improvement.filter(col("operator") < col("versus"))
    yield _held("probability of improvement", rows, _improvements(rows, population))
    rows = result.differences
    pairs = zip(rows["behaviour"].fill_null("iqm"), _who(rows), _who(rows, "versus"), strict=True)
    truth = np.array([truths[code][one] - truths[code][other] for code, one, other in pairs])
    overall, supported = (rows["statistic"] == "iqm").to_numpy(), rows["supported"].to_numpy()
    yield _held("difference in IQM", rows.filter(overall), truth[overall])
    yield _held("difference in competency", rows.filter(~overall), truth[~overall])
    true = np.sign(rows["difference"].to_numpy()) * truth > NEGLIGIBLE
    yield false_claim("supported difference", supported & ~true)
    if design.effect:
        planted = (_who(rows) == 0) | (_who(rows, "versus") == 0)
        yield power("supported difference", (supported & true)[planted])


def _weakest(design, result, truths):
    gaps = {"A": truths["B"] - truths["A"], "B": truths["A"] - truths["B"]}
    true = [
        gaps[fact.subject][int(row["operator"])] > NEGLIGIBLE
        for fact in result.facts
        if fact.code == "competency.weakest"
        for row in fact.values["operators"]
    ]
    yield false_claim("weakest behaviour", np.logical_not(true))
    if design.effect:
        yield power("weakest behaviour", np.arange(design.operators) < sum(true))


def unscaled(design, rng):
    """The claims that need no scale: who ranks best, and who clearly leads on a task."""
    study, population = simulate(design, rng)
    result = score_competency(study, jobs=1)
    best = [fact.subject for fact in result.facts if fact.code == "competency.ranks_best"]
    rows = result.improvement.filter(col("operator").is_in(best))
    true = _improvements(rows, population) > 0.5 + NEGLIGIBLE
    yield false_claim("ranks best", ~true)
    lead = summarize_performance(study).facts[0]
    means = population.mean(axis=2)
    margins = means - np.sort(means, axis=0)[-2]
    leads = [
        margins[int(row["operator"]), int(row["task"])] > NEGLIGIBLE
        for row in lead.values.get("clear", [])
    ]
    yield false_claim("clear lead on a task", np.logical_not(leads))
    if design.effect:
        yield power("ranks best", bool(best) and true.all())
        yield power("clear lead on a task", np.arange(design.tasks) < sum(leads))


def _who(rows, column="operator"):
    return rows[column].cast(pl.Int64).to_numpy()


def _held(what, rows, truth):
    return coverage(what, rows["low"], rows["high"], truth)


def _improvements(rows, population):
    """The true chance that a run of each row's operator beats one of its rival."""
    tasks = population.shape[1]
    apart = (np.sort(population) + 100 * np.arange(tasks)[:, None]).reshape(len(population), -1)
    beaten = [
        np.mean([np.searchsorted(apart[other], apart[one], side) for side in ("left", "right")])
        for one, other in zip(_who(rows), _who(rows, "versus"), strict=True)
    ]
    return np.array(beaten) / POPULATION - (tasks - 1) / 2


FLOOR, CEILING, ALIKE = (-0.1, 0.1), (0.8, 1.2), (0.5, 0.5)
SMALL = [
    Design(1, 1, 2),
    Design(2, 1, 3),
    Design(2, 1, 5, "skewed", FLOOR),
    Design(2, 1, 20, "pass or fail"),
    Design(2, 2, 2, "unequal"),
    Design(2, 5, 3, timesteps=3),
    Design(2, 5, 3, means=(0, 10)),
    Design(2, 6, 4, "bounded", CEILING),
    Design(2, 6, 20, "autocorrelated"),
    Design(2, 10, (1, 5), "unequal"),
    Design(2, 26, 2, "skewed", ALIKE),
    Design(2, 26, 2, "autocorrelated"),
    Design(3, 10, 3, effect=0.2),
    Design(3, 4, 10, "skewed", effect=0.2),
    Design(5, 26, 3, "pass or fail"),
    Design(5, 10, 5, "autocorrelated"),
    Design(6, 3, (2, 20), "unequal", CEILING),
]
SHARES = [(SMALL, 0.5), ([Design(25, 4, 3, "unequal")], 0.2), ([Design(200, 2, 5, "skewed")], 0.05)]

CHECKS = [
    check
    for designs, share in SHARES
    for check in (
        Check(scored, designs, share),
        Check(unscaled, [design for design in designs if design.operators > 1], share),
    )
]
