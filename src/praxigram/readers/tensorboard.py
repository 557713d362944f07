"""TensorBoard's event files: TFRecords of Event messages, of which the scalars are read."""

import re
import struct
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, partial
from io import BytesIO
from itertools import compress
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from praxigram.errors import InputError
from praxigram.readers.batches import LogFile, read_each
from praxigram.readers.folder_names import folders_of, stem
from praxigram.readers.monitor import WINDOW, layout, run_tables
from praxigram.readers.protocol import Reading, ReadOptions
from praxigram.readers.tabular.content import read_bytes
from praxigram.readers.tabular.varints import read_varint
from praxigram.study.omission import Omission
from praxigram.wording import counted, listed, quoted

__all__ = ["claim", "read"]

_EPISODES = "charts/episodic_return"  # CleanRL's, which has a value for each episode
_TAGS = ("eval/mean_reward", "rollout/ep_rew_mean", _EPISODES)  # The first two are SB3's.
_CLEANRL = re.compile(r"(.+?)__(.+)__(\d+)__(\d+)")  # environment, experiment, seed and time
_NAMESPACES = ("ALE", "dm_control", "phys2d", "tabular")  # of Gymnasium, ale-py and Shimmy

_FRAME = struct.Struct("<Q4x")  # A record is its length, a checksum, its data and their checksum.
_MOST_CHECKED = 512  # A scalar takes under 100 bytes. Pictures would take long to check.
# Field numbers, from TensorFlow's event.proto, summary.proto and tensor.proto.
_STEP, _SUMMARY = 2, 5
_TAG, _SIMPLE_VALUE, _TENSOR = 1, 2, 8
_DTYPE, _CONTENT, _FLOATS, _DOUBLES = 1, 4, 5, 6
_PACKINGS: dict[object, str] = {1: "<f", 2: "<d"}  # DT_FLOAT and DT_DOUBLE

_Points = list[tuple[int, float]]


def claim(files: Sequence[Path]) -> list[Path]:
    """Pick out event files by name, as TensorBoard does, unless a table of scores lies by them."""
    if any(stem(path).lower() == "scores" for path in files):
        return []
    return [path for path in files if "tfevents" in path.name.split(".")]


def read(files: Sequence[Path], options: ReadOptions) -> Reading:
    """Make `scores` of one tag, with a run for each folder."""
    omissions: list[Omission] = []
    tags = (options.score,) if options.score else _TAGS
    found = read_each(
        partial(_load, tags), dict.fromkeys(sorted(files)), options, omissions, batch=32
    )
    runs = defaultdict(list)
    for path in found:
        runs[_place(path)].append(path)
    # All runs are scored alike, by the tag that most of them have.
    tag = max(tags, key=lambda t: sum(any(found[p].get(t) for p in own) for own in runs.values()))
    named = {name for one in omissions if one.kind == "file" for name in one.items}
    curves, notes = {}, [f"In TensorBoard's files, the score is {tag}."]
    for place, paths in runs.items():
        points: _Points = []
        for own in filter(None, (found[path].get(tag) for path in paths)):
            if points and own[0][0] <= points[-1][0]:
                notes.append("Where a run went back to an earlier step, its later file counts.")
            points = [point for point in points if point[0] < own[0][0]] + own
        if points:
            curves[place] = _curve(points, WINDOW if tag == _EPISODES else 1)
            continue
        if not any(found[path] for path in paths) and named.issuperset(map(options.name, paths)):
            continue
        others = listed(
            map(quoted, sorted({t for p in paths for t in found[p]})), last="or", most=12
        )
        reason = f"it has no {tag}" + f"; --column score=TAG can choose {others}" * bool(others)
        omissions.append(Omission("file", reason, tuple(map(options.name, paths)), "no_score"))
    if tag == _EPISODES:
        notes.append(f"It is averaged over a run's last {WINDOW} episodes.")
    return Reading(
        run_tables(curves, {}), tuple(omissions), tuple(dict.fromkeys(notes)) * bool(curves)
    )


def _place(path: Path) -> layout.Place:
    *above, own = folders_of(path.parent) or ("",)
    if match := _CLEANRL.fullmatch(own):
        # The slash in an id such as ALE/Pong-v5 makes a folder.
        namespace = f"{above.pop()}/" if above and above[-1] in _NAMESPACES else ""
        return layout.Place((*above, match[2]), namespace + match[1], f"{match[3]}/{match[4]}")
    return layout.place_of(path, None)


def _curve(points: _Points, window: int) -> pl.DataFrame:
    frame = pl.DataFrame(points, {"timestep": pl.Float64, "score": pl.Float64}, orient="row")
    score = pl.col("score").fill_nan(None)
    smoothed = score.rolling_mean(window, min_samples=1) if window > 1 else score
    return frame.with_columns(smoothed).unique("timestep", keep="last", maintain_order=True)


