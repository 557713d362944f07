import polars as pl
import pytest
import vl_convert

from praxigram import Study
from praxigram.report.blocks import Cards, Picker, Table
from praxigram.report.charts.theme import themed
from praxigram.report.sections.skill import difficulty, habits
from praxigram.simulation import simulate_sewing
from praxigram.skill.difficulty import class_steps
from praxigram.skill.features import measure
from praxigram.skill.habits import find_habits


@pytest.fixture(scope="module")
def study():
    return simulate_sewing(operators=4, rate=10).study


def first(blocks, kind):
    return next(block for block in blocks if isinstance(block, kind))


def drawn(card):
    return vl_convert.vegalite_to_svg(themed(card.blocks[0].spec))


def test_each_task_shows_its_steps_as_text(study):
    steps = study.table("steps").with_columns(pl.col("step").replace("lever", "<b>'x"))
    measured = measure(Study(runs=study.runs, steps=steps), jobs=1)
    (section,) = difficulty.sections(measured, class_steps(measured))
    panels = dict(first(section.blocks, Picker).panels)
    assert set(panels) == {"sew a corner", "cut and reset"}
    blocks = panels["sew a corner"]
    assert ("<b>'x", "skill-required") in [row[:2] for row in first(blocks, Table).rows]
    hardest = first(section.blocks, Table).rows
    assert {row[1] for row in hardest} == set(panels)
    assert not any(row[2].startswith("easy") for row in hardest)
    assert all("&lt;b&gt;" in drawn(card) for card in first(blocks, Cards).cards)


def test_people_are_compared_by_period(study):
    measured = measure(study, jobs=1)
    (section,) = habits.sections(measured, find_habits(measured))
    assert first(section.blocks, Table).rows[0][1].startswith("Searches before acting")
    picture = drawn(first(section.blocks, Cards).cards[0])
    assert all(text in picture for text in ("Gazing", "Operating", "trainee-04"))


def test_one_unrated_run_gives_no_sections(study):
    measured = measure(Study(steps=study.table("steps").filter(run="01-1-1").drop("difficulty")))
    assert not list(difficulty.sections(measured, class_steps(measured)))
    assert not list(habits.sections(measured, find_habits(measured)))
