"""Simulated studies, analysed as a user's would be."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from praxigram.analyze import Analysis, analyze_study
from praxigram.numerics.progress import stage
from praxigram.output.csv import csv_bytes
from praxigram.output.folder import publish
from praxigram.output.ledger import REPORT
from praxigram.output.saving import analysis_files, summary_of
from praxigram.readers import read
from praxigram.report.index import IndexEntry, preview, render_index
from praxigram.simulation import (
    simulate_agents,
    simulate_class,
    simulate_herding,
    simulate_tool_use,
)
from praxigram.simulation.agents import SUITE_FILE
from praxigram.simulation.sewing import simulate_sewing
from praxigram.study import Study


@dataclass(frozen=True)
class _Demo:
    folder: str
    title: str
    summary: str
    make_input: Callable[[int], dict[str, bytes]]


def _table_files(study: Study) -> dict[str, bytes]:
    return {f"{name}.csv": csv_bytes(table) for name, table in study.tables.items() if table.height}


_CONDITIONS = {"debriefed": 1.5, "unguided": 0.25}
_STANDARD = b"""[standard]
require = ["reflexes >= 0.5", "score >= 0.8"]
last = 3
"""

_DEMOS = (
    _Demo(
        "uav-class",
        "A class of UAV trainees",
        "Scripted operators of four styles fly search missions in Praxigram’s simulator. "
        "Half are debriefed after each run, and learn faster. The analysis sees only their logs.",
        lambda seed: (
            _table_files(simulate_class(trials=8, conditions=_CONDITIONS, seed=seed))
            | {"study.toml": _STANDARD}
        ),
    ),
    _Demo(
        "agents",
        "A benchmark of AI agents",
        "Four made-up agents and an idle baseline play five flood-response tasks, "
        "which a suite file describes. One run is missing and one crashed.",
        lambda seed: _table_files(simulate_agents(seed=seed)) | {"suite.toml": SUITE_FILE.encode()},
    ),
    _Demo(
        "tool-use",
        "Agents that use tools",
        "Four made-up language-model agents handle 60 support requests, four times each, and "
        "pass or fail. They differ in price, and one often times out.",
        lambda seed: _table_files(simulate_tool_use(seed=seed)),
    ),
    _Demo(
        "sewing",
        "People learning a sewing machine",
        "Eight simulated people repeat two tasks, with their gaze, hand and head recorded. "
        "Each has habits of their own, and makes slips.",
        lambda seed: _table_files(simulate_sewing(seed=seed).study),
    ),
    _Demo(
        "herding",
        "A dog and a flock",
        "A simulated dog drives simulated sheep around a field. The model learned from their "
        "tracks lets you chase the flock yourself.",
        lambda seed: _table_files(simulate_herding(seed=seed)),
    ),
)


def run_demo(
    folder: Path, *, seed: int = 0, jobs: int | None = None, report: bool = True
) -> tuple[list[IndexEntry], bool]:
    """Write each simulated study, with its input and its results, and a page that leads to all.

    Gives that page's entries, and whether any part failed.
    """
    # Nothing is written until all is ready, so that an interruption leaves an earlier demo whole.
    studies = {demo: _analysed(demo, seed, jobs) for demo in _DEMOS}
    outputs = {
        demo: analysis_files(analysis, report=report, jobs=jobs)
        for demo, (_, analysis) in studies.items()
    }
    entries = [_entry(demo, analysis, report=report) for demo, (_, analysis) in studies.items()]
    page = {REPORT: render_index(entries).encode()} if report else {}
    for demo, (analysis, files) in outputs.items():
        files = {**studies[demo][0], **files}
        publish(folder / demo.folder, files, made_by=["demo"], summary=summary_of(analysis))
    overview = {
        "simulated": True,
        "settings": {"seed": seed},
        "findings": {demo.folder: e.findings for demo, e in zip(_DEMOS, entries, strict=True)},
    }
    publish(folder, page, made_by=["demo"], summary=overview)
    return entries, any(analysis.failed for analysis, _ in outputs.values())


def _entry(demo: _Demo, analysis: Analysis, *, report: bool) -> IndexEntry:
    sections, cover = preview(analysis) if report else ([], None)
    href = f"{demo.folder}/{REPORT}"
    return IndexEntry(demo.title, demo.summary, href, analysis.headlines, sections, cover)


def _analysed(demo: _Demo, seed: int, jobs: int | None) -> tuple[dict[str, bytes], Analysis]:
    """A study's files, and the analysis of those very files."""
    with stage(f"Simulating: {demo.title}"):
        inputs = {f"input/{name}": data for name, data in demo.make_input(seed).items()}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, demo.folder)  # The report takes its title from this.
        publish(folder, inputs, made_by=["demo"])
        return inputs, analyze_study(read(folder / "input"), seed=seed, jobs=jobs)
