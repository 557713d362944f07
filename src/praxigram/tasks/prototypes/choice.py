"""Algorithm 1 of Chen, Nakamura and Kondo (arXiv:2003.03025): hotspots vote for runs."""

from collections.abc import Mapping
from typing import Literal

import numpy as np
import polars as pl
from polars import col
from pydantic import Field

from praxigram.skill.result import SkillResult
from praxigram.study.options import Checked
from praxigram.tasks.prototypes.bags import bags_of, describe_runs, majority
from praxigram.tasks.prototypes.local import hard_steps, hotspot_values, skill_weights
from praxigram.tasks.sequences import TaskRuns
from praxigram.wording import counted

POOL = 5
"""How many runs each hotspot votes for (section 6.4)."""
_GLOBAL_WEIGHTS = {"unessential": -1.0, "distance": -1.0}


class PrototypeOptions(Checked):
    """Which variant of Algorithm 1 chooses the prototypes.

    Attributes
    ----------
    hotspots
        Which of them vote. All do in a task that has no difficult one.
    features
        How many of the best skill features are used. The paper tries 3, 5 and 7.
    global_features
        Whether the two global features join them. They are always used where no other can be.
    prototypes
        How many runs are chosen.
    """

    hotspots: Literal["all", "difficult"] = "difficult"
    features: int = Field(default=5, ge=1, le=100)
    global_features: bool = True
    prototypes: int = Field(default=3, ge=1, le=100)


def choose_prototypes(
    runs: TaskRuns, skill: SkillResult | None, options: PrototypeOptions
) -> pl.DataFrame:
    """The runs of one task that its model is built from, the best first.

    Returns
    -------
    polars.DataFrame
        index (into `runs`), run, operator, rank (from 1), steps (a list of names), votes (null
        if only the global features were used), unessential, distance, missing (as defined in
        docs/methods/task-prototypes.md); and what was used: basis (in words), features and
        hotspots (lists); and ties, how many other runs are just as good.

    Examples
    --------
    >>> runs = TaskRuns.of(["ac", "abxc", "abc", "abbbc"])
    >>> choose_prototypes(runs, None, PrototypeOptions(prototypes=1))["steps"].to_list()
    [['a', 'b', 'c']]
    """
    bags = bags_of(runs)
    described = describe_runs(runs, bags).with_row_index()
    weights = skill_weights(skill.clues, options.features) if skill else {}
    hotspots: list[str] = []
    if skill and weights:
        values = hotspot_values(runs, skill, list(weights))
        weights = {name: weight for name, weight in weights.items() if values[name].count()}
        # A rare hotspot would vote for the few runs that strayed there.
        common = {runs.steps[code] for code in np.flatnonzero(majority(bags))}
        common &= set(values["step"].unique())
        hard = common & hard_steps(skill, runs.task) if options.hotspots == "difficult" else set()
        hotspots = [step for step in runs.steps if weights and step in (hard or common)]
    if hotspots:
        basis = _basis(len(weights), len(hotspots), bool(hard), options.global_features)
        weights |= _GLOBAL_WEIGHTS if options.global_features else {}
        ranked = _voted(values.filter(col("step").is_in(hotspots)), described, weights)
    else:
        basis, weights = "the two global features alone", _GLOBAL_WEIGHTS
        ranked = described.with_columns(votes=pl.lit(None, pl.Int64), score=_mean_rank(weights))
    merits = [col("missing"), -col("votes"), col("score"), -col("usualness")]
    ranked = ranked.with_columns(ties=pl.len().over("missing", "votes", "score", "usualness") - 1)
    chosen = ranked.sort(*merits, "index", nulls_last=True).head(options.prototypes)
    return _table(runs, chosen).with_columns(
        basis=pl.lit(basis),
        features=pl.lit(list(weights), pl.List(pl.String)),
        hotspots=pl.lit(hotspots, pl.List(pl.String)),
        ties=chosen["ties"].cast(pl.Int64),
    )


def _mean_rank(weights: Mapping[str, float]) -> pl.Expr:
    """Steps 1 and 2: the weighted mean of ranks, from 0 (best) to 1. A gap ranks in the middle."""
    ranks = (
        abs(weight)
        * ((col(name).rank(descending=weight > 0) - 0.5) / col(name).count()).fill_null(0.5)
        for name, weight in weights.items()
    )
    return (pl.sum_horizontal(ranks) / sum(map(abs, weights.values()))).round(9)


def _voted(
    values: pl.DataFrame, described: pl.DataFrame, weights: Mapping[str, float]
) -> pl.DataFrame:
    """Steps 3 to 5: every run, with its votes and its mean score over the hotspots."""
    values = values.join(described, on="index", maintain_order="left")
    values = values.with_columns(score=_mean_rank(weights).over("step"))
    places = values.sort("missing", "score", -col("usualness"), "index")
    tally = (
        places.with_columns(vote=pl.int_range(pl.len()).over("step") < POOL)
        .group_by("index")
        .agg(votes=col("vote").sum().cast(pl.Int64), score=col("score").sort().mean().round(9))
    )
    return described.join(tally, on="index", how="left").with_columns(col("votes").fill_null(0))


def _basis(features: int, hotspots: int, hard: bool, with_global: bool) -> str:
    places = counted(hotspots, "difficult step" if hard else "step")
    words = f"{counted(features, 'skill feature')} at {places}"
    return f"{words}, and the two global features" if with_global else words


def _table(runs: TaskRuns, chosen: pl.DataFrame) -> pl.DataFrame:
    index = chosen["index"].cast(pl.Int64)
    return chosen.select(
        index,
        *runs.runs[index].select("run", "operator"),
        pl.int_range(1, pl.len() + 1).alias("rank"),
        pl.Series("steps", [[runs.steps[code] for code in runs[run]] for run in index]),
        "votes",
        "unessential",
        "distance",
        "missing",
    )
