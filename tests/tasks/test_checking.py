import polars as pl
import pytest

from praxigram import Analysis, Study
from praxigram.errors import InputError
from praxigram.report.blocks import Picker, Strong
from praxigram.report.sections.checks import sections
from praxigram.tasks import check_runs, learn_task
from praxigram.tasks.checking import EXPECTED, common_mistakes
from praxigram.tasks.sequences import TaskRuns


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
    assert tally == [(0, ""), (1, "b"), (1, "b"), (0, "c; d")]
    assert result.mistakes.select("step", "runs").rows() == [("c", 2)]


def test_no_row_depends_on_a_later_step(book):
    run = "acbb?d"
    whole = check_runs(Study(steps=steps(run)), book).checks
    for size in range(1, len(run)):
        other = check_runs(Study(steps=steps(run[:size] + "a")), book).checks
        assert other.head(size).equals(whole.head(size))
        assert other.select(EXPECTED).row(size) == whole.select(EXPECTED).row(size)


def test_a_brush_changes_nothing_and_slowness_is_a_remark(book):
    checks = check_runs(Study(steps=steps("adbcd", seconds={1: 0.1, 3: 30})), book).checks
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
    with pytest.raises(InputError, match="'tea', and the runs are of 'coffee'"):
        check_runs(Study(steps=steps("ab", task="coffee")), book)


def test_unnamed_touches_take_the_nearest_hotspot(book):
    touches = steps("abzcd").drop("step").with_columns(pl.col("x") + 2)
    checks = check_runs(Study(steps=touches), book).checks
    assert checks["step"].to_list() == ["a", "b", None, "c", "d"]
    assert checks["kind"].to_list() == [None, None, "unknown", None, None]


def test_common_mistakes_count_runs(book):
    runs = TaskRuns.of(["abcd", "acd", "acd", "abbbcd"])
    table = common_mistakes(book.tasks["tea"], runs)
    assert table.select("kind", "step", "runs").rows() == [("order", "c", 2), ("repeat", "b", 1)]


def test_the_report_opens_on_the_worst_run(book):
    study = Study(steps=steps("abcd", "acd"))
    result = check_runs(study, book)
    blocks = [b for section in sections(result, Analysis(study, (result,))) for b in section.blocks]
    name, (summary, table) = next(b for b in blocks if isinstance(b, Picker)).panels[0]
    assert (name, summary.text) == ("1 (tea)", "3 steps, with 1 mistake. Left undone: 'b'.")
    assert table.columns[1].cells == ["a", Strong("c"), "d"]


def test_rows_keep_the_inputs_order_and_are_judged_in_order_of_time(book):
    table, order = steps("abcd", "acd"), [6, 0, 5, 3, 1, 4, 2]
    tidy, mixed = (check_runs(Study(steps=t), book).checks for t in (table, table[order]))
    assert mixed.equals(tidy[order])
    assert mixed["position"].to_list() == [3, 1, 2, 4, 2, 1, 3]


def test_a_swap_or_a_leap_is_counted_once(book):
    runs = ["acbd", "acbd", "adbc"]
    expected = [
        ("'b' came late: it belongs before 'c'.", 2),
        ("'b' and 'c' were skipped: they come before 'd'.", 1),
    ]
    learned = common_mistakes(book.tasks["tea"], TaskRuns.of(runs))
    for table in (learned, check_runs(Study(steps=steps(*runs)), book).mistakes):
        assert table.select("reason", "runs").rows() == expected
