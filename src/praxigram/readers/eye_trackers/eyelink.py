"""EyeLink's ASC files, as SR Research's edf2asc writes them.

A file is a log of blocks, each from a START line to an END line. Within a block, a line that
begins with a digit is a sample, and any other begins with a keyword.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from praxigram.errors import InputError
from praxigram.readers.batches import LogFile
from praxigram.readers.eye_trackers.recording import (
    EYES,
    MILLISECOND,
    Recording,
    View,
    from_each_file,
    home,
    mean_of_eyes,
    names_from,
)
from praxigram.readers.eye_trackers.sheet import Units, text_lines
from praxigram.readers.protocol import ReadOptions
from praxigram.readers.tabular import content
from praxigram.study.omission import Omission

NAME = "EyeLink"
COLUMNS: set[str] = set()
SIDE_FILES = ""

_OWN_LINE = re.compile(r"^(\*\* CONVERTED FROM |START\s+[\d.]+\s+(LEFT|RIGHT)\b)", re.MULTILINE)
_BINARY = b"SR_RESEARCH"
_KINDS = {"EFIX": "fixation", "ESACC": "saccade", "EBLINK": "blink"}
_KEYWORDS = rf"^(START|END|SAMPLES|PRESCALER|MSG|{'|'.join(_KINDS)})\s"
_EVENTS = {"kind": pl.String, "eye": pl.String, "stamp": pl.Int64, "until": pl.Int64}
_NUMBER = re.compile(r"-?\d{1,12}([.,]\d+)?")
_FIELDS = 7  # the time, and x, y and pupil of two eyes. Velocities and flags may follow.
_STAMP = pl.col("stamp")


@dataclass
class _Block:
    """What the keywords say of one block. `first` and `last` are the numbers of its lines."""

    first: int
    start: int
    eyes: list[str]
    last: int | None = None
    rate: float = 0
    pixels_per_unit: float = 1
    scale: tuple[float, float] | None = None
    events: list[tuple[str, str, int, int]] = field(default_factory=list)
    marks: list[tuple[int, str]] = field(default_factory=list)


def kind(path: Path, _: Units, /) -> str | None:
    """What a file holds, if it is of this format."""
    start = content.first_bytes(path, len(_BINARY))
    if start == _BINARY:
        return "binary"
    likely = start.startswith(b"** ") or ".asc" in path.name.lower()
    return "gaze" if likely and _OWN_LINE.search(content.unix_lines(content.peek(path))) else None


def read(
    files: Mapping[Path, str], options: ReadOptions, omissions: list[Omission]
) -> list[Recording]:
    """Read each block as one recording, and each file as one person's."""
    return from_each_file(_recordings, files, options, omissions)


def _recordings(file: LogFile[str]) -> list[Recording]:
    path, people = Path(file.about), names_from(home(file.path, ""))
    lines = text_lines(file)
    is_sample = lines["text"].str.contains(r"^[0-9]")
    keywords = lines.filter(~is_sample).filter(pl.col("text").str.contains(_KEYWORDS))
    blocks = _blocks(keywords, file)
    samples = _samples(lines.filter(is_sample), blocks, file)
    recordings = []
    for number, block in enumerate(blocks, start=1):
        names = [f"{person}-{number}" for person in people] if len(blocks) > 1 else people
        recording = Recording(names, people[0], start=block.start, session=path, files={path})
        recording.trial = number if len(blocks) > 1 else None
        recording.scale, recording.marks = block.scale, block.marks
        recording.events.append(pl.DataFrame(block.events, _EVENTS, orient="row"))
        if block.last is None:
            recording.notes.append("a block has no END line, so it may have been cut short")
        if (number,) in samples:
            _add_samples(recording, samples[number,], block)
        recordings.append(recording)
    return recordings


def _blocks(keywords: pl.DataFrame, file: LogFile[str]) -> list[_Block]:
    blocks: list[_Block] = []
    damaged = []
    for line, text in keywords.iter_rows():
        words, place = text.split(), f"{file.name}, line {line}"
        if words[0] == "SAMPLES" and "GAZE" not in words:
            raise InputError(
                f"{place}: the samples are not gaze on the screen. Convert the EDF file again, "
                "with edf2asc's option -sg."
            )
        try:
            if words[0] == "START":
                blocks.append(_Block(line, _stamp(words[1]), _eyes(words)))
            elif blocks and blocks[-1].last is None:
                _take(blocks[-1], line, words)
        except (ValueError, IndexError, KeyError, ZeroDivisionError) as error:
            if words[0] in ("START", "SAMPLES", "PRESCALER"):
                raise InputError(
                    f"{place}: the {words[0]} line is damaged. Convert the EDF file again."
                ) from error
            damaged.append(place)
    if damaged:
        file.omissions.append(Omission("row", "it is damaged", tuple(damaged), "unreadable"))
    return blocks


