"""One operator's page: a summary, what to practise, the parts that exist, and the runs."""

from collections.abc import Iterator
from typing import Any

import polars as pl
from polars import col

from praxigram.analyze.operators.advice import MOST_ITEMS, item
from praxigram.report.blocks import Block, Card, Cards, Heading, Note, Paragraph, RunLinks
from praxigram.report.formatting import sentences, short_ids, shortened
from praxigram.report.sections.operators import parts
from praxigram.report.sections.operators.dossiers import Cohort, Dossier
from praxigram.report.sections.operators.runs import measured_runs, run_cards
from praxigram.report.sentences import gap_figures
from praxigram.standards.progress import MET
from praxigram.study import RUN_KEYS
from praxigram.study.measure import KNOWN
from praxigram.wording import counted, listed

_MEANINGS = {trait.title: trait.meaning for trait in KNOWN.values()}


def page(cohort: Cohort, dossier: Dossier) -> Iterator[Block]:
    """The blocks of one page."""
    yield Heading(dossier.name)
    yield Paragraph(sentences(_count(cohort, dossier), _verdicts(dossier)))
    if dossier.row["weaknesses"] or (cohort.result.comparisons.height and dossier.row["runs"]):
        yield Heading(
            "Where it trails the others" if dossier.row["benchmarked"] else "What to practise next"
        )
        yield from _practice(cohort, dossier)
    if cards := [*parts.cards(cohort, dossier), *run_cards(cohort, dossier)]:
        yield Cards(cards)
    yield from measured_runs(cohort, dossier)


def _count(cohort: Cohort, dossier: Dossier) -> str:
    row, compared, main = dossier.row, dossier.rows("comparisons"), cohort.result.main
    count = counted(row["runs"], "measured run") if row["runs"] else "no measured run"
    count += f" and {row['excluded']:,} excluded" if row.get("excluded") else ""
    if compared.height and (gap := compared.filter(kind="measure", title=main)).height:
        own, others = gap_figures(*gap.select("kind", "own", "others").row(0))
        count += f", with a mean {main} of {own} against {others} for others on the same tasks"
    return f"{dossier.name} has {count}."


def _verdicts(dossier: Dossier) -> str:
    row, items = dossier.row, dossier.rows("weaknesses")
    told = [
        f"is clearly ahead of the others at {one}" for one in _things(dossier.rows("strengths"))
    ]
    if row.get("standard") == MET:
        told.append("meets the standard")
    if row.get("trend") in ("improving", "declining"):
        told.append(f"is {row['trend']}")
    if items.height:
        verb = "trails the others at" if row["benchmarked"] else "should work on"
        told.append(f"{verb} {listed(_things(items))}")
    if not told:
        return ""
    return f"This operator {', '.join(told[:-1])}{', and ' * (len(told) > 1)}{told[-1]}."


def _practice(cohort: Cohort, dossier: Dossier) -> Iterator[Block]:
    items, compared = dossier.rows("practice"), dossier.rows("comparisons")
    if items.height:
        yield Cards(
            [_card(advice, dossier.rows("evidence")) for advice in items.iter_rows(named=True)]
        )
        behind = compared.filter(verdict="behind").height if compared.height else 0
        if items.height == MOST_ITEMS < behind:
            yield Note(f"These have the strongest evidence among {behind:,} clear gaps.")
    else:
        yield Paragraph(_why_not(cohort, dossier))
    if compared.height and (closed := compared.filter(verdict="caught up")).height:
        yield Paragraph(f"Later trials have closed a gap in {listed(_things(closed), most=3)}.")


def _links(runs: pl.DataFrame) -> RunLinks:
    """The runs by their ids, and by their tasks too where the ids are only seeds."""
    texts = short_ids(runs["run"])
    if runs["task"].count() and texts.str.contains(r"^\d+$").all():
        texts = runs["task"].fill_null("") + ", run " + texts
    rows = runs.select(texts.alias("text"), *RUN_KEYS).rows()
    links = [(shortened(text, 60), run, operator, task) for text, run, operator, task in rows]
    return RunLinks("See it in", links)


def _card(advice: dict[str, Any], evidence: pl.DataFrame) -> Card:
    blocks: list[Block] = [Paragraph(advice["action"]), Note(advice["why"])]
    if evidence.height and (runs := evidence.filter(rank=advice["rank"])).height:
        blocks.append(_links(runs))
    if advice["kind"] == "measure" and (meaning := _MEANINGS.get(advice["what"])):
        blocks.append(Note(meaning))
    title = f"{advice['rank']}. {advice['what']}"
    if advice["kind"] == "standard":
        return Card(title, "Short of the standard", blocks)
    return Card(title, f"{advice['evidence'].capitalize()} evidence", blocks)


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
        return "No gap to the others is both large and clear of chance, so nothing is singled out."
    gap = short.sort("p").head(1)
    figures = " against ".join(gap_figures(*gap.select("kind", "own", "others").row(0)))
    closest = f"No weakness is clear. The closest call is {_things(gap)[0]} ({figures})"
    return f"{closest}, but that gap is small or may be chance."


def _things(gaps: pl.DataFrame) -> list[str]:
    """What some comparisons are about, as they read inside a sentence."""
    return [str(item(gap, inside=True)) for gap in gaps.rows(named=True)]
