import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from praxigram.skill.clues import find_clues
from tests.skill.clues.studies import grid, measured, noise
from tests.skill.facts import codes, fact


def reliable(clues):
    return set(clues.features.filter("reliable")["feature"])


@pytest.mark.parametrize("graded", [False, True])
def test_pure_noise_is_not_reliable(graded):
    rng, keys = np.random.default_rng(0), grid(5, 2, 6)
    for _ in range(4):
        grade = {"grade": rng.normal(size=5)[keys["operator"]]} if graded else {}
        clues = find_clues(measured(noise(rng, keys, 200), **keys, **grade))
        assert not reliable(clues)
        assert str(fact(clues, "no_clue")).startswith("No reliable clue")


def test_a_clue_among_200_is_found_with_five_operators_unless_they_differ_more():
    rng, keys = np.random.default_rng(0), grid(5, 2, 6)
    falling = 10 - keys["trial"] + rng.normal(size=60)
    features = noise(rng, keys, 198) | {"clue": falling, "habit": falling + 9 * keys["operator"]}
    clues = find_clues(measured(features, **keys))
    assert reliable(clues) == {"clue"}
    assert clues.features["feature"][:2].to_list() == ["clue", "habit"]
    assert clues.features.select("monotone", "similar_operators").row(1) == (True, False)
    assert codes(clues) == ["clues", "trial_stands_in"]


def test_a_tiny_change_is_no_clue_and_a_freak_run_hides_none():
    keys = grid(8, 1, 6)
    freak = np.r_[10 - keys["trial"][:-1], 1e4]
    clues = find_clues(measured({"tiny": 1000 - keys["trial"], "freak": freak}, **keys))
    assert reliable(clues) == {"freak"}
    assert clues.features.select("large_difference", "monotone").row(1) == (False, True)


def test_one_grade_for_each_operator_finds_a_clue():
    rng, keys = np.random.default_rng(0), grid(16, 2, 2)
    features = noise(rng, keys, 50) | {"clue": keys["operator"] + rng.normal(size=64)}
    clues = find_clues(measured(features, grade=keys["operator"], **keys))
    assert reliable(clues) == {"clue"}
    assert codes(clues) == ["clues"]


@pytest.mark.parametrize("rotated", [False, True])
def test_a_fixed_order_of_tasks_is_confounded_and_a_rotated_one_is_not(rotated):
    keys = grid(8, 1, 4)
    keys["task"] = (keys["trial"] + rotated * keys["operator"]) % 4
    clues = find_clues(measured({"duration": 9 - keys["trial"]}, **keys))
    assert ("falls with practice" in str(clues.facts[0])) == rotated
    assert clues.confounded == ("confounded" in codes(clues)) == (not rotated)
    assert bool(reliable(clues)) == rotated


def test_a_task_that_tends_to_come_late_is_no_effect_of_practice():
    rng, keys = np.random.default_rng(0), grid(150, 1, 4)
    keys["task"] = np.argsort(rng.normal(size=(150, 4)) + 0.25 * np.arange(4)).ravel()
    clues = find_clues(measured({"f": 1 + keys["task"] + rng.random(600)}, **keys))
    assert not clues.confounded
    assert clues.features["skill_low"].item() > 0
    assert codes(clues)[0] == "no_clue"


@pytest.mark.parametrize("operators", [1, 6])
def test_slow_drift_in_each_operator_is_no_effect_of_practice(operators):
    for seed in range(3):
        walks = np.random.default_rng(seed).normal(size=(50, operators, 20)).cumsum(axis=-1)
        features = {f"f{n}": 100 + walk.ravel() for n, walk in enumerate(walks)}
        assert "clues" not in codes(find_clues(measured(features, **grid(operators, 1, 20))))


def test_runs_without_a_trial_are_listed():
    study = measured({"f": [3, 2, 1]}, operator=["a", "a", "b"], trial=[1, 2, None])
    assert find_clues(study).omissions[0].items == ("r2 (b)",)


def test_the_table_does_not_depend_on_the_workers():
    rng, keys = np.random.default_rng(0), grid(4, 2, 3)
    study = measured(noise(rng, keys, 5), difficulty=rng.integers(0, 5, 24), **keys)
    one, two = (find_clues(study, seed=3, jobs=jobs).features.write_csv() for jobs in (1, 2))
    assert one == two


SMALL = st.none() | st.integers(0, 3)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.tuples(*[SMALL] * 6), min_size=1, max_size=14), st.booleans())
def test_any_study_gives_sound_numbers_that_ignore_the_unit(rows, graded):
    values, operator, task, trial, grade, difficulty = map(list, zip(*rows, strict=True))
    values = np.array(values, float)
    keys = {"operator": operator, "task": task, "trial": trial} | (
        {"grade": grade} if graded else {}
    )
    clues = find_clues(measured({"s": values, "ms": 1024 * values}, difficulty=difficulty, **keys))
    numbers = clues.features.select(pl.col(pl.Float64))
    assert numbers.row(0) == pytest.approx(numbers.row(1))
    assert all(value is None or np.isfinite(value) for value in numbers.row(0))
    assert all(abs(r) <= 1 for r in clues.features["skill_correlation"].drop_nulls())
    assert clues.facts
    assert all(map(str, clues.facts))
