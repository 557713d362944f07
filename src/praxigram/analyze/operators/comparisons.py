"""Each operator against the others who did the same tasks: in measures, scores, pace and steps."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from polars import col

from praxigram.analyze.operators.sources import Sources
from praxigram.competency.scoring.result import RateStanding, Standing
from praxigram.estimates import Fitted, fit_measure, fit_runs
from praxigram.estimates.fitting import practised
from praxigram.estimates.reliability import reliabilities
from praxigram.stats.arrays import Floats, Ints, group_means, group_sums
from praxigram.stats.inference import LEVEL, Estimate, adjust
from praxigram.stats.reliability import spearman_brown
from praxigram.study import RUN_KEYS, Measures, Study
from praxigram.study.measures import beside
from praxigram.suites import Suite

if TYPE_CHECKING:
    from praxigram.skill import SkillResult

GAPS = pl.Schema(
    dict.fromkeys(("operator", "kind", "name", "title"), pl.String)
    | {"runs": pl.Int64}
    | dict.fromkeys(("own", "others", "lead", "low", "high", "p", "p_adjusted"), pl.Float64)
    | {"reliability": pl.Float64}
    | dict.fromkeys(("ahead", "large", "closed"), pl.Boolean)
)
"""`large` is whether a gap is worth a mention, and `closed` whether later trials have ended it.
`p_adjusted` allows for the other tests of its kind. `reliability` is that of a mean of the
operator's runs, for a measure."""

OBSERVED = pl.Schema(
    dict.fromkeys(("kind", "name", *RUN_KEYS), pl.String) | {"value": pl.Float64, "sign": pl.Int8}
)
"""The runs behind some gaps. `sign` is 1 if higher is better, and -1 if lower is. A run without a
value is at fault by itself."""

Compared = tuple[pl.DataFrame, pl.LazyFrame]
"""A table of `GAPS`, and its `OBSERVED` runs."""

FEWEST_RUNS = 2
"""One run shows nothing of how much an operator varies, so nobody is advised on it."""

# The least gaps that are worth a mention: in standard deviations of a run, as a ratio of times,
# and on a competency's scale of 0 to 1. They are a judgement, and come from no paper.
_SMALLEST_LEAD, _SMALLEST_RATIO, _SMALLEST_SHARE = 0.5, 1.2, 0.05
_STILL_OPEN = 1 / 3
_FEWEST_TO_CATCH_UP = 4


def gaps_of(study: Study, sources: Sources, members: pl.DataFrame) -> Iterator[Compared]:
    """The gaps in all that has a better end. `members` is from `behaviour_tasks`."""
    # A suite of the user's says what is good in their measures, in place of the built-in ends.
    if own := sources.own_suite():
        yield _of_class(own)
    elif sources.measures is not None:
        yield from _of_measures(sources.measures)
    yield from _of_scores(study, sources, members)
    if sources.skill:
        yield from _of_times(study, sources.skill)


