"""The charts of a performance result, and their files under the names that CREW gives them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any, TypeVar

import polars as pl

from praxigram.competency.performance import PerformanceResult
from praxigram.competency.performance.runs import (
    CALLS,
    INPUT_TOKENS,
    MOST_POINTS,
    OUTPUT_TOKENS,
    rate_of,
)
from praxigram.report.blocks import Spec
from praxigram.report.charts.axes import fitted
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

_WIDTH, _PLOT_HEIGHT = 640, 280
_POINTS_IN_ALL, _FEWEST_POINTS = 500_000, 40
_LONGEST_STEM = 80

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
        tokens = [name for name in self._result.usage if name != CALLS]
        for rows in self._result.costs.filter(task=task).partition_by("cost"):
            calls = rows["cost"][0] == "calls"
            what = "API calls" if calls else "Tokens" if tokens[1:] else USAGE_TITLES[tokens[0]]
            pairs = [
                (Spread(self._looks[who], n, *ends[:3]), Spread(self._looks[who], n, *ends[3:]))
                for _, _, who, n, *ends in rows.iter_rows()
            ]
            draw = partial(point_chart, pairs[:LOOKS], across=f"{what} per run", up="Final score")
            marks = "Disc: the means, nudged if hidden. Cross: lowest to highest run."
            title = f"Score against {what if calls else what.lower()}"
            yield Figure("score_vs_cost", title, sentences(marks, _cut(pairs)), draw)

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


def pictures(result: PerformanceResult) -> dict[str, Spec]:
    """Each chart that the data allows, by the name of its PNG file."""
    lines = max(result.curves.n_unique(["task", "operator", "metric"]), 1)
    share = MOST_POINTS if result.curves.height <= _POINTS_IN_ALL else _POINTS_IN_ALL // lines
    figures = Figures(result, max(share, _FEWEST_POINTS))
    files = {}
    for task, stem in file_stems(result.runs["task"].unique()).items():
        for figure in (*figures.scores(task), *figures.usage(task)):
            title = f"{fitted(task, 380, 16)}: {figure.title}"
            files[f"{stem}_{figure.name}.png"] = _drawn(figure, title)
        # The script and the tutorial give this chart different names.
        files[f"{stem}_final_cumulative_score_bar.png"] = files[f"{stem}_final_score_bar.png"]
    return files | {
        f"{figure.name}.png": _drawn(figure, figure.title) for figure in figures.teams()
    }


def file_stems(tasks: Iterable[str]) -> dict[str, str]:
    """Begin each task's files with a name that is safe, and its own, on any disk.

    A name that needs no change has first claim to itself. No stem is reserved on Windows once the
    chart's name follows it, and no chart's name ends in another's, so whole names differ too.

    >>> file_stems(["a/b", "A_b", "../x"])
    {'A_b': 'A_b', '../x': 'x', 'a/b': 'a_b-2'}
    """
    stems, taken = {}, set()
    numbers = count(2)
    for task in sorted(tasks, key=lambda task: (_safe(task) != task, task)):
        stem = _safe(task)
        while _as_on_disk(stem) in taken:
            stem = f"{_safe(task)}-{next(numbers)}"
        taken.add(_as_on_disk(stem))
        stems[task] = stem
    return stems


def _safe(task: str) -> str:
    words = re.sub(r"[^\w-]+", "_", unicodedata.normalize("NFC", task)).lstrip("_-")
    return words.encode()[:_LONGEST_STEM].decode(errors="ignore") or "task"


def _as_on_disk(name: str) -> str:
    # Windows compares in upper case, which joins a few letters that case folding keeps apart.
    return unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", name).upper().casefold())


def _drawn(figure: Figure, title: str) -> Spec:
    return figure.draw(Sheet(_WIDTH, _PLOT_HEIGHT, title, figure.key))


def _cut(operators: Sequence[Any]) -> str:
    return f"The first {LOOKS} of {len(operators):,} operators." if len(operators) > LOOKS else ""
