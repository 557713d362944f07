"""Run every analysis that a study allows."""

from collections.abc import Callable
from typing import TypeVar

from praxigram.analyze.analysis import Analysis
from praxigram.analyze.profiles import find_profiles
from praxigram.errors import InputError
from praxigram.metrics import compute_metrics
from praxigram.study import Omission, Result, Study

Outcome = TypeVar("Outcome", bound=Result)


def analyze_study(study: Study, *, seed: int = 0, jobs: int | None = None) -> Analysis:
    """Run every analysis that the data allows, each with its defaults.

    One that cannot run is listed in `Analysis.skipped`, and does not cost the others.

    Raises
    ------
    InputError
        If none can run.
    """
    results: list[Result] = []
    skipped: list[Omission] = []

    def attempt(name: str, analysis: Callable[[], Outcome]) -> Outcome | None:
        try:
            result = analysis()
        except InputError as error:
            skipped.append(Omission("analysis", str(error), (name,)))
            return None
        results.append(result)
        return result

    if not study.has("events"):
        attempt("profiles", lambda: find_profiles(study, seed=seed, jobs=jobs))
    elif metrics := attempt("metrics", lambda: compute_metrics(study)):
        attempt("profiles", lambda: find_profiles(study, metrics=metrics, seed=seed, jobs=jobs))
    if not results:
        raise InputError(" ".join(omission.reason for omission in skipped))
    return Analysis(study, tuple(results), tuple(skipped))
