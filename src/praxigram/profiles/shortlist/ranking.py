"""From runs and criteria to the ranked table."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl
from polars import col

from praxigram.errors import InputError
from praxigram.estimates import Fitted, Overall, standing_of
from praxigram.estimates.fitting import practised
from praxigram.estimates.reliability import reliabilities, unreliable_parts
from praxigram.estimates.standing import OVERALL
from praxigram.profiles.shortlist.criteria import (
    Criterion,
    default_criteria,
    distance_from_ideal,
    given_criteria,
    precision_alone,
    weighted_merit,
)
from praxigram.stats.arrays import codes, group_sums, without_rounding_error
from praxigram.stats.inference import LEVEL
from praxigram.study import RUN_KEYS, Finding, Measure, Measures, Omission
from praxigram.study.requirements import Requirement, parse_requirement
from praxigram.study.result import run_names
from praxigram.wording import listed

SAFE = 1 - LEVEL
"""The least chance that all whose places are called safe are truly among the best."""

# A lucky leader also makes the class look varied, and so would vouch for themselves. So no place
# is safe unless operators differ beyond doubt: by a test that equal ones pass once in a thousand.
_HETEROGENEITY_LEVEL = 0.001
_MOST_PLACES_BY_DEFAULT = 10

RECENT_RUNS = 3
"""A requirement is on the mean of this many of an operator's latest runs, by default."""

By = Literal["overall", "default", "criteria", "ideal"]


@dataclass(frozen=True, kw_only=True, eq=False)
class Shortlist:
    """The operators in order of merit, or the runs if none has an operator.

    Attributes
    ----------
    table
        rank, operator (or run), runs, merit (or distance), low, high, chance, shortlisted,
        verdict, unmet, and the plain mean of each measure used, as mean_score and so on. A measure
        with a requirement has recent_score too, which is what that judges.
    unit
        "operator" or "run": what is ranked, and the column that names it.
    by
        What it is ranked by: the class's "overall" competency score, the "default" criteria of a
        table that has none, the user's "criteria", or their "ideal".
    criteria
        The weights, or the ideal values.
    last
        How many of an operator's latest runs the requirements judge, or None if they have no order.
    reliability
        That of the usual operator's mean, for each criterion that has one.
    standing
        The operators' `standing_of`, whether or not they are eligible. None for single runs.
    method
        How the estimates were made.
    """

    table: pl.DataFrame
    unit: str
    by: By
    places: int
    criteria: tuple[Criterion, ...]
    requirements: tuple[Requirement, ...]
    last: int | None
    reliability: Mapping[str, float]
    standing: pl.DataFrame | None
    method: tuple[Finding, ...]
    facts: tuple[Finding, ...]
    omissions: tuple[Omission, ...]

    @property
    def measure(self) -> str:
        """Its column: "merit", in standard deviations, or "distance" from the ideal."""
        return "distance" if self.by == "ideal" else "merit"

    def tables(self) -> dict[str, pl.DataFrame]:
        """The table to save."""
        return {"shortlist": self.table}


