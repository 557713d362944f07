"""Every run with its figures and its timeline, packed for the page's script to open on demand."""

import base64
import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl
from polars import col

from praxigram.analyze import Analysis
from praxigram.analyze.operators import OperatorsResult
from praxigram.competency import PerformanceResult
from praxigram.metrics import MetricsResult
from praxigram.profiles import AssignResult, ProfilesResult
from praxigram.report.formatting import clock_times, decimals_for, shortened
from praxigram.report.roster import roster_of
from praxigram.skill import SkillResult
from praxigram.study import RUN_KEYS, Study
from praxigram.study.columns import plain_name
from praxigram.tasks import CheckResult

# Packed, a figure takes about 3 bytes of the page, and a mark of a timeline about 6.
_MOST_CELLS = 650_000
_MOST_MARKS, _MOST_MARKS_OF_A_RUN, _MOST_POINTS_OF_A_RUN = 150_000, 1_000, 60
_MOST_COLUMNS = 40
_MOST_GROUPS = 12
_SAMPLE = 1_000
_SPARE_DECIMALS = 2  # For the chart, and for a task whose scores are smaller than most.
_NOT_SHOWN = {"simulated", "log_format", "agents"}
_SURENESS = ("firmness", "probability")
_TITLES = {"duration": "Duration (s)", "run_length": "Length (timesteps)"}


@dataclass(frozen=True)
class RunStore:
    """The runs as base64 of deflated JSON, which `assets/runs.js` describes, and their number."""

    packed: str
    runs: int
    total: int


