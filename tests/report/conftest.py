import pytest

from praxigram.analyze import analyze_study
from praxigram.report.page import render_report
from praxigram.simulation import simulate_class
from tests.browser import chromium, open_html

__all__ = ["chromium", "open_html"]


@pytest.fixture(scope="session")
def classroom():
    return analyze_study(simulate_class())


@pytest.fixture(scope="session")
def class_html(classroom):
    return render_report(classroom, saved={"Metrics": ["metrics.csv"]})


@pytest.fixture
def class_report(open_html, class_html):
    """A function that opens the class's report, which must raise no error and fetch nothing."""
    visits = []

    def visit(**options):
        visits.append(open_html(class_html, **options))
        return visits[-1]

    yield visit
    assert [one for seen in visits for one in (*seen.requests, *seen.errors)] == []
