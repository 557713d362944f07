"""Real trainers on loopback, each with a study folder of the test's own."""

from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from praxigram.live.serving import serving
from praxigram.live.trainer import Access, trainer_app
from tests.trainer import Trainer


@pytest.fixture
def patient():
    """Have Playwright's expectations wait for a busy machine."""
    expect.set_options(timeout=60_000)
    yield
    expect.set_options(timeout=5000)


@pytest.fixture
def study_folder(tmp_path):
    return tmp_path / "study"


@pytest.fixture
def start_trainer(study_folder):
    """Start a trainer with the options of `trainer_app`. It stops when the test ends."""
    with ExitStack() as stack:

        def start(folder=study_folder, **options):
            address = stack.enter_context(serving(trainer_app(folder, **options)))
            return stack.enter_context(Trainer(address, folder, options.get("access")))

        yield start


@pytest.fixture
def trainer(start_trainer):
    return start_trainer()


@pytest.fixture
def classroom(start_trainer):
    return start_trainer(access=Access.create())
