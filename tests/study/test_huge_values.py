"""A value that no measurement can have is missing, and named, in every table alike."""

import math

import numpy as np
import polars as pl
import pytest

import praxigram
from praxigram import InputError, Study
from praxigram.study.values import LARGEST_VALUE

RNG = np.random.default_rng(0)
N = np.arange(60)
WHO = {"operator": [f"p{n // 10}" for n in N], "task": "t"}
TABLES = {
    "runs": ({"run": N, **WHO, "a": RNG.normal(size=60), "b": RNG.normal(size=60)}, "b"),
    "scores": ({**WHO, "score": RNG.random(60)}, "score"),
    "steps": (
        {"run": N // 5, "step": N % 5, "start": 3.0 * N, "end": 3 * N + RNG.random(60)},
        "end",
    ),
    "landmarks": ({"specimen": N // 4, "landmark": N % 4, "x": RNG.random(60), "y": N % 2}, "x"),
}


def study_with(name, value):
    columns, column = TABLES[name]
    frame = pl.DataFrame(columns)
    return Study(**{name: frame.with_columns(frame[column].clone().scatter([6, 7], value))})


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize("value", [1e308, -3.4e38, math.inf])
def test_it_is_as_if_the_cell_were_empty(name, value):
    study, column = study_with(name, value), TABLES[name][1]
    assert study.table(name).equals(study_with(name, None).table(name))
    places = tuple(f"the {name} table, row {row}, column '{column}'" for row in (7, 8))
    assert [(o.code, o.items) for o in study.omissions] == [("huge_value", places)]


@pytest.mark.parametrize("name", TABLES)
def test_the_largest_value_that_is_kept_overflows_nowhere(name):
    analysis = praxigram.analyze_study(study_with(name, LARGEST_VALUE), jobs=1)
    assert analysis.results
    assert not analysis.failed


def test_a_row_that_needs_the_value_is_left_out():
    events = pl.DataFrame({"run": "r", "time": [1, 1e308], "kind": "alert"}, strict=False)
    study = Study(events=events)
    assert study.events["time"].to_list() == [1]
    assert [(o.kind, o.code) for o in study.omissions] == [("row", "huge_value")]
    with pytest.raises(InputError, match="in each the time is infinite or beyond 1e30"):
        Study(events=events.tail(1))
