"""Shapes, as the top level offers them."""

from praxigram import shapes
from praxigram.api.wrapping import public

fit_shape = public(shapes.fit_shape, "tracks")
