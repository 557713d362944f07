"""Score the operators of a benchmark."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl
from polars import col

from praxigram.competency.outcomes import Outcomes, outcomes_of, run_findings, with_ties
from praxigram.competency.scoring import comparisons, estimates, findings
from praxigram.competency.scoring.normalise import Normalised, normalise
from praxigram.competency.scoring.result import CompetencyResult, Standing
from praxigram.competency.scoring.samples import (
    Behaviours,
    Draws,
    Samples,
    frame,
)
from praxigram.errors import InputError
from praxigram.numerics.bootstrap import Method
from praxigram.numerics.progress import stage
from praxigram.study import Finding, Omission, Priority, Study
from praxigram.study.kinds import kinds_of
from praxigram.suites import Suite, suite_of
from praxigram.wording import listed, named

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
    interval: Method = "small-sample",
    resamples: int = 10_000,
    seed: int = 0,
    jobs: int | None = None,
) -> CompetencyResult:
    """Score a study's scores table alone. `praxigram.score_competency` takes any study.

    Each run is normalised between its baseline and its target and clipped to 0..1. A competency is
    the mean, over a behaviour's tasks, of each task's mean (CREW-Wildfire, arXiv 2507.05178). The
    aggregates use unclipped scores (Agarwal et al. 2021, arXiv 2108.13264).
    """
    chosen = suite_of(study, suite)
    stated, unread = stated_references(study, references)
    draws = Draws(interval=interval, resamples=resamples, seed=seed, jobs=jobs)
    return score_benchmark(study, outcomes_of(study, chosen), chosen, stated, draws, unread)


def stated_references(
    study: Study, references: Any
) -> tuple[pl.DataFrame | None, tuple[Omission, ...]]:
    """The frame given, else the study's own references, and the rows of that frame left out."""
    if references is None:
        return study.table("references") if study.has("references") else None, ()
    given = Study(references=references)
    return given.table("references"), given.omissions


def score_benchmark(
    study: Study,
    outcomes: Outcomes,
    suite: Suite | None,
    stated: pl.DataFrame | None,
    draws: Draws,
    unread: Sequence[Omission],
) -> CompetencyResult:
    """`score_competency`, for a caller who has the study's outcomes already."""
    settings = {"suite": suite and suite.name, **_settings(draws)}
    kinds, tabled = kinds_of(study), tuple(outcomes.finals["operator"].unique().sort())
    if suite is None and stated is None:
        raw = without_scale(outcomes, draws, "higher")
        return replace(raw, settings=settings, kinds=kinds, tabled=tabled)

    omissions = (*outcomes.omissions, *unread)
    seeded = study.names_runs("scores")
    scaled = on_scale(outcomes.finals, suite, stated, seeded=seeded, omissions=omissions)
    with stage("Scoring competencies"):
        operators, improvement, standing = _scored(scaled.runs, outcomes, suite, draws)
    counts = standing.task_scores.filter(col("operator").is_in(operators))["runs"]
    facts = [
        *findings.standing_findings(standing, operators, kinds),
        *_limits(outcomes, counts, operators, improvement, draws),
        *scaled.notes,
    ]
    if suite and suite.note:
        facts.append(
            Finding("competency.suite_note", {"note": suite.note}, priority=Priority.LIMIT)
        )
    return CompetencyResult(
        settings=settings,
        facts=tuple(facts),
        omissions=(*scaled.omissions, *omissions),
        operators=operators,
        improvement=improvement,
        standing=standing,
        kinds=kinds,
        tabled=tabled,
    )


def on_scale(
    finals: pl.DataFrame,
    suite: Suite | None,
    stated: pl.DataFrame | None,
    *,
    seeded: bool,
    omissions: Sequence[Omission],
) -> Normalised:
    """Normalise the runs, or say why none is left to score."""
    scaled = normalise(finals, suite, stated, seeded=seeded)
    if scaled.runs["idle"].all():
        raise InputError(_nothing_to_score((*scaled.omissions, *omissions), suite))
    return scaled


