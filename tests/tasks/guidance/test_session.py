import math
from itertools import pairwise

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from praxigram import Study
from praxigram.errors import InputError
from praxigram.tasks.guidance import Guide, performed_steps
from praxigram.tasks.guidance.advice import SkillEstimate
from praxigram.tasks.sequences import TaskRuns, runs_by_task
from tests.tea import PAUSE, SECONDS, STEPS, tea_model


@pytest.fixture(scope="module")
def guide():
    return Guide(tea_model())


def perform(session, steps=STEPS, *, pause=PAUSE, seconds=SECONDS, clock=0.0):
    """Every view of a run, from the first start to the last end."""
    views = []
    for step in steps:
        views.append(session.started(step, at=clock + pause))
        clock += pause + seconds
        views.append(session.ended(step, at=clock))
    return views


def detailed(views):
    advice = (view.advice for view in views if view.advice)
    return [(a.moment, a.step) for a in advice if a.detail == "full"]


def test_it_says_where_the_operator_is_and_what_comes_next(guide):
    session = guide.start("new")
    assert session.view().advice.text == "How to fill."
    views = perform(session)
    assert (views[2].current, views[2].recent) == ("boil", ("fill", "boil"))
    assert (views[3].current, views[3].expected[0][0]) == (None, "warm")
    assert set(views[3].remaining) == set(STEPS[2:])
    assert [view.finished for view in views] == [False] * 15 + [True]
    assert (views[-1].advice, views[-1].mistakes) == (None, ())


@pytest.mark.parametrize(("pace", "level"), [(0.6, "expert"), (1, "intermediate"), (1.8, "novice")])
def test_skill_is_assumed_low_at_first_and_then_follows_the_times(guide, pace, level):
    views = perform(guide.start("new"), pause=PAUSE * pace, seconds=SECONDS * pace)
    assert {(v.skill.level, v.skill.basis) for v in views[:5]} == {("novice", "assumed")}
    assert {(v.skill.level, v.skill.basis) for v in views[5:]} == {(level, "estimated")}


def test_a_novice_hears_every_step_and_an_expert_only_the_hard_one(guide):
    novice = perform(guide.start("new", level="novice", checks=True))
    expert = perform(guide.start("new", level="expert", checks=True))
    assert detailed(novice) == [("during", step) for step in STEPS]
    assert detailed(expert) == [("during", "pour")]
    assert {view.advice.step for view in expert if view.advice} == {"pour"}


def test_habits_come_from_the_caller_then_the_model(guide):
    known = perform(guide.start("searcher", level="novice"))
    assert detailed(known) == [("before", step) for step in STEPS[1:]]
    assert guide.start("searcher", searches=False, checks=True).started("fill").timing == "during"


@pytest.mark.parametrize(
    ("pause", "seconds", "timing"), [(4, 4, "before"), (2, 8, "during"), (3, 6, "both")]
)
def test_habits_are_otherwise_inferred(guide, pause, seconds, timing):
    views = perform(guide.start("new"), pause=pause, seconds=seconds)
    assert (views[3].timing, views[-1].timing) == ("both", timing)


def test_a_checker_whose_sensor_reports_no_starts_still_gets_details(guide):
    advice = guide.start("new", checks=True).done("fill").advice
    assert (advice.step, advice.detail) == ("boil", "full")


def test_even_an_expert_is_prompted_on_hesitation(guide):
    session = guide.start("new", level="expert")
    perform(session, STEPS[:1])
    due = 6 + PAUSE * math.exp(2.5 * 0.3)
    assert session.hesitates_at == pytest.approx(due)
    assert session.view(due - 0.01).advice is None
    prompt = session.view(due + 0.01).advice
    assert (prompt.prompt, prompt.text, prompt.moment) == (True, "How to boil.", "before")
    assert not session.started("boil", at=20).hesitating
    assert session.view(30).advice.moment == "during"


def test_without_starts_the_step_itself_is_not_taken_for_hesitation(guide):
    session = guide.start("new")
    session.done("fill", start=0, end=4)
    assert [session.view(now).hesitating for now in (4 + PAUSE + SECONDS, 30)] == [False, True]


@pytest.mark.parametrize("level", ["novice", "intermediate", "expert"])
def test_a_skipped_step_is_pointed_out_until_it_is_done(guide, level):
    session = guide.start("new", level=level)
    session.done("fill")
    view = session.started("warm")
    assert (view.skipped, view.mistake.kind) == (("boil",), "order")
    view = session.done("measure")
    assert (view.skipped, view.mistake, len(view.mistakes)) == (("boil",), None, 1)
    assert session.done("boil").skipped == ()


