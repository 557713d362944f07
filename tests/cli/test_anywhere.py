"""The command on machines and in pipelines that are less kind than a developer's."""

import os
import subprocess
import sys
from contextlib import suppress

import polars as pl
import pytest


def competency(folder, operator="a"):
    """The command that scores one operator's four passes in six tasks, into the subfolder out."""
    scores = {"operator": operator, "task": list("uvwxyz"), "score": [0, 1, 1, 0, 1, 1]}
    pl.DataFrame(scores).write_csv(file := folder / "scores.csv")
    return [sys.executable, "-m", "praxigram", "competency", file, "-o", folder / "out"]


def test_a_closed_pipe_costs_neither_the_results_nor_the_status(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [*competency(tmp_path), "--no-report"],
        stdout=writer,
        stderr=subprocess.PIPE,
        check=False,
    )
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")
    assert (tmp_path / "out/aggregates.csv").exists()


def test_at_a_terminal_the_first_line_does_not_follow_a_progress_bar(tmp_path):
    pty = pytest.importorskip("pty")
    screen, terminal = pty.openpty()
    command, shown = [*competency(tmp_path), "--no-report"], b""
    env = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(command, stdout=terminal, stderr=terminal, env=env):
        os.close(terminal)
        with suppress(OSError):  # Linux ends a terminal's output so.
            while more := os.read(screen, 4096):
                shown += more
    os.close(screen)
    before, found, _ = shown.partition(b"Input:")
    assert found
    assert b"Reading" in before
    assert b"Reading" not in before.rpartition(b"\x1b[2K")[2]  # That code erases the line.


def test_a_windows_code_page_does_not_stop_the_findings(tmp_path):
    done = subprocess.run(
        [*competency(tmp_path, "模型"), "--no-report"],
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
        check=True,
    )
    assert b"?? has a success rate of 0.67" in done.stdout
    assert "模型" in (tmp_path / "out/aggregates.csv").read_text(encoding="utf-8")


def test_a_report_is_whole_where_no_cache_can_be_written(tmp_path):
    subprocess.run(
        competency(tmp_path),
        env=os.environ | dict.fromkeys(("HOME", "XDG_CACHE_HOME"), str(tmp_path / "scores.csv")),
        capture_output=True,
        check=True,
    )
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "success rate of 0.67" in page
    assert "window.vegaEmbed = (holder)" not in page  # The stand-in for the chart libraries.


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    """A file stands where each cache folder would, which stops even root."""
    (tmp_path / "__pycache__").touch()
    (tmp_path / "loops.py").write_text(
        "import sys\n"
        "from praxigram.numerics.kernels import kernel\n"
        "@kernel\n"
        "def double(x): return 2 * x\n"
        "@kernel\n"
        "def quadruple(x): return double(double(x))\n"
        "print('numba' in sys.modules, quadruple(3), 'numba' in sys.modules)\n"
    )
    blocked = dict.fromkeys(
        ("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(tmp_path / "loops.py")
    )
    done = subprocess.run(
        [sys.executable, tmp_path / "loops.py"],
        env=os.environ | blocked,
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stdout == "False 12 True\n"


def test_a_command_imports_no_large_analysis_that_it_does_not_use(tmp_path):
    python, *command = competency(tmp_path)
    done = subprocess.run(
        [python, "-X", "importtime", *command], capture_output=True, text=True, check=True
    )
    names = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    packages = {".".join(name.split(".")[:2]) for name in names}
    assert "praxigram.competency" in packages
    large = {f"praxigram.{name}" for name in ("capture", "profiles", "shapes", "skill", "tasks")}
    assert packages & {*large, "numba.core", "scipy.stats"} == set()
