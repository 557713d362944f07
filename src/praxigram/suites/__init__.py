"""Suites: what a benchmark's tasks are, and which behaviours they test."""

from praxigram.suites.loading import SHIPPED, load_suite, suite_for
from praxigram.suites.suite import Behaviour, Suite, Task

__all__ = ["SHIPPED", "Behaviour", "Suite", "Task", "load_suite", "suite_for"]
