"""From a study's steps and signals to its skill."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import polars as pl
from threadpoolctl import threadpool_limits

from praxigram.numerics.progress import stage
from praxigram.skill.clues import Clues, find_clues
from praxigram.skill.difficulty import Difficulty, class_steps
from praxigram.skill.features import measure
from praxigram.skill.features.recordings import SignalsResult, summarize_signals
from praxigram.skill.features.tables import measure_whole_runs
from praxigram.skill.habits import Habits, find_habits
from praxigram.skill.heat import GazeHeat, gaze_heat
from praxigram.skill.measured import Measured, feature_measures
from praxigram.skill.score import Scores, score_skill
from praxigram.study import RUN_KEYS, Finding, Measures, Priority, Result, Study


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class SkillResult(Result):
    """Who is skilled, what shows it, and which steps are hard.

    Attributes
    ----------
    measured
        The operational units and the runs, with their features.
    measures
        Each run's features, for other analyses to take.
    scores
        The skill of each run, unit and operator, and the learning curves.
    clues
        How each feature follows skill and difficulty.
    difficulty
        Each step's class.
    habits
        How each operator goes about the work.
    heat
        Where the gaze lies around each hotspot, if it can be compared with them.
    recordings
        The summary of the recordings, if there are no steps and so whole runs were scored.
    """

    name = "skill"
    title = "Skill"

    measured: Measured
    measures: Measures
    scores: Scores
    clues: Clues
    difficulty: Difficulty
    habits: Habits
    heat: GazeHeat | None
    recordings: SignalsResult | None = None

    def tables(self) -> dict[str, pl.DataFrame]:
        """The tables to save, by file name without its ending."""
        measured = self.measured
        tables = {**self.scores.tables(), "run_features": measured.runs, **self.clues.tables()}
        of_signals = {"motion": measured.motion, "quality": measured.quality}
        tables |= {name: table for name, table in of_signals.items() if table.height}
        if self.recordings:
            return tables
        units = measured.units.drop("run_row")
        units.insert_column(units.get_column_index("step") + 1, self.scores.units.alias("skill"))
        return {**tables, "units": units, **self.difficulty.tables(), **self.habits.tables()}


def assess_skill(study: Study, *, seed: int = 0, jobs: int | None = None) -> SkillResult:
    """Find who is skilled, which features show it, and which steps are hard.

    Parameters
    ----------
    study
        Needs a steps table with times, or signals. Whatever else it has is used: hotspot positions,
        ratings of difficulty, gaze, hands and head, and each run's trial or grade. Without steps,
        whole runs are scored.
    seed
        The same seed gives the same result.
    jobs
        The number of workers, by default one per core. It never changes the result.

    References
    ----------
    Chen, Nakamura and Kondo, arXiv:2003.03025, sections 4 and 5.
    """
    whole = study.has("signals") and "steps" not in study.tables
    recordings = summarize_signals(study) if whole else None
    measured = measure_whole_runs(study, recordings) if recordings else measure(study, jobs=jobs)
    # The matrices are small, and BLAS's own threads would spend longer waiting than working.
    with stage("Assessing skill"), threadpool_limits(1, user_api="blas"):
        scores = score_skill(measured, seed=seed)
        clues = find_clues(measured, seed=seed, jobs=jobs)
        difficulty, habits = class_steps(measured), find_habits(measured)
        heat = gaze_heat(study, measured)
    measures = feature_measures(replace(measured, omissions=()), study)
    return SkillResult(
        measured=measured,
        measures=recordings.measures if recordings else measures,
        scores=scores,
        clues=clues,
        difficulty=difficulty,
        habits=habits,
        heat=heat,
        recordings=recordings,
        settings={"standard": measured.standard, "seed": seed},
        facts=tuple(_findings(measured, scores, difficulty, clues, habits)),
        omissions=(*measured.omissions, *scores.omissions, *clues.omissions),
    )


def _findings(
    measured: Measured, scores: Scores, difficulty: Difficulty, clues: Clues, habits: Habits
) -> Iterator[Finding]:
    """Those of the parts. Where no run has a score, what was measured stands in its place."""
    if measured.units.is_empty():
        several = measured.runs.height > 1
        yield from (*scores.facts, *clues.facts) if several else ()
        yield from _motion(measured.motion)
        yield Finding("skill.whole_runs", {"several": several}, priority=Priority.LIMIT)
        yield from measured.facts
        return
    if scores.weights.is_empty():
        yield from _what_was_measured(measured)
    if measured.runs.height == 1:
        yield Finding("skill.one_run", priority=Priority.LIMIT)
        yield from difficulty.facts if difficulty.steps["hard"].count() else ()
        yield from (fact for fact in clues.facts if fact.priority < Priority.LIMIT)
    else:
        yield from (*scores.facts, *difficulty.facts, *clues.facts, *habits.facts)
    yield from measured.facts


def _motion(motion: pl.DataFrame) -> Iterator[Finding]:
    """The median path of each hand."""
    known = motion.drop_nulls("path")
    if known.height:
        hands = known.group_by("hand", maintain_order=True).agg(pl.col("path").median())
        values = {"hands": hands, "runs": known.n_unique(RUN_KEYS), "axes": known["axes"].max()}
        yield Finding("skill.motion", values, priority=Priority.ANSWER)


def _what_was_measured(measured: Measured) -> Iterator[Finding]:
    """How many steps there are, which is the longest, and in which gaze and head move most."""
    units, runs = measured.units, measured.runs
    times = _by_step(units, "duration_operating" if "duration_operating" in units else "duration")
    values = {"runs": runs.height, "steps": units.height, "seconds": runs["total_duration"].sum()}
    longest = times[0] if len(times) > 1 else None
    yield Finding("skill.measured", values | {"longest": longest}, priority=Priority.ANSWER)
    for channel in ("gaze", "head"):
        column = f"{channel}_velocity_operating"
        if column in units and len(speeds := _by_step(units, column)) > 1 and speeds[-1][1]:
            (fastest, high), (slowest, low) = speeds[0], speeds[-1]
            yield Finding(
                "skill.fastest_movement",
                {"channel": channel, "fastest": fastest, "slowest": slowest, "ratio": high / low},
                priority=Priority.ANSWER,
            )


def _by_step(units: pl.DataFrame, column: str) -> list[tuple[str, float]]:
    """Each step's mean, the largest first."""
    means = units.select("step", column).drop_nulls().group_by("step", maintain_order=True).mean()
    return means.sort(column, descending=True, maintain_order=True).rows()
