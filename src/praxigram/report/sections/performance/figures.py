"""The charts of a performance result, and their files under the names that CREW gives them."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count

import polars as pl
from polars import col

from praxigram.competency.performance import PerformanceResult
from praxigram.competency.performance.runs import (
    CALLS,
    INPUT_TOKENS,
    MOST_POINTS,
    OUTPUT_TOKENS,
    rate_of,
)
from praxigram.files import as_on_disk
from praxigram.report.blocks import Spec
from praxigram.report.charts.base import Axis, Entry, printable, titled
from praxigram.report.charts.plots import lines, points
from praxigram.report.charts.rows import bars
from praxigram.report.charts.theme import LOOKS, look_at
from praxigram.report.formatting import decimals_for, number, sentences, shortened
from praxigram.study import Omission
from praxigram.wording import counted

USAGE_TITLES = {CALLS: "API calls", INPUT_TOKENS: "Input tokens", OUTPUT_TOKENS: "Output tokens"}

MOST_PICTURED_TASKS = 30
"""The most tasks that get PNG files of their own. CREW-Wildfire has 17, with 13 files each."""

_POINTS_IN_ALL, _FEWEST_POINTS = 500_000, 40
_LONGEST_STEM = 80
_RANGE = "Lowest to highest run"
_COSTS = {"x": "cost_mean", "left": "cost_min", "right": "cost_max"}
_COSTS |= {"y": "score_mean", "low": "score_min", "high": "score_max"}


@dataclass(frozen=True)
class Figure:
    """A chart, and the words that go with it.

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
    spec: Spec


