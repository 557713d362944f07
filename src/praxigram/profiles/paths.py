"""Each operator's path through the profiles, trial by trial."""

from dataclasses import dataclass

import polars as pl
import scipy
from polars import col

from praxigram.study import Omission
from praxigram.study.ordering import natural_order
from praxigram.study.result import run_names
from praxigram.wording import counted, percent

_LEVEL = 0.05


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
        A sentence on how the runs were put in order.
    """

    table: pl.DataFrame
    transitions: pl.DataFrame
    stayed: float | None
    by_chance: float | None
    order: str
    findings: tuple[str, ...]
    omissions: tuple[Omission, ...]

    def tables(self) -> dict[str, pl.DataFrame]:
        """The tables to save."""
        return {"paths": self.table, "transitions": self.transitions}


def trace_paths(assignments: pl.DataFrame, noun: str = "profile") -> Paths | None:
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
    stayed, by_chance, findings = _staying(profiled, by_trial, noun)
    unplaced = assignments.filter(pl.any_horizontal(col(needed).is_null()))
    reason = f"on no path, because the {' or the '.join(needed)} is missing"
    return Paths(
        table=table,
        transitions=_transitions(pairs),
        stayed=stayed,
        by_chance=by_chance,
        order=_order(table),
        findings=findings,
        omissions=(Omission("run", reason, run_names(unplaced)),) if unplaced.height else (),
    )


def _repeats(runs: pl.DataFrame) -> bool:
    return runs["operator"].n_unique() < runs.height


def _order(table: pl.DataFrame) -> str:
    if "trial" not in table.columns:
        return (
            "No trial numbers put the runs in order, so they are taken in the order of their rows."
        )
    if table.select("operator", "trial").n_unique() < table.height:
        return "Runs are in order of trial, and an operator’s runs of one trial in row order."
    return "Runs are in order of trial."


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


def _staying(
    transitions: pl.DataFrame, by_trial: bool, noun: str
) -> tuple[float | None, float | None, tuple[str, ...]]:
    pairs = int(transitions["count"].sum())
    if not pairs:
        return None, None, ()
    same = transitions.filter(col("from_profile") == col("to_profile"))
    stays = int(same["count"].sum())
    chance = min(float(same["expected"].sum()) / pairs, 1.0)
    if min(
        scipy.stats.binom.cdf(stays, pairs, chance), scipy.stats.binom.sf(stays - 1, pairs, chance)
    ) > (_LEVEL / 2):
        lead = f"The data does not show that operators keep to a {noun}"
    elif stays > chance * pairs:
        lead = f"Operators keep to a {noun} more often than by chance"
    else:
        lead = f"Operators change {noun} more often than by chance"
    finding = (
        f"{lead}: {percent(stays / pairs)} of {counted(pairs, 'pair')} of successive runs"
        f"{'' if by_trial else ' (in row order)'} stay in one {noun}, where chance would give "
        f"{percent(chance)}."
    )
    return stays / pairs, chance, (finding,)
