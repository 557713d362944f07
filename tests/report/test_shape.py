from collections import Counter

import altair as alt
import numpy as np
import polars as pl
import pytest

from praxigram import Analysis, Study
from praxigram.report.blocks import Cards, Chart
from praxigram.report.sections import shape
from praxigram.report.sections.shape import specimens
from praxigram.shapes import fit_shape
from tests.pages import render_sections
from tests.report.drawn import Drawn
from tests.shapes.flocks import flock
from tests.specimens import growing, landmark_table

NAME = "</script><b>age"


def sections_of(study, **options):
    result = fit_shape(study, **options)
    return list(shape.sections(result, Analysis(study, (result,))))


@pytest.fixture(scope="module")
def solid():
    points, age = growing(dimensions=3)
    study = Study(landmarks=landmark_table(points, **{NAME: age}, mass=np.sin(age)))
    return sections_of(study, extras=[NAME, "mass"])


def test_the_spectra_curves_and_surface_are_drawn(solid):
    blocks = solid[-1].blocks
    assert [[card.title for card in b.cards] for b in blocks if isinstance(b, Cards)] == [
        ["Shape alone", "With the extras in their own units", "After scaling"],
        [NAME, "mass"],
    ]
    (surface,) = (block.spec for block in blocks if isinstance(block, Chart))
    alt.LayerChart.validate(surface)
    cells = surface["data"]["values"]
    assert cells[len(cells) // 2]["value"] == max(cell["value"] for cell in cells)


def test_a_slider_moves_the_shape_and_the_extras(open_html, solid):
    visit = open_html(render_sections(solid), width=390)
    mode = visit.page.locator(".mode").first
    row = mode.locator("tr").nth(1).locator("td")
    before = mode.locator(".now").inner_html()
    name, low, middle, high = row.all_text_contents()
    assert name == NAME
    assert len({low, middle, high}) == 3

    mode.get_by_role("slider").press("End")
    assert mode.locator(".now").inner_html() != before
    assert row.nth(2).text_content() == high
    assert visit.page.evaluate("document.documentElement.scrollWidth") == 390
    assert visit.errors == visit.requests == []


def test_the_time_slider_shows_each_moments_places_and_measures(open_html):
    tracks = flock(runs=2, animals=5, lead=4).with_columns(pl.col("id").replace("a1", NAME))
    result = fit_shape(Study(tracks=tracks))
    visit = open_html(render_sections(list(shape.tracks.sections(result))), width=390)
    widget = visit.page.locator('[data-kind="tracks"]')
    widget.get_by_role("combobox").select_option("run1")
    widget.get_by_role("slider").press("End")
    assert widget.locator("output").text_content() == "59.8 s"
    shown = [float(text) for text in widget.locator(".series b").all_text_contents()]
    last = result.group.by_frame[-1].select(one.name for one in result.group.described).row(0)
    assert shown == pytest.approx(last, rel=0.02, abs=0.01)

    places = tracks.filter(run="run1", time=59.8).sort("id")
    assert widget.locator(".dots title").all_text_contents() == places["id"].to_list()
    dots = widget.locator("circle").evaluate_all(
        "(dots) => dots.map((dot) => [dot.cx.baseVal.value, -dot.cy.baseVal.value])"
    )
    drawn, true = (one - one.mean(axis=0) for one in (np.array(dots), places["x", "y"].to_numpy()))
    assert drawn / drawn.std() == pytest.approx(true / true.std(), abs=0.01)
    assert visit.page.evaluate("document.documentElement.scrollWidth") == 390
    assert visit.errors == visit.requests == []


def test_each_specimen_is_plotted_once_in_its_group():
    points, _ = growing(30)
    kinds = [f"kind {number}" for number in range(10)] * 3
    result = fit_shape(Study(landmarks=landmark_table(points, kind=kinds)))
    section = next(specimens.sections(result))
    drawn = Counter(mark["fill"] for mark in Drawn(section.blocks[1].spec).marks("symbol"))
    assert sorted(drawn.values()) == [3] * 8 + [6]
