"""Findings on who and what is behind the profiles, and on a table's choice of columns."""

import re

import polars as pl
from polars import col

from praxigram.profiles.features import Features
from praxigram.profiles.result import ProfilesResult
from praxigram.profiles.within.measures import is_relative
from praxigram.study.columns import plain_name
from praxigram.study.ordering import by_name
from praxigram.wording import counted, listed, named, percent

_OUTCOME = re.compile(r"league|rank|rating|grade|level|class|label|outcome|expert|passed|tier")
_MOST_OPERATORS = 12
_FEWEST_RUNS = 5
_MOSTLY = 0.6
_MOSTLY_TASKS = 0.5
# A class is often small, and few runs of a trial agree more by chance, so more is asked of them.
_FEWEST_OF_A_TRIAL = 3
_MOSTLY_TRIALS = 0.7


def column_advice(features: Features, runs: pl.DataFrame, label: str | None) -> list[str]:
    """Which of a table's columns were clustered by default, and which may not belong."""
    names = [trait.name for trait in features.traits]
    what = "The runs were" if runs["operator"].count() else "Each row counts as a run. They were"
    advice = [f"{what} compared on {listed(names, most=25)}. To choose, use --columns."]
    unknown = [trait.name for trait in features.traits if not trait.meaning]
    outcomes = [name for name in unknown if _OUTCOME.search(plain_name(name))]
    if outcomes and label is None and len(names) > 1:
        advice.append(
            f"{outcomes[0]} looks like an outcome, yet it helped to make the groups. To see how "
            f"the other measures relate to it, hold it out with --label {_typed(outcomes[0])}."
        )
    gappy = [name for name in names if runs[name].has_nulls()]
    if gappy and len(gappy) < len(names):
        lost = runs.height - features.runs.height
        advice.append(
            f"Gaps in {listed(gappy, most=4)} cost {counted(lost, 'run')}. To keep those runs, "
            "name only the other measures in --columns."
        )
    return advice


def follows_design(result: ProfilesResult) -> list[str]:
    """A warning, if the profiles are in the main only the trials or the tasks."""
    if result.evidence.verdict == "none":
        return []
    runs = result.assignments
    by_task = _told(runs, "task", _FEWEST_RUNS, _MOSTLY_TASKS)
    by_trial = _told(runs, "trial", _FEWEST_OF_A_TRIAL, _MOSTLY_TRIALS)
    # Where each trial has its own task or its own operators, practice need not be the cause.
    if by_trial > max(by_task, _told(runs, "operator", 1, 0)):
        return [
            "These profiles are stages of practice, not kinds of operator: the trial alone tells "
            f"the profile of {percent(by_trial)} of the runs. To see who improves, run "
            "praxigram learning."
        ]
    if not by_task:
        return []
    warning = (
        f"The profiles largely follow the tasks, which alone tell the profile of "
        f"{percent(by_task)} of the runs. Read them as kinds of task, not kinds of operator."
    )
    if is_relative(result.traits[0]):
        return [warning]
    scored = len(result.traits) < 7 and "score" in (plain_name(t.name) for t in result.traits)
    remedy = "To compare runs within tasks, add --from scores." if scored else "Try one task."
    return [f"{warning} {remedy}"]


def _told(assignments: pl.DataFrame, by: str, fewest: int, least: float) -> float:
    """The share of runs whose profile the column `by` tells, among its values with `fewest` runs.

    It is 0 unless Goodman and Kruskal's lambda exceeds `least`.
    """
    if by not in assignments.columns:
        return 0
    runs = assignments.drop_nulls([by, "profile"]).filter(pl.len().over(by) >= fewest)
    if runs.height < assignments.height / 2:
        return 0
    cells = runs.group_by(by, "profile").len()
    told = int(cells.group_by(by).agg(col("len").max())["len"].sum())
    guessed = runs.group_by("profile").len().select(col("len").max()).item()
    return told / runs.height if told - guessed > least * (runs.height - guessed) else 0


def homes(result: ProfilesResult) -> list[str]:
    """The profile that holds most of each operator's runs, where the operators are few."""
    people = result.operators.filter(col("runs") >= _FEWEST_RUNS)
    if result.evidence.verdict == "none" or not 2 <= people.height <= _MOST_OPERATORS:
        return []
    people, parts, housed = by_name(people, "operator"), [], []
    for profile, name in result.profiles.select("profile", "name").iter_rows():
        theirs = people.filter(col(f"profile_{profile}") >= _MOSTLY * col("runs"))["operator"]
        if len(theirs):
            parts.append(f"{named(name)} for {listed(theirs, most=_MOST_OPERATORS)}")
            housed += theirs.to_list()
    if not parts:
        return []
    mixed = [name for name in people["operator"] if name not in housed]
    rest = f" The runs of {listed(mixed, most=_MOST_OPERATORS)} are mixed." if mixed else ""
    return [f"The usual profile is {'; '.join(parts)}.{rest}"]


def _typed(name: str) -> str:
    return name if name.isidentifier() else f'"{name}"'
