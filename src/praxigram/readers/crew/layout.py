"""What the folders of a CREW-Wildfire log say: operator, level, seed and time."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from praxigram.readers.folder_names import Folders, distinct_names
from praxigram.suites import Suite

_TIME = re.compile(r"\d{4}(-\d\d){5}")
_SEED = re.compile(r"(?:seed[-_ ]?)?(-?\d+)", re.I)
_ALGORITHMS = {"CAMON", "COELA", "Embodied", "HMAS_2", "HMAS-2", "MANUAL", "ORCH", "WILDFIRE"}
_CONTAINERS = {"results", "outputs", "logs"}
_USUAL_TEAM = "preset"
_OPERATOR_DEPTH = 3  # algorithm, model, team type


@dataclass(frozen=True)
class Place:
    """One run's folder.

    Attributes
    ----------
    above
        The folders above the level. The last few name the operator.
    team
        The team type, where it has a folder between seed and time.
    time
        The timestamp folder's name, which sorts by age. Empty if there is none.
    """

    above: Folders
    level: str
    seed: str
    team: str = ""
    time: str = ""


def place_of(folders: Folders) -> Place | None:
    """Read folders that end in LEVEL/SEED, LEVEL/SEED/TIME or LEVEL/SEED/TEAM/TIME.

    >>> place_of(("CAMON", "Level_6", "42", "2025-06-02-10-00-00"))
    Place(above=('CAMON',), level='Level_6', seed='42', team='', time='2025-06-02-10-00-00')
    """
    time = team = ""
    if folders and _TIME.match(folders[-1]):
        folders, time = folders[:-1], folders[-1]
        if folders and not _SEED.fullmatch(folders[-1]):
            folders, team = folders[:-1], folders[-1]
    if len(folders) < 2 or not (seed := _SEED.fullmatch(folders[-1])):
        return None
    return Place(folders[:-2], folders[-2], seed[1], team, time)


def in_run_folder(folders: Folders) -> bool:
    """Whether these folders lead to a timestamp folder of a seed, or below one."""
    return any(
        _TIME.match(name) and place_of(folders[: depth + 1]) for depth, name in enumerate(folders)
    )


def timestamp_folders(roots: Sequence[Path]) -> Iterator[str]:
    """Every folder below the roots that is named by a time, even if it holds no file."""
    for root in roots:
        for parent, children, _ in os.walk(root):
            yield from (f"{parent}{os.sep}{name}" for name in children if _TIME.match(name))
            children[:] = [n for n in children if not _TIME.match(n) and not n.startswith(".")]


def operator_names(places: Collection[Place], suite: Suite) -> dict[Place, str]:
    """Name operators ALGORITHM, ALGORITHM/MODEL or ALGORITHM/MODEL/TEAM.

    Two folders give one operator only if their paths differ in nothing but `results`, `outputs`
    and `logs`, or if both are the idle baseline, which uses no model.
    """
    aboves = {place.above for place in places}
    roots = {root for above in aboves if (root := _root(above, suite)) is not None}
    own = {above: _own_folders(above, roots) for above in aboves}
    idle = {above: own[above][0] for above in aboves if above and suite.is_baseline(own[above][0])}
    keys = {
        above: (
            *(f for f in above[: -len(own[above])] if f.lower() not in _CONTAINERS),
            *own[above],
        )
        for above in sorted(aboves - set(idle))
    }
    names = distinct_names({key: len(own[above]) for above, key in keys.items()})
    return {
        place: idle.get(place.above)
        or names[keys[place.above]] + ("" if place.team in ("", _USUAL_TEAM) else f"/{place.team}")
        for place in places
    }


def _root(above: Folders, suite: Suite) -> Folders | None:
    """The folder that holds the algorithms, if a name on this path gives it away."""
    for depth in range(1, min(len(above), _OPERATOR_DEPTH) + 1):
        name, root = above[-depth], above[:-depth]
        if name in _ALGORITHMS or suite.is_baseline(name) or (root and root[-1].lower() == "logs"):
            return root
    return None


def _own_folders(above: Folders, roots: set[Folders]) -> Folders:
    depths = (depth for depth in range(1, _OPERATOR_DEPTH + 1) if above[:-depth] in roots)
    return above[-next(depths, 1) :]
