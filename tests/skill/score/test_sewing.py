import polars as pl
import pytest

from praxigram.simulation.sewing import simulate_sewing
from praxigram.skill.features import measure
from praxigram.skill.score import score_skill


@pytest.mark.parametrize("recording", [{"rate": 15.0}, {"gaze_loss": 0.6}])
def test_on_people_left_out_the_score_follows_planted_skill_better_than_duration(recording):
    sewing = simulate_sewing(operators=6, seed=200, **recording)
    measured = measure(sewing.study, jobs=1)
    runs = score_skill(measured).runs.drop("skill")
    runs = runs.with_columns(quickness=-measured.runs["total_duration"])
    by_task = runs.join(sewing.skill, on=["run", "operator", "task"]).group_by("task")
    agreement = by_task.agg(
        pl.corr(name, "skill", method="spearman") for name in ("left_out", "quickness")
    )
    assert agreement["left_out"].mean() > max(0.75, agreement["quickness"].mean())
