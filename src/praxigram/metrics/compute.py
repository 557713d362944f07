"""From a study's events to the metrics of its runs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl
from polars import col

from praxigram.errors import InputError
from praxigram.metrics.custom import Metric, custom_values, require_new_names
from praxigram.metrics.findings import metric_findings, metric_omissions
from praxigram.metrics.formulas import OUTCOME_COLUMNS, metric_formulas
from praxigram.metrics.result import MetricsResult
from praxigram.metrics.settings import MetricSettings
from praxigram.metrics.tallies import TIME_SLACK, no_tallies, tally_runs
from praxigram.study import RUN_KEYS, Measures, Study
from praxigram.study.columns import plain_name
from praxigram.study.measure import COUNTS, MISSION_MEASURES, OUTCOMES, SEVEN_METRICS, Measure
from praxigram.study.options import checked
from praxigram.study.ordering import by_name
from praxigram.study.overview import overview, steady_mean
from praxigram.wording import counted

# A first event later than this (three years) carries a clock time, not a time since the start.
_CLOCK_TIME = 1e8

ONLY_SCORED = "only_scored"

_OTHER_COLUMNS = ("trial", "runs", "excluded")


def compute_metrics(
    study: Study, *, extra: Sequence[Metric] = (), **constants: float
) -> MetricsResult:
    """Compute the seven metrics of each finished run that lasted long enough and had an alert.

    The mission measures stand beside them, where the runs table has targets and vehicles.

    A study's own measures are further columns. With those, a study needs no events, a run needs no
    alert, and a run of the user's own logs no least duration.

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
    settings = checked(MetricSettings, _defaults(study) | constants, source="The metric settings")
    own = [measure.name for measure in study.own_measures]
    outcomes = [one for one in OUTCOMES if one.name in study.runs.columns and one.name not in own]
    described = [*SEVEN_METRICS, *outcomes]
    require_new_names(
        extra, [*RUN_KEYS, *(one.name for one in described), *own, *COUNTS, *_OTHER_COLUMNS]
    )
    if own and "events" not in study.tables:
        logged, tallies = [], no_tallies(study.runs.height)
    else:
        _require_speeds_in_range(study, settings)
        logged, tallies = study.events.columns, tally_runs(study, settings)

    formulas = metric_formulas(settings, logged)
    runs = (
        _run_facts(study, outcomes, tallies)
        .with_columns(
            *(formula.gap.alias(f"{name}_gap") for name, formula in formulas.items()),
            *(
                pl.when(formula.gap.is_null()).then(formula.value).alias(name)
                for name, formula in formulas.items()
            ),
            exclusion=_exclusion(settings),
        )
        .unnest("exclusion")
    )
    excluded = runs.drop_nulls("reason").select(*RUN_KEYS, "reason")
    kept = runs.filter(col("reason").is_null())
    # A column or a metric of the user's keeps its name.
    users = {plain_name(name) for name in (*study.runs.columns, *(one.name for one in extra))}
    mission = [m.name for m in MISSION_MEASURES if m.name not in users and runs[m.name].count()]
    ended_early = runs.filter(_ended_early(settings)).select(
        *RUN_KEYS, *(measure.name for measure in described), *mission
    )
    table = kept.select(
        *RUN_KEYS,
        *(measure.name for measure in described),
        *custom_values(study, kept["row"].to_list(), extra),
        *(["trial"] if "trial" in kept.columns else []),
        "duration",
        col("interactions", "alerts").cast(pl.Int64),
        alerts_answered=(col("answered_alerts") / col("alerts")).fill_nan(None),
    ).with_columns(kept[name] for name in mission)
    described += [metric.measure for metric in extra]
    false_starts = runs.filter(col("code") == "too_short").select(RUN_KEYS)
    facts = tuple(metric_findings(table, excluded, settings, study))
    # The user's measure takes the place of a metric or a count of the same name.
    taken = [name for name in table.columns if plain_name(name) in map(plain_name, own)]
    described = [measure for measure in described if measure.name not in taken]
    table = table.drop(taken)
    measures = Measures.of(study, table, described, basis="metrics", false_starts=false_starts)
    table = table.with_columns(measures.runs[name] for name in measures.names[len(described) :])
    # What users have defined for their own logs says more of them than the paper's metrics do.
    leading = [] if study.meets(["runs.log_format"]) else own
    names = sorted(measures.names, key=lambda name: name not in leading)
    measured = measures.choose(name for name in names if table[name].count())
    seen = overview(table, measured.described, redundant_above=settings.redundant_above)
    return MetricsResult(
        table=table,
        excluded=excluded,
        ended_early=ended_early.drop(taken, strict=False),
        operators=_by_operator(table, excluded, measured.described),
        distributions=seen.distributions,
        correlations=seen.correlations,
        measures=replace(measured, omissions=()),
        settings=settings.model_dump(),
        facts=(*facts, *seen.facts),
        omissions=(*metric_omissions(kept, runs.drop_nulls("reason"), study), *measures.omissions),
    )


