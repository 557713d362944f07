"""Score the operators of a benchmark."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

import polars as pl
from polars import col

from praxigram.competency.outcomes import (
    BROKE_OFF,
    FEWEST_SAMPLED_TASKS,
    Errors,
    Outcomes,
    outcomes_of,
    run_findings,
    with_ties,
)
from praxigram.competency.scoring import accounts, comparisons, estimates, findings, rates
from praxigram.competency.scoring.normalise import Normalised, normalise
from praxigram.competency.scoring.result import CompetencyResult, RateStanding, Standing
from praxigram.competency.scoring.samples import (
    Behaviours,
    Draws,
    Samples,
)
from praxigram.errors import InputError
from praxigram.numerics.bootstrap import Method
from praxigram.numerics.bootstrap.resampling import check_draws
from praxigram.numerics.progress import stage
from praxigram.study import RUN_KEYS, Finding, Omission, Priority, Study
from praxigram.study.kinds import kinds_of
from praxigram.suites import Suite, suite_of
from praxigram.wording import listed, named, quoted

Tasks = Literal["fixed", "sampled"]

# Missing a tenth of the tasks can move a rate by 0.1 at most.
_LEAST_COVERAGE = 0.9
_REMEDY = (
    "Give each task a baseline and a target, with --references FILE (columns task, baseline and "
    "target) or --suite FILE."
)
_IF_LOWER = (
    "If lower scores are better on every task, give --suite a TOML file with the line "
    'better = "lower". Otherwise check that baseline and target are not swapped.'
)
_RUN_COLUMNS = ("run", "operator", "task", "score", "baseline", "baseline_from", "target")


@dataclass(frozen=True)
class Reading:
    """How to take a benchmark's tasks (None leaves it to the data), and runs that broke off."""

    tasks: Tasks | None = None
    errors: Errors = "fail"

    def __post_init__(self) -> None:
        for name, given, kind in (
            ("tasks", self.tasks or "fixed", Tasks),
            ("errors", self.errors, Errors),
        ):
            if given not in get_args(kind):
                choices = listed(map(quoted, get_args(kind)), last="or")
                raise InputError(f"{name} is {quoted(given)}. Give {choices}.")


class _Grouping(NamedTuple):
    names: dict[str, str]
    meanings: dict[str, str]
    behaviours: Behaviours


