"""Lost and stray gaze moves no feature, and what is left too thin is withheld."""

import numpy as np
import polars as pl
import pytest
from scipy.signal import lfilter

import praxigram
from praxigram import Study
from praxigram.skill import assess_skill, summarize_signals
from praxigram.skill.features import measure
from praxigram.skill.score import score_skill
from tests.skill.score.planted import with_runs


def in_bursts(signals, share, where=True, seconds=0.4):
    """Without this share of the gaze, in the rows `where`."""
    burst = signals.select(pl.struct("run", pl.col("time") // seconds).rle_id()).to_series()
    lost = pl.Series(np.random.default_rng(0).random(burst.max() + 1) < share).gather(burst)
    return signals.with_columns(pl.when(~(pl.lit(lost) & where)).then(pl.col("gaze_x", "gaze_y")))


@pytest.fixture(scope="module")
def twins():
    """Two runs with the same wandering gaze, in 1,000 steps of 2 s."""
    time = np.arange(40_000) / 20
    x, y = lfilter([1], [1, -0.95], np.random.default_rng(1).normal(size=(2, len(time))))
    runs = pl.DataFrame({"run": ["whole", "gappy"]})
    steps = pl.DataFrame({"step": "a", "start": time[::40], "end": time[::40] + 2})
    gaze = pl.DataFrame({"time": time, "gaze_x": x, "gaze_y": y})
    return runs.join(steps, how="cross"), runs.join(gaze, how="cross", maintain_order="left_right")


def test_bursts_of_loss_leave_the_gaze_s_features_as_they_were(twins):
    steps, signals = twins
    runs = measure(
        Study(steps=steps, signals=in_bursts(signals, 0.6, pl.col("run") == "gappy"))
    ).runs
    whole, gappy = (runs.filter(run=run) for run in ("whole", "gappy"))
    assert gappy["gaze_lost"][0] == pytest.approx(0.6, abs=0.02)
    for name in ("gaze_variance", "gaze_velocity"):
        assert gappy[name][0] == pytest.approx(whole[name][0], rel=0.05)


def test_a_gaze_that_is_mostly_lost_is_withheld_and_its_twin_scores_alike(twins):
    steps, signals = (table.filter(pl.nth(-2 if "end" in table else 1) < 60) for table in twins)
    slow = steps.filter(run="whole").with_columns(pl.col("start", "end") * 2, run=pl.lit("slow"))
    signals = in_bursts(signals, 0.8, pl.col("run") == "gappy")
    result = assess_skill(Study(steps=pl.concat([steps, slow]), signals=signals), jobs=1)
    skill = dict(result.scores.runs.select("run", "skill").rows())
    assert skill["gappy"] == skill["whole"] > skill["slow"]
    assert result.measured.runs.filter(run="gappy")["gaze_variance"][0] is None
    assert result.tables()["quality"].filter(run="gappy")["withheld"][0] == "gaze"
    assert {"skill.much_lost", "skill.withheld"} <= {fact.code for fact in result.facts}
    assert "too_little_seen" in [omission.code for omission in result.omissions]


@pytest.mark.parametrize(
    ("scale", "stray", "columns"),
    [
        (1, {"gaze_x": 1.4}, {"gaze_space": "surface"}),
        (800, {"gaze_x": 1e5}, {}),
        (1, {"gaze_x": 0.99, "surface": "shelf"}, {}),
    ],
    ids=["beside the surface", "far out", "on another surface"],
)
def test_gaze_off_the_surface_is_counted_and_moves_no_feature(scale, stray, columns):
    time = np.arange(300) / 60
    gaze = {"gaze_x": scale * (0.5 + np.sin(time) / 20), "gaze_y": scale * (0.5 + time / 50)}
    clean = pl.DataFrame({"run": "r", "time": time, **gaze, "surface": "panel"})
    glance = pl.int_range(pl.len()).is_between(100, 102)
    marred = clean.with_columns(
        pl.when(glance).then(pl.lit(v)).otherwise(n).alias(n) for n, v in stray.items()
    )
    runs = pl.DataFrame({"run": ["r"], **columns})
    before, after = (summarize_signals(Study(runs=runs, signals=one)) for one in (clean, marred))
    for name in ("gaze_variance", "gaze_velocity"):
        assert after.runs[name][0] == pytest.approx(before.runs[name][0], rel=0.02)
    assert (before.runs["gaze_off_surface"][0], after.runs["gaze_off_surface"][0]) == (0, 0.01)
    assert "1% of the gaze lies off the main surface" in " ".join(after.findings)


def test_on_the_assemblies_lost_gaze_moves_no_score_even_where_the_gaze_counts(data):
    study = praxigram.read(data / "assembly")
    tables = {**study.tables, "runs": study.runs}
    whole = measure(study, jobs=1)
    # A made-up grade, so that the score leans on the gaze as far as it ever would.
    grade = sum(
        -pl.col(name).rank().over("task").fill_null(33)
        for name in ("total_duration", "gaze_variance")
    )
    grades = whole.runs.select(grade).to_series()
    half = study.runs["operator"].unique().sort()[::2].to_list()
    lossy = study.runs.filter(pl.col("operator").is_in(half))["run"].to_list()
    signals = in_bursts(study.table("signals"), 0.7, pl.col("run").is_in(lossy))
    thinned = measure(Study(**tables | {"signals": signals}), jobs=1)
    for given in (pl.lit(None, pl.Float64), grades):
        before, after = (score_skill(with_runs(one, grade=given)) for one in (whole, thinned))
        assert (after.blend > 0) == (given is grades)
        moved = (after.runs["skill"] - before.runs["skill"]).filter(whole.runs["run"].is_in(lossy))
        assert abs(moved.mean()) < 0.1
