"""Competencies that rest on the measures of runs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl
from polars import col

from praxigram.competency.classes.standing import Scored, class_findings, class_standing, suite_note
from praxigram.competency.scoring.result import CompetencyResult
from praxigram.errors import InputError
from praxigram.estimates import Overall, fit_measure
from praxigram.estimates.reliability import unreliable_parts
from praxigram.estimates.standing import OVERALL
from praxigram.study import RUN_KEYS, Finding, Measure, Measures, Omission, Priority
from praxigram.study.kinds import AGENT, kinds_of
from praxigram.study.measure import KNOWN
from praxigram.study.result import run_names
from praxigram.study.schema import SAME_TASK
from praxigram.suites import FOR_METRICS, Behaviour, MeasureScale, Suite, is_for_metrics, load_suite
from praxigram.wording import listed, named, quoted

_NO_TASK = "(no task)"


@dataclass(frozen=True)
class ScoredRuns:
    """Each run's value in each behaviour, from 0 to 1, and its overall value.

    Attributes
    ----------
    overall
        Its measures also have a column for each behaviour, named by `column_of`.
    behaviours
        The measures that each scored behaviour rests on, by its code.
    """

    overall: Overall
    suite: Suite
    behaviours: Mapping[str, Sequence[str]]
    facts: tuple[Finding, ...]
    omissions: tuple[Omission, ...]


def column_of(behaviour: str) -> str:
    """The column of a behaviour's values."""
    return f"__in_{behaviour}__"


def score_runs(measures: Measures, suite: Suite) -> ScoredRuns:
    """Score each run on those of a suite's behaviours that rest on measures.

    `measures` has those of the suite's measures that are known, under the suite's names.
    """
    runs, unplaced = _placed(measures.runs, suite)
    tasks, wanted = runs[SAME_TASK], suite.measured

    def present(names: Sequence[str]) -> list[str]:
        return [name for name in names if name in measures.names and runs[name].count()]

    used = {code: present(one.measures) or present(one.fallback) for code, one in wanted.items()}
    known = list(dict.fromkeys(name for names in used.values() for name in names))
    keys = tasks.replace({name: suite.key_of(name) for name in tasks.unique()})
    linear = {name: _linear(runs[name], keys, suite.measures[name], suite) for name in known}
    values = {
        code: _value(
            [linear[name].clip(0, 1) for name in used[code]], keys, [*map(suite.key_of, one.tasks)]
        )
        for code, one in wanted.items()
    }
    values = {code: own for code, own in values.items() if own.count()}
    if not values:
        raise InputError(_nothing_to_score(suite, known))
    overall = _mean_of_all(tasks, list(values.values()), [wanted[code].weight for code in values])
    if not overall.count():
        raise InputError(
            f"No run has all the measures of its task, out of {listed(map(quoted, known))}. "
            "Put the measures of one run in one row, or give a suite with fewer."
        )
    columns = {OVERALL: overall} | {column_of(code): own for code, own in values.items()}
    scored = replace(
        measures,
        runs=runs.with_columns(**columns),
        described=(*measures, *(Measure(name, better="higher") for name in columns)),
    )
    weights = dict.fromkeys((name for code in values for name in used[code]), 0.0)
    for code in values:
        for name in used[code]:
            sign = 1 if suite.measures[name].better == "higher" else -1
            weights[name] += sign * wanted[code].weight / len(used[code])
    agents = [name for name, kind in kinds_of(measures.study).items() if kind == AGENT]
    outsiders = () if runs["operator"].is_in(agents).all() else tuple(agents)
    return ScoredRuns(
        Overall(scored, weights, outsiders),
        suite,
        {code: used[code] for code in values},
        tuple(_off_scale(runs, linear)),
        (
            *measures.omissions,
            *unplaced,
            *_not_scored(suite, known, list(values)),
            *_unknown_tasks(suite, set(keys.unique())),
            *_incomplete(runs.filter(overall.is_null())),
        ),
    )


def score_measures(scored: ScoredRuns) -> CompetencyResult:
    """The competencies of the operators of some scored runs."""
    suite, overall, measures = scored.suite, scored.overall, scored.overall.measures
    behaviours = {
        code: Scored(
            suite.behaviours[code].name or code,
            _meaning(suite.behaviours[code], used, suite),
            fit_measure(measures, column_of(code), outsiders=overall.outsiders),
        )
        for code, used in scored.behaviours.items()
    }
    values = {f"in_{code}": measures.runs[column_of(code)] for code in behaviours}
    table = measures.runs.select(*RUN_KEYS[:2], task=SAME_TASK, overall=OVERALL, **values)
    assert overall.fitted  # `score_runs` has left runs to score.
    operators, standing = class_standing(table, overall.fitted, behaviours, suite_note(suite))
    kinds, scale = kinds_of(measures.study), "default" if is_for_metrics(suite) else "suite"
    return CompetencyResult(
        settings={"suite": suite.name, "measures": list(overall.weights)},
        facts=(
            *class_findings(standing, kinds, scale),
            *unreliable_parts(measures, overall.weights),
            *scored.facts,
        ),
        omissions=scored.omissions,
        basis="metrics",
        operators=operators,
        standing=standing,
        kinds=kinds,
    )


