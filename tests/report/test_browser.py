"""Finding one's way in the report, and exploring it."""

import re

import polars as pl
import pytest
from playwright.sync_api import expect

from praxigram import Analysis, Study
from praxigram.report.blocks import Column, Place, Section, Table
from praxigram.report.page import render_report
from tests.pages import render_sections
from tests.report.flaws import access_faults, flaws
from tests.report.studies import AWKWARD_MEASURES, AWKWARD_OPERATORS, table_analysis, whole_report


def column(page, within, title):
    expect(page.locator(f"{within} th").first).to_be_attached()
    titles = page.locator(f"{within} th").all_text_contents()
    return page.locator(f"{within} td:nth-child({titles.index(title) + 1})")


def choose(page, words):
    page.get_by_role("combobox", name="Highlight").fill(words)
    expect(page.locator("#choices li").first).to_contain_text(words)
    page.keyboard.press("Enter")


def tab_to(page, name):
    """Press Tab until the focus is on something with this name."""
    for _ in range(80):
        page.keyboard.press("Tab")
        if page.evaluate("(e => e.ariaLabel ?? e.textContent)(document.activeElement)") == name:
            return
    pytest.fail(f"The keyboard never reached {name}.")


def test_views_have_their_own_addresses_and_titles(class_report):
    page = class_report(width=390).page
    page.get_by_role("navigation").get_by_role("link", name="Profiles", exact=True).click()
    expect(page.locator(".view:visible > h1")).to_have_text("Profiles")
    page.mouse.wheel(0, 1500)
    expect(page.locator("nav [aria-current]")).to_be_in_viewport()
    page.goto(page.url.replace("#profiles", "#selection"))
    page.reload()
    expect(page.locator("#selection > details")).to_have_attribute("open", "")
    expect(page.locator("#selection h2")).to_be_in_viewport()
    assert page.title().startswith("Profiles · ")
    page.go_back()
    page.go_back()
    expect(page.locator("#overview")).to_be_visible()


def test_a_chart_fills_its_place_after_the_window_changed_while_it_was_hidden(class_report):
    page = class_report().page
    svg = page.locator("#overview .chart.drawn svg")
    width = svg.get_attribute("width")
    page.get_by_role("link", name="Notes", exact=True).click()
    page.evaluate("dispatchEvent(new Event('resize'))")
    page.go_back()
    expect(svg).to_be_visible()
    expect(svg).to_have_attribute("width", width)


def test_the_overviews_ranking_opens_on_both_its_ends(class_report):
    page = class_report().page
    ranks = column(page, "#overview", "Rank")
    expect(ranks.last).to_have_text("24")
    expect(ranks.first).to_have_text("1")
    page.get_by_role("button", name="Next page").click()
    expect(ranks).to_have_text([str(rank + 1) for rank in range(ranks.count())])


def test_a_choice_highlights_charts_and_tables_in_every_view_and_survives_a_reload(class_report):
    page = class_report().page
    choose(page, "trainee-05")
    for _ in range(2):
        expect(page.locator('#overview .mark-symbol.role-mark path[opacity="1"]')).to_have_count(1)
        expect(page.locator("#overview tr.chosen")).to_contain_text(["trainee-05"])
        page.reload()
    choose(page, "forest-fire")
    page.get_by_role("navigation").get_by_role("link", name="Runs", exact=True).click()
    expect(column(page, "#runs", "Operator")).to_have_text(["trainee-05"])
    expect(column(page, "#runs", "Task")).to_have_text(["forest-fire"])
    page.get_by_role("button", name="Stop highlighting forest-fire").click()
    expect(page.locator("#runs tr.chosen")).to_have_count(5)


def test_a_group_highlights_its_operators(class_report, classroom):
    page = class_report(at="#operators").page
    choose(page, "Profile: 2.")
    members = classroom["profiles"].assignments.filter(profile=2)["operator"].unique()
    names = page.get_by_role("table", name="Operators").locator("tr.chosen td:first-child")
    expect(names).to_have_count(len(members))
    assert set(names.all_text_contents()) == set(members)


