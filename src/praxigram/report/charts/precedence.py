"""Which step must come before which, as a graph in layers.

Every step has a row of its own, so names of any length fit. Within a layer each step, and each
line that passes through, keeps to one lane; lines change lanes only between layers.
"""

from collections.abc import Mapping, Sequence
from graphlib import TopologicalSorter
from itertools import combinations, pairwise
from statistics import fmean
from typing import NamedTuple, TypeAlias

import numpy as np

from praxigram.report.blocks import Spec
from praxigram.report.charts.diagram import (
    LINE,
    WIDTH,
    Line,
    Point,
    diagram,
    layer,
    line_layers,
    text_rows,
    wrapped,
)
from praxigram.report.charts.theme import BLUE, GREY, RULE, WHITE
from praxigram.tasks.order.model import adjacency_matrix, transitive_closure, transitive_reduction

_SWEEPS = 6
_WIDEST_GRAPH, _WIDEST_LANE = 140, 26
_BAND = "#f3f5f7"

Rule: TypeAlias = tuple[str, str, bool]
"""The step before, the step after, and whether that order is enforced."""


class Lane(NamedTuple):
    """A step in its layer, or the lines from it or to it that pass through another."""

    level: int
    step: str
    kind: str = "step"


Link: TypeAlias = tuple[Lane, Lane, bool]


def rules_among(rules: Sequence[Rule], steps: Sequence[str]) -> list[Rule]:
    """The fewest rules that say the same of these steps, even by way of steps left out.

    >>> rules_among([("a", "b", True), ("b", "c", True), ("c", "d", False)], "acd")
    [('a', 'c', True), ('c', 'd', False)]
    """
    names = dict.fromkeys([*steps, *(step for rule in rules for step in rule[:2])])
    place = {step: row for row, step in enumerate(names)}
    found: dict[tuple[str, str], bool] = {}
    for firm in (False, True):
        graph = adjacency_matrix(
            ((a, b) for a, b, enforced in rules if enforced or not firm), place
        )
        kept = transitive_reduction(transitive_closure(graph)[: len(steps), : len(steps)])
        found |= {(steps[a], steps[b]): firm for a, b in np.argwhere(kept).tolist()}
    pairs = sorted(found, key=lambda pair: (place[pair[0]], place[pair[1]]))
    return [(*pair, found[pair]) for pair in pairs]


def arrange(rules: Sequence[Rule]) -> tuple[list[list[Lane]], list[Link]]:
    """Each layer's lanes from left to right, and the links between neighbouring layers.

    Lanes are sorted by the mean place of their neighbours, downwards and upwards in turn, and
    the order with the fewest crossings is kept (Sugiyama's method).
    """
    levels = _levels(rules)
    tried = []
    for links in (_links(rules, levels, shared=end) for end in (0, 1)):
        lanes = dict.fromkeys(lane for link in links for lane in link[:2])
        layers = [[x for x in lanes if x.level == n] for n in range(max(levels.values()) + 1)]
        tried.append((layers, links))
        for sweep in range(_SWEEPS):
            layers = _swept(layers, links, downwards=sweep % 2 == 0)
            tried.append((layers, links))
    return min(tried, key=lambda one: (crossings(*one), len(one[1])))


def crossings(layers: Sequence[Sequence[Lane]], links: Sequence[Link]) -> int:
    """How many pairs of links cross."""
    place = _places(layers)
    gaps: dict[int, list[tuple[float, float]]] = {}
    for upper, lower, _ in links:
        gaps.setdefault(upper.level, []).append((place[upper], place[lower]))
    pairs = (pair for gap in gaps.values() for pair in combinations(gap, 2))
    return sum((a - c) * (b - d) < 0 for (a, b), (c, d) in pairs)


def _links(rules: Sequence[Rule], levels: Mapping[str, int], *, shared: int) -> list[Link]:
    """Cut the rules at each layer. Those with the same start (0) or end (1) share a lane."""
    links: list[Link] = []
    for before, after, firm in rules:
        between = range(levels[before] + 1, levels[after])
        passing = (Lane(n, (before, after)[shared], "firm" if firm else "usual") for n in between)
        path = [Lane(levels[before], before), *passing, Lane(levels[after], after)]
        links += [(upper, lower, firm) for upper, lower in pairwise(path)]
    return list(dict.fromkeys(links))


