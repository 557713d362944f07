"""The score in words."""

import numpy as np
import polars as pl

from praxigram.estimates.standing import who_is_ahead
from praxigram.skill.measured import Measured
from praxigram.skill.score.curves import CONFOUNDED
from praxigram.skill.score.design import Design
from praxigram.skill.score.model import Fit
from praxigram.skill.score.result import Agreement, Interval
from praxigram.skill.score.standard import Standard
from praxigram.study import Finding
from praxigram.study.result import run_names
from praxigram.wording import counted, figure, listed, percent, uncapitalised

_MOST_REASONS, _LEAST_PART = 3, 0.05


def reasons(design: Design, fit: Fit) -> list[str | None]:
    """For each run, the quantities that most push its score to its side of the average."""
    # The periods and axes of one quantity make one reason.
    alike: dict[tuple[str, bool], list[int]] = {}
    for at in np.flatnonzero(fit.weights):
        key = (design.features[fit.columns[at]].quantity, bool(fit.weights[at] > 0))
        alike.setdefault(key, []).append(int(at))
    plain = {feature.name: feature.title for feature in design.features}
    pushes, titles = np.zeros((len(fit.skill), len(alike))), []
    for place, ((quantity, rises), members) in enumerate(alike.items()):
        pushes[:, place] = np.nansum(fit.parts[:, members], axis=1) * np.sign(fit.skill)
        title = design.features[fit.columns[members[0]]].title
        title = plain.get(quantity, title) if len(members) > 1 else title
        titles.append((uncapitalised(title), rises))
    said: list[str | None] = []
    for skill, undone, push in zip(fit.skill, fit.undone, pushes, strict=True):
        words = [
            f"{'high' if titles[at][1] == (skill > 0) else 'low'} {titles[at][0]}"
            for at in np.argsort(-push, kind="stable")[:_MOST_REASONS]
            if push[at] >= _LEAST_PART
        ]
        if undone:
            short = f"{percent(undone)} of the task not done"
            words = [*words, f"despite {short}"] if skill > 0 else [short, *words]
        said.append(None if np.isnan(skill) else "; ".join(words) or "near the average")
    return said


def basis_of(measured: Measured, design: Design, standard: Standard | None, fit: Fit) -> str:
    """Where the weights come from."""
    if not len(fit.columns):
        return "No skill score can be given: no task has two runs that differ in a usable feature."
    if standard is not None and fit.learned:
        return f"The skill score's weights are learned from the {standard.name}."
    if standard is not None:
        why = f"No feature clearly follows the {standard.name}"
    elif measured.standard is not None:
        why = f"The {measured.standard} hardly varies within a task"
    else:
        why = "No trial or grade tells the runs apart"
    used = {channel for column in fit.columns for channel in design.features[column].channels}
    steady = [channel for channel in ("gaze", "head") if channel in used]
    signs = ["is quicker"] * ("time" in used) + ["has fewer repeats"] * ("steps" in used)
    signs += [f"has a steadier {listed(steady)}"] * bool(steady)
    return (
        f"{why}, so the skill score is not learned from this study. It assumes that skilled work "
        f"{listed(signs)}."
    )


def agreement_finding(standard: str, agreement: Agreement | None) -> str:
    """How the score does on people left out, beside duration."""
    if agreement is None:
        return "The score is unchecked: that takes three operators with runs to compare."
    lead = (
        f"On people left out of the fit, the score's rank correlation with the {standard} is "
        f"{_with_interval(agreement.score)}"
    )
    if agreement.score.low <= 0:
        lead += ", which may be chance"
    if agreement.duration is None or agreement.gain is None:
        return f"{lead}."
    if agreement.gain.low > 0:
        verdict = "better than"
    elif agreement.gain.high < 0:
        verdict = "worse than"
    else:
        verdict = "not clearly better than" if agreement.gain.value > 0 else "no better than"
    rival = figure(agreement.duration.value, like=1)
    return f"{lead}: {verdict} the run's total time alone, at {rival}."


def _with_interval(interval: Interval) -> str:
    value, low, high = (figure(end, like=1) for end in interval)
    return f"{value} (95% interval {low} to {high})"


def ranking_finding(operators: pl.DataFrame, runs: pl.DataFrame) -> Finding | str:
    """Who scores highest, and whether the lead is clear. Without two operators, which run does."""
    if len(operators) < 2:
        runs = runs.drop_nulls("skill").sort("skill", descending=True, maintain_order=True)
        if runs.is_empty():
            return ""
        return f"Run {run_names(runs[:1])[0]} has the highest skill score of {len(runs):,} runs."
    return who_is_ahead(operators, "skill")


def curve_finding(curves: pl.DataFrame) -> str:
    """How many learning curves have levelled off, or nothing if none could be fitted."""
    whole = curves.filter(pl.col("task").is_null() & (pl.col("status") != CONFOUNDED))
    if whole.is_empty():
        whole = curves.drop_nulls("task")
    if whole.is_empty():
        return ""
    counts = whole.group_by("status").len().sort("len", "status", descending=True)
    reached = whole["plateau_trial"].drop_nulls().to_numpy()
    words = {"too few trials": "with too few trials", "no clear change": "with no clear change"}
    words["improved, plateau unclear"] = "improved without a clear plateau"
    if len(reached):
        words["plateau"] = (
            f"levelled off (typically by trial {np.sort(reached)[len(reached) // 2]:g})"
        )
    parts = [f"{count:,} {words.get(status, status)}" for status, count in counts.iter_rows()]
    return f"Of {counted(len(whole), 'learning curve')}: {listed(parts)}."
