"""The bootstrap against rliable 1.2.0's stored results for six agents on 55 Atari games."""

import json

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

from praxigram.numerics.bootstrap import (
    AGGREGATES,
    DRAWS,
    Strata,
    aggregates,
    performance_profile,
    probability_of_improvement,
)

RLIABLE = {**DRAWS, "interval": "percentile", "resamples": 50_000}


@pytest.fixture
def expected(data):
    return json.loads((data / "atari/expected_rliable.json").read_text())


@pytest.fixture
def agents(data):
    scores = pl.read_csv(data / "atari/scores.csv")
    scores = scores.join(pl.read_csv(data / "atari/references.csv"), on="task").sort("task", "run")
    normalised = (pl.col("score") - pl.col("baseline")) / (pl.col("target") - pl.col("baseline"))
    return {
        name: Strata.of(rows.select(normalised).to_numpy().reshape(55, 5))
        for (name,), rows in scores.group_by("algorithm")
    }


def test_aggregates(agents, expected):
    assert len(agents) == 6
    for name, strata in agents.items():
        rows = [expected["aggregates"][name][statistic] for statistic in AGGREGATES]
        point, low, high = np.array([[r["point"], r["low"], r["high"]] for r in rows]).T
        found = aggregates(strata, RLIABLE)
        assert aggregates(strata).value.tolist() == found.value.tolist()
        assert_allclose(found.value, point, rtol=0, atol=1e-9)
        assert np.max(np.abs([found.low - low, found.high - high]) / (high - low)) < 0.02


def test_probability_of_improvement(agents, expected):
    for pair in expected["probability_of_improvement_points"]:
        found = probability_of_improvement(agents[pair["x"]], agents[pair["y"]])
        assert found.value == pytest.approx(pair["point"], abs=1e-9)
    pair = expected["probability_of_improvement_ci"]
    found = probability_of_improvement(agents[pair["x"]], agents[pair["y"]], RLIABLE)
    # rliable's ends come from 1,000 resamples, which gives each a standard error of 0.0015.
    assert_allclose([*found.low, *found.high], [pair["low"], pair["high"]], atol=0.0045)


def test_profiles(agents, expected):
    for name, profile in expected["profiles"]["values"].items():
        found = performance_profile(agents[name], np.array(expected["profiles"]["tau"]), RLIABLE)
        assert_allclose(found.value, profile["point"], rtol=0, atol=1e-9)
        # The shares move in steps of one run in 275.
        assert_allclose([found.low, found.high], [profile["low"], profile["high"]], atol=1.01 / 275)
