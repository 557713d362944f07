"""The runs at the foot of an operator's page."""

from collections.abc import Iterator

import polars as pl

from praxigram.report.blocks import Badge, Block, Card, Chart, Table
from praxigram.report.charts.presets.measures import runs_on_boxes
from praxigram.report.charts.theme import PALETTE
from praxigram.report.formatting import cap_note, name_columns, number_column, sentences
from praxigram.report.roster import Roster
from praxigram.report.sections.operators.dossiers import Cohort, Dossier

_MOST_STRIPS = 10


def measured_runs(cohort: Cohort, dossier: Dossier) -> Iterator[Block]:
    """The runs with their measures, and those that were excluded, across the whole page."""
    roster, own, lost = cohort.roster, dossier.rows("runs"), dossier.rows("excluded")
    if roster and own.height:
        shown = own.head(cohort.most_rows)
        columns = [
            *name_columns(shown, "trial", "started", "task"),
            *roster.profile_columns(shown),
            *roster.measure_columns(shown),
            *name_columns(shown, "run"),
        ]
        note = cap_note(shown.height, own.height, "run", roster.file)
        yield Table(
            "Measured runs", columns, sentences(note, roster.columns_note, roster.sureness_note)
        )
    # An agent's runs have no metrics, and yet are not lost: they were scored.
    if lost.height and dossier.row.get("excluded"):
        shown = lost.head(cohort.most_rows)
        note = cap_note(shown.height, lost.height, "run", "excluded.csv")
        yield Table("Excluded runs", name_columns(shown, "task", "reason", "run"), note)


def run_cards(cohort: Cohort, dossier: Dossier) -> Iterator[Card]:
    """What the other results say of the runs, which is narrow enough for a card."""
    most, roster, own = cohort.most_rows, cohort.roster, dossier.rows("runs")
    compared = dossier.rows("comparisons")
    if (
        roster
        and roster.measures
        and own.height
        and not (compared.height and compared["lead"].count())
    ):
        yield Card("Among all runs", "", [_among_all_runs(roster, dossier.name, own.head(most))])
    if (own := dossier.rows("skill runs")).height:
        shown = own.head(most)
        columns = [
            *name_columns(shown, "run", "trial", "task"),
            number_column("Skill", shown["skill"], 2),
        ]
        note = cap_note(shown.height, own.height, "run", "skill.csv")
        yield Card("Skill in each run", "", [Table("", columns, note, sortable=True, page=12)])
    if (own := dossier.rows("checked runs")).height:
        shown = own.head(most)
        counts = (number_column(name.capitalize(), shown[name]) for name in ("steps", "mistakes"))
        columns = [*name_columns(shown, "run", "task"), *counts]
        note = cap_note(shown.height, own.height, "run", "checked_runs.csv")
        yield Card("Checked runs", "", [Table("", columns, note, sortable=True, page=12)])
    if (own := dossier.rows("scores")).height:
        shown = own.head(most)
        figures = number_column("Runs", shown["runs"]), number_column("Mean score", shown["mean"])
        columns = [*name_columns(shown, "task"), *figures]
        note = cap_note(shown.height, own.height, "task", "performance_summary.csv")
        yield Card("Scores by task", "", [Table("", columns, note, sortable=True, page=12)])


def _among_all_runs(roster: Roster, name: str, runs: pl.DataFrame) -> Chart:
    measures = roster.measures[:_MOST_STRIPS]
    plain = Badge("", *PALETTE[0])
    badges = roster.badges(runs) if roster.profiles else [plain] * runs.height
    values = runs.select(measure.column for measure in measures).rows()
    caption = sentences(
        "Each dot is one run" + (", in the colour of its profile." if roster.profiles else "."),
        "The line reaches from the lowest to the highest of everyone’s runs, the box holds their "
        "middle half, and the bar is their median.",
        f"These are the first {len(measures)} measures." if roster.measures[_MOST_STRIPS:] else "",
    )
    own = list(zip(badges, values, strict=True))
    spec = runs_on_boxes([m.box for m in measures], own, runs["run"].to_list())
    return Chart(spec, f"The runs of {name} against all runs.", caption)