def _scored(
    runs: pl.DataFrame, outcomes: Outcomes, suite: Suite | None, draws: Draws
) -> tuple[tuple[str, ...], pl.DataFrame, Standing]:
    names, behaviours = behaviours_of(suite, runs)
    contenders = runs.filter(~col("idle"))
    normalised = Samples(contenders, "normalised", outcomes.autocorrelation)
    clipped = Samples(runs, "clipped", outcomes.autocorrelation)
    common = normalised.shared_tasks(*normalised.tasks)
    # One operator with a handful of tasks must not shrink everyone's aggregates to those.
    comparable = 2 * len(common) >= contenders["task"].n_unique()
    alike = contenders.filter(col("task").is_in(common)) if comparable else contenders
    pooled = normalised
    if alike.height < contenders.height:
        pooled = Samples(alike, "normalised", outcomes.autocorrelation)

    aggregates = estimates.aggregates(pooled, draws)
    by_iqm = aggregates.filter(statistic="iqm").sort(-col("value"), "operator")
    operators = tuple(by_iqm["operator"])
    pairs = comparisons.pairs_of(operators, normalised)
    # A baseline operator scores 0 by definition, and so with certainty.
    certain = ~col("operator").is_in(operators) & col("high").is_not_null()
    competency = estimates.competencies(clipped, behaviours, draws)
    competency = competency.with_columns(high=pl.when(certain).then(0.0).otherwise("high"))
    tasks = estimates.task_scores(runs)
    ranked = by_iqm.select("operator").join(competency, on="operator", maintain_order="left_right")
    ranked = ranked.with_columns(level=estimates.level_with_lowest(ranked, clipped, behaviours))
    members = [(code, task) for code, own in behaviours.items() for task in own]
    cells = tasks.join(frame(members, behaviour=str, task=str), on="task")
    drawn = operators[: comparisons.MOST_IN_PAIRS]
    standing = Standing(
        behaviours=names,
        meanings=meanings_of(suite, behaviours),
        competency=competency,
        aggregates=aggregates,
        comparable=comparable,
        differences=comparisons.differences(normalised, clipped, behaviours, pairs, draws),
        task_scores=tasks,
        run_scores=runs.select(*_RUN_COLUMNS, "normalised", "clipped"),
        profiles=estimates.profiles(pooled, drawn, draws),
        curves=estimates.curves(outcomes, alike.filter(col("operator").is_in(drawn)), draws),
        weakest=estimates.weakest(ranked, cells),
    )
    return operators, comparisons.improvements(normalised, pairs, draws), standing


def behaviours_of(suite: Suite | None, runs: pl.DataFrame) -> tuple[dict[str, str], Behaviours]:
    """The names and the tasks of the behaviours."""
    if suite is None or not suite.by_tasks:
        tasks = {*runs["task"].unique(), *(suite.tasks if suite else ())}
        return {"all": "All tasks"}, {"all": sorted(tasks)}
    listing = suite.by_tasks.items()
    return {c: one.name or c for c, one in listing}, {c: one.tasks for c, one in listing}


def meanings_of(suite: Suite | None, behaviours: Behaviours) -> dict[str, str]:
    """What each behaviour is, and which tasks test it."""
    said = {code: one.meaning for code, one in suite.behaviours.items()} if suite else {}
    return {
        code: f"{said.get(code, '')} It rests on {listed(map(named, tasks), most=12)}.".strip()
        for code, tasks in behaviours.items()
    }


def without_scale(outcomes: Outcomes, draws: Draws, better: str) -> CompetencyResult:
    """Only ranks within a task mean anything, and the probability of improvement needs no more."""
    finals = with_ties(outcomes.finals, "score")
    finals = finals.with_columns(col("score") * (-1 if better == "lower" else 1))
    samples = Samples(finals, "score", outcomes.autocorrelation)
    place = ((col("score").rank() - 0.5) / pl.len()).over("task")
    places = finals.with_columns(score=place).group_by("operator")
    ranking = with_ties(places.agg(col("score").sort().mean()), "score")
    operators = tuple(ranking.sort(-col("score"), "operator")["operator"])
    if not (pairs := comparisons.pairs_of(operators, samples)):
        raise InputError(
            f"The scores have no scale, and no two operators share a task to compare on. {_REMEDY}"
        )
    improvement = comparisons.improvements(samples, pairs, draws)
    tested = improvement
    if draws["interval"] == "percentile":
        tested = comparisons.improvements(samples, pairs, {**draws, "interval": "small-sample"})
    counts = finals.group_by("operator", "task").len()["len"]
    return CompetencyResult(
        settings=_settings(draws),
        facts=(
            *findings.rank_findings(improvement, tested, operators[0], better),
            *_limits(outcomes, counts, operators, improvement, draws),
        ),
        omissions=outcomes.omissions,
        operators=operators,
        improvement=improvement,
        standing=None,
    )


def _settings(draws: Draws) -> dict[str, Any]:
    return {name: value for name, value in draws.items() if name != "jobs"}


def _limits(
    outcomes: Outcomes,
    counts: pl.Series,
    operators: Sequence[str],
    improvement: pl.DataFrame,
    draws: Draws,
) -> Iterator[Finding]:
    if draws["interval"] == "percentile":
        yield Finding("competency.percentile_intervals", priority=Priority.LIMIT)
    yield from findings.pair_findings(len(operators), improvement.height // 2)
    yield from run_findings(outcomes, counts)


def _nothing_to_score(omissions: Sequence[Omission], suite: Suite | None) -> str:
    if not (causes := " ".join(f"{omission}." for omission in omissions)):
        return "Only the baseline operator has runs. Add the runs of the operators to be scored."
    if any(omission.code == "target_below_baseline" for omission in omissions):
        return f"No task can be scored. {causes} {_IF_LOWER}"
    idle = listed(suite.baseline_operators if suite else (), last="or")
    other_way = f" Runs of {idle} also serve as the baseline." if idle else ""
    return f"No task can be scored. {causes} {_REMEDY}{other_way}"
