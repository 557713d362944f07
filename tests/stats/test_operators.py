import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from praxigram.stats.design import Design
from praxigram.stats.operators import OperatorModel


def fit(values, operator, task, peers=None):
    design = Design(np.asarray(operator), np.asarray(task))
    pool = None if peers is None else 1 - np.asarray(peers, int)
    return OperatorModel(np.asarray(values, float), design, pool=pool)


def test_one_operator_on_one_task_gets_students_interval():
    values = [0.2, 0.5, 0.4, 0.7]
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    found = fit(values, [0] * 4, [0] * 4).levels()
    assert np.ravel([found.low, found.high]) == pytest.approx(expected)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 10**6))
def test_levels_are_those_of_least_squares(seed):
    rng = np.random.default_rng(seed)
    ran = rng.random((7, 4)) < 0.5
    ran[0], ran[:, 0] = True, ran[:, 0] | ~ran.any(axis=1)
    operator, task = np.nonzero(ran)
    values = rng.random(len(task))
    design = np.hstack([np.eye(7)[operator], np.eye(4)[task]])
    solved = np.linalg.lstsq(design, values)[0]
    assert fit(values, operator, task).levels().value == pytest.approx(
        solved[:7] + solved[7:].mean()
    )


def in_order(rng):
    return np.repeat(np.arange(24), 5), np.tile([0, 1, 2, 3, 0], 24)


def at_will(rng):
    operator = np.repeat(np.arange(40), rng.geometric(1 / 3, 40))
    return operator, rng.integers(4, size=len(operator))


def one_favourite(rng):
    operator = np.repeat(np.arange(40), 8)
    return operator, np.where(operator < 20, operator % 4, rng.integers(4, size=320))


@pytest.mark.parametrize(
    ("design", "unevenness", "interaction"),
    [(in_order, 0, 0), (at_will, 0, 0), (at_will, 0.5, 0), (one_favourite, 0, 0.1)],
)
def test_intervals_hold_the_planted_truth(design, unevenness, interaction):
    rng, held = np.random.default_rng(0), []
    for _ in range(30):
        operator, task = design(rng)
        count = operator.max() + 1
        means = rng.normal(0.5, 0.1, (count, 1)) + rng.normal(0, 0.1, 4)
        means += rng.normal(0, interaction, means.shape)
        spread = 0.1 * rng.lognormal(0, unevenness, count)
        found = fit(rng.normal(means[operator, task], spread[operator]), operator, task)
        truth, first = means.mean(axis=1), np.arange(count - 1)
        cases = [
            (found.levels(), truth),
            (found.leads(np.ones(count, bool)), truth - truth.mean()),
            (found.differences(first, first + 1), -np.diff(truth)),
        ]
        held.append([np.mean((e.low <= true) & (true <= e.high)) for e, true in cases])
    assert np.mean(held, axis=0) == pytest.approx(0.965, abs=0.03)


def test_a_steady_agent_does_not_narrow_peoples_intervals():
    people = [0.2, 0.6, 0.3, 0.9, 0.5], [0, 0, 1, 1, 2]
    alone = fit(*people, [0] * 5).levels().error
    steady = list(np.linspace(0.79, 0.81, 50))
    beside = fit(people[0] + steady, people[1] + [3] * 50, [0] * 55, [True] * 3 + [False])
    assert beside.levels().error[:3] == pytest.approx(alone)
