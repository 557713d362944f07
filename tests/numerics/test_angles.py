import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import circmean

from praxigram.numerics.angles import about, circular_mean

HEADINGS = np.random.default_rng(0).normal(0, 0.5, 50)


def arcs(angles):
    return about(angles, circular_mean(angles))


def test_a_cut_inside_the_data_is_undone():
    mean = circmean(HEADINGS, np.pi, -np.pi)
    assert arcs(HEADINGS % (2 * np.pi)) == pytest.approx(HEADINGS - mean)


@given(st.floats(-10, 10), st.sampled_from([HEADINGS, np.arange(4) * np.pi / 2]))
def test_the_place_of_the_cut_cannot_matter_even_if_the_angles_balance(turn, angles):
    assert arcs((angles + turn) % (2 * np.pi)) == pytest.approx(arcs(angles), abs=1e-9)


def test_one_direction_in_several_spellings_is_constant():
    assert not arcs(0.3 + 2 * np.pi * np.arange(-2, 3)).any()
