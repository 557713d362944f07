"""A task's steps, prototypes, variants and mistakes."""

from collections import Counter
from collections.abc import Iterator, Sequence

import polars as pl
from rapidfuzz.distance import LCSseq

from praxigram.report.blocks import Block, Bullets, Chart, Heading, Note, Paragraph
from praxigram.report.charts.base import Axis, Reference
from praxigram.report.charts.diagram import Chip, sequence_rows
from praxigram.report.charts.rows import bars
from praxigram.report.charts.theme import BLUE, GREY, Look
from praxigram.report.formatting import cap_note, sentences, shortened
from praxigram.report.sections.task.view import TaskView
from praxigram.wording import counted, named, percent

_MOST_ESSENTIAL, _MOST_UNESSENTIAL = 40, 12
_MOST_SEQUENCES, _LONGEST_SEQUENCE = 5, 50
_MOST_MISTAKES = 6
_HABITS = {
    "order": "{} comes before {}, which the manual puts first.",
    "skipped": "{} is skipped.",
    "extra": "{} is done, though the manual lacks it. That counts as no mistake.",
}
_NUMBERS = "Numbers are those of the steps above."


def steps(task: TaskView) -> Iterator[Block]:
    """How many runs have each step."""
    known = task.model.steps
    essential = [step for step in task.numbers if known[step].essential]
    others = [step for step in task.numbers if not known[step].essential]
    shares = dict(task.rows(task.result.steps).select("step", "share").rows())
    rows = pl.DataFrame(
        {
            "label": task.label(step),
            "value": shares[step],
            "group": "Essential" if known[step].essential else "Unessential",
            "note": percent(shares[step]),
            "tip": shortened(task.label(step)),
        }
        for step in (*essential[:_MOST_ESSENTIAL], *others[:_MOST_UNESSENTIAL])
    )
    yield Heading("Essential and unessential steps")
    yield Chart(
        bars(
            rows,
            Axis("Share of runs", (0, 1), percent=True),
            looks={"Essential": Look(BLUE), "Unessential": Look(GREY)},
            marked=[Reference(0.5, "Half of the runs")],
        ),
        f"Bars for {len(essential):,} essential and {len(others):,} unessential steps.",
        sentences(
            "The share of runs that have each step. A step is essential if at least half of the "
            "runs have it, unless a manual or an edit of task.json says otherwise.",
            cap_note(len(rows), len(known), "step", "task_steps.csv"),
        ),
        large=True,
    )


def prototypes(task: TaskView) -> Iterator[Block]:
    """The runs that the model was built from, and how they compare with the manual."""
    chosen = task.rows(task.result.prototypes).sort("rank")
    if chosen.is_empty():
        return
    rows = []
    for run in chosen.head(_MOST_SEQUENCES).iter_rows(named=True):
        by = f" by {shortened(run['operator'], 40)}" if run["operator"] else ""
        known = task.model.steps
        looks = [Chip(s, s, "plain" if known[s].essential else "marked") for s in run["steps"]]
        rank = "Tied" if run["ties"] else f"Rank {run['rank']}"
        title = f"{rank}: run {shortened(run['run'], 40)}{by}"
        rows.append((title, _signed(task, looks)))
    ties = chosen["ties"][0]
    basis = "how typical their steps are" + (", and by skill" * bool(chosen["votes"].count()))
    yield Heading("Prototypes")
    if task.result.manual_scores is not None:
        for score in task.rows(task.result.manual_scores).iter_rows(named=True):
            yield Paragraph(
                f"The prototypes have {percent(score['recall'])} of the manual’s steps in the "
                f"right order (recall), and {percent(score['precision'])} of their steps are the "
                f"manual’s (precision). Together that is an F of {score['f']:.2f}, where 1 is a "
                "perfect match."
            )
    yield Chart(
        sequence_rows(rows),
        f"The steps of {counted(len(rows), 'prototype')}, in order.",
        sentences(
            "Prototypes are the runs that the model starts from, and the other runs are fitted in.",
            f"They were chosen by {basis}.",
            f"The first ties with {counted(ties, 'other run')}. Among equals the choice is by "
            "name, and says nothing of skill." * bool(ties),
            "Outlined steps are unessential."
            * any(c.look != "plain" for _, row in rows for c in row),
            _NUMBERS * task.numbered,
            cap_note(len(rows), chosen.height, "prototype", "prototypes.csv"),
        ),
        large=True,
    )


