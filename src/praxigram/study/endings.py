"""How runs ended, from the words of a `status` column."""

import polars as pl
from polars import col

from praxigram.study.omission import Omission
from praxigram.study.result import run_names
from praxigram.study.spellings import VERDICTS, plain_words
from praxigram.study.study import Study

ERROR, TIMEOUT = "error", "timeout"

_FAULTS = dict.fromkeys(("error", "errored", "crash", "crashed", "exception", "oom"), ERROR)
_FAULTS |= dict.fromkeys(("timeout", "time_out", "timed_out", "timedout"), TIMEOUT)
# A run that "failed" ran to its end without solving its task, and its score says so.
_FAILED = ("fail", "failed", "failure", "unresolved", "unsuccessful")
_PASSED = (
    *("ok", "done", "complete", "completed", "finished"),
    *("success", "successful", "pass", "passed", "resolved"),
)
_FINISHED = ("", "keep", "discard", *_PASSED, *_FAILED)
_WORD = plain_words(col("status").cast(pl.String)).str.replace_all("[ -]", "_")


def faults_of(table: pl.DataFrame) -> pl.Series:
    """For each row, "error" or "timeout" if its status says so, and else null.

    >>> faults_of(pl.DataFrame({"status": ["Crash", "ok", "timed out"]})).to_list()
    ['error', None, 'timeout']
    """
    if "status" not in table.columns:
        return pl.Series("status", [None], pl.String).new_from_index(0, table.height)
    fault = _WORD.replace_strict(_FAULTS, default=None, return_dtype=pl.String)
    return table.select(fault).to_series()


def says_failed(words: pl.Series) -> pl.Series:
    """Whether each word says that its run failed. Null for a word that says neither.

    >>> says_failed(pl.Series(["Pass", "timed out", "no", "B"])).to_list()
    [False, True, True, None]
    """
    meanings = dict.fromkeys((*_FAULTS, *_FAILED, *(bad for _, bad in VERDICTS)), True)
    meanings |= dict.fromkeys((*_PASSED, *(good for good, _ in VERDICTS)), False)
    failed = _WORD.replace_strict(meanings, default=None, return_dtype=pl.Boolean)
    return words.to_frame("status").select(failed).to_series()


def score_faults(study: Study) -> pl.Series:
    """The same for each row of the scores table, whether it or the runs table has the status."""
    of_runs = faults_of(study.runs).gather(study.run_rows("scores"))
    return faults_of(study.table("scores")).fill_null(of_runs)


def without_crashes(runs: pl.DataFrame) -> tuple[pl.DataFrame, tuple[Omission, ...]]:
    """The runs that did not end in an error. A crash logs whatever is at hand, often zeros."""
    crashed = faults_of(runs).eq_missing(ERROR)
    if not crashed.any():
        return runs, ()
    names = run_names(runs.filter(crashed))
    return runs.filter(~crashed), (Omission("run", "its status is an error", names, "broke_off"),)


def unknown_statuses(study: Study) -> list[str]:
    """The statuses that are no known word. Their runs count as finished."""
    tables = (study.table(name) for name in ("runs", "scores") if study.meets([f"{name}.status"]))
    unknown = ~_WORD.is_in([*_FAULTS, *_FINISHED])
    return sorted(
        {w for t in tables for w in t.select("status").unique().filter(unknown)["status"]}
    )
