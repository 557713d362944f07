"""The files of an analysis."""

from functools import partial
from pathlib import Path
from typing import Any

from praxigram.analyze import Analysis
from praxigram.competency import PerformanceResult
from praxigram.numerics.progress import stage
from praxigram.output.csv import csv_bytes
from praxigram.output.folder import publish, writing_to
from praxigram.output.ledger import REPORT
from praxigram.readers.names import names_template
from praxigram.report.blocks import Spec
from praxigram.report.bundle import chart_libraries
from praxigram.report.contents import picture_charts
from praxigram.report.page import render_report
from praxigram.report.pictures import render_pictures
from praxigram.report.sections.performance.figures import unpictured
from praxigram.study import Finding, Omission, Result, Study
from praxigram.study.attempts import Attempts


def write(
    analysis: Analysis, folder: Path, *, report: bool, jobs: int | None
) -> tuple[Analysis, list[Path]]:
    """Write an analysis into a folder. `praxigram.save` says how.

    The tables are in place before anything is drawn, so that no failure in drawing costs them.

    Returns
    -------
    The analysis, with any pages or pictures that failed among its `skipped`, and the new places of
    any files that were moved.
    """
    put = partial(
        publish,
        folder,
        made_by=list(analysis.by_name),
        inputs=analysis.study.files,
        models=analysis.other_files,
    )
    tables, sources = _tables(analysis)
    if not report:
        return analysis, put(tables, summary=summary_of(analysis))
    attempt = Attempts()
    charts = _charts(analysis, attempt)
    with writing_to(folder):
        moved = put(tables, summary=summary_of(analysis), pending=[*charts, REPORT])
        drawings = _drawings(analysis, sources, charts, attempt, jobs)
        analysis = analysis.lacking(attempt.skipped)
        return analysis, moved + put(drawings, summary=summary_of(analysis), written=tables)


def analysis_files(
    analysis: Analysis, *, report: bool, jobs: int | None
) -> tuple[Analysis, dict[str, bytes | Path]]:
    """The analysis with what could not be drawn, and all its files but `results.json`, by name."""
    (files, sources), attempt = _tables(analysis), Attempts()
    if report:
        files |= _drawings(analysis, sources, _charts(analysis, attempt), attempt, jobs)
    return analysis.lacking(attempt.skipped), files


def _tables(analysis: Analysis) -> tuple[dict[str, bytes | Path], dict[str, list[str]]]:
    """The files that need no drawing, and their names under what each came from."""
    files = _names_template(analysis.study)
    sources = {"All analyses": [REPORT, "results.json", *files]}
    sources |= {result.heading: [] for result in analysis.reading_order}
    for result in analysis.results:
        folder = analysis.folder(result)
        for name, data in _files(result).items():
            # Profiles and task models each have a transitions.csv.
            prefix = f"{result.name}_" if folder + name in files else ""
            files[folder + prefix + name] = data
            sources[result.heading].append(folder + prefix + name)
    return files, sources


def _charts(analysis: Analysis, attempt: Attempts) -> dict[str, Spec]:
    for result in analysis.results:
        if isinstance(result, PerformanceResult):
            attempt.skipped += unpictured(result)
    return attempt("pictures", partial(picture_charts, analysis)) or {}


def _drawings(
    analysis: Analysis,
    sources: dict[str, list[str]],
    charts: dict[str, Spec],
    attempt: Attempts,
    jobs: int | None,
) -> dict[str, bytes]:
    """The pictures and the report, as far as they can be made."""
    files = attempt("pictures", partial(render_pictures, charts, jobs=jobs)) or {}
    with stage("Drawing the report"):
        attempt("charts in the report", chart_libraries)
        page = render_report(analysis, attempt, sources | {"Charts": list(files)})
        return files | {REPORT: page.encode()}


def _files(result: Result) -> dict[str, bytes | Path]:
    return {
        **{f"{name}.csv": csv_bytes(table) for name, table in result.tables().items()},
        **{name: text.encode() for name, text in result.documents().items()},
        **result.attachments(),
    }


def _names_template(study: Study) -> dict[str, bytes | Path]:
    """A table to fill in for `--names`, where operators have pseudonyms."""
    template = names_template(study)
    return {} if template is None else {"names_template.csv": csv_bytes(template)}


def summary_of(analysis: Analysis) -> dict[str, Any]:
    """What `results.json` says of an analysis."""
    results = analysis.by_name
    left_out = [_left_out("input", omission) for omission in analysis.omissions]
    for name, result in results.items():
        left_out += [_left_out(name, omission) for omission in result.omissions]
    return {
        "inputs": analysis.inputs,
        "read_as": analysis.study.summary,
        "simulated": analysis.simulated,
        "findings": analysis.findings,
        "facts": [_fact(name, fact) for name, result in results.items() for fact in result.facts],
        "suggestions": analysis.suggestions,
        "figures": {name: result.figures() for name, result in results.items()},
        "notes": analysis.notes,
        "settings": {name: result.settings for name, result in results.items()},
        "left_out": left_out,
    }


def _fact(by: str, fact: Finding) -> dict[str, Any]:
    return {
        "by": by,
        "code": fact.code,
        "subject": fact.subject,
        "priority": fact.priority.name.lower(),
        "values": fact.values,
    }


def _left_out(by: str, omission: Omission) -> dict[str, Any]:
    return {
        "by": by,
        "kind": omission.kind,
        "code": omission.code,
        "reason": omission.reason,
        "count": len(omission.items),
        "items": omission.items,
    }
