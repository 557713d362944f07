"""Small simulated studies for the report's tests."""

import base64
import json
import zlib
from dataclasses import replace

import numpy as np
import polars as pl

from praxigram.analyze import analyze_study, with_operators
from praxigram.report.blocks import within
from praxigram.report.contents import report_views
from praxigram.report.page import render_report
from praxigram.report.run_store import run_store
from praxigram.study import Study

AWKWARD_OPERATORS = [
    "<script>window.ran = true</script>",
    "</script><img src=x onerror='window.ran = true'>",
    "=1+1",
    "\"double\" and 'single' {{ 7 * 7 }}",
    "</template><!--",
    "x" * 200,
]
AWKWARD_MEASURES = ["a.b[0]", "^(.*)$", "</script>\\'\"", "__proto__", "y" * 200]


def table_analysis(measures, *, operators=None, runs=36):
    """Three planted groups, in a table of numbers."""
    rng = np.random.default_rng(0)
    centres = rng.uniform(-50, 50, (3, len(measures)))
    values = centres[np.arange(runs) % 3] + rng.normal(size=(runs, len(measures)))
    table = pl.DataFrame(values, measures, orient="row")
    table = table.with_columns(run=pl.Series([f"r{run}" for run in range(runs)]))
    if operators:
        table = table.with_columns(operator=pl.Series(np.resize(operators, runs)))
    return analyze_study(Study(runs=table))


def planted_study(*, seed=0, runs=90):
    """Three tight groups by twelve operators, and then three strays, the last one wild."""
    centres = np.array([[0.2, 0.2, 0.7, 0.5], [0.8, 0.3, 0.3, 0.5], [0.4, 0.8, 0.3, 0.2]])
    members = centres[np.arange(runs) % 3] + np.random.default_rng(seed).normal(0, 0.03, (runs, 4))
    strays = [[1, 1, 1, 1], [0, 0, 0, 0], [40, 0.2, 0.7, 0.5]]
    table = pl.DataFrame(np.vstack([members, strays]), list("abcd"), orient="row")
    row = pl.int_range(pl.len())
    names = {"run": pl.format("r{}", row), "operator": pl.format("trainee-{}", row % 12)}
    return Study(runs=table.with_columns(**names))


def report_sections(analysis):
    """Every section of the report, view by view."""
    return [one for view in report_views(analysis) for one in (*view.sections, *view.folded)]


def unpacked(analysis):
    return json.loads(zlib.decompress(base64.b64decode(run_store(analysis).packed)))


def stored(analysis):
    """The columns of the store of runs, by title."""
    return {column["title"]: column["values"] for column in unpacked(analysis)["columns"]}


def view(analysis, name):
    (found,) = (one for one in report_views(analysis) if one.id == name)
    return found


def section(analysis, name):
    (found,) = (one for one in report_sections(analysis) if one.id == name)
    return found


def block(analysis, name, kind):
    return next(one for one in section(analysis, name).blocks if isinstance(one, kind))


def finding(analysis, kind):
    """The first block of a kind among the findings that open the results' views."""
    openings = [block for one in report_views(analysis)[1:] for block in one.opening]
    return next(one for one in within(openings) if type(one) is kind)


def cells(table, title):
    return next(column.cells for column in table.columns if column.title == title)


def with_result(analysis, name, **changes):
    results = [replace(r, **changes) if r.name == name else r for r in analysis.results]
    return replace(analysis, results=tuple(results))


def log_analysis(durations):
    """One run of each duration, with an alert and an input, by two operators in turn."""
    rows = [
        (f"r{run}", f"trainee-{run % 2}", time, kind)
        for run, duration in enumerate(durations)
        for time, kind in ((1.0, "alert"), (float(duration), "interaction"))
    ]
    events = pl.DataFrame(rows, ["run", "operator", "time", "kind"], orient="row")
    return analyze_study(Study(events=events))


def whole_report(analysis):
    """The page as `save` writes it, with the operators' pages."""
    return render_report(with_operators(analysis))
