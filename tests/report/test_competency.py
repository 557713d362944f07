import math

import polars as pl
import pytest
import vl_convert

from praxigram.analyze import Analysis
from praxigram.competency.scoring import score_competency
from praxigram.report.charts.bands import Band, band_plot
from praxigram.report.charts.scorecard import Outline, scorecard
from praxigram.report.charts.theme import themed
from praxigram.report.sections.competency import pictures, sections
from praxigram.study import Study
from praxigram.suites import Suite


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
    svg = vl_convert.vegalite_to_svg(themed(pictures(result)["bcs_radar.png"]))
    names = [f"op.{n}&lt;b&gt;" for n in range(operators)] + [f"B{n}" for n in range(behaviours)]
    assert all(f">{text}<" in svg for text in [*names, "Behavioural competency scores", "0", "1"])
    assert len(list(sections(result, analysis))) == (3 if operators > 1 else 2)


def test_the_sections_give_verdicts_coverage_and_curves():
    text = repr(list(sections(*scored(2, 3))))
    for words in ("op.1<b> beats op.0<b>", "None of its tasks", "0 of 1", "Sample efficiency"):
        assert words in text


def test_without_a_scale_there_are_only_comparisons():
    result, analysis = scored(2, 1, scale=False)
    assert [section.id for section in sections(result, analysis)] == ["comparisons"]
    assert pictures(result) == {}


def test_a_missing_score_leaves_a_gap_in_the_radar():
    spec = scorecard("abcd", [Outline("x", [1, 0.5, None, 0], "#000", ())])
    lines, corners = (layer["data"]["values"] for layer in spec["layer"][1:3])
    top, right, centre = ((corner["x"], corner["y"]) for corner in corners)
    assert math.dist(top, centre) == 2 * math.dist(right, centre)
    sides = lines[:-1]  # The last is in the legend.
    assert len(sides) == 2


def test_bands_have_a_legend():
    points = [(0, 1, None, None), (1, 2, 1, 3)]
    spec = band_plot([Band("a.b", points, "#0072b2", ())], across="x", up="y")
    assert ">a.b<" in vl_convert.vegalite_to_svg(themed(spec))


def test_many_supported_differences_are_said_in_one_sentence():
    assert "supported in all 10 pairs." in repr(list(sections(*scored(5, 1))))
