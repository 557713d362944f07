import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from praxigram.errors import InputError
from praxigram.simulation import simulate_sewing


@pytest.fixture(scope="module")
def sewing():
    return simulate_sewing()


def test_a_seed_gives_one_study_and_nothing_is_left_out():
    first, again, other = (simulate_sewing(operators=1, trials=2, seed=s) for s in (1, 1, 2))
    for name, table in first.study.tables.items():
        assert_frame_equal(table, again.study.table(name))
    assert not first.units.equals(other.units)
    assert first.study.simulated
    assert first.study.omissions == ()


def test_rate_and_loss_leave_the_behaviour_alone():
    full = simulate_sewing(operators=2, trials=2, gaze_loss=0)
    poor = simulate_sewing(operators=2, trials=2, rate=15, gaze_loss=0.6)
    assert_frame_equal(full.study.table("steps"), poor.study.table("steps"))
    both = poor.study.table("signals").join(full.study.table("signals"), on=["run", "time"])
    assert both.height == poor.study.table("signals").height
    for name in ("hand_x", "head_vx"):
        assert both[name].equals(both[f"{name}_right"])
    assert (both["gaze_x"] - both["gaze_x_right"]).abs().max() < 1
    lost = both["gaze_x"].is_null().to_numpy()
    assert lost.mean() == pytest.approx(0.6, abs=0.08)
    assert lost[1:][lost[:-1]].mean() > 0.8


def test_units_are_the_touches_that_are_no_brushes(sewing):
    steps = sewing.study.table("steps")
    real = steps.filter(pl.col("end") - pl.col("start") >= 0.3)
    columns = ["run", "step", "start", "end"]
    assert_frame_equal(real.select(columns), sewing.units.select(columns))
    assert real.height < steps.height


def test_the_hand_is_out_of_view_exactly_while_gazing(sewing):
    samples = sewing.study.table("signals").filter(run="01-1-1")
    units = sewing.units.filter(run="01-1-1")
    unit = np.searchsorted(units["begin"], samples["time"], side="right") - 1
    assert (samples["hand_x"].is_null() == (samples["time"] < units["approach"][unit])).all()


def test_without_its_slips_a_run_follows_the_manual(sewing):
    orders = sewing.manual.group_by("task", "variant").agg("step")
    assert sorted(orders["step"].list.len()) == [5, 5, 5, 5, 11, 11]

    def within(steps, order):
        rest = iter(order)
        return all(step in rest for step in steps)

    for _, task, steps in (
        sewing.units.filter(~pl.col("slip")).group_by("run", "task").agg("step").rows()
    ):
        assert any(within(steps, order) for order in orders.filter(task=task)["step"])


def test_slips_thin_out_with_skill(sewing):
    units = sewing.units.join(sewing.skill, on="run")
    low, high = (
        units.filter(side)["slip"].mean() for side in (pl.col("skill") < 0.5, pl.col("skill") > 0.8)
    )
    assert 0 < high < low / 1.5


@pytest.mark.parametrize(
    "options",
    [{"operators": 0}, {"trials": 10**6}, {"rate": float("nan")}, {"gaze_loss": 2}, {"seed": -1}],
)
def test_impossible_options_are_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        simulate_sewing(**options)
