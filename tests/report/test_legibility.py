"""The demo's four studies can be read at the widths of a laptop and of a phone."""

import polars as pl
import pytest

from praxigram.analyze import analyze_study
from praxigram.report.blocks import Chart, Details, Paragraph, Picker, Place, Section
from praxigram.report.charts.diagram import layer
from praxigram.report.page import render_report
from praxigram.simulation import simulate_agents, simulate_herding
from praxigram.simulation.agents import SUITE_FILE
from praxigram.simulation.sewing import simulate_sewing
from praxigram.study import Study
from tests.pages import render_sections
from tests.report.flaws import flaws, overview_faults


def analysed(name, request):
    if name == "uav-class":
        return request.getfixturevalue("classroom")
    if name == "agents":
        suite = request.getfixturevalue("tmp_path") / "suite.toml"
        suite.write_text(SUITE_FILE, encoding="utf-8")
        return analyze_study(simulate_agents(), suite=suite, jobs=1)
    if name == "sewing":
        return analyze_study(simulate_sewing(operators=5, trials=4).study, jobs=1)
    tracks = simulate_herding().table("tracks")
    few = pl.col("run").is_in(tracks["run"].unique(maintain_order=True).head(2).to_list())
    return analyze_study(Study(tracks=tracks.filter(few, pl.col("time") < 40)), jobs=1)


@pytest.mark.parametrize("name", ["uav-class", "agents", "sewing", "herding"])
def test_a_report_has_no_flaw_at_either_width(open_html, request, name):
    page = render_report(analysed(name, request))
    assert "What could not be done" not in page
    assert len(page.encode()) < 10_000_000
    visit = open_html(page, width=1280, height=800)
    assert overview_faults(visit.page) == []
    assert flaws(visit, widths=(1280, 390), panels=0) == []


def test_planted_flaws_are_found_behind_a_fold_and_a_picker(open_html):
    labels = [
        {"x": x, "y": 20, "text": text} for x, text in ((40, "one"), (45, "two"), (0, "edge"))
    ]
    chart = Chart(layer("text", labels) | {"width": 900, "height": 40, "autosize": "none"}, "bare")
    panels = [("first", []), ("second", [Details("Fold", [chart, Paragraph("A mean of nan.")])])]
    page = render_sections([Section("a", "A", Place.RESULTS, [Picker("p", "Task", panels)])])
    assert {flaw.removeprefix("390 px #a: ") for flaw in flaws(open_html(page))} == {
        'no marks in "bare"',
        'stray "A mean of nan."',
        '"two" overprints "one"',
        'clipped "edge"',
        '"bare" is cut off',
    }
