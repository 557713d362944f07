"""The runs with a known outcome, by task, and the sample of them that a model remembers."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from hashlib import blake2b
from itertools import accumulate
from typing import NamedTuple

import polars as pl
from polars import col

from praxigram.study import Study
from praxigram.study.endings import faults_of
from praxigram.study.schema import UNNAMED_TASK
from praxigram.tasks.events import TrainingRuns
from praxigram.tasks.outcomes.model import LONGEST_RECORD, MOST_RECORDS, Outcomes, Record
from praxigram.tasks.outcomes.risk import RiskModel
from praxigram.tasks.outcomes.ways import as_way

# These bound the work. The tasks share the runs and the steps, but each may have the fewest runs.
_STUDIED_RUNS, _STUDIED_STEPS, _STUDIED_OF_TASK = 20_000, 2_000_000, 300_000
_REMEMBERED_STEPS, _REMEMBERED_OF_TASK = 500_000, 20_000
_FEWEST_RUNS, _MOST_OF_TASK = 30, 5_000


class Case(NamedTuple):
    """A run with a known outcome, and the steps in it that ended in an error."""

    run: str
    operator: str | None
    failed: bool
    steps: tuple[str, ...]
    errors: frozenset[str] = frozenset()


class Cases(NamedTuple):
    """Each task's cases, which are a sample if fewer than the `total`."""

    tasks: dict[str, list[Case]]
    total: int

    def spelled(self) -> tuple[list[str], dict[str, list[str]]]:
        """The names of all steps, and each task's runs as strings of positions among them."""
        names = sorted({step for cases in self.tasks.values() for c in cases for step in c.steps})
        code = {name: at for at, name in enumerate(names)}.__getitem__
        ways = {t: [as_way(map(code, c.steps)) for c in cases] for t, cases in self.tasks.items()}
        return names, ways


def gather_cases(
    study: Study, given: TrainingRuns, failed: pl.Series, free: Collection[str]
) -> Cases:
    """The runs that have an outcome, with or without steps, in tasks that are not `free` play."""
    where = {row: (runs, at) for runs in given.tasks for at, row in enumerate(runs.rows.tolist())}
    runs = study.runs.select("run", "operator", col("task").fill_null(UNNAMED_TASK), failed=failed)
    runs = runs.with_row_index().drop_nulls("failed").filter(~col("task").is_in(list(free)))
    if given.sampling:  # A run that was not drawn would pass for one without steps.
        runs = runs.filter(col("index").is_in(list(where)))
    errors = _errors(study)
    tasks: dict[str, list[Case]] = {}
    for row, run, operator, task, outcome in runs.iter_rows():
        own, at = where.get(row, (None, 0))
        steps = tuple(map(own.steps.__getitem__, own[at][:LONGEST_RECORD].tolist())) if own else ()
        case = Case(run, operator, outcome, steps, errors.get(row, frozenset()))
        tasks.setdefault(task, []).append(case)
    share = max(len(tasks), 1)
    most = min(_STUDIED_RUNS // share, _MOST_OF_TASK)
    room = min(_STUDIED_STEPS // share, _STUDIED_OF_TASK)
    sample = {task: _sample(tasks[task], most, room) for task in sorted(tasks)}
    return Cases(sample, runs.height)


def _errors(study: Study) -> dict[int, frozenset[str]]:
    if not study.meets(["steps.status", "steps.step"]):
        return {}
    steps = study.table("steps").with_columns(run_row=study.run_rows("steps"))
    faulty = steps.filter(faults_of(steps).is_not_null()).drop_nulls("step")
    return {row: frozenset(names) for row, names in faulty.group_by("run_row").agg("step").rows()}


def _sample(cases: Iterable[Case], most: int, room: int) -> list[Case]:
    """A bottom-k sample by hash, so that neither row order nor adding runs in parts changes it."""

    def lot(case: Case) -> bytes:
        return blake2b(repr((case.run, case.operator, case.steps)).encode(), digest_size=8).digest()

    drawn = sorted(cases, key=lot)
    fitting = sum(size <= room for size in accumulate(len(case.steps) for case in drawn[:most]))
    return drawn[: max(fitting, _FEWEST_RUNS)]


def remember(
    tasks: Mapping[str, Sequence[Case]], earlier: Outcomes | None, seed: int
) -> Outcomes | None:
    """Add the cases to the `earlier` outcomes, and fit the risk."""
    if not tasks:
        return earlier
    joined = {task: list(cases) for task, cases in tasks.items()}
    if earlier:
        for task, records in earlier.runs.items():
            joined.setdefault(task, []).extend(
                Case(r.run, r.operator, r.failed, tuple(earlier.steps[code] for code in r.codes))
                for r in records
            )
    room = min(_REMEMBERED_STEPS // len(joined), _REMEMBERED_OF_TASK)
    kept = {task: _sample(joined[task], MOST_RECORDS, room) for task in sorted(joined)}
    names = sorted({step for cases in kept.values() for case in cases for step in case.steps})
    word = {name: str(code) for code, name in enumerate(names)}.__getitem__
    runs = {
        task: tuple(
            Record(run=run, operator=operator, failed=failed, steps=" ".join(map(word, steps)))
            for run, operator, failed, steps, _ in cases
        )
        for task, cases in kept.items()
    }
    return RiskModel(Outcomes(steps=tuple(names), runs=runs)).fitted(seed)
