"""Real trainers on loopback, each with a study folder of the test's own."""

from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from praxigram.live.trainer import Access, flying, trainer_app
from tests.live.trainer.player import Clock, Player
from tests.servers import serving
from tests.trainer import Trainer


@pytest.fixture
def patient():
    """Have Playwright's expectations wait for a busy machine."""
    expect.set_options(timeout=60_000)
    yield
    expect.set_options(timeout=5000)


@pytest.fixture
def clock(monkeypatch):
    """Flights stand still until the test lets them run, however slow the machine is."""
    clock, start, flush = Clock(), flying.Flight.__init__, flying.Flight._flush

    def start_held(flight, *given):
        start(flight, *given)
        flight._record = clock.govern(flight._record, flight._engine)

    async def show_again(flight):
        flight._tick_sent = -1
        await flush(flight)

    monkeypatch.setattr(flying.Flight, "__init__", start_held)
    monkeypatch.setattr(flying.Flight, "_flush", show_again)
    monkeypatch.setattr(flying.Schedule, "due", property(lambda _: flying.monotonic() + 0.1))
    monkeypatch.setattr(flying.Schedule, "take", lambda *_: 1000)
    monkeypatch.setattr(flying, "PAUSE_AFTER_SECONDS", 600)
    return clock


@pytest.fixture
def visit(chromium, patient):
    """Open the trainer, by default on a laptop. No page may fail or ask another server."""
    contexts, faults = [], []

    def visit(address, refusals=(), screen=(1366, 660), touch=False):
        excused = ["WebSocket connection", "net::ERR", *(f"status of {one}" for one in refusals)]
        size = dict(zip(("width", "height"), screen, strict=True))
        contexts.append(
            chromium.new_context(
                reduced_motion="reduce", viewport=size, has_touch=touch, is_mobile=touch
            )
        )
        page, origin = contexts[-1].new_page(), "/".join(address.split("/")[:3])
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on(
            "console",
            lambda said: any(one in said.text for one in excused) or faults.append(said.text),
        )
        page.on("request", lambda sent: sent.url.startswith(origin) or faults.append(sent.url))
        page.goto(address)
        return Player(page, touch=touch)

    yield visit
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def study_folder(tmp_path):
    return tmp_path / "study"


@pytest.fixture
def start_trainer(study_folder):
    """Start a trainer with the options of `trainer_app`. It stops on `stop`, or with the test."""
    with ExitStack() as stack:

        def start(folder=study_folder, **options):
            own = stack.enter_context(ExitStack())
            address = own.enter_context(serving(trainer_app(folder, **options)))
            trainer = own.enter_context(Trainer(address, folder, options.get("access")))
            trainer.stop = own.close
            return trainer

        yield start


@pytest.fixture
def trainer(start_trainer):
    return start_trainer()


@pytest.fixture
def classroom(start_trainer):
    return start_trainer(access=Access.create())
