"""Place new runs in saved profiles."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from praxigram.errors import InputError
from praxigram.profiles.evidence import noun_for
from praxigram.profiles.features import Features, all_features, named_measures
from praxigram.profiles.findings import gap_findings
from praxigram.profiles.model import ProfileModel
from praxigram.profiles.portraits import assignment_table, by_operator
from praxigram.profiles.result import relative_table
from praxigram.profiles.within_tasks import compare_new_runs
from praxigram.stats.arrays import Floats, Ints
from praxigram.study import Finding, Measure, Measures, Priority, Result
from praxigram.study.columns import plain_name
from praxigram.study.overview import distributions
from praxigram.study.result import run_names
from praxigram.wording import listed, quoted

_MOST_NAMED = 3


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
    misfits
        Row for row too: the title of the measure in which a run is least like its nearest profile,
        and the side ("low" or "high") on which it lies.
    operators, distributions, measures
        As in `ProfilesResult`.
    """

    name = "assignments"
    title = "Places in the profiles"

    assignments: pl.DataFrame
    values: pl.DataFrame
    misfits: pl.DataFrame
    operators: pl.DataFrame
    distributions: pl.DataFrame
    measures: tuple[Measure, ...]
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


def assign_runs(measures: Measures, model: ProfileModel) -> AssignResult:
    """Place runs by the model's measures, which must come from the same basis as its own did."""
    if model.basis and model.basis != measures.basis:
        raise InputError(f"These profiles rest on {model.basis}. Use `praxigram.assign_profiles`.")
    present = set(map(plain_name, measures.runs.columns))
    if lacking := [quoted(name) for name in model.names if plain_name(name) not in present]:
        raise InputError(
            f"The profiles rest on {listed(lacking)}, which the input lacks. "
            "Give runs with the same measures as those that the model was made from."
        )
    measures = named_measures(measures, model.names)
    if model.basis:
        return _place(compare_new_runs(measures, model.within_tasks), model)
    return _place(all_features(measures), model)


def _place(features: Features, model: ProfileModel) -> AssignResult:
    points = model.scaling.apply(features.values)
    placement = model.mixture.place(model.transform.apply(points))
    numbers = pl.Series([profile.profile for profile in model.profiles])
    titles = pl.Series([profile.name for profile in model.profiles])
    misfits = _misfits(model, points, placement.component, features.measures)
    assignments = assignment_table(features.runs, numbers, titles, placement.labels).with_columns(
        probability=placement.chances.round(6),
        nearest=numbers.gather(placement.nearest),
        reason=pl.when(pl.col("profile").is_null()).then(misfits["reason"]),
    )
    values = features.shown(features.values)
    return AssignResult(
        assignments=assignments,
        values=values,
        misfits=misfits.drop("reason"),
        operators=by_operator(assignments, numbers.to_list()),
        distributions=distributions(values.get_columns()),
        measures=features.measures,
        model=model,
        settings={"columns": model.names, "verdict": model.verdict},
        facts=tuple(_findings(assignments, features.values, model)),
        omissions=features.omissions,
    )


def _misfits(
    model: ProfileModel, points: Floats, component: Ints, measures: tuple[Measure, ...]
) -> pl.DataFrame:
    """For each point, the measure in which it is least like its nearest profile."""
    mixture, transform = model.mixture, model.transform
    centres, variances = mixture.centres, mixture.variances
    if transform.axes is not None and transform.mean is not None:
        centres, variances = transform.mean + centres @ transform.axes, np.ones((len(centres), 1))
    gaps = (transform.straighten(points)[0] - centres[component]) / np.sqrt(variances[component])
    gaps = np.nan_to_num(gaps)
    worst = np.abs(gaps).argmax(axis=1)
    high = gaps[np.arange(len(gaps)), worst] > 0
    ways = [{"title": one.title, "side": side} for one in measures for side in ("low", "high")]
    reasons = [str(Finding("assignments.misfit", way)) for way in ways]
    table = pl.DataFrame(ways).with_columns(reason=pl.Series(reasons))
    return table.select(pl.all().gather(2 * worst + high))


def _findings(assignments: pl.DataFrame, cells: Floats, model: ProfileModel) -> Iterator[Finding]:
    if model.verdict != "clear":
        yield Finding("assignments.verdict", {"verdict": model.verdict}, priority=Priority.ALERT)
    if model.simulated:
        yield Finding("assignments.simulated", priority=Priority.ALERT)
    placed, noun = assignments.drop_nulls("profile"), noun_for(model.verdict)
    counts = placed.group_by("name").len("runs").sort("runs", "name", descending=[True, False])
    values = {"placed": placed.height, "runs": assignments.height, "counts": counts, "noun": noun}
    yield Finding("assignments.placed", values, priority=Priority.ANSWER)
    strays = assignments.filter(pl.col("profile").is_null())
    if strays.height:
        names = run_names(strays) if strays.height <= _MOST_NAMED else ()
        yield Finding("assignments.strays", {"runs": strays.height, "names": names})
    yield from gap_findings(cells)
    if strays.height > max(2, assignments.height / 2):
        yield Finding("assignments.most_stray", {"noun": noun})
