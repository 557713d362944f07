"""From each run's value in each behaviour to the tables of a class."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl
from polars import col

from praxigram.competency.classes.model import MOST_TASKS, Estimates, Fit, fit_levels
from praxigram.competency.scoring import comparisons, estimates
from praxigram.competency.scoring.result import Standing
from praxigram.competency.scoring.samples import frame
from praxigram.errors import InputError
from praxigram.stats.inference import LEVEL, adjust
from praxigram.study.ordering import natural_order

MOST_IN_ALL_PAIRS = 60

_CODE: dict[str, type] = {"behaviour": str}


@dataclass(frozen=True)
class ClassStanding(Standing):
    """A standing whose scores allow for the ease of each operator's tasks.

    `aggregates` has the one statistic "mean", the overall score; `profiles` and `curves` are empty.
    It and `competency` also have runs, unadjusted, group (operators compare only within one), lead
    (over the class's mean), p_corrected and versus_class ("above", "below" or "unclear").

    Attributes
    ----------
    ease
        behaviour (null for the overall score), task, group and ease: how far above the group's
        average task its runs score.
    outsiders
        The operators, such as agents, who are set against the class and are no part of its mean.
    note
        What a reader of the scores must know.
    """

    ease: pl.DataFrame
    outsiders: tuple[str, ...]
    note: str

    def tables(self) -> dict[str, pl.DataFrame]:
        return super().tables() | {"task_ease": self.ease}

    @property
    def overall(self) -> pl.DataFrame:
        """The aggregates, with their value named score, as in `competency`."""
        return self.aggregates.rename({"value": "score"})


@dataclass(frozen=True)
class Scored:
    """One behaviour: its words, and its value in each run, from 0 to 1 or null."""

    name: str
    meaning: str
    values: pl.Series


@dataclass(frozen=True)
class _Fitted:
    fit: Fit
    scores: pl.DataFrame
    ease: pl.DataFrame
    cells: pl.DataFrame


def class_standing(
    runs: pl.DataFrame,
    overall: pl.Series,
    behaviours: Mapping[str, Scored],
    *,
    outsiders: Collection[str],
    note: str,
) -> tuple[tuple[str, ...], ClassStanding]:
    """The operators in order, and their standing. `runs` has an operator and a task for each value.

    The order is that of the low ends of the overall intervals, so that no lucky run leads.
    """
    if (tasks := runs["task"].n_unique()) > MOST_TASKS:
        raise InputError(
            f"The runs have {tasks:,} different tasks, and at most {MOST_TASKS:,} can be weighed "
            "against each other. Check that the task column does not hold the names of runs."
        )
    whole = _fitted(runs, overall, outsiders)
    parts = {
        code: _fitted(runs, one.values, outsiders)
        for code, one in behaviours.items()
        if one.values.count()
    }
    everyone = runs.select("operator").unique().join(whole.scores, on="operator", how="left")
    order = ["group", -col("low"), -col("score"), natural_order(everyone["operator"]), "operator"]
    ranked = everyone.sort(order, nulls_last=True).select("operator")

    aggregates = _judged(ranked.join(whole.scores, on="operator", maintain_order="left"))
    grid = ranked.join(
        frame([(c,) for c in behaviours], **_CODE), how="cross", maintain_order="left_right"
    )
    scores = _stacked({code: part.scores for code, part in parts.items()}, whole.scores)
    competency = grid.join(scores, on=["operator", "behaviour"], how="left", maintain_order="left")
    competency = _judged(competency).with_columns(
        col("tasks_run", "runs").fill_null(0), col("tasks").max().over("behaviour").fill_null(0)
    )
    cells = _stacked({code: part.cells for code, part in parts.items()}, whole.cells)
    same = len(parts) == 1 and all(behaviours[code].values.equals(overall) for code in parts)
    every: dict[str | None, _Fitted] = {} if same else {None: whole}
    every.update(parts.items())
    standing = ClassStanding(
        behaviours={code: one.name for code, one in behaviours.items()},
        meanings={code: one.meaning for code, one in behaviours.items()},
        competency=competency,
        aggregates=aggregates.select(
            "operator", pl.lit("mean").alias("statistic"), pl.exclude("operator")
        ).rename({"score": "value"}),
        comparable=not whole.fit.group.any(),
        differences=_differences(every, ranked["operator"], outsiders),
        task_scores=whole.cells,
        run_scores=runs,
        profiles=pl.DataFrame(),
        curves=pl.DataFrame(),
        weakest=estimates.weakest(competency, cells, by=pl.coalesce("lead", "score")),
        ease=_stacked({code: part.ease for code, part in every.items()}, whole.ease),
        outsiders=tuple(ranked.filter(col("operator").is_in(list(outsiders)))["operator"]),
        note=note,
    )
    return tuple(ranked["operator"]), standing


def _fitted(runs: pl.DataFrame, values: pl.Series, outsiders: Collection[str]) -> _Fitted:
    # Sorted values are summed in one order, whatever the order of the input.
    rows = runs.select("operator", "task", value=values).drop_nulls("value").sort(pl.all())
    names, tasks = (rows[key].unique().sort() for key in ("operator", "task"))
    who, what = (rows[key].rank("dense").cast(pl.Int64).to_numpy() - 1 for key in rows.columns[:2])
    peers = ~names.is_in(list(outsiders)).to_numpy()
    fit = fit_levels(rows["value"].to_numpy(), who, what, peers)
    leads = fit.leads(peers)
    scores = pl.DataFrame(
        {
            "operator": names,
            **_columns("score", fit.levels()),
            "tasks_run": np.diff(fit.shares.indptr).astype(np.int64),
            "tasks": len(tasks),
            "runs": np.bincount(who),
            "unadjusted": fit.unadjusted,
            "group": fit.group + 1,
            "lead": leads.value,
            "p_corrected": leads.p,
        }
    )
    cells = rows.group_by("operator", "task", maintain_order=True)
    return _Fitted(
        fit,
        scores.fill_nan(None).with_columns(col("score", "low", "high").clip(0, 1)),
        pl.DataFrame({"task": tasks, "group": fit.task_group + 1, "ease": fit.ease}),
        cells.agg(runs=pl.len(), clipped=col("value").sort().mean()),
    )


def _columns(name: str, found: Estimates) -> dict[str, object]:
    return dict(zip((name, "low", "high"), (found.value, *found.ends), strict=True))


def _stacked(
    tables: Mapping[str, pl.DataFrame] | Mapping[str | None, pl.DataFrame], like: pl.DataFrame
) -> pl.DataFrame:
    """The tables of the behaviours as one."""
    return pl.concat(
        table.select(pl.lit(code, pl.String).alias("behaviour"), pl.all()).head(table.height)
        for code, table in [*tables.items(), (None, like.clear())]
    )


def _judged(scores: pl.DataFrame) -> pl.DataFrame:
    """Say who differs from the class, allowing for how many are asked about."""
    p = scores["p_corrected"]
    corrected = pl.Series(adjust(p.to_numpy(), control="fwer"), nan_to_null=True)
    side = pl.when(col("lead") > 0).then(pl.lit("above")).otherwise(pl.lit("below"))
    return scores.with_columns(p_corrected=corrected).with_columns(
        versus_class=pl.when(col("p_corrected") < LEVEL)
        .then(side)
        .when(col("lead").is_not_null())
        .then(pl.lit("unclear"))
    )


def _differences(
    fits: Mapping[str | None, _Fitted], ranked: pl.Series, outsiders: Collection[str]
) -> pl.DataFrame:
    """Every pair within a group. Among many, the first of the class and of the rest with each."""
    places = ranked.to_frame().with_row_index("place")
    few = len(ranked) <= MOST_IN_ALL_PAIRS
    firsts = col("operator").is_in(list(outsiders)).is_first_distinct()
    leaders = places if few else places.filter(firsts)
    led = col("place_right").is_in(leaders["place"].to_list())
    pairs = leaders.join(places.rename({"operator": "versus"}), how="cross")
    pairs = pairs.filter((col("place") < col("place_right")) | ~led).sort("place", "place_right")
    table = pl.concat(_in_one(code, fitted, pairs) for code, fitted in fits.items())
    # The data chose the leaders, so the correction is for every pair that it could have chosen.
    family = table["p"].count() if few else math.comb(len(ranked), 2) * len(fits)
    return comparisons.with_verdicts(table, family)


def _in_one(code: str | None, fitted: _Fitted, pairs: pl.DataFrame) -> pl.DataFrame:
    rows = fitted.scores.select("operator", "group").with_row_index("first")
    rivals = rows.rename({"operator": "versus", "first": "second"})
    pairs = pairs.join(rows, on="operator", maintain_order="left")
    pairs = pairs.join(rivals, on=["versus", "group"], maintain_order="left")
    first, second = (pairs[side].cast(pl.Int64).to_numpy() for side in ("first", "second"))
    found, ran = fitted.fit.differences(first, second), fitted.fit.shares.sign()
    shared = (ran[first] * ran[second]).sum(axis=1).astype(np.int64)
    figures = pl.DataFrame({**_columns("difference", found), "tasks": shared, "p": found.p})
    names = pairs.select("operator", "versus").with_columns(
        statistic=pl.lit("mean" if code is None else "competency"),
        behaviour=pl.lit(code, pl.String),
    )
    return names.hstack(figures.fill_nan(None))
