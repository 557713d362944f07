"""A benchmark's runs as `Measures`: score, cost and length, and whatever else was logged."""

from dataclasses import replace
from pathlib import Path

import polars as pl
from polars import col

from praxigram.competency import PerformanceResult, summarize_performance
from praxigram.competency.performance.runs import CALLS, INPUT_TOKENS, OUTPUT_TOKENS
from praxigram.study import RUN_KEYS, Measure, Measures, Omission, Study
from praxigram.study.bookkeeping import ABOUT_THE_RUN, kind_of
from praxigram.study.columns import plain_name
from praxigram.study.measures import beside
from praxigram.study.result import run_names
from praxigram.study.schema import SAME_TASK
from praxigram.suites import Suite, suite_of


def _cost(name: str, title: str, meaning: str, high: str, low: str) -> Measure:
    return Measure(name, meaning, high, low, "lower", title=title, role="cost", ratio=True)


_SCORE = Measure(
    "score",
    "The final score.",
    "scores well",
    "scores poorly",
    "higher",
    title="Score",
    role="outcome",
)
_KNOWN = (
    _cost("tokens", "Tokens", "All tokens used.", "spends many tokens", "spends few tokens"),
    _cost("cost", "Cost", "What the run cost.", "costs much", "costs little"),
    _cost("input_tokens", "Input tokens", "Tokens read.", "reads many tokens", "reads few tokens"),
    _cost(
        "output_tokens",
        "Output tokens",
        "Tokens written.",
        "writes many tokens",
        "writes few tokens",
    ),
    _cost("api_calls", "Calls", "Calls to the model.", "makes many calls", "makes few calls"),
    Measure(
        "length", "Steps until the end.", "runs long", "ends early", title="Length", ratio=True
    ),
    _cost("time", "Time", "The time that the run took.", "takes long", "is quick"),
)
_SYNONYMS = {
    "tokens": ("total_tokens", "tokens_used", "token_count", "num_tokens", "n_tokens"),
    "cost": ("total_cost", "cost_usd", "usd", "price"),
    "input_tokens": ("prompt_tokens",),
    "output_tokens": ("completion_tokens",),
    "api_calls": ("calls", "llm_calls"),
    "length": ("run_length", "episode_length", "steps", "num_steps", "n_steps", "turns"),
    "time": ("duration", "elapsed_time", "wall_time", "runtime", "latency", "seconds"),
}
_NAMES = {other: name for name, others in _SYNONYMS.items() for other in (name, *others)}
_NO_MEASURES = {*ABOUT_THE_RUN, "attempt", "timestep", "episode", "score"}


def score_measures(
    study: Study,
    performance: PerformanceResult | None = None,
    suite: Suite | str | Path | None = None,
) -> Measures:
    """Each run's score, costs and length, and any other numbers logged with its scores.

    The suite's baseline operators are left out. Without `performance`, which would have told of
    them, the omissions also hold the runs that have no score.
    """
    lost = []
    if performance is None:
        performance = summarize_performance(study, suite=suite)
        counted = set(run_names(performance.runs))
        lost = [o for o in performance.omissions if o.kind == "run" and o.items[0] not in counted]
    own = {CALLS: "api_calls", INPUT_TOKENS: "input_tokens", OUTPUT_TOKENS: "output_tokens"}
    own |= {"run_length": "length"}
    known = {name: old for old, name in own.items() if old in performance.runs.columns}
    runs = _with_further_measures(performance.runs.select(*RUN_KEYS, "score", **known), study)
    if "tokens" not in runs.columns and {"input_tokens", "output_tokens"} <= set(runs.columns):
        runs = runs.with_columns(tokens=col("input_tokens") + col("output_tokens"))

    score = _SCORE
    if performance.settings["better"] == "lower":
        score = replace(score, high=score.low, low=score.high, better="lower")
    meanings = {measure.name: measure for measure in (score, *_KNOWN)}
    described = [meanings.get(name) or Measure(name) for name in runs.drop(RUN_KEYS).columns]
    chosen = suite_of(study, suite)
    tasks = runs["task"].unique().drop_nulls()
    spelt = {task: chosen.name_of(task) for task in tasks if chosen and chosen.task(task)}
    runs, idle = _without_baselines(
        runs.with_columns(col("task").replace(spelt).alias(SAME_TASK)), chosen
    )
    return Measures.of(study, runs, described, basis="scores", omissions=(*lost, *idle))


def _with_further_measures(runs: pl.DataFrame, study: Study) -> pl.DataFrame:
    """The other numbers in the scores table, and costs and lengths in the runs table."""
    scores, taken = study.table("scores"), {*_NO_MEASURES, *runs.columns}

    def further(table: pl.DataFrame) -> dict[str, str]:
        found = {}
        for column in table:
            plain = plain_name(column.name)
            name = _NAMES.get(plain.removeprefix("cumulative_"), column.name)
            usable = column.dtype.is_numeric() and column.count()
            # A running total rises as a counter does, so a known name is not second-guessed.
            usable = usable and (name in _SYNONYMS or not kind_of(table, column.name))
            if usable and name not in taken and plain not in _NO_MEASURES:
                found[name] = column.name
                taken.add(name)
        return found

    if logged := further(scores):
        timed = "timestep" in scores.columns and scores["timestep"].count() > 0
        if timed:
            scores = scores.sort("timestep", maintain_order=True)
        finals = scores.group_by(RUN_KEYS).agg(
            _final(col(old).cast(pl.Float64), timed=timed).alias(name)
            for name, old in logged.items()
        )
        runs = beside(runs, finals)
    stated = further(study.runs.select(n for n in study.runs.columns if plain_name(n) in _NAMES))
    if stated:
        table = study.runs.select(
            *RUN_KEYS, **{n: col(o).cast(pl.Float64) for n, o in stated.items()}
        )
        runs = beside(runs, table)
    return runs


def _final(value: pl.Expr, *, timed: bool) -> pl.Expr:
    """The mean of a run's episodes; over timesteps, the end of a running total, or else the sum."""
    if not timed:
        return value.sort().mean()
    known = value.drop_nulls()
    return pl.when(known.diff().min().fill_null(0) >= 0).then(known.last()).otherwise(known.sum())


def _without_baselines(
    runs: pl.DataFrame, suite: Suite | None
) -> tuple[pl.DataFrame, tuple[Omission, ...]]:
    """A baseline would be a profile of its own, and would shift what is usual for every task."""
    operators = runs["operator"].unique().drop_nulls().sort()
    if not (idle := [name for name in operators if suite and suite.is_baseline(name)]):
        return runs, ()
    reason = "not profiled, because it is only a baseline"
    omission = Omission("operator", reason, tuple(idle), "baseline")
    return runs.filter(~col("operator").is_in(idle).fill_null(False)), (omission,)