def draw_shortlist(
    measures: Measures,
    *,
    overall: Overall | None = None,
    criteria: Mapping[str, float] | None = None,
    ideal: Mapping[str, float] | None = None,
    require: Sequence[str] = (),
    last: int = RECENT_RUNS,
    places: int | None = None,
    spans: Mapping[str, float] | None = None,
    seed: int = 0,
) -> Shortlist | None:
    """Rank the operators of some runs. None if there is nothing to rank by.

    `praxigram.find_profiles` describes the options.

    Parameters
    ----------
    overall
        The class's overall score, if it has one. That is then the default merit.
    spans
        What each measure is divided by when runs are compared with the ideal.
    """
    by, chosen = _choose(measures, overall, criteria, ideal)
    if by == "overall" and overall:
        measures = overall.measures
    requirements = tuple(parse_requirement(text, measures) for text in require)
    if requirements and not chosen:
        ends = {need.measure.name: float(need.direction) for need in requirements}
        by, chosen = "criteria", given_criteria(ends, measures)
    if not chosen:
        if places:
            raise InputError(
                "A shortlist needs something to rank by, and no measure here has a known better "
                "end. Give --criteria, as in speed=2,errors=-1, or --ideal."
            )
        return None
    unit = "operator" if measures.runs["operator"].count() else "run"
    names = [one.measure.name for one in chosen] + [need.measure.name for need in requirements]
    used, omissions = measures.choose(names), tuple[Omission, ...]()
    if by != "overall" or not overall:
        overall, omissions = _merit(used, chosen, unit, by, spans or {})
    fitted = overall.fitted
    standing = standing_of(fitted) if fitted else None
    people = _of_operators(fitted, used) if fitted else _of_runs(overall, used)
    recent = {_recent_column(need): _recent(need, used, people, last) for need in requirements}
    people = people.with_columns(**recent).with_columns(_unmet(requirements))
    quarter = min(max(round(people.height / 4), 1), _MOST_PLACES_BY_DEFAULT)
    places = min(places or quarter, people["unmet"].null_count())
    if by == "overall" and fitted:
        people = people.with_columns(
            (col("merit", "low", "high") - fitted.model.centre) / fitted.model.unit
        )
    people = _judged(people, fitted, standing, places, seed)
    table = _laid_out(people, unit, by, [*(f"mean_{name}" for name in used.names), *recent])
    weights = {one.measure.name: 1.0 if by == "ideal" else one.value for one in chosen}
    return Shortlist(
        table=table,
        unit=unit,
        by=by,
        places=places,
        criteria=chosen,
        requirements=requirements,
        last=last if fitted and practised(used)["trial"].count() else None,
        reliability={n: one.of_usual_mean for n, one in reliabilities(used, weights).items()},
        standing=standing,
        method=tuple(_method(fitted)) if fitted else (),
        facts=(
            *_findings(table, unit, by, chosen, fitted, used.runs),
            *unreliable_parts(used, weights),
        ),
        omissions=omissions,
    )


def _choose(
    measures: Measures,
    overall: Overall | None,
    weights: Mapping[str, float] | None,
    ideal: Mapping[str, float] | None,
) -> tuple[By, tuple[Criterion, ...]]:
    if weights and ideal:
        raise InputError("A shortlist is ranked by --criteria or by --ideal. Give only one.")
    if ideal:
        return "ideal", given_criteria(ideal, measures)
    if weights:
        if not any(weights.values()):
            raise InputError("Every weight in --criteria is 0. Give at least one measure a weight.")
        return "criteria", tuple(c for c in given_criteria(weights, measures) if c.value)
    if overall is None:
        return "default", default_criteria(measures)
    parts = given_criteria(overall.weights, overall.measures)
    return "overall", () if precision_alone(parts) else tuple(
        sorted(parts, key=lambda c: -abs(c.value))
    )


def _merit(
    measures: Measures, chosen: Sequence[Criterion], unit: str, by: By, spans: Mapping[str, float]
) -> tuple[Overall, tuple[Omission, ...]]:
    """The merit of each run that has every criterion, and the runs that lack one."""
    names, runs, omissions = [one.measure.name for one in chosen], measures.runs, []
    for name in [*names, *(["operator"] * (unit == "operator"))]:
        if runs[name].has_nulls():
            lacking = run_names(runs.filter(runs[name].is_null()))
            reason = f"not counted for the shortlist, because {name} is missing"
            omissions.append(Omission("run", reason, lacking, "missing_criterion"))
            runs = runs.filter(runs[name].is_not_null())
    if runs.is_empty():
        raise InputError(f"No run has all of {listed(names)}. Rank by fewer measures.")
    values = np.column_stack([without_rounding_error(runs[name].to_numpy()) for name in names])
    if by == "ideal":
        merit = -distance_from_ideal(values, chosen, spans)
    else:
        merit = weighted_merit(values, np.array([one.value for one in chosen], float))
    table = runs.select(RUN_KEYS).with_columns(pl.Series(OVERALL, merit.round(12)))
    weights = {one.measure.name: one.value for one in chosen}
    return Overall(measures.adding(table, Measure(OVERALL)), weights), tuple(omissions)


