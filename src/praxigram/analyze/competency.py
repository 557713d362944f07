"""Competency scores, from whatever a study has to rest them on."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from praxigram.analyze.grounds import Grounds
from praxigram.competency import CompetencyResult, PerformanceResult
from praxigram.competency.classes import score_measures, score_together, why_apart
from praxigram.competency.scoring.samples import Draws
from praxigram.competency.scoring.score import score_benchmark
from praxigram.errors import InputError
from praxigram.metrics import MetricsResult
from praxigram.numerics.bootstrap import Method
from praxigram.study import Omission, Study
from praxigram.study.measure import is_metrics_table
from praxigram.suites import Suite
from praxigram.suites.loading import suite_files


def score_competency(
    study: Study,
    *,
    metrics: MetricsResult | None = None,
    performance: PerformanceResult | None = None,
    suite: Suite | str | Path | None = None,
    references: Any = None,
    interval: Method = "small-sample",
    resamples: int = 10_000,
    seed: int = 0,
    jobs: int | None = None,
) -> CompetencyResult:
    """Score each operator on each behaviour, and compare the operators, with 95% intervals.

    A scores table is scored as a benchmark, and logs by their metrics. A study with both, on the
    same tasks, gives one comparison of everyone's scores. For the metrics of its people, give
    ``suite="operator-metrics"``. docs/competency.md has the methods.

    Parameters
    ----------
    metrics, performance
        Results already drawn from this study, which are then not computed again. Metrics of your
        own come in through `metrics`.
    suite
        The behaviours, with their tasks or measures: a shipped suite's name, or a TOML file.
        CREW-Wildfire's levels get theirs by default, and logs get "operator-metrics".
    references
        Each task's baseline and target score, as a file or a Polars or pandas frame. They win over
        the suite's figures. By default the study's own. Scores with neither references nor a suite
        give only the probability of improvement.
    interval
        A benchmark's intervals: "small-sample", or rliable's "percentile" bootstrap, which is too
        narrow with few runs.
    resamples
        The size of a benchmark's bootstrap.

    Examples
    --------
    >>> import polars as pl
    >>> scores = pl.DataFrame({"operator": "a", "task": ["x", "x", "y"], "score": [2, 4, 30]})
    >>> scale = pl.DataFrame({"task": ["x", "y"], "baseline": 0, "target": [4, 20]})
    >>> result = score_competency(Study(scores=scores), references=scale)
    >>> result.competency.select("behaviour", "score", "low", "high").rows()
    [('all', 0.875, 0.0, 1.0)]
    """
    grounds = Grounds(study, metrics, performance, suite, references)
    return _main(grounds, Draws(interval=interval, resamples=resamples, seed=seed, jobs=jobs))


def competency_results(
    study: Study,
    *,
    metrics: MetricsResult | None = None,
    performance: PerformanceResult | None = None,
    suite: Suite | str | Path | None = None,
    references: Any = None,
    interval: Method = "small-sample",
    resamples: int = 10_000,
    seed: int = 0,
    jobs: int | None = None,
) -> tuple[CompetencyResult, ...]:
    """The result of `score_competency`, then what else a mixed study warrants.

    That is the competencies from metrics (basis "metrics"), and the scores table on its own (basis
    "scores") if the first leaves out some of its tasks. One that the data does not allow is among
    the omissions of the first.
    """
    grounds = Grounds(study, metrics, performance, suite, references)
    draws = Draws(interval=interval, resamples=resamples, seed=seed, jobs=jobs)
    works: dict[str, Callable[[], CompetencyResult]] = {
        "competency scores": lambda: _main(grounds, draws)
    }
    if grounds.has_measures and not grounds.by_measures:
        works["competencies from metrics"] = lambda: _measured(grounds)
    if grounds.by_measures and study.has("scores"):
        works["the scores of tasks"] = lambda: replace(
            _main(grounds.for_scores(), draws), basis="scores"
        )
    if grounds.joint_drops_tasks and _apart(grounds) is None:
        works["the scores table alone"] = lambda: replace(
            _benchmark(grounds, draws), basis="scores"
        )
    results, failures = [], []
    for name, work in works.items():
        try:
            results.append(work())
        except InputError as error:
            failures.append((name, error))
    if not results:
        raise failures[0][1]
    first, *rest = results
    lost = (Omission("analysis", str(error), (name,)) for name, error in failures)
    told = set(first.omissions)
    return (
        replace(first, omissions=(*first.omissions, *lost)),
        *(replace(r, omissions=tuple(o for o in r.omissions if o not in told)) for r in rest),
    )


def allows_competency(
    study: Study, metrics: MetricsResult | None, suite: Suite | str | Path | None
) -> bool:
    """Whether there are scores, a suite, or metrics of runs that name their operator."""
    if study.has("scores") or suite or suite_files(study):
        return True
    runs = metrics.table if metrics else study.runs
    return is_metrics_table(runs.columns) and runs["operator"].count() > 0


def _main(grounds: Grounds, draws: Draws) -> CompetencyResult:
    if grounds.by_measures:
        return _measured(grounds)
    if (entrants := grounds.entrants) is None:
        return _benchmark(grounds, draws)
    if cause := _apart(grounds):
        alone = _benchmark(grounds, draws)
        names = tuple(entrants.runs["operator"].unique().sort())
        return replace(
            alone,
            facts=(
                *alone.findings[:1],
                f"The operators outside the scores table are kept apart from it. {cause}",
                *alone.findings[1:],
            ),
            omissions=(
                *alone.omissions,
                Omission("operator", "from the comparison with the scores table", names),
            ),
        )
    result = score_together(
        entrants, grounds.outcomes, grounds.suite, grounds.stated, kinds=grounds.kinds, draws=draws
    )
    return replace(result, omissions=(*result.omissions, *grounds.unread))


def _apart(grounds: Grounds) -> str | None:
    if grounds.entrants is None or grounds.outcomes is None:
        return None
    return why_apart(grounds.entrants, grounds.outcomes, grounds.suite, grounds.stated)


def _benchmark(grounds: Grounds, draws: Draws) -> CompetencyResult:
    if grounds.outcomes is None:
        raise InputError(
            "The input has no scores, no events and no metrics to rest competencies on. Give a "
            "table of operator, task and score, or --suite FILE with measures that name columns "
            "of the runs table."
        )
    return score_benchmark(
        grounds.study, grounds.outcomes, grounds.suite, grounds.stated, draws, grounds.unread
    )


def _measured(grounds: Grounds) -> CompetencyResult:
    runs, omissions = grounds.measures()
    return score_measures(runs, grounds.measuring, kinds=grounds.kinds, omissions=omissions)
