"""What capture returns, and what it found."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl
from polars import col

from praxigram.study import Finding, Priority, Result, Study

# Shares of a recording's frames, set by judgement.
_FEW_REGISTERED = 0.8
_FIXED = 0.95
_MOST_PROBLEMS = 10
_LIMIT = Priority.LIMIT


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


def capture_findings(
    recordings: pl.DataFrame, steps: pl.DataFrame, hotspots: pl.DataFrame
) -> Iterator[Finding]:
    """The outcome first, then each reason to doubt it."""
    counts = {"recordings": recordings.height, "touches": steps.height, "hotspots": hotspots.height}
    if steps.height:
        values = counts | {"inferred": steps["inferred"].sum()}
        yield Finding("capture.touches", values, priority=Priority.ANSWER)
    else:
        yield Finding("capture.no_touches", counts, priority=Priority.ANSWER)
    placed = round((recordings["registered"] * recordings["frames"]).sum())
    yield Finding(
        "capture.registered", {"frames": recordings["frames"].sum(), "registered": placed}
    )
    yield from _doubts(recordings, steps)
    troubled = recordings.filter(col("problems") != "")
    for run, problems in troubled.select("run", "problems").head(_MOST_PROBLEMS).rows():
        yield Finding("capture.problems", {"problems": problems}, subject=run, priority=_LIMIT)
    if (more := troubled.height - _MOST_PROBLEMS) > 0:
        yield Finding("capture.more_problems", {"recordings": more}, priority=_LIMIT)


def _doubts(recordings: pl.DataFrame, steps: pl.DataFrame) -> Iterator[Finding]:
    def where(*conditions: pl.Expr) -> list[str]:
        return recordings.filter(*conditions)["run"].to_list()

    inferred = col("run").is_in(steps.filter("inferred")["run"].implode())
    if runs := where(inferred | (col("depth") == 0)):
        yield Finding("capture.no_depth", {"runs": runs}, priority=_LIMIT)
    if runs := where(col("still") > _FIXED, col("hand") > 0):
        yield Finding("capture.fixed_camera", {"runs": runs}, priority=_LIMIT)
    if runs := where(col("registered") == 0):
        yield Finding("capture.unregistered", {"runs": runs}, priority=_LIMIT)
    if runs := where(col("registered").is_between(0, _FEW_REGISTERED, closed="none")):
        values = {"runs": runs, "share": _FEW_REGISTERED}
        yield Finding("capture.partly_registered", values, priority=_LIMIT)
    if runs := where(col("hand") == 0):
        yield Finding("capture.no_hand", {"runs": runs}, priority=_LIMIT)
    if steps.height and (runs := where(col("hand") > 0, col("touches") == 0)):
        yield Finding("capture.hand_without_touch", {"runs": runs}, priority=_LIMIT)
