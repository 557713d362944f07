"""From runs and criteria to the ranked table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from polars import col

from praxigram.errors import InputError
from praxigram.numerics.arrays import Floats, Ints
from praxigram.profiles.features import finite_numbers
from praxigram.profiles.shortlist.criteria import (
    Criterion,
    Requirement,
    default_criteria,
    distance_from_ideal,
    given_criteria,
    parse_requirement,
    precision_alone,
    weighted_merit,
)
from praxigram.profiles.shortlist.findings import (
    SAFE,
    idle_warning,
    method_sentences,
    shortlist_finding,
)
from praxigram.profiles.shortlist.standing import MOST_TASKS, Standing, estimate_standing
from praxigram.study import RUN_KEYS, Omission, Study
from praxigram.study.result import run_names
from praxigram.study.traits import Trait
from praxigram.wording import listed

_MOST_PLACES_BY_DEFAULT = 10


@dataclass(frozen=True, kw_only=True, eq=False)
class Shortlist:
    """The operators in order of merit, or the runs if none has an operator.

    Attributes
    ----------
    table
        rank, operator (or run), runs, merit (or distance), low, high, chance, shortlisted,
        verdict, unmet, and the plain mean of each measure used, as mean_score and so on.
    unit
        "operator" or "run": what is ranked, and the column that names it.
    measure
        "merit", in standard deviations and higher being better, or "distance" from the ideal.
    criteria
        The weights, or the ideal values.
    by_default
        Whether the criteria are Praxigram's and not the user's.
    method
        Sentences on how the estimates were made.
    """

    table: pl.DataFrame
    unit: str
    measure: str
    places: int
    criteria: tuple[Criterion, ...]
    requirements: tuple[Requirement, ...]
    by_default: bool
    method: tuple[str, ...]
    findings: tuple[str, ...]
    omissions: tuple[Omission, ...]

    def tables(self) -> dict[str, pl.DataFrame]:
        """The table to save."""
        return {"shortlist": self.table}


def draw_shortlist(
    study: Study,
    *,
    criteria: Mapping[str, float] | None = None,
    ideal: Mapping[str, float] | None = None,
    require: Sequence[str] = (),
    places: int | None = None,
    described: Sequence[Trait] = (),
    spans: Mapping[str, float] | None = None,
    seed: int = 0,
) -> Shortlist | None:
    """Rank the operators of a study's runs table. None if there is nothing to rank by.

    `praxigram.find_profiles` describes the options.

    Parameters
    ----------
    spans
        What each measure is divided by when runs are compared with the ideal.
    """
    chosen = _choose(study, criteria, ideal, described)
    requirements = tuple(parse_requirement(text, study, described) for text in require)
    if not chosen:
        if requirements or places:
            raise InputError(
                "A shortlist needs something to rank by, and no measure here has a known better "
                "end. Give --criteria, as in speed=2,errors=-1, or --ideal."
            )
        return None
    unit = "operator" if study.runs["operator"].count() else "run"
    ranked_by = [criterion.trait.name for criterion in chosen]
    names = dict.fromkeys([*ranked_by, *(need.trait.name for need in requirements)])
    runs = study.runs.select(*RUN_KEYS, *(finite_numbers(study, name) for name in names))
    usable, omissions = _usable(runs, [*ranked_by, *(["operator"] * (unit == "operator"))])
    if usable.is_empty():
        raise InputError(f"No run has all of {listed(ranked_by)}. Rank by fewer measures.")

    values = usable[ranked_by].to_numpy()
    if ideal:
        merit = -distance_from_ideal(values, chosen, spans or {})
    else:
        merit = weighted_merit(values, np.array([criterion.value for criterion in chosen]))
    who, people = _candidates(runs, usable, unit, list(names))
    standing = estimate_standing(merit, who, _task_numbers(usable["task"]), seed=seed)
    people = people.select(
        unit, pl.Series("runs", np.bincount(who)), _unmet(requirements), _means(list(names))
    )
    quarter = min(max(round(people.height / 4), 1), _MOST_PLACES_BY_DEFAULT)
    places = min(places or quarter, people["unmet"].null_count())
    measure = "distance" if ideal else "merit"
    table = _ranked(people, standing, places, measure)

    titles = listed((criterion.trait.title for criterion in chosen), most=6)
    by_default = not (criteria or ideal)
    basis = "nearness to the ideal" if ideal else "the default criteria" if by_default else titles
    finding = shortlist_finding(table, unit, basis, standing)
    if precision_alone(chosen):
        finding += " Precision alone is a poor guide, since doing nothing earns 0.5."
    finding += idle_warning(study.runs, table, unit)
    return Shortlist(
        table=table,
        unit=unit,
        measure=measure,
        places=places,
        criteria=chosen,
        requirements=requirements,
        by_default=by_default,
        method=method_sentences(standing, unit, usable["task"].n_unique()),
        findings=(finding,),
        omissions=omissions,
    )


def _choose(
    study: Study,
    weights: Mapping[str, float] | None,
    ideal: Mapping[str, float] | None,
    described: Sequence[Trait],
) -> tuple[Criterion, ...]:
    if weights and ideal:
        raise InputError("A shortlist is ranked by --criteria or by --ideal. Give only one.")
    if ideal:
        return given_criteria(ideal, study, described)
    if not weights:
        return default_criteria(study, described)
    if not any(weights.values()):
        raise InputError("Every weight in --criteria is 0. Give at least one measure a weight.")
    return tuple(c for c in given_criteria(weights, study, described) if c.value)


def _usable(runs: pl.DataFrame, needed: list[str]) -> tuple[pl.DataFrame, tuple[Omission, ...]]:
    omissions = []
    for name in needed:
        if runs[name].has_nulls():
            lacking = run_names(runs.filter(runs[name].is_null()))
            reason = f"not counted for the shortlist, because {name} is missing"
            omissions.append(Omission("run", reason, lacking))
            runs = runs.filter(runs[name].is_not_null())
    return runs, tuple(omissions)


def _candidates(
    runs: pl.DataFrame, usable: pl.DataFrame, unit: str, measures: list[str]
) -> tuple[Ints, pl.DataFrame]:
    """The candidate of each usable run, and each candidate's means over all their runs."""
    if unit == "run":
        names = usable["run"] if usable["run"].is_unique().all() else run_names(usable)
        return np.arange(usable.height), usable.with_columns(pl.Series("run", names))
    people = usable["operator"].unique().sort()
    number = col("operator").replace_strict(people, np.arange(len(people)), default=None)
    known = runs.with_columns(number).drop_nulls("operator")
    means = [_mean_by(known["operator"].to_numpy(), known[name]) for name in measures]
    return usable.select(number).to_series().to_numpy(), pl.DataFrame([people, *means])


