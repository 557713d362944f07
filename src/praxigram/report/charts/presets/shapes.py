"""Charts of shapes: the mean among its specimens, their scores, and the spectrum of the modes."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl
from polars import col

from praxigram.numerics.arrays import Floats, Ints
from praxigram.report.blocks import Spec
from praxigram.report.charts.base import Axis, Entry, printable
from praxigram.report.charts.grids import Shading, stacks, surface
from praxigram.report.charts.plots import lines, overlay, points
from praxigram.report.charts.theme import BLUE, GREY, INK, MUTED, PALETTE, WHITE, Look, look_at

MOST_GROUPS = len(PALETTE)
MOST_LABELS = 30

_LABEL_GAP = 0.045
_SHADES = ("#f4f7fa", "#bdd7ea", "#69a3cd", "#084a7e")
_MULTIPLE = "as a multiple of that used"
_OTHERS = "Others "  # The space keeps it apart from a group of that name.


def landmark_cloud(shapes: Floats, mean: Floats, labels: Sequence[str], *, span: float) -> Spec:
    """Dots for shapes (n, points, 2), and their mean. A length of `span` fills the picture."""
    under = [overlay(_xy(shapes).drop("path"), "circle", size=12, opacity=0.35)]
    over = []
    if len(labels) <= MOST_LABELS:
        ring = _xy(_closed(mean[None, ring_order(mean)]))
        under.insert(0, overlay(ring, "line", color=MUTED, strokeWidth=0.8))
        ways = label_directions(mean).round(2)
        names = _xy(mean[None]).with_columns(
            text=pl.Series([printable(label, 11) for label in labels]),
            across=ways[:, 0],
            up=ways[:, 1],
        )
        aside = {
            "align": {"expr": "datum.across>0.1?'left':datum.across<-0.1?'right':'center'"},
            "dx": {"expr": "9*datum.across"},
            "dy": {"expr": "-14*datum.up"},
        }
        over.append(overlay(names, "text", **aside))
    middle = (shapes[..., 0].min() + shapes[..., 0].max()) / 2
    reach = span * (0.7 if over else 0.5)  # Labels need room at both sides.
    x = Axis("", (middle - reach, middle + reach), numbered=False)
    return points(
        _xy(mean[None]).with_columns(colour=pl.lit(INK)),
        x,
        _bare(shapes[..., 1]),
        size=24 if over else 10,
        equal=True,
        under=under,
        over=over,
        key=[Entry("Mean", "dot", INK), Entry("Specimens", "dot", BLUE)],
        height=340,
    )


def specimen_plot(shape: Floats, mean: Floats) -> Spec:
    """One specimen's landmarks (points, 2), each joined to its place in the mean."""
    both = np.stack([shape, mean], axis=1)
    under = [
        overlay(_xy(both), "line", color=MUTED, strokeWidth=0.8),
        overlay(_xy([mean]).drop("path"), "circle", color=INK, size=14, opacity=1),
    ]
    key = [Entry("As given", "dot", BLUE), Entry("Mean", "dot", INK)]
    x, y = _bare(both[..., 0]), _bare(both[..., 1])
    return points(_xy([shape]), x, y, size=30, equal=True, under=under, key=key, height=170)


def outline_cloud(shapes: Floats, mean: Floats) -> Spec:
    """Faint outlines (n, points, 2) under their mean."""
    under = [
        overlay(_xy(_closed(shapes)), "line", strokeWidth=0.8, opacity=0.25),
        overlay(_xy(_closed(mean[None])), "line", color=INK, strokeWidth=2.5),
    ]
    return points(
        _xy(mean[None]).with_columns(colour=pl.lit(INK)),
        _bare(shapes[..., 0]),
        _bare(shapes[..., 1]),
        size=5,
        equal=True,
        under=under,
        key=[Entry("Mean outline", "line", INK), Entry("Frames", "line", BLUE)],
        height=340,
    )


def ring_order(points: Floats) -> Ints:
    """An order in which to join points (n, 2) so that the line never crosses itself."""
    centred = points - points.mean(axis=0)
    return np.argsort(np.arctan2(centred[:, 1], centred[:, 0]), kind="stable")


