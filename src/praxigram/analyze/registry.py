"""The analyses that `analyze` can run, what each needs, and the plan that runs them."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from inspect import Parameter, signature
from typing import Any, NamedTuple

import polars as pl

from praxigram.analyze.measuring import measure_runs
from praxigram.errors import FailureError, InputError
from praxigram.registry import Registry, load_plugins
from praxigram.study import Finding, Omission, Result, Study
from praxigram.study.attempts import FAILED, Attempts
from praxigram.study.finding import TEMPLATES
from praxigram.study.values import plain_frame
from praxigram.wording import listed

OPTIONS: Mapping[str, Any] = {
    "suite": None,
    "references": None,
    "columns": None,
    "label": None,
    "seed": 0,
    "jobs": None,
}
"""The options of a plan, with their defaults. An analysis gets those that it has parameters for."""

_NAME = re.compile(r"[a-z][a-z0-9_]{0,60}")


@dataclass(frozen=True)
class Outcome:
    """What a plug-in's analysis returns, unless it has a `Result` class of its own.

    Attributes
    ----------
    tables
        Polars or pandas frames, by the names of their CSV files. The main one comes first.
    facts
        What it found. Each code needs a template, which `register_analysis` takes.
    charts
        Vega-Lite specifications that hold their own data, by their titles.
    omissions
        What it left out.
    """

    tables: Mapping[str, Any] = field(default_factory=dict)
    facts: Sequence[Finding] = ()
    charts: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    omissions: Sequence[Omission] = ()


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class _OutcomeResult(Result):
    outcome: Outcome

    def tables(self) -> dict[str, pl.DataFrame]:
        return dict(self.outcome.tables)

    def charts(self) -> dict[str, dict[str, Any]]:
        return {title: dict(spec) for title, spec in self.outcome.charts.items()}


class _Step(NamedTuple):
    title: str
    label: str
    needs: tuple[str, ...]
    when: Callable[..., Any] | None
    run: Callable[..., Any]


ANALYSES: Registry[_Step] = Registry("analysis")


def register_analysis(
    name: str,
    *,
    title: str = "",
    label: str = "",
    needs: Sequence[str] = (),
    when: Callable[..., Any] | None = None,
    templates: Mapping[str, str] | None = None,
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Have `analyze` run a function on every study that has what it needs.

    The function's parameters are filled by their names: `study`; `measures`, the study's
    `Measures`; the options `seed`, `jobs`, `suite`, `references`, `columns` and `label`; and any
    other analysis, such as `metrics` or `skill`, for its result. If that result is missing, a
    parameter with a default gets None, and one without means that the function is not run. It
    returns an `Outcome`, a `Result`, several of those, or None if it has nothing to say.

    The decorated name takes a Study and those options, and gives the analysis's first result.

    Parameters
    ----------
    name
        Its key in an `Analysis` and in `results.json`: lower-case letters, digits and underscores.
    title
        The heading of an `Outcome` in the report. By default, its name.
    label
        What it gives, as in "There are no learning curves".
    needs
        Tables, such as "events", and columns, such as "runs.trial".
    when
        A further condition. Its parameters are filled in the same way.
    templates
        The sentences of its findings, as Jinja templates. That of "NAME.best" is under "best".
    """
    _require_name(name)
    title = title or name.replace("_", " ").capitalize()
    checked = Study.checked_needs(needs)

    def register(run: Callable[..., Any]) -> Callable[..., Any]:
        step = _Step(title, label or f"results of “{title}”", checked, when, run)
        ANALYSES.add(name, step, owner=run.__module__)
        for code, template in (templates or {}).items():
            TEMPLATES.add(f"{name}.{code}", template, owner=run.__module__)

        def alone(study: Study, **options: Any) -> Result:
            plan = Plan(study, options)
            if (result := plan.result(name)) is None:
                raise plan.why_nothing(f"This study lacks what {step.title} needs.")
            return result

        alone.__name__, alone.__doc__ = run.__name__, run.__doc__
        return alone

    return register


class Plan:
    """Runs the registered analyses on one study, each once, and after those that it asks for."""

    def __init__(self, study: Study, options: Mapping[str, Any]) -> None:
        if unknown := [name for name in options if name not in OPTIONS]:
            raise TypeError(f"There is no option {unknown[0]}. Use {listed(OPTIONS, last='or')}.")
        self.study, self.attempt = study, Attempts()
        self._given = {**OPTIONS, **options, "study": study}
        self._done: dict[str, tuple[Result, ...]] = {}

    def everything(self) -> list[Result]:
        """The results of all that the study allows, in the order of registration."""
        self.attempt.skipped += (
            Omission("analysis", reason, (f"results of the plug-in {name}",), FAILED)
            for name, reason in load_plugins().items()
        )
        return [result for name in ANALYSES for result in self._results(name)]

    def result(self, name: str) -> Result | None:
        """The first result of one analysis, if it could run."""
        return next(iter(self._results(name)), None)

    def why_nothing(self, otherwise: str) -> Exception:
        """The error to raise when what was asked for has no result."""
        reasons = " ".join(dict.fromkeys(each.reason for each in self.attempt.skipped))
        ours = any(each.code == FAILED for each in self.attempt.skipped)
        return (FailureError if ours else InputError)(reasons or otherwise)

    def _results(self, name: str) -> tuple[Result, ...]:
        if name not in self._done:
            step, self._done[name] = ANALYSES[name], ()  # One that asks for itself gets nothing.
            if self.study.meets(step.needs):
                work = partial(self._run, name, step)
                self._done[name] = self.attempt(step.label, work, by=step.run.__module__) or ()
        return self._done[name]

    def _run(self, name: str, step: _Step) -> tuple[Result, ...]:
        if step.when and not self._call(step.when):
            return ()
        found = self._call(step.run)
        several = () if found is None else found if isinstance(found, list | tuple) else (found,)
        results = tuple(
            replace(_as_result(one, name, step.title), source=self.study) for one in several
        )
        for result in results:
            _ = result.findings  # A finding that has no words fails here, and costs only its own.
        return results

    def _call(self, function: Callable[..., Any]) -> Any:
        arguments = {}
        for name, parameter in signature(function).parameters.items():
            needed = parameter.default is Parameter.empty
            if name in self._given:
                arguments[name] = self._given[name]
            elif name == "measures":
                arguments[name] = self._given[name] = self._call(measure_runs)
            elif name in ANALYSES:
                arguments[name] = self.result(name)
                if needed and arguments[name] is None:
                    return None
            elif needed and parameter.kind not in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD):
                known = listed([*self._given, "measures", *ANALYSES], most=40, last="or")
                raise TypeError(f"Nothing fills the parameter {name}. Use {known}.")
        return function(**arguments)


def _as_result(found: object, name: str, title: str) -> Result:
    if isinstance(found, Outcome):
        tables = {table: plain_frame(frame, table) for table, frame in found.tables.items()}
        kind = type(
            title.title().replace(" ", ""), (_OutcomeResult,), {"name": name, "title": title}
        )
        outcome = replace(found, tables=tables)
        found = kind(
            outcome=outcome, facts=tuple(outcome.facts), omissions=tuple(outcome.omissions)
        )
        for table in tables:
            _require_name(table)
    if not isinstance(found, Result):
        raise TypeError(f"It returned a {type(found).__name__}, and not an Outcome or a Result.")
    return found


def _require_name(name: str) -> None:
    """Names become files and anchors."""
    if not _NAME.fullmatch(name):
        raise ValueError(f"{name!r} is no name. Use lower-case letters, digits and underscores.")
