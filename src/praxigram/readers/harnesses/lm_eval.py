"""lm-evaluation-harness's results, in its layouts of 2023 and of 0.4, and its files of samples."""

import math
import re
import statistics
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from praxigram.errors import InputError
from praxigram.readers.batches import LogFile
from praxigram.readers.folder_names import folders_of, printable, stem
from praxigram.readers.harnesses.runs import UNNAMED, Log, Run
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
from praxigram.readers.tabular import read_json_documents
from praxigram.study.columns import plain_name
from praxigram.study.omission import Omission
from praxigram.wording import listed

NOTE = "In lm-evaluation-harness's results, the score is accuracy."
_BY_BENCHMARK = "Each benchmark is a task, and stderr is its stored standard error."
_BY_QUESTION = (
    "Each question in the files of samples is a task, and its benchmark is its category. "
    "A larger benchmark therefore weighs more in the overall score."
)

_ACCURACIES = (
    "acc",
    "exact_match",
    "em",
    "acc_norm",
    "pass@1",
    "pass_at_1",
    "prompt_level_strict_acc",
)
_MODEL_KEYS = ("peft", "delta", "pretrained", "model", "path", "engine")  # in the harness's order
_STEP = re.compile(r"(?<![a-z])(?:step|checkpoint)[-_]?(\d{1,15})(?!\d)")
_DATED = re.compile(r"(?:samples_)?(.*?)(?:_(\d{4}-\d\d-\d\dT[\d.-]+))?", re.S)


@dataclass(frozen=True)
class _Samples(Log):
    """A run for each question of one benchmark."""


def recognises(path: Path) -> bool:
    """Whether a file holds its results, or the samples that it saves beside them."""
    first = opening(path)
    metrics = (name for task in part(first, "results").values() for name in part(task))
    return _is_samples(path) or any("_stderr" in name for name in metrics)


def load(file: LogFile[str | None]) -> Log:
    """A run for each benchmark. The checkpoints of one model are the timesteps of that run."""
    if _is_samples(file.path):
        return _samples(file)
    document = part(next(iter(read_json_documents(file.path)), None))
    config = part(document, "config")
    model, timestep = _model(config, file.path)
    groups = {
        label(task): label(group)
        for group, tasks in part(document, "group_subtasks").items()
        if isinstance(tasks, list)
        for task in tasks
    }
    averages = {*groups.values(), *part(document, "groups")}
    runs = []
    for task, stored in sorted(part(document, "results").items()):
        shots = label(part(document, "n-shot").get(task), config.get("num_fewshot"), 0)
        filters = objects(part(document, "configs", task).get("filter_list"))
        task, metrics = (
            label(task),
            _metrics(part(stored), label(*(f.get("name") for f in filters))),
        )
        if task in averages:
            reason = "it is the average of a group of tasks, which count themselves"
            file.omissions.append(Omission("task", reason, (task,), "group_average"))
            continue
        if (key := _chosen(metrics, file.about)) is None:
            reason = f"it has no {file.about or 'accuracy'}, only {listed(metrics) or 'a name'}"
            file.omissions.append(Omission("task", reason, (task,), "no_score"))
            continue
        score, stderr = metrics[key]
        if score is None:
            file.omissions.append(Omission("task", f"its {key} is no number", (task,), "no_score"))
            continue
        measures = {"stderr": stderr} | ({file.about: score} if file.about else {})
        group = groups.get(task)
        runs.append(
            Run(
                model,
                task,
                "1",
                score,
                category=group,
                timestep=timestep,
                setup=shots,
                measures=measures,
            )
        )
    if not part(document, "results"):
        raise InputError(f"{file.name} holds no results. Copy it again.")
    return Log(runs)


def join(
    logs: Mapping[Path, Log], options: ReadOptions, omissions: list[Omission]
) -> dict[str, Log]:
    """The questions, if they give every stored accuracy, or else the stored accuracies.

    Questions and whole benchmarks are never mixed, since they cannot be averaged or paired.
    """
    samples = {path: log for path, log in logs.items() if isinstance(log, _Samples) and log.runs}
    results = {path: log for path, log in logs.items() if not isinstance(log, _Samples)}
    # The files of one evaluation share a folder and a date.
    paths = {(path.parent, *_name_and_date(path)): path for path in samples}
    questions: dict[Path, Log] = dict(samples)
    timesteps, obstacles = defaultdict(set), []
    for path, log in results.items():
        for stored in log.runs:
            timesteps[stored.operator].add(stored.timestep)
            own = paths.get((path.parent, stored.task, _name_and_date(path)[1]))
            if own is None:
                obstacles.append(f"{options.name(path)} has no samples of {stored.task}")
            elif not _agree(samples[own].runs, stored):
                obstacles.append(f"{options.name(own)} does not give its stored accuracy and error")
            else:
                named = [replace(run, operator=stored.operator) for run in samples[own].runs]
                questions[own] = Log(named, setup=stored.setup)
    if any(len(own) > 1 for own in timesteps.values()):
        obstacles.append("the checkpoints make a curve")
    if samples and obstacles:
        reason = f"the stored accuracies count in place of single questions, as {obstacles[0]}"
        omissions.append(Omission("file", reason, tuple(map(options.name, samples)), "samples_log"))
    kept, note = (results, _BY_BENCHMARK) if obstacles else (questions, _BY_QUESTION)
    return {options.name(path): replace(log, notes=(note,)) for path, log in kept.items()}


