import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars import col

from benchmarks.calibration.outcomes import Runs, simulate
from praxigram.errors import InputError
from praxigram.study import Study
from praxigram.tasks import check_runs, learn_task, load_tasks
from praxigram.tasks.guidance import Guide
from tests.tasks.outcomes.test_verdicts import study_of

FORMATS = Path(__file__).parents[2] / "formats"
RUNS = [("t", "abc", 1)] * 20 + [("t", "axc", 0)] * 10 + [("t", "", 0)] * 5 + [("idle", "", 0)] * 3


@pytest.fixture(scope="module")
def model():
    return learn_task(study_of(*RUNS)).model


def risks(study, model):
    return check_runs(study, model).runs.join(study.runs, on=["run", "task"]).sort("task", "run")


@pytest.mark.parametrize("cause", ["skipped", "order"])
def test_the_risk_is_near_the_true_chance(cause):
    study = simulate(Runs(3, 300), np.random.default_rng(0), cause)
    tables = {name: study.table(name) for name in ("runs", "steps")}
    old, new = (
        Study(**{name: t.filter(side) for name, t in tables.items()})
        for side in (col("run").cast(int) < 200, col("run").cast(int) >= 200)
    )
    found = risks(new, learn_task(old).model)
    assert abs((found["risk"] - found["chance"]).mean()) < 0.05
    # Harmless slips mimic or hide the cause in a tenth of the runs, which caps this near 0.8.
    assert np.corrcoef(found["risk"], found["chance"])[0, 1] > 0.7


def test_outcomes_that_are_pure_chance_give_everyone_much_the_same_risk():
    study = simulate(Runs(1, 200), np.random.default_rng(0), "extra", shuffled=True)
    found = risks(study, learn_task(study).model)
    assert (found["risk"] - 1 + found["score"].mean()).abs().mean() < 0.07


def test_the_risk_does_not_read_the_checked_runs_outcome(model):
    flipped = study_of(*((task, way, 1 - score) for task, way, score in RUNS))
    assert risks(flipped, model)["risk"].equals(risks(study_of(*RUNS), model)["risk"])


def test_a_run_that_the_model_has_seen_does_not_vouch_for_itself():
    study = study_of(("t", "zzz", 1), *RUNS)
    own = risks(study, learn_task(study).model).row(by_predicate=col("run") == "0", named=True)
    assert own["left_at"] == 1
    assert own["nearest_run"] != "0"


def test_each_run_is_told_where_it_left_the_successful_ways(model):
    ways = ["abc", "axc", "ab", ""]
    runs = risks(study_of(*(("t", way, None) for way in ways), ("idle", "", None)), model)
    assert runs["risk"].count() == 5
    runs = runs.filter(task="t")
    assert runs.select("left_at", "left_step").rows() == [
        (None, None),
        (2, "x"),
        (3, None),
        (1, None),
    ]
    assert runs["risk"][0] < 0.2 < 0.8 < min(runs["risk"][1], runs["risk"][3])


def test_a_new_order_of_steps_that_may_swap_is_no_departure():
    loose = [("t", f"{start}yz", 1) for start in ("abc", "bca", "cab", "cba")]
    model = learn_task(study_of(*loose, ("t", "z", 0))).model
    runs = risks(study_of(("t", "acbyz", None), ("t", "acbzy", None), ("t", "acyz", None)), model)
    assert runs["left_at"].to_list() == [None, 4, 3]


def test_there_is_no_risk_without_both_outcomes():
    study = study_of(*RUNS[:5])
    result = check_runs(study, learn_task(study).model)
    assert not result.runs["risk"].count()
    assert "outcomes.no_risk" in [fact.code for fact in result.facts]
    bare = Study(steps=study.table("steps"))
    assert "risk" not in check_runs(bare, learn_task(bare).model).runs.columns


def test_runs_added_later_give_the_same_outcomes_as_all_at_once(model):
    tables = {name: study_of(*RUNS).table(name) for name in ("runs", "steps")}
    first, second = (
        Study(**{name: t.filter(col("run").cast(int) % 2 == side) for name, t in tables.items()})
        for side in (0, 1)
    )
    assert learn_task(second, earlier=learn_task(first).model).model.outcomes == model.outcomes


def test_guidance_shows_the_risk_as_the_run_goes(model):
    session = Guide(model).start("ann", "t")
    assert session.done("a").risk == pytest.approx(1 / 3, abs=0.12)
    assert session.done("x").risk > 0.7
    session.restart()
    assert [session.done(step).risk for step in "ab"][-1] < 0.25
    checked = risks(study_of(("t", "ab", None)), model)["risk"][0]
    assert session.finish().risk == pytest.approx(checked, abs=1e-4)
    assert Guide(FORMATS / "task-1.json").model.outcomes is None


def test_version_2_opens_and_gives_risks():
    steps = pl.DataFrame({"run": [*"xxxyy"], "step": ["boil", "steep", "pour", "boil", "pour"]})
    runs = check_runs(Study(steps=steps), FORMATS / "task-2.json", task="tea").runs
    assert runs["risk"][0] < 0.5 < runs["risk"][1]
    assert load_tasks(FORMATS / "task-2.json").tasks["coffee"].unsolved


def test_a_record_with_an_unknown_step_is_refused(tmp_path):
    book = json.loads((FORMATS / "task-2.json").read_text())
    book["outcomes"]["runs"]["tea"][0]["steps"] = "99"
    (tmp_path / "task.json").write_text(json.dumps(book))
    with pytest.raises(InputError, match="beyond its list of steps"):
        load_tasks(tmp_path / "task.json")
