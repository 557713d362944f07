"""The class report, built in a process that yields to those who fly."""

import os
import subprocess
import sys
import threading
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from praxigram.live.trainer.course import Course

# The size of each journal when the report's build began. Journals only grow, so this tells what
# the report lacks, whatever the clock or a copy of the folder does to the files' times.
_COVERED = ".flights.json"
_SETTINGS = ".settings.json"
_Sizes = TypeAdapter(dict[str, int])
_THREAD_POOLS = ("POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")
_LOWEST_PRIORITY = 19


class ClassReport:
    """Builds the report of a study folder, one build at a time, and says how that stands.

    Attributes
    ----------
    page
        The report, which stays whole while another is built or if that fails.
    """

    def __init__(self, folder: Path, course: Course) -> None:
        self._course = course
        self._folder = folder.absolute()
        self.page = self._folder / "report" / "report.html"
        self._lock = threading.RLock()
        self._build: tuple[subprocess.Popen[bytes], threading.Thread] | None = None
        self._failure = ""
        self._closed = False

    def start(self) -> dict[str, Any]:
        """Begin a build unless one is under way, and give the `status`."""
        with self._lock:
            if self._build is None and not self._closed:
                self._failure = ""
                sizes, settings = self._journal_sizes(), self._course.in_force.model_dump_json()
                try:
                    process = _analyze(self._folder, self.page.parent, settings)
                except OSError as error:
                    self._failure = f"The analysis could not start: {error.strerror}."
                else:
                    waiter = threading.Thread(
                        target=self._wait, args=(process, sizes, settings), daemon=True
                    )
                    self._build = process, waiter
                    waiter.start()
            return self.status()

    def status(self) -> dict[str, Any]:
        """Say how the report stands.

        Returns
        -------
        dict
            ``state`` is "none", "building", "ready" or "failed", and ``message`` says so in words.
            If there is a page, in any state, ``built`` is its time and ``flown_since`` counts the
            runs that it lacks, in whole or part. Otherwise they are None and 0.
            ``settings_changed`` says whether the class has been set up otherwise since.
        """
        with self._lock:
            found = self.page.is_file()
            if self._build is not None:
                state, message = "building", "Building the report. Trainees can go on flying."
            elif self._failure:
                state, message = "failed", self._failure
            elif found:
                state, message = "ready", "The report is ready."
            else:
                state, message = "none", "No report has been built yet."
            built = datetime.fromtimestamp(self.page.stat().st_mtime, UTC) if found else None
            return {
                "state": state,
                "message": message,
                "built": built.isoformat(timespec="seconds") if built else None,
                "flown_since": self._flown_since() if found else 0,
                "settings_changed": found and self._settings_changed(),
            }

    def close(self) -> None:
        """Stop any build, and begin no other."""
        with self._lock:
            self._closed, build = True, self._build
        if build is not None:
            process, waiter = build
            process.terminate()
            waiter.join()

    def _wait(self, process: subprocess.Popen[bytes], sizes: dict[str, int], settings: str) -> None:
        _, said = process.communicate()
        with self._lock:
            self._build = None
            if process.returncode:
                self._failure = _failure(said.decode(errors="replace"), process.returncode)
                return
            # Without the record, every run counts as flown since, which errs on the safe side.
            with suppress(OSError):
                self.page.with_name(_COVERED).write_bytes(_Sizes.dump_json(sizes))
                self.page.with_name(_SETTINGS).write_bytes(settings.encode())

    def _settings_changed(self) -> bool:
        try:
            used = self.page.with_name(_SETTINGS).read_bytes()
        except OSError:
            return True
        return used != self._course.in_force.model_dump_json().encode()

    def _flown_since(self) -> int:
        try:
            covered = _Sizes.validate_json(self.page.with_name(_COVERED).read_bytes())
        except (OSError, ValidationError):
            covered = {}
        return len(self._journal_sizes().items() - covered.items())

    def _journal_sizes(self) -> dict[str, int]:
        try:
            with os.scandir(self._folder / "flights") as files:
                return {
                    file.name: file.stat().st_size for file in files if file.name.endswith(".jsonl")
                }
        except OSError:
            return {}


def _analyze(study: Path, output: Path, settings: str) -> subprocess.Popen[bytes]:
    # -P keeps files in the working folder from being imported in place of libraries.
    command = [sys.executable, "-P", "-m", "praxigram.live.trainer.class_analysis"]
    process = subprocess.Popen(
        [*command, str(study), str(output), settings],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        env=os.environ | dict.fromkeys(_THREAD_POOLS, "1") | {"PYTHONIOENCODING": "utf-8"},
        creationflags=getattr(subprocess, "IDLE_PRIORITY_CLASS", 0),
    )
    if sys.platform != "win32":
        with suppress(ProcessLookupError):
            os.setpriority(os.PRIO_PROCESS, process.pid, _LOWEST_PRIORITY)
    return process


def _failure(said: str, code: int) -> str:
    """The command's own error, or the last line of a crash."""
    if error := f"\n{said}".partition("\nError: ")[2].strip():
        return error
    last = said.strip().rpartition("\n")[2]
    return f"The analysis stopped with status {code}. {last}".strip()
