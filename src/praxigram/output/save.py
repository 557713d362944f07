"""The files of an analysis."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from praxigram._version import __version__
from praxigram.analyze import Analysis
from praxigram.numerics.progress import stage
from praxigram.output.csv import csv_bytes
from praxigram.output.folder import publish
from praxigram.report import render_report
from praxigram.report.contents import picture_charts
from praxigram.report.pictures import render_pictures
from praxigram.study import Omission


def save(
    analysis: Analysis, folder: str | Path, *, report: bool = True, jobs: int | None = None
) -> list[Path]:
    """Write an analysis's tables, `results.json`, pictures and `report.html` into a folder.

    With ``report=False`` the page and the pictures are left out.

    No input is overwritten. A file of yours that is in the way, or an earlier result that would
    pass for a new one, is moved to the subfolder `earlier`.

    Returns
    -------
    The new places of any files that were moved.
    """
    attached = {name: file for r in analysis.results for name, file in r.attachments().items()}
    return publish(
        Path(folder),
        {**analysis_files(analysis, report=report, jobs=jobs), **attached},
        made_by=[result.name for result in analysis.results],
        inputs=(*analysis.study.files, *analysis.other_files),
    )


def analysis_files(analysis: Analysis, *, report: bool, jobs: int | None) -> dict[str, bytes]:
    """Every file of an analysis but the attachments, by name."""
    files: dict[str, bytes] = {}
    for result in analysis.results:
        own = {f"{name}.csv": csv_bytes(table) for name, table in result.tables().items()}
        own |= {name: text.encode() for name, text in result.documents().items()}
        files |= {analysis.folder(result) + name: content for name, content in own.items()}
    if report:
        files |= render_pictures(picture_charts(analysis), jobs=jobs)
        with stage("Drawing the report"):
            files["report.html"] = render_report(analysis).encode()
    study = {f"{name}.csv" for result in analysis.results for name in result.study_tables}
    names = {*files, *(name for result in analysis.results for name in result.attachments())}
    return files | {"results.json": results_json(_summary(analysis), names - study)}


def results_json(summary: Mapping[str, Any], files: Iterable[str]) -> bytes:
    """The text of `results.json`. Readers know an output folder by its first two keys."""
    document = {"praxigram": __version__, "files": sorted(files), **summary}
    return (json.dumps(document, indent=2, ensure_ascii=False) + "\n").encode(errors="replace")


def _summary(analysis: Analysis) -> dict[str, Any]:
    left_out = [_left_out("input", omission) for omission in analysis.omissions]
    results = analysis.by_name
    for key, result in results.items():
        left_out += [_left_out(key, omission) for omission in result.omissions]
    return {
        "inputs": analysis.inputs,
        "simulated": analysis.simulated,
        "findings": analysis.findings,
        "figures": {key: result.figures() for key, result in results.items()},
        "notes": analysis.notes,
        "settings": {key: result.settings for key, result in results.items()},
        "suggestions": analysis.suggestions,
        "left_out": left_out,
    }


def _left_out(by: str, omission: Omission) -> dict[str, Any]:
    return {
        "by": by,
        "kind": omission.kind,
        "reason": omission.reason,
        "count": len(omission.items),
        "items": omission.items,
    }