class Figures:
    """The charts of one result, with at most `most_points` on a curve.

    The operators of `ranking` come first, in its order. `still` charts are for PNG files.
    """

    def __init__(
        self,
        result: PerformanceResult,
        most_points: int,
        ranking: Sequence[str] = (),
        *,
        still: bool = False,
    ) -> None:
        self._result, self._most_points, self._still = result, most_points, still
        # A picture has its key under its title, and needs none in its legend.
        self._height, self._range = (280, "") if still else (190, _RANGE)
        self._ranks = {name: rank for rank, name in enumerate(ranking)}
        self._looks = {name: look_at(place) for place, name in enumerate(result.operators)}
        self._curves = result.curves.partition_by("task", as_dict=True)
        self._thinned = set(result.thinned)
        self._spreads = result.summary.partition_by("task", "metric", as_dict=True)

    def rank(self, operator: str) -> int:
        """The key that puts operators in order. It leaves those without a rank as they come."""
        return self._ranks.get(operator, len(self._ranks))

    def _drawn(self, rows: pl.DataFrame) -> tuple[pl.DataFrame, str]:
        """The rows of as many operators as can be told apart, by rank, and a note on any others."""
        names = sorted(rows["operator"].unique())
        order = {name: place for place, name in enumerate(sorted(names[:LOOKS], key=self.rank))}
        place = rows["operator"].replace_strict(order, default=None)
        cut = f"The first {LOOKS} of {len(names):,} operators." * (len(names) > LOOKS)
        placed = rows.with_columns(place=place).drop_nulls("place")
        return placed.sort("place", maintain_order=True), cut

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
            shown, cut = self._drawn(rows)
            costs, scores = (_ranges(shown, f"{side}_") for side in ("cost", "score"))
            tips = [
                f"{shortened(who)}: Final score {score}. {what} per run {cost}."
                for who, score, cost in zip(shown["operator"], scores, costs, strict=True)
            ]
            frame = shown.select(
                "operator", "task", group="operator", tip=pl.Series(tips), **_COSTS
            )
            axes = Axis(f"{what} per run"), Axis("Final score")
            key = [Entry(_RANGE, "line")]
            spec = points(frame, *axes, looks=self._looks, key=key, height=self._height)
            marks = "Symbol: the means. Cross: lowest to highest run."
            title = f"Score against {what if calls else what.lower()}"
            yield Figure("score_vs_cost", title, sentences(marks, cut), spec)

    def teams(self) -> Iterator[Figure]:
        """For each usage metric, its rate against the number of agents."""
        for metric in self._result.usage:
            rates = self._result.by_agents.filter(metric=rate_of(metric))
            if rates.height:
                rate = f"{USAGE_TITLES[metric]} per timestep"
                shown, cut = self._drawn(rates)
                frame = shown.select("operator", group="operator", x="agents", y="mean")
                spec = self._lines(frame, "Agents", rate)
                key = sentences("Mean of the runs with that many agents.", cut)
                yield Figure(f"{metric}_vs_agents", f"{rate}, by team size", key, spec)

    def _bars(self, task: str, metric: str, name: str, title: str, axis: str) -> Iterator[Figure]:
        if (task, metric) not in self._spreads:
            return
        rows, cut = self._drawn(self._spreads[task, metric])
        fewest, most = min(rows["runs"]), max(rows["runs"])
        runs = counted(most, "run") if fewest == most else f"{fewest:,} to {most:,} runs"
        key = f"Bar: mean of {runs}. Whisker: lowest to highest." if most > 1 else "One run each."
        decimals = decimals_for(rows["mean"])
        frame = rows.select(
            "operator",
            "task",
            label="operator",
            value="mean",
            low=pl.when(col("min") < col("max")).then("min"),
            high=pl.when(col("min") < col("max")).then("max"),
            colour=pl.Series([self._looks[who].colour for who in rows["operator"]]),
            note=pl.Series([number(mean, decimals) for mean in rows["mean"]]),
        )
        step = min(self._height // rows.height, self._height // 7)
        spec = bars(frame, Axis(axis), interval=self._range, notes="Mean", step=step)
        yield Figure(name, title, sentences(key, cut), spec)

    def _curve(self, task: str, metric: str, name: str, what: str, up: str) -> Iterator[Figure]:
        if (task,) not in self._curves:
            return
        rows, cut = self._drawn(self._curves[task,].filter(metric=metric))
        if rows.is_empty():
            return
        # The first point in each of so many even stretches, which keeps the last point too.
        stretch = pl.int_range(pl.len()) * (self._most_points - 1) // (pl.len() - 1).clip(1)
        kept = rows.filter(stretch.is_first_distinct().over("operator"))
        longest = max(kept.group_by("operator").len()["len"])
        thinned = task in self._thinned or kept.height < rows.height
        key = sentences(
            "Line: mean. Band: lowest to highest run.",
            f"Thinned to {longest} timesteps." if thinned else "",
            cut,
        )
        frame = kept.select(
            "operator", "task", group="operator", x="timestep", y="mean", low="min", high="max"
        )
        yield Figure(name, f"{what} over time", key, self._lines(frame, "Timestep", up))

    def _lines(self, frame: pl.DataFrame, across: str, up: str) -> Spec:
        return lines(
            frame,
            Axis(across),
            Axis(up),
            band=self._range,
            tips=not self._still,
            looks=self._looks,
            height=self._height,
        )


def _ranges(rows: pl.DataFrame, prefix: str) -> list[str]:
    """Each mean, and the range of its runs if they differ."""
    ends = rows.select(f"{prefix}{end}" for end in ("mean", "min", "max"))
    decimals = decimals_for(ends.to_series())
    written = ([number(value, decimals) for value in row] for row in ends.rows())
    return [mean + f" ({low} to {high})" * (low != high) for mean, low, high in written]


def unpictured(result: PerformanceResult) -> list[Omission]:
    """That the tasks get no PNG files of their own, if there are too many."""
    if (count := result.runs["task"].n_unique()) <= MOST_PICTURED_TASKS:
        return []
    reason = (
        f"They are drawn for up to {MOST_PICTURED_TASKS} tasks, and there are {count:,}. "
        "Any chart of the report can be saved from it."
    )
    return [Omission("analysis", reason, ("PNG files for each task",), "too_many_tasks")]


def pictures(result: PerformanceResult) -> dict[str, Spec]:
    """Each chart that the data allows, by the name of its PNG file."""
    count = max(result.curves.n_unique(["task", "operator", "metric"]), 1)
    share = MOST_POINTS if result.curves.height <= _POINTS_IN_ALL else _POINTS_IN_ALL // count
    figures = Figures(result, max(share, _FEWEST_POINTS), still=True)
    files = {}
    tasks = [] if unpictured(result) else result.runs["task"].unique().to_list()
    for task, stem in file_stems(tasks).items():
        for figure in (*figures.scores(task), *figures.usage(task)):
            title = f"{printable(task, 44)}: {figure.title}"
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
        while as_on_disk(stem) in taken:
            stem = f"{_safe(task)}-{next(numbers)}"
        taken.add(as_on_disk(stem))
        stems[task] = stem
    return stems


def _safe(task: str) -> str:
    words = re.sub(r"[^\w-]+", "_", unicodedata.normalize("NFC", task)).lstrip("_-")
    return words.encode()[:_LONGEST_STEM].decode(errors="ignore") or "task"


def _drawn(figure: Figure, title: str) -> Spec:
    return titled(figure.spec, title, figure.key)
