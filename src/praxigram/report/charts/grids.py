"""Charts of rows and columns: profiles by trial, and shares in a table."""

from collections.abc import Mapping, Sequence

from praxigram.report.blocks import Badge, Spec
from praxigram.report.charts.axes import text_width
from praxigram.report.charts.canvas import canvas, layer
from praxigram.report.charts.theme import DIVERGING, MUTED, RULE, WHITE
from praxigram.report.formatting import shortened

_WIDTH, _ROW = 335, 20


def badge_grid(
    rows: Mapping[str, Sequence[tuple[int, Badge]]], columns: Sequence[str], *, axis: str
) -> Spec:
    """A row for each name, with each of its badges in the column of that number."""
    names = [shortened(name, 15) for name in rows]
    left = 12 + max(map(text_width, names))
    side = min((_WIDTH - left) / len(columns), 44)
    labels, cells, marks = [], [], []
    for place, (name, badges) in enumerate(zip(names, rows.values(), strict=True)):
        y = _ROW * place
        labels.append({"x": 0, "y": y + _ROW / 2, "text": name})
        for column, badge in badges:
            x = left + side * column
            told = {"tooltip": f"{name}, {columns[column]}: {badge.text}"}
            box = {"x": x, "x2": x + side - 1, "y": y + 1, "y2": y + _ROW - 1}
            cells.append(box | {"color": badge.colour} | told)
            middle = {"x": x + side / 2 - 0.5, "y": y + _ROW / 2 + 1}
            marks.append(middle | {"color": badge.ink, "text": badge.mark} | told)
    foot = _ROW * len(rows)
    layers = [
        layer("rect", cells, cornerRadius=2),
        layer("text", marks, fontSize=11),
        layer("text", labels, align="left"),
        *_axis(columns, axis, left, side, foot),
    ]
    return canvas(left + side * len(columns), foot + 36, layers)


def stacked_shares(
    stacks: Sequence[Sequence[tuple[Badge, int]]], columns: Sequence[str], *, axis: str
) -> Spec:
    """For each column a bar of full height, split by its counts, with their total above."""
    left, top, height = 36, 18, 190
    side = min((_WIDTH - left) / len(columns), 60)
    cells, marks, totals = [], [], []
    for column, stack in enumerate(stacks):
        total, x, y = sum(count for _, count in stack), left + side * column, float(top)
        if side >= 7 * len(f"{total:,}") + 3:
            totals.append({"x": x + side / 2, "y": 8, "text": f"{total:,}"})
        for badge, count in stack:
            tall = height * count / total
            told = {"tooltip": f"{badge.text}: {count:,} of {total:,}"}
            box = {"x": x + 1, "x2": x + side - 1, "y": y, "y2": y + tall}
            cells.append(box | {"color": badge.colour} | told)
            if tall >= 12:
                middle = {"x": x + side / 2, "y": y + tall / 2 + 1}
                marks.append(middle | {"color": badge.ink, "text": badge.mark} | told)
            y += tall
    scale = [{"x": left - 4, "y": top + height * (1 - s), "text": f"{s:.0%}"} for s in (0, 0.5, 1)]
    scale += [{"x": left - 4, "y": 6, "text": "runs"}] if totals else []
    layers = [
        layer("rect", cells, stroke=WHITE, strokeWidth=0.5),
        layer("text", marks, fontSize=11),
        layer("text", totals, color=MUTED, fontSize=11),
        layer("text", scale, align="right", color=MUTED, fontSize=11),
        *_axis(columns, axis, left, side, top + height),
    ]
    return canvas(left + side * len(columns), top + height + 36, layers)


def share_grid(rows: Mapping[str, Sequence[int]], badges: Sequence[Badge]) -> Spec:
    """Counts, with a column for each badge, each shaded by its share of the column."""
    names = [shortened(name, 20) for name in rows]
    left, top, tall = 12 + max(map(text_width, names)), 26, 24
    side = min(max((_WIDTH - left) / len(badges), 30), 60)
    totals = [sum(column) for column in zip(*rows.values(), strict=True)]
    labels, cells, counts = [], [], []
    for place, (name, row) in enumerate(zip(names, rows.values(), strict=True)):
        y = top + tall * place
        labels.append({"x": left - 8, "y": y + tall / 2, "text": name})
        for column, (count, total) in enumerate(zip(row, totals, strict=True)):
            x, told = left + side * column, {"tooltip": f"{count:,} of {total:,} runs"}
            box = {"x": x + 1, "x2": x + side - 1, "y": y + 1, "y2": y + tall - 1}
            cells.append(box | {"color": count / max(total, 1)} | told)
            text = f"{count:,}" if count < 10_000 else f"{count // 1000}k"
            counts.append({"x": x + side / 2, "y": y + tall / 2 + 1, "text": text} | told)
    shaded = layer("rect", cells)
    scale = {"range": list(DIVERGING[1:]), "interpolate": "rgb", "zero": True}
    shaded["encoding"]["color"] |= {"type": "quantitative", "scale": scale, "legend": None}
    heads = [({"x": left + side * (at + 0.5), "y": 11}, badge) for at, badge in enumerate(badges)]
    layers = [
        shaded,
        layer("text", counts, fontSize=11),
        layer("text", labels, align="right"),
        layer("circle", [at | {"color": b.colour} for at, b in heads], size=380, opacity=1),
        layer("text", [at | {"color": b.ink, "text": b.mark} for at, b in heads], dy=1),
    ]
    apart = {"resolve": {"scale": {"color": "independent"}}}
    return canvas(left + side * len(badges), top + tall * len(rows), layers) | apart


def _axis(columns: Sequence[str], title: str, left: float, side: float, y: float) -> list[Spec]:
    """The columns' names, as many as fit side by side, over a title."""
    names = [shortened(name, 11) for name in columns]
    every = int((6 * max(map(len, names)) + 4) // side) + 1
    shown = [
        {"x": left + side * (at + 0.5), "y": y + 12, "text": names[at]}
        for at in range(0, len(names), every)
    ]
    right = left + side * len(names)
    return [
        layer("rule", [{"x": left, "x2": right, "y": y + 2}], color=RULE),
        layer("text", shown, color=MUTED, fontSize=11),
        layer("text", [{"x": (left + right) / 2, "y": y + 28, "text": title}], color=MUTED),
    ]
