import functools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from praxigram import learn_task
from praxigram.simulation.sewing import simulate_sewing
from praxigram.simulation.sewing.machine import MANUAL
from praxigram.tasks.guidance import Guide
from praxigram.tasks.mistakes import slips_of
from tests.tea import STEPS, tea_model


@functools.cache
def sewing(*, with_manual):
    made = simulate_sewing(rate=1)
    manual = made.manual if with_manual else None
    return Guide(learn_task(made.study, manual=manual, skill=False, jobs=1).model)


@pytest.mark.parametrize("with_manual", [False, True])
@pytest.mark.parametrize("task", MANUAL)
def test_every_single_skip_is_reported_at_the_end(task, with_manual):
    guide = sewing(with_manual=with_manual)
    for order in MANUAL[task]:
        for at in range(len(order) + 1):
            run, session = order[:at] + order[at + 1 :], guide.start("new", task)
            for step in run:
                session.done(step)
            assert session.finish().skipped == order[at : at + 1]
            slips = slips_of(guide.model.tasks[task], run)
            assert [(s.what, s.step) for s in slips] == [("skipped", s) for s in order[at : at + 1]]


def test_second_tries_in_a_small_study_do_not_hide_the_pattern_of_repeats():
    study = simulate_sewing(rate=1, seed=12, operators=4, trials=3).study
    model = learn_task(study, skill=False, jobs=1).model.tasks["sew a corner"]
    order = MANUAL["sew a corner"][0]
    for at, step in enumerate(order):
        slips = slips_of(model, order[:at] + order[at + 1 :])
        assert [(s.what, s.step) for s in slips] == [("skipped", step)]


@settings(max_examples=120, deadline=None, derandomize=True)
@given(st.sampled_from([*MANUAL]), st.booleans(), st.lists(st.integers(0, 19), max_size=16))
def test_an_offered_step_is_never_a_mistake(task, with_manual, taps):
    guide = sewing(with_manual=with_manual)
    session, steps = guide.start("new", task), [*guide.steps[task]]
    for tap in taps:
        view = session.view()
        offered = [*(step for step, _ in view.expected), *view.skipped]
        assert view.advice is None or view.advice.step in offered
        choices = offered if offered and tap < 12 else steps
        step = choices[tap % len(choices)]
        assert session.done(step).mistake is None or step not in offered


def test_after_a_skip_the_one_direction_is_to_make_up_for_it():
    session = Guide(tea_model()).start("new")
    session.done("fill")
    view = session.done("warm")
    assert (view.skipped, view.advice.step) == (("boil",), "boil")
    view = session.done("boil")
    assert (view.skipped, view.mistake, view.advice.step) == ((), None, "measure")
    assert [len(session.done(step).mistakes) for step in STEPS[3:]] == [1] * 5


def test_a_skipped_turn_can_be_made_up_for():
    session = sewing(with_manual=True).start("new", "sew a corner")
    order = MANUAL["sew a corner"][0]
    views = [session.done(step) for step in (*order[:4], order[5], order[4], *order[6:])]
    assert (views[4].skipped, views[4].advice.step) == (("start",), "start")
    assert (views[-1].skipped, views[-1].finished, len(views[-1].mistakes)) == ((), True, 1)
