"""SLEAP's analysis CSV: track, frame_idx, instance.score, then NODE.x, NODE.y and NODE.score.

It has a row for each animal in each frame. SLEAP itself leaves out the nodes that it doubts.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from praxigram.errors import InputError
from praxigram.readers.merge import stack
from praxigram.readers.positions import ANIMAL, BODY_PART, as_tracks, body_centre, run_names
from praxigram.readers.protocol import Reading, ReadOptions
from praxigram.readers.tabular import Table, header_names, read_table
from praxigram.study.columns import plain_name
from praxigram.study.omission import Omission

__all__ = ["claim", "read"]

_SUFFIXES = {".csv", ".tsv", ".txt", ".gz", ".xlsx", ""}


def claim(files: Sequence[Path]) -> list[Path]:
    """Pick out the tables with a frame_idx, a track or its score, and a node."""
    return [p for p in files if p.suffix.lower() in _SUFFIXES and _nodes(header_names(p))]


def _nodes(headers: Sequence[str]) -> dict[str, list[str]]:
    """Each node's columns of x and y, or nothing if the table is not SLEAP's."""
    plain = {plain_name(header): header for header in headers}
    if "frame_idx" not in plain or not plain.keys() & {"track", "instance_score"}:
        return {}
    pairs = ((own, f"{name[:-1]}y") for name, own in plain.items() if name.endswith("_x"))
    return {x[:-2]: [x, plain[y]] for x, y in pairs if y in plain}


def read(files: Sequence[Path], options: ReadOptions) -> Reading:
    """Make `tracks`, with a run for each file.

    An animal is at the mean of its nodes. Of one animal alone, each node is an individual.
    """
    parts, omissions, notes = [], list[Omission](), []
    for path, run in run_names(files, options).items():
        table = read_table(path, name=options.name(path))
        tracks, untracked = _tracks(table, run)
        parts.append(tracks)
        omissions += table.omissions
        if untracked:
            omissions.append(Omission("row", "SLEAP gave it no track", untracked, "no_individual"))
        if tracks["role"][0] == BODY_PART:
            notes.append("SLEAP followed one animal, so its body parts make up the group.")
    return Reading({"tracks": stack(parts)}, tuple(omissions), tuple(notes))


def _tracks(table: Table, run: str) -> tuple[pl.DataFrame, tuple[str, ...]]:
    """A file's tracks, and the places of its rows that belong to none."""
    plain = {plain_name(header): header for header in table.frame.columns}
    nodes = _nodes(table.frame.columns)
    if table.frame.is_empty() or not nodes:
        raise InputError(f"{table.name} has SLEAP's header but no frames. Save it in full.")
    frames = table.numbers(plain["frame_idx"])
    axes = [table.numbers(axis).to_numpy() for columns in nodes.values() for axis in columns]
    places = np.column_stack(axes).reshape(len(frames), -1, 2)
    track = table.texts(plain["track"]) if "track" in plain else frames.clear(len(frames))
    # Frames without an animal may be written as rows of nothing.
    filled = pl.Series(np.isfinite(places).any(axis=(1, 2)))
    if track.drop_nulls().n_unique() < 2 and frames.filter(filled).is_unique().all():
        tracks = as_tracks(run, frames.to_numpy(), list(nodes), places, table)
        return tracks.with_columns(role=pl.lit(BODY_PART)), ()
    if not track.count():
        raise InputError(
            f"{table.name} has several animals in a frame, and no tracks to tell them apart. Run "
            "SLEAP's tracker, and export it again."
        )
    centres, numbers = np.full((len(frames), 2), np.nan), frames.to_numpy()
    rows = pl.DataFrame({"id": track, "frame": frames}).with_row_index().drop_nulls()
    for own in rows.group_by("id").agg("index")["index"]:
        centres[own] = body_centre(numbers[own], places[own])
    tracks = as_tracks(run, numbers, [""], centres[:, None], table)
    tracks = tracks.with_columns(id=track, role=pl.lit(ANIMAL)).drop_nulls("id")
    return tracks, tuple(map(table.place, (track.is_null() & filled).arg_true()))
