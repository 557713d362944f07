"""A plain account of a table of runs that is too small for any test."""

import polars as pl
from polars import col

from praxigram.analyze.registry import Outcome
from praxigram.study import Finding, Measures, Priority

_MOST_FINDINGS = 3


def summary_of_runs(measures: Measures) -> Outcome | None:
    """Each measure's first value, and its lowest, median and highest, with their runs."""
    if not len(measures):
        return None
    value, run = col("value"), col("run")
    table = (
        pl.concat(
            measures.runs.select("run", measure=pl.lit(name), value=measures.runs[name])
            for name in measures.names
        )
        .drop_nulls("value")
        .group_by("measure", maintain_order=True)
        .agg(
            runs=pl.len(),
            first=value.first(),
            lowest=value.min(),
            lowest_run=run.get(value.arg_min()),
            median=value.median(),
            highest=value.max(),
            highest_run=run.get(value.arg_max()),
        )
    )
    varying = table.filter(col("lowest") < col("highest")).head(_MOST_FINDINGS)
    facts = [
        Finding("measures.range", row, subject=row["measure"], priority=Priority.ANSWER)
        for row in varying.iter_rows(named=True)
    ]
    return Outcome({"summary": table}, facts, omissions=measures.omissions) if facts else None
