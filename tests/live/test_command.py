import socket

import pytest
import typer
from typer.testing import CliRunner

from praxigram.cli import live


@pytest.fixture
def refusal(model_file):
    def run(*options):
        app = typer.Typer()
        app.command()(live.guide)
        result = CliRunner().invoke(app, [str(model_file), *map(str, options)])
        assert result.exit_code == 2, result.output
        return result.output

    return run


def test_a_port_in_use(refusal):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "is in use" in refusal("--port", taken.getsockname()[1])


def test_a_missing_extra(refusal, monkeypatch):
    monkeypatch.setattr(live, "find_spec", lambda name: None)
    assert "praxigram[live]" in refusal()


def test_recordings_of_another_task(refusal, tmp_path):
    (tmp_path / "steps.csv").write_text("run,task,step\n1,coffee,grind\n")
    assert "lacks the task of the runs, which are of 'coffee'" in refusal(
        "--replay", tmp_path / "steps.csv"
    )
