"""Names for recordings: short, unique, and safe in a file's name."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from praxigram.capture.sources.recording import Recording

_UNSAFE = re.compile(r'[\x00-\x1f\x7f/\\:*?"<>|\ud800-\udfff]')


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
