import pytest

from praxigram.report.blocks import Table, within
from praxigram.report.sections.outcomes import failure_sections, risk_sections
from praxigram.tasks import check_runs, learn_task
from tests.tasks.outcomes.test_verdicts import study_of


@pytest.fixture(scope="module")
def result():
    return learn_task(study_of(*[("t", "abcd", 1)] * 12, *[("t", "bcad", 0)] * 8))


def tables(sections):
    blocks = within([block for section in sections for block in section.blocks])
    return {block.title: block.rows for block in blocks if isinstance(block, Table)}


def test_a_failed_run_stands_beside_a_success_and_a_moved_step_is_called_so(result):
    shown = tables(failure_sections(result))
    assert shown["Patterns that go with failure"][0][:3] == (
        "1. b before a",
        "100% of 8",
        "0% of 12",
    )
    moved = "At another point"
    assert [row[-1] for row in shown["Step by step"]] == [moved, "", "", moved, ""]
    assert result.findings[0].startswith("Runs that had “b” before “a” failed 100% of the time")


def test_the_riskiest_run_comes_first_even_if_it_has_no_step(result):
    checked = check_runs(study_of(("t", "abcd", None), ("t", "", None)), result.model)
    rows = tables(risk_sections(checked))["Runs, the riskiest first"]
    assert [(row[0], row[-1]) for row in rows] == [
        ("1", "Took no step"),
        ("0", "Same steps as a success"),
    ]
    assert checked.findings[1].endswith("It took no step.")
