"""What capture returns."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from praxigram.study import Result, Study


@dataclass(frozen=True)
class SurfaceMap:
    """The picture of the machine's surface, whole as PNG and small as JPEG. Sizes are pixels."""

    png: bytes
    preview: bytes
    width: int
    height: int


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class CaptureResult(Result):
    """A study made from recordings. Positions are pixels of the map, from its top left.

    Attributes
    ----------
    study
        The runs, steps and signals, for `assess_skill` and `learn_task`.
    hotspots
        hotspot (its number), name (if the user gave one), x, y, touches, runs.
    recordings
        run, frames, seconds, the shares of the frames that were `registered`, had `depth`,
        showed a `hand` and had a `still` camera, touches, and `problems` in words.
    snapshots
        run, start, step, jpeg: a small picture of each touch, up to a limit.
    overlays
        The overlay videos in the work folder, by the name that they are saved under.
    """

    name = "capture"
    title = "Capture"

    study: Study
    hotspots: pl.DataFrame
    recordings: pl.DataFrame
    snapshots: pl.DataFrame
    surface_map: SurfaceMap
    overlays: Mapping[str, Path]

    def tables(self) -> dict[str, pl.DataFrame]:
        """The tables to save, by file name without its ending."""
        return {
            "steps": self.study.table("steps"),
            "runs": self.study.runs,
            "signals": self.study.table("signals").drop("operator", "task"),
            "hotspots": self.hotspots,
        }

    def figures(self) -> dict[str, Any]:
        """The counts of hotspots and touches, and how well each recording was followed."""
        return {
            "hotspots": self.hotspots.height,
            "touches": self.study.table("steps").height,
            "recordings": self.recordings.to_dicts(),
        }

    def attachments(self) -> dict[str, bytes | Path]:
        """The map, and any overlay videos."""
        return {"map.png": self.surface_map.png, **self.overlays}
