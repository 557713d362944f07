"""The JSON of marl-eval: environment, task, algorithm, run, and the run's evaluations."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import permutations
from pathlib import Path
from typing import Any

import polars as pl

from praxigram.errors import InputError
from praxigram.readers.batches import LogFile, read_each
from praxigram.readers.protocol import Reading, ReadOptions
from praxigram.readers.tabular import peek, read_json_documents
from praxigram.readers.tabular.documents import is_json, whole_characters
from praxigram.study.columns import literal_name, plain_name
from praxigram.study.omission import Omission
from praxigram.study.schema import RUN_KEYS, SCHEMAS
from praxigram.wording import counted, listed, quoted

_SIGN = re.compile(r'"(step_\d+|absolute_metrics)"\s*:\s*\{', re.I)
_STEP = re.compile(r"step_\d+", re.I)
_ABSOLUTE = "absolute_metrics"
_COUNT = "step_count"
_LEVELS = 4
_BATCH = 8
_RETURNS = ("return", "episode_return", "mean_episode_return", "episode_returns", "mean_return")
_SCORE_WORDS = ("return", "reward", "score", "win_rate", "success")
_NATIVE = {name for c in SCHEMAS["scores"].columns for name in (c.name, *c.synonyms)} | {"episode"}

_Means = dict[str, float | None]


@dataclass(frozen=True)
class _Run:
    """The mean of each metric at each evaluation, and at the final one of the best policy."""

    file: str
    environment: str
    task: str
    operator: str
    run: str
    steps: dict[str, _Means]
    absolute: _Means

    @property
    def key(self) -> tuple[str, str, str, str]:
        return self.environment, self.task, self.operator, self.run

    @property
    def name(self) -> str:
        return f"{self.file}, {'/'.join(self.key)}"

    @property
    def metrics(self) -> set[str]:
        return set(self.absolute).union(*self.steps.values()) - {_COUNT}

    def repeats(self, other: "_Run") -> bool:
        return (self.steps, self.absolute) == (other.steps, other.absolute)


def claim(files: Sequence[Path]) -> list[Path]:
    """Pick out the JSON files that hold objects called step_1 and so on, or absolute_metrics."""
    heads = ((path, peek(path)) for path in files if ".json" in path.name.lower())
    return [path for path, head in heads if is_json(head) and _is_nested(head)]


def read(files: Sequence[Path], options: ReadOptions) -> Reading:
    """Make `scores` of the evaluations, and `final_score` in `runs` of the absolute metrics."""
    omissions: list[Omission] = []
    found = read_each(_runs, dict.fromkeys(sorted(files)), options, omissions, batch=_BATCH)
    runs, notes = _distinct([run for runs in found.values() for run in runs], omissions)
    metrics = _score_metrics(runs, options.score)
    environments = Counter(task for _, task in {(run.environment, run.task) for run in runs})
    rows: list[dict[str, object]] = []
    finals = []
    for run in runs:
        metric = next((name for name in metrics[run.environment] if name in run.metrics), "")
        if not metric:
            reason = f"it has no {metrics[run.environment][0]}"
            omissions.append(Omission("run", reason, (run.name,), "no_score"))
            continue
        task = run.task if environments[run.task] == 1 else f"{run.environment}/{run.task}"
        keys = {"operator": run.operator, "task": task, "run": run.run}
        rows += ({**keys, **row} for row in _rows(run, metric, omissions))
        finals.append({**keys, "final_score": run.absolute.get(metric)})
        notes.append(f"In {run.environment}, the score is the mean of {metric} at each evaluation.")
    if not rows:
        return Reading({}, tuple(omissions))
    tables = {"scores": _frame(rows)}
    if stated := sum(final["final_score"] is not None for final in finals):
        tables["runs"] = _frame(finals)
        rest = "; the others end on their last evaluation" if stated < len(finals) else ""
        notes.append(f"{_ABSOLUTE} gives the final score of {counted(stated, 'run')}{rest}.")
    return Reading(tables, tuple(omissions), tuple(dict.fromkeys(notes)))


def _is_nested(head: str) -> bool:
    """Whether the first evaluation lies as deep as marl-eval puts it."""
    sign = _SIGN.search(head)
    return sign is not None and head.count("{", 0, sign.start()) > _LEVELS


def _runs(file: LogFile[None]) -> list[_Run]:
    nodes, runs = [((), document) for document in read_json_documents(file.path)], []
    for keys, entries in _descend(nodes, file.name, file.omissions):
        environment, task, operator, run = keys
        evaluations = {k.lower(): value for k, value in entries.items() if isinstance(value, dict)}
        if others := [key for key in evaluations if key != _ABSOLUTE and not _STEP.fullmatch(key)]:
            places = tuple(whole_characters(f"{file.name}, {'/'.join((*keys, k))}") for k in others)
            reason = f"it is called neither step_N nor {_ABSOLUTE}"
            file.omissions.append(Omission("value", reason, places, "no_evaluations"))
        steps = {key: _means(value) for key, value in evaluations.items() if _STEP.fullmatch(key)}
        absolute = _means(evaluations.get(_ABSOLUTE, {}))
        runs.append(_Run(file.name, environment, task, operator, run, steps, absolute))
    return runs


def _descend(
    nodes: Sequence[tuple[tuple[str, ...], object]], name: str, omissions: list[Omission]
) -> Iterator[tuple[tuple[str, ...], dict[str, object]]]:
    """The objects that lie four levels down, each with the keys that lead to it."""
    for keys, node in nodes:
        if not isinstance(node, dict) or not node:
            place = f"{name}, {'/'.join(keys)}" if keys else name
            omissions.append(
                Omission("value", "it holds no evaluations", (place,), "no_evaluations")
            )
        elif len(keys) == _LEVELS:
            yield keys, node
        else:
            below = [((*keys, whole_characters(key)), node[key]) for key in sorted(node)]
            yield from _descend(below, name, omissions)


def _means(metrics: dict[str, object]) -> _Means:
    return {whole_characters(name): _mean(values) for name, values in metrics.items()}


def _mean(values: object) -> float | None:
    """The mean over an evaluation's episodes; None unless all are finite numbers."""
    episodes: list[Any] = values if isinstance(values, list) else [values]
    try:
        mean = math.fsum(map(float, episodes)) / len(episodes)
    except (TypeError, ValueError, ArithmeticError):
        return None
    return mean if math.isfinite(mean) else None


