from itertools import permutations

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from praxigram import Analysis, Study
from praxigram.errors import InputError
from praxigram.report.blocks import Picker, Strong
from praxigram.report.sections.checks import sections
from praxigram.tasks import check_runs, learn_task
from praxigram.tasks.checking import EXPECTED
from praxigram.tasks.mistakes import tally_mistakes
from praxigram.tasks.sequences import TaskRuns, runs_by_task


def steps(*runs, task="tea", seconds=None):
    rows = [
        (str(run), task, step, 100.0 * at, 100.0 * at + (seconds or {}).get(at, 2 + run % 3 / 10))
        for run, names in enumerate(runs)
        for at, step in enumerate(names)
    ]
    table = pl.DataFrame(rows, ["run", "task", "step", "start", "end"], orient="row")
    return table.with_columns(
        x=10.0 * pl.col("step").str.encode("hex").str.to_integer(base=16), y=0
    )


@pytest.fixture(scope="module")
def book():
    return learn_task(Study(steps=steps(*["abcd"] * 10)), jobs=1).model


def test_every_step_has_its_row_and_every_run_its_tally(book):
    result = check_runs(Study(steps=steps("abcd", "acd", "acd", "ab")), book)
    checks = result.checks
    assert checks.columns[:8] == ["run", "step", *EXPECTED, "mistake", "kind", "reason"]
    assert "".join(checks["step"]) == "abcdacdacdab"
    assert "".join(checks["expected_1"][:4]) == "abcd"
    assert checks["mistake"].arg_true().to_list() == [5, 8]
    tally = result.tables()["checked_runs"].select("mistakes", "missing").rows()
    assert tally == [(0, ""), (1, "b"), (1, "b"), (2, "c; d")]
    assert result.mistakes.select("step", "runs").rows() == [("b", 2), ("c", 1), ("d", 1)]


def test_no_row_depends_on_a_later_step(book):
    run = "acbb?d"
    whole = check_runs(Study(steps=steps(run)), book).checks
    for size in range(1, len(run)):
        other = check_runs(Study(steps=steps(run[:size] + "a")), book).checks
        assert other.head(size).equals(whole.head(size))
        assert other.select(EXPECTED).row(size) == whole.select(EXPECTED).row(size)


def test_a_brush_changes_nothing_and_slowness_is_a_remark(book):
    touches = steps("adbcd", seconds={1: 0.1, 3: 30})
    assert check_runs(Study(steps=touches.drop("x", "y")), book).checks["mistake"][1]
    checks = check_runs(Study(steps=touches), book).checks
    assert checks["kind"].to_list() == [None, None, None, "slow", None]
    assert not checks["mistake"].any()
    assert "".join(checks["expected_1"]) == "abbcd"


def test_quick_steps_count_if_the_models_own_are_as_quick():
    quick = dict.fromkeys(range(4), 0.1)
    book = learn_task(Study(steps=steps(*["abcd"] * 10, seconds=quick)), jobs=1).model
    checks = check_runs(Study(steps=steps("acd", seconds=quick)), book).checks
    assert checks["mistake"].to_list() == [False, True, False]


def test_two_timed_runs_are_too_few_to_call_a_step_slow():
    book = learn_task(Study(steps=steps("ab", "ab")), jobs=1).model
    assert not check_runs(Study(steps=steps("ab", seconds={1: 90})), book).checks["kind"].count()


def test_runs_of_other_tasks_are_reported(book):
    mixed = pl.concat([steps("ab", task="coffee"), steps("acd", task=None)], how="vertical_relaxed")
    result = check_runs(Study(steps=mixed.with_columns(run=pl.Series([*"11222"]))), book)
    assert result.checks["mistake"].to_list() == [False, False, False, True, False]
    assert result.omissions[0].items == ("1 (coffee)",)
    with pytest.raises(InputError, match=r"are of 'coffee'\. Name 'tea' with --task"):
        check_runs(Study(steps=steps("ab", task="coffee")), book)


def test_unnamed_touches_take_the_nearest_hotspot(book):
    touches = steps("abzcd").drop("step").with_columns(pl.col("x") + 2)
    checks = check_runs(Study(steps=touches), book).checks
    assert checks["step"].to_list() == ["a", "b", None, "c", "d"]
    assert checks["kind"].to_list() == [None, None, "unknown", None, None]


def test_common_mistakes_count_runs(book):
    runs = TaskRuns.of(["abcd", "acd", "acd", "abbbcd"])
    table = tally_mistakes({runs.task: book.tasks["tea"]}, [runs]).common
    assert table.select("kind", "step", "runs").rows() == [("order", "b", 2), ("repeat", "b", 1)]


def test_the_report_opens_on_the_worst_run(book):
    study = Study(steps=steps("abcd", "acd"))
    result = check_runs(study, book)
    blocks = [b for section in sections(result, Analysis(study, (result,))) for b in section.blocks]
    name, (summary, table) = next(b for b in blocks if isinstance(b, Picker)).panels[0]
    assert (name, summary.text) == ("1 (tea)", "3 steps, with 1 mistake. Left undone: “b”.")
    assert table.columns[1].cells == ["a", Strong("c"), "d"]


def test_rows_keep_the_inputs_order_and_are_judged_in_order_of_time(book):
    table, order = steps("abcd", "acd"), [6, 0, 5, 3, 1, 4, 2]
    tidy, mixed = (check_runs(Study(steps=t), book).checks for t in (table, table[order]))
    assert mixed.equals(tidy[order])
    assert mixed["position"].to_list() == [3, 1, 2, 4, 2, 1, 3]


