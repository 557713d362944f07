"""Answers from records of people and AI agents doing tasks.

Start with `read`, pass its `Study` to `analyze_study` or to one analysis, and `save` the outcome.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from praxigram._version import __version__
from praxigram.errors import InputError

if TYPE_CHECKING:
    from praxigram.analyze import Analysis, analyze_study, assign_profiles, find_profiles
    from praxigram.capture import capture_study
    from praxigram.competency import score_competency, summarize_performance
    from praxigram.metrics import Metric, compute_metrics
    from praxigram.output import save
    from praxigram.readers import read
    from praxigram.shapes import fit_shape
    from praxigram.skill import assess_skill
    from praxigram.study import Study
    from praxigram.tasks import check_runs, learn_task

__all__ = [
    "Analysis",
    "InputError",
    "Metric",
    "Study",
    "__version__",
    "analyze_study",
    "assess_skill",
    "assign_profiles",
    "capture_study",
    "check_runs",
    "compute_metrics",
    "find_profiles",
    "fit_shape",
    "learn_task",
    "read",
    "save",
    "score_competency",
    "summarize_performance",
]

# Imported on first use, so that `praxigram --help` loads no numerical library.
_PACKAGES = {
    "analyze": ("Analysis", "analyze_study", "assign_profiles", "find_profiles"),
    "capture": ("capture_study",),
    "competency": ("score_competency", "summarize_performance"),
    "metrics": ("Metric", "compute_metrics"),
    "numerics": (),
    "output": ("save",),
    "profiles": (),
    "readers": ("read",),
    "shapes": ("fit_shape",),
    "simulation": (),
    "skill": ("assess_skill",),
    "study": ("Study",),
    "suites": (),
    "tasks": ("check_runs", "learn_task"),
}


def __getattr__(name: str) -> Any:
    if name in _PACKAGES:
        return import_module(f"praxigram.{name}")
    for package, names in _PACKAGES.items():
        if name in names:
            return getattr(import_module(f"praxigram.{package}"), name)
    raise AttributeError(f"module 'praxigram' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*__all__, *_PACKAGES])
