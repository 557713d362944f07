import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from praxigram.errors import InputError
from praxigram.profiles.paper_rule import choose_by_paper

NAMES = ["dunn", "silhouette", "ch", "apn", "ad"]


def candidates(rows):
    table = pl.DataFrame(rows, schema=dict.fromkeys(NAMES, pl.Float64), orient="row")
    return table.with_columns(algorithm=pl.lit("pam"), k=pl.int_range(3, pl.len() + 3))


def test_each_stage_of_a_hand_worked_choice():
    table = candidates(
        [
            (0.9, 0.60, 90, 0.9, 9),
            (0.5, 0.59, 50, 0.5, 2),
            (0.4, 0.10, 40, 0.4, 5),
            (0.1, 0.11, 10, 0.1, 1),
            (None,) * 5,
        ]
    )
    choice = choose_by_paper(table, top=1)
    assert choice.top == 2
    assert choice.rankings["k"].to_list() == [3, 4, 3, 4, 3, 4, 6, 5, 6, 4]
    assert choice.rankings.row(7) == ("apn", "stability", 2, "pam", 5, 0.4)
    assert choice.intersection.rows() == [("pam", 4)]
    assert choice.variances.row(1) == ("silhouette", pytest.approx(0.9608 / 3))
    # The overall winner on the silhouette is row 0, which is not stable enough.
    assert (choice.measure, choice.index) == ("silhouette", 1)


@given(seed=st.integers(0, 9999), top=st.integers(1, 6))
def test_the_choice_follows_the_rule_step_by_step(seed, top):
    values = np.random.default_rng(seed).integers(0, 12, (30, 5)).astype(float)
    choice = choose_by_paper(candidates(values.tolist()), top=top)
    orders = (values * [-1, -1, -1, 1, 1]).argsort(axis=0, kind="stable")
    while not (both := {*orders[:top, :3].flat} & {*orders[:top, 3:].flat}):
        top += 1
    deciding = (values / np.ptp(values, axis=0)).var(axis=0, ddof=1).round(12).argmax()
    assert (choice.top, choice.measure) == (top, NAMES[deciding])
    assert choice.intersection["k"].to_list() == sorted(row + 3 for row in both)
    assert choice.index == next(row for row in orders[:, deciding] if row in both)


def test_ties_go_to_the_earlier_row_and_measure():
    choice = choose_by_paper(candidates([(None,) * 5] + [(1, 1, 1, 1, 1)] * 8))
    assert (choice.index, choice.measure, choice.top) == (1, "dunn", 5)


def test_without_stability_quality_alone_decides():
    rows = [(1, 0.1, 1, None, None), (2, 0.2, 9, None, None), (3, 0.3, 9, None, None)]
    choice = choose_by_paper(candidates(rows))
    assert (choice.measure, choice.index) == ("ch", 1)
    assert choice.variances["variance"].null_count() == 2


def test_clusters_without_spread_lead_on_dunn_and_ch():
    rows = [(1, 0.5, 10, 0.1, 2), (2, 0.7, 20, 0.2, 1), (None, 1, None, 0, 0)]
    choice = choose_by_paper(candidates(rows))
    assert (choice.measure, choice.index) == ("dunn", 2)


def test_no_valid_candidate_is_an_error():
    with pytest.raises(InputError, match="No candidate is valid"):
        choose_by_paper(candidates([(None,) * 5] * 3))
