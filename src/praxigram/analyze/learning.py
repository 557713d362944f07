"""Learning curves from logs, scores, timed steps or a table of numbers."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl
from polars import col

from praxigram.competency import PerformanceResult, summarize_performance
from praxigram.errors import InputError
from praxigram.learning import LearningResult, learn_curves
from praxigram.metrics import MetricsResult, compute_metrics
from praxigram.profiles.features import find_column, is_the_trial, trait_of
from praxigram.study import RUN_KEYS, Omission, Study
from praxigram.study.columns import is_id_name, plain_name
from praxigram.study.origin import with_origin
from praxigram.study.schema import SCHEMAS
from praxigram.study.traits import COUNTS, SEVEN_METRICS, Direction, Trait, is_metrics_table
from praxigram.study.values import as_numbers
from praxigram.suites import Suite, suite_of
from praxigram.wording import quoted

_ABOUT_THE_RUN = (*RUN_KEYS, "trial", "timestep", "seed", "simulated", "log_format")
_INGREDIENTS = (*COUNTS, *SCHEMAS["runs"].names("number"))


def fit_learning(
    study: Study,
    *,
    metrics: MetricsResult | None = None,
    performance: PerformanceResult | None = None,
    suite: Suite | str | Path | None = None,
    columns: Sequence[str] | None = None,
    higher: Sequence[str] = (),
    lower: Sequence[str] = (),
    seed: int = 0,
    jobs: int | None = None,
) -> LearningResult:
    """Find whether operators improve over their trials, who does, and whether they level off.

    Each operator is compared with their own earlier runs, allowing for the tasks' difficulty.

    Parameters
    ----------
    study
        Its runs need an operator and a trial: a number, a date, or a label such as "day 2".
    metrics
        The study's metrics, if you computed them with other constants or added your own.
    performance
        The summary of the study's scores, if you have it already.
    suite
        Says which end of the score, or of its measures, is better. By default the study's own.
    columns
        The measures to follow. By default the metrics of logs, or else the scores, the time that
        the steps took and the numbers in the runs table.
    higher, lower
        The measures in which that end is better. Others of your own can only rise or fall.
    seed
        Taken as by every analysis. Nothing here is random.
    jobs
        The number of workers, by default one per core. It never changes the result.

    Examples
    --------
    >>> seconds = [50, 41, 38, 61, 50, 46, 44, 36, 31, 55, 47, 41]
    >>> runs = {"run": range(12), "operator": sorted("abcd" * 3), "trial": [1, 2, 3] * 4}
    >>> study = Study(runs=pl.DataFrame(runs | {"seconds": seconds}))
    >>> fit_learning(study, lower=["seconds"]).findings[0]
    'From trial 1 to 3, the class improves in seconds (52.38 to 38.80).'
    """
    _require_trials(study)
    suite = suite_of(study, suite)
    if metrics is None and study.has("events"):
        metrics = compute_metrics(study)
    if metrics is not None and metrics.table.is_empty():
        metrics = None
    runs, counts = study.runs.select(*RUN_KEYS, "trial", false_start=False), pl.lit(True)
    if metrics is None:
        table, described = _with_outcomes(study, performance, suite)
        names, omissions = _measures(table)
    else:
        table = _joined(study.runs, metrics.table.drop("trial", strict=False))
        described = list(metrics.traits)
        names, omissions = [trait.name for trait in metrics.traits], []
        runs = runs.with_columns(false_start=_among(runs, metrics.false_starts))
        counts = pl.lit(_among(runs, metrics.table))
    if columns is not None:
        names, omissions = [_column(table, name) for name in columns], []
    ends = _ends(table, higher, lower)
    names = list(dict.fromkeys([*names, *ends]))
    traits = [trait_of(name, table.columns, described) for name in names]
    stated = _suite_ends(suite)
    traits = [
        replace(t, better=ends.get(t.name) or stated.get(plain_name(t.name), t.better))
        for t in traits
    ]
    values = runs.select(
        "trial", *(pl.when(counts).then(_numbers(study, table[name])) for name in names)
    )
    return learn_curves(runs, values, traits, omissions=omissions, jobs=jobs)


def allows_learning(study: Study) -> bool:
    """Whether an operator has runs at two trials, and the study may hold something to follow."""
    if not _has_repeats(study.runs):
        return False
    measured = study.has("events") or study.has("scores") or _has_timed_steps(study)
    return measured or bool(_measures(study.runs)[0])


def _has_repeats(runs: pl.DataFrame) -> bool:
    if "trial" not in runs.columns:
        return False
    placed = runs.select("operator", "trial").drop_nulls()
    return placed.n_unique() > placed["operator"].n_unique()


def _require_trials(study: Study) -> None:
    runs = study.runs
    for name, meaning in (
        ("operator", "who did it"),
        ("trial", "1 for a first attempt, or a date"),
    ):
        if name not in runs.columns or not runs[name].count():
            raise InputError(
                f"Learning curves need each run's {name} ({meaning}). Add a column {name}, or "
                f"name yours with --column {name}=NAME."
            )
    if not _has_repeats(runs):
        raise InputError(
            "No operator has runs at two trials, so no change can be seen. Give several runs of "
            "each operator, under one name and with their trials numbered 1, 2, 3."
        )


def _joined(runs: pl.DataFrame, some: pl.DataFrame) -> pl.DataFrame:
    """All runs with the columns that some of them have, in place of any of the same name."""
    others = runs.drop(set(some.columns) - set(RUN_KEYS), strict=False)
    return others.join(some, on=RUN_KEYS, how="left", nulls_equal=True, maintain_order="left")


def _among(runs: pl.DataFrame, some: pl.DataFrame) -> pl.Series:
    return _joined(runs, some.select(*RUN_KEYS, among=True))["among"].is_not_null()


def _with_outcomes(
    study: Study, performance: PerformanceResult | None, suite: Suite | None
) -> tuple[pl.DataFrame, list[Trait]]:
    """The runs with their scores and the time that their steps took, and what is known of those."""
    table = study.runs
    better = performance.settings["better"] if performance else suite.better if suite else "higher"
    ends: dict[str, Direction] = {"grade": "higher"}
    ends["score"] = "lower" if better == "lower" else "higher"
    if study.has("scores"):
        scores = study.table("scores").drop("trial", strict=False)
        if "timestep" in scores.columns or scores.select(RUN_KEYS).is_duplicated().any():
            summary = performance or summarize_performance(study, suite=suite)
            scores = summary.runs.select(*RUN_KEYS, "score")
        table = _joined(table, scores)
    if _has_timed_steps(study):
        ends["duration"] = "lower"
        if "duration" not in table.columns:
            took = (col("end").max() - col("start").min()).alias("duration")
            table = _joined(table, study.table("steps").group_by(RUN_KEYS).agg(took))
    known = [trait_of(name, table.columns, ()) for name in ends]
    return table, [replace(trait, better=ends[trait.name]) for trait in known]


def _suite_ends(suite: Suite | None) -> dict[str, Direction]:
    measures = suite.measures if suite else {}
    return {plain_name(name): measure.better for name, measure in measures.items()}


def _has_timed_steps(study: Study) -> bool:
    return study.has("steps") and {"start", "end"} <= set(study.table("steps").columns)


def _measures(table: pl.DataFrame) -> tuple[list[str], list[Omission]]:
    """The columns to follow by default. One with a typo among its numbers is among them."""
    skipped = (*_ABOUT_THE_RUN, *(_INGREDIENTS if is_metrics_table(table.columns) else ()))
    others = [name for name in table.columns if plain_name(name) not in skipped]
    others = [name for name in others if not is_the_trial(table, name)]
    names = [name for name in others if not is_id_name(name) and _mostly_numbers(table[name])]
    rest = tuple(name for name in others if name not in names)
    return names, [Omission("column", "no measure of the run", rest)] if rest else []


def _mostly_numbers(column: pl.Series) -> bool:
    if column.dtype == pl.String:
        return 2 * column.str.strip_chars().cast(pl.Float64, strict=False).count() > column.count()
    return column.dtype.is_numeric() or column.dtype in (pl.Duration, pl.Boolean)


def _column(table: pl.DataFrame, name: str) -> str:
    if plain_name(name) in (*RUN_KEYS, "trial"):
        raise InputError(f"{quoted(name)} says which run it is. Choose a measure of the run.")
    titled = {plain_name(t.title): t.name for t in SEVEN_METRICS if t.name in table.columns}
    return find_column(table, name if name in table.columns else titled.get(plain_name(name), name))


def _ends(table: pl.DataFrame, higher: Sequence[str], lower: Sequence[str]) -> dict[str, Direction]:
    ends: dict[str, Direction] = {_column(table, name): "higher" for name in higher}
    for name in lower:
        if ends.setdefault(_column(table, name), "lower") != "lower":
            raise InputError(f"{quoted(name)} is in both --higher and --lower. Choose one.")
    return ends


def _numbers(study: Study, column: pl.Series) -> pl.Series:
    """A column as floats. Text in it is an error, which names its place if that is known."""
    if column.name in study.runs.columns and column.equals(study.runs[column.name]):
        return study.run_numbers(column.name)
    return as_numbers(with_origin(column.to_frame()), column.name, "scores")
