"""The analysis behind the class report: all that `analyze` finds, led by how the missions went.

`ClassReport` runs it as a program, with a study folder, an output folder and the class's settings.
"""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl
from polars import col

from praxigram.analyze import Analysis, with_operators
from praxigram.analyze.class_standard import FALSE_START_SECONDS
from praxigram.analyze.registry import OPTIONS, Plan
from praxigram.errors import InputError
from praxigram.live.trainer.course import runs_of
from praxigram.live.trainer.logbook import Entry, entry_of
from praxigram.output.saving import write
from praxigram.readers import read
from praxigram.readers.flights.class_settings import ClassSettings
from praxigram.report.blocks import Block, Chart, Column, Place, Section, Table
from praxigram.report.charts.base import Axis
from praxigram.report.charts.rows import bars
from praxigram.report.formatting import cap_note, number_column, sentences, text_column
from praxigram.report.pages import Page, register_page
from praxigram.report.sentences import AT_TERMINAL
from praxigram.study import Finding, Omission, Priority, Result, Study
from praxigram.study.attempts import FAILED
from praxigram.study.ordering import by_name

_MOST_DRAWN = 30
_NOT_YET = (
    "The runs so far do not allow that. It may take more trainees, or more runs of a mission."
)
_TOTALS = (
    pl.len().alias("runs"),
    col("targets_detected", "targets", "vehicles_lost", "vehicles").sum().cast(pl.Int64),
    ((col("targets_detected") == col("targets")) & (col("vehicles_lost") == 0))
    .sum()
    .alias("flawless"),
)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class MissionsResult(Result):
    """The targets found and UAVs lost, summed over the runs of each operator and of each task.

    Both tables have runs, targets_detected, targets, vehicles_lost, vehicles, and flawless: the
    runs that found every target and lost no UAV.
    """

    name = "missions"
    title = "Missions"

    operators: pl.DataFrame
    tasks: pl.DataFrame

    def tables(self) -> dict[str, pl.DataFrame]:
        """The tables to save, by file name without its ending."""
        return {"trainee_results": self.operators, "mission_results": self.tasks}


def sum_up_missions(entries: Sequence[Entry]) -> MissionsResult:
    """Total the runs that count as results."""
    if (runs := runs_of(entries)).is_empty():
        raise InputError(
            f"No run counts yet. One must end, and not be aborted in its first "
            f"{FALSE_START_SECONDS:g} seconds."
        )
    others = tuple(entry.run for entry in entries if not entry.is_result)
    reason = f"unfinished, or aborted in the first {FALSE_START_SECONDS:g} s"
    totals = runs.select(_TOTALS).row(0, named=True)
    return MissionsResult(
        operators=by_name(runs.group_by("operator").agg(_TOTALS), "operator"),
        tasks=runs.group_by("task", maintain_order=True).agg(_TOTALS),
        facts=(Finding("missions.totals", totals, priority=Priority.ANSWER),),
        omissions=(Omission("run", reason, others, "no_result"),) * bool(others),
    )


def analyze_class(study: Study, settings: ClassSettings) -> Analysis:
    """Analyse a trainer's study, and hold it to the pass standard that the instructor set."""
    flown = study.runs.filter(log_format="trainer")
    entries = list(map(entry_of, flown.iter_rows(named=True)))
    results: list[Result] = [sum_up_missions(entries)]
    plan = Plan(study.adding(standard=settings.as_standard()), {**OPTIONS, "jobs": 1})
    results += plan.everything()
    # An analysis's own refusal names options and columns, where a class can only fly more.
    skipped = [
        one if one.code == FAILED else replace(one, reason=_NOT_YET) for one in plan.attempt.skipped
    ]
    return with_operators(Analysis(study, tuple(results), tuple(skipped), name=settings.name))


def _sections(result: MissionsResult, _: Analysis) -> Iterator[Section]:
    blocks: list[Block] = [_chart(result), _table(result.operators, "Each trainee")]
    yield Section(
        "trainee-results", "Who found the targets, and who lost UAVs?", Place.RESULTS, blocks
    )
    missions = [_table(result.tasks, "Each mission")]
    yield Section("mission-results", "How did each mission go?", Place.RESULTS, missions)


def _glance(result: MissionsResult, _: Analysis) -> list[Chart | Table]:
    table = _table(result.operators, "Each trainee")
    return [_chart(result), Table(table.title, table.columns[:4], sortable=True, page=8)]


def _chart(result: MissionsResult) -> Chart:
    rows = result.operators.select(
        "operator",
        label="operator",
        value=col("targets_detected") / col("targets"),
        note=pl.format("{} of {}", "vehicles_lost", "vehicles"),
    )
    shown = rows.sort("value", descending=True, maintain_order=True).head(_MOST_DRAWN)
    spec = bars(shown, Axis("Targets found", domain=(0, 1), percent=True), notes="UAVs lost")
    caption = sentences(
        "Totals over each trainee’s runs, whose missions may differ.",
        cap_note(shown.height, rows.height, "trainee", "trainee_results.csv"),
    )
    return Chart(spec, "Targets found and UAVs lost", caption)


def _table(totals: pl.DataFrame, title: str) -> Table:
    def share(heading: str, part: str, whole: str) -> Column:
        return Column(heading, [f"{a:,} of {b:,}" for a, b in totals[part, whole].rows()])

    names = totals.to_series()
    columns = [
        text_column(names.name.capitalize(), names),
        number_column("Runs", totals["runs"]),
        share("Targets found", "targets_detected", "targets"),
        share("UAVs lost", "vehicles_lost", "vehicles"),
        number_column("Runs with all found and none lost", totals["flawless"]),
    ]
    return Table(title, columns, sortable=True)


register_page(MissionsResult, Page(_sections, glance=_glance, order=5))


def main(study: str, output: str, settings: str) -> None:
    """Write the class report."""
    AT_TERMINAL.set(False)
    try:
        analysis = analyze_class(read(study, jobs=1), ClassSettings.model_validate_json(settings))
        write(analysis, Path(output), report=True, jobs=1)
    except InputError as error:
        sys.exit(f"Error: {error}")


if __name__ == "__main__":
    main(*sys.argv[1:])
