"""Score a measured study."""

import numpy as np
import polars as pl

from praxigram.estimates import fit_measure, standing_of
from praxigram.estimates.standing import STANDING
from praxigram.numerics.arrays import Floats
from praxigram.skill.measured import Measured
from praxigram.skill.score import findings
from praxigram.skill.score.agreement import agreement_of, left_out_scores
from praxigram.skill.score.curves import learning_curves
from praxigram.skill.score.design import Design, design_of
from praxigram.skill.score.model import Fit, fit_score
from praxigram.skill.score.result import Scores
from praxigram.skill.score.standard import standard_of
from praxigram.study import RUN_KEYS, Measures, Omission, Study
from praxigram.study.measure import SKILL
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
    measures = _measures(measured, runs)
    fitted = fit_measure(measures, SKILL.name)
    standing = standing_of(fitted) if fitted else STANDING.to_frame()
    curves, points = learning_curves(runs)
    limit = basis = findings.basis_of(measured, design, standard, fit)
    agreement = None
    if standard is not None and len(fit.columns):
        agreement = agreement_of(left_out, _duration(measured), standard, design)
        limit += f" {findings.agreement_finding(standard.name, agreement)}"
    said = (findings.ranking_finding(standing, runs), findings.curve_finding(curves))
    return Scores(
        runs=runs,
        units=_series("skill", fit.units),
        measures=measures,
        standing=standing,
        operators=_operators(standing),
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


def _measures(measured: Measured, runs: pl.DataFrame) -> Measures:
    study = measured.study or Study(runs=runs.select(*RUN_KEYS, "trial"))
    return Measures(study, runs.select(*RUN_KEYS, SKILL.name), (SKILL,))


def _operators(standing: pl.DataFrame) -> pl.DataFrame:
    figures = pl.col("level", "low", "high").round(_DECIMALS) + 0.0
    table = standing.select("operator", "runs", figures, "rank", "versus_class")
    return table.rename({"level": "skill"})


def _omissions(runs: pl.DataFrame) -> tuple[Omission, ...]:
    names = run_names(runs.filter(pl.col("skill").is_null()))
    reason = "given no skill score, since no other run of the task has features to compare"
    return (Omission("run", reason, names),) if names else ()
