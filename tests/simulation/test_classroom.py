from random import Random

import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score

from praxigram.errors import InputError
from praxigram.metrics import compute_metrics
from praxigram.profiles.paper_rule import choose_by_paper
from praxigram.profiles.validation import fit_candidates
from praxigram.simulation import simulate_class
from praxigram.simulation.uav.engine import Engine, replay
from praxigram.simulation.uav.mission import shipped_missions
from praxigram.simulation.uav.scripted.operator import fly
from praxigram.simulation.uav.scripted.styles import STYLES

METRICS = [
    "agility",
    "consumption",
    "score",
    "attention",
    "aggressiveness",
    "precision",
    "reflexes",
]


@pytest.fixture(scope="module")
def study():
    return simulate_class()


def test_the_papers_rule_recovers_the_planted_styles(study):
    table = compute_metrics(study).table.select("run", *METRICS)
    table = table.join(study.runs.select("run", "style"), on="run", maintain_order="left")
    candidates = fit_candidates(table.select(METRICS).to_numpy())
    labels = candidates.labels[choose_by_paper(candidates.table).index]
    assert adjusted_rand_score(table["style"], labels) >= 0.8


def test_the_class_is_balanced_and_has_two_false_starts(study):
    assert study.runs["run"].n_unique() == 120
    assert study.runs["style"].value_counts()["count"].to_list() == [30] * 4
    assert study.runs["simulated"].all()
    short = study.runs.filter(pl.col("duration") < 20)["run"]
    assert sorted(short) == sorted(study.events.filter(label="abort")["run"])
    assert len(short) == 2


def test_the_seed_decides_the_class():
    first, same, other = (simulate_class(operators=4, trials=2, seed=seed) for seed in (1, 1, 2))
    assert first.runs.equals(same.runs)
    assert first.events.equals(same.events)
    assert not first.events.equals(other.events)


def test_an_empty_class_is_refused():
    with pytest.raises(InputError, match="operators cannot be '0'"):
        simulate_class(operators=0)


@pytest.mark.parametrize("mission", shipped_missions(), ids=lambda mission: mission.name)
def test_careful_flying_completes_a_mission_that_neglect_loses(mission):
    neglected = Engine(mission)
    neglected.advance(10**9)
    assert neglected.outcome == "fleet lost"
    flown = fly(mission, STYLES["calm and precise"], Random(0))
    assert flown.outcome == "complete"
    assert len(flown.view().uavs) == len(mission.uavs)


@pytest.mark.parametrize("style", STYLES)
def test_a_script_acts_through_its_recorded_inputs_alone(style):
    flown = fly(shipped_missions()[-1], STYLES[style], Random(0))
    again = replay(flown.mission, flown.history, until=flown.tick)
    assert (again.view(), again.events) == (flown.view(), flown.events)
