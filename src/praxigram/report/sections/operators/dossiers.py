"""The rows that each operator's page is made from."""

from dataclasses import dataclass, replace
from typing import Any

import polars as pl
from polars import col

from praxigram.analyze import Analysis
from praxigram.analyze.operators import OperatorsResult
from praxigram.analyze.operators.sources import Placed, Sources
from praxigram.report.formatting import clock_times, shortened
from praxigram.report.roster import Roster, roster_of
from praxigram.study import RUN_KEYS
from praxigram.study.ordering import natural_order

MOST_OPERATORS = 200

_ROWS_IN_ALL_PAGES = 2400
_MOST_ROWS_IN_A_PAGE = 100


@dataclass(frozen=True)
class Cohort:
    """What all the pages share.

    Attributes
    ----------
    roster
        The measured runs, without their profiles unless these are distinct.
    placed
        The results whose profiles are distinct.
    most_rows
        The longest that a page's table of runs may be.
    """

    result: OperatorsResult
    sources: Sources
    roster: Roster | None
    placed: list[Placed]
    most_rows: int


@dataclass(frozen=True)
class Dossier:
    """One operator's row of the overview, and their rows of the other tables, by name."""

    row: dict[str, Any]
    tables: dict[str, pl.DataFrame]

    @property
    def name(self) -> str:
        return shortened(self.row["operator"])

    def rows(self, table: str) -> pl.DataFrame:
        """Their rows of a table. Without any, or without that table, the frame is empty."""
        return self.tables.get(table, pl.DataFrame())


def dossiers_of(result: OperatorsResult, analysis: Analysis) -> tuple[Cohort, list[Dossier]]:
    """Up to `MOST_OPERATORS` operators, in the result's order."""
    sources = Sources.among(analysis.study, analysis.results)
    roster = roster_of(analysis)
    if roster and not roster.distinct:
        roster = replace(roster, profiles={})
    # Those with most to practise need their page most.
    needed = (-col("weaknesses")).rank("ordinal") <= MOST_OPERATORS
    shown = result.operators.filter(needed)
    cohort = Cohort(
        result,
        sources,
        roster,
        placed=[placed for placed in sources.placed if placed.model.verdict != "none"],
        most_rows=min(_ROWS_IN_ALL_PAGES // shown.height, _MOST_ROWS_IN_A_PAGE),
    )
    chosen = col("operator").is_in(shown["operator"].to_list())
    parts = {
        name: _in_order(table.filter(chosen), name).partition_by("operator", as_dict=True)
        for name, table in _tables(cohort, analysis).items()
    }
    return cohort, [
        Dossier(row, {name: own[key] for name, own in parts.items() if key in own})
        for row in shown.iter_rows(named=True)
        for key in [(row["operator"],)]
    ]


def _tables(cohort: Cohort, analysis: Analysis) -> dict[str, pl.DataFrame]:
    result, sources = cohort.result, cohort.sources
    tables = {
        name: getattr(result, name)
        for name in (
            "practice",
            "evidence",
            "weaknesses",
            "strengths",
            "comparisons",
            "mistakes",
            "trends",
            "progress",
        )
    }
    if roster := cohort.roster:
        tables |= {"runs": _dated(roster.runs, analysis), "excluded": roster.excluded}
    if sources.skill:
        tables["skill runs"] = sources.skill.scores.runs
    if sources.checks:
        tables["checked runs"] = sources.checks.runs
    if sources.performance:
        tables["scores"] = sources.performance.summary.filter(metric="score")
    scored = [result.competency for result in sources.competencies if result.standing]
    if scored:
        tables["competency"] = pl.concat(
            table.select("operator", "behaviour_name", "score", "low", "high") for table in scored
        ).unique(["operator", "behaviour_name"], keep="first", maintain_order=True)
    return tables | {f"profiles {placed.basis}": placed.assignments for placed in cohort.placed}


def _dated(runs: pl.DataFrame, analysis: Analysis) -> pl.DataFrame:
    """The runs with `started`, which is all that an instructor may know a pseudonym by."""
    known = analysis.study.runs
    if known.schema.get("started") != pl.String:
        return runs.with_columns(started=None)
    started = clock_times(col("started"))
    return runs.join(
        known.select(*RUN_KEYS, started),
        on=RUN_KEYS,
        how="left",
        nulls_equal=True,
        maintain_order="left",
    )


def _in_order(table: pl.DataFrame, name: str) -> pl.DataFrame:
    if not name.endswith("runs") or "trial" not in table.columns or not table["trial"].count():
        return table
    return table.sort(natural_order(table["trial"]), nulls_last=True, maintain_order=True)
