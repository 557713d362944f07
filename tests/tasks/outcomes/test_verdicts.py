import polars as pl
import pytest

import praxigram
from praxigram.study import Study
from praxigram.study.measure import Measure
from praxigram.study.standard import Standard
from praxigram.tasks import check_runs, learn_task
from praxigram.tasks.outcomes.verdicts import judge_runs


def judged(**columns):
    size = len(next(iter(columns.values())))
    return Study(runs=pl.DataFrame({"run": list(map(str, range(size))), **columns}, strict=False))


def marks(study):
    return "".join({True: "F", False: "s", None: "?"}[one] for one in judge_runs(study).failed)


def study_of(*runs):
    """Each run is its task, its steps as letters, and its score."""
    table = [(str(n), task, score) for n, (task, _, score) in enumerate(runs)]
    steps = [(str(n), task, step) for n, (task, way, _) in enumerate(runs) for step in way]
    return Study(
        runs=pl.DataFrame(table, ["run", "task", "score"], orient="row"),
        steps=pl.DataFrame(steps, ["run", "task", "step"], orient="row"),
    )


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"score": [1, 0, None]}, "sF?"),
        ({"score": [0, 0]}, "FF"),
        ({"Score": [True, False]}, "sF"),
        ({"score": [1, 0, 0.5, 0]}, "sFFF"),
        ({"score": [100, 0, 0]}, "sFF"),
        ({"score": [1, 1, None], "status": ["ok", "timeout", "error"]}, "sFF"),
        ({"score": [1, 0], "grade": [1, 5]}, "sF"),
        ({"grade": [1, 2, 3, 4, 5]}, "FFsss"),
        ({"grade": [2, 2, 2, 4, 5]}, "FFFss"),
        ({"grade": [1, 2, 8, 9], "task": [*"aabb"]}, "FsFs"),
        ({"grade": [4, 4, 4]}, "???"),
        ({"grade": ["Pass", "FAIL", None]}, "sF?"),
        ({"status": ["ok", "error", "failed", "paused"]}, "sFF?"),
        ({"status": ["ok", "ok"]}, "??"),
    ],
)
def test_outcomes_are_read_from_scores_grades_and_statuses(columns, expected):
    assert marks(judged(**columns)) == expected


def test_a_pass_mark_and_a_better_end_are_obeyed():
    study = judged(score=[10, 20, 30, 40])
    assert marks(study.adding(standard=Standard(require=("score >= 40",)))) == "FFFs"
    assert marks(study.adding(meanings=[Measure("score", better="lower")])) == "ssFF"


def test_words_that_are_not_understood_are_no_outcome_and_are_reported():
    verdicts = judge_runs(judged(grade=["pass", "merit"]))
    assert not verdicts.failed.count()
    assert [omission.code for omission in verdicts.omissions] == ["unread_outcome"]


def test_the_last_score_of_a_training_run_counts():
    keys = {"run": "1", "operator": "a", "task": "t"}
    assert marks(Study(scores=pl.DataFrame(keys | {"timestep": [9, 1], "score": [1, 0]}))) == "s"


def test_the_way_is_learned_from_the_successes_although_most_runs_fail():
    result = learn_task(study_of(*[("t", "abc", 1)] * 6, *[("t", "cax", 0)] * 20))
    assert result.prototypes["steps"].to_list() == [[*"abc"]] * 3
    assert list(result.model.tasks["t"].steps) == [*"abc"]
    assert ("b", "skipped", 20) in result.mistakes.select("step", "what", "runs").rows()


def test_a_task_without_success_is_named_and_demands_nothing_until_it_has_one():
    first = learn_task(study_of(*[("hard", "ax", 0)] * 9, *[("easy", "ab", 1)] * 9))
    said = {fact.code: fact for fact in first.facts}
    assert said["outcomes.no_success"].values["tasks"] == ["hard"]
    assert set(first.prototypes["task"]) == {"easy"}
    assert first.model.tasks["hard"].allows_anything
    assert check_runs(study_of(("hard", "ab", None)), first.model).run_mistakes.is_empty()
    later = learn_task(study_of(("hard", "ab", 1), ("easy", "x", 0)), earlier=first.model).model
    assert list(later.tasks["hard"].steps) == [*"ab"]
    easy = first.model.tasks["easy"]
    assert later.tasks["easy"] == easy.model_copy(update={"failed_steps": ("x",)})


def test_checked_runs_has_every_run():
    model = learn_task(study_of(*[("t", "ab", 1)] * 5)).model
    runs = check_runs(study_of(("t", "", 0), ("t", "ab", 1), ("other", "a", 1)), model).runs
    assert runs.select("run", "steps", "mistakes").rows() == [
        ("1", 2, 0),
        ("0", 0, None),
        ("2", 1, None),
    ]


def test_no_prototype_of_tau_bench_is_a_failed_run(data):
    study = praxigram.read(data / "agents" / "tau-bench-airline")
    chosen = learn_task(study).prototypes.join(study.table("scores"), on=["run", "task"])
    assert chosen["score"].unique().to_list() == [1]
