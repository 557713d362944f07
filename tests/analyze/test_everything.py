"""`analyze` crosses the methods, says what is missing, and survives a part that fails."""

import json
from collections import Counter

import numpy as np
import polars as pl
import pytest

import praxigram
from praxigram import InputError, Study
from praxigram.analyze import everything
from praxigram.report.page import render_report
from praxigram.simulation import simulate_class
from praxigram.simulation.autopilots import with_autopilots
from praxigram.simulation.sewing import simulate_sewing


@pytest.fixture(scope="module")
def flights():
    study = simulate_class(operators=4, trials=3)
    return Study(runs=study.runs, events=study.events)


@pytest.fixture(scope="module")
def mixed(flights):
    """People's logs and steps, beside agents' scores."""
    study = with_autopilots(flights)
    random, rows = np.random.default_rng(0), []
    for run in flights.runs["run"]:
        ends = np.cumsum(random.uniform(2, 9, 5))
        rows += [(run, name, end - 1.5, end) for name, end in zip("abcde", ends, strict=True)]
    steps = pl.DataFrame(rows, ["run", "step", "start", "end"], orient="row")
    return praxigram.analyze_study(Study(**study.tables, steps=steps))


def test_logs_give_competencies_learning_a_task_model_and_operator_pages(flights):
    analysis = praxigram.analyze_study(flights)
    assert {name: result.basis for name, result in analysis.by_name.items()} == {
        "reliability": "",
        "metrics": "",
        "learning": "",
        "competency": "metrics",
        "profiles": "",
        "tasks": "labelled events",
        "operators": "",
    }
    assert analysis.skipped == ()
    assert analysis.findings[0] == analysis["profiles"].findings[0]


def test_an_analysis_that_runs_twice_has_a_subfolder_and_no_file_is_written_twice(mixed, tmp_path):
    assert mixed.skipped == ()
    praxigram.save(mixed, tmp_path, report=False)
    assert len(list(tmp_path.rglob("*.csv"))) == sum(len(r.tables()) for r in mixed.results)
    joint = pl.read_csv(tmp_path / "competency.csv")["operator"]
    assert {"autopilot", "trainee-01"} <= set(joint)
    assert "autopilot" not in pl.read_csv(tmp_path / "from-metrics/competency.csv")["operator"]
    assert (
        "from-metrics/competency" in json.loads((tmp_path / "results.json").read_text())["settings"]
    )
    assert set(pl.read_csv(tmp_path / "excluded.csv")["reason"]) == {"a score but no log"}


def test_the_joined_report_uses_no_id_twice(mixed):
    page = render_report(mixed)
    ids = [part.partition('"')[0] for part in page.split("<main")[1].split(' id="')[1:]]
    assert "competency-from-metrics" in ids
    assert [name for name, count in Counter(ids).items() if count > 1 and name.isascii()] == []


def test_a_fault_in_one_analysis_or_its_pages_does_not_cost_the_others(flights, monkeypatch):
    def broken(*_, **__):
        raise ZeroDivisionError("planted")

    monkeypatch.setattr("praxigram.analyze.learning.learn_curves", broken)
    with pytest.warns(RuntimeWarning, match="No learning curves"):
        analysis = praxigram.analyze_study(flights)
    assert {"metrics", "profiles", "operators"} <= set(analysis.by_name)
    monkeypatch.setattr("praxigram.report.sections.shortlist.sections", broken)
    with pytest.warns(RuntimeWarning, match="Profiles"):
        page = render_report(analysis)
    assert page.count("ZeroDivisionError: planted") >= 2
    assert 'id="measures"' in page


def test_a_suggested_column_does_what_was_promised():
    study = simulate_sewing(operators=3, trials=4).study
    steps = study.table("steps").drop("trial", strict=False)
    before = praxigram.analyze_study(Study(steps=steps))
    assert "learning" not in before.by_name
    assert [line.split()[1] for line in before.suggestions] == ["signals", "trial", "grade"]
    after = praxigram.analyze_study(Study(steps=steps, runs=study.runs.select("run", "trial")))
    assert "learning" in after.by_name
    assert not any("trial column" in line for line in after.suggestions)


def test_input_that_allows_nothing_is_refused_with_the_cause():
    with pytest.raises(InputError, match="Too few runs"):
        praxigram.analyze_study(Study(runs=pl.DataFrame({"run": ["a"], "speed": [1.0]})))


def test_no_column_is_promised_to_give_a_metric_while_alerts_are_lacking():
    events = pl.DataFrame({"run": "a", "time": [1, 30], "kind": "interaction"})
    suggestions = praxigram.analyze_study(Study(events=events)).suggestions
    assert suggestions[0].startswith("Events of the kind alert")
    assert not any("Agility" in line for line in suggestions)


def test_performance_says_that_it_ranks_only_the_scores_table(mixed):
    assert mixed["performance"].findings[0].startswith("Of the operators in the scores table, ")


def test_operator_pages_that_failed_are_not_tried_again(flights, monkeypatch, tmp_path):
    calls = []

    def refuse(*_, **__):
        calls.append(1)
        raise InputError("Planted.")

    monkeypatch.setattr(everything, "join_operators", refuse)
    praxigram.save(praxigram.compute_metrics(flights), tmp_path)
    assert len(calls) == 1
