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


def follows_tasks(result: ProfilesResult) -> list[str]:
    """A warning, if a run's task goes far to tell its profile (Goodman and Kruskal's lambda)."""
    runs = result.assignments.drop_nulls(["task", "profile"])
    runs = runs.filter(pl.len().over("task") >= _FEWEST_RUNS)
    if result.evidence.verdict == "none" or runs.height < result.assignments.height / 2:
        return []
    cells = runs.group_by("task", "profile").len()
    told = int(cells.group_by("task").agg(col("len").max())["len"].sum())
    guessed = runs.group_by("profile").len().select(col("len").max()).item()
    if told - guessed <= _MOSTLY_TASKS * (runs.height - guessed):
        return []
    warning = (
        f"The profiles largely follow the tasks, which alone tell the profile of "
        f"{percent(told / runs.height)} of the runs."
    )
    if is_relative(result.traits[0]):
        return [warning]
    scored = len(result.traits) < 7 and "score" in (plain_name(t.name) for t in result.traits)
    remedy = "To compare runs within tasks, add --from scores." if scored else "Try one task."
    return [f"{warning} {remedy}"]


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
