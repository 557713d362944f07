"""Each operator's path through the profiles, trial by trial."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from polars import col

from praxigram.stats.inference import LEVEL, permutation_p
from praxigram.study import Finding, Omission
from praxigram.study.ordering import natural_order
from praxigram.study.result import run_names

_SHUFFLES = 399
# Enough to detect an excess of two points, and few enough to shuffle in a twentieth of a second.
_MOST_SHUFFLED = 5000


@dataclass(frozen=True, kw_only=True, eq=False)
class Paths:
    """How operators move between profiles.

    Attributes
    ----------
    table
        operator, step (from 1), trial (if known), run, task, profile, name, in order.
    transitions
        from_profile, to_profile, count, share (of the moves from that profile) and expected (the
        count if a run's profile had nothing to do with the one before). Null is a stray run.
    stayed, by_chance
        The share of pairs of successive profiled runs that are in one profile, and the share that
        chance would give. None if there is no such pair.
    order
        How the runs were put in order.
    """

    table: pl.DataFrame
    transitions: pl.DataFrame
    stayed: float | None
    by_chance: float | None
    order: Finding
    facts: tuple[Finding, ...]
    omissions: tuple[Omission, ...]

    def tables(self) -> dict[str, pl.DataFrame]:
        """The tables to save."""
        return {"paths": self.table, "transitions": self.transitions}


def trace_paths(assignments: pl.DataFrame, noun: str = "profile", seed: int = 0) -> Paths | None:
    """Put each operator's runs in order. None if nobody has two.

    Parameters
    ----------
    assignments
        run, operator, task, trial (if known), profile (null for a stray run) and name.
    noun
        What to call a profile.
    """
    owned = assignments.drop_nulls("operator")
    by_trial = "trial" in owned.columns and _repeats(owned.drop_nulls("trial"))
    needed = ["operator", "trial"] if by_trial else ["operator"]
    runs = owned.drop_nulls(needed)
    if not _repeats(runs):
        return None
    keys = [natural_order(runs["operator"]), runs["operator"]]
    keys += [natural_order(runs["trial"])] if by_trial else []
    order = pl.DataFrame({str(place): key for place, key in enumerate(keys)}).with_row_index()
    runs = runs[order.sort(order.columns[1:], maintain_order=True)["index"]]
    first = col("operator").ne_missing(col("operator").shift())
    row = pl.int_range(pl.len())
    step = row - pl.when(first).then(row).forward_fill() + 1
    table = runs.select(
        "operator", step.alias("step"), *needed[1:], "run", "task", "profile", "name"
    )

    pairs = table.select("step", from_profile=col("profile").shift(), to_profile="profile")
    pairs = pairs.filter(col("step") > 1).drop("step")
    profiled = _transitions(pairs.drop_nulls())
    stayed, by_chance, facts = None, None, []
    if count := int(profiled["count"].sum()):
        same = profiled.filter(col("from_profile") == col("to_profile"))
        stayed = int(same["count"].sum()) / count
        by_chance = min(float(same["expected"].sum()) / count, 1.0)
        values = {"stayed": stayed, "by_chance": by_chance, "pairs": count, "by_trial": by_trial}
        facts.append(
            Finding("profiles.paths", {**values, "habit": _habit(table, seed), "noun": noun})
        )
    tied = by_trial and table.select("operator", "trial").n_unique() < table.height
    unplaced = assignments.filter(pl.any_horizontal(col(needed).is_null()))
    reason = f"on no path, because the {' or the '.join(needed)} is missing"
    return Paths(
        table=table,
        transitions=_transitions(pairs),
        stayed=stayed,
        by_chance=by_chance,
        order=Finding("profiles.path_order", {"by_trial": by_trial, "tied": tied}),
        facts=tuple(facts),
        omissions=(Omission("run", reason, run_names(unplaced), "no_path"),)
        if unplaced.height
        else (),
    )


def _repeats(runs: pl.DataFrame) -> bool:
    return runs["operator"].n_unique() < runs.height


def _transitions(pairs: pl.DataFrame) -> pl.DataFrame:
    """Count every move between the profiles that occur, those never made included."""
    ends = ["from_profile", "to_profile"]
    count = col("count")
    leaving, arriving = (count.sum().over(end) for end in ends)
    return (
        pairs.select(col(ends[0]).unique())
        .join(pairs.select(col(ends[1]).unique()), how="cross")
        .join(pairs.group_by(ends).len("count"), on=ends, how="left", nulls_equal=True)
        .with_columns(count.fill_null(0).cast(pl.Int64))
        .with_columns(share=count / leaving, expected=leaving * arriving / count.sum())
        .sort(ends, nulls_last=True)
    )


def _habit(table: pl.DataFrame, seed: int) -> str:
    """Whether operators "keep" to a profile or "change" it beyond chance, or else "unclear".

    It is a two-sided permutation test, which deals the profiles out afresh among the runs.
    """
    linked = (col("step") > 1) & col("profile").shift().is_not_null()
    runs = table.select("profile", follows=linked).drop_nulls().head(_MOST_SHUFFLED)
    profiles, follows = runs["profile"].to_numpy(), runs["follows"].to_numpy()[1:]
    dealt = np.random.default_rng(seed).permuted(np.tile(profiles, (_SHUFFLES, 1)), axis=1)
    dealt = np.vstack([profiles, dealt])
    stays = ((dealt[:, 1:] == dealt[:, :-1]) & follows).sum(axis=1, dtype=np.float64)
    for habit, sign in (("keep", 1), ("change", -1)):
        if 2 * permutation_p(sign * stays[0], sign * stays[1:]) <= LEVEL:
            return habit
    return "unclear"
