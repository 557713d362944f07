"""What each analysis adds to an operator's page. A part without anything to say gives nothing."""

from collections.abc import Iterator

import polars as pl
from polars import col

from praxigram.analyze.operators.advice import figures, subject
from praxigram.analyze.operators.gaps import SLIPS
from praxigram.learning.verdicts import NO_CHANGE
from praxigram.report.blocks import Block, Chart, Column, Heading, Key, Note, Paragraph, Table
from praxigram.report.charts.standing import Gap, gap_plot, trial_plot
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
from praxigram.wording import counted, figure, listed, percent

_MOST_GAPS, _MOST_STEPS, _MOST_MISTAKES, _MOST_BEHAVIOURS, _MOST_PROFILES = 10, 4, 5, 12, 6
_FEWEST_TRIALS, _MOST_TRIALS = 3, 40
_CHANGES = {
    "plateau": "improved from {} to {}, and has levelled off",
    "still improving": "improved from {} to {}, and is still improving",
    "improved, plateau unclear": "improved from {} to {}",
    "declining": "worsened from {} to {}",
    "rising": "rose from {} to {}",
    "falling": "fell from {} to {}",
}
_AGAINST = (
    "Each row gives this operator’s figure against that of the others on the same tasks. A dot to "
    "the right of the line is better than theirs, and its bar is a 95% interval. Only a row marked "
    "“behind” or “ahead” is clear, given how many comparisons were made."
)


def standing(cohort: Cohort, dossier: Dossier) -> Iterator[Block]:
    """The gaps to the others, as a chart."""
    compared = dossier.rows("comparisons")
    if compared.is_empty() or (gaps := _worth_drawing(compared.drop_nulls("lead"))).is_empty():
        return
    rows = [
        Gap(
            "Mistakes a run" if gap["title"] == SLIPS else subject(gap["kind"], gap["title"]),
            " against ".join(figures(gap)),
            *(gap[name] for name in ("lead", "low", "high", "verdict")),
        )
        for gap in gaps.iter_rows(named=True)
    ]
    caption = sentences(
        _AGAINST,
        "Pace is the time of a typical step, with the pause before it." * ("pace" in gaps["kind"]),
        "The steps are those furthest behind." * ("step" in gaps["kind"]),
        "The tasks are those furthest behind and ahead."
        * (0 < gaps.filter(kind="task").height < compared.filter(kind="task").height),
    )
    yield Heading("Against the others")
    yield Chart(gap_plot(rows), f"{dossier.name} against the others on the same tasks.", caption)


def _worth_drawing(gaps: pl.DataFrame) -> pl.DataFrame:
    whole = gaps.filter(~col("kind").is_in(["step", "task"]))
    if whole.height > _MOST_GAPS:
        whole = whole.sort("lead").head(_MOST_GAPS)
    steps = gaps.filter(col("kind") == "step", col("verdict") == "behind").sort("p")
    tasks = gaps.filter(kind="task").sort("p", "lead", nulls_last=True)
    if "competency" in gaps["kind"]:
        tasks = tasks.filter(verdict="behind").head(_MOST_STEPS)
    elif tasks.height > _MOST_GAPS:
        tasks = pl.concat([tasks.head(_MOST_GAPS // 2), tasks.tail(_MOST_GAPS // 2)])
    return pl.concat([whole, steps.head(_MOST_STEPS), tasks])


def competencies(cohort: Cohort, dossier: Dossier) -> Iterator[Block]:
    """The score on each behaviour."""
    scores = dossier.rows("competency")
    if scores.is_empty() or not scores["score"].count():
        return
    shown = scores.sort("score", nulls_last=True, maintain_order=True).head(_MOST_BEHAVIOURS)
    intervals = [
        MISSING if low is None else f"{number(low, 2)} to {number(high, 2)}"
        for low, high in shown.select("low", "high").iter_rows()
    ]
    columns = [
        text_column("Competency", shown["behaviour"].replace(cohort.behaviours)),
        number_column("Score", shown["score"], 2),
        Column("95% interval", intervals, numeric=True),
    ]
    note = sentences(
        "Scores run from 0 to 1, and the lowest comes first.",
        "competency.csv has the rest." * (shown.height < scores.height),
    )
    yield Heading("Competencies")
    yield Table("", columns, note)


def profiles(cohort: Cohort, dossier: Dossier) -> Iterator[Block]:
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
        yield Heading(f"Profile from {placed.basis}" if placed.basis else "Profile")
        yield Key(badges)
        if placed.model.verdict == "weak":
            yield Note("These profiles are weak, so take them as a rough guide.")


def skill(cohort: Cohort, dossier: Dossier) -> Iterator[Block]:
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
    yield Heading("Skill and habits" if row["habits"] else "Skill")
    yield Paragraph(sentences(level, row["habits"] or ""))


def mistakes(cohort: Cohort, dossier: Dossier) -> Iterator[Block]:
    """The mistakes that they made most often."""
    if (made := dossier.rows("mistakes")).is_empty():
        return
    repeated = made.filter(col("runs") > 1)
    shown = (repeated if repeated.height else made).head(_MOST_MISTAKES)
    rows = shown.rows(named=True)
    others = [percent(r["others"] / r["of_others"]) if r["of_others"] else MISSING for r in rows]
    several = cohort.result.mistakes["task"].n_unique() > 1
    columns = [
        text_column("Mistake", shown["reason"]),
        *([text_column("Task", shown["task"])] if several else []),
        Column("Runs", [f"{r['runs']:,} of {r['of_runs']:,}" for r in rows], numeric=True),
        Column("Others’ runs", others, numeric=True),
    ]
    rest = made.height - shown.height
    note = sentences(
        "No mistake was made twice." * repeated.is_empty(),
        f"{counted(rest, 'other mistake was', 'other mistakes were')} made no more often."
        * (rest > 0),
    )
    yield Heading("Typical mistakes" if repeated.height else "Mistakes")
    yield Table("", columns, note)


def learning(cohort: Cohort, dossier: Dossier) -> Iterator[Block]:
    """What changed with practice, and the main measure trial by trial."""
    trends, progress = dossier.rows("trends"), dossier.rows("progress")
    if trends.is_empty() and progress.height < _FEWEST_TRIALS:
        return
    yield Heading("Learning")
    if trends.height:
        yield Paragraph(_changes(trends))
    if progress.height >= _FEWEST_TRIALS:
        main = cohort.result.main
        caption = sentences(
            f"{main} at each trial. The solid line is this operator, and the dashed one is the "
            "mean of the others at the same trial.",
            f"These are the last {_MOST_TRIALS} trials." * (progress.height > _MOST_TRIALS),
        )
        points = progress.tail(_MOST_TRIALS).select("trial", "own", "others").rows()
        yield Chart(trial_plot(points, main), f"{main} of {dossier.name} by trial.", caption)


def _changes(trends: pl.DataFrame) -> str:
    changed = trends.filter(col("status") != NO_CHANGE)
    if changed.is_empty():
        what = listed(trends["measure"]) if trends.height <= 2 else "any measure"
        return f"There is no clear change with practice in {what}."
    told = []
    for _, measure, first, last, status in changed.head(_MOST_GAPS).iter_rows():
        ends = (figure(end, like=max(abs(first), abs(last))) for end in (first, last))
        told.append(f"{measure} {_CHANGES[status].format(*ends)}.")
    return sentences(*told, "Nothing else clearly changed." * (changed.height < trends.height))
