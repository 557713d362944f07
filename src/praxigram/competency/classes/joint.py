"""One comparison of the operators in a scores table with those whose scores lie elsewhere."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import polars as pl
from polars import col

from praxigram.competency.classes.standing import Scored, class_findings, class_standing, suite_note
from praxigram.competency.outcomes import Outcomes
from praxigram.competency.scoring.result import CompetencyResult
from praxigram.competency.scoring.samples import Draws
from praxigram.competency.scoring.score import (
    Reading,
    behaviours_of,
    meanings_of,
    on_scale,
    score_benchmark,
    without_scale,
)
from praxigram.estimates import fit_runs
from praxigram.study import RUN_KEYS, Finding, Omission, Priority, Study
from praxigram.study.columns import plain_name
from praxigram.study.kinds import AGENT, PERSON
from praxigram.study.result import run_names
from praxigram.suites import Suite

_UNITS = {"mission_success": "mission_success", "score_metric": "score"}


@dataclass(frozen=True)
class Entrants:
    """The runs of operators who are not in the scores table.

    Attributes
    ----------
    runs
        run, operator, task, trial (a count of practice, or null) and score.
    metric
        The metric of the logs that the score is, or None for a column of the user's.
    """

    runs: pl.DataFrame
    metric: str | None
    omissions: tuple[Omission, ...] = ()

    def sharing(self, outcomes: Outcomes, suite: Suite | None) -> pl.DataFrame:
        """The scored runs of the tasks that the table has too, under its spelling of them."""
        spellings = {_key(name, suite): name for name in outcomes.finals["task"].unique().sort()}
        names = {
            name: spellings.get(_key(name, suite))
            for name in self.runs["task"].drop_nulls().unique()
        }
        task = col("task").replace_strict(names, default=None, return_dtype=pl.String)
        return self.runs.with_columns(task).drop_nulls(["task", "score"])


def why_apart(
    study: Study, entrants: Entrants, outcomes: Outcomes, suite: Suite | None
) -> Finding | None:
    """Why the two sets of scores cannot be compared, or None if they can.

    Two columns that the user called score are taken as one quantity, unless they plainly differ.
    That a table holds a metric of the logs, only the user can say.
    """
    own = entrants.sharing(outcomes, suite)
    if own.is_empty():
        return Finding("class.apart_no_task", priority=Priority.ANSWER)
    if entrants.metric and not stated_metric(study):
        return Finding("class.apart_unit_unknown", priority=Priority.ANSWER)
    theirs = outcomes.finals.filter(col("task").is_in(own["task"].unique().implode()))
    sides = {"own": own["score"], "tabled": theirs["score"]}
    shares = (side.is_between(0, 1).all() and (side % 1 != 0).any() for side in sides.values())
    points = (2 * (side.abs() > 2).sum() > len(side) for side in sides.values())
    off_scale = entrants.metric and not theirs["score"].is_between(0, 1).all()
    if off_scale or (any(shares) and any(points)):
        spans = {name: (side.min(), side.max()) for name, side in sides.items()}
        return Finding("class.apart_other_unit", spans, priority=Priority.ANSWER)
    return None


def score_together(
    entrants: Entrants,
    outcomes: Outcomes | None,
    suite: Suite | None,
    references: pl.DataFrame | None,
    *,
    kinds: Mapping[str, str],
    draws: Draws,
) -> CompetencyResult:
    """Compare everyone on the tasks that both sides ran, or the entrants alone on all theirs."""
    finals, omissions = _merged(entrants, outcomes, suite)
    tabled = tuple(outcomes.finals["operator"].unique().sort()) if outcomes else ()
    assumed = (Finding("class.same_score"),) if outcomes and not entrants.metric else ()
    notes, scale = outcomes.notes if outcomes else (), "references"
    if references is None and not (suite and suite.tasks):
        if not entrants.metric:
            merged = Outcomes(finals, None, (), omissions, (*assumed, *notes))
            better = suite.better if suite else "higher"
            return replace(without_scale(merged, draws, better), kinds=kinds, tabled=tabled)
        scale = entrants.metric
        references = finals.select("task").unique().with_columns(baseline=0.0, target=1.0)
    # A person's run 3 has nothing to do with a baseline agent's seed 3.
    scaled = on_scale(finals, suite, references, seeded=False, omissions=omissions)
    trials = entrants.runs.select("run", "operator", "trial").unique(
        ["run", "operator"], keep="none"
    )
    runs = scaled.runs.filter(~col("idle"))
    runs = runs.join(trials, on=["run", "operator"], how="left", maintain_order="left")
    apart = {name for name in tabled if kinds.get(name) != PERSON}
    apart |= {name for name, kind in kinds.items() if kind == AGENT}
    outsiders = () if runs["operator"].is_in(list(apart)).all() else apart
    names, tasks = behaviours_of(suite, runs)
    meanings, behaviours = meanings_of(suite, tasks), {}
    for code, name in names.items():
        values = runs.select(pl.when(col("task").is_in(tasks[code])).then("clipped")).to_series()
        behaviours[code] = Scored(name, meanings[code], fit_runs(runs, values, outsiders=outsiders))
    whole = fit_runs(runs, runs["clipped"], outsiders=outsiders)
    assert whole  # `on_scale` has left runs to score.
    figures = ("score", "baseline", "baseline_from", "target", "normalised", "clipped")
    operators, standing = class_standing(
        runs.select(*RUN_KEYS, *figures), whole, behaviours, (*assumed, *suite_note(suite))
    )
    return CompetencyResult(
        settings={"suite": suite and suite.name},
        facts=(*class_findings(standing, kinds, scale), *notes, *scaled.notes),
        omissions=(*scaled.omissions, *omissions),
        operators=operators,
        standing=standing,
        kinds=kinds,
        tabled=tabled,
    )


def score_as_benchmark(
    study: Study,
    entrants: Entrants,
    outcomes: Outcomes | None,
    suite: Suite | None,
    references: pl.DataFrame | None,
    *,
    draws: Draws,
    reading: Reading,
) -> CompetencyResult:
    """The same runs as one benchmark, which unlike a class can take its tasks in either way."""
    finals, omissions = _merged(entrants, outcomes, suite)
    finals = finals.sort("operator", "task", "run").with_columns(steps=pl.lit(None, pl.Int64))
    keys = finals.select(RUN_KEYS).clear()
    failed = outcomes.failed if outcomes else keys.with_columns(status=pl.lit(""), stated=True)
    assumed = (Finding("class.same_score"),) if outcomes and not entrants.metric else ()
    merged = Outcomes(
        finals,
        None,
        (),
        omissions,
        (*assumed, *(outcomes.notes if outcomes else ())),
        failed=failed.join(finals, on="task", how="semi", maintain_order="left"),
        costs=outcomes.costs if outcomes else keys.with_columns(cost=0.0),
        autocorrelation=outcomes.autocorrelation if outcomes else 0.0,
    )
    result = score_benchmark(study, merged, suite, references, draws, (), reading, joint=True)
    tabled = tuple(outcomes.finals["operator"].unique().sort()) if outcomes else ()
    return replace(result, tabled=tabled)


def stated_metric(study: Study) -> str | None:
    """The metric of the logs that the scores table holds, if its column `unit` names one."""
    if not study.has("scores"):
        return None
    scores = study.table("scores")
    units = (scores[name] for name in scores.columns if plain_name(name) == "unit")
    stated = {plain_name(str(unit)) for column in units for unit in column.drop_nulls().unique()}
    return _UNITS.get(stated.pop()) if len(stated) == 1 else None


def _key(task: str, suite: Suite | None) -> str:
    return (suite and suite.name_of(task)) or task.casefold()


def _merged(
    entrants: Entrants, outcomes: Outcomes | None, suite: Suite | None
) -> tuple[pl.DataFrame, tuple[Omission, ...]]:
    columns = [*RUN_KEYS, "score"]
    omissions = list(entrants.omissions)
    blank = entrants.runs.filter(pl.any_horizontal(col("task", "score").is_null()))
    if blank.height:
        reason = "from the comparison, as it has no score or no task"
        omissions.append(Omission("run", reason, run_names(blank), "no_score_or_task"))
    usable = entrants.runs.drop_nulls(["task", "score"])
    if outcomes is None:
        return usable.select(columns), tuple(omissions)
    own = entrants.sharing(outcomes, suite)
    shared = {_key(name, suite) for name in own["task"].unique()}
    every = sorted({*usable["task"].unique(), *outcomes.finals["task"].unique()})
    if unshared := tuple(name for name in every if _key(name, suite) not in shared):
        reason = "from the joint comparison, as only one side ran it"
        omissions.append(Omission("task", reason, unshared, "not_shared"))
    theirs = outcomes.finals.filter(~col("task").is_in(unshared))
    both = pl.concat([theirs.select(columns), own.select(columns)])
    return both, (*omissions, *outcomes.omissions)
