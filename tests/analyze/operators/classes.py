"""Simulated classes whose true weaknesses are known."""

import numpy as np
import polars as pl

from praxigram.analyze.operators import join_operators
from praxigram.metrics import MetricsResult
from praxigram.study import Measures, Study
from praxigram.study.measure import KNOWN, SEVEN_METRICS

NOISES = {
    "normal": lambda rng, size: rng.normal(size=size),
    "skewed": lambda rng, size: 1 - rng.exponential(size=size),
    "heavy": lambda rng, size: rng.standard_t(3, size) / 3**0.5,
    "pass or fail": lambda rng, size: ((rng.random(size) < 0.8) - 0.8) / 0.4,
}
"""Each has a mean of 0 and a standard deviation of 1."""


def class_runs(seed, *, operators=12, runs=6, tasks=3, noise="normal", uneven=False):
    """Equal operators on tasks of unequal ease, with the seven metrics and a noise of 1."""
    rng, size = np.random.default_rng(seed), operators * runs
    who, trial = np.divmod(np.arange(size), runs)
    task = rng.integers(tasks, size=size)
    scale = rng.lognormal(0, 0.4, operators)[who] if uneven else 1
    keys = pl.DataFrame({"who": who, "task": task, "trial": trial + 1}).select(
        run=pl.int_range(size).cast(pl.String),
        operator=pl.format("op{}", "who"),
        task=pl.format("t{}", "task"),
        trial="trial",
    )
    return keys.with_columns(
        pl.Series(trait.name, rng.normal(0, 2, tasks)[task] + scale * NOISES[noise](rng, size))
        for trait in SEVEN_METRICS
    )


def shifted(runs, measure, by, where=None):
    where = pl.col("operator") == "op0" if where is None else where
    return runs.with_columns(pl.col(measure) + where * by)


def as_metrics(runs):
    empty = pl.DataFrame()
    return MetricsResult(
        settings={},
        facts=(),
        omissions=(),
        table=runs,
        excluded=runs.clear().select("run", "operator", "task", reason="run"),
        operators=runs.select("operator").unique(),
        distributions=empty,
        correlations=empty,
        measures=Measures.of(
            Study(runs=runs), runs, [KNOWN[n] for n in runs.columns if n in KNOWN], basis="metrics"
        ),
    )


def joined(runs):
    return join_operators(Study(runs=runs), [as_metrics(runs)])


def class_steps(seed, *, operators=8, runs=6, slip=0.05, slow=None, skips=None):
    """One task of six steps, each skipped by anyone at the rate `slip`.

    `slow` maps steps to how many times longer op0 takes, and `skips` is a step that op0 leaves out.
    """
    rng, rows = np.random.default_rng(seed), []
    for who, trial in np.ndindex(operators, runs):
        clock, day = 0.0, rng.normal(0, 0.1)
        for place, step in enumerate("abcdef"):
            seconds = (2 + place) * np.exp(day + rng.normal(0, 0.2))
            seconds *= (slow or {}).get(step, 1) if who == 0 else 1
            if rng.random() >= slip and (who, step) != (0, skips):
                rows.append((f"{who}-{trial}", f"op{who}", "job", step, clock, clock + seconds))
                clock += seconds
    names = ["run", "operator", "task", "step", "start", "end"]
    return Study(steps=pl.DataFrame(rows, names, orient="row"))