def test_a_swap_or_a_leap_is_counted_once(book):
    runs = ["acbd", "acbd", "adbc"]
    expected = [
        ("“b” came late. It belongs before “c”.", 2),
        ("“d” came early. It belongs after “b” and “c”.", 1),
    ]
    learned = tally_mistakes(book.tasks, [TaskRuns.of(runs, "tea")]).common
    for table in (learned, check_runs(Study(steps=steps(*runs)), book).mistakes):
        assert table.select("reason", "runs").rows() == expected


@pytest.fixture(scope="module")
def long_book():
    return learn_task(Study(steps=steps(*["abcdefgh"] * 10)), skill=False, jobs=1).model


@given(st.sets(st.sampled_from("abcdefgh"), min_size=1, max_size=4))
@settings(max_examples=15)
def test_each_skipped_step_is_one_mistake_and_is_the_one_blamed(long_book, skipped):
    run = [step for step in "abcdefgh" if step not in skipped]
    result = check_runs(Study(steps=steps(run)), long_book)
    assert sorted(result.run_mistakes.select("step", "what").rows()) == [
        (step, "skipped") for step in sorted(skipped)
    ]
    assert result.runs["mistakes"].to_list() == [len(skipped)]


def test_any_one_step_out_of_place_is_one_mistake(long_book):
    runs = {}
    for source, target in permutations(range(8), 2):
        run = [*"abcdefgh"]
        run.insert(target, moved := run.pop(source))
        runs["".join(run)] = moved if abs(source - target) > 1 else run[max(source, target)]
    made = check_runs(Study(steps=steps(*runs)), long_book).run_mistakes
    assert made.select("run", "step").rows() == [(str(n), s) for n, s in enumerate(runs.values())]


def test_the_findings_name_the_run_and_the_steps(long_book):
    findings = check_runs(Study(steps=steps("acdfgh")), long_book).findings
    assert findings[0] == "Run 0 (tea) has 2 mistakes. It skipped “b” and “e”."


def test_a_step_that_lacks_only_a_turn_is_not_said_to_be_skipped():
    book = learn_task(Study(steps=steps(*["sabacad"] * 10)), skill=False, jobs=1).model
    result = check_runs(Study(steps=steps("sabcad", "sabaca")), book)
    assert [fact.values["skipped"] for fact in result.facts[1:3]] == [[], ["d"]]
    assert result.findings[1] == "Run 0 (tea) has 1 mistake. A turn of “a” was skipped."


def test_a_skipped_turn_of_a_repeated_step_is_one_mistake():
    book = learn_task(Study(steps=steps(*["sabacad"] * 10)), skill=False, jobs=1).model
    made = check_runs(Study(steps=steps("sabcad", "sbacad")), book).run_mistakes
    assert made.select("run", "reason").rows() == [(n, "A turn of “a” was skipped.") for n in "01"]


def test_runs_without_a_task_are_held_to_the_one_that_fits_or_is_named():
    tasks = {"tea": "abcd", "coffee": "abxy"}
    table = pl.concat(steps(*[way] * 8, task=task) for task, way in tasks.items())
    book = learn_task(Study(steps=table), skill=False, jobs=1).model
    result = check_runs(Study(steps=steps("acd", "abx", "ab").drop("task")), book)
    assert result.mistakes.select("task", "step").rows() == [("coffee", "y"), ("tea", "b")]
    assert result.omissions[0].items == ("2",)
    unclear = Study(steps=steps("ab").drop("task"))
    with pytest.raises(InputError, match="fit 'coffee' and 'tea' alike"):
        check_runs(unclear, book)
    assert check_runs(unclear, book, task="tea").runs["missing"].to_list() == [["c", "d"]]
    with pytest.raises(InputError, match="no task 'milk'"):
        check_runs(unclear, book, task="milk")


def test_each_operators_mistakes_are_counted_among_their_own_runs():
    table = steps(*["abcd"] * 17, "acd", "acd", "abcdd")
    who = pl.when(pl.col("run").is_in(["0", "17", "18"])).then(pl.lit("x")).otherwise(pl.lit("y"))
    result = learn_task(Study(steps=table.with_columns(operator=who)), skill=False, jobs=1)
    own = result.tables()["operator_mistakes"]
    assert own.columns[:7] == ["task", "operator", "kind", "step", "reason", "runs", "of_runs"]
    assert own.drop("task", "reason", "what").rows() == [
        ("x", "order", "b", 2, 3, "17; 18"),
        ("y", "repeat", "d", 1, 17, "19"),
    ]


def test_a_sample_of_runs_takes_every_operator_and_weighs_them_by_their_runs(book, monkeypatch):
    monkeypatch.setattr("praxigram.tasks.mistakes._STEPS", 1)
    table = steps(*["abc" + "c" * n + "d" for n in range(1, 41)], *["acd"] * 2)
    who = (pl.col("run").cast(int) >= 40).cast(pl.String)
    (runs,), _, _ = runs_by_task(Study(steps=table.with_columns(operator=who)))
    tally = tally_mistakes({runs.task: book.tasks["tea"]}, [runs])
    assert tally.checked < 10
    assert tally.common.select("step", "runs").rows() == [("c", 40), ("b", 2)]
