import polars as pl
import pytest
from playwright.sync_api import expect

from tests.report.flaws import flaws
from tests.report.studies import (
    AWKWARD_MEASURES,
    AWKWARD_OPERATORS,
    table_analysis,
    whole_report,
    with_result,
)


def column(page, section, title):
    titles = page.locator(f"{section} th").all_text_contents()
    return page.locator(f"{section} td:nth-child({titles.index(title) + 1}):visible")


@pytest.fixture
def visit(open_html, classroom):
    seen = open_html(whole_report(classroom), width=390)
    yield seen
    assert seen.requests == []
    assert seen.errors == []


def test_printing_draws_the_charts_that_were_never_seen(visit):
    assert visit.page.locator(".chart:not(.drawn)").count() > 0
    visit.page.evaluate("""() => addEventListener("afterprint", () => {
      window.undrawn = document.querySelectorAll(".chart:not(.drawn)").length;
    })""")
    visit.page.pdf(page_ranges="1")
    assert visit.page.evaluate("window.undrawn") == 0


def test_runs_sort_from_the_keyboard_and_filter(visit, classroom):
    page, metrics = visit.page, classroom["metrics"].table
    header = page.locator("#runs").get_by_role("button", name="Agility")
    for descending in (False, True):
        header.press("Enter")
        expected = metrics["agility"].sort(descending=descending).head(15)
        expect(column(page, "#runs", "Agility")).to_have_text([f"{x:.2f}" for x in expected])
    page.locator("#runs").get_by_role("button", name="Show all").click()
    expect(column(page, "#runs", "Run")).to_have_count(metrics.height)
    page.locator("#runs input").fill("TRAINEE-02")
    own = metrics.filter(operator="trainee-02").height
    expect(column(page, "#runs", "Operator")).to_have_text(["trainee-02"] * own)


def test_the_picker_and_the_names_show_one_operator(visit, classroom):
    page, metrics = visit.page, classroom["metrics"].table
    third = page.get_by_label("Operators", exact=True).get_by_role("link").nth(2)
    third.click()
    expect(page.locator("#operator .panel > p").first).to_contain_text(f"{third.inner_text()} has")
    page.locator("#operator select").select_option("trainee-05")
    runs = metrics.filter(operator="trainee-05").sort("trial")["run"].to_list()
    expect(column(page, '#operator [aria-label="Measured runs"]', "Run")).to_have_text(runs)
    gaps = page.locator("#operator .chart").first
    gaps.scroll_into_view_if_needed()
    expect(gaps.locator(".role-mark.mark-symbol path")).to_have_count(4)


def test_long_run_ids_leave_the_table_whole_on_a_laptop(open_html, classroom):
    long = pl.col("run").str.pad_start(32, "a")
    analysis = with_result(
        classroom, "metrics", table=classroom["metrics"].table.with_columns(long)
    )
    assignments = classroom["profiles"].assignments.with_columns(long)
    analysis = with_result(analysis, "profiles", assignments=assignments)
    page = open_html(whole_report(analysis), width=1100).page
    assert page.locator("#runs .scroll").evaluate("box => box.scrollWidth - box.clientWidth") <= 1


def test_awkward_names_stay_text(open_html):
    analysis = table_analysis(AWKWARD_MEASURES, operators=AWKWARD_OPERATORS)
    visit = open_html(whole_report(analysis), width=390)
    page = visit.page
    assert flaws(visit, panels=1) == []
    assert page.locator("#operator option").all_text_contents() == sorted(AWKWARD_OPERATORS)
    for place, name in enumerate(sorted(AWKWARD_OPERATORS)):
        page.locator("#operator select").select_option(index=place)
        expect(page.locator("#operator .panel > p").first).to_contain_text(name)
    labels = page.locator("#profiles .chart").first.locator("text").all_text_contents()
    assert set(AWKWARD_MEASURES[:-1]) <= set(labels)
    assert page.evaluate("[window.ran, document.images.length]") == [None, 0]
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert (visit.requests, visit.errors) == ([], [])
