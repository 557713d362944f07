"""What operators are compared on: measures, competencies, tasks, pace, steps and slips."""

import math
from collections.abc import Iterator

import numpy as np
import polars as pl
from polars import col
from scipy.special import stdtr, stdtrit

from praxigram.analyze.operators.comparing import FEWEST_RUNS, compare, later_half
from praxigram.analyze.operators.sources import Sources, with_trials
from praxigram.competency.scoring.result import Standing
from praxigram.skill import SkillResult
from praxigram.study import RUN_KEYS, Study
from praxigram.suites import Suite

GAPS = pl.Schema(
    dict.fromkeys(("operator", "kind", "name", "title"), pl.String)
    | {"runs": pl.Int64}
    | dict.fromkeys(("own", "others", "lead", "low", "high", "p_behind", "p_ahead"), pl.Float64)
    | dict.fromkeys(("large", "closed"), pl.Boolean)
)
"""`large` is whether a gap is worth a mention, and `closed` whether later trials have ended it."""

PACE, SLIPS = "Pace", "Keeping to the procedure"
SMALLEST_LEAD = 0.5
SMALLEST_RATIO = 1.2
SMALLEST_SHARE = 0.05

_STILL_OPEN = 1 / 3


def gaps_of(study: Study, sources: Sources, members: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Tables of `GAPS`, for all that has a better end. `members` is from `behaviour_tasks`."""
    # A suite of the user's says what is good in their measures, in place of the built-in traits.
    if own := sources.own_suite():
        yield _of_class(own)
    for trait, runs in [] if own else sources.measures():
        if trait.better != "neither":
            found = compare(runs.with_columns(name=pl.lit(trait.name), late=later_half()))
            sign = 1 if trait.better == "higher" else -1
            yield as_gaps(found, "measure", pl.lit(trait.title), sign=sign)
    yield from _of_scores(study, sources, members)
    if sources.skill:
        yield from _of_times(sources.skill)


def as_gaps(
    found: pl.DataFrame, kind: str, title: pl.Expr, *, sign: int = 1, allowed: pl.Expr | None = None
) -> pl.DataFrame:
    """Turn comparisons into `GAPS`. `allowed` is a part of each gap that does not count."""
    gap = sign * (col("own") - col("others"))
    found = found.with_columns(gap=gap, tested=gap if allowed is None else gap - allowed)
    freedom = found["freedom"].to_numpy()
    t = (found["tested"] / found["error"]).to_numpy()
    distinct, places = np.unique(freedom, return_inverse=True)
    reach = col("error") * pl.Series(stdtrit(distinct, 0.975)[places], nan_to_null=True)
    spread = pl.when(col("spread") > 0).then("spread")
    timed = kind in ("pace", "step")
    least = math.log(SMALLEST_RATIO) if timed else SMALLEST_LEAD * col("spread")
    return found.with_columns(
        col("own", "others").exp() if timed else col("own", "others"),
        kind=pl.lit(kind),
        title=title,
        lead=col("gap") / spread,
        low=(col("gap") - reach) / spread,
        high=(col("gap") + reach) / spread,
        p_behind=pl.Series(stdtr(freedom, t), nan_to_null=True),
        p_ahead=pl.Series(stdtr(freedom, -t), nan_to_null=True),
        large=col("tested").abs() >= least,
        closed=(sign * col("late_gap") / col("gap") < _STILL_OPEN).fill_null(False),
    ).select(col(name).cast(dtype) for name, dtype in GAPS.items())


def behaviour_tasks(standing: Standing | None, suite: Suite | None) -> pl.DataFrame:
    """name and task: the tasks of each behaviour, if this is the suite that was scored."""
    scored = set(standing.behaviours if standing else ())
    listed = suite.by_tasks if suite and set(suite.by_tasks) == scored else {}
    pairs = [(code, task) for code, behaviour in listed.items() for task in behaviour.tasks]
    return pl.DataFrame(pairs, {"name": pl.String, "task": pl.String}, orient="row")


def _of_scores(study: Study, sources: Sources, members: pl.DataFrame) -> Iterator[pl.DataFrame]:
    benchmark = sources.benchmark
    standing = benchmark.standing if benchmark else None
    if standing:
        runs, sign = standing.run_scores.with_columns(value="normalised"), 1
    elif sources.performance:
        runs = sources.performance.runs.with_columns(value="score")
        sign = -1 if sources.performance.settings.get("better") == "lower" else 1
    else:
        return
    if benchmark:
        runs = runs.filter(col("operator").is_in(benchmark.operators))
    trials = with_trials(study.runs).select(*RUN_KEYS, "trial")
    runs = runs.join(trials, on=RUN_KEYS, how="left", maintain_order="left")
    runs = runs.with_columns(late=later_half())
    # Those with metrics are judged on these, against their own class and not against agents.
    measured = (
        sources.metrics.table["operator"].drop_nulls().unique().to_list() if sources.metrics else []
    )
    scored = ~col("operator").is_in(measured)
    if standing and members.height:
        tested = runs.join(members, on="task", maintain_order="left_right")
        found = compare(tested.with_columns(value="clipped"), tasks_alike=True).filter(scored)
        yield as_gaps(found, "competency", col("name").replace(dict(standing.behaviours)))
    found = compare(runs.with_columns(name="task")).filter(scored)
    yield as_gaps(found, "task", col("name"), sign=sign)


def _of_class(standing: Standing) -> pl.DataFrame:
    """The competencies' own verdicts against the class, which already allow for the tasks."""
    p = pl.when(col("runs") >= FEWEST_RUNS).then("p_corrected")
    ahead = col("lead") > 0
    return (
        standing.competency.drop_nulls("lead")
        .select(
            "operator",
            kind=pl.lit("class"),
            name="behaviour",
            title=col("behaviour").replace(dict(standing.behaviours)),
            runs="runs",
            own="score",
            others=(col("score") - col("lead")).clip(0, 1),
            **dict.fromkeys(("lead", "low", "high"), pl.lit(None)),
            p_behind=pl.when(ahead).then(1 - p / 2).otherwise(p / 2),
            p_ahead=pl.when(ahead).then(p / 2).otherwise(1 - p / 2),
            large=col("lead").abs() >= SMALLEST_SHARE,
            closed=False,
        )
        .cast(GAPS)
    )


def _of_times(skill: SkillResult) -> Iterator[pl.DataFrame]:
    """Times are compared as ratios. A step counts only beyond the operator's general slowness."""
    runs = with_trials(skill.measured.runs).select("operator", "task", late=later_half())
    steps = (
        skill.measured.units.filter(col("duration") > 0)
        .group_by("run_row", name="step", maintain_order=True)
        .agg(value=col("duration").log().sort().mean())
    )
    if steps.is_empty():
        return
    steps = steps.hstack(runs[steps["run_row"]])
    value = col("value")
    evened = value - value.median().over("task", "name") + value.median().over("task")
    paces = (
        steps.filter(col("operator").n_unique().over("task", "name") > 1)
        .with_columns(evened)
        .group_by("run_row", maintain_order=True)
        .agg(col("operator", "task", "late").first(), value.median(), name=pl.lit("pace"))
    )
    pace = compare(paces)
    yield as_gaps(pace, "pace", pl.lit(PACE), sign=-1)
    slowness = pace.select("operator", slowness=(col("others") - col("own")).clip(upper_bound=0))
    found = compare(steps).join(slowness, on="operator", maintain_order="left")
    yield as_gaps(found, "step", col("name"), sign=-1, allowed=col("slowness"))