def _mean_by(groups: Ints, values: pl.Series) -> pl.Series:
    """Summed in row order, so that the last digit never depends on the number of threads."""
    sums = pl.Series(values.name, np.bincount(groups, values.fill_null(0).to_numpy()))
    return (sums / pl.Series(np.bincount(groups, values.is_not_null().to_numpy()))).fill_nan(None)


def _task_numbers(tasks: pl.Series) -> Ints:
    """Number the tasks from the most flown. Those past the limit count as one."""
    named = tasks.fill_null("")
    counts = named.value_counts().sort("count", "task", descending=[True, False])
    numbers = np.minimum(np.arange(counts.height), MOST_TASKS - 1)
    return named.replace_strict(counts["task"], numbers).to_numpy()


def _unmet(requirements: Sequence[Requirement]) -> pl.Expr:
    failed = [pl.when(~need.met()).then(pl.lit(str(need))) for need in requirements]
    joined = pl.concat_str(failed or [pl.lit("")], separator="; ", ignore_nulls=True)
    return joined.replace("", None).alias("unmet")


def _means(names: list[str]) -> pl.Expr:
    return pl.selectors.by_name(names).name.prefix("mean_")


def _ranked(people: pl.DataFrame, standing: Standing, places: int, measure: str) -> pl.DataFrame:
    eligible = col("unmet").is_null()
    allowed = people["unmet"].is_null().to_numpy()
    numbers: dict[str, Floats] = {
        "merit": standing.estimate,
        "low": standing.low,
        "high": standing.high,
        "chance": standing.chances(allowed, places),
        # A lucky leader also makes the class look more varied, and so would vouch for themselves.
        "in_doubt": standing.chances(allowed, places, doubting=True),
    }
    # Rounded, so that equal records tie however their sums were taken.
    table = people.hstack(pl.DataFrame(numbers, nan_to_null=True).select(pl.all().round(10)))
    rank = pl.when(eligible).then("merit").rank("min", descending=True).cast(pl.Int64)
    table = table.with_columns(rank=rank).sort(
        "rank", -col("merit"), nulls_last=True, maintain_order=True
    )
    if measure == "distance":
        flipped = {"distance": "merit", "low": "high", "high": "low"}
        table = table.with_columns(**{new: (0 - col(old)).clip(0) for new, old in flipped.items()})
    shortlisted = (col("rank") <= places).fill_null(False)
    verdict = (
        pl.when(~eligible)
        .then(pl.lit("not eligible"))
        .when(shortlisted & (pl.min_horizontal("chance", "in_doubt") >= SAFE))
        .then(pl.lit("safely in"))
        .when(~shortlisted & (col("chance") <= _long_shot(places, people["unmet"].null_count())))
        .then(pl.lit("out"))
        .when(col("chance").is_not_null())
        .then(pl.lit("undecided"))
    )
    return table.select(
        "rank",
        people.columns[0],
        "runs",
        measure,
        "low",
        "high",
        "chance",
        shortlisted.alias("shortlisted"),
        verdict.alias("verdict"),
        *people.columns[2:],
    )


def _long_shot(places: int, eligible: int) -> float:
    """The chance at which someone is out. In a large class even the leaders may have under 10%."""
    return min(0.1, max(places / max(eligible, 1) / 2, 0.01))
