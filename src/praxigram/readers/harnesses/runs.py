"""What every harness's reader gives, and how that becomes the native tables."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import polars as pl

from praxigram.errors import InputError
from praxigram.readers.batches import LogFile, read_each
from praxigram.readers.protocol import Reading, ReadOptions
from praxigram.study.columns import literal_name, plain_name
from praxigram.study.omission import Omission
from praxigram.study.schema import RUN_KEYS, SCHEMAS
from praxigram.wording import counted, listed, quoted

OK, ERROR, TIMEOUT = "ok", "error", "timeout"
UNNAMED = "unnamed"

# Workers take a second to start, which is about what this many small logs take to read.
_BATCH = 1000
_NATIVE = {name for c in SCHEMAS["scores"].columns for name in (c.name, *c.synonyms)}
_RESERVED = _NATIVE | {"category", "cluster", "episode"}


@dataclass(frozen=True)
class Run:
    """One attempt of an agent at a task.

    Attributes
    ----------
    cluster
        What its task shares with others that are variants of it.
    tools, times
        The tools that it called, in order, and if known the seconds at which each began and ended.
    errors
        The positions among `tools` of the calls that ended in an error.
    setup
        Stands for its settings, where these differ within a log.
    measures
        Further figures, any of which the user may choose as the score.
    """

    operator: str
    task: str
    run: str
    score: float | None = None
    status: str = OK
    cost: float | None = None
    category: str | None = None
    cluster: str | None = None
    timestep: float | None = None
    tools: tuple[str, ...] = ()
    times: tuple[tuple[float, float], ...] = ()
    errors: tuple[int, ...] = ()
    setup: str = ""
    measures: Mapping[str, float | None] = field(default_factory=dict)


@dataclass(frozen=True)
class Log:
    """The runs in one file.

    Attributes
    ----------
    identity, recency
        Logs of one identity are copies or retries of one evaluation, and the most recent counts.
    setup
        Stands for the settings. One model under two setups is two operators.
    """

    runs: Sequence[Run]
    notes: tuple[str, ...] = ()
    identity: str = ""
    recency: tuple[float, ...] = ()
    setup: str = ""


def _each_alone(
    logs: Mapping[Path, Log], options: ReadOptions, _: list[Omission]
) -> dict[str, Log]:
    return {options.name(path): log for path, log in logs.items()}


@dataclass(frozen=True)
class Harness:
    """A format.

    Attributes
    ----------
    load
        Gets a file and the user's choice of score, and may raise `InputError`.
    rate
        A measure whose rate the benchmark publishes beside the score's. A note gives it.
    join
        Puts together files that describe the same runs, and names the logs that result.
    """

    recognises: Callable[[Path], bool]
    load: Callable[[LogFile[str | None]], Log]
    note: str
    rate: str = ""
    join: Callable[[Mapping[Path, Log], ReadOptions, list[Omission]], dict[str, Log]] = _each_alone

    def claim(self, files: Sequence[Path]) -> list[Path]:
        """Pick out its files."""
        return list(filter(self.recognises, files))

    def read(self, files: Sequence[Path], options: ReadOptions) -> Reading:
        """Make `scores` of the scored runs, `runs` of the others, and `steps` of tool calls."""
        omissions: list[Omission] = []
        chosen = dict.fromkeys(sorted(files), options.score)
        found = read_each(partial(_tried, self.load), chosen, options, omissions, batch=_BATCH)
        loaded = {}
        for path, log in found.items():
            if isinstance(log, Log):
                loaded[path] = log
            elif path in options.paths:
                raise InputError(log)
            else:
                name = options.name(path)
                omissions.append(Omission("file", log.rstrip("."), (name,), "unreadable"))
        omissions = list(dict.fromkeys(omissions))
        logs = _latest(self.join(loaded, options, omissions), omissions)
        notes = [self.note, *(note for log in logs.values() for note in log.notes)]
        runs = _numbered(_by_setup(logs, notes), notes)
        if not runs:
            return Reading({}, tuple(omissions))
        notes += _rates(self.rate, runs)
        if options.score and plain_name(options.score) != "score":
            runs = _scored_by(options.score, runs, notes)
        return Reading(_tables(runs, notes), tuple(omissions), tuple(dict.fromkeys(notes)))


def _tried(load: Callable[[LogFile[str | None]], Log], file: LogFile[str | None]) -> Log | str:
    try:
        return load(file)
    except InputError as error:
        return str(error)


def _latest(logs: Mapping[str, Log], omissions: list[Omission]) -> dict[str, Log]:
    ranked = sorted(logs.items(), key=lambda item: item[1].recency)
    latest = {log.identity: name for name, log in ranked}
    kept = {n: log for n, log in logs.items() if not log.identity or latest[log.identity] == n}
    if names := tuple(name for name in logs if name not in kept):
        reason = "another file is a copy or a later try of the same evaluation"
        omissions.append(Omission("file", reason, names, "duplicate"))
    return kept


def _by_setup(logs: Mapping[str, Log], notes: list[str]) -> list[Run]:
    """Where a model met the same tasks under several setups, number the later ones."""
    setups: dict[tuple[str, str], dict[str, int]] = defaultdict(dict)
    runs, firsts = [], dict[str, str]()
    for name, log in logs.items():
        for run in log.runs:
            known = setups[run.operator, run.category or run.task]
            place = known.setdefault(run.setup or log.setup, len(known) + 1)
            runs.append(
                replace(run, operator=f"{run.operator} (setup {place})") if place > 1 else run
            )
            if place > 1:
                firsts.setdefault(runs[-1].operator, name)
    notes += (
        f"{name} has other settings than an earlier log of its model, so it counts as {operator}."
        for operator, name in firsts.items()
    )
    return runs


def _numbered(runs: Sequence[Run], notes: list[str]) -> list[Run]:
    seen: Counter[tuple[object, ...]] = Counter()
    distinct = []
    for run in sorted(runs, key=lambda run: run.score is None and run.status == OK):
        seen[key := (run.operator, run.task, run.run, run.timestep)] += 1
        distinct.append(replace(run, run=f"{run.run} ({seen[key]})") if seen[key] > 1 else run)
    if len(seen) < len(runs):
        notes.append("Runs that share a name count as repeats, numbered in order of file.")
    return distinct


def _rates(measure: str, runs: Sequence[Run]) -> Iterator[str]:
    found: dict[str | None, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for run in runs:
        if (value := run.measures.get(measure)) is not None:
            found[run.category][run.operator].append(value)
    for category, own in found.items():
        rates = [f"{sum(each) / len(each):.2%} for {operator}" for operator, each in own.items()]
        yield f"In {category}, {measure} is {listed(rates, most=len(rates))}."


def _scored_by(chosen: str, runs: Sequence[Run], notes: list[str]) -> list[Run]:
    known = dict.fromkeys(name for run in runs for name in run.measures)
    name = next((name for name in known if plain_name(name) == plain_name(chosen)), None)
    if name is None:
        raise InputError(
            f"--column score={chosen}: no run has a figure {quoted(chosen)}. "
            f"Choose from {listed(map(quoted, ['score', *known]), last='or')}."
        )
    notes.append(f"As you chose, the score is {name} instead.")
    return [replace(run, score=run.measures.get(name)) for run in runs]


def _tables(runs: Sequence[Run], notes: list[str]) -> dict[str, pl.DataFrame]:
    # A crash is a result only beside scores. Alone, the crashes would be all the results.
    judged = {run.category for run in runs if run.score is not None}
    finished = {(run.operator, run.category) for run in runs if run.status == OK}
    unjudged = finished - {(run.operator, run.category) for run in runs if run.score is not None}
    scored, unscored = list[Run](), list[Run]()
    for run in runs:
        beside_scores = run.category in judged and (run.operator, run.category) not in unjudged
        counts = run.score is not None or (run.status != OK and beside_scores)
        (scored if counts else unscored).append(run)
    if unscored:
        notes.append(f"The logs give no score for {counted(len(unscored), 'run')}.")
    tables = {"scores": _rows(scored), "runs": _rows(unscored), "steps": _steps(runs)}
    return {name: frame for name, frame in tables.items() if frame.height}


def _rows(runs: Sequence[Run]) -> pl.DataFrame:
    columns = [
        pl.Series(name, [getattr(run, name) for run in runs], kind)
        for names, kind in (
            ((*RUN_KEYS, "status", "category", "cluster"), pl.String),
            (("timestep", "score", "cost"), pl.Float64),
        )
        for name in names
    ]
    scores = [run.score for run in runs]
    for name in dict.fromkeys(name for run in runs for name in run.measures):
        values = [run.measures.get(name) for run in runs]
        is_score = all(value in (None, score) for value, score in zip(values, scores, strict=True))
        if not is_score:
            own = f"logged {name}" if plain_name(name) in _RESERVED else name
            columns.append(pl.Series(literal_name(own), values, pl.Float64))
    return pl.DataFrame({column.name: column for column in columns if column.count()})


def _steps(runs: Sequence[Run]) -> pl.DataFrame:
    rows = [(run.run, run.operator, run.task, tool) for run in runs for tool in run.tools]
    steps = pl.DataFrame(rows, dict.fromkeys((*RUN_KEYS, "step"), pl.String), orient="row")
    if any(run.errors for run in runs):
        ends = [ERROR if at in run.errors else OK for run in runs for at in range(len(run.tools))]
        steps = steps.with_columns(status=pl.Series(ends))
    times = [pair for run in runs for pair in run.times]
    if times and len(times) == len(rows):
        return steps.hstack(pl.DataFrame(times, ["start", "end"], orient="row"))
    return steps
