"""What each leading mode ties together, as far as the data bears it out."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
import polars as pl

from praxigram.numerics.arrays import Floats
from praxigram.shapes.examples import Covariate, Kind
from praxigram.shapes.links import NEGLIGIBLE
from praxigram.shapes.model import ShapeModel
from praxigram.wording import listed

LEADING_MODES = 6
_NOTABLE = 0.3
_ENDS = {
    "distance": ("a closer driver", "a farther driver"),
    "speed": ("a slower group", "a faster group"),
    "area": ("a tighter group", "a looser group"),
    "heading": ("a more clockwise heading", "a more anticlockwise heading"),
    "column": ("lower {}", "higher {}"),
    "shape": ("{}", "{}"),
}


class Tied(NamedTuple):
    """A covariate that a mode moves, and which way."""

    name: str
    kind: Kind
    rises: bool


@dataclass(frozen=True)
class Meaning:
    """A mode in words.

    Attributes
    ----------
    tied
        The quantities that it moves, and of which every pair is a supported link in that direction.
    strength
        The weakest correlation of a tied quantity with the mode's scores.
    text
        The column `meaning` of modes.csv.
    """

    mode: int
    tied: tuple[Tied, ...]
    strength: float
    text: str


def mode_meanings(
    model: ShapeModel, scores: Floats, quantities: Sequence[Covariate], links: pl.DataFrame
) -> tuple[Meaning, ...]:
    """Describe the leading modes, given the examples' scores (n, modes) and the tested links."""
    signs = {
        frozenset((first, second)): np.sign(correlation)
        for first, second, correlation, *_ in links.filter("supported").iter_rows()
        if abs(correlation) >= NEGLIGIBLE
    }
    meanings = []
    for mode, score in enumerate(scores.T[:LEADING_MODES]):
        loadings = {one.name: _correlation(one.values, score) for one in quantities}
        moved = [one for one in quantities if abs(loadings[one.name]) >= _NOTABLE]
        tied = _largest_tie(moved, loadings, signs)
        way = _way_to_tell(tied[0].name, loadings) if tied else 1
        ends = tuple(Tied(one.name, one.kind, way * loadings[one.name] > 0) for one in tied)
        tie = listed(_ENDS[kind][rises].format(name) for name, kind, rises in ends)
        names = tuple(one.name for one in tied)
        loose = [one.name for one in moved if one.name not in names]
        sentences = [
            f"Towards {'plus' if way > 0 else 'minus'}, it shows {tie}, which go together in the "
            "data."
            if tied
            else "",
            _loose_words(loose, beside_tie=bool(tied)),
            _shape_words(model, mode),
        ]
        strength = min((abs(loadings[name]) for name in names), default=0)
        meanings.append(Meaning(mode + 1, ends, strength, " ".join(filter(None, sentences))))
    return tuple(meanings)


def _way_to_tell(first: str, loadings: dict[str, float]) -> float:
    """The direction of a mode in which the driver nears, or any other first quantity rises."""
    return float(np.sign(loadings[first])) * (-1 if first == "distance" else 1)


def _correlation(a: Floats, b: Floats) -> float:
    spread = a.std() * b.std()
    return float(np.mean((a - a.mean()) * (b - b.mean())) / spread) if spread else 0.0


def _largest_tie(
    moved: Sequence[Covariate], loadings: dict[str, float], signs: dict[frozenset[str], float]
) -> list[Covariate]:
    """Grow each supported pair by whatever is linked with all of it, and keep the strongest."""

    def agree(a: Covariate, b: Covariate) -> bool:
        implied = np.sign(loadings[a.name] * loadings[b.name])
        return bool(signs.get(frozenset((a.name, b.name))) == implied)

    ties = [[a, b] for a, b in combinations(moved, 2) if agree(a, b)]
    for tie in ties:
        for other in moved:
            if all(agree(other, member) for member in tie):
                tie.append(other)
    best = max(ties, key=lambda tie: sum(abs(loadings[one.name]) for one in tie), default=[])
    return [one for one in moved if any(one is member for member in best)]


def _loose_words(names: Sequence[str], *, beside_tie: bool) -> str:
    if not names:
        return ""
    if beside_tie:
        return f"The mode also changes {listed(names)}, which may be a coincidence."
    if len(names) == 1:
        return f"It varies with {names[0]}."
    return f"It varies with {listed(names)} at once, which may be a coincidence."


def _shape_words(model: ShapeModel, mode: int) -> str:
    """Where the shape changes, if it has much part in the mode."""
    change = np.reshape(model.modes[mode].change[: model.width], (-1, model.dimensions))
    if (change**2).sum() < 0.1 * model.modes[mode].eigenvalue:
        return "The shape hardly changes."
    if model.alignment:
        most = np.argsort(-np.linalg.norm(change, axis=1).round(12), kind="stable")[:3]
        return f"Landmarks {listed(model.labels[point] for point in most)} move most."
    mean = np.reshape(model.mean[: model.width], change.shape)
    # The nearest linear map of the mean outline, split into its plain kinds.
    (xx, xy), (yx, yy) = np.linalg.lstsq(mean, change)[0]
    parts = {
        "changes in size": (xx + yy) / 2 * np.eye(2),
        "goes from long to wide": (xx - yy) / 2 * np.diag([1, -1]),
        "leans to one side or the other": np.array([[0, xy], [yx, 0]]),
    }
    shares = {
        words: ((mean @ part) ** 2).sum() / (change**2).sum() for words, part in parts.items()
    }
    main = [words for words, share in shares.items() if share >= 0.3]
    return f"The outline {listed(main) or 'bulges on one side or another'}."
