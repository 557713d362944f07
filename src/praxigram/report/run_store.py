"""Every run with its figures and its timeline, packed for the page's script to open on demand."""

import base64
import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl
from polars import col

from praxigram.analyze import Analysis, kinds
from praxigram.analyze.operators import OperatorsResult
from praxigram.competency import PerformanceResult
from praxigram.metrics import MetricsResult
from praxigram.report.formatting import clock_times, decimals_for, shortened
from praxigram.report.roster import roster_of
from praxigram.study import RUN_KEYS, Study
from praxigram.study.columns import plain_name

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
    if not (total := analysis.study.runs.height):
        return None
    titles, parts = {name: name.capitalize() for name in RUN_KEYS}, []
    for table, named in _tables(analysis):
        taken = {*map(plain_name, titles.values()), *titles}
        fresh = [n for n in named if table[n].count() and not {n, plain_name(named[n])} & taken]
        if fresh := fresh[: _MOST_COLUMNS - len(titles)]:
            parts.append(table[[*RUN_KEYS, *fresh]])
            titles |= {name: named[name] for name in fresh}
    # Operators and tasks pack to almost nothing.
    rows = _rows(analysis, most=_MOST_CELLS // max(len(titles) - 2, 2))
    runs = rows.select(RUN_KEYS)
    for part in parts:
        runs = _join(runs, _join(part, rows, "semi").unique(RUN_KEYS, keep="first"), "left")
    store = {
        "columns": [_column(runs[name], title) for name, title in titles.items()],
        "marks": _capped(_marks(analysis.study, rows)),
        "points": _capped(_points(analysis.study, rows)),
    }
    text = json.dumps(store, separators=(",", ":"), allow_nan=False)
    return RunStore(base64.b64encode(zlib.compress(text.encode(), 4)).decode(), runs.height, total)


def _join(left: pl.DataFrame, right: pl.DataFrame, how: Any) -> pl.DataFrame:
    return left.join(right, on=RUN_KEYS, how=how, nulls_equal=True, maintain_order="left")


def _rows(analysis: Analysis, most: int) -> pl.DataFrame:
    """The keys of the runs to keep, in the study's order, each with its `row` and its `claim`.

    Where not all fits, the lowest claims are kept. Those are the runs that advice links to.
    """
    runs = analysis.study.runs.select(RUN_KEYS).with_row_index("place")
    if (operators := analysis.first(OperatorsResult)) and operators.evidence.height:
        cited = operators.evidence.select(RUN_KEYS)
        runs = pl.concat([_join(runs, cited, "semi"), _join(runs, cited, "anti")])
    return runs.head(most).with_row_index("claim").sort("place").drop("place").with_row_index("row")


def _tables(analysis: Analysis) -> Iterator[tuple[pl.DataFrame, dict[str, str]]]:
    """Tables of runs, each with the titles of its columns to show. An earlier one wins."""
    own = analysis.study.runs
    if own.schema.get("started") == pl.String:
        own = own.with_columns(clock_times(col("started")))
    yield own, _titled(own, "trial")
    sureness = []
    for result in analysis.results:
        if kinds.PLACED.holds(result) and result.model.verdict != "none":
            names = {one.profile: f"{one.profile}. {one.name}" for one in result.model.profiles}
            profile = col("profile").replace_strict(names, default="Fits no profile")
            yield result.assignments.with_columns(profile), {"profile": "Profile"}
            sureness.append((result.assignments, _titled(result.assignments, *_SURENESS)))
    if skill := kinds.SKILL.first(analysis.results):
        yield skill.scores.runs, {"skill": "Skill", "reasons": "Why that skill"}
    if checks := kinds.CHECKS.first(analysis.results):
        yield checks.runs, _titled(checks.runs, "mistakes", "risk", "steps")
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
    parts = [rows.clear().select("row", "claim")]
    for name, kind in (("steps", pl.lit("step")), ("events", col("kind"))):
        if not study.has(name):
            continue
        table = _of_runs(study, name, rows, _MOST_MARKS_OF_A_RUN)
        start, end, label = (
            next((col(one) for one in names if one in table.columns), pl.lit(None))
            for names in (("time", "start"), ("end",), ("step", "label"))
        )
        marks = table.select(
            "row",
            "claim",
            start=start.cast(pl.Float64).round(2),
            end=end.cast(pl.Float64, strict=False).round(2) if name == "steps" else None,
            label=pl.coalesce(label.cast(pl.String), kind.cast(pl.String)).str.slice(0, 200),
            kind=kind.cast(pl.String),
        )
        parts.append(marks)
    every = pl.concat(parts, how="diagonal_relaxed").with_columns(of=pl.len().over("row"))
    return every.filter(pl.int_range(pl.len()).over("row") < _MOST_MARKS_OF_A_RUN)


def _points(study: Study, rows: pl.DataFrame) -> pl.DataFrame:
    """The score of each run by timestep, thinned evenly back from its last."""
    if not (study.has("scores") and "timestep" in study.table("scores").columns):
        return rows.clear().select("row", "claim")
    scores = _of_runs(study, "scores", rows, _MOST_POINTS_OF_A_RUN)
    points = scores.select("row", "claim", "timestep", col("score").round_sig_figs(4))
    back = col("timestep").rank("ordinal", descending=True) - 1
    kept = back % (pl.len() // _MOST_POINTS_OF_A_RUN + 1) == 0
    return points.drop_nulls().filter(kept.over("row"))


def _of_runs(study: Study, name: str, rows: pl.DataFrame, most_each: int) -> pl.DataFrame:
    """A table's rows with their run's `row` and `claim`, for about twice the runs that will fit."""
    table = study.table(name).drop("row", "claim", strict=False)
    usual = min(max(table.height / study.runs.height, 1), most_each)
    wanted = rows.filter(col("claim") < 2 * _MOST_MARKS / usual)
    return _join(table.filter(col("run").is_in(wanted["run"].implode())), wanted, "inner")


def _capped(marks: pl.DataFrame) -> dict[str, list[Any]]:
    """As many whole runs as fit, by column."""
    marks = marks.sort("claim", maintain_order=True)
    if marks.height > _MOST_MARKS:
        marks = marks.filter(col("claim") < marks["claim"][_MOST_MARKS])
    finite = (pl.when(col(n).is_finite()).then(n) for n, t in marks.schema.items() if t.is_float())
    return marks.with_columns(finite).drop("claim").to_dict(as_series=False)
