"""Difficulty of steps, and habits."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from praxigram import Study
from praxigram.simulation import simulate_sewing
from praxigram.skill import groups
from praxigram.skill.difficulty import class_steps
from praxigram.skill.features import measure
from praxigram.skill.groups import two_way_effects
from praxigram.skill.habits import find_habits
from praxigram.skill.hardness import moderated_means
from tests.skill.facts import codes, fact

RATED = {"a": (1, 1, 0), "b": (5, 2, 1), "c": (4, 4, 4)}
CLASSES = {"a": "easy", "b": "know-how", "c": "skill-required"}


@pytest.fixture(scope="module", params=[{}, {"rate": 15, "gaze_loss": 0.6}], ids=["good", "poor"])
def sewn(request):
    sewing = simulate_sewing(**request.param)
    return sewing, measure(sewing.study, jobs=1)


def timed(seconds, *, operators=6, trials=3, steps="abcd", rating=None, noise=0.1):
    """Steps whose pause and length are `seconds(operator, trial, step)`, with some noise."""
    rng, rows = np.random.default_rng(0), []
    for operator, trial in np.ndindex(operators, trials):
        clock = 0.0
        for step in steps:
            pause, length = seconds(operator, trial, step) * rng.lognormal(0, noise, 2)
            start, clock = clock + pause, clock + pause + length
            rated = rating(operator, trial, step) if rating else None
            rows.append(
                (f"{operator}-{trial}", f"p{operator}", "t", trial, step, start, clock, rated)
            )
    names = ["run", "operator", "task", "trial", "step", "start", "end", "difficulty"]
    return pl.DataFrame(rows, schema=names, orient="row")


def rated(rating, **options):
    return timed(lambda *_: (2, 2), steps="abc", rating=rating, **options)


def measured(steps):
    return measure(Study(steps=steps), jobs=1)


def classes(steps):
    return dict(class_steps(measured(steps)).steps.select("step", "class").rows())


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.lists(st.floats(-9, 9), min_size=11, max_size=11))
def test_effects_agree_with_least_squares(values):
    step, who = np.divmod(np.arange(11), 3)
    design = np.hstack([np.eye(4)[step], np.eye(3)[who]])
    frame = pl.DataFrame({"v": values, "step": step, "who": who})
    expected = design @ np.linalg.lstsq(design, values, rcond=None)[0]
    assert sum(two_way_effects(frame, "v", ["step"], ["who"])).to_list() == pytest.approx(
        expected, abs=1e-8
    )


@pytest.mark.parametrize("people", [2, 9])
def test_what_two_factors_cannot_share_out_goes_to_the_first(people):
    # Nobody does steps of both halves, so nothing shows that the second half's people are slower.
    half, who, step = np.indices((2, people, 3)).reshape(3, -1)
    frame = pl.DataFrame({"v": 100.0 * half + step + who, "half": half, "step": step, "who": who})
    of_step, of_person = two_way_effects(frame, "v", ["half", "step"], ["half", "who"])
    assert of_person.to_numpy() == pytest.approx(who - who.mean(), abs=1e-9)
    assert of_step.to_numpy() == pytest.approx(100 * half + step + who.mean())


def test_past_the_limit_the_rarest_levels_share_an_effect(monkeypatch):
    monkeypatch.setattr(groups, "MOST_TASKS", 1)
    frame = pl.DataFrame({"v": [0.0, 0, 0, 3, 6], "step": [*"abcab"], "who": [*"xxxyz"]})
    of_person = two_way_effects(frame, "v", ["step"], ["who"])[1]
    assert (of_person - of_person[0]).to_list() == pytest.approx([0, 0, 0, 4.5, 4.5])


def test_a_group_that_agrees_by_luck_borrows_variance():
    frame = pl.DataFrame({"value": [1.0, 1, 0, 4], "g": [*"aabb"], "pool": 0})
    first = moderated_means(frame, ["g", "pool"], pool=["pool"]).row(0, named=True)
    # The pooled variance is 4, and counts for as much as the group's own 0.
    assert (first["mean"], first["variance"], first["df"]) == pytest.approx((1, 2, 2))


def test_a_doubtful_step_is_counted_apart_and_the_hardest_are_named_first():
    ratings = {"a": [3, 4, 3] * 3, "b": [5] * 9, "c": [1, 2, 4] * 3, "d": [0] * 9}
    steps = timed(lambda *_: (2, 2), operators=9, trials=1, rating=lambda o, _, s: ratings[s][o])
    found = class_steps(measured(steps.with_columns(operator=None)))
    assert found.steps["clearly_hard"].to_list() == [True, True, False, False]
    assert str(fact(found, "hard_steps")) == (
        "Of 4 steps judged by ratings, 2 are hard: “b” and “a”. Another 1 may be hard."
    )


def test_early_and_late_are_the_mean_ratings():
    steps = class_steps(measured(rated(lambda _, trial, step: RATED[step][trial]))).steps
    assert steps.select("step", "class", "basis", "early", "late", "threshold").rows() == [
        (step, CLASSES[step], "ratings", ratings[0], ratings[2], 2)
        for step, ratings in RATED.items()
    ]


@pytest.mark.parametrize(
    ("low", "unit"), [(0, 0.2), (1, 0.8), (1, 1.2), (0, 2), (0, 20), (-3, 1.2)]
)
def test_the_scale_of_the_ratings_does_not_matter(low, unit):
    assert classes(rated(lambda _, trial, step: low + unit * RATED[step][trial])) == CLASSES


def test_low_ratings_are_not_stretched_into_hard_ones():
    assert set(classes(rated(lambda _, trial, step: int(step == "a"))).values()) == {"easy"}


def test_a_step_that_only_a_harsh_rater_did_is_not_thereby_hard():
    steps = rated(lambda operator, *_: 3 if operator == 0 else 0)
    steps = steps.filter((pl.col("step") != "c") | (pl.col("operator") == "p0"))
    assert classes(steps)["c"] == "easy"


def test_without_trials_the_kind_of_difficulty_is_not_guessed():
    found = class_steps(measured(rated(lambda _, trial, step: RATED[step][trial]).drop("trial")))
    assert found.steps.select("class", "hard").rows() == [
        ("easy", False),
        (None, True),
        (None, True),
    ]
    assert "2 are hard: “" in str(fact(found, "hard_steps"))


def test_an_unrated_step_is_judged_by_behaviour():
    steps = rated(lambda _, trial, step: None if step == "c" else 1)
    assert class_steps(measured(steps)).steps["basis"].to_list() == [
        "ratings",
        "ratings",
        "behaviour",
    ]


def test_times_alone_tell_a_long_step_from_hard_ones():
    def seconds(operator, trial, step):
        usual = {"long": (2, 60), "learnt": (2, 3 if trial else 9), "hard": (8, 3)}
        return np.multiply(usual.get(step, (2, 3)), (1 + operator / 3) * (1 - trial / 5))

    found = classes(timed(seconds, steps=["a", "b", "long", "learnt", "hard"]))
    assert list(found.values()) == ["easy", "easy", "easy", "know-how", "skill-required"]


def test_noise_makes_no_clearly_hard_step_and_no_habit():
    noise = measured(
        timed(lambda *_: (2, 2), operators=20, steps="abcdefghijklmnopqrst", noise=0.6)
    )
    assert class_steps(noise).steps["hard"].sum() <= 1
    assert not class_steps(noise).steps["clearly_hard"].any()
    assert set(find_habits(noise).operators["description"]) == {"Shows no marked habit."}


def test_short_runs_of_pure_noise_seldom_make_a_step_clearly_hard():
    steps = timed(lambda *_: (2, 2), operators=240, trials=1, steps="abcde", noise=1)
    kept = (pl.col("step") == "a") | (np.random.default_rng(0).random(steps.height) < 0.3)
    task = (pl.col("operator").rank("dense") % 30).cast(pl.String)
    found = class_steps(measured(steps.with_columns(task=task).filter(kept))).steps
    assert found["basis"].count() > 60
    assert not found["clearly_hard"].any()


def test_planted_classes_are_recovered(sewn):
    sewing, whole = sewn
    unrated = replace(whole, units=whole.units.with_columns(difficulty=None))
    for source, basis, least in ((whole, "ratings", 10), (unrated, "behaviour", 8)):
        both = sewing.difficulty.join(class_steps(source).steps, on=["task", "step"])
        assert set(both["basis"]) == {basis}
        assert (both["class"] == both["class_right"]).sum() >= least


def test_planted_habits_are_found_and_no_others(sewn):
    sewing, whole = sewn
    both = sewing.habits.join(find_habits(whole).operators, on="operator")
    assert both["searches_right"].equals(both["searches"])
    assert both.filter("checks_right")["checks"].all()
    assert (
        both.filter("checks")["checking"].min() > both.filter(~pl.col("checks"))["checking"].max()
    )


def test_a_checker_among_others_is_named():
    sewing = simulate_sewing(operators=4, trials=12, rate=15)
    both = sewing.habits.join(find_habits(measure(sewing.study, jobs=1)).operators, on="operator")
    assert set(both.filter("checks_right")["checks"]) == {True}


def test_a_slow_person_is_no_searcher_and_checking_needs_gaze():
    people = {0: (4, 4), 1: (5, 2)}
    found = find_habits(measured(timed(lambda who, *_: people.get(who, (2, 2)), operators=20)))
    assert found.operators["description"][:2].to_list() == [
        "Works slowly.",
        "Pauses before acting.",
    ]
    assert found.operators["checks"].is_null().all()


def test_doing_only_the_first_trials_is_no_habit():
    steps = timed(lambda _, trial, step: (20 / (1 + trial), 9 - trial), trials=8, noise=0.02)
    steps = steps.filter((pl.col("operator") != "p0") | (pl.col("trial") < 3))
    assert set(find_habits(measured(steps)).operators["description"]) == {"Shows no marked habit."}


@pytest.mark.parametrize(
    "thin",
    [
        lambda steps: steps.filter(run="0-0"),
        lambda steps: steps.filter(operator="p0"),
        lambda steps: steps.drop("operator", "task", "trial"),
        lambda steps: steps.drop("end"),
        lambda steps: steps.head(1),
    ],
    ids=["one run", "one operator", "no names", "no ends", "one step"],
)
def test_thin_data_claims_nothing(thin):
    little = measured(thin(timed(lambda *_: (2, 2))))
    difficulty, habits = class_steps(little), find_habits(little)
    assert difficulty.steps.height == little.units["step"].n_unique()
    assert not difficulty.steps["hard"].any()
    assert codes(habits) == ["no_habit_judged"]


def test_a_noisier_tracker_does_not_pass_for_a_habit():
    study = simulate_sewing(operators=8, trials=3, rate=15).study
    noisy = pl.col("operator").is_in(study.runs["operator"].unique().sort().head(4).implode())
    signals = study.table("signals")
    jitter = np.random.default_rng(0).normal(0, signals["gaze_x"].std(), signals.height)
    signals = signals.with_columns(pl.col("gaze_x") + pl.Series(jitter) * noisy)

    def lead_of_the_noisy(runs):
        measured = measure(Study(runs=runs, steps=study.table("steps"), signals=signals))
        operators = find_habits(measured).operators
        return operators.select(pl.col("checking").log().filter(noisy).mean()).item()

    assert lead_of_the_noisy(study.runs) > 0.3
    assert abs(lead_of_the_noisy(study.runs.with_columns(Tracker=noisy))) < 0.01
