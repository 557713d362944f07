import httpx
import pytest

from praxigram.live.guidance import guidance_app
from tests.browser import chromium  # noqa: F401
from tests.servers import serving
from tests.tea import tea_model


@pytest.fixture(scope="session")
def tea_json():
    return tea_model().model_dump_json()


@pytest.fixture
def model_file(tea_json, tmp_path):
    path = tmp_path / "model" / "task.json"
    path.parent.mkdir()
    path.write_text(tea_json)
    return path


@pytest.fixture
def client(model_file):
    """A client of a real server of the test's own."""
    with (
        serving(guidance_app(model_file)) as address,
        httpx.Client(base_url=address, trust_env=False, verify=False) as client,
    ):
        yield client
