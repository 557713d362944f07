"""What the metrics say of a class, and the runs and values that they leave out."""

from collections.abc import Iterator

import polars as pl
from polars import col

from praxigram.metrics.settings import MetricSettings
from praxigram.study import RUN_KEYS, Finding, Measure, Omission, Priority, Study
from praxigram.study.measure import SEVEN_METRICS
from praxigram.study.measures import beside
from praxigram.study.result import run_names
from praxigram.wording import listed

_MOST_TOLD = 4


def metric_findings(
    table: pl.DataFrame, excluded: pl.DataFrame, settings: MetricSettings, study: Study
) -> Iterator[Finding]:
    """The runs that count, how they went, and what could not be measured."""
    yield _coverage(table, excluded)
    if table.is_empty():
        return
    for measure in study.own_measures[:_MOST_TOLD]:
        own = beside(table.select(RUN_KEYS), study.runs.select(*RUN_KEYS, measure.name))
        if len(values := own[measure.name].cast(pl.Float64).drop_nulls()):
            spread = {"median": values.median(), "lowest": values.min(), "highest": values.max()}
            yield Finding("metrics.own", spread | {"unit": measure.unit}, subject=measure.title)
    if not table["attention"].count():
        return  # Nothing is known of the inputs.
    if "score" not in study.meanings and len(scores := table["score"].drop_nulls()):
        seen = {"median": scores.median(), "perfect": (scores == 1).sum(), "scored": len(scores)}
        yield Finding("metrics.median_score", seen | {"runs": table.height}, subject="score")
    if alerts := int(table["alerts"].sum()):
        share = float((table["alerts"] * table["alerts_answered"]).sum()) / alerts
        answered = {"alerts": alerts, "share": share, "seconds": settings.response_window}
        yield Finding("metrics.alerts_answered", answered)
    if (idle := table.filter(interactions=0)).height:
        operators = idle["operator"].drop_nulls().unique().sort()
        yield Finding(
            "metrics.idle_runs",
            {"runs": idle.height, "operators": operators, "best_score": idle["score"].max()},
        )
    if absent := [metric.title for metric in _expected(study) if not table[metric.name].count()]:
        yield Finding("metrics.not_supplied", {"metrics": absent})


def _expected(study: Study) -> list[Measure]:
    """The metrics whose absence is worth a word. Nobody expects them of logs that they defined."""
    if study.own_measures and not study.meets(["runs.log_format"]):
        return []
    return [metric for metric in SEVEN_METRICS if metric.name not in study.meanings]


def _coverage(table: pl.DataFrame, excluded: pl.DataFrame) -> Finding:
    reasons = excluded.group_by("reason").len("runs").sort(-col("runs").cast(pl.Int64), "reason")
    if table.is_empty() and excluded.height:
        return Finding("metrics.none_measured", {"reasons": reasons}, priority=Priority.ANSWER)
    operators = table["operator"].drop_nulls().n_unique()
    everyone = pl.concat([table["operator"], excluded["operator"]]).drop_nulls().n_unique()
    values = {"runs": table.height, "operators": operators, "without_runs": everyone - operators}
    return Finding(
        "metrics.measured",
        values | {"excluded": excluded.height, "reasons": reasons},
        priority=Priority.ANSWER,
    )


def metric_omissions(
    kept: pl.DataFrame, excluded: pl.DataFrame, study: Study
) -> tuple[Omission, ...]:
    """Excluded runs, missing values and partial logs. `kept` has the tallies and the gaps."""
    return (*_excluded_runs(excluded), *_missing_metrics(kept, study), *_partial_logs(kept))


def _grouped(runs: pl.DataFrame, reason: str) -> list[tuple[str, tuple[str, ...]]]:
    groups = runs.drop_nulls(reason).select(*RUN_KEYS, reason).partition_by(reason)
    return sorted((group[reason][0], run_names(group)) for group in groups)


def _excluded_runs(excluded: pl.DataFrame) -> list[Omission]:
    codes = dict(excluded.select("reason", "code").unique().iter_rows())
    return [Omission("run", why, names, codes[why]) for why, names in _grouped(excluded, "reason")]


def _missing_metrics(kept: pl.DataFrame, study: Study) -> list[Omission]:
    """The metrics that no run has, and then each set of runs once, with all that it lacks."""
    omissions = []
    lacking: dict[tuple[str, ...], dict[str, str]] = {}
    for metric in SEVEN_METRICS:
        for reason, names in _grouped(kept, f"{metric.name}_gap"):
            if len(names) < kept.height:
                lacking.setdefault(names, {})[metric.title] = reason
            elif metric in _expected(study):
                omissions.append(Omission("metric", reason, (metric.title,), "not_supplied"))
    for names, gaps in lacking.items():
        why = ", and ".join(dict.fromkeys(gaps.values()))
        omissions.append(
            Omission("value", f"no {listed(gaps, last='or')}, because {why}", names, "not_supplied")
        )
    return omissions


def _partial_logs(kept: pl.DataFrame) -> list[Omission]:
    """Runs whose mean had to pass over some of their events."""
    cases = {
        "Agility passes over inputs without a speed": ("timed_interactions", "interactions"),
        "Aggressiveness passes over edits without a mode": ("moded_edits", "edits"),
    }
    partial = {
        reason: kept.filter(col(known).is_between(0, col(total), closed="none"))
        for reason, (known, total) in cases.items()
    }
    return [
        Omission("value", why, run_names(runs), "partial_log")
        for why, runs in partial.items()
        if runs.height
    ]
