"""From the paths that the user gave to recordings, each with a short and unique name."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from praxigram.capture.sources.recording import BAGS, Recording
from praxigram.capture.sources.settings import FILE_NAME
from praxigram.errors import InputError
from praxigram.readers import eye_trackers
from praxigram.readers.tabular import header_names
from praxigram.readers.walk import find_sources
from praxigram.study.columns import plain_name
from praxigram.wording import listed

Paths = str | Path | Sequence[str | Path]

_VIDEOS = (
    ".mp4",
    ".mov",
    ".m4v",
    ".mkv",
    ".webm",
    ".avi",
    ".mts",
    ".m2ts",
    ".mpg",
    ".mpeg",
    ".wmv",
)
_TABLES = (".csv", ".tsv", ".txt", ".xlsx", ".parquet", ".json", ".jsonl", ".gz")
# Those of Pupil Core, Glasses 2, Glasses 3, Neon and Pupil Invisible.
_EYE_VIDEO = re.compile(
    r"eye[01](_\d+)?|eyesstream|eyevideo|(neon sensor module|pi left|pi right) v\d+ ps\d+",
    re.IGNORECASE,
)

_UNSAFE = re.compile(r'[\x00-\x1f\x7f/\\:*?"<>|\ud800-\udfff]')


def find_recordings(paths: Paths) -> list[Recording]:
    """Find the recordings among files and folders, which are searched to any depth.

    No video is opened yet. Praxigram's own results are passed over.

    Returns
    -------
    list of Recording
        Sorted by name. A name comes from the recording's place within the folder that was given.

    Raises
    ------
    InputError
        If a path does not exist, or there is no recording.
    """
    given = [_absolute(path) for path in _as_list(paths)]
    sources, _ = find_sources(_as_list(paths))
    files = [_absolute(source.path) for source in sources]
    direct = {file for file, source in zip(files, sources, strict=True) if source.direct}
    videos = [file for file in files if _is_recording(file)]
    homes = {video.parent for video in videos}
    videos = [video for video in videos if video in direct or not _is_copy(video, homes)]
    if not videos:
        raise InputError(
            f"There is no recording in {listed(_as_list(paths)) or 'the input'}. Give a RealSense "
            f".bag, a video ({listed(_VIDEOS, most=20, last='or')}), or a folder of them."
        )
    below: dict[Path, list[Path]] = {video.parent: [] for video in videos}
    for table in (file for file in files if file.suffix.lower() in _TABLES):
        if home := next((folder for folder in table.parents if folder in below), None):
            below[home].append(table)
    beside = {folder: _entries(folder) for folder in below}
    recordings = [_recording(v, beside[v.parent], below[v.parent]) for v in videos]
    name_recordings(recordings, given)
    return sorted(recordings, key=lambda recording: recording.name)


def other_files(paths: Paths, recordings: Sequence[Recording]) -> list[str]:
    """The files of the input that belong to no recording, named as within the input."""
    used = {file for recording in recordings for file in recording.files}
    sources, _ = find_sources(_as_list(paths))
    return [source.name for source in sources if _absolute(source.path) not in used]


def _as_list(paths: Paths) -> list[Path]:
    return [Path(path) for path in ([paths] if isinstance(paths, str | Path) else paths)]


def _absolute(path: Path) -> Path:
    """A full path in which a linked file keeps its own name and neighbours."""
    return path.resolve() if ".." in path.parts else path.absolute()


def _is_recording(path: Path) -> bool:
    return path.suffix.lower() in (*_VIDEOS, *BAGS) and not _EYE_VIDEO.fullmatch(path.stem)


def _is_copy(video: Path, homes: set[Path]) -> bool:
    """Whether this is a tracker's export of a video further up, or a video of its depth."""
    return any(
        folder.name.lower() in ("exports", "neon_player", "depth") and folder.parent in homes
        for folder in video.parents
    )


