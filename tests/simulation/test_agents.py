import polars as pl
import pytest

from praxigram.errors import InputError
from praxigram.numerics.bootstrap import Strata, percentile_differences
from praxigram.simulation import simulate_agents
from praxigram.simulation.agents import CRASHED_RUN, MISSING_RUN, SUITE_FILE
from praxigram.study import RUN_KEYS
from praxigram.suites import load_suite
from praxigram.suites.early_ends import died_early


@pytest.fixture(scope="module")
def study():
    return simulate_agents()


@pytest.fixture(scope="module")
def finals(study):
    return study.table("scores").group_by(RUN_KEYS, maintain_order=True).last()


@pytest.fixture
def suite(tmp_path):
    (tmp_path / "suite.toml").write_text(SUITE_FILE, encoding="utf-8")
    return load_suite(tmp_path / "suite.toml")


def normalised(finals, suite, operator):
    scores = {row[:3]: row[3] for row in finals.select(*RUN_KEYS, "score").rows()}
    tasks = {name: [] for name in suite.tasks}
    for (run, who, task), score in scores.items():
        if who == operator and (run, who, task) != CRASHED_RUN:
            idle = scores[run, "idle", task]
            tasks[task].append((score - idle) / (suite.tasks[task].target - idle))
    return Strata.of(tasks.values())


def test_the_study_is_whole_simulated_and_fits_its_suite(study, suite):
    assert study.simulated
    assert not study.omissions
    assert set(study.runs["task"]) == set(suite.tasks)
    assert suite.is_baseline("idle")
    assert study.runs.height == 5 * 5 * 5 - 1
    assert MISSING_RUN not in study.runs.select(RUN_KEYS).rows()


def test_only_the_crashed_run_died_and_it_looks_the_best(finals, suite):
    open_ended = [name for name, task in suite.tasks.items() if task.kind == "open"]
    runs = finals.filter(pl.col("task").is_in(open_ended))
    assert runs.filter(died_early("timestep")).select(RUN_KEYS).rows() == [CRASHED_RUN]
    assert runs.top_k(1, by="score").select(RUN_KEYS).rows() == [CRASHED_RUN]


def test_costs_accumulate_in_the_planted_order(study, finals):
    steps = study.table("scores").select(pl.col("^cumulative_.*$").diff().over(RUN_KEYS))
    assert steps.width == 3
    assert min(steps.min().row(0)) == 0
    totals = finals.group_by("operator").agg(pl.sum("cumulative_output_tokens").alias("tokens"))
    order = ["idle", "reactive", "delegator", "planner", "debater"]
    assert totals.sort("tokens")["operator"].to_list() == order


@pytest.mark.parametrize(
    ("first", "second", "separated"),
    [
        ("planner", "debater", False),
        ("planner", "delegator", True),
        ("delegator", "reactive", True),
    ],
)
def test_all_but_the_close_pair_separate(finals, suite, first, second, separated):
    pair = [normalised(finals, suite, operator) for operator in (first, second)]
    [low], [high] = percentile_differences(*pair, None)
    assert (low > 0) == separated
    assert high > 0


def test_the_seed_decides_the_scores(study):
    assert simulate_agents(seed=0).table("scores").equals(study.table("scores"))
    assert not simulate_agents(seed=1).table("scores").equals(study.table("scores"))
    with pytest.raises(InputError, match="seed is -1"):
        simulate_agents(seed=-1)
