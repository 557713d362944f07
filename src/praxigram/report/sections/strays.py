"""The runs that fit no profile."""

from collections.abc import Iterator

import polars as pl

from praxigram.report.blocks import Block, Column, Key, Paragraph, Place, Section, Table
from praxigram.report.charts.theme import profile_badge
from praxigram.report.formatting import cap_note, name_columns, sentences, text_column
from praxigram.report.roster import Roster
from praxigram.study import Finding
from praxigram.wording import counted

_MOST_STRAYS = 200


def sections(roster: Roster) -> Iterator[Section]:
    """Each stray with its nearest profile, if there are any."""
    strays = roster.runs.filter("stray")
    if strays.is_empty():
        return
    noun = "profile" if roster.distinct else "group"
    shown = strays.head(_MOST_STRAYS)
    columns, divided = (
        name_columns(shown, "operator", "task", "trial", "run"),
        bool(roster.profiles),
    )
    if divided:
        columns.append(Column(f"Nearest {noun}", list(map(profile_badge, shown["nearest"]))))
    if "side" in shown.columns:
        misfits = shown.select("title", "side").to_dicts()
        reasons = pl.Series([str(Finding("assignments.why", misfit)) for misfit in misfits])
        columns.append(text_column("Why it does not fit", reasons))
    else:
        columns += [
            *(roster.sureness_columns(shown) if divided else ()),
            *roster.measure_columns(shown),
        ]
    others = f"every {noun}" if divided else "the rest"
    introduction = sentences(
        f"{counted(strays.height, 'run')} lay far from {others}.",
        "A stray may be a slip in the recording, an interrupted run, or an unusual way of working. "
        "It is worth a look, and is no mark against the operator.",
    )
    note = sentences(
        "Firmness is the share of resamples that also set the run apart."
        if divided and "firmness" in shown.columns
        else "",
        cap_note(shown.height, strays.height, "stray run", "assignments.csv"),
    )
    key = [Key(list(map(roster.badge, shown["nearest"].unique().sort())))] if divided else []
    blocks: tuple[Block, ...] = (
        Paragraph(introduction),
        *key,
        Table("Stray runs", columns, note, sortable=True),
    )
    place = Place.RESULTS if roster.distinct else Place.CROSSED
    yield Section(
        "strays", f"Runs that fit no {noun}" if divided else "Unusual runs", place, blocks
    )
