"""Results files of lm-evaluation-harness, in its layout of 2023 and in that of version 0.4."""

import re
from pathlib import Path

from praxigram.errors import InputError
from praxigram.readers.batches import LogFile
from praxigram.readers.folder_names import folders_of, stem
from praxigram.readers.harnesses.runs import UNNAMED, Log, Run
from praxigram.readers.harnesses.values import Object, label, number, opening, part
from praxigram.readers.tabular import read_json_documents
from praxigram.study.columns import plain_name
from praxigram.study.omission import Omission
from praxigram.wording import listed

NOTE = (
    "In lm-evaluation-harness's results, each benchmark is a task. Its score is its stored "
    "accuracy, and stderr is the stored standard error."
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


def recognises(path: Path) -> bool:
    """Whether a file holds its results, or the samples that it saves beside them."""
    first = opening(path)
    metrics = (name for task in part(first, "results").values() for name in part(task))
    return _is_samples(first) or any("_stderr" in name for name in metrics)


def load(file: LogFile[str | None]) -> Log:
    """A run for each benchmark. The checkpoints of one model are the timesteps of that run."""
    if _is_samples(opening(file.path)):
        reason = "it holds single answers, and the results file gives their accuracy"
        file.omissions.append(Omission("file", reason, (file.name,), "samples_log"))
        return Log(())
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
    runs, wanted = [], [plain_name(name) for name in ([file.about] if file.about else _ACCURACIES)]
    for task, stored in sorted(part(document, "results").items()):
        task, metrics = label(task), _metrics(part(stored))
        if task in averages:
            reason = "it is the average of a group of tasks, which count themselves"
            file.omissions.append(Omission("task", reason, (task,), "group_average"))
            continue
        # Of a metric under several filters, the first counts unless another is asked for.
        spellings = {key: (plain_name(key), plain_name(key.split(",")[0])) for key in metrics}
        key = next((k for name in wanted for k in metrics if name in spellings[k]), None)
        if key is None:
            reason = f"it has no {file.about or 'accuracy'}, only {listed(metrics) or 'a name'}"
            file.omissions.append(Omission("task", reason, (task,), "no_score"))
            continue
        score, stderr = metrics[key]
        measures = {"stderr": stderr} | ({file.about: score} if file.about else {})
        group = groups.get(task)
        runs.append(
            Run(model, task, "1", score, category=group, timestep=timestep, measures=measures)
        )
    if not part(document, "results"):
        raise InputError(f"{file.name} holds no results. Copy it again.")
    return Log(runs, setup=_shots(document))


def _is_samples(first: Object) -> bool:
    return {"doc_id", "doc", "target", "arguments"} <= first.keys()


def _metrics(stored: Object) -> dict[str, tuple[float, float | None]]:
    """Each metric with its standard error. Since version 0.4, keys end in a comma and a filter."""
    metrics = {}
    for key, value in stored.items():
        name, comma, how = key.partition(",")
        if (
            not name.endswith("_stderr")
            and name != "alias"
            and (score := number(value)) is not None
        ):
            metrics[label(key)] = score, number(stored.get(f"{name}_stderr{comma}{how}"))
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


def _shots(document: Object) -> str:
    shots = {label(count) for count in part(document, "n-shot").values()}
    return ",".join(sorted(shots)) or label(part(document, "config").get("num_fewshot"), 0)
