"""What the metrics say of a class."""

from collections.abc import Iterator

import polars as pl

from praxigram.metrics.settings import MetricSettings
from praxigram.study import Finding, Priority
from praxigram.study.traits import SEVEN_METRICS


def metric_findings(
    table: pl.DataFrame, excluded: pl.DataFrame, settings: MetricSettings
) -> Iterator[Finding]:
    """The runs that count, how they went, and what could not be measured."""
    yield _coverage(table, excluded)
    if table.is_empty():
        return
    if len(scores := table["score"].drop_nulls()):
        values = {"median": scores.median(), "perfect": (scores == 1).sum(), "scored": len(scores)}
        yield Finding("metrics.median_score", values | {"runs": table.height}, subject="score")
    if alerts := int(table["alerts"].sum()):
        share = float((table["alerts"] * table["alerts_answered"]).sum()) / alerts
        values = {"alerts": alerts, "share": share, "seconds": settings.response_window}
        yield Finding("metrics.alerts_answered", values)
    if (idle := table.filter(interactions=0)).height:
        operators = idle["operator"].drop_nulls().unique().sort()
        yield Finding(
            "metrics.idle_runs",
            {"runs": idle.height, "operators": operators, "best_score": idle["score"].max()},
        )
    if absent := [trait.title for trait in SEVEN_METRICS if not table[trait.name].count()]:
        yield Finding("metrics.not_supplied", {"metrics": absent})


def _coverage(table: pl.DataFrame, excluded: pl.DataFrame) -> Finding:
    reasons = excluded.group_by("reason").len("runs").sort(-pl.col("runs").cast(pl.Int64), "reason")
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
