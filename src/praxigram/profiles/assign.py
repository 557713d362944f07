"""Place new runs in saved profiles."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from praxigram.errors import InputError
from praxigram.numerics.arrays import Floats, Ints
from praxigram.numerics.mixture.density import Mixture
from praxigram.profiles.evidence import noun_for
from praxigram.profiles.features import Features, complete_runs
from praxigram.profiles.model import ProfileModel
from praxigram.profiles.portraits import assignment_table, by_operator
from praxigram.profiles.result import relative_table
from praxigram.profiles.within.compare import compare_new_runs
from praxigram.profiles.within.measures import MeasuredRuns, as_shown
from praxigram.study import Result, Study
from praxigram.study.columns import plain_name
from praxigram.study.measure import Measure
from praxigram.study.result import run_names
from praxigram.wording import counted, listed, named, quoted

_MOST_NAMED = 3
_WARNINGS = {
    "weak": "These profiles were weak when they were found, so use the placements with care.",
    "none": "There were no distinct profiles in the runs that this model came from. "
    "Do not select or judge anyone by these placements.",
}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class AssignResult(Result):
    """New runs in saved profiles.

    Attributes
    ----------
    assignments
        run, operator, task, trial (if known), profile and name (empty if the run fits none),
        probability (that it comes from the nearest profile), nearest, and the reason for a misfit.
    values
        The measures of each run, row for row with `assignments`.
    operators
        As in `ProfilesResult`.
    """

    name = "assignments"
    title = "Places in the profiles"

    assignments: pl.DataFrame
    values: pl.DataFrame
    operators: pl.DataFrame
    traits: tuple[Measure, ...]
    model: ProfileModel

    @property
    def noun(self) -> str:
        """As in `ProfilesResult`."""
        return noun_for(self.model.verdict)

    def tables(self) -> dict[str, pl.DataFrame]:
        """The tables to save, by file name without its ending."""
        return {
            "assignments": self.assignments,
            "operator_profiles": self.operators,
            **relative_table(self.assignments, self.values, self.model),
        }


def assign_runs(study: Study, model: ProfileModel) -> AssignResult:
    """Place each row of a study's runs table, by the model's columns."""
    if model.basis:
        raise InputError(f"These profiles rest on {model.basis}. Use `praxigram.assign_profiles`.")
    present = set(map(plain_name, study.runs.columns))
    _require_measures(model, lambda name: plain_name(name) in present)
    return _place(complete_runs(study, model.names), model)


def assign_within_tasks(measured: MeasuredRuns, model: ProfileModel) -> AssignResult:
    """Place runs by how they compare with the model's own runs of the same tasks."""
    _require_measures(model, measured.measures.__contains__)
    return _place(compare_new_runs(measured, model.names, model.within_tasks), model)


def _require_measures(model: ProfileModel, present: Callable[[str], bool]) -> None:
    if lacking := [quoted(name) for name in model.names if not present(name)]:
        raise InputError(
            f"The profiles rest on {listed(lacking)}, which the input lacks. "
            "Give runs with the same measures as those that the model was made from."
        )


def _place(features: Features, model: ProfileModel) -> AssignResult:
    points = model.scaling.apply(features.values)
    placement = model.mixture.place(points)
    numbers = pl.Series([profile.profile for profile in model.profiles])
    titles = pl.Series([profile.name for profile in model.profiles])
    reasons = _misfits(model.mixture, points, placement.nearest, features.traits)
    assignments = assignment_table(features.runs, numbers, titles, placement.labels).with_columns(
        probability=placement.chances.round(6),
        nearest=numbers.gather(placement.nearest),
        reason=pl.when(pl.col("profile").is_null()).then(reasons),
    )
    shown = as_shown(features.values, features.traits)
    return AssignResult(
        assignments=assignments,
        values=pl.DataFrame(shown, [trait.name for trait in features.traits], orient="row"),
        operators=by_operator(assignments, numbers.to_list()),
        traits=features.traits,
        model=model,
        settings={"columns": model.names, "verdict": model.verdict},
        facts=tuple(_findings(assignments, model)),
        omissions=features.omissions,
    )


def _misfits(
    mixture: Mixture, points: Floats, nearest: Ints, traits: tuple[Measure, ...]
) -> pl.Series:
    """For each point, the measure in which it is least like its nearest profile."""
    gaps = (points - mixture.centres[nearest]) / np.sqrt(mixture.variances[nearest])
    worst = np.abs(gaps).argmax(axis=1)
    high = gaps[np.arange(len(gaps)), worst] > 0
    words = [
        f"fits no profile: {trait.title} is too {side} for the nearest"
        for trait in traits
        for side in ("low", "high")
    ]
    return pl.Series(words).gather(2 * worst + high)


def _findings(assignments: pl.DataFrame, model: ProfileModel) -> list[str]:
    findings = [_WARNINGS[model.verdict]] if model.verdict in _WARNINGS else []
    if model.simulated:
        findings.append("These profiles were found in simulated data.")
    placed = assignments.drop_nulls("profile")
    counts = placed.group_by("name").len().sort("len", "name", descending=[True, False])
    noun, rows = noun_for(model.verdict), counts.rows()
    most = _MOST_NAMED + (len(rows) == _MOST_NAMED + 1)
    where = [f"{count:,} in {named(name)}" for name, count in rows[:most]]
    if rest := rows[most:]:
        where.append(
            f"{sum(count for _, count in rest):,} in {counted(len(rest), 'other ' + noun)}"
        )
    findings.append(
        f"{placed.height:,} of {counted(assignments.height, 'run')} fit a saved {noun}"
        + (f": {listed(where)}." if where else ".")
    )
    strays = assignments.filter(pl.col("profile").is_null())
    if strays.height:
        fit = "fits" if strays.height == 1 else "fit"
        which = f": {listed(run_names(strays))}" if strays.height <= _MOST_NAMED else ""
        findings.append(
            f"{counted(strays.height, 'run')} {fit} none{which}. assignments.csv says why."
        )
    if strays.height > max(2, assignments.height / 2):
        findings.append(
            f"Most runs fit no {noun}. Check that their measures are in the same units, and "
            "their tasks alike, or find profiles afresh."
        )
    return findings
