"""What passes between the layers: the Study, its Measures, and a Result with its findings."""

from praxigram.study.finding import Finding, Priority
from praxigram.study.measure import Measure
from praxigram.study.measures import Measures
from praxigram.study.omission import Omission
from praxigram.study.result import Result
from praxigram.study.schema import RUN_KEYS
from praxigram.study.study import Study

__all__ = ["RUN_KEYS", "Finding", "Measure", "Measures", "Omission", "Priority", "Result", "Study"]