def _take(block: _Block, line: int, words: list[str]) -> None:
    """Add what one line says to its block."""
    if words[0] in _KINDS:
        # The time given as its end is that of its last sample, which the duration includes.
        start, eye = _stamp(words[2]), {"L": "left", "R": "right"}[words[1]]
        block.events.append((_KINDS[words[0]], eye, start, start + _stamp(words[4])))
    elif words[0] == "MSG":
        # A whole number before the text says how many milliseconds earlier the thing happened.
        late = len(words) > 3 and re.fullmatch(r"-?\d+", words[2]) is not None
        text = " ".join(words[2 + late :])
        if not text.startswith("!"):  # Those are for the tracker and Data Viewer.
            block.marks.append((_stamp(words[1]) - (_stamp(words[2]) if late else 0), text))
    elif words[0] == "SAMPLES":
        block.eyes = _eyes(words)
        block.rate = _number(words[words.index("RATE") + 1]) if "RATE" in words else 0
    elif words[0] == "PRESCALER":
        block.pixels_per_unit = 1 / _number(words[1])
    else:
        block.last = line
        # The mean resolution, in pixels to a degree. It is a dot if the eye was never found.
        given = words[words.index("RES") + 1 :] if "RES" in words else []
        pixels = [_number(word) for word in given if _NUMBER.fullmatch(word)]
        if len(pixels) == 2 and min(pixels) > 0:
            block.scale = (1 / pixels[0], 1 / pixels[1])


def _eyes(words: list[str]) -> list[str]:
    if not (eyes := [eye for eye in EYES if eye.upper() in words]):
        raise ValueError("no eye is named")
    return eyes


def _number(word: str) -> float:
    if not _NUMBER.fullmatch(word):
        raise ValueError(f"{word!r} is no number")
    return float(word.replace(",", "."))


def _stamp(word: str) -> int:
    return round(_number(word) * MILLISECOND)


def _samples(
    lines: pl.DataFrame, blocks: list[_Block], file: LogFile[str]
) -> dict[tuple[object, ...], pl.DataFrame]:
    """Each block's sound samples, by its number: `stamp`, and the numbers that follow it."""
    if not blocks or not lines.height:
        return {}
    text = pl.col("text")
    if not lines["text"].str.contains("\t", literal=True).all():
        text = text.str.replace_all(r"\s+", "\t")
    fields = [f"field_{index}" for index in range(_FIELDS)]
    bounds = pl.DataFrame(
        [(n, b.first, b.last, len(b.eyes)) for n, b in enumerate(blocks, start=1)],
        dict.fromkeys(("block", "line", "last", "eyes"), pl.UInt32),
        orient="row",
    )

    def number(name: str) -> pl.Expr:
        cells = pl.col(name).str.replace(",", ".", literal=True) if commas else pl.col(name)
        return cells.cast(pl.Float64, strict=False)

    def is_sound(names: list[str]) -> pl.Expr:
        """A dot stands for a missing value."""
        known = (pl.col(f"{name}_value").is_not_null() | (pl.col(name) == ".") for name in names)
        return pl.all_horizontal(known).fill_null(False)

    commas = lines["text"].str.contains(",", literal=True).any()
    milliseconds = pl.col("field_0_value")
    rows = (
        lines.lazy()
        .join_asof(bounds.lazy(), on="line")
        .with_columns(text.str.split_exact("\t", _FIELDS - 1))
        .unnest("text")
        .with_columns(pl.col(fields).str.strip_chars())
        .with_columns(number(name).alias(f"{name}_value") for name in fields)
        .select(
            "line",
            "block",
            *(pl.col(f"{name}_value").alias(name) for name in fields[1:]),
            stamp=(pl.when(milliseconds < 1e12).then(milliseconds) * MILLISECOND).round(),
            inside=(pl.col("line") < pl.col("last")).fill_null(pl.col("block").is_not_null()),
            sound=is_sound(fields[1:4]) & ((pl.col("eyes") == 1) | is_sound(fields[4:])),
        )
        .with_columns(_STAMP.cast(pl.Int64), sound=pl.col("sound") & _STAMP.is_not_null())
        .collect()
    )
    for reason, code, faulty in (
        ("it lies outside every block from START to END", "unknown_run", ~pl.col("inside")),
        ("it is damaged", "unreadable", pl.col("inside") & ~pl.col("sound")),
    ):
        if places := tuple(f"{file.name}, line {line}" for line in rows.filter(faulty)["line"]):
            file.omissions.append(Omission("row", reason, places, code))
    place = pl.lit(f"{file.name}, line", pl.Categorical)
    kept = rows.filter("inside", "sound").with_columns(file=place)
    return kept.partition_by("block", as_dict=True)


def _add_samples(recording: Recording, rows: pl.DataFrame, block: _Block) -> None:
    def field(eye: int, index: int) -> pl.Expr:
        """An eye that is lost may be written as zeros, in place of dots."""
        own = [pl.col(f"field_{1 + 3 * eye + at}") for at in range(3)]
        return pl.when(pl.any_horizontal(one.ne_missing(0) for one in own)).then(own[index])

    x, y = (
        mean_of_eyes(field(0, axis), field(1, axis)) if len(block.eyes) > 1 else field(0, axis)
        for axis in range(2)
    )
    stamp = _STAMP
    if block.rate > 1000:
        # Unless edf2asc was asked for fractions, two samples share each millisecond.
        stamp += (_STAMP.diff() == 0).fill_null(False).cast(pl.Int64) * (MILLISECOND // 2)
    rows = rows.with_columns(
        stamp=stamp,
        x=x * block.pixels_per_unit,
        y=y * block.pixels_per_unit,
        **{eye: field(index, 2) for index, eye in enumerate(block.eyes)},
    )
    recording.add_gaze(View("screen"), rows)
    recording.add_pupils(rows)
