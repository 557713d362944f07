"""One operator's page: a summary, what to practise, the parts that exist, and the runs."""

from collections.abc import Iterator
from typing import Any

from polars import col

from praxigram.analyze.operators.advice import figures, mid_sentence, subject
from praxigram.report.blocks import Block, Card, Cards, Heading, Note, Paragraph
from praxigram.report.formatting import sentences
from praxigram.report.sections.operators import parts
from praxigram.report.sections.operators.dossiers import Cohort, Dossier
from praxigram.report.sections.operators.runs import runs
from praxigram.study.traits import KNOWN
from praxigram.wording import counted, listed

_MEANINGS = {trait.title: trait.meaning for trait in KNOWN.values()}


def page(cohort: Cohort, dossier: Dossier) -> Iterator[Block]:
    """The blocks of one page."""
    yield Heading(dossier.name)
    yield Paragraph(_summary(dossier))
    if cohort.result.comparisons.height and dossier.row["runs"]:
        yield Heading("Weakest at" if dossier.row["benchmarked"] else "What to practise next")
        yield from _practice(cohort, dossier)
    for part in (
        parts.standing,
        parts.competencies,
        parts.profiles,
        parts.skill,
        parts.mistakes,
        parts.learning,
        runs,
    ):
        yield from part(cohort, dossier)


def _summary(dossier: Dossier) -> str:
    row, items = dossier.row, dossier.rows("practice")
    count = counted(row["runs"], "measured run") if row["runs"] else "no measured run"
    excluded = f", and {row['excluded']:,} excluded" if row.get("excluded") else ""
    weak = listed(map(mid_sentence, items["what"])) if items.height else ""
    verb = "is weakest at" if row["benchmarked"] else "should practise"
    verdicts = [
        f"is clearly ahead of the others at {mid_sentence(row['strength'])}"
        if row["strength"]
        else "",
        f"is {row['trend']}" if row.get("trend") in ("improving", "declining") else "",
        f"{verb} {weak}" if weak else "",
    ]
    told = [verdict for verdict in verdicts if verdict]
    return sentences(
        f"{dossier.name} has {count}{excluded}.",
        f"This operator {', '.join(told[:-1])}{', and ' * (len(told) > 1)}{told[-1]}."
        if told
        else "",
    )


def _practice(cohort: Cohort, dossier: Dossier) -> Iterator[Block]:
    if (items := dossier.rows("practice")).height:
        yield Cards([_card(item) for item in items.iter_rows(named=True)])
    else:
        yield Paragraph(f"Nothing stands out. {_why_not(cohort, dossier)}")
    compared = dossier.rows("comparisons")
    if compared.height and (closed := compared.filter(verdict="caught up")).height:
        things = (mid_sentence(subject(*row)) for row in closed.select("kind", "title").rows())
        yield Paragraph(f"Was behind at {listed(things, most=3)}, but caught up in later trials.")


def _card(item: dict[str, Any]) -> Card:
    blocks: list[Block] = [Paragraph(item["why"])]
    if item["kind"] == "measure" and (meaning := _MEANINGS.get(item["what"])):
        blocks.append(Note(meaning))
    title = f"{item['rank']}. {item['what']}"
    return Card(title, f"{item['evidence'].capitalize()} evidence", blocks)


def _why_not(cohort: Cohort, dossier: Dossier) -> str:
    compared, benchmark = dossier.rows("comparisons"), cohort.sources.benchmark
    if compared.is_empty():
        if (
            benchmark
            and dossier.row["benchmarked"]
            and dossier.row["operator"] not in benchmark.operators
        ):
            return "A baseline sets the scale, and is not compared with the others."
        return "Nobody else has measured runs of the same tasks to compare with."
    tested = compared.filter(col("verdict") != "untested")
    if tested.is_empty():
        if dossier.row["runs"] == 1:
            return "One run cannot tell a weakness from a bad day."
        return "Too few runs are of the same tasks as the others’ to tell a weakness from chance."
    # Among the many steps, one always looks slow.
    short = tested.filter(col("verdict") == "unclear", col("high") < 0, col("kind") != "step")
    if short.is_empty():
        return "No shortfall against the others is both large and clear of chance."
    gap = short.sort("p").row(0, named=True)
    return (
        f"The nearest to it is {mid_sentence(subject(gap['kind'], gap['title']))} "
        f"({' against '.join(figures(gap))}), but that gap is small or may be chance."
    )