def test_a_point_opens_its_run_with_its_measures_and_timeline(class_report, classroom):
    run = classroom["metrics"].table.sort("reflexes").tail(1)
    page = class_report(at="#runs").page
    page.get_by_label("Show").select_option("Reflexes")
    dots = page.get_by_role("img", name="Reflexes of each run").locator(".role-mark path")
    expect(dots).to_have_count(classroom["metrics"].table.height)
    lefts = dots.evaluate_all("dots => dots.map((dot) => dot.getBoundingClientRect().left)")
    dots.nth(lefts.index(max(lefts))).click()
    page.wait_for_url("**run=*")
    page.reload()
    dialog = page.get_by_role("dialog", name=f"Run {run['run'].item()}")
    expect(dialog).to_contain_text(f"Reflexes{run['reflexes'].item():.2f}")
    events = classroom.study.table("events").filter(run=run["run"].item())
    expect(dialog.locator(".role-mark.mark-rect path")).to_have_count(events.height)
    expect(column(page, "dialog", "What").first).to_have_text(events["label"][0])


def test_a_sample_of_many_runs_reaches_every_operator(open_html):
    row = pl.int_range(4000)
    runs = pl.select(run=row, operator=pl.format("op{}", row % 2), x=row % 2)
    page = open_html(render_report(Analysis(Study(runs=runs), ())), at="#runs").page
    dots = page.locator("#runs .role-mark path")
    expect(dots).to_have_count(2000)
    assert dots.evaluate_all("dots => new Set(dots.map((dot) => dot.__data__.x)).size") == 2


def test_advice_leads_to_the_runs_that_show_it_by_keyboard_alone(class_report, classroom):
    page = class_report(at="#operators").page
    advice = classroom["operators"].practice.row(0, named=True)
    run = advice["seen_in"].split("; ")[0]
    tab_to(page, advice["operator"])
    page.keyboard.press("Enter")
    expect(page.locator("#operator article").first).to_contain_text(advice["action"])
    tab_to(page, run)
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text(f"Run {run}")
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_be_hidden()
    expect(page.locator(":focus")).to_have_text(run)
    expect(page).not_to_have_url(re.compile("run="))


def test_runs_are_sorted_paged_searched_and_opened(class_report, classroom):
    page, metrics = class_report(at="#runs").page, classroom["metrics"].table
    header = page.locator("#runs").get_by_role("button", name="Reflexes")
    for descending in (False, True):
        header.press("Enter")
        expected = [f"{x:.2f}" for x in metrics["reflexes"].sort(descending=descending)]
        expect(column(page, "#runs", "Reflexes")).to_have_text(expected[:18])
    page.get_by_role("button", name="Next page").press("Enter")
    expect(column(page, "#runs", "Reflexes")).to_have_text(expected[18:36])
    page.get_by_role("searchbox").fill("TRAINEE-02")
    expect(column(page, "#runs", "Operator")).to_have_text(["trainee-02"] * 5)
    column(page, "#runs", "Task").first.click()
    expect(page.get_by_role("dialog")).to_contain_text("By trainee-02")


def test_bounds_and_signs_sort_as_numbers(open_html):
    order = ["−1,200", "3e−20", "under 1%", "1%", "9%", "99%", "over 99%", "100%", "–"]
    table = Table("T", [Column("Chance", sorted(order), numeric=True)], sortable=True)
    page = open_html(render_sections([Section("a", "A", Place.RESULTS, [table])])).page
    page.get_by_role("button", name="Chance").click()
    expect(page.locator("td")).to_have_text(order)


def test_axe_finds_no_serious_fault_in_any_kind_of_view(class_report):
    page = class_report(at="#overview?operators=trainee-02").page
    places = ["overview?operators=trainee-02", "operator", "runs?run=3"]
    assert [fault for place in places for fault in access_faults(page, place)] == []


def test_awkward_names_stay_text(open_html):
    analysis = table_analysis(AWKWARD_MEASURES, operators=AWKWARD_OPERATORS)
    visit = open_html(whole_report(analysis), width=390)
    page = visit.page
    assert flaws(visit, panels=1) == []
    labels = page.locator("#profiles .chart").first.locator("text").all_text_contents()
    assert set(AWKWARD_MEASURES[:-1]) <= set(labels)
    for name in AWKWARD_OPERATORS:
        page.get_by_role("navigation").get_by_role("link", name="Operators", exact=True).click()
        page.get_by_role("link", name=name, exact=True).first.click()
        expect(page.locator("#operator .panel > p").first).to_contain_text(name)
        page.locator("#operator tr.opens button").first.click()
        expect(page.get_by_role("dialog")).to_contain_text(f"By {name}")
        page.keyboard.press("Escape")
    assert page.evaluate("[window.ran, document.images.length]") == [None, 0]
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert (visit.requests, visit.errors) == ([], [])
