"""Which views a report has, which sections stand in each, and in what order."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from praxigram.analyze import Analysis
from praxigram.report.blocks import Block, Chart, Place, Section, Spec, View, within
from praxigram.report.overview import Offer, overview
from praxigram.report.pages import Page, page_of
from praxigram.report.run_store import RunStore
from praxigram.report.sections import appendix, findings, folder, folding, glossary, runs
from praxigram.study import Result
from praxigram.study.attempts import Attempts


def report_title(analysis: Analysis) -> str:
    """The question that the report answers."""
    asked = analysis.asked
    return (page_of(asked[0]) if len(asked) == 1 else Page()).question


def picture_charts(analysis: Analysis) -> dict[str, Spec]:
    """The charts to save as pictures, by file name."""
    return {
        analysis.folder(result) + name: chart
        for result in analysis.results
        for name, chart in page_of(result).pictures(result).items()
    }


def report_views(
    analysis: Analysis,
    attempt: Attempts | None = None,
    store: RunStore | None = None,
    saved: Mapping[str, Sequence[str]] | None = None,
) -> list[View]:
    """The overview, a view for each result that has something to say, and those at the back.

    A part that cannot be drawn is named on the overview, and does not cost the others.
    """
    attempt = attempt or Attempts()
    views: list[View] = []
    offers, asides = [], list[Block]()
    of_runs = [runs.section(store)] if store else []
    for result in _by_importance(analysis):
        part = f"pages for “{result.heading}”"
        own = attempt(part, partial(result_sections, result, analysis)) or []
        of_runs += [section for section in own if section.place == Place.RUNS]
        if analysis.is_aside(result) or not own:
            asides += folding.aside(own, result)
            home = "notes"
        else:
            views += (added := list(_views(result, own, analysis)))
            home = added[0].id
        if not analysis.is_aside(result):
            offer = attempt(part, partial(_offer, result, home, own, analysis))
            offers.append(offer or Offer(result, home, (), (), None))
    if of_runs:
        views.append(View("runs", "Runs", sections=of_runs))
    told = analysis.lacking(attempt.skipped)
    notes = [*appendix.sections(told, asides), *glossary.sections(views)]
    return [
        View("overview", "Overview", overview(told, report_title(analysis), offers)),
        *views,
        View("notes", "Notes", sections=notes),
        *([View("files", "Files", sections=[folder.section(saved)])] if saved else []),
    ]


def _by_importance(analysis: Analysis) -> list[Result]:
    """One analysis that was asked for by itself comes first, and a repeat of one comes last."""
    alone = analysis.asked if len(analysis.asked) == 1 else []
    return sorted(
        analysis.results,
        key=lambda one: (one not in alone, bool(analysis.folder(one)), page_of(one).order),
    )


def _views(result: Result, own: Sequence[Section], analysis: Analysis) -> Iterator[View]:
    label = result.heading if analysis.folder(result) else page_of(result).label or result.title
    name = f"{result.name}-{result.basis_slug}" if analysis.folder(result) else result.name
    kept = sorted((one for one in own if one.place <= Place.METHOD), key=lambda one: one.place)
    last = max(kept[0].place, Place.CROSSED) if kept else Place.CROSSED
    shown, folded = ([one for one in kept if (one.place > last) == side] for side in (False, True))
    yield View(name, label, list(findings.opening(result)), shown, folded)
    yield from (View(one.id, one.title, sections=[one]) for one in own if one.place == Place.SHEET)


def _offer(result: Result, home: str, own: Sequence[Section], analysis: Analysis) -> Offer:
    general = sorted((one for one in own if one.place < Place.SHEET), key=lambda one: one.place)
    blocks = within([block for one in general for block in one.blocks])
    first = next((block for block in blocks if isinstance(block, Chart)), None)
    ids = {section.id for section in own}
    return Offer(result, home, ids, list(page_of(result).glance(result, analysis)), first)


def result_sections(result: Result, analysis: Analysis) -> list[Section]:
    """The sections that one result adds to the report."""
    draw = page_of(result).sections
    if not analysis.is_secondary(result):
        return list(draw(result, analysis))
    own = list(draw(result, Analysis(analysis.study, (result,))))
    return list(folding.with_own_ids(own, f"{result.name}-{result.basis_slug}"))
