import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import gaze as benchmark
from praxigram.gaze import KINDS, detect_events
from tests.gaze.planted import scan


def spans(events, kind):
    own = events.kind == KINDS.index(kind)
    return np.column_stack([events.start[own], events.end[own]])


def kinds(events):
    return [KINDS[kind] for kind in events.kind]


@pytest.mark.parametrize(
    ("rate", "noise"), [(30, 0.05), (60, 0.1), (120, 0), (300, 0.3), (500, 0.02), (1000, 0.05)]
)
def test_every_planted_saccade_is_found_at_any_rate_and_nothing_else(rate, noise):
    time, x, y, shifts = scan(20, rate, noise=noise)
    events = detect_events(time, x, y)
    assert spans(events, "saccade").mean(axis=1) == pytest.approx(shifts, abs=0.01 + 1.1 / rate)
    assert kinds(events).count("fixation") == len(shifts) + 1
    assert set(kinds(events)) == {"fixation", "saccade"}


@pytest.mark.parametrize("rate", [30, 120, 1000])
@pytest.mark.parametrize("speed", [5, 25])
def test_pursuit_that_begins_and_ends_without_a_saccade_is_told_from_fixation(rate, speed):
    time = np.arange(3 * rate) / rate
    x, y = np.random.default_rng(0).normal(0, 0.03, (2, len(time)))
    events = detect_events(time, x + speed * np.clip(time - 1, 0, 1), y)
    assert kinds(events) == ["fixation", "pursuit", "fixation"]
    assert spans(events, "pursuit")[0] == pytest.approx([1, 2], abs=0.1)


def test_following_a_pendulum_is_pursuit_and_the_slow_drift_of_a_long_fixation_is_not():
    time = np.arange(2000) / 250
    x, y = np.random.default_rng(0).normal(0, 0.03, (2, len(time)))
    swinging = detect_events(time, x + 8 * np.sin(np.pi * time), y)
    assert np.diff(spans(swinging, "pursuit")).sum() > 7
    assert kinds(detect_events(time, x + 0.4 * time, y)) == ["fixation"]


def test_a_short_gap_is_filled_a_middling_one_is_a_blink_and_a_long_one_is_nothing():
    time = np.arange(2500) / 500
    seen = np.ones(len(time), bool)
    for start, length in ((1, 0.04), (2, 0.2), (3, 1.0)):
        seen &= (time < start) | (time >= start + length)
    events = detect_events(time[seen], *np.ones((2, seen.sum())))
    assert kinds(events) == ["fixation", "blink", "fixation", "fixation"]
    assert spans(events, "blink")[0] == pytest.approx([2, 2.2], abs=0.003)


def test_the_eyelids_sweep_belongs_to_the_blink_and_a_spike_is_no_saccade():
    time = np.arange(1500) / 500
    y = np.interp(time, [0.97, 1, 1.2, 1.23], [0, 9, 9, 0]) + 5 * (time == 2)
    seen = (time <= 1) | (time >= 1.2)
    events = detect_events(time[seen], np.zeros(seen.sum()), y[seen])
    assert "saccade" not in kinds(events)
    assert spans(events, "blink") == pytest.approx(np.array([[0.97, 1.23]]), abs=0.015)


def test_gaps_that_come_more_often_than_anyone_blinks_are_not_called_blinks():
    time = np.arange(1000) / 100
    time = time[time % 0.5 < 0.3]
    assert set(kinds(detect_events(time, time * 0, time * 0))) == {"fixation"}


@given(st.integers(0, 10**6), st.integers(0, 400), st.sampled_from([0.001, 0.02, 0.3, 5.0]))
def test_events_never_overlap_or_leave_the_recording_whatever_the_samples(seed, count, step):
    random = np.random.default_rng(seed)
    time = np.cumsum(step * random.choice([0.01, 1, 1, 1, 1, 1, 2, 90], count))
    x, y = random.standard_t(random.choice([1, 9]), (2, count)).cumsum(axis=1) / 20
    events = detect_events(time, x, y)
    assert (events.end > events.start).all()
    assert (events.start[1:] >= events.end[:-1] - 1e-9).all()
    assert count < 3 or (events.start >= time[0]).all()


def test_the_events_do_not_depend_on_the_origin_of_the_clock_or_on_the_axes():
    time, x, y, _ = scan(10, 500)
    plain, moved = detect_events(time, x, y), detect_events(time + 1.7e9, 300 - y, x)
    assert kinds(moved) == kinds(plain)
    assert moved.start - 1.7e9 == pytest.approx(plain.start, abs=0.003)


def test_it_agrees_with_an_expert_on_real_recordings(data):
    trials = benchmark.lund_trials(data)
    found = benchmark.kappas([benchmark.ours(trial) for trial in trials], trials)
    assert found["fixation"] >= 0.72
    assert found["saccade"] >= 0.84
