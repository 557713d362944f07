"""The result of fitting a shape model."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from praxigram.numerics.arrays import Floats
from praxigram.shapes.meanings import Meaning
from praxigram.shapes.model import ShapeModel
from praxigram.shapes.motion import Motion
from praxigram.shapes.response import Response
from praxigram.shapes.traits import Traits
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
        A specimen's own columns, such as its species, follow.
    traits, differences
        For landmarks, those columns, and the test of each that holds groups.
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
    response, motion
        What the group does near its driver, and the simulator learned from that, or None.
    remarks
        How the tracks were prepared.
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
    traits: Traits | None
    differences: pl.DataFrame
    response: Response | None
    motion: Motion | None
    remarks: tuple[str, ...]

    def tables(self) -> dict[str, pl.DataFrame]:
        """The tables to save, by file name without its ending."""
        tables = {"modes": self.modes, "scales": self.scales, "shape_scores": self.scores}
        if self.links.height:
            tables["shape_links"] = self.links
        if self.differences.height:
            tables["shape_groups"] = self.differences
        if self.response:
            tables["shape_response"] = self.response.bands
        if self.motion:
            tables["forecast"] = self.motion.forecast
        return tables

    def figures(self) -> dict[str, Any]:
        """The headline figures."""
        return {
            "examples": self.scores.height,
            "modes": self.modes.height,
            "entropy": self.entropy,
            "remarks": list(self.remarks),
        }

    def documents(self) -> dict[str, str]:
        """The model, as JSON."""
        return {"shape.json": self.model.model_dump_json() + "\n"}
