"""Score a measured study."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np
import polars as pl

from praxigram.estimates import fit_measure, standing_of
from praxigram.estimates.standing import STANDING, who_is_ahead
from praxigram.skill.groups import FEWEST_PEOPLE
from praxigram.skill.measured import Measured
from praxigram.skill.score.agreement import (
    Agreement,
    agreement_finding,
    agreement_of,
    allowing_for_fit,
)
from praxigram.skill.score.curves import curve_findings, learning_curves
from praxigram.skill.score.model import Fit, fit_score
from praxigram.skill.score.standardising import Design, design_of
from praxigram.skill.score.weights import Standard, standard_of
from praxigram.stats.arrays import Floats, group_sums
from praxigram.study import Finding, Measures, Omission, Priority
from praxigram.study.measure import SKILL
from praxigram.study.result import run_names

# Sums differ in their last bits with the number of threads.
_DECIMALS = 6
_MOST_REASONS, _LEAST_PART = 3, 0.05


@dataclass(frozen=True)
class Scores:
    """Skill in standard deviations from the task's average run. Higher is better.

    Attributes
    ----------
    runs
        Row for row with `Measured.runs`: run, operator, task, skill, error (its standard error),
        left_out (the score from a fit without this operator), trial, grade, undone (the share of
        the task's usual length not done), reasons and penalty (what `undone` took from skill).
    units
        Row for row with `Measured.units`. A complete run's score is the mean of its units'.
    measures
        The runs, with the score as their one measure.
    standing
        The operators' levels in it, the best first, as `standing_of` gives them.
    operators
        From `standing`: operator, runs, skill (their level), low and high (its 95% interval), rank
        and versus_class.
    weights
        Heaviest first: feature, title, weight (per standard deviation) and share (of all weight).
    blend
        The share of the score that is learned from the standard. The rest is total duration.
    drags
        operator, title, channel and high: the quantities that most pull each operator's score down,
        the worst first, and whether theirs is too high or too low.
    curves
        operator, task (null for all tasks together), trials, status, first and last (the curve's
        ends), plateau and plateau_trial. A single task has no status, and its ends are mean scores.
    curve_points
        operator, trial (as a count of practice), skill (the mean at that trial) and fitted.
    standard
        What the agreement is with, if either varies within tasks.
    facts
        Who is ahead and who improves, where the weights come from, and how far to trust them.
    """

    runs: pl.DataFrame
    units: pl.Series
    measures: Measures
    standing: pl.DataFrame
    operators: pl.DataFrame
    weights: pl.DataFrame
    blend: float
    drags: pl.DataFrame
    curves: pl.DataFrame
    curve_points: pl.DataFrame
    standard: Literal["grade", "trial"] | None
    agreement: Agreement | None
    facts: tuple[Finding, ...]
    omissions: tuple[Omission, ...]

    def tables(self) -> dict[str, pl.DataFrame]:
        """The tables, by the names of their files."""
        return {
            "skill": self.runs,
            "skill_operators": self.operators,
            "skill_weights": self.weights,
            "learning_curves": self.curves,
        }


def score_skill(measured: Measured, *, seed: int = 0) -> Scores:
    """Score the skill of each run and unit, check the score, and fit learning curves.

    The method is in docs/methods/skill.md. Time and memory grow with units times features.

    Parameters
    ----------
    measured
        A study with at least one run.
    seed
        Decides who is left out together, when there are more than ten people.
    """
    design = design_of(measured)
    standard = standard_of(measured, design)
    fit = fit_score(design, standard, np.ones(len(measured.runs), dtype=bool), seed=seed)
    quantities, pushes = _pushes(design, fit)
    runs = measured.runs.select(
        "run",
        "operator",
        "task",
        _series("skill", fit.skill),
        _series("error", fit.error),
        _series("left_out", fit.left_out),
        "trial",
        "grade",
        _series("undone", design.undone),
        pl.Series("reasons", _reasons(design, fit, quantities, pushes), pl.String),
        _series("penalty", fit.penalty),
    )
    measures = measured.no_measures.adding(runs, SKILL)
    fitted = fit_measure(measures, SKILL.name)
    standing = standing_of(fitted) if fitted else STANDING.to_frame()
    curves, points = learning_curves(measures)
    facts = [*_ranking(standing, runs), *curve_findings(curves)]
    facts.append(_basis(measured, design, standard, fit))
    agreement = None
    if standard is not None and len(fit.columns):
        agreement = agreement_of(fit.left_out, _duration(measured), standard, design)
        if agreement and fit.blend:
            apparent = agreement_of(fit.skill, _duration(measured), standard, design)
            agreement = allowing_for_fit(agreement, apparent or agreement)
        facts.append(agreement_finding(standard, agreement, learned=fit.blend > 0))
    return Scores(
        runs=runs,
        units=_series("skill", fit.units),
        measures=measures,
        standing=standing,
        operators=_operators(standing),
        weights=_weights(design, fit),
        blend=fit.blend,
        drags=_drags(runs["operator"], quantities, pushes),
        curves=curves,
        curve_points=points,
        standard=standard.name if standard else None,
        agreement=agreement,
        facts=tuple(facts),
        omissions=_omissions(runs),
    )


def _series(name: str, values: Floats) -> pl.Series:
    return pl.Series(name, values.round(_DECIMALS) + 0.0, nan_to_null=True)


def _duration(measured: Measured) -> Floats:
    if "total_duration" not in measured.runs.columns:
        return np.full(len(measured.runs), np.nan)
    return measured.runs["total_duration"].cast(pl.Float64).to_numpy()


def _weights(design: Design, fit: Fit) -> pl.DataFrame:
    features = [design.features[column] for column in fit.columns]
    table = pl.DataFrame(
        [
            pl.Series("feature", [feature.name for feature in features], pl.String),
            pl.Series("title", [feature.title for feature in features], pl.String),
            _series("weight", fit.weights),
        ]
    )
    size = pl.col("weight").abs()
    shares = table.filter(size > 0).with_columns(share=(size / size.sum()).round(_DECIMALS))
    return shares.sort("share", "feature", descending=[True, False])


def _operators(standing: pl.DataFrame) -> pl.DataFrame:
    figures = pl.col("level", "low", "high").round(_DECIMALS) + 0.0
    table = standing.select("operator", "runs", figures, "rank", "versus_class")
    return table.rename({"level": "skill"})


def _omissions(runs: pl.DataFrame) -> tuple[Omission, ...]:
    names = run_names(runs.filter(pl.col("skill").is_null()))
    reason = "given no skill score, for want of runs of the task that differ in duration"
    return (Omission("run", reason, names, "no_skill_score"),) if names else ()


def _pushes(design: Design, fit: Fit) -> tuple[pl.DataFrame, Floats]:
    """Each quantity's title, channel and whether skill `rises` with it; and its part by run."""
    # The periods and axes of one quantity make one reason.
    alike: dict[tuple[str, bool], list[int]] = {}
    for at in np.flatnonzero(fit.weights):
        key = (design.features[fit.columns[at]].quantity, bool(fit.weights[at] > 0))
        alike.setdefault(key, []).append(int(at))
    plain = {feature.name: feature.title for feature in design.features}
    pushes, titles = np.zeros((len(fit.skill), len(alike))), []
    for place, ((quantity, rises), members) in enumerate(alike.items()):
        pushes[:, place] = np.nansum(fit.parts[:, members], axis=1)
        first = design.features[fit.columns[members[0]]]
        title = plain.get(quantity, first.title) if len(members) > 1 else first.title
        titles.append((title, first.channels[0], rises))
    return pl.DataFrame(titles, {"title": str, "channel": str, "rises": bool}, orient="row"), pushes


def _drags(operator: pl.Series, quantities: pl.DataFrame, pushes: Floats) -> pl.DataFrame:
    who = operator.rank("dense").fill_null(0).cast(pl.Int64).to_numpy()
    named = operator.drop_nulls().unique().sort().to_frame()
    means = group_sums(pushes, who)[1:] / np.bincount(who)[1:, None]
    return (
        named.join(quantities, how="cross", maintain_order="left_right")
        .with_columns(push=means.ravel())
        .filter(pl.col("push") <= -_LEAST_PART)
        .sort("operator", "push", "title")
        .filter(pl.int_range(pl.len()).over("operator") < _MOST_REASONS)
        .select("operator", "title", "channel", high=~pl.col("rises"))
    )


def _reasons(
    design: Design, fit: Fit, quantities: pl.DataFrame, pushes: Floats
) -> list[str | None]:
    """For each run, the quantities that most push its score to its side of the average."""
    titles, pushes = (
        quantities.select("title", "rises").rows(),
        pushes * np.sign(fit.skill)[:, None],
    )

    @cache
    def said(leading: tuple[int, ...], above: bool, undone: float) -> str:
        features = [{"title": titles[at][0], "high": titles[at][1] == above} for at in leading]
        values = {"features": features, "above": above, "undone": undone}
        return str(Finding("skill.reasons", values))

    short = design.undone * design.unfinished
    order = np.argsort(-pushes, axis=1, kind="stable")[:, :_MOST_REASONS]
    return [
        None if np.isnan(skill) else said(tuple(at[push[at] >= _LEAST_PART]), skill > 0, undone)
        for skill, undone, push, at in zip(fit.skill, short, pushes, order, strict=True)
    ]


def _ranking(standing: pl.DataFrame, runs: pl.DataFrame) -> Iterator[Finding]:
    """Who is ahead or, without two operators, which run scores highest."""
    runs = runs.drop_nulls("skill").sort("skill", descending=True, maintain_order=True)
    if standing.height > 1:
        yield who_is_ahead(standing, "skill")
    elif runs.height:
        values = {"run": run_names(runs[:1])[0], "runs": runs.height}
        yield Finding("skill.best_run", values, priority=Priority.ANSWER)


def _basis(measured: Measured, design: Design, standard: Standard | None, fit: Fit) -> Finding:
    """Where the weights come from."""
    if not len(fit.columns):
        return Finding("skill.no_score", priority=Priority.LIMIT)
    name = standard.name if standard else measured.standard
    if fit.blend:
        values = {"standard": name, "share": fit.blend}
        return Finding("skill.learned_weights", values, priority=Priority.LIMIT)
    why = "no_standard" if name is None else "constant" if standard is None else "no_lead"
    if why == "no_lead" and design.person.max() + 1 <= FEWEST_PEOPLE:
        why = "few_operators" if name == "trial" or design.person.any() else why
    return Finding("skill.duration_alone", {"standard": name, "why": why}, priority=Priority.LIMIT)
