"""Score the operators of a benchmark."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import polars as pl
from polars import col

from praxigram.competency.outcomes import Outcomes, outcomes_of
from praxigram.competency.scoring import comparisons, estimates, findings
from praxigram.competency.scoring.normalise import TARGET_BELOW, normalise
from praxigram.competency.scoring.result import CompetencyResult, Standing
from praxigram.competency.scoring.samples import (
    Behaviours,
    Draws,
    Samples,
    samples_of,
    shared_tasks,
)
from praxigram.errors import InputError
from praxigram.numerics.progress import stage
from praxigram.study import Omission, Study
from praxigram.suites import Suite, suite_of
from praxigram.wording import counted, listed

_REMEDY = (
    "Give each task a baseline and a target, with --references FILE (columns task, baseline and "
    "target) or --suite FILE."
)
_IF_LOWER = (
    "If lower scores are better on every task, give --suite a TOML file with the line "
    'better = "lower". Otherwise check that baseline and target are not swapped.'
)
_RUN_COLUMNS = ("run", "operator", "task", "score", "baseline", "baseline_from", "target")


def score_competency(
    study: Study,
    *,
    suite: Suite | str | Path | None = None,
    references: Any = None,
    resamples: int = 10_000,
    seed: int = 0,
    jobs: int | None = None,
) -> CompetencyResult:
    """Score each operator on each behaviour, and compare the operators, with 95% intervals.

    Each run is normalised between its baseline and its target and clipped to 0..1. A competency is
    the mean, over a behaviour's tasks, of each task's mean (CREW-Wildfire, arXiv 2507.05178). The
    aggregates use unclipped scores (Agarwal et al. 2021, arXiv 2108.13264).

    Parameters
    ----------
    suite
        The tasks and behaviours: a shipped suite's name, or a TOML file. CREW-Wildfire's levels
        get theirs by default. Without behaviours there is one, over all tasks.
    references
        A Polars or pandas frame of task, baseline and target, which wins over the suite's
        figures. By default the study's own. With neither references nor a suite, only the
        probability of improvement is given.
    resamples
        The size of the bootstrap.

    Examples
    --------
    >>> scores = pl.DataFrame({"operator": "a", "task": ["x", "x", "y"], "score": [2, 4, 30]})
    >>> scale = pl.DataFrame({"task": ["x", "y"], "baseline": 0, "target": [4, 20]})
    >>> result = score_competency(Study(scores=scores), references=scale)
    >>> result.tables()["competency"].select("behaviour", "score", "low", "high").rows()
    [('all', 0.875, 0.75, 1.0)]
    """
    chosen = suite_of(study, suite)
    given = study if references is None else Study(references=references)
    stated = given.table("references") if given.has("references") else None
    outcomes = outcomes_of(study, chosen)
    draws = Draws(resamples=resamples, seed=seed, jobs=jobs)
    settings = {"suite": chosen and chosen.name, "resamples": resamples, "seed": seed}
    if chosen is None and stated is None and references is None:
        return _without_scale(outcomes, draws, settings)

    scaled = normalise(outcomes.finals, chosen, stated, seeded=study.names_runs("scores"))
    omissions = (
        *scaled.omissions,
        *outcomes.omissions,
        *(() if given is study else given.omissions),
    )
    if scaled.runs["idle"].all():
        raise InputError(_nothing_to_score(omissions, chosen))
    with stage("Scoring competencies"):
        operators, improvement, standing = _scored(scaled.runs, outcomes, chosen, draws)
    return CompetencyResult(
        settings=settings,
        findings=(
            *findings.standing_findings(standing, operators),
            *_on_pairs(operators, improvement),
            *findings.left_out(omissions),
            *scaled.notes,
            *outcomes.notes,
        ),
        omissions=omissions,
        operators=operators,
        improvement=improvement,
        standing=standing,
    )


def _scored(
    runs: pl.DataFrame, outcomes: Outcomes, suite: Suite | None, draws: Draws
) -> tuple[tuple[str, ...], pl.DataFrame, Standing]:
    names, behaviours = _behaviours(suite, runs)
    contenders = runs.filter(~col("idle"))
    normalised, clipped = samples_of(contenders, "normalised"), samples_of(runs, "clipped")
    common = shared_tasks(*normalised.values())
    # One operator with a handful of tasks must not shrink everyone's aggregates to those.
    comparable = 2 * len(common) >= contenders["task"].n_unique()
    alike = contenders.filter(col("task").is_in(common)) if comparable else contenders
    pooled = samples_of(alike, "normalised")

    aggregates = estimates.aggregates(pooled, draws)
    by_iqm = aggregates.filter(statistic="iqm").sort(-col("value"), "operator")
    operators = tuple(by_iqm["operator"])
    pairs = comparisons.pairs_of(operators, normalised)
    competency = estimates.competencies(clipped, behaviours, draws)
    tasks = estimates.task_scores(runs)
    ranked = by_iqm.select("operator").join(competency, on="operator", maintain_order="left_right")
    standing = Standing(
        behaviours=names,
        competency=competency,
        aggregates=aggregates,
        comparable=comparable,
        differences=comparisons.differences(normalised, clipped, behaviours, pairs, draws),
        task_scores=tasks,
        run_scores=runs.select(*_RUN_COLUMNS, "normalised", "clipped"),
        profiles=estimates.profiles(pooled, draws),
        curves=estimates.curves(outcomes.curves, alike, draws),
        weakest=estimates.weakest(ranked, tasks, behaviours),
    )
    return operators, comparisons.improvements(normalised, pairs, draws), standing


def _behaviours(suite: Suite | None, runs: pl.DataFrame) -> tuple[dict[str, str], Behaviours]:
    """The names and the tasks of the behaviours."""
    if suite is None or not suite.behaviours:
        tasks = {*runs["task"].unique(), *(suite.tasks if suite else ())}
        return {"all": "All tasks"}, {"all": sorted(tasks)}
    listing = suite.behaviours.items()
    return {c: one.name or c for c, one in listing}, {c: one.tasks for c, one in listing}


def _without_scale(outcomes: Outcomes, draws: Draws, settings: dict[str, Any]) -> CompetencyResult:
    """Only ranks within a task mean anything, and the probability of improvement needs no more."""
    samples: Samples = samples_of(outcomes.finals, "score")
    place = ((col("score").rank() - 0.5) / pl.len()).over("task")
    places = outcomes.finals.with_columns(score=place).group_by("operator")
    ranking = places.agg(col("score").sort().mean()).sort(-col("score"), "operator")
    operators = tuple(ranking["operator"])
    if not (pairs := comparisons.pairs_of(operators, samples)):
        raise InputError(
            f"The scores have no scale, and no two operators share a task to compare on. {_REMEDY}"
        )
    improvement = comparisons.improvements(samples, pairs, draws)
    return CompetencyResult(
        settings=settings,
        findings=(
            *findings.raw_findings(improvement, operators, _REMEDY),
            *findings.few_runs(outcomes.finals.group_by("operator", "task").len()["len"]),
            *_on_pairs(operators, improvement),
            *findings.left_out(outcomes.omissions),
            *outcomes.notes,
        ),
        omissions=outcomes.omissions,
        operators=operators,
        improvement=improvement,
        standing=None,
    )


def _on_pairs(operators: Sequence[str], improvement: pl.DataFrame) -> Iterator[str]:
    count = len(operators)
    if count > comparisons.MOST_IN_ALL_PAIRS:
        yield (
            f"With {counted(count, 'operator')}, only {improvement.height // 2:,} pairs are "
            "compared: the best with each other one, and each with the next in rank."
        )
    elif apart := (count * (count - 1) - improvement.height) // 2:
        yield f"For want of a shared task, {counted(apart, 'pair')} cannot be compared."


def _nothing_to_score(omissions: Sequence[Omission], suite: Suite | None) -> str:
    if not (causes := " ".join(findings.left_out(omissions))):
        return "Only the baseline operator has runs. Add the runs of the operators to be scored."
    if any(omission.reason == TARGET_BELOW for omission in omissions):
        return f"No task can be scored. {causes} {_IF_LOWER}"
    idle = listed(suite.baseline_operators if suite else (), last="or")
    other_way = f" Runs of {idle} also serve as the baseline." if idle else ""
    return f"No task can be scored. {causes} {_REMEDY}{other_way}"
