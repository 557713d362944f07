"""What the path of a monitor file says: operator, task, run, and training or evaluation."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath

from praxigram.readers.folder_names import Folders, distinct_names, folders_of
from praxigram.readers.tabular import peek

_ALGORITHMS = "a2c|ars|crossq|ddpg|dqn|her|ppo|qrdqn|sac|td3|tqc|trpo"
_ALGORITHM = re.compile(rf"(?<![a-z])({_ALGORITHMS})(?![a-z])", re.I)
_EVALUATION = re.compile(r"(?<![a-z])(eval|evals|evaluation|test|validation)(?![a-z])", re.I)
_WITHIN_RUN = re.compile(
    r"(train(ing)?|eval(uation)?s?|test|validation|monitors?)([-_](logs?|env|monitors?))?"
    r"|(env|rank|worker|part)[-_]?\d+|resumed?([-_]?\d+)?",
    re.I,
)
_RUN = re.compile(r"(seed|run|trial|s)?[-_= ]?\d+|\d{4}-?\d\d-?\d\d[-_T \d:.]*", re.I)
_ENDS_IN_RUN = (
    re.compile(r"(.+?)[-_]((?:seed|run)[-_=]?\d+)", re.I),
    re.compile(rf"((?:recurrent|maskable)?(?:{_ALGORITHMS}))[-_](\d+)", re.I),
)
_SEED = re.compile(r"seed[-_=]?\d+", re.I)
_ENV_ID = re.compile(r"(.+-v\d+)(_\d+(_[-0-9a-f]{36})?)?")
_TRAINED_AGENT = re.compile(r"trained_agent\s*[-:]\s*(\S+\.zip)")
_LOG_FOLDER = re.compile(r"log_folder\s*[-:]\s*(\S+)")
_BENCHMARKED = re.compile(r"[a-z][a-z0-9_]*-.+-v\d+")
_DEPTH = 3  # algorithm, environment and seed, in any order

UNNAMED = "unnamed"
"""The task of a run whose files do not name it."""


@dataclass(frozen=True, order=True)
class Place:
    """The run that a monitor file belongs to.

    Attributes
    ----------
    above
        Its folders, without those of the task and the run. The last few name the operator.
    """

    above: Folders
    task: str
    run: str


def is_benchmark(path: Path) -> bool:
    """Whether it is where RL Zoo logs its test of a trained agent: benchmark/ALGORITHM-ENV."""
    above, own = ("", "", *folders_of(path.parent))[-2:]
    if not _BENCHMARKED.fullmatch(own):
        return False
    return above == "benchmark" or (path.absolute().parent.parent / "benchmark.md").is_file()


def is_evaluation(path: Path) -> bool:
    """Whether the file's name, or a folder within its run's, says that it logs evaluations."""
    folders = folders_of(path.parent)
    inner = folders[len(_run_folders(folders)) :]
    return any(_EVALUATION.search(name) for name in (path.name, *inner))


def place_of(path: Path, env_id: str | None) -> Place:
    """Find the run of a file. The files of one folder and environment are one run.

    >>> place_of(Path("/logs/ppo/Hopper-v4_2/0.monitor.csv"), "Hopper-v4")
    Place(above=('logs', 'ppo'), task='Hopper-v4', run='2')
    """
    prefix = path.name.rpartition("monitor")[0]
    said = (match[0] for pattern in (_ALGORITHM, _SEED) if (match := pattern.search(prefix)))
    folders = (*_run_folders(folders_of(path.parent)), *said)
    near = folders[-_DEPTH:]
    env_id = env_id and _as_filed(env_id, near)
    task = env_id or next((m[1] for name in near if (m := _ENV_ID.fullmatch(name))), UNNAMED)
    above, runs = list(folders[:-_DEPTH]), []
    for name in near:
        own, run = _split(_without(name, task))
        above += [own] if own and own not in above[-1:] else []
        runs += [run] if run else []
    return Place(tuple(above), task, "/".join(runs) or "1")


def resumed_from(path: Path, place: Place) -> Place | None:
    """The run whose agent this one went on training, as RL Zoo records in args.yml."""
    arguments = peek(path.parent / place.task.replace("/", "-") / "args.yml")
    if match := _TRAINED_AGENT.search(arguments):
        folder = PureWindowsPath(match[1]).parent
        run = _without(folder.name, place.task)
        # An agent from another tree, such as rl-trained-agents, is no earlier part of this run.
        stated = _LOG_FOLDER.search(arguments)
        trees = ("", *place.above[-2:-1], PureWindowsPath(stated[1]).name if stated else "logs")
        is_near = folder.parent.name in place.above[-1:] and folder.parent.parent.name in trees
        if run != folder.name and is_near:
            return replace(place, run=run)
    return None


def first_parts(parents: dict[Place, Place]) -> dict[Place, Place]:
    """The first part of each resumed run. Several that start from one agent stay separate runs."""
    children = Counter(parents.values())
    only = {child: parent for child, parent in parents.items() if children[parent] == 1}
    firsts = {}
    for child in only:
        chain = [child]
        while chain[-1] in only and only[chain[-1]] not in chain:
            chain.append(only[chain[-1]])
        firsts[child] = chain[-1]
    return firsts


def operator_names(places: Collection[Place]) -> dict[Folders, str]:
    """Name each operator by its last folder, or from a nearby one that names an algorithm."""
    return distinct_names({place.above: _depth(place.above) for place in places})


def _as_filed(env_id: str, folders: Folders) -> str:
    """The environment in the version that a folder gives it, as RL Zoo's own tables have it."""
    family, versioned, _ = env_id.rpartition("-v")
    pattern = re.compile(rf"(?:^|[-_]){re.escape(family.replace('/', '-'))}(-v\d+)(?:[-_]|$)")
    match = next(filter(None, map(pattern.search, reversed(folders))), None)
    return family + match[1] if versioned and match else env_id


def _depth(above: Folders) -> int:
    names = reversed(above[-2:])
    return next((depth for depth, name in enumerate(names, 1) if _ALGORITHM.search(name)), 1)


def _run_folders(folders: Folders) -> Folders:
    while folders and _WITHIN_RUN.fullmatch(folders[-1]):
        folders = folders[:-1]
    return folders


def _without(name: str, task: str) -> str:
    """A folder's name without the environment's, which RL Zoo spells with a dash for a slash."""
    pattern = re.escape(task.replace("/", "-"))
    rest = re.split(rf"(?:^|[-_]){pattern}(?:[-_]|$)", name, maxsplit=1, flags=re.I)
    return "_".join(filter(None, rest))


def _split(name: str) -> tuple[str, str]:
    """The parts of a folder's name that stand for the operator and for the run."""
    if _RUN.fullmatch(name) or re.fullmatch(r"\d+_[-0-9a-f]{36}", name):
        return "", name
    match = next(filter(None, (pattern.fullmatch(name) for pattern in _ENDS_IN_RUN)), None)
    return (match[1], match[2]) if match else (name, "")
