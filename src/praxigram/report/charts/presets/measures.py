"""Charts of measures: their spread, their correlations, and one operator against the others."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from praxigram.report.blocks import Badge, Spec
from praxigram.report.charts.base import Axis, Reference, with_unit
from praxigram.report.charts.grids import Shading, heatmap
from praxigram.report.charts.plots import lines
from praxigram.report.charts.rows import dots, strips
from praxigram.report.charts.theme import BLUE, DIVERGING, GREEN, GREY, MUTED, ORANGE, Look
from praxigram.report.formatting import number, shortened

# Gaps beyond this many standard deviations are drawn at the edge, so all pages share one scale.
_REACH = 3.0
_VERDICTS = {"behind": "▼ Clearly behind", "ahead": "▲ Clearly ahead"}
_UNCLEAR = "No clear gap"


@dataclass(frozen=True)
class Box:
    """The five numbers of a box plot, the decimals to write them with, and their unit."""

    title: str
    low: float
    q1: float
    median: float
    q3: float
    high: float
    decimals: int
    unit: str = ""

    @property
    def numbers(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in ("low", "q1", "median", "q3", "high")}

    def share(self, value: float) -> float:
        """Where a value lies, from the lowest run (0) to the highest (1)."""
        span = self.high / 2 - self.low / 2
        return (value / 2 - self.low / 2) / span if span else 0.5

    def words(self, value: float) -> str:
        return f"{number(value, self.decimals)} {self.unit}".strip()


class Pair(NamedTuple):
    """Two measures, by their places among the titles."""

    first: int
    second: int
    correlation: float | None
    marked: bool


class Gap(NamedTuple):
    """A row: `lead` and its interval are in standard deviations, and positive is better."""

    title: str
    figures: str
    lead: float
    low: float | None
    high: float | None
    verdict: str


def box_plot(box: Box) -> Spec:
    """One measure over all runs."""
    tip = f"Median {box.words(box.median)}, from {box.words(box.low)} to {box.words(box.high)}"
    frame = pl.DataFrame([{"label": "", "tip": tip, **box.numbers}])
    return strips(frame, Axis(with_unit(box.title, box.unit)))


def runs_on_boxes(
    boxes: Sequence[Box],
    runs: Sequence[tuple[Badge, Sequence[float | None]]],
    ids: Sequence[str],
) -> Spec:
    """Some runs, each a badge and a value for each box, against the spread of all runs."""
    rows: list[Spec] = []
    for place, box in enumerate(boxes):
        ends = " to ".join(map(box.words, sorted({box.low, box.high})))
        shares = {name: box.share(value) for name, value in box.numbers.items()}
        rows.append({"label": box.title, "tip": f"All runs: {ends}", "note": ends, **shares})
        rows += [
            {"label": box.title, "value": box.share(value), "tip": box.words(value), "run": run}
            | {"group": _named(badge) or None}
            for (badge, figures), run in zip(runs, ids, strict=True)
            if (value := figures[place]) is not None
        ]
    looks = {
        _named(badge): Look(badge.colour) for badge, _ in sorted(runs, key=lambda r: r[0].mark)
    }
    axis = Axis("From the lowest run to the highest", (0, 1), percent=True)
    frame = pl.DataFrame(rows, infer_schema_length=None)
    return strips(
        frame, axis, dot="One run", box="Middle half of all runs", middle="Median", looks=looks
    )


def _named(badge: Badge) -> str:
    return badge.text or (
        f"Profile {badge.mark}" if badge.mark.isdigit() else badge.mark and "No profile"
    )


def correlation_matrix(titles: Sequence[str], pairs: Sequence[Pair]) -> Spec:
    """The lower triangle, with each value written in its cell and marked pairs framed."""
    # Two measures may share a title, and must not share a row.
    names = [title + f" ({at + 1})" * (titles.count(title) > 1) for at, title in enumerate(titles)]
    cells = []
    for pair in sorted(pairs, key=lambda pair: max(pair[:2])):
        column, row = (names[place] for place in sorted(pair[:2]))
        text = number(pair.correlation, 2)
        tip = f"{shortened(column, 60)} with {shortened(row, 60)}: {text}"
        cells.append((row, column, pair.correlation or 0.0, text, tip, pair.marked))
    frame = pl.DataFrame(cells, ["label", "column", "value", "text", "tip", "framed"], orient="row")
    return heatmap(frame, Shading("Correlation", (-1, 0, 1), DIVERGING), columns=names[:-1])


def gap_plot(gaps: Sequence[Gap]) -> Spec:
    """Each gap with its interval, on an axis whose middle is the level of the others."""
    frame = pl.DataFrame(
        {
            "label": gap.title,
            "value": gap.lead,
            "low": gap.low,
            "high": gap.high,
            "group": _VERDICTS.get(gap.verdict, _UNCLEAR),
            "note": (_VERDICTS.get(gap.verdict, "")[:2] + gap.figures).replace(" ag", "\nag"),
            "tip": f"{shortened(gap.title)}: {gap.figures}",
        }
        for gap in gaps
    )
    colours = zip((*_VERDICTS.values(), _UNCLEAR), (ORANGE, GREEN, GREY), strict=True)
    return dots(
        frame,
        Axis("← worse · better →", (-_REACH, _REACH), numbered=False),
        looks={name: Look(colour) for name, colour in colours},
        marked=[Reference(0, "The others")],
    )


def trial_plot(points: Sequence[tuple[float, float, float | None]], title: str) -> Spec:
    """Draw trial, own value and the others' mean, for two or more trials in their order."""
    own, others = "This operator", "The others’ mean"
    rows: list[tuple[object, ...]] = [(own, trial, value, value) for trial, value, _ in points]
    rows += [(others, trial, value, None) for trial, _, value in points if value is not None]
    schema = {"group": pl.String} | dict.fromkeys(("x", "y", "observed"), pl.Float64)
    looks = {own: Look(BLUE), others: Look(MUTED, (4, 3))}
    frame = pl.DataFrame(rows, schema, orient="row")
    return lines(frame, Axis("Trial"), Axis(title), looks=looks, height=130)
