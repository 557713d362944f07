"""Competency scores, from whatever a study has to rest them on."""

from pathlib import Path
from typing import Any

from praxigram import competency
from praxigram.competency import CompetencyResult
from praxigram.metrics import MetricsResult
from praxigram.readers import read_references
from praxigram.study import Study
from praxigram.suites import Suite


def score_competency(
    study: Study,
    *,
    metrics: MetricsResult | None = None,
    suite: Suite | str | Path | None = None,
    references: Any = None,
    resamples: int = 10_000,
    seed: int = 0,
    jobs: int | None = None,
) -> CompetencyResult:
    """Score each operator on each behaviour, and compare the operators, with 95% intervals."""
    if isinstance(references, str | Path):
        references = read_references(references)
    return competency.score_competency(
        study, suite=suite, references=references, resamples=resamples, seed=seed, jobs=jobs
    )


def metrics_allow_competency(metrics: MetricsResult) -> bool:
    """Whether any measured run names its operator."""
    return metrics.table["operator"].count() > 0
