"""Shape models of landmarks and of tracked groups."""

from praxigram.shapes.fit import GroupResult, ShapeResult, fit_or_measure, fit_shape
from praxigram.shapes.model import Prediction, ShapeModel, Shapes, load_shape

__all__ = [
    "GroupResult",
    "Prediction",
    "ShapeModel",
    "ShapeResult",
    "Shapes",
    "fit_or_measure",
    "fit_shape",
    "load_shape",
]
