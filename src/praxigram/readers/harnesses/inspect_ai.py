"""Logs of Inspect: one JSON document, or a zip archive of a header and each sample."""

import json
import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path

from pydantic_core import from_json

from praxigram.errors import InputError
from praxigram.readers.batches import LogFile
from praxigram.readers.harnesses.runs import ERROR, OK, TIMEOUT, UNNAMED, Log, Run
from praxigram.readers.harnesses.values import (
    Object,
    digest,
    label,
    number,
    objects,
    opening,
    part,
    tool_calls,
    tool_errors,
    tool_name,
    total,
)
from praxigram.readers.tabular import read_json_documents
from praxigram.readers.tabular.archives import Archive, first_member
from praxigram.study.omission import Omission
from praxigram.wording import counted

NOTE = "In Inspect's logs, each sample is a task, each epoch a run, and the first scorer the score."

_HEADERS = ("header.json", "_journal/start.json")  # An unfinished log has only the second.
_MEMBER = re.compile(r"(_journal|samples)/.*|(header|summaries|reductions)\.json")
_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}  # as in Inspect's value_to_float
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_NO_SETUP = ("max_connections", "max_retries", "timeout", "attempt_timeout", "seed")


def recognises(path: Path) -> bool:
    """Whether a file is such a log."""
    if path.suffix.lower() == ".eval":
        return bool(_MEMBER.fullmatch(first_member(path)))
    return {"task", "created"} <= part(opening(path), "eval").keys()


def load(file: LogFile[str | None]) -> Log:
    """A run for each sample and epoch."""
    header, samples = _contents(file)
    spec, notes = part(header, "eval"), []
    if not label(spec.get("task")):
        raise InputError(f"{file.name} names no task, as Inspect's logs do. Copy it again.")
    # Samples are stored in the order in which they finished.
    runs = sorted(_runs(header, samples, file), key=lambda run: (len(run.task), run.task, run.run))
    is_whole = bool(runs)
    if not runs and (runs := list(_runs(header, _reduced(header), file))):
        notes.append(f"{file.name} has no samples, so each task's stored score is its one run.")
    if not runs:
        raise InputError(f"{file.name} holds no finished samples. Run it again with log_samples.")
    if header.get("status") != "success":
        notes.append(f"{file.name} did not finish, and has {counted(len(runs), 'run')}.")
    elif is_whole and len(runs) < (number(part(header, "results").get("total_samples")) or 0):
        notes.append(f"{file.name} has {counted(len(runs), 'run')}, fewer than its results count.")
    reducers = part(spec, "config").get("epochs_reducer")
    if is_whole and reducers not in (None, [], ["mean"]):
        notes.append(f"{file.name} reduces epochs in its own way. Here each epoch counts alike.")
    scored = sum(run.score is not None for run in runs)
    return Log(
        runs,
        tuple(notes),
        identity=label(spec.get("task_id")),
        recency=(_created(spec), scored, is_whole),
        setup=_setup(header),
    )


def _contents(file: LogFile[str | None]) -> tuple[Object, Iterable[Object]]:
    if not first_member(file.path):
        header = part(next(iter(read_json_documents(file.path)), None))
        return header, objects(header.get("samples"))
    archive = Archive(file.path, file.name)

    def parsed(member: str) -> object:
        data = archive.read(member)
        try:
            try:
                return from_json(data)
            except ValueError:  # The faster parser refuses half a character.
                return json.loads(data)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{file.name} holds invalid JSON. Copy it again.") from error

    header = part(next((parsed(name) for name in _HEADERS if name in archive.members), None))
    members = [name for name in archive.members if re.fullmatch(r"samples/.+\.json", name)]
    if not members and "reductions.json" in archive.members:
        header["reductions"] = parsed("reductions.json")
    return header, (part(parsed(member)) for member in members)


def _reduced(header: Object) -> list[Object]:
    """Samples made of the scores that are stored for each over its epochs."""
    scores: dict[str, Object] = {}
    for reduction in objects(header.get("reductions")):
        for score in objects(reduction.get("samples")):
            own = scores.setdefault(label(score.get("sample_id")), {})
            own.setdefault(label(reduction.get("scorer")), score)
    return [{"id": sample, "scores": own} for sample, own in scores.items()]


def _runs(header: Object, samples: Iterable[Object], file: LogFile[str | None]) -> Iterator[Run]:
    spec = part(header, "eval")
    model, name = label(spec.get("model"), UNNAMED), label(spec.get("task"))
    first = None
    for sample in samples:
        task, epoch = f"{name}/{label(sample.get('id'))}", label(sample.get("epoch"), 1)
        if label(part(sample, "error").get("message")).startswith("CancelledError"):
            place = f"{file.name}, {task}, epoch {epoch}"
            file.omissions.append(Omission("run", "it was cancelled", (place,), "cancelled"))
            continue
        scores = dict(_scores(sample))
        first = first or next(iter(scores), None)
        score = scores.get(first or "")
        # Inspect scores a sample that ran out of time, and a success then stands.
        is_late = part(sample, "limit").get("type") in ("time", "working") and not score
        status = ERROR if sample.get("error") and not score else TIMEOUT if is_late else OK
        events = objects(sample.get("events"))
        # Events also have the calls of sub-agents, and those lost from compacted messages.
        calls = [event for event in events if event.get("event") == "tool"]
        tools = tuple(tool_name(call.get("function")) for call in calls)
        errors = tuple(at for at, call in enumerate(calls) if call.get("error"))
        cost = total(part(own).get("total_cost") for own in part(sample, "model_usage").values())
        if not calls:
            tools, errors = tool_calls(sample.get("messages")), tool_errors(sample.get("messages"))
        yield Run(
            model,
            task,
            epoch,
            score,
            status,
            cost,
            name,
            tools=tools,
            errors=errors,
            measures=scores,
        )


def _scores(sample: Object) -> Iterator[tuple[str, float | None]]:
    for scorer, score in part(sample, "scores").items():
        value = part(score).get("value")
        for key, own in value.items() if isinstance(value, dict) else [(scorer, value)]:
            word = own if isinstance(own, str) else ""
            yield label(key), _GRADES.get(word, _WORDS.get(word.lower(), number(own)))


def _created(spec: Object) -> float:
    try:
        return datetime.fromisoformat(label(spec.get("created"))).timestamp()
    except (ValueError, OverflowError, OSError):
        return 0.0


def _setup(header: Object) -> str:
    """The settings that change what is tested."""
    spec, plan = part(header, "eval"), part(header, "plan")
    return digest(
        part(spec, "task_args"),
        part(spec, "solver_args"),
        [step.get("solver") for step in objects(plan.get("steps"))],
        {key: value for key, value in part(plan, "config").items() if key not in _NO_SETUP},
    )