def judged(gaps: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Give `OperatorsResult.comparisons`. The kinds of gap share the level of the tests."""
    table = pl.concat([pl.DataFrame(schema=GAPS), *gaps])
    kinds = table.drop_nulls("p")["kind"].n_unique()
    # A class's competencies keep the verdicts of their own result.
    shared = pl.when(col("kind") == "class").then(1).otherwise(kinds)
    clear = (col("p_adjusted") < LEVEL) & col("large")
    verdict = (
        pl.when(col("p").is_null())
        .then(pl.lit("untested"))
        .when(clear & ~col("ahead"))
        .then(pl.when("closed").then(pl.lit("caught up")).otherwise(pl.lit("behind")))
        .when(clear & ~col("closed"))
        .then(pl.lit("ahead"))
        .otherwise(pl.lit("unclear"))
    )
    table = table.with_columns((col("p_adjusted") * shared).clip(upper_bound=1))
    return table.with_columns(verdict=verdict).drop("ahead", "large", "closed")


def compare(observed: pl.DataFrame) -> pl.DataFrame:
    """Set each operator against the others in each of many quantities, with one model for all.

    Parameters
    ----------
    observed
        name (of the quantity), operator, task, trial and value: one row for a run. Runs of a task
        that nobody else did have nothing to be compared with.

    Returns
    -------
    name, and the columns of `against_others`.

    Examples
    --------
    >>> runs = {"operator": [*"aabc"], "task": [*"xyxy"], "value": [1.0, 10, 3, 20]}
    >>> found = compare(pl.DataFrame(runs | {"name": "score", "trial": None}))
    >>> found.select("operator", "own", pl.col("gap").round(9)).rows()
    [('a', 5.5, -6.0), ('b', 3.0, -3.0), ('c', 20.0, 9.0)]
    """
    runs = observed.filter(col("value").is_finite(), col("operator").is_not_null())
    runs = runs.filter(col("operator").n_unique().over("name", "task") > 1)
    numbered = runs.select(
        *(pl.struct("name", key).rank("dense").alias(key) for key in ("operator", "task")),
        "trial",
        pool="name",
    )
    if (fitted := fit_runs(numbered, runs["value"])) is None:
        return pl.DataFrame(schema={"name": pl.String, **_AGAINST})
    who = runs[fitted.rows[fitted.model.design.first]].select("name", "operator")
    return who.hstack(against_others(fitted).drop("operator")).drop_nulls("gap")


_AGAINST = {"operator": pl.String, "runs": pl.Int64} | dict.fromkeys(
    ("own", "gap", "error", "df", "late_gap", "spread"), pl.Float64
)


def against_others(fitted: Fitted) -> pl.DataFrame:
    """A row for each of the model's operators.

    Returns
    -------
    operator; runs; own, the mean of their tasks' means; gap, from the mean level of the others,
    with its error and df; late_gap, the same in the later halves of everyone's trials; and spread,
    the standard deviation of the runs of a task.
    """
    model, design = fitted.model, fitted.model.design
    others: Ints = np.bincount(design.component)[design.component] - 1
    gap = model.leads().scaled((others + 1) / np.maximum(others, 1))
    pool = model.pool[design.operator]
    about_task = model.values - group_means(model.values, design.task)[design.task]
    df = group_sums(1 - 1 / np.bincount(design.task)[design.task], pool)
    spread = np.sqrt(group_sums(about_task**2, pool) / np.maximum(df, 1))

    place = np.cumsum(design.new_trial.astype(np.int64))
    place += 1 - place[design.first][design.operator]
    trials = design.trials[design.operator]
    late = (trials >= _FEWEST_TO_CATCH_UP) & (2 * place > trials)
    late_means = _means(model.adjusted[late], design.operator[late], len(design.runs))
    known = np.isfinite(late_means)
    sums, counts = (
        group_sums(part, design.component)[design.component] - part
        for part in (np.nan_to_num(late_means), known.astype(np.float64))
    )
    columns = {
        "operator": fitted.operators,
        "runs": design.runs,
        "own": group_means(group_means(model.values, design.cell), design.cell_operator),
        "gap": gap.value,
        "error": np.where(design.runs < FEWEST_RUNS, np.nan, gap.error),
        "df": gap.df,
        "late_gap": late_means - sums / np.where(counts > 0, counts, np.nan),
        "spread": spread[model.pool],
    }
    return pl.DataFrame(columns).fill_nan(None)


def as_gaps(
    found: pl.DataFrame,
    kind: str,
    title: pl.Expr,
    *,
    sign: int = 1,
    allowed: pl.Expr | None = None,
    families: int = 1,
) -> pl.DataFrame:
    """Turn one family of comparisons into `GAPS`. `allowed` is a part that does not count."""
    gap = sign * col("gap")
    if "reliability" not in found.columns:
        found = found.with_columns(reliability=None)
    found = found.with_columns(
        others=col("own") - col("gap"), tested=gap if allowed is None else gap - allowed
    )
    tested = Estimate.of(*(found[name].to_numpy() for name in ("tested", "error", "df")))
    margin = pl.Series(tested.margin(), nan_to_null=True)
    spread = pl.when(col("spread") > 0).then("spread")
    timed = kind in ("pace", "step")
    least = math.log(_SMALLEST_RATIO) if timed else _SMALLEST_LEAD * col("spread")
    return found.with_columns(
        col("own", "others").exp() if timed else col("own", "others"),
        kind=pl.lit(kind),
        title=title,
        lead=gap / spread,
        low=(gap - margin) / spread,
        high=(gap + margin) / spread,
        p=pl.Series(tested.p, nan_to_null=True),
        p_adjusted=pl.Series(adjust(tested.p, families=families), nan_to_null=True),
        ahead=col("tested") > 0,
        large=(col("tested").abs() >= least) & (gap * col("tested") > 0),
        closed=(col("late_gap") / col("gap") < _STILL_OPEN).fill_null(False),
    ).select(col(name).cast(dtype) for name, dtype in GAPS.items())


def as_observed(runs: pl.DataFrame | pl.LazyFrame, kind: str, *, sign: int = 1) -> pl.LazyFrame:
    """Turn runs with a name and a value into `OBSERVED`."""
    runs = runs.lazy().with_columns(kind=pl.lit(kind), sign=sign)
    return runs.select(col(name).cast(dtype) for name, dtype in OBSERVED.items())


def behaviour_tasks(standing: Standing | None, suite: Suite | None) -> pl.DataFrame:
    """name and task: the tasks of each behaviour, by category or by the suite scored."""
    if isinstance(standing, RateStanding) and len(standing.behaviours) > 1:
        return standing.members.select(name="behaviour", task="task")
    scored = set(standing.behaviours if standing else ())
    listed = suite.by_tasks if suite and set(suite.by_tasks) == scored else {}
    pairs = [(code, task) for code, behaviour in listed.items() for task in behaviour.tasks]
    return pl.DataFrame(pairs, {"name": pl.String, "task": pl.String}, orient="row")


def with_practice(study: Study, runs: pl.DataFrame) -> pl.DataFrame:
    """Some of a study's runs, with their `trial` as a count of practice, or null."""
    return beside(runs.drop("trial", strict=False), practised(Measures(study, study.runs, ())))


def _means(values: Floats, group: Ints, groups: int) -> Floats:
    counts = np.bincount(group, minlength=groups)
    return np.asarray(group_sums(values, group, groups) / np.where(counts, counts, np.nan))


def _of_measures(measures: Measures) -> Iterator[Compared]:
    ranked = [one for one in measures if one.judged]
    for one in ranked:
        if fitted := fit_measure(measures, one.name):
            # A reader can check the plain mean against the operator's runs.
            own = group_means(fitted.model.values, fitted.model.design.operator)
            found = against_others(fitted).with_columns(own=own, name=pl.lit(one.name))
            for known in reliabilities(measures, [one.name]).values():
                of_mean = spearman_brown(known.model.icc, fitted.model.design.runs)
                found = found.with_columns(reliability=of_mean)
            found = found.drop_nulls("gap")
            title, sign = pl.lit(one.title), one.direction
            runs = measures.runs.select(*RUN_KEYS, name=pl.lit(one.name), value=one.name)
            yield (
                as_gaps(found, "measure", title, sign=sign, families=len(ranked)),
                as_observed(runs.lazy().drop_nulls("value"), "measure", sign=sign),
            )


def _of_scores(study: Study, sources: Sources, members: pl.DataFrame) -> Iterator[Compared]:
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
    runs = with_practice(study, runs.sort(RUN_KEYS))
    # Those with metrics are judged on these, against their own class and not against agents.
    measured = sources.metrics.table["operator"].drop_nulls() if sources.metrics else pl.Series([])
    scored = ~col("operator").is_in(measured.unique().to_list())
    if standing and members.height:
        tested = runs.join(members, on="task", maintain_order="left_right")
        tested = tested.with_columns(value="clipped").drop_nulls("value")
        if isinstance(standing, RateStanding):
            gaps = _of_leads(standing.leads.filter(scored), standing, "competency")
        else:
            title = col("name").replace(dict(standing.behaviours))
            gaps = as_gaps(compare(tested).filter(scored), "competency", title)
        yield gaps, as_observed(tested, "competency")
    runs = runs.with_columns(name="task").drop_nulls("value")
    found = compare(runs).filter(scored)
    yield as_gaps(found, "task", col("name"), sign=sign), as_observed(runs, "task", sign=sign)


def _of_class(standing: Standing) -> Compared:
    """The competencies' own verdicts against the class, which already allow for the tasks."""
    runs = standing.run_scores.lazy().unpivot(
        pl.selectors.starts_with("in_"), index=RUN_KEYS, variable_name="name"
    )
    runs = runs.drop_nulls("value").with_columns(col("name").str.strip_prefix("in_"))
    return _of_leads(standing.competency, standing, "class"), as_observed(runs, "class")


def _of_leads(leads: pl.DataFrame, standing: Standing, kind: str) -> pl.DataFrame:
    """`GAPS`, from leads that the competency scores have tested already."""
    p = pl.when(col("runs") >= FEWEST_RUNS).then("p_corrected")
    return (
        leads.drop_nulls("lead")
        .select(
            "operator",
            kind=pl.lit(kind),
            name="behaviour",
            title=col("behaviour").replace(dict(standing.behaviours)),
            runs="runs",
            own="score",
            others=(col("score") - col("lead")).clip(0, 1),
            **dict.fromkeys(("lead", "low", "high"), pl.lit(None)),
            p=p,
            p_adjusted=p,
            reliability=None,
            ahead=col("lead") > 0,
            large=col("lead").abs() >= _SMALLEST_SHARE,
            closed=False,
        )
        .cast(GAPS)
    )


def _of_times(study: Study, skill: SkillResult) -> Iterator[Compared]:
    """Times are compared as ratios. A step counts only beyond the operator's general slowness."""
    runs = with_practice(study, skill.measured.runs.select(RUN_KEYS))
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
        .agg(col(*RUN_KEYS, "trial").first(), value.median(), name=pl.lit("pace"))
    )
    pace = compare(paces)
    seconds = value.exp()
    yield (
        as_gaps(pace, "pace", col("name"), sign=-1),
        as_observed(paces.with_columns(seconds), "pace", sign=-1),
    )
    slowness = pace.select("operator", slowness=(-col("gap")).clip(upper_bound=0))
    found = compare(steps).join(slowness, on="operator", maintain_order="left")
    yield (
        as_gaps(found, "step", col("name"), sign=-1, allowed=col("slowness")),
        as_observed(steps.lazy().with_columns(seconds), "step", sign=-1),
    )
