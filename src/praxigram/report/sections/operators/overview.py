"""The table of all operators."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from praxigram.analyze.operators.overview import profile_column
from praxigram.report.blocks import Block, Cell, Choice, Column, Paragraph, Table
from praxigram.report.charts.theme import profile_badge
from praxigram.report.formatting import (
    MISSING,
    cap_note,
    number_column,
    sentences,
    shortened,
    text_column,
)
from praxigram.report.roster import MOST_COLUMNS, Roster
from praxigram.report.sections.operators.dossiers import Cohort, Dossier

PICKER = "operator"

_MOST_BADGES = 6


def overview(cohort: Cohort, dossiers: list[Dossier]) -> Iterator[Block]:
    """The introduction, and one row for each operator who has a page."""
    result, roster = cohort.result, cohort.roster
    shown = result.operators.head(len(dossiers))
    yield Paragraph(_introduction(cohort))
    if roster:
        yield from roster.key()
    columns = [
        Column("Operator", [Choice(one.name, PICKER, at) for at, one in enumerate(dossiers)]),
        number_column("Runs", shown["runs"]),
        *(number_column("Excluded", shown[n]) for n in ("excluded",) if n in shown.columns),
        *_verdicts(cohort, shown, dossiers),
        *_profiles(cohort, shown, dossiers),
        *_figures(cohort, shown),
    ]
    note = sentences(
        *_terms(cohort, shown),
        cap_note(shown.height, result.operators.height, "operator", "operators.csv"),
        roster.columns_note if roster else "",
    )
    yield Table("Operators", columns, note, sortable=True)


def _introduction(cohort: Cohort) -> str:
    result = cohort.result
    return sentences(
        "Each operator is compared with the others who did the same tasks. A weakness is named "
        "only where the gap is too large to be chance."
        if result.comparisons.height
        else "",
        "Here none is." if result.comparisons.height and result.practice.is_empty() else "",
        result.order,
        "Choose a name to see that operator’s page below.",
    )


def _terms(cohort: Cohort, shown: pl.DataFrame) -> Iterator[str]:
    if (roster := cohort.roster) and roster.measures:
        yield "The measures are means over each operator’s runs, whichever tasks those were."
    if roster and roster.profiles:
        yield "Each disc is one run, with the number of its profile."
    if "skill" in shown.columns:
        yield "Skill is in standard deviations from the average run of the same task."
    if cohort.sources.benchmark and "iqm" in shown.columns:
        yield "IQM is the mean of the middle half of the normalised scores."


def _verdicts(cohort: Cohort, shown: pl.DataFrame, dossiers: list[Dossier]) -> Iterator[Column]:
    if shown["weakness"].count():
        title = "Weakest at" if shown["benchmarked"].all() else "To practise"
        yield Column(title, [_items(one) for one in dossiers])
    if shown["strength"].count():
        yield text_column("Strongest at", shown["strength"])
    if "trend" in shown.columns and (shown["trend"] != "no clear change").any():
        yield text_column("Trend", shown["trend"])


def _items(dossier: Dossier) -> str:
    if not (items := dossier.rows("practice").height):
        return MISSING
    return shortened(dossier.row["weakness"], 60) + (f" +{items - 1}" if items > 1 else "")


def _profiles(cohort: Cohort, shown: pl.DataFrame, dossiers: list[Dossier]) -> Iterator[Column]:
    if (roster := cohort.roster) and roster.profiles:
        yield Column("Profiles", [_path(roster, one.rows("runs")) for one in dossiers])
    for placed in cohort.placed:
        if placed.basis and (name := profile_column(placed)) in shown.columns:
            cells: list[Cell] = [
                MISSING if profile is None else profile_badge(profile, shortened(words, 60))
                for profile, words in shown.select(name, f"{name}_name").iter_rows()
            ]
            yield Column(f"Main profile from {placed.basis}", cells)


def _path(roster: Roster, runs: pl.DataFrame) -> Cell:
    """The profile of each run, and a count of those that there is no room for."""
    if runs.is_empty():
        return MISSING
    shown = roster.badges(runs.head(_MOST_BADGES))
    rest = f"+{runs.height - len(shown):,}" if runs.height > len(shown) else ""
    return (*shown[:-1], replace(shown[-1], text=rest))


def _figures(cohort: Cohort, shown: pl.DataFrame) -> Iterator[Column]:
    if cohort.sources.benchmark and "iqm" in shown.columns:
        yield number_column("IQM", shown["iqm"], 2)
    if "skill" in shown.columns:
        yield number_column("Skill", shown["skill"], 2)
    if "habits" in shown.columns and shown["habits"].count():
        yield text_column("Habits", shown["habits"].str.strip_suffix("."))
    for measure in cohort.roster.measures[:MOST_COLUMNS] if cohort.roster else ():
        if (name := f"mean_{measure.trait.name}") in shown.columns:
            yield number_column(shortened(measure.title, 40), shown[name], measure.decimals)
