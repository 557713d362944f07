"""All the measures of a study's runs, from whichever results supply them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from praxigram.competency import PerformanceResult, summarize_performance
from praxigram.errors import InputError
from praxigram.gaze import GazeResult, analyze_gaze, has_areas, has_gaze, is_gaze_measure
from praxigram.gaze.measures import withheld_omissions
from praxigram.metrics import MetricsResult, compute_metrics
from praxigram.study import RUN_KEYS, Measure, Measures, Omission, Study
from praxigram.study.bookkeeping import measure_columns
from praxigram.study.columns import plain_name
from praxigram.study.endings import score_faults, without_crashes
from praxigram.study.measure import SKILL, Direction, measure_of
from praxigram.study.measures import beside
from praxigram.study.schema import HANDS
from praxigram.suites import Suite, suite_of
from praxigram.wording import listed

if TYPE_CHECKING:
    from praxigram.shapes import ShapeResult
    from praxigram.skill import SkillResult

_DRIVERS = {"driver", "dog", "sheepdog", "robot", "predator", "pursuer"}


def measure_runs(
    study: Study,
    *,
    metrics: MetricsResult | None = None,
    performance: PerformanceResult | None = None,
    skill: SkillResult | None = None,
    gaze: GazeResult | None = None,
    shape: ShapeResult | None = None,
    suite: Suite | str | Path | None = None,
    columns: Sequence[str] | None = None,
    also: Sequence[str] = (),
) -> Measures:
    """Gather the measures of each run, with what they mean.

    Logs give their metrics. Any other study gives its scores, the time that its steps took, and the
    columns of numbers in its runs table that are no ids, counters or clocks. Registered measures
    are added to either, and so is the motion of the hands. So are the measures of gaze, if the
    study has areas of interest or little else than gaze. Any feature of gaze or skill can be named.
    A study of little else than tracks gives the measures of its group, which can be named in any.

    Parameters
    ----------
    metrics, performance, gaze, shape
        Results already drawn from this study, which are then not computed again.
    skill
        The study's skill, to add its score.
    suite
        Says which end of the score, or of its measures, is better. By default the study's own.
    columns
        The measures to take, in place of those. Any column of numbers will do.
    also
        Columns to take as well.
    """
    suite = suite_of(study, suite)
    if metrics is None and study.has("events"):
        metrics = compute_metrics(study)
    if metrics is not None and metrics.table.height:
        measures = metrics.measures
    else:
        measures = _of_outcomes(study, performance, suite, default=columns is None)
    if skill is not None and skill.scores.runs["skill"].count():
        # Runs that have steps may have no log, or one that the metrics excluded.
        every = beside(study.runs.select(RUN_KEYS), measures.runs)
        measures = replace(measures, runs=every).adding(skill.scores.runs, SKILL)
    named, withheld = [*(columns or ()), *also], tuple[Omission, ...]()
    measures = _with_movement(measures, skill, named, default=columns is None)
    measures = with_group(measures, named, shape, default=columns is None)
    if (columns is None and _is_about_gaze(study)) or (has_gaze(study) and lacks(measures, named)):
        measures, withheld = _with_gaze(measures, gaze, named)
    if columns is not None or also:
        chosen = measures.choose([*(measures.names if columns is None else columns), *also])
        told = dict.fromkeys((*measures.omissions, *chosen.omissions))
        kept = (one for one in told if columns is None or one.code in ("broke_off", "tiny_value"))
        measures = replace(chosen, omissions=tuple(kept))
    if withheld:
        measures = replace(measures, omissions=(*measures.omissions, *withheld))
    ends = {plain_name(name): one.better for name, one in (suite.measures if suite else {}).items()}
    return measures.describing(
        *(replace(m, better=ends[key]) for m in measures if (key := plain_name(m.name)) in ends)
    )


def may_have_measures(study: Study) -> bool:
    """Whether `measure_runs` could find any, which is told without computing metrics."""
    measured = study.has("events") or study.has("scores") or measure_columns(study.runs)[0]
    moving = has_hands(study) or _is_about_gaze(study)
    return bool(measured or moving or len(Measures.of(study, study.runs, ())))


def lacks(measures: Measures, names: Sequence[str]) -> bool:
    """Whether any of these names is no column of the runs."""
    try:
        return not all(map(measures.find, names))
    except InputError:
        return True


def _is_about_gaze(study: Study) -> bool:
    """Elsewhere, each measure that nobody asked for would cost the others some of their power."""
    alone = not any(map(study.has, ("steps", "events", "scores")))
    return has_gaze(study) and (alone or has_areas(study))


def _with_gaze(
    measures: Measures, gaze: GazeResult | None, named: Sequence[str]
) -> tuple[Measures, tuple[Omission, ...]]:
    """With the measures of gaze, and why values of them are withheld, unless a result says that."""
    told = gaze is not None
    try:
        gaze = gaze or analyze_gaze(measures.study)
    except InputError as error:
        if any(map(is_gaze_measure, named)):
            raise
        return measures, (Omission("metric", str(error), ("the measures of gaze",), "no_gaze"),)
    every = beside(measures.study.runs.select(RUN_KEYS), measures.runs)
    measures = replace(measures, runs=every).adding(gaze.measures.runs, *gaze.measures)
    withheld, wanted = gaze.withheld, set(map(plain_name, named))
    if asked := [
        name for name in withheld["measure"].unique().sort() if plain_name(name) in wanted
    ]:
        withheld = withheld.filter(pl.col("measure").is_in(asked))
    for name in asked:
        if name not in measures.runs.columns:
            reasons = listed(
                one.reason for one in withheld_omissions(withheld.filter(measure=name))
            )
            raise InputError(f"No run's gaze supports {name}: {reasons}.")
    return measures, () if told else tuple(withheld_omissions(withheld))


def likely_driver(study: Study) -> str | None:
    """The one role of the tracks that is named like a driver, if there is one."""
    if not study.meets(["tracks.role"]):
        return None
    roles = set(study.table("tracks")["role"].drop_nulls().unique().str.to_lowercase())
    drivers = roles & _DRIVERS
    return drivers.pop() if len(drivers) == 1 < len(roles) else None


def with_group(
    measures: Measures, named: Sequence[str], shape: ShapeResult | None = None, *, default: bool
) -> Measures:
    """Add the `named` measures of a tracked group and, by `default`, all if it has only tracks.

    A column of the user's own wins over a measure of the same name.
    """
    study, asked = measures.study, set(map(plain_name, named))
    if not study.has("tracks"):
        return measures
    from praxigram.shapes.collective import GROUP_MEASURES, measure_group
    from praxigram.shapes.tracking import group_frames

    everything = default and not any(map(study.has, ("steps", "events", "scores")))
    taken = set(map(plain_name, measures.runs.columns))
    wanted = {m.name for m in GROUP_MEASURES if everything or asked & {m.name, plain_name(m.title)}}
    if not wanted - taken:
        return measures
    if (group := shape.group if shape else None) is None:
        try:
            frames = group_frames(study, driver=likely_driver(study))
        except InputError as error:
            lost = Omission("metric", str(error), ("the measures of the group",), "no_group")
            return replace(measures, omissions=(*measures.omissions, lost))
        group = measure_group(frames)
        measures = replace(measures, omissions=(*measures.omissions, *frames.omissions))
    return measures.adding(group.by_run, *(m for m in group.described if m.name in wanted - taken))


def has_hands(study: Study) -> bool:
    """Whether the signals follow a hand."""
    return any(study.meets([f"signals.{hand}_x", f"signals.{hand}_y"]) for hand in HANDS)


def _with_movement(
    measures: Measures, skill: SkillResult | None, named: Sequence[str], *, default: bool
) -> Measures:
    """Add the features of the signals that are `named` and, by `default`, the hands' motion.

    Beside steps, a hand without a side is measured step by step, and must be named.
    """
    study, wanted = measures.study, set(map(plain_name, named))
    if not study.has("signals"):
        return measures
    from praxigram.skill import summarize_signals
    from praxigram.skill.features import measure
    from praxigram.skill.measured import OF_HANDS, OF_UNITS, TOTAL_PATH, feature_measures

    steps = study.has("steps")
    sided = any(study.meets([f"signals.{side}_x"]) for side in ("left", "right"))
    if default and (sided or (has_hands(study) and not steps)):
        wanted |= {feature.name for feature in OF_HANDS}
    known = {f.name for f in (*OF_UNITS, *OF_HANDS, TOTAL_PATH)}
    wanted = (wanted & known) - set(map(plain_name, measures.runs.columns))
    if not wanted:
        return measures
    lost: tuple[Omission, ...] = ()
    if skill:
        found = skill.measures
    elif steps:
        found = feature_measures(measure(study), study)
        lost = found.omissions
    else:
        found, lost = (summary := summarize_signals(study)).measures, summary.omissions
    measures = replace(measures, omissions=(*measures.omissions, *lost))
    return measures.adding(found.runs, *(one for one in found if one.name in wanted))


def _of_outcomes(
    study: Study, performance: PerformanceResult | None, suite: Suite | None, *, default: bool
) -> Measures:
    """The runs with their scores. Without `default`, a typo in a column not named is no error."""
    table, broken = (study.runs, ()) if study.has("scores") else without_crashes(study.runs)
    if study.has("scores"):
        scores = study.table("scores").drop("trial", strict=False)
        several = "timestep" in scores.columns or scores.select(RUN_KEYS).is_duplicated().any()
        if several or score_faults(study).count():
            summary = performance or summarize_performance(study, suite=suite)
            finals = summary.runs.select(*RUN_KEYS, "score")
            scores = finals if several else beside(scores.drop("score"), finals)
            broken = tuple(one for one in summary.omissions if one.code == "broke_off")
        table = beside(table.drop(set(scores.columns) - set(RUN_KEYS), strict=False), scores)
    better = performance.settings["better"] if performance else suite.better if suite else "higher"
    ends: dict[str, Direction] = {"grade": "higher", "score": better}
    if timed := study.meets(["steps.start", "steps.end"]):
        ends["duration"] = "lower"
    units = {"duration": "s"} if timed else {}
    names, omissions = measure_columns(table, stated=study.meanings)
    described: list[Measure] = [
        replace(one, better=ends.get(name, one.better), unit=units.get(name, one.unit))
        for name in names
        for one in [measure_of(name, table.columns)]
        if default or (name in ends and table[name].dtype != pl.String)
    ]
    return Measures.of(study, table, described, omissions=(*omissions, *broken))
