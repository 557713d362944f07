import re
from collections import Counter
from dataclasses import replace

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from praxigram.analyze import Analysis
from praxigram.report.blocks import (
    Cards,
    Details,
    Note,
    Picker,
    View,
)
from praxigram.report.contents import report_views
from praxigram.report.formatting import decimals_for, label_lines, number
from praxigram.report.index import IndexEntry, render_index
from praxigram.report.roster import roster_of
from praxigram.report.run_store import run_store
from praxigram.report.sections import glossary
from praxigram.study import Study
from tests.report.studies import (
    block,
    cells,
    log_analysis,
    report_sections,
    stored,
    table_analysis,
    unpacked,
    view,
    whole_report,
    with_result,
)


def ids(analysis):
    return " ".join(one.id for one in report_sections(analysis) if one.id != "strays")


def test_each_result_has_a_view_and_its_method_is_folded_away(classroom):
    views = report_views(classroom, store=run_store(classroom), saved={"All": ["a.csv"]})
    expected = "overview competency operators each-operator learning profiles runs notes files"
    assert [one.id for one in views if one.id in expected.split()] == expected.split()
    profiles = view(classroom, "profiles")
    assert [one.id for one in profiles.sections] == ["profiles", "markers", "paths", "shortlist"]
    assert [one.id for one in profiles.folded] == ["evidence", "selection"]


def test_groups_that_are_no_profiles_come_after_the_other_results(classroom):
    profiles = classroom["profiles"]
    model = profiles.model.model_copy(update={"verdict": "none"})
    evidence = replace(profiles.evidence, verdict="none")
    analysis = with_result(classroom, "profiles", model=model, evidence=evidence)
    assert "markers shortlist profiles paths evidence" in ids(analysis)


def test_the_fleets_shape_and_free_play_get_a_line_each_in_the_notes(classroom):
    (asides,) = (one for one in view(classroom, "notes").sections if one.id == "asides")
    assert [one.summary for one in asides.blocks] == [
        "Task models from labelled events",
        "Shape model",
    ]
    assert not re.search("free play|group's centre", " ".join(classroom.headlines))


def test_the_terms_are_those_that_the_page_uses():
    deep = Details("More", [Picker("p", "Task", [("a", [Note("By IQM (p = 0.02), a model.")])])])
    (terms,) = glossary.sections([View("a", "A", [deep])])
    assert [term for term, _ in terms.blocks[0].items] == ["IQM (interquartile mean)", "p"]
    assert not list(glossary.sections([View("a", "A", [Note("A model.")])]))


def test_a_table_without_operators_has_no_section_on_them():
    analysis = table_analysis(["a", "b", "c"])
    assert ids(analysis) == (
        "profiles measures evidence selection shortlist suggestions left-out settings terms"
    )
    assert "Simulated data" not in whole_report(analysis)


def test_metrics_alone_say_why_there_are_no_profiles():
    analysis = log_analysis([30, 40])
    assert not {"profiles", "evidence", "selection"} & set(ids(analysis).split())
    assert "There are no profiles. Too few runs" in whole_report(analysis)


def test_with_no_valid_run_each_operator_still_sees_why():
    analysis = log_analysis([5, 6])
    _, (*_, excluded) = block(analysis, "each-operator", Picker).panels[0]
    assert cells(excluded, "Reason") == ["shorter than 20 s"]
    assert stored(analysis)["Excluded as"] == ["shorter than 20 s"] * 2


@pytest.mark.parametrize(("measures", "blocks"), [(1, 2), (2, 2), (3, 3)])
def test_a_radar_needs_three_measures(measures, blocks):
    analysis = table_analysis(list("abc")[:measures])
    assert {len(card.blocks) for card in block(analysis, "profiles", Cards).cards} == {blocks}
    assert "The best mixture for each number of groups" in whole_report(analysis)


def test_each_run_is_stored_with_its_own_metrics_and_profile(classroom):
    metrics = classroom["metrics"].table
    runs = metrics.join(pl.DataFrame(stored(classroom)), left_on="run", right_on="Run")
    assert runs.height == metrics.height
    assert runs["Reflexes"].to_list() == pytest.approx(runs["reflexes"].to_list(), abs=0.0051)
    profiles = dict(classroom["profiles"].assignments.select("run", "profile").iter_rows())
    assert [int(name[0]) for name in runs["Profile"]] == [profiles[run] for run in runs["run"]]


