"""The tables of all operators: the whole one, and the overview's few columns."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from praxigram.analyze.operators import OperatorsResult
from praxigram.analyze.operators.join import profile_column
from praxigram.report.blocks import Block, Cell, Column, Details, Paragraph, Table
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
from praxigram.stats.trends import NO_CHANGE
from praxigram.wording import counted, listed


class Ranking(NamedTuple):
    """What operators can be ranked by, and what that means, in plain words."""

    title: str
    meaning: str


RANKINGS = {
    "overall": Ranking("Overall score", "It runs from 0 to 1."),
    "iqm": Ranking(
        "Typical score",
        "It averages the middle half of runs. 0 is a task’s baseline, 1 its target.",
    ),
    "success_rate": Ranking("Success rate", "1 is success in every run."),
    "average": Ranking("Mean score", "Scores run from 0 to 1."),
    "wins": Ranking("Place within tasks", ""),
    "skill": Ranking("Skill score", "0 is an average run, and most runs lie between −1 and 1."),
    "merit": Ranking("Shortlist merit", ""),
}
_MOST_ROWS = 1_000
_SIDES = {"above": "▲", "below": "▼"}
_FEW_LETTERS = 24
_MOST_BADGES = 6
_MOST_BESIDE = 11


def key_figures(result: OperatorsResult) -> Table:
    """The ranking, with each operator's clearest weakness and strength."""
    shown, by = result.operators.head(_MOST_ROWS), result.ranked_by
    columns = [
        *_ranks(shown.drop("versus_class", strict=False)),
        text_column("Operator", shown["operator"]),
    ]
    if by in shown.columns:
        columns.append(number_column(RANKINGS[by].title, shown[by], 2))
    reordered = by in shown.columns and (shown[by].round(2).diff() > 0).any()
    verdicts = list(_verdicts(shown, result.practice, _FEW_LETTERS))
    if len(verdicts) < 2 or by not in shown.columns:
        columns.append(number_column("Runs", shown["runs"]))
    if not verdicts and "slips" in result.comparisons["kind"]:
        made = dict(result.mistakes.group_by("operator").agg(pl.col("runs").sum()).rows())
        counts = pl.Series([made.get(name, 0) for name in shown["operator"]])
        columns.append(number_column("Mistakes", counts))
    title = f"Operators, ranked by {RANKINGS[by].title.lower()}" if by else "Operators, by name"
    title += ", trusting it less from few runs" * reordered
    if "versus_class" in shown.columns and not shown["versus_class"].is_in([*_SIDES]).any():
        title += " (the order may be luck)"
    unranked = shown.filter(pl.col("rank").is_null())["operator"].to_list() if by else []
    why = "A baseline is not ranked" if by in ("iqm", "wins") else "Too few runs to rank"
    note = sentences(
        f"{why}: {listed(unranked)}." * (0 < len(unranked) < 3),
        cap_note(shown.height, result.operators.height, "operator", "operators.csv"),
    )
    return Table(title, [*columns, *verdicts], note, sortable=True, page=8)


def everyone(cohort: Cohort, dossiers: list[Dossier]) -> Iterator[Block]:
    """The introduction, and one row for each operator."""
    result, roster = cohort.result, cohort.roster
    shown = result.operators.head(_MOST_ROWS)
    yield Paragraph(_introduction(cohort))
    if roster:
        yield from roster.key()
    names = text_column("Operator", shown["operator"])
    columns = [
        names,
        *_ranks(shown),
        number_column("Runs", shown["runs"]),
        *(number_column("Excluded", shown[n]) for n in ("excluded",) if n in shown.columns),
        *_verdicts(shown, result.practice, 2 * _FEW_LETTERS),
        *_profiles(cohort, shown, dossiers),
        *_figures(cohort, shown),
    ]
    means, cut = list(_means(cohort, shown)), roster.columns_note if roster else ""
    apart = len(means) > 1 and len(columns) + len(means) > _MOST_BESIDE
    note = sentences(
        *_terms(cohort, shown),
        cap_note(shown.height, result.operators.height, "operator", "operators.csv"),
        f"Those {len(dossiers)} with most to practise have a page."
        * (len(dossiers) < shown.height),
        "" if apart else cut,
    )
    yield Table("Operators", [*columns, *(means[:1] if apart else means)], note, sortable=True)
    if apart:
        table = Table("Means", [names, *means], cut, sortable=True)
        yield Details("Each operator’s mean of every measure", [table])


