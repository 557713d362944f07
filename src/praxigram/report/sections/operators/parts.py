"""What each analysis adds to an operator's page."""

from collections.abc import Iterator
from operator import itemgetter
from typing import Any

import polars as pl
from polars import col

from praxigram.analyze.operators.advice import item
from praxigram.competency.classes.standing import ClassStanding
from praxigram.report.blocks import Block, Card, Chart, Column, Key, Note, Paragraph, Table
from praxigram.report.charts.base import with_unit
from praxigram.report.charts.presets.measures import Gap, gap_plot, trial_plot
from praxigram.report.charts.theme import profile_badge, stray_badge
from praxigram.report.formatting import (
    MISSING,
    number,
    number_column,
    sentences,
    shortened,
    text_column,
)
from praxigram.report.sections.operators.dossiers import Cohort, Dossier
from praxigram.report.sentences import gap_figures
from praxigram.stats.trends import NO_CHANGE
from praxigram.study.schema import UNNAMED_TASK
from praxigram.wording import counted, figure, listed, named, percent

_MOST_GAPS, _MOST_STEPS, _MOST_MISTAKES, _MOST_BEHAVIOURS, _MOST_PROFILES = 10, 4, 5, 12, 6
_FEWEST_TRIALS, _MOST_TRIALS, _FEWEST_COUNTS = 3, 40, 4
_CHANGES = {
    "plateau": "improved from {} to {}, and has levelled off",
    "still improving": "improved from {} to {}, and is still improving",
    "improved, plateau unclear": "improved from {} to {}",
    "declining": "worsened from {} to {}",
    "rising": "rose from {} to {}",
    "falling": "fell from {} to {}",
}
_AGAINST = (
    "Each row sets this operator’s figure against the others’ on the same tasks. Bars are 95% "
    "intervals, but among so many only a gap marked “behind” or “ahead” is clear."
)


def cards(cohort: Cohort, dossier: Dossier) -> Iterator[Card]:
    """A card for each part that has something to say."""
    for part in (_standing, _learning, _competencies, _profiles, _skill, _mistakes):
        yield from part(cohort, dossier)


def _standing(cohort: Cohort, dossier: Dossier) -> Iterator[Card]:
    """The gaps to the others, as a chart."""
    compared = dossier.rows("comparisons").rows(named=True)
    if not (gaps := _worth_drawing([gap for gap in compared if gap["lead"] is not None])):
        return
    rows = [
        Gap(
            {"slips": "Mistakes a run", "task": gap["title"]}.get(gap["kind"]) or str(item(gap)),
            " against ".join(gap_figures(gap["kind"], gap["own"], gap["others"])),
            *(gap[name] for name in ("lead", "low", "high", "verdict")),
        )
        for gap in gaps
    ]
    kinds = [gap["kind"] for gap in gaps]
    tasks, total = kinds.count("task"), sum(gap["kind"] == "task" for gap in compared)
    caption = sentences(
        _AGAINST,
        "Pace is the time of a typical step, with the pause before it." * ("pace" in kinds),
        f"These are {tasks:,} of the {total:,} tasks, the clearest gaps each way."
        * (0 < tasks < total and "competency" not in kinds),
    )
    chart = Chart(gap_plot(rows), f"{dossier.name} against the others on the same tasks.", caption)
    yield Card("Against the others", "", [chart])


