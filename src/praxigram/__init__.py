"""Answers from records of people and AI agents doing tasks.

Start with `read`, pass its `Study` to `analyze_study` or to one analysis, and `save` the outcome.
"""

import gc
from importlib import import_module
from typing import TYPE_CHECKING, Any

from praxigram._version import __version__
from praxigram.errors import ClusterError, FailureError, InputError
from praxigram.registry import provide

if TYPE_CHECKING:
    from praxigram.analyze import Analysis, Outcome, register_analysis
    from praxigram.api import (
        analyze_gaze,
        analyze_study,
        assess_reliability,
        assign_profiles,
        check_standard,
        compare_conditions,
        compute_metrics,
        find_profiles,
        fit_learning,
        fit_model,
        measure_runs,
        save,
        score_competency,
        summarize_performance,
    )
    from praxigram.api.shapes import fit_shape
    from praxigram.api.skill import assess_skill
    from praxigram.api.tasks import check_runs, learn_task
    from praxigram.capture import capture_study
    from praxigram.metrics import Metric
    from praxigram.numerics.parallel import on_cluster
    from praxigram.readers import describe, read
    from praxigram.readers.formats import register_reader
    from praxigram.study import Finding, Measure, Measures, Omission, Priority, Result, Study
    from praxigram.study.measures import register_measure

__all__ = [
    "Analysis",
    "ClusterError",
    "FailureError",
    "Finding",
    "InputError",
    "Measure",
    "Measures",
    "Metric",
    "Omission",
    "Outcome",
    "Priority",
    "Result",
    "Study",
    "__version__",
    "analyze_gaze",
    "analyze_study",
    "assess_reliability",
    "assess_skill",
    "assign_profiles",
    "capture_study",
    "check_runs",
    "check_standard",
    "compare_conditions",
    "compute_metrics",
    "describe",
    "find_profiles",
    "fit_learning",
    "fit_model",
    "fit_shape",
    "learn_task",
    "measure_runs",
    "on_cluster",
    "read",
    "register_analysis",
    "register_measure",
    "register_reader",
    "save",
    "score_competency",
    "summarize_performance",
]

# All is imported on first use, so that `praxigram --help` loads no numerical library.
_HOMES = {
    "Analysis": "analyze",
    "Finding": "study",
    "Measure": "study",
    "Measures": "study",
    "Metric": "metrics",
    "Omission": "study",
    "Outcome": "analyze",
    "Priority": "study",
    "Result": "study",
    "Study": "study",
    "assess_skill": "api.skill",
    "capture_study": "capture",
    "check_runs": "api.tasks",
    "describe": "readers",
    "fit_shape": "api.shapes",
    "learn_task": "api.tasks",
    "on_cluster": "numerics.parallel",
    "read": "readers",
    "register_analysis": "analyze",
    "register_measure": "study.measures",
    "register_reader": "readers.formats",
}
_PACKAGES = (
    *("analyze", "capture", "compare", "competency", "learning", "metrics", "numerics", "output"),
    *("profiles", "readers", "shapes", "simulation", "skill", "stats", "study", "suites", "tasks"),
    *("gaze", "reliability", "standards"),
)

provide("reader", "praxigram.readers.formats")
provide("measure", "praxigram.study.measures")
provide("analysis", "praxigram.analyze.builtin")
provide("view", "praxigram.report.views")


def __getattr__(name: str) -> Any:
    if name in _PACKAGES:
        return import_module(f"praxigram.{name}")
    if name in __all__:
        collecting = gc.isenabled()
        gc.disable()  # All that imports make lives on, so searching it for cycles is lost time.
        try:
            return getattr(import_module(f"praxigram.{_HOMES.get(name, 'api')}"), name)
        finally:
            if collecting:
                gc.enable()
    raise AttributeError(f"module 'praxigram' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*__all__, *_PACKAGES])
