"""Planted truths in the simulated sewing study, the heat maps and the report."""

import json

import numpy as np
import polars as pl
import pytest

from praxigram import Study
from praxigram.report.blocks import Cards, Note, Picker
from praxigram.report.sections.skill.units import sections
from praxigram.simulation.sewing import simulate_sewing
from praxigram.skill.features import measure
from praxigram.skill.heat import CELLS, gaze_heat


@pytest.fixture(scope="module")
def sewing():
    return simulate_sewing(operators=5, gaze_loss=0)


@pytest.fixture(scope="module")
def whole(sewing):
    return measure(sewing.study, jobs=1)


def with_signals(study, signals):
    return Study(runs=study.runs, steps=study.table("steps"), signals=signals)


@pytest.fixture(scope="module", params=["half the rate", "60% of gaze lost"])
def thinned(request, sewing):
    signals = sewing.study.table("signals")
    if request.param == "half the rate":
        return measure(with_signals(sewing.study, signals.gather_every(2)))
    kept = pl.Series(np.random.default_rng(0).random(signals.height) > 0.6)
    signals = signals.with_columns(pl.when(kept).then(pl.col("gaze_x", "gaze_y")))
    return measure(with_signals(sewing.study, signals))


def test_planted_boundaries_are_recovered(sewing, whole, thinned):
    for measured in (whole, thinned):
        for name in ("begin", "approach", "start", "end"):
            errors = (measured.units[name] - sewing.units[name]).abs().fill_null(9)
            assert errors.quantile(0.95) < 0.1


def test_features_agree_whatever_the_sampling(whole, thinned):
    # Tremor is withheld at half the rate.
    assert {one.name for one in {*whole.features} - {*thinned.features}} <= {"hand_tremor"}
    for feature in thinned.features:
        ours, theirs = whole.runs[feature.name].mean(), thinned.runs[feature.name].mean()
        # Reversals in the approach are rare events, and correlations lie about zero.
        slack = 0.1 if feature.signed or feature.quantity.endswith("frequency") else 0
        assert theirs == pytest.approx(ours, rel=0.1, abs=slack), feature.name


def test_workers_and_interleaved_runs_change_nothing(sewing, whole):
    signals = sewing.study.table("signals").sort("time", maintain_order=True)
    other = measure(with_signals(sewing.study, signals), jobs=3)
    assert other.units.equals(whole.units)
    assert other.runs.equals(whole.runs)


def looking(trials):
    """Each trial looks to the right of the hotspot, but the last, which looks at it."""
    runs = pl.DataFrame({"run": list("abc"), "trial": trials, "gaze_x": [14, 14, 10]})
    steps = runs.select("run", step=pl.lit("<b>"), start=0, end=1, x=10, y=20)
    samples = pl.DataFrame({"time": np.arange(20) / 20, "gaze_y": 20})
    signals = runs.drop("trial").join(samples, how="cross")
    study = Study(runs=runs.drop("gaze_x"), steps=steps, signals=signals)
    return gaze_heat(study, measure(study))


def test_heat_lies_where_the_gaze_did():
    heat = looking([1, 2, 3])
    cells = heat.tables()["gaze_heat"].drop_nulls("step")
    assert cells.select("stage", "units", "dy", "share").rows() == [
        ("early", 1, 0, 1),
        ("late", 1, 0, 1),
    ]
    assert cells["dx"].to_list() == pytest.approx([4, 0], abs=heat.reach / CELLS)


def test_without_trials_there_is_no_early_or_late():
    cells = looking([None] * 3).tables()["gaze_heat"].drop_nulls("step")
    assert cells["stage"].to_list() == ["all", "all"]
    assert cells["share"].to_list() == pytest.approx([1 / 3, 2 / 3])


def test_the_report_has_every_run_and_both_stages(sewing, whole):
    maps, timelines = sections(whole, gaze_heat(sewing.study, whole))
    cards = next(block for block in maps.blocks if isinstance(block, Cards)).cards
    drawn = json.dumps(cards[0].blocks[0].spec, allow_nan=False)
    assert "Early" in drawn
    assert "Late" in drawn
    picker = next(block for block in timelines.blocks if isinstance(block, Picker))
    assert len(picker.panels) == whole.runs.height
    bars = picker.panels[0][1][0].spec["data"]["values"]
    assert [bar["group"] for bar in bars[:3]] == ["Gazing", "Approach", "Operating"]


def test_times_alone_give_a_capped_timeline_and_no_heat():
    index = pl.int_range(900)
    study = Study(steps=pl.select(run=index // 2, step=pl.lit("a"), start=index))
    measured = measure(study)
    assert gaze_heat(study, measured) is None
    (section,) = sections(measured, None)
    assert len(section.blocks[1].panels) == 400
    assert isinstance(section.blocks[2], Note)
    assert "450" in section.blocks[2].text