def label_directions(points: Floats) -> Floats:
    """For each point (n, 2), the way to its label that is clearest of other points and labels."""
    gap = _LABEL_GAP * np.ptp(points, axis=0).max()
    angles = np.arange(12) * np.pi / 6
    ways = np.column_stack([np.cos(angles), np.sin(angles)])
    chosen = np.empty_like(points)
    for at, point in enumerate(points):
        taken = np.vstack([np.delete(points, at, axis=0), points[:at] + gap * chosen[:at]])
        apart = np.linalg.norm((point + gap * ways)[:, None] - taken, axis=2)
        room = np.minimum(apart.min(axis=1), 1.5 * gap)
        chosen[at] = ways[np.argmax(room + 0.02 * ways @ (point - points.mean(axis=0)))]
    return chosen


def score_plot(
    groups: Mapping[str, Floats], rest: Floats, paths: Sequence[Floats], titles: Sequence[str]
) -> Spec:
    """A symbol for the scores (n, 2) of each group, grey dots for the rest, and grey paths."""
    named = {_OTHERS: rest, **groups}
    frame = pl.concat(
        _xy([scores]).drop("path").with_columns(group=pl.lit(name if groups else None, pl.String))
        for name, scores in named.items()
    )
    looks = {name: look_at(place) for place, name in enumerate(groups)} | {_OTHERS: Look(GREY)}
    joins = (
        [overlay(_xy(paths), "line", color=MUTED, strokeWidth=0.7, opacity=0.35)] if paths else []
    )
    return points(frame, Axis(titles[0]), Axis(titles[1]), looks=looks, under=joins)


def spectrum(fractions: Floats, *, slots: int, highest: float) -> Spec:
    """A bar for each of the first `slots` modes, on an axis that reaches the share `highest`."""
    modes, shares = [str(at + 1) for at in range(slots)], fractions[:slots].tolist()
    tips = [f"{share:.1%}" for share in shares]
    frame = pl.DataFrame({"column": modes[: len(shares)], "value": shares, "tip": tips})
    axis = Axis("Share of the variation", (0, float(highest)), percent=True)
    return stacks(frame, axis, columns=modes, title="Mode", height=130)


def entropy_curve(factors: Floats, entropies: Floats, *, highest: float) -> Spec:
    """The entropy against multiples of one scale, with a dot at 1."""
    used = pl.int_range(pl.len()) == int(np.abs(factors - 1).argmin())
    frame = pl.DataFrame({"x": factors, "y": entropies}).with_columns(
        observed=pl.when(used).then("y")
    )
    up = Axis("Entropy (nats)", (0, max(highest, 0.1)))
    return lines(frame, Axis(f"Scale, {_MULTIPLE}", log=True), up, height=130)


def entropy_surface(factors: Floats, entropies: Floats, across: str, up: str) -> Spec:
    """The entropy (across, up) as two scales change by evenly spaced `factors`."""
    half = np.sqrt(factors[1] / factors[0])
    x, y = (one.ravel() for one in np.meshgrid(factors, factors, indexing="ij"))
    cells = {"x": x / half, "x2": x * half, "y": y / half, "y2": y * half}
    frame = pl.DataFrame(cells | {"value": entropies.ravel()}).with_columns(
        tip=pl.format("{} nats", col("value").round(3))
    )
    # Even steps of shade would hide the peak, whose top is broad and nearly flat.
    drops = np.linspace(1, 0, len(_SHADES)) ** 2 * max(np.ptp(entropies), 1e-9)
    return surface(
        frame,
        Axis(f"Scale of {across}, {_MULTIPLE}", log=True),
        Axis(f"Scale of {up}", log=True),
        Shading("Entropy (nats)", (entropies.max() - drops).tolist(), _SHADES),
        over=[overlay(pl.DataFrame({"x": 1, "y": 1}), "circle", color=WHITE, size=50, opacity=1)],
    )


def _xy(paths: Sequence[Floats] | Floats) -> pl.DataFrame:
    """The points (n, 2) of each path, with its number."""
    places = np.concatenate(list(paths))
    numbers = np.repeat(np.arange(len(paths)), [len(path) for path in paths])
    return pl.DataFrame({"path": numbers, "x": places[:, 0], "y": places[:, 1]})


def _closed(shapes: Floats) -> Floats:
    return np.concatenate([shapes, shapes[:, :1]], axis=1)


def _bare(values: Floats) -> Axis:
    return Axis("", (float(values.min()), float(values.max())), numbered=False)
