"""A finished run's mistakes, each counted once, and their tally over runs and operators.

A follower judges each step as it comes, so one slip may flag several. With the whole run in view,
it is plain which step was at fault.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
import polars as pl
from polars import col

from praxigram.numerics.arrays import Ints
from praxigram.study.schema import UNLABELLED
from praxigram.tasks.following import Check, Judge, remarks
from praxigram.tasks.model import TaskModel
from praxigram.tasks.sequences import TaskRuns

MISTAKE = ("kind", "step", "reason", "what")
"""The columns that say which mistake was made."""
WHAT = ("skipped", "late", "early", "out of turn", "repeated", "unknown")

# Following is slow, so the distinct runs that are followed hold about this many steps. Up to
# the larger number is spent on giving every operator a few runs.
_STEPS, _MOST_STEPS, _RUNS_EACH = 20_000, 100_000, 3


class Slip(NamedTuple):
    """One mistake.

    Attributes
    ----------
    step
        The step at fault. For a skip it is the skipped one.
    what
        One of `WHAT`.
    never_done
        Whether the run lacks the step altogether, and not just one turn of it.
    """

    kind: str
    step: str | None
    reason: str
    what: str
    never_done: bool = False


class Tally(NamedTuple):
    """The mistakes in each task's runs.

    Attributes
    ----------
    common
        task, kind, step, reason, runs, what: the commonest first. Estimates, if not all were
        `checked`.
    operators
        task, operator, kind, step, reason, runs, of_runs, what, seen_in: among the checked runs.
    unchecked
        The operators of whom no run was.
    """

    common: pl.DataFrame
    operators: pl.DataFrame
    checked: int
    unchecked: tuple[str, ...]


def slips_of(model: TaskModel, steps: Sequence[str], *, tolerant: bool = True) -> list[Slip]:
    """The mistakes of a whole run."""
    judge = Judge(model, tolerant=tolerant)
    return find_slips(steps, [judge.observe(step) for step in steps], judge)


def find_slips(steps: Sequence[str | None], checks: Sequence[Check], follower: Judge) -> list[Slip]:
    """The mistakes of a run that `follower` has followed to its end. One made again counts once."""
    missing, done = follower.missing, set(steps)
    undone = (_skipped(step, turn=step in done) for step in missing)
    slips: dict[tuple[str, str | None], Slip] = {}
    for slip in (*_flagged(steps, checks, follower), *undone):
        slips.setdefault((slip.what, slip.step), slip)
    return list(slips.values())


def _flagged(
    steps: Sequence[str | None], checks: Sequence[Check], follower: Judge
) -> Iterator[Slip]:
    last = {step: at for at, step in enumerate(steps)}
    times = Counter(steps)
    explained: set[str | None] = set()
    for at, (step, check) in enumerate(zip(steps, checks, strict=True)):
        if not check.what or (check.what == "late" and step in explained):
            continue
        if not check.skipped:
            yield _slip(step, check)
            continue
        explained.update(check.skipped)
        put_off = []
        for other in check.skipped:
            # A step that has several turns comes again anyway, so all of them must be there.
            if last.get(other, -1) > at and times[other] >= follower.turns(other):
                put_off.append(other)
            else:
                yield _skipped(other, turn=other in last)
        if put_off and check.what == "early":
            yield _slip(step, check)
        elif len(put_off) == 1:
            yield _slip(put_off[0], remarks.late(put_off[0], str(step)))
        elif put_off:
            yield _slip(step, remarks.early(str(step), put_off))


def _slip(step: str | None, check: Check) -> Slip:
    return Slip(str(check.kind), step, str(check.reason), check.what)


def _skipped(step: str, *, turn: bool) -> Slip:
    return _slip(step, remarks.left_out(step, turn=turn))._replace(never_done=not turn)


def slip_table(slips: Sequence[Sequence[Slip]]) -> pl.DataFrame:
    """way (the place of a list in `slips`), the columns of `MISTAKE`, and never_done."""
    rows = [(way, *slip) for way, found in enumerate(slips) for slip in found]
    schema = {"way": int, **dict.fromkeys(MISTAKE, str), "never_done": bool}
    return pl.DataFrame(rows, schema, orient="row")


def commonest(made: pl.DataFrame, *by: str, runs: pl.Expr | None = None) -> pl.DataFrame:
    """Count the rows of each mistake: `by`, kind, step, reason, runs and what."""
    counts = made.group_by(*by, *MISTAKE).agg(runs=pl.len() if runs is None else runs)
    counts = counts.select(*by, *MISTAKE[:-1], col("runs").cast(pl.Int64), "what")
    return counts.sort(-col("runs"), *by, *MISTAKE)


def some_runs(column: str) -> pl.Expr:
    """The first few of a group's runs, for a reader to look at."""
    return col(column).unique().sort().head(3)