def _of_runs(overall: Overall, measures: Measures) -> pl.DataFrame:
    """Single runs as the candidates, which have no interval."""
    runs = measures.runs.with_columns(overall.measures.runs[OVERALL]).drop_nulls(OVERALL)
    names = runs["run"] if runs["run"].is_unique().all() else pl.Series("run", run_names(runs))
    unknown = pl.lit(None, pl.Float64)
    own = runs.select(names, runs=pl.lit(1, pl.Int64), merit=OVERALL, low=unknown, high=unknown)
    return own.with_columns(runs[name].alias(f"mean_{name}") for name in measures.names)


def _of_operators(fitted: Fitted, measures: Measures) -> pl.DataFrame:
    """Each operator's level, and their plain means over all their runs."""
    own, merit = fitted.model.levels(), fitted.ranking.shrunken()
    levels = {
        "merit": merit,
        "low": np.minimum(own.low, merit),
        "high": np.maximum(own.high, merit),
    }
    people = pl.DataFrame(
        {"operator": fitted.operators, "runs": fitted.model.design.runs, **levels}
    )
    runs = measures.runs.filter(col("operator").is_in(fitted.operators.implode()))
    who = codes(runs["operator"].rank("dense").to_numpy())
    for name in measures.names:
        # Summed in row order, so that the last digit never depends on the number of threads.
        sums = group_sums(runs[name].fill_null(0).to_numpy(), who)
        counts = group_sums(runs[name].is_not_null().to_numpy() * 1.0, who)
        people = people.with_columns(pl.Series(f"mean_{name}", sums) / pl.Series(counts))
    return people.fill_nan(None)


def _recent_column(need: Requirement) -> str:
    return f"recent_{need.measure.name}" + ("" if need.task is None else f"_in_{need.task}")


def _recent(need: Requirement, measures: Measures, people: pl.DataFrame, last: int) -> pl.Series:
    """Each candidate's present level: the mean of their latest runs, or of all that have no order.

    The runs of one trial count together or not at all.
    """
    name = need.measure.name
    if "operator" not in people.columns:
        if need.task is not None:
            raise InputError("A requirement on one task needs operators, and the runs have none.")
        return people[f"mean_{name}"]
    runs = practised(measures).with_columns(task=measures.runs["task"], value=measures.runs[name])
    runs = (runs if need.task is None else runs.filter(task=need.task)).drop_nulls("value")
    latest = col("trial").fill_null(-np.inf).rank("min", descending=True).over("operator") <= last
    means = runs.filter(latest).group_by("operator").agg(col("value").sort().mean())
    return people.select("operator").join(means, "operator", "left", maintain_order="left")["value"]


def _unmet(requirements: Sequence[Requirement]) -> pl.Expr:
    """The requirements that fail, as text. An unknown level fails."""
    failed = [
        pl.when(~need.met_by(col(_recent_column(need))).fill_null(False)).then(pl.lit(str(need)))
        for need in requirements
    ]
    joined = pl.concat_str(failed or [pl.lit("")], separator="; ", ignore_nulls=True)
    return joined.replace("", None).alias("unmet")


