"""The runs at the foot of an operator's page."""

from collections.abc import Iterator

import polars as pl

from praxigram.report.blocks import Badge, Block, Chart, Heading, Table
from praxigram.report.charts.spread import runs_on_boxes
from praxigram.report.charts.theme import PALETTE
from praxigram.report.formatting import cap_note, name_columns, number_column, sentences
from praxigram.report.roster import Roster
from praxigram.report.sections.operators.dossiers import Cohort, Dossier

_MOST_STRIPS = 10


def runs(cohort: Cohort, dossier: Dossier) -> Iterator[Block]:
    """A table for each result that has rows on this operator's runs."""
    blocks = [*_measured(cohort, dossier), *_others(dossier, cohort.most_rows)]
    if blocks:
        yield Heading("The runs")
        yield from blocks


def _measured(cohort: Cohort, dossier: Dossier) -> Iterator[Block]:
    roster, own = cohort.roster, dossier.rows("runs")
    if not roster or own.is_empty():
        return
    shown = own.head(cohort.most_rows)
    if roster.measures and dossier.rows("comparisons").is_empty():
        yield _among_all_runs(roster, dossier.name, shown)
    columns = [
        *name_columns(shown, "trial", "started", "task"),
        *roster.profile_columns(shown),
        *roster.measure_columns(shown),
        *name_columns(shown, "run"),
    ]
    note = cap_note(shown.height, own.height, "run", roster.file)
    yield Table("", columns, sentences(note, roster.columns_note, roster.sureness_note))


def _others(dossier: Dossier, most: int) -> Iterator[Table]:
    if (own := dossier.rows("skill runs")).height:
        shown = own.head(most)
        columns = [
            *name_columns(shown, "run", "trial", "task"),
            number_column("Skill", shown["skill"], 2),
        ]
        yield Table("", columns, cap_note(shown.height, own.height, "run", "skill.csv"))
    if (own := dossier.rows("checked runs")).height:
        shown = own.head(most)
        counts = (number_column(name.capitalize(), shown[name]) for name in ("steps", "mistakes"))
        note = cap_note(shown.height, own.height, "run", "checked_runs.csv")
        yield Table("", [*name_columns(shown, "run", "task"), *counts], note)
    if (own := dossier.rows("scores")).height:
        shown = own.head(most)
        titles = {"runs": "Runs", "mean": "Mean score", "min": "Lowest", "max": "Highest"}
        figures = (number_column(title, shown[name]) for name, title in titles.items())
        note = cap_note(shown.height, own.height, "task", "performance_summary.csv")
        yield Table("By task", [*name_columns(shown, "task"), *figures], note, sortable=True)
    if (own := dossier.rows("excluded")).height:
        shown = own.head(most)
        note = cap_note(shown.height, own.height, "run", "excluded.csv")
        yield Table("Excluded runs", name_columns(shown, "task", "reason", "run"), note)


def _among_all_runs(roster: Roster, name: str, runs: pl.DataFrame) -> Chart:
    measures = roster.measures[:_MOST_STRIPS]
    plain = Badge("", *PALETTE[0])
    badges = roster.badges(runs) if roster.profiles else [plain] * runs.height
    values = runs.select(measure.column for measure in measures).rows()
    caption = sentences(
        "Each disc is one run" + (", with the number of its profile." if roster.profiles else "."),
        "The line reaches from the lowest to the highest of everyone’s runs, the box holds their "
        "middle half, and the bar is their median.",
        f"These are the first {len(measures)} measures." if roster.measures[_MOST_STRIPS:] else "",
    )
    spec = runs_on_boxes([m.box for m in measures], list(zip(badges, values, strict=True)))
    return Chart(spec, f"The runs of {name} against all runs.", caption)
