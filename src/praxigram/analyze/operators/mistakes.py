"""Each operator's mistakes, against how often the others make them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from polars import col
from scipy.special import bdtrc, gammaln, softmax

from praxigram.analyze.operators.comparisons import (
    FEWEST_RUNS,
    GAPS,
    Compared,
    as_gaps,
    as_observed,
    compare,
)
from praxigram.analyze.operators.sources import Sources
from praxigram.numerics.arrays import Floats, Ints
from praxigram.stats.inference import adjust
from praxigram.study import RUN_KEYS, Study
from praxigram.study.schema import UNNAMED_TASK

if TYPE_CHECKING:
    from praxigram.tasks import CheckResult, TaskResult

MISTAKES = pl.Schema(
    dict.fromkeys(("operator", "task", "step", "what", "reason"), pl.String)
    | dict.fromkeys(("runs", "of_runs", "others", "of_others"), pl.Int64)
    | {"seen_in": pl.List(pl.String)}
)

# A mistake that the whole class makes is still one: more often than this, it needs practice.
_TOLERATED = 0.25
_WHO, _WHICH = ("task", "operator"), ("task", "step", "what")
_TASK = col("task").fill_null(UNNAMED_TASK)


def mistakes_of(study: Study, sources: Sources) -> tuple[pl.DataFrame, list[Compared]]:
    """A table of `MISTAKES`, each operator's commonest first, and the gaps in them."""
    if sources.checks:
        made, done, rates = _checked(sources.checks)
    elif sources.tasks:
        made, done, rates = _learned(study, sources.tasks)
    else:
        return pl.DataFrame(schema=MISTAKES), []
    totals = done.group_by("task").agg(everyone=col("done").sum())
    mistakes = (
        made.drop_nulls("operator")
        .join(done, on=_WHO)
        .join(totals, on="task")
        .with_columns(of_others=col("everyone") - col("done"))
        .with_columns(
            others=(col("total") - col("runs") * col("done") / col("of_runs"))
            .round()
            .clip(0, col("of_others"))
        )
        .select(col(name).cast(dtype) for name, dtype in MISTAKES.items())
        .sort("operator", -col("runs"), col("others") / col("of_others"), *_WHICH)
    )
    return mistakes, list(_gaps(mistakes, done, rates))


def _checked(checks: CheckResult) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """Who made what mistake, who did how many runs of a task, and the mistakes in each run."""
    from praxigram.tasks.mistakes import some_runs

    runs = checks.runs.drop_nulls("mistakes").with_columns(_TASK)
    done = runs.group_by(_WHO).agg(done=pl.len().cast(pl.Int64))
    made = (
        checks.run_mistakes.with_columns(_TASK)
        .group_by(*_WHICH, "operator")
        .agg(col("reason").min(), runs=pl.len().cast(pl.Int64), seen_in=some_runs("run"))
        .with_columns(total=col("runs").sum().over(_WHICH))
        .join(done.rename({"done": "of_runs"}), on=_WHO)
    )
    return made, done, runs.select(*_WHO, value=col("mistakes").cast(pl.Float64))


def _learned(study: Study, tasks: TaskResult) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """The same from a model's own runs, which give only a mean for each operator and task."""
    runs = study.runs[np.unique(study.run_rows("steps"))].with_columns(_TASK)
    done = (
        runs.filter(col("task").is_in(list(tasks.model.tasks)))
        .group_by(_WHO, maintain_order=True)
        .agg(done=pl.len().cast(pl.Int64))
    )
    totals = tasks.mistakes.group_by(_WHICH).agg(total=col("runs").sum())
    made = (
        tasks.operator_mistakes.group_by(*_WHICH, "operator")
        .agg(col("reason", "of_runs", "seen_in").first(), col("runs").sum())
        .join(totals, on=_WHICH, nulls_equal=True)
    )
    rates = made.group_by(_WHO).agg(value=col("runs").sum() / col("of_runs").first())
    unchecked = [name for each in tasks.omissions if each.kind == "operator" for name in each.items]
    rates = (
        done.filter(~col("operator").is_in(unchecked))
        .join(rates, on=_WHO, how="left", maintain_order="left")
        .select(*_WHO, col("value").fill_null(0.0))
    )
    return made, done, rates


def _gaps(mistakes: pl.DataFrame, done: pl.DataFrame, rates: pl.DataFrame) -> Iterator[Compared]:
    seen = (
        mistakes.lazy()
        .with_columns(name=pl.int_range(pl.len()), run="seen_in", value=None)
        .explode("run")
        .with_columns(col("task").replace(UNNAMED_TASK, None))
    )
    slipped = seen.with_columns(name=pl.lit("slips")).unique(RUN_KEYS)
    found = compare(rates.with_columns(name=pl.lit("slips"), trial=None))
    yield as_gaps(found, "slips", col("name"), sign=-1), as_observed(slipped, "slips")

    # Every operator who might have repeated a mistake is a test, also those who did not.
    able = done.filter(col("done") >= FEWEST_RUNS).group_by("task").agg(able=pl.len())
    common = mistakes.filter(col("runs") + col("others") >= FEWEST_RUNS).unique(_WHICH)
    tests = common.join(able, on="task")["able"].cast(pl.Int64).sum()
    repeated = mistakes.with_row_index("row").filter(col("runs") >= FEWEST_RUNS)
    own, of_own, others, of_others = (
        repeated[name].to_numpy() for name in ("runs", "of_runs", "others", "of_others")
    )
    p = bdtrc(own - 1, of_own, _TOLERATED)
    rare = (others <= _TOLERATED * of_others) & (of_others > 0)
    p[rare] = _fisher(own[rare], of_own[rare], others[rare], of_others[rare])
    yield (
        repeated.select(
            "operator",
            kind=pl.lit("mistake"),
            name=col("row").cast(pl.String),
            title="step",
            runs="of_runs",
            own=col("runs") / col("of_runs"),
            others=col("others") / col("of_others").clip(1),
            **dict.fromkeys(("lead", "low", "high"), pl.lit(None)),
            p=pl.Series(p),
            p_adjusted=pl.Series(adjust(p, tests=int(tests))),
            reliability=None,
            ahead=False,
            large=col("runs") >= _TOLERATED * col("of_runs"),
            closed=False,
        ).cast(GAPS),
        as_observed(seen, "mistake"),
    )


def _fisher(*counts: Ints) -> Floats:
    """Fisher's one-sided test of own in of_own against others in of_others, once for each table."""
    tables, places = np.unique(np.column_stack(counts), axis=0, return_inverse=True)

    def tail(own: int, of_own: int, others: int, of_others: int) -> float:
        """The hypergeometric's, without the half second that importing scipy.stats takes."""
        mine = np.arange(max(own + others - of_others, 0), min(own + others, of_own) + 1)
        theirs = own + others - mine
        cells = np.array([mine, of_own - mine, theirs, of_others - theirs])
        return float(softmax(-gammaln(cells + 1).sum(axis=0))[mine >= own].sum())

    p: Floats = np.array([tail(*table) for table in tables]).clip(0, 1)[places]
    return p
