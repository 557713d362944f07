"""Trajectories of SWE-agent and mini-SWE-agent, and SWE-bench's verdicts on their patches."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from praxigram.errors import InputError
from praxigram.readers.batches import LogFile
from praxigram.readers.folder_names import Folders, distinct_names, folders_of, printable, stem
from praxigram.readers.harnesses.runs import ERROR, OK, TIMEOUT, UNNAMED, Log, Run
from praxigram.readers.harnesses.values import (
    Object,
    label,
    number,
    objects,
    opening,
    part,
    records_of,
)
from praxigram.readers.protocol import ReadOptions
from praxigram.readers.tabular import peek
from praxigram.readers.tabular.documents import is_json
from praxigram.study.omission import Omission

NOTE = (
    "In SWE-agent's trajectories, the folder names the agent, and each command is a step. "
    "Scores come from SWE-bench's results file, where there is one."
)

_COMMAND = re.compile(r"(?:cd\s+\S+\s*&&\s*)?([A-Za-z_][\w.+-]{0,63})(?:\s|$)")
_FENCED = re.compile(r"```bash\s*\n(.*?)\n```", re.S)  # how mini-SWE-agent 1 finds its command
_CRASHES = re.compile(r"error|exception|exit_api|exit_format|early_exit", re.I)
_TIMEOUTS = re.compile(r"timeout|execution_time|TimeExceeded", re.I)
_FAILURES = ("submitted_ids", "unresolved_ids", "empty_patch_ids", "error_ids", "no_generation")
_WITHIN_AGENT = ("trajs", "results")  # as in a submission to SWE-bench's leaderboard


@dataclass(frozen=True)
class _Verdicts(Log):
    """A results file. The harness's lists every failure, but the leaderboard's does not."""

    lists_failures: bool = True


def recognises(path: Path) -> bool:
    """Whether a file is a trajectory, or SWE-bench's results."""
    name = path.name.lower().removesuffix(".gz")
    if name.endswith(".traj"):
        return is_json(peek(path))
    first = opening(path)
    return (
        "instance_cost" in part(first, "info", "model_stats")
        or (name.endswith(".traj.json") and "info" in first)
        or _is_verdicts(first)
    )


def load(file: LogFile[str | None]) -> Log:
    """A trajectory's run, which has no score, or a run for each verdict."""
    logs = records_of(file)
    if logs and _is_verdicts(logs[0]):
        return _verdicts(logs[0], file.name)
    runs = []
    for log in logs:
        if not isinstance(log.get("trajectory", log.get("messages")), list):
            raise InputError(f"{file.name} has no trajectory, as SWE-agent's files do.")
        ending = label(part(log, "info").get("exit_status"))
        status = ERROR if not ending or _CRASHES.search(ending) else OK
        runs.append(
            Run(
                UNNAMED,
                _task(file.path),
                "1",
                status=TIMEOUT if _TIMEOUTS.search(ending) else status,
                cost=number(part(log, "info", "model_stats").get("instance_cost")),
                # A line that starts with a path or sets a variable could give away either.
                tools=tuple(
                    match[1] if (match := _COMMAND.match(line)) else "bash"
                    for line in filter(None, map(label, _commands(log)))
                ),
            )
        )
    return Log(runs)


def join(
    logs: Mapping[Path, Log], options: ReadOptions, omissions: list[Omission]
) -> dict[str, Log]:
    """Name each agent by its folder, and give its trajectories their verdicts."""
    reports = {path: log for path, log in logs.items() if isinstance(log, _Verdicts)}
    attempts: dict[Folders, list[Run]] = defaultdict(list)
    for path, log in logs.items():
        if path not in reports:
            attempts[_home(path)] += log.runs
    agents: dict[Folders, list[Run]] = {}
    for path, report in reports.items():
        owner = _owner(path, attempts, is_only=len(reports) == 1)
        if owner is None and not report.lists_failures:
            reason = "it lists only the successes; give the agent's trajectories with it"
            omissions.append(Omission("file", reason, (options.name(path),), "no_failures"))
        elif owner is None:
            name = printable(stem(path))
            agents[(*_home(path), *[name] * (name != "results"))] = list(report.runs)
        else:
            agents[owner] = _judged(attempts.pop(owner), report)
    for home, runs in attempts.items():
        agents.setdefault(home, []).extend(runs)
    names = distinct_names(dict.fromkeys(sorted(agents), 1))
    return {
        name: Log([replace(run, operator=name) for run in agents[home]])
        for home, name in names.items()
    }


def _is_verdicts(first: Object) -> bool:
    of_harness = {"submitted_instances", "resolved_instances"} <= first.keys()
    return of_harness or isinstance(first.get("no_generation"), list)


def _verdicts(report: Object, name: str) -> _Verdicts:
    ids = {key: set(map(label, own)) for key, own in report.items() if isinstance(own, list)}
    resolved = ids.get("resolved_ids", ids.get("resolved"))
    if resolved is None:
        raise InputError(f"{name} has no resolved_ids, as SWE-bench's results do.")
    errors = ids.get("error_ids", set()) - resolved
    runs = [
        Run(UNNAMED, task, "1", float(task in resolved), ERROR if task in errors else OK)
        for task in sorted(resolved.union(*(ids.get(key, ()) for key in _FAILURES)))
    ]
    return _Verdicts(runs, lists_failures="resolved_ids" in ids)


def _commands(log: Object) -> Iterator[object]:
    if "trajectory" in log:
        yield from (step.get("action") for step in objects(log["trajectory"]))
        return
    for message in objects(log["messages"]):
        if "actions" in (extra := part(message, "extra")):
            yield from (action.get("command") for action in objects(extra["actions"]))
        elif message.get("role") == "assistant":
            content = message.get("content")
            text = label(content, *(block.get("text") for block in objects(content)))
            if len(blocks := _FENCED.findall(text)) == 1:  # Otherwise it ran none of them.
                yield blocks[0]


def _task(path: Path) -> str:
    return printable(stem(path)).removesuffix(".traj")


def _home(path: Path) -> Folders:
    """The folder of the agent that a file belongs to."""
    folders = folders_of(path.parent)
    for inner in ((_task(path),), _WITHIN_AGENT):
        folders = folders[:-1] if folders and folders[-1] in inner else folders
    return folders


def _owner(report: Path, homes: Collection[Folders], *, is_only: bool) -> Folders | None:
    """The agent that a results file judges. SWE-bench names the file MODEL.RUN_ID.json."""
    dotted = f".{printable(stem(report))}."
    for found in (
        [home for home in homes if home == _home(report)],
        [
            h
            for h in homes
            if h and (dotted.startswith(f".{h[-1]}.") or dotted.endswith(f".{h[-1]}."))
        ],
        list(homes) if is_only else [],
    ):
        if len(found) == 1:
            return found[0]
    return None


def _judged(attempts: list[Run], report: _Verdicts) -> list[Run]:
    verdicts, runs = {run.task: run for run in report.runs}, []
    for run in attempts:
        verdict = verdicts.get(run.task)
        score = verdict.score if verdict else None if report.lists_failures else 0.0
        # An agent that breaks off still submits its patch, and a success then stands.
        status = verdict.status if verdict and (score or run.status == OK) else run.status
        runs.append(replace(run, score=score, status=status))
    tried = {run.task for run in attempts}
    rest = [run for run in report.runs if run.task not in tried]
    # Successes without a trajectory would inflate the rate, if such failures are unknown.
    return runs + rest if report.lists_failures or not any(run.score for run in rest) else runs