def run_store(analysis: Analysis) -> RunStore | None:
    """The study's runs with what the results say of each, as many as a page can hold."""
    runs = analysis.study.runs.select(RUN_KEYS)
    if runs.is_empty():
        return None
    titles = {name: name.capitalize() for name in RUN_KEYS}
    for table, named in _tables(analysis):
        taken = {plain_name(title) for title in titles.values()} | set(titles)
        fresh = [n for n in named if table[n].count() and not {n, plain_name(named[n])} & taken]
        if fresh := fresh[: _MOST_COLUMNS - len(titles)]:
            runs = _join(runs, table[[*RUN_KEYS, *fresh]].unique(RUN_KEYS, keep="first"), "left")
            titles |= {name: named[name] for name in fresh}
    total, runs = runs.height, _cited_first(runs, analysis)
    runs = runs.head(_MOST_CELLS // max(len(titles) - 2, 2))  # Operators and tasks pack to little.
    rows = runs.sort("__row__").select(*RUN_KEYS, first=col("__place__")).with_row_index("row")
    runs = runs.sort("__row__")
    store = {
        "columns": [_column(runs[name], title) for name, title in titles.items()],
        "marks": _capped(_marks(analysis.study, rows)),
        "points": _capped(_points(analysis.study, rows)),
    }
    text = json.dumps(store, separators=(",", ":"), allow_nan=False)
    return RunStore(base64.b64encode(zlib.compress(text.encode(), 4)).decode(), runs.height, total)


def _join(left: pl.DataFrame, right: pl.DataFrame, how: Any) -> pl.DataFrame:
    return left.join(right, on=RUN_KEYS, how=how, nulls_equal=True, maintain_order="left")


def _cited_first(runs: pl.DataFrame, analysis: Analysis) -> pl.DataFrame:
    """Where not all fit, the runs that advice links to must."""
    runs = runs.with_row_index("__row__")
    if (operators := analysis.first(OperatorsResult)) and operators.evidence.height:
        cited = operators.evidence.select(RUN_KEYS)
        runs = pl.concat([_join(runs, cited, "semi"), _join(runs, cited, "anti")])
    return runs.with_row_index("__place__")


def _tables(analysis: Analysis) -> Iterator[tuple[pl.DataFrame, dict[str, str]]]:
    """Tables of runs, each with the titles of its columns to show. An earlier one wins."""
    own = analysis.study.runs
    if own.schema.get("started") == pl.String:
        own = own.with_columns(clock_times(col("started")))
    yield own, _titled(own, "trial")
    sureness = []
    for result in analysis.results:
        if isinstance(result, ProfilesResult | AssignResult) and result.model.verdict != "none":
            names = {one.profile: f"{one.profile}. {one.name}" for one in result.model.profiles}
            profile = col("profile").replace_strict(names, default="Fits no profile")
            yield result.assignments.with_columns(profile), {"profile": "Profile"}
            sureness.append((result.assignments, _titled(result.assignments, *_SURENESS)))
    if skill := analysis.first(SkillResult):
        yield skill.scores.runs, {"skill": "Skill", "reasons": "Why that skill"}
    if checks := analysis.first(CheckResult):
        yield checks.runs, _titled(checks.runs, "mistakes", "steps")
    if performance := analysis.first(PerformanceResult):
        costs = (name for name in performance.runs.columns if name.startswith("cumulative_"))
        yield performance.runs, _titled(performance.runs, "score", "run_length", *costs)
    if roster := roster_of(analysis):
        measures = sorted(roster.measures, key=lambda one: one.described.role != "outcome")
        table = roster.runs.select(*RUN_KEYS, *(one.column for one in measures))
        yield table, {m.column: m.heading for m in measures}
    if metrics := analysis.first(MetricsResult):
        yield metrics.excluded, {"reason": "Excluded as"}
    if analysis.study.has("steps"):
        yield analysis.study.table("steps").group_by(RUN_KEYS).len("steps"), {"steps": "Steps"}
    yield from sureness
    yield own, _titled(own, *(name for name in own.columns if name not in _NOT_SHOWN))


def _titled(table: pl.DataFrame, *names: str) -> dict[str, str]:
    plain = {name: name.removeprefix("cumulative_").replace("_", " ") for name in names}
    return {
        name: _TITLES.get(name, words[:1].upper() + words[1:])
        for name, words in plain.items()
        if name in table.columns and not table.schema[name].is_nested()
    }


def _column(values: pl.Series, title: str) -> dict[str, Any]:
    column: dict[str, Any] = {"title": shortened(title, 40)}
    if values.dtype.is_numeric():
        values = values.cast(pl.Float64)
        values = values.set(~values.is_finite().fill_null(True), None)
        known = values.drop_nulls()
        decimals = decimals_for(known.gather_every(len(known) // _SAMPLE + 1))
        kept = values.round(decimals + _SPARE_DECIMALS)
        return column | {"decimals": decimals, "values": kept.to_list()}
    values = values.cast(pl.String)
    if values.name not in RUN_KEYS:
        levels = values.drop_nulls().n_unique()
        column["groups"] = values.name != "reasons" and 1 < levels <= _MOST_GROUPS < len(values)
        values = values.str.slice(0, 300)
    return column | {"values": values.to_list()}


def _marks(study: Study, rows: pl.DataFrame) -> pl.DataFrame:
    """The steps and events of the runs, in the order in which they came."""
    parts = [rows.clear().select("row", "first")]
    for name, kind in (("steps", pl.lit("step")), ("events", col("kind"))):
        if not study.has(name):
            continue
        table = study.table(name)
        start, end, label = (
            next((col(one) for one in names if one in table.columns), pl.lit(None))
            for names in (("time", "start"), ("end",), ("step", "label"))
        )
        marks = table.lazy().select(
            *RUN_KEYS,
            start=start.cast(pl.Float64).round(2),
            end=end.cast(pl.Float64, strict=False).round(2) if name == "steps" else None,
            label=pl.coalesce(label.cast(pl.String), kind.cast(pl.String)).str.slice(0, 200),
            kind=kind.cast(pl.String),
        )
        parts.append(_of_rows(marks, rows))
    every = pl.concat(parts, how="diagonal_relaxed").with_columns(of=pl.len().over("row"))
    return every.filter(pl.int_range(pl.len()).over("row") < _MOST_MARKS_OF_A_RUN)


def _points(study: Study, rows: pl.DataFrame) -> pl.DataFrame:
    """The score of each run by timestep, thinned evenly back from its last."""
    if not (study.has("scores") and "timestep" in (scores := study.table("scores")).columns):
        return rows.clear().select("row", "first")
    points = scores.lazy().select(*RUN_KEYS, "timestep", col("score").round_sig_figs(4))
    back = col("timestep").rank("ordinal", descending=True) - 1
    kept = back % (pl.len() // _MOST_POINTS_OF_A_RUN + 1) == 0
    return _of_rows(points.drop_nulls(["timestep", "score"]), rows).filter(kept.over("row"))


def _of_rows(table: pl.LazyFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """Put each run's row in place of its keys, for no more runs than could be kept."""
    wanted = rows.lazy().filter(col("first") < _MOST_MARKS // 10)
    joined = table.join(wanted, on=RUN_KEYS, nulls_equal=True, maintain_order="left")
    return joined.drop(RUN_KEYS).collect()


def _capped(marks: pl.DataFrame) -> dict[str, list[Any]]:
    """As many whole runs as fit, by column."""
    marks = marks.sort("first", maintain_order=True)
    if marks.height > _MOST_MARKS:
        marks = marks.filter(col("first") < marks["first"][_MOST_MARKS])
    finite = (pl.when(col(n).is_finite()).then(n) for n, t in marks.schema.items() if t.is_float())
    return marks.with_columns(finite).drop("first").to_dict(as_series=False)