def _distinct(runs: Sequence[_Run], omissions: list[Omission]) -> tuple[list[_Run], list[str]]:
    """Read a copy once, as in a merged file beside its parts. Keep other namesakes apart."""
    namesakes: dict[tuple[str, ...], list[_Run]] = defaultdict(list)
    renumbered = _renumbered(runs)
    for run in runs:
        earlier = namesakes[run.key]
        if run.name in renumbered or any(map(run.repeats, earlier)):
            omissions.append(
                Omission("run", "a copy of a run in another file", (run.name,), "duplicate")
            )
        else:
            earlier.append(run)
    kept = [
        replace(run, run=f"{run.run} ({number})") if number > 1 else run
        for group in namesakes.values()
        for number, run in enumerate(group, 1)
    ]
    note = "Runs that share a name but differ count separately, numbered in order of file."
    return kept, [note] if len(kept) > len(namesakes) else []


def _renumbered(runs: Sequence[_Run]) -> set[str]:
    """The runs that a larger file holds under another name, having given theirs to another run.

    marl-eval's merge does that to a seed that is taken. Seeds that merely tie are not copies.
    """
    groups: dict[tuple[str, ...], dict[str, dict[str, _Run]]] = defaultdict(dict)
    for run in runs:
        groups[run.key[:-1]].setdefault(run.file, {})[run.run] = run
    return {
        run.name
        for files in groups.values()
        for part, merged in permutations(files.values(), 2)
        if len(merged) > len(part)
        for run in part.values()
        if run.run in merged and any(map(run.repeats, merged.values()))
    }


def _score_metrics(runs: Sequence[_Run], chosen: str | None) -> dict[str, list[str]]:
    """For each environment, the metric that is the score, in each spelling that its runs use."""
    found: dict[str, set[str]] = defaultdict(set)
    for run in runs:
        found[run.environment] |= run.metrics
    if chosen is None:
        return {name: _likeliest(name, sorted(metrics)) for name, metrics in found.items()}
    known = sorted(set[str]().union(*found.values()))
    if spellings := [name for name in known if plain_name(name) == plain_name(chosen)]:
        return dict.fromkeys(found, spellings)
    raise InputError(
        f"--column score={chosen}: no run has a metric {quoted(chosen)}. "
        f"Choose from {listed(map(quoted, known), last='or') or 'none: they have no metrics'}."
    )


def _likeliest(environment: str, metrics: list[str]) -> list[str]:
    if returns := [name for plain in _RETURNS for name in metrics if plain_name(name) == plain]:
        return returns
    groups = ([name for name in metrics if word in plain_name(name)] for word in _SCORE_WORDS)
    rivals = next(filter(None, groups), metrics)
    if len(rivals) > 1:
        raise InputError(
            f"In the environment {quoted(environment)}, {listed(map(quoted, rivals), last='or')} "
            "could each be the score. Say which with --column score=NAME."
        )
    return rivals or ["return"]


def _rows(run: _Run, metric: str, omissions: list[Omission]) -> list[_Means]:
    rows = []
    for key, means in run.steps.items():
        if means.get(_COUNT) is None:
            omissions.append(
                Omission("row", f"it has no {_COUNT}", (f"{run.name}/{key}",), "missing_value")
            )
            continue
        others = {
            name: mean
            for name, mean in sorted(means.items())
            if name != metric and mean is not None and plain_name(name) not in _NATIVE
        }
        rows.append({"timestep": means[_COUNT], "score": means.get(metric), **others})
    rows.sort(key=lambda row: row["timestep"] or 0)
    return rows or [{"timestep": None, "score": run.absolute.get(metric)}]


def _frame(rows: Sequence[Mapping[str, object]]) -> pl.DataFrame:
    names = dict.fromkeys(name for row in rows for name in row)
    return pl.DataFrame(
        pl.Series(
            literal_name(name),
            [row.get(name) for row in rows],
            pl.String if name in RUN_KEYS else pl.Float64,
        )
        for name in names
    )
