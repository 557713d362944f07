"""Every part of an output gives the same answer on who is ahead, and on who is improving."""

import polars as pl
import pytest

import praxigram
from praxigram.simulation import simulate_class
from praxigram.simulation.sewing import simulate_sewing
from praxigram.stats.trends import CHANGED
from tests.learning.test_learning import PLATEAU, runs_of


def ranks(table):
    return dict(table.drop_nulls("rank").select("operator", "rank").iter_rows())


def sides(table):
    return dict(table.drop_nulls("versus_class").select("operator", "versus_class").iter_rows())


def assert_trends_agree(analysis):
    changed = analysis["learning"].operators.filter(pl.col("status").is_in(CHANGED))
    trending = analysis["operators"].operators.filter(pl.col("trend") != "no clear change")
    assert set(trending["operator"]) == set(changed["operator"])


@pytest.fixture(scope="module", params=["simulated", "dwr"])
def logs(request):
    if request.param == "dwr":
        study = praxigram.read(request.getfixturevalue("data") / "dwr" / "export")
    else:
        study = simulate_class(operators=12)
    return praxigram.Study(runs=study.runs, events=study.events)


def test_competencies_shortlist_and_pages_have_one_ranking(logs):
    analysis = praxigram.analyze_study(logs)
    overall, shortlist = analysis["competency"].aggregates, analysis["profiles"].shortlist.table
    pages = analysis["operators"].operators
    assert ranks(overall) == ranks(shortlist) == ranks(pages)
    assert pages["operator"][: overall.height].to_list() == overall["operator"].to_list()
    assert sides(overall) == sides(pages)
    assert {sides(overall)[name] for name in shortlist.filter(verdict="safely in")["operator"]} <= {
        "above"
    }
    assert_trends_agree(analysis)

    # Each command alone gives that ranking too.
    alone = praxigram.analyze.with_operators(praxigram.Analysis.of(praxigram.compute_metrics(logs)))
    assert ranks(alone["operators"].operators) == ranks(overall)
    assert ranks(praxigram.score_competency(logs).aggregates) == ranks(overall)
    assert ranks(praxigram.find_profiles(logs).shortlist.table) == ranks(overall)


def test_the_skill_report_and_the_pages_agree():
    analysis = praxigram.analyze_study(simulate_sewing(operators=6, trials=6, rate=5).study)
    scores, pages = analysis["skill"].scores, analysis["operators"].operators
    assert ranks(scores.operators) == ranks(pages)
    assert sides(scores.operators) == sides(pages)
    own = scores.curves.filter(pl.col("task").is_null())["operator", "status"]
    assert own.equals(analysis["learning"].operators.filter(measure="skill")["operator", "status"])
    assert_trends_agree(analysis)


def test_a_change_in_a_measure_without_a_better_end_is_a_trend_too():
    runs = runs_of(PLATEAU * (pl.col("operator") < 4))
    analysis = praxigram.analyze_study(praxigram.Study(runs=runs))
    changing = analysis["operators"].operators.filter(trend="changing", trend_in="y")
    assert changing["operator"].to_list() == ["0", "1", "2", "3"]
    assert_trends_agree(analysis)


def test_people_with_logs_in_some_runs_and_steps_in_others_get_one_verdict_on_skill():
    sewing, flights = (
        simulate_sewing(operators=6, trials=6, rate=5).study,
        simulate_class(operators=6),
    )
    runs = pl.concat([sewing.runs, flights.runs], how="diagonal_relaxed")
    study = praxigram.Study(runs=runs, events=flights.events, steps=sewing.table("steps"))
    analysis = praxigram.analyze_study(study)
    own = analysis["skill"].scores.curves.filter(pl.col("task").is_null())["operator", "status"]
    assert own.equals(analysis["learning"].operators.filter(measure="skill")["operator", "status"])
    assert (
        analysis["metrics"].excluded.filter(reason="steps but no log").height == sewing.runs.height
    )
