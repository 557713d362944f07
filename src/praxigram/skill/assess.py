"""From a study's steps and signals to its skill."""

from dataclasses import replace

from praxigram.numerics.progress import stage
from praxigram.skill.clues import find_clues
from praxigram.skill.difficulty import class_steps
from praxigram.skill.features import measure
from praxigram.skill.findings import skill_findings
from praxigram.skill.habits import find_habits
from praxigram.skill.heat import gaze_heat
from praxigram.skill.measured import feature_measures
from praxigram.skill.result import SkillResult
from praxigram.skill.score import score_skill
from praxigram.study import Study


def assess_skill(study: Study, *, seed: int = 0, jobs: int | None = None) -> SkillResult:
    """Find who is skilled, which features show it, and which steps are hard.

    Parameters
    ----------
    study
        Needs a steps table with times. Whatever else it has is used: hotspot positions, ratings
        of difficulty, gaze, hand and head signals, and each run's trial or grade.
    seed
        The same seed gives the same result.
    jobs
        The number of workers, by default one per core. It never changes the result.

    References
    ----------
    Chen, Nakamura and Kondo, arXiv:2003.03025, sections 4 and 5.
    """
    measured = measure(study, jobs=jobs)
    with stage("Assessing skill"):
        scores = score_skill(measured, seed=seed, jobs=jobs)
        clues = find_clues(measured, seed=seed, jobs=jobs)
        difficulty, habits = class_steps(measured), find_habits(measured)
        heat = gaze_heat(study, measured)
    parts = (scores, clues, difficulty, habits)
    return SkillResult(
        measured=measured,
        measures=feature_measures(replace(measured, omissions=()), study),
        scores=scores,
        clues=clues,
        difficulty=difficulty,
        habits=habits,
        heat=heat,
        settings={"standard": measured.standard, "seed": seed},
        facts=skill_findings(measured, scores, clues, difficulty, habits),
        omissions=(*measured.omissions, *(left for part in parts for left in part.omissions)),
    )
