from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import curve_fit

from praxigram.numerics.learning_curve import fit_learning_curve

TRIALS = np.arange(1.0, 13.0)


def exponential(trials, plateau, gain, tau):
    return plateau - gain * np.exp(-(trials - 1) / tau)


def test_a_power_law_is_fitted_as_by_scipy():
    def law(trials, plateau, gain):
        return plateau - gain / trials**2

    scores = law(TRIALS, 1, 3) + np.random.default_rng(0).normal(0, 0.05, 12)
    curve = fit_learning_curve(TRIALS, scores)
    assert curve.fitted == pytest.approx(law(TRIALS, *curve_fit(law, TRIALS, scores)[0]))
    # 1 - 1/9 is short of nine tenths of the gain, and 1 - 1/16 is past it.
    assert (curve.status, curve.plateau_trial) == ("plateau", 4)


@pytest.mark.parametrize(
    ("truth", "status"),
    [
        (exponential(TRIALS, 1, 5, 1.5), "plateau"),
        (exponential(TRIALS, 1, 5, 12), "still improving"),
        (0.3 * TRIALS, "still improving"),
        (-0.3 * TRIALS, "declining"),
        (0 * TRIALS, "no clear change"),
    ],
)
def test_planted_curves_are_told_apart_through_noise(truth, status):
    noisy = truth + np.random.default_rng(0).normal(0, 0.25, (40, 12))
    assert Counter(fit_learning_curve(TRIALS, scores).status for scores in noisy)[status] >= 30


@pytest.mark.parametrize("count", [0, 1, 3])
def test_too_few_trials(count):
    curve = fit_learning_curve(np.repeat(TRIALS[:count], 2), np.arange(2.0 * count))
    assert curve.status == "too few trials"
    assert curve.fitted.tolist() == [0.5, 2.5, 4.5][:count]


def test_a_constant_is_no_change():
    assert fit_learning_curve(TRIALS, np.full(12, 0.1)).status == "no clear change"


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.floats(0.01, 100), st.floats(-100, 100))
def test_order_units_and_gaps_do_not_matter(seed, scale, shift):
    rng = np.random.default_rng(seed)
    scores, order = exponential(TRIALS, 1, 3, 2) + rng.normal(0, 0.5, 12), rng.permutation(12)
    plain = fit_learning_curve(TRIALS, scores)
    moved = fit_learning_curve(
        np.append(TRIALS[order], 20), np.append(scores[order] * scale + shift, np.nan)
    )
    assert (moved.status, moved.plateau_trial) == (plain.status, plain.plateau_trial)
    assert (moved.fitted - shift) / scale == pytest.approx(plain.fitted, abs=1e-6)