def _defaults(study: Study) -> dict[str, float]:
    """The paper's filter is for its own metrics, and would cost runs the user's measures."""
    if not study.own_measures:
        return {}
    return {"min_alerts": 0} | ({} if study.meets(["runs.log_format"]) else {"min_duration": 0})


def _require_speeds_in_range(study: Study, settings: MetricSettings) -> None:
    if "speed" not in study.events.columns:
        return
    fastest = study.events.select(col("speed").max()).item()
    if fastest is not None and fastest > settings.max_speed:
        raise InputError(
            f"The events reach a simulation speed of {fastest:g}, but the highest is taken to be "
            f"{settings.max_speed:g}. Give your simulator's highest with --set max_speed=NUMBER."
        )


def _run_facts(study: Study, outcomes: list[Measure], tallies: pl.DataFrame) -> pl.DataFrame:
    """Each run's keys, outcome columns and tallies."""
    runs = study.runs
    numbers = [
        study.run_numbers(name) if name in runs.columns else pl.lit(None, pl.Float64).alias(name)
        for name in ("duration", *OUTCOME_COLUMNS, *(measure.name for measure in outcomes))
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
    others = {
        name: pl.int_range(pl.len()).is_in(
            np.unique(study.run_rows(table)) if study.has(table) else []
        )
        for name, table in (("scored", "scores"), ("stepped", "steps"))
    }
    facts = runs.select(*RUN_KEYS, *trial, source, *numbers, unfinished=unfinished, **others)
    origin = pl.when(col("first_time") > _CLOCK_TIME).then("first_time").otherwise(0)
    return (
        facts.hstack(tallies)
        .with_columns(col("duration").fill_null(col("last_time") - origin))
        .with_row_index("row")
    )


def _exclusion(settings: MetricSettings) -> pl.Expr:
    """The code and the reason of a run that is unfinished or fails the paper's filter, or nulls."""
    short = col("duration") < settings.min_duration - TIME_SLACK
    quiet = col("alerts") < settings.min_alerts
    unlogged = col("interactions") + col("alerts") + col("others") == 0
    too_short = f"shorter than {settings.min_duration:g} s"
    too_quiet = _lacking(settings.min_alerts, "alert")
    cases = (
        (col("unfinished"), "unfinished", "unfinished"),
        (
            col("scored") & unlogged,
            ONLY_SCORED,
            "a score but no log",
        ),
        (col("stepped") & unlogged, "only_steps", "steps but no log"),
        (short & quiet, "too_short", f"{too_short} and {too_quiet}"),
        (short, "too_short", too_short),
        (quiet, "too_few_alerts", too_quiet),
        (
            col("interactions") < settings.min_inputs,
            "too_few_inputs",
            _lacking(settings.min_inputs, "input"),
        ),
    )
    return pl.struct(
        code=pl.coalesce(pl.when(applies).then(pl.lit(code)) for applies, code, _ in cases),
        reason=pl.coalesce(pl.when(applies).then(pl.lit(why)) for applies, _, why in cases),
    )


def _ended_early(settings: MetricSettings) -> pl.Expr:
    """Whether a run is excluded only for being short, though it lost a vehicle or found all."""
    decided = (col("share_kept") < 1) | (col("share_found") == 1)
    busy = (col("alerts") >= settings.min_alerts) & (col("interactions") >= settings.min_inputs)
    return (col("code") == "too_short") & decided & busy


def _lacking(fewest: int, noun: str) -> str:
    return f"no {noun}" if fewest == 1 else f"fewer than {counted(fewest, noun)}"


def _by_operator(
    table: pl.DataFrame, excluded: pl.DataFrame, described: Sequence[Measure]
) -> pl.DataFrame:
    means = table.group_by("operator").agg(
        pl.len().alias("runs"), *(steady_mean(measure.name) for measure in described)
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
