from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from scipy.stats import spearmanr

from praxigram.skill.score import score_skill
from praxigram.skill.score.weights import weigh
from praxigram.stats.trends import IMPROVED
from tests.skill.facts import codes, fact
from tests.skill.score.planted import PLANTED, blanked, planted, with_runs, with_units

NO_NUMBER = pl.lit(None, pl.Float64)


def score(measured):
    return score_skill(measured)


@pytest.fixture(scope="module")
def study():
    measured, truth = planted(graded=True)
    return measured, truth, score(measured)


def test_left_out_scores_follow_planted_skill_better_than_duration(study):
    measured, truth, scores = study
    for task in ("task-1", "task-2"):
        rows = (measured.runs["task"] == task).to_numpy()
        ours = spearmanr(scores.runs["left_out"].to_numpy()[rows], truth[rows])[0]
        duration = spearmanr(-measured.runs["total_duration"].to_numpy()[rows], truth[rows])[0]
        assert ours > max(0.8, duration + 0.1)
    assert scores.agreement.gain.low > 0
    assert ": better than the run's total time alone" in str(fact(scores, "agreement"))


def test_weights_find_the_planted_features_even_against_the_prior(study):
    weights = study[2].weights
    found = dict(weights.select("feature", "weight").iter_rows())
    assert all(found[name] * effect > 0 for name, (_, effect) in PLANTED.items())
    assert weights.filter(pl.col("feature").str.starts_with("noise"))["share"].sum() < 0.1


def test_near_duplicates_share_one_vote():
    correlation = np.eye(3)
    correlation[0, 1] = correlation[1, 0] = 1 - 1e-9
    # By hand: (1 + 0.5) w + w = 0.5 for the twins, and (1 + 0.5) w = -0.5 for the third.
    assert weigh(np.array([0.5, 0.5, -0.5]), correlation) == pytest.approx([0.2, 0.2, -1 / 3])


def test_scores_are_standardised_and_are_the_mean_of_their_units(study):
    measured, _, scores = study
    skill = scores.runs["skill"].to_numpy()
    assert (skill.mean(), skill.std()) == pytest.approx((0, 1), abs=0.01)
    assert np.bincount(measured.units["run_row"], scores.units) / 8 == pytest.approx(
        skill, abs=1e-5
    )


def test_reasons_name_the_features_on_the_run_s_side(study):
    ranked = study[2].runs.sort("skill")["reasons"]
    assert "high hand path length" in ranked[0] or "low hand smoothness" in ranked[0]
    assert "low hand path length" in ranked[-1] or "high hand smoothness" in ranked[-1]


def test_a_person_s_own_grades_have_no_part_in_their_left_out_score(study):
    measured, _, scores = study
    own = pl.col("operator") == "trainee-03"
    turned = score(
        with_runs(measured, grade=pl.when(own).then(pl.col("grade") - 0.5).otherwise("grade"))
    )
    assert turned.runs.filter(own)["left_out"].equals(scores.runs.filter(own)["left_out"])
    assert not turned.runs.filter(own)["skill"].equals(scores.runs.filter(own)["skill"])


def test_runs_done_alike_score_alike_whatever_their_grade(study):
    measured, _, scores = study
    first = measured.units[:8]
    copy = first.with_columns(run_row=pl.col("run_row") + 5)
    units = pl.concat([measured.units[:40], copy, measured.units[48:]])
    skill = score(with_units(measured, units)).runs["skill"]
    assert skill[5] == skill[0] < scores.runs["skill"][5] - 1


def ranks_as_duration(measured):
    runs = score(measured).runs.with_columns(quickness=-measured.runs["total_duration"])
    ranks = runs.select(pl.col("skill", "left_out", "quickness").rank().over("task"))
    return ranks["skill"].equals(ranks["quickness"]) and ranks["left_out"].equals(ranks["skill"])


def test_a_feature_that_drifts_with_the_trial_does_not_pass_for_skill():
    measured, _ = planted(noise=1)
    rows = measured.units["run_row"]
    drift = pl.col("noise_0") * (measured.runs["trial"] ** -2).gather(rows)
    features = tuple(one for one in measured.features if one.name in ("duration", "noise_0"))
    assert ranks_as_duration(
        replace(measured, units=measured.units.with_columns(drift), features=features)
    )


def test_three_people_cannot_show_a_better_measure_than_duration():
    scores = score(planted(people=3, graded=True)[0])
    assert scores.weights["feature"].to_list() == ["total_duration"]
    assert fact(scores, "duration_alone").values["why"] == "few_operators"


def test_graded_runs_that_name_nobody_teach_the_weights(study):
    scores = score(with_runs(study[0], operator=pl.lit(None, pl.String)))
    assert spearmanr(scores.runs["skill"], study[1])[0] > 0.85
    assert scores.blend >= 0.5


def test_sessions_of_a_fixed_length_are_scored_by_grades_or_not_at_all(study):
    fixed = with_runs(study[0], total_duration=60 + np.random.default_rng(0).random(96) / 30)
    assert spearmanr(score(fixed).runs["skill"], study[1])[0] > 0.85
    assert "no_score" in codes(score(with_runs(fixed, grade=NO_NUMBER)))


