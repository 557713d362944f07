import pytest

from praxigram.analyze import analyze_study
from praxigram.simulation import simulate_class
from tests.browser import chromium, open_html

__all__ = ["chromium", "open_html"]


@pytest.fixture(scope="session")
def classroom():
    return analyze_study(simulate_class())
