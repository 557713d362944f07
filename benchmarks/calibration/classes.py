"""Classes of people: their competencies, the shortlist and the advice, from the one model."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from polars import col

from benchmarks.calibration.harness import Check, Tally, coverage, false_claim, power
from benchmarks.calibration.noise import NOISES
from praxigram.analyze.competency import class_overall, score_competency
from praxigram.analyze.operators import join_operators
from praxigram.metrics import MetricsResult
from praxigram.profiles.shortlist import draw_shortlist
from praxigram.study import Measure, Measures, Study
from praxigram.suites import Suite

REACH = 40
SUITE = Suite(
    name="wide",
    measures={"x": {"baseline": -REACH, "target": REACH}},
    behaviours={"X": {"measures": ["x"]}},
)


@dataclass(frozen=True)
class Cohort:
    """Operators who do tasks that lie 2 standard deviations of the noise apart.

    Attributes
    ----------
    order
        "cycle", "blocks", or "at will": random tasks, and from 1 to `runs` runs each. With
        "chosen", the abler half do the harder tasks.
    suited
        The standard deviation of how much a task suits an operator.
    dated
        Whether the runs have trials.
    """

    operators: int
    runs: int
    tasks: int
    order: str = "cycle"
    suited: float = 0
    dated: bool = True
    noise: str = "normal"

    def __str__(self) -> str:
        size = f"{self.operators} operators, {self.runs} runs, {self.tasks} tasks ({self.order})"
        more = ", tasks suit some" * bool(self.suited) + ", no trials" * (not self.dated)
        return f"{size}{more}, {self.noise} noise"

    def layout(self, rng, level):
        """operator, task, trial, and `rest`: all of a run's value but its level and practice."""
        who, trial = np.indices((self.operators, self.runs))
        task = {
            "cycle": trial % self.tasks,
            "blocks": trial * self.tasks // self.runs,
            "at will": rng.integers(self.tasks, size=who.shape),
            "chosen": rng.integers(max(self.tasks - 1, 1), size=who.shape)
            + (level[who] < np.median(level)),
        }[self.order]
        rest = 2.0 * task + NOISES[self.noise](rng, who.shape)
        rest += rng.normal(0, self.suited, (self.operators, self.tasks))[who, task]
        kept = np.ones(who.shape, bool)
        if self.order == "at will":
            kept = trial < rng.integers(1, self.runs + 1, (self.operators, 1))
        columns = {"operator": who, "task": task, "trial": trial + 1, "rest": rest}
        runs = pl.DataFrame({name: one[kept] for name, one in columns.items()})
        return runs.with_row_index("run").drop(["trial"] * (not self.dated))

    def study(self, rng, level):
        runs = self.layout(rng, level)
        return Study(runs=runs.with_columns(x=col("rest") + level[runs["operator"]]).drop("rest"))


def with_noises(*layouts):
    """Each layout with each kind of noise. Runs without an order cannot be autocorrelated."""
    return [
        Cohort(**vars(layout) | {"noise": noise})
        for layout in layouts
        for noise in NOISES
        if layout.dated or noise != "autocorrelated"
    ]


DESIGNS = with_noises(
    Cohort(1, 4, 2),
    Cohort(1, 20, 2),
    Cohort(2, 3, 1),
    Cohort(3, 6, 2, "blocks"),
    Cohort(8, 2, 1),
    Cohort(8, 3, 4, "at will", dated=False),
    Cohort(8, 4, 2),
    Cohort(12, 20, 4, "at will"),
    Cohort(24, 5, 4),
    Cohort(24, 6, 3, "chosen", dated=False),
    Cohort(24, 8, 2, "blocks", suited=1),
    Cohort(200, 2, 1, dated=False),
    Cohort(200, 4, 2),
    Cohort(200, 10, 3, "at will"),
)


def _numbers(table):
    return table["operator"].cast(int).to_numpy()


def _shortlist(study):
    return draw_shortlist(Measures.of_table(study), overall=class_overall(study, suite=SUITE)).table


def _advice(study):
    """With three measures, of which the second and third are the first's runs shuffled."""
    runs = study.runs.with_columns(
        y=col("x").shuffle(1).over("task"), z=col("x").shuffle(2).over("task")
    )
    measures = Measures.of(study, runs, [Measure(name, better="higher") for name in "xyz"])
    empty = pl.DataFrame()
    tables = dict.fromkeys(("excluded", "operators", "distributions", "correlations"), empty)
    metrics = MetricsResult(table=runs, measures=measures, **tables)
    return join_operators(study, [metrics]).comparisons


def equal_operators(design, rng):
    study = design.study(rng, np.zeros(design.operators))
    result = score_competency(study, suite=SUITE)
    claimed = result.aggregates["versus_class"].is_in(["above", "below"]).fill_null(False)
    yield false_claim("Above or below the class", claimed.to_numpy())
    yield false_claim("One operator beats another", result.differences["supported"].to_numpy())
    if design.operators > 1:
        verdicts = _shortlist(study)["verdict"].fill_null("")
        yield false_claim("Safely in", (verdicts == "safely in").to_numpy())
        named = _advice(study)["verdict"].is_in(["behind", "ahead"])
        yield false_claim("A weakness or a strength", named.to_numpy())


def unequal_operators(design, rng):
    """Levels with a standard deviation of a third of the noise's, or of one and a half times it."""
    level = rng.normal(0, rng.choice([0.3, 1.5]), design.operators)
    study = design.study(rng, level)
    result = score_competency(study, suite=SUITE)
    scores, pairs = result.aggregates, result.differences
    tasks = result.standing.ease.group_by("group").agg(col("task").cast(int).mean() * 2)
    ease = scores.join(tasks, on="group", maintain_order="left")["task"].to_numpy()
    truth = (level[_numbers(scores)] + ease + REACH) / (2 * REACH)
    yield coverage("An operator's competency", scores["low"], scores["high"], truth)
    gaps = (level[_numbers(pairs)] - level[pairs["versus"].cast(int).to_numpy()]) / (2 * REACH)
    yield coverage("The difference of two operators", pairs["low"], pairs["high"], gaps)
    if design.operators < 4:
        return
    table, x = _shortlist(study), study.runs["x"]
    if tasks.height == 1:
        merit = (level[_numbers(table)] + ease[0] - x.mean()) / x.std(ddof=0)
        yield coverage("Merit in the shortlist", table["low"], table["high"], merit)
    best = level[_numbers(table)] >= np.sort(level)[-table["shortlisted"].sum()]
    safe, out = (
        (table["verdict"] == word).fill_null(False).to_numpy() for word in ("safely in", "out")
    )
    yield false_claim("Safely in, among unequal operators", safe & ~best)
    yield Tally(
        "Out, but truly among the best (share of those out)",
        "false claims",
        (out & best).sum(),
        out.sum(),
    )
    if level.std() > 1:
        yield power("Safely in, of the truly best", safe[best])


def one_stands_out(design, rng):
    """By 4 standard deviations of the noise."""
    if design.operators > 1:
        study = design.study(rng, np.where(np.arange(design.operators) == 0, -4.0, 0))
        scores = score_competency(study, suite=SUITE).aggregates.filter(operator="0")
        yield power("Above or below the class", scores["versus_class"].item() == "below")
        named = _advice(study).filter(operator="0", name="x", verdict="behind").height
        yield power("A weakness or a strength", named > 0)


CHECKS = [
    Check(equal_operators, DESIGNS, 0.5),
    Check(unequal_operators, DESIGNS, 0.5),
    Check(one_stands_out, DESIGNS, 0.1),
]
