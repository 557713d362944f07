"""Which charts a performance result has, and what each shows."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import polars as pl
from polars import col

from praxigram.competency.performance import PerformanceResult
from praxigram.competency.performance.runs import CALLS, INPUT_TOKENS, OUTPUT_TOKENS, rate_of
from praxigram.report.blocks import Spec
from praxigram.report.charts.comparison import (
    Line,
    Spread,
    bar_chart,
    evenly,
    line_chart,
    point_chart,
)
from praxigram.report.charts.sheet import LOOKS, Look, Sheet
from praxigram.report.formatting import sentences
from praxigram.wording import counted

USAGE_TITLES = {CALLS: "API calls", INPUT_TOKENS: "Input tokens", OUTPUT_TOKENS: "Output tokens"}

Mark = TypeVar("Mark", Spread, Line)


@dataclass(frozen=True)
class Figure:
    """A chart that is yet to be given a size.

    Attributes
    ----------
    name
        What CREW's scripts call it, without the task.
    key
        How to read its marks.
    """

    name: str
    title: str
    key: str
    draw: Callable[[Sheet], Spec]


class Figures:
    """The charts of one result, with at most `most_points` on a curve.

    The operators of `ranking` come first, in its order.
    """

    def __init__(
        self, result: PerformanceResult, most_points: int, ranking: Sequence[str] = ()
    ) -> None:
        self._result, self._most_points = result, most_points
        self._ranks = {name: rank for rank, name in enumerate(ranking)}
        self._looks = {name: Look(name, place) for place, name in enumerate(result.operators)}
        self._curves = result.curves.partition_by("task", as_dict=True)
        self._thinned = set(result.thinned)
        self._spreads: dict[tuple[str, str], list[Spread]] = defaultdict(list)
        for task, operator, metric, runs, mean, _, low, high in result.summary.iter_rows():
            self._spreads[task, metric].append(Spread(self._looks[operator], runs, mean, low, high))

    def rank(self, operator: str) -> int:
        """The key that puts operators in order. It leaves those without a rank as they come."""
        return self._ranks.get(operator, len(self._ranks))

    def _drawn(self, marks: Sequence[Mark]) -> list[Mark]:
        return sorted(marks[:LOOKS], key=lambda mark: self.rank(mark.look.name))

    def scores(self, task: str) -> Iterator[Figure]:
        """The final scores, the curve of the score and the lengths of the runs."""
        yield from self._bars(task, "score", "final_score_bar", "Final score", "Final score")
        yield from self._curve(task, "score", "cumulative_score", "Score", "Score")
        yield from self._bars(task, "run_length", "run_length_bar", "Run length", "Timesteps")

    def usage(self, task: str) -> Iterator[Figure]:
        """For each usage metric, its curve, its total and its rate."""
        for metric in self._result.usage:
            what = USAGE_TITLES[metric]
            total, rate = f"{what} per run", f"{what} per timestep"
            yield from self._curve(task, metric, metric, what, f"{what} so far")
            yield from self._bars(task, metric, f"final_{metric}_bar", total, total)
            yield from self._bars(task, rate_of(metric), f"rate_{metric}_bar", rate, rate)

    def costs(self, task: str) -> Iterator[Figure]:
        """The final score against the tokens, and against the calls, of the same runs."""
        usage = self._result.usage
        tokens = [name for name in usage if name != CALLS]
        costs = {"API calls": [CALLS]} if CALLS in usage else {}
        if tokens:
            costs = {"Tokens" if len(tokens) > 1 else USAGE_TITLES[tokens[0]]: tokens} | costs
        for what, metrics in costs.items():
            cost = pl.sum_horizontal(metrics, ignore_nulls=False)
            runs = self._result.runs.filter(task=task).select("operator", "score", cost=cost)
            rows = (
                runs.drop_nulls("cost")
                .group_by("operator", maintain_order=True)
                .agg(pl.len(), *_range_of("cost"), *_range_of("score"))
            )
            pairs = [
                (Spread(self._looks[who], n, *ends[:3]), Spread(self._looks[who], n, *ends[3:]))
                for who, n, *ends in rows.iter_rows()
            ]
            if pairs:
                draw = partial(
                    point_chart, pairs[:LOOKS], across=f"{what} per run", up="Final score"
                )
                marks = "Disc: the means, nudged if hidden. Cross: lowest to highest run."
                key = sentences(marks, _cut(pairs))
                named = what if metrics == [CALLS] else what.lower()
                yield Figure("score_vs_cost", f"Score against {named}", key, draw)

    def teams(self) -> Iterator[Figure]:
        """For each usage metric, its rate against the number of agents."""
        for metric in self._result.usage:
            rates = self._result.by_agents.filter(metric=rate_of(metric))
            if lines := self._lines(rates, "agents"):
                rate = f"{USAGE_TITLES[metric]} per timestep"
                draw = partial(
                    line_chart, self._drawn(lines), across="Agents", up=rate, bands=False
                )
                key = sentences("Mean of the runs with that many agents.", _cut(lines))
                yield Figure(f"{metric}_vs_agents", f"{rate}, by team size", key, draw)

    def _bars(self, task: str, metric: str, name: str, title: str, axis: str) -> Iterator[Figure]:
        if spreads := self._spreads.get((task, metric)):
            fewest, most = (pick(spread.runs for spread in spreads) for pick in (min, max))
            runs = counted(most, "run") if fewest == most else f"{fewest:,} to {most:,} runs"
            key = (
                f"Bar: mean of {runs}. Whisker: lowest to highest." if most > 1 else "One run each."
            )
            draw = partial(bar_chart, self._drawn(spreads), axis=axis)
            yield Figure(name, title, sentences(key, _cut(spreads)), draw)

    def _curve(self, task: str, metric: str, name: str, what: str, up: str) -> Iterator[Figure]:
        if (task,) not in self._curves:
            return
        rows = self._curves[task,].filter(metric=metric)
        if lines := self._lines(rows, "timestep"):
            kept = sum(len(line.points) for line in lines)
            points = max(len(line.points) for line in lines)
            thinned = task in self._thinned or kept < rows.height
            key = sentences(
                "Line: mean. Band: lowest to highest run.",
                f"Thinned to {points} timesteps." if thinned else "",
                _cut(lines),
            )
            draw = partial(line_chart, self._drawn(lines), across="Timestep", up=up)
            yield Figure(name, f"{what} over time", key, draw)

    def _lines(self, table: pl.DataFrame, across: str) -> list[Line]:
        groups = table.select("operator", across, "mean", "min", "max").partition_by(
            "operator", as_dict=True, include_key=False
        )
        return [
            Line(self._looks[operator], rows[evenly(rows.height, self._most_points)].rows())
            for (operator,), rows in sorted(groups.items())
        ]


def _range_of(name: str) -> list[pl.Expr]:
    ends = (col(name).mean(), col(name).min(), col(name).max())
    return [end.alias(f"{name}{place}") for place, end in enumerate(ends)]


def _cut(operators: Sequence[Any]) -> str:
    return f"The first {LOOKS} of {len(operators):,} operators." if len(operators) > LOOKS else ""
