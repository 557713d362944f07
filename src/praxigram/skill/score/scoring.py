"""Score a measured study."""

import numpy as np
import polars as pl
from scipy.special import stdtrit

from praxigram.numerics.arrays import Floats
from praxigram.skill.measured import Measured
from praxigram.skill.score import findings
from praxigram.skill.score.agreement import agreement_of, left_out_scores
from praxigram.skill.score.curves import learning_curves
from praxigram.skill.score.design import Design, design_of
from praxigram.skill.score.model import Fit, fit_score
from praxigram.skill.score.result import Scores
from praxigram.skill.score.standard import standard_of
from praxigram.study import Omission
from praxigram.study.result import run_names

# Sums differ in their last bits with the number of threads.
_DECIMALS = 6


def score_skill(measured: Measured, *, seed: int = 0, jobs: int | None = None) -> Scores:
    """Score the skill of each run and unit, check the score, and fit learning curves.

    The method is in docs/methods/skill-score.md. Time and memory grow with units times features.

    Parameters
    ----------
    measured
        A study with at least one unit.
    seed
        Decides who is left out together, when there are more than ten people.
    jobs
        The number of workers.
    """
    design = design_of(measured)
    standard = standard_of(measured, design)
    fit = fit_score(design, standard, np.ones(len(measured.runs), dtype=bool))
    left_out = left_out_scores(design, standard, seed=seed, jobs=jobs).round(_DECIMALS)
    runs = measured.runs.select(
        "run",
        "operator",
        "task",
        _series("skill", fit.skill),
        _series("error", fit.error),
        _series("left_out", left_out),
        "trial",
        "grade",
        _series("undone", fit.undone),
        pl.Series("reasons", findings.reasons(design, fit), pl.String),
        _series("penalty", fit.penalty),
    )
    operators = _operators(runs, paired=standard is not None and standard.within_people)
    curves, points = learning_curves(runs)
    limit = basis = findings.basis_of(measured, design, standard, fit)
    agreement = None
    if standard is not None and len(fit.columns):
        agreement = agreement_of(left_out, _duration(measured), standard, design)
        limit += f" {findings.agreement_finding(standard.name, agreement)}"
    said = (findings.ranking_finding(operators, runs), findings.curve_finding(curves))
    return Scores(
        runs=runs,
        units=_series("skill", fit.units),
        operators=operators,
        weights=_weights(design, fit),
        curves=curves,
        curve_points=points,
        standard=standard.name if standard else None,
        basis=basis,
        agreement=agreement,
        findings=tuple(sentence for sentence in said if sentence),
        limits=(limit,),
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


def _operators(runs: pl.DataFrame, *, paired: bool) -> pl.DataFrame:
    """Each operator's mean score, with a t interval from the spread of everyone's own runs.

    If `paired`, what all operators gain from one trial to the next is not counted as spread.
    """
    known, skill = runs.drop_nulls(["operator", "skill"]), pl.col("skill")
    freedom = len(known) - known["operator"].n_unique()
    known = known.with_columns(own=skill - skill.mean().over("operator"))
    if paired and freedom >= 2 * (trials := known["trial"].n_unique()):
        known = known.with_columns(pl.col("own") - pl.col("own").mean().over("trial"))
        freedom -= trials - 1
    table = known.group_by("operator", maintain_order=True).agg(
        runs=pl.len(),
        skill=skill.sort().mean(),
        squares=pl.col("own").pow(2).sort().sum(),
        measuring=pl.col("error").pow(2).sort().mean(),
    )
    counts, means = table["runs"].to_numpy(), table["skill"].to_numpy()
    reach = np.full(len(table), np.nan)
    if freedom:
        variance = np.maximum(
            float(table["squares"].sum()) / freedom, table["measuring"].to_numpy()
        )
        reach = stdtrit(freedom, 0.975) * np.sqrt(variance / counts)
    ends = (_series("skill", means), _series("low", means - reach), _series("high", means + reach))
    return table.select("operator", "runs", *ends).sort(
        "skill", "operator", descending=[True, False]
    )


def _omissions(runs: pl.DataFrame) -> tuple[Omission, ...]:
    names = run_names(runs.filter(pl.col("skill").is_null()))
    reason = "given no skill score, since no other run of the task has features to compare"
    return (Omission("run", reason, names),) if names else ()