def test_agreement_with_a_grade_is_spearman_s():
    measured, truth = planted(tasks=1, noise=2)
    scores = score(with_runs(measured, grade=pl.Series(truth)))
    assert scores.standard == "grade"
    assert scores.agreement.score.value == pytest.approx(
        spearmanr(scores.runs["left_out"], truth)[0]
    )
    assert scores.agreement.duration.value == pytest.approx(
        spearmanr(-measured.runs["total_duration"], truth)[0]
    )


def test_a_random_grade_is_not_agreed_with(study):
    grade = pl.Series(np.random.default_rng(1).normal(size=96))
    assert ranks_as_duration(with_runs(study[0], grade=grade))
    scores = score(with_runs(study[0], grade=grade))
    assert "may be chance" in str(fact(scores, "agreement"))
    assert fact(scores, "agreement").values["versus_duration"] != "better"
    assert fact(scores, "duration_alone").values["why"] == "no_lead"


@pytest.mark.parametrize("channels", [("gaze",), ("hand",), ("gaze", "head")])
def test_runs_that_lack_a_channel_keep_their_centre_and_scale(study, channels):
    measured, _, scores = study
    lacking = pl.col("operator").is_in(scores.operators["operator"][-3:].to_list())
    before = scores.runs.filter(lacking)
    after = score(blanked(measured, channels, lacking)).runs.filter(lacking)
    assert after["skill"].mean() == pytest.approx(before["skill"].mean(), abs=0.25)
    assert after["skill"].std() == pytest.approx(before["skill"].std(), rel=0.25)
    assert np.corrcoef(after["skill"], before["skill"])[0, 1] > 0.85
    assert after["error"].mean() > before["error"].mean()


def cut(measured, run, steps):
    kept = measured.units.filter((pl.col("run_row") != run) | (pl.col("step") < str(steps)))
    return with_units(measured, kept)


def test_a_run_cut_short_does_not_look_skilled(study):
    measured = with_runs(study[0], grade=NO_NUMBER, trial=NO_NUMBER)
    best = score(measured).runs["skill"].arg_max()
    scores = score(short := cut(measured, best, 3))
    run = scores.runs.row(best, named=True)
    done = scores.units.filter(short.units["run_row"] == best).mean()
    assert run["undone"] == 5 / 8
    assert run["skill"] == pytest.approx(3 / 8 * done - 2 * 5 / 8, abs=1e-5)
    assert run["penalty"] == pytest.approx(done - run["skill"], abs=1e-5)
    assert run["skill"] < 0
    assert run["reasons"].startswith("62% of the task not done")


def test_a_short_way_costs_nothing_if_it_is_slight_or_graded_well(study):
    measured, truth, _ = study
    slight = score(cut(with_runs(measured, grade=NO_NUMBER), 0, 7)).runs
    assert (slight["undone"][0], slight["penalty"].sum()) == (1 / 8, 0)
    assert score(cut(measured, truth.argmax(), 3)).runs["penalty"].sum() == 0
    assert score(cut(measured, np.argsort(truth)[20], 3)).runs["penalty"].sum() > 0


def wearing(measured, noisy, factor):
    """The runs where `noisy` holds wore a tracker that multiplies every feature of the gaze."""
    gaze = [feature.name for feature in measured.features if "gaze" in feature.channels]
    scaled = pl.col(gaze) * np.where(noisy, factor, 1)[measured.units["run_row"]]
    measured = replace(measured, units=measured.units.with_columns(scaled))
    return with_runs(measured, tracker=np.where(noisy, "noisy", "calm"))


def test_the_kind_of_tracker_does_not_pass_for_skill():
    measured, truth = planted(people=12, noise=0, graded=True)
    noisy = (measured.runs["operator"] > "trainee-06").to_numpy()

    def lead(skill):
        return (skill[noisy].mean() - skill[~noisy].mean()) / skill.std()

    mixed = wearing(measured, noisy, 3)
    plain = score(measured)
    assert "gaze_lead" in plain.weights["feature"]
    assert score(mixed).weights["feature"].sort().equals(plain.weights["feature"].sort())
    assert lead(score(mixed).runs["skill"].to_numpy()) == pytest.approx(lead(truth), abs=0.15)


def test_what_lost_gaze_does_to_a_feature_does_not_pass_for_skill():
    measured, _ = planted(people=12, noise=0, graded=True)
    lost = np.random.default_rng(0).uniform(0, 0.7, measured.runs.height)
    biased = measured.units.with_columns(
        pl.col("gaze_lead") * np.exp(lost)[measured.units["run_row"]]
    )
    before = score(measured).runs["skill"]
    after = score(with_runs(replace(measured, units=biased), gaze_lost=lost)).runs["skill"]
    unaware = score(replace(measured, units=biased)).runs["skill"]
    assert abs((after - before).filter(lost > 0.35).mean()) < 0.03
    assert (unaware - before).filter(lost > 0.35).mean() > 0.05


