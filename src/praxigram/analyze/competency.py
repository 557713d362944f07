"""Competency scores, from whatever a study has to rest them on."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl
from polars import col

from praxigram.competency import CompetencyResult, PerformanceResult
from praxigram.competency.classes import (
    Entrants,
    ScoredRuns,
    score_as_benchmark,
    score_measures,
    score_runs,
    score_together,
    why_apart,
)
from praxigram.competency.classes.joint import stated_metric
from praxigram.competency.outcomes import Errors, Outcomes, outcomes_of
from praxigram.competency.scoring.samples import Draws
from praxigram.competency.scoring.score import Reading, Tasks, score_benchmark, stated_references
from praxigram.errors import InputError
from praxigram.estimates import Overall
from praxigram.estimates.fitting import practised
from praxigram.metrics import MetricsResult, compute_metrics
from praxigram.metrics.compute import ONLY_SCORED
from praxigram.numerics.bootstrap import Method
from praxigram.readers import read_references
from praxigram.study import RUN_KEYS, Finding, Measures, Omission, Study
from praxigram.study.columns import plain_name
from praxigram.study.kinds import kinds_of
from praxigram.study.measure import (
    COUNTS,
    KNOWN,
    MISSION_MEASURES,
    SEVEN_METRICS,
    is_metrics_table,
    measure_of,
)
from praxigram.study.measures import beside
from praxigram.suites import FOR_METRICS, Suite, is_for_metrics, load_suite, suite_of
from praxigram.suites.loading import suite_files


def score_competency(
    study: Study,
    *,
    metrics: MetricsResult | None = None,
    performance: PerformanceResult | None = None,
    suite: Suite | str | Path | None = None,
    references: Any = None,
    tasks: Tasks | None = None,
    errors: Errors = "fail",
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
        the suite's figures. By default the study's own. Scores from 0 to 1 need none. Others, with
        neither references nor a suite, give only the probability of improvement.
    tasks
        Whether a benchmark's tasks are "sampled" from others like them, or "fixed". By default
        they are sampled where scores run from 0 to 1, unless a suite lists the tasks, runs have
        timesteps, or there are fewer than five.
    errors
        Whether runs that ended in an error or a timeout "fail", or are left out ("drop").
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
    inputs = _Inputs(study, metrics, performance, suite, references, Reading(tasks, errors))
    return _main(inputs, Draws(interval=interval, resamples=resamples, seed=seed, jobs=jobs))


def competency_results(
    study: Study,
    *,
    metrics: MetricsResult | None = None,
    performance: PerformanceResult | None = None,
    suite: Suite | str | Path | None = None,
    references: Any = None,
    tasks: Tasks | None = None,
    errors: Errors = "fail",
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
    inputs = _Inputs(study, metrics, performance, suite, references, Reading(tasks, errors))
    draws = Draws(interval=interval, resamples=resamples, seed=seed, jobs=jobs)
    works: dict[str, Callable[[], CompetencyResult]] = {
        "competency scores": lambda: _main(inputs, draws)
    }
    if inputs.has_measures and not inputs.by_measures:
        works["competencies from metrics"] = lambda: score_measures(inputs.scored_runs())
    if inputs.by_measures and study.has("scores"):
        works["the scores of tasks"] = lambda: replace(
            _main(inputs.for_scores(), draws), basis="scores"
        )
    if inputs.joint_drops_tasks and inputs.apart is None:
        works["the scores table alone"] = lambda: replace(_benchmark(inputs, draws), basis="scores")
    results, failures = [], []
    for name, work in works.items():
        try:
            results.append(work())
        except InputError as error:
            failures.append((name, error))
    if not results:
        raise failures[0][1]
    first, *rest = results
    lost = (
        Omission("analysis", str(error), (name,), "unsuitable_input") for name, error in failures
    )
    told = set(first.omissions)
    return (
        replace(first, omissions=(*first.omissions, *lost)),
        *(replace(r, omissions=tuple(o for o in r.omissions if o not in told)) for r in rest),
    )


def allows_competency(
    study: Study, metrics: MetricsResult | None = None, suite: Suite | str | Path | None = None
) -> bool:
    """Whether there are scores, a suite, or metrics of runs that name their operator."""
    if study.has("scores") or suite or suite_files(study):
        return True
    if any(measure.direction for measure in study.own_measures):
        return suite_of(study, None) is not None
    runs = metrics.table if metrics else study.runs
    # A log that gives only the user's measures has all seven metrics empty.
    if (
        metrics
        and study.own_measures
        and not any(m.name in runs and runs[m.name].count() for m in SEVEN_METRICS)
    ):
        return False
    return is_metrics_table(runs.columns) and runs["operator"].count() > 0


def class_overall(
    study: Study, *, metrics: MetricsResult | None = None, suite: Suite | str | Path | None = None
) -> Overall | None:
    """The overall score by which `score_competency` ranks a class, if its measures allow one."""
    inputs = _Inputs(study, metrics, None, suite, None, Reading())
    try:
        return inputs.scored_runs().overall if inputs.has_measures else None
    except InputError:  # The competencies say what is wrong. A shortlist has criteria of its own.
        return None


def _main(inputs: "_Inputs", draws: Draws) -> CompetencyResult:
    if inputs.by_measures:
        return score_measures(inputs.scored_runs())
    if (entrants := inputs.entrants) is None:
        return _benchmark(inputs, draws)
    if inputs.apart:
        alone = _benchmark(inputs, draws)
        names = tuple(entrants.runs["operator"].unique().sort())
        lost = Omission(
            "operator", "from the comparison with the scores table", names, "kept_apart"
        )
        return replace(
            alone, facts=(*alone.facts, inputs.apart), omissions=(*alone.omissions, lost)
        )
    both = (entrants, inputs.outcomes, inputs.suite, inputs.stated)
    if inputs.reading.tasks:
        result = score_as_benchmark(inputs.study, *both, draws=draws, reading=inputs.reading)
    else:
        result = score_together(*both, kinds=inputs.kinds, draws=draws)
    return replace(result, omissions=(*result.omissions, *inputs.unread))


def _benchmark(inputs: "_Inputs", draws: Draws) -> CompetencyResult:
    if inputs.outcomes is None:
        raise InputError(
            "The input has no scores, no events and no metrics to rest competencies on. Give a "
            "table of operator, task and score, or --suite FILE with measures that name columns "
            "of the runs table."
        )
    return score_benchmark(
        inputs.study,
        inputs.outcomes,
        inputs.suite,
        inputs.stated,
        draws,
        inputs.unread,
        inputs.reading,
    )


class _Inputs:
    """A study with its suite and references, and what competencies may rest on.

    Each part is worked out once, if it is needed.
    """

    def __init__(
        self,
        study: Study,
        metrics: MetricsResult | None,
        performance: PerformanceResult | None,
        suite: Suite | str | Path | None,
        references: Any,
        reading: Reading,
    ) -> None:
        self.reading = reading
        if isinstance(references, str | Path):
            references = read_references(references)
        self.study, self.suite, self.kinds = study, suite_of(study, suite), kinds_of(study)
        self.stated, self.unread = stated_references(study, references)
        self._given, self._performance = metrics, performance

    @property
    def has_measures(self) -> bool:
        """Whether the suite has behaviours that rest on measures, or the study has metrics."""
        if self.suite and self.suite.measured:
            return True
        named = self.study.runs["operator"].count() > 0
        return named and (self.study.has("events") or is_metrics_table(self.study.runs.columns))

    @property
    def by_measures(self) -> bool:
        """Whether the main result rests on measures, and not on the scores of tasks."""
        if self.suite and self.suite.measured:
            return not self.suite.by_tasks
        if self.study.has("scores") or self.stated is not None or self.suite:
            return False
        return self.study.has("events") or is_metrics_table(self.study.runs.columns)

    @property
    def measuring(self) -> Suite:
        """The suite to score measures by."""
        return self.suite if self.suite and self.suite.measured else load_suite(FOR_METRICS)

    def for_scores(self) -> "_Inputs":
        """The same, without the suite's measures, so that the scores of tasks come first."""
        other = copy(self)
        if self.suite:
            plain = self.suite.model_copy(
                update={"measures": {}, "behaviours": self.suite.by_tasks, "note": ""}
            )
            other.suite = plain if plain.tasks or plain.better == "lower" else None
        return other

    @cached_property
    def outcomes(self) -> Outcomes | None:
        """The final scores of the scores table."""
        if self._performance and self.reading.errors == "fail":
            return self._performance.outcomes
        return (
            outcomes_of(self.study, self.suite, self.reading.errors)
            if self.study.has("scores")
            else None
        )

    @cached_property
    def entrants(self) -> Entrants | None:
        """The operators outside the scores table, with a score column or else a metric."""
        outside = col("operator").is_not_null() & ~col("operator").is_in(self._tabled)
        runs = self.study.runs.filter(outside)

        def of(measures: Measures, name: str) -> pl.DataFrame:
            keys = practised(measures).with_columns(score=measures.runs[name])
            return keys.filter(outside)

        metric = stated_metric(self.study) or "score"
        measured = metric if is_metrics_table(runs.columns) else None
        if name := _column(runs, "final_score") or _column(runs, measured or "score"):
            return Entrants(of(Measures.of_table(self.study, [name]), name), measured)
        if not _column(runs, "targets") or self.metrics is None:
            return None
        own = of(self.metrics.measures, metric)
        return Entrants(own, metric, self._untold(self.metrics)) if own["score"].count() else None

    @cached_property
    def apart(self) -> Finding | None:
        """Why the operators outside the scores table cannot be compared with it, if so."""
        if self.entrants is None or self.outcomes is None:
            return None
        return why_apart(self.study, self.entrants, self.outcomes, self.suite)

    @property
    def joint_drops_tasks(self) -> bool:
        """Whether the scores table has tasks that no operator outside it ran."""
        if self.by_measures or self.entrants is None or self.outcomes is None:
            return False
        shared = self.entrants.sharing(self.outcomes, self.suite)["task"].n_unique()
        return shared < self.outcomes.finals["task"].n_unique()

    def scored_runs(self) -> ScoredRuns:
        """Each run's value in each behaviour that rests on measures."""
        suite = self.measuring
        if self._given is None:
            return score_runs(self._measures(suite), suite)
        # The competencies, the shortlist and the operators' pages then share one fit.
        key = suite.model_dump_json()
        return self._given.measures.remembered(
            key, lambda: score_runs(self._measures(suite), suite)
        )

    def _measures(self, suite: Suite) -> Measures:
        """The runs with the suite's measures, under the suite's names for them.

        A measure comes whole from the first that has it of the metrics, the runs table and the
        scores table, since two columns of one name need not be one quantity.
        """
        study = self.study
        of_events = any(plain_name(name) in (*KNOWN, *COUNTS) for name in suite.measures)
        metrics = self.metrics if of_events else self._given
        # The default suite's scales are the metrics' own, and fit no other column of their names.
        is_default = is_for_metrics(suite)
        finals = self.outcomes.finals if self.outcomes and not is_default else study.runs.clear()
        if metrics:
            scored = {name for one in suite.measured.values() for name in one.measures}
            by_mission = any(measure.name in scored for measure in MISSION_MEASURES)
            metrics = metrics.with_early_ends() if by_mission else metrics
            kept = _without(study.runs.select(RUN_KEYS), _without(metrics.excluded, finals))
            void, omissions = metrics.measures.false_starts, self._untold(metrics)
            table = beside(kept, metrics.table)
            measures = Measures.of(study, table, (), false_starts=void, omissions=omissions)
        else:
            measures = Measures.of(study, study.runs, ())
        known = {one.name: one for one in metrics.measures} if metrics else {}
        sources = [metrics.table] if metrics and is_default else [measures.runs, study.runs, finals]
        found = []
        for name, scale in suite.measures.items():
            for table in sources:
                if own := _column(table, name):
                    one = known.get(own) or measure_of(own, table.columns)
                    found.append(replace(one, name=name, better=scale.better))
                    values = table.select(RUN_KEYS).with_columns(table[own].alias(name))
                    measures = measures.adding(values, found[-1])
                    break
        # Operators who have only scores belong to the comparison of scores.
        if found and self._tabled:
            unmeasured = pl.all_horizontal(pl.selectors.by_name([m.name for m in found]).is_null())
            only_scored = col("operator").is_in(self._tabled).fill_null(False) & unmeasured
            return replace(measures, runs=measures.runs.filter(~only_scored.all().over("operator")))
        return measures

    @property
    def _tabled(self) -> list[str]:
        has_scores = self.study.has("scores")
        return self.study.table("scores")["operator"].unique().to_list() if has_scores else []

    @cached_property
    def metrics(self) -> MetricsResult | None:
        """The metrics of the logs, if there are any."""
        if self._given is None and self.study.has("events"):
            return compute_metrics(self.study)
        return self._given

    def _untold(self, metrics: MetricsResult) -> tuple[Omission, ...]:
        """What the metrics left out, unless the caller has their result, which says so."""
        omissions = () if self._given else metrics.omissions
        return tuple(omission for omission in omissions if omission.code != ONLY_SCORED)


def _column(table: pl.DataFrame, name: str) -> str | None:
    """The column of this name, in any spelling, if it has a value."""
    alike = (own for own in table.columns if plain_name(own) == plain_name(name))
    filled = [own for own in alike if own not in RUN_KEYS and table[own].count()]
    return name if name in filled else next(iter(filled), None)


def _without(runs: pl.DataFrame, others: pl.DataFrame) -> pl.DataFrame:
    return runs.join(others, on=RUN_KEYS, how="anti", nulls_equal=True, maintain_order="left")
