"""Whatever a study holds, `analyze` gives results or a message, and always the same ones."""

from random import Random

import numpy as np
import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from praxigram import InputError, Study, analyze_study, summarize_performance
from praxigram.analyze.operators import join_operators
from praxigram.output.saving import analysis_files
from praxigram.report.page import render_report
from tests.analyze.odd_studies import odd_tables


@settings(max_examples=14)
@given(st.integers(0, 10_000))
def test_an_odd_study_gives_a_whole_report_or_a_message(seed):
    try:
        analysis = analyze_study(Study(**odd_tables(Random(seed))), jobs=1)
    except InputError:
        return
    assert analysis_files(analysis, report=False, jobs=1)[0]
    assert "Praxigram failed" not in render_report(analysis)


def test_the_operators_figures_repeat_to_the_last_digit():
    # Polars splits the sums of groups only in a table of some thousand rows.
    random, count = np.random.default_rng(0), 6000
    who, what = random.integers(0, 5, (2, count))
    scores = pl.DataFrame({"operator": who, "task": what, "score": random.normal(who)})
    study = Study(scores=scores.with_row_index("run"))
    results = [summarize_performance(study)]
    first, *others = (join_operators(study, results).practice for _ in range(4))
    assert first.height
    assert all(first.equals(other) for other in others)
