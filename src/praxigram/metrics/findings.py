"""What the metrics say of a class, in plain words."""

import numpy as np
import polars as pl

from praxigram.metrics.settings import MetricSettings
from praxigram.study.traits import SEVEN_METRICS
from praxigram.wording import counted, listed


def metric_findings(
    table: pl.DataFrame, excluded: pl.DataFrame, settings: MetricSettings
) -> list[str]:
    """Sentences on the runs that count, how they went, and what could not be measured."""
    if table.is_empty():
        return [_coverage(table, excluded)]
    found = (*_outcome(table), *_alerts(table, settings), *_idle(table), *_gaps(table))
    return [_coverage(table, excluded), *found]


def _coverage(table: pl.DataFrame, excluded: pl.DataFrame) -> str:
    operators = table["operator"].drop_nulls().n_unique()
    whose = f" by {counted(operators, 'operator')}" if operators else ""
    sentence = f"{counted(table.height, 'run')}{whose} could be measured."
    if excluded.is_empty():
        return sentence
    reasons = excluded.group_by("reason").len().sort("len", "reason", descending=[True, False])
    why = "; ".join(f"{reason}: {count:,}" for reason, count in reasons.iter_rows())
    if table.is_empty():
        return f"No run could be measured, because every run was excluded ({why})."
    were = "was" if excluded.height == 1 else "were"
    everyone = pl.concat([table["operator"], excluded["operator"]]).drop_nulls().n_unique()
    sentence += f" Another {excluded.height:,} {were} excluded ({why})"
    if lost := everyone - operators:
        sentence += f", which leaves {lost:,} of the {everyone:,} operators without a run"
    return f"{sentence}."


def _idle(table: pl.DataFrame) -> list[str]:
    idle = table.filter(pl.col("interactions") == 0)
    if idle.is_empty():
        return []
    people = idle["operator"].drop_nulls().unique().sort()
    whose = f" (by {listed(people, most=3)})" if len(people) else ""
    scores = idle["score"].drop_nulls().to_numpy()
    earned = (
        f", and doing nothing earned a Score of up to {scores.max():.2f}" if scores.any() else ""
    )
    return [
        f"{counted(idle.height, 'measured run')}{whose} had no input at all{earned}. "
        "To exclude such runs, use --set min_inputs=1."
    ]


def _outcome(table: pl.DataFrame) -> list[str]:
    scores = table["score"].drop_nulls()
    if scores.is_empty():
        return []
    which = " with a Score" if len(scores) < table.height else ""
    return [
        f"The median Score is {np.median(scores):.2f} out of 1. Every target was found with no "
        f"vehicle lost in {int((scores == 1).sum()):,} of the {counted(len(scores), 'run')}{which}."
    ]


def _alerts(table: pl.DataFrame, settings: MetricSettings) -> list[str]:
    alerts = int(table["alerts"].sum())
    if not alerts:
        return []
    answered = float((table["alerts"] * table["alerts_answered"]).sum())
    return [
        f"Of {counted(alerts, 'alert')}, {answered / alerts:.0%} were followed by an input "
        f"within {settings.response_window:g} s."
    ]


def _gaps(table: pl.DataFrame) -> list[str]:
    absent = [trait.title for trait in SEVEN_METRICS if not table[trait.name].count()]
    if not absent:
        return []
    they = "it is" if len(absent) == 1 else "they are"
    return [f"These records cannot supply {listed(absent, last='or')}, so {they} left empty."]
