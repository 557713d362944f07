import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import praxigram
from praxigram import Study
from praxigram.errors import InputError
from praxigram.skill.features import measure
from praxigram.skill.hotspots import cluster_touches, name_hotspots


def steps(**columns):
    size = len(next(iter(columns.values())))
    return pl.DataFrame({"run": "r", "step": list("abcdefgh"[:size])} | columns)


def test_units_run_from_one_touch_to_the_next_and_pass_over_short_touches():
    table = steps(start=[5.0, 1.1, 3.0, 6.0, 10.0], end=[9.0, 1.4, 3.2, 7.0, 11.0], x=1, y=1)
    measured = measure(Study(steps=table))
    assert measured.units.select("step", "begin", "duration_before").rows() == [
        ("b", None, None),
        ("a", 1.4, 3.6),
        ("d", 6.0, 0.0),
        ("e", 9.0, 1.0),
    ]
    assert measured.runs["duration"][0] == pytest.approx((7.6 + 1 + 2) / 3)
    assert measured.runs["total_duration"][0] == pytest.approx(9.9)
    assert [o.items for o in measured.omissions] == [("run r, c at 3 s",)]


def test_steps_and_repeats_are_counted():
    table = steps(step=list("abab"), start=[0, 2, 4, 6], end=[1, 3, 5, 7])
    assert measure(Study(steps=table)).runs.select("step_count", "repeat_count").row(0) == (4, 2)


@pytest.mark.parametrize("column", ["start", "end"])
def test_instants_give_durations_but_no_periods(column):
    measured = measure(Study(steps=steps(**{column: [1, 4, 9]})))
    assert measured.units["duration"].to_list() == [None, 3, 5]
    assert {feature.period for feature in measured.features} == {"unit"}


def test_a_missing_time_lengthens_no_other_unit():
    table = steps(start=[0, None, 6, 9, 12], end=[1, None, 7, None, 13])
    units = measure(Study(steps=table)).units
    assert units["step"].to_list() == list("abcde")
    assert units["duration"].to_list() == [None] * 5
    assert units["duration_before"].to_list() == [None, None, None, 2, None]


def test_steps_without_times_are_refused():
    with pytest.raises(InputError, match="no times"):
        measure(Study(steps=steps(x=[1, 2])))


@pytest.mark.parametrize("length", [0, 0.004])
def test_logged_steps_count_however_quick(length):
    measured = measure(Study(steps=steps(start=[0, 2, 4], end=[1.0, 2 + length, 5])))
    assert (measured.units["step"].to_list(), measured.omissions) == (["a", "b", "c"], ())


def test_trials_grades_and_runs_without_steps():
    runs = pl.DataFrame(
        {"run": list("wxyz"), "trial": ["T1", "T10", "T2", None], "grade": list("ABAB")}
    )
    table = steps(run=list("xyz"), start=[0, 0, 0], end=[1, 1, 1])
    measured = measure(Study(runs=runs, steps=table))
    assert measured.runs["trial"].to_list() == [3, 2, None]
    assert measured.runs["grade"].count() == 0
    assert {(o.kind, o.items) for o in measured.omissions} == {
        ("run", ("w",)),
        ("column", ("grade",)),
    }


def test_the_assembly_study(data):
    study = praxigram.read(data / "assembly")
    measured = measure(study, jobs=1)
    assert measured.units.height == 3458
    left_out = [o for o in (*study.omissions, *measured.omissions) if o.kind == "row"]
    assert sum(len(o.items) for o in left_out) == 4
    assert measured.units["approach"].count() == 0


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.sampled_from([1e-3, 1, 1e4]), st.sampled_from([6, 40, 400]))
def test_planted_hotspots_are_found_at_any_scale(seed, scale, each):
    rng = np.random.default_rng(seed)
    centres = np.array([[0, 0], [12, 0], [40, 5], [20, 30], [45, 28]])
    truth = np.append(np.repeat(np.arange(5), each), 5)
    points = np.vstack([rng.normal(centres[truth[:-1]], 0.6), [[70, 60]]])
    found = cluster_touches(points * scale + 1000)
    assert len(set(found)) == len(set(zip(found, truth, strict=True))) == 6


@pytest.mark.parametrize(
    ("x", "clusters"), [([3], 1), ([3, 3, 3], 1), ([0, 9], 2), ([0, 1, 2, 3, 4, 5] * 3, 6)]
)
def test_few_or_exact_touches_on_a_line(x, clusters):
    assert len(set(cluster_touches(np.column_stack([x, x]).astype(float)))) == clusters


def test_hotspot_names_ignore_row_order_and_avoid_names_in_use():
    touches = pl.DataFrame(
        {"task": "t", "step": [None, "hotspot-1", None, None], "x": [9.0, 4, 1, 9], "y": 0.0}
    )
    expected = ["hotspot-3", "hotspot-1", "hotspot-2", "hotspot-3"]
    assert name_hotspots(touches)["step"].to_list() == expected
    assert name_hotspots(touches.reverse())["step"].to_list() == expected[::-1]


def test_unnamed_touches_become_named_units():
    table = steps(start=[0, 2, 4], end=[1, 3, 5], x=[1.0, 50, 1.1], y=[2, 2, 2]).drop("step")
    units = measure(Study(steps=table)).units
    assert units["step"].to_list() == ["hotspot-1", "hotspot-2", "hotspot-1"]


def test_a_grade_may_stand_beside_the_steps():
    steps = pl.DataFrame(
        {"run": [*"xxyyzz"], "step": [*"ab"] * 3, "start": [0, 2] * 3, "end": [1, 3] * 3}
    )
    graded = steps.with_columns(Grade=pl.Series([7, None, 2, 3, None, None]))
    assert measure(Study(steps=graded)).runs["grade"].to_list() == [7, 2.5, None]
    worded = measure(Study(steps=steps.with_columns(grade=pl.lit("good"))))
    assert [omission.items for omission in worded.omissions] == [("grade",)]
