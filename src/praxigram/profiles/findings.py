"""What the profiles say of a class, who and what is behind them, and which columns were used."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl
from polars import col

from praxigram.numerics.mixture.fitting import FEWEST_POINTS
from praxigram.profiles.evidence import CLEAR_GAP, STABLE, Evidence, noun_for
from praxigram.profiles.features import Features, is_ratio
from praxigram.profiles.grouping import Grouping
from praxigram.profiles.markers import outcome_among
from praxigram.profiles.portraits import Portraits
from praxigram.profiles.settings import USUAL_K
from praxigram.stats.arrays import Floats
from praxigram.study import Finding, Priority
from praxigram.study.columns import plain_name

_MOST_OPERATORS = 12
_FEWEST_RUNS = 5
_MOSTLY = 0.6
_MOSTLY_TASKS = 0.5
# A class is often small, and few runs of a trial agree more by chance, so more is asked of them.
_FEWEST_OF_A_TRIAL = 3
_MOSTLY_TRIALS = 0.7


def profile_findings(
    features: Features, portraits: Portraits, grouping: Grouping, ks: Sequence[int]
) -> Iterator[Finding]:
    """The verdict, and then the profiles and the strays. `ks` were asked for."""
    profiles, runs, evidence = portraits.profiles, portraits.assignments, grouping.evidence
    real, relative = evidence.verdict != "none", features.measures[0].relative
    judged = verdict(profiles, evidence)
    if set(ks) == {1}:
        judged = replace(judged, values={**judged.values, "one_asked": True})
    if real and relative:
        # A summary may show only the first finding, so that one says what the profiles are.
        yield _kinds(portraits, evidence)
        yield from follows_design(runs, features)
        yield replace(judged, values={**judged.values, "untitled": True})
    else:
        yield judged
        yield from follows_design(runs, features) if real else ()
    yield from portraits.piles
    if relative:
        titles = [measure.title for measure in features.measures]
        yield Finding("profiles.within_tasks", {"measures": titles}, priority=Priority.ANSWER)
    if not real and not set(USUAL_K[1:]) <= set(ks):
        values = {"asked": sorted(set(ks)), "most": max(*USUAL_K, *ks)}
        yield Finding("profiles.other_k", values, priority=Priority.ANSWER)
    if grouping.mixtures and grouping.mixtures.better_k:
        yield Finding(
            "profiles.better_k", {"k": grouping.mixtures.better_k}, priority=Priority.ANSWER
        )
    sizes = {"runs": runs.height, "strays": runs["profile"].null_count(), "real": real}
    largest = profiles.select("name", "share").row(0, named=True)
    if profiles.height > 1:
        values = sizes | largest | {"profiles": profiles.height}
        yield Finding("profiles.sizes", values, priority=Priority.ANSWER)
    elif sizes["strays"]:
        yield Finding("profiles.outliers", sizes)
    if tiny := int((profiles["size"] < FEWEST_POINTS).sum()):
        yield Finding("profiles.tiny", {"profiles": tiny})


def verdict(profiles: pl.DataFrame, evidence: Evidence) -> Finding:
    """The verdict, with the tests that the profiles failed."""
    lone = col("operators") == (1 if evidence.resampled == "operators" else -1)
    doubts = {
        "close": col("separation") < CLEAR_GAP,
        "shaky": col("stability") < STABLE,
        "lone": lone,
    }
    values = {
        "verdict": evidence.verdict,
        "noun": noun_for(evidence.verdict),
        "profiles": profiles.height,
        "separation": evidence.separation.mean,
        "divided": evidence.margins is not None,
        "decisive": bool(evidence.margins and evidence.margins.decisive),
        "resampled": evidence.resampled,
        "clear_gap": CLEAR_GAP,
        **{name: profiles.filter(doubt)["profile"] for name, doubt in doubts.items()},
    }
    return Finding("profiles.verdict", values, priority=Priority.ANSWER)


def _kinds(portraits: Portraits, evidence: Evidence) -> Finding:
    """The profiles by name, and the one that holds most of each operator's runs if they are few."""
    people = portraits.operators.filter(col("runs") >= _FEWEST_RUNS)
    if not 2 <= people.height <= _MOST_OPERATORS:
        people = people.clear()
    homes = [
        {"name": name, "operators": theirs}
        for profile, name in portraits.profiles.select("profile", "name").iter_rows()
        for mostly in [col(f"profile_{profile}") >= _MOSTLY * col("runs")]
        if (theirs := people.filter(mostly)["operator"].to_list())
    ]
    housed = {operator for home in homes for operator in home["operators"]}
    values = {
        "verdict": evidence.verdict,
        "names": portraits.profiles["name"],
        "homes": homes,
        "mixed": [operator for operator in people["operator"] if operator not in housed],
    }
    return Finding("profiles.kinds", values, priority=Priority.ANSWER)


def follows_design(runs: pl.DataFrame, features: Features) -> Iterator[Finding]:
    """A warning, if the profiles of these assignments are in the main the trials or the tasks."""
    by_task = _told(runs, "task", _FEWEST_RUNS, _MOSTLY_TASKS)
    by_trial = _told(runs, "trial", _FEWEST_OF_A_TRIAL, _MOSTLY_TRIALS)
    # Where each trial has its own task or its own operators, practice need not be the cause.
    if by_trial > max(by_task, _told(runs, "operator", 1, 0)):
        yield Finding("profiles.follow_trials", {"share": by_trial}, priority=Priority.ANSWER)
    elif by_task:
        scored = len(features.names) < 7 and "score" in map(plain_name, features.names)
        values = {"share": by_task, "relative": features.measures[0].relative, "scored": scored}
        yield Finding("profiles.follow_tasks", values, priority=Priority.ANSWER)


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


def column_advice(features: Features, label: str | None) -> Iterator[Finding]:
    """Which of a table's columns were clustered by default, and which may not belong."""
    values = {"columns": features.names, "operators": features.runs["operator"].count() > 0}
    yield Finding("profiles.columns", values)
    outcome = outcome_among(features.measures)
    advised = outcome and not outcome.meaning and plain_name(outcome.name) != "score"
    if outcome and advised and label is None and len(features.names) > 1:
        yield Finding("profiles.outcome_used", subject=outcome.name)


def gap_findings(values: Floats) -> list[Finding]:
    """How many runs were placed without some of the measures, if any were."""
    runs = int(np.isnan(values).any(axis=1).sum())
    return [Finding("profiles.gaps", {"runs": runs}, priority=Priority.LIMIT)] * bool(runs)


def preparation(features: Features, grouping: Grouping) -> Iterator[Finding]:
    """Which measures were transformed, and whether they were reduced to fewer dimensions."""
    transform = grouping.transform
    if skewed := [features.measures[at].title for at in np.flatnonzero(transform.curvature)]:
        yield Finding("profiles.unskewed", {"measures": skewed})
    if transform.axes is not None:
        values = {"measures": len(features.measures), "components": len(transform.axes)}
        yield Finding("profiles.reduced", values)


def comparison(features: Features) -> list[Finding]:
    """How runs were set against their tasks, if they were."""
    if not features.measures[0].relative:
        return []
    ratios = [measure.title for measure in features.measures if is_ratio(measure)]
    others = [measure.title for measure in features.measures if not is_ratio(measure)]
    return [Finding("profiles.relative", {"ratios": ratios, "deviations": others})]


def sampling(fitted: int, runs: int) -> list[Finding]:
    """That only a sample of the runs was fitted, if so."""
    return [Finding("profiles.sampled", {"fitted": fitted, "runs": runs})] * (fitted < runs)
