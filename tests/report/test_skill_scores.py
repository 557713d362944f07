import polars as pl
import pytest
import vl_convert

from praxigram.report.blocks import Cards, Chart, Details, Paragraph, Table
from praxigram.report.sections.skill.scores import sections
from praxigram.skill.score import score_skill
from tests.skill.score.planted import planted, with_runs


def report(measured):
    return {one.id: one.blocks for one in sections(measured, score_skill(measured))}


def of_kind(blocks, kind):
    return [block for block in blocks if isinstance(block, kind)]


def test_runs_are_ranked_and_names_are_drawn_as_text():
    measured, _ = planted(people=3, noise=0)
    found = report(with_runs(measured, operator=pl.col("operator").replace("trainee-01", "<b>&")))
    (table,) = of_kind(of_kind(found["skill-scores"], Details)[0].blocks, Table)
    (skill,) = (column.cells for column in table.columns if column.title == "Skill")
    values = [float(cell.replace("−", "-")) for cell in skill]
    assert len(values) == 36
    assert values == sorted(values, reverse=True)
    (ranking,) = of_kind(found["skill-scores"], Chart)
    assert "&lt;b&gt;&amp;" in vl_convert.vegalite_to_svg(ranking.spec)
    (cards,) = of_kind(found["skill-curves"], Cards)
    assert [card.title for card in cards.cards] == ["<b>&", "trainee-02", "trainee-03"]


def test_a_large_study_is_capped_and_says_so():
    found = report(planted(people=90, tasks=1, steps=2, noise=0)[0])
    assert "30 of the 90 operators" in of_kind(found["skill-scores"], Chart)[0].caption
    assert (
        "500 of the 540 runs"
        in of_kind(of_kind(found["skill-scores"], Details)[0].blocks, Table)[0].note
    )
    assert len(of_kind(found["skill-curves"], Cards)[0].cards) == 12


@pytest.mark.parametrize(
    ("sizes", "absent", "words"),
    [
        ({"people": 1}, None, "unchecked"),
        ({"trials": 2}, None, "too few trials"),
        ({}, "operator", "unchecked"),
        ({}, "trial", "cannot be checked"),
    ],
)
def test_what_the_data_cannot_support_is_said(sizes, absent, words):
    measured, _ = planted(noise=0, **sizes)
    if absent:
        measured = with_runs(measured, **{absent: pl.lit(None, measured.runs[absent].dtype)})
    blocks = [block for blocks in report(measured).values() for block in blocks]
    assert any(words in block.text for block in of_kind(blocks, Paragraph))