def tally_mistakes(
    models: Mapping[str, TaskModel],
    tasks: Sequence[TaskRuns],
    *,
    seed: int = 0,
    blanks: Mapping[int, Sequence[int]] | None = None,
) -> Tally:
    """Check each task's own runs, or a sample that takes the operators in turn if they are many.

    `blanks` is as `unlabelled_places` gives it.
    """
    slips: list[list[Slip]] = [[]]
    ways = [_follow(models[r.task], r, slips, len(tasks), seed, blanks or {}) for r in tasks]
    owners = np.repeat(np.arange(len(tasks)), list(map(len, tasks)))
    who = ("task", "operator")
    every = pl.concat((runs.runs for runs in tasks), rechunk=True).with_columns(
        task=pl.Series([runs.task for runs in tasks])[owners], way=np.concatenate(ways)
    )
    every = every.with_columns(
        size=pl.len().over("task"),
        total=pl.len().over(who),
        of_runs=(col("way") >= 0).sum().over(who).cast(pl.Int64),
    )
    weight = col("total") / col("of_runs")
    checked = every.filter(col("way") >= 0)
    checked = checked.with_columns(weight=weight * col("size") / weight.sum().over("task"))
    made = checked.join(slip_table(slips), on="way", maintain_order="left")
    common = commonest(made, "task", runs=col("weight").sum().round())
    own = commonest(made.drop_nulls("operator"), *who, "of_runs")
    seen = made.group_by(*who, *MISTAKE).agg(seen_in=some_runs("run"))
    own = own.join(seen, on=(*who, *MISTAKE), nulls_equal=True, maintain_order="left")
    return Tally(
        common=common.sort("task", maintain_order=True),
        operators=own.sort(who, maintain_order=True).select(
            *who, *MISTAKE[:-1], "runs", "of_runs", "what", "seen_in"
        ),
        checked=checked.height,
        unchecked=tuple(every.filter(of_runs=0)["operator"].drop_nulls().unique().sort()),
    )


def _follow(
    model: TaskModel,
    runs: TaskRuns,
    slips: list[list[Slip]],
    tasks: int,
    seed: int,
    blanks: Mapping[int, Sequence[int]],
) -> Ints:
    """Add each distinct run's mistakes to `slips`, and give each run's place there, or -1.

    The effort is shared among this many `tasks`. `slips` begins with an empty list.
    """
    if model.allows_anything:
        return np.zeros(len(runs), np.int64)
    drawn = np.random.default_rng(seed).permutation(len(runs))
    counters: defaultdict[str | None, Iterator[int]] = defaultdict(count)
    turns = np.array([next(counters[name]) for name in runs.runs["operator"].to_numpy()[drawn]])
    wanted = int(np.diff(runs.bounds)[drawn[turns < _RUNS_EACH]].sum())
    room = max(min(wanted, _MOST_STEPS // tasks), _STEPS)
    known: dict[tuple[object, ...], int] = {}
    ways = np.full(len(runs), -1)
    for index in drawn[np.argsort(turns, kind="stable")].tolist():
        codes, gaps = runs[index], blanks.get(runs.rows[index], ())
        if (key := (codes.tobytes(), *gaps)) not in known:
            if room <= 0:
                break
            room -= len(codes)
            known[key] = len(slips)
            steps = [runs.steps[code] for code in codes.tolist()]
            for at in gaps:
                steps.insert(at, UNLABELLED)
            slips.append(slips_of(model, steps))
        ways[index] = known[key]
    return ways
