"""What one more column or table would add to an analysis."""

from collections.abc import Iterator

from praxigram.analyze.analysis import Analysis
from praxigram.competency import CompetencyResult, PerformanceResult
from praxigram.metrics import MetricsResult
from praxigram.profiles import ProfilesResult
from praxigram.shapes import ShapeResult
from praxigram.skill import SkillResult
from praxigram.study import Study
from praxigram.wording import listed

_METRIC_COLUMNS = {
    "Agility": ("events", ("speed",)),
    "Aggressiveness": ("events", ("mode",)),
    "Score": ("runs", ("targets", "targets_detected", "vehicles", "vehicles_lost")),
    "Consumption": ("runs", ("fuel_start", "fuel_end")),
}


def suggest(analysis: Analysis) -> tuple[str, ...]:
    """Sentences that each name something to add and what it would give, the most useful first."""
    kinds = (_for_scores, _for_steps, _for_events, _for_runs, _for_tracks)
    return tuple(sentence for kind in kinds for sentence in kind(analysis))


def _has(study: Study, table: str, column: str) -> bool:
    values = study.table(table).get_column(column, default=None) if study.has(table) else None
    return values is not None and values.null_count() < len(values)


def _for_scores(analysis: Analysis) -> Iterator[str]:
    if competency := analysis.first(CompetencyResult):
        if competency.standing is None:
            yield (
                "A references table (task, baseline, target) would put the tasks on one scale, "
                "and give competency scores and aggregates with intervals."
            )
        elif len(competency.standing.behaviours) < 2:
            yield (
                "A suite.toml that says which tasks test which behaviour would show what each "
                "operator is good at."
            )
    if performance := analysis.first(PerformanceResult):
        if not _has(analysis.study, "scores", "timestep"):
            yield "A timestep column in scores would give curves, and the length of each run."
        if not performance.usage:
            yield (
                "A cumulative_input_tokens or cumulative_api_calls column in scores would set "
                "score against cost."
            )


def _for_steps(analysis: Analysis) -> Iterator[str]:
    study = analysis.study
    if not study.has("steps"):
        if study.has("signals"):
            yield (
                "A steps table (run, step, start, end) would show who is skilled, which steps are "
                "hard and how the task is done. Fill in the output folder’s steps_template.csv, "
                "and give it as a further input."
            )
        return
    if not (_has(study, "steps", "start") or _has(study, "steps", "duration")):
        yield "Start and end columns in steps would show who is quick, and which steps are slow."
    elif not study.has("signals"):
        yield (
            "A signals table (run, time, gaze_x, gaze_y) would show who searches before acting, "
            "and who checks while acting."
        )
    elif not _has(study, "steps", "x"):
        yield "The x and y of each step would show how far the gaze and the hand are from it."
    elif not _has(study, "signals", "hand_x"):
        yield "Columns hand_x and hand_y in signals would tell looking for a step from reaching it."


def _for_events(analysis: Analysis) -> Iterator[str]:
    study = analysis.study
    # A simulator's logs hold what they hold. Only a user's own table can be given more.
    if not study.has("events") or _has(study, "runs", "log_format"):
        return
    measured = (metrics := analysis.first(MetricsResult)) and metrics.table.height
    if not measured and "alert" not in study.events["kind"]:
        yield "Events of the kind alert would give the metrics, which rest on how alerts are met."
    for metric, (table, columns) in _METRIC_COLUMNS.items() if measured else ():
        if lacking := [column for column in columns if not _has(study, table, column)]:
            noun = "Columns" if len(lacking) > 1 else "A column"
            yield f"{noun} {listed(lacking)} in {table} would give {metric}."
    if not study.has("steps") and not _has(study, "events", "label"):
        yield "A label column in events, naming each action, would show how the task is done."


def _for_runs(analysis: Analysis) -> Iterator[str]:
    study, profiles = analysis.study, analysis.first(ProfilesResult)
    of_people = bool(analysis.first(SkillResult) or (profiles and not profiles.basis))
    if not of_people and not study.has("events"):
        return
    if not _has(study, "runs", "operator"):
        yield "An operator column would give a page for each operator, with what to practise next."
    elif not _has(study, "runs", "trial") and study.runs["operator"].is_duplicated().any():
        yield "A trial column (1 for an operator’s first attempt) would give learning curves."
    if of_people and not _has(study, "runs", "grade") and not (profiles and profiles.label):
        tested = "the skill score" if analysis.first(SkillResult) else "the profiles"
        yield f"A grade column in runs would test {tested} against an outside judgement."


def _for_tracks(analysis: Analysis) -> Iterator[str]:
    shape, study = analysis.first(ShapeResult), analysis.study
    if not shape or analysis.is_aside(shape) or not study.has("tracks"):
        return
    if not shape.settings.get("driver"):
        yield (
            "A role column that marks one individual as the driver would show how the group "
            "responds to it, with a simulator. If it has another name, use `praxigram shape "
            "--driver ROLE`."
        )
    if not _has(study, "tracks", "time"):
        yield "A time column in seconds would give speeds per second, not per frame."