def _is_samples(path: Path) -> bool:
    # A long question can push the other keys out of a file's start.
    keys = {"doc_id", "doc"} | (
        set() if path.name.startswith("samples_") else {"target", "arguments"}
    )
    return keys <= opening(path).keys()


def _name_and_date(path: Path) -> tuple[str, str | None]:
    match = _DATED.fullmatch(printable(stem(path)))
    assert match
    return match[1], match[2]


def _samples(file: LogFile[str | None]) -> _Samples:
    """A question has a line for each filter. Early versions do not name the filter."""
    questions: dict[str, dict[str, float]] = defaultdict(dict)
    for line in records_of(file, "doc_id"):
        own, how = questions[label(line["doc_id"])], label(line.get("filter"), "none")
        for name, value in line.items():
            if (
                name != "doc_id"
                and isinstance(value, int | float)
                and (score := number(value)) is not None
            ):
                own.setdefault(f"{label(name)},{how}", score)
    benchmark = _name_and_date(file.path)[0]
    key = _chosen(dict.fromkeys(key for own in questions.values() for key in own), file.about)
    if key is None:
        reason = f"its questions have no {file.about or 'accuracy'}"
        file.omissions.append(Omission("file", reason, (file.name,), "no_score"))
        return _Samples(())
    model = _model({}, file.path)[0].replace("__", "/")  # as the harness spells it in a folder
    return _Samples(
        [
            Run(
                model,
                f"{benchmark}/{question}",
                "1",
                own.get(key),
                category=benchmark,
                measures={file.about: own.get(key)} if file.about else {},
            )
            for question, own in questions.items()
        ]
    )


def _agree(questions: Sequence[Run], stored: Run) -> bool:
    """A file that is cut short differs from the results, and so does a metric that is no mean."""
    scores = [run.score for run in questions if run.score is not None]
    error = statistics.stdev(scores) / math.sqrt(len(scores)) if len(scores) > 1 else 0
    pairs = ((statistics.fmean(scores), stored.score), (error, stored.measures["stderr"]))
    return all(theirs is None or math.isclose(ours, theirs, abs_tol=1e-6) for ours, theirs in pairs)


def _chosen(keys: Collection[str], asked: str | None) -> str | None:
    """The score's key. Of a metric under several filters, the first counts unless one is asked."""
    spellings = {key: (plain_name(key), plain_name(key.split(",")[0])) for key in keys}
    wanted = map(plain_name, [asked] if asked else _ACCURACIES)
    return next((key for name in wanted for key in keys if name in spellings[key]), None)


def _metrics(stored: Object, first_filter: str) -> dict[str, tuple[float | None, float | None]]:
    """Each metric with its standard error. Since version 0.4, keys end in a comma and a filter."""
    metrics = {}
    for key in sorted(stored, key=lambda key: not key.endswith(f",{first_filter}")):
        name, comma, how = key.partition(",")
        if not name.endswith("_stderr") and name not in ("alias", "name", "sample_len"):
            error = stored.get(f"{name}_stderr{comma}{how}")
            metrics[label(key)] = number(stored[key]), number(error)
    return metrics


def _model(config: Object, path: Path) -> tuple[str, float | None]:
    """The model's name and training step. Its other arguments may hold keys, and are not kept."""
    given = config.get("model_args")
    pairs = (item.partition("=") for item in label(given).split(","))
    arguments = part(given) or {key.strip(): value for key, _, value in pairs}
    folder = (UNNAMED, *folders_of(path.parent))[-1]
    model = label(*map(arguments.get, _MODEL_KEYS), folder)
    revision = label(arguments.get("revision"), "main")
    step = _STEP.search(revision) or _STEP.search(stem(path))
    if revision != "main" and not _STEP.search(revision):
        model += f"@{revision}"
    return model, float(step[1]) if step else None
