"""Run every analysis that a study allows."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import polars as pl

from praxigram.analyze.analysis import Analysis
from praxigram.analyze.attempts import Attempts
from praxigram.analyze.profiles import find_profiles
from praxigram.competency import score_competency, summarize_performance
from praxigram.errors import InputError
from praxigram.metrics import compute_metrics
from praxigram.shapes import fit_shape
from praxigram.skill import assess_skill
from praxigram.study import Result, Study
from praxigram.suites import Suite, suite_of
from praxigram.tasks import learn_task

Outcome = TypeVar("Outcome", bound=Result)

_DRIVERS = {"driver", "dog", "sheepdog", "robot", "predator", "pursuer"}


@dataclass
class _Attempts(Attempts):
    """Attempts that keep their results."""

    results: list[Result] = field(default_factory=list)

    def keep(self, name: str, analysis: Callable[[], Outcome]) -> Outcome | None:
        if (result := self(name, analysis)) is not None:
            self.results.append(result)
        return result


def analyze_study(
    study: Study,
    *,
    suite: Suite | str | Path | None = None,
    references: pl.DataFrame | None = None,
    seed: int = 0,
    jobs: int | None = None,
) -> Analysis:
    """Run every analysis that the data allows, each with its defaults.

    One that cannot run is listed in `Analysis.skipped`, and does not cost the others.

    Parameters
    ----------
    suite, references
        The benchmark that the scores come from, as for `score_competency`.

    Raises
    ------
    InputError
        If none can run.
    """
    attempt = _Attempts()
    if study.has("tracks") or study.has("landmarks"):
        driver = _driver(study)
        attempt.keep("shape models", lambda: fit_shape(study, driver=driver, seed=seed, jobs=jobs))
    if study.has("scores"):
        chosen = suite_of(study, suite)
        attempt.keep("performance results", lambda: summarize_performance(study, suite=chosen))
        attempt.keep(
            "competency scores",
            lambda: score_competency(
                study, suite=chosen, references=references, seed=seed, jobs=jobs
            ),
        )
    if study.has("steps") or study.has("signals"):
        skill = attempt.keep("skill results", lambda: assess_skill(study, seed=seed, jobs=jobs))
        if study.has("steps"):
            attempt.keep(
                "task models", lambda: learn_task(study, skill=skill, seed=seed, jobs=jobs)
            )
    if study.has("events"):
        if metrics := attempt.keep("metrics", lambda: compute_metrics(study)):
            attempt.keep(
                "profiles", lambda: find_profiles(study, metrics=metrics, seed=seed, jobs=jobs)
            )
    elif not attempt.results and not attempt.skipped:
        attempt.keep("profiles", lambda: find_profiles(study, seed=seed, jobs=jobs))
    if not attempt.results:
        raise InputError(" ".join(dict.fromkeys(omission.reason for omission in attempt.skipped)))
    return Analysis(study, tuple(attempt.results), tuple(attempt.skipped))


def _driver(study: Study) -> str | None:
    """The one role whose name says that it drives the others, if the tracks have such."""
    if not study.has("tracks") or "role" not in study.table("tracks").columns:
        return None
    roles = set(study.table("tracks")["role"].drop_nulls().unique().str.to_lowercase())
    drivers = roles & _DRIVERS
    return drivers.pop() if len(drivers) == 1 < len(roles) else None
