import pytest
from typer.testing import CliRunner

from praxigram.cli.app import app


@pytest.fixture
def praxigram():
    """Run the command, check its exit status, and give all that it printed."""

    def run(*arguments, status=0):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    return run