def _entries(folder: Path) -> list[Path]:
    """What lies in a folder, but for hidden files and Praxigram's own results."""
    try:
        entries = sorted(p for p in folder.iterdir() if p.name[0] != "." and not p.is_fifo())
    except OSError as error:
        raise InputError(
            f"{folder} cannot be listed: {error.strerror}. Check its permissions."
        ) from error
    if folder / "results.json" not in entries:
        return entries
    inputs = {source.path for source in find_sources([folder])[0]}
    return [path for path in entries if path in inputs or path.is_dir()]


def _recording(video: Path, beside: Sequence[Path], below: Sequence[Path]) -> Recording:
    """A recording with its companions, of which only the camera file can be shared."""
    named = {path.name.lower(): path for path in beside}
    depth = named["depth"] if "depth" in named and named["depth"].is_dir() else None
    near = (path for path in beside if path.suffix.lower() in _TABLES and path.is_file())
    gaze = _gaze_files(sorted({*near, *below}))
    recording = Recording(video.stem, video, named.get(FILE_NAME))
    if not any(_is_recording(path) and path != video for path in beside):
        recording.depth_folder = None if video.suffix.lower() in BAGS else depth
        recording.gaze_files = gaze
        recording.clock_file = named.get(f"{video.stem.lower()}_timestamps.npy") if gaze else None
    elif unclaimed := [path.name for path in (depth, *gaze[:1]) if path]:
        recording.note(
            f"{listed(unclaimed)} left out: the folder has several recordings, and nothing says "
            "whose it is. Give each recording a folder of its own."
        )
    return recording


def _gaze_files(tables: Sequence[Path]) -> tuple[Path, ...]:
    """An eye tracker's export or, failing that, the plain tables of gaze."""
    if export := eye_trackers.claim(tables):
        return tuple(export)
    named = tuple(path for path in tables if path.name.lower().split(".")[0] == "gaze")
    return named or tuple(
        path
        for path in tables
        if (columns := set(map(plain_name, header_names(path)))) >= {"gaze_x", "gaze_y"}
        and "hand_x" not in columns  # Signals that were captured before are on the map already.
    )


def name_recordings(recordings: Sequence[Recording], given: Sequence[Path]) -> None:
    """Name each by its place in the input, and by more of its path where two would clash."""
    company = Counter(recording.path.parent for recording in recordings)
    places, lengths = [], []
    for recording in recordings:
        path = recording.path
        root = next((root for root in given if root in path.parents), path.parent)
        furnished = recording.camera_file or recording.depth_folder or recording.gaze_files
        whole_folder = company[path.parent] == 1 and (furnished or path.parent != root)
        place = path.parent if whole_folder else path.with_suffix("")
        places.append(place.parts[1:] or (path.stem,))
        lengths.append(max(len(place.parts) - len(root.parts), 1))
    while True:
        names = [_UNSAFE.sub("_", "-".join(p[-n:])) for p, n in zip(places, lengths, strict=True)]
        rivals: dict[str, set[tuple[str, ...]]] = {}
        for name, parts in zip(names, places, strict=True):
            rivals.setdefault(name.casefold(), set()).add(parts[:-1])
        clashing = [
            index
            for index, name in enumerate(names)
            if len(rivals[name.casefold()]) > 1 and lengths[index] < len(places[index])
        ]
        if not clashing:
            break
        for index in clashing:
            lengths[index] += 1
    _number_namesakes(recordings, names)


def _number_namesakes(recordings: Sequence[Recording], names: Sequence[str]) -> None:
    """Part those that differ only in suffix or letter case."""
    taken, first = {name.casefold() for name in names}, set()
    for recording, name in sorted(zip(recordings, names, strict=True), key=lambda p: p[0].path):
        recording.name, number = name, 1
        if name.casefold() in first:
            while recording.name.casefold() in taken:
                number += 1
                recording.name = f"{name}-{number}"
        taken.add(recording.name.casefold())
        first.add(name.casefold())
