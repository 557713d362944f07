import polars as pl
import pytest

from praxigram import Study, assess_skill
from tests.skill.facts import fact


def test_duration_is_a_fair_rival_where_slower_work_is_graded_higher():
    rows = [
        (f"{grade}-{run}", f"trainee-{grade}", grade, step, start, start + 3 + grade + run / 10)
        for grade in range(8)
        for run in (1, 2)
        for step, start in (("a", 0), ("b", 20))
    ]
    steps = pl.DataFrame(rows, ["run", "operator", "grade", "step", "start", "end"], orient="row")
    scores = assess_skill(Study(steps=steps), jobs=1).scores
    assert scores.agreement.duration[0] == pytest.approx(0.994, abs=0.001)
    assert "no better than the run's total time alone" in str(fact(scores, "agreement"))
