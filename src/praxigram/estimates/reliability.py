"""How far a measure tells operators apart, for every ranking and advice that rests on it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl
from polars import col

from praxigram.estimates.fitting import layout_of, practised
from praxigram.stats.reliability import Intraclass, runs_needed, spearman_brown
from praxigram.study import Finding, Measures, Priority

POOR = 0.5
"""Below this reliability, most of the differences between operators' means are luck."""

# Tasks that scatter this many times as much as others are on other scales, as a benchmark's games
# are. Ten runs make such a ratio unlikely by chance, even with skewed noise.
_UNLIKE_SPREADS, _FEWEST_FOR_A_SPREAD = 10, 10


@dataclass(frozen=True)
class Reliability:
    """The model of one measure's variances.

    Attributes
    ----------
    standardised
        Whether each task's values were divided by their own standard deviation.
    """

    model: Intraclass
    standardised: bool

    @property
    def known(self) -> bool:
        """Whether there is an intraclass correlation."""
        return self.model.estimable and not self.model.steady

    @property
    def usual_runs(self) -> int:
        """How many runs the median operator has."""
        return int(np.quantile(self.model.design.runs, 0.5, method="lower"))

    @property
    def usual_effective_runs(self) -> float:
        """The same, with the repeats of a task counted at their worth."""
        return float(np.quantile(self.model.effective_runs, 0.5, method="lower"))

    @property
    def of_usual_mean(self) -> float:
        """The reliability of that operator's mean."""
        return float(spearman_brown(self.model.icc, self.usual_effective_runs))


def of_unknown_task(measures: Measures) -> pl.Series:
    """The runs whose task's difficulty cannot be allowed for, in a study where most have a task."""
    task = measures.runs["task"]
    return task.is_null() & (2 * task.count() > len(task))


def reliability_of(measures: Measures, name: str) -> Reliability | None:
    """That of one of the measures, computed once. None if no operator's run has a value."""

    def fitted() -> Reliability | None:
        values = measures.runs[name]
        usable = values.is_not_null() & measures.runs["operator"].is_not_null()
        if not (usable := usable & ~of_unknown_task(measures)).any():
            return None
        design, rows = layout_of(measures, usable)
        runs = practised(measures).select("task", value=values)[rows]
        spread = col("value").std().over("task")
        telling = (pl.len().over("task") >= _FEWEST_FOR_A_SPREAD) & (spread > 0)
        spreads = runs.select(spread.filter(telling)).to_series().to_numpy()
        unlike = bool(len(spreads)) and spreads.max() > _UNLIKE_SPREADS * spreads.min()
        if unlike:
            deviation = col("value") - col("value").mean().over("task")
            runs = runs.select(value=pl.when(spread > 0).then(deviation / spread).otherwise(0))
        return Reliability(Intraclass(runs["value"].to_numpy(), design), bool(unlike))

    return measures.remembered(("reliability", name), fitted)


def reliabilities(measures: Measures, names: Iterable[str]) -> dict[str, Reliability]:
    """Those of these measures that have one."""
    found = {name: reliability_of(measures, name) for name in names}
    return {name: one for name, one in found.items() if one and one.known}


def unreliable_parts(measures: Measures, weights: Mapping[str, float]) -> Iterator[Finding]:
    """A warning, if a ranking by these weights rests on measures that hardly tell people apart."""
    found = reliabilities(measures, weights)
    weak = [name for name, one in found.items() if one.of_usual_mean < POOR]
    if not weak:
        return
    weak.sort(key=lambda name: -abs(weights[name]))
    share = sum(abs(weights[name]) for name in weak) / sum(map(abs, weights.values()))
    values = {
        "measures": [
            {"measure": measures[name].title, "reliability": found[name].of_usual_mean}
            for name in weak
        ],
        "share": share,
        "usual_runs": found[weak[0]].usual_runs,
        "runs_needed": runs_needed(found[weak[0]].model.icc),
    }
    priority = Priority.DETAIL if share >= 1 / 2 else Priority.LIMIT
    yield Finding("standing.unreliable", values, priority=priority)