def _load(tags: Sequence[str], file: LogFile[None]) -> dict[str, _Points]:
    """The points of the wanted tags, or if it has none, of all its tags."""
    found: dict[str, _Points] = defaultdict(list)
    try:
        records = _intact(list(_records(read_bytes(file.path, file.name), file)), file)
        for wanted in ([tag.encode(errors="replace") for tag in tags], [b""]):
            for record in records:
                if any(tag in record for tag in wanted):
                    for tag, point in _scalars(record):
                        found[tag].append(point)
            if not found.keys().isdisjoint(tags):
                break
    except (InputError, ValueError, IndexError, struct.error) as error:
        reason = str(error).rstrip(".") if isinstance(error, InputError) else "it is damaged"
        file.omissions.append(Omission("file", reason, (file.name,), "unreadable"))
        return {}
    return dict(found)


def _records(data: bytes, file: LogFile[None]) -> Iterator[bytes]:
    start = 0
    while start < len(data):
        body = start + _FRAME.size
        end = body + _FRAME.unpack_from(data, start)[0] if body <= len(data) else body
        if end + 4 > len(data) or end == body:  # A crash can leave zeros at the end.
            place = f"{file.name}, from byte {start}"
            file.omissions.append(Omission("row", "it is cut short", (place,), "truncated"))
            return
        yield data[body : end + 4]
        start = end + 4


def _intact(records: Sequence[bytes], file: LogFile[None]) -> list[bytes]:
    """The data of those records that agree with the checksum at their end."""
    by_size = defaultdict(list)
    for place, record in enumerate(records):
        if len(record) <= _MOST_CHECKED:
            by_size[len(record)].append(place)
    good = np.ones(len(records), bool)
    for size, places in by_size.items():
        rows = np.frombuffer(b"".join(records[at] for at in places), np.uint8).reshape(-1, size)
        good[places] = _checksums(rows[:, :-4]) == rows[:, -4:].copy().view("<u4")[:, 0]
    if not good.all():
        lost = f"{counted(int((~good).sum()), 'event')} in {file.name}"
        file.omissions.append(Omission("row", "it is damaged", (lost,), "unreadable"))
    return [record[:-4] for record in compress(records, good)]


def _scalars(record: bytes) -> Iterator[tuple[str, tuple[int, float]]]:
    event = dict(_fields(record))
    step = event.get(_STEP, 0)
    for _, entry in _fields(event.get(_SUMMARY)):
        value = dict(_fields(entry))
        tensor = dict(_fields(value.get(_TENSOR)))
        packing = _PACKINGS.get(tensor.get(_DTYPE, 1))
        places = (tensor.get(key) for key in (_CONTENT, _FLOATS, _DOUBLES))
        tag, packed = value.get(_TAG), value.get(_SIMPLE_VALUE) or next(filter(None, places), None)
        if not (packing and isinstance(packed, bytes) and len(packed) == struct.calcsize(packing)):
            continue
        if isinstance(tag, bytes) and isinstance(step, int) and step < 2**63:
            yield tag.decode(errors="replace"), (step, struct.unpack(packing, packed)[0])


def _fields(message: int | bytes | None) -> Iterator[tuple[int, int | bytes]]:
    """The number and value of each field of a Protocol Buffers message."""
    if not isinstance(message, bytes):
        return
    stream, length = BytesIO(message), len(message)
    while stream.tell() < length:
        number, wire_type = divmod(read_varint(stream), 8)
        if wire_type == 0:
            yield number, read_varint(stream)
        else:
            size = read_varint(stream) if wire_type == 2 else 8 if wire_type == 1 else 4
            yield number, stream.read(min(size, length))


def _checksums(rows: NDArray[np.uint8]) -> NDArray[np.uint32]:
    """The CRC-32C of each row, masked as TFRecords have it.

    >>> hex(_checksums(np.array([list(b"123456789")], np.uint8))[0])
    '0xc78ab0e5'
    """
    crc, table = np.full(len(rows), 0xFFFFFFFF, np.uint32), np.array(_crc_table(), np.uint32)
    for byte in rows.T:
        crc = table[(crc ^ byte) & 0xFF] ^ crc >> 8
    return np.asarray((~crc >> 15 | ~crc << 17) + np.uint32(0xA282EAD8))


@cache
def _crc_table() -> list[int]:
    table = list(range(256))
    for _ in range(8):
        table = [entry >> 1 ^ (0x82F63B78 if entry & 1 else 0) for entry in table]
    return table
