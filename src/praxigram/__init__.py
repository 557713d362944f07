"""Answers from records of people and AI agents doing tasks.

Start with `read`, pass its `Study` to `analyze_study` or to one analysis, and `save` the outcome.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from praxigram._version import __version__
from praxigram.errors import ClusterError, InputError
from praxigram.registry import provide

if TYPE_CHECKING:
    from praxigram.analyze import Analysis
    from praxigram.api import (
        analyze_study,
        assess_skill,
        assign_profiles,
        check_runs,
        compute_metrics,
        find_profiles,
        fit_learning,
        fit_shape,
        learn_task,
        score_competency,
        summarize_performance,
    )
    from praxigram.capture import capture_study
    from praxigram.metrics import Metric
    from praxigram.numerics.parallel import on_cluster
    from praxigram.output import save
    from praxigram.readers import read
    from praxigram.study import Result, Study

__all__ = [
    "Analysis",
    "ClusterError",
    "InputError",
    "Metric",
    "Result",
    "Study",
    "__version__",
    "analyze_study",
    "assess_skill",
    "assign_profiles",
    "capture_study",
    "check_runs",
    "compute_metrics",
    "find_profiles",
    "fit_learning",
    "fit_shape",
    "learn_task",
    "on_cluster",
    "read",
    "save",
    "score_competency",
    "summarize_performance",
]

# All is imported on first use, so that `praxigram --help` loads no numerical library.
_HOMES = {
    "Analysis": "analyze",
    "Metric": "metrics",
    "Result": "study",
    "Study": "study",
    "capture_study": "capture",
    "on_cluster": "numerics.parallel",
    "read": "readers",
    "save": "output",
}
_PACKAGES = (
    *("analyze", "capture", "competency", "learning", "metrics", "numerics", "output"),
    *("profiles", "readers", "shapes", "simulation", "skill", "study", "suites", "tasks"),
)

provide("view", "praxigram.report.views")


def __getattr__(name: str) -> Any:
    if name in _PACKAGES:
        return import_module(f"praxigram.{name}")
    if name in __all__:
        return getattr(import_module(f"praxigram.{_HOMES.get(name, 'api')}"), name)
    raise AttributeError(f"module 'praxigram' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*__all__, *_PACKAGES])