def _worth_drawing(gaps: list[dict[str, Any]]) -> list[dict[str, Any]]:
    def of(kind: str, *, behind: bool = False) -> list[dict[str, Any]]:
        return [g for g in gaps if g["kind"] == kind and (g["verdict"] == "behind" or not behind)]

    # A model's own runs give one count of mistakes a task, and two or three of those say little.
    vague = [g for g in of("slips") if g["runs"] < _FEWEST_COUNTS and g["verdict"] != "behind"]
    whole = [gap for gap in gaps if gap["kind"] not in ("step", "task") and gap not in vague]
    if len(whole) > _MOST_GAPS:
        whole = sorted(whole, key=itemgetter("lead"))[:_MOST_GAPS]
    steps = sorted(of("step", behind=True), key=itemgetter("p"))
    tasks = sorted(of("task", behind=bool(of("competency"))), key=itemgetter("lead"))
    if of("competency"):
        tasks = [] if of("competency", behind=True) else tasks[:_MOST_STEPS]
    elif len(tasks) > _MOST_GAPS:
        tasks = tasks[: _MOST_GAPS // 2] + tasks[-_MOST_GAPS // 2 :]
    return [*whole, *steps[:_MOST_STEPS], *tasks]


def _competencies(cohort: Cohort, dossier: Dossier) -> Iterator[Card]:
    """The score on each behaviour."""
    scores = dossier.rows("competency")
    if scores.is_empty() or (scores := scores.drop_nulls("score")).is_empty():
        return
    shown = scores.sort("score", maintain_order=True).head(_MOST_BEHAVIOURS)
    intervals = [
        MISSING if low is None else f"{number(low, 2)} to {number(high, 2)}"
        for low, high in shown.select("low", "high").iter_rows()
    ]
    columns = [
        text_column("Competency", shown["behaviour_name"]),
        number_column("Score", shown["score"], 2),
        Column("95% interval", intervals, numeric=True),
    ]
    note = sentences(
        f"Scores run from 0 to 1{', and the lowest comes first' * (shown.height > 1)}.",
        "They allow for how hard this operator’s tasks were, so they differ from plain means."
        * any(isinstance(one.standing, ClassStanding) for one in cohort.sources.competencies),
        "competency.csv has the rest." * (shown.height < scores.height),
    )
    yield Card("Competencies", "", [Table("", columns, note)])


def _profiles(cohort: Cohort, dossier: Dossier) -> Iterator[Card]:
    """How many of their runs are in each profile, where the profiles are distinct."""
    for placed in cohort.placed:
        if (runs := dossier.rows(f"profiles {placed.basis}")).is_empty():
            continue
        names = {one.profile: shortened(one.name, 80) for one in placed.model.profiles}
        counts = runs.group_by("profile").len().sort("len", "profile", descending=[True, False])
        badges = [
            stray_badge(f"Fits no profile ({counted(count, 'run')})")
            if profile is None
            else profile_badge(profile, f"{names[profile]} ({counted(count, 'run')})")
            for profile, count in counts.head(_MOST_PROFILES).iter_rows()
        ]
        blocks: list[Block] = [Key(badges)]
        if placed.model.verdict == "weak":
            blocks.append(Note("These profiles are weak, so take them as a rough guide."))
        yield Card(f"Profile from {placed.basis}" if placed.basis else "Profile", "", blocks)


def _skill(cohort: Cohort, dossier: Dossier) -> Iterator[Card]:
    """The skill score and the habits."""
    row = dossier.row
    if row.get("skill") is None and not row.get("habits"):
        return
    level = ""
    if row["skill"] is not None:
        ends = [number(row[end], 2) for end in ("skill_low", "skill_high") if row[end] is not None]
        interval = f" (95% interval {' to '.join(ends)})" if ends else ""
        level = (
            f"Skill is {number(row['skill'], 2)}{interval}, in standard deviations from the "
            "average run of the same task."
        )
    texts = [Paragraph(text) for text in (level, row["habits"]) if text]
    yield Card("Skill and habits" if row["habits"] else "Skill", "", texts)


def _mistakes(cohort: Cohort, dossier: Dossier) -> Iterator[Card]:
    """The mistakes that they made most often."""
    if (made := dossier.rows("mistakes")).is_empty():
        return
    repeated = made.filter(col("runs") > 1)
    shown = (repeated if repeated.height else made).head(_MOST_MISTAKES)
    rows = shown.rows(named=True)
    others = [percent(r["others"] / r["of_others"]) if r["of_others"] else MISSING for r in rows]
    reasons = [
        sentences(r["reason"], f"Task {named(r['task'])}." * (r["task"] != UNNAMED_TASK))
        for r in rows
    ]
    columns = [
        Column("Mistake", [shortened(reason, 300) for reason in reasons]),
        Column("Runs", [f"{r['runs']:,} of {r['of_runs']:,}" for r in rows], numeric=True),
        Column("Others", others, numeric=True),
    ]
    rest = made.height - shown.height
    note = sentences(
        "Others is the share of everyone else’s runs with the same mistake.",
        "No mistake was made twice." * repeated.is_empty(),
        f"This leaves out {rest:,} more, none of them commoner." * (rest > 0),
    )
    yield Card(
        "Typical mistakes" if repeated.height else "Mistakes", "", [Table("", columns, note)]
    )


def _learning(cohort: Cohort, dossier: Dossier) -> Iterator[Card]:
    """What changed with practice, and the main measure trial by trial."""
    trends, progress = dossier.rows("trends"), dossier.rows("progress")
    if trends.is_empty() and progress.height < _FEWEST_TRIALS:
        return
    learned = cohort.sources.learning
    units = {one.title: one.unit for one in learned.followed} if learned else {}
    blocks: list[Block] = [Paragraph(_changes(trends, units))] if trends.height else []
    if progress.height >= _FEWEST_TRIALS:
        main = cohort.result.main
        caption = sentences(
            "The solid line is this operator, and the dashed one the others’ mean at that trial.",
            f"These are the last {_MOST_TRIALS} trials." * (progress.height > _MOST_TRIALS),
        )
        points = progress.tail(_MOST_TRIALS).select("trial", "own", "others").rows()
        measures = cohort.roster.measures if cohort.roster else []
        unit = next((one.described.unit for one in measures if one.title == main), "")
        blocks.append(
            Chart(
                trial_plot(points, with_unit(main, unit)),
                f"{main} of {dossier.name} by trial.",
                caption,
            )
        )
    yield Card("Learning", "", blocks)


def _changes(trends: pl.DataFrame, units: dict[str, str]) -> str:
    changed = trends.filter(col("status") != NO_CHANGE)
    if changed.is_empty():
        what = listed(trends["measure"]) if trends.height <= 2 else "any measure"
        return f"There is no clear change with practice in {what}."
    told = []
    for _, measure, first, last, status in changed.head(_MOST_GAPS).iter_rows():
        size, unit = max(abs(first), abs(last)), units.get(measure, "")
        ends = (sentences(figure(end, like=size), unit) for end in (first, last))
        told.append(f"{measure} {_CHANGES[status].format(*ends)}")
    return sentences(
        f"With practice, {'; '.join(told)}.",
        "These figures are from fitted curves.",
        "Nothing else clearly changed." * (changed.height < trends.height),
    )
