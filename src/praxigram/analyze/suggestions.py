"""What one more column or table would add to an analysis."""

from collections.abc import Iterator

from praxigram.analyze import kinds
from praxigram.analyze.analysis import Analysis
from praxigram.analyze.measuring import has_hands
from praxigram.compare import condition_columns
from praxigram.competency import CompetencyResult, PerformanceResult
from praxigram.competency.scoring.result import RateStanding
from praxigram.metrics import MetricsResult
from praxigram.study import Finding

_METRIC_COLUMNS = {
    "Agility": ("events", ("speed",)),
    "Aggressiveness": ("events", ("mode",)),
    "Score": ("runs", ("targets", "targets_detected", "vehicles", "vehicles_lost")),
    "Consumption": ("runs", ("fuel_start", "fuel_end")),
}


def suggest(analysis: Analysis) -> tuple[Finding, ...]:
    """Findings that each name something to add and what it would give, the most useful first."""
    kinds = (_for_conditions, _for_scores, _for_steps, _for_events, _for_runs, _for_tracks)
    return tuple(hint for kind in kinds for hint in kind(analysis))


def _for_conditions(analysis: Analysis) -> Iterator[Finding]:
    """Runs without operators are not compared unasked, since some may be by one person."""
    runs = analysis.study.runs
    if not runs["operator"].count() and (
        names := condition_columns(runs.with_columns(operator="run"))
    ):
        yield Finding("suggestion.compare", subject=names[0])


def _for_scores(analysis: Analysis) -> Iterator[Finding]:
    if competency := analysis.first(CompetencyResult):
        if competency.standing is None:
            yield Finding("suggestion.references")
        elif len(competency.standing.behaviours) < 2:
            yield Finding("suggestion.suite")
    if performance := analysis.first(PerformanceResult):
        rated = competency and isinstance(competency.standing, RateStanding)
        if not rated and not analysis.study.meets(["scores.timestep"]):
            yield Finding("suggestion.timestep")
        if not performance.usage and performance.outcomes.costs.is_empty():
            yield Finding("suggestion.cost")


def _for_steps(analysis: Analysis) -> Iterator[Finding]:
    study = analysis.study
    if not study.has("steps"):
        if study.has("signals"):
            yield Finding("suggestion.steps")
        return
    if not (study.meets(["steps.start"]) or study.meets(["steps.duration"])):
        yield Finding("suggestion.step_times")
    elif not study.has("signals"):
        yield Finding("suggestion.signals")
    elif not study.meets(["steps.x"]):
        yield Finding("suggestion.step_places")
    elif not has_hands(study):
        yield Finding("suggestion.hand")


def _for_events(analysis: Analysis) -> Iterator[Finding]:
    study = analysis.study
    # A simulator's logs hold what they hold. Only a user's own table can be given more.
    if not study.has("events") or study.meets(["runs.log_format"]) or study.own_measures:
        return
    measured = (metrics := analysis.first(MetricsResult)) and metrics.table.height
    if not measured and "alert" not in study.events["kind"]:
        yield Finding("suggestion.alerts")
    for metric, (table, columns) in _METRIC_COLUMNS.items() if measured else ():
        if lacking := [column for column in columns if not study.meets([f"{table}.{column}"])]:
            yield Finding("suggestion.metric", {"columns": lacking, "table": table}, subject=metric)
    if not study.has("steps") and not study.meets(["events.label"]):
        yield Finding("suggestion.label")


def _for_runs(analysis: Analysis) -> Iterator[Finding]:
    study, profiles = analysis.study, kinds.PROFILES.first(analysis.results)
    of_people = bool(kinds.SKILL.first(analysis.results) or (profiles and not profiles.basis))
    if not of_people and not study.has("events"):
        return
    if not study.meets(["runs.operator"]):
        yield Finding("suggestion.operator")
    elif not study.meets(["runs.trial"]) and study.runs["operator"].is_duplicated().any():
        yield Finding("suggestion.trial")
    if (
        of_people
        and not study.meets(["runs.grade"])
        and not (profiles and profiles.settings["label"])
    ):
        yield Finding(
            "suggestion.grade", {"skill": kinds.SKILL.first(analysis.results) is not None}
        )


def _for_tracks(analysis: Analysis) -> Iterator[Finding]:
    shape, study = kinds.SHAPE.first(analysis.results), analysis.study
    if not shape or analysis.is_aside(shape) or not study.has("tracks"):
        return
    if not shape.settings.get("driver"):
        yield Finding("suggestion.driver")
    if not study.meets(["tracks.time"]):
        yield Finding("suggestion.time")