def score_competency(
    study: Study,
    *,
    suite: Suite | str | Path | None = None,
    references: Any = None,
    tasks: Tasks | None = None,
    errors: Errors = "fail",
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
    reading = Reading(tasks, errors)
    outcomes = outcomes_of(study, chosen, errors)
    return score_benchmark(study, outcomes, chosen, stated, draws, unread, reading)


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
    reading: Reading,
    *,
    joint: bool = False,
) -> CompetencyResult:
    """`score_competency`, for a caller who has the study's outcomes already.

    `joint` outcomes come from several tables, so runs of one name do not share a seed.
    """
    check_draws(draws)
    settings = {"suite": suite and suite.name, **_settings(draws), "errors": reading.errors}
    kinds, tabled = kinds_of(study), tuple(outcomes.finals["operator"].unique().sort())
    bare = suite is None and stated is None
    unit = bare and outcomes.finals["score"].is_between(0, 1).all()
    if reading.errors == "fail":
        outcomes = _with_failures(outcomes, blanks=unit)
    if bare and not unit:
        if reading.tasks == "sampled":
            raise InputError(f"--tasks sampled needs scores on one scale. {_REMEDY}")
        raw = without_scale(outcomes, draws, "higher")
        return replace(raw, settings=settings, kinds=kinds, tabled=tabled)

    if unit:
        stated = outcomes.finals.select(col("task").unique(), baseline=0.0, target=1.0)
    categories, unused = (None, ()) if suite and suite.by_tasks else accounts.categories_of(study)
    omissions = (*outcomes.omissions, *unread, *unused)
    seeded = not joint and study.names_runs("scores")
    scaled = on_scale(outcomes.finals, suite, stated, seeded=seeded, omissions=omissions)
    runs = scaled.runs.with_columns(baseline_from=pl.lit("0 to 1")) if unit else scaled.runs
    contenders = runs.filter(~col("idle"))
    grouping = _grouping(suite, runs, categories)
    tasks = _reading_of_tasks(runs, outcomes, suite, reading, draws, unit=unit)
    with stage("Scoring competencies"):
        if tasks:
            contenders = accounts.with_clusters(contenders, study)
            found = _rated(
                contenders, outcomes, grouping, draws, sampled=tasks == "sampled", rliable=not bare
            )
        else:
            found = _scored(runs, outcomes, grouping, draws)
    operators, improvement, standing = found
    cells = standing.task_scores.filter(col("operator").is_in(operators))
    errors = accounts.errors_of(outcomes, runs).filter(col("operator").is_in(operators))
    errors = errors if (errors["error_rate"] > 0).any() else errors.clear()
    costs = accounts.costs_of(contenders, outcomes, comparable=standing.comparable)
    difficulty = accounts.difficulty_of(cells)
    facts = [
        *findings.standing_findings(standing, operators, kinds),
        *accounts.error_findings(errors, reading.errors),
        *accounts.cost_findings(costs, standing.statistic),
        *(accounts.difficulty_findings(difficulty) if tasks else ()),
        # Where tasks give the interval, few runs of each are no limit.
        *_limits(
            outcomes,
            cells["runs"].head(0) if tasks else cells["runs"],
            operators,
            improvement,
            draws,
        ),
        *scaled.notes,
    ]
    if unit and standing.statistic != "success_rate":
        facts.append(Finding("competency.unit_scale", priority=Priority.LIMIT))
    if tasks and (clipped := (contenders["clipped"] != contenders["normalised"]).sum()):
        facts.append(Finding("competency.clipped", {"runs": clipped}, priority=Priority.LIMIT))
    if suite and suite.note:
        facts.append(
            Finding("competency.suite_note", {"note": suite.note}, priority=Priority.LIMIT)
        )
    return CompetencyResult(
        settings=settings | {"tasks": tasks or "fixed"},
        facts=tuple(fact for fact in facts if fact.code != "performance.failures"),
        omissions=(*scaled.omissions, *omissions),
        operators=operators,
        improvement=improvement,
        standing=standing,
        kinds=kinds,
        tabled=tabled,
        errors=errors,
        costs=costs,
        task_difficulty=difficulty,
    )


def _with_failures(outcomes: Outcomes, *, blanks: bool) -> Outcomes:
    """Put the runs that broke off among the finals, without a score.

    A blank score alone is a failure only on a scale from 0 to 1, where 0 plainly means one.
    """
    failed = outcomes.failed if blanks else outcomes.failed.filter("stated")
    more = failed.select(RUN_KEYS).join(
        outcomes.finals, on=RUN_KEYS, how="anti", maintain_order="left"
    )
    counted = BROKE_OFF if blanks else BROKE_OFF[:1]
    return replace(
        outcomes,
        finals=pl.concat([outcomes.finals, more], how="diagonal"),
        failed=failed
        if more.height
        else outcomes.failed.join(outcomes.finals, on=RUN_KEYS, how="semi"),
        omissions=tuple(one for one in outcomes.omissions if one.code not in counted),
    )


def _reading_of_tasks(
    runs: pl.DataFrame,
    outcomes: Outcomes,
    suite: Suite | None,
    reading: Reading,
    draws: Draws,
    *,
    unit: bool,
) -> Tasks | None:
    """How a rate or a mean takes the tasks, or None if the scores get rliable's aggregates."""
    if reading.tasks == "sampled":
        return "sampled"
    plain = col("score").is_between(0, 1) & (col("baseline") == 0) & (col("target") == 1)
    plain &= ~col("idle")
    pass_fail = runs.select((plain & col("score").is_in([0.0, 1.0])).all()).item()
    # Single runs allow rliable's aggregates no interval, so nothing is lost with them.
    single = runs.select((plain & pl.struct("operator", "task").is_unique()).all()).item()
    rated = pass_fail or single or (unit and outcomes.curves is None)
    if draws["interval"] == "percentile" or not rated:
        return None
    chosen = bool(suite and suite.tasks) or outcomes.curves is not None
    few = runs["task"].n_unique() < FEWEST_SAMPLED_TASKS
    return reading.tasks or ("fixed" if chosen or few else "sampled")


