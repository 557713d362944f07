from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl
import pytest

import praxigram
from praxigram.analyze import Analysis, analyze_study
from praxigram.report.blocks import Banner, Glance
from praxigram.report.overview import _briefs, study_name, what_was_read
from praxigram.report.page import render_report
from praxigram.report.sentences import _compiled, built_in_templates
from praxigram.study import Finding, Priority, Result, Study
from tests.report.flaws import overview_faults
from tests.report.studies import cells, view


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Newcomer(Result):
    name = "newcomer"
    title = "Newcomer"

    def tables(self):
        return {}


def glance(analysis):
    return next(one for one in view(analysis, "overview").opening if isinstance(one, Glance))


def test_every_brief_compiles_and_is_of_a_finding_that_exists():
    for code, brief in _briefs().items():
        analysis, name = code.split(".")
        assert name in built_in_templates(analysis)
        assert _compiled(brief["say"])
        assert bool(brief["say"]) == ("ask" in brief)


def test_the_answers_the_chart_and_the_table_share_one_ranking(classroom):
    shown, ranked = glance(classroom), classroom["operators"].operators["operator"].to_list()
    assert (shown.answers[0].question, shown.answers[0].view) == ("Who is ahead?", "competency")
    clear = classroom["operators"].operators["versus_class"][0] == "above"
    assert shown.answers[0].text.startswith(ranked[0] if clear else "Nobody")
    assert [row["operator"] for row in shown.chart.spec["data"]["values"]] == ranked
    assert cells(shown.table, "Operator") == ranked
    assert shown.table.title.startswith("Operators, ranked by overall score")


def test_a_result_without_pages_reaches_the_overview_with_its_answer_and_alert(
    classroom, monkeypatch
):
    monkeypatch.setattr(
        "praxigram.report.sentences.TEMPLATES", {"newcomer.says": "It is {{ subject }}."}
    )
    facts = tuple(Finding("newcomer.says", subject=one.name, priority=one) for one in Priority)
    analysis = replace(classroom, results=(Newcomer(facts=facts), *classroom.results))
    answers = glance(analysis).answers
    assert [one.text for one in answers if one.view == "newcomer"] == ["It is ANSWER."]
    assert 3 < len(answers) <= 5
    assert view(analysis, "overview").opening[0] == Banner("Take care.", "It is ALERT.")


@pytest.mark.parametrize(
    ("files", "name"),
    [
        (["/x/spring/a/1.csv", "/x/spring/b/2.csv"], "spring"),
        (["/x/spring/data/runs.csv", "/x/spring/data/steps.csv"], "spring"),
        (["/x/spring/players.csv"], "players"),
        (["/x/spring/scores.csv"], "spring"),
        (["~/data/scores.csv"], ""),
        ([], ""),
    ],
)
def test_a_study_is_named_after_its_file_or_folder(files, name):
    paths = tuple(Path(file).expanduser() for file in files)
    assert study_name(Analysis(Study(runs=pl.DataFrame({"run": ["a"]}), files=paths), ())) == name


def test_what_was_read_counts_the_runs_that_were_not_measured(classroom):
    assert what_was_read(classroom) == (
        "120 runs (attempts) by 24 operators (people or agents) on 4 tasks. "
        "Of those runs, 2 could not be measured."
    )


@pytest.mark.parametrize(
    ("path", "answer"),
    [
        ("dwr/export", "Nobody clearly."),
        ("atari", "too close to call against Rainbow"),
    ],
)
def test_the_overview_of_a_real_study_is_read_at_a_glance(open_html, data, path, answer):
    analysis = analyze_study(praxigram.read(data / path), jobs=1)
    visit = open_html(render_report(analysis), width=1280, height=800)
    assert overview_faults(visit.page) == []
    assert answer in visit.page.locator(".answers").inner_text()
    assert visit.page.title().startswith(study_name(analysis) + ": ")
    assert visit.errors == []