def test_where_not_all_runs_fit_those_that_advice_cites_are_kept(classroom, monkeypatch):
    cited = set(classroom["operators"].evidence["run"])
    monkeypatch.setattr("praxigram.report.run_store._MOST_CELLS", 25 * len(cited))
    assert cited <= set(stored(classroom)["Run"]) < set(classroom.study.runs["run"])


def test_timelines_are_kept_whole_or_not_at_all(classroom, monkeypatch):
    monkeypatch.setattr("praxigram.report.run_store._MOST_MARKS", 3000)
    store = unpacked(classroom)
    kept = Counter(store["columns"][0]["values"][row] for row in store["marks"]["row"])
    every = Counter(classroom.study.table("events")["run"])
    assert 2500 < kept.total() <= 3000
    assert kept == {run: every[run] for run in kept}
    assert set(classroom["operators"].evidence["run"]) <= set(kept)


def test_clock_times_are_stored_to_the_minute():
    runs = pl.DataFrame({"run": ["a"], "started": ["2026-03-01T09:30:12.345678+00:00"]})
    assert stored(Analysis(Study(runs=runs), ()))["Started"] == ["2026-03-01 09:30 UTC"]


def test_operators_means_agree_with_the_saved_table(classroom):
    saved = classroom["metrics"].operators
    (table,) = block(classroom, "operators", Details).blocks
    names = cells(table, "Operator")
    shown = [text for _, text in sorted(zip(names, cells(table, "Reflexes"), strict=True))]
    assert [float(text) for text in shown] == pytest.approx(saved["reflexes"].to_list(), abs=0.0051)


def test_a_stray_is_told_from_a_run_that_lacks_a_measure(classroom):
    stray = pl.when(pl.int_range(pl.len()) > 0).then("profile")
    assignments = classroom["profiles"].assignments[1:].with_columns(stray)
    roster = roster_of(with_result(classroom, "profiles", assignments=assignments))
    (key,) = roster.key()
    meanings = {badge.mark: badge.text for badge in key.badges}
    marks = [badge.mark for badge in roster.badges(roster.runs.head(2))]
    assert [meanings[mark] for mark in marks] == ["Not profiled", "Stray"]


def test_the_same_analysis_gives_the_same_page(classroom):
    page = whole_report(classroom)
    assert page == whole_report(classroom)
    assert "Simulated data" in page


def test_a_large_study_gives_a_small_page_that_says_what_it_omits():
    analysis = table_analysis([f"m{at}" for at in range(30)], operators=["one"])
    result, runs = analysis["profiles"], 100_000
    rows = pl.int_range(runs, eager=True) % result.values.height
    number_of = pl.int_range(runs)
    assignments = result.assignments[rows].with_columns(
        run=number_of.cast(pl.String), operator=(number_of // 20).cast(pl.String)
    )
    large = replace(result, assignments=assignments, values=result.values[rows])
    page = whole_report(Analysis(Study(runs=assignments.select("run", "operator")), (large,)))
    assert len(page.encode()) < 8_000_000
    assert re.search(r"This shows [\d,]+ of the 100,000 runs. The tables in the folder", page)
    assert "1,000 of the 5,000 operators; operators.csv has them all" in page
    assert "first 20 of the 30 measures" in page


def test_the_front_page_leads_to_each_report_and_says_that_it_is_simulated():
    page = render_index([IndexEntry("A <b>", "Summary", "a b/report.html", ("Found <i>.",))])
    assert re.findall(r'<a [^>]*href="([^"]*)"', page) == ["a%20b/report.html"]
    assert "Simulated data" in page
    assert "Found &lt;i&gt;." in page


@given(st.lists(st.floats(-1e11, 1e11), min_size=1, max_size=5))
def test_a_written_number_reads_back_within_its_rounding(values):
    decimals = decimals_for(values)
    for value in values:
        read = float(number(value, decimals).replace("−", "-").replace(",", ""))
        assert read == pytest.approx(value, rel=0.0051, abs=0.51 * 10.0**-decimals)


@given(st.text(max_size=60))
def test_a_label_takes_two_short_lines_at_most(text):
    lines = label_lines(text, 14)
    assert len(lines) <= 2
    assert max(map(len, lines)) <= 16