def _judged(
    people: pl.DataFrame,
    fitted: Fitted | None,
    standing: pl.DataFrame | None,
    places: int,
    seed: int,
) -> pl.DataFrame:
    """Add rank, chance, shortlisted and verdict. The rows of operators follow the model's."""
    eligible, allowed = col("unmet").is_null(), people["unmet"].is_null().to_numpy()
    chance, order, sure = np.full(people.height, np.nan), -col("merit").round(10), pl.lit(False)
    if fitted and standing is not None:
        chance = fitted.ranking.chances(allowed, places, seed=seed)
        known = standing.select("operator", "versus_class", order="rank")
        people, order = people.join(known, on="operator", maintain_order="left"), col("order")
        if places == allowed.sum():
            sure = pl.lit(True)
        elif fitted.ranking.has_errors and fitted.ranking.heterogeneity_p < _HETEROGENEITY_LEVEL:
            # With places for most of the class, an average operator can be safe too.
            roomy = 2 * places > allowed.sum() or not allowed.all()
            sure = pl.lit(_differ(standing)) if roomy else col("versus_class") == "above"
    people = people.with_columns(
        chance=pl.Series(chance, nan_to_null=True),
        rank=pl.when(eligible).then(order).rank("min").cast(pl.Int64),
    ).with_columns(shortlisted=(col("rank") <= places).fill_null(False))
    # The chance that this operator, or any surer one, is not truly among the best.
    order_of_risk = (-col("chance")).arg_sort(nulls_last=True)
    risk = (1 - col("chance")).gather(order_of_risk).cum_sum().gather(order_of_risk.arg_sort())
    # In a large class even the leaders may have a chance of under a tenth.
    long_shot = min(0.1, max(places / max(int(allowed.sum()), 1) / 2, 0.01))
    verdict = (
        pl.when(~eligible)
        .then(pl.lit("not eligible"))
        .when(col("shortlisted") & (risk <= 1 - SAFE) & (col("runs") > 1) & sure)
        .then(pl.lit("safely in"))
        .when(~col("shortlisted") & (col("chance") <= long_shot) & pl.lit(_differ(standing)))
        .then(pl.lit("out"))
        .when(col("chance").is_not_null())
        .then(pl.lit("undecided"))
    )
    return people.with_columns(verdict=verdict).sort(
        "rank", order, nulls_last=True, maintain_order=True
    )


def _differ(standing: pl.DataFrame | None) -> bool:
    return standing is not None and standing["versus_class"].is_in(["above", "below"]).any()


def _laid_out(people: pl.DataFrame, unit: str, by: By, means: Sequence[str]) -> pl.DataFrame:
    people = people.with_columns(col("merit", "low", "high").round(10) + 0.0)
    if by == "ideal":
        flipped = {"distance": "merit", "low": "high", "high": "low"}
        people = people.with_columns(
            **{new: (0 - col(old)).clip(0) for new, old in flipped.items()}
        )
    figures = ("distance" if by == "ideal" else "merit", "low", "high", "chance")
    return people[["rank", unit, "runs", *figures, "shortlisted", "verdict", "unmet", *means]]


def _findings(
    table: pl.DataFrame,
    unit: str,
    by: By,
    criteria: Sequence[Criterion],
    fitted: Fitted | None,
    runs: pl.DataFrame,
) -> Iterator[Finding]:
    """Who is safely in, and which places the data cannot decide."""
    chosen = table.filter("shortlisted")
    if chosen.is_empty():
        yield Finding("shortlist.empty", {"unit": unit})
        return
    idle = runs.clear()
    if unit == "operator" and runs.schema.get("interactions", pl.String()).is_numeric():
        idle = runs.filter(interactions=0)
    values = {
        "unit": unit,
        "by": by,
        "criteria": [one.measure.title for one in criteria],
        "chosen": chosen[unit],
        "ineligible": table["unmet"].count(),
        "usual_runs": table["runs"].quantile(0.5, "lower"),
        "unlinked": bool(fitted and fitted.model.design.component.any()),
        "precision_alone": precision_alone(criteria),
        "idle": chosen.join(idle, on=unit, how="semi", maintain_order="left")[unit],
    }
    if not table["chance"].count():
        yield Finding("shortlist.unsure", values | {"most_runs": table["runs"].max()})
        return
    verdicts = {
        "safe": table.filter(verdict="safely in")[unit],
        "undecided": table.filter(verdict="undecided")[unit],
        "ranked": table["rank"].count(),
    }
    yield Finding("shortlist.places", values | verdicts)


def _method(fitted: Fitted) -> Iterator[Finding]:
    design = fitted.model.design
    if fitted.ranking.has_errors:
        yield Finding("shortlist.shrinkage", {"safe": SAFE})
    if len(design.tasks) > 1:
        values = {"linked": design.task_df > 0, "groups": design.component.max() + 1}
        yield Finding("shortlist.tasks", values)
