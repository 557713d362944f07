"""Shape models of landmarks and of tracked groups."""

from praxigram.shapes.fit import ShapeResult, fit_shape
from praxigram.shapes.model import Prediction, ShapeModel, Shapes, load_shape

__all__ = ["Prediction", "ShapeModel", "ShapeResult", "Shapes", "fit_shape", "load_shape"]
