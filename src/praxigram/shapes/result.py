"""The result of fitting a shape model."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from praxigram.numerics.arrays import Floats
from praxigram.shapes.meanings import Meaning
from praxigram.shapes.model import ShapeModel
from praxigram.shapes.motion import Motion
from praxigram.study import Result


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ShapeResult(Result):
    """How a shape varies, and what varies with it.

    Attributes
    ----------
    model
        What `shape.json` holds.
    modes
        mode, eigenvalue, fraction, and the meaning of the leading ones.
    scales
        parameter, scale, share: each extra, and last the shape, whose scale is 1.
    scores
        Each specimen or frame, with mode_1, mode_2 and so on. Frames have the first ten.
    links
        first, second, correlation, low, high, supported.
    batches
        What was resampled for the links' intervals: "8 trials".
    entropy
        That of the normalised eigenvalues, in nats.
    aligned
        (shapes, points, dimensions): an even selection of the examples, as the model saw them.
    ranges
        The least and the greatest value of each extra.
    motion
        How the group answers its driver, or None.
    """

    name = "shape"
    title = "Shape model"

    model: ShapeModel
    modes: pl.DataFrame
    scales: pl.DataFrame
    scores: pl.DataFrame
    links: pl.DataFrame
    batches: str
    meanings: tuple[Meaning, ...]
    entropy: float
    aligned: Floats
    ranges: dict[str, tuple[float, float]]
    motion: Motion | None

    def tables(self) -> dict[str, pl.DataFrame]:
        """The tables to save, by file name without its ending."""
        tables = {"modes": self.modes, "scales": self.scales, "shape_scores": self.scores}
        if self.links.height:
            tables["shape_links"] = self.links
        if self.motion:
            tables["forecast"] = self.motion.forecast
        return tables

    def figures(self) -> dict[str, Any]:
        """The headline figures."""
        return {"examples": self.scores.height, "modes": self.modes.height, "entropy": self.entropy}

    def documents(self) -> dict[str, str]:
        """The model, as JSON."""
        return {"shape.json": self.model.model_dump_json() + "\n"}
