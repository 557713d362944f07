"""Suites: what a benchmark's tasks are, and which behaviours they test."""

from praxigram.suites.loading import (
    FILE_NAME,
    FOR_METRICS,
    SHIPPED,
    is_for_metrics,
    load_suite,
    suite_for,
    suite_of,
)
from praxigram.suites.suite import Behaviour, MeasureScale, Suite, Task

__all__ = [
    "FILE_NAME",
    "FOR_METRICS",
    "SHIPPED",
    "Behaviour",
    "MeasureScale",
    "Suite",
    "Task",
    "is_for_metrics",
    "load_suite",
    "suite_for",
    "suite_of",
]
