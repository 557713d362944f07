"""From the models of a class's behaviours to its tables and findings."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl
from polars import col

from praxigram.competency.scoring import comparisons
from praxigram.competency.scoring.result import Standing
from praxigram.competency.scoring.samples import frame
from praxigram.estimates import Fitted, standing_of
from praxigram.estimates.standing import who_is_ahead
from praxigram.stats.arrays import group_means
from praxigram.stats.inference import LEVEL
from praxigram.study import Finding, Priority
from praxigram.study.ordering import natural_order
from praxigram.suites import Suite

MOST_IN_ALL_PAIRS = 60

_MOST_NAMED = 4
_FIGURES = (
    *("low", "high", "tasks_run", "tasks", "runs", "unadjusted"),
    *("group", "lead", "p_corrected", "versus_class", "rank"),
)


@dataclass(frozen=True)
class ClassStanding(Standing):
    """A standing whose scores allow for the ease of each operator's tasks.

    `aggregates` has the one statistic "mean", the overall score. It and
    `competency` also have the columns of `praxigram.estimates.standing_of`. `profiles`, `curves`
    and `weakest` are empty.

    Attributes
    ----------
    ease
        behaviour (null for the overall score), task, group and ease: how far above the group's
        average task its runs score.
    spread
        behaviour, and the low (10%), median and high (90%) of the class's scores.
    means
        The class's mean by behaviour, None being the overall score, unless it falls into groups.
    outsiders
        The operators, such as agents, who are set against the class and are no part of its mean.
    notes
        What a reader of the scores must know.
    """

    ease: pl.DataFrame
    spread: pl.DataFrame
    means: Mapping[str | None, float]
    outsiders: tuple[str, ...]
    notes: tuple[Finding, ...]

    def tables(self) -> dict[str, pl.DataFrame]:
        return super().tables() | {"task_ease": self.ease}

    @property
    def overall(self) -> pl.DataFrame:
        """The aggregates, with their value named score, as in `competency`."""
        return self.aggregates.rename({"value": "score"})


@dataclass(frozen=True)
class Scored:
    """One behaviour: its words, and the model of its values from 0 to 1, if any run has one."""

    name: str
    meaning: str
    fitted: Fitted | None


def class_standing(
    runs: pl.DataFrame,
    whole: Fitted,
    behaviours: Mapping[str, Scored],
    notes: tuple[Finding, ...],
) -> tuple[tuple[str, ...], ClassStanding]:
    """The operators in order of rank, and their standing. `whole` is the overall score's model."""
    parts = {code: one.fitted for code, one in behaviours.items() if one.fitted}
    overall = _scores(whole, families=1)
    everyone = runs.select("operator").unique().join(overall, on="operator", how="left")
    order = ["rank", natural_order(everyone["operator"]), "operator"]
    ranked = everyone.sort(order, nulls_last=True).select("operator")

    codes = frame([(code,) for code in behaviours], behaviour=str)
    scores = _stacked({code: _scores(part, len(parts)) for code, part in parts.items()}, overall)
    competency = (
        ranked.join(codes, how="cross", maintain_order="left_right")
        .join(scores, on=["operator", "behaviour"], how="left", maintain_order="left")
        .with_columns(
            col("tasks_run", "runs").fill_null(0), col("tasks").max().over("behaviour").fill_null(0)
        )
    )
    same = len(parts) == 1 and all(
        np.array_equal(part.model.values, whole.model.values) for part in parts.values()
    )
    every: dict[str | None, Fitted] = {} if same else {None: whole}
    every.update(parts.items())
    outside = col("operator").is_in(whole.operators.filter(~whole.peers).implode())
    members = pl.concat(
        [scores, overall.select(pl.lit(None, pl.String).alias("behaviour"), pl.all())]
    ).filter(~outside)
    by_behaviour = members.group_by("behaviour", maintain_order=True)
    ends = {"low": 0.1, "median": 0.5, "high": 0.9}
    means = by_behaviour.agg(col("score").sort().mean(), col("group").n_unique()).filter(group=1)
    standing = ClassStanding(
        behaviours={code: one.name for code, one in behaviours.items()},
        meanings={code: one.meaning for code, one in behaviours.items()},
        competency=competency,
        aggregates=ranked.join(overall, on="operator", maintain_order="left").select(
            "operator", pl.lit("mean").alias("statistic"), col("score").alias("value"), *_FIGURES
        ),
        comparable=not whole.model.design.component.any(),
        differences=_differences(every, ranked["operator"], outside),
        task_scores=_cells(whole),
        run_scores=runs,
        profiles=pl.DataFrame(),
        curves=pl.DataFrame(),
        weakest=pl.DataFrame(),
        ease=_stacked({code: _ease(part) for code, part in every.items()}, _ease(whole)),
        spread=by_behaviour.agg(
            col("score").quantile(share, "linear").alias(end) for end, share in ends.items()
        ).drop_nulls("behaviour"),
        means=dict(means.select("behaviour", "score").iter_rows()),
        outsiders=tuple(ranked.filter(outside)["operator"]),
        notes=notes,
    )
    return tuple(ranked["operator"]), standing