def _levels(rules: Sequence[Rule]) -> dict[str, int]:
    earlier: dict[str, list[str]] = {}
    later: dict[str, list[str]] = {}
    for before, after, _ in rules:
        earlier.setdefault(after, []).append(before)
        later.setdefault(before, []).append(after)
    levels: dict[str, int] = {}
    for step in TopologicalSorter(earlier).static_order():
        levels[step] = max((levels[before] + 1 for before in earlier.get(step, [])), default=0)
    # A step sinks towards those that wait for it, wherever that shortens the lines.
    for step in reversed(list(levels)):
        if len(later.get(step, [])) > len(earlier.get(step, [])):
            levels[step] = min(levels[after] for after in later[step]) - 1
    return levels


def _places(layers: Sequence[Sequence[Lane]]) -> dict[Lane, float]:
    return {lane: n - (len(lanes) - 1) / 2 for lanes in layers for n, lane in enumerate(lanes)}


def _swept(layers: list[list[Lane]], links: list[Link], *, downwards: bool) -> list[list[Lane]]:
    neighbours: dict[Lane, list[Lane]] = {}
    for upper, lower, _ in links:
        lane, other = (lower, upper) if downwards else (upper, lower)
        neighbours.setdefault(lane, []).append(other)
    place, way, result = _places(layers), 1 if downwards else -1, []
    for lanes in layers[::way]:
        pull = {lane: fmean(place[n] for n in neighbours.get(lane, [lane])) for lane in lanes}
        result.append(sorted(lanes, key=pull.__getitem__))
        place |= _places(result[-1:])
    return result[::way]


def precedence_chart(rules: Sequence[Rule], labels: Mapping[str, str]) -> Spec:
    """Draw at least one rule, with each step under its label."""
    layers, links = arrange(rules)
    widest = max(map(len, layers))
    spacing = min(_WIDEST_LANE, _WIDEST_GRAPH / widest)
    margin = spacing * widest + 24
    x = {lane: margin / 2 + spacing * place for lane, place in _places(layers).items()}
    middle: dict[Lane, float] = {}
    bands, names, y = [], [], 0.0
    for level, lanes in enumerate(layers):
        top = y
        for lane in (lane for lane in lanes if lane.kind == "step"):
            lines = wrapped(labels[lane.step], WIDTH - margin - 6)
            middle[lane] = y + (LINE * len(lines) + 8) / 2
            names += text_rows(lines, margin, middle[lane], lane.step)
            y += LINE * len(lines) + 8
        bands.append({"x": 0, "x2": WIDTH, "y": top, "y2": y})
        shift = max((abs(x[a] - x[b]) for a, b, _ in links if a.level == level), default=0)
        y += 5 + min(shift / 2, 26)

    def route(upper: Lane, lower: Lane) -> list[Point]:
        leaves, enters = bands[upper.level]["y2"], bands[lower.level]["y"]
        start, end = middle.get(upper, leaves), middle.get(lower, bands[lower.level]["y2"])
        return [(x[upper], start), (x[upper], leaves), (x[lower], enters), (x[lower], end)]

    drawn = (
        Line(route(a, b), BLUE, 1.8) if firm else Line(route(a, b), GREY, 1.2, dashed=True)
        for a, b, firm in links
    )
    dots = [{"x": x[lane], "y": at} for lane, at in middle.items()]
    return diagram(
        bands[-1]["y2"],
        [
            layer("rect", bands, color=_BAND, cornerRadius=3),
            layer("rule", [dot | {"x2": margin - 4} for dot in dots], color=RULE),
            *line_layers(drawn),
            layer("circle", dots, color=BLUE, opacity=1, size=110, stroke=WHITE, strokeWidth=1),
            layer("text", names, align="left"),
        ],
    )