def variants(task: TaskView) -> Iterator[Block]:
    """The commonest orders of the essential steps."""
    ways = task.rows(task.result.variants).head(_MOST_SEQUENCES)
    if ways.is_empty():
        return
    # A first variant that only one run took is no standard to hold the others to.
    usual = ways["steps"][0].to_list() if ways["runs"][0] > 1 else None
    rows = []
    for way, runs, share in ways.select("steps", "runs", "share").iter_rows():
        title = f"{counted(runs, 'run')} ({percent(share)})"
        rows.append((title, _signed(task, compared(usual or way, way))))
    rest = 1 - float(ways["share"].sum())
    yield Heading("Variants")
    if ways.height > 1 and not usual:
        yield Paragraph("No two runs take the same order, so these are only examples.")
    yield Chart(
        sequence_rows(rows),
        f"The {counted(len(rows), 'commonest order')} of the essential steps.",
        sentences(
            "A variant is an order of the essential steps, with immediate repeats counted once.",
            "Compared with the first variant, outlined steps are added or moved, and those struck "
            "through are left out." * bool(usual and len(rows) > 1),
            _NUMBERS * task.numbered,
            f"The other runs, {percent(rest)} of all, take other orders." * (rest > 1e-9),
        ),
        large=True,
    )


def compared(usual: Sequence[str], other: Sequence[str]) -> list[Chip]:
    """The steps of `other`, marked where they depart from `usual`, with those that it lacks.

    >>> [(chip.text, chip.look) for chip in compared("abcd", "cda")]
    [('b', 'missing'), ('c', 'plain'), ('d', 'plain'), ('a', 'marked')]
    """
    lacking, chips = Counter(usual) - Counter(other), []
    for edit in LCSseq.opcodes(usual, other):
        for step in other[edit.dest_start : edit.dest_end]:
            chips.append(Chip(step, step, "plain" if edit.tag == "equal" else "marked"))
        for step in usual[edit.src_start : edit.src_end]:
            if edit.tag != "equal" and lacking[step]:
                lacking[step] -= 1
                chips.append(Chip(step, step, "missing"))
    return chips


def habits(task: TaskView) -> Iterator[Block]:
    """What most runs do against the manual."""
    if task.model.manual is None or task.result.manual_conflicts is None:
        return
    found = task.rows(task.result.manual_conflicts)
    yield Heading("Habits against the manual")
    if found.is_empty():
        yield Paragraph("No habit of most runs goes against the manual.")
        return
    shown = found.head(_MOST_UNESSENTIAL)
    yield Paragraph("At least half of the runs do these things. The manual wins over them.")
    yield Bullets(
        [
            _HABITS[kind].format(named(step), named(other)) + f" ({runs:,} of {counted(of, 'run')})"
            for kind, step, other, runs, of in shown.drop("task").rows()
        ]
    )
    if note := cap_note(shown.height, found.height, "habit", "manual_conflicts.csv"):
        yield Note(note)


def mistakes(task: TaskView) -> Iterator[Block]:
    """What the model finds wrong in the very runs that it was learned from."""
    found = task.rows(task.result.mistakes)
    worst = found.sort("runs", descending=True, maintain_order=True).head(_MOST_MISTAKES)
    yield Heading("The commonest mistakes")
    if (tolerance := task.model.tolerance) and tolerance.surprise:
        yield Paragraph(
            "Good runs of this task vary, so small departures pass. A run gets a mistake only once "
            f"it strays further than they do, as up to about {percent(tolerance.false_alarms)} of "
            "new good runs will."
        )
    if found.is_empty():
        yield Paragraph("The model finds no mistake in these runs.")
        return
    rows = worst.select("runs", "reason").iter_rows()
    yield Bullets([f"{shortened(reason, 400)} ({counted(runs, 'run')})" for runs, reason in rows])
    yield Note(
        sentences(
            "A mistake is a departure from the manual or, where it is silent, from most runs."
            if task.model.manual
            else "A mistake is a departure from what most runs do. It may be a sound way to work.",
            "common_mistakes.csv has more." * (found.height > worst.height),
        )
    )


def _signed(task: TaskView, sequence: Sequence[Chip]) -> list[Chip]:
    """The start of a sequence, with each step's sign in place of its name."""
    chips = [chip._replace(text=task.sign(chip.text)) for chip in sequence[:_LONGEST_SEQUENCE]]
    if more := len(sequence) - len(chips):
        chips.append(Chip(f"and {more:,} more", "The rest of the sequence"))
    return chips
