"""From examples to a model, and to their scores on it."""

from dataclasses import replace

import numpy as np

from praxigram.numerics.arrays import Floats
from praxigram.numerics.entropy import weighting
from praxigram.shapes.decomposition import (
    mean_and_factor,
    modes_of,
    stand_ins,
    vectors,
    without_cuts,
)
from praxigram.shapes.examples import Examples, Quantity
from praxigram.shapes.model import Alignment, Extra, Mode, ShapeModel
from praxigram.study import Omission

_ORDINALS = ("main", "second", "third")


def with_varying_extras(examples: Examples) -> tuple[Examples, list[float]]:
    """Unwrap the angles, and leave out the extras that are constant."""
    unwrapped, _ = without_cuts(examples)
    if constant := tuple(one.name for one in unwrapped.extras if not one.varies):
        examples = replace(
            examples,
            extras=tuple(one for one in examples.extras if one.name not in constant),
            omissions=(*examples.omissions, Omission("column", "it never changes", constant)),
        )
    return without_cuts(examples)


def build_model(
    examples: Examples, centres: list[float], scale: str, *, simulated: bool
) -> ShapeModel:
    """Weigh the extras against the shape, and find the modes of the two together."""
    width = examples.points[0].size
    mean, factor = mean_and_factor(examples, centres)
    scales = weighting(scale, *stand_ins(factor, width)) if examples.extras else np.empty(0)
    eigenvalues, changes = modes_of(factor, np.r_[np.ones(width), scales])
    alignment = None
    if examples.reference is not None:
        alignment = Alignment(reference=tuple(examples.reference.ravel()), size=examples.size)
    return ShapeModel(
        simulated=simulated,
        labels=examples.labels,
        dimensions=2 if examples.points.shape[2] == 2 else 3,
        alignment=alignment,
        extras=tuple(
            Extra(name=one.name, scale=weight, period=one.period, centre=centre)
            for one, weight, centre in zip(examples.extras, scales, centres, strict=True)
        ),
        mean=tuple(mean),
        modes=tuple(
            Mode(eigenvalue=value, change=change.tolist())
            for value, change in zip(eigenvalues, changes, strict=True)
        ),
    )


def score_examples(examples: Examples, mean: Floats, axes: Floats) -> Floats:
    """(n, axes), with each column in one piece."""
    return np.hstack([axes @ (rows - mean).T for rows in vectors(examples)]).T


def changes_of_shape(examples: Examples, model: ShapeModel) -> list[Quantity]:
    """The leading modes of the shape alone: no extra had a say in them, so a test is fair."""
    variances, changes = modes_of(model.changes[:, : model.width], np.ones(model.width))
    points = examples.points.reshape(-1, model.width)
    # Their direction is arbitrary, so each is made to rise with the first extra.
    slopes = changes @ model.changes[:, : model.width].T @ model.changes[:, model.width]
    changes *= np.where(slopes < 0, -1, 1)[:, None]
    return [
        Quantity(name := f"the {ordinal} change of shape", points @ change, name, name)
        for ordinal, variance, change in zip(_ORDINALS, variances, changes, strict=False)
        if variance > 1e-12 * variances[0]
    ]
