import numpy as np
import pandas as pd
import polars as pl
import pytest

from praxigram.study.measure import Measure
from praxigram.study.overview import overview


def overview_of(frame):
    return overview(frame, [Measure(name) for name in frame.columns])


def test_correlations_with_gaps_agree_with_pandas():
    rng = np.random.default_rng(0)
    values = rng.normal(1e6, 1, (40, 3)) + rng.normal(size=(40, 1))
    values[rng.random(values.shape) < 0.2] = np.nan
    expected = pd.DataFrame(values).corr().to_numpy()[np.triu_indices(3, 1)]
    found = overview_of(pl.DataFrame(values).fill_nan(None)).correlations["correlation"]
    assert found.to_numpy() == pytest.approx(expected, abs=1e-9)


def test_an_opposed_pair_is_redundant_and_a_constant_has_no_correlation():
    seen = overview_of(pl.DataFrame({"a": range(12), "b": range(12, 0, -1), "c": [0.1] * 12}))
    assert seen.correlations.select("correlation", "redundant").rows() == [
        (-1, True),
        (None, False),
        (None, False),
    ]
    assert "a with b (−1.00)" in str(seen.facts[0])
    assert seen.distributions.select("q1", "median", "max").row(0) == (2.75, 5.5, 11)