def test_experts_who_share_a_tracker_keep_their_lead():
    measured, truth = planted(people=12, noise=0, graded=True)
    expert = truth > np.median(truth)
    plain, mixed = (score(one).runs["skill"] for one in (measured, wearing(measured, expert, 0.3)))
    assert mixed.filter(expert).mean() == pytest.approx(plain.filter(expert).mean(), abs=0.1)


def test_a_tracker_for_each_person_changes_nothing(study):
    measured, _, scores = study
    assert_frame_equal(score(with_runs(measured, tracker="operator")).runs, scores.runs)


@pytest.mark.parametrize(
    ("trial", "why"),
    [(NO_NUMBER, "No trial or grade"), (pl.col("task").rank("dense") * 1.0, "hardly varies")],
)
def test_with_nothing_to_learn_from_duration_is_used_and_named(study, trial, why):
    measured = with_runs(study[0], trial=trial, grade=NO_NUMBER)
    scores = score(measured)
    assert ranks_as_duration(measured)
    assert why in str(fact(scores, "duration_alone"))
    assert scores.agreement is None
    assert set(scores.curves["status"]) <= {"trial and task confounded"}


def test_planted_learning_is_found_and_no_plateau_is_claimed_too_soon(study):
    curves = study[2].curves
    whole, single = curves.filter(pl.col("task").is_null()), curves.drop_nulls("task")
    assert (whole.height, single.height) == (8, 16)
    assert (whole["last"] > whole["first"] + 1).all()
    assert whole["status"].is_in(IMPROVED).all()
    assert single["status"].is_null().all()
    own = study[2].runs.filter(operator="trainee-01", task="task-2").sort("trial")["skill"]
    assert single.select("first", "last").row(1) == pytest.approx((own[0], own[-1]))


def test_planted_learning_levels_off():
    # The planted curve makes nine tenths of its gain by trial 5. Six trials cannot show that.
    scores = score(planted(trials=16, noise=0, graded=True)[0])
    whole = scores.curves.filter(pl.col("task").is_null())
    levelled = whole.filter(status="plateau")
    assert levelled.height >= whole.height / 2
    assert set(whole["status"]) <= {"plateau", "improved, plateau unclear"}
    assert levelled["plateau_trial"].is_between(4, 7).all()
    assert levelled["plateau"].equals(levelled["last"])
    ends = scores.curve_points.group_by("operator").agg(pl.col("fitted").last()).sort("operator")
    assert ends["fitted"].to_list() == pytest.approx(whole["last"].to_list())
    assert "levelled off (typically by trial" in str(fact(scores, "curves"))


@pytest.mark.parametrize("people", [1, 8])
def test_the_score_does_not_rise_with_trials_that_mean_nothing(people):
    for seed in range(4):
        measured, _ = planted(people=people, tasks=1, trials=10, steps=2, noise=100, seed=seed)
        rng = np.random.default_rng(seed)
        trial = np.concatenate([rng.permutation(10) + 1.0 for _ in range(people)])
        shuffled = score(with_runs(measured, trial=trial))
        blind = score(with_runs(measured, trial=NO_NUMBER))
        assert shuffled.runs["skill"].equals(blind.runs["skill"])


def test_grades_that_differ_by_rounding_alone_are_tied():
    measured, truth = planted(tasks=1, noise=2)
    grade = np.where(truth > np.median(truth), 1, 5 / 6)
    nudged = np.where(truth < np.quantile(truth, 0.25), np.nextafter(grade, 1), grade)
    exact, rounded = (score(with_runs(measured, grade=one)) for one in (grade, nudged))
    assert rounded.agreement == exact.agreement


def test_units_of_measurement_change_nothing(study):
    units = study[0].units.with_columns(pl.col(*PLANTED) * 1000)
    skill = score(replace(study[0], units=units)).runs["skill"].to_numpy()
    assert skill == pytest.approx(study[2].runs["skill"].to_numpy(), abs=1e-5)


def test_one_run_gets_no_score_and_is_listed():
    scores = score(planted(people=1, tasks=1, trials=1)[0])
    assert scores.runs["skill"].to_list() == [None]
    assert scores.omissions[0].items == ("run-0 (trainee-01, task-1)",)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(
    sizes=st.tuples(*[st.integers(1, 4)] * 4),
    absent=st.sets(st.sampled_from(["operator", "task", "trial"])),
    gaps=st.sets(st.sampled_from(["time", "gaze", "hand", "head"])),
    every=st.integers(1, 3),
)
def test_any_small_study_gives_finite_scores_or_omissions(sizes, absent, gaps, every):
    measured, _ = planted(
        **dict(zip(("people", "tasks", "trials", "steps"), sizes, strict=True)), noise=1
    )
    nulls = {name: pl.lit(None, measured.runs[name].dtype) for name in absent}
    scores = score(blanked(with_runs(measured, **nulls), gaps, pl.col("run_row") % every == 0))
    assert scores.runs["skill"].drop_nulls().is_finite().all()
    assert scores.runs["skill"].null_count() == sum(len(one.items) for one in scores.omissions)
    assert len(scores.units) == len(measured.units)
    assert all(map(str, scores.facts))
    assert {"no_score", "duration_alone", "learned_weights"} & set(codes(scores))
