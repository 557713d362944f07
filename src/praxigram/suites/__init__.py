"""Suites: what a benchmark's tasks are, and which behaviours they test."""

from praxigram.suites.loading import FILE_NAME, SHIPPED, load_suite, suite_for, suite_of
from praxigram.suites.suite import Behaviour, Suite, Task

__all__ = [
    "FILE_NAME",
    "SHIPPED",
    "Behaviour",
    "Suite",
    "Task",
    "load_suite",
    "suite_for",
    "suite_of",
]