def test_going_back_after_a_leap_clears_the_warning(guide):
    session = guide.start("new")
    session.done("fill")
    assert set(session.done("steep").skipped) == set(STEPS[1:5])
    assert session.done("boil").skipped == ()


def test_a_brush_is_no_step(guide):
    session = guide.start("new")
    assert session.done("serve", start=1, end=1.1).count == 0
    assert session.done("fill", start=2, end=2.3).count == 1


def test_stopping_early_skips_the_rest(guide):
    session = guide.start("new")
    perform(session, STEPS[:-1])
    view = session.finish()
    assert (view.finished, view.skipped, session.hesitates_at) == (True, ("serve",), None)


def test_quick_but_wrong_is_no_expert(guide):
    steps = [name for step in STEPS[:4] for name in (step, "stray")]
    assert perform(guide.start("new"), steps, pause=1, seconds=2)[-1].skill.level == "novice"


@pytest.mark.parametrize("gap", [None, 0.01])
def test_missing_or_impossibly_quick_times_make_no_expert(guide, gap):
    session = guide.start("new")
    views = [session.done(step, end=gap and n * gap) for n, step in enumerate(STEPS)]
    assert [view.skill.level for view in views] == ["novice"] * 7 + ["intermediate"]


def test_a_first_timer_who_taps_quickly_is_no_expert_until_a_second_run(guide):
    session = guide.start("new", at=0)
    first = [session.done(step, end=2.0 * n) for n, step in enumerate(STEPS, 1)]
    assert "expert" not in [view.skill.level for view in first]
    session.restart(at=20)
    second = [session.done(step, end=20 + 2.0 * n) for n, step in enumerate(STEPS, 1)]
    assert second[-1].skill.level == "expert"


def test_skill_carries_over_to_the_next_run(guide):
    session = guide.start("new")
    perform(session, pause=1, seconds=2)
    view = session.restart()
    assert (view.count, view.finished, view.skill.level, view.advice) == (0, False, "expert", None)


def test_a_score_that_wavers_at_a_bound_does_not_move_the_level():
    estimate, levels = SkillEstimate(), []
    for step in range(200):
        estimate.add(-0.42 + 0.6 * (-1) ** step, mistake=False, essential=True, last=False)
        levels.append(estimate.skill.level)
    assert levels[-1] == "expert"
    assert sum(a != b for a, b in pairwise(levels)) <= 2


@given(st.lists(st.tuples(st.sampled_from([*STEPS, "?"]), st.integers(0, 2), st.floats(0, 99))))
def test_any_reports_give_a_consistent_view(guide, reports):
    session, clock = guide.start("new", at=0), 0
    for step, kind, gap in reports:
        clock += gap
        act = (session.started, session.ended, lambda s, at: session.done(s, end=at))[kind]
        view = act(step, at=clock)
        assert view == session.view(clock)
        assert abs(view.skill.score) < 3.5
        assert not set(view.skipped) & set(view.recent[-1:])
        assert view.advice is None or view.advice.step in STEPS


def test_bad_input_is_refused_and_changes_nothing(guide):
    session = guide.start("new")
    before = session.started("fill", at=5)
    with pytest.raises(InputError, match="before its start"):
        session.ended("fill", at=4)
    with pytest.raises(InputError, match="not a number"):
        session.done("boil", end=math.nan)
    assert session.view(5) == before
    with pytest.raises(InputError, match=r"no task 'coffee'\. Choose 'tea'"):
        guide.start("new", "coffee")
    with pytest.raises(InputError, match="no level"):
        guide.start("new", level="master")


def test_attached_words_reach_running_sessions_but_not_the_model(guide):
    own = Guide(guide.model)
    session = own.start("new")
    own.attach("tea", "fill", picture="tap.png")
    assert (session.view().advice.text, session.view().advice.picture) == (
        "How to fill.",
        "tap.png",
    )
    assert guide.model.tasks["tea"].steps["fill"].picture is None


def test_a_recording_keeps_its_durations_and_pauses():
    steps = pl.DataFrame({"run": "1", "step": ["a", "b"], "start": [100, 105], "end": [102, 109]})
    runs = runs_by_task(Study(steps=steps))[0][0]
    assert performed_steps(runs, 0) == [("a", 1.5, 3.5), ("b", 6.5, 10.5)]
    assert performed_steps(TaskRuns.of(["a"]), 0) == [("a", None, None)]
