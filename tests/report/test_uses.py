import altair
import numpy as np
import polars as pl
import pytest

from praxigram import Study, find_profiles
from praxigram.report.blocks import Cards, Chart
from praxigram.report.sections import outside_label, paths, shortlist


def profiled(operators, trials, label, **options):
    rng, count = np.random.default_rng(0), operators * trials
    runs = pl.DataFrame(rng.normal(np.arange(count)[:, None] % 3, 0.1, (count, 2)), ["x", "y"])
    row = pl.int_range(pl.len())
    runs = runs.with_columns(run=row, operator=row // trials, trial=row % trials, grade=label)
    return find_profiles(Study(runs=runs), algorithms=["kmeans"], k=[3], **options)


def charts(result):
    blocks = [
        b
        for use in (outside_label, paths, shortlist)
        for s in use.sections(result)
        for b in s.blocks
    ]
    cards = [card for block in blocks if isinstance(block, Cards) for card in block.cards]
    return [block for card in cards for block in card.blocks if isinstance(block, Chart)]


@pytest.mark.parametrize(
    "options", [{"criteria": {"x": 1}}, {"ideal": {"x": 1}, "require": "y>0.9"}]
)
def test_every_chart_is_valid(options):
    drawn = charts(profiled(8, 4, pl.col("x"), **options))
    assert len(drawn) == 5
    for chart in drawn:
        altair.LayerChart.validate(chart.spec)


def test_a_large_class_is_cut_short_and_says_so():
    label = pl.format("kind {}", pl.int_range(pl.len()) % 50)
    captions = " ".join(c.caption for c in charts(profiled(50, 22, label, criteria={"x": 1})))
    for cut in ("20 of the 50 values", "40 of the 50 operators", "25 of the 50 operators"):
        assert cut in captions


def test_without_criteria_the_report_says_how_to_ask():
    [section] = shortlist.sections(profiled(8, 4, pl.lit("pass")))
    assert "--criteria" in section.blocks[1].items[0][0]