def _ranks(shown: pl.DataFrame) -> Iterator[Column]:
    if "rank" in shown.columns:
        rows = shown.rows(named=True)
        sides = (_SIDES.get(row.get("versus_class") or "", "") for row in rows)
        ranks = (MISSING if row["rank"] is None else f"{row['rank']:,}" for row in rows)
        cells = [sentences(*parts) for parts in zip(ranks, sides, strict=True)]
        yield Column("Rank", cells, numeric=True)


def _introduction(cohort: Cohort) -> str:
    result = cohort.result
    compared = (result.comparisons["verdict"] != "untested").any() and result.operators.height > 1
    return sentences(
        _counts(result),
        "Each is compared with the others who did the same tasks, and a weakness is named only "
        "where the gap is large and clear of chance." * compared,
        "Here none is." * (compared and result.practice.is_empty()),
        f"They are ranked by {RANKINGS[result.ranked_by].title.lower()}."
        if result.ranked_by
        else "The order is by name.",
        "A name leads to that operator’s page.",
    )


def _counts(result: OperatorsResult) -> str:
    """Why other sections count fewer operators."""
    runs = result.operators["runs"]
    few = {"no measured run": (runs == 0).sum(), "only one": (runs == 1).sum()}
    if not few["no measured run"]:
        few = {"only one measured run": few["only one"]}
    short = listed(f"{counted(int(n), 'has', 'have')} {words}" for words, n in few.items() if n)
    total = f"There {'is' if len(runs) == 1 else 'are'} {counted(len(runs), 'operator')}"
    return f"{total}, of whom {short}." if short and len(runs) > 1 else f"{total}."


def _terms(cohort: Cohort, shown: pl.DataFrame) -> Iterator[str]:
    if "versus_class" in shown.columns:
        yield "▲ is clearly above the class’s mean, and ▼ clearly below. Near ranks may be luck."
    if (roster := cohort.roster) and roster.measures:
        yield "A measure is the mean over each operator’s runs, whichever tasks those were."
    if roster and roster.profiles:
        yield "Each disc is one run, with the number of its profile."
    if "skill" in shown.columns:
        yield "Skill is in standard deviations from the average run of the same task."
    if "iqm" in shown.columns:
        yield "The typical score is the IQM: the mean of the middle half of the normalised scores."
    if "overall" in shown.columns:
        yield (
            "Overall is the competency score over all behaviours, from 0 to 1. The ranking "
            "trusts it less from fewer runs."
        )


def _verdicts(shown: pl.DataFrame, practice: pl.DataFrame, letters: int) -> Iterator[Column]:
    """Gaps are to the other operators or to a standard, and not to their own other scores."""
    if "standard" in shown.columns:
        yield Column("Standard", [status.capitalize() for status in shown["standard"]])
    if shown["weakness"].count():
        title = "Below average in" if shown["benchmarked"].all() else "To practise"
        own = dict(practice.group_by("operator").agg("what").rows())
        yield Column(title, [_items(own.get(name, []), letters) for name in shown["operator"]])
    if shown["strength"].count():
        yield text_column("Above average in", shown["strength"])


def _items(things: list[str], letters: int) -> str:
    """The first thing, and as many more as fit."""
    while len(things) > 1 and len(", ".join(things)) > letters:
        things = things[:-1]
    return shortened(", ".join(things), 60) or MISSING


def _profiles(cohort: Cohort, shown: pl.DataFrame, dossiers: list[Dossier]) -> Iterator[Column]:
    if (roster := cohort.roster) and roster.profiles:
        runs = {one.row["operator"]: one.rows("runs") for one in dossiers}
        paths = [_path(roster, runs.get(name, pl.DataFrame())) for name in shown["operator"]]
        yield Column("Profiles", paths)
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
    for name in ("iqm", "success_rate", "average"):
        if name in shown.columns:
            yield number_column(RANKINGS[name].title, shown[name], 2)
    if "overall" in shown.columns:
        yield number_column("Overall", shown["overall"], 2)
    if "skill" in shown.columns:
        yield number_column("Skill", shown["skill"], 2)
    if "habits" in shown.columns and shown["habits"].count():
        yield text_column("Habits", shown["habits"].str.strip_suffix("."))
    if "trend" in shown.columns and (shown["trend"] != NO_CHANGE).any():
        yield text_column("Trend", shown["trend"])


def _means(cohort: Cohort, shown: pl.DataFrame) -> Iterator[Column]:
    """The mean of each measure, the main one first."""
    measures = cohort.roster.measures[:MOST_COLUMNS] if cohort.roster else []
    for measure in sorted(measures, key=lambda measure: measure.title != cohort.result.main):
        if (name := f"mean_{measure.described.name}") in shown.columns:
            yield number_column(measure.heading, shown[name], measure.decimals)
