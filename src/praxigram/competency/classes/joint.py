"""One comparison of the operators in a scores table with those whose scores lie elsewhere."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from polars import col

from praxigram.competency.classes.findings import class_findings
from praxigram.competency.classes.standing import Scored, class_standing
from praxigram.competency.outcomes import Outcomes
from praxigram.competency.scoring.result import CompetencyResult
from praxigram.competency.scoring.samples import Draws
from praxigram.competency.scoring.score import behaviours_of, meanings_of, on_scale, without_scale
from praxigram.study import RUN_KEYS, Finding, Omission
from praxigram.study.kinds import AGENT, PERSON
from praxigram.study.result import run_names
from praxigram.suites import Suite
from praxigram.wording import figure, named

_ROUNDING = 0.0051  # Of a score written with two decimals.
_MOST_VEHICLES = 200
_SAME_COLUMN = "If they are the same quantity, put everyone’s in one scores table."


@dataclass(frozen=True)
class Entrants:
    """The runs of operators who are not in the scores table.

    Attributes
    ----------
    runs
        run, operator, task and score; for the Score metric, also targets and vehicles if known.
    is_metric
        The score is the Score metric, not a column of the user's.
    """

    runs: pl.DataFrame
    is_metric: bool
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
    entrants: Entrants, outcomes: Outcomes, suite: Suite | None, references: pl.DataFrame | None
) -> str | None:
    """Why the two sets of scores plainly cannot be compared, or None if they may be."""
    own = entrants.sharing(outcomes, suite)
    if own.is_empty():
        return "They share no task with the scores table. Give a task one name in both."
    theirs = outcomes.finals.filter(col("task").is_in(own["task"].unique().to_list()))
    if not entrants.is_metric:
        if _shares_against_points(own["score"], theirs["score"]):
            return (
                f"Their scores are {_span(own)}, and those of the scores table {_span(theirs)}, "
                f"which looks like another unit. {_SAME_COLUMN}"
            )
        return None
    if cause := _not_the_metric(own, theirs, suite, references):
        return (
            "Their Score metric is half the share of targets found plus half the share of "
            f"vehicles kept, but {cause}. Give their runs a score column in that table’s unit."
        )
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
    settings = {"suite": suite and suite.name}
    notes = outcomes.notes if outcomes else ()
    scale = "a scale from baseline (0) to target (1)"
    if references is None and not (suite and suite.tasks):
        if not entrants.is_metric:
            said = (Finding("text", {"text": _assumption(entrants)}), *notes) if outcomes else ()
            merged = Outcomes(finals, None, (), omissions, said)
            better = suite.better if suite else "higher"
            return replace(without_scale(merged, draws, better), kinds=kinds, tabled=tabled)
        scale = "the Score metric’s scale of 0 to 1"
        references = finals.select("task").unique().with_columns(baseline=0.0, target=1.0)
    # A person's run 3 has nothing to do with a baseline agent's seed 3.
    scaled = on_scale(finals, suite, references, seeded=False, omissions=omissions)
    runs = scaled.runs.filter(~col("idle"))
    names, tasks = behaviours_of(suite, runs)
    meanings = meanings_of(suite, tasks)
    behaviours = {
        code: Scored(
            name,
            meanings[code],
            runs.select(pl.when(col("task").is_in(tasks[code])).then("clipped")).to_series(),
        )
        for code, name in names.items()
    }
    apart = {name for name in tabled if kinds.get(name) != PERSON}
    apart |= {name for name, kind in kinds.items() if kind == AGENT}
    operators, standing = class_standing(
        runs.select(
            *RUN_KEYS, "score", "baseline", "baseline_from", "target", "normalised", "clipped"
        ),
        runs["clipped"],
        behaviours,
        outsiders=apart if not runs["operator"].is_in(list(apart)).all() else (),
        note=" ".join(
            [_assumption(entrants)] * bool(outcomes) + ([suite.note] if suite else [])
        ).strip(),
    )
    return CompetencyResult(
        settings=settings,
        facts=(*class_findings(standing, kinds, scale), *notes, *scaled.notes),
        omissions=(*scaled.omissions, *omissions),
        operators=operators,
        standing=standing,
        kinds=kinds,
        tabled=tabled,
    )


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
        omissions.append(Omission("run", reason, run_names(blank)))
    usable = entrants.runs.drop_nulls(["task", "score"])
    if outcomes is None:
        return usable.select(columns), tuple(omissions)
    own = entrants.sharing(outcomes, suite)
    shared = {_key(name, suite) for name in own["task"].unique()}
    every = sorted({*usable["task"].unique(), *outcomes.finals["task"].unique()})
    if unshared := tuple(name for name in every if _key(name, suite) not in shared):
        reason = "from the joint comparison, as only one side ran it"
        omissions.append(Omission("task", reason, unshared))
    theirs = outcomes.finals.filter(~col("task").is_in(unshared))
    return pl.concat([theirs.select(columns), own.select(columns)]), (
        *omissions,
        *outcomes.omissions,
    )


def _assumption(entrants: Entrants) -> str:
    if entrants.is_metric:
        return (
            "The scores table is taken to hold the Score metric, half for targets found and half "
            "for vehicles kept. Its values fit that, but only you can know it."
        )
    return "The score columns of the runs table and the scores table are taken as one quantity."


def _span(runs: pl.DataFrame) -> str:
    low, high = runs.select(low=col("score").min(), high=col("score").max()).row(0)
    return f"{figure(low, like=high)} to {figure(high)}"


def _shares_against_points(*sides: pl.Series) -> bool:
    shares = [bool(side.is_between(0, 1).all() and (side % 1 != 0).any()) for side in sides]
    points = [2 * (side.abs() > 2).sum() > len(side) for side in sides]
    return any(shares) and any(points)


def _not_the_metric(
    own: pl.DataFrame, theirs: pl.DataFrame, suite: Suite | None, references: pl.DataFrame | None
) -> str | None:
    if not theirs["score"].is_between(0, 1).all():
        return f"the scores table goes from {_span(theirs)}"
    if suite and suite.better == "lower":
        return "the suite says that lower scores are better"
    shared = {_key(name, suite) for name in own["task"].unique()}
    targets = {name: task.target for name, task in suite.tasks.items()} if suite else {}
    if references is not None:
        targets |= {_key(name, suite): end for name, end in references["task", "target"].rows()}
    if any((targets.get(name) or 0) > 1 for name in shared):
        return "a task’s target is above 1"
    if {"targets", "vehicles"} <= set(own.columns):
        for (task,), rows in sorted(theirs.partition_by("task", as_dict=True).items()):
            sizes = own.filter(task=task).select("targets", "vehicles").drop_nulls().unique().rows()
            if sizes and 2 * _possible(rows["score"], sizes) < rows.height:
                return f"no run of {named(task)} could earn most of the scores table’s values"
    return None


def _possible(scores: pl.Series, sizes: Sequence[tuple[float, float]]) -> int:
    """How many scores whole numbers of targets and vehicles can make."""
    values, counts = np.unique(scores.to_numpy(), return_counts=True)
    fits = np.zeros(len(values), bool)
    for targets, vehicles in sizes:
        if vehicles > _MOST_VEHICLES:
            return len(scores)
        for kept in range(int(vehicles) + 1):
            found = np.round((2 * values - kept / vehicles) * targets).clip(0, targets)
            fits |= np.abs((found / targets + kept / vehicles) / 2 - values) <= _ROUNDING
    return int(counts[fits].sum())
