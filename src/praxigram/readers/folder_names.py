"""Naming runs and operators after the files and folders of their logs."""

import os
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

Folders = tuple[str, ...]
"""The names of the folders on a path, from the outermost."""


def printable(path: str) -> str:
    """A path as text that a table can hold, even if its name is in another encoding."""
    return os.fsencode(path).decode(errors="replace")


def stem(path: Path) -> str:
    """A file's name without its suffixes.

    >>> stem(Path("livedata.json.gz"))
    'livedata'
    """
    return Path(path.name.removesuffix(".gz")).stem


def folders_of(path: str | Path) -> Folders:
    """All the folders on a path. A backslash parts them too, as on the system it was meant for."""
    text = printable(os.path.abspath(path))  # noqa: PTH100
    return tuple(part for part in text.replace("\\", "/").split("/") if part)


def distinct_names(depths: Mapping[Folders, int]) -> dict[Folders, str]:
    """Name each place by so many of its last folders, and by more where two would share a name.

    >>> list(distinct_names({("x", "a", "ppo"): 1, ("x", "b", "ppo"): 1, ("x", "sac"): 1}).values())
    ['a/ppo', 'b/ppo', 'sac']
    """
    depths = dict(depths)
    while True:
        names = {place: "/".join(place[-depth:]) for place, depth in depths.items()}
        uses = Counter(names.values())
        shared = [p for p, name in names.items() if uses[name] > 1 and depths[p] < len(p)]
        if not shared:
            return {place: name or "unnamed" for place, name in names.items()}
        for place in shared:
            depths[place] += 1