def _placed(runs: pl.DataFrame, suite: Suite) -> tuple[pl.DataFrame, list[Omission]]:
    """The runs that can be credited to someone, with the suite's names for their tasks."""
    if not runs["operator"].count():
        raise InputError(
            "No run names its operator, so nobody can be scored. Add an operator column, or say "
            "which it is with --column operator=NAME."
        )
    faults = {"operator": "it names no operator"}
    if 2 * runs["task"].count() > runs.height:
        faults["task"] = "its task is not known"
    omissions = []
    for key, reason in faults.items():
        if names := run_names(runs.filter(col(key).is_null())):
            omissions.append(
                Omission("run", f"from the competencies, as {reason}", names, f"no_{key}")
            )
            runs = runs.drop_nulls(key)
    spelt = {name: suite.name_of(name) or name for name in runs["task"].drop_nulls().unique()}
    task = col("task").replace(spelt).fill_null(_NO_TASK).alias(SAME_TASK)
    return runs.with_columns(task), omissions


def _linear(values: pl.Series, keys: pl.Series, measure: MeasureScale, suite: Suite) -> pl.Series:
    own = {suite.key_of(task): scale for task, scale in measure.tasks.items()}
    baseline, target = (
        keys.replace_strict(
            {task: getattr(scale, end) for task, scale in own.items()},
            default=getattr(measure, end),
            return_dtype=pl.Float64,
        )
        for end in ("baseline", "target")
    )
    return (values - baseline) / (target - baseline)


def _value(measures: Sequence[pl.Series], keys: pl.Series, tasks: Sequence[str]) -> pl.Series:
    value = _mean_of_all(keys, measures)
    return pl.select(pl.when(keys.is_in(tasks)).then(value)).to_series() if tasks else value


def _mean_of_all(
    tasks: pl.Series, parts: Sequence[pl.Series], weights: Sequence[float] = ()
) -> pl.Series:
    """Each run's weighted mean, if it has every part that any run of its task has.

    A mean of fewer parts would be another quantity, which a missing measure could raise.
    """
    if not parts:
        return pl.repeat(None, len(tasks), dtype=pl.Float64, eager=True)
    table = pl.DataFrame({"task": tasks} | {str(place): part for place, part in enumerate(parts)})
    each = pl.exclude("task")
    lacking = pl.any_horizontal(each.is_null() & each.is_not_null().any().over("task"))
    weighted = [(col(str(place)), w) for place, w in enumerate(weights or [1.0] * len(parts))]
    total = pl.sum_horizontal(part * weight for part, weight in weighted)
    mean = total / pl.sum_horizontal(part.is_not_null() * weight for part, weight in weighted)
    return table.select(pl.when(~lacking).then(mean.fill_nan(None))).to_series()


def _meaning(behaviour: Behaviour, used: Sequence[str], suite: Suite) -> str:
    scales = []
    for name in used:
        measure, title = suite.measures[name], KNOWN[name].title if name in KNOWN else name
        ends = f"{measure.baseline:g} to {measure.target:g}".replace("-", "−")
        span = "scaled by task" if measure.tasks else "" if ends == "0 to 1" else ends
        scales.append(f"{title} ({span})" if span else title)
    where = f", on {listed(map(named, behaviour.tasks))}" if behaviour.tasks else ""
    return f"{behaviour.meaning} It rests on {listed(scales)}{where}.".strip()


def _off_scale(runs: pl.DataFrame, scaled: Mapping[str, pl.Series]) -> Iterator[Finding]:
    """A measure that is always clipped tells nobody apart, which a wrong unit would explain."""
    for name, linear in scaled.items():
        if (above := (linear > 1).all()) or (linear < 0).all():
            values = {"above": above, "lowest": runs[name].min(), "highest": runs[name].max()}
            yield Finding("class.off_scale", values, subject=name, priority=Priority.ALERT)


def _not_scored(suite: Suite, known: Sequence[str], scored: Sequence[str]) -> Iterator[Omission]:
    # The default suite covers several simulators, so most logs lack some of its measures.
    usual = load_suite(FOR_METRICS).behaviours
    own = {code: one for code, one in suite.measured.items() if one != usual.get(code)}
    asked = dict.fromkeys(name for one in own.values() for name in one.measures)
    if absent := tuple(name for name in asked if name not in known):
        yield Omission(
            "metric", "the suite asks for it, but no run has it", absent, "not_in_the_runs"
        )
    if empty := tuple(one.name or c for c, one in own.items() if c not in scored):
        yield Omission(
            "analysis", "no run of this behaviour’s tasks has its measures", empty, "no_runs"
        )


def _unknown_tasks(suite: Suite, keys: set[str]) -> Iterator[Omission]:
    listing: list[Behaviour | MeasureScale] = [*suite.measured.values(), *suite.measures.values()]
    names = dict.fromkeys(task for one in listing for task in one.tasks)
    if absent := tuple(name for name in names if suite.key_of(name) not in keys):
        yield Omission("task", "the suite names it, but no run is of it", absent, "no_runs")


def _incomplete(runs: pl.DataFrame) -> Iterator[Omission]:
    if runs.height:
        reason = (
            "from the overall score, as it lacks a measure or no behaviour is tested on its task"
        )
        yield Omission("run", reason, run_names(runs), "incomplete")


def _nothing_to_score(suite: Suite, known: Sequence[str]) -> str:
    if known:
        return (
            f"No run is of a task that the behaviours of {quoted(suite.name)} list. Check their "
            "names, or leave out tasks to use all."
        )
    return (
        f"No run has a measure of the suite {quoted(suite.name)}: "
        f"{listed(map(quoted, suite.measures), last='or')}. Name its measures after metrics, or "
        "after columns of numbers in the runs table."
    )