def _grouping(
    suite: Suite | None, runs: pl.DataFrame, categories: pl.DataFrame | None
) -> _Grouping:
    """The suite's behaviours, or else the tasks' categories."""
    names, behaviours = behaviours_of(suite, runs)
    if categories is not None:
        tasks = runs.select("task", "logged_as").unique()
        tasks = tasks.join(categories, left_on="logged_as", right_on="task", how="left")
        groups = tasks.group_by(col("category").fill_null("no category"))
        behaviours = dict(sorted(groups.agg(col("task").unique().sort()).iter_rows()))
        names = {code: code for code in behaviours}
    return _Grouping(names, meanings_of(suite, behaviours), behaviours)


def _rated(
    runs: pl.DataFrame,
    outcomes: Outcomes,
    grouping: _Grouping,
    draws: Draws,
    *,
    sampled: bool,
    rliable: bool,
) -> tuple[tuple[str, ...], pl.DataFrame, Standing]:
    """Rates or means, each on the operator's own tasks, as leaderboards give them."""
    names, meanings, behaviours = grouping
    found = rates.Rates.of(runs, sampled=sampled, autocorrelation=outcomes.autocorrelation)
    aggregates, tasks = found.aggregates(rliable=rliable), estimates.task_scores(runs)
    ranking = aggregates.filter(statistic=found.statistic).sort(-col("value"), "operator")
    operators = tuple(ranking["operator"])
    if rliable:
        aggregates = pl.concat([aggregates, estimates.plain_middles(runs, tasks)], how="diagonal")
    differences = found.differences(operators, behaviours)
    if found.statistic == "success_rate":
        improvement = rates.improvements_of_rates(differences)
    elif sampled:
        improvement = rates.improvements_over_tasks(runs, differences)
    else:
        samples = Samples(runs, "clipped", outcomes.autocorrelation)
        improvement = comparisons.improvements(
            samples, comparisons.pairs_of(operators, samples), draws
        )
    competency = found.competencies(behaviours)
    ranked = ranking.select("operator").join(competency, on="operator", maintain_order="left_right")
    level = (col("low") <= col("high").get(col("score").arg_min()).over("operator")).fill_null(
        False
    )
    cells = tasks.join(rates.members_table(behaviours), on="task")
    tried = pl.concat([tasks["operator", "task"], outcomes.failed["operator", "task"]]).unique()
    tried = tried.filter(
        col("operator").is_in(operators), col("task").is_in(tasks["task"].implode())
    )
    coverage = tried["operator"].unique_counts() / tasks["task"].n_unique()
    drawn = operators[: comparisons.MOST_IN_PAIRS]
    return (
        operators,
        improvement,
        RateStanding(
            behaviours=names,
            meanings=meanings,
            competency=competency,
            aggregates=aggregates.sort("operator", maintain_order=True),
            comparable=bool((coverage >= _LEAST_COVERAGE).all()),
            differences=differences,
            task_scores=tasks,
            run_scores=runs.select(*_RUN_COLUMNS, "normalised", "clipped"),
            profiles=estimates.plain_profiles(runs, drawn),
            curves=estimates.curves(outcomes, runs.filter(col("operator").is_in(drawn)), draws),
            weakest=estimates.weakest(ranked.with_columns(level=level), cells),
            sampled=sampled,
            clusters=runs["cluster"].n_unique() if sampled and "cluster" in runs.columns else 0,
            leads=found.leads(behaviours),
            members=rates.members_table(behaviours),
        ),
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
    runs: pl.DataFrame, outcomes: Outcomes, grouping: _Grouping, draws: Draws
) -> tuple[tuple[str, ...], pl.DataFrame, Standing]:
    names, meanings, behaviours = grouping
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
    cells = tasks.join(rates.members_table(behaviours), on="task")
    drawn = operators[: comparisons.MOST_IN_PAIRS]
    standing = Standing(
        behaviours=names,
        meanings=meanings,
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
    # A run that broke off ranks below every other.
    finals = finals.with_columns(col("score").fill_null(-2 * col("score").abs().max() - 1))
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
            *(
                [Finding("competency.ranked_last", {"runs": broken}, priority=Priority.LIMIT)]
                if (broken := outcomes.finals["score"].null_count())
                else []
            ),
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
