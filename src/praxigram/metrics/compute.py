"""From a study's events to the metrics of its runs."""

from collections.abc import Sequence

import polars as pl
from polars import col

from praxigram.errors import InputError
from praxigram.metrics.custom import Metric, custom_values, require_new_names
from praxigram.metrics.findings import metric_findings
from praxigram.metrics.formulas import OUTCOME_COLUMNS, seven_formulas
from praxigram.metrics.omissions import metric_omissions
from praxigram.metrics.result import TOO_SHORT, MetricsResult
from praxigram.metrics.settings import MetricSettings
from praxigram.metrics.tallies import TIME_SLACK, tally_runs
from praxigram.study import RUN_KEYS, Study
from praxigram.study.options import checked
from praxigram.study.ordering import by_name
from praxigram.study.overview import overview, steady_mean
from praxigram.study.traits import COUNTS, OUTCOMES, SEVEN_METRICS, Trait
from praxigram.wording import counted

# A first event later than this (three years) carries a clock time, not a time since the start.
_CLOCK_TIME = 1e8

ONLY_SCORED = "a score but no log"

_OTHER_COLUMNS = ("trial", "runs", "excluded")


def compute_metrics(
    study: Study, *, extra: Sequence[Metric] = (), **constants: float
) -> MetricsResult:
    """Compute the seven metrics of each finished run that lasted long enough and had an alert.

    Time and memory grow in proportion to the number of events.

    Parameters
    ----------
    study
        Needs an events table. Score and Consumption also need the targets, vehicles and fuel
        columns of the runs table.
    extra
        Metrics of your own.
    **constants
        Any of the fields of `MetricSettings`, such as ``min_duration=30``.

    References
    ----------
    Rodríguez-Fernández, Menéndez and Camacho, "A study on performance metrics and clustering
    methods for analyzing behavior in UAV operations", section 4.1.

    Examples
    --------
    >>> events = pl.DataFrame({"run": "a", "time": [20, 26], "kind": ["alert", "interaction"]})
    >>> compute_metrics(Study(events=events)).table.select("attention", "reflexes").row(0)
    (0.5, 0.6)
    """
    settings = checked(MetricSettings, constants, source="The metric settings")
    outcomes = [trait for trait in OUTCOMES if trait.name in study.runs.columns]
    traits = [*SEVEN_METRICS, *outcomes]
    require_new_names(
        extra, [*RUN_KEYS, *(trait.name for trait in traits), *COUNTS, *_OTHER_COLUMNS]
    )
    _require_speeds_in_range(study, settings)

    formulas = seven_formulas(settings, study.events.columns)
    runs = _run_facts(study, outcomes, settings).with_columns(
        *(formula.gap.alias(f"{name}_gap") for name, formula in formulas.items()),
        *(
            pl.when(formula.gap.is_null()).then(formula.value).alias(name)
            for name, formula in formulas.items()
        ),
        reason=_exclusion(settings),
    )
    excluded = runs.drop_nulls("reason").select(*RUN_KEYS, "reason")
    kept = runs.filter(col("reason").is_null())
    table = kept.select(
        *RUN_KEYS,
        *(trait.name for trait in traits),
        *custom_values(study, kept["row"].to_list(), extra),
        *(["trial"] if "trial" in kept.columns else []),
        "duration",
        col("interactions", "alerts").cast(pl.Int64),
        alerts_answered=(col("answered_alerts") / col("alerts")).fill_nan(None),
    )
    traits += [metric.trait for metric in extra]
    measured = tuple(trait for trait in traits if table[trait.name].count())
    seen = overview(table, measured, redundant_above=settings.redundant_above)
    return MetricsResult(
        table=table,
        excluded=excluded,
        operators=_by_operator(table, excluded, measured),
        distributions=seen.distributions,
        correlations=seen.correlations,
        traits=measured,
        settings=settings.model_dump(),
        facts=(*metric_findings(table, excluded, settings), *seen.findings),
        omissions=metric_omissions(kept, excluded),
    )


def _require_speeds_in_range(study: Study, settings: MetricSettings) -> None:
    if "speed" not in study.events.columns:
        return
    fastest = study.events.select(col("speed").max()).item()
    if fastest is not None and fastest > settings.max_speed:
        raise InputError(
            f"The events reach a simulation speed of {fastest:g}, but the highest is taken to be "
            f"{settings.max_speed:g}. Give your simulator's highest with --set max_speed=NUMBER."
        )


def _run_facts(study: Study, outcomes: list[Trait], settings: MetricSettings) -> pl.DataFrame:
    """Each run's keys, outcome columns and tallies."""
    runs = study.runs
    numbers = [
        study.run_numbers(name) if name in runs.columns else pl.lit(None, pl.Float64).alias(name)
        for name in ("duration", *OUTCOME_COLUMNS, *(trait.name for trait in outcomes))
    ]
    source = (
        col("log_format")
        if "log_format" in runs.columns
        else pl.lit(None, pl.String).alias("log_format")
    )
    # Only the trainer's word counts: a table of the user's own may mean something else by it.
    outcome = col("outcome") if "outcome" in runs.columns else pl.lit(None)
    trainer = "log_format" in runs.columns and "trainer" in runs["log_format"].cast(pl.String)
    unfinished = (source == "trainer") & (outcome == "unfinished") if trainer else pl.lit(False)
    trial = ["trial"] if "trial" in runs.columns else []
    scored = pl.int_range(pl.len()).is_in(study.run_rows("scores") if study.has("scores") else [])
    facts = runs.select(*RUN_KEYS, *trial, source, *numbers, unfinished=unfinished, scored=scored)
    origin = pl.when(col("first_time") > _CLOCK_TIME).then("first_time").otherwise(0)
    return (
        facts.hstack(tally_runs(study, settings))
        .with_columns(col("duration").fill_null(col("last_time") - origin))
        .with_row_index("row")
    )


def _exclusion(settings: MetricSettings) -> pl.Expr:
    """Why a run is excluded, as unfinished or by the paper's filter, or null."""
    short = col("duration") < settings.min_duration - TIME_SLACK
    quiet = col("alerts") < settings.min_alerts
    too_short = f"{TOO_SHORT} {settings.min_duration:g} s"
    too_quiet = _lacking(settings.min_alerts, "alert")
    return (
        pl.when("unfinished")
        .then(pl.lit("unfinished"))
        .when(col("scored") & (col("interactions") + col("alerts") == 0))
        .then(pl.lit(ONLY_SCORED))
        .when(short & quiet)
        .then(pl.lit(f"{too_short} and {too_quiet}"))
        .when(short)
        .then(pl.lit(too_short))
        .when(quiet)
        .then(pl.lit(too_quiet))
        .when(col("interactions") < settings.min_inputs)
        .then(pl.lit(_lacking(settings.min_inputs, "input")))
    )


def _lacking(fewest: int, noun: str) -> str:
    return f"no {noun}" if fewest == 1 else f"fewer than {counted(fewest, noun)}"


def _by_operator(
    table: pl.DataFrame, excluded: pl.DataFrame, traits: Sequence[Trait]
) -> pl.DataFrame:
    means = table.group_by("operator").agg(
        pl.len().alias("runs"), *(steady_mean(trait.name) for trait in traits)
    )
    lost = excluded.group_by("operator").agg(pl.len().alias("excluded"))
    return (
        means.join(lost, on="operator", how="full", coalesce=True)
        .drop_nulls("operator")
        .select(
            "operator",
            col("runs", "excluded").fill_null(0),
            pl.exclude("operator", "runs", "excluded"),
        )
        .pipe(by_name, "operator")
    )
