import os
import subprocess
import sys
import time

import polars as pl
import pytest

import praxigram
from praxigram.live.trainer.class_report import ClassReport
from praxigram.live.trainer.course import Course
from praxigram.live.trainer.logbook import Logbook
from praxigram.simulation.uav.mission import shipped_missions
from tests.live.trainer.scripted_runs import record


def report_of(folder):
    return ClassReport(folder, Course(folder, shipped_missions()))


def settled(report):
    while (status := report.status())["state"] == "building":
        time.sleep(0.02)
    return status


@pytest.fixture
def stand_in(monkeypatch):
    """Run a line of Python in place of the analysis, and give the processes that are started."""
    real, started = subprocess.Popen, []

    def use(code):
        def launch(_, **options):
            started.append(real([sys.executable, "-S", "-c", code], **options))
            return started[-1]

        monkeypatch.setattr(subprocess, "Popen", launch)
        return started

    return use


def test_a_built_report_outlives_a_restart_and_is_never_input(study_folder):
    logbook = Logbook(study_folder)
    finished = record(logbook, "trainee-01")
    flying = logbook.start("trainee-02", finished.engine.mission, simulated=True)
    before = praxigram.read(study_folder)
    report = report_of(study_folder)
    assert report.status()["state"] == "none"

    assert report.start()["state"] == "building"
    status = settled(report)

    assert (status["state"], status["flown_since"]) == ("ready", 0)
    assert pl.read_csv(report.page.with_name("metrics.csv"))["run"].to_list() == [finished.run]
    after = praxigram.read(study_folder)
    assert after.files == before.files
    assert after.tables.keys() == before.tables.keys()
    assert after.runs.equals(before.runs)

    flying.advance(40)
    flying.close()
    record(logbook, "trainee-03", until=20)
    assert report_of(study_folder).status() == status | {"flown_since": 2}


def test_one_build_runs_at_a_time_at_low_priority_and_stops_on_closing(tmp_path, stand_in):
    started = stand_in("import time; time.sleep(600)")
    report = report_of(tmp_path)
    states = [report.start()["state"] for _ in range(3)]
    priority = os.getpriority(os.PRIO_PROCESS, started[0].pid)

    report.close()
    report.start()

    assert states == ["building"] * 3
    assert priority == 19
    assert [process.poll() is None for process in started] == [False]


@pytest.mark.parametrize(
    ("code", "message"),
    [
        (
            "raise SystemExit('A warning\\nError: No room for Zoë.\\nFree some.')",
            "No room for Zoë.\nFree some.",
        ),
        ("raise MemoryError('8 GiB')", "The analysis stopped with status 1. MemoryError: 8 GiB"),
    ],
    ids=["refusal", "crash"],
)
def test_a_failure_is_told_and_keeps_the_earlier_report(tmp_path, stand_in, code, message):
    report = report_of(tmp_path)
    report.page.parent.mkdir()
    report.page.write_text("earlier")
    stand_in(code)

    report.start()
    status = settled(report)

    assert (status["state"], status["message"]) == ("failed", message)
    assert status["built"]
    stand_in("pass")
    report.start()
    assert settled(report)["state"] == "ready"
