"""Small simulated studies for the report's tests."""

import numpy as np
import polars as pl

from praxigram.analyze import analyze_study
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


def log_analysis(durations):
    """One run of each duration, with an alert and an input, by two operators in turn."""
    rows = [
        (f"r{run}", f"trainee-{run % 2}", time, kind)
        for run, duration in enumerate(durations)
        for time, kind in ((1.0, "alert"), (float(duration), "interaction"))
    ]
    events = pl.DataFrame(rows, ["run", "operator", "time", "kind"], orient="row")
    return analyze_study(Study(events=events))
