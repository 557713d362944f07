import polars as pl
import pytest

from praxigram.analyze import Analysis
from praxigram.competency.scoring import score_competency
from praxigram.report.blocks import Chart
from praxigram.report.sections.competency import pictures, sections
from praxigram.simulation import simulate_tool_use
from praxigram.study import Study
from praxigram.suites import Suite
from tests.report.drawn import Drawn


def scored(operators, behaviours, *, scale=True):
    """Operator n scores about n, and nobody runs the last of several behaviours."""
    rows = [
        (f"op.{n}<b>", f"t{task}", str(run), step, step * (n + run / 10))
        for n in range(operators)
        for task in range(max(behaviours - 1, 1))
        for run in range(4)
        for step in range(2)
    ]
    scores = pl.DataFrame(rows, ["operator", "task", "run", "timestep", "score"], orient="row")
    suite = Suite(
        name="s",
        tasks={f"t{n}": {"baseline": 0, "target": 10} for n in range(behaviours)},
        behaviours={f"B{n}": {"tasks": [f"t{n}"]} for n in range(behaviours)},
    )
    study = Study(scores=scores)
    result = score_competency(study, suite=suite if scale else None, resamples=100)
    return result, Analysis(study, (result,))


@pytest.mark.parametrize(("operators", "behaviours"), [(1, 1), (2, 2), (10, 4)])
def test_the_picture_names_every_operator_and_behaviour(operators, behaviours):
    result, analysis = scored(operators, behaviours)
    shown = Drawn(pictures(result)["bcs_radar.png"]).texts
    names = [f"op.{n}<b>" for n in range(operators)] + [f"B{n}" for n in range(behaviours)]
    assert {*names, "Behavioural competency scores"} <= set(shown)
    assert len(list(sections(result, analysis))) == (3 if operators > 1 else 2)


def test_the_sections_give_verdicts_coverage_and_curves():
    text = repr(list(sections(*scored(2, 3))))
    for words in ("op.1<b> beats op.0<b>", "None of its tasks", "0 of 1", "Sample efficiency"):
        assert words in text


def test_without_a_scale_there_are_only_comparisons():
    result, analysis = scored(2, 1, scale=False)
    assert [section.id for section in sections(result, analysis)] == ["comparisons"]
    assert pictures(result) == {}


def test_many_supported_differences_are_said_in_one_sentence():
    assert "supported in all 10 pairs." in repr(list(sections(*scored(5, 1))))


def test_a_pass_fail_benchmark_shows_rates_errors_costs_and_difficulty():
    study = simulate_tool_use()
    result = score_competency(study)
    found = {section.id: section for section in sections(result, Analysis(study, (result,)))}
    assert [*found] == ["aggregates", "competency", "comparisons", "errors", "costs", "hard-tasks"]
    for words in ("Success rate", "pass^k", "taken as a sample", "billing", "Cost of a success"):
        assert words in repr(found)
    chart = next(block for block in found["costs"].blocks if isinstance(block, Chart))
    assert {*result.operators, "Cost of a run"} <= set(Drawn(chart.spec).texts)
