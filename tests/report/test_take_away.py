"""Saving and printing charts, tables and one operator's page."""

import csv
import io
import re
import shutil
import struct
import subprocess
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

import praxigram
from praxigram.competency import score_competency
from praxigram.report.blocks import Column, Place, Section, Table
from praxigram.simulation import simulate_agents
from praxigram.simulation.agents import SUITE_FILE
from tests.pages import render_sections
from tests.report.studies import AWKWARD_OPERATORS, log_analysis

NAMES = [*AWKWARD_OPERATORS, "[a]_b & 50% #1 $x^2$ ~\\", "*Zoë|“x”…"]


def saved(page, part, *buttons):
    with page.expect_download() as download:
        for name in buttons:
            part.get_by_role("button", name=name).press("Enter")
    return download.value.path().read_bytes()


def trainees(text):
    return set(re.findall(r"trainee-\d\d", text))


@pytest.fixture
def awkward_table(open_html):
    figures = ["−1,234.5", "0.78 ▲", "–", "3 ± 1 ★", "under 1%", "5", "6", "7"]
    columns = [Column("Operator", NAMES), Column("Score", figures, numeric=True)]
    table = Table("All 100%", columns, "▲ is above.", sortable=True, page=2)
    return open_html(render_sections([Section("a", "A", Place.RESULTS, [table])])).page


def test_a_chart_is_saved_as_svg_and_as_a_png_fit_for_print(class_report):
    page = class_report().page
    chart = page.locator(".lead")
    svg = ElementTree.fromstring(saved(page, chart, "Save", "SVG"))
    assert len(trainees(" ".join(svg.itertext()))) == 24
    png = saved(page, chart, "Save", "PNG")
    assert png.startswith(b"\x89PNG")
    assert struct.unpack(">I", png[16:20])[0] / float(svg.get("width")) * 96 >= 300


def test_a_table_is_saved_whole_with_plain_numbers_and_no_formula(awkward_table):
    page = awkward_table
    head, *rows = csv.reader(io.StringIO(saved(page, page, "Save", "CSV").decode("utf-8-sig")))
    assert head == ["Operator", "Score"]
    assert [name for name, _ in rows] == [name.replace("=1", "'=1") for name in NAMES]
    assert [score for _, score in rows[:3]] == ["-1234.5", "0.78", ""]
    lines = saved(page, page, "Save", "Markdown").decode().splitlines()
    assert lines[2:4] == ["| Operator | Score |", "|:--|--:|"]
    assert [len(re.split(r"(?<!\\)\|", line)) for line in lines[4:-2]] == [4] * len(NAMES)


def test_the_latex_of_the_page_and_of_the_folder_compiles(awkward_table, tmp_path):
    if not shutil.which("pdflatex"):
        pytest.skip("there is no pdflatex on the PATH")
    (tmp_path / "suite.toml").write_text(SUITE_FILE, encoding="utf-8")
    result = score_competency(simulate_agents(), suite=tmp_path / "suite.toml", resamples=200)
    tables = [text for name, text in result.documents().items() if name.endswith(".tex")]
    tables.append(saved(awkward_table, awkward_table, "Save", "LaTeX").decode())
    opening = r"\documentclass{article}\begin{document}"
    paper = "\n".join([opening, *tables, r"\end{document}"])
    (tmp_path / "paper.tex").write_text(paper, encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
    assert (len(tables), done.returncode) == (4, 0), done.stdout[-600:]


def test_the_browsers_own_print_of_an_operators_page_names_nobody_else(class_report):
    page = class_report(at="#operator?operator=trainee-05&operators=trainee-11", height=300).page
    page.emulate_media(media="print")
    page.evaluate("""() => addEventListener("afterprint", () => {
      window.undrawn = document.querySelectorAll("#operator .chart:not(.drawn)").length;
    }) ?? addEventListener("beforeprint", () => {
      window.printed = [document.title, location.href, document.body.innerText].join();
    })""")
    # The sheet about fills a page, and sometimes runs over.
    assert len(re.findall(rb"/Type /Page\b", page.pdf())) in (1, 2)
    assert trainees(page.evaluate("printed")) == {"trainee-05"}
    assert "Simulated data" in page.evaluate("printed")
    assert page.evaluate("undrawn") == 0
    assert "trainee-11" in page.url


def test_an_operators_saved_page_stands_alone_and_names_nobody_else(class_report, open_html):
    page = class_report(at="#operator?operator=trainee-05&operators=trainee-11").page
    html = saved(page, page, "Save this page").decode()
    assert trainees(html) == {"trainee-05"}
    assert "<script" not in html
    alone = open_html(html, width=390)
    expect(alone.page.locator(".chart svg").first).to_be_visible()
    expect(alone.page.locator("main")).to_contain_text("Simulated data")
    assert alone.page.evaluate("document.documentElement.scrollWidth") == 390
    assert (alone.requests, alone.errors) == ([], [])


def test_all_pages_print_on_a_sheet_each_without_the_rest(class_report):
    page = class_report(at="#operator").page
    page.evaluate("window.print = () => { document.body.dataset.printing = 1; }; 0")
    page.get_by_role("button", name="Print all 24 pages").click()
    page.locator("body[data-printing]").wait_for()
    page.emulate_media(media="print")
    expect(page.locator("main")).to_be_hidden()
    sheets = page.locator("#handout .panel").all_inner_texts()
    assert [len(trainees(sheet)) for sheet in sheets] == [1] * 24
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    expect(page.locator("main")).to_be_visible()


def test_the_report_lists_every_file_of_its_folder(tmp_path):
    praxigram.save(log_analysis([30, 40]), tmp_path)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    listed = re.findall(r'<a class="file" href="\./([^"]+)"', page)
    assert sorted(listed) == sorted(path.name for path in tmp_path.glob("[!.]*"))
