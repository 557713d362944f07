"""The Study: tidy tables, checked once, that every source makes and every analysis takes."""

from praxigram.study.finding import Finding, Priority
from praxigram.study.omission import Omission
from praxigram.study.result import Result
from praxigram.study.schema import RUN_KEYS
from praxigram.study.study import Study

__all__ = ["RUN_KEYS", "Finding", "Omission", "Priority", "Result", "Study"]
