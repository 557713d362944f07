import numpy as np
import polars as pl
import pytest

from praxigram import InputError, Study
from praxigram.competency.outcomes import outcomes_of
from praxigram.suites import Suite

OPEN = Suite(name="s", tasks={"t": {"kind": "open", "target": 0}})


def outcomes(suite=None, runs=None, **columns):
    scores = pl.DataFrame(columns).with_columns(operator=pl.lit("a"), task=pl.lit("t"))
    return outcomes_of(Study(scores=scores, runs=runs), suite)


def test_runs_of_different_lengths_each_end_on_their_own_last_step():
    found = outcomes(run=["10", "2", "2"], timestep=[0, 1, 0], score=[5, 7, 9], calls=[1, 4, 2])
    assert found.finals.select("run", "steps", "score", "calls").rows() == [
        ("2", 2, 7, 4),
        ("10", 1, 5, 1),
    ]
    assert found.curves["score"].to_list() == [9, 7, 5]


def test_episodes_are_not_taken_for_runs():
    found = outcomes(run=["1", "1", "1", "2"], score=[1, 5, 3, 8])
    assert found.finals["score"].to_list() == [3, 8]
    assert "episodes" in str(found.notes[0])


def test_untimed_running_totals_are_not_averaged():
    with pytest.raises(InputError, match="--column timestep="):
        outcomes(run=["1"] * 5, score=[0, 1, 1, 4, 6])


def test_a_resumed_run_is_one_run_and_its_later_rows_count():
    found = outcomes(run=["1"] * 5, timestep=[0, 1, 2, 1, 2], score=[0, 1, 2, 10, 20])
    assert found.curves["score"].to_list() == [0, 10, 20]


def test_a_blank_last_score_costs_the_run_rather_than_moving_its_end():
    found = outcomes(run=["1", "1", "2"], timestep=[0, 1, 0], score=[3, None, 4])
    assert found.finals["run"].to_list() == ["2"]
    assert found.omissions[0].items == ("1 (a, t)",)
    assert found.omissions[0].code == "blank_score"


def test_a_short_run_is_dead_only_in_an_open_ended_task():
    columns = {"run": ["1"] * 20 + ["2"], "timestep": [*range(20), 0], "score": [-5] * 20 + [0]}
    assert outcomes(**columns).finals.height == 2
    assert outcomes(OPEN, **columns).finals["run"].to_list() == ["1"]


def test_a_stated_final_score_wins():
    runs = pl.DataFrame({"run": ["1"], "final_score": [9.5]})
    found = outcomes(runs=runs, run=["1", "1"], timestep=[0, 1], score=[1, 2])
    assert found.finals["score"].item() == 9.5


def trials(correlation, *, order="trial", practice=0.0, seed=0, runs=12, kind="person"):
    """Four operators' runs of five tasks, in shuffled rows."""
    rng, lags = np.random.default_rng(seed), np.abs(np.subtract.outer(range(runs), range(runs)))
    scores = rng.multivariate_normal(practice * np.arange(runs), correlation**lags, (4, 5))
    rows = [(str(o), str(t), n, score) for (o, t, n), score in np.ndenumerate(scores)]
    table = pl.DataFrame(rows, ["operator", "task", order, "score"], orient="row")
    table = table.with_columns(kind=pl.lit(kind))
    return outcomes_of(Study(scores=table.sample(fraction=1, shuffle=True, seed=0)), None)


def test_numbered_trials_show_their_autocorrelation_and_seeds_and_agents_have_none():
    found = [trials(0.6, seed=seed).autocorrelation for seed in range(10)]
    assert 0.58 < np.mean(found) < 0.75
    assert trials(0.6, order="run").autocorrelation == 0
    assert trials(0.6, kind="agent").autocorrelation == 0


def test_only_enough_trials_can_show_that_they_are_independent_even_with_practice():
    assert (
        np.mean([trials(0, practice=0.5, seed=seed).autocorrelation for seed in range(10)]) < 0.15
    )
    assert trials(0, runs=2).autocorrelation > 0.6
    assert trials(0, runs=1).autocorrelation == 0
