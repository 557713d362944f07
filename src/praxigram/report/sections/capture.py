"""The map with its hotspots, how well each recording was followed, and the touches."""

from collections.abc import Iterator

import polars as pl

from praxigram.analyze import Analysis
from praxigram.capture import CaptureResult
from praxigram.report.blocks import (
    Block,
    Column,
    Mark,
    Note,
    Paragraph,
    Picture,
    Place,
    Section,
    Table,
    Widget,
)
from praxigram.report.formatting import (
    cap_note,
    name_columns,
    number_column,
    text_column,
)
from praxigram.wording import percent

_MOST_ROWS = 300


def sections(result: CaptureResult, _analysis: Analysis) -> Iterator[Section]:
    """What lets a reader check the study against the video."""
    yield Section("hotspots", "The map and its hotspots", Place.RESULTS, list(_map(result)))
    yield Section("recordings", "Recordings", Place.RESULTS, list(_recordings(result.recordings)))
    if result.snapshots.height:
        yield Section("touches", "Touches", Place.RESULTS, list(_touches(result)))


def _map(result: CaptureResult) -> Iterator[Block]:
    surface, hotspots = result.surface_map, result.hotspots.head(_MOST_ROWS)
    yield Paragraph(
        "The map is a picture of what the camera faces, which should be the surface of one "
        "machine. A hotspot is a place on it that a hand touches, and each touch is one step of "
        "the task."
    )
    marks = [
        Mark(str(number), x / surface.width, y / surface.height)
        for number, x, y in hotspots.select("hotspot", "x", "y").rows()
        if 0 <= x <= surface.width and 0 <= y <= surface.height
    ]
    caption = f"map.png, {surface.width} × {surface.height} pixels, counted from the top left."
    yield Picture(surface.preview, "The map, with each hotspot’s number", caption, marks)
    if hotspots.is_empty():
        return
    columns = [
        number_column("Hotspot", hotspots["hotspot"]),
        *name_columns(hotspots, "name"),
        *(number_column(axis, hotspots[axis], 0) for axis in "xy"),
        number_column("Touches", hotspots["touches"]),
        number_column("Runs", hotspots["runs"]),
    ]
    note = cap_note(hotspots.height, result.hotspots.height, "hotspot", "hotspots.csv")
    yield Table("Hotspots", columns, note, sortable=True)
    yield Note(
        "To name the hotspots, fill in the names in a copy of hotspots.csv, and run the same "
        "command again with --names and that copy. The video is not analysed again."
    )


def _recordings(recordings: pl.DataFrame) -> Iterator[Block]:
    shown = recordings.head(_MOST_ROWS)
    shares = {
        "registered": "Registered",
        "depth": "With depth",
        "hand": "With a hand",
        "both_hands": "With both",
    }
    columns = [
        text_column("Run", shown["run"]),
        number_column("Seconds", shown["seconds"], 1),
        number_column("Frames", shown["frames"]),
        *(Column(title, list(map(percent, shown[n])), numeric=True) for n, title in shares.items()),
        number_column("Touches", shown["touches"]),
        number_column("Doubtful", shown["doubtful"]),
    ]
    yield Paragraph(
        "A frame is registered when its place on the map is known. In the others, the hands and "
        "the gaze are left empty, not guessed."
    )
    note = cap_note(shown.height, recordings.height, "recording", "results.json")
    yield Table("Shares of the frames", columns, note, sortable=True)


def _touches(result: CaptureResult) -> Iterator[Block]:
    yield Paragraph(
        "Each picture is from the middle of a touch, with the fingertip at its centre. Grey is "
        "beyond the edge of the video. The confidence ranks the touches, and is not a probability."
    )
    yield Paragraph(
        "Untick a touch that is wrong, tick a doubtful one that is right, or type another name for "
        "its step. Then save the corrections, and run the same command again with --corrections "
        "and that file. The video is not analysed again."
    )
    # A corrected touch without a picture goes along unseen, so that saving again does not lose it.
    unseen = result.touches.join(result.snapshots, on=["run", "hand", "start"], how="anti")
    corrected = unseen.filter(pl.col("keep").is_not_null() | pl.col("name").is_not_null())
    rows = pl.concat([result.snapshots, corrected], how="diagonal").select(
        *("run", "hand", "start", "confidence", "kept", "keep", "name", "step"),
        time=((pl.col("start") + pl.col("end")) / 2).round(3),
        jpeg=pl.col("jpeg").bin.encode("base64"),
    )
    yield Widget("touches", {"touches": rows.to_dicts()}, "The touches, to check and correct")
    if note := cap_note(result.snapshots.height, result.touches.height, "row", "touches.csv"):
        yield Note(note)
