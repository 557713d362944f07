import re
from dataclasses import replace

import polars as pl

from praxigram.analyze import Analysis
from praxigram.analyze.operators import join_operators
from praxigram.report.sections import operators
from praxigram.study import Study
from praxigram.study.overview import overview
from tests.analyze.operators.classes import as_metrics, class_runs, shifted
from tests.pages import render_sections


def pages(study, results):
    """The text before the picker, and the text of each operator's page."""
    result = join_operators(study, results)
    html = render_sections(list(operators.sections(result, Analysis(study, (*results, result)))))
    body = html[html.index("<main") : html.index("</main>")]
    front, *each = (re.sub(r"<[^>]*>", " ", part) for part in body.split("<template>"))
    return front, {page.partition("\n")[0].strip(): page for page in each}


def pages_of(runs):
    metrics = as_metrics(runs)
    metrics = replace(
        metrics, distributions=overview(runs, metrics.measures.described).distributions
    )
    return pages(Study(runs=runs), [metrics])


def test_a_page_advises_or_says_why_not_and_names_nobody_else():
    runs = class_runs(0).filter((pl.col("operator") != "op5") | (pl.col("trial") == 1))
    front, each = pages_of(shifted(runs, "reflexes", -6))
    assert "12 operators, of whom 1 has only one measured run" in front
    assert "should work on Reflexes" in each["op0"]
    assert "One run cannot tell" in each["op5"]
    assert "No gap to the others is both large" in each["op1"]
    assert "act on each alert as soon as it appears" in each["op0"]
    assert all(set(re.findall(r"\bop\d+", text)) == {name} for name, text in each.items())


def test_profiles_that_are_not_distinct_are_not_mentioned(classroom):
    profiles, metrics = classroom["profiles"], classroom["metrics"]
    front, each = pages(classroom.study, [metrics, profiles])
    assert "Profiles" in front
    assert all("Profile" in text for text in each.values())
    slices = replace(profiles, model=profiles.model.model_copy(update={"verdict": "none"}))
    front, each = pages(classroom.study, [metrics, slices])
    assert not re.search("(?i)profile|slice|firmness", " ".join([front, *each.values()]))
    assert "profile" not in join_operators(classroom.study, [metrics, slices]).operators.columns


def test_of_many_operators_those_with_a_weakness_keep_their_page(monkeypatch):
    monkeypatch.setattr(operators.dossiers, "MOST_OPERATORS", 3)
    front, each = pages_of(shifted(class_runs(0), "score", -9, pl.col("operator") == "op9"))
    assert len(each) == 3
    assert "op9" in each
    assert "Those 3 with most to practise have a page" in front