def class_findings(
    standing: ClassStanding, kinds: Mapping[str, str], scale: str
) -> Iterator[Finding]:
    """How any agents compare with the class, who stands out from it, and the limits of that.

    `scale` is the code of what the scores are measured on.
    """
    overall, outside = standing.overall, col("operator").is_in(standing.outsiders)
    members = overall.filter(~outside)
    for row in overall.filter(outside).head(_MOST_NAMED).iter_rows(named=True):
        values = {name: row[name] for name in ("score", "low", "high", "versus_class")}
        values |= {"scale": scale, "kind": kinds.get(row["operator"])}
        values |= {"tested": row["p_corrected"] is not None}
        values |= {"class_mean": members.filter(group=row["group"])["score"].mean()}
        yield Finding("class.outsider", values, subject=row["operator"], priority=Priority.ANSWER)
    if members.height == 1:
        values = members.select("score", "low", "high", scale=pl.lit(scale)).row(0, named=True)
        subject = members["operator"][0]
        yield Finding("class.one_operator", values, subject=subject, priority=Priority.ANSWER)
    elif members.height:
        yield who_is_ahead(members, "overall")
        ends = {"lowest": members["score"].min(), "highest": members["score"].max()}
        yield Finding("class.range", ends | {"operators": members.height, "scale": scale})
    if len(standing.behaviours) > 1:
        behind = standing.competency.filter(~outside, versus_class="below").sort("lead", "operator")
        for rows in sorted(behind.partition_by("behaviour"), key=len, reverse=True)[:_MOST_NAMED]:
            subject = standing.behaviours[rows["behaviour"][0]]
            yield Finding("class.behind", {"operators": rows["operator", "score"]}, subject=subject)
    yield from standing.notes
    yield from _limits(overall)


def suite_note(suite: Suite | None) -> tuple[Finding, ...]:
    """What the suite says that a reader of its scores must know, if anything."""
    if suite is None or not suite.note:
        return ()
    return (Finding("competency.suite_note", {"note": suite.note}, priority=Priority.LIMIT),)


def _limits(overall: pl.DataFrame) -> Iterator[Finding]:
    if (groups := overall["group"].n_unique()) > 1:
        yield Finding("class.groups", {"groups": groups}, priority=Priority.LIMIT)
    if not overall["low"].count():
        yield Finding("class.no_intervals", priority=Priority.LIMIT)
    elif once := overall.filter(col("runs") == 1, col("low").is_not_null()).height:
        yield Finding("class.single_runs", {"operators": once}, priority=Priority.LIMIT)
    if overall.height > MOST_IN_ALL_PAIRS:
        yield Finding("class.many_operators", {"most": MOST_IN_ALL_PAIRS}, priority=Priority.LIMIT)


def _scores(fitted: Fitted, families: int) -> pl.DataFrame:
    table = standing_of(fitted, families=families).rename({"level": "score"})
    table = table.with_columns(col("score", "low", "high").clip(0, 1), tasks=len(fitted.tasks))
    return table.select("operator", "score", *_FIGURES)


def _cells(fitted: Fitted) -> pl.DataFrame:
    design = fitted.model.design
    return pl.DataFrame(
        {
            "operator": fitted.operators.gather(design.cell_operator),
            "task": fitted.tasks.gather(design.cell_task),
            "runs": design.cell_runs,
            "clipped": group_means(fitted.model.values, design.cell),
        }
    )


def _ease(fitted: Fitted) -> pl.DataFrame:
    group = fitted.model.design.task_component + 1
    ease = fitted.model.task_effects.round(12) + 0.0
    return pl.DataFrame({"task": fitted.tasks, "group": group, "ease": ease})


def _stacked(
    tables: Mapping[str, pl.DataFrame] | Mapping[str | None, pl.DataFrame], like: pl.DataFrame
) -> pl.DataFrame:
    """The tables of the behaviours as one."""
    return pl.concat(
        table.select(pl.lit(code, pl.String).alias("behaviour"), pl.all()).head(table.height)
        for code, table in [*tables.items(), (None, like.clear())]
    )


def _differences(
    fits: Mapping[str | None, Fitted], ranked: pl.Series, outside: pl.Expr
) -> pl.DataFrame:
    """Every pair within a group. Among many, the first of the class and of the rest with each."""
    places = ranked.to_frame().with_row_index("place")
    few = len(ranked) <= MOST_IN_ALL_PAIRS
    leaders = places if few else places.filter(outside.is_first_distinct())
    led = col("place_right").is_in(leaders["place"].to_list())
    pairs = leaders.join(places.rename({"operator": "versus"}), how="cross")
    pairs = pairs.filter((col("place") < col("place_right")) | ~led).sort("place", "place_right")
    # The data chose the leaders, so intervals and tests allow for every pair that it could have
    # chosen (Benjamini and Yekutieli 2005).
    level = LEVEL if few else LEVEL * pairs.height / math.comb(len(ranked), 2)
    table = pl.concat(_in_one(code, fitted, pairs, level) for code, fitted in fits.items())
    family = table["p"].count() if few else math.comb(len(ranked), 2) * len(fits)
    return comparisons.with_verdicts(table, family)


def _in_one(code: str | None, fitted: Fitted, pairs: pl.DataFrame, level: float) -> pl.DataFrame:
    rows = pl.DataFrame({"operator": fitted.operators, "group": fitted.model.design.component})
    rows = rows.with_row_index("first")
    rivals = rows.rename({"operator": "versus", "first": "second"})
    pairs = pairs.join(rows, on="operator", maintain_order="left")
    pairs = pairs.join(rivals, on=["versus", "group"], maintain_order="left")
    first, second = (pairs[side].cast(pl.Int64).to_numpy() for side in ("first", "second"))
    found = fitted.model.differences(first, second)
    shared = fitted.model.design.shared_tasks(first, second)
    figures = pl.DataFrame({**found.columns("difference", level), "tasks": shared, "p": found.p})
    names = pairs.select("operator", "versus").with_columns(
        statistic=pl.lit("mean" if code is None else "competency"),
        behaviour=pl.lit(code, pl.String),
    )
    return names.hstack(figures.fill_nan(None))
