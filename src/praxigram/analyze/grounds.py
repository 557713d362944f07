"""What a study has for competencies to rest on. Each part is worked out once, if it is needed."""

from copy import copy
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl
from polars import col

from praxigram.competency import PerformanceResult
from praxigram.competency.classes import Entrants
from praxigram.competency.outcomes import Outcomes, outcomes_of
from praxigram.competency.scoring.score import stated_references
from praxigram.metrics import MetricsResult, compute_metrics
from praxigram.metrics.compute import ONLY_SCORED
from praxigram.readers import read_references
from praxigram.study import RUN_KEYS, Omission, Study
from praxigram.study.columns import plain_name
from praxigram.study.kinds import kinds_of
from praxigram.study.measure import COUNTS, KNOWN, is_metrics_table
from praxigram.suites import FOR_METRICS, Suite, is_for_metrics, load_suite, suite_of


class Grounds:
    """A study with its suite and references, and any results already drawn from it."""

    def __init__(
        self,
        study: Study,
        metrics: MetricsResult | None,
        performance: PerformanceResult | None,
        suite: Suite | str | Path | None,
        references: Any,
    ) -> None:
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

    def for_scores(self) -> "Grounds":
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
        if self._performance:
            return self._performance.outcomes
        return outcomes_of(self.study, self.suite) if self.study.has("scores") else None

    @cached_property
    def entrants(self) -> Entrants | None:
        """The operators outside the scores table, with a score column or else the Score metric."""
        outside = col("operator").is_not_null() & ~col("operator").is_in(self._tabled)
        runs = self.study.runs
        if runs.filter(outside).is_empty():
            return None
        for wanted in ("final_score", "score"):
            if (name := _column(runs, wanted)) and runs.filter(outside)[name].count():
                own = runs.select(*RUN_KEYS, score=self.study.run_numbers(name).fill_nan(None))
                return Entrants(own.filter(outside), is_metrics_table(runs.columns))
        if "targets" not in runs.columns or runs.filter(outside)["targets"].count() == 0:
            return None
        if self._metrics is None or not self._metrics.table.filter(outside)["score"].count():
            return None
        sizes = [self.study.run_numbers(name) for name in ("targets", "vehicles")]
        own = self._metrics.table.select(*RUN_KEYS, "score").filter(outside)
        return Entrants(_beside(own, runs.select(*RUN_KEYS, *sizes)), True, self._unmeasured)

    @property
    def joint_drops_tasks(self) -> bool:
        """Whether the scores table has tasks that no operator outside it ran."""
        if self.by_measures or self.entrants is None or self.outcomes is None:
            return False
        shared = self.entrants.sharing(self.outcomes, self.suite)["task"].n_unique()
        return shared < self.outcomes.finals["task"].n_unique()

    def measures(self) -> tuple[pl.DataFrame, tuple[Omission, ...]]:
        """The runs with the suite's measures, and what was left out in getting them.

        A measure comes whole from the first that has it of the metrics, the runs table and the
        scores table, since two columns of one name need not be one quantity.
        """
        suite, runs = self.measuring, self.study.runs
        of_events = any(plain_name(name) in (*KNOWN, *COUNTS) for name in suite.measures)
        metrics = self._metrics if of_events else self._given
        omissions = self._unmeasured if metrics else ()
        # The default suite's scales are the metrics' own, and fit no other column of their names.
        is_default = is_for_metrics(suite)
        finals = self.outcomes.finals if self.outcomes and not is_default else runs.clear()
        table = runs.select(RUN_KEYS)
        if metrics:
            false_starts = _without(metrics.excluded, finals)
            table = _without(table, false_starts)
        for name in suite.measures:
            if metrics and (own := _column(metrics.table, name)):
                part = metrics.table.select(*RUN_KEYS, col(own).cast(pl.Float64).alias(name))
            elif not (metrics and is_default) and (own := _column(runs, name)):
                part = runs.select(*RUN_KEYS, self.study.run_numbers(own).alias(name))
            elif own := _column(finals, name):
                part = finals.select(*RUN_KEYS, col(own).cast(pl.Float64).alias(name))
            else:
                continue
            table = _beside(table, part)
        # Operators who have only scores belong to the comparison of scores.
        unmeasured = pl.all_horizontal(pl.lit(True), pl.exclude(RUN_KEYS).is_null())
        only_scored = col("operator").is_in(self._tabled).fill_null(False) & unmeasured
        if table.width > len(RUN_KEYS):
            table = table.filter(~only_scored.all().over("operator"))
        return table, omissions

    @property
    def _tabled(self) -> list[str]:
        has_scores = self.study.has("scores")
        return self.study.table("scores")["operator"].unique().to_list() if has_scores else []

    @cached_property
    def _metrics(self) -> MetricsResult | None:
        if self._given is None and self.study.has("events"):
            return compute_metrics(self.study)
        return self._given

    @property
    def _unmeasured(self) -> tuple[Omission, ...]:
        """What the metrics left out, unless the caller has their result, which says so."""
        omissions = self._metrics.omissions if self._metrics and not self._given else ()
        return tuple(omission for omission in omissions if omission.code != ONLY_SCORED)


def _column(table: pl.DataFrame, name: str) -> str | None:
    """The column of this name, in any spelling, if it has a value."""
    alike = (own for own in table.columns if plain_name(own) == plain_name(name))
    filled = [own for own in alike if own not in RUN_KEYS and table[own].count()]
    return name if name in filled else next(iter(filled), None)


def _without(runs: pl.DataFrame, others: pl.DataFrame) -> pl.DataFrame:
    return runs.join(others, on=RUN_KEYS, how="anti", nulls_equal=True, maintain_order="left")


def _beside(runs: pl.DataFrame, more: pl.DataFrame) -> pl.DataFrame:
    return runs.join(more, on=RUN_KEYS, how="left", nulls_equal=True, maintain_order="left")
