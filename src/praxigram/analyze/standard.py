"""A standard on the measures of logs, scores, timed steps or a table."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from praxigram.analyze.class_standard import judge_class
from praxigram.analyze.measuring import measure_runs
from praxigram.competency import PerformanceResult
from praxigram.errors import InputError
from praxigram.gaze import has_gaze, is_gaze_measure
from praxigram.metrics import MetricsResult
from praxigram.numerics.parallel import worker_count
from praxigram.standards import StandardResult, judge_standard
from praxigram.study import Study
from praxigram.study.columns import plain_name
from praxigram.study.measure import SKILL
from praxigram.study.options import checked
from praxigram.study.requirements import parse_requirement, split_requirement
from praxigram.study.standard import ClassStandard, Standard
from praxigram.suites import Suite

if TYPE_CHECKING:
    from praxigram.skill import SkillResult


def check_standard(
    study: Study,
    require: str | Sequence[str] | None = None,
    *,
    last: int | None = None,
    per_task: bool | None = None,
    metrics: MetricsResult | None = None,
    performance: PerformanceResult | None = None,
    skill: SkillResult | None = None,
    suite: Suite | str | Path | None = None,
    seed: int = 0,
    jobs: int | None = None,
) -> StandardResult:
    """Find who meets a standard, how many trials each took, and how many the rest still need.

    Parameters
    ----------
    study
        Its runs need an operator, and a trial to put them in order. Its own standard, from
        study.toml, supplies whichever of the next three is not given. Without `require`, so does
        one set on the trainer's page.
    require
        Limits that a run must meet to pass: ``["accuracy >= 80", "seconds < 60"]``. One for a
        single task begins with its name: ``"landing: seconds < 45"``.
    last
        How many of an operator's latest runs must all pass. By default 1.
    per_task
        The standard must be met in each task by itself. A limit for one task implies this.
    metrics, performance, skill, suite
        As for `fit_learning`.
    seed
        The same seed gives the same forecasts.

    Examples
    --------
    >>> import polars as pl
    >>> runs = {"run": range(6), "operator": [*"aaabbb"], "trial": [1, 2, 3] * 2}
    >>> study = Study(runs=pl.DataFrame(runs | {"accuracy": [60, 85, 90, 85, 90, 70]}))
    >>> result = check_standard(study, "accuracy >= 80", last=2)
    >>> result.operators.select("operator", "status", "trials_to_meet").rows()
    [('a', 'met', 3), ('b', 'lapsed', 2)]
    """
    worker_count(jobs)
    given = {"require": (require,) if isinstance(require, str) else require or None}
    asked = {**given, "last": last, "per_task": per_task}
    # A standard of the user's own takes nothing from the one set on the trainer's page.
    own = None if require and isinstance(study.standard, ClassStandard) else study.standard
    stated = own.model_dump() if own else {}
    stated |= {name: value for name, value in asked.items() if value is not None}
    if not stated.get("require"):
        raise InputError(
            'There is no standard to check. Give one, as in --require "accuracy>=80" --last 3, or '
            "state it under [standard] in study.toml."
        )
    if isinstance(own, ClassStandard):
        changed = checked(ClassStandard, stated, source="The standard")
        return judge_class(study.runs, changed, seed=seed)
    standard = checked(Standard, stated, source="The standard")
    subjects = [split_requirement(text)[0].rpartition(":")[2] for text in standard.require]
    of_skill = SKILL.name in map(plain_name, subjects) and study.has("steps")
    if of_skill and SKILL.name not in map(plain_name, study.runs.columns):
        from praxigram.skill import assess_skill

        skill = skill or assess_skill(study, seed=seed, jobs=jobs)
    measures = measure_runs(
        study,
        metrics=metrics,
        performance=performance,
        skill=skill if of_skill else None,
        suite=suite,
        also=list(filter(is_gaze_measure, subjects)) if has_gaze(study) else (),
    )
    requirements = dict.fromkeys(parse_requirement(text, measures) for text in standard.require)
    return judge_standard(
        measures, list(requirements), last=standard.last, per_task=standard.per_task, seed=seed
    )
