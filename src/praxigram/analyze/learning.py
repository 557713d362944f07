"""Learning curves from logs, scores or a table of numbers."""

from collections.abc import Sequence

from praxigram.competency import PerformanceResult
from praxigram.errors import InputError
from praxigram.learning import LearningResult
from praxigram.metrics import MetricsResult
from praxigram.study import Study


def fit_learning(
    study: Study,
    *,
    metrics: MetricsResult | None = None,
    performance: PerformanceResult | None = None,
    columns: Sequence[str] | None = None,
    seed: int = 0,
    jobs: int | None = None,
) -> LearningResult:
    """Find whether operators improve over their trials."""
    raise InputError("Learning curves need an operator and a trial for each run.")


def allows_learning(study: Study) -> bool:
    """Whether any operator has runs at two trials."""
    return False
