"""What capture returns, and what it found."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl
from polars import col

from praxigram.study import Finding, Priority, Result, Study

CONFIDENT = 0.5
"""The confidence from which a touch becomes a step."""

# Shares of a recording's frames, set by judgement.
_FEW_REGISTERED = 0.8
_FEW_HANDS = 0.3
_MUCH_CARRIED = 0.3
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
        showed a `hand` and `both_hands`; the share of the hands that were `carried` where the
        networks missed them; whether the camera is `fixed`; the `touches` that became steps and
        the `doubtful` ones that did not; and `problems` in words.
    touches
        Every touch, with its evidence, its `confidence` and whether it was `kept` as a step.
    hands
        Each hand in each frame, with its fingertip and landmarks in pixels of the video.
    snapshots
        The touches that have a small picture, as `jpeg`. There is a limit to their number.
    overlays
        The overlay videos in the work folder, by the name that they are saved under.
    """

    name = "capture"
    title = "Capture"

    study: Study
    hotspots: pl.DataFrame
    recordings: pl.DataFrame
    touches: pl.DataFrame
    hands: pl.DataFrame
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
            "touches": self.touches,
            "hands": self.hands,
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
    recordings: pl.DataFrame, touches: pl.DataFrame, hotspots: pl.DataFrame, *, by_skin: bool
) -> Iterator[Finding]:
    """The outcome first, then each reason to doubt it."""
    steps = touches.filter("kept")
    counts = {"recordings": recordings.height, "touches": steps.height, "hotspots": hotspots.height}
    if steps.height:
        values = counts | {"inferred": steps["inferred"].sum()}
        yield Finding("capture.touches", values, priority=Priority.ANSWER)
    else:
        yield Finding("capture.no_touches", counts, priority=Priority.ANSWER)
    if doubtful := recordings["doubtful"].sum():
        yield Finding("capture.doubtful", {"touches": doubtful})
    if touches["keep"].count() or touches["name"].count():
        accepted = steps.filter(col("keep") | (col("confidence") < CONFIDENT)).height
        verdicts = {"accepted": accepted, "rejected": (~touches["keep"]).sum()}
        yield Finding("capture.corrected", verdicts | {"renamed": steps["name"].count()})
    if runs := recordings.filter("fixed")["run"].to_list():
        yield Finding("capture.fixed_camera", {"runs": runs})
    if by_skin:
        yield Finding("capture.skin_model", {}, priority=_LIMIT)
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
    if runs := where(col("registered") == 0):
        yield Finding("capture.unregistered", {"runs": runs}, priority=_LIMIT)
    if runs := where(col("registered").is_between(0, _FEW_REGISTERED, closed="none")):
        values = {"runs": runs, "share": _FEW_REGISTERED}
        yield Finding("capture.partly_registered", values, priority=_LIMIT)
    if runs := where(col("hand") == 0):
        yield Finding("capture.no_hand", {"runs": runs}, priority=_LIMIT)
    if runs := where(col("hand").is_between(0, _FEW_HANDS, closed="none")):
        yield Finding("capture.few_hands", {"runs": runs, "share": _FEW_HANDS}, priority=_LIMIT)
    if runs := where(col("carried") > _MUCH_CARRIED):
        yield Finding("capture.carried", {"runs": runs, "share": _MUCH_CARRIED}, priority=_LIMIT)
    if steps.height and (runs := where(col("hand") > 0, col("touches") == 0)):
        yield Finding("capture.hand_without_touch", {"runs": runs}, priority=_LIMIT)
