"""Competencies that rest on the measures of runs."""

from collections.abc import Iterator, Mapping, Sequence

import polars as pl
from polars import col

from praxigram.competency.classes.findings import class_findings
from praxigram.competency.classes.standing import Scored, class_standing
from praxigram.competency.scoring.result import CompetencyResult
from praxigram.errors import InputError
from praxigram.study import RUN_KEYS, Omission
from praxigram.study.kinds import AGENT
from praxigram.study.measure import KNOWN
from praxigram.study.result import run_names
from praxigram.suites import Behaviour, MeasureScale, Suite, is_for_metrics
from praxigram.wording import figure, listed, named, quoted

_NO_TASK = "(no task)"


def score_measures(
    runs: pl.DataFrame,
    suite: Suite,
    *,
    kinds: Mapping[str, str],
    omissions: Sequence[Omission] = (),
) -> CompetencyResult:
    """Score each operator on those of a suite's behaviours that rest on measures.

    Parameters
    ----------
    runs
        run, operator, task, and a column of floats for each of the suite's measures that is known.
    omissions
        What was left out in getting them.
    """
    runs, unplaced = _placed(runs.fill_nan(None), suite)
    wanted = suite.measured
    asked = dict.fromkeys(name for one in wanted.values() for name in one.measures)
    known = [name for name in asked if name in runs.columns and runs[name].count()]
    used = {code: [name for name in one.measures if name in known] for code, one in wanted.items()}
    keys = runs["task"].replace({name: suite.key_of(name) for name in runs["task"].unique()})
    linear = {name: _linear(runs[name], keys, suite.measures[name], suite) for name in known}
    values = {
        code: _value(
            [linear[name].clip(0, 1) for name in used[code]], keys, [*map(suite.key_of, one.tasks)]
        )
        for code, one in wanted.items()
    }
    behaviours = {
        code: Scored(one.name or code, _meaning(one, used[code], suite), values[code])
        for code, one in wanted.items()
        if values[code].count()
    }
    if not behaviours:
        raise InputError(_nothing_to_score(suite, known))
    overall = _mean_of_all(runs["task"], [one.values for one in behaviours.values()])
    if not overall.count():
        raise InputError(
            f"No run has all the measures of its task, out of {listed(map(quoted, known))}. "
            "Put the measures of one run in one row, or give a suite with fewer."
        )
    table = runs.select(*RUN_KEYS, overall=overall).with_columns(
        one.values.alias(f"in_{code}") for code, one in behaviours.items()
    )
    agents = [name for name, kind in kinds.items() if kind == AGENT]
    operators, standing = class_standing(
        table,
        overall,
        behaviours,
        outsiders=agents if not runs["operator"].is_in(agents).all() else (),
        note=suite.note,
    )
    own = "Praxigram’s own, unvalidated" if is_for_metrics(suite) else "the suite’s"
    scale = f"{own} scale of 0 to 1"
    return CompetencyResult(
        settings={"suite": suite.name, "measures": known},
        facts=(*class_findings(standing, kinds, scale), *_off_scale(runs, linear)),
        omissions=(
            *omissions,
            *unplaced,
            *_not_scored(suite, known, behaviours),
            *_unknown_tasks(suite, set(keys.unique())),
            *_incomplete(runs.filter(overall.is_null())),
        ),
        basis="metrics",
        operators=operators,
        standing=standing,
        kinds=kinds,
    )


def _placed(runs: pl.DataFrame, suite: Suite) -> tuple[pl.DataFrame, list[Omission]]:
    """The runs that can be credited to someone, under the suite's names for their tasks."""
    if not runs["operator"].count():
        raise InputError(
            "No run names its operator, so nobody can be scored. Add an operator column, or say "
            "which it is with --column operator=NAME."
        )
    faults = {"it names no operator": col("operator").is_null()}
    if 2 * runs["task"].count() > runs.height:
        faults["its task is not known"] = col("task").is_null()
    omissions = []
    for reason, fault in faults.items():
        if (lost := runs.filter(fault)).height:
            omissions.append(
                Omission("run", f"from the competencies, as {reason}", run_names(lost))
            )
            runs = runs.filter(~fault)
    names = {name: suite.name_of(name) or name for name in runs["task"].drop_nulls().unique()}
    return runs.with_columns(col("task").replace(names).fill_null(_NO_TASK)), omissions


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


def _mean_of_all(tasks: pl.Series, parts: Sequence[pl.Series]) -> pl.Series:
    """Each run's mean, if it has every part that any run of its task has.

    A mean of fewer parts would be another quantity, which a missing measure could raise.
    """
    if not parts:
        return pl.repeat(None, len(tasks), dtype=pl.Float64, eager=True)
    table = pl.DataFrame({"task": tasks} | {str(place): part for place, part in enumerate(parts)})
    each = pl.exclude("task")
    lacking = pl.any_horizontal(each.is_null() & each.is_not_null().any().over("task"))
    return table.select(pl.when(~lacking).then(pl.mean_horizontal(each))).to_series()


def _meaning(behaviour: Behaviour, used: Sequence[str], suite: Suite) -> str:
    scales = []
    for name in used:
        measure, title = suite.measures[name], KNOWN[name].title if name in KNOWN else name
        ends = f"{measure.baseline:g} to {measure.target:g}".replace("-", "−")
        span = "scaled by task" if measure.tasks else "" if ends == "0 to 1" else ends
        scales.append(f"{title} ({span})" if span else title)
    where = f", on {listed(map(named, behaviour.tasks))}" if behaviour.tasks else ""
    return f"{behaviour.meaning} It rests on {listed(scales)}{where}.".strip()


def _off_scale(runs: pl.DataFrame, scaled: Mapping[str, pl.Series]) -> Iterator[str]:
    """A measure that is always clipped tells nobody apart, which a wrong unit would explain."""
    for name, linear in scaled.items():
        for outside, where in (
            (linear > 1, "beats the target"),
            (linear < 0, "is worse than the baseline"),
        ):
            if outside.all():
                low, high = runs.select(low=col(name).min(), high=col(name).max()).row(0)
                yield (
                    f"Every run {where} of {name}, whose values are {figure(low)} to "
                    f"{figure(high)}. Check the suite’s figures and their unit."
                )


def _not_scored(
    suite: Suite, known: Sequence[str], scored: Mapping[str, Scored]
) -> Iterator[Omission]:
    # The default suite covers several simulators, so most logs lack some of its measures.
    if is_for_metrics(suite):
        return
    asked = dict.fromkeys(name for one in suite.measured.values() for name in one.measures)
    if absent := tuple(name for name in asked if name not in known):
        yield Omission("metric", "the suite asks for it, but no run has it", absent)
    if empty := tuple(one.name or c for c, one in suite.measured.items() if c not in scored):
        yield Omission("analysis", "no run of this behaviour’s tasks has its measures", empty)


def _unknown_tasks(suite: Suite, keys: set[str]) -> Iterator[Omission]:
    listing: list[Behaviour | MeasureScale] = [*suite.measured.values(), *suite.measures.values()]
    names = dict.fromkeys(task for one in listing for task in one.tasks)
    if absent := tuple(name for name in names if suite.key_of(name) not in keys):
        yield Omission("task", "the suite names it, but no run is of it", absent)


def _incomplete(runs: pl.DataFrame) -> Iterator[Omission]:
    if runs.height:
        reason = (
            "from the overall score, as it lacks a measure or no behaviour is tested on its task"
        )
        yield Omission("run", reason, run_names(runs))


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
